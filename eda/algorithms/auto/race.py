"""Repeated evaluations of a noisy f, which decide the point to recommend."""

import math

from eda.models.trials import Trials, mean_score

REPEATS = 8  # in one block
SETTLED = 128  # repeats, after which a point is in no doubt
SHORTLIST = 32


class Race:
    """Spends up to a quarter of the evaluations on repeats of the points that may be best.

    Attributes
    ----------
    leader : of the points with a block of repeats, the one whose value is surest to be high.
    """

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.leader: int | None = None
        self._shortlist: list[int] = []
        self._nominee: int | None = None
        self._spent = 0

    def rank(self, evaluated: list[int]) -> None:
        """Choose the leader, and the few points that stay in the race, after new evaluations."""
        self._shortlist += evaluated
        if self.leader is not None:
            self._shortlist.append(self.leader)
        points = list(dict.fromkeys(self._shortlist))
        tried = [
            p for p in points if len(self.trials.draws(p)) > REPEATS and self._hope(p) > -math.inf
        ]
        self.leader = max(tried, key=lambda p: self.estimate(p) - self._margin(p), default=None)
        self._shortlist = sorted(points, key=self._hope, reverse=True)[:SHORTLIST]

    def estimate(self, point: int) -> float:
        """Return the mean of a point's repeats; its first value got it chosen, so is biased."""
        return _mean(self.trials.draws(point)[1:])

    def nominate(self, point: int) -> None:
        """Give a point the next block unless it has had one, whatever its first value was."""
        if 0 < len(self.trials.draws(point)) <= REPEATS:
            self._nominee = point

    def propose(self, *, forced: bool = False) -> list[int]:
        """Return a block of repeats, if one is due or `forced`."""
        total = len(self.trials.index()) + self.trials.repeats
        if not self._shortlist or not (forced or 4 * self._spent <= total):
            return []
        point = self._shortlist[0]
        if self._nominee is not None:
            point, self._nominee = self._nominee, None
        elif self.leader is not None and len(self.trials.draws(self.leader)) ** 2 < 2 * self._spent:
            point = self.leader
        elif not forced and (
            len(self.trials.draws(point)) > SETTLED or self._hope(point) == -math.inf
        ):
            return []
        self._spent += REPEATS
        return [point] * REPEATS

    def _hope(self, point: int) -> float:
        return _mean(self.trials.draws(point)) + self._margin(point)

    def _margin(self, point: int) -> float:
        return 2 * self.trials.noise / math.sqrt(len(self.trials.draws(point)))


def _mean(scores: list[float]) -> float:
    """Return the mean; a point that has ever failed is not to be recommended."""
    return -math.inf if -math.inf in scores else mean_score(scores)
