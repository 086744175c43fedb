"""The layout of a connected network: edges pull by their weight, and all nodes repel.

The energy is Σ a d² over the edges minus Σ log d over all pairs, with a pull towards the middle
of each community and of the whole. Its minimum gives the overall shape; `untangle` does the rest.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse import csgraph

from mnlearn.analysis.modularity import partition
from mnlearn.common.parallel import one_thread
from mnlearn.common.types import Floats, Indices
from mnlearn.report.layout_annealing import MOST_UNTANGLED, SPACING, untangle

_POWER = 1.5  # of the weights, so that many weak edges do not outpull a few strong ones
_HEAVIEST = 2.5  # times a strong edge, so that one duplicated column does not take all the pull
_COHESION = 0.15  # of a node's mean pull: enough to gather a community, not to hide its shape
_STARTS = 6  # one from the graph's distances, the others random; the least energy wins
_PAIR_BUDGET = 3e8  # pairs of nodes visited, about two seconds
_BLOCK = 32  # nodes whose distances to all others fit the processor's cache
_ASPECT = 1.15  # a flatter layout is stretched towards this, to use the page
_MAX_ASPECT = 8  # a longer, thinner component is wound into a spiral
_PIVOTS = 50  # enough to fix two dimensions, at one shortest-path search each
_LONGEST = 1.0  # the lower quartile of the edges' lengths, at most


def embed(weights: sparse.csr_array, effort: float = 1.0) -> Floats:
    """Lay out a connected network. `effort` is its share of the work that one picture may take."""
    n = weights.shape[0]
    if n == 2:
        return np.array([[0.0, 0.0], [0.8 * _LONGEST, 0.0]])
    upper = sparse.triu(weights, format="coo")
    ends = np.column_stack([upper.row, upper.col]).astype(np.intp)
    sizes = (upper.data / np.quantile(upper.data, 0.95)).round(9).clip(1e-3, _HEAVIEST)
    pull = sizes**_POWER
    pull *= n / pull.sum()
    rng = np.random.default_rng(0)
    lengths = sparse.csr_array((sizes.clip(0.4, 1) ** -0.5, ends.T), (n, n))
    points = _flat(_pivot_scaling(lengths, rng))
    points /= np.median(_lengths(points, ends))
    length, thickness = np.ptp(points[:, 0]), np.ptp(points[:, 1]) + 1
    thin = length > _MAX_ASPECT * thickness
    community = np.zeros(n, np.intp)
    if n <= MOST_UNTANGLED and not thin:
        community = partition(weights.toarray(), [f"{k:04}" for k in range(n)]) - 1
    if thin:
        points = _coil(points, thickness + 0.2)
    else:
        steps = int(effort * _PAIR_BUDGET / (n * n / 2))
        others = _STARTS - 1 if n <= MOST_UNTANGLED else 0
        starts = [points, *(rng.normal(size=(n, 2)) for _ in range(others))]
        found = [_relax(start, ends, pull, community, min(steps, 300)) for start in starts]
        points = _flat(min(found, key=lambda pair: pair[0])[1])
        aspect = np.ptp(points[:, 0]) / max(np.ptp(points[:, 1]), 1e-9)
        points[:, 1] *= np.clip(aspect / _ASPECT, 1, 1.5)
    span, short = np.ptp(points, axis=0).max(), np.quantile(_lengths(points, ends), 0.25)
    scale = min((np.sqrt(n) - SPACING) / span, _LONGEST / short)
    if thin:
        scale = max(scale, 0.8 / short)
    elif n < 10:  # a few nodes may take more room, but not so much that the page shrinks them
        scale = max(scale, min(0.8 / short, 2.5 / span))
    points = (points - points.min(axis=0)) * scale
    if n > MOST_UNTANGLED or thin:
        return points
    return untangle(points, ends, sizes.clip(max=1.5), pull, community, effort)


def _relax(
    points: Floats, ends: Indices, pull: Floats, community: Indices, steps: int
) -> tuple[float, Floats]:
    """Return the least energy that `steps` reach from `points`, and its layout."""
    n, counts = len(points), np.bincount(community)
    if steps < 10:
        return 0.0, points
    springs = csgraph.laplacian(sparse.csr_array((pull, ends.T), (n, n)), symmetrized=True).tocsr()
    members = sparse.csr_array((np.ones(n), (community, np.arange(n))))
    cohesion = _COHESION * (len(counts) > 1)
    gravity = 1 / max(n, 8)  # keeps a weakly tied part within about √n of the rest

    def attraction(x: Floats) -> Floats:
        middles = (members @ x / counts[:, None])[community]
        return springs @ x + cohesion * (x - middles) + gravity * (x - x.mean(axis=0))

    matrix = attraction(np.eye(n)) if n <= 100 else None  # one product in place of many

    def energy(flat: Floats) -> tuple[float, Floats]:
        x = flat.reshape(n, 2)
        repulsion, slope = _repulsion(x)
        pulled = attraction(x) if matrix is None else matrix @ x
        return (x * pulled).sum() + repulsion / n, (2 * pulled + slope / n).ravel()

    points = points * np.sqrt(n / 4 / (points * attraction(points)).sum())
    options = {"maxfun": steps, "ftol": 1e-7}
    with one_thread():
        found = minimize(energy, points.ravel(), jac=True, method="L-BFGS-B", options=options)
    return round(found.fun, 4), found.x.reshape(n, 2)


def _repulsion(points: Floats) -> tuple[float, Floats]:
    """Return −Σ log d over all pairs, and its gradient."""
    padded = np.column_stack([points, np.ones(len(points))])
    norms = (points**2).sum(axis=1)
    # Products of these are the squared distances, and a trifle more that outweighs rounding.
    left = np.column_stack([padded, norms])
    right = np.vstack([-2 * points.T, norms + 1e-12 * (1 + norms.max()), padded[:, 2]])
    total, sums = 0.0, np.zeros_like(padded)  # of the other nodes' x, y and 1, each over d²
    for start in range(0, len(points), _BLOCK):
        block = slice(start, start + _BLOCK)
        squares = left[: block.stop] @ right[:, block]
        np.fill_diagonal(squares[block], 1.0)
        total -= np.log(squares[block]).sum() / 4  # pairs within the block come twice
        total -= np.log(squares[:start].reshape(8, -1).prod(axis=0)).sum() / 2  # fewer logarithms
        inverse = np.reciprocal(squares, out=squares)
        sums[block] += inverse.T @ padded[: block.stop]
        sums[:start] += inverse[:start] @ padded[block]
    return total, sums[:, :2] - sums[:, 2:] * points


def _lengths(points: Floats, ends: Indices) -> Floats:
    return np.hypot(*(points[ends[:, 0]] - points[ends[:, 1]]).T)


def _flat(points: Floats) -> Floats:
    """Turn a layout so that its long side lies flat, with the first node at the top left."""
    points = points - points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T
    return points * np.where(points[0] > 0, -1, 1)


def _coil(points: Floats, pitch: float) -> Floats:
    """Wind a long, thin layout into a spiral, since a chain in one line would not fit a page."""
    along = points[:, 0] - points[:, 0].min() + pitch
    angle = np.sqrt(4 * np.pi * along / pitch)
    radius = pitch * angle / (2 * np.pi) + points[:, 1]
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _pivot_scaling(lengths: sparse.csr_array, rng: np.random.Generator) -> Floats:
    """Embed a graph by its distances to a few nodes (Brandes and Pich's pivot MDS)."""
    n = lengths.shape[0]
    distances = csgraph.dijkstra(lengths, directed=False, indices=rng.permutation(n)[:_PIVOTS]).T
    squares = distances**2 - (distances**2).mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    left, singular, _ = np.linalg.svd(squares, full_matrices=False)
    points = left[:, :2] * singular[:2]
    points *= distances.max() / np.ptp(points[:, 0])
    return points + rng.normal(0, 0.05, (n, 2))  # separates nodes with equal distances
