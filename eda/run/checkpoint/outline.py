"""The header's `objective`: a digest of an objective's code and arrays, without its other values.

It is part of the format, and alone identifies the objective in a file of version 1. A change in
what goes into it disowns users' checkpoints of noisy objectives.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import joblib
import numpy as np

from eda.problems.base import Problem
from eda.run.evaluation.programs import Program
from mnlearn.common.fingerprint import short_digest

PREFIX = "sha256:"
MAX_DEPTH = 6  # references followed: enough for a wrapped partial of a closure


def outline(objective: Any) -> str:
    """Digest a callable's code, and the functions, arrays and tables that it refers to."""
    seen: dict[int, Any] = {}

    def traits(thing: Any, depth: int) -> Iterator[str]:
        if id(thing) in seen:
            return
        seen[id(thing)] = thing  # kept alive, so that no other object gets its id
        is_table = str(type(thing).__module__).startswith(("pandas", "scipy.sparse"))
        if isinstance(thing, Program):
            yield repr(thing)
        elif is_table or isinstance(thing, np.ndarray):
            with suppress(Exception):  # an array of objects that cannot be pickled
                yield joblib.hash(thing)
        elif callable(thing) and depth and not isinstance(thing, type):
            named = isinstance(thing, Problem)
            yield from [thing.name] if named else _own_traits(thing)
            for part in _attributes(thing) if named else _parts(thing):
                yield from traits(part, depth - 1)

    return PREFIX + short_digest(traits(objective, MAX_DEPTH))


def _own_traits(function: Any) -> Iterator[str]:
    if isinstance(function, FunctionType):
        yield from _code_traits(function.__code__)
    elif isinstance(function, partial):
        arguments = [*function.args, *function.keywords.values()]
        yield repr([value for value in arguments if isinstance(value, int | float | str)])
    elif type(function).__module__.startswith("ioh."):
        yield repr(getattr(function, "meta_data", ""))
    else:
        yield str(getattr(function, "__qualname__", type(function).__qualname__))


def _code_traits(code: CodeType) -> Iterator[str]:
    yield code.co_code.hex() + repr(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_traits(constant)
        else:
            yield repr(sorted(map(repr, constant)) if type(constant) is frozenset else constant)


def _parts(function: Any) -> Iterator[Any]:
    """Yield what a callable refers to, without following it into other modules' code."""
    if isinstance(function, FunctionType):
        yield from function.__defaults__ or ()
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # the cell is still empty
                yield cell.cell_contents
        for value in map(function.__globals__.get, function.__code__.co_names):
            library_code = (
                isinstance(value, FunctionType) and value.__module__ != function.__module__
            )
            if not library_code:
                yield value
    elif isinstance(function, partial):
        yield from (function.func, *function.args, *function.keywords.values())
    elif isinstance(function, MethodType):
        yield from (function.__func__, *getattr(function.__self__, "__dict__", {}).values())
    else:
        yield from (type(function).__call__, *_attributes(function))


def _attributes(thing: Any) -> list[Any]:
    return [value for name, value in getattr(thing, "__dict__", {}).items() if name != "_native"]
