import numpy as np
import pytest
from sklearn.base import clone

from mnlearn import DataWarning
from mnlearn.learners.base import NetworkLearner


class Complete(NetworkLearner):
    def _learn(self, data, constraints):
        return constraints.allowed


def test_a_subclass_that_only_chooses_edges_gets_a_model():
    X = np.random.default_rng(0).integers(2, size=(200, 4))
    X[:, 3] = 0
    with pytest.warns(DataWarning, match="constant"):
        fit = clone(Complete()).fit(X)
    assert sorted(fit.graph_.edges) == [(0, 1), (0, 2), (1, 2)]
    np.testing.assert_array_equal(fit.model_.couplings != 0, fit.adjacency_)
