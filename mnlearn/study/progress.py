"""The steps of a long run, logged with the time that the rest should take."""

import time

import joblib

from mnlearn.analysis import resampling
from mnlearn.common.activity import logger
from mnlearn.common.wording import counted
from mnlearn.learners.base import NetworkLearner

_WORTH_A_FORECAST = 20  # seconds: below this, starting the workers outweighs the fits


class Progress:
    """Steps in their order, each with its number of `fits`, of which a `resumed` run has some."""

    def __init__(self, fits: dict[str, int], resumed: bool) -> None:
        self._fits, self._resumed = fits, resumed
        self._pace = 0.0  # seconds a fit, with all workers busy

    def time_a_fit(
        self, learner: NetworkLearner, rows: resampling.Rows, n_jobs: int | None
    ) -> None:
        """Time a fit as a resample runs it. Call this once a first fit has compiled the kernels."""
        started = time.monotonic()
        with joblib.parallel_config(backend="sequential"):
            _ = resampling.fit(learner, rows).couplings_
        self._pace = (time.monotonic() - started) / max(joblib.effective_n_jobs(n_jobs), 1)

    def begin(self, step: str) -> None:
        """Announce a step."""
        place = list(self._fits).index(step)
        line = f"[{place + 1}/{len(self._fits)}] {step}"
        if fits := self._fits[step]:
            line += f": {counted(fits, 'fit')}"
            if self._resumed:
                line += ", less those on record from an interrupted run"
            left = self._pace * sum(list(self._fits.values())[place:])
            if left > _WORTH_A_FORECAST:
                line += f"; {'at most ' * self._resumed}about {_duration(left)} left in all"
        logger.info(line)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{round(seconds, -1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
