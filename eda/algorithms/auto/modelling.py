"""The part that learns a sparse Walsh model of f, and proposes the model's optima.

The model is DEUM's Markov fitness model, fitted to every sampled value and of any order.
"""

import logging
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from eda.algorithms.auto.learning_curve import LearningCurve
from eda.algorithms.auto.probing import Probe
from eda.algorithms.auto.race import Race
from eda.algorithms.auto.settings import SETTINGS
from eda.algorithms.auto.surrogate import LEAST_HELD_OUT, Surrogate
from eda.algorithms.auto.walsh_search import search
from eda.models.archive import to_bits, to_points
from eda.space.levels import Space

logger = logging.getLogger(__name__)

ROUNDING = 1e-5  # of the range of some values
# Each cube that tests f for being quadratic flips three of so many parts of the bits. Thirds miss
# any f that equals its mirror image, and quarters often miss a trap.
CUBES = 3, 4
TRIAL_POINTS = 64  # uniform ones, of which half must obey the constraints


class Modelling:
    """Works in stages: sample, fit, probe if the fit has stalled, and search the model.

    Attributes
    ----------
    possible : whether the space has a uniform sample to offer: bits, with mild constraints at most.
    optimum : the best point that the last stage found in the model.
    noisy : whether f is taken to be.
    quadratic : whether f has passed the test for that; None before it.
    confirmations : the stages in a row in which the model made no error.
    left : the evaluations that the run can count on.
    on_course : whether an exact model, or its proof, is still to be expected of further stages.
    """

    def __init__(self, space: Space, surrogate: Surrogate, race: Race, batch: int) -> None:
        self.space, self.surrogate, self._race = space, surrogate, race
        self.curve = LearningCurve(space.n, surrogate.hoped)
        self.optimum: int | None = None
        self.confirmations, self.noisy, self.on_course = 0, False, True
        self.left, self.possible = math.inf, space.binary
        if space.binary and space.constrained:
            trial = np.random.default_rng(0).integers(2, size=(TRIAL_POINTS, space.n))
            self.possible = bool(space.feasible(trial).mean() >= 0.5)
        self._archive, self._rng = surrogate.archive, surrogate.rng
        self._step: Callable[[], list[int]] | None = None  # returns points, and sets the next step
        self._optima: list[int] = []
        self._batch = batch  # the most that another part takes at once
        self.quadratic: bool | None = None
        self._given = 0  # points that the run did not pay for

    @property
    def proven(self) -> bool:
        """Whether the model has been exact for long enough to end the run."""
        return self.confirmations >= SETTINGS.confirmations[self.noisy]

    @property
    def can_finish(self) -> bool:
        """Whether the model can be expected to be complete within the evaluations left."""
        hard = self.noisy or self.quadratic is False
        return self.possible and self.curve.lacking(hard=hard) <= self.left

    @property
    def owes(self) -> bool:
        """Whether a stage is under way, or the findings' points are due."""
        return self._step is not None or self._owes_check(self.left)

    def adopt(self, points: list[int]) -> None:
        """Take others' points into the sample if they are spread out; fit at once if many are."""
        self._given += len(points)
        if self.possible:
            self.surrogate.adopt(points, self.curve.largest)
            if not self._step and len(self.surrogate) >= self.curve.size + self.curve.stage:
                self._step = self._fit

    def propose(self) -> list[int]:
        """Return the unknown points that the next step needs; none when a stage has ended."""
        if not self._step and self.quadratic is None:
            self._step = partial(self._cube, CUBES)
        if not self._step and self._owes_check():
            return self._open(self.surrogate.draw(LEAST_HELD_OUT - len(self.surrogate)))
        self._step = self._step or self._sample
        while self._step is not None:
            if points := self._open(self._step()):
                return points
        return []

    def _owes_check(self, left: float = math.inf) -> bool:
        """Whether it is time for the cubes and the few uniform points that the findings need."""
        lacking = min(LEAST_HELD_OUT, self.curve.largest) - len(self.surrogate)
        if lacking <= 0 or not self.possible:
            return False
        evaluations = len(self._archive) + self._race.trials.repeats - self._given
        lacking += 7 * len(CUBES) * (self.quadratic is None)
        return evaluations + min(lacking + self._batch, left) >= model_due(self.space.n)

    def _open(self, points: list[int]) -> list[int]:
        """Return the points that are unknown and obey the constraints."""
        points = self._archive.unknown(points)
        if not (points and self.space.constrained):
            return points
        bits = to_bits(points, self.space.n)
        return to_points(bits[self.space.feasible(self.space.decode(bits))])

    def _cube(self, cubes: tuple[int, ...]) -> list[int]:
        """Return the best point with any of three disjoint sets of bits flipped."""
        corners, parts = [self._archive.best], self._rng.permutation(self.space.n) % cubes[0]
        for mask in to_points(parts == np.arange(3)[:, None]):
            corners += [corner ^ mask for corner in corners]
        self._step = partial(self._test_order, corners, cubes[1:])
        return corners

    def _test_order(self, corners: list[int], further: tuple[int, ...]) -> list[int]:
        """Note whether the third difference over a cube vanishes, as that of a quadratic does."""
        values = self._archive.lookup(corners).tolist()
        third = sum((-1) ** k.bit_count() * value for k, value in enumerate(values))
        noise = 2 * math.sqrt(len(values)) * self._race.trials.noise * self.noisy
        vanishes = abs(third) <= ROUNDING * (max(values) - min(values)) + noise < math.inf
        if vanishes and further:
            return self._cube(further)
        self.quadratic, self._step = vanishes, None
        return []

    # The steps of a stage, in order.

    def _sample(self) -> list[int]:
        size = min(self.curve.size + self.curve.stage, self.curve.largest)
        self._step = self._fit if size > self.curve.size else self._search
        return self.surrogate.draw(size - len(self.surrogate))

    def _fit(self) -> list[int]:
        self.surrogate.fit(self._race.trials.noise * self.noisy)
        best = self.surrogate.best
        self.curve.fitted(len(self.surrogate), best.unexplained if best else 1.0)
        self._step = self._search
        if best and not best.complete and self.can_finish and (size := self.curve.probe_size):
            self._step = partial(self._probe, Probe(self._archive, best, size, self._rng))
        return []

    def _probe(self, probe: Probe) -> list[int]:
        if points := probe.propose():
            return points
        if len(hints := probe.hints()):
            self.surrogate.hint(hints)
            self.surrogate.fit(self._race.trials.noise * self.noisy)
        best = self.surrogate.best or probe.explanation
        self.curve.probed(best.unexplained, sparse=probe.sparse)
        self._step = self._search
        return []

    def _search(self) -> list[int]:
        self._step, self._optima = self._judge, []
        best, space = self.surrogate.best, self.space
        if best and best.unexplained < SETTINGS.blind:
            sweeps = SETTINGS.exact_sweeps
            if not best.complete:
                sweeps = min(SETTINGS.sweeps_per_bit * space.n, SETTINGS.sweeps / best.unexplained)
            sweeps = min(sweeps, SETTINGS.most_flips / space.n)
            found = search(
                best.model, self._archive.best, sweeps, self._rng, thorough=best.complete
            )
            optima = found[: SETTINGS.optima]
            if space.constrained:
                optima = to_points(space.repair(space.decode(to_bits(optima, space.n)), self._rng))
            self._optima = optima
        return self._optima

    def _judge(self) -> list[int]:
        """Weigh the model against the values at its optima."""
        best, good = self.surrogate.best, [self._archive.best, *self._optima]
        confirmed = best is not None and best.confirmed_by(good, self._archive.lookup(good))
        # Under constraints, a model that is right may still have a better feasible point.
        confirmed &= not self.space.constrained
        self.confirmations = self.confirmations + 1 if confirmed else 0
        learning = best is not None and best.scale.plateau <= SETTINGS.plateau
        self.on_course = not self.proven if confirmed else learning and self.curve.promising
        self.optimum = max(self._optima, key=self._archive.__getitem__, default=None)
        if confirmed and self._optima:
            self._race.nominate(self._optima[0])
        logger.debug(
            "%d evaluations, %d sampled, R² %s, on course: %s",
            *(len(self._archive), self.curve.size, self.surrogate.r2, self.on_course),
        )
        self._step = None
        return []


def model_due(n: int) -> int:
    """Return the evaluations after which a run must have a model to show."""
    return int(SETTINGS.model_due[0] + SETTINGS.model_due[1] * n)
