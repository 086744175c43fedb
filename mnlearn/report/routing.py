"""Paths for edges: straight, unless a slight bend keeps one from passing behind a node."""

import numpy as np

from mnlearn.common.types import Floats, Indices

_MOST_BENT = 1_500  # the strongest edges; bends do not make a denser graph clearer
_BENDS = np.linspace(-0.36, 0.36, 25).round(2)  # of the length; the middle moves half as far
_FARTHEST = 1.6  # radii of a node that an edge may stray from the straight line
_PALE = 0.25
_BEND_COST = 1.5  # in nodes passed: an edge bends only as far as it gains by it


def route(centres: Floats, radii: Floats, ends: Indices, widths: Floats, sizes: Floats) -> Floats:
    """Return three control points of a quadratic Bézier curve for each edge, strongest last.

    An edge that passes behind a node would seem to end there. `sizes` are the weights, with 1 for
    an edge of full colour; the palest edges stay straight.
    """
    starts, stops = centres[ends[:, 0]], centres[ends[:, 1]]
    controls = np.stack([starts, (starts + stops) / 2, stops], axis=1)
    low, high = centres.min(axis=0) - radii.max() / 2, centres.max(axis=0) + radii.max() / 2
    for edge in np.flatnonzero(sizes > _PALE)[-_MOST_BENT:]:
        chord = stops[edge] - starts[edge]
        length, normal = np.hypot(*chord), np.array([-chord[1], chord[0]])
        along, across = ((centres - starts[edge]) @ np.column_stack([chord, normal])).T / length**2
        between = (along > 0) & (along < 1)
        between[ends[edge]] = False
        along, across = along[between], across[between]
        clear = (1.15 * radii[between] + widths[edge] / 2) / length
        if (abs(across) >= clear).all():
            continue
        gaps = abs(across - 2 * along * (1 - along) * _BENDS[:, None]) / clear
        hidden = (6 * (1 - gaps)).clip(0, 1).sum(axis=1)
        hidden[abs(_BENDS) * length / 2 > _FARTHEST * radii.max()] = np.inf
        middles = controls[edge, 1] + np.outer(_BENDS / 2, normal)
        hidden[((middles < low) | (middles > high)).any(axis=1)] = np.inf
        controls[edge, 1] += _BENDS[(hidden + _BEND_COST * abs(_BENDS)).argmin()] * normal
    return controls


def curves(controls: Floats) -> Floats:
    """Return points along each quadratic Bézier curve."""
    t = np.linspace(0, 1, 21)
    return np.stack([(1 - t) ** 2, 2 * t * (1 - t), t**2], axis=1) @ controls
