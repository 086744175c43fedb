"""The exact maximum of the likelihood on a thin graph, and the choice of such a graph.

Chains never reach a row that stands far apart, such as one with every box ticked, yet among rare
columns a few of those make most of the correlations. Exact sums give such rows their due share.
"""

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import levels
from mnlearn.model.junction import CELLS, Junction
from mnlearn.model.refit.descent import descend
from mnlearn.model.refit.family import FIRM_PRIOR, Family

_WIDEST = 3000  # columns, whose products are held in full
_PARENTS = 11  # at most, in a chosen graph; each more doubles the work of a binary fit
_RIDGE = 0.1  # favours parents that correlate strongly with many columns
_TOLERANCE = 1e-4
_BATCH = 4096  # rows


def thin_graph(data: BinaryData) -> sparse.csr_array | None:
    """Return a thin graph that explains much of a complete table's correlations, if one fits.

    As in Prim's algorithm, the column that some clique predicts best joins next. Its parents are
    that clique, less the members that it needs least for their size. What is predicted is its
    correlations with all columns, since those outside the graph come only through the parents.
    """
    nodes = np.flatnonzero(levels.varied(data))
    n, sizes = len(nodes), data.sizes[nodes]
    if n < 2 or data.n > _WIDEST:
        return None
    _, means, products = _moments(data)
    covariance = (products - np.outer(means, means))[np.ix_(nodes, nodes)]
    scale = np.sqrt(covariance.diagonal())
    profiles = covariance / np.outer(scale, scale)
    alike = profiles @ profiles / linalg.eigvalsh(profiles)[-1] + _RIDGE * np.eye(n)
    graph, waiting = np.zeros((data.n, data.n)), np.ones(n, bool)
    explained, parents, bits = np.full(n, -np.inf), np.zeros((n, n), bool), np.log2(sizes)
    room, node = np.log2(CELLS / n) - bits, int((alike**2).sum(axis=0).argmax())
    for _ in range(n):
        clique = np.r_[np.flatnonzero(parents[node]), node]
        graph[nodes[node], nodes[clique[:-1]]], waiting[node] = 1, False
        precision = linalg.inv(alike[np.ix_(clique, clique)])
        slopes = precision @ alike[clique]
        losses = slopes**2 / precision.diagonal()[:, None]
        order = np.argsort(-losses / bits[clique, None], axis=0)
        kept = (bits[clique][order].cumsum(axis=0) <= room) & (np.c_[: len(clique)] < _PARENTS)
        kept = np.take_along_axis(kept, order.argsort(axis=0), axis=0)
        gains = (slopes * alike[clique] - losses * ~kept).sum(axis=0)
        better = np.flatnonzero(gains >= explained)
        explained[better], parents[better] = gains[better], False
        parents[np.ix_(better, clique)] = kept.T[better]
        node = int(np.where(waiting, explained, -np.inf).argmax())
    return sparse.csr_array(graph + graph.T)


def affordable(family: Family) -> bool:
    """Whether the rows are whole and unselected, and the columns few enough."""
    data = family.data
    return data.n <= _WIDEST and not family.min_sum and bool(data.spins.all())


def maximise(family: Family, junction: Junction) -> Floats:
    """Return θ."""
    data, first, second = family.data, family.first, family.second
    shares, _, products = _moments(data)
    present = levels.present(family.sizes)
    own = levels.totals(data.spins, shares, present.shape[1])

    def excess(couplings: sparse.csr_array, fields: Floats) -> tuple[float, Floats, Floats]:
        log_partition, chances, fitted = junction.moments(couplings, fields)
        weight = (couplings * products).sum() / 2 + levels.as_table(fields)[present] @ own[present]
        pairs = fitted[first, second] - products[first, second] if len(first) else np.zeros(0)
        return weight - log_partition, chances - own, pairs

    prior, rows = family.prior(FIRM_PRIOR), (data.spins, shares)
    return descend(family, excess, prior, rows, junction.cliques, _TOLERANCE)


def _moments(data: BinaryData) -> tuple[Floats, Floats, Floats]:
    """Return each row's share, and the means of the scores and of their products."""
    shares = np.ones(len(data.spins)) if data.weights is None else data.weights
    shares, means, products = shares / shares.sum(), np.zeros(data.n), np.zeros((data.n, data.n))
    for rows in gen_batches(len(shares), _BATCH):
        scores = levels.scores(data.spins[rows], data.sizes)
        means += shares[rows] @ scores
        products += scores.T * shares[rows] @ scores
    return shares, means, products
