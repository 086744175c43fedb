"""Functions with pairwise interactions: Ising models, spin glasses, max-cut and QUBO."""

import math
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from eda.problems.additive import Additive
from eda.problems.base import Goal
from mnlearn.common.checks import whole_number

Weights = Iterable[tuple[int, int, float]]

# What a weight of 1 adds for the bits 00, 01, 10, 11 of a pair, and for 0, 1 of one variable.
SPINS = np.array([1.0, -1, -1, 1]), np.array([-1.0, 1])
BITS = np.array([0.0, 0, 0, 1]), np.array([0.0, 1])
CUT = np.array([0.0, 1, 1, 0]), np.zeros(2)


class Quadratic(Additive):
    """A weighted sum over pairs (i, j) in one of the codings above; (i, i) is a linear term."""

    def __init__(
        self, n: int, name: str, weights: Weights, coding: tuple[Any, Any], constant: float = 0.0
    ) -> None:
        pair, single = coding
        terms = [((i,), w * single) if i == j else ((i, j), w * pair) for i, j, w in weights if w]
        super().__init__(n, name, [*terms, ((), constant)] if constant else terms)


class SpinGlass(Quadratic):
    """Σ J s_i s_j on a square torus of `n` spins, with couplings of ±1 drawn from `seed`.

    The optimum is exact up to n = 100, and None beyond.
    """

    def __init__(self, n: int, seed: Any = 0) -> None:
        n = whole_number("n", n, least=9)
        side = math.isqrt(n)
        if side * side != n:
            raise ValueError(f"a spin glass needs n to be a square, such as {side**2}, not {n}")
        signs = np.random.default_rng(seed).choice([-1.0, 1.0], size=(n, 2))
        right = [(i, i - i % side + (i + 1) % side, signs[i, 0]) for i in range(n)]
        down = [(i, (i + side) % n, signs[i, 1]) for i in range(n)]
        super().__init__(n, f"spin-glass-{n}", right + down, SPINS)


class SherringtonKirkpatrick(Quadratic):
    """Minus the energy -Σ J s_i s_j over all pairs, with normal couplings of variance 1 / n."""

    goal = Goal("the energy", -1)
    max_n = 1_000

    def __init__(self, n: int, seed: Any = 0) -> None:
        n = whole_number("n", n, least=2)
        couplings = np.random.default_rng(seed).normal(scale=n**-0.5, size=(n, n))
        super().__init__(n, f"sk-{n}", _entries(np.triu(couplings, 1)), SPINS)


class Ising(Quadratic):
    """Minus the energy of an `mnlearn.IsingModel` or of a dimod binary quadratic model.

    Bit i is 1 where the variable `variables[i]` is 1 or +1.
    """

    def __init__(self, model: Any) -> None:
        if hasattr(model, "couplings"):
            model.require_binary("the Ising problem")
            self.variables = list(model.names)
            weights = _entries(sparse.triu(model.couplings, 1) + sparse.diags(model.fields))
            coding, constant = SPINS, 0.0
        elif hasattr(model, "vartype"):
            self.variables = list(model.variables)
            index = {variable: i for i, variable in enumerate(self.variables)}
            weights = [(index[v], index[v], -bias) for v, bias in model.linear.items()]
            weights += [(index[u], index[v], -bias) for (u, v), bias in model.quadratic.items()]
            coding, constant = SPINS if -1 in model.vartype.value else BITS, -float(model.offset)
        else:
            raise ValueError(f"expected an IsingModel or a dimod model, not {type(model).__name__}")
        n = len(self.variables)
        super().__init__(n, f"ising-{n}", weights, coding, constant)


class MaxCut(Quadratic):
    """The weight of the edges of a networkx graph whose ends differ; bit i is its i-th node."""

    def __init__(self, graph: nx.Graph) -> None:
        index = {node: i for i, node in enumerate(graph)}
        edges = [(index[u], index[v], w) for u, v, w in graph.edges(data="weight", default=1)]
        super().__init__(len(index), f"max-cut-{len(index)}", edges, CUT)


class QUBO(Quadratic):
    """xᵀQx for a square matrix Q, dense or sparse. To minimise it, pass -Q."""

    def __init__(self, Q: Any) -> None:
        matrix = Q if sparse.issparse(Q) else np.asarray(Q, dtype=np.float64)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"Q must be a square matrix, but its shape is {matrix.shape}")
        matrix = sparse.coo_array(matrix, dtype=np.float64)
        n = matrix.shape[0]
        folded = sparse.triu(matrix) + sparse.tril(matrix, -1).T
        super().__init__(n, f"qubo-{n}", _entries(folded), BITS)


def _entries(matrix: Any) -> list[tuple[int, int, float]]:
    cells = sparse.coo_array(matrix)
    return list(zip(cells.row, cells.col, cells.data, strict=True))
