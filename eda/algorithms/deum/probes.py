"""DEUM-LDA's graph, which comes from probing every pair of bits."""

import numpy as np

from eda.algorithms.selection import unit_scale
from eda.types import Bits, Values
from mnlearn.common.types import Mask

_ROUNDING = 64 * np.finfo(float).eps  # ample for the rounding in four values of size at most 1


class LinkageProbes:
    """Heckendorn and Wright's linkage detection, for pairs.

    Bits i and j interact if f(00) - f(01) - f(10) + f(11) is not zero, with the other bits held
    at a random setting. One batch probes bit i against all later ones.
    """

    def __init__(self, n: int) -> None:
        self._n = n
        self._bit = 0
        self._batch = np.empty((0, n), dtype=np.int8)

    @property
    def done(self) -> bool:
        """Whether every pair has been probed."""
        return self._bit >= self._n - 1

    def propose(self, rng: np.random.Generator) -> Bits:
        """Return four points for each pair of the next bit."""
        others = np.arange(self._bit + 1, self._n)
        probes = rng.integers(2, size=(len(others), 1, self._n), dtype=np.int8).repeat(4, axis=1)
        probes[:, :, self._bit] = 0, 0, 1, 1
        probes[np.arange(len(others)), :, others] = 0, 1, 0, 1
        self._batch = probes.reshape(-1, self._n)
        return self._batch

    def record(self, X: Bits, values: Values, adjacency: Mask) -> Mask:
        """Mark the links that these points reveal, and return which of them were no probes.

        A pair with a probe that is infeasible, or was never evaluated, counts as unlinked.
        """
        told, asked = ([x.tobytes() for x in points] for points in (X, self._batch))
        if asked:
            known = dict(zip(told, values, strict=True))
            f = np.array([known.get(key, -np.inf) for key in asked]).reshape(-1, 4)
            whole = np.isfinite(f).all(axis=1)
            f = unit_scale(f[whole])[0]
            beyond_rounding = np.abs(f @ [1, -1, -1, 1]) > _ROUNDING
            linked = self._bit + 1 + np.flatnonzero(whole)[beyond_rounding]
            adjacency[self._bit, linked] = adjacency[linked, self._bit] = True
            self._bit, self._batch = self._bit + 1, self._batch[:0]
        probes = set(asked)
        return np.array([key not in probes for key in told], dtype=bool)
