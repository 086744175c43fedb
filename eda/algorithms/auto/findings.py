"""What a run has established about f: the terms that are all but sure, and their graph.

A search's points lie close together, and there a term of high order can pass for an unrelated pair.
So a probability under a model of pairs is not enough. It takes a uniform sample, an exact fit, a
test that has shown f to be quadratic, support in both halves of the points, or a square.
"""

from collections.abc import Container
from dataclasses import replace
from itertools import combinations
from math import comb, isqrt
from typing import NamedTuple

import networkx as nx
import numpy as np

from eda.algorithms.auto.modelling import Modelling
from eda.algorithms.auto.propagation import Kind, columns, weigh
from eda.algorithms.auto.pursuit import EXACT, WITNESSES, pursue
from eda.algorithms.auto.squares import interactions, least_step
from eda.algorithms.auto.surrogate import Scale, Surrogate, unexplained_share
from eda.algorithms.auto.walsh import Terms, WalshModel, as_terms, stack_terms, trim_terms
from eda.algorithms.trust_region.memory import usable
from mnlearn.common.types import Floats, Indices

SURE = 0.95  # the chance from which a term is shown
MOST_BITS = 160  # for which all pairs are weighed
MOST_POINTS = 1000
MOST_WORK = 5.1e9  # the terms times the square of the points: all pairs of 100 bits, at all points
SUPPORT = 0.1  # the product of a term's chances in the two halves of the points

Pair = tuple[int, ...]


class Findings(NamedTuple):
    """The `graph`, `terms` and `r2` of a result."""

    graph: nx.Graph | None = None
    terms: dict[tuple[int, ...], float] | None = None
    r2: float | None = None


class Reporter:
    """Works the findings out on demand. It leaves the run's random numbers alone."""

    def __init__(self, modelling: Modelling) -> None:
        self._modelling = modelling
        self._known: tuple[object, Findings] = None, Findings()

    def findings(self) -> Findings:
        """Return the findings."""
        modelling, surrogate = self._modelling, self._modelling.surrogate
        values = hash(tuple(surrogate.archive.values.values()))
        if self._known[0] != (
            state := (values, surrogate.r2, modelling.noisy, modelling.quadratic)
        ):
            self._known = state, _findings(modelling)
        return self._known[1]


def _findings(modelling: Modelling) -> Findings:
    """Take the sample's model where that knows most, and otherwise weigh the run's own points."""
    space, surrogate = modelling.space, modelling.surrogate
    model, best = surrogate.model, surrogate.best
    if model and (model.chances is None or (best and best.complete)):  # nothing is left to learn
        model = model.established(SURE)
        return Findings(model.graph(), model.as_dict(), surrogate.r2)
    bits = np.searchsorted(space.owners, range(len(space.levels))).tolist()
    squares = () if modelling.noisy else interactions(space, surrogate.archive).items()
    proven = {(bits[i], bits[j]): found for (i, j), found in squares if found[0] >= SURE}
    held_out, kinds = surrogate.held_out(), _kinds(surrogate)
    room = min(MOST_POINTS, isqrt(int(MOST_WORK / sum(len(kind.terms) for kind in kinds))))
    if not (best and (best.scale.ranked or len(surrogate) > room)):
        model = _weighed(modelling, kinds, room, held_out, proven)
    model = model and model.established(SURE)
    graph = model.graph() if model else nx.empty_graph(space.n)
    for pair, (chance, weight) in proven.items():
        edge = {"weight": weight, "probability": chance} | graph.edges.get(pair, {})
        graph.add_edge(*pair, weight=edge["weight"], probability=max(edge["probability"], chance))
    if model is None or len(held_out) < 2:
        return Findings(graph, model.as_dict() if model else None)
    # The terms that are not shown move the constant, so it is set anew: for R², without each point.
    scale = Scale(values := surrogate.archive.lookup(held_out), ranked=False)
    errors, size = values - model(held_out), len(held_out)
    model = replace(model, constant=model.constant + float(errors.mean()))
    predicted = values - (errors - errors.mean()) * size / (size - 1)
    return Findings(graph, model.as_dict(), 1 - unexplained_share(scale(predicted), scale(values)))


def _kinds(surrogate: Surrogate) -> list[Kind]:
    """Return the bits, the believed pairs, the other pairs, and the sample's further terms."""
    n, model = surrogate.archive.n, surrogate.model
    found = [term for term in (model.as_dict() if model else ()) if len(term) > 1]
    believed = dict.fromkeys(map(tuple, surrogate.belief.tolist()))
    pairs = combinations(range(n), 2) if n <= MOST_BITS else (t for t in found if len(t) == 2)
    groups = [
        ([(i,) for i in range(n)], n),
        (list(believed), len(believed)),
        ([pair for pair in pairs if pair not in believed], comb(n, 2) - len(believed)),
        ([term for term in found if len(term) > 2], comb(n, 3)),
    ]
    return [Kind(as_terms(sets, n), max(all_, len(sets))) for sets, all_ in groups if sets]


def _weighed(
    modelling: Modelling, kinds: list[Kind], room: int, held_out: list[int], proven: Container[Pair]
) -> WalshModel | None:
    """Return the model of at most `room` points. Only an exact one uses those `held_out`."""
    surrogate = modelling.surrogate
    archive, n = surrogate.archive, surrogate.archive.n
    values = archive.lookup(archive.values)
    good = usable(values) if usable(values).any() else values > -np.inf
    excluded = set(held_out)
    points = [p for p, ok in zip(archive.values, good, strict=True) if ok and p not in excluded]
    if len(points) < 4:
        return None
    points = sorted(points, key=lambda point: point not in surrogate)[:room]
    scale = Scale(archive.lookup(points), ranked=False)
    values, terms = scale(archive.lookup(points)), stack_terms([kind.terms for kind in kinds], n)
    lacking = [2] * (n > MOST_BITS) + [3] * (not modelling.quadratic)

    times = np.zeros(len(points))
    if modelling.noisy:
        turns = {point: k / len(archive) for k, point in enumerate(archive.values)}
        times = np.array([turns[point] for point in points])

    def pursued(likely: Indices) -> WalshModel | None:
        if lacking or modelling.noisy or len(held_out) < WITNESSES:
            return None
        both = points + held_out
        return pursue(terms[:, :2], likely, both, scale(archive.lookup(both)), n, len(held_out))

    if exact := pursued(np.arange(0)):
        return scale.restore(exact)
    chances, weights = weigh(kinds, points, values, n, lacking, times)
    likely = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances > 0.5)]
    if exact := _exact(terms, chances, points, values, n) or pursued(likely):
        return scale.restore(exact)
    # A stand-in for other terms, or for the rounding of the values, changes with the data.
    sure, sizes = chances >= SURE, abs(weights)
    faint = 4 * sizes < min(1.5 * least_step(values), sizes.max(where=sure, initial=0))
    if (doubted := sure & (faint | bool(lacking))).any():
        halves = slice(len(points) // 2), slice(len(points) // 2, None)
        again = [
            weigh(kinds, points[half], values[half], n, lacking, times[half])[0] for half in halves
        ]
        # Between variables of several bits, even an interaction of two has a high order.
        kept = np.prod(again, axis=0) > (SUPPORT if modelling.space.binary else 0.5)
        chances *= kept | ~doubted | [tuple(term[term < n]) in proven for term in terms]
    model = WalshModel(n, terms, weights, 0.0, chances).established(SURE)
    return scale.restore(replace(model, constant=float(np.mean(values - model(points)))))


def _exact(
    terms: Terms, chances: Floats, points: list[int], values: Floats, n: int
) -> WalshModel | None:
    """Return the model of the bits and likely terms if it makes no error, with points to spare.

    That cannot happen by chance, and it settles the weights that are too small for the prior.
    """
    count = min(n + 2 * np.count_nonzero(chances[n:] > 0.5), 2 * len(points) // 3)
    likeliest = np.r_[:n, n + np.argsort(-chances[n:], kind="stable")][:count]
    design = np.vstack([np.ones(len(points)), columns(terms[likeliest], points, n)]).T
    weights, _, rank, _ = np.linalg.lstsq(design, values)
    if rank < len(weights) or np.abs(design @ weights - values).max() > EXACT:
        return None
    present = np.abs(weights[1:]) > EXACT
    terms = trim_terms(terms[likeliest[present]], n)
    return WalshModel(n, terms, weights[1:][present], weights[0], np.ones(len(terms)))
