"""Digests by which a record tells whether it was made with the code and the values at hand.

The user's functions count by their text and all that they refer to, and those of libraries and of
this package by name. Any other object counts by its class and attributes, or if it has none, as it
pickles. The digests of plain values and containers are part of a study's resamples.
"""

import hashlib
import inspect
import os
import re
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import chain
from numbers import Number
from types import BuiltinFunctionType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import joblib
import numpy as np

from mnlearn.common.function_text import FunctionText

DIGITS = 16  # 64 bits: ample against accidents
MAX_DEPTH = 24  # references followed: enough for a chain of calls through wrapped methods
LARGEST_FILE = 2**26  # bytes that are read; a larger file is known by its size and time
RESET = "reset"  # stands for any number, or an emptied log, in a slot that runs change
# Python's other objects, such as locks, loggers and random generators, hold no settings.
SETTINGS = "argparse array builtins collections configparser datetime functools operator re types"
MACHINERY = sys.stdlib_module_names - set(SETTINGS.split())
PLAIN = type(None), Number, np.generic, bytes
CONTAINERS = list, tuple, deque, dict, MappingProxyType, Set
STREAMS = Iterator, np.random.Generator, np.random.RandomState
NOTES = re.compile("__(?!self__)|_abc_|_sklearn_")  # that Python and libraries keep on an object

Describe = Mapping[type, Callable[[Any], Any]]
Slot = tuple[int, str]  # a variable or attribute: the id of what holds it, and its name

# For each record, the values that a run in this process left in a slot, and what it found there.
_found_as: dict[str, dict[tuple[Slot, str], str]] = {}


class Fingerprint:
    """The `digest` of a thing's code and values, and the `files` that it names, with theirs.

    `code` digests the user's code alone: by "source" if all of that is at hand, and as this Python
    compiled it. `names` has the modules and names that it uses. `record` is the file that will hold
    the digests. An instance of a type in `describe` counts as what its function returns. The digest
    is `partial` if some object could not be read.
    """

    def __init__(
        self, thing: Any, record: str | os.PathLike[str], describe: Describe | None = None
    ) -> None:
        self._thing, self._record, self._describe = thing, os.path.realpath(record), describe or {}
        self._found_as = _found_as.setdefault(self._record, {})
        self._slots: dict[Slot, str] = {}
        self._seen: dict[int, tuple[Any, str]] = {}
        self._texts: list[FunctionText] = []
        self._depth, self.partial = 0, False
        self.files: dict[str, str] = {}
        self.names: set[str] = set()
        self.digest = self._of(thing)
        texts = {
            "source": {text.source for text in self._texts},
            str(sys.implementation.cache_tag): {text.compiled for text in self._texts},
        }
        self.code = {recipe: _digest(sorted(of)) for recipe, of in texts.items() if all(of)}

    def excuse_changes(self) -> None:
        """After a run, let counters, caches and logs that it changed count as they were before."""
        for slot, now in Fingerprint(self._thing, self._record, self._describe)._slots.items():
            if (before := self._slots.get(slot, now)) != now:
                self._found_as[slot, now] = self._found_as[slot, RESET] = before

    def _of(self, thing: Any) -> str:
        if isinstance(thing, PLAIN):
            return hex(thing) if type(thing) is int else repr(thing)
        if isinstance(thing, str | os.PathLike):
            path = os.fsdecode(thing)
            if os.path.isfile(path) and os.path.realpath(path) != self._record:
                with suppress(OSError):  # a program may be run without the right to read it
                    self.files[path] = self.files.get(path) or self._at(0, path, file_digest(path))
            return repr(path)
        if id(thing) not in self._seen and self._depth < MAX_DEPTH:
            self._seen[id(thing)] = thing, ""  # kept alive, so that no other object gets its id
            self._depth += 1
            try:
                self._seen[id(thing)] = thing, _digest(self._traits(thing))
            except Exception:  # not all can be pickled, and a proxy may answer with errors
                self.partial = True
            self._depth -= 1
        return self._seen.get(id(thing), (thing, ""))[1]

    def _traits(self, thing: Any) -> Iterable[str]:
        match thing:
            case FunctionType():
                return self._function(thing)
            case BuiltinFunctionType():
                return [thing.__qualname__, self._of(thing.__self__)]
            case ModuleType():  # which of its names are used is not known here
                self.names.add(name := thing.__name__)
                return [name] if _is_installed(name) else self._attributes(thing)
            case type() if _is_installed(thing.__module__):
                return [thing.__module__, thing.__qualname__]
            case type():
                return [self._of(thing.__bases__), *self._attributes(thing)]
        return self._instance(thing)

    def _instance(self, thing: Any) -> list[str]:
        kind = type(thing)
        package, own = kind.__module__.partition(".")[0], not _is_installed(kind.__module__)
        if stand_in := next((f for of, f in self._describe.items() if isinstance(thing, of)), None):
            return [self._of(kind), self._of(stand_in(thing))]
        if isinstance(thing, CONTAINERS):
            parts = chain(*thing.items()) if isinstance(thing, Mapping) else list(thing)
            items = (sorted if isinstance(thing, Set) else list)(map(self._of, parts))
            return [*items, self._of(kind), *self._attributes(thing)] if own else items
        if not own and (package in MACHINERY or isinstance(thing, STREAMS)):
            self.names.add(package)
            return [self._of(kind)]
        if isinstance(thing, np.ndarray) or package == "pandas":
            return [joblib.hash(thing)]
        held = self._attributes(thing)
        return [self._of(kind), *held, "" if held or own else joblib.hash(thing)]

    def _function(self, function: FunctionType) -> Iterator[str]:
        code, home = function.__code__, str(function.__globals__.get("__name__"))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is still empty
                yield self._slot(cell, name, cell.cell_contents)
        # Python writes some methods of dataclasses and named tuples, each version in its own way.
        written = code.co_qualname.startswith("__create_fn__") or home.startswith("namedtuple_")
        if written or _is_installed(home):
            self.names.add(home)
            yield f"{function.__module__}.{function.__qualname__}"
            return
        self._texts.append(text := FunctionText(code))
        self.names |= text.names
        yield text.source or text.compiled
        yield self._of([function.__defaults__, function.__kwdefaults__])
        yield from self._attributes(function)
        self._of(text.strings)  # for the files that they name
        scopes = [function.__globals__]
        for scope in scopes:  # grows by the user's modules, as in `config.weight`
            for name in sorted(scope.keys() & (text.globals if scope is scopes[0] else text.names)):
                value = scope[name]
                if (
                    name in text.whole
                    or not inspect.ismodule(value)
                    or _is_installed(value.__name__)
                ):
                    yield self._slot(scope, name, value)
                elif id(vars(value)) not in map(id, scopes):
                    scopes.append(vars(value))

    def _attributes(self, thing: Any) -> list[str]:
        kind, held = type(thing), dict(getattr(thing, "__dict__", {}))
        for name, _ in inspect.getmembers_static(kind, inspect.ismemberdescriptor):
            with suppress(AttributeError):  # the slot is empty
                held[name] = getattr(thing, name)
        if "__wrapped__" in held and _is_installed(kind.__module__) and kind is not partial:
            held = {"__wrapped__": held["__wrapped__"]}  # the rest is its cache or compiled form
        return [
            name + self._slot(thing, name, value)
            for name, value in sorted(held.items())
            if not isinstance(getattr(kind, name, None), cached_property)
            if not NOTES.match(name) or (callable(value) and not name.startswith("__annotate"))
        ]

    def _slot(self, holder: Any, name: str, value: Any) -> str:
        bare = isinstance(value, Number) or (type(value) in (list, dict, set) and not value)
        counter = bare and ((id(holder), name), RESET) in self._found_as
        return self._at(id(holder), name, RESET if counter else self._of(value))

    def _at(self, holder: int, name: str, digest: str) -> str:
        self._slots[holder, name] = self._found_as.get(((holder, name), digest), digest)
        return self._slots[holder, name]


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


@cache
def _is_installed(module: str | None) -> bool:
    """Whether a module is a library's, or this package's, and not the user's own."""
    package = str(module).partition(".")[0]
    if package in ("mnlearn", "eda") or package in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
    folders = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    # On Windows, `site` also lists the environment's root, in which a user's files may stand.
    homes = tuple(home + os.sep for home in folders if home != sys.prefix)
    return package != "__main__" and file.startswith(homes)
