"""Intervals from an estimate and its bootstrap draws."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from mnlearn.common.types import Floats, Indices


def check_level(level: float) -> None:
    """Refuse a level that is no share."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")


def stretch_for(clusters: Indices | None, level: float, strata: int = 1) -> float:
    """Return the factor that makes an interval from resampled clusters as wide as Student's."""
    if clusters is None:
        return 1.0
    count, tail = clusters.max() + 1, (1 + level) / 2
    freedom = max(count - strata, 1)
    return float(np.sqrt(count / freedom) * stdtrit(freedom, tail) / ndtri(tail))


def percentile_interval(draws: NDArray[np.floating], level: float, stretch: float = 1.0) -> Floats:
    """Return the lower and the upper limits for each column, by R's quantile type 6 as bootnet."""
    tails = [(1 - level) / 2, 0.5, (1 + level) / 2]
    draws = np.sort(draws, axis=0)  # which makes the search twice as fast
    limits = np.quantile(draws, tails, axis=0, method="weibull").astype(float)
    return limits[::2] + (stretch - 1) * (limits[::2] - limits[1])


def interval(
    estimate: Floats, draws: NDArray[np.floating], level: float, stretch: float = 1.0
) -> Floats:
    """Return limits that span the percentile interval, and the same moved onto the estimate.

    Repeated rows make chance patterns look real, so the resamples have more edges than the sample,
    and lie to one side of its estimate. Where the true network is sparse, the truth is near the
    estimate. Where it has many weak edges, which the learner drops, the truth is nearer the draws.
    The rows do not tell which holds, and neither interval alone covers in both cases.
    """
    lower, upper = percentile_interval(draws, level, stretch)
    shift = estimate - np.median(draws, axis=0)
    return np.array([lower + np.minimum(shift, 0), upper + np.maximum(shift, 0)])


def sparse_interval(
    estimate: Floats, draws: NDArray[np.floating], level: float, stretch: float = 1.0
) -> Floats:
    """Return `interval` for values that a learner sets to 0 when they are too small to keep.

    An estimate of 0 says no more than that. So its limits reach, to either side, at least as far as
    the mean size of the draws that are not 0.
    """
    lower, upper = interval(estimate, draws, level, stretch)
    kept = abs(draws).sum(axis=0, dtype=float) / np.count_nonzero(draws, axis=0).clip(1)
    widened = np.minimum(lower, -kept), np.maximum(upper, kept)
    return np.where(estimate == 0, widened, (lower, upper)) + 0.0
