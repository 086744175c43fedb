"""`eda suggest`: the loop through a spreadsheet, and tables as people save them."""

import csv
import io
import json
from itertools import product
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eda.campaign.notation import Notation
from eda.cli import main

SPACE = {"métal": ["tin", "=lead", "007"], "dose": [0.5, 1.125, 20], "hot": [False, True]}
POINTS = list(product(*SPACE.values()))
CLEAN = "métal,dose,hot,yield\ntin,0.5,true,12.5\n=lead,1.125,false,1300\n007,20,true,7\n"
FLAGS = ["--space", "space.json", "--maximize", "yield"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.json").write_text(json.dumps(SPACE))


@pytest.fixture
def suggest(capsys):
    def call(table, *more, flags=FLAGS, code=0):
        if table is not None:
            Path("done.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        before = Path("done.csv").read_bytes()
        assert main(["suggest", "done.csv", *flags, *more]) == code
        assert Path("done.csv").read_bytes() == before
        return capsys.readouterr()

    return call


def rows_of(text, separator=","):
    return list(csv.reader(io.StringIO(text), delimiter=separator))[1:]


def test_appended_batches_exhaust_the_space_without_a_repeat(suggest):
    table, seen = b"", []
    for turn, size in enumerate((7, 7, 4, 0)):
        said = suggest(table, "--batch", "7", "--out", "next.csv").out
        batch = Path("next.csv").read_bytes()
        seen += (rows := rows_of(batch.decode()))
        assert len(rows) == size
        assert ("exhausted" in said) == (size < 7)
        if turn != 1:  # that round stays pending
            Path("next.csv").write_bytes(batch := batch.replace(b",\n", b",%d\n" % turn))
        table += batch
    assert len(set(map(tuple, seen))) == len(POINTS)
    assert {row[0] for row in seen} == {"tin", "'=lead", "007"}
    assert "pending       7, on lines 10, 11" in said


@pytest.mark.parametrize(
    "table",
    [
        "Trial 7;;;\r\n\r\nmétal;dose;hot;yield\r\nTin;0,5;WAHR;12,5\r\n'=lead;1,125;FALSCH;"
        "1.300\r\n7;20;WAHR;7\r\n;;;\r\n".encode("cp1252"),
        '\ufeffYield,hot,dose,métal,note\n12.5,yes,.5,tin,"a, b"\n"1,300",no,1.125,=lead\n'
        "7,yes,20.0,007,\n,,,Source: our bench,\n",
        CLEAN.replace("yield\n", "yield\n,mg,,%\n"),
        CLEAN.replace("yield\n", "yield\n,-,,$\n") + "Total,21.625,,1319.5\n",
        CLEAN.replace("true,", "true,$").replace("false,", "false,$"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("12.5", "10") + "tin,0.5,true,15\ntin,0.5,true,failed\n",
    ],
)
def test_saved_forms_and_averaged_repeats_give_the_same_result(suggest, table):
    def told(text):
        said = suggest(text, "--limit", "yield<=100").err
        return said.partition("best")[2].split()[1], suggest(text).err.partition("best")[2].split()[
            1
        ]

    assert told(table) == told(CLEAN) == ("12.5", "1300")


def test_the_batch_has_the_form_of_the_table(suggest):
    table = "who;yield;hot;dose;métal\r\nme;1,5;true;0,5;tin\r\n".encode("cp1252")
    suggest(table, "--batch", "17", "--out", "next.csv")
    batch = Path("next.csv").read_bytes()
    assert batch.startswith(table.partition(b"me;")[0])
    assert b"\r\n;;false;0,5;'=lead\r\n" in batch
    assert "exhausted" in suggest(table + batch).err


def test_a_workbook_gives_the_same_batch(suggest):
    book = openpyxl.Workbook()
    for row in [*SPACE, "yield"], ["tin", 0.5, True, 12.5], ["'=lead", 1.125, False, 1300]:
        book.active.append(row)
    book.active.append([7, 20, True, 7])
    book.save("done.csv")
    assert suggest(None).out == suggest(CLEAN).out
    book.active.append([7, 1.125, True, "2,125"])
    book.save("done.csv")
    assert "row 5, column 'yield'" in suggest(None, code=2).err
    assert "yield 2125 " in suggest(None, "--decimal", ".").err
    assert "yield 1300 " in suggest(None, "--decimal", ",").err


def test_batches_in_workbooks_are_filled_in_and_appended(suggest):
    (table := openpyxl.Workbook()).active.append(["yield", "who", *SPACE])
    for size in 10, 8, 0:
        table.save("done.csv")
        suggest(None, "--batch", "10", "--out", "next.xlsx")
        batch = openpyxl.load_workbook("next.xlsx")
        assert batch.active.max_row == 1 + size
        for row in batch.active.iter_rows(min_row=2):
            row[0].value = size + 0.5
            assert row[2].data_type == "s"
            table.active.append(row := [cell.value for cell in row])
            table.active.cell(table.active.max_row, 3).data_type = "s"
            assert tuple(row[2:]) in POINTS
        batch.save("next.xlsx")
    batch.create_sheet().append(["notes that the table lacks"])
    batch.save("next.xlsx")
    assert "edited since" in suggest(None, "--out", "next.xlsx", code=2).err


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("zinc,0.5,true,1", "line 5, column 'métal': 'zinc' is outside the space"),
        ("tin,0.6,true,1", "line 5, column 'dose': '0.6' is outside"),
        ("tin,,true,1", "line 5, column 'dose': the cell is empty"),
        ("tin,20,true,<5", "line 5, column 'yield': '<5' is not a number"),
        ("tin,20,true,5%", "line 5, column 'yield': only some numbers"),
        ("tin,20,true,1,5", "line 5 has 5 cells"),
        (
            'tin,20,true,"1,5"',
            "line 3, column 'dose': '1.125' may have decimals",
        ),
    ],
)
def test_a_bad_cell_is_named(suggest, row, message):
    assert message in suggest(CLEAN + row, "--out", "next.csv", code=2).err
    assert not Path("next.csv").exists()


def test_neither_the_table_nor_results_that_it_lacks_are_replaced(suggest):
    assert "it is the input" in suggest(CLEAN, "--out", "done.csv", code=2).err
    suggest(CLEAN, "--out", "next.csv")
    Path("next.csv").write_bytes(filled := Path("next.csv").read_bytes().replace(b",\n", b",1\n"))
    assert "edited since" in suggest(CLEAN, "--out", "next.csv", code=2).err
    assert Path("next.csv").read_bytes() == filled


def test_only_noise_allows_a_repeat(suggest):
    table = pd.DataFrame(POINTS, columns=list(SPACE)).assign(**{"yield": range(len(POINTS))})
    assert not rows_of(suggest(table.to_csv()).out)
    assert len(rows_of(suggest(None, "--noisy", "--batch", "3").out)) == 3


def test_rounds_near_a_limited_optimum_in_numbers_that_can_be_set(suggest):
    Path("space.json").write_text('{"x": {"min": 0.0, "max": 1.0}, "k": {"min": 1, "max": 5}}')
    table = "x,k,yield,cost\n"
    for _ in range(5):
        for x, k, *_ in rows_of(suggest(table, "--limit", "cost<=0.6", "--batch", "6").out):
            assert len(x) <= 8
            table += f"{x},{k},{float(x) - abs(int(k) - 2)},{x}\n"
    best = suggest(table, "--limit", "cost<=0.6").err.partition("best")[2].split()[1]
    assert 0.55 < float(best.rstrip(",")) <= 0.6
    assert "no experiment so far meets" in suggest(table, "--limit", "cost<=-1").err


def test_candidates_keep_their_labels_and_hide_their_outcomes(suggest):
    rows = [f"c{k},{k % 4},{k // 4},{k},{k % 5}\n" for k in range(11)]
    Path("all.csv").write_text("id,a,b,yield,cost\n" + "".join(rows))
    flags = ["--candidates", "all.csv", "--maximize", "yield", "--minimize", "cost"]
    said = suggest("id,yield,cost\nc1,1,1\nc2,2,2\nc3,0,3\nc4,,\n", flags=flags)
    assert sorted(rows_of(said.out)) == sorted([f"c{k}", "", ""] for k in (0, *range(5, 11)))
    assert "variables     a, b\n" in said.err
    assert said.err.count("front") == 2
    said = suggest("a,b,yield,cost\n3,2,99,0\n", "--batch", "12", "--noisy", flags=flags)
    assert "yield 99, cost 0 on line 2" in said.err  # no row of the list, and never suggested
    assert len({tuple(row) for row in rows_of(said.out)} - {("3", "2", "", "")}) == 11
    assert ["3", "2", "", ""] not in rows_of(said.out)
    outside = suggest("a,b,yield,cost\n4,2,1,1\n", flags=flags, code=2).err
    assert "line 2, column 'a': '4' is outside the space" in outside


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_a_written_number_has_one_reading(number, mark):
    for value in number, round(number, 3):
        assert Notation(doubtful=".,").number(Notation(mark).cell(value)) == value
