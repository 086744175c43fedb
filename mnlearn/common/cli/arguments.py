"""Arguments that commands of both programs take."""

import argparse
import json
from collections.abc import Iterable
from typing import Any

from mnlearn.common.figures import FORMATS

_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def add_workers(parser: argparse.ArgumentParser, work: str) -> None:
    """Add ``--jobs`` and ``--scheduler``."""
    group = parser.add_argument_group("parallel work")
    group.add_argument("--jobs", type=int, metavar="N", help=f"{work} at once; -1 uses all cores")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run them on this Dask cluster")


def add_format_option(parser: argparse.ArgumentParser, default: tuple[str, ...] = FORMATS) -> None:
    """Add ``--formats``, which gives a tuple for `save_figure`."""
    parser.add_argument(
        "--formats",
        type=_formats,
        default=default,
        metavar="LIST",
        help=f"the figures' file formats, of {', '.join(FORMATS)} (default: {','.join(default)})",
    )


def _formats(text: str) -> tuple[str, ...]:
    formats = tuple(dict.fromkeys(text.lower().replace(",", " ").replace(".", " ").split()))
    if not formats or set(formats) - set(FORMATS):
        raise argparse.ArgumentTypeError(f"choose from {', '.join(FORMATS)}, not {text!r}")
    return formats


def count(text: str) -> int:
    """Parse a whole number, which may be written as 1e5."""
    if not float(text).is_integer():
        raise ValueError(text)
    return int(float(text))


def settings(texts: Iterable[str]) -> dict[str, Any]:
    """Parse KEY=VALUE pairs. A value is JSON if it can be, and else text."""
    parsed = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise ValueError(f"expected KEY=VALUE, not {text!r}")
        try:
            parsed[key] = json.loads(_PYTHON_WORDS.get(value, value))
        except ValueError:
            parsed[key] = value
    return parsed
