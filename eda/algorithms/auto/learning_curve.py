"""How the Walsh model improves as its sample grows, and what to expect of it from that."""

import math

from eda.algorithms.auto.settings import SETTINGS


class LearningCurve:
    """The share of the variance that the model leaves unexplained, by the size of the sample.

    A sparse function may show no progress until the sample nearly suffices. So a stage counts as
    stalled only if the model is no longer rough, or a probe has found that f is not sparse.

    Attributes
    ----------
    size : that of the sample at the last fit.
    hoped : the size that is enough if a given graph is right; 0 without one.
    stalled_stages : the recent stages without progress.
    """

    def __init__(self, n: int, hoped: int = 0) -> None:
        self.n, self.hoped = n, hoped
        self.size = self.stalled_stages = 0
        self.largest = min(SETTINGS.largest_sample[0] + SETTINGS.largest_sample[1] * n, 2**n)
        self._unexplained = {0: math.inf}
        self._sparse: bool | None = None  # as the last probe found
        self._next_probe: float = SETTINGS.first_probe[0] + SETTINGS.first_probe[1] * n
        self._probe_size = 0

    @property
    def stage(self) -> int:
        """The points that the next stage samples: more while the model explains little."""
        if not self.size:
            return self.n + SETTINGS.first_stage
        growth = SETTINGS.growth * (2 if self.stalled_stages > 1 else 1)
        least = self.n if self._unexplained[self.size] > SETTINGS.blind else self.n // 2
        return max(int(growth * self.size), least, SETTINGS.least_stage)

    def forecast(self, left: float, *, hard: bool) -> float:
        """Return the records for each evaluation that finishing the model is expected to bring.

        That is -inf if `left` evaluations are too few. f is `hard` if noisy or not quadratic.
        """
        usual, large = (factor * self.n * math.log(self.n) for factor in SETTINGS.usual_sample)
        enough = max(large, SETTINGS.hard_sample) if hard else usual
        # A sample that is well on its way is not given up for a few points.
        lacking = self._lacking(enough - SETTINGS.overrun * self.size)
        if self.size > usual:  # one that still explains little is far from its end
            lacking = max(lacking, min(self._unexplained[self.size], 1) * self.size)
        if lacking > left:
            return -math.inf
        discount = SETTINGS.stall_discount**self.stalled_stages
        return SETTINGS.worth * self.n * discount / self._lacking(usual)

    def _lacking(self, enough: float) -> float:
        if self.size < self.hoped:
            return max(self.hoped - self.size, self.stage)
        return max(enough - self.size, SETTINGS.overrun * self.size, self.stage)

    @property
    def probe_size(self) -> int:
        """The points to spend on a probe now; none while sampling does well."""
        if self.size < self._next_probe or self._fell(SETTINGS.slow[self._sparse is not None]):
            return 0
        return max(self._probe_size, self.stage)

    def fitted(self, size: int, unexplained: float) -> None:
        """Note the outcome of a fit."""
        self.size, self._unexplained[size] = size, unexplained

    def probed(self, unexplained: float, *, sparse: bool, new_terms: bool) -> None:
        """Note a probe's outcome. One that gained more than two stages did is repeated."""
        shares = list(self._unexplained.values())[1:][-3:]
        least = max(shares[0] - shares[-1], SETTINGS.probe_gain * shares[-1])
        if new_terms and shares[-1] - unexplained > least:
            self._probe_size = min(2 * max(self._probe_size, self.stage), self.size)
        else:
            self._probe_size, self._next_probe = 0, SETTINGS.probe_pause[sparse] * self.size
        self._unexplained[self.size], self._sparse = unexplained, sparse

    def end_stage(self, *, learning: bool) -> None:
        """Judge a stage. The model is not `learning` if it is absent, complete or on a plateau."""
        rough = min(self._unexplained.values()) > SETTINGS.rough
        if not learning or self.size >= self.largest:
            self.stalled_stages += 1
        elif rough and self._sparse is not False and self.size < SETTINGS.patience * self.n:
            self.stalled_stages //= 2
        elif not self._fell(SETTINGS.progress):
            self.stalled_stages += 1

    def _fell(self, factor: float) -> bool:
        """Whether the unexplained share has lately fallen by this factor."""
        cut = SETTINGS.look_back * self.size
        earlier = min(share for size, share in self._unexplained.items() if size <= cut)
        return self._unexplained[self.size] < factor * earlier
