"""Two workers against one, with an objective that takes 20 ms. It needs two idle cores.

Each parallel run starts its workers afresh, and their start-up is part of its time.
"""

import sys
import time

import numpy as np
from joblib.externals.loky import get_reusable_executor

import eda
from eda.problems import SpinGlass

N = 100
DELAY = 0.02
REQUIRED = 1.7


def slow_glass(glass):
    """Return the glass as a plain closure that keeps its core busy for DELAY seconds a call."""
    first, second = np.array(glass.groups).T
    flips = np.eye(N, dtype=int)
    pair, base = flips[first] | flips[second], glass(np.zeros(N))
    couplings = (glass(pair) - glass(flips[first]) - glass(flips[second]) + base) / 4

    def f(x):
        end = time.perf_counter() + DELAY
        while time.perf_counter() < end:
            pass
        spins = 2 * x - 1
        return couplings @ (spins[first] * spins[second])

    return f


def main():
    glass = SpinGlass(N, seed=7)
    cases = {
        "auto": {"target": glass.optimum},
        "deum-l1": {"options": {"population": 800}, "budget": 1000},
        "pbil": {"budget": 1000},
    }
    speedups = []
    print("algorithm  evaluations  one worker  two workers  speed-up")
    for name, settings in cases.items():
        eda.maximize(glass, N, name, seed=0, **settings)  # compile and load the kernels
        get_reusable_executor().shutdown()
        one, two = (
            eda.maximize(slow_glass(glass), N, name, seed=0, n_jobs=n_jobs, **settings)
            for n_jobs in (1, 2)
        )
        assert np.array_equal(one.x, two.x)
        speedups.append(one.seconds / two.seconds)
        times = f"{one.seconds:9.1f} s {two.seconds:10.1f} s"
        print(f"{name:9} {one.nfev:12,} {times} {speedups[-1]:8.2f}×")
    return min(speedups) < REQUIRED


if __name__ == "__main__":
    sys.exit(main())
