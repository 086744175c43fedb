"""The geometry of fronts, against brute force."""

import numpy as np
import pytest

from eda.algorithms.trust_region.outlook import open_boxes
from eda.models.front import unbeaten


@pytest.mark.parametrize("goals", [1, 2, 3, 4])
def test_the_boxes_hold_each_unbeaten_vector_once(goals):
    rng = np.random.default_rng(goals)
    vectors = rng.integers(1, 7, (25, goals)).astype(float)
    front = vectors[unbeaten(vectors)]
    distinct = np.unique(vectors, axis=0)
    alone = (distinct[None] >= distinct[:, None]).all(axis=2).sum(axis=1) == 1
    assert sorted(front.tolist()) == distinct[alone].tolist()
    lower, upper = open_boxes(front, np.zeros(goals), front[0])
    probes = 8 * rng.random((2000, 1, goals))
    holders = ((lower < probes) & (probes < upper)).all(axis=2).sum(axis=1)
    assert (holders == ~(vectors >= probes).all(axis=2).any(axis=1)).all()
