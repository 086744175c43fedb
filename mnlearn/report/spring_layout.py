"""The layout of a connected network: edges pull by their weight, and all nodes repel.

The energy is Σ a d² over the edges minus Σ log d over all pairs, with a pull towards the middle
of each community and of the whole. Its minimum gives the overall shape; `untangle` does the rest.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse import csgraph

from mnlearn.analysis.modularity import partition
from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices
from mnlearn.report.layout_annealing import MOST_UNTANGLED, SPACING, untangle

_POWER = 1.5  # of the weights, so that many weak edges do not outpull a few strong ones
_HEAVIEST = 2.5  # times a strong edge, so that one duplicated column does not take all the pull
_COHESION = 0.15  # of a node's mean pull: enough to gather a community, not to hide its shape
_GRAVITY = 0.02  # keeps a weakly tied node from drifting off
_STARTS = 6  # one from the graph's distances, the others random; the least energy wins
_PAIR_BUDGET = 3e8  # pairs of nodes visited, about two seconds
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
    side = np.sqrt(n) - SPACING
    scale = side / np.ptp(points, axis=0).max()
    scale = min(scale, _LONGEST / np.quantile(_lengths(points, ends), 0.25))
    if thin or n < 10:
        scale = max(scale, 0.8 / np.quantile(_lengths(points, ends), 0.25))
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
    gravity = _GRAVITY * min(1.0, 50 / n)

    def attraction(x: Floats) -> Floats:
        middles = (members @ x / counts[:, None])[community]
        return springs @ x + cohesion * (x - middles) + gravity * (x - x.mean(axis=0))

    def energy(flat: Floats) -> tuple[float, Floats]:
        x = flat.reshape(n, 2)
        (repulsion, slope), pulled = _repulsion(x), attraction(x)
        return (x * pulled).sum() + repulsion / n, (2 * pulled + slope / n).ravel()

    points = points * np.sqrt(n / 4 / (points * attraction(points)).sum())
    options = {"maxfun": steps, "ftol": 1e-7}
    found = minimize(energy, points.ravel(), jac=True, method="L-BFGS-B", options=options)
    return round(found.fun, 4), found.x.reshape(n, 2)


@kernel(fastmath=True)
def _repulsion(points: Floats) -> tuple[float, Floats]:
    """Return −Σ log d over all pairs, and its gradient."""
    total, slope = 0.0, np.zeros_like(points)
    for i in range(len(points)):
        for j in range(i):
            dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
            square = dx * dx + dy * dy + 1e-12
            total -= 0.5 * np.log(square)
            slope[i, 0] -= dx / square
            slope[i, 1] -= dy / square
            slope[j, 0] += dx / square
            slope[j, 1] += dy / square
    return total, slope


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
