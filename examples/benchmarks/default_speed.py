"""The cost of BayesianIsing and StepwiseIsing: against one matrix product, and as tables grow.

With --large: the time, memory and F1 at 5,000 columns and 20,000 rows, on all cores; add --stepwise
for that learner.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from _common import best_time, f1_score, product_time, torus
from threadpoolctl import threadpool_limits

from mnlearn import BayesianIsing, L1Neighborhood, StepwiseIsing
from mnlearn.benchmark.families import make_model


def one_factor(n, m):
    rng = np.random.default_rng(0)
    ability = rng.normal(size=(m, 1)) * rng.uniform(0.8, 2, n)
    return (ability + rng.normal(size=n) + rng.logistic(size=(m, n)) > 0).astype(np.int8)


def against_a_product():
    X = one_factor(18, 500)
    print(f"500 rows of 18 items: {best_time(lambda: BayesianIsing().fit(X).couplings_):.3f} s")
    lattice, truth = torus(1024, 10_000)
    for learner, X in [
        (BayesianIsing(), one_factor(100, 20_000)),
        (BayesianIsing(), one_factor(160, 2000)),
        (BayesianIsing(), lattice),
        (StepwiseIsing(), lattice),
    ]:
        seconds, product = best_time(lambda f=learner, X=X: f.fit(X), 2), product_time(*X.T.shape)
        print(
            f"{learner}, {X.shape[1]:,} × {len(X):,}: {seconds:.2f} s, {seconds / product:.0f} "
            f"products of {product:.4f} s",
            f"F1 {f1_score(learner.adjacency_, truth):.4f}" if X is lattice else "",
            flush=True,
        )


def seconds_at(n, m, degree):
    model = make_model("regular", n, degree=degree, coupling=0.25, seed=0)
    X = model.sample(m, sweeps=100, seed=0).astype(np.int8)
    return [best_time(lambda f=f: f().fit(X), 2) for f in (StepwiseIsing, L1Neighborhood)]


def growth():
    print("columns     rows  degree  stepwise      l1")
    for n, m, degree in [
        (100, 10_000, 4),
        (400, 10_000, 4),
        (1600, 10_000, 4),
        (100, 100_000, 4),
        (100, 10_000, 8),
        (100, 10_000, 16),
    ]:
        stepwise, l1 = seconds_at(n, m, degree)
        print(f"{n:7,} {m:9,} {degree:6} {stepwise:8.2f} s {l1:6.2f} s", flush=True)


def save_torus(path):
    X, truth = torus(5000, 20_000)
    np.savez(path, X=X, truth=truth)


def large(learner):
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as other:
        path = Path(folder) / "torus.npz"
        other.submit(save_torus, path).result()  # so that sampling stays out of the peak
        X, truth = np.load(path).values()
    start, cpu = time.perf_counter(), time.process_time()
    learner.fit(X)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    f1 = f1_score(learner.adjacency_, truth)
    print(f"{seconds:.0f} s, {cpu:.0f} CPU s, {peak:.2f} GB, F1 {f1:.4f}")


if __name__ == "__main__":
    if "--large" in sys.argv:
        large(StepwiseIsing() if "--stepwise" in sys.argv else BayesianIsing(n_jobs=-1))
    else:
        with threadpool_limits(1):
            against_a_product()
            growth()
