"""Ask/tell, the random generator and the best point, for every algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from eda.algorithms.dispatch import Dispatcher
from eda.models.archive import to_bits
from eda.models.front import Tally
from eda.models.goals import Goals
from eda.models.trials import Trials
from eda.space.declare import Searched, as_space, is_table
from eda.space.levels import Space
from eda.space.variables import Variables
from eda.types import Bits, Values
from mnlearn import __version__
from mnlearn.common.checks import whole_number

if TYPE_CHECKING:
    import pandas as pd

ROOMY = "Auto", "GOMEA", "UMDA", "PBIL", "SGA"  # recommended, in this order, past a limit on n


class Optimizer(ABC):
    """Maximise a function of `n` bits, or of named variables, through `ask` and `tell`.

    An algorithm proposes one batch at a time. Its points may be asked for and told in any order
    and in pieces of any size: the algorithm learns once the batch is whole, in the order in which
    it proposed them, so the run depends on the seed and the values alone. It never sees a clock,
    which is what lets a checkpoint be replayed.

    A subclass calls ``super().__init__(n, seed=seed)``, implements `_propose` and `_update`, and
    draws random numbers from `self.rng` alone. It may set `converged`, and give `graph`,
    `terms`, `r2` and `effects` as properties. It always deals in `self.n` bits: what it
    proposes is repaired to fit `space`, and a known design is answered from the table of trials.

    Attributes
    ----------
    best_x, best_value : the best point told so far (None before the first) and its value. With
        goals it is the first of `front`, and its first goal's value, negated for "min".
    best_bits : the same point as bits, even where the variables have names.
    space : the variables and constraints.
    budget : the value of `nfev` at which the run will stop, if that is known.
    stall : the evaluations without a better value after which it will stop, if there is a limit.
    max_n : the most bits that the algorithm takes, if it has a limit.
    nfev : the number of points told.
    converged : whether the algorithm's own stopping rule is met. Asking again carries on anyway,
        by a restart where need be.
    noisy : whether the algorithm averages repeated evaluations; `best_value` is then a mean.
    graph : the learned interactions, as a networkx graph over the nodes 0 to n - 1, or None.
    terms : the fitted model of f, or None: f(x) ≈ Σ terms[S] · Π_{i ∈ S} (2 x_i - 1).
    r2 : how well `terms` predicted points that they were not fitted to, or None.
    """

    noisy = False
    budget: int | None = None
    stall: int | None = None
    graph: Any = None
    terms: Any = None
    r2: Any = None
    effects: Any = None
    max_n: int | None = None
    _may_be_noisy = False  # whether a run is to check, and call `_expect_noise` if it finds any
    _learns_repairs = False  # whether `_update` gets the repaired points in place of the proposed
    _takes_goals = False  # whether it can pursue several goals, and limits on outcomes
    _tally: Tally | None = None  # of the named outcomes, if there are goals
    _compound = False  # whether those are several, or limited
    _takes_graph = False  # whether it reads `space.belief`
    _has_process = False  # whether it can search real numbers and candidates
    _asynchronous = False  # whether `_propose_ahead` can carry the search on without batches

    def __init__(self, n: Searched, *, constraints: Any = None, seed: Any = None) -> None:
        if not (isinstance(n, Mapping | Space) or is_table(n)):
            self._check_size(whole_number("n", n))  # before anything of that size is built
        self._eda_release = __version__  # so that a pickle says which release wrote it
        self.space = self._check_kind(as_space(n, constraints))
        self.n = self._check_size(self.space.n)
        self.seed = seed
        try:
            self.rng = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise ValueError(f"seed must be an integer of at least 0, not {seed!r}") from None
        self.best_bits: NDArray[np.int64] | None = None
        self.best_value = -np.inf
        self.nfev = 0
        self.converged = False
        self._trials = Trials(self.n)
        self._dispatcher = Dispatcher(self, self._trials)

    def _check_kind(self, space: Space) -> Space:
        if space.needs_process and not self._has_process:
            raise ValueError(
                f"{type(self).__name__} cannot search {space.needs_process}; "
                "use algorithm 'auto' or 'trust-region'"
            )
        return space

    def _check_size(self, n: int) -> int:
        if self.max_n is None or n <= self.max_n:
            return n
        able = [name.lower() for name in ROOMY if n <= (resolve_name(f"eda:{name}").max_n or n)]
        advice = f"algorithm {able[0]!r} would work" if able else "no algorithm takes so many"
        raise ValueError(
            f"{type(self).__name__} takes at most {self.max_n:,} bits, but n is {n:,}; {advice}"
        )

    def _set_space(self, space: Space) -> None:
        """Search within another space of as many bits, from the next batch on."""
        self.space = self._check_kind(space)
        self._trials.pending.clear()
        self._dispatcher.close_batch()
        self._trials.set_aside(~space.feasible(space.decode(self._trials.points())))
        self._tally = self._tally and Tally(self._trials, self._tally.goals)
        best = self.best_bits
        if self._compound or not (best is None or space.feasible(space.decode(best[None]))[0]):
            self._track_front()

    def _set_goals(self, goals: Goals) -> None:
        """Deal in named outcomes from now on."""
        if goals.compound and not self._takes_goals:
            what = "pursue several goals" if goals.count > 1 else "keep limits on outcomes"
            raise ValueError(
                f"{type(self).__name__} cannot {what}; use algorithm 'auto' or 'trust-region'"
            )
        if self._tally and repr(self._tally.goals.describe()) == repr(goals.describe()):
            return
        if self._tally or self.nfev:
            raise ValueError("the optimiser has other goals or limits; use a new one")
        self._tally, self._compound = Tally(self._trials, goals), goals.compound
        if goals.compound:
            self._set_space(self.space)

    @abstractmethod
    def _propose(self) -> Bits:
        """Return the next (k, n) batch of 0/1; empty only when no point is left to try."""

    @abstractmethod
    def _update(self, X: Bits, values: Values) -> None:
        """Learn from evaluated points; a value of -inf marks an infeasible one.

        Usually they are the last batch, in order. Points that nobody asked for follow it or come
        alone, and points that the user replaced by others are absent.
        """

    def _propose_ahead(self, count: int, pending: Bits) -> Bits:
        """Return about `count` points that are worth evaluating while `pending` await values.

        Those that are known or pending are dropped, and neighbours of the best point fill up.
        """
        return pending[:0]

    def _expect_noise(self) -> None:
        """Average repeated evaluations from now on."""
        self.noisy = True

    @property
    def _settled(self) -> bool:
        """Whether `best_value` rests on enough evaluations to count as reaching a target."""
        return True

    @property
    def best_x(self) -> Any:
        """The best point told so far: its bits, or a dict of named variables."""
        bits = self.best_bits
        return self.space.points(bits[None])[0] if self.space.named and bits is not None else bits

    @best_x.setter
    def best_x(self, bits: NDArray[np.int64] | None) -> None:
        self.best_bits = bits

    @property
    def front(self) -> "pd.DataFrame":
        """With goals: the points told that are within the limits, and that no other beats."""
        from eda.space.tables import points_table, with_outcomes

        if self._tally is None:
            raise AttributeError("an optimiser has a front only if it was given goals")
        bits, outcomes = self._tally.update().leaders(noisy=self.noisy)
        table = points_table(bits, self.space if self.space.named else None)
        return with_outcomes(table, outcomes, self._tally.goals.names)

    def ask(self, count: int | None = None, *, ahead: bool = False) -> Any:
        """Return up to `count` points to evaluate, by default all that the batch has left.

        They are the rows of an array, or a list of dicts for named variables. There are none only
        when no point is left to try. Once the whole batch is handed out, asking again repeats the
        points that await a value. With `ahead`, it gives `count` points that are distinct, and
        neither told nor pending. `Auto` and `TrustRegion` add new points to a batch that is short
        of `count`.
        """
        if count is not None and not (type(count) is int and count > 0):
            count = whole_number("count", count)
        points = self._dispatcher.ask(count, ahead=ahead)
        if count and self._asynchronous and not ahead:
            points = self._dispatcher.top_up(points, count)
        return self.space.points(points) if self.space.named else points.astype(np.int64)

    def tell(self, X: Any, values: Any) -> None:
        """Report the values of points, asked for or not. Larger is better.

        NaN and -inf mark an infeasible point, and so does a broken constraint, whatever the value.
        With goals, `values` has a dict of outcomes for each point, or is a DataFrame of them.
        Values told for one point are averaged.
        """
        if self._tally is None:
            self._dispatcher.tell(self._bits_of(X), values)
        else:
            goals = self._tally.goals
            readings = list(map(goals.read, goals.split(values)))
            self._dispatcher.tell(self._bits_of(X), list(map(goals.score, readings)), readings)

    def _bits_of(self, X: Any) -> NDArray[Any]:
        variables = self.space.variables
        if not isinstance(variables, Variables):
            return np.asarray(X)
        if ((levels := variables.levels(X)) < 0).any():
            raise ValueError(f"a point contradicts the fixed {', '.join(variables.fixed)}")
        return self.space.encode(levels)

    def _expect(self, X: Any) -> None:
        """Count points as pending, although they were not asked for."""
        self._dispatcher.expect(self._bits_of(X))

    def _withdraw(self, X: Any) -> None:
        """Stop waiting for points that were handed out, but will never be evaluated."""
        self._dispatcher.withdraw(self._bits_of(X))

    def _track_front(self) -> None:
        """Find the best point anew: the first of the front, or that of the greatest mean."""
        tally = self._tally if self._compound else None
        point, self.best_value = tally.best(noisy=self.noisy) if tally else self._trials.best()
        self.best_bits = None if point is None else to_bits([point], self.n)[0].astype(np.int64)

    def _track_best(self, X: Bits, values: Values) -> None:
        top = values.argmax()
        if self.best_bits is None or values.item(top) > self.best_value:
            self.best_bits, self.best_value = X[top].astype(np.int64), float(values[top])
