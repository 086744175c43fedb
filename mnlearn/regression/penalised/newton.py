"""Regressions on a few covariates each, by proximal Newton steps in double precision.

Each minimises Σ_r mass_r φ(y_r w·x_r) + Σ_a penalty_a |w_a|, with the loss φ of `Nodewise`.
Rows that agree on those covariates are merged first, which leaves few. Each step's quadratic
model is minimised exactly by an active-set method, since coordinate descent crawls on rare and
collinear columns. glmnet's iteration shares the derivatives, and so has to share this file.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.jit import kernel, quick_exp
from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins
from mnlearn.regression.columns import ANY_ORDER
from mnlearn.regression.penalised.covariates import OBSERVED, Predictors

# Distinct rows: covariates (k, p) led by a constant, the unit that they are in, response, weight.
Patterns = tuple[Spins, float, Floats, Floats]
Order = tuple[Indices, Indices]  # each column's rank of entry, and the working set's columns
Labels = NDArray[np.uint32]

TOLERANCE = 1e-9  # on the optimality conditions of the mean loss
MAX_STEPS, MAX_SWEEPS = 200, 2000  # Newton steps, and glmnet's sweeps in each, before giving up
ARMIJO = 1e-4  # the customary share of the predicted decrease that a step must achieve
LONGEST_MOVE = 8.0  # of a weight in one step; where the loss is flat, Newton's would be vast
TILE = 2**18  # multiplications in one piece of the Hessian: too few for BLAS to start threads

inner = partial(kernel, no_cpython_wrapper=True)  # quicker to compile


@kernel()
def fit_working_sets(
    data: tuple[Spins, Predictors, Floats, Floats, Mask],
    exponential: bool,
    fits: tuple[Indices, Floats, Floats, Floats, Floats, Mask],
    rows: Indices,
    working: Mask,
    residuals: Singles,
    glmnet: tuple[Indices, Floats],
) -> None:
    """Solve some `rows` of the fits on their `working` covariates.

    `residuals` receives, for each, the mean loss's derivative by every row's linear predictor.
    Unless empty, `glmnet` asks for that method, with each fit's order of entry and tolerance.
    """
    columns, covariates, weights, means, gaps = data
    nodes, factor, coef, alpha, loss, converged = fits
    (ranks, tolerances), members = glmnet, np.empty(len(columns), np.intp)
    for place, b in enumerate(rows):
        members[0], k = nodes[b], 1
        for j in range(len(columns)):
            if working[b, j] and j != nodes[b]:
                members[k], k = j, k + 1
        w, penalty, centres = np.empty(k), np.empty(k), np.empty(k)
        for a in range(k):
            j = members[a]
            w[a], centres[a] = coef[b, j], means[j]
            penalty[a] = np.inf if factor[b, j] == np.inf else alpha[b] * factor[b, j]
        values, steps = _gather(columns, covariates, members[:k]), covariates.steps
        group, first = _group_rows(values, steps, gaps, members[:k])
        patterns, size = _patterns(values, steps, weights, group, first)
        slope = np.empty(len(first))
        if not len(tolerances):
            loss[b], converged[b] = _minimise(patterns, exponential, penalty, w, slope)
        else:
            order, limit = (ranks[b], members), tolerances[b]
            loss[b], converged[b] = _reweight(patterns, centres, penalty, w, slope, order, limit)
        for a in range(k):
            coef[b, members[a]] = w[a]
        share = 1.0 / size
        for r in range(len(group)):
            residuals[place, r] = share * weights[r] * slope[group[r]]


@inner()
def _gather(columns: Spins, covariates: Predictors, members: Indices) -> Spins:
    """Return the response, which is the first of `members`, and the others as its covariates."""
    shared, _, fields, pulls, means = covariates
    values, response = np.empty((len(members), columns.shape[1]), np.int8), columns[members[0]]
    for a, j in enumerate(members):
        source, row = shared[j] if a else response, values[a]
        for r in range(len(row)):
            row[r] = source[r]
        if a and len(pulls) and pulls[members[0], j]:
            for r in range(len(row)):
                if fields[j, r] != OBSERVED:
                    row[r] = means[fields[j, r] - pulls[members[0], j] * response[r]]
    return values


@inner()
def _group_rows(values: Spins, steps: int, gaps: Mask, members: Indices) -> tuple[Labels, Labels]:
    """Return each row's pattern of `values`, and a row that shows each pattern."""
    m = values.shape[1]
    group, first = np.zeros(m, np.uint32), np.zeros(m, np.uint32)
    count, a = 1, 0
    while a < len(members) and 2 * count <= m:
        codes = count  # append as many digits as a table of labels has room for
        while a < len(members) and codes <= 2 * m:
            row, top, graded = values[a], steps if a else 1, gaps[members[a]]
            base = np.uint32(2 * top + 1 if graded else 2)
            for r in range(m):
                digit = np.uint32(row[r] + top) if graded else np.uint32(row[r] > 0)
                group[r] = group[r] * base + digit
            codes, a = codes * int(base), a + 1
        label, count = np.zeros(codes, np.uint32), 0
        for r in range(m):
            if label[group[r]] == 0:
                first[count] = r
                count += 1
                label[group[r]] = count
            group[r] = label[group[r]] - 1
    if 2 * count > m:  # merging would not pay
        for r in range(m):
            group[r] = first[r] = r
        count = m
    return group, first[:count]


@inner()
def _patterns(
    values: Spins, steps: int, weights: Floats, group: Labels, first: Labels
) -> tuple[Patterns, float]:
    """Return the merged rows, with weights that sum to 1, and the weight that they had."""
    design, p = values, len(first)
    if p < len(group):
        design = np.empty((len(values), p), np.int8)
        for a in range(len(values)):
            for r in range(p):
                design[a, r] = values[a, first[r]]
    response, mass, size = np.empty(p), np.zeros(p), 1e-300
    for r in range(len(group)):
        mass[group[r]] += weights[r]
    for r in range(p):
        response[r], design[0, r] = design[0, r], steps
        size += mass[r] * abs(response[r])
    for r in range(p):
        mass[r] *= abs(response[r]) / size
    return (design, 1 / steps, response, mass), size


@inner(inline="always")
def _minimise(
    patterns: Patterns, exponential: bool, penalty: Floats, w: Floats, slope: Floats
) -> tuple[float, bool]:
    """Move `w` to the optimum; return the loss there and whether it was reached."""
    k, curvature = len(w), np.empty(len(slope))
    gradient, hessian, trial = np.empty(k), np.empty((k, k)), np.empty(k)
    loss = _evaluate(patterns, exponential, w, slope, curvature, gradient)
    last_error = 0.0
    for _ in range(MAX_STEPS):
        error = _violation(gradient, penalty, w)
        if error <= TOLERANCE:
            return loss, True
        if error > min(1e-5, 0.01 * last_error):  # near the optimum, reuse the last Hessian
            _fill_hessian(patterns, curvature, hessian)
        last_error = error
        target = _minimise_quadratic(hessian, gradient, penalty, w)
        step, predicted = 1.0, _penalty_change(penalty, w, target)
        for a in range(k):
            predicted += gradient[a] * (target[a] - w[a])
            step = min(step, LONGEST_MOVE / abs(target[a] - w[a]))
        for _ in range(40):  # Armijo's backtracking, with slack for rounding
            for a in range(k):
                trial[a] = w[a] + step * (target[a] - w[a])
            new_loss = _evaluate(patterns, exponential, trial, slope, curvature, gradient)
            gain = loss - new_loss - _penalty_change(penalty, w, trial)
            if gain >= -ARMIJO * step * predicted - 1e-12:
                break
            step /= 2
        loss = new_loss
        for a in range(k):
            w[a] = trial[a]
    return loss, False


@inner()
def _violation(gradient: Floats, penalty: Floats, w: Floats) -> float:
    """Return how far `w` is from meeting the optimality conditions."""
    error = 0.0
    for a in range(len(w)):
        if w[a] == 0.0:
            error = max(error, abs(gradient[a]) - penalty[a])
        elif penalty[a] < np.inf:
            error = max(error, abs(gradient[a] + np.copysign(penalty[a], w[a])))
    return error


@inner()
def _penalty_change(penalty: Floats, old: Floats, new: Floats) -> float:
    change = 0.0
    for a in range(len(old)):
        if new[a] != old[a]:
            change += penalty[a] * (abs(new[a]) - abs(old[a]))
    return change


@inner(fastmath=ANY_ORDER, inline="always")
def _log1p(x: float) -> float:
    """ln(1 + x) for x in [0, 1], as the series of 2 artanh(x / (2 + x))."""
    ratio = x / (2.0 + x)
    square, series = ratio * ratio, 0.0
    for term in range(11):
        series = series * square + 2 / (21 - 2 * term)
    return ratio * series


@inner(fastmath=ANY_ORDER)
def _evaluate(
    patterns: Patterns,
    exponential: bool,
    w: Floats,
    slope: Floats,
    curvature: Floats,
    gradient: Floats,
) -> float:
    """Return the loss at `w`; fill in its gradient, and each pattern's two derivatives."""
    design, unit, response, mass = patterns
    k, p = design.shape
    predictor, loss = np.zeros(p), 0.0
    for a in range(k):
        spins, weight = design[a], w[a] * unit
        for r in range(p if weight != 0.0 else 0):
            predictor[r] += weight * spins[r]
    if exponential:
        for r in range(p):
            value = quick_exp(-response[r] * predictor[r])
            loss += mass[r] * value
            slope[r], curvature[r] = -response[r] * value, value
    else:
        for r in range(p):  # two short loops overlap better in the processor than one long one
            curvature[r] = quick_exp(-abs(predictor[r]))
        for r in range(p):
            margin, odds = response[r] * predictor[r], curvature[r]
            likelier = 1.0 / (1.0 + odds)
            loss += mass[r] * (_log1p(odds) + 0.5 * (abs(margin) - margin))
            slope[r] = -response[r] * likelier * (odds if margin > 0.0 else 1.0)
            curvature[r] = odds * likelier * likelier
    for a in range(k):
        spins, total = design[a], 0.0
        for r in range(p):
            total += mass[r] * slope[r] * spins[r]
        gradient[a] = total * unit
    return loss


@inner(fastmath=ANY_ORDER)
def _fill_hessian(patterns: Patterns, curvature: Floats, hessian: Floats) -> None:
    """Compute the Hessian, with a ridge that keeps it definite and does not move the optimum."""
    design, unit, _, mass = patterns
    k, p = design.shape
    width = min(p, max(64, min(256, TILE // (k * k) // 32 * 32)))
    tile, root, product = np.empty((k, width)), np.empty(width), np.empty((k, k))
    for start in range(0, p, width):
        length, weight, second = min(width, p - start), mass[start:], curvature[start:]
        for r in range(length):
            root[r] = unit * np.sqrt(weight[r] * second[r])
        for a in range(k):
            spins = design[a, start:]
            for r in range(length):
                tile[a, r] = root[r] * spins[r]
            for r in range(length, width):
                tile[a, r] = 0.0
        np.dot(tile, tile.T, product)
        for a in range(k):
            for b in range(k):
                hessian[a, b] = product[a, b] + (hessian[a, b] if start else 0.0)
    ridge = 1e-11 * hessian[0, 0] + 1e-18
    for a in range(k):
        hessian[a, a] += ridge


@inner()
def _minimise_quadratic(hessian: Floats, gradient: Floats, penalty: Floats, w: Floats) -> Floats:
    """Return the minimum of the penalised quadratic model around `w`.

    Solve on the active coefficients with their signs fixed. If one would cross zero, stop there
    and drop it; otherwise activate the one that most violates its optimality condition.
    """
    k, count = len(w), 0
    x, slope, sign, move = np.empty(k), np.empty(k), np.zeros(k), np.empty(k)
    active, cholesky = np.empty(k, np.intp), np.empty((k, k))
    for a in range(k):
        x[a], slope[a] = w[a], gradient[a]
        if w[a] != 0.0 and penalty[a] < np.inf:
            sign[a], active[count], count = np.copysign(1.0, w[a]), a, count + 1
            _append(cholesky, hessian, active[:count])
    for _ in range(20 * k):
        for i in range(count):
            move[i] = -slope[active[i]] - penalty[active[i]] * sign[active[i]]
        _solve(cholesky, move[:count])
        step, leaving = 1.0, count
        for i in range(count):
            a = active[i]
            if penalty[a] > 0.0 and sign[a] * (x[a] + step * move[i]) < 0.0:
                step, leaving = -x[a] / move[i], i
        for i in range(count):
            row, change = hessian[active[i]], step * move[i]
            x[active[i]] += change
            for a in range(k):
                slope[a] += change * row[a]
        if leaving < count:
            x[active[leaving]] = sign[active[leaving]] = 0.0
            count -= 1
            for i in range(leaving, count):  # the factor's earlier rows still hold
                active[i] = active[i + 1]
                _append(cholesky, hessian, active[: i + 1])
            continue
        worst, entering = 0.0, -1
        for a in range(k):  # of columns that tie, as copies do, the first enters
            if sign[a] == 0.0 and abs(slope[a]) - penalty[a] > worst + TOLERANCE / 4:
                worst, entering = abs(slope[a]) - penalty[a], a
        if entering < 0:
            break
        sign[entering] = np.copysign(1.0, -slope[entering])
        active[count], count = entering, count + 1
        _append(cholesky, hessian, active[:count])
    return x


@inner(fastmath=ANY_ORDER)
def _append(cholesky: Floats, hessian: Floats, active: Indices) -> None:
    """Extend the lower Cholesky factor of the active Hessian by the last of `active`."""
    last = len(active) - 1
    row, source = cholesky[last], hessian[active[last]]
    for i in range(last + 1):
        total = source[active[i]]
        for j in range(i):
            total -= cholesky[i, j] * row[j]
        row[i] = total / cholesky[i, i] if i < last else np.sqrt(max(total, 1e-13 * hessian[0, 0]))


@inner(fastmath=ANY_ORDER)
def _solve(cholesky: Floats, vector: Floats) -> None:
    """Solve L Lᵀ x = `vector` in place."""
    for i in range(len(vector)):
        total = vector[i]
        for j in range(i):
            total -= cholesky[i, j] * vector[j]
        vector[i] = total / cholesky[i, i]
    for i in range(len(vector) - 1, -1, -1):
        value = vector[i] = vector[i] / cholesky[i, i]
        for j in range(i):
            vector[j] -= cholesky[i, j] * value


@inner(inline="always")
def _reweight(
    patterns: Patterns,
    means: Floats,
    penalty: Floats,
    w: Floats,
    slope: Floats,
    order: Order,
    tolerance: float,
) -> tuple[float, bool]:
    """`_minimise` as glmnet does it: full steps on centred covariates, until they are small.

    IsingFit's numbers depend on these very steps and this stopping rule, so the loops stay apart.
    """
    k, curvature = len(w), np.empty(len(slope))
    gradient, hessian, before, diagonal = np.empty(k), np.empty((k, k)), np.empty(k), np.empty(k)
    move, exponential = np.inf, np.bool_(False)  # a literal would compile `_evaluate` again
    for _ in range(MAX_STEPS // 2):
        loss = _evaluate(patterns, exponential, w, slope, curvature, gradient)
        if move < tolerance:
            return loss, True
        _fill_hessian(patterns, curvature, hessian)
        if not hessian[0, 0] > 1e-9:  # a step overshot until every row seemed certain
            break
        for a in range(k):
            before[a] = w[a]
            diagonal[a] = hessian[a, a] + means[a] * (means[a] * hessian[0, 0] - 2 * hessian[0, a])
        _descend(hessian, gradient, diagonal, means, penalty, w, order, tolerance)
        move, shift = 0.0, w[0] - before[0]
        for a in range(1, k):
            move = max(move, diagonal[a] * (w[a] - before[a]) * (w[a] - before[a]))
            shift += means[a] * (w[a] - before[a])
        move = max(move, hessian[0, 0] * shift * shift)
    return loss, False


@inner()
def _descend(
    hessian: Floats,
    gradient: Floats,
    diagonal: Floats,
    means: Floats,
    penalty: Floats,
    w: Floats,
    order: Order,
    tolerance: float,
) -> None:
    """Sweep all coordinates, then those that ever entered until they settle, and so on."""
    (rank, members), k = order, len(w)
    entered, count, everything = np.empty(k, np.intp), 0, True
    for a in range(1, k):
        if rank[members[a]]:
            entered[rank[members[a]] - 1], count = a, count + 1
    for _ in range(MAX_SWEEPS):
        move = 0.0
        for turn in range(k - 1 if everything else count):
            a = turn + 1 if everything else entered[turn]
            unshrunk = diagonal[a] * w[a] - gradient[a] + means[a] * gradient[0]
            new = np.copysign(max(abs(unshrunk) - penalty[a], 0.0), unshrunk) / diagonal[a]
            if new != w[a]:
                change = new - w[a]
                w[a], w[0] = new, w[0] - change * means[a]
                move = max(move, diagonal[a] * change * change)
                for c in range(k):
                    gradient[c] += change * (hessian[a, c] - means[a] * hessian[0, c])
                if not rank[members[a]]:
                    entered[count], count = a, count + 1
                    rank[members[a]] = count
        shift = -gradient[0] / hessian[0, 0]
        w[0] += shift
        for c in range(k):
            gradient[c] += shift * hessian[0, c]
        settled = max(move, hessian[0, 0] * shift * shift) < tolerance
        if settled and everything:
            return
        everything = settled
