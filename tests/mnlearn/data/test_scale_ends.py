"""Codes for no answer that touch their scale, in all of its items."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from mnlearn import read_table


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
        (0, [50, 28, 14, 8], [-2, -1], 0),
        (0, [55, 30, 15], [-2, -1], 0),
        (0, [30, 25, 20, 15, 10], [-3, -2, -1], 0),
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
