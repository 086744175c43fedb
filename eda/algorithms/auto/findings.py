"""What a run has established about f: the terms that are all but sure, and their graph."""

from dataclasses import replace
from itertools import combinations
from math import comb, isqrt
from typing import NamedTuple

import networkx as nx
import numpy as np

from eda.algorithms.auto.propagation import Kind, columns, weigh
from eda.algorithms.auto.surrogate import Scale, Surrogate, unexplained_share
from eda.algorithms.auto.walsh import Terms, WalshModel, as_terms, stack_terms, trim_terms
from eda.algorithms.trust_region.memory import usable
from mnlearn.common.types import Floats

SURE = 0.95  # the chance from which a term is shown
MOST_BITS = 160  # for which all pairs are weighed
MOST_POINTS = 1000
MOST_WORK = 2.5e9  # the terms times the square of the points: about two seconds in all
EXACT = 1e-9  # an error that counts as none, for values of variance 1


class Findings(NamedTuple):
    """The `graph`, `terms` and `r2` of a result."""

    graph: nx.Graph | None = None
    terms: dict[tuple[int, ...], float] | None = None
    r2: float | None = None


class Reporter:
    """Works the findings out on demand. It draws no random numbers, so the run stays as it is."""

    def __init__(self, surrogate: Surrogate) -> None:
        self._surrogate = surrogate
        self._known: tuple[object, Findings] = None, Findings()

    def findings(self, *, due: bool) -> Findings:
        """Return the findings; none until they are `due` or the sample has a model."""
        surrogate = self._surrogate
        if not (due or surrogate.model):
            return Findings()
        state = hash(tuple(surrogate.archive.values.values())), surrogate.r2
        if self._known[0] != state:
            self._known = state, _findings(surrogate)
        return self._known[1]


def _findings(surrogate: Surrogate) -> Findings:
    """Take the sample's model where that knows most, and otherwise weigh the run's own points."""
    archive, model, best = surrogate.archive, surrogate.model, surrogate.best
    if model and (model.chances is None or (best and best.complete)):  # nothing is left to learn
        return _shown(model, surrogate.r2)
    held_out, kinds = surrogate.held_out(), _kinds(surrogate)
    room = min(MOST_POINTS, isqrt(int(MOST_WORK / sum(len(kind.terms) for kind in kinds))))
    if not (best and (best.scale.ranked or len(surrogate) > room)):
        model = _weighed(surrogate, kinds, room, held_out)
    if model is None:
        return Findings()
    model, size = model.established(SURE), len(held_out)
    if size < 2:
        return _shown(model, None)
    # The terms that are not shown move the constant, so it is set anew: for R², without each point.
    scale = Scale(values := archive.lookup(held_out), ranked=False)
    errors = values - model(held_out)
    model = replace(model, constant=model.constant + float(errors.mean()))
    predicted = values - (errors - errors.mean()) * size / (size - 1)
    return _shown(model, 1 - unexplained_share(scale(predicted), scale(values)))


def _shown(model: WalshModel, r2: float | None) -> Findings:
    model = model.established(SURE)
    return Findings(model.graph(), model.as_dict(), r2)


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
    return [Kind(as_terms(sets, n), max(all_, len(sets)), n) for sets, all_ in groups if sets]


def _weighed(
    surrogate: Surrogate, kinds: list[Kind], room: int, held_out: list[int]
) -> WalshModel | None:
    """Return the model of at most `room` points, which are not `held_out`."""
    archive, n = surrogate.archive, surrogate.archive.n
    values = archive.lookup(archive.values)
    good = usable(values) if usable(values).any() else values > -np.inf
    excluded = set(held_out)
    points = [p for p, ok in zip(archive.values, good, strict=True) if ok and p not in excluded]
    if len(points) < 2:
        return None
    points = sorted(points, key=lambda point: point not in surrogate)[:room]
    scale = Scale(archive.lookup(points), ranked=False)
    values, terms = scale(archive.lookup(points)), stack_terms([kind.terms for kind in kinds], n)
    chances, weights = weigh(kinds, points, values, n, (3,) if n <= MOST_BITS else (2, 3))
    model = _exact(terms, chances, points, values, n)
    if model is None:
        model = WalshModel(n, terms, weights, 0.0, chances)
        model = replace(model, constant=float(np.mean(values - model(points))))
    return scale.restore(model.established(SURE))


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
