"""One refusal names every offending column, whatever their faults and the options."""

import argparse
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import mnlearn
from mnlearn import read_table
from mnlearn.analysis import compare
from mnlearn.cli import main
from mnlearn.cli.keywords import keywords
from mnlearn.cli.options import add_table_options
from mnlearn.study.datasets import read_datasets
from mnlearn.study.options import Options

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


def followed(tmp_path, tables, *flags, choice=r"(?:so, use|absent, use|value use|column with) "):
    """Return the first table as the flags of its refusal read it."""
    files = [str(tmp_path / f"{k}.csv") for k in range(len(tables))]
    for table, file in zip(tables, files, strict=True):
        table.to_csv(file, index=False)

    def read(*more):
        add_table_options(parser := argparse.ArgumentParser())
        given = keywords(parser.parse_args([*flags, *more], argparse.Namespace(jobs=1)))
        found, _ = read_datasets(files, Options.of(given))
        return [each.data.to_frame() for each in found]

    with pytest.raises(ValueError, match=choice) as refusal:
        read()
    advice = re.findall(choice + r"(.*?)(?:; if|, or drop|\. Also|$)", str(refusal.value))
    return read(*shlex.split(" ".join(advice)))


def coded(column, code):
    return column.mask(column.index % 25 == 0, code)


def test_the_advice_on_codes_spares_the_same_numbers_elsewhere(tmp_path):
    years = pd.Series(drawn(1, *range(6, 19)))
    table = RATINGS.assign(a=coded(RATINGS["a"], 9), years=coded(years, 99))
    for flags in ([], ["--binarize", "years=12"]):
        (found,) = followed(tmp_path, [table], *flags)
        assert found.isna().sum().to_dict() == dict.fromkeys(table, 0) | {"a": 8, "years": 8}


def test_the_advice_on_codes_spares_another_file(tmp_path):
    first = RATINGS.assign(a=coded(RATINGS["a"], 9), visits=drawn(1, *range(8)))
    found = followed(tmp_path, [first, RATINGS.assign(visits=drawn(2, *range(12)))])
    assert [each.isna().sum().sum() for each in found] == [8, 0]


def test_the_advice_on_empty_cells_spares_gaps_and_ticks(tmp_path):
    table = RATINGS.assign(a=coded(RATINGS["a"], None), t=drawn(1, 1, None), x=drawn(2, "x", None))
    (found,) = followed(tmp_path, [table], "--binarize", "3")
    assert found.isna().sum().to_dict() == dict.fromkeys(table, 0) | {"a": 8}
    (found,) = followed(tmp_path, [table], choice="if it is missing, ")
    assert found["t"].isna().any()
    assert np.array_equal(found["x"], table["x"].notna())


def test_the_advice_may_name_the_items_of_a_long_table(tmp_path):
    wide = RATINGS.assign(a=coded(RATINGS["a"], 9), visits=drawn(2, *range(12)))
    lines = wide.reset_index(names="id").melt("id", var_name="item")
    (found,) = followed(tmp_path, [lines], "--long", "id,item,value")
    assert found.isna().sum().to_dict() == dict.fromkeys(wide, 0) | {"a": 8}


def test_the_advice_covers_every_column_of_a_kind(tmp_path):
    table = spoiled().assign(
        drinks=coded(pd.Series(drawn(1, "tea", "tea;milk", "milk;beer", "beer")), "99"),
        pets=drawn(2, "cat", "cat;dog", "dog;fish", "fish"),
    )
    table.loc[20, "f"] = "skip"
    (found,) = followed(tmp_path, [table])
    gaps = {"b": 1, "e": 1, "f": 11, "tea": 8, "milk": 8, "beer": 8}
    assert found.isna().sum().to_dict() == dict.fromkeys([*"acd", "cat", "dog", "fish"], 0) | gaps


@pytest.mark.parametrize("answers", [["yes", "no"], ["never", "sometimes", "often"]])
def test_a_common_word_beside_known_answers_may_be_missing(tmp_path, answers):
    cells = drawn(1, *answers * 4, "nr")
    (found,) = followed(tmp_path, [RATINGS.assign(a=cells)])
    assert np.array_equal(found["a"].isna(), cells == "nr")


def test_faults_between_groups_and_within_each():
    longer = np.random.default_rng(3).integers(1, 8, ROWS)
    first = RATINGS.assign(extra=drawn(1, 0, 1), sex=drawn(2, "F", "M"))
    assert named(compare, first, RATINGS.assign(c=longer, sex=drawn(2, "boy", "girl"))) == {
        "extra",
        "c",
        "sex",
    }
    with pytest.raises(ValueError, match=r"'first': column 'a'.*'second': column 'b'"):
        compare(*(RATINGS.assign(**{name: coded(RATINGS[name], 99)}) for name in "ab"))


def test_a_word_among_weights_hides_no_other_fault():
    table = spoiled().assign(
        w=coded(pd.Series(np.linspace(0.5, 2, ROWS), dtype=object), "none yet")
    )
    assert named(mnlearn.run_study, table, weights="w") == set("befw")


@pytest.mark.parametrize("rule", ["--binarize=3", "--order=Heat (1=low)=1,2,3,4,5"])
def test_the_advice_under_a_rule_covers_all_of_a_column_s_values(tmp_path, rule):
    heat = coded(RATINGS["a"], 99).astype(object).mask(RATINGS.index == 3, "xx")
    table = RATINGS.assign(**{"Heat (1=low)": heat}, age=drawn(1, *range(60, 102)))
    (found,) = followed(tmp_path, [table], rule, choice="(?:so|missing), use ")
    assert found.isna().sum().to_dict() == dict.fromkeys(table, 0) | {"Heat (1=low)": 9}


def test_the_advice_on_a_list_s_code_spares_other_columns(tmp_path):
    drinks = coded(pd.Series(drawn(1, "tea", "tea;milk", "milk;beer", "beer")), "99")
    table = RATINGS.assign(drinks=drinks, age=drawn(1, *range(60, 102)))
    (found,) = followed(tmp_path, [table], "--split=drinks")
    assert found.isna().sum().loc[["tea", "age"]].tolist() == [8, 0]


def test_items_that_changed_scale_are_named_beside_those_that_did_not():
    longer = pd.DataFrame(
        np.random.default_rng(3).integers(1, 8, (2 * ROWS, 6)), columns=[*RATINGS]
    )
    first = longer[:ROWS].assign(**RATINGS[list("abc")])
    assert named(compare, first, longer[ROWS:]) == set("abc")


@pytest.mark.parametrize("missing", [0, {"*": 0}])
def test_a_code_of_0_is_no_unticked_option(missing):
    drinks = drawn(1, "tea", "tea;milk", "milk;beer", "beer")
    table = RATINGS.assign(a=coded(RATINGS["a"], 0), drinks=drinks)
    gaps = read_table(table, split="drinks", missing=missing).isna().sum()
    assert gaps[gaps > 0].to_dict() == {"a": 8}
