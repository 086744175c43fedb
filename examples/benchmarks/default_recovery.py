"""BayesianIsing against StepwiseIsing and ELasso, on known networks and on real tables.

Name the parts to run, of: families, noise, wide, missing, held-out, determined, truths, reference.
Without MNLEARN_REFERENCE_DATA, the real tables are those of this project and of scikit-learn.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _common import f1_score, reference_folder
from sklearn import datasets

import mnlearn
from mnlearn import benchmark
from mnlearn.learners.names import make_learner

SIZES = (250, 500, 1000, 2000)
FAMILIES = {
    "glass": {"family": "torus"},
    "cold": {"family": "torus", "coupling": 1.0},
    "ferro": {"family": "grid", "coupling": 0.45, "signs": "positive"},
    "regular": {"family": "regular", "coupling": 0.7},
    "hubs": {"family": "scale-free", "coupling": 0.3},
    "symptoms": {
        "family": "small-world",
        "n": 32,
        "coupling": (0.15, 0.45),
        "signs": "positive",
        "field": (-0.25, 0.0),
    },
}
SEEDS = range(100, 105)
METHODS = ("bayes", "stepwise", "elasso")
TRUTHS = ("adhd", "wenchuan", "nltcs", "house", "wine", "tumours")
BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


def real_tables():
    """Return tables of 0/1 by name, of 2,000 rows at most."""
    own = Path(__file__).parents[2] / "datasets"
    tumours, wine = datasets.load_breast_cancer().data, datasets.load_wine().data
    tables = {
        "house": mnlearn.read_table(own / "house_votes84.csv"),
        "senate": mnlearn.read_table(own / "senate109.csv").fillna(0),
        "digits": datasets.load_digits().data > 7,
        "tumours": tumours > np.median(tumours, axis=0),
        "wine": wine > np.median(wine, axis=0),
    }
    if os.environ.get("MNLEARN_REFERENCE_DATA"):
        folder = reference_folder() / "tables"
        tables |= {
            "adhd": pd.read_csv(folder / "adhd.csv").drop(columns="group"),
            "wenchuan": pd.read_csv(folder / "wenchuan.csv").dropna() > 2,
            "epi": pd.read_csv(folder / "epi.csv").dropna() > 1,
            "nltcs": pd.read_csv(folder / "nltcs_train.csv"),
            "hiv": pd.read_csv(folder / "hiv_p7.csv"),
            "tcga": pd.read_csv(folder / "tcga_laml.csv"),
            "spikes": np.load(folder / "spikes50.npz")["samples"][::20] > 0,
        }
        for name in ("jester", "plants", "bnetflix"):
            tables[name] = np.load(folder / f"{name}.npz")["train"]
    return {name: np.asarray(table, float)[:2000] for name, table in tables.items()}


def determined_tables():
    """Return tables whose columns determine one another, by name."""
    rng, rows = np.random.default_rng(SEEDS[0]), 2000

    def dummies(levels, drop_first=False):
        return pd.get_dummies(pd.DataFrame(levels).astype(str), drop_first=drop_first)

    kind = rng.integers(5, size=rows)  # latent classes, each with its own shares of the levels
    shares = [rng.dirichlet(np.full(k, 0.4), 5)[kind] for k in (2, 3, 3, 4, 5, 6, 8, 9)]
    classes = np.transpose([rng.multinomial(1, p).argmax(axis=1) for p in shares])
    tumours = datasets.load_breast_cancer().data[:, 20:28]
    above = tumours[:, :, None] > np.quantile(tumours, [0.25, 0.5, 0.75], axis=0).T
    tables = {
        "classes, dummies": dummies(classes),
        "classes, first dropped": dummies(classes, drop_first=True),
        "tumours, dummies": dummies(above.sum(axis=2)),
        "tumours, cumulative": np.hstack(above.T.transpose(0, 2, 1)),
        "5 ones in 20": rng.random((rows, 20)).argsort(axis=1) < 5,
        "Guttman scale": rng.random((rows, 1)) > np.linspace(0.03, 0.97, 25),
    }
    if os.environ.get("MNLEARN_REFERENCE_DATA"):
        items = pd.read_csv(reference_folder() / "tables/wenchuan.csv").dropna().iloc[:, 9:]
        tables |= {
            "wenchuan, dummies": dummies(items),
            "wenchuan, first dropped": dummies(items, drop_first=True),
            "wenchuan, cumulative": np.hstack([items > level for level in (1, 2, 3, 4)]),
        }
    return {name: np.asarray(table, float) for name, table in tables.items()}


def compare(draws, methods):
    """Print F1 and errors for (group, rows, couplings) draws, and BayesianIsing's calibration."""
    scores, pairs = [], []
    for group, X, truth in draws:
        row, size = {"group": group, "rows": len(X)}, np.linalg.norm(truth)
        for method in methods:
            fit = make_learner(method).fit(X)
            row[f"F1 {method}"] = f1_score(fit.adjacency_, truth != 0)
            row[f"error {method}"] = np.linalg.norm(fit.couplings_ - truth) / size
            if method == "bayes":
                row["error of mean"] = np.linalg.norm(fit.posterior_mean_ - truth) / size
                pairs.append(fit.pairs_.assign(truth=truth[fit.pairs_.source, fit.pairs_.target]))
        scores.append(row)
    scores, pairs = pd.DataFrame(scores).set_index(["group", "rows"]), pd.concat(pairs)
    for level in scores.index.names:
        print(scores.groupby(level).mean().round(3).to_string())
    print("all:", scores.mean().round(3).to_dict())
    pairs["edge"], covered = pairs.truth != 0, pairs.truth.between(pairs.lower, pairs.upper)
    bands = pairs.groupby(pd.cut(pairs.inclusion, BANDS, include_lowest=True).to_numpy())
    print(bands[["inclusion", "edge"]].mean().assign(pairs=bands.size()).round(3).T.to_string())
    print(f"intervals cover {covered.mean():.3f}; of edges, {covered[pairs.edge].mean():.3f}")
    print("edges in each class:", pairs.groupby("evidence").edge.mean().round(3).to_dict())


def families():
    draws = []
    for name, settings in FAMILIES.items():
        for seed in SEEDS:
            model = benchmark.make_model(**settings, seed=seed)
            X = model.sample(max(SIZES), seed=seed)
            draws += [(name, X[:m], model.couplings) for m in SIZES]
    compare(draws, METHODS[:2])


def noise():
    rng = np.random.default_rng(SEEDS[0])
    for m, n, rarest in [
        (30, 400, 0.05),
        (35, 10, 0.2),
        (40, 60, 0.2),
        (200, 40, 0.02),
        (500, 18, 0.1),
        (1000, 64, 0.1),
    ]:
        tables = rng.random((40, m, n)) < np.linspace(rarest, 1 - rarest, n)
        edges = {
            k: np.mean([make_learner(k).fit(X).adjacency_.sum() / 2 for X in tables])
            for k in METHODS[:2]
        }
        print(f"{m} rows × {n}, false edges a table:", *(f"{k} {v:.2f}" for k, v in edges.items()))


def wide():
    tables = real_tables()
    tables = {"epi": tables["epi"][:600, :25], "adhd": tables["adhd"]} if "epi" in tables else {}
    for name, X in (tables or {"wine": real_tables()["wine"]}).items():
        m, k = X.shape
        for width in (k, 50, 100, 150, 175, 400):
            counts = []
            for seed in range(2):
                rng = np.random.default_rng(seed)
                added = rng.random((m, 1000)) < rng.uniform(0.1, 0.9, 1000)
                fit = mnlearn.BayesianIsing().fit(np.c_[X, added[:, : width - k]])
                own, false = np.hsplit(np.triu(fit.inclusion_), [k])
                counts.append([(own > 0.5).sum(), (own >= 0.9).sum(), (false > 0.5).sum()])
            print(f"{name}, {width} columns: edges, present, false", np.mean(counts, axis=0))
    rng = np.random.default_rng(SEEDS[0])
    for size in (10, 160):
        traits = rng.normal(size=(500, 160 // size)).repeat(size, axis=1)
        X = 0.8 * traits + 0.3 * rng.normal(size=(500, 1)) + rng.normal(size=(500, 160)) > 0
        for width in (150, 151):
            own = np.triu(mnlearn.BayesianIsing().fit(X[:, :width]).inclusion_)
            print(f"scales of {size}, {width} columns:", (own > 0.5).sum(), (own >= 0.9).sum())


def missing():
    rng, scores = np.random.default_rng(SEEDS[0]), []
    for settings in FAMILIES.values():
        model = benchmark.make_model(**settings, seed=SEEDS[0])
        X = model.sample(max(SIZES), seed=SEEDS[0])
        for share in (0.1, 0.3, 0.5):
            hidden = np.where(rng.random(X.shape) < share, np.nan, X)
            for method in METHODS[:2]:
                found = make_learner(method).fit(hidden).adjacency_
                scores.append((method, share, f1_score(found, model.couplings != 0)))
    scores = pd.DataFrame(scores, columns=["method", "hidden", "f1"])
    print(scores.pivot_table("f1", "method", "hidden").round(3))


def score_splits(tables, few):
    """Print the held-out scores after training on a `few` rows, and on half of them."""
    for name, X in tables.items():
        for rows in (few, len(X) // 2):
            results = benchmark.held_out(X, METHODS, SEEDS[:3], train_share=rows / len(X))
            means = results.groupby("learner").score.mean().round(3).to_dict()
            won = results.best[results.learner == "bayes"].sum()
            print(f"{name}, {rows} × {X.shape[1]}: {means}; bayes wins {won} of 3", flush=True)


def held_out():
    score_splits(real_tables(), 35)


def determined():
    rng, tables = np.random.default_rng(SEEDS[1]), determined_tables()
    noisy = {f"{k}, 1 % flipped": abs(X - (rng.random(X.shape) < 0.01)) for k, X in tables.items()}
    score_splits(tables | noisy, 50)


def truths():
    tables = {name: X for name, X in real_tables().items() if name in TRUTHS}
    for method in METHODS[1:]:
        print(f"truths fitted by {method}")
        models = {name: make_learner(method).fit(X).model_ for name, X in tables.items()}
        draws = [
            (name, model.sample(m, seed=[seed, m]), model.couplings)
            for name, model in models.items()
            for m in (250, 1000, 4000)
            for seed in SEEDS
        ]
        compare(draws, METHODS)


def reference():
    folder = reference_folder()
    files = {name: np.load(folder / f"recovery/{name}.npz") for name in FAMILIES}
    compare(
        [(k, f["samples"][:m], f["couplings"]) for k, f in files.items() for m in SIZES],
        METHODS[:2],
    )
    peer = pd.read_csv(folder / "recovery/isingfit.csv").groupby("rows").f1.mean()
    print("IsingFit:", peer.round(3).to_dict(), f"all {peer.mean():.3f}")
    train, test = (mnlearn.read_table(folder / f"tables/nltcs_{k}.csv") for k in ("train", "test"))
    for method in METHODS:
        score = make_learner(method).fit(train).model_.log_likelihood(test)
        print(f"NLTCS test log-likelihood of {method}: {score:.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    parts = {
        f.__name__.replace("_", "-"): f
        for f in (families, noise, wide, missing, held_out, determined, truths, reference)
    }
    for part in sys.argv[1:] or [name for name in parts if name != "reference"]:
        print(f"\n== {part}", flush=True)
        parts[part]()
