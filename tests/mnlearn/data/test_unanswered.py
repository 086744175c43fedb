"""A code or an empty cell means what it does in its own column and row, and no more."""

import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mnlearn import BayesianIsing, read_table
from mnlearn.cli import main
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.tables.read import load_table
from tests.mnlearn.tables import assert_same, read, said

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

RNG = np.random.default_rng(0)
BOXES = pd.DataFrame(RNG.integers(2, size=(200, 4)), columns=["Q2_1", "Q2_2", "Q4_1", "Q4_2"])
TICKS = BOXES.map({0: None, 1: "x"}.get)
OTHER = pd.Series(RNG.integers(2, size=200))
FIFTH = BOXES.index % 5 == 0
RATED = pd.DataFrame(RNG.integers(1, 6, (200, 3)), columns=["a", "b, or so", "c"])


def advised(frame, flag, tmp_path, capsys):
    """Follow the refusal's advice on the command line, and return what that prints."""
    frame.to_csv(file := tmp_path / "table.csv", index=False)
    assert main(["fit", str(file)]) == 2
    advice = shlex.split(flag + capsys.readouterr().err.split(flag)[1].split(";")[0])
    assert main(["fit", str(file), *advice, "--out", str(tmp_path / "out")]) == 0
    return capsys.readouterr().out


def test_a_code_is_missing_only_in_the_columns_that_it_is_for(tmp_path, capsys):
    pain = np.arange(200) * 7 % 11
    frame = RATED.mask(np.c_[FIFTH, np.roll(FIFTH, 1), np.roll(FIFTH, 2)], 9).assign(pain=pain)
    expected = (frame[[*RATED]].replace(9, np.nan) - 1).assign(pain=pain)
    assert_same(read_table(frame, missing={"a,b*,c": 9}), expected)
    assert "15.0% of cells missing" in advised(frame, "--missing", tmp_path, capsys)
    assert "amid the numbers of 'pain'" in said(read_table(frame, missing=9))
    with pytest.raises(ValueError, match="no column 'z' for --missing"):
        read_table(frame, missing={"z": 9})


def test_a_label_with_an_equals_sign_names_no_column(tmp_path, capsys):
    RATED.astype(str).assign(a=RATED.a.mask(FIFTH, "0 = other")).to_csv(tmp_path / "t.csv")
    assert main(["fit", str(tmp_path / "t.csv"), "--missing", "0 = other"]) == 0
    assert "6.7% of cells missing" in capsys.readouterr().out


def test_blanks_beside_ticks_are_filled_without_the_gaps_of_other_columns(tmp_path, capsys):
    frame = BOXES.replace(0, np.nan).assign(Q5=OTHER.mask(FIFTH))
    assert_same(read_table(frame, blank={"Q2*,Q4*": 0}), BOXES.assign(Q5=frame.Q5))
    assert "4.0% of cells missing" in advised(frame, "--blank", tmp_path, capsys)


@pytest.mark.parametrize(
    "options", [{}, {"columns": "Q*"}, {"blank": {"Q?_?": 0}}, {"split": "Q4"}]
)
def test_boxes_after_the_place_where_someone_broke_off_are_missing(options):
    frame, expected = TICKS.copy(), BOXES.astype(float)
    for table, gap in ((frame, None), (expected, np.nan)):
        table.insert(2, "Q3", OTHER)
        table.loc[FIFTH, ["Q4_1", "Q4_2"]] = gap
    if "split" in options:
        ticked = frame.pop("Q4_1").replace("x", "Q4_1;").fillna("")
        frame["Q4"] = ticked + frame.pop("Q4_2").replace("x", "Q4_2").fillna("")
    frame = frame.assign(RecordedDate=pd.date_range("2024", periods=200), Finished=~FIFTH)
    assert_same(read(frame.to_csv(index=False), **options), expected)


def test_people_who_answered_nothing_did_not_tick_nothing():
    frame, expected = (table.assign(Q5=OTHER) for table in (TICKS, BOXES))
    gone = np.broadcast_to(FIFTH[:, None], frame.shape)
    assert_same(read_table(frame.mask(gone).assign(id=range(200))), expected.mask(gone))


@pytest.mark.parametrize("skipped", [FIFTH, ~BOXES.any(axis=1)], ids=["by chance", "by design"])
def test_a_question_that_is_skipped_leaves_the_boxes_as_they_are(skipped):
    table = read_table(TICKS.assign(Q5=OTHER.mask(skipped), id=range(200)))
    assert_same(table, BOXES.assign(Q5=OTHER.mask(skipped)))


@pytest.mark.parametrize("layout", ["even", "uneven", "waves"])
def test_the_visits_of_a_panels_oldest_person_are_no_pile_of_codes(layout):
    rng = np.random.default_rng(0)
    ages = rng.permutation(np.r_[rng.integers(30, 70, 80), 72, 75, 76, 79, 82, 88])
    visits = rng.integers(5, 8, len(ages)) if layout == "uneven" else 6
    ages = np.tile(ages, visits) if layout == "waves" else ages.repeat(visits)
    table = pd.DataFrame(rng.integers(2, size=(len(ages), 4))).add_prefix("q").assign(age=ages)
    assert read_table(table).attrs["coding"]["age"][-1] == 88
    with pytest.raises(ValueError, match="99 may mark a missing value in 'age'"):
        read_table(table.replace({"age": {88: 99}}))


def question(names, marks=(0, 1)):
    """Return four boxes and a fifth that is ticked alone, beside ratings, and their right codes."""
    ticks = np.c_[BOXES.mask(BOXES.index.to_series() % 5 == 0, 0, axis=0), FIFTH]
    boxes = pd.DataFrame(np.where(ticks, marks[1], marks[0]), columns=names)
    right = BOXES.set_axis(names[:4], axis=1).mask(pd.Series(FIFTH), axis=0)
    return boxes.join(RATED).to_csv(index=False), right.join(RATED - 1)


@pytest.mark.parametrize(
    ("pattern", "last", "marks"),
    [
        ("assets/{}", "dont_know", (0, 1)),
        ("home/assets/{}", "Don't know/Refused", (0, 1)),
        ("source_{}", "dk", (0, 1)),
        ("sym___{}", "unk", (0, 1)),
        ("Any? (choice={})", "Don't know", ("Unchecked", "Checked")),
        ("Which? [{}]", "Prefer not to say", ("No", "Yes")),
        ("Q5_{}", "e", ("", ["Tea", "Milk", "Juice", "Beer", "Don't know"])),
    ],
)
def test_a_box_for_dont_know_makes_its_question_missing(pattern, last, marks):
    text, right = question([pattern.format(option) for option in [*"abcd", last]], marks)
    assert_same(table := read(text), right)
    assert "its question is missing" in said(table)


@pytest.mark.parametrize(("option", "code"), [("99", 99), ("_9", -9)])
def test_a_box_with_a_code_is_refused_until_the_code_is_named(option, code):
    text, right = question([f"sym___{each}" for each in [*"1234", option]])
    with pytest.raises(ValueError, match=f"--missing={code};.*--valid={code}"):
        read(text)
    assert_same(read(text, missing=code), right)
    assert read(text, valid=code).notna().sum().tolist() == [200] * 8


def test_a_box_that_is_ticked_along_with_others_or_numbered_in_turn_is_an_option():
    boxes = BOXES.set_axis(["why/cost", "why/far", "why/fear", "why/dont_know_where"], axis=1)
    assert_same(read_table(boxes), boxes)
    dummies = pd.get_dummies(BOXES.index % 9 + 1, prefix="job__", dtype=int)
    assert_same(read_table(dummies), dummies)
    lands = pd.get_dummies(np.resize(["DE", "DK", "FR", "unknown"], 200), prefix="land", dtype=int)
    assert_same(read_table(lands), lands)


def test_none_beside_two_unrelated_labels_is_refused_until_it_is_named():
    table = BOXES.assign(drug=np.resize(["None", "Aspirin", "Statin"], 200))
    with pytest.raises(ValueError, match="--missing=None; if not, --valid=None"):
        read_table(table)
    for missing in "None", {"drug": "None"}:
        assert read_table(table, missing=missing).drug.isna().equals(table.drug == "None")
    taken = read_table(table, valid="None", binarize={"drug": ["Aspirin", "Statin"]})
    assert (taken.drug == (table.drug != "None")).all()
    with pytest.raises(ValueError, match="3 values in no known order"):
        read_table(table, valid="None")
    assert_same(read_table(table, where={"drug": "None"}), BOXES[::3])


@pytest.mark.parametrize("pair", [("no", "yes"), (0, 1), ("inactive", "active")])
def test_none_beside_opposites_is_missing(pair):
    table = read_table(BOXES.assign(v=np.resize(np.array(["None", *pair], object), 200)))
    assert np.array_equal(table.v, np.resize([np.nan, 0, 1], 200), equal_nan=True)


def test_none_is_missing_in_new_rows_if_the_model_has_no_such_level():
    table = BOXES.assign(sex=np.resize(["None", "F", "M"], 200))
    read = read_table(table, missing="None")
    model = BayesianIsing().fit(read)
    assert model.score(table) == pytest.approx(model.score(read))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (RNG.lognormal(10.5, 0.8, 200).round(-3), [98, 99]),
        (RNG.lognormal(10.5, 0.8, 200).round(), [98, 99]),
        (RNG.choice([0, 10, 15, 20, 30, 45, 60, 90, 120, 180], 200), [99]),
    ],
)
def test_codes_amid_or_below_measurements_are_refused(values, codes):
    assert read_table(BOXES.assign(v=values)).notna().all(axis=None)
    with pytest.raises(ValueError, match=f"--missing={','.join(map(str, codes))};"):
        read_table(BOXES.assign(v=np.where(FIFTH, np.resize(codes, 200), values)))


def test_one_cell_each_of_three_usual_codes_is_refused_beyond_an_even_tail():
    days = ([0] * 10 + [1, 1, 2, 2, 3, 4, 5, 7, 10, 14, 15, 20, 30]) * 3 + [77, 88, 99]
    with pytest.raises(ValueError, match="--missing=77,88,99;"):
        read_table(RATED[:72].assign(days=days))


def test_a_listed_item_for_no_answer_makes_a_persons_other_items_missing():
    rows = [
        (f"p{row}", item)
        for row, ticks in enumerate(BOXES.to_numpy())
        for item in (["Refused"] if FIFTH[row] else [*BOXES.columns[ticks > 0], "alive"])
    ]
    table = read_table(pd.DataFrame(rows, columns=["id", "item"]), long=["id", "item"])
    assert_same(table, BOXES.assign(alive=1).mask(pd.Series(FIFTH), axis=0))


@pytest.mark.parametrize(
    "labels",
    [
        ["Does not apply", "Applies somewhat", "Certainly applies"],
        ["trifft nicht zu", "trifft eher zu", "trifft zu"],
        ["Declined", "Stayed the same", "Improved"],
    ],
)
def test_the_low_end_of_a_scale_is_no_gap_though_it_reads_like_one(labels):
    codes = RATED % 3
    declared = codes.apply(pd.Categorical.from_codes, categories=labels, ordered=True)
    assert_same(read_table(declared), codes)
    with pytest.raises(ValueError, match="--order"):
        read(declared.to_csv(index=False))


@pytest.mark.parametrize(("low", "code"), [(1, 9), (1, 8), (0, -1)])
def test_a_model_refuses_the_codes_in_raw_rows(low, code):
    table = pd.DataFrame(RNG.integers(low, low + 7, (200, 3))).add_prefix("q")
    coded = table.assign(q1=table.q1.mask(FIFTH, code))
    model = BayesianIsing().fit(read_table(coded, missing=code))
    with pytest.raises(ValueError, match=f"row 0 holds {code}. If that marks a missing value"):
        model.score(coded)
    assert np.isfinite(model.score(table.assign(q1=table.q1.mask(table.index == 0, 8))))


def test_a_batch_that_shows_two_values_of_a_rating_is_split_as_the_fitted_rows_were():
    table = pd.DataFrame(RNG.integers(4, size=(200, 3))).add_prefix("q")
    model = BayesianIsing().fit(read_table(table, binarize=1)).model_
    batch = table[table.q0 < 2][:20]
    assert np.array_equal(model.impute(read_table(batch, binarize=1)), batch > 1)


@pytest.mark.parametrize("role", ["by", "covariates"])
def test_a_labelled_code_is_no_group_or_covariate(tmp_path, role):
    table = BOXES.assign(sex=(OTHER + 1).mask(FIFTH, -9)).astype(float)

    def loaded(label):
        labels = {"sex": {1: "Male", 2: "Female", -9: label}}
        pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=labels)
        return load_table(tmp_path / "t.sav", TableOptions(aside={role: "sex"})).aside[role].sex

    for label in "Item not applicable", "Missing by design", "Not interviewed":
        assert np.array_equal(loaded(label).isna(), FIFTH)
    with pytest.raises(ValueError, match="--missing=-9"):
        loaded("Proxy")


def test_a_nine_among_fitted_weights_is_refused_but_not_a_heavy_stratum():
    options = TableOptions(aside={"weights": "w"})
    fitted = pd.Series(RNG.lognormal(0, 0.3, 200).round(3))
    with pytest.raises(ValueError, match="--missing=9;"):
        load_table(BOXES.assign(w=fitted.mask(fitted.index % 30 == 0, 9)), options)
    strata = np.resize([0.5, 0.5, 1.2, 1.2, 1.2, 9], 200)
    assert np.array_equal(load_table(BOXES.assign(w=strata), options).data.weights, strata)
