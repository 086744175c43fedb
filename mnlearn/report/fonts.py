"""Users' names as matplotlib text: taken literally, and in a font that has their letters."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties

from mnlearn.data import DataWarning
from mnlearn.report.labels import printable
from mnlearn.report.palette import INK

SMALL = 8.0  # points
_DEFAULT = "DejaVu Sans"
_LITERAL = {"text.parse_math": False, "text.usetex": False}
_AXES = {
    **dict.fromkeys(["axes.labelsize", "axes.titlesize"], SMALL + 0.5),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL),
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # or else each draw measures the ticks again, to keep the title clear
}


@contextmanager
def plain_text(names: Iterable[object]) -> Iterator[list[str]]:
    """Set matplotlib up to draw open axes and `names`, and yield those as text.

    A name with letters that no installed font has is replaced by its number, with one warning.
    """
    texts = [printable(name) for name in names]
    families, lacking = _fonts_for(set("".join(texts)))
    labels = [f"#{k + 1}" if lacking & set(text) else text for k, text in enumerate(texts)]
    if labels != texts:
        example = next(text for text in texts if lacking & set(text))
        warnings.warn(
            f"no installed font can draw names such as {example!r}, so PNG files show their "
            "numbers instead; the report and the tables have the names",
            DataWarning,
            stacklevel=3,
        )
    style: Any = {"font.family": [*families, "sans-serif"], "text.color": INK}
    with matplotlib.rc_context(style | _LITERAL | _AXES):
        yield labels


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Return font families that between them have the characters, and the characters left over."""
    installed = {  # for a family without a regular face, matplotlib logs the one that it takes
        font.name
        for font in font_manager.fontManager.ttflist
        if (font.weight, font.style, font.stretch) == (400, "normal", "normal")
    }
    families: list[str] = []
    for family in [_DEFAULT, *sorted(installed - {"Last Resort High-Efficiency"})]:
        if not characters and families:
            break
        try:
            font = font_manager.get_font(font_manager.findfont(FontProperties(family=[family])))
        except (OSError, RuntimeError):
            continue
        drawn = {character for character in characters if font.get_char_index(ord(character))}
        if drawn or not families:
            families.append(family)
            characters = characters - drawn
    return families, characters
