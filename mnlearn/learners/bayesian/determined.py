"""Columns that the others nearly determine, as in sets of dummies or rows of a fixed sum.

Their couplings are useful only together, and large. Three things that suit other columns would hold
them down: halving the log-likelihood, signs from similarity, and a quadratic likelihood.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special
from scipy.sparse import csgraph

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners.bayesian.likelihood import Likelihood
from mnlearn.learners.bayesian.pairs import Pairs

HALF = 0.5  # the usual power, since the pseudo-likelihood counts each pair twice
_DETERMINED = 1 / 3  # the unexplained share under which the power rises; ½ spoils calibration
_TOGETHER = 2  # times the sum of a node's squared correlations, which a loose rule explains
_CONFIDENCE = 0.95  # of the upper bound on that share, so that few rows determine nothing by chance
_OWN_ERROR = 0.5  # of that on rows left out; the rest is blamed on the lack of shrinkage
_AMPLE = 4  # rows a column, with which least squares on all columns sees the short rules too
_SHORT = 8  # the most predictors in a short rule
_CELLS = 1 << 19  # of candidate predictors held at once
_ROUNDING = 1e-5  # times √n, bounds what single precision does to the covariance's eigenvalues
_MOST_TRUST = 0.95  # in a partial correlation; where that is 0, rounding would decide the sign
_FACTORS = np.geomspace(1, 4, 29)  # that are tried, in steps of 5 %
_SPREAD = 1.0  # of the normal prior on a factor's logarithm
_LEAST_REST = 0.05  # of 1 − leverage, for a row that alone decides a coefficient
_FULL = 10  # rows expected in a pair's rarest cell, with which it need not be looked at
_LOOSE = 2  # imagined edges that are no strict rules


class Rules(NamedTuple):
    """The `power` of each node's likelihood, and the nodes that follow only a `loose` rule."""

    power: Floats
    loose: Mask

    @property
    def firm(self) -> Mask:
        """The nodes that the others determine."""
        return self.power > HALF


def determination(
    likelihood: Likelihood, covariance: Singles, similarity: Singles, allowed: Mask
) -> Rules:
    """Find the nodes that follow a rule.

    A pair's two regressions repeat each other only as far as their responses are left uncertain,
    so the power rises from ½ to 1 as the others determine a node. Least squares judges that, since
    a cautious fit would never find the joint solution. Between determined nodes, `similarity` gives
    way, in place, to the partial correlation: two dummies of a set are alike, yet exclude each
    other. This costs n³ once, and m n² where it finds such nodes.
    """
    free, power = np.flatnonzero(allowed.any(axis=1)), np.full(len(allowed), HALF)
    loose = np.zeros(len(allowed), bool)
    if not (likelihood.sizes[free] == 2).any():
        return Rules(power, loose)
    # A row that lacks a column puts its rule to no test, nor does a visit where it stays as it was.
    fresh = likelihood.evidence.inflation / likelihood.evidence.column_effects(free)
    rows = likelihood.seen[free] * fresh
    root, unexplained = _least_squares(likelihood, covariance, free, rows, fresh)
    if few := np.median(rows) < _AMPLE * len(free):
        # A repeated row puts a rule to no new test.
        within, tests = covariance[np.ix_(free, free)], likelihood.weights.clip(0, 1).sum()
        parts = np.array_split(np.arange(len(free)), within.size // _CELLS + 1)
        short = np.hstack([_short(within, part, rows[part].clip(0, tests)) for part in parts])
        unexplained = np.minimum(unexplained, short)
    # Least squares has used every column, so it says nothing of a node with a forbidden partner.
    judged = allowed.sum(axis=1)[free] == len(free) - 1
    judged &= likelihood.sizes[free] == 2  # with more levels, a well-predicted one stays uncertain
    found = judged & (unexplained < _DETERMINED)
    nodes, overlap = free[found], unexplained[found] / _DETERMINED
    power[nodes] = 1 / (1 + overlap)
    if few:  # each bound is then loose, and nodes that it misses would unbalance their sets
        power[free[judged]] = power[free[judged]].clip(np.median(power[free]))

    unit = (root[found] / np.linalg.norm(root[found], axis=1, keepdims=True)).astype(np.float32)
    trust, block = (_MOST_TRUST * (1 - overlap) ** 2).astype(np.float32), np.ix_(nodes, nodes)
    similarity[block] -= np.minimum.outer(trust, trust) * (unit @ unit.T + similarity[block])
    # In a looser rule too, the columns explain far more together than one by one.
    inverse = 1 / covariance.diagonal()[free].clip(_ROUNDING)
    singly = covariance[np.ix_(free, free)] ** 2 @ inverse * inverse - 1
    loose[free] = judged & (power[free] == HALF) & (1 - unexplained > _TOGETHER * singly)
    return Rules(power, loose)


def _least_squares(
    likelihood: Likelihood, covariance: Singles, free: Indices, rows: Floats, fresh: Floats
) -> tuple[Floats, Floats]:
    """Return a root of the `free` nodes' precision, and a bound on each one's unexplained share."""
    matrix, ridge = covariance[np.ix_(free, free)].astype(float), _ROUNDING * np.sqrt(len(free))
    variance = matrix.diagonal().clip(_ROUNDING)
    np.fill_diagonal(matrix, variance + ridge)
    root = linalg.lapack.dtrtri(linalg.cholesky(matrix.T, overwrite_a=True), overwrite_c=True)[0]
    precision = np.einsum("ij,ij->i", root, root)  # one over each residual variance
    spare = (rows - (1 - ridge * precision).sum()).clip(1)  # the rows less the rank
    bound = rows / (variance * precision * special.chdtri(spare, _CONFIDENCE))
    if (low := bound < _DETERMINED).any():
        left_out = _OWN_ERROR * _left_out_errors(likelihood, free, root, low) / variance[low]
        # Independent columns would break a node's rule in about this many rows. So it holds by
        # chance with e to the minus that, and there are under (2en / k)^k rules among k columns.
        squares = ((root[low] @ root.T / precision[low, None]) ** 2).clip(max=1)  # of the slopes
        breaks = likelihood.weights.sum() / 4 * fresh[low] * (squares @ variance)
        k = (squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1)).clip(3)
        rules = k * (1 + np.log(2 * likelihood.n / k))
        bound[low] = np.where(breaks > rules, bound[low].clip(left_out), 1)
    return root, bound


def _short(covariance: Singles, nodes: Indices, rows: Floats) -> Floats:
    """Return the share of each node that a few others leave unexplained, by forward selection.

    A rule counts if it holds after each predictor has paid 2 ln n in deviance, which the best of n
    gains by chance, and if independent columns would break it often enough; see `_least_squares`.
    """
    each, variance, price = np.arange(len(nodes)), covariance.diagonal(), np.log(len(covariance))
    shared, left = covariance[nodes], np.tile(variance, (len(nodes), 1))
    basis = np.zeros((len(nodes), _SHORT, len(covariance)), np.float32)
    chosen, (best, result) = np.empty((len(nodes), _SHORT), np.intp), np.ones((2, len(nodes)))
    for k in range(_SHORT):
        gains = shared**2 / (left.clip(0) + 100 * _ROUNDING)
        gains[each, nodes] = -1
        chosen[:, k] = new = gains.argmax(axis=1)
        column = covariance[new] - np.einsum("ik,ikj->ij", basis[each, :k, new], basis[:, :k])
        basis[:, k] = column = column / np.sqrt(left[each, new, None].clip(0) + _ROUNDING)
        shared -= column * column[each, nodes, None]
        left -= column**2
        share = (left[each, nodes].clip(0) + _ROUNDING) / (variance[nodes] + _ROUNDING)
        paid = share * np.exp((2 * (k + 1) * price / rows).clip(max=20))
        low = np.flatnonzero(paid < best.clip(0, _DETERMINED))
        used = chosen[low, : k + 1]
        among = covariance[used[:, None], used[..., None]] + _ROUNDING * np.eye(k + 1)
        slopes = np.linalg.solve(among, covariance[nodes[low, None], used, None])[..., 0]
        breaks = rows[low] / 4 * (variance[nodes[low]] + (slopes**2 * variance[used]).sum(axis=1))
        low = low[breaks > max(k + 2, 3) * price]
        best[low], result[low] = paid[low], (share * (rows / (rows - k - 2).clip(1)) ** 2)[low]
    return np.minimum(result, best)


def _left_out_errors(likelihood: Likelihood, free: Indices, root: Floats, found: Mask) -> Floats:
    """Return the mean squared error of least squares on each `found` node, on rows left out.

    `root @ root.T` is the precision of the `free` nodes. Repeats of a few rows, such as the empty
    ones of a sparse table, can make a fit through all the others look exact; this does not.
    """
    weights, of_terms, own = likelihood.weights, likelihood.leverages, root[found]
    precision, errors = np.einsum("ij,ij->i", own, own)[:, None], np.zeros(len(own))
    for rows, block in likelihood.residual_blocks():
        whitened = root.T @ block[free]
        squares = (own @ whitened / precision) ** 2
        leverage = (whitened**2).sum(axis=0) + of_terms[rows] - precision * squares
        rest = np.maximum(1 - leverage / weights[rows].clip(1), _ROUNDING)
        errors += (squares / rest**2).sum(axis=1)
    return errors


def stretches(
    likelihood: Likelihood, pairs: Pairs, theta: Floats, ridge: Floats, ties: Mask
) -> Floats:
    """Return the factor on each pair's coupling that best predicts each row from the others.

    Where rows are separated the likelihood rises without end, but its quadratic peaks just ahead,
    and the learned prior follows that. Nodes joined by `ties` share a factor, which keeps the
    balance among their couplings. A pair across such groups keeps its coupling.
    """
    if not ties.any():
        return np.ones(len(pairs))
    ends = pairs.first[ties], pairs.second[ties]
    graph = sparse.coo_array((np.ones(ties.sum()), ends), shape=(pairs.n, pairs.n))
    count, group = csgraph.connected_components(graph, directed=False)
    losses = np.zeros((count, len(_FACTORS)))
    for node in np.union1d(*ends):
        margin, weights = _left_out(likelihood, pairs, node, theta, ridge)
        losses[group[node]] += np.logaddexp(0, -2 * np.outer(_FACTORS, margin)) @ weights
    losses /= np.bincount(group)[:, None]
    best = _FACTORS[(losses + (np.log(_FACTORS) / _SPREAD) ** 2 / 2).argmin(axis=1)]
    return np.where(group[pairs.first] == group[pairs.second], best[group[pairs.first]], 1.0)


def strictness(
    likelihood: Likelihood, pairs: Pairs, mean: Floats, precision: Floats, edges: Mask
) -> Floats:
    """Return the probability that each of the `edges` is a strict rule, as between two dummies.

    Such a pair leaves a cell of its 2 × 2 table empty. So does a loose one now and then: it expects
    precision / 16 rows there. The share of strict ones is learned from all the edges.
    """
    binary = likelihood.sizes == 2
    edges = edges & binary[pairs.first] & binary[pairs.second]
    empty = np.flatnonzero(edges & (precision < 16 * _FULL))
    if len(empty):
        values = likelihood.two_valued(slice(None))
        low, high = (np.packbits(values == side, axis=1) for side in (-1, 1))
        first, second, along = pairs.first[empty], pairs.second[empty], mean[empty, None] > 0
        filled = [
            (own[first] & np.where(along, other[second], own[second])).any(axis=1)
            for own, other in ((low, high), (high, low))
        ]
        empty = empty[~np.all(filled, axis=0)]
    strict, chance, share = np.zeros(len(pairs)), np.exp(-precision[empty] / 16), 0.5
    for _ in range(30 if len(empty) else 0):
        strict[empty] = share / (share + (1 - share) * chance)
        share = strict.sum() / (edges.sum() + _LOOSE)
    return strict


def _left_out(
    likelihood: Likelihood, pairs: Pairs, node: int, theta: Floats, ridge: Floats
) -> tuple[Floats, Floats]:
    """Return each row's response × field, one Newton step after leaving it out, and its weight."""
    responses, terms = likelihood.two_valued(node), likelihood.terms
    terms = np.pad(terms, [(0, len(likelihood.ridge) - len(terms)), (0, 0)])  # it has no shape
    own, seen = slice(*pairs.starts[node : node + 2]), responses != 0
    partners, weights = pairs.partner[own][len(terms) :], likelihood.weights[seen]
    Z = np.vstack([terms[:, seen], likelihood.deviations(partners, seen)])
    margin = responses[seen] * (theta[own] @ Z)
    fitted = np.tanh(margin)
    curvature = (Z * (weights * (1 - fitted**2))) @ Z.T + np.diag(ridge[own])
    variance = np.einsum("kr,kr->r", Z, np.linalg.inv(curvature) @ Z)
    rest = np.maximum(1 - variance * (1 - fitted**2), _LEAST_REST)
    margin -= 2 * variance * (1 - fitted) / rest  # the row leaves both ends of every pair
    return margin, weights
