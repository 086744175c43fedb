"""Files on which a library's own reading is wrong, costly or refused."""

import io
import locale
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnlearn import read_table
from mnlearn.data.tables.parquet import parquet_source
from mnlearn.data.tables.workbooks import sheet_rows
from mnlearn.study.node_files import _read, network_options
from mnlearn.study.options import Options
from tests.mnlearn.tables import CHAIN, FAULTS, assert_same, read, said, saved

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def cells(content, sheet=None):
    return [row for _, row in sheet_rows(io.BytesIO(content), sheet, [])]


def edited(content, part, edit):
    book = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in book.namelist():
            copy.writestr(name, edit(book.read(name).decode()) if part in name else book.read(name))
    return file.getvalue()


def test_a_plain_gap_after_a_lettered_one_is_missing():
    table = read_table(FAULTS / "extended_missing.dta")
    assert table.shape == (40, 3) and table.isna().sum().sum() == 30
    assert_same(table, pd.read_stata(FAULTS / "extended_missing.dta"))


def test_labelled_codes_declare_their_order(tmp_path):
    frame = pd.DataFrame({"pain": [3, 1, 9, 2], "age": [30, 20, 99, 40]})
    labels = {"pain": {1: "none", 2: "mild", 3: "bad"}, "age": {99: "old"}}
    pyreadstat.write_sav(
        frame, tmp_path / "t.sav", variable_value_labels=labels, missing_ranges={"pain": [9]}
    )
    table = read_table(tmp_path / "t.sav")
    assert table.attrs["coding"] == {"pain": ("none", "mild", "bad"), "age": (20, 30, 40, 99)}
    assert table["pain"].fillna(-1).tolist() == [2, 0, -1, 1]


@pytest.mark.parametrize("file", ["strict.xlsx", "emptyfill.xlsx", "family34.xlsx"])
def test_a_workbook_s_styles_and_dialect_do_not_matter(file):
    assert_same(table := read_table(FAULTS / file), pd.read_excel(FAULTS / file, engine="calamine"))
    assert table.shape == (8, 2)


def test_the_errors_of_xls_are_text():
    column = [row[1] for row in cells((FAULTS / "errors.xls").read_bytes())]
    assert column == ["b", "1", "0", "#DIV/0!", "#N/A", ""]


@pytest.mark.parametrize("prefix", ["", "x:"])
@pytest.mark.parametrize(
    ("error", "text"), [("#SPILL!", "#SPILL!"), ("#FEHLER", "#N/A"), ("", "#N/A")]
)
def test_the_errors_of_xlsx_are_text_also_new_ones(prefix, error, text):
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1, "#REF!"], ["#NUM!", None], [0, "=A1>1"]]:
        book.active.append(row)

    def edit(xml):
        xml = xml.replace("#NUM!", error).replace("</", "\0").replace("<", "<" + prefix)
        return xml.replace("\0", "</" + prefix).replace(
            "xmlns=", "xmlns:x=" if prefix else "xmlns="
        )

    content = edited(saved(book.save), "sheet1", edit)
    assert cells(content) == [["a", "b"], ["1", "#REF!"], [text, ""], ["0", "#N/A"]]


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("", "", "#DIV/0!"),
        ("#DIV/0!", "Fehler:502", "#N/A"),
        (
            '"string" office:string-value="" calcext:value-type="error"',
            '"float" office:value="0"',
            "#DIV/0!",
        ),
    ],
)
def test_the_errors_of_ods_are_text(old, new, text):
    content = (FAULTS / "errors.ods").read_bytes()
    count = zipfile.ZipFile(io.BytesIO(content)).read("content.xml").count(b"#DIV/0!")
    rows = cells(edited(content, "content", lambda xml: xml.replace(old, new)))
    assert sum(row.count(text) for row in rows) == count > 0
    assert not any("" in row for row in rows)


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (' office:value-type="float" office:value="1"><text:p>1</text:p></table:table-cell>', "1"),
        ("/>", "#N/A"),
    ],
)
def test_a_formula_of_ods_gives_its_stored_value_or_a_gap(stored, text):
    content = (FAULTS / "errors.ods").read_bytes()
    failed = re.compile(r'(?<=table:formula="of:=1/0").*?</table:table-cell>')
    rows = cells(edited(content, "content", lambda xml: failed.sub(stored, xml)))
    assert rows == [[cell.replace("#DIV/0!", text) for cell in row] for row in cells(content)]


def test_a_stray_cell_of_ods_is_refused_and_spoils_no_other_sheet():
    other = (
        '<table:table table:name="R&amp;D"><table:table-row><table:table-cell office:value="1" '
        'office:value-type="float"/></table:table-row></table:table></office:spreadsheet>'
    )
    content = (FAULTS / "stray.ods").read_bytes()
    with pytest.raises(ValueError, match="7 values, but they reach row 90,004 and column 1,001"):
        read(content)
    content = edited(content, "content", lambda xml: xml.replace("</office:spreadsheet>", other))
    assert cells(content, "R&D") == [["1"]]


@pytest.mark.parametrize(
    ("levels", "options", "order"),
    [
        (["mild", "bad", "awful"], {}, ["mild", "bad", "awful"]),
        (["mild", "bad", "awful"], {"use_dictionary": False}, None),
        ([1, 2, 5], {}, [1, 2, 5]),
    ],
)
def test_parquet_gives_the_declared_order_or_none_but_never_that_of_the_rows(
    levels, options, order
):
    frame = pd.DataFrame({"a": pd.Categorical(levels[::-1], levels, ordered=True)})
    content, notices = saved(lambda file: frame.to_parquet(file, **options)), []
    (column,) = parquet_source(io.BytesIO(content), notices).load([0])
    assert (column.values[:3] if column.ordered else None) == order
    assert bool(notices) == (bool(options) or levels[0] == 1)


def test_text_is_read_in_the_machine_s_code_page(monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1251")
    table = read_table(FAULTS / "cp1251.csv")
    expected = read_table(FAULTS / "cp1251.csv", encoding="cp1251")
    assert_same(table, expected)
    assert table.columns[0] == "сон" and "read as cp1251" in said(table)


@pytest.mark.parametrize(
    ("own", "encoding", "name"),
    [
        ("UTF-8", "cp1252", "appétit"),
        ("ANSI_X3.4-1968", "cp1252", "“€”"),
        ("cp1251", "utf-8", "appétit"),
        ("cp1250", "cp1250", "Ťažkosť"),
        ("cp932", "cp932", "睡眠、痛み"),
        ("cp936", "gbk", "睡眠"),
        ("cp874", "cp874", "นอน"),
    ],
)
def test_any_code_page_is_the_machine_s_and_unicode_stays(monkeypatch, own, encoding, name):
    monkeypatch.setattr(locale, "getencoding", lambda: own)
    assert read(f"{name};b\n0;1\n1;0\n".encode(encoding)).columns[0] == name


def test_options_may_be_separated_by_spaces():
    lists = pd.read_csv(FAULTS / "space_options.csv", sep=";")["problems"]
    table = read_table(FAULTS / "space_options.csv", split="problems")
    assert table.shape[1] == 5
    assert_same(table.drop(columns="sleep"), lists.str.get_dummies(" "))
    with pytest.raises(ValueError, match="--split problems"):
        read_table(FAULTS / "space_options.csv")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(2, 15), st.sampled_from(["{}", "opt_{}", "Item{}"]))
def test_spaced_options_come_back_as_they_were_ticked(seed, width, name):
    ticks = np.random.default_rng(seed).random((60, width)) < 0.4
    frame = pd.DataFrame(ticks, columns=[name.format(k + 1) for k in range(width)])
    lists = [" ".join(frame.columns[row]) for row in ticks]
    assert_same(read_table(pd.DataFrame({"q": lists}), split="q"), frame)


def test_one_comma_does_not_turn_combinations_into_options():
    frame = pd.DataFrame({"q": ["a b", "a", "b", "b c", "a c", "x,y"]})
    assert sorted(read_table(frame, split="q")) == ["a", "b", "c", "x,y"]


def test_the_spaces_within_an_option_do_not_split_it():
    frame = pd.DataFrame({"q": ["At home", "At work", "Elsewhere", "At home"]})
    assert list(read_table(frame, split="q")) == ["At home", "At work", "Elsewhere"]
    with pytest.raises(ValueError, match="whether spaces separate"):
        read_table(pd.DataFrame({"q": ["tea milk", "milk juice"]}), split="q")


LABELS = pd.DataFrame({"NAME": list(CHAIN), "Label": [f"{name}, daily, now" for name in CHAIN]})


@pytest.mark.parametrize(
    "content",
    [
        ("sep=;\r\n" + LABELS.to_csv(sep=";", index=False)).encode("utf-8-sig"),
        ("Labels of wave 1\n\n" + LABELS.to_csv(sep="\t")).encode("utf-16"),
        saved(lambda file: LABELS.to_excel(file, index=False, startrow=2, startcol=1)),
        saved(lambda file: LABELS.to_csv(file, compression="gzip")),
    ],
    ids=["sep", "title", "xlsx", "gzip"],
)
def test_a_file_of_labels_is_read_as_tables_are(tmp_path, content):
    (tmp_path / "labels").write_bytes(content)
    found = _read(tmp_path / "labels", ["label"], list(CHAIN), subset=False)
    assert found["label"].to_dict() == dict(LABELS.to_numpy())


def test_the_spellings_of_a_group_are_one_group(tmp_path):
    (tmp_path / "g").write_text("sep=;\nNAME;Group\na;Body\nb;body.\nc;Mind\nd;\n")
    groups = network_options(Options(groups=tmp_path / "g"), list("abcd"))["groups"]
    assert groups.dropna().to_dict() == {"a": "Body", "b": "Body", "c": "Mind"}


def test_a_cell_that_is_merged_downwards_fills_its_rows_but_in_the_header():
    sheet = (book := openpyxl.Workbook()).active
    bits = CHAIN.to_numpy()[:60, :4].tolist()
    for row in [["arm", "Mood", None, "Body"], [None, *"abab"], *([None, *row] for row in bits)]:
        sheet.append(row)
    sheet["A3"], sheet["A5"], sheet["A33"] = 1, 0, 1
    for span in "A1:A2", "B1:C1", "D1:E1", "A3:A4", "A5:A32", "A33:A62":
        sheet.merge_cells(span)
    table = read(saved(book.save))
    assert list(table) == ["arm", "Mood - a", "Mood - b", "Body - a", "Body - b"]
    assert np.array_equal(table, np.c_[np.repeat([1, 0, 1], [2, 28, 30]), bits])


def test_merged_cells_of_ods_are_found_past_repeated_rows_and_columns():
    one = '<table:table-cell office:value-type="float" office:value="1" {}/>'.format
    pair, covered = one('table:number-columns-repeated="2"'), "<table:covered-table-cell/>"
    rows = [(2, pair + one("")), (1, pair + one('table:number-rows-spanned="3"'))]
    table = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">{row}</table:table-row>'
        for repeats, row in [*rows, (2, pair + covered), (1, pair)]
    )
    end = f'<table:table table:name="m">{table}</table:table></office:spreadsheet>'
    content = (FAULTS / "errors.ods").read_bytes()
    content = edited(content, "content", lambda xml: xml.replace("</office:spreadsheet>", end))
    assert cells(content, "m") == [["1", "1", "1"]] * 5 + [["1", "1", ""]]
