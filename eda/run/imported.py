"""An objective named as ``module:function`` or ``file.py:function``."""

import importlib
import importlib.util
import os
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any


class Imported:
    """A function that other processes load again by its name, so it need not be picklable."""

    def __init__(self, text: str, folder: str | None = None) -> None:
        self._text, self._folder = text, folder or os.getcwd()
        source, _, name = text.rpartition(":")
        if not (source and name):
            raise ValueError(f"expected MODULE:FUNCTION or FILE.py:FUNCTION, not {text!r}")
        try:
            self._function = attrgetter(name)(_load(source, self._folder))
        except (Exception, SystemExit) as error:
            raise ValueError(f"cannot load {text}: {type(error).__name__}: {error}") from error
        if not callable(self._function):
            raise ValueError(f"{text} is not a function")

    def __call__(self, x: Any) -> Any:
        return self._function(x)

    def __reduce__(self) -> tuple[Any, ...]:
        return Imported, (self._text, self._folder)


def _load(source: str, folder: str) -> ModuleType:
    """Import as Python would from `folder`, or for a script from the script's own folder."""
    if not source.endswith(".py"):
        sys.path.insert(0, folder)
        return importlib.import_module(source)
    path = Path(folder, source)
    sys.path.insert(0, str(path.parent))
    spec: Any = importlib.util.spec_from_file_location(f"_objective_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
