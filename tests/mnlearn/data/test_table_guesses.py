"""Every guess of the reader is right or is said, and its coding reaches the model."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnlearn
from mnlearn import read_table
from mnlearn.cli import main
from tests.mnlearn.tables import CHAIN, CLEAN, FAULTS, MESSY, assert_same, read, said

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

LIKERT = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 3)), columns=list("abc"))
COUNTS = "newt,pike,frog\n0,3,1\n2,0,0\n5,1,0\n0,0,7\n1,4,2\n3,0,0\n"


def test_numbered_labels_prefixes_and_ticks_give_the_chain_without_a_notice():
    table = read_table(FAULTS / "labels.csv")
    assert_same(table, CHAIN)
    assert not said(table)


@pytest.mark.parametrize(
    "pair",
    [
        "2. No|1. Yes",
        "(2) no|(1) yes",
        "2 = Absent|1 = Present",
        "No (2)|Yes (1)",
        "b) No|a) Yes",
        "2 - Nein|1 - Ja",
        "Unemployed|Employed",
        "Non-smoker|Current smoker",
        "Nonreactive|Reactive",
        "Not selected|Chosen",
        "Without pain|With pain",
        "Disagree|Agree",
        "Unwell|Well",
        "Does not apply to me|Applies to me",
        "No, never|Yes, but not now",
        "☐|☑",
        "Irregular|Regular",
        "Painless|Pain",
        "HIV-|HIV+",
        "Unchecked|Checked",
        "否|是",
    ],
)
def test_a_denial_is_zero_wherever_the_alphabet_puts_it(pair):
    no, yes = pair.split("|")
    table = read_table(pd.DataFrame({"a": [no, yes, yes], "b": [0, 1, 0]}))
    assert table["a"].tolist() == [0, 1, 1]
    assert "alphabet" not in said(table)


def test_the_alphabet_is_named_by_learners_too_and_a_rule_silences_it():
    pets = CHAIN.assign(sleep=np.where(CHAIN["sleep"], "cat", "dog"))
    assert "--binarize sleep=cat" in said(read_table(pets))
    with pytest.warns(mnlearn.DataWarning, match="'dog' over 'cat' in 'sleep'"):
        mnlearn.ChowLiu().fit(pets)
    table = read_table(pets, binarize={"sleep": "cat"})
    assert_same(table, CHAIN)
    assert not said(table)


def test_blank_rows_are_counted():
    text = "a,b\n0,1\n,\n1,0\n\n1,1\n,\n\n"
    assert "skipped 3 blank rows, the first on line 3" in said(read(text))
    assert "read 2 blank rows as data" in said(read(text, blank=0))
    assert "missing in 1 row" in said(read_table(CHAIN.mask(CHAIN.index.to_series() == 3, axis=0)))


@pytest.mark.parametrize("below", ["", "Source: a survey,,,\n", ",,,\nNotes,,,\n", "Total,3,2,3\n"])
def test_a_last_row_without_ticks_is_data_and_a_footnote_is_not(below):
    table = read((FAULTS / "ticks_last.csv").read_text() + below, blank=0)
    assert table.sum(axis=1).tolist() == [2, 2, 2, 1, 1, 0]


def test_an_odd_first_row_is_data():
    assert len(read("s1,,\ns2,x,\ns3,x,x\ns4,,x\ns5,x,x\n", blank=0)) == 5
    assert len(read("sex,pet\nmale,dog\n" + "female,cat\n" * 9)) == 10
    scores = pd.concat([pd.DataFrame({"a": [1], "b": 2, "c": 3}), LIKERT], ignore_index=True)
    assert_same(read(scores.to_csv(), binarize=2), scores > 2)


def test_a_short_table_of_counts_loses_its_unnamed_index():
    counts = pd.read_csv(io.StringIO(COUNTS))
    assert_same(read(counts.to_csv(), binarize=0), counts > 0)


def test_the_totals_rows_of_the_samples_are_skipped():
    for file, options, rows in [("totals.csv", {"binarize": 0}, 6), ("grand_total.csv", {}, 60)]:
        table = read_table(FAULTS / file, **options)
        assert len(table) == rows
        assert "skipped line" in said(table)


@given(
    st.sampled_from(["Gesamt", "All", "合计", "", "61"]),
    st.sampled_from([0, 30, 60]),
    st.booleans(),
)
def test_a_row_that_sums_the_others_is_a_total_wherever_it_stands(label, position, counts):
    data = LIKERT[:60] - 1 if counts else CHAIN[:60].astype(int)
    rows = [[f"{k + 1}", *cells] for k, cells in enumerate(data.to_numpy().tolist())]
    rows.insert(position, [label, *data.sum()])
    frame = pd.DataFrame(rows, columns=["id", *data])
    for table in (read(frame.to_csv(index=False), binarize=0), read_table(frame, binarize=0)):
        assert_same(table, data > 0)
        assert "skipped" in said(table)


def test_a_totals_row_below_a_header_with_an_empty_corner_is_no_header():
    sites = "".join(f"s{k},{k % 2},{int(k % 3 == 0)},{int(k > 2)}\n" for k in range(12))
    with pytest.warns(mnlearn.DataWarning) as caught:
        table = mnlearn.read_table(io.StringIO(",a,b,c\nAll,6,4,9\n" + sites))
    assert table.sum().to_dict() == {"a": 6, "b": 4, "c": 9}
    assert any("a total" in str(warning.message) for warning in caught)


def test_a_column_of_totals_is_left_out_unless_it_is_asked_for():
    counts = pd.read_csv(io.StringIO(COUNTS))
    both = counts.assign(all=counts.sum(axis=1))
    both.loc[6] = both.sum()
    assert_same(read_table(both, binarize=0), counts > 0)
    assert list(read_table(both, binarize=0, columns="*")) == list(both)


def test_a_row_that_sums_by_chance_stays():
    assert len(read("a,b\n0,1\n1,0\n0,0\n1,1\n")) == 4
    assert len(read("a,b,c\n1,1,2\n1,2,0\n1,0,5\n3,3,1\n", binarize=0)) == 4


@pytest.mark.parametrize("threshold", [0, 1, 3, "median"])
def test_a_bare_threshold_leaves_two_valued_columns_alone(threshold):
    table = read_table(LIKERT.assign(sex=LIKERT.index % 2 + 1), binarize=threshold)
    assert table["sex"].tolist() == [0, 1] * 100
    assert ("'sex'" in said(table)) == (threshold in (0, 3))


def test_each_column_is_split_at_its_own_median():
    scores = LIKERT.assign(b=LIKERT["b"] * 10, top=np.minimum(LIKERT["a"] + 2, 5))
    expected = (scores > scores.median()).assign(top=scores["top"] == 5)
    assert_same(read_table(scores, binarize="median"), expected)
    assert_same(read_table(scores, binarize={"*": "median"}), expected)


def test_the_median_counts_a_weight_as_repeated_rows(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("a,b,n\n1,0,1\n2,1,1\n3,0,1\n4,1,9\n5,0,3\n")
    assert main(["fit", str(tmp_path / "t.csv"), "--binarize", "median", "--weights", "n"]) == 0
    assert "'> 4' as 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("file", "options"),
    [
        (FAULTS / "labels.csv", {}),
        (MESSY / "one_two.csv", {}),
        (MESSY / "likert.csv", {"binarize": 1}),
        (MESSY / "likert.csv", {"binarize": {"worry": [0, 3]}}),
    ],
)
def test_a_model_fitted_on_the_table_takes_raw_and_coded_rows(file, options, tmp_path):
    table, raw = pickle.loads(pickle.dumps(read_table(file, **options))), pd.read_csv(file)
    learner = mnlearn.ChowLiu().fit(table[:300])
    learner.model_.save(tmp_path / "model.json")
    model = mnlearn.IsingModel.load(tmp_path / "model.json")
    assert model.levels == tuple(table.attrs["coding"].values())
    for judge in (learner.score, model.pseudo_log_likelihood):
        assert judge(raw) == judge(table) == judge(table.to_numpy())


def test_a_row_of_ones_is_low_after_a_fit_on_1_and_2_and_in_doubt_after_one_on_their_codes():
    file, ones = MESSY / "one_two.csv", np.ones((1, 5))
    plain = mnlearn.ChowLiu().fit(CLEAN)
    with pytest.warns(mnlearn.DataWarning, match="fit both"):
        assert mnlearn.ChowLiu().fit(pd.read_csv(file)).score(ones) == plain.score(0 * ones)
    learner = mnlearn.ChowLiu().fit(read_table(file))
    with pytest.raises(ValueError, match="fit both"):
        learner.score(ones)
    assert learner.score(learner.model_.coded(ones, "codes")) == plain.score(ones)


def test_a_column_reversed_after_reading_loses_its_labels():
    table = read_table(FAULTS / "labels.csv")
    table["sleep"] = 1 - table["sleep"]
    assert mnlearn.ChowLiu().fit(table).model_.levels[:2] == ((0, 1), ("Undetected", "Detected"))


def test_a_model_takes_its_own_sample_whatever_its_names(tmp_path):
    names = ["+ve", "-ve", "=x", "@home", "plain"]
    learner = mnlearn.ChowLiu().fit(CLEAN.set_axis(names, axis=1))
    learner.model_.save(tmp_path / "model.json")
    assert main(["sample", str(tmp_path / "model.json"), "--out", str(tmp_path / "s.csv")]) == 0
    table = read_table(tmp_path / "s.csv")
    assert list(table) == names
    raw = pd.read_csv(tmp_path / "s.csv")
    assert learner.model_.pseudo_log_likelihood(raw) == pytest.approx(learner.score(table))


def test_transposing_is_not_advised_once_it_is_given():
    with pytest.raises(ValueError, match=r"pick some with --columns$"):
        read_table(np.eye(10_001, 2), transpose=True)


@pytest.mark.parametrize("share", [0.3, 0.95])
def test_ticks_that_hold_their_options_text_are_ticks_also_if_it_denies(share):
    ticked = np.random.default_rng(0).random((200, 2)) < share
    marks = np.where(ticked, ["Headache", "No appetite"], None)
    table = read_table(LIKERT.assign(head=marks[:, 0], appetite=marks[:, 1]))
    assert np.array_equal(table[["head", "appetite"]], ticked)


@pytest.mark.parametrize(
    "summary", [pd.DataFrame.count, pd.DataFrame.std, lambda rows: (100 * rows.mean()).round()]
)
def test_labelled_rows_of_counts_spreads_and_percentages_are_no_cases(summary):
    cases = pd.DataFrame(np.random.default_rng(0).integers(2, size=(90, 8))).add_prefix("q")
    parts = []
    for site, rows in zip("ABC", (cases[:25], cases[25:60], cases[60:]), strict=True):
        parts += [rows.assign(id=[f"P{k}" for k in rows.index])]
        parts += [summary(rows).round(2).to_frame().T.assign(id=f"Site {site}")]
    assert np.array_equal(read_table(pd.concat(parts)), cases)


@pytest.mark.parametrize("names", [range(2020, 2014, -1), [1990, 1995, 2010], range(400, 410, 2)])
def test_years_and_even_steps_above_measurements_are_a_header(names):
    table = pd.DataFrame(np.random.default_rng(0).normal(2000, 900, (60, len(names))).round(1))
    found = read(table.to_csv(index=False, header=list(map(str, names))))
    assert (list(found), len(found)) == (list(map(str, names)), 60)


def test_a_first_row_of_rising_ratings_or_years_is_data():
    rng = np.random.default_rng(0)
    ratings = np.r_[[[2, 3, 4, 5]], rng.integers(1, 6, (30, 4))]
    years = rng.integers(1900, 1950, (31, 1)) + rng.integers(10, 30, (31, 3)).cumsum(axis=1)
    for cells in ratings, years:
        assert len(read(pd.DataFrame(cells).to_csv(index=False, header=False))) == 31
