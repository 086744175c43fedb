"""Repeated evaluations of a noisy f, which decide the point to recommend."""

import math

from eda.models.trials import Trials, mean_score

REPEATS = 8  # in a full block; a young run has one for each so many evaluations, and at least one
SHARE = 5  # evaluations for each repeat, at least
SHORTLIST = 32
UNTRIED = 1 / 4  # the repeats that a first value counts for: it may be the luckiest of thousands


class Race:
    """Spends up to a fifth of the evaluations on repeats of the points that may be best.

    Attributes
    ----------
    leader : once any point has repeats, the one whose value is surest to be high.
    """

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.leader: int | None = None
        self._shortlist: list[int] = []
        self._nominee: int | None = None

    @property
    def settled(self) -> bool:
        """Whether the leader has a full block of repeats."""
        return self.leader is not None and self._repeats(self.leader) >= REPEATS

    @property
    def block(self) -> int:
        """The number of repeats that a point gets at once."""
        return min(max(self._total() // REPEATS, 1), REPEATS)

    def rank(self, evaluated: list[int]) -> None:
        """Choose the leader, and the few points that stay in the race, after new evaluations."""
        self._shortlist += evaluated
        if self.leader is not None:
            self._shortlist.append(self.leader)
        points = list(dict.fromkeys(self._shortlist))
        tried = [p for p in points if self._repeats(p) and self._hope(p) > -math.inf]
        self.leader = max(points, key=self._floor) if tried else None
        self._shortlist = sorted(points, key=self._hope, reverse=True)[:SHORTLIST]

    def estimate(self, point: int) -> float:
        """Return the mean of a point's repeats; its first value got it chosen, so is biased."""
        return _mean(self.trials.draws(point)[1:] or self.trials.draws(point))

    def nominate(self, point: int) -> None:
        """Give a point the next block unless it has had one, whatever its first value was."""
        if 0 <= self._repeats(point) < REPEATS:
            self._nominee = point

    def due(self, left: float) -> bool:
        """Whether it is time for a block. The last one is saved for the end of a budget."""
        block, total = self.block, self._total()
        return left <= block < total or SHARE * (self.trials.repeats + block + 2) <= total

    def propose(self, *, forced: bool = False) -> list[int]:
        """Return a block of repeats; unless `forced`, none while the leader has no rival."""
        if not self._shortlist:
            return []
        point, leader = self._shortlist[0], self.leader
        if self._nominee is not None:
            point, self._nominee = self._nominee, None
        elif leader is not None and self._repeats(leader) ** 2 < 2 * self.trials.repeats:
            point = leader
        elif not forced and (point == leader or self._hope(point) == -math.inf):
            return []
        return [point] * self.block

    def _total(self) -> int:
        return len(self.trials.index()) + self.trials.repeats

    def _repeats(self, point: int) -> int:
        return len(self.trials.draws(point)) - 1

    def _hope(self, point: int) -> float:
        return _mean(self.trials.draws(point)) + self._margin(self._repeats(point) + 1)

    def _floor(self, point: int) -> float:
        return _mean(self.trials.draws(point)) - self._margin(self._repeats(point) or UNTRIED)

    def _margin(self, draws: float) -> float:
        return 2 * self.trials.noise / math.sqrt(draws)


def _mean(scores: list[float]) -> float:
    """Return the mean; a point that has ever failed is not to be recommended."""
    return -math.inf if -math.inf in scores else mean_score(scores)
