"""Named variables: between the dicts that users see and the levels that are searched."""

import math
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np

from eda.space.fixed import Terms
from eda.space.real import Cells, Real
from eda.types import Levels, Values
from mnlearn.common.checks import is_number
from mnlearn.common.types import plain

Design = dict[str, Any]

MOST_LEVELS = 2**53  # floats, in which constraints and models work, tell no more integers apart
KINDS = "a list of choices, a range of integers, eda.Real(low, high), or [False, True]"


class Variables:
    """Variables by name, each with its choices. Those that have several are `searched`.

    A range is ordered, and so is a sorted list of numbers. Consecutive integers in a list are
    taken for labels, since a range would have said otherwise.
    """

    def __init__(self, declared: Mapping[str, Any], fixed: Mapping[str, Any] | None = None) -> None:
        if not declared:
            raise ValueError(f"the dict of variables is empty; give each name {KINDS}")
        if not isinstance(fixed, Mapping | None):
            raise ValueError(f"fixed must map names to values, not {fixed!r}")
        self.choices = {name: _choices(name, given) for name, given in declared.items()}
        self.fixed = {name: self._level(name, value) for name, value in (fixed or {}).items()}
        held = {name: 0 for name, values in self.choices.items() if len(values) == 1} | self.fixed
        self._template = {name: of[held.get(name, 0)] for name, of in self.choices.items()}
        self.searched = [name for name in self.choices if name not in held]
        if not self.searched:
            raise ValueError("every variable is fixed or has one value: nothing is left to search")
        self._lists = [self.choices[name] for name in self.searched]
        self.sizes = np.array([len(values) for values in self._lists], dtype=np.int64)
        self.ordered = np.array([_is_ordered(values) for values in self._lists])
        self.real = np.array([isinstance(values, Cells) for values in self._lists])

    def points(self, levels: Levels) -> list[Design]:
        """Return a fresh dict of all variables for each row of levels."""
        names, lists = self.searched, self._lists
        return [
            self._template | {name: of[k] for name, of, k in zip(names, lists, row, strict=True)}
            for row in levels.tolist()
        ]

    def levels(self, designs: Any, *, strict: bool = True) -> Levels:
        """Return the levels of one dict, of several, or of a DataFrame's rows.

        A design that contradicts `fixed` gets a row of -1. Unless `strict`, so does one with a
        value that is not among the choices.
        """
        if hasattr(designs, "columns"):
            designs = designs[[name for name in designs if name in self.choices]].to_dict("records")
        elif hasattr(designs, "keys") or not isinstance(designs, Iterable):
            designs = [designs]
        rows = [self._row(design, strict) for design in designs]
        return np.array(rows, dtype=np.int64).reshape(-1, len(self.searched))

    def columns(self) -> list[tuple[str, int | None, Sequence[Any]]]:
        """Return each variable's name, its place among the searched, and the values open to it."""
        places = {name: place for place, name in enumerate(self.searched)}
        return [
            (name, places.get(name), values if name in places else [self._template[name]])
            for name, values in self.choices.items()
        ]

    def describe(self) -> dict[str, Any]:
        """Return what is open to each variable, as in a space file."""
        described: dict[str, Any] = {}
        for name, place, values in self.columns():
            if place is None:
                described[name] = [labels(self.choices[name])[self.fixed.get(name, 0)]]
            elif isinstance(values, range):
                described[name] = {"min": values[0], "max": values[-1], "step": values.step}
            elif isinstance(values, Cells):
                described[name] = {"min": values[0], "max": values[-1], "log": values.real.log}
            else:
                described[name] = labels(values)
        return described

    def expand_graph(self, graph: nx.Graph) -> nx.Graph:
        """Return a graph of the searched variables over all names; the others are isolated."""
        named = nx.empty_graph(self.choices, create_using=type(graph))
        named.update(nx.relabel_nodes(graph, dict(enumerate(self.searched))))
        return named

    def expand_terms(self, terms: Terms, sign: float) -> Terms | None:
        """Return a model of bits by name, times `sign`; None unless each variable is one bit."""
        if (self.sizes > 2).any():
            return None
        return {tuple(self.searched[i] for i in S): sign * float(c) for S, c in terms.items()}

    def expand_effects(self, effects: Values) -> Any:
        """Return a Series of the searched variables' effects by name; the others have NaN."""
        import pandas as pd

        return pd.Series(effects, self.searched, name="effect").reindex(list(self.choices))

    def _row(self, design: Any, strict: bool) -> list[int]:
        if not hasattr(design, "keys"):
            raise ValueError(f"with named variables a point is a dict, not {design!r}")
        levels = {name: self._level(name, value, strict) for name, value in design.items()}
        if missing := [name for name in self.searched if name not in levels]:
            raise ValueError(f"the point {dict(design)!r} has no value for {missing[0]!r}")
        if -1 in levels.values() or any(levels.get(name, k) != k for name, k in self.fixed.items()):
            return [-1] * len(self.searched)
        return [levels[name] for name in self.searched]

    def _level(self, name: str, value: Any, strict: bool = True) -> int:
        if name not in self.choices:
            known = ", ".join(map(repr, self.choices))
            raise ValueError(f"there is no variable {name!r}; the variables are {known}")
        level = self._find(name, value)
        if level is None and strict:
            takes = reprlib.repr(self.choices[name])
            raise ValueError(f"{name!r} cannot be {value!r}; it takes {takes}")
        return -1 if level is None else level

    def _find(self, name: str, value: Any) -> int | None:
        level = find(self.choices[name], value)
        if level is None:  # it may have come through a file
            level = find(labels(self.choices[name]), value)
        return level


def find(choices: Sequence[Any], value: Any) -> int | None:
    """Return the index of a value, or None. Of equal choices, such as 1 and True, its type's."""
    value = plain(value)
    if isinstance(choices, Cells):
        return choices.find(value)
    if isinstance(choices, range):
        whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
        return choices.index(int(value)) if whole and int(value) in choices else None
    first = None
    for level, choice in enumerate(choices):
        if choice is value or _equal(choice, value):
            if type(choice) is type(value):
                return level
            first = level if first is None else first
    return first


def labels(choices: Sequence[Any]) -> Sequence[Any]:
    """Return a distinct JSON value for each choice, which is the choice itself if that is one."""
    if isinstance(choices, range | Cells):
        return choices
    found: dict[str, Any] = {}
    for level, label in enumerate(map(as_json, choices)):
        distinct = f"{label} #{level + 1}" if repr(label) in found else label
        found[repr(distinct)] = distinct
    return list(found.values())


def as_json(value: Any) -> Any:
    """Return a choice, or a dict of them, as strict JSON; other objects become their names."""
    value = value.tolist() if isinstance(value, np.ndarray) else plain(value)
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list | tuple):
        return [as_json(part) for part in value]
    if isinstance(value, set | frozenset):
        return sorted(map(as_json, value), key=repr)
    if isinstance(value, Mapping):
        return {str(key): as_json(part) for key, part in value.items()}
    return re.sub(r" at 0x\w+", "", str(getattr(value, "__name__", value)))


def _is_ordered(choices: Sequence[Any]) -> bool:
    if isinstance(choices, range | Cells):
        return True
    if len(choices) < 3 or not all(map(is_number, choices)):
        return False
    steps = [b - a for a, b in pairwise(choices)]
    if all(isinstance(step, int) and abs(step) == 1 for step in steps):
        return False
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)


def _equal(a: Any, b: Any) -> bool:
    if hasattr(a, "shape") or hasattr(b, "shape"):
        return np.array_equal(a, b)
    try:
        return bool(a == b or (a != a and b != b))  # NaN is a choice like any other
    except (TypeError, ValueError):  # containers of arrays, or pandas' NA
        return False


def _choices(name: Any, given: Any) -> Sequence[Any]:
    if not isinstance(name, str):
        raise ValueError(f"a variable's name must be a string, not {name!r}")
    if given is bool:
        return [False, True]
    if isinstance(given, Real):
        return Cells(given)
    if isinstance(given, range):
        if given[MOST_LEVELS:] or max(abs(given.start), abs(given.stop)) > 2 * MOST_LEVELS:
            raise ValueError(f"{name!r} is {given}, but a range may span 2**53 integers at most")
        choices: Sequence[Any] = given if given.step > 0 else given[::-1]
    else:
        _refuse_other_kinds(name, given)
        choices = [plain(value) for value in given]
        _refuse_repeats(name, choices)
    if not choices:
        raise ValueError(f"{name!r} has no value to take: it is {given!r}")
    return choices


def _refuse_other_kinds(name: str, given: Any) -> None:
    if isinstance(given, tuple) and len(given) == 2 and all(map(is_number, given)):
        low, high = given
        if isinstance(low, float) or isinstance(high, float):
            raise ValueError(f"{name!r} is {given}: write eda.Real{given} for the numbers between")
        raise ValueError(
            f"{name!r} is {given}: write range({low}, {high + 1}) for the integers between, "
            f"eda.Real{given} for all numbers, or [{low}, {high}] for these two alone"
        )
    if isinstance(given, set | frozenset):
        raise ValueError(f"{name!r} is a set, whose order changes from run to run; give a list")
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping):
        raise ValueError(f"{name!r} must be {KINDS}, not {given!r}")


def _refuse_repeats(name: str, choices: Sequence[Any]) -> None:
    seen = set()
    for level, choice in enumerate(choices):
        try:
            repeated = (type(choice), choice) in seen
            seen.add((type(choice), choice))
        except TypeError:  # it has no hash
            repeated = find(choices, choice) != level
        if repeated:
            raise ValueError(f"{name!r} lists the choice {choice!r} twice")
