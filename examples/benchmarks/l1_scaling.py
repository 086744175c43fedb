"""Measure L1Neighborhood.fit with two threads, with a million rows, and with each kind of alpha.

Run with OMP_NUM_THREADS=1 on idle cores, and optionally some of: threads, rows, options.
"""

import sys
import time
import tracemalloc
from functools import partial

from _common import best_time, f1_score, torus

from mnlearn import ELasso, InteractionScreening, L1Neighborhood


def threads():
    X, _ = torus(1024, 10000)
    one, two = (
        best_time(partial(L1Neighborhood(n_jobs=jobs).fit, X), repeats=7, clock=time.perf_counter)
        for jobs in (1, 2)
    )
    print(f"1024 x 10000: one thread {one:.2f} s, two {two:.2f} s, {one / two:.2f}x")


def rows():
    X, _ = torus(100, 10**6)
    tenth, whole = (best_time(partial(L1Neighborhood().fit, X[:m])) for m in (10**5, 10**6))
    tracemalloc.start()
    L1Neighborhood().fit(X)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"100 x 1,000,000: {whole:.1f} s, {whole / tenth:.1f}x a tenth of it, {peak:.0f} MB")


def options():
    X, truth = torus(100, 5000)
    learners = [L1Neighborhood(alpha) for alpha in ("theory", "ebic", "cv")]
    learners += [L1Neighborhood(reduced=True), ELasso(), InteractionScreening()]
    for learner in learners:
        seconds = best_time(partial(learner.fit, X), repeats=2)
        print(
            f"100 x 5000, {learner}: {seconds:.2f} s, F1 {f1_score(learner.adjacency_, truth):.3f}"
        )


if __name__ == "__main__":
    parts = {"threads": threads, "rows": rows, "options": options}
    for name in sys.argv[1:] or parts:
        parts[name]()
