"""Names as labels that fit a round node: broken between words, or shortened and put in a key."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

LINE_HEIGHT = 1.12  # ems
_HALF_LETTER = 0.42  # ems from the middle of a line to the top of its capitals
_MOST_LINES = 4
_MOST_WORDS = 12  # a longer name is wrapped by length, not by trying every way
_MOST_INITIALS = 4  # a name of more words is a sentence, whose initials say nothing
# A line may end after a separator, before a capital in camelCase, or after an ideograph or kana.
_BREAKS = re.compile(
    r"(?<=[^\W_][_/-])(?=[^\W_]\S)|(?<=[^ ] )(?=[^ ])|(?<=[a-z]{2}\.)(?=[A-Za-z]{2})"
    r"|(?<=[a-z]{3})(?=[A-Z][a-z]{2})|(?<=[\u3040-\u30ff\u3400-\u9fff])(?=\w)"
)


def printable(name: object) -> str:
    """Return a name without the control characters that would upset a terminal, a font or XML."""
    return "".join(
        " " if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c
        for c in str(name)
    )


def spoken(measure: object) -> str:
    """Return a measure's name as words."""
    return str(measure).replace("_", " ")


def text_width(text: str) -> float:
    """Return the width of a line in ems, in DejaVu Sans, which is wider than other usual fonts."""
    return sum(map(_width, text))


def reach(lines: Sequence[str]) -> float:
    """Return the radius in ems of the circle around centred lines."""
    middle = (len(lines) - 1) / 2
    corners = (
        np.hypot(text_width(line) / 2, abs(k - middle) * LINE_HEIGHT + _HALF_LETTER)
        for k, line in enumerate(lines)
    )
    return float(max(corners, default=0.0))


def wrap(name: str, room: float = 0.0) -> list[str]:
    """Break a name between words into the fewest lines within `room` ems of their middle.

    If there are none, return the lines that come nearest.
    """
    words = _BREAKS.split(name)
    if len(words) > _MOST_WORDS:
        return flow(name, np.sqrt(text_width(name) * LINE_HEIGHT) * 1.2)
    best = [name.strip()]
    for count in range(1, min(len(words), _MOST_LINES)):
        if reach(best) <= room:
            break
        for cuts in itertools.combinations(range(1, len(words)), count):
            lines = ["".join(words[a:b]).strip() for a, b in itertools.pairwise([0, *cuts, None])]
            best = min(best, lines, key=reach)
    return best


def flow(text: str, width: float) -> list[str]:
    """Break a text between words into lines of at most `width` ems; a longer word stays whole."""
    lines = [""]
    for word in _BREAKS.split(text):
        if lines[-1] and text_width((lines[-1] + word).strip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.strip() for line in lines]


def shorten(names: Sequence[str], chosen: Sequence[int], room: float) -> list[str]:
    """Abbreviate the `chosen` names to labels that differ from all others and fit `room` ems.

    If one of them has no such abbreviation, they all get their numbers.
    """
    labels = list(names)
    kept = {names[k].casefold() for k in set(range(len(names))) - set(chosen)}
    taken = set(kept)
    for k in sorted(chosen, key=lambda k: (len(names[k]), names[k])):
        fitting = (text for text in _abbreviations(names[k]) if reach([text]) <= room)
        label = next((text for text in fitting if text.casefold() not in taken), None)
        if label is None:
            mark = "#" if any(str(k + 1) in kept for k in chosen) else ""
            numbered = set(chosen)
            return [f"{mark}{k + 1}" if k in numbered else name for k, name in enumerate(names)]
        labels[k] = label
        taken.add(label.casefold())
    return labels


def _abbreviations(name: str) -> list[str]:
    """Return short forms of a name, the best first."""
    words = re.findall(r"[^\W\d_]+|\d+", " ".join(_BREAKS.split(name)))
    if len(name) <= _MOST_INITIALS:
        return [name]
    if not words or len(words) > _MOST_INITIALS + 1:
        return []
    if len(words) == 1:
        (word,) = words
        return [] if word.isdigit() else [word[:4], word[:3], *(word[:2] + c for c in word[3:])]
    initials = [word if word.isdigit() else word[0].upper() for word in words]
    longer = [
        "".join([*initials[: k + 1], letter.lower(), *initials[k + 1 :]])
        for k, word in reversed(list(enumerate(words)))
        for letter in word[1:3] * word.isalpha()
    ]
    return ["".join(initials), *longer]


@cache
def _width(character: str) -> float:
    from matplotlib import font_manager  # `printable` serves commands that draw nothing

    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    if not font.get_char_index(ord(character)):
        return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.75
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100


def edge_quantity(binary: bool) -> str:
    """Return the name of what an edge's size shows."""
    return "coupling" if binary else "standardised coupling"
