"""The algorithms and problems of a comparison, from the forms in which users give them."""

import glob
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import joblib

from eda.algorithms.base import Optimizer
from eda.algorithms.names import make_optimizer
from eda.problems.base import Problem
from eda.problems.names import make_problem
from mnlearn.common.checks import listed


@dataclass(frozen=True)
class Entrant:
    """An algorithm's name or a ``factory(n, seed=, **options)``, with its options."""

    algorithm: str | Callable[..., Optimizer]
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Any) -> "Entrant":
        if isinstance(given, str) or callable(given):
            return cls(given)
        if isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[1], Mapping):
            return cls(*given)
        raise ValueError(
            f"an algorithm must be a name, (name, options) or factory(n, seed=), not {given!r}"
        )

    @property
    def label(self) -> str:
        name = getattr(self.algorithm, "__name__", str(self.algorithm))
        settings = ",".join(f"{key}={value}" for key, value in self.options.items())
        return f"{name}:{settings}" if settings else name

    @property
    def identity(self) -> str:
        """The entrant as a record names it, for a release that cannot compare its digests."""
        name = self.algorithm if isinstance(self.algorithm, str) else ""
        options = {key: _describe(value) for key, value in sorted(self.options.items())}
        return f"{name} {options}".strip()

    def with_population(self, population: int) -> "Entrant":
        return replace(self, options={**self.options, "population": population})

    def make(self, n: int, seed: int) -> Optimizer:
        if isinstance(self.algorithm, str):
            return make_optimizer(self.algorithm, n, self.options, seed)
        return self.algorithm(n, seed=seed, **self.options)


def entrants_of(algorithms: Any) -> dict[str, Entrant]:
    """Return the algorithms by label."""
    if isinstance(algorithms, Mapping):
        return _by_label("algorithm", [(k, Entrant.of(v)) for k, v in algorithms.items()])
    entrants = map(Entrant.of, listed(algorithms))
    return _by_label("algorithm", [(entrant.label, entrant) for entrant in entrants])


def instances_of(
    problems: Any, make: Callable[[str], Problem] = make_problem
) -> dict[str, list[Problem]]:
    """Return the instances of each problem by label; `make` turns a text into one."""
    if isinstance(problems, Mapping):
        return _by_label("problem", [(k, _instances(v, make)) for k, v in problems.items()])
    labelled = []
    for given in listed(problems):
        group = _instances(given, make)
        labelled.append((group[0].name if len(group) == 1 else os.path.basename(str(given)), group))
    return _by_label("problem", labelled)


def _instances(given: Any, make: Callable[[str], Problem]) -> list[Problem]:
    if isinstance(given, Problem):
        return [given]
    if isinstance(given, str | os.PathLike):
        text = os.fspath(given)
        matches = [] if os.path.exists(text) else sorted(glob.glob(text))
        return [make(match) for match in matches or [text]]
    if isinstance(given, Iterable) and (
        group := [p for item in given for p in _instances(item, make)]
    ):
        return group
    raise ValueError(f"a problem must be a Problem, a name or a file, not {given!r}")


def _by_label(kind: str, pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    labels = [str(label) for label, _ in pairs]
    if not labels:
        raise ValueError(f"give at least one {kind}")
    for label in labels:
        if labels.count(label) > 1:
            raise ValueError(f"two {kind}s are called {label!r}; a dict can label or group them")
    return {str(label): value for label, value in pairs}


def _describe(option: Any) -> str:
    if isinstance(option, int | float | str | None) or hasattr(option, "get_params"):
        return repr(option)
    if callable(option):
        return ""
    return joblib.hash(list(option.edges) if hasattr(option, "edges") else option)
