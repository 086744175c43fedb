"""Ways in which a run can end by its rules and yet have searched for nothing."""

import numpy as np

from eda.models.front import Tally
from eda.run.loop import Loop

FEWEST_VALUES = 5  # fewer may well be equal by chance


def doubts_about(loop: Loop) -> list[str]:
    """Return a sentence for each reason to distrust the result."""
    tracker, optimizer, doubts = loop.tracker, loop.optimizer, []
    if tracker.reason in ("interrupted", "error"):
        return []
    if loop.goals and loop.goals.limits and tracker.x is None and loop.trials.readings:
        doubts.append(_nearest_miss(Tally(loop.trials, loop.goals).update()))
    if loop.flat and (feasible := tracker.count - loop.failures) >= FEWEST_VALUES:
        doubts.append(
            f"Every value was the same at {feasible:,} feasible points, so nothing guided the "
            "search: the objective may be constant, or flat wherever it was tried."
        )
    if 2 * loop.failures > tracker.count:
        doubts.append(
            f"Most points were infeasible ({loop.failures:,} of {tracker.count:,}), so the search "
            "had little to learn from."
        )
    if tracker.reason in ("budget", "time") and not getattr(optimizer, "modelled", True):
        doubts.append(
            f"The {'budget' if tracker.spent else 'time'} ended before the first generation was "
            "drawn from a model, so this was random search; allow more, choose a smaller "
            "population, or use algorithm 'auto'."
        )
    return doubts


def _nearest_miss(tally: Tally) -> str:
    message = "No point met the limits, so there is no best one"
    if not tally.draws.any():
        return f"{message}."
    nearest = np.array([np.nanargmin(tally.misses(tally.means))])
    (outcomes,) = tally.outcomes(nearest, noisy=False)
    had = ", ".join(f"{name} {outcomes[name]:.6g}" for name in tally.goals.limits)
    return f"{message}; the nearest had {had}. Allow more evaluations, or widen the limits."
