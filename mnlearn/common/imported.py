"""A user's object, named as ``module:name`` or ``file.py:name``."""

import importlib
import importlib.util
import os
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any


class Imported:
    """Holds the object as `target`. Other processes load it again, so it need not be picklable."""

    def __init__(self, text: str, folder: str | None = None) -> None:
        self._text, self._folder = text, folder or os.getcwd()
        source, _, name = text.rpartition(":")
        if not (source and name):
            raise ValueError(f"expected MODULE:NAME or FILE.py:NAME, not {text!r}")
        if source.endswith(".py") and not Path(self._folder, source).is_file():
            raise ValueError(f"cannot load {text}: there is no such file")
        try:
            self.target = self.__wrapped__ = attrgetter(name)(_load(source, self._folder))
        except (Exception, SystemExit) as error:
            raise ValueError(f"cannot load {text}: {type(error).__name__}: {error}") from error

    def __call__(self, *arguments: Any) -> Any:
        return self.target(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Imported, (self._text, self._folder)


def _load(source: str, folder: str) -> ModuleType:
    """Import as Python would from `folder`, or for a script from the script's own folder."""
    path = Path(folder, source)
    home = str(path.parent) if source.endswith(".py") else folder
    if home not in sys.path:
        sys.path.insert(0, home)
    if not source.endswith(".py"):
        return importlib.import_module(source)
    spec: Any = importlib.util.spec_from_file_location(f"_imported_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
