"""Colours and shapes that colour-blind readers can tell apart, in print as on a screen."""

import numpy as np

from mnlearn.common.types import Floats

POSITIVE, NEGATIVE, INK = "#2166ac", "#d6482f", "#1f2933"
PLAIN, OUTLINE, TRACK = "#ffffff", "#52606d", "#dde1e6"  # a node in no group, its rim, its ring
# Okabe and Ito's hues; the first four are light enough for dark labels, and differ in grey print.
FILLS = ("#f0a83c", "#addaf7", "#3fb896", "#faf4a0", "#b8609a", "#0a4a8a", "#b84a00", "#3d3d3d")
_DARK = FILLS[4:]
_CORNERS = (0, 4, 6, 4, 5)  # a circle, a square, a hexagon, a diamond and a pentagon
_TURNS = (0, 1 / 8, 1 / 12, 0, 0)
MOST_GROUPS = len(FILLS) * len(_CORNERS)


def fill(group: int) -> str:
    """Return the colour of a group, counted from 0; -1 is no group."""
    return PLAIN if group < 0 else FILLS[group % len(FILLS)]


def ink_on(colour: str) -> str:
    """Return the colour of a label on a fill."""
    return "#ffffff" if colour in _DARK else INK


def outline(group: int, share: float = 1.0) -> Floats:
    """Return points on a group's shape, of about radius 1, clockwise from the top, y down.

    Each round of the colours has a shape of its own. `share` is the part of a turn to go.
    """
    shape = max(group, 0) // len(FILLS) % len(_CORNERS)
    turns = np.linspace(0, share, int(120 * share) + 2)
    radius = np.ones_like(turns)
    if corners := _CORNERS[shape]:
        off_side = ((turns + _TURNS[shape]) * corners % 1 - 0.5) * 2 * np.pi / corners
        radius = np.minimum(0.93 / np.cos(off_side), 1.2)
    angles = 2 * np.pi * turns
    return radius[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)])


def tint(colour: str, share: float) -> str:
    """Mix a share of a colour with white. Unlike transparency, tints do not pile up into a haze."""
    return "#" + bytes(round(255 - share * (255 - c)) for c in bytes.fromhex(colour[1:])).hex()
