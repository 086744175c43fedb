"""Digests by which a record tells whether it was made with the code and the values at hand.

A digest covers the user's own code and all that it refers to. Installed libraries and this
package count by public name alone. The digests of plain values are part of a study's resamples.
"""

import dis
import hashlib
import inspect
import os
import site
import sys
import sysconfig
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum
from functools import cache, cached_property, partial
from numbers import Number
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import joblib
import numpy as np

from mnlearn.common.function_text import assignments, blocks, compiled_text, source_text
from mnlearn.common.imported import Imported

DIGITS = 16  # 64 bits: ample against accidents
MAX_DEPTH = 24  # references followed: enough for a chain of calls through wrapped methods
LARGEST_FILE = 2**26  # bytes that are read; a larger file is known by its size and time
LONGEST_PATH = 1024  # characters; longer text names no file
PLAIN = (type(None), Number, np.generic, bytes, range, slice, Enum, date, timedelta)
RESET = "reset"  # stands for any number, or an emptied log, in a slot that runs change
OURS = ("mnlearn", "eda")
GENERATORS = (np.random.Generator, np.random.RandomState)

Describe = Mapping[type, Callable[[Any], Any]]
Slot = tuple[int, str]  # a variable or attribute: the id of what holds it, and its name

# For each record, the values that a run in this process left in a slot, and what it found there.
_found_as: dict[str, dict[tuple[Slot, str], str]] = {}


class Fingerprint:
    """The `digest` of a thing's code and values, and the `files` that it names, with theirs.

    `code` digests the user's code alone: by "source" if all of that is at hand, and as this Python
    compiled it. `modules` has those that it uses. `record` is the file that will hold the digests.
    For instances of a type in `describe`, what its function returns is digested in their place.
    """

    def __init__(
        self, thing: Any, record: str | os.PathLike[str], describe: Describe | None = None
    ) -> None:
        self._thing, self._record, self._describe = thing, os.path.realpath(record), describe or {}
        self._found_as = _found_as.setdefault(self._record, {})
        self._slots: dict[Slot, str] = {}
        self._seen: dict[int, tuple[Any, str]] = {}
        self._depth = 0
        self.files: dict[str, str] = {}
        self.modules: set[str] = set()
        self._sources: set[str | None] = set()
        self._compiled: set[str | None] = set()
        self.digest = self._of(thing)
        texts = {"source": self._sources, str(sys.implementation.cache_tag): self._compiled}
        self.code = {k: _digest(sorted(map(str, v))) for k, v in texts.items() if None not in v}

    def excuse_changes(self) -> None:
        """After a run, let counters, caches and logs that it changed count as they were before."""
        for slot, now in Fingerprint(self._thing, self._record, self._describe)._slots.items():
            if (before := self._slots.get(slot, now)) != now:
                self._found_as[slot, now] = self._found_as[slot, RESET] = before

    def _of(self, thing: Any) -> str:
        if isinstance(thing, PLAIN):
            return hex(thing) if type(thing) is int else repr(thing)
        if isinstance(thing, str | os.PathLike):
            self._note_file(os.fsdecode(thing))
            return repr(os.fsdecode(thing))
        if id(thing) not in self._seen:
            if self._depth == MAX_DEPTH:
                return ""
            self._seen[id(thing)] = thing, ""  # kept alive, so that no other object gets its id
            self._depth += 1
            with suppress(Exception):  # a proxy may answer any question with an error
                self._seen[id(thing)] = thing, _digest(self._traits(thing))
            self._depth -= 1
        return self._seen[id(thing)][1]

    def _traits(self, thing: Any) -> Iterable[str]:
        for kind, stand_in in self._describe.items():
            if isinstance(thing, kind):
                return [self._of(type(thing)), self._of(stand_in(thing))]
        match thing:
            case Imported():
                return [self._of(thing.target)]
            case partial():
                return map(self._of, [thing.func, thing.args, thing.keywords])
            case MethodType():
                return map(self._of, [thing.__func__, thing.__self__])
            case staticmethod() | classmethod():
                return [self._of(thing.__func__)]
            case property():
                return [self._of(thing.fget)]
            case cached_property():
                return [self._of(thing.func)]
            case FunctionType():
                return self._function(thing)
            case type():
                return self._class(thing)
            case ModuleType():
                self.modules.add(thing.__name__)
                return [thing.__name__]
            case list() | tuple() | deque():
                return map(self._of, list(thing))
            case dict():
                return [self._of(part) for item in list(thing.items()) for part in item]
            case Set():
                return sorted(map(self._of, thing))
        return self._instance(thing)

    def _function(self, function: FunctionType) -> Iterator[str]:
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is still empty
                yield self._slot(cell, name, cell.cell_contents)
        home = str(function.__globals__.get("__name__"))
        if _is_installed(home):
            self.modules.add(home)
            yield _name(function)
            return
        if code.co_qualname.startswith("__create_fn__") or home.startswith("namedtuple_"):
            return  # Python wrote it, for a dataclass or a named tuple
        yield from map(self._of, [function.__defaults__, function.__kwdefaults__])
        steps = [step for block in blocks(code) for step in dis.get_instructions(block)]
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        self.modules |= {step.argval for step in steps if step.opname == "IMPORT_NAME"}
        source, compiled = source_text(code), compiled_text(code)
        self._sources |= {source, *assignments(code, read)}
        self._compiled.add(compiled)
        yield source or compiled
        names = {name for block in blocks(code) for name in block.co_names}
        scopes = [function.__globals__]
        for scope in scopes:  # grows by the user's modules, as in `config.weight`
            for name in sorted(scope.keys() & (read if scope is scopes[0] else names)):
                yield self._slot(scope, name, value := scope[name])
                if inspect.ismodule(value) and not _is_installed(value.__name__):
                    scopes += [] if id(vars(value)) in map(id, scopes) else [vars(value)]

    def _class(self, kind: type) -> Iterator[str]:
        if _is_installed(kind.__module__):
            yield _name(next(filter(_is_public, kind.__mro__)))
            return
        yield from map(self._of, kind.__bases__)
        for name, value in sorted(vars(kind).items()):
            # Python and libraries keep notes on a class, some only from its first use on.
            method = inspect.isfunction(value) and not name.startswith("__annotate")
            if method or not name.startswith(("__", "_abc_", "_sklearn_")):
                yield name + self._slot(kind, name, value)

    def _instance(self, thing: Any) -> Iterator[str]:
        kind = type(thing)
        package = str(kind.__module__).partition(".")[0]
        yield self._of(kind)
        if isinstance(thing, np.ndarray) or package == "pandas" or hasattr(kind, "tocsr"):
            yield _pickled(thing)
        elif _is_installed(kind.__module__) and "__wrapped__" in dir(thing):  # cached or compiled
            yield self._of(thing.__wrapped__)
        elif isinstance(thing, SimpleNamespace | Namespace) or not (
            package in sys.stdlib_module_names or isinstance(thing, GENERATORS)
        ):
            held = _attributes(thing)
            yield from (name + self._slot(thing, name, value) for name, value in held.items())
            if not held and _is_installed(kind.__module__):  # a compiled type
                yield _pickled(thing)
        elif inspect.isbuiltin(thing):
            yield thing.__qualname__ + self._of(thing.__self__)
        elif isinstance(thing, Collection) or package == "operator":
            yield _pickled(thing)
        # What is left, such as a lock, a logger or a random generator, holds no setting.

    def _slot(self, holder: Any, name: str, value: Any) -> str:
        slot = id(holder), name
        bare = isinstance(value, Number) or (type(value) in (list, dict, set) and not value)
        counter = bare and (slot, RESET) in self._found_as
        return self._as_found(slot, RESET if counter else self._of(value))

    def _as_found(self, slot: Slot, digest: str) -> str:
        self._slots[slot] = self._found_as.get((slot, digest), digest)
        return self._slots[slot]

    def _note_file(self, path: str) -> None:
        if len(path) > LONGEST_PATH or path in self.files or not os.path.isfile(path):
            return
        if os.path.realpath(path) != self._record:
            with suppress(OSError):  # a program may be run without the right to read it
                self.files[path] = self._as_found((0, path), file_digest(path))


def digest(thing: Any) -> str:
    """Return one digest of a thing's code and values."""
    return Fingerprint(thing, os.devnull).digest


def _digest(traits: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(traits).encode(errors="replace")).hexdigest()[:DIGITS]


def file_digest(path: str) -> str:
    """Digest a file's content, or a large one's size and time."""
    status = os.stat(path)
    if status.st_size > LARGEST_FILE:
        return _digest([str(status.st_size), str(status.st_mtime_ns)])
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]


def _pickled(thing: Any) -> str:
    with suppress(Exception):  # whatever cannot be pickled is known by its type alone
        return joblib.hash(thing)
    return ""


def _name(thing: type | FunctionType) -> str:
    ours = thing.__module__.partition(".")[0] in OURS
    return thing.__qualname__ if ours else f"{thing.__module__}.{thing.__qualname__}"


def _is_public(kind: type) -> bool:
    """Whether a class is a library's, or one that this package exports at or just below its top."""
    path = kind.__module__.split(".")
    homes = (sys.modules.get(".".join(path[:depth])) for depth in (1, 2))
    return path[0] not in OURS or any(kind.__name__ in getattr(h, "__all__", ()) for h in homes)


def _attributes(thing: Any) -> dict[str, Any]:
    """Return what an object holds, without what it computes on first use."""
    kind, held = type(thing), dict(getattr(thing, "__dict__", {}))
    for name, _ in inspect.getmembers_static(kind, inspect.ismemberdescriptor):
        with suppress(AttributeError):  # the slot is empty
            held[name] = getattr(thing, name)
    return {k: v for k, v in held.items() if not isinstance(getattr(kind, k, 0), cached_property)}


@cache
def _is_installed(module: str | None) -> bool:
    """Whether a module is a library's, or this package's, and not the user's own."""
    package = str(module).partition(".")[0]
    if package in OURS or package in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
    folders = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    # On Windows, `site` also lists the environment's root, in which a user's files may stand.
    homes = tuple(home + os.sep for home in folders if home != sys.prefix)
    return package != "__main__" and file.startswith(homes)
