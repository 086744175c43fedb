"""Sheets with several habits at once: totals beside codes, labels, ticks and headings."""

import io

import numpy as np
import pandas as pd
import pytest

from mnlearn import read_table
from mnlearn.analysis.groups import pool
from mnlearn.analysis.resampling import Rows
from mnlearn.data.coding import encode

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

ITEMS = [f"item {letter}" for letter in "abcdef"]
BITS = (np.random.default_rng(0).random((60, 6)) < 0.3).astype(int)
GAPS = np.random.default_rng(1).random((60, 6)) < 0.05
TOTALS = {
    "sum": lambda block: np.nansum(block, axis=0).astype(int),
    "mean": lambda block: np.nanmean(block, axis=0).round(2),
    "percent": lambda block: [f"{share:.0%}" for share in np.nanmean(block, axis=0)],
}


def sheet(cells, truth, total=None, heading=False, blocks=3):
    lines = [["id", *ITEMS]]
    for k, rows in enumerate(np.split(np.arange(len(cells)), blocks)):
        lines += [["Ward " + "ABC"[k], *[""] * 6]] * heading
        lines += [[f"p{row}", *cells[row]] for row in rows]
        lines += [["Kokku", *TOTALS[total](truth[rows])]] if total else []
    return io.StringIO("".join(",".join(map(str, line)) + "\n" for line in lines))


@pytest.mark.parametrize("total", TOTALS)
@pytest.mark.parametrize("gap", ["Don't know", -99])
@pytest.mark.parametrize("levels", [(0, 1), ("False", "True"), ("Unchecked", "Checked")])
def test_totals_that_skip_the_missing_answers_are_no_cases(levels, gap, total):
    cells, truth = np.array(levels, object)[BITS], np.where(GAPS, np.nan, BITS)
    cells[GAPS] = gap
    np.testing.assert_array_equal(read_table(sheet(cells, truth, total), missing=-99), truth)


@pytest.mark.parametrize("total", TOTALS)
@pytest.mark.parametrize("blocks", [1, 3])
@pytest.mark.parametrize("mark", ["x", "1", ITEMS])
def test_totals_of_ticks_leave_the_header_and_the_cases(mark, blocks, total):
    found = read_table(sheet(np.where(BITS, mark, ""), BITS, total, blocks=blocks), blank=0)
    assert list(found) == ITEMS
    np.testing.assert_array_equal(found, BITS)


@pytest.mark.parametrize("total", [None, "sum"])
def test_section_headings_are_no_people_without_a_tick(total):
    found = read_table(sheet(np.where(BITS, "x", ""), BITS, total, heading=True), blank=0)
    np.testing.assert_array_equal(found, BITS)
    assert any("'Ward B'" in notice or "'Ward A'" in notice for notice in found.attrs["notices"])


def test_a_later_sites_people_without_a_tick_are_no_headings():
    bits = np.tile(BITS, (5, 1))
    table = pd.DataFrame(np.where(bits, "x", ""), columns=ITEMS)
    table.insert(0, "site", ["North"] * 220 + ["South"] * 80)
    found = read_table(io.StringIO(table.to_csv(index=False)), blank=0, drop="site")
    np.testing.assert_array_equal(found, bits)


def test_percentages_among_a_columns_many_numbers_are_answers():
    numbers = np.random.default_rng(0).integers(0, 11, (60, 6)) * 10
    cells = np.where(np.c_[:60] % 5 == 4, np.char.add(numbers.astype(str), "%"), numbers)
    assert len(read_table(sheet(cells, numbers))) == 60


@pytest.mark.parametrize("others", [["0"], ["never"], ["0", "100"]])
def test_percentages_that_are_a_scales_steps_lose_no_row(others):
    rng = np.random.default_rng(0)
    some = rng.normal(size=(60, 1)) + 0.4 * rng.normal(size=(60, 6)) > 0.4
    cells = np.where(some, rng.choice(["25%", "50%"], (60, 6)), rng.choice(others, (60, 6)))
    order = {"item*": [others[0], "25%", "50%", *others[1:]]}
    assert len(read_table(sheet(cells, BITS), order=order)) == 60


def test_the_means_of_very_gappy_measurements_are_no_cases():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random((120, 6)) < 0.6, np.nan, rng.normal(9, 2, (120, 6)).round(1))
    assert len(read_table(sheet(np.where(truth > 0, truth, ""), truth, "mean"))) == 120


@pytest.mark.parametrize("seed", range(30))
def test_rare_twos_are_no_sums_of_ones(seed):
    rng = np.random.default_rng(seed)
    cells = 1.0 + (rng.normal(size=(60, 1)) * 0.4 + rng.normal(size=(60, 30)) > 1.7)
    table = pd.DataFrame(np.where(rng.random(cells.shape) < 0.04, np.nan, cells)).add_prefix("q")
    assert len(read_table(table.assign(age=rng.integers(18, 70, 60)), blank="NA")) == 60


def test_a_rating_that_is_constant_in_one_group_beside_ticks_joins_the_others_scale():
    table = pd.DataFrame(np.where(BITS, "x", ""), columns=ITEMS).assign(sex=[*"FM"] * 30)
    groups = [encode(read_table(table.assign(pain=pain))) for pain in (np.arange(60) % 4, 0)]
    assert pool([Rows(group, None) for group in groups]).data.levels[-1] == (0, 1, 2, 3)


def test_boxes_that_hold_their_options_numbers_are_not_taken_for_gappy_constants():
    table = pd.DataFrame(np.where(BITS, np.nan, np.arange(1, 7)), columns=ITEMS)
    others = pd.DataFrame(np.where(BITS[::-1], np.nan, np.roll(BITS, 1, axis=0))).add_prefix("q")
    with pytest.raises(ValueError, match="--blank"):
        read_table(table.join(others))
    np.testing.assert_array_equal(
        read_table(table.join(others), blank={"item*": 0})[ITEMS], 1 - BITS
    )


@pytest.mark.parametrize("code", [0, 3, 6])
def test_a_number_without_a_label_beside_a_labelled_yes_and_no_is_refused(code, tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = pd.DataFrame(np.where(BITS[::-1], code, 2.0 - BITS), columns=ITEMS).rename(
        columns=lambda name: name[-1]
    )
    labels = {name: {1: "Yes", 2: "No"} for name in table}
    pyreadstat.write_sav(table, path := str(tmp_path / "t.sav"), variable_value_labels=labels)
    with pytest.raises(ValueError, match=f"--missing={code}"):
        read_table(path)
    np.testing.assert_array_equal(
        read_table(path, missing=code), np.where(BITS[::-1], np.nan, BITS)
    )
    assert read_table(path, valid=code).nunique().eq(3).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("top", "statistic"),
    [
        (1, lambda block: block.max(axis=0)),
        (30, lambda block: block.max(axis=0)),
        (30, lambda block: (block > 0).sum(axis=0)),
        (30, lambda block: (100 * (block > 0).mean(axis=0)).round().astype(int)),
        (6, lambda block: block.mean(axis=0).round().astype(int)),
    ],
)
def test_labelled_rows_that_all_give_one_plain_statistic_are_no_cases(top, statistic, seed):
    rng = np.random.default_rng(seed)
    cells = rng.negative_binomial(1, 0.4 if top > 1 else 0.9, (120, 6)).clip(max=top)
    lines, strays = [], []
    for k, rows in enumerate(np.split(np.arange(120), 6)):
        cases = [[f"p{row}", *cells[row]] for row in rows]
        lines += [*cases, [f"Ala {k}", *statistic(cells[rows])]]
        strays += [*cases[:-1], [f"Ala {k}", *cells[rows[-1]]]]
    for rows in lines, strays:  # the same labels on cases lose no row
        table = read_table(pd.DataFrame(rows, columns=["id", *ITEMS]), binarize=0)
        np.testing.assert_array_equal(table, cells > 0)


def test_rows_of_minima_go_with_the_rows_of_maxima_beside_them():
    lines = []
    for k, rows in enumerate(np.split(np.arange(60), 4)):
        lines += [[f"p{row}", *BITS[row]] for row in rows]
        lines += [[f"Ala {k} {how.__name__}", *how(BITS[rows], axis=0)] for how in (np.min, np.max)]
    np.testing.assert_array_equal(read_table(pd.DataFrame(lines, columns=["id", *ITEMS])), BITS)


def test_an_item_of_0_and_1_in_one_group_needs_its_threshold_by_name():
    steps = pd.DataFrame(np.random.default_rng(2).integers(4, size=(60, 6)), columns=ITEMS)
    groups = steps, steps.assign(**{ITEMS[0]: BITS[:, 0]})

    def pooled(rule):
        return pool([Rows(encode(read_table(group, binarize=rule)), None) for group in groups])

    with pytest.raises(ValueError, match="--binarize COLUMN=NUMBER"):
        pooled(1)
    assert np.array_equal(pooled({"*": 1}).data.codes(), pd.concat(groups) > 1)
