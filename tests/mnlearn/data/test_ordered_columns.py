"""Ordered and continuous columns: their levels, what is no level, and one coding for all rows."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm, rankdata

from mnlearn import DataWarning, read_table
from mnlearn.analysis.groups import pool
from mnlearn.analysis.resampling import Rows
from mnlearn.cli import main
from mnlearn.data.carried import clusters_of
from mnlearn.data.coding import encode
from mnlearn.data.rows import encode_rows
from mnlearn.study.datasets import read_dataset
from mnlearn.study.options import Options
from tests.mnlearn.tables import CHAIN, MESSY, said

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

RNG = np.random.default_rng(0)
ITEMS = pd.DataFrame(RNG.integers(1, 6, (300, 4)), columns=list("abcd"))
MIXED = ITEMS.assign(time=RNG.lognormal(size=300).round(4), sex=RNG.choice(["f", "m"], 300))


def read(frame, **options):
    return read_table(io.StringIO(frame.to_csv(index=False)), **options)


def worded(labels):
    return ITEMS.assign(a=np.array(labels, dtype=object)[np.arange(300) % len(labels)])


def spoiled(frame, column, value):
    frame = frame.astype({column: object})
    frame.loc[7, column] = value
    return frame


def again(rows, data):
    return encode_rows(rows, data.names, data.levels, continuous=data.continuous).codes()


def test_a_file_a_frame_and_an_array_give_the_same_codes():
    table = read(MIXED)
    assert table.attrs["coding"]["a"] == (1, 2, 3, 4, 5)
    assert np.array_equal(table[list(ITEMS)], ITEMS - 1)
    for data in (encode(table), encode(MIXED), encode(MIXED.to_numpy())):
        assert np.array_equal(data.codes(), table)
        assert data.continuous == (4,)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(0, 3))
def test_numbers_are_cut_by_normal_scores_whatever_their_scale(seed, digits):
    x = (30.5 * np.random.default_rng(seed).normal(size=(201, 1))).round(digits)
    scores = norm.ppf((rankdata(x) - 0.5) / len(x))
    expected = rankdata((scores / 0.4).round().clip(-6, 6), "dense") - 1
    assert np.array_equal(encode(x + 0.01).codes()[:, 0], expected)
    assert np.array_equal(encode(np.exp(x / 40)).codes()[:, 0], expected)
    assert np.array_equal(encode(0.01 - x).codes()[:, 0], expected.max() - expected)


def test_counted_rows_are_cut_as_repeated_ones():
    counts = np.arange(300) % 4
    assert encode(MIXED, counts).levels == encode(MIXED.loc[MIXED.index.repeat(counts)]).levels


@pytest.mark.parametrize(
    "labels",
    [
        ["None", "Mild", "Severe"],
        ["None", "Some", "A lot"],
        ["none", "1-2", "3-5", "6 or more"],
        ["Not at all", "Several days", "More than half the days", "Nearly every day"],
        ["Not difficult at all", "Somewhat difficult", "Very difficult", "Extremely difficult"],
        ["Very inaccurate", "Moderately inaccurate", "Slightly accurate", "Very accurate"],
        ["Never", "Monthly or less", "2-4 times a month", "Twice a week", "4 or more times a week"],
        ["No problems", "Slight problems", "Moderate problems", "Severe problems"],
        ["Very uncomfortable", "Uncomfortable", "Neutral", "Comfortable", "Very comfortable"],
        ["Definitely not", "Probably not", "Might or might not", "Probably yes", "Definitely yes"],
        ["Less than $900", "$900 - $1,999", "$2,000 - $9,999", "$10,000 or more"],
        ["Under 18", "18-24", "25-64", "over 64"],
        ["0 - None", "1 - Mild", "2 - Moderate", "3 - Severe"],
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree"],
        ["StronglyDisagree", "Disagree", "Agree", "StronglyAgree"],
        ["Very.poor", "Poor", "Good", "Very.good"],
        ["1 = zebra", "2 = ant", "10 = bee"],
        [
            "Strongly disagree (1)",
            "Disagree (2)",
            "Undecided (3)",
            "Agree (4)",
            "Strongly agree (5)",
        ],
    ],
)
def test_worded_scales_are_ordered_by_their_meaning(labels):
    table = read(spoiled(worded(labels), "a", "Don't know")[::-1])
    assert list(table.attrs["coding"]["a"]) == labels
    assert table["a"].isna().sum() == 1


def test_the_labels_of_a_questionnaire_survive_a_line_of_questions():
    raw = ITEMS.map(lambda k: ["Never", "Rarely", "Sometimes", "Often", "Always"][k - 1])
    questions = pd.DataFrame([[f"How about {name}?" for name in raw]], columns=raw.columns)
    table = read(pd.concat([questions, raw]))
    assert table.shape == raw.shape
    assert {levels[0] for levels in table.attrs["coding"].values()} == {"Never"}


def test_declared_orders_are_kept(tmp_path):
    frame = ITEMS.assign(a=pd.Categorical.from_codes(ITEMS["a"] - 1, list("zxyabc"), ordered=True))
    assert encode(frame).levels[0] == tuple("zxyabc")
    labels = dict(zip(range(1, 6), ["None", "x", "b", "y", "a"], strict=True))
    ITEMS.to_stata(tmp_path / "t.dta", write_index=False, value_labels={"a": labels})
    assert read_table(tmp_path / "t.dta").attrs["coding"]["a"] == tuple(labels.values())


@pytest.mark.parametrize(
    "labels", [["cold", "warm, a bit", "hot"], ["6 months", "1 year", "2 years"]]
)
def test_other_text_is_refused_until_its_order_is_stated(labels):
    for reader in (read, encode):
        with pytest.raises(ValueError, match=r"'a' has 3 values in no known order.*--order"):
            reader(worded(labels))
    assert read(worded(labels), order={"a": labels})["a"][:3].tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match=f"line 4 holds '{labels[2]}'"):
        read(worded(labels), order={"a": labels[:2]})


def test_the_command_line_states_an_order(tmp_path, capsys):
    worded(["cold", "warm, a bit", "hot"]).to_csv(file := tmp_path / "t.csv", index=False)
    assert main(["fit", str(file), "--order", 'a=cold, "warm, a bit"']) == 2
    assert "lists 'cold', 'warm, a bit', but line 4 holds 'hot'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("frame", "column", "value"),
    [
        (CHAIN, "focus", 2),
        (CHAIN, "focus", 0.5),
        (MIXED.assign(e=ITEMS["a"] % 2), "e", 7),
        (MIXED.assign(e=ITEMS["a"] % 2), "e", 11),
        (MIXED, "b", 44),
        (MIXED, "b", 99),
        (MIXED, "b", 2.93),
        (MIXED, "time", "n.d"),
        (worded(["never", "sometimes", "often"]), "a", "oftn"),
    ],
)
def test_a_typo_is_no_level(frame, column, value):
    with pytest.raises(ValueError, match=f"'{column}'.*line 9 holds '?{value}"):
        read(spoiled(frame, column, value))
    assert read(spoiled(frame, column, value), missing=value)[column].isna().sum() == 1
    if not isinstance(value, str):
        assert value in read(spoiled(frame, column, value), valid=value).attrs["coding"][column]


@pytest.mark.parametrize("mark", ".,")
def test_thousands_are_not_taken_for_decimals(mark):
    income = (1000 * MIXED["time"]).astype(int).map("{:,}".format).str.replace(",", mark)
    with pytest.raises(ValueError, match="decimals or thousands"):
        read(ITEMS.assign(income=income))
    decimals = (MIXED["time"] + 1).map("{:.3f}".format).str.replace(".", mark)
    assert read(ITEMS.assign(x=decimals))["x"].max() == 12


@pytest.mark.parametrize("marks", [",.", ".,", "\xa0,", "'."])
def test_thousands_beside_decimals_are_plain(marks):
    income = (2000 * MIXED["time"]).round(1)
    texts = (
        income.map("{:,}".format).str.removesuffix(".0").str.translate(str.maketrans(",.", marks))
    )
    assert read(ITEMS.assign(z=texts)).equals(read(ITEMS.assign(z=income)))


def test_rare_neighbours_and_thin_tails_are_levels():
    assert read_table(MESSY / "likert.csv").attrs["coding"]["worry"] == (0, 1, 2, 3)
    assert read_table(Path(__file__).parents[3] / "datasets" / "anes96.csv").shape == (944, 10)
    assert encode(spoiled(ITEMS, "b", 6)).sizes[1] == 6
    assert encode(spoiled(ITEMS.assign(e=ITEMS["a"] % 2), "e", 2)).sizes[4] == 3
    assert encode(spoiled(ITEMS.assign(e=ITEMS["a"].clip(upper=3)), "e", 5)).sizes[4] == 4
    for seed in range(10):
        counts = np.random.default_rng(seed).negative_binomial(1, 0.5, (200, 8))
        assert encode(counts).sizes.tolist() == [len(set(column)) for column in counts.T]


@pytest.mark.parametrize(
    "extra",
    [
        {"id": np.arange(300) // 3},
        {"number": np.arange(300) + 1000},
        {"day": pd.date_range("2024-01-01", periods=30).repeat(10)},
        {"day": pd.date_range("2024-01-01", periods=30).repeat(10).strftime("%d %b %Y")},
        {"day": 20240101 + np.arange(300) % 30},
        {"score": ITEMS["a"] + ITEMS["b"] + 6 - ITEMS["c"]},
        {"score": ITEMS[["a", "b", "d"]].mean(axis=1).round(2)},
    ],
)
def test_identifiers_dates_and_sum_scores_are_no_variables(extra):
    frame, name = ITEMS.assign(**extra, z=MIXED["time"]), next(iter(extra))
    assert list(table := read(frame)) == [*ITEMS, "z"]
    assert repr(name) in said(table)
    with pytest.raises(ValueError, match=f"'{name}'.*read_table"):
        encode(frame)


def test_a_first_column_of_measurements_is_a_variable():
    income = pd.Series(np.random.default_rng(1).lognormal(10, 1, 300).round(), name="income")
    assert "income" in read(pd.concat([income, ITEMS], axis=1))
    assert "income" in read(ITEMS.assign(income=income).sort_values("income"))
    ages = pd.Series(np.random.default_rng(1).permutation(60)[:12] + 20, name="age")
    assert "age" in read(pd.concat([ages, ITEMS[:12]], axis=1))


def test_a_table_keeps_its_levels_when_rows_and_columns_are_picked():
    table = read(MIXED.assign(id=np.arange(300) // 3))
    part = table[table["a"] < 2][["sex", "time", "a"]]
    for rows in (part, part.reset_index(drop=True), part.assign(new=np.arange(len(part)) % 3)):
        for data in (encode(rows), read_dataset(rows, Options()).data):
            assert data.levels[:3] == tuple(table.attrs["coding"][name] for name in part)
            assert data.continuous == (1,)
            assert np.array_equal(data.codes(), rows)
    assert clusters_of(part).tolist() == (part.index // 3).tolist()
    assert encode((table > 2).astype(int)[:200]).is_binary
    assert encode(table.assign(a=table["a"] // 3)[:200]).sizes[:2].tolist() == [2, 5]
    assert encode(table.assign(a=4 - table["a"])).levels[0] == (0, 1, 2, 3, 4)


def test_new_rows_are_cut_at_the_same_values():
    data, new = encode(MIXED[:200]), MIXED[200:]
    times = pd.cut(new["time"], [-np.inf, *data.levels[4][:-1], np.inf], labels=False)
    expected = (new[list(ITEMS)] - 1).assign(time=times, sex=1 * new["sex"].eq("m")).to_numpy()
    for rows in (new, read(new), encode(new), expected):
        assert np.array_equal(again(rows, data), expected)
    assert np.array_equal(again(read(new)[::-2], data), expected[::-2])
    with pytest.raises(ValueError, match="as they stand in the file"):
        again(read(new)[::-2].reset_index(drop=True), data)


def test_a_level_that_earlier_rows_lacked_goes_to_the_next_but_a_code_does_not():
    frame = worded(["never", "rarely", "often", "always"])
    data = encode(frame[(frame["b"] < 5) & (frame["a"] != "always")])
    expected = np.column_stack([np.minimum(frame.index % 4, 2), frame["b"].clip(upper=4) - 1])
    assert np.array_equal(again(frame, data)[:, :2], expected)
    for table, column in ((frame, "b"), (MIXED, "time")):
        with pytest.raises(ValueError, match="row 7 holds 999"):
            again(spoiled(table, column, 999), encode(table))


def test_rows_that_fit_codes_and_values_are_values_only_after_a_fit_on_values():
    with pytest.warns(DataWarning, match="fit both"):
        assert again(np.full(4, 2), encode(ITEMS)).tolist() == [[1] * 4]
    with pytest.raises(ValueError, match="fit both"):
        again(np.full(4, 2), encode(read(ITEMS)))


def test_groups_get_the_coding_of_all_their_rows():
    frame = MIXED.assign(
        d=np.array(["never", "rarely", "often", "always", "never"])[ITEMS["d"] - 1]
    )
    first = (frame["a"] < 3) & (frame["d"] != "rarely") & (frame["time"] < 2)
    groups = frame[first], frame[~first][frame.columns[::-1]]
    whole = encode(pd.concat(groups))
    for reader in (encode, lambda group: encode(read(group))):
        pooled = pool([Rows(reader(group), None) for group in groups]).data
        assert (pooled.levels, pooled.continuous) == (whole.levels, whole.continuous)
        assert np.array_equal(pooled.spins, whole.spins)
    with pytest.raises(ValueError, match=r"'d' holds .* in one group"):
        pool([Rows(encode(group), None) for group in (frame, MIXED)])
