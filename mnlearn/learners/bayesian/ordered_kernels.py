"""The compiled loops for ordered variables: a node's pass over the rows, and the missing cells.

`Rows` is ``(columns, sizes, scores, shapes, terms, weights, expected, responses)``; see
`OrderedLikelihood`.
`Beliefs` is ``(firsts, nodes, moments, corners, covariances, shared)`` for a range of rows with
gaps. Row r has the missing cells ``firsts[r]:firsts[r + 1]``, each with its node and its second and
third moments. What they add to one another's covariance is a flat matrix from ``corners[r]`` on.
All follow from the `shared` coefficients, so those, and not a node's own, take its pull out again.
"""

import numpy as np

from mnlearn.common.jit import INNER, add_products, kernel, quick_exp
from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins
from mnlearn.learners.bayesian.kernels import Layout

Rows = tuple[Spins, Indices, Floats, Floats, Floats, Floats, Singles, Spins]
Beliefs = tuple[Indices, Indices, Floats, Indices, Floats, Floats]

_STRIP = 256  # rows, which stay in the cache
_PASSES = 3  # of mean-field updates, which go on from those of the last call
_LEAST_PIVOT = 0.02  # a cell that the earlier ones would explain more fully is taken as unlinked
_LEAST_VARIANCE = 1e-4  # of a response; keeps Newton's steps finite where rows are separated
_MOST_HIDDEN = 0.25  # of a row's information, by its gaps; past ⅓ Newton's steps would overshoot
_MOST_ECHO = 0.4  # of a missing cell's precision, by the others; likewise


@kernel(fastmath=True)
def differentiate(
    nodes: Indices,
    rows: Rows,
    start: int,
    stop: int,
    beliefs: Beliefs | None,
    layout: Layout,
    theta: Floats,
    curved: Mask,
    gradient: Floats,
    information: Floats,
    residuals: Singles,
) -> None:
    """Add a range of rows to each node's gradient and, if it is `curved`, to its information.

    A matrix that has room for fewer coefficients than the node has covers the terms and shapes.
    `residuals`, unless it is empty, gets a row of w (z − E[z]) for each of `nodes`. A complete
    table has no `beliefs`, which spares it half of the compilation.
    """
    _, sizes, scores, shapes, terms, weights, _, responses = rows
    starts, _, corners = layout
    q, bends = len(terms), shapes.shape[1]
    for position in range(len(nodes)):
        node = nodes[position]
        first, d, k = starts[node], starts[node + 1] - starts[node] - bends, sizes[node]
        size = int(np.sqrt(corners[node + 1] - corners[node]) + 0.5) if curved[node] else 0
        used, z, shape = max(size - bends, 0), scores[node], np.zeros(k)
        for c in range(bends):
            for level in range(k):
                shape[level] += theta[first + q + c] * shapes[node, c, level]
        # Sums over the rows, among the predictors and the levels' indicators.
        excess, sums = np.zeros(k), np.zeros((used + k + 2, used + k + 2))
        rivalry = np.zeros((k, k))
        for top in range(start, stop, _STRIP):
            count = min(_STRIP, stop - top)
            y, w, residual = responses[node, top:], np.empty(count), np.empty(count, np.float32)
            for r in range(count):
                w[r] = weights[top + r] * (y[r] >= 0)
            Z, field = _predictors(node, top, count, rows, layout, theta)
            if beliefs is not None and len(beliefs[1]):
                places = slice(first + q + bends, starts[node + 1])
                own = layout[1][places], beliefs[5][places]
                slopes = gradient[first + q + bends :]
                p, mean, kept = _sum_out(
                    top - start, beliefs, len(sizes), own, shape, z, field, w, slopes
                )
            else:
                (p, mean), kept = _chances(shape, z, field), w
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
                _curve(Z, used, p, z, mean, kept, sums, rivalry)
        for c in range(bends):
            for level in range(k):
                gradient[first + q + c] += shapes[node, c, level] * excess[level]
        if size:
            _assemble(sums, rivalry, shapes[node], q, information[corners[node] :])


@kernel(inline="always")
def _predictors(
    node: int, top: int, count: int, rows: Rows, layout: Layout, theta: Floats
) -> tuple[Singles, Singles]:
    """Return a strip's predictors, with missing cells at their means, and its field.

    A spare row for each level follows the predictors.
    """
    columns, sizes, scores, shapes, terms, _, expected, _ = rows
    starts, partner, _ = layout
    q, bends = len(terms), shapes.shape[1]
    first, d = starts[node], starts[node + 1] - starts[node] - bends
    Z, field = np.empty((d + sizes[node], count), np.float32), np.empty(count, np.float32)
    for r in range(count):
        field[r] = 0
    for a in range(d):
        x, place = Z[a], first + a + bends * (a >= q)
        j, coefficient = partner[place], np.float32(theta[place])
        if a < q:
            for r in range(count):
                x[r] = terms[a, top + r]
        elif top < expected.shape[1]:
            known = expected[j, top:]
            for r in range(count):
                x[r] = known[r]
        else:
            codes, low = columns[j, top:], np.float32(scores[j, 0])
            step = np.float32(scores[j, 1] - scores[j, 0])
            for r in range(count):
                x[r] = low + step * np.float32(codes[r])
        for r in range(count):
            field[r] += coefficient * x[r]
    return Z, field


@kernel(**INNER)
def _chances(shape: Floats, z: Floats, field: Singles) -> tuple[Floats, Floats]:
    """Return the levels' probabilities under each field, and E[z]."""
    k, count = len(shape), len(field)
    p, most, total, mean = np.empty((k, count)), np.empty(count), np.empty(count), np.empty(count)
    for r in range(count):
        most[r], total[r], mean[r] = -1e30, 0, 0
    for level in range(k):
        logit, own, score = p[level], shape[level], z[level]
        for r in range(count):
            logit[r] = own + score * field[r]
            most[r] = max(most[r], logit[r])
    for level in range(k):
        chance = p[level]
        for r in range(count):
            chance[r] = quick_exp(chance[r] - most[r])
            total[r] += chance[r]
    for r in range(count):
        total[r] = 1 / total[r]
    for level in range(k):
        chance, score = p[level], z[level]
        for r in range(count):
            chance[r] *= total[r]
            mean[r] += chance[r] * score
    return p, mean


@kernel(inline="always")
def _curve(
    Z: Singles,
    used: int,
    p: Floats,
    z: Floats,
    mean: Floats,
    w: Floats,
    sums: Floats,
    rivalry: Floats,
) -> None:
    """Add a strip's covariances: of z × predictor with the like and with the indicators to `sums`,
    and among the indicators to `rivalry`. This spoils `Z`.
    """
    k, count = p.shape
    root = np.zeros(count)
    for level in range(k):
        chance, score = p[level], z[level]
        for r in range(count):
            root[r] += chance[r] * (score - mean[r]) * (score - mean[r])
    for r in range(count):
        root[r] = np.sqrt(w[r] * (root[r] + _LEAST_VARIANCE)) + 1e-15
    for level in range(k):
        chance, score, row = p[level], z[level], Z[used + level]
        for r in range(count):
            row[r] = w[r] * chance[r] * (score - mean[r]) / root[r]
        for other in range(level):
            rival, total = p[other], 0.0
            for r in range(count):
                total += w[r] * chance[r] * rival[r]
            rivalry[level, other] -= total
            rivalry[other, level] -= total
            rivalry[level, level] += total
            rivalry[other, other] += total
    for a in range(used):
        x = Z[a]
        for r in range(count):
            x[r] *= np.float32(root[r])
    add_products(Z, used + k, sums)


@kernel(inline="always")
def _assemble(sums: Floats, rivalry: Floats, shapes: Floats, q: int, matrix: Floats) -> None:
    """Add those sums to a flat `matrix` over the terms, the shapes and the partners."""
    used, bends, k = len(sums) - len(rivalry) - 2, len(shapes), len(rivalry)
    size, shaped = used + bends, np.zeros((used + k, bends))
    for a in range(used + k):
        for level in range(k):
            across = sums[used + level, a] if a < used else rivalry[a - used, level]
            for c in range(bends):
                shaped[a, c] += across * shapes[c, level]
    for a in range(used):
        row = a + bends * (a >= q)
        for b in range(used):
            matrix[row * size + b + bends * (b >= q)] += sums[max(a, b), min(a, b)]
        for c in range(bends):
            matrix[row * size + q + c] += shaped[a, c]
            matrix[(q + c) * size + row] += shaped[a, c]
    for c in range(bends):
        for other in range(bends):
            for level in range(k):
                matrix[(q + c) * size + q + other] += shapes[c, level] * shaped[used + level, other]
    for a in range(size):
        matrix[a * size + a] *= 1 + 1e-6  # covers the rounding of single precision


@kernel(**INNER)
def _sum_out(
    offset: int,
    beliefs: Beliefs,
    n: int,
    own: tuple[Indices, Floats],
    shape: Floats,
    z: Floats,
    field: Singles,
    w: Floats,
    slopes: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Return `_chances` in expectation over the missing cells, and the weights of the curvature.

    The gradient is then that of a complete row, given what is observed; the `slopes` of missing
    partners get their covariance with the residual. The field takes the two values that match its
    first three moments, which is exact for normal variables, and for one binary partner.
    """
    firsts, nodes, moments, corners, covariances, _ = beliefs
    (partners, couplings), count, place = own, len(field), np.empty(n, np.intp)
    for i in range(n):
        place[i] = -1
    for a in range(len(couplings)):
        place[partners[a]] = a
    leans, cells = np.zeros((len(couplings), count)), np.empty(n, np.intp)
    spreads, thirds = np.empty(count), np.empty(count)
    for r in range(count):
        spreads[r], thirds[r] = 1e-4, 0
        first, corner, found = firsts[offset + r], corners[offset + r], 0
        gaps, linked = firsts[offset + r + 1] - first, corners[offset + r + 1] > corner
        for cell in range(gaps if w[r] else 0):
            cells[found] = cell
            found += place[nodes[first + cell]] >= 0
        for g in range(found):
            cell = first + cells[g]
            a, row = place[nodes[cell]], corner + cells[g] * gaps
            lean = couplings[a] * moments[cell, 0]  # the partner's covariance with the field
            for h in range(found if linked else 0):
                lean += covariances[row + cells[h]] * couplings[place[nodes[first + cells[h]]]]
            leans[a, r] = lean
            spreads[r] += couplings[a] * lean
            thirds[r] += couplings[a] ** 3 * moments[cell, 1]

    low, high, upper = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count)
    for r in range(count):
        middle = thirds[r] / spreads[r] / 2
        half = np.sqrt(spreads[r] + middle * middle)
        low[r], high[r] = field[r] + middle - half, field[r] + middle + half
        upper[r] = (1 - middle / half) / 2
    (p, mean), (p_high, mean_high) = _chances(shape, z, low), _chances(shape, z, high)
    for level in range(len(p)):
        chance, other = p[level], p_high[level]
        for r in range(count):
            chance[r] += upper[r] * (other[r] - chance[r])
    kept, rates = np.empty(count), np.empty(count)
    for r in range(count):
        rate = (mean_high[r] - mean[r]) / (high[r] - low[r])
        mean[r] += upper[r] * (mean_high[r] - mean[r])
        hidden = min(rate * spreads[r], _MOST_HIDDEN)
        kept[r], rates[r] = w[r] * (1 - hidden) / (1 + hidden), w[r] * rate
    for a in range(len(couplings)):
        lean_row, total = leans[a], 0.0
        for r in range(count):
            total += lean_row[r] * rates[r]
        slopes[a] -= total
    return p, mean, kept


@kernel(fastmath=True)
def believe(rows: Rows, start: int, beliefs: Beliefs, layout: Layout) -> None:
    """Write the `beliefs` in the missing cells of some rows, and update their `expected` z.

    They are the mean field's, with the echo of a cell through its missing partners to second order,
    and the linear response as their covariance. Both would be exact for normal variables.
    """
    columns, sizes, scores, shapes, terms, _, expected, _ = rows
    firsts, nodes, moments, corners, covariances, shared = beliefs
    starts, partner, _ = layout
    (n, most), q, bends = scores.shape, len(terms), shapes.shape[1]
    shape, p, x, slots = np.zeros((n, most)), np.empty(most), np.empty(n), np.empty(n, np.intp)
    alone = np.empty(n)  # a cell's variance, were the others fixed
    for i in range(n):
        for c in range(bends):
            for level in range(sizes[i]):
                shape[i, level] += shared[starts[i] + q + c] * shapes[i, c, level]
    for r in range(len(firsts) - 1):
        row, first, count = start + r, firsts[r], 0
        for i in range(n):
            x[i], alone[i], slots[i] = expected[i, row], 0.0, -1
            if columns[i, row] < 0:
                slots[i], nodes[first + count] = count, i
                count += 1
        for turn in range(count * (_PASSES if count > 1 else 1)):
            cell, field, echo, top = first + turn % count, 0.0, 0.0, -1e30
            i = nodes[cell]
            for a in range(q):
                field += shared[starts[i] + a] * terms[a, row]
            for a in range(starts[i] + q + bends, starts[i + 1]):
                field += shared[a] * x[np.uintp(partner[a])]
                echo += shared[a] ** 2 * alone[np.uintp(partner[a])]
            echo = min(echo, _MOST_ECHO / alone[i]) if alone[i] else 0.0
            for level in range(sizes[i]):
                z = scores[i, level]
                p[level] = shape[i, level] + z * field + echo * (z - x[i]) ** 2 / 2
                top = max(top, p[level])
            total, mean, second, third = 0.0, 0.0, 0.0, 0.0
            for level in range(sizes[i]):
                p[level] = np.exp(p[level] - top)
                total, mean = total + p[level], mean + p[level] * scores[i, level]
            x[i] = expected[i, row] = mean / total
            for level in range(sizes[i]):
                deviation = scores[i, level] - x[i]
                second += p[level] * deviation**2
                third += p[level] * deviation**3
            alone[i] = second / (total + echo * second)
            moments[cell, 0], moments[cell, 1] = alone[i], third / total
        if corners[r + 1] > corners[r]:
            links = np.zeros((count, count))
            for cell in range(count):
                i = nodes[first + cell]
                for a in range(starts[i] + q + bends, starts[i + 1]):
                    if slots[partner[a]] >= 0:
                        links[cell, slots[partner[a]]] = shared[a]
            _respond(links, moments[first:, 0], covariances[corners[r] :])


@kernel(inline="always")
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
