"""Workbooks, SPSS, Stata and Parquet, and the exports of survey tools."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from scipy.io import savemat

from mnlearn import read_table
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.tables.read import load_table
from tests.mnlearn.tables import CHAIN, CLEAN, DATA, FAULTS, assert_same, read, said, saved

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

ANSWERS = CHAIN.replace({0: "No", 1: "Yes"})


def workbook(**cells):
    book = openpyxl.Workbook()
    for row in [list(CHAIN), *CHAIN[:20].to_numpy().tolist()]:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    return book


def test_the_labels_of_spss_and_stata_decide_and_declared_codes_are_missing():
    assert_same(read_table(FAULTS / "labelled.dta"), CHAIN)
    codes, _ = pyreadstat.read_sav(FAULTS / "labelled.sav", user_missing=True)
    for blank in (None, 0):
        assert_same(read_table(FAULTS / "labelled.sav", blank=blank), CHAIN.mask(codes == 9))


@pytest.mark.parametrize("version", [114, 117, 118])
def test_every_version_of_stata_is_read(version):
    frame = ANSWERS.astype(pd.CategoricalDtype(["Yes", "No"]))
    assert_same(read(saved(lambda file: frame.to_stata(file, version=version))), CHAIN)


def test_stata_s_lettered_gaps_are_missing(tmp_path):
    frame = pd.DataFrame({"a": [0, 1, "a", 1], "b": [1, 0, 1, None]})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", missing_user_values={"a": ["a"]})
    assert_same(read_table(tmp_path / "t.dta"), frame.replace("a", None))


def test_options_take_the_codes_or_the_labels_of_spss(tmp_path):
    frame = pd.DataFrame(
        {"pain": [1, 2, 3, 98, 3], "ill": [1, 2, 8, 1, 2], "site": [1, 2, 3, 1, 2]}
    )
    labels = {
        "pain": {1: "never", 2: "often", 3: "always"},
        "ill": {1: "yes", 2: "no", 8: "don't know"},
        "site": {1: "north", 2: "south", 3: "east"},
    }
    gaps = {"pain": [{"lo": 97, "hi": 99}]}
    file = tmp_path / "t.zsav"
    pyreadstat.write_sav(
        frame, file, variable_value_labels=labels, missing_ranges=gaps, compress=True
    )
    assert read_table(file, columns="ill")["ill"].isna().tolist() == [0, 0, 1, 0, 0]
    expected = pd.DataFrame({"pain": [0, 1, 1, None, 1], "ill": [1, 0, None, 1, 0]})
    for rule, code in [(1, 8), ({"pain": ["often", "always"]}, "Don't know")]:
        table = load_table(file, TableOptions(binarize=rule, missing=code, aside={"by": "site"}))
        assert_same(table.data.to_frame(), expected)
        assert table.aside["by"]["site"].tolist()[:3] == ["north", "south", "east"]


def test_a_lone_label_that_became_zero_is_named(tmp_path):
    labels = {"sleep": {1: "yes"}, "focus": {1: "no"}}
    pyreadstat.write_sav(CHAIN.astype(int) + 1, tmp_path / "t.sav", variable_value_labels=labels)
    assert "no label: 'yes' in 'sleep';" in said(read_table(tmp_path / "t.sav"))


@pytest.mark.parametrize("file", ["first_rows.xls", "first_rows.ods"])
def test_old_and_open_workbooks_are_read(file):
    assert_same(read_table(DATA / file), CLEAN[:20])


def test_a_hidden_sheet_is_read_only_by_name():
    book = workbook(A2=1 - CHAIN.iloc[0, 0])
    book.copy_worksheet(book.active)["A2"] = CHAIN.iloc[0, 0]
    book["Sheet"].sheet_state, book.active = "hidden", 1
    assert_same(table := read(saved(book.save)), CHAIN[:20])
    assert "'Sheet' (hidden)" in said(table)
    assert read(saved(book.save), sheet="Sheet").iloc[0, 0] != CHAIN.iloc[0, 0]


@pytest.mark.parametrize("file", ["stray_col.xlsx", "stray_both.xlsx"])
def test_a_formatted_cell_far_away_costs_nothing(file):
    assert read_table(FAULTS / file).shape == (14, 4)


def test_blank_rows_that_were_written_at_the_end_are_rows_without_ticks():
    ticks = pd.DataFrame({"a": ["x", "x", None, None], "b": [None, "x", "x", None]})
    assert_same(read(saved(lambda file: ticks.to_excel(file, index=False)), blank=0), ticks.notna())
    book = workbook()
    book.active["A25"].number_format = "0.0"
    assert len(read(saved(book.save), blank=0)) == 20


def test_a_value_far_away_is_refused():
    with pytest.raises(ValueError, match="reach row 1,048,576 and column 16,384"):
        read(saved(workbook(XFD1048576="x").save))


def test_an_error_cell_is_not_an_empty_one():
    assert np.isnan(read(saved(workbook(E21="#DIV/0!").save), blank=0).iloc[19, 4])
    assert np.isnan(read(saved(workbook(B3="#N/A").save), blank=0).iloc[1, 1])


def test_formulas_give_their_stored_values_and_those_without_one_are_counted():
    book = zipfile.ZipFile(io.BytesIO(saved(workbook(A2="=1", A3="=2", A4="=3", A5="=4").save)))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in book.namelist():
            text = book.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
            text = text.replace("><f>1</f><v>", "><f>1</f><v>1")
            text = text.replace("><f>2</f><v>", ' t="str"><f>2</f><v>')
            copy.writestr(name, text.replace("><f>3</f><v>", ' t="e"><f>3</f><v>#N/A'))
    table = read(file.getvalue())
    assert table["sleep"][:4].fillna(-1).tolist() == [1, -1, -1, -1]
    assert "1 formula cell with no stored value read as missing" in said(table)
    assert np.isnan(read(file.getvalue(), blank=0)["sleep"][2:4]).all()


def test_a_parquet_index_is_no_variable_but_can_be_named():
    assert_same(read_table(FAULTS / "indexed.parquet"), pd.read_parquet(FAULTS / "indexed.parquet"))
    content = saved(CHAIN.set_index(["sleep", "focus"]).to_parquet)
    assert list(read(content)) == ["fatigue", "worry", "appetite"]
    assert list(read(content, columns="sleep,worry")) == ["sleep", "worry"]


def test_ordered_categories_keep_their_order_in_parquet():
    order = pd.CategoricalDtype(["mild", "bad"], ordered=True)
    frame = CHAIN.replace({0: "mild", 1: "bad"}).assign(focus="mild").astype(order)
    for rows in (frame, frame[::-1]):
        table = read(saved(lambda file, rows=rows: rows.to_parquet(file, row_group_size=7)))
        assert_same(table, rows == "bad")
        assert "alphabet" not in said(table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"X\n\0\0\0\3\0\4\2\2"), "R data file.*write.csv"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "R data file.*write.csv"),
        (saved(lambda file: savemat(file, {"X": np.eye(2)})), "MATLAB.*writetable"),
        (saved(CHAIN.to_feather), "Feather"),
        ((FAULTS / "labelled.sav").read_bytes()[:-999], "SPSS file is damaged"),
        ((FAULTS / "labelled.dta").read_bytes()[:999], "Stata file is damaged"),
        ((DATA / "first_rows.xls").read_bytes()[:999], "damaged or encrypted"),
    ],
    ids=["rds", "RData", "mat", "feather", "cut sav", "cut dta", "cut xls"],
)
def test_other_files_are_named_for_what_they_are(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("coded", [False, True])
def test_a_qualtrics_export_is_read(coded):
    frame = (CHAIN if coded else ANSWERS).set_axis(["Q1", "Q2", "Q3_1", "Q3_2", "Q3_3"], axis=1)
    options = np.array(["1", "2", "4"] if coded else ["Yes, at home", "Yes, at work", "Elsewhere"])
    frame = frame.iloc[:, :2].assign(
        StartDate=pd.date_range("2024", periods=400, freq="h"),
        Status="IP Address",
        Progress=100,
        RecipientEmail="",
        Q3=[",".join(options[row == 1]) for row in CHAIN.to_numpy()[:, 2:]],
    )
    above = [[f"Text of\n{name}" for name in frame], [f'{{"ImportId":"{name}"}}' for name in frame]]
    text = pd.concat([pd.DataFrame(above, columns=frame.columns), frame]).to_csv(index=False)
    assert_same(
        read(text, columns="Q*", split="Q3"), CHAIN.set_axis(["Q1", "Q2", *options], axis=1)
    )


def test_a_redcap_export_with_labels_is_read():
    frame = CHAIN.replace({0: "Unchecked", 1: "Checked"}).rename(columns="Any? (choice={})".format)
    text = frame.assign(**{"Complete?": "Complete"}).to_csv(index_label="Record ID")
    assert_same(read(text.encode("utf-8-sig"), drop="Complete?"), frame == "Checked")
