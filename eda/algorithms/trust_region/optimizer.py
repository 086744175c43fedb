"""The trust-region search as an optimiser of its own."""

from collections.abc import Mapping
from typing import Any

from eda.algorithms.base import Optimizer
from eda.algorithms.trust_region.effects import estimate_effects
from eda.algorithms.trust_region.front_region import FrontRegion
from eda.algorithms.trust_region.region import Region
from eda.models.archive import to_bits, to_points
from eda.models.goals import Goals, Limits
from eda.space.declare import Searched
from eda.space.levels import Space
from eda.types import Bits, Values
from mnlearn.common.checks import whole_number


class TrustRegion(Optimizer):
    """For small budgets: a Gaussian process picks each point, within a radius of the best one.

    It searches the variables themselves, within their constraints, and learns the limits that f
    shows only by NaN or by a flat penalty. It never proposes a design twice.

    Parameters
    ----------
    n : the number of bits, or a dict of named variables.
    parallel : the number of points in a batch. Raise it to keep several workers busy.
    graph : a belief about which variables interact, as for `maximize`.
    goals, limits : as for `optimize`. `tell` then takes outcomes by name, and there is a `front`.
    constraints : scipy's `LinearConstraint`, predicates, or a list of them.
    seed : anything that `numpy.random.default_rng` takes.

    Examples
    --------
    >>> optimizer = TrustRegion({"metal": ["tin", "lead"], "layers": range(1, 100)}, seed=0)
    >>> for _ in range(30):
    ...     (design,) = optimizer.ask()
    ...     optimizer.tell(design, (design["metal"] == "tin") - (design["layers"] / 10 - 4) ** 2)
    >>> optimizer.best_x
    {'metal': 'tin', 'layers': 40}
    """

    max_n = 5_000
    _takes_goals = True
    _asynchronous = _learns_repairs = _takes_graph = _has_process = True

    def __init__(
        self,
        n: Searched,
        *,
        parallel: int = 1,
        graph: Any = None,
        goals: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        constraints: Any = None,
        seed: Any = None,
    ) -> None:
        super().__init__(n, constraints=constraints, seed=seed)
        self.parallel = whole_number("parallel", parallel)
        self.space = self.space.believing(graph)
        self._start()
        if goals is not None or limits is not None:
            self._set_goals(Goals(goals, limits))

    @property
    def effects(self) -> Values | None:
        """Each variable's estimated effect near the best point; for a bit, from 0 to 1."""
        if self._tally and self._tally.goals.count > 1:
            return None
        return estimate_effects(self.space, self._archive, self._archive.best, noisy=False)

    def _start(self) -> None:
        self._archive = self._trials.index()
        self._region = Region(self.space, self._archive, self.rng)
        if self._tally and self._compound:
            self._region = FrontRegion(self.space, self._tally, self.rng)

    def _set_space(self, space: Space) -> None:
        super()._set_space(space)
        self._start()
        self._region.tell(list(self._archive.values), list(self._archive.values.values()))

    def _propose(self) -> Bits:
        points = self._region.propose(self.parallel, (), share_left(self))
        self.converged |= not points
        return to_bits(points, self.n)

    def _propose_ahead(self, count: int, pending: Bits) -> Bits:
        return to_bits(self._region.propose(count, to_points(pending), share_left(self)), self.n)

    def _update(self, X: Bits, values: Values) -> None:
        self._region.tell(to_points(X), values.tolist())
        self.converged = self._region.stalled


def share_left(optimizer: Optimizer) -> float:
    """Return the share of an optimiser's budget that remains; 1 if it has none, or is past it."""
    budget = optimizer.budget
    return 1 - optimizer.nfev / budget if budget and optimizer.nfev < budget else 1.0
