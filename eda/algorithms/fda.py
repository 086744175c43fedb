"""The factorised distribution algorithm.

Mühlenbein, Mahnig and Ochoa Rodriguez (1999), "Schemata, distributions and graphical models in
evolutionary optimization".
"""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from eda.algorithms.factorised import Factorised
from eda.models.bayesian_network import Parents, chain_rule
from eda.models.counting import MOST_PARENTS
from eda.space.levels import Space
from eda.types import Bits

_WINDOW = 5  # the default factor's bits: enough for the usual blocks of four or five
_MOST_SIZING_BITS = 8  # a larger factor does not raise the default population, which is exponential


class FDA(Factorised):
    """Draw the new bits of each factor in turn, given those that earlier factors have set.

    Parameters
    ----------
    n : the number of bits.
    factors : lists of positions or of variables' names, usually those of each summand of f; they
        may overlap. A bit in none is independent. The default is every run of five adjacent bits.
    population : by default 40 + 6 · 2^k √n, where the largest factor has k bits (at most 8 count).
    selected, selection, elitism, seed : as in every generational algorithm.
    """

    max_n = 100_000  # as for the univariate algorithms: it counts no pairs

    def __init__(
        self,
        n: int,
        factors: Iterable[Iterable[int | str]] | None = None,
        *,
        population: int | None = None,
        selected: float = 0.5,
        selection: str = "truncation",
        elitism: float = 0.5,
        seed: Any = None,
    ) -> None:
        super().__init__(
            n,
            population=population,
            selected=selected,
            selection=selection,
            elitism=elitism,
            seed=seed,
        )
        if factors is None:
            factors = [range(max(0, end - _WINDOW), end) for end in range(1, self.n + 1)]
        self._structure = chain_rule(_checked(factors, self.space), self.n)

    def _default_population(self) -> float:
        largest = 1 + max(map(len, self._structure))
        return 40 + 6 * 2 ** min(largest, _MOST_SIZING_BITS) * np.sqrt(self.n)

    def _parents(self, X: Bits) -> Parents:
        return self._structure


def _checked(factors: Any, space: Space) -> list[list[int]]:
    try:
        lists = [list(dict.fromkeys(factor)) for factor in factors]
    except TypeError:
        raise ValueError("factors must be lists of positions, such as [[0, 1], [1, 2]]") from None
    n, bits = space.n, space.bits_of(name for factor in lists for name in factor)
    if bits is not None:
        lists = [[bit for name in factor for bit in bits[name]] for factor in lists]
    for factor in lists:
        if not all(isinstance(i, Integral) and 0 <= int(i) < n for i in factor):
            raise ValueError(f"a factor must hold positions from 0 to {n - 1}, unlike {factor}")
        if len(factor) > MOST_PARENTS + 1:
            raise ValueError(f"a factor may hold {MOST_PARENTS + 1} bits, not {len(factor)}")
    return [[int(i) for i in factor] for factor in lists]
