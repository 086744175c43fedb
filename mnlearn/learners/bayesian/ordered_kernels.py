"""The compiled loops for ordered variables: a node's pass over the rows, and the missing cells.

`Rows` is ``(columns, sizes, scores, shapes, terms, weights)``; see `OrderedLikelihood`. `Beliefs`
is ``(slots, firsts, corners, chances, covariances, shared)`` for a range of rows with gaps. Node j
is missing cell ``slots[r, j]`` of row r, or −1. The row's cells have their levels' `chances` from
``firsts[r]`` on, and their covariance matrix from ``corners[r]`` on. `shared` gave them.
"""

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.jit import kernel, quick_exp
from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins
from mnlearn.learners.bayesian.kernels import Layout

Rows = tuple[Spins, Indices, Floats, Floats, Floats, Floats]
Beliefs = tuple[NDArray[np.int32], Indices, Indices, Floats, Floats, Floats]

MOST_LINKED = 256  # missing cells in a row, whose covariance costs their cube; more go without
_STRIP = 256  # rows, which stay in the cache
_PASSES = 3  # of mean-field updates, which go on from those of the last call
_LEAST_PIVOT = 0.02  # a cell that the earlier ones would explain more fully is taken as unlinked
_LEAST_VARIANCE = 1e-4  # of a response; keeps Newton's steps finite where rows are separated
_LARGEST_EXPONENT = 150.0


@kernel(fastmath=True)
def differentiate(
    nodes: Indices,
    rows: Rows,
    start: int,
    stop: int,
    beliefs: Beliefs,
    layout: Layout,
    theta: Floats,
    curved: Mask,
    gradient: Floats,
    information: Floats,
    residuals: Singles,
) -> None:
    """Add a range of rows to each node's gradient and, if it is `curved`, to its information.

    A matrix that has room for fewer coefficients than the node has covers the terms and shapes.
    `residuals`, unless it is empty, gets a row of w (z − E[z]) for each of `nodes`.
    """
    columns, sizes, scores, shapes, terms, _ = rows
    starts, _, corners = layout
    q, bends = len(terms), shapes.shape[1]
    for position, node in enumerate(nodes):
        first, d, k = starts[node], starts[node + 1] - starts[node] - bends, sizes[node]
        size = int(np.sqrt(corners[node + 1] - corners[node]) + 0.5) if curved[node] else 0
        used, z = max(size - bends, 0), scores[node]
        # Sums over the rows, among the predictors and the levels' indicators.
        excess, among, across = np.zeros(k), np.zeros((used, used)), np.zeros((used + k, k))
        for top in range(start, stop, _STRIP):
            count = min(_STRIP, stop - top)
            Z, p, mean, w = _predict(
                node, top, count, start, rows, beliefs, layout, theta, gradient
            )
            y, residual = columns[node, top:], np.empty(count, np.float32)
            for r in range(count):
                residual[r] = w[r] * (z[y[r]] - mean[r])
                excess[y[r]] += w[r]
            for r in range(count if residuals.size else 0):
                residuals[position, top + r] = residual[r]
            for level in range(k):
                chance, total = p[level], 0.0
                for r in range(count):
                    total += w[r] * chance[r]
                excess[level] -= total
            for a in range(d):
                x, slope = Z[a], np.float32(0)
                for r in range(count):
                    slope += residual[r] * x[r]
                gradient[first + a + bends * (a >= q)] += slope
            if size:
                _curve(Z[:used], p, z, mean, w, among, across)
        for c in range(bends):
            for level in range(k):
                gradient[first + q + c] += shapes[node, c, level] * excess[level]
        if size:
            _assemble(among, across, shapes[node], q, information[corners[node] :])


@kernel(fastmath=True)
def _predict(
    node: int,
    top: int,
    count: int,
    start: int,
    rows: Rows,
    beliefs: Beliefs,
    layout: Layout,
    theta: Floats,
    gradient: Floats,
) -> tuple[Singles, Floats, Floats, Floats]:
    """Return a strip's predictors, the levels' probabilities, E[z] and the rows' weights."""
    columns, sizes, scores, shapes, terms, weights = rows
    starts, partner, _ = layout
    q, bends, k, z = len(terms), shapes.shape[1], sizes[node], scores[node]
    first, d = starts[node], starts[node + 1] - starts[node] - bends
    Z, field = np.empty((d, count), np.float32), np.zeros(count, np.float32)
    for a in range(q):
        term, effect, x = terms[a, top:], theta[first + a], Z[a]
        for r in range(count):
            x[r] = term[r]
            field[r] += effect * term[r]
    for a in range(q, d):
        j, coupling, x = partner[first + bends + a], np.float32(theta[first + bends + a]), Z[a]
        codes, low = columns[j, top:], np.float32(scores[j, 0])
        step = np.float32(scores[j, 1] - scores[j, 0])
        for r in range(count):
            x[r] = deviation = (low + step * np.float32(codes[r])) * np.float32(codes[r] >= 0)
            field[r] += coupling * deviation

    p, y, w = np.empty((k, count)), columns[node, top:], np.empty(count)
    for level in range(k):
        shape, logit = 0.0, p[level]
        for c in range(bends):
            shape += theta[first + q + c] * shapes[node, c, level]
        for r in range(count):
            logit[r] = shape + z[level] * field[r]
    for r in range(count):
        w[r] = weights[top + r] * (y[r] >= 0)
    if len(beliefs[0]):
        _sum_out(node, top, top - start, rows, beliefs, layout, theta, Z, p, w, gradient)

    most, total, mean = p[0].copy(), np.zeros(count), np.zeros(count)
    for level in range(1, k):
        for r in range(count):
            most[r] = max(most[r], p[level, r])
    for level in range(k):
        chance = p[level]
        for r in range(count):
            chance[r] = quick_exp(chance[r] - most[r])
            total[r] += chance[r]
    for level in range(k):
        chance, score = p[level], z[level]
        for r in range(count):
            chance[r] /= total[r]
            mean[r] += chance[r] * score
    return Z, p, mean, w


@kernel(fastmath=True)
def _curve(
    Z: Singles, p: Floats, z: Floats, mean: Floats, w: Floats, among: Floats, across: Floats
) -> None:
    """Add a strip's covariances of z × predictor and of the indicators. This spoils `Z`."""
    (used, count), k = Z.shape, len(p)
    root, tilted = np.full(count, _LEAST_VARIANCE), np.empty((k, count), np.float32)
    for level in range(k):
        chance, score = p[level], z[level]
        for r in range(count):
            root[r] += chance[r] * (score - mean[r]) ** 2
    for r in range(count):
        root[r] = np.sqrt(w[r] * root[r]) + 1e-15
    for level in range(k):
        chance, score, row = p[level], z[level], tilted[level]
        for r in range(count):
            row[r] = w[r] * chance[r] * (score - mean[r]) / root[r]
        for other in range(level):
            rival, total = p[other], 0.0
            for r in range(count):
                total += w[r] * chance[r] * rival[r]
            across[used + level, other] -= total
            across[used + other, level] -= total
            across[used + level, level] += total
            across[used + other, other] += total
    for a in range(used):
        x = Z[a]
        for r in range(count):
            x[r] *= np.float32(root[r])
    products, mixed = np.dot(Z, Z.T), np.dot(Z, tilted.T)
    for a in range(used):
        for b in range(used):
            among[a, b] += products[a, b]
        for level in range(k):
            across[a, level] += mixed[a, level]


@kernel(fastmath=True)
def _assemble(among: Floats, across: Floats, shapes: Floats, q: int, matrix: Floats) -> None:
    """Add those sums to a flat `matrix` over the terms, the shapes and the partners."""
    used, bends, k = len(among), len(shapes), across.shape[1]
    size, shaped = used + bends, np.zeros((len(across), bends))
    for a in range(len(across)):
        for c in range(bends):
            for level in range(k):
                shaped[a, c] += across[a, level] * shapes[c, level]
    for a in range(used):
        row = a + bends * (a >= q)
        for b in range(used):
            matrix[row * size + b + bends * (b >= q)] += among[a, b]
        for c in range(bends):
            matrix[row * size + q + c] += shaped[a, c]
            matrix[(q + c) * size + row] += shaped[a, c]
    for c in range(bends):
        for other in range(bends):
            for level in range(k):
                matrix[(q + c) * size + q + other] += shapes[c, level] * shaped[used + level, other]
    for a in range(size):
        matrix[a * size + a] *= 1 + 1e-6  # covers the rounding of single precision


@kernel(fastmath=True)
def _sum_out(
    node: int,
    top: int,
    offset: int,
    rows: Rows,
    beliefs: Beliefs,
    layout: Layout,
    theta: Floats,
    Z: Singles,
    logits: Floats,
    w: Floats,
    gradient: Floats,
) -> None:
    """Sum a strip's missing partners out of its `logits`, and mend its predictors and weights.

    Each partner is summed over its levels, after the response's pull is taken out of its belief;
    their covariances add a normal term. The gradient is then that of a complete row, in
    expectation given what is observed.
    """
    columns, sizes, scores, shapes, terms, _ = rows
    slots, firsts, corners, chances, covariances, shared = beliefs
    starts, partner, _ = layout
    k, z, d, first = sizes[node], scores[node], len(Z), starts[node] + shapes.shape[1]
    push, undo = np.empty((2, d, k, scores.shape[1]))
    for a in range(len(terms), d):
        j = partner[first + a]
        for level in range(k):
            for b in range(sizes[j]):
                product = z[level] * scores[j, b]
                push[a, level, b] = _bounded_exp(theta[first + a] * product)
                undo[a, level, b] = _bounded_exp(-shared[first + a] * product)

    absent, cells = np.empty(d, np.intp), np.empty(d, np.intp)
    given, p, cavity = np.empty((d, k)), np.empty(k), np.empty(scores.shape[1])
    for r in range(len(w)):
        y, row, count = columns[node, top + r], offset + r, 0
        for a in range(len(terms), d if y >= 0 else 0):
            if slots[row, partner[first + a]] >= 0:
                absent[count], cells[count] = a, slots[row, partner[first + a]]
                count += 1
        gaps = firsts[row + 1] - firsts[row]
        for g in range(count):
            a, through = absent[g], 0.0  # the response's pull by way of the other missing cells
            j, coupling = partner[first + a], theta[first + a]
            for h in range(count if corners[row + 1] > corners[row] else 0):
                covariance = covariances[corners[row] + cells[g] * gaps + cells[h]]
                through += covariance * shared[first + absent[h]]
            for b in range(sizes[j]):
                cavity[b] = chances[firsts[row] + cells[g], b] * undo[a, y, b]
            for level in range(k):
                total, moment, change = 0.0, 0.0, z[level] - z[y]
                for b in range(sizes[j]):
                    total += cavity[b] * push[a, level, b]
                    moment += cavity[b] * push[a, level, b] * scores[j, b]
                logits[level, r] += np.log(total) + coupling * through * change**2 / 2
                given[g, level] = moment / total + through * change
        if count:
            _normalise(logits[:, r], p)
            mean, unknown = 0.0, 0.0
            for level in range(k):
                mean += p[level] * z[level]
            for g in range(count):
                expected, covariance = 0.0, 0.0
                for level in range(k):
                    expected += p[level] * given[g, level]
                    covariance += p[level] * given[g, level] * (z[level] - mean)
                Z[absent[g], r] = expected
                given[g, 0] = (z[y] - mean) * (given[g, y] - expected) - covariance
                unknown += theta[first + absent[g]] * covariance
            w[r] /= 1 + max(unknown, 0.0)
            for g in range(count):
                gradient[first + absent[g]] += w[r] * given[g, 0]


@kernel(fastmath=True)
def believe(
    rows: Rows,
    start: int,
    gaps: Indices,
    linked: Indices,
    expected: Singles,
    layout: Layout,
    shared: Floats,
) -> Beliefs:
    """Return the beliefs in the missing cells of some rows, and update their `expected` z.

    They are the mean field's, with its linear response as their covariance; both would be exact
    for normal variables. A matrix's diagonal holds only what the other cells add to a variance.
    """
    columns, sizes, scores, shapes, terms, _ = rows
    starts, partner, _ = layout
    (n, most), q, bends = scores.shape, len(terms), shapes.shape[1]
    firsts, corners = np.zeros(len(gaps) + 1, np.intp), np.zeros(len(gaps) + 1, np.intp)
    for r in range(len(gaps)):
        firsts[r + 1], corners[r + 1] = firsts[r] + gaps[r], corners[r] + linked[r] ** 2
    slots, chances = np.full((len(gaps), n), -1, np.int32), np.empty((firsts[-1], most))
    covariances, shape = np.zeros(corners[-1]), np.zeros((n, most))
    for i in range(n if len(gaps) else 0):
        for c in range(bends):
            for level in range(sizes[i]):
                shape[i, level] += shared[starts[i] + q + c] * shapes[i, c, level]
    missing, variance, logits = np.empty(n, np.intp), np.empty(n), np.empty(most)
    for r in range(len(gaps)):
        x, count = expected[r], 0
        for i in range(n):
            if columns[i, start + r] < 0:
                slots[r, i], missing[count] = count, i
                count += 1
            else:
                x[i] = scores[i, columns[i, start + r]]
        for turn in range(count * (_PASSES if count > 1 else 1)):
            cell, field, mean, square = turn % count, 0.0, 0.0, 0.0
            i, p = missing[cell], chances[firsts[r] + cell]
            for a in range(q):
                field += shared[starts[i] + a] * terms[a, start + r]
            for a in range(starts[i] + q + bends, starts[i + 1]):
                field += shared[a] * x[partner[a]]
            for level in range(sizes[i]):
                logits[level] = shape[i, level] + scores[i, level] * field
            _normalise(logits[: sizes[i]], p)
            for level in range(sizes[i]):
                mean += p[level] * scores[i, level]
                square += p[level] * scores[i, level] ** 2
            x[i], variance[cell] = mean, max(square - mean**2, 1e-12)
        if linked[r] > 1:
            links = np.zeros((count, count))
            for cell in range(count):
                for a in range(starts[missing[cell]] + q + bends, starts[missing[cell] + 1]):
                    if slots[r, partner[a]] >= 0:
                        links[cell, slots[r, partner[a]]] = shared[a]
            _respond(links, variance, covariances[corners[r] :])
    return slots, firsts, corners, chances, covariances, shared


@kernel(fastmath=True)
def _respond(links: Floats, variance: Floats, matrix: Floats) -> None:
    """Write (diag(1 / variance) − links)⁻¹ − diag(variance), flat, by adding a cell at a time."""
    count = len(links)
    reach = np.empty(count)
    for new in range(count):
        rest = 1.0
        for a in range(new):
            row, total = matrix[a * count :], 0.0
            for b in range(new):
                total += row[b] * links[new, b]
            reach[a] = total
            rest -= variance[new] * total * links[new, a]
        own = variance[new] / rest if rest > _LEAST_PIVOT else variance[new]
        for a in range(new if rest > _LEAST_PIVOT else 0):
            row = matrix[a * count :]
            for b in range(new):
                row[b] += reach[a] * own * reach[b]
            row[new] = matrix[new * count + a] = reach[a] * own
        matrix[new * count + new] = own
    for a in range(count):
        matrix[a * count + a] -= variance[a]


@kernel(fastmath=True, inline="always")
def _normalise(logits: Floats, p: Floats) -> None:
    most, total = logits[0], 0.0
    for level in range(len(logits)):
        most = max(most, logits[level])
    for level in range(len(logits)):
        p[level] = np.exp(logits[level] - most)
        total += p[level]
    for level in range(len(logits)):
        p[level] /= total


@kernel(fastmath=True, inline="always")
def _bounded_exp(x: float) -> float:
    return np.exp(min(max(x, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
