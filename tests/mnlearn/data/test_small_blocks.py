"""Subtotals of a few rows, which only their labels can place, and cases that look like them."""

import io

import numpy as np
import pandas as pd
import pytest

from mnlearn import read_table

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

ITEMS = [f"q{j}" for j in range(8)]


def households(seed):
    rng = np.random.default_rng(seed)
    return [(rng.random((size, 8)) < 0.3).astype(int) for size in rng.integers(1, 5, 30)]


def saved(table):
    return io.StringIO(table.to_csv(index=False))


def with_subtotals(blocks, label, case, statistic=np.sum, above=False):
    rows = []
    for k, block in enumerate(blocks):
        cases = [[case.format(k, len(rows) + n), *row] for n, row in enumerate(block)]
        total = [[label.format(f"House {k}"), *statistic(block, axis=0).round(2)]]
        rows += total + cases if above else cases + total
    return pd.DataFrame(rows, columns=["home", *ITEMS])


@pytest.mark.parametrize("options", [{"drop": "home"}, {"columns": "q*"}])
@pytest.mark.parametrize("label", ["Total", "{} yhteensä", "Kokku {}", ""])
@pytest.mark.parametrize("case", ["House {0}", "p{1}"])
@pytest.mark.parametrize("above", [False, True])
def test_labels_that_are_not_picked_place_the_subtotals(above, case, label, options):
    for seed, statistic in enumerate([np.sum, np.mean]):
        table = with_subtotals(blocks := households(seed), label, case, statistic, above)
        for source in (saved(table), table):
            np.testing.assert_array_equal(read_table(source, binarize=0, **options), np.r_[*blocks])


@pytest.mark.parametrize("gathered", [False, True])
@pytest.mark.parametrize("groups", [2, 3, 12])
def test_a_row_for_each_group_that_says_total_is_one_whatever_it_holds(groups, gathered):
    blocks = households(0)[:groups]
    table = with_subtotals(blocks, "{} total", "House {0}", lambda block, axis: block[0])
    table = (
        table.iloc[table.home.str.endswith("total").argsort(kind="stable")] if gathered else table
    )
    np.testing.assert_array_equal(read_table(saved(table), columns="q*"), np.r_[*blocks])


@pytest.mark.parametrize("seed", range(5))
def test_cases_of_no_known_group_stay(seed):
    blocks = households(seed)
    homes = [f"House {k}" if k % 3 else "" for k, block in enumerate(blocks) for _ in block]
    table = pd.DataFrame(np.r_[*blocks], columns=ITEMS).assign(home=homes)
    np.testing.assert_array_equal(read_table(saved(table), drop="home"), np.r_[*blocks])


@pytest.mark.parametrize(
    "answers",
    [
        ["Very poor", "Poor", "Average", "Good", "Very good", "Excellent"],
        ["Total knee", "Total hip", "Arthroscopy", "Fusion", "Graft", "Repair"],
    ],
)
def test_an_answer_that_sounds_like_a_total_marks_none(answers):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.poisson(1, (rows := 12 + seed, 8)), columns=ITEMS)
        table["answer"] = rng.choice(answers, rows)
        assert len(read_table(saved(table), drop="answer", binarize=0)) == rows
    table = pd.DataFrame(rng.poisson(1, (30, 8)), columns=ITEMS).assign(answer=sorted(answers * 5))
    assert len(read_table(saved(table), drop="answer", binarize=0)) == 30


def test_small_sums_of_ticks_are_no_ratings():
    blocks = np.split((np.random.default_rng(0).random((120, 8)) < 0.35).astype(int), 12)
    table = with_subtotals(blocks, "", "")[ITEMS]
    assert table.max().max() <= 7
    found = read_table(saved(table.where(table > 0).astype("Int64")), blank=0)
    np.testing.assert_array_equal(found, np.r_[*blocks])


@pytest.mark.parametrize("levels", [(0, 1), (1, 2, 3, 4)])
def test_the_answer_key_is_no_pupil_among_names(levels):
    rng = np.random.default_rng(0)
    names = ["".join(letters) for letters in rng.choice([*"abcdefgh"], (40, 7))]
    table = pd.DataFrame(rng.choice(levels, (41, 8)), ["Answer key", *names], ITEMS)
    found = read_table(saved(table.reset_index(names="pupil")))
    np.testing.assert_array_equal(found, table[1:] - levels[0])


def test_a_remark_that_sounds_like_a_total_marks_none():
    table = pd.DataFrame(np.r_[*households(0)], columns=ITEMS)
    remarks = pd.Series({5: "too long", 20: "about average", 41: "fine"})
    np.testing.assert_array_equal(read_table(saved(table.assign(c=remarks)), drop="c"), table)


def test_a_panel_keeps_the_first_wave_in_which_a_change_is_unknown():
    rng = np.random.default_rng(0)
    town, year = np.indices((40, 6)).reshape(2, -1)
    change = np.where(year, rng.normal(size=240).round(3), np.nan)
    table = pd.DataFrame({"change": change, "size": rng.integers(500, 9000, 40)[town]})
    assert len(read_table(saved(table.assign(coast=town % 2)))) == 240


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("waves", "lacking"), [(3, 2), (4, 0), (4, 3)])
@pytest.mark.parametrize("blank", [False, True])
def test_a_wave_whose_number_is_a_statistic_of_the_others_stays(blank, waves, lacking, first):
    rng, (person, wave) = np.random.default_rng(0), np.indices((80, waves)).reshape(2, -1)
    table = pd.DataFrame(1 * (rng.random((len(wave), 8)) < 0.05), columns=ITEMS)
    table = (table + blank * rng.integers(1, 5, table.shape)).assign(
        days=rng.normal(size=len(wave))
    )
    table.loc[wave == lacking, table.columns if blank else "days"] = np.nan
    assert len(read_table(saved(table.assign(id=person, wave=wave + first)))) == len(table)


@pytest.mark.parametrize(
    "labels",
    [
        [f"P{k // 2} {'dark mode' if k % 2 else 'default'}" for k in range(60)],
        [f"S{k // 2} {'total' if k % 2 else 'polyA'}" for k in range(60)],
        ["Excellent"] * 30 + ["Good"] * 28 + ["Average"] * 2,
        ["paper"] * 30 + ["mixed mode"] + ["online"] * 29,
        ["Average" if k == 20 else "so" + " so" * k for k in range(60)],
    ],
)
def test_cases_stay_whose_labels_hold_a_word_for_a_summary(labels):
    table = pd.DataFrame(np.r_[*households(0)][:60], columns=ITEMS)
    np.testing.assert_array_equal(read_table(saved(table.assign(x=labels)), drop="x"), table)


def test_gaps_in_a_table_that_is_sorted_by_year_are_no_subtotals():
    rng = np.random.default_rng(0)
    output = np.where(rng.random(1200) < 0.2, np.nan, rng.integers(1, 10**6, 1200))
    table = pd.DataFrame({"year": 1950 + np.arange(1200) // 40, "output": output})
    assert len(read_table(saved(table))) == 1200


def test_a_dropped_column_may_hold_anything():
    table = pd.DataFrame(np.r_[*households(0)], columns=ITEMS)
    notes = [["a", k] if k % 2 else k for k in range(len(table))]
    np.testing.assert_array_equal(read_table(table.assign(notes=notes), drop="notes"), table)


@pytest.mark.parametrize("place", [2, 11])
@pytest.mark.parametrize("below", [[], ["Sum"], [""]])
def test_a_case_called_total_stays_if_its_name_is_valid(place, below):
    firms = ["Shell", "BP", "Exxon", "Eni", "Repsol", "Chevron", "Galp", "Neste", "Orlen", "OMV"]
    firms.append("Lukoil")
    firms.insert(place, "Total")
    cases = np.random.default_rng(place).integers(1, 6, (12, 8))
    table = pd.DataFrame([*cases, *[cases.sum(axis=0)] * len(below)], columns=ITEMS)
    table.insert(0, "firm", firms + below)
    assert np.array_equal(read_table(saved(table), valid="Total", binarize=3), cases > 3)


def test_a_valid_answer_keeps_no_subtotal_that_holds_it():
    table = with_subtotals(blocks := households(0), "Total", "House {0}").assign(town="Unknown")
    found = read_table(saved(table), drop="home", valid="Unknown")
    assert np.array_equal(found[ITEMS], np.concatenate(blocks))
