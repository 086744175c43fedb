"""Minimise a simulation that sometimes fails, in two sittings that share a checkpoint."""

import tempfile
from pathlib import Path

import numpy as np

import eda

SITES = np.random.default_rng(0).random((20, 2))
CUSTOMERS = np.random.default_rng(1).random((200, 2))
DISTANCES = np.linalg.norm(CUSTOMERS[:, None] - SITES, axis=2)


def cost(is_open):
    """The cost of opening depots and of serving each customer from the nearest one."""
    if is_open[0] and is_open[1]:
        raise RuntimeError("sites 0 and 1 share one access road")
    return 3 * is_open.sum() + DISTANCES[:, is_open == 1].min(axis=1).sum()


with tempfile.TemporaryDirectory() as folder:
    for budget in (40, 400):  # the second call evaluates only 360 points
        result = eda.minimize(
            cost,
            len(SITES),
            budget=budget,
            seed=0,
            fixed={7: 1},  # this depot is already built
            on_error="infeasible",
            checkpoint=Path(folder, "depots.jsonl"),
        )
        print(
            f"after {result.nfev} evaluations ({result.failures} infeasible): "
            f"cost {result.fun:.2f} with the depots {np.flatnonzero(result.x)}"
        )
