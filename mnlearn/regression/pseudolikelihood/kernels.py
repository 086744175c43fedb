"""Each node's logistic regression, p(y | z) ∝ exp(y β·z), on rows collapsed to patterns.

`Rows` is ``(columns, weights, gap_fields, couplings)``; see `Design`. A `Table` is ``(patterns,
sums)``: int8 covariates in units of 1 / `SCALE`, the first being the intercept, and each pattern's
weight at y = -1 and at y = +1. The kernels call one another, so they share this file.
"""

import numpy as np

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices, Indices32, Mask, Singles, Spins

Rows = tuple[Spins, Floats, Spins, Floats]
Table = tuple[Spins, Floats]

SCALE = 8  # a spin is ±SCALE, which leaves room in between for the expectation of a missing one
FIELD_SCALE = 16  # of `gap_fields`
RIDGE = 1.0  # a standard normal prior on each coupling keeps separable columns finite
FIELD_RIDGE = 1e-3  # keeps an intercept finite where a response is constant
_SMALL_GAIN = 0.01  # in log-likelihood; below it the quadratic model is good enough for a test
_STRIP = 1024  # rows, which stay in the cache


@kernel()
def tabulate(rows: Rows, node: int, others: Indices, witness: int) -> tuple[Table, Indices32]:
    """Return the table of `node` on `others`, and each row's place in it.

    Only rows in which both `node` and `witness` are observed carry weight.
    """
    columns, weights, gap_fields, couplings = rows
    d, m = len(others), len(weights)
    bits = 6
    while 1 << bits < 2 * m and bits < (5 if gap_fields.size else 1) * d + 4:
        bits += 1
    most = min(m, 1 << bits)
    slots = np.zeros(1 << bits, np.int32)  # open addressing: 1 + a pattern's number, or 0
    patterns, sums = np.empty((most, d + 1), np.int8), np.empty((most, 2))
    known, places, count = np.empty(most, np.uint64), np.empty(m, np.int32), 0
    Z, keys = np.empty((d, _STRIP), np.int8), np.empty(_STRIP, np.uint64)
    for start in range(0, m, _STRIP):
        y, seen = columns[node, start : start + _STRIP], columns[witness, start : start + _STRIP]
        for row in range(len(y)):
            keys[row] = 0
        for k in range(d):
            x, z = columns[others[k], start : start + _STRIP], Z[k]
            for row in range(len(y)):
                z[row] = SCALE * x[row]
            for row in range(len(y) if gap_fields.size else 0):
                if not x[row]:
                    field = gap_fields[others[k], start + row] / FIELD_SCALE
                    odds = np.exp(2 * (field - couplings[node, others[k]] * y[row]))
                    z[row] = np.rint(SCALE * (odds - 1) / (odds + 1))
            for row in range(len(y)):
                keys[row] = keys[row] * np.uint64(33) + np.uint64(z[row] + SCALE)
        strip_weights, strip_places = weights[start:], places[start:]
        for row in range(len(y)):
            slot = keys[row] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)
            while slots[slot] and known[np.uint32(slots[slot] - 1)] != keys[row]:
                slot = (slot + np.uint64(1)) & np.uint64((1 << bits) - 1)
            if not slots[slot]:
                known[count], patterns[count, 0] = keys[row], SCALE
                sums[count, 0] = sums[count, 1] = 0.0
                for k in range(d):
                    patterns[count, k + 1] = Z[k, row]
                count += 1
                slots[slot] = count
            strip_places[row] = place = np.uint32(slots[slot] - 1)
            sums[place, np.uint32(y[row] > 0)] += strip_weights[row] * (y[row] & seen[row] & 1)
    return (patterns[:count], sums[:count]), places


@kernel(fastmath=True)
def derivatives(table: Table, beta: Floats) -> tuple[float, Floats, Floats, Floats]:
    """Return the log-likelihood, its gradient, the information, and E[y] for each pattern.

    Only the first ``len(beta)`` columns take part.
    """
    patterns, sums = table
    d = len(beta)
    value, gradient, information = 0.0, np.zeros(d), np.zeros((d, d))
    means, width = np.empty(len(sums)), min(len(sums), _STRIP // 8)
    Z, fields = np.empty((d, width)), np.empty(width)
    residuals, variances = np.empty(width), np.empty(width)
    for start in range(0, len(sums), width):  # the loops over a strip's patterns are vectorised
        count = min(width, len(sums) - start)
        strip, strip_sums, strip_means = patterns[start:], sums[start:], means[start:]
        for p in range(count):
            fields[p] = 0.0
        for k in range(d):
            for p in range(count):
                Z[k, p] = strip[p, k] / SCALE
            for p in range(count):
                fields[p] += beta[k] * Z[k, p]
        for p in range(count):
            total, signed = strip_sums[p, 1] + strip_sums[p, 0], strip_sums[p, 1] - strip_sums[p, 0]
            odds = np.exp(-2 * abs(fields[p]))
            strip_means[p] = np.copysign((1 - odds) / (1 + odds), fields[p])
            value += signed * fields[p] - total * (abs(fields[p]) + np.log(1 + odds))
            residuals[p] = signed - total * strip_means[p]
            variances[p] = total * 4 * odds / (1 + odds) ** 2
        for k in range(d):
            slope = 0.0
            for p in range(count):
                slope += residuals[p] * Z[k, p]
            gradient[k] += slope
            for j in range(k + 1):
                curvature = 0.0
                for p in range(count):
                    curvature += variances[p] * Z[k, p] * Z[j, p]
                information[k, j] += curvature
    for k in range(d):
        for j in range(k):
            information[j, k] = information[k, j]
    return value, gradient, information, means


@kernel(fastmath=True)
def _sweep(matrix: Floats) -> None:
    """Turn a positive definite matrix into minus its inverse, by the sweep operator."""
    d = len(matrix)
    row = np.empty(d)
    for k in range(d):
        inverse = 1 / matrix[k, k]
        for j in range(d):
            row[j] = matrix[k, j]
        for i in range(d):
            for j in range(d):
                matrix[i, j] -= row[i] * inverse * row[j]
        for i in range(d):
            matrix[i, k] = matrix[k, i] = row[i] * inverse
        matrix[k, k] = -inverse


@kernel()
def regress(table: Table, beta: Floats, ridge: float) -> tuple[float, float, float]:
    """Maximise log-likelihood - ridge·|β|²/2 by damped Newton steps, updating `beta` in place.

    Returns the maximum, and the information on the last coefficient, with the others profiled
    out, at the start and at the end. Every test of an edge runs four of these inside one kernel,
    which can call neither `refit`'s loop in Python nor the ℓ1 solver in another file.
    """
    d = len(beta)
    best, step = -np.inf, np.zeros(d)
    first = last = 0.0
    for iteration in range(100):
        value, gradient, information, _ = derivatives(table, beta)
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
        _sweep(information)
        best, last = value, -1 / information[d - 1, d - 1]
        first = first if iteration else last
        gain = longest = 0.0
        for k in range(d):
            step[k] = 0.0
            for j in range(d):
                step[k] -= information[k, j] * gradient[j]
            gain += gradient[k] * step[k] / 2
            longest = max(longest, abs(step[k]))
        for k in range(d):
            step[k] /= max(1.0, longest)
            beta[k] += step[k]
        if gain < _SMALL_GAIN:
            best += gain
            break
    return best, first, last


@kernel()
def _start(adjacency: Mask, fitted: Singles, node: int, last: int) -> tuple[Indices, Floats]:
    """Return the neighbours, with `last` at the end unless it is the node, and their old fit."""
    others, beta, d = np.empty(len(fitted), np.int64), np.zeros(len(fitted) + 1), 0
    beta[0] = fitted[node, node]
    for j in range(len(fitted)):
        if adjacency[node, j] and j != last:
            others[d], beta[d + 1] = j, fitted[node, j]
            d += 1
    others[d] = last
    d += last != node
    return others[:d], beta[: d + 1]


@kernel()
def regress_nodes(
    rows: Rows,
    adjacency: Mask,
    nodes: Indices,
    fitted: Singles,
    information: Singles,
    residuals: Singles,
) -> Floats:
    """Regress `nodes` on their neighbours, and return Σ w Var(y) for each.

    Row i of `fitted` gets node i's couplings, with its field on the diagonal; row i of
    `information`, the information on each of them; and `residuals`, a row of w (y - E[y]) a node.
    """
    columns, weights = rows[0], rows[1]
    variances = np.empty(len(nodes))
    for position, node in enumerate(nodes):
        others, beta = _start(adjacency, fitted, node, node)
        table, places = tabulate(rows, node, others, node)
        regress(table, beta, RIDGE)
        _, _, matrix, means = derivatives(table, beta)
        variances[position] = matrix[0, 0]
        for k in range(len(beta)):
            matrix[k, k] += RIDGE if k else FIELD_RIDGE
        _sweep(matrix)
        for j in range(len(fitted)):
            fitted[node, j] = beta[0] if j == node else 0.0
        for k, j in enumerate(others):
            fitted[node, j], information[node, j] = beta[k + 1], -1 / matrix[k + 1, k + 1]
        y, out = columns[node], residuals[position]
        for row in range(len(y)):
            out[row] = weights[row] * (y[row] - abs(y[row]) * means[np.uint32(places[row])])
    return variances


@kernel()
def _one_end(
    rows: Rows, adjacency: Mask, fitted: Singles, node: int, other: int
) -> tuple[float, float, float, float, Floats, Indices32]:
    others, beta = _start(adjacency, fitted, node, other)
    table, places = tabulate(rows, node, others, other)
    without = regress(table, beta[:-1], RIDGE)[0]
    means = derivatives(table, beta[:-1])[3]
    within, before, after = regress(table, beta, RIDGE)
    root = np.copysign(np.sqrt(2 * max(within - without, 0.0)), beta[-1])
    return root, beta[-1], before, after, means, places


@kernel()
def edge_evidence(
    rows: Rows, adjacency: Mask, fitted: Singles, i: int, j: int
) -> tuple[float, float, float]:
    """Test an edge, present or not, given the others, on the rows that observe both of its ends.

    Each end gives the signed root of its likelihood ratio. Without the edge the two scores have
    covariance Σ w Var(x_i | rest) Var(x_j | rest), so their information-weighted sum can be scaled
    to a standard normal. Returns its square, the coupling, and the coupling's variance. `fitted`
    only starts the iterations.
    """
    root_i, beta_i, null_i, full_i, means_i, places_i = _one_end(rows, adjacency, fitted, i, j)
    root_j, beta_j, null_j, full_j, means_j, places_j = _one_end(rows, adjacency, fitted, j, i)
    x_i, x_j, weights, shared = rows[0][i], rows[0][j], rows[1], 0.0
    for row in range(len(weights)):
        mean_i, mean_j = means_i[np.uint32(places_i[row])], means_j[np.uint32(places_j[row])]
        shared += weights[row] * (x_i[row] & x_j[row] & 1) * (1 - mean_i**2) * (1 - mean_j**2)
    variance = null_i + null_j + 2 * min(shared, np.sqrt(null_i * null_j))
    statistic = (root_i * np.sqrt(null_i) + root_j * np.sqrt(null_j)) ** 2 / variance
    coupling = (beta_i * full_i + beta_j * full_j) / (full_i + full_j)
    return statistic, coupling, variance / (null_i + null_j) / (full_i + full_j)


@kernel()
def joint_derivatives(
    rows: Rows, starts: Indices, members: Indices, betas: Floats, gradients: Floats, blocks: Floats
) -> float:
    """Return the sum of all nodes' log-likelihoods; lay their derivatives end to end.

    ``members[starts[i]:starts[i + 1]]`` is node i and then its neighbours; `betas` runs alike.
    """
    total, entry = 0.0, 0
    for node in range(len(starts) - 1):
        first, end = starts[node], starts[node + 1]
        table, _ = tabulate(rows, node, members[first + 1 : end], node)
        value, gradient, information, _ = derivatives(table, betas[first:end])
        total += value
        for k in range(end - first):
            gradients[first + k] = gradient[k]
            for j in range(end - first):
                blocks[entry] = information[k, j]
                entry += 1
    return total
