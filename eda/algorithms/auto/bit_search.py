"""The parts that flip bits, climbing and mixing (see `GOMEA`), within a space of designs."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from eda.models.archive import Archive, to_bits, to_points
from eda.space.levels import Space

ROUNDS = 16  # of moves that all lead to known designs, after which another part gets the turn


class Search(Protocol):
    """A search over free bits, which reads values from an archive."""

    def offer(self, point: int) -> None: ...
    def propose(self) -> list[int]: ...


class BitSearch:
    """The search deals in bits. Bits that are no feasible design count as their repair does."""

    def __init__(
        self,
        space: Space,
        archive: Archive,
        rng: np.random.Generator,
        search: Callable[[Archive, np.random.Generator], Search],
    ) -> None:
        self._space, self._archive, self._rng = space, archive, rng
        self._seen = archive if space.free else Archive(space.n)
        self._search = search(self._seen, rng)
        self._repairs: dict[int, int] = {}
        self._offers: dict[str, int] = {}

    def offer(self, source: str, point: int) -> None:
        """Hand the search a point at its next turn, unless the source has a later one."""
        self._offers[source] = point

    def propose(self) -> list[int]:
        """Return unknown feasible points."""
        for point in dict.fromkeys(self._offers.values()):
            self._seen.record(point, self._archive[point])
            self._search.offer(point)
        self._offers.clear()
        if self._space.free:
            return self._search.propose()
        for _ in range(ROUNDS):
            for point, repaired in self._repairs.items():
                self._seen.record(point, self._archive[repaired])
            if not (points := self._search.propose()):
                break
            rows = self._space.settle_alike(self._space.decode(to_bits(points, self._space.n)))
            rows = self._space.repair(rows, self._rng)
            self._repairs = dict(zip(points, to_points(self._space.encode(rows)), strict=True))
            if unknown := self._archive.unknown(self._repairs.values()):
                return unknown
        return []
