"""A Walsh model from the points of any search, for runs that draw no large uniform sample.

Such points lie close together, so the terms' columns are far from orthogonal, which message
passing needs them to be. Forward selection by least squares does not.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from eda.algorithms.auto.surrogate import Scale, unexplained_share
from eda.algorithms.auto.walsh import Terms, WalshDesign, WalshModel, trim_terms
from eda.algorithms.trust_region.memory import usable
from eda.models.archive import Archive, to_bits
from mnlearn.common.types import Floats

MOST_BITS = 160  # for which pairs are considered; a step costs their number times the points
MOST_POINTS = 1500  # from which pairs are selected
MOST_TERMS = 500
SURE = 1e6  # a bit's head start on the pairs, which near one point can all stand in for it
LOOK_AHEAD = 24  # steps past the best criterion, since terms often help only together
DEPENDENT = 1e-5  # the share of a column outside the others' span, below which it is left out
EXACT = 1e-18  # the mean squared error at which the fit ends, for values of variance 1
LEAST_SLOPE = 0.1  # so that a model which says little of uniform points keeps its terms
LINEAR_STEPS = 200  # of LSQR


def sketch(archive: Archive, held_out: list[int]) -> tuple[WalshModel | None, float | None]:
    """Fit all usable points but the uniform ones `held_out`; return the model and its R² there."""
    n, points, values = archive.n, list(archive.values), archive.lookup(archive.values)
    good = usable(values) if usable(values).any() else values > -np.inf
    excluded = set(held_out)
    points = [point for point, ok in zip(points, good, strict=True) if ok and point not in excluded]
    if len(points) < 2:
        return None, None
    if n <= MOST_BITS:
        points = points[:: -(-len(points) // MOST_POINTS)]
    scale = Scale(archive.lookup(points + held_out), ranked=False)
    model = (_select if n <= MOST_BITS else _linear)(points, scale(archive.lookup(points)), n)
    if len(held_out) < 2:
        return scale.restore(model), None
    model, r2 = _calibrated(model, held_out, scale(archive.lookup(held_out)))
    return scale.restore(model), r2


def _calibrated(model: WalshModel, points: list[int], values: Floats) -> tuple[WalshModel, float]:
    """Shrink and shift a model to fit uniform points; its R² leaves each of them out in turn.

    Near an optimum every change is a loss, so a model from there overstates all effects elsewhere.
    """
    predicted = model(points) - model.constant

    def line(x: Floats, y: Floats) -> tuple[float, float]:
        slope = np.clip(np.mean((x - x.mean()) * y) / (x.var() or 1.0), LEAST_SLOPE, 1)
        return slope, y.mean() - slope * x.mean()

    lines = [line(np.delete(predicted, k), np.delete(values, k)) for k in range(len(points))]
    slopes, constants = np.transpose(lines)
    slope, constant = line(predicted, values)
    r2 = 1 - unexplained_share(slopes * predicted + constants, values)
    return WalshModel(model.n, model.terms, slope * model.weights, constant), r2


def _select(points: list[int], values: Floats, n: int) -> WalshModel:
    """Take the bits, then step by step the pair that lowers the extended BIC most."""
    size, design = len(points), WalshDesign(points, n)
    terms: Terms = np.column_stack(np.triu_indices(n + 1, 1)).astype(np.int32)
    spins = np.vstack([2.0 * to_bits(points, n).T - 1, np.ones(size)])
    prices = np.where(terms[:, 1] == n, -SURE, np.log(size) + 2 * np.log(n))
    most = min(MOST_TERMS, 3 * size // 4, len(terms))
    basis = np.ones((most + 1, size))  # orthogonal rows, each with a mean square of 1
    residual = values - values.mean()
    outside, products = (
        1 - design.correlate(terms, basis[0]) ** 2,
        design.correlate(terms, residual),
    )
    chosen: list[int] = []
    errors = [residual @ residual / size + EXACT]
    criteria = [0.0]
    while len(chosen) < most and errors[-1] > 2 * EXACT:
        if len(chosen) > np.argmin(criteria) + LOOK_AHEAD:
            break
        gains = np.minimum(products**2 / np.maximum(outside, DEPENDENT) / errors[-1], 1 - 1e-9)
        scores = np.where(outside > DEPENDENT, size * np.log1p(-gains) + prices, np.inf)
        if scores[term := int(scores.argmin())] == np.inf:
            break
        known, column = basis[: len(chosen) + 1], spins[terms[term]].prod(axis=0)
        column -= known @ column / size @ known
        outside[term] = 0
        if (square := column @ column / size) < DEPENDENT:
            continue
        chosen.append(term)
        basis[len(chosen)] = column = column / np.sqrt(square)
        residual -= column @ residual / size * column
        outside -= design.correlate(terms, column) ** 2
        products = design.correlate(terms, residual)
        errors.append(residual @ residual / size + EXACT)
        criteria.append(criteria[-1] + size * np.log(errors[-1] / errors[-2]) + prices[term])
    kept = terms[chosen[: np.argmin(criteria)]]
    columns = np.vstack([np.ones(size), spins[kept].prod(axis=1)])
    weights = np.linalg.lstsq(columns.T, values)[0]
    present = np.abs(weights[1:]) > np.sqrt(EXACT)
    return WalshModel(n, trim_terms(kept[present], n), weights[1:][present], weights[0])


def _linear(points: list[int], values: Floats, n: int) -> WalshModel:
    """Fit one term a bit to the differences of successive points, which are nearly orthogonal."""
    design, terms = WalshDesign(points, n), np.arange(n, dtype=np.int32)[:, None]
    lengths = np.sqrt([(a ^ b).bit_count() for a, b in pairwise(points)])
    differences = LinearOperator(
        (len(lengths), n),
        lambda weights: np.diff(design.combine(terms, weights)) / lengths,
        lambda r: design.correlate(terms, -np.diff(r / lengths, prepend=0, append=0)) * design.size,
        dtype=float,
    )
    weights = lsqr(differences, np.diff(values) / lengths, iter_lim=LINEAR_STEPS)[0]
    return WalshModel(n, terms, weights, float(np.mean(values - design.combine(terms, weights))))
