"""One refusal names every offending column, whatever their faults and the options."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import mnlearn
from mnlearn import read_table
from mnlearn.analysis import compare
from mnlearn.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

ROWS = 200
RATINGS = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (ROWS, 6)), columns=list("abcdef"))


def drawn(seed, *cells):
    return np.random.default_rng(seed).choice(np.array(cells, object), ROWS)


def named(call, *tables, **options):
    with pytest.raises(ValueError, match="'") as refusal:
        call(*tables, **options)
    return {name for name in tables[0] if repr(name) in str(refusal.value)}


def spoiled():
    table = RATINGS.astype(object)
    table.loc[3, "b"], table.loc[9, "e"], table.loc[:9, "f"] = "x", "zz", 99
    return table


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"binarize": 3},
        {"binarize": "median"},
        {"binarize": {"*": 3}},
        {"order": {"*": [1, 2, 3, 4, 5]}},
    ],
)
def test_words_and_codes_under_every_rule(options):
    assert named(read_table, spoiled(), **options) == set("bef")


def test_words_and_codes_for_a_learner_and_a_model():
    model = mnlearn.BayesianIsing().fit(RATINGS).model_
    for call in (mnlearn.BayesianIsing().fit, mnlearn.ChowLiu(binarize=3).fit, model.impute):
        assert named(call, spoiled()) == set("bef")


def test_labels_and_codes_for_a_learner():
    days = pd.date_range("2020-01-01", periods=ROWS).astype(str)
    table = spoiled().assign(id=[f"p{k}" for k in range(ROWS)], day=days)
    assert named(mnlearn.BayesianIsing().fit, table) == {*"bef", "id", "day"}


def test_faults_of_different_kinds():
    prices = {name: drawn(k, "950", "1.200", "800", "700", "2.400") for k, name in enumerate("pq")}
    table = spoiled().assign(**prices, one_complete=drawn(3, 0, 2), two_complete=drawn(4, 0, 2))
    expected = {*"befpq", "one_complete", "two_complete", "a", "c"}
    assert named(read_table, table, binarize={"a": [7], "c": [7]}) == expected


def test_codes_in_several_lists_and_beside_them():
    lists = {name: drawn(k, "1 2", "2", "1 3", "3", "1", "99") for k, name in enumerate("pq")}
    assert named(read_table, spoiled().assign(**lists), split=["p", "q"]) == set("befpq")


def test_the_advice_on_empty_cells_settles_all_their_columns(tmp_path):
    counts = np.random.default_rng(1).geometric(0.35, (4, ROWS)) - 1
    boxes = {
        "t": drawn(1, "yes", None),
        "m": drawn(2, "x", "✓", None),
        "n": drawn(3, "x", "*", None),
    }
    boxes |= {f"count{k}": np.where(own, own, None) for k, own in enumerate(counts)}
    table = (RATINGS > 2).astype(int).assign(**boxes)
    table.to_csv(file := tmp_path / "table.csv", index=False)
    assert named(read_table, table) == set(boxes)
    with pytest.raises(ValueError, match="--blank") as refusal:
        read_table(file)
    flags = shlex.split(re.search("absent, use (.*); if", str(refusal.value))[1])
    assert main(["fit", str(file), *flags, "--out", str(tmp_path / "out")]) == 0
    model = mnlearn.IsingModel.load(tmp_path / "out" / "model.json")
    assert dict(zip(model.names, model.sizes, strict=True)).items() >= {
        ("m", 2),
        ("n", 2),
        ("t", 2),
    }


def test_columns_that_groups_word_differently():
    often, good = ["never", "sometimes", "often"], ["poor", "fair", "good"]
    first, second = (
        RATINGS.assign(b=drawn(1, *words), e=drawn(2, *words)) for words in (often, good)
    )
    assert named(compare, first, second) == set("be")
