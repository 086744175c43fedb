"""Where a scale ends: codes for no answer that touch it, and groups whose scales differ."""

import io
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from mnlearn import BayesianIsing, read_table
from mnlearn.analysis.groups import pool
from mnlearn.analysis.resampling import Rows
from mnlearn.data.coding import encode


def ratings(lowest, shares, seed, common=0.7):
    rng = np.random.default_rng(seed)
    scores = common * rng.normal(size=(400, 1)) + (1 - common**2) ** 0.5 * rng.normal(size=(400, 9))
    scores[:, ::3] *= -1  # reversed items
    levels = np.searchsorted(ndtri(np.cumsum(shares)[:-1] / sum(shares)), scores)
    return pd.DataFrame(lowest + levels).add_prefix("q")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("lowest", "shares", "codes", "common"),
    [
        (0, [50, 28, 14, 8], [-1, -2], 0),
        (0, [55, 30, 15], [-1, -2], 0),
        (0, [30, 25, 20, 15, 10], [-1, -2, -3], 0),
        (1, [10, 20, 30, 25, 15], [6], 0.7),
        (1, [10, 20, 30, 25, 15], [0], 0.7),
        (1, [10, 15, 20, 20, 15, 10, 10], [8, 9], 0.7),
    ],
)
def test_a_code_beside_the_scale_is_refused_until_it_is_named(lowest, shares, codes, common, seed):
    clean, rng = ratings(lowest, shares, seed, common), np.random.default_rng(seed + 9)
    gaps = rng.random(clean.shape) < 0.04
    table = clean.mask(gaps, rng.choice(codes, clean.shape))
    with pytest.raises(ValueError, match=f"--missing={','.join(map(str, codes))}"):
        read_table(table)
    with pytest.raises(ValueError, match="may mark a missing value"):
        read_table(table, binarize=lowest + 1)
    assert np.array_equal(read_table(table, missing=codes), clean.mask(gaps) - lowest, True)
    assert np.array_equal(read_table(table, valid=codes), table - table.min())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("shares", "codes", "share", "items"),
    [
        ([10, 20, 30, 25, 15], [6], 0.22, 9),
        ([10, 20, 30, 25, 15], [11], 0.1, 1),
        ([10] * 10, [11, 12], 0.15, 1),
        ([50, 50], [3], 0.2, 1),
        ([50, 50], [6, 7, 8], 0.05, 1),
        ([30, 30, 20, 20], [-70, -98, -100], 0.6, 9),
    ],
)
def test_a_code_that_is_frequent_or_unusual_is_refused(shares, codes, share, items, seed):
    table = pd.concat([ratings(1, shares, 9 * seed + k) for k in range(3)], ignore_index=True)
    rng = np.random.default_rng(seed + 99)
    gaps = (rng.random(table.shape) < share) & (np.arange(9) < items)
    with pytest.raises(ValueError, match=f"--missing={','.join(map(str, codes))}"):
        read_table(table.mask(gaps, rng.choice(codes, table.shape)))


MEASURES = {
    "income": lambda rng: rng.lognormal(9, 1, 400).round(-2) * (rng.random(400) < 0.9),
    "hours": lambda rng: rng.normal(35, 12, 400).clip(0).round(),
    "slider": lambda rng: rng.normal(30, 25, 400).clip(0, 100).round(),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "codes",
    [[-2], [-4], [-1, -2, -3, -4, -5], [-1, -10, -11], [-121, -818], [2**31 - 1], [8e6, 9e6]],
)
@pytest.mark.parametrize("kind", MEASURES)
def test_a_study_s_own_codes_are_no_measurements(kind, codes, seed):
    rng, items = np.random.default_rng(seed), ratings(1, [1] * 5, seed)
    gaps, clean = rng.random(400) < 0.12, MEASURES[kind](rng)
    table = items.assign(x=np.where(gaps, rng.choice(codes, 400), clean))
    advice = f"--missing={','.join(str(int(code)) for code in codes)};"
    with pytest.raises(ValueError, match=advice):
        read_table(table)
    with pytest.raises(ValueError, match="may mark a missing value"):
        BayesianIsing().fit(items, covariates=table[["x"]])
    assert read_table(table, missing=codes).equals(read_table(table.assign(x=table.x.mask(gaps))))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("mean", "spread", "step"), [(2, 3, 1), (25, 10, 1), (4, 2, 2), (0, 2, 1)])
def test_a_tail_that_thins_out_below_zero_is_read(mean, spread, step, seed):
    change = step * np.random.default_rng(seed).normal(mean, spread, 400).round()
    assert read_table(ratings(1, [1] * 5, seed).assign(change=change)).notna().all(axis=None)


def test_a_last_cell_just_below_zero_belongs_to_a_thin_tail():
    degrees = np.r_[-1, np.random.default_rng(0).normal(18, 6, 399).round().clip(1)]
    assert read_table(ratings(1, [1] * 5, 0).assign(degrees=degrees)).notna().all(axis=None)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("common", [0, 0.5, 0.9])
@pytest.mark.parametrize(
    ("lowest", "shares"),
    [
        (-2, [1, 4, 15, 45, 35]),
        (-2, [4, 8, 70, 12, 6]),
        (-2, [30, 10, 8, 12, 40]),
        (-3, [2, 3, 5, 15, 25, 30, 20]),
        (1, [10, 20, 30, 25, 11, 4]),
        (0, [4, 10, 20, 30, 25, 11]),
    ],
)
def test_a_rare_end_of_a_real_scale_is_a_level(lowest, shares, common, seed):
    table = ratings(lowest, shares, seed, common)
    assert np.array_equal(read_table(table), table - table.min())


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_were_kept_for_their_sum_keep_their_rare_end(seed):
    table = pd.concat([ratings(1, [15, 20, 30, 20, 15], 9 * seed + k) for k in range(4)])
    table.iloc[:, ::3] = 6 - table.iloc[:, ::3]
    table = table[table.sum(axis=1) >= 28]
    assert np.array_equal(read_table(table), table - table.min())


@pytest.mark.parametrize(
    "labels",
    [
        ["Never", "Less than 1 hour", "1-2 hours", "3-4 hours"],
        ["0", "<5", "5-10", ">10"],
        ["None", "1", "2", "3 or more"],
        ["under 500", "500-999", "1 000-1 999", "2 000-4 999"],
    ],
)
def test_open_ended_steps_take_their_place(labels):
    codes = ratings(0, [1, 1, 1, 1], 0)
    text = codes.map(labels.__getitem__).to_csv(index=False)
    assert np.array_equal(read_table(io.StringIO(text)), codes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("common", [0, 0.7])
@pytest.mark.parametrize(
    ("lowest", "points", "codes"),
    [
        (1, 2, [0]),
        (0, 2, [-1]),
        (1, 2, [-1, -2]),
        (1, 3, [-1, -2, -3]),
        (1, 7, [8, 9]),
        (1, 6, [7, 8, 9]),
    ],
)
def test_codes_that_some_people_give_often_are_refused(lowest, points, codes, common, seed):
    clean, rng = ratings(lowest, [1] * points, seed, common), np.random.default_rng(seed + 9)
    gaps = rng.random(clean.shape) < np.where(rng.random((400, 1)) < 0.15, 0.6, 0.02)
    with pytest.raises(ValueError, match=f"--missing={','.join(map(str, codes))};"):
        read_table(clean.mask(gaps, rng.choice(codes, clean.shape)))


@pytest.mark.parametrize("seed", range(3))
def test_one_item_that_overshoots_the_others_is_judged_by_them(seed):
    table, longer = ratings(1, [1] * 7, seed), ratings(1, [4] * 7 + [1, 1], seed)["q1"]
    assert np.array_equal(read_table(table.assign(q1=longer)), table.assign(q1=longer) - 1)
    coded = table["q1"].mask(table.index < 40, np.resize([8, 9], 400))
    with pytest.raises(ValueError, match=r"in 'q1'\. If so, use --missing=8,9;"):
        read_table(table.assign(q1=coded))


@pytest.mark.parametrize("points", [[-1, 0, 1], [-2, -1, 1, 2], [-3, -2, -1, 1, 2, 3]])
def test_a_scale_that_uses_its_low_side_is_read(points):
    codes = ratings(0, [2] * (len(points) // 2) + [3] * ((len(points) + 1) // 2), 0)
    assert np.array_equal(read_table(codes.map(points.__getitem__)), codes)


def test_a_numbered_label_of_no_known_wording_is_found_by_its_rows():
    table = ratings(1, [1] * 5, 0).map("{} - a point".format)
    gaps = np.random.default_rng(1).random(table.shape) < 0.06
    with pytest.raises(ValueError, match="--missing='6 - ez dakit'"):
        read_table(table.mask(gaps, "6 - ez dakit"))


@pytest.mark.parametrize(("lowest", "points"), [(1, 7), (1, 6), (0, 5)])
def test_groups_on_different_scales_are_refused_until_an_order_is_given(lowest, points):
    tables = [ratings(1, [1] * 5, 0), ratings(lowest, [1] * points, 1)]
    for pair in (tables, tables[::-1]):
        with pytest.raises(ValueError, match=r"in one group, but from .* --order"):
            pool([Rows(encode(table)) for table in pair])
    stated = [Rows(encode(read_table(table, order={"*": range(8)}))) for table in tables]
    assert np.array_equal(pool(stated).data.codes(), pd.concat(tables))


SPLITS = {
    "files": lambda tables: [encode(read_table(table, binarize=2)) for table in tables],
    "rows": lambda tables: map(
        encode(read_table(pd.concat(tables), binarize=2, valid=[0, 5])).take,
        np.arange(800).reshape(2, -1),
    ),
    "learner": lambda tables: [encode(table, binarize=2) for table in tables],
    "both": lambda tables: [encode(read_table(table), binarize=2) for table in tables],
}


@pytest.mark.parametrize("door", SPLITS)
@pytest.mark.parametrize(("lowest", "points"), [(1, 7), (0, 5)])
def test_a_threshold_does_not_hide_that_groups_have_different_scales(lowest, points, door):
    tables = [ratings(1, [1] * 5, 0), ratings(lowest, [1] * points, 1)]
    with pytest.raises(ValueError, match=r"from 1 to 5 in one group, but from .* --binarize"):
        pool([*map(Rows, SPLITS[door](tables))])
    stated = [Rows(encode(read_table(table, binarize={"*": range(3, 8)}))) for table in tables]
    assert np.array_equal(pool(stated).data.codes(), pd.concat(tables) > 2)


def test_any_against_none_is_the_same_on_every_scale_that_starts_from_none():
    tables = [ratings(0, [1] * points, points) for points in (4, 7, 2)]
    for pair in permutations(tables, 2):
        found = pool([Rows(encode(read_table(table, binarize=0))) for table in pair])
        assert np.array_equal(found.data.codes(), pd.concat(pair) > 0)
    with pytest.raises(ValueError, match="from 1 to 4"):
        pool([Rows(encode(read_table(tables[0] + low, binarize=0))) for low in (0, 1)])


@pytest.mark.parametrize("seed", range(5))
def test_a_group_that_thins_out_before_the_top_shares_the_scale(seed):
    tables = [ratings(0, [900, 90, 9, 0.2], seed), ratings(0, [1] * 4, seed + 9)]
    assert np.array_equal(pool([Rows(encode(t)) for t in tables]).data.codes(), pd.concat(tables))
    for split in SPLITS.values():
        assert np.array_equal(pool([*map(Rows, split(tables))]).data.codes(), pd.concat(tables) > 2)


@pytest.mark.parametrize("low", [0.02, 0.1, 0.5, 0.95])
def test_spins_are_read_however_rare_one_side_is(low):
    codes = ratings(0, [low, 1 - low], 0)
    assert np.array_equal(read_table(io.StringIO((2 * codes - 1).to_csv(index=False))), codes)


@pytest.mark.parametrize("seed", range(3))
def test_a_three_beside_yes_and_a_common_no_is_refused(seed):
    rng = np.random.default_rng(seed)
    scores = 0.6 * rng.normal(size=(1500, 1)) + 0.8 * rng.normal(size=(1500, 8))
    table = pd.DataFrame(2 - (scores > 0.6)).add_prefix("q")
    with pytest.raises(ValueError, match="--missing=3;"):
        read_table(table.mask(rng.random(table.shape) < 0.08, 3))
    levels = np.digitize(scores, [-0.9, 1.4])
    assert np.array_equal(read_table(pd.DataFrame(levels + 1).add_prefix("q")), levels)


@pytest.mark.parametrize("points", [2, 5])
def test_the_groups_of_one_table_are_refused_if_their_items_differ_in_scale(points):
    both = pd.concat([ratings(0, [1] * points, 0), ratings(1, [1] * points, 1)], ignore_index=True)

    def pooled(table):
        return pool([Rows(encode(part)) for part in (table[:400], table[400:])]).data.codes()

    with pytest.raises(ValueError, match=r"run from 0 .* in one group, but from 1 .* --order"):
        pooled(read_table(both, valid=[0, points]))
    assert np.array_equal(pooled(read_table(both, order={"*": range(points + 1)})), both)
    one = ratings(0, [1] * 4, 2).iloc[np.r_[:400, :400]].reset_index(drop=True).assign(q0=both.q0)
    if points > 2:  # one item may be what sets the groups apart, but not as 0/1 and 1/2
        assert np.array_equal(pooled(read_table(one)), one)
    else:
        with pytest.raises(ValueError, match="'q0' run from 0 to 1 in one group"):
            pooled(read_table(one))


@pytest.mark.parametrize(
    "labels",
    [
        ["No, never", "Yes, sometimes", "Yes, often"],
        ["No, not at all", "Yes, a little", "Yes, a lot"],
    ],
)
def test_steps_that_open_with_yes_or_no_keep_their_order(labels):
    codes = ratings(0, [1] * 3, 0)
    assert np.array_equal(read_table(codes.map(labels.__getitem__)), codes)


def test_a_scale_with_words_at_its_ends_is_refused_with_the_option_that_reads_it():
    codes, labels = ratings(0, [1] * 5, 0), ["Not me", 2, 3, 4, "Just me"]
    with pytest.raises(ValueError, match="--order"):
        read_table(table := codes.map(labels.__getitem__))
    assert np.array_equal(read_table(table, order={"*": labels}), codes)


def test_the_count_of_split_ratings_is_a_sum_score():
    table = read_table(ratings(1, [1] * 5, 0), binarize=3)
    with pytest.raises(ValueError, match="'count' is a sum or mean of others"):
        encode(table.assign(count=table.sum(axis=1)))
