"""Tables with a known network, and a quick learner, for the tests of resampling."""

import itertools

import numpy as np
import pandas as pd


def chain(couplings, rows, seed=0):
    """Draw exactly from a chain without fields, whose neighbours agree with odds exp(2J)."""
    flip = [0.5, *1 / (1 + np.exp(2 * np.array(couplings)))]
    bits = (np.random.default_rng(seed).random((rows, len(flip))) < flip).cumsum(axis=1) % 2
    return pd.DataFrame(bits, columns=list("abcdefgh")[: len(flip)])


class LogOdds:
    """Someone else's estimator, quick and with a known answer; it cannot take a constant column."""

    def fit(self, X, sample_weight=None):
        ones = X.to_numpy(float)
        assert (np.ptp(ones, axis=0) > 0).all()
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        cells = [
            (a.T * weights) @ b + 0.5 for a, b in itertools.product([ones, 1 - ones], repeat=2)
        ]
        self.couplings_ = np.log(cells[0] * cells[3] / cells[1] / cells[2]) / 4
        np.fill_diagonal(self.couplings_, 0)
        return self
