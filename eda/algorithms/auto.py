"""The default optimiser."""

from typing import Any

from eda.algorithms.gomea import GOMEA


class Auto(GOMEA):
    """Optimal mixing that tries several moves at once."""

    def __init__(self, n: int, *, noisy: bool = False, seed: Any = None) -> None:
        super().__init__(n, seed=seed)
        self.noisy = noisy
        self._pyramid.width = 8
