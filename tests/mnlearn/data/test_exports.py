"""Exports as survey tools write them give their answers, and nothing else, with no option."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mnlearn import read_table
from tests.mnlearn.tables import CHAIN, FAULTS, assert_same, read, said, saved

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

RNG = np.random.default_rng(0)
ITEMS = pd.DataFrame(RNG.integers(0, 4, (60, 3)), columns=["Q1", "Q2", "Q3"])
TIMES = pd.date_range("2024", periods=60, freq="h")
NUMBERS, BITS = RNG.normal(40, 4, 60).round(4), np.arange(60) % 2
OWN = {
    "Qualtrics": {
        "StartDate": TIMES,
        "Status": 0,
        "Progress": 100 - 40 * BITS,
        "Duration (in seconds)": RNG.integers(100, 900, 60),
        "Finished": 1 - BITS,
        "LocationLatitude": NUMBERS,
        "UserLanguage": "EN",
        "Q4_Page Submit": NUMBERS,
    },
    "REDCap": {"redcap_event_name": np.where(BITS, "pre", "post"), "phq_complete": 1 + BITS},
    "KoBo": {"deviceid": list("abc") * 20, "_gps_latitude": NUMBERS, "_submission_time": TIMES},
    "ODK": {"SubmitterID": 7 + BITS, "Edits": BITS, "place-Latitude": NUMBERS},
    "LimeSurvey": {"submitdate": TIMES, "lastpage": 2 + BITS, "seed": NUMBERS},
}


@pytest.mark.parametrize("tool", OWN)
def test_a_tool_s_own_columns_are_no_variables_unless_they_are_named(tool):
    text, last = ITEMS.assign(**OWN[tool]).to_csv(index=False), [*OWN[tool]][1]
    assert_same(table := read(text), ITEMS)
    assert all(repr(name) in said(table) for name in OWN[tool])
    assert list(read(text, columns=["Q*", last])) == [*ITEMS, last]


def test_such_names_are_variables_in_any_other_table():
    frame = ITEMS.assign(Status=BITS, Finished=1 - BITS, start=NUMBERS, course_complete=BITS)
    assert list(read_table(frame)) == list(frame)


def test_the_line_of_questions_in_a_workbook_is_no_case():
    frame = ITEMS.assign(**OWN["Qualtrics"]).astype(str)
    questions = [[f"How about {name}?" if name in ITEMS else name for name in frame]]
    frame = pd.concat([pd.DataFrame(questions, columns=frame.columns), frame])
    assert_same(read(saved(lambda file: frame.to_excel(file, index=False))), ITEMS)


def test_previews_and_unopened_forms_are_refused_until_rows_are_picked():
    frame = ITEMS.assign(**OWN["Qualtrics"]).assign(Status=1 * (ITEMS.index < 3))
    with pytest.raises(ValueError, match=r"previews.*--where Status=0"):
        read_table(frame)
    assert_same(read_table(frame, where={"Status": 0}), ITEMS[3:])
    with pytest.raises(ValueError, match="--where symptoms_complete=2"):
        read_table(FAULTS / "unopened_form.csv", columns="sym___*")


def test_each_form_of_redcap_may_have_its_status():
    frame = ITEMS.assign(a="Complete", b="Complete").set_axis([*ITEMS, *["Complete?"] * 2], axis=1)
    assert_same(read(frame.to_csv(index=False)), ITEMS)


def test_a_list_that_kobo_has_split_is_not_read_twice():
    boxes = CHAIN[:60].add_prefix("problems/")
    lists = [" ".join(CHAIN.columns[row == 1]) for row in boxes.to_numpy()]
    assert_same(read_table(boxes.assign(problems=lists, **OWN["KoBo"])), boxes)


def test_names_in_options_may_have_another_case():
    table = read("OK,PROBLEMS\n0,a;b\n1,b\n1,a\n0,a\n", split="problems", columns="ok,prob*")
    assert list(table) == ["OK", "a", "b"]
    assert list(read("a,A,b\n0,1,1\n1,0,1\n", drop="a")) == ["A", "b"]


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("Remarks", ["called back", "left early"] * 9),
        ("Remarks", ["checked"] * 60),
        ("Anmerkung", ["called back", "left early"]),
        ("Why?", [f"it took {k} hours" for k in range(40)]),
    ],
)
def test_free_text_is_no_variable(name, texts):
    assert_same(table := read_table(ITEMS.assign(**{name: pd.Series(texts)})), ITEMS)
    assert f"free text, unless --columns names it: {name!r}" in said(table)


def test_a_rare_tick_is_no_free_text():
    frame = ITEMS.assign(
        owl=pd.Series(["seen"]), **{"Drinks - Green tea": pd.Series(["Green tea"])}
    )
    assert read_table(frame).iloc[:, 3:].sum().tolist() == [1, 1]


def test_a_code_with_an_unknown_label_is_refused(tmp_path):
    labels = {"Q1": {0: "low", 1: "mid", 2: "high", 3: "top", 9: "broken off"}}
    frame = ITEMS.assign(Q1=ITEMS["Q1"].mask(ITEMS.index < 6, 9))
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    with pytest.raises(ValueError, match="--missing=9;"):
        read_table(tmp_path / "t.sav")


@pytest.mark.parametrize("form", ["{}%", "${:,}", "{:,.1f}"])
def test_percentages_and_prices_are_numbers(form):
    amounts = pd.Series(RNG.permutation(60) * 37)
    assert_same(*(read_table(ITEMS.assign(z=z)) for z in (amounts.map(form.format), amounts)))


@pytest.mark.parametrize(
    "names",
    [
        ["submitdate. Date submitted", "lastpage. Last page", "seed. Seed"],
        ["Datum Abgeschickt", "Letzte Seite", "Zufallsgeneratorstartwert"],
    ],
)
def test_limesurvey_s_other_headings_are_its_own_too(names):
    own = dict(zip(names, OWN["LimeSurvey"].values(), strict=True))
    assert_same(read_table(ITEMS.assign(**own)), ITEMS)


@pytest.mark.parametrize("cells", [TIMES, [f"020 79 {k}" for k in range(60)]])
@pytest.mark.parametrize("name", ["Timestamp", "First contact"])
def test_spaces_in_a_cell_do_not_hide_the_tabs(name, cells):
    assert_same(read(ITEMS.assign(**{name: cells}).to_csv(sep="\t", index=False), drop=name), ITEMS)


def test_labels_that_spaces_separate_stay_whole():
    options = ["Clean water", "Food", "Health care", "Child care", "Cash For Work"]
    ticks = pd.DataFrame(np.random.default_rng(0).random((200, 5)) < 0.4, columns=options)
    cells = pd.DataFrame({"needs": [" ".join(ticks.columns[row]) for row in ticks.to_numpy()]})
    table = read_table(cells, split="needs")
    assert sorted(table) == sorted(options)
    assert_same(table[options], ticks)


def test_two_ticked_codes_are_no_decimal():
    picks = [",".join(map(str, sorted({k % 5 + 1, k // 5 % 5 + 1}))) for k in range(60)]
    with pytest.raises(ValueError, match="--split Q4"):
        read(ITEMS.assign(Q4=picks).to_csv(index=False))
    for grades in (["1", "1,5", "2", "2,5", "3"], ["1", "1,3", "1,7", "2", "2,3", "2,7"]):
        table = read(ITEMS.assign(Q4=np.resize(grades, 60)).to_csv(index=False))
        assert table.Q4.nunique() == len(grades)
