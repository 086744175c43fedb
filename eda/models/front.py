"""The best trade-offs in a table of trials: the points within the limits that no other beats."""

import math

import numpy as np

from eda.models.archive import to_bits, to_points
from eda.models.goals import Goals, Outcomes
from eda.models.trials import Trials
from eda.types import Bits
from mnlearn.common.types import Floats, Indices, Mask

DOUBT = 2.0  # standard errors by which a noisy mean is taken to be too good, as in the race
STEP = 0.005  # of the front's extent: a lesser gain on it is no progress


def unbeaten(vectors: Floats) -> Indices:
    """Return the rows that no other equals or exceeds throughout, by falling first column.

    Of equal rows, only the first is among them.
    """
    rest, kept = np.lexsort(-vectors.T[::-1]), []
    while len(rest):
        kept.append(rest[0])
        rest = rest[(vectors[rest] > vectors[rest[0]]).any(axis=1)]
    return np.array(kept, dtype=np.intp)


class Tally:
    """The vectors of `Goals` by point, in the order in which the trials first had each.

    Attributes
    ----------
    points, places : the points as integers, and where each stands.
    draws : the number of each point's evaluations that did not fail.
    means : their mean vector, or NaN if there is none.
    """

    def __init__(self, trials: Trials, goals: Goals) -> None:
        self.trials, self.goals = trials, goals
        self.points: list[int] = []
        self.places: dict[int, int] = {}
        self.draws = np.empty(0, dtype=np.int64)
        self.means = np.empty((0, len(goals.names)))
        self._firsts = self.means.copy()
        self._outcomes: dict[int, Outcomes] = {}  # of each place's latest evaluation
        self._deviations = np.zeros(len(goals.names))  # the root of the squares within points
        self._read = 0

    def update(self, end: int | None = None) -> "Tally":
        """Take in the rows that the table has gained, up to `end`, and return self."""
        trials = self.trials
        if self._read == len(trials):
            return self
        rows = self._read + np.flatnonzero(trials.in_use()[self._read : end])
        self._read, points = len(trials) if end is None else end, to_points(trials.points(rows))
        for point in points:
            if self.places.setdefault(point, len(self.points)) == len(self.points):
                self.points.append(point)
        blank = np.full((len(self.points) - len(self.draws), self.means.shape[1]), np.nan)
        self.means, self._firsts = np.vstack([self.means, blank]), np.vstack([self._firsts, blank])
        self.draws = np.concatenate([self.draws, np.zeros(len(blank), dtype=np.int64)])
        for row, point in zip(rows.tolist(), points, strict=True):
            reading = trials.readings.get(row)
            if reading is not None and not math.isnan(reading):
                self._outcomes[self.places[point]] = reading.outcomes
                self._enter(self.places[point], self.goals.vector(reading))
        return self

    def _enter(self, place: int, vector: Floats) -> None:
        self.draws[place] = count = self.draws[place] + 1
        if count == 1:
            self.means[place] = self._firsts[place] = vector
        else:
            step = vector - self.means[place]
            self.means[place] += step / count
            self._deviations = np.hypot(self._deviations, step * math.sqrt(1 - 1 / count))

    @property
    def repeats(self) -> int:
        """The number of draws that were not their point's first."""
        return int(self.draws.sum()) - int(np.count_nonzero(self.draws))

    def errors(self) -> Floats:
        """Return the standard errors of the means, from the spread among all repeats."""
        draws = np.maximum(self.draws, 1)[:, None]
        return self._deviations / np.sqrt(max(self.repeats, 1) * draws)

    def estimates(self, *, noisy: bool) -> Floats:
        """Return the means. Under noise they omit a first draw, which got its point repeated."""
        if not noisy:
            return self.means
        return self.means + (self.means - self._firsts) / np.maximum(self.draws - 1, 1)[:, None]

    def within(self, vectors: Floats) -> Mask:
        """Return which vectors meet the limits."""
        return np.asarray(~self.goals.excess(vectors).any(axis=1))

    def front(self, *, noisy: bool) -> Indices:
        """Return the places of the best trade-offs, from the best in the first goal down.

        Under noise they are chosen by what is sure of each point, and keep a margin to the
        limits if any point does.
        """
        count, estimates = self.goals.count, self.estimates(noisy=noisy)
        places = np.flatnonzero(self.within(estimates) & self.within(self.means))
        if noisy:
            doubts = DOUBT * self.errors()
            safe = (self.within(self.means - doubts) & self.within(self.means + doubts))[places]
            places = places[safe] if safe.any() else places
            if count == 1 and (repeated := self.draws[places] > 1).any():
                places = places[repeated]  # and they are ranked as in the race
                doubts[places] /= np.sqrt(1 - 1 / self.draws[places, None])
            places = places[unbeaten((self.means - doubts)[places, :count])]
        return places[unbeaten(estimates[places, :count])]

    def best(self, *, noisy: bool) -> tuple[int | None, float]:
        """Return the first point of the present front and its first goal, or None and -inf."""
        for place in self.update().front(noisy=noisy):
            return self.points[place], float(self.estimates(noisy=noisy)[place, 0])
        return None, -math.inf

    def leaders(self, *, noisy: bool) -> tuple[Bits, list[Outcomes]]:
        """Return the points of the front, and their outcomes."""
        places = self.front(noisy=noisy)
        bits = to_bits([self.points[place] for place in places], self.trials.n)
        return bits, self.outcomes(places, noisy=noisy)

    def misses(self, vectors: Floats) -> Floats:
        """Return how far each vector is from the limits, in units of the outcomes' ranges."""
        ranges = np.fmax.reduce(vectors) - np.fmin.reduce(vectors)
        return (self.goals.excess(vectors) / np.where(ranges > 0, ranges, 1)).sum(axis=1)

    def outcomes(self, places: Indices, *, noisy: bool) -> list[Outcomes]:
        """Return the outcomes of points: the estimates, and the latest of those with no role."""
        estimates = self.estimates(noisy=noisy) * self.goals.signs + 0.0
        return [
            {**self._outcomes[place], **dict(zip(self.goals.names, row, strict=True))}
            if self.draws[place] > 1
            else self._outcomes[place]
            for place, row in zip(places.tolist(), estimates[places].tolist(), strict=True)
        ]


class FrontProgress:
    """Tells whether the vectors of a run still advance its front."""

    def __init__(self, goals: Goals) -> None:
        self._goals, self._front = goals, np.empty((0, goals.count))

    def advances(self, vector: Floats) -> bool:
        """Take in a vector, and say whether it is a new trade-off within the limits."""
        front, point = self._front, vector[: self._goals.count]
        if self._goals.excess(vector).any():
            return False
        if len(front) and (point <= front + STEP * np.ptp(front, axis=0)).all(axis=1).any():
            return False
        self._front = np.vstack([front[(front > point).any(axis=1)], point])
        return True
