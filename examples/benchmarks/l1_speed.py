"""Time L1Neighborhood.fit on ±0.4 tori against per-node loops, and against one matrix product.

Run with OMP_NUM_THREADS=1. The loops are timed on ten nodes and scaled to all n.
"""

import numpy as np
from _common import best_time, f1_score, product_time, torus
from skglm import SparseLogisticRegression
from sklearn.linear_model import LogisticRegression

from mnlearn import L1Neighborhood

NODES = 10


def loop(model, spins):
    """Return the weights of the first few nodes, fitted one by one."""
    return [model.fit(np.delete(spins, i, axis=1), spins[:, i]).coef_[0] for i in range(NODES)]


def against_loops(n, m):
    X, _ = torus(n, m)
    fit = L1Neighborhood().fit(X)
    ours = best_time(lambda: fit.fit(X), repeats=7)
    print(f"{n} x {m}: native {ours:.3f} s")
    alpha = np.sqrt(np.log(n) / m)
    liblinear = LogisticRegression(
        l1_ratio=1, C=1 / (m * alpha), solver="liblinear", intercept_scaling=100, random_state=0
    )
    peers = {"liblinear": (liblinear, "C"), "skglm": (SparseLogisticRegression(alpha), "F")}
    for name, (model, order) in peers.items():  # each in the memory order that it prefers
        spins = np.asarray(2.0 * X - 1, order=order)
        gap = max(
            abs(w - np.delete(fit.coef_[i], i)).max() for i, w in enumerate(loop(model, spins))
        )
        theirs = best_time(lambda model=model, spins=spins: loop(model, spins)) * n / NODES
        print(f"  {name} {theirs:.2f} s, {theirs / ours:.0f}x; weights differ by {gap:.0e}")


def against_product(n, m):
    X, truth = torus(n, m)
    fit = L1Neighborhood().fit(X)
    in_turn = [(best_time(lambda: fit.fit(X), 1), product_time(n, m, 1)) for _ in range(7)]
    ours, product = np.min(in_turn, axis=0)
    print(f"{n} x {m}: native {ours:.2f} s, one product {product:.2f} s, {ours / product:.1f}x;")
    print(f"  F1 {f1_score(fit.adjacency_, truth):.3f}")


if __name__ == "__main__":
    against_loops(100, 5000)
    against_loops(400, 5000)
    against_product(1024, 10000)
