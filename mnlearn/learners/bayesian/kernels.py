"""The compiled loops: a node's pass over the rows, and its Gaussian posterior.

`Rows` is ``(columns, means, terms, responses, weights, expected, leak)``; see `Likelihood` and
`Gaps`. `Layout` is ``(starts, partner, corners)``; see `Pairs`. Node i's matrix lies flat in
``corners[i]:corners[i + 1]``.

Every newcomer waits for these to compile. They therefore allocate with `np.empty` alone: each other
numpy function, at each type, is a compilation of its own.
"""

import numpy as np

from mnlearn.common.jit import add_products, kernel
from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins

Rows = tuple[Spins, Floats, Floats, Spins, Floats, Singles, Floats]
Layout = tuple[Indices, Indices, Indices]

_STRIP = 512  # rows, which stay in the cache
_LEAST_VARIANCE = np.float32(1e-4)  # of a response; keeps steps finite where rows are separated


@kernel(fastmath=True)
def differentiate(
    nodes: Indices,
    rows: Rows,
    layout: Layout,
    theta: Floats,
    curved: Mask,
    gradient: Floats,
    information: Floats,
    residuals: Singles,
) -> None:
    """Write the gradient of each node's log-likelihood and, if it is `curved`, its information.

    A matrix that has room for fewer coefficients than the node has covers the first ones.
    `residuals`, unless it is empty, gets a row of w (y − E[y]) for each of `nodes`.
    """
    starts, _, corners = layout
    m = len(rows[4])
    for position in range(len(nodes)):
        node = nodes[position]
        first, d = starts[node], starts[node + 1] - starts[node]
        size = int(np.sqrt(corners[node + 1] - corners[node]) + 0.5) if curved[node] else 0
        sums = np.empty((size + 2, size + 2))
        for a in range(size + 2):
            for b in range(size + 2):
                sums[a, b] = 0.0
        for k in range(d):
            gradient[first + k] = 0.0
        for start in range(0, m, _STRIP):
            count = min(_STRIP, m - start)
            Z, residual, root = _predict(node, start, count, rows, layout, theta)
            for r in range(count if residuals.size else 0):
                residuals[position, start + r] = residual[r]
            for k in range(d):
                z, slope = Z[k], np.float32(0)
                for r in range(count):
                    slope += residual[r] * z[r]
                gradient[first + k] += slope
                for r in range(count if k < size else 0):
                    z[r] *= root[r]
            add_products(Z, size, sums)
        for a in range(size):
            sums[a, a] *= 1 + 1e-6  # covers the rounding of single precision
            for b in range(size):
                information[corners[node] + a * size + b] = sums[max(a, b), min(a, b)]


@kernel(inline="always")
def _predict(
    node: int, start: int, count: int, rows: Rows, layout: Layout, theta: Floats
) -> tuple[Singles, Singles, Singles]:
    """Return a strip's predictors, its weighted residuals, and the roots of w Var(y).

    Where partners are missing, residual × predictor is the expectation, given all that is
    observed, of what it would be in a complete row. It therefore has mean zero even if the
    response decides which cells are missing.

    A missing partner of mean u, less the response's pull, adds artanh(t u) to the field, where
    t = tanh J. With μ the fitted mean, its predictor is (u − t μ) / (1 − u t μ), and the row's
    weight is divided by 1 + (1 − μ²) Σ t² (1 − u²) / ((1 − t²)(1 − t² u²)).
    """
    columns, means, terms, responses, weights, expected, leak = rows
    starts, partner, _ = layout
    first, d, q = starts[node], starts[node + 1] - starts[node], len(terms)
    y, w, Z = responses[node, start:], weights[start:], np.empty((d, count), np.float32)
    field, unknown, odds = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count)
    for r in range(count):
        field[r], odds[r], unknown[r] = 0, 1, 0
    gapped = min(count, expected.shape[1] - start)
    for k in range(q):
        term, effect, z = terms[k, start:], theta[first + k], Z[k]
        for r in range(count):
            z[r] = term[r]
            field[r] += effect * term[r]
    for k in range(q, d):
        j, coupling, z = partner[first + k], np.float32(theta[first + k]), Z[k]
        x, mean = columns[j, start:], np.float32(means[j])
        for r in range(count):
            z[r] = deviation = np.float32(x[r]) - mean
            field[r] += coupling * deviation
        if gapped > 0:
            guess, t, pull = expected[j, start:], np.tanh(theta[first + k]), leak[first + k]
            for r in range(gapped):
                u = (guess[r] - pull * y[r]) / (1 - guess[r] * pull * y[r]) * (x[r] == 0)
                odds[r] *= (1 + t * u) / (1 - t * u)
                unknown[r] += (x[r] == 0) * t * t * (1 - u * u) / (1 - t * t) / (1 - t * t * u * u)
                z[r] += u
    for r in range(gapped):
        field[r] += np.log(odds[r]) / 2
    fitted, one = np.empty(count, np.float32), np.float32(1)
    residual, root = np.empty(count, np.float32), np.empty(count, np.float32)
    for r in range(count):
        fitted[r] = _tanh(field[r])
    for r in range(count):
        variance, response = one - fitted[r] * fitted[r], np.float32(y[r])
        weight = np.float32(w[r]) * response * response / (one + variance * unknown[r])
        residual[r] = weight * (response - fitted[r])
        root[r] = np.sqrt(weight * (variance + _LEAST_VARIANCE))
    for k in range(q, d if gapped > 0 else 0):
        j, pull, z = partner[first + k], leak[first + k], Z[k]
        x, mean = columns[j, start:], means[j]
        for r in range(gapped):
            u, tilt = z[r] + mean, pull * fitted[r] * (x[r] == 0)
            z[r] = (u - tilt) / (1 - u * tilt) - mean
    return Z, residual, root


@kernel(inline="always")
def _tanh(x: np.float32) -> np.float32:
    """Return tanh x to single precision, in arithmetic that vectorises."""
    one, two, bound = np.float32(1), np.float32(2), np.float32(9)
    h = (bound if x > bound else -bound if x < -bound else x) * np.float32(1 / 64)
    # exp(h) − 1, which keeps its precision as h is doubled seven times
    e = h * (one + h * (np.float32(1 / 2) + h * (np.float32(1 / 6) + h * np.float32(1 / 24))))
    for _ in range(7):
        e *= e + two
    return e / (e + two)


@kernel(fastmath=True)
def solve(
    nodes: Indices,
    layout: Layout,
    information: Floats,
    ridge: Floats,
    slope: Floats,
    step: Floats,
    variance: Floats,
) -> None:
    """For each node's A = information + diag(ridge), write A⁻¹ slope and the diagonal of A⁻¹."""
    starts, _, corners = layout
    for node in nodes:
        first, d = starts[node], starts[node + 1] - starts[node]
        own_slope, own_step, own_variance = slope[first:], step[first:], variance[first:]
        # Row by row, the inverse of A's Cholesky factor, from four earlier rows at a time.
        inverse, row = np.empty((d + 3, d)), np.empty(d)
        for a in range(d + 3):
            for c in range(d):
                inverse[a, c] = 0.0
        for a in range(d):
            given = information[corners[node] + a * d :]
            pivot = given[a] + ridge[first + a]
            for c in range(a):
                row[c] = 0.0
            for b in range(0, a, 4):
                e0, e1, e2, e3 = inverse[b], inverse[b + 1], inverse[b + 2], inverse[b + 3]
                t0, t1, t2, t3, width = 0.0, 0.0, 0.0, 0.0, min(b + 4, a)
                for c in range(width):
                    x = given[c]
                    t0, t1, t2, t3 = t0 + e0[c] * x, t1 + e1[c] * x, t2 + e2[c] * x, t3 + e3[c] * x
                for c in range(width):
                    row[c] -= t0 * e0[c] + t1 * e1[c] + t2 * e2[c] + t3 * e3[c]
                pivot -= t0 * t0 + t1 * t1 + t2 * t2 + t3 * t3
            row[a], own_step[a], own_variance[a] = 1.0, 0.0, 0.0
            scale, along = 1 / np.sqrt(max(pivot, ridge[first + a])), 0.0
            for c in range(a + 1):
                inverse[a, c] = row[c] = row[c] * scale
            for c in range(a + 1):  # beside a store, addresses would decide the sum's order
                along += row[c] * own_slope[c]
            for c in range(a + 1):
                own_step[c] += row[c] * along
                own_variance[c] += row[c] * row[c]


@kernel(fastmath=True)
def distances(
    layout: Layout, terms: int, covariance: Singles, change: Floats, singly: bool
) -> Floats:
    """Return the r.m.s. shift over the rows that a change of coefficients gives each field.

    It is relative to the node's spread where that exceeds 1, since a well-predicted node's field
    must reach so far. `singly`, each coefficient's change counts in full, though few rows feel it.
    """
    starts, partner, _ = layout
    shifts = np.empty(len(starts) - 1)
    for node in range(len(shifts)):
        first, total, largest = np.uintp(starts[node] + terms), 0.0, 0.0
        for a in range(np.uintp(starts[node]), np.uintp(starts[node + 1])):
            own, inner = np.uintp(partner[a]), 0.0  # unsigned, to spare the tests for a sign
            for b in range(first, a):
                inner += covariance[own, np.uintp(partner[b])] * change[b]
            square = change[a] * change[a]
            total += 2 * inner * change[a] + square * (covariance[own, own] if a >= first else 1.0)
            largest = max(largest, square * singly)
        shifts[node] = np.sqrt(max(total / max(np.float64(covariance[node, node]), 1.0), largest))
    return shifts
