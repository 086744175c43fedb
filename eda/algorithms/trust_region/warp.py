"""Monotone maps of the values, under which a Gaussian process may fit them better."""

from dataclasses import dataclass

import numpy as np

from mnlearn.common.types import Floats

BENDS = 4  # tried on each side
ROUNDING = 2.0**-48  # the relative error that a few operations leave


@dataclass(frozen=True)
class Warp:
    """Compress the low values (`side` = 1), the high ones (-1) or none (0), by a logarithm.

    The map is near linear within `width` of the other end. A penalty makes a long low tail, and a
    ratio or an exponential a long high one. Values must lie within ±1.
    """

    side: int = 0
    width: float = 1.0

    def __call__(self, values: Floats) -> Floats:
        if not self.side:
            return values
        return -self.side * np.log1p(_depths(values, self.side) / self.width)

    def restore(self, warped: Floats, values: Floats) -> Floats:
        """Undo the map that was applied to `values`, for any numbers on its scale."""
        if not self.side:
            return warped
        end = values.max() if self.side > 0 else values.min()
        return end - self.side * self.width * np.expm1(-self.side * warped)


def likeliest_warp(values: Floats, whitener: Floats) -> Warp:
    """Return the map under which the values are likeliest, if `whitener` makes them independent."""
    options = warps(values)
    sides, widths = np.array([[warp.side, warp.width] for warp in options]).T[:, :, None]
    depths = np.where(sides > 0, _depths(values, 1), _depths(values, -1))
    warped, log_slopes = np.log1p(depths / widths), -np.log(widths + depths).sum(axis=1)
    warped[0], log_slopes[0] = values, 0
    white = (warped - warped.sum(axis=1, keepdims=True) / len(values)) @ whitener.T
    return options[(len(values) / 2 * np.log((white * white).sum(axis=1)) - log_slopes).argmin()]


def warps(values: Floats) -> list[Warp]:
    """Return the maps worth trying: from a slight bend to one that spares a tenth of the values."""
    options = [Warp()]
    ranked = np.sort(values)
    for side, end in (1, ranked[-1]), (-1, ranked[0]):
        depths = np.abs(ranked[::-side] - end)
        depths = depths[np.concatenate([[True], depths[1:] > depths[:-1]])]
        # Values that pile up at a bound differ by rounding, which the likelihood would magnify.
        depths = depths[depths > ROUNDING * (abs(end) + depths[3 * len(depths) // 4])]
        if len(depths) > BENDS:
            least = max(depths[len(depths) // 10], 1e-200)
            widths = least * (depths[-1] / least) ** (np.arange(BENDS) / (BENDS - 1))
            options += [Warp(side, width) for width in widths.tolist()]
    return options


def _depths(values: Floats, side: int) -> Floats:
    return values[values.argmax()] - values if side > 0 else values - values[values.argmin()]
