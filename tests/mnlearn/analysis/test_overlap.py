"""No column of ordinary files hides a real difference between their networks."""

import numpy as np
import pandas as pd
import pytest

from mnlearn import DataWarning, analysis, read_table
from mnlearn.study.datasets import read_dataset, read_datasets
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
    with pytest.raises(ValueError, match=r"2 has only gaps in 'v'.*--drop.*--blank 0"):
        compared(EXTRA, np.nan)
    assert compared(EXTRA * (EXTRA.index < 8), 0).overall.p_value["structure"] < 0.05


def test_ticks_in_one_group_of_a_table_are_refused_until_blank_is_given():
    def by_wave(second, **options):
        both = pd.concat([FIRST.assign(v=EXTRA, wave=1), SECOND.assign(v=second, wave=2)])
        data = read_dataset(both, Options.of({"by": "wave", **options})).data
        return data.to_frame().v[400:].to_numpy()

    ticks = EXTRA.where(EXTRA == 1)
    with pytest.raises(ValueError, match=r"'v' hold only one answer .* in one group"):
        by_wave(ticks)
    assert np.array_equal(by_wave(ticks, blank=0), EXTRA)
    for found in by_wave(ticks, blank="NA"), by_wave(ticks.astype(object).fillna("Don't know")):
        assert np.array_equal(found, ticks, equal_nan=True)


@pytest.mark.parametrize(
    "columns",
    [(EXTRA * 0, np.arange(400) % 5 + 1), (EXTRA.index % 50 == 0, EXTRA.index % 50 > 0)],
)
def test_a_variable_that_tells_the_groups_apart_is_refused(columns):
    both = read_table(pd.concat([FIRST, SECOND], ignore_index=True).assign(v=np.r_[columns]))
    with pytest.raises(ValueError, match=r"few answers in common in 'v'.*--drop"):
        analysis.compare(both[:400], both[400:], LogOdds())


@pytest.mark.parametrize(
    ("one", "other", "paired"),
    [
        (["F", "M"], ["Female", "Male"], False),
        ([1, 2, 3], [4, 5, 6], False),
        (range(20, 60), range(21, 61), True),
    ],
)
def test_a_covariate_that_tells_the_groups_apart_hides_no_difference(one, other, paired):
    covariates = [pd.DataFrame({"z": np.resize(values, 400)}) for values in (one, other)]
    with pytest.warns(DataWarning, match="hardly overlap in 'z'"):
        found = analysis.compare(
            FIRST, SECOND, covariates=covariates, paired=paired, permutations=39, resamples=0
        )
    assert found.overall.p_value["structure"] < 0.05


def test_weights_that_tell_the_groups_apart_hide_no_difference():
    weights = [np.resize([0.9, 1.1], 400), np.resize([0.5, 1.5], 400)]
    found = analysis.compare(FIRST, SECOND, sample_weight=weights, permutations=39, resamples=0)
    assert found.overall.p_value["structure"] < 0.05


def test_covariates_in_which_one_means_two_things_are_refused_at_once():
    first = pd.DataFrame({"sex": EXTRA, "smokes": 1 - EXTRA, "age": EXTRA + 12})
    with pytest.raises(ValueError, match="covariates 'sex', 'smokes' differently, as 0/1 and 1/2"):
        analysis.compare(FIRST, SECOND, covariates=[first, first + 1])


def test_an_option_that_nobody_in_one_file_chose_is_absent_there():
    lists = ["tea", "tea;milk", "milk", "NA"]
    first = FIRST.assign(drinks=np.resize([*lists, "beer;tea"], 400))
    tables = [first, SECOND.assign(drinks=np.resize(lists, 400))]
    (one, other), _ = read_datasets(tables, Options.of({"split": "drinks"}))
    assert set(one.data.names) == set(other.data.names) == {*FIRST, "tea", "milk", "beer"}
    beer = other.data.to_frame().beer
    assert np.array_equal(beer, np.resize([0, 0, 0, np.nan], 400), equal_nan=True)


def test_options_may_name_a_column_that_only_one_file_has():
    tables = [FIRST.assign(z=EXTRA), SECOND]
    (one, other), _ = read_datasets(tables, Options.of({"drop": "z", "missing": {"z": 9}}))
    assert one.data.names == other.data.names
    for options in {"drop": "z,y"}, {"missing": {"y": 9}}:
        with pytest.raises(ValueError, match="no column 'y'"):
            read_datasets(tables, Options.of(options))


def test_the_faults_of_all_files_are_named_at_once():
    tables = [FIRST.assign(a=EXTRA.mask(EXTRA.index < 9, 99)), SECOND.assign(b=EXTRA * 99)]
    with pytest.raises(ValueError, match=r"in 'a'.* Also, .* in 'b'"):
        read_datasets(tables, Options())


@pytest.mark.parametrize("files", [1, 2])
def test_missing_may_name_the_values_of_a_long_table(files):
    lines = FIRST.mask(EXTRA == 1, 9).reset_index(names="id").melt("id", var_name="item")
    options = Options.of({"long": "id,item,value", "missing": {"value": 9}})
    for dataset in read_datasets([lines] * files, options)[0]:
        assert np.array_equal(dataset.data.to_frame(), FIRST.mask(EXTRA == 1), equal_nan=True)
