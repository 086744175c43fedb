"""The points and values that objects of 0.1.0 and 0.2.0 held."""

import math
from typing import Any

import numpy as np

from eda.types import Bits, Values

Evaluated = tuple[Bits, Values]


def unpack(history: Any) -> Evaluated:
    """Return the content of a `History` of 0.2.0."""
    n = history.n
    packed = np.frombuffer(history._packed, dtype=np.uint8).reshape(-1, (n + 7) // 8)
    loose = np.frombuffer(history._loose, dtype=np.int8).reshape(-1, n)
    points = np.vstack([np.unpackbits(packed, axis=1, count=n).view(np.int8), loose])
    return points, np.array(history._values)


def told(old: Any) -> Evaluated:
    """Return all that an optimiser was told.

    Release 0.1.0 kept no history, and its population algorithms forgot earlier generations.
    """
    if hasattr(old, "_history") and len(old._history._values) == old.nfev:
        return unpack(old._history)
    if hasattr(old, "_archive"):
        repeats = old._race._values if getattr(old, "noisy", False) else {}
        pairs = [
            ([point >> i & 1 for i in range(old.n)], value)
            for point, mean in old._archive.values.items()
            for value in repeats.get(point, [mean])
        ]
        parts = [([point for point, _ in pairs], [value for _, value in pairs])]
    else:
        parts = [(old._members, old._fitness)] if hasattr(old, "_members") else []
    return _joined(old.n, [*parts, unlearned(old)])


def unlearned(old: Any) -> Evaluated:
    """Return what was told towards a batch or a generation that is not yet whole."""
    slots = sorted(slot for slot, value in old._told.items() if not math.isnan(value))
    in_batch = old._batch[slots], [old._told[slot] for slot in slots]
    extra = old._extra_points, old._extra_values
    return _joined(old.n, [*getattr(old, "_offspring", []), in_batch, extra])


def _joined(n: int, parts: list[Any]) -> Evaluated:
    points = np.vstack([np.array(X, dtype=np.int8).reshape(-1, n) for X, _ in parts])
    return points, np.concatenate([np.array(values, dtype=np.float64) for _, values in parts])
