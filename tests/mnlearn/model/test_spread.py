"""One more parameter gives a model the spread of the table's sum scores."""

import itertools

import numpy as np
import pytest
from scipy import special

from mnlearn import IsingModel, analysis
from mnlearn.data.coding import encode
from mnlearn.model.refit import maximise_likelihood
from mnlearn.model.refit.thin import thin_graph
from mnlearn.model.spread import stretched, with_shared_coupling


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

    after = chances(with_shared_coupling(model, analysis.check_model(model, table)), states)

    np.testing.assert_allclose(np.bincount(sums, after), np.bincount(sums, truth), atol=0.015)
    within = [each / np.bincount(sums, each)[sums] for each in (before, after)]
    np.testing.assert_allclose(*within)


def test_a_stretch_makes_up_for_what_a_thin_graph_loses_of_a_common_trait(monkeypatch):
    monkeypatch.setattr("mnlearn.model.refit.thin._PARENTS", 4)
    rng = np.random.default_rng(0)
    table = (0.7 * rng.normal(size=(1000, 1)) + rng.normal(size=(1000, 60)) > 0.3).astype(int)
    graph = thin_graph(data := encode(table))
    thin = IsingModel(*maximise_likelihood(graph, graph, data, 0, rng))
    model = stretched(thin, analysis.check_model(thin, table), data)

    before, after = (each.sample(20_000, seed=3) for each in (thin, model))
    assert before.sum(axis=1).var() < 0.8 * table.sum(axis=1).var()
    assert after.sum(axis=1).var() == pytest.approx(table.sum(axis=1).var(), rel=0.05)
    np.testing.assert_allclose(model.marginals()[1], table.mean(axis=0), atol=1e-3)
    errors = [np.linalg.norm(np.corrcoef(x.T) - np.corrcoef(table.T)) for x in (before, after)]
    assert errors[1] < 0.8 * errors[0]
