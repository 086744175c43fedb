"""BayesianIsing on ordered and mixed tables. It needs the reference data.

Name the parts to run, of: reference, truths, chains, cost.
"""

import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from _common import best_time, f1_score, reference_folder
from scipy import stats

import mnlearn
from mnlearn import BayesianIsing, IsingModel

TABLES = {
    "wenchuan": [],
    "boredom": ["language"],
    "fried2015": [],
    "esm_mood": ["dayno", "beepno"],
    "anes96": [],
    "autism": ["work"],
}
SIZES = (250, 500, 1000, 2000)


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


def truths():
    """Draw from the present edges of real tables, and compare with a split at the means."""
    results, pairs = [], []
    for name, dropped in TABLES.items():
        table = pd.read_csv(reference_folder() / f"tables/{name}.csv").drop(columns=dropped)
        fit = BayesianIsing(rows="independent").fit(table)
        truth = fit.posterior_mean_ * (fit.inclusion_ > 0.8)
        fields = fit._fields(truth)[0]
        drawn = IsingModel(truth, fields).sample(sum(SIZES), sweeps=150, seed=0)
        for X in np.split(drawn, np.cumsum(SIZES)[:-1]):
            fit, upper = BayesianIsing().fit(X), np.triu_indices(len(truth), 1)
            split = judged(BayesianIsing().fit(X.mean(axis=0) < X), truth)["f1"]
            results.append({"table": name, **judged(fit, truth), "f1 binarised": split})
            pairs.append(np.c_[fit.inclusion_[upper], truth[upper] != 0])
    means = pd.DataFrame(results).groupby("table").mean()
    print(means.round(3), means.mean().round(3), sep="\n")
    pairs = pd.DataFrame(np.vstack(pairs), columns=["inclusion", "edge"])
    bands = pd.cut(pairs.inclusion, [-1, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
    print(pairs.groupby(bands, observed=True).mean().round(2))


def mixed_chain(rows, correlation, hidden, rng):
    """Return 12 columns: skewed numbers, and items of five levels that are cut from such.

    With `hidden`, a column follows the number behind the last item, so that the table is no chain.
    """
    columns, last = [], rng.normal(size=rows)
    for j in range(12):
        last = correlation * stats.zscore(last) + rng.normal(0, np.sqrt(1 - correlation**2), rows)
        columns.append(np.digitize(last, [-1.2, -0.4, 0.4, 1.2]) if j % 2 else np.exp(last))
        last = columns[-1] if j % 2 and not hidden else last
    return pd.DataFrame(np.column_stack(columns)).mask(rng.random((rows, 12)) < 0.05)


def chains():
    chain = abs(np.subtract.outer(range(12), range(12))) == 1

    def counts(table):
        inclusion = BayesianIsing().fit(table).inclusion_
        return (inclusion[chain] > 0.5).sum() // 2, (inclusion[~chain] >= 0.9).sum() // 2

    print("likert_chain.csv: found, false and present:", end=" ")
    print(*counts(mnlearn.read_table(reference_folder() / "faults/likert_chain.csv")))
    for hidden in (False, True):
        for correlation in (0.5, 0.7, 0.9):
            tables = (
                mixed_chain(1000, correlation, hidden, np.random.default_rng(k)) for k in range(5)
            )
            found, false = np.array([counts(table) for table in tables]).T
            print(f"{hidden=}, {correlation=}: found {found}, false and present {false}")


def cost():
    rng = np.random.default_rng(0)
    for m, n in ((500, 25), (5000, 25), (500, 250)):
        traits = rng.normal(size=(m, n // 5)).repeat(5, axis=1) + 0.4 * rng.normal(size=(m, 1))
        X = np.digitize(traits + rng.normal(size=(m, n)), [-2, -1, 0, 1, 2])
        for label, table in (("six levels", X), ("binarised", X > 2)):
            seconds = best_time(lambda table=table: BayesianIsing().fit(table))
            tracemalloc.start()
            BayesianIsing().fit(table)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            print(f"{m} × {n}, {label}: {seconds:.3f} s, {peak:.1f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    parts = {f.__name__: f for f in (reference, truths, chains, cost)}
    for part in sys.argv[1:] or parts:
        print(f"\n== {part}", flush=True)
        parts[part]()
