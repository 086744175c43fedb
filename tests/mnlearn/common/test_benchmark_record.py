import warnings
from pathlib import Path

import numpy as np
import pytest

from mnlearn.common.benchmark_record import Record
from mnlearn.common.journal import open_journal

DATA = Path(__file__).parents[1] / "samples"
SAMPLE = (DATA / "cells_v2.jsonl").read_bytes()


@pytest.fixture
def record(tmp_path):
    return tmp_path / "record.jsonl"


def run_cells(function, cells, settings, checkpoint):
    with open_journal(checkpoint) as file:
        (record := Record(function, None)).resume(file, settings)
        return record.complete(cells)


def squares(record, count=3, power=2):
    """Return the results, and the cells that had to be computed."""

    def square(cell):
        computed.append(cell["x"])
        return np.int64(cell["x"]) ** power

    computed, cells = [], [{"x": x} for x in range(count)]
    return run_cells(square, cells, settings={"power": power}, checkpoint=record), computed


@pytest.mark.parametrize("version", [1, 2])
def test_a_record_of_each_version_is_carried_on(record, version):
    record.write_bytes((DATA / f"cells_v{version}.jsonl").read_bytes())
    assert squares(record, 5) == ([0, 1, 4, 9, 16], [3, 4])


def test_a_record_cut_at_any_byte_loses_only_unfinished_cells(record, monkeypatch):
    monkeypatch.setattr("mnlearn.__version__", "0.2.0")
    for length in range(len(SAMPLE) + 1):
        record.write_bytes(kept := SAMPLE[:length])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            results, computed = squares(record)
        assert (results, computed) == ([0, 1, 4], [0, 1, 2][max(0, kept.count(b"\n") - 1) :])
        assert bool(caught) == (kept[-1:] not in b"\n")
        assert record.read_bytes() == SAMPLE


def test_a_failure_keeps_the_finished_cells(record):
    cells = [{"x": x} for x in range(3)]
    with pytest.raises(IndexError):
        run_cells(lambda cell: [0, 1][cell["x"]], cells, settings={"power": 2}, checkpoint=record)
    assert squares(record) == ([0, 1, 4], [2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAMPLE.replace(b'"power": 2', b'"power": 3'), "another experiment.*power was 3"),
        (SAMPLE.replace(b'"result": 1}', b'"other": 1}'), "damaged at line 3"),
        (b"a,b\n1,2\n", "not a record"),
    ],
)
def test_a_foreign_file_is_refused_and_left_whole(record, content, message):
    record.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        squares(record)
    assert record.read_bytes() == content
