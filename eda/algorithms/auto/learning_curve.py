"""How the Walsh model improves as its sample grows, and what to expect of it from that."""

import math

from eda.algorithms.auto.settings import SETTINGS


class LearningCurve:
    """The share of the variance that the model leaves unexplained, by the size of the sample.

    Attributes
    ----------
    size : that of the sample at the last fit.
    hoped : the size that is enough if a given graph is right; 0 without one.
    """

    def __init__(self, n: int, hoped: int = 0) -> None:
        self.n, self.hoped, self.size = n, hoped, 0
        self.largest = min(SETTINGS.largest_sample[0] + SETTINGS.largest_sample[1] * n, 2**n)
        self._usual = [factor * n * math.log(n) for factor in SETTINGS.usual_sample]
        self._unexplained = {0: 1.0}
        self._sparse = True  # until a probe finds otherwise
        self._next_probe = SETTINGS.first_probe * self.stage
        self._probe_size = 0

    @property
    def stage(self) -> int:
        """The points that the next stage samples."""
        first = self.n + SETTINGS.first_stage
        return max(int(SETTINGS.growth * self.size), first // 2) if self.size else first

    @property
    def saving(self) -> float:
        """The factor by which a given graph may shrink the sample."""
        return max(self._usual[0] / self.hoped, 1) if self.hoped else 1

    @property
    def promising(self) -> bool:
        """Whether the error is collapsing, or may yet.

        A sparse function shows little progress until the sample nearly suffices. So a rough model
        has the benefit of the doubt, unless a probe has found that f is not sparse.
        """
        rough = min(self._unexplained.values()) > SETTINGS.rough
        patient = self._sparse and self.size < SETTINGS.patience * self.n
        return self.size < self.largest and ((rough and patient) or self._fell(SETTINGS.collapse))

    def lacking(self, *, hard: bool) -> float:
        """Return the points that the model is taken to lack; f is `hard` if noisy or not quadratic.

        A sample that is well on its way is not given up for a few points, and one that still
        explains little is far from its end.
        """
        enough = max(self._usual[1], SETTINGS.hard_sample) if hard else self._usual[0]
        planned = (self.hoped if self.size < self.hoped else enough) - self.size
        margin = SETTINGS.margin * self.size
        return max(planned - margin, self._unexplained[self.size] * margin, self.stage)

    @property
    def probe_size(self) -> int:
        """The points to spend on a probe now; none while sampling gains."""
        if self.size < self._next_probe or (self._fell(SETTINGS.gain) and not self._probe_size):
            return 0
        return max(self._probe_size, self.stage)

    def fitted(self, size: int, unexplained: float) -> None:
        """Note the outcome of a fit."""
        self.size, self._unexplained[size] = size, min(unexplained, 1)

    def probed(self, unexplained: float, *, sparse: bool) -> None:
        """Note a probe's outcome. One that gained is doubled; otherwise the sample is, first."""
        if unexplained < SETTINGS.gain * self._unexplained[self.size]:
            self._probe_size = min(2 * self.probe_size, self.size)
        else:
            self._probe_size, self._next_probe = 0, 2 * self.size
        self._unexplained[self.size], self._sparse = min(unexplained, 1), sparse

    def _fell(self, factor: float) -> bool:
        """Whether the unexplained share has lately fallen by this factor."""
        cut = SETTINGS.look_back * self.size
        earlier = min(share for size, share in self._unexplained.items() if size <= cut)
        return self._unexplained[self.size] < factor * earlier
