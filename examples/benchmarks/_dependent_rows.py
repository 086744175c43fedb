"""Rows that follow a small Ising model exactly, and yet depend on one another."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

from mnlearn.model import exact

STICKY = 0.85  # the correlation of a series' noise from one row to the next


def rows_from(model, noise):
    """Turn standard normal noise into rows of codes, each column drawn given those before it."""
    weights = exact.distribution(model.couplings, model.fields)[0]
    prefix, columns = np.zeros(len(noise), int), []
    for k, size in enumerate(model.sizes):
        parts = weights.reshape(model.sizes[:k].prod(), size, -1).sum(axis=2)[prefix]
        tails = parts[:, :0:-1].cumsum(axis=1) / parts.sum(axis=1, keepdims=True)
        columns.append((ndtr(noise[:, [k]]) < tails).sum(axis=1))
        prefix = size * prefix + columns[-1]
    return np.column_stack(columns).astype(int)


def related_noise(labels, n, rng, correlation=0.8):
    """Return n columns of noise that is correlated among the rows with one label."""
    shared = rng.normal(size=(labels.max() + 1, n))[labels]
    own = rng.normal(size=shared.shape)
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own


def groups_from(models, sizes, design, rng):
    """Return a table and labels for each model: independent, paired, clustered, few or series."""
    rows, ends = np.arange(sum(sizes)), np.cumsum(sizes)[:-1]
    labels = {"paired": rows % sizes[0], "clustered": rows // 5, "few": rows // 50}.get(
        design, rows
    )
    noise = np.split(related_noise(labels, models[0].n, rng), ends)
    if design == "series":  # autoregressive, and stationary from its first row
        new = np.sqrt(1 - STICKY**2)
        noise = [lfilter([new], [1, -STICKY], np.r_[z[:1] / new, z[1:]], axis=0) for z in noise]
    return list(map(rows_from, models, noise)), np.split(labels, ends)
