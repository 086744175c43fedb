"""A model as versioned JSON."""

import json
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from mnlearn.common.types import File

FORMAT = "mnlearn-ising-model"
VERSION = 2  # version 1 lacks ordered variables, the origin, the network and undecided edges
_OPTIONAL = "continuous", "scales", "misfit"

Model = TypeVar("Model")


def replace_file(path: File, content: bytes) -> None:
    """Write `content`, so that `path` holds either all of it or what it held before."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is not an ordinary file")
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".{uuid.uuid4().hex}.new")
    try:
        staged.write_bytes(content)
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)


def save(path: File, **parts: object) -> None:
    """Write one key a line. A label that JSON has no type for, such as a date, becomes text."""
    document = {"format": FORMAT, "version": VERSION, **parts}
    lines = [
        f'  "{key}": {json.dumps(value, ensure_ascii=False, default=str)}'
        for key, value in document.items()
    ]
    replace_file(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def load(build: Callable[..., Model], path: File) -> Model:
    """Read the file and hand its parameters to `build`."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or is not a model file: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not an mnlearn model file")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to {VERSION}; "
            "upgrade mnlearn"
        )
    try:
        if version not in (1, VERSION):
            raise ValueError(f"its version is {version!r}")
        names = [_hashable(name) for name in document["names"]]
        couplings = _couplings(document["edges"], len(names))
        parts = {"levels": document["levels"]}
        if version != 1:
            parts |= {key: document[key] for key in ("origin", "undecided")}
            parts |= {key: document[key] for key in _OPTIONAL if key in document}
            if document["network"] is not None:
                parts["network"] = _couplings(document["network"], len(names))
        return build(couplings, list(document["fields"]), names, **parts)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it has no {error}") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def _couplings(edges: list[Any], n: int) -> sparse.coo_array:
    values: dict[tuple[int, int], float] = {}
    for edge in edges:
        match edge:
            case [int(i), int(j), float(value) | int(value)] if 0 <= i < j < n:
                if (i, j) in values:
                    raise ValueError(f"the edge {i}, {j} is listed twice")
                values[i, j] = value
            case _:
                raise ValueError(f"{edge!r} is not an edge [i, j, coupling] with i < j < {n}")
    ends = np.array(list(values), dtype=int).reshape(-1, 2)
    half = sparse.coo_array((list(values.values()), tuple(ends.T)), shape=(n, n), dtype=float)
    return half + half.T
