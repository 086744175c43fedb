"""One shared coupling gives a model the table's sum scores, and changes nothing else."""

import itertools

import numpy as np
import pytest
from scipy import special

from mnlearn import IsingModel, analysis
from mnlearn.data.coding import encode
from mnlearn.model.spread import match_spread


def chances(model, states):
    """Return the chance of each row of codes, from the definition of the model."""
    scores = 2 * states / (model.sizes - 1) - 1
    own = sum(
        np.asarray(fields)[codes]
        for fields, codes in zip(model.level_fields, states.T, strict=True)
    )
    return special.softmax(own + ((scores @ model.couplings) * scores).sum(axis=1) / 2)


@pytest.mark.parametrize("sizes", [(2,) * 7, (3, 2, 5, 4, 2)])
@pytest.mark.parametrize("squeeze", [-0.05, 0.4])
def test_the_sum_score_changes_and_no_chance_among_rows_of_one_sum(sizes, squeeze):
    rng = np.random.default_rng(0)
    couplings = np.triu(rng.normal(0, 0.2, (len(sizes),) * 2), 1)
    fields = [rng.normal(0, 0.2, size if size > 2 else None) for size in sizes]
    model = IsingModel(couplings + couplings.T, fields)
    states = np.array(list(itertools.product(*map(range, sizes))))
    sums, before = states.sum(axis=1), chances(model, states)
    truth = special.softmax(np.log(before) - squeeze * (sums - 0.45 * sums.max()) ** 2)
    table = rng.choice(states, 20_000, p=truth)

    after = chances(match_spread(model, analysis.check_model(model, table), encode(table)), states)

    np.testing.assert_allclose(np.bincount(sums, after), np.bincount(sums, truth), atol=0.015)
    within = [each / np.bincount(sums, each)[sums] for each in (before, after)]
    np.testing.assert_allclose(*within)
