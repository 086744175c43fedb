"""Which Walsh terms a fit considers, and the kinds into which they fall.

Real functions are sums over groups of variables, so a term whose variables are already known to
interact is far likelier than a stranger. So is one within the user's graph, if that is any good.
The fit learns how much likelier, kind by kind.
"""

from functools import lru_cache
from itertools import islice
from math import comb
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eda.algorithms.auto.walsh import Terms, as_terms, stack_terms, trim_terms
from mnlearn.common.types import Floats, Indices

MOST_TRIPLES = 400_000  # all triples are considered if there are no more than this
MOST_PAIRS = 2_000_000  # of more than these, each round considers another random set
MOST_GROWN = 300_000
MOST_CLIQUES = 100_000
_ORDERS = 6  # higher orders count as this one
_MOST_GAPS = 3
_HINTED = _MOST_GAPS + 1


def cliques(pairs: Indices, n: int) -> Terms:
    """Return the terms that lie within a graph: all its edges, then larger cliques by size."""
    found = (nodes for nodes in nx.enumerate_all_cliques(nx.Graph(pairs.tolist())) if nodes[1:])
    return as_terms(islice(found, max(len(pairs), MOST_CLIQUES)), n)


class CandidateTerms:
    """All terms of low order, the hints, and the believed terms with one variable more or fewer.

    `believed` marks those of the `current` terms that the fit holds to be present. The `expected`
    terms, those of the user's graph, are always among them.
    """

    def __init__(
        self,
        current: Terms,
        believed: NDArray[np.bool_],
        hints: Terms,
        expected: Terms,
        n: int,
        rng: np.random.Generator,
    ) -> None:
        self.n = n
        low, low_index = _low_order(n)
        parents = trim_terms(current[believed & ((current < n).sum(axis=1) >= low.shape[1])], n)
        grown = _neighbours(rng.permutation(parents)[: MOST_GROWN // n], n)
        parts = [parents, hints, grown, expected]
        if low.shape[1] == 1:
            pairs = np.sort(rng.integers(n, size=(MOST_PAIRS, 2), dtype=np.int32), axis=1)
            parts += [current, pairs[pairs[:, 0] < pairs[:, 1]]]
        high = stack_terms(parts, n)
        high = high[(high < n).sum(axis=1) > low.shape[1]]
        hashes, first = _index(high, n)
        kept = np.zeros(len(high), dtype=bool)
        kept[first] = True
        self.terms = stack_terms([low, high[kept]], n)
        self._indices = low_index, (hashes, len(low) - 1 + kept.cumsum()[first])
        self._places, self._hinted = self._find(current), self._find(hints)
        self._expected = self._find(expected)
        self._believed = self.carry(believed) > 0

    def carry(self, values: NDArray[Any]) -> Floats:
        """Spread a number for each current term over the candidates; the new ones get 0."""
        spread = np.zeros(len(self.terms))
        spread[self._places[self._places >= 0]] = values[self._places >= 0]
        return spread

    def kinds(self) -> NDArray[np.intp]:
        """Number the candidates by order, by the other terms' support, and by being expected."""
        n, believed = self.n, trim_terms(self.terms[self._believed], self.n)
        first, second = (believed[:, k].ravel() for k in np.triu_indices(believed.shape[1], 1))
        cover = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(n + 1, n + 1))
        linked = ((cover + cover.T)[:n, :n] > 0).astype(np.float32)
        tables = (table.minimum(2).astype(np.int8).toarray() for table in (cover, linked @ linked))
        orders, gaps = _support(self.terms, self._believed, *tables)
        gaps[self._hinted] = np.where(gaps[self._hinted] > 0, _HINTED, 0)
        gaps[self._expected] = _HINTED + 1 + gaps[self._expected] * (orders[self._expected] > 2)
        return np.minimum(orders, _ORDERS) * 2 * (_HINTED + 1) + gaps

    def _find(self, terms: Terms) -> NDArray[np.intp]:
        """Return the terms' places among the candidates, or -1."""
        hashes, found = _hashes(terms, self.n), np.full(len(terms), -1)
        for known, places in self._indices:
            if len(known):
                at = known.searchsorted(hashes).clip(max=len(known) - 1)
                found = np.where(known[at] == hashes, places[at], found)
        return found


@lru_cache(maxsize=2)
def _low_order(n: int) -> tuple[Terms, tuple[NDArray[np.int64], Indices]]:
    """Return all variables, all pairs and triples if they are few enough, and their `_index`."""
    layers = [np.arange(n, dtype=np.int32)[:, None]]
    for _ in range((comb(n, 2) <= MOST_PAIRS) + (comb(n, 3) <= MOST_TRIPLES)):
        rows, added = np.nonzero(layers[-1][:, -1:] < np.arange(n))
        layers.append(np.column_stack([layers[-1][rows], added]).astype(np.int32))
    terms = stack_terms(layers, n)
    return terms, _index(terms, n)


def _neighbours(parents: Terms, n: int) -> Terms:
    """Return each parent times each variable, which cancels if the parent holds it."""
    terms = np.repeat(parents, n, axis=0)
    variables = np.tile(np.arange(n, dtype=np.int32), len(parents))
    held = terms == variables[:, None]
    terms[held] = n
    variables[held.any(axis=1)] = n
    return np.sort(np.column_stack([terms, variables]), axis=1)


def _index(terms: Terms, n: int) -> tuple[NDArray[np.int64], Indices]:
    """Return the terms' distinct hashes in order, and the first term with each."""
    order = (hashes := _hashes(terms, n)).argsort()  # np.unique's stable sort is far slower
    starts = np.flatnonzero(np.diff(hashes := hashes[order], prepend=-1))
    return hashes[starts], np.minimum.reduceat(order, starts)


def _hashes(terms: Terms, n: int) -> NDArray[np.int64]:
    codes = np.append(np.random.default_rng(0).integers(2**63, size=n), 0)
    hashes = np.zeros(len(terms), dtype=np.int64)
    for column in terms.T:
        hashes ^= codes[column]
    return hashes


def _support(
    terms: Terms, believed: NDArray[np.bool_], cover: NDArray[np.int8], common: NDArray[np.int8]
) -> tuple[Indices, Indices]:
    """Return each term's order, and its gaps: the pairs in it that no other term covers.

    A lone pair has the fewer gaps the more neighbours its variables have in `common`. Both tables
    count up to 2.
    """
    n, (orders, gaps) = len(common), np.zeros((2, len(terms)), dtype=np.int16)
    for place, column in enumerate(columns := terms.T.copy()):
        orders += (present := column < n)
        rows = slice(present.argmax(), None)  # the terms of low order come first
        for earlier in columns[:place, rows]:
            covered = cover.take(earlier * (n + 1) + column[rows])
            gaps[rows] += present[rows] & (covered == believed[rows])
    if len(lone := np.flatnonzero((orders == 2) & (gaps > 0))):
        gaps[lone] = _MOST_GAPS - common[columns[0, lone], columns[1, lone]]
    return orders.astype(np.intp), np.minimum(gaps, _MOST_GAPS, dtype=np.intp)
