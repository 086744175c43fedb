"""Sparse Walsh polynomials, and products with their design matrix on packed bits.

A term is a row of increasing variable indices, padded with n. Its value at x is the product of
the spins 2 x_i - 1 of its variables.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from eda.models.archive import to_bits
from mnlearn.common.jit import lean_kernel
from mnlearn.common.types import Floats

Terms = NDArray[np.int32]
Words = NDArray[np.int64]  # blocks × variables × 4, with a bit for each point

_BLOCK = 32  # bytes, of 8 points each, handled at once: their tables stay in the cache
_SIGNS = 1 - 2 * np.float32(np.arange(256) >> np.arange(8)[:, None] & 1)  # of each byte's 8 points


def as_terms(sets: Iterable[Sequence[int]], n: int) -> Terms:
    """Return sets of variables as an array of terms."""
    rows = [sorted(variables) for variables in sets]
    width = max(map(len, rows), default=0)
    padded = [row + [n] * (width - len(row)) for row in rows]
    return np.array(padded, dtype=np.int32).reshape(len(rows), width)


def stack_terms(parts: Sequence[Terms], n: int) -> Terms:
    """Join arrays of terms of any widths."""
    width = max(part.shape[1] for part in parts)
    pads = [((0, 0), (0, width - part.shape[1])) for part in parts]
    return np.vstack([np.pad(*pair, constant_values=n) for pair in zip(parts, pads, strict=True)])


def trim_terms(terms: Terms, n: int) -> Terms:
    """Drop the columns that hold nothing but padding."""
    return np.ascontiguousarray(terms[:, (terms < n).any(axis=0)])


class WalshDesign:
    """The matrix Φ of every term's value at some points, which is never formed.

    A product takes one look-up for 8 points, in a table of the 256 signed sums of their values.
    """

    def __init__(self, points: Sequence[int], n: int) -> None:
        self.n = n
        self.size = len(points)
        blocks = -(-self.size // (8 * _BLOCK))
        zeros = np.zeros((n + 1, blocks * 8 * _BLOCK), dtype=np.bool_)
        zeros[:n, : self.size] = to_bits(points, n).T == 0
        packed = np.packbits(zeros, axis=1, bitorder="little").view(np.int64)
        self._words = packed.reshape(n + 1, blocks, _BLOCK // 8).swapaxes(0, 1).copy()

    def correlate(self, terms: Terms, values: Floats) -> Floats:
        """Return Φᵀ values / size."""
        padded = np.zeros(len(self._words) * 8 * _BLOCK, dtype=np.float32)
        padded[: self.size] = values / self.size
        tables, result = padded.reshape(-1, 8) @ _SIGNS, np.zeros(len(terms))
        _multiply(self._words, terms, result, tables.reshape(-1, _BLOCK * 256), np.empty((0, 0)))
        return result

    def combine(self, terms: Terms, weights: Floats) -> Floats:
        """Return Φ weights."""
        tables = np.zeros((len(self._words), _BLOCK * 256))
        _multiply(self._words, terms, weights, np.empty((0, 0), np.float32), tables)
        return (tables.reshape(-1, 256) @ _SIGNS.T).ravel()[: self.size]


@dataclass(frozen=True)
class WalshModel:
    """A constant plus a weighted sum of terms, which may each have a chance of being in f."""

    n: int
    terms: Terms
    weights: Floats
    constant: float
    chances: Floats | None = None

    @classmethod
    def of_table(cls, values: Floats) -> "WalshModel":
        """Return the exact model of standardised values at the points 0 to 2ⁿ - 1."""
        n = len(values).bit_length() - 1
        for i in range(n):
            low, high = values.reshape(-1, 2, 1 << i).swapaxes(0, 1)
            values = np.stack([high + low, high - low], axis=1).ravel() / 2
        present = 1 + np.flatnonzero(np.abs(values[1:]) > 1e-9)
        sets = [[i for i in range(n) if mask >> i & 1] for mask in present.tolist()]
        return cls(n, as_terms(sets, n), values[present], values[0])

    def __call__(self, points: Sequence[int]) -> Floats:
        return self.constant + WalshDesign(points, self.n).combine(self.terms, self.weights)

    def count(self, above: int) -> int:
        """Return the number of terms that have more than `above` variables."""
        return int((self.terms[:, above : above + 1] < self.n).sum())

    def as_dict(self) -> dict[tuple[int, ...], float]:
        """Return each term's weight by its variables: the constant, then the largest first."""
        order = np.argsort(-np.abs(self.weights), kind="stable")
        sets = [tuple(i for i in row if i < self.n) for row in self.terms[order].tolist()]
        return {(): self.constant, **dict(zip(sets, self.weights[order].tolist(), strict=True))}

    def established(self, least: float) -> "WalshModel":
        """Return the model without the terms whose chance is below `least`."""
        if self.chances is None:
            return self
        kept = self.chances >= least
        terms = trim_terms(self.terms[kept], self.n)
        return WalshModel(self.n, terms, self.weights[kept], self.constant, self.chances[kept])

    def graph(self) -> nx.Graph:
        """Join the variables that share a term.

        An edge has the `weight` of the largest such term, and the `probability` of the surest.
        """
        graph = nx.empty_graph(self.n)
        for k in np.argsort(-np.abs(self.weights), kind="stable")[::-1]:
            chance = 1.0 if self.chances is None else float(self.chances[k])
            for pair in combinations(self.terms[k][self.terms[k] < self.n].tolist(), 2):
                surest = max(chance, graph.edges.get(pair, {}).get("probability", 0))
                graph.add_edge(*pair, weight=float(self.weights[k]), probability=surest)
        return graph


@lean_kernel()
def _multiply(
    words: Words, terms: Terms, vector: Floats, sums: NDArray[np.float32], weights: Floats
) -> None:
    """Go through the table cells that each term's bytes point to, in one direction or the other.

    If there are tables of `sums`, add their cells to the term's entry in `vector`. Otherwise add
    that entry to the cells of `weights`. Two kernels would take twice as long to compile.
    """
    reading, padding = len(sums) > 0, words.shape[1] - 1
    for block in range(len(words)):
        for t in range(len(terms)):
            entry = vector[t]
            if not reading and entry == 0:
                continue
            a = b = c = d = np.int64(0)  # a bit is set where an odd number of the spins is -1
            for position in range(terms.shape[1]):
                v = np.uint32(terms[t, position])
                if v == padding:  # the exit also keeps slow vector gathers out
                    break
                a, b = a ^ words[block, v, 0], b ^ words[block, v, 1]
                c, d = c ^ words[block, v, 2], d ^ words[block, v, 3]
            low = high = np.float32(0)
            for w, word in enumerate((a, b, c, d)):
                part = np.float32(0)
                for k in range(8):
                    cell = 2048 * w + 256 * k + (word >> 8 * k & 255)
                    if reading:
                        part += sums[block, cell]
                    else:
                        weights[block, cell] += entry
                low, high = (low + part, high) if w < 2 else (low, high + part)
            if reading:
                vector[t] = entry + (low + high)
