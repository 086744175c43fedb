"""Fit a model's fields by likelihood, so that it reproduces given prevalences."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mnlearn import exact
from mnlearn.model import IsingModel
from mnlearn.sampling.draw import draw

Floats = NDArray[np.float64]

RAREST = 1e-6  # stands for a prevalence of 0, which no finite field gives


def match_prevalences(model: IsingModel, prevalences: ArrayLike, seed: Any = 0) -> IsingModel:
    """Return `model` with the fields under which each variable is 1 with the given probability.

    With the couplings fixed, these are the fields of greatest likelihood. A prevalence of NaN
    (a column without a value) counts as one half.
    """
    shares = np.asarray(prevalences, dtype=float)
    if shares.shape != (model.n,) or (shares < 0).any() or (shares > 1 + 1e-9).any():
        raise ValueError(f"prevalences must be {model.n} numbers from 0 to 1")
    means = 2 * np.clip(np.nan_to_num(shares, nan=0.5), RAREST, 1 - RAREST) - 1
    fields = np.arctanh(means)  # exact for isolated nodes
    rng = np.random.default_rng(seed)
    for nodes in exact.components(model.sparse_couplings):
        if len(nodes) > 1:
            couplings = model.sparse_couplings[nodes][:, nodes]
            if len(nodes) <= exact.LIMIT:
                fields[nodes] = _exact_fields(couplings.toarray(), means[nodes])
            else:
                h = model.fields[nodes]
                for _ in range(4):
                    S = draw(couplings, h, 1024, rng)
                    C = np.cov(S.T) + 0.3 * np.eye(len(h))
                    h = h + np.linalg.solve(C, means[nodes] - S.mean(0))
                fields[nodes] = h
    return IsingModel(model.sparse_couplings, fields, model.names, levels=model.levels)


def _exact_fields(couplings: Floats, means: Floats) -> Floats:
    """Minimise the convex ln Z − h·means by Newton's method with Levenberg-Marquardt damping."""
    fields = np.arctanh(means) - couplings @ means
    scale = 1 - means**2
    log_partition, current, covariance = exact.moments(couplings, fields)
    damping = 0.1
    for _ in range(200):
        error = means - current
        if (np.abs(error) < 1e-6 * np.sqrt(scale)).all():
            break
        step = np.linalg.solve(covariance + np.diag(damping * (scale + np.abs(error))), error)
        trial = exact.moments(couplings, fields + step)
        if trial[0] - step @ means <= log_partition + 1e-12:
            fields = fields + step
            log_partition, current, covariance = trial
            damping = max(damping / 5, 1e-10)
        else:
            damping *= 8
    return fields
