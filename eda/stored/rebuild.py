"""Turn an optimiser or a result with the attributes of 0.1.0 or 0.2.0 into today's, in place.

So whatever refers to it, such as a list or a user's object, needs no change.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from eda.algorithms.base import Optimizer
from eda.algorithms.generational import Generational
from eda.models.trials import Origin, Trials
from eda.run.evaluations import Evaluations
from eda.run.result import Result
from eda.space.coding import BitCoding
from eda.space.declare import as_variables
from eda.space.fixed import FixedBits
from eda.space.levels import Space
from eda.space.variables import Variables
from eda.stored.evaluations import told, unlearned, unpack
from eda.stored.options import KEPT_AS, options_of

# What means the same today, and is copied where the old optimiser has it.
CARRIED = {
    *("seed", "nfev", "best_bits", "best_value", "converged", "noisy", "budget", "stall"),
    *("generation", "restarts", "modelled", "probabilities", "_theta"),
}
# The other attributes of `Optimizer` and `Generational`, to tell those of a user's subclass.
INHERITED = {
    *("n", "rng", "space", "best_x", "_history", "_known", "_pending", "_repeats", "_lingering"),
    *("_batch", "_proposal", "_waiting", "_cursor", "_replacements", "_told", "_slots"),
    *("_extra_points", "_extra_values", "_size", "_select", "_elitism", "_members", "_fitness"),
    *("_offspring", "_born", "_fitted", "_records", "_stalled"),
}


class Retired:
    """Stands for any private class of an earlier release: it holds attributes, and does nothing."""

    def __new__(cls, *arguments: Any) -> "Retired":
        return super().__new__(cls)


def rebuild_optimizer(optimizer: Optimizer) -> None:
    """Construct it anew, and tell it what it knew. A user's subclass keeps its own attributes."""
    old = SimpleNamespace(**vars(optimizer))
    vars(old).setdefault("best_bits", vars(old).get("best_x"))
    ours = (kind for kind in type(optimizer).__mro__ if kind.__module__.startswith("eda."))
    base: Any = next(kind for kind in ours if kind.__name__ in KEPT_AS)
    searched = old.n
    if hasattr(old, "space"):
        searched = Space(_variables(old.space.variables), old.space.constraints)
    options = options_of(base.__name__, old)
    own = {} if base is type(optimizer) else _own_attributes(old, base, options)

    vars(optimizer).clear()
    vars(optimizer).update(own)
    # With the old generator it goes on in its random stream, and does not draw the same points.
    base.__init__(optimizer, searched, **options, seed=old.rng)
    if isinstance(optimizer, Generational) or base is Optimizer:
        # Only record the evaluations: to fit every generation again could take as long as the run.
        vars(optimizer)["_update"] = lambda X, values: None
    points, values = told(old)
    optimizer.tell(optimizer.space.points(points) if optimizer.space.named else points, values)
    vars(optimizer).pop("_update", None)
    if isinstance(optimizer, Generational) and len(old._members):
        optimizer.restarts = old.restarts  # on which the size of its population depends
        optimizer._update(old._members, old._fitness)
    vars(optimizer).update(own)
    for name in CARRIED & vars(old).keys():
        setattr(optimizer, name, getattr(old, name))
    if isinstance(optimizer, Generational) and len((rest := unlearned(old))[0]):
        optimizer._update(*rest)


def rebuild_result(result: Result) -> None:
    """Give it today's table of evaluations; one of 0.1.0 has none, and no effects."""
    vars(result).setdefault("effects", None)
    old = vars(result).pop("_tried", None)
    if old is not None:
        points, values = unpack(old.history)
        trials = Trials(old.history.n)
        trials.add(points, np.where(np.isnan(values), -np.inf, values).tolist(), Origin.EVALUATED)
        coding = old.coding and BitCoding(_variables(old.coding.variables))
        result._tried = Evaluations(trials, slice(0, len(trials)), 1.0, coding)


def _variables(old: Any) -> FixedBits | Variables:
    if hasattr(old, "choices"):
        held = {name: old.choices[name][level] for name, level in old.fixed.items()}
        return as_variables(old.choices, held)
    bits = FixedBits(old.n, old.fixed)
    if old.seen == old.n:
        bits.show_all()
    return bits


def _own_attributes(old: Any, base: Any, options: dict[str, Any]) -> dict[str, Any]:
    built_in = () if base in (Optimizer, Generational) else vars(base(old.n, **options))
    return {
        name: value
        for name, value in vars(old).items()
        if not (name in INHERITED or name in CARRIED or name in built_in)
    }
