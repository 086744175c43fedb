"""Running one random task many times: in parallel, with progress, and resumed after a kill."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib
import numpy as np

from mnlearn.analysis.checkpoint import Arrays, open_checkpoint
from mnlearn.common.activity import doing
from mnlearn.common.parallel import one_thread, progress, run_all
from mnlearn.common.types import File
from mnlearn.learners.degenerate_columns import unheard

Task = Callable[[int, np.random.Generator], Arrays]


@dataclass(frozen=True)
class Repeater:
    """The arguments that every resampling function shares."""

    seed: Any = 0
    n_jobs: int | None = None
    checkpoint: File | None = None

    def __post_init__(self) -> None:
        if self.checkpoint is not None and self.seed is None:
            raise ValueError("a checkpoint needs a seed, so that a second run draws the same rows")

    def __call__(
        self, task: Task, count: int, label: str, inputs: Callable[[], Any], stream: int = 0
    ) -> list[Arrays]:
        """Return ``task(k, rng)`` for k below `count`, each with a generator of its own.

        `inputs` returns all else that the results depend on, by which a checkpoint knows them.
        Runs of one seed are independent if their `stream` differs.
        """
        entropy = int(np.random.default_rng(self.seed).integers(2**63)) + stream

        def seeded(k: int) -> Arrays:
            return task(k, np.random.default_rng([entropy, k]))

        return self.over(seeded, range(count), label, lambda: [entropy, inputs()])

    def over(
        self,
        function: Callable[[Any], Arrays],
        items: Sequence[Any],
        label: str,
        inputs: Callable[[], Any],
    ) -> list[Arrays]:
        """Return ``function(item)`` for each item."""
        with open_checkpoint(self.checkpoint, label, inputs) as (done, keep):
            left = [k for k in range(len(items)) if k not in done]
            doing(f"Going through {len(left):,} resamples ({label})")
            results = run_all(
                partial(_run, function),
                [items[k] for k in left],
                self.n_jobs,
                lambda _: f"a fit ({label})",
                alike=True,
            )
            # The outer guard repairs the warning filters, which threads restore in any order.
            with _quietly(), closing(results):
                for j, arrays in progress(results, total=len(left), label=label):
                    done[left[j]] = arrays
                    keep(left[j], arrays)
        return [done[k] for k in range(len(items))]


def _run(function: Callable[[Any], Arrays], item: Any) -> Arrays:
    with _quietly(), joblib.parallel_config(backend="sequential"), one_thread():
        token = unheard.set(True)
        try:
            return function(item)
        finally:
            unheard.reset(token)


# Warnings about a resample do not describe the user's data.
_quietly = partial(warnings.catch_warnings, action="ignore", category=UserWarning)
