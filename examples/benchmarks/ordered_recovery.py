"""BayesianIsing on ordered and mixed tables. It needs the reference data.

Name the parts to run, of: reference, truths, held-out, chains, cost.
"""

import importlib
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from _common import best_time, f1_score, reference_folder

import mnlearn
from mnlearn import BayesianIsing
from mnlearn.data import BinaryData

TABLES = {
    "wenchuan": [],
    "boredom": ["language"],
    "fried2015": [],
    "esm_mood": ["dayno", "beepno"],
    "anes96": [],
    "autism": ["work"],
}
SIZES = (250, 500, 1000, 2000)
CUTS = {
    "no items": None,
    "five levels": [-1.2, -0.4, 0.4, 1.2],
    "five levels, half at the floor": [0, 0.6, 1.1, 1.7],
    "binary": [0],
}
SEED = 200


def judged(fit, truth):
    upper = np.triu_indices(len(truth), 1)
    return {
        "f1": f1_score(fit.adjacency_, truth != 0),
        "correlation": np.corrcoef(fit.posterior_mean_[upper], truth[upper])[0, 1],
    }


def reference():
    folder = reference_folder() / "ordinal"
    scores = pd.read_csv(folder / "scores.csv").query("method != 'trial'")
    own = []
    for kind, rows, sample in scores[["truth", "rows", "sample"]].drop_duplicates().to_numpy():
        fit = BayesianIsing().fit(mnlearn.read_table(folder / f"{kind}_{rows}_{sample}.csv"))
        truth = pd.read_csv(folder / f"{kind}.truth.csv").to_numpy()
        own.append({"truth": kind, "rows": rows, "method": "bayes", **judged(fit, truth)})
    scores = pd.concat([scores, pd.DataFrame(own)])
    print(
        scores.pivot_table(["f1", "correlation"], "method", ["truth", "rows"]).round(3).to_string()
    )


def trial(name):
    """Import a script of the reference data."""
    sys.dont_write_bytecode = True
    sys.path.append(str(reference_folder() / "trials"))
    return importlib.import_module(name)


def real_tables():
    """Yield each table's name, its complete rows as codes, and its numbers of levels."""
    for name, dropped in TABLES.items():
        table = mnlearn.read_table(reference_folder() / f"tables/{name}.csv", drop=dropped or None)
        yield name, *trial("ordinal_truths").coded(table)


def coded(X, sizes):
    levels = tuple(tuple(range(size)) for size in sizes)
    return BinaryData(
        np.ascontiguousarray(2 * X - 1, np.int8), tuple(range(len(sizes))), None, levels
    )


def truths():
    """Draw from both kinds of network, and compare with EBICglasso and a split at the means."""
    results, pairs, rng = [], [], np.random.default_rng(SEED)
    for name, table, sizes in real_tables():
        upper = np.triu_indices(len(sizes), 1)
        for kind, (truth, draw) in trial("ordinal_truths").truths(pd.DataFrame(table)).items():
            for X in np.split(draw(sum(SIZES), rng), np.cumsum(SIZES)[:-1]):
                fit, lasso = BayesianIsing().fit(coded(X, sizes)), trial("ordinal").ebic_glasso(X)
                split = BayesianIsing().fit(X.mean(axis=0) < X)
                peers = {
                    "f1 binarised": judged(split, truth)["f1"],
                    "f1 glasso": f1_score(np.triu(lasso, 1) != 0, np.triu(truth) != 0),
                    "correlation glasso": np.corrcoef(lasso[upper], truth[upper])[0, 1],
                }
                results.append({"kind": kind, "table": name, **judged(fit, truth), **peers})
                if kind == "markov":
                    own = fit.pairs_
                    pairs.append(own.assign(truth=truth[own.source, own.target]))
    means = pd.DataFrame(results).groupby(["kind", "table"]).mean()
    print(means.round(3).to_string(), means.groupby("kind").mean().round(3).to_string(), sep="\n")
    pairs = pd.concat(pairs, ignore_index=True).eval("edge = truth != 0")
    bands = pairs.groupby(pd.cut(pairs.inclusion, [-1, 0.1, 0.3, 0.5, 0.7, 0.9, 1]), observed=True)
    print(bands[["inclusion", "edge"]].mean().assign(pairs=bands.size()).round(2))
    covered = pairs.truth.between(pairs.lower, pairs.upper)
    print(f"intervals cover {covered.mean():.3f}; of edges, {covered[pairs.edge].mean():.3f}")


def held_out():
    """Print the lead in pseudo-log-likelihood over the reference data's plain implementation."""
    plain, rng = trial("ordinal"), np.random.default_rng(SEED)
    for name, X, sizes in real_tables():
        leads = {}
        for rows in (50, 150, len(X) // 2) * 10:
            train, test = np.split(rng.permutation(X), [rows])
            couplings = plain.posterior(train, sizes)[0]
            peer = mnlearn.IsingModel(couplings, plain.fit_fields(train, sizes, couplings))
            score = BayesianIsing().fit(coded(train, sizes)).score(test)
            leads.setdefault(rows, []).append(score - peer.pseudo_log_likelihood(test))
        print(name, {rows: f"{np.mean(each):+.3f}" for rows, each in leads.items()})


def chains():
    """Cut every other one of 12 skewed numbers, which form a chain, into an item."""
    apart, rng = abs(np.subtract.outer(range(12), range(12))), np.random.default_rng(SEED)

    def counts(table):
        inclusion = BayesianIsing().fit(table).inclusion_
        return (inclusion[apart == 1] > 0.5).sum() / 2, (inclusion[apart > 1] >= 0.9).sum() / 2

    def chain(correlation, cuts):
        X = rng.multivariate_normal(np.zeros(12), correlation**apart, 1000, method="cholesky")
        if cuts:
            X[:, 1::2] = np.digitize(X[:, 1::2], cuts)
        X[:, ::2] = np.exp(X[:, ::2])
        return np.where(rng.random(X.shape) < 0.05, np.nan, X)

    print("Edges found, of 11 / other edges present")
    likert = mnlearn.read_table(reference_folder() / "faults/likert_chain.csv")
    print("likert_chain.csv:", *counts(likert))
    for kind, cuts in CUTS.items():
        for correlation in (0.5, 0.8, 0.9, 0.95, 0.99):
            found, false = np.mean([counts(chain(correlation, cuts)) for _ in range(3)], axis=0)
            print(f"{kind}, {correlation}: {found:.1f} / {false:.1f}")


def cost():
    rng = np.random.default_rng(0)
    for m, n in ((500, 25), (5000, 25), (500, 250)):
        traits = rng.normal(size=(m, n // 5)).repeat(5, axis=1) + 0.4 * rng.normal(size=(m, 1))
        X = np.digitize(traits + rng.normal(size=(m, n)), [-2, -1, 0, 1, 2])
        gaps = np.where(rng.random(X.shape) < 0.1, np.nan, X)
        for label, table in (("six levels", X), ("binarised", X > 2), ("10 % gaps", gaps)):
            seconds = best_time(
                lambda table=table: BayesianIsing().fit(table), 9 if m * n < 1e5 else 2
            )
            tracemalloc.start()
            BayesianIsing().fit(table)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            print(f"{m} × {n}, {label}: {seconds:.3f} s, {peak:.1f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    parts = {f.__name__.replace("_", "-"): f for f in (reference, truths, held_out, chains, cost)}
    for part in sys.argv[1:] or parts:
        print(f"\n== {part}", flush=True)
        parts[part]()
