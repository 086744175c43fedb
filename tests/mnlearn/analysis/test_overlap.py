"""No column of ordinary files hides a real difference between their networks."""

import numpy as np
import pandas as pd
import pytest

from mnlearn import analysis, read_table
from mnlearn.cli import main
from mnlearn.study.datasets import read_datasets
from mnlearn.study.options import Options
from tests.mnlearn.resampled import LogOdds, chain

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

FIRST, SECOND = chain([0.8, 0.8, 0.5], 400, 1), chain([0.8, 0, 0.5], 400, 2)
EXTRA = pd.Series(np.random.default_rng(0).integers(2, size=400))


def compared(*extras):
    tables = [table.assign(v=v) for table, v in zip((FIRST, SECOND, FIRST), extras, strict=False)]
    return analysis.compare(tables, learner=LogOdds(), permutations=39, resamples=0, seed=0)


@pytest.mark.parametrize("marks", [(1, 2), ("UK", "US"), ("UK", "US", "DE"), (0, np.nan)])
def test_a_column_that_marks_the_groups_changes_no_test(marks):
    found, plain = compared(*marks), compared(*[0] * len(marks))
    pd.testing.assert_frame_equal(found.overall, plain.overall)
    assert found.overall.p_value["structure"] < 0.05


def test_a_column_that_one_group_lacks_is_refused_but_not_one_that_it_never_ticks():
    with pytest.raises(ValueError, match=r"2 has only gaps.* in 'v'.*--blank 0.*--drop"):
        compared(EXTRA, np.nan)
    assert compared(EXTRA * (EXTRA.index < 8), 0).overall.p_value["structure"] < 0.05


def test_ticks_in_one_group_of_a_table_are_refused_until_blank_is_given():
    both = pd.concat([FIRST.assign(v=EXTRA), SECOND.assign(v=EXTRA.where(EXTRA == 1))])

    def test(table):
        return analysis.compare(table[:400], table[400:], LogOdds(), permutations=39, resamples=0)

    with pytest.raises(ValueError, match="second has only gaps, or gaps and one answer, in 'v'"):
        test(read_table(both.reset_index(drop=True)))
    table = read_table(both.reset_index(drop=True), blank=0)
    assert test(table).overall.p_value["structure"] < 0.05


def test_groups_with_no_answer_in_common_are_refused():
    steps = np.arange(400) % 3
    order = {"v": ["low", "mid", "high", 1, 2, 3]}
    tables = [
        read_table(table.assign(v=np.array(order["v"], object)[steps + k]), order=order)
        for table, k in ((FIRST, 0), (SECOND, 3))
    ]
    with pytest.raises(ValueError, match="no answer in common in 'v'"):
        analysis.compare(*tables, permutations=19)


def test_drop_takes_a_column_that_only_one_file_has(tmp_path, capsys):
    files = [str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]
    FIRST.assign(drinks=np.resize(["tea", "tea;milk", "beer;tea", "milk"], 400)).to_csv(files[0])
    SECOND.assign(drinks=np.resize(["tea", "tea;milk", "milk"], 400)).to_csv(files[1])
    assert main(["compare", *files, "--split", "drinks"]) != 0
    assert "only one has 'beer'" in capsys.readouterr().err
    (one, other), _ = read_datasets(files, Options.of({"split": "drinks", "drop": "beer"}))
    assert set(one.data.names) == set(other.data.names) == {*FIRST, "tea", "milk"}
    with pytest.raises(ValueError, match="no column 'bear' to drop"):
        read_datasets(files, Options.of({"split": "drinks", "drop": "beer,bear"}))
