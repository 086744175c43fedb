"""Small logistic regressions, p(y | z) ∝ exp(y β·z), on rows collapsed to distinct patterns.

A *table* is ``(patterns, total, signed)``: int8 covariates in units of 1 / `SCALE` whose first
column is the intercept, and for each pattern the sums of w and of w·y over its rows.
"""

import numpy as np
from numpy.typing import NDArray

from mnlearn.support import kernel

Floats = NDArray[np.float64]
Small = NDArray[np.int8]
Table = tuple[Small, Floats, Floats]

SCALE = 8  # a spin is ±SCALE, which leaves room in between for the expectation of a missing one
FIELD_RIDGE = 1e-3  # keeps an intercept finite where a response is constant


@kernel()
def tabulate(Z: Small, y: Small, weights: Floats) -> tuple[Table, NDArray[np.int32]]:
    """Collapse the covariates Z (d, m) into a table, and give each row's place in it.

    Rows where y is 0 count for nothing.
    """
    d, m = Z.shape
    keys = np.zeros(m, np.uint64)
    for k in range(d):
        for row in range(m):
            keys[row] = (keys[row] + np.uint64(Z[k, row] + 64)) * np.uint64(0x9E3779B97F4A7C15)
    bits = 6
    while 1 << bits < 2 * m and bits < 5 * d + 1:  # a covariate takes under 2⁵ values
        bits += 1
    slots = np.zeros(1 << bits, np.int32)  # open addressing: 1 + a pattern's number, or 0
    first = np.empty(m, np.int32)
    places = np.empty(m, np.int32)
    count = 0
    for row in range(m):
        slot = np.int64(keys[row] >> np.uint64(64 - bits))
        while slots[slot] and keys[first[slots[slot] - 1]] != keys[row]:
            slot = (slot + 1) & ((1 << bits) - 1)
        if not slots[slot]:
            first[count] = row
            count += 1
            slots[slot] = count
        places[row] = slots[slot] - 1
    patterns = np.empty((count, d + 1), np.int8)
    for p in range(count):
        patterns[p, 0] = SCALE
        for k in range(d):
            patterns[p, k + 1] = Z[k, first[p]]
    total, signed = np.zeros(count), np.zeros(count)
    for row in range(m):
        total[places[row]] += weights[row] * abs(y[row])
        signed[places[row]] += weights[row] * y[row]
    return (patterns, total, signed), places


@kernel(fastmath=True)
def derivatives(table: Table, beta: Floats) -> tuple[float, Floats, Floats, Floats]:
    """Return the log-likelihood, its gradient, the information, and E[y] for each pattern.

    Only the first ``len(beta)`` columns take part.
    """
    patterns, total, signed = table
    d = len(beta)
    value, gradient, information = 0.0, np.zeros(d), np.zeros((d, d))
    means, z = np.empty(len(total)), np.empty(d)
    for p in range(len(total)):
        field = 0.0
        for k in range(d):
            z[k] = patterns[p, k] / SCALE
            field += beta[k] * z[k]
        odds = np.exp(-2 * abs(field))
        means[p] = np.copysign((1 - odds) / (1 + odds), field)
        value += signed[p] * field - total[p] * (abs(field) + np.log(1 + odds))
        residual = signed[p] - total[p] * means[p]
        variance = total[p] * 4 * odds / (1 + odds) ** 2
        for k in range(d):
            gradient[k] += residual * z[k]
            for j in range(k + 1):
                information[k, j] += variance * z[k] * z[j]
    for k in range(d):
        for j in range(k):
            information[j, k] = information[k, j]
    return value, gradient, information, means


@kernel()
def _eliminate(matrix: Floats, vector: Floats) -> None:
    """Solve a positive definite system in place; the last pivot stays in ``matrix[-1, -1]``."""
    d = len(vector)
    for k in range(d):
        for i in range(k + 1, d):
            factor = matrix[k, i] / matrix[k, k]
            vector[i] -= factor * vector[k]
            for j in range(i, d):
                matrix[i, j] -= factor * matrix[k, j]
    for k in range(d - 1, -1, -1):
        for j in range(k + 1, d):
            vector[k] -= matrix[k, j] * vector[j]
        vector[k] /= matrix[k, k]


@kernel()
def regress(table: Table, beta: Floats, ridge: float) -> tuple[float, Floats, float, float]:
    """Maximise log-likelihood - ridge·|β|²/2 by damped Newton steps, updating `beta` in place.

    Returns the maximum, E[y] for each pattern, and the information on the last coefficient,
    with the others profiled out, at the start and at the end.
    """
    d = len(beta)
    best, step = -np.inf, np.zeros(d)
    first = last = 0.0
    for iteration in range(100):
        value, gradient, information, means = derivatives(table, beta)
        for k in range(d):
            penalty = ridge if k else FIELD_RIDGE
            value -= penalty * beta[k] ** 2 / 2
            gradient[k] -= penalty * beta[k]
            information[k, k] += penalty
        if value < best:
            for k in range(d):
                step[k] /= 2
                beta[k] -= step[k]
            continue
        best, step = value, gradient.copy()
        _eliminate(information, step)
        last = information[d - 1, d - 1]
        first = first if iteration else last
        gain = longest = 0.0
        for k in range(d):
            gain += gradient[k] * step[k] / 2
            longest = max(longest, abs(step[k]))
        for k in range(d):
            step[k] /= max(1.0, longest)
            beta[k] += step[k]
        if gain < 0.01:  # so near that the quadratic model tells the rest
            best += gain
            break
    return best, means, first, last


@kernel(fastmath=True)
def regress_and_profile(
    table: Table,
    beta: Floats,
    ridge: float,
    covariance: NDArray[np.float32],
    others: NDArray[np.int64],
) -> tuple[Floats, Floats]:
    """Fit a node on `others`; return E[y] for each pattern and the information on all n couplings.

    For `others` the information is exact. For the rest it is a rough one, from the variance that
    `others` leave unexplained as if all rows weighed the same, which costs no pass over the rows.
    """
    regress(table, beta, ridge)
    _, _, information, means = derivatives(table, beta)
    d, n = len(others), len(covariance)
    factor, left = np.empty((d, n)), np.empty(n)  # rows of a Cholesky factor of the covariance
    for j in range(n):
        left[j] = covariance[j, j]
    for k in range(d):
        for j in range(n):
            factor[k, j] = covariance[others[k], j]
        for earlier in range(k):
            overlap = factor[earlier, others[k]]
            for j in range(n):
                factor[k, j] -= overlap * factor[earlier, j]
        norm = np.sqrt(max(left[others[k]], 0.0) + 1e-4)
        for j in range(n):
            factor[k, j] /= norm
            left[j] -= factor[k, j] ** 2
    for j in range(n):
        left[j] = information[0, 0] * max(left[j], 0.0) + ridge

    for k in range(d + 1):
        information[k, k] += ridge if k else FIELD_RIDGE
    for k in range(d + 1):  # the sweep operator, which ends at minus the inverse
        pivot, row = information[k, k], information[k].copy()
        for i in range(d + 1):
            for j in range(d + 1):
                information[i, j] -= row[i] * row[j] / pivot
        for i in range(d + 1):
            information[i, k] = information[k, i] = row[i] / pivot
        information[k, k] = -1 / pivot
    for k in range(d):
        left[others[k]] = -1 / information[k + 1, k + 1]
    return means, left


@kernel()
def _one_end(
    Z: Small, y: Small, weights: Floats, ridge: float
) -> tuple[float, float, float, float, Floats, NDArray[np.int32]]:
    table, places = tabulate(Z, y, weights)
    beta = np.zeros(len(Z) + 1)
    without, means, _, _ = regress(table, beta[:-1], ridge)
    within, _, before, after = regress(table, beta, ridge)
    root = np.copysign(np.sqrt(2 * max(within - without, 0.0)), beta[-1])
    return root, beta[-1], before, after, means, places


@kernel()
def edge_evidence(
    Zi: Small, yi: Small, Zj: Small, yj: Small, weights: Floats, ridge: float
) -> tuple[float, float, float]:
    """Test the last covariate of two regressions that share one coupling.

    Each end gives the signed root of its likelihood ratio. Without the edge the two scores have
    covariance Σ w Var(x_i | rest) Var(x_j | rest), so their information-weighted sum can be scaled
    to a standard normal. Returns its square, the coupling, and the coupling's variance.
    """
    yi, yj = yi.copy(), yj.copy()
    for row in range(len(weights)):  # only rows in which both ends are observed can testify
        yi[row], yj[row] = yi[row] * abs(yj[row]), yj[row] * abs(yi[row])
    root_i, beta_i, null_i, fitted_i, means_i, places_i = _one_end(Zi, yi, weights, ridge)
    root_j, beta_j, null_j, fitted_j, means_j, places_j = _one_end(Zj, yj, weights, ridge)
    shared = 0.0
    for row in range(len(weights)):
        both = (1 - means_i[places_i[row]] ** 2) * (1 - means_j[places_j[row]] ** 2)
        shared += weights[row] * abs(yi[row]) * both
    variance = null_i + null_j + 2 * min(shared, np.sqrt(null_i * null_j))
    statistic = (root_i * np.sqrt(null_i) + root_j * np.sqrt(null_j)) ** 2 / variance
    coupling = (beta_i * fitted_i + beta_j * fitted_j) / (fitted_i + fitted_j)
    return statistic, coupling, variance / (null_i + null_j) / (fitted_i + fitted_j)
