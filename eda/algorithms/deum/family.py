"""The members of the DEUM family, which differ only in where their graph comes from."""

import inspect
from collections.abc import Callable
from functools import wraps
from math import isqrt
from typing import Any

import networkx as nx

import mnlearn
from eda.algorithms.deum.algorithm import DEUM
from mnlearn.common.checks import real_number, whole_number

# These rules pass a fixed share of all pairs, so without a limit the model would grow as n².
_MAX_DEGREE = 8


def _setting(structure: Callable[..., Any]) -> Callable[..., DEUM]:
    """Turn a function that gives a structure into a factory with its options and DEUM's."""
    own = inspect.signature(structure).parameters
    shared = [p for p in inspect.signature(DEUM).parameters.values() if p.kind is p.KEYWORD_ONLY]

    @wraps(structure)
    def factory(n: Any, **options: Any) -> DEUM:
        chosen = {name: options.pop(name) for name in own if name in options}
        bits = DEUM(n, "probes").n  # refuses too many before a graph of them is built
        return DEUM(n, structure(bits, **chosen), **options)

    signature = inspect.Signature([*own.values(), *shared], return_annotation=DEUM)
    factory.__dict__["__signature__"] = signature
    return factory


def _checked(max_degree: int | None, **levels: float) -> dict[str, Any]:
    """Check a learner's arguments now; it would do so only after a whole population is spent."""
    limit = None if max_degree is None else whole_number("max_degree", max_degree)
    checked = {name: real_number(name, level, positive=True) for name, level in levels.items()}
    return {**checked, "max_degree": limit}


@_setting
def deum_d(n: int) -> nx.Graph:
    """DEUM_d, with no interactions (Shakya and McCall 2007)."""
    return nx.empty_graph(n)


@_setting
def deum_chain(n: int) -> nx.Graph:
    """DEUM_chain, in which each bit interacts with the next (Brownlee 2009)."""
    return nx.path_graph(n)


@_setting
def is_deum(n: int, *, rows: int | None = None) -> nx.Graph:
    """Is-DEUM, on a torus that is numbered row by row (Shakya, McCall and Brown 2006).

    By default the torus is the squarest that has n sites, which is a ring if n is prime.
    """
    if rows is None:
        rows = max(k for k in range(1, isqrt(n) + 1) if n % k == 0)
    if n % whole_number("rows", rows):
        raise ValueError(f"rows must divide n = {n}, but it is {rows}")
    torus = nx.grid_2d_graph(rows, n // rows, periodic=True)
    return nx.convert_node_labels_to_integers(torus, ordering="sorted")


@_setting
def deum_ce(n: int, *, significance: float = 1.5, max_degree: int | None = _MAX_DEGREE) -> Any:
    """DEUM-CE, which joins pairs of high mutual information (Shakya et al. 2009)."""
    return mnlearn.CrossEntropy(**_checked(max_degree, significance=significance))


@_setting
def deum_jemp(n: int, *, significance: float = 1.5, max_degree: int | None = _MAX_DEGREE) -> Any:
    """DEUM with the JEMP criterion (Shakya et al. 2009), as `mnlearn.JEMP` reads it."""
    return mnlearn.JEMP(**_checked(max_degree, significance=significance))


@_setting
def deum_chi2(n: int, *, threshold: float = 3.84, max_degree: int | None = _MAX_DEGREE) -> Any:
    """DEUM-χ², which joins pairs that fail Pearson's test (Brownlee et al. 2010)."""
    return mnlearn.ChiSquare(**_checked(max_degree, threshold=threshold))


@_setting
def deum_lda(n: int) -> str:
    """DEUM-LDA, which first probes each pair with four evaluations (Brownlee et al. 2010)."""
    return "probes"
