"""Linear constraints near the limit of floats, against Python's integers."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

from eda.space.linear import Linear

POINTS = np.array(list(product([0, 1], repeat=8)))


def linear(row, lower, upper, values=range(2)):
    n = len(row)
    columns = [(f"x{i}", i, values) for i in range(n)]
    rule = LinearConstraint(row, lower, upper)
    return Linear([rule], columns, np.full(n, len(values)), np.ones(n, dtype=bool))


@pytest.mark.parametrize("seed", range(6))
def test_coefficients_of_1e15_are_checked_exactly_and_solved(seed):
    rng = np.random.default_rng(seed)
    row = 10**15 * rng.choice([-1, 1], 8) + rng.integers(9, size=8)
    total = int(row @ POINTS[rng.integers(256)])
    equal = linear(row, total, total)
    assert np.array_equal(equal.holds(POINTS), POINTS @ row == total)
    found = linear(row, total, np.inf).solve(rng)
    assert len(found) == 1 and found[0] @ row >= total


@pytest.mark.parametrize(
    ("row", "values"),
    [([10**15 + 1] * 10, range(2)), ([1e15, 0.5, 0.5], range(2)), ([10**13, 1], range(1000))],
)
def test_sums_that_floats_cannot_check_are_refused(row, values):
    with pytest.raises(ValueError, match="too much to check it exactly"):
        linear(row, 0, 1e15, values)
