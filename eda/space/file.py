"""Named variables as JSON: ``{"metal": ["steel", "tin"], "layers": {"min": 1, "max": 8}}``."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from eda.space.real import Real
from mnlearn.common.text import encoding_of

EXAMPLE = '{"metal": ["steel", "tin"], "layers": {"min": 1, "max": 8}, "heated": [false, true]}'


def read_variables(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the dict of variables that a space file declares."""
    content = Path(path).read_bytes()
    try:
        text = content.decode(encoding_of(content) or "utf-8")
        return parse_variables(json.loads(text, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not JSON like {EXAMPLE}: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_variables(declared: Any) -> dict[str, Any]:
    """Return a list, a range or a `Real` for each name of a JSON object."""
    if not (isinstance(declared, dict) and declared):
        raise ValueError(f"a space is an object like {EXAMPLE}")
    return {name: of if isinstance(of, list) else _range(name, of) for name, of in declared.items()}


def _range(name: str, given: Any) -> range | Real:
    """Return integers, unless an end is written as a fraction or the scale is stated."""
    if not (isinstance(given, dict) and given.keys() - {"step", "log"} == {"min", "max"}):
        raise ValueError(
            f'{name!r} must be a list of choices, integers as {{"min": 1, "max": 8}} with an '
            'optional "step", or real numbers as {"min": 0.1, "max": 8.0} with an optional "log", '
            f"not {json.dumps(given)}"
        )
    first, last, step = numbers = given["min"], given["max"], given.get("step", 1)
    if "log" in given or not all(type(number) is int for number in numbers):
        if "step" in given:
            raise ValueError(
                f'{name!r} is {json.dumps(given)}, but "step" is for evenly spaced integers; '
                "leave it out, or list the values to try, as in [0.1, 0.2, 0.5]"
            )
        try:
            return Real(first, last, given.get("log", False))
        except ValueError as error:
            raise ValueError(f"{name!r}: {error}") from None
    if step < 1 or last < first:
        raise ValueError(f"{name!r} is {json.dumps(given)}, but needs min <= max and step >= 1")
    return range(first, last + 1, step)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{name!r} is given {count} times")
    return dict(pairs)
