"""Known constraints and whole choices: the figures of docs/results/spaces.md.

python examples/benchmarks/spaces.py budgets     # 100 and 250 evaluations, and batches of 8
python examples/benchmarks/spaces.py limits      # OptunaSampler and TPE, under constraints
python examples/benchmarks/spaces.py selection   # FeatureSelector and scikit-learn's selectors
python examples/benchmarks/spaces.py table       # the cost of a million evaluations' table

With --reference, the first takes its problems from budgets/problems.py in the reference data.
"""

import argparse
import os
import runpy
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from _common import reference_folder
from scipy.optimize import LinearConstraint

import eda
from eda.problems import make_problem

STAGES = {f"stage{i + 1}": list("abcde") for i in range(25)}


def own_problems(seed):
    """Return, for each name, a cost, its variables and its constraints."""
    names = "knapsack:50", "sensors:60,k=10", "pest:75"
    pack, sensors, pest = (make_problem(f"{name},seed={seed}") for name in names)
    return {
        "knapsack": (lambda x: 100 * (1 - pack(x) / pack.optimum), 50, pack.constraints),
        "sensors": (lambda x: -sensors(x), 60, sensors.constraints),
        "pest": (lambda x: -pest.design_value(x), STAGES, None),
    }


def reference_problems(seed):
    """Return the same from the reference data, whose knapsack has only a predicate."""
    module = runpy.run_path(str(reference_folder() / "budgets" / "problems.py"))
    (pack, _), (sensors, _), pest = (
        module[name](np.random.default_rng([seed, 2024]))
        for name in ("knapsack", "sensors", "pest_levels")
    )
    return {
        "knapsack": (pack, 50, pack.feasible),
        "sensors": (sensors, 60, LinearConstraint(np.ones(60), 10, 10)),
        "pest": (lambda x: pest(np.array([ord(c) - ord("a") for c in x.values()])), STAGES, None),
    }


def row(label, runs, digits=2):
    """Print the means over seeds, with their standard errors."""
    runs = np.array(runs, dtype=float)
    errors = runs.std(axis=0, ddof=1) / len(runs) ** 0.5
    cells = (f"{m:.{digits}f} ± {e:.{digits}f}" for m, e in zip(runs.mean(0), errors, strict=True))
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def in_batches(algorithm, f, n, constraints, seed):
    optimizer = eda.make_optimizer(algorithm, n, seed=seed, constraints=constraints)
    while optimizer.nfev < 500:
        X = optimizer.ask(min(8, 500 - optimizer.nfev), ahead=True)
        optimizer.tell(X, [-f(x) for x in X])
    return -optimizer.best_value


def budgets(arguments):
    print("| problem, algorithm | 100 | 250 | 500 in batches of 8 |")
    for name in arguments.problems:
        for algorithm in arguments.algorithms:
            runs = []
            for seed in arguments.seeds:
                f, n, rules = arguments.source(seed)[name]
                settings = {"algorithm": algorithm, "seed": seed, "constraints": rules}
                alone = [eda.minimize(f, n, budget=b, **settings).fun for b in (100, 250)]
                runs.append([*alone, in_batches(algorithm, f, n, rules, seed)])
            row(f"{name}, `{algorithm}`", runs)


def limited_problems(seed):
    """Return, for each name, the choices of each variable, and a point's cost and constraints."""
    rng = np.random.default_rng([seed, 24])
    gain, masses = rng.uniform(10, 60, 30), rng.uniform(5, 40, (3, 30)) * [[1], [1e3], [1e-3]]
    covers, price = rng.random((20, 25)) < 0.25, rng.uniform(1, 9, 25)
    covers[range(20), range(20)] = True
    pairs, effects = rng.normal(size=(24, 24)), rng.normal(size=(2, 10, 5))
    loads, areas = rng.uniform(1, 9, (2, 8))

    def choices(x):
        cost, risk = effects[:, range(10), x].sum(axis=1)
        return cost + 0.3 * (x[1:] == x[:-1]).sum(), [risk - 0.5 * cost + 2]

    return {
        "knapsack": ([2] * 30, lambda x: (-gain @ x, [masses[0] @ (x - 0.3)])),
        "three knapsacks": ([2] * 30, lambda x: (-gain @ x, masses @ (x - 0.4))),
        "set cover": ([2] * 25, lambda x: (price @ x, [((covers @ x) == 0).sum()])),
        "six of 24": ([2] * 24, lambda x: (x @ pairs @ x, [x.sum() - 6, 6 - x.sum()])),
        "choices": ([5] * 10, choices),
        "beam": ([20] * 8, lambda x: (areas @ (x + 1), [(loads / (x + 1) ** 2).sum() - 0.5])),
        "pass or fail": ([2] * 30, lambda x: (-gain @ x, [float(masses[0] @ (x - 0.45) > 0)])),
    }


def limits(arguments):
    """The best feasible cost after 100 trials. Variables of over five levels are integers."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def best(sampler, sizes, f):
        def objective(trial):
            x = [
                trial.suggest_int(f"x{i}", 0, size - 1)
                if size > 5
                else trial.suggest_categorical(f"x{i}", range(size))
                for i, size in enumerate(sizes)
            ]
            cost, breaches = f(np.array(x))
            for k, breach in enumerate(breaches):
                trial.set_constraint(str(k), float(breach))
            return cost

        study = optuna.create_study(sampler=sampler)
        study.optimize(objective, n_trials=100)
        costs = [trial.value for trial in study.trials if max(trial.constraints.values()) <= 0]
        return min(costs, default=np.inf)

    print("| problem | ours, median | TPE, median | ours better, equal, worse |")
    samplers = eda.OptunaSampler, optuna.samplers.TPESampler
    for name in limited_problems(0):
        ours, theirs = (
            np.array([best(kind(seed=k), *limited_problems(k)[name]) for k in arguments.seeds])
            for kind in samplers
        )
        counts = f"{sum(ours < theirs)}, {sum(ours == theirs)}, {sum(ours > theirs)}"
        print(
            f"| {name} | {np.median(ours):.1f} | {np.median(theirs):.1f} | {counts} |", flush=True
        )


def selection(arguments):
    from sklearn import datasets
    from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
    from sklearn.model_selection import cross_val_score, train_test_split
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import StandardScaler

    def generated(seed):
        shape = {"n_informative": 6, "n_redundant": 4, "n_clusters_per_class": 4}
        return datasets.make_classification(800, 50, **shape, random_state=seed)

    tables = {
        "breast cancer, 5 of 30": (lambda _: datasets.load_breast_cancer(return_X_y=True), 5),
        "digits, 12 of 64": (lambda _: datasets.load_digits(return_X_y=True), 12),
        "generated, 6 of 50": (generated, 6),
    }
    model = KNeighborsClassifier(algorithm="brute")
    print("| table, selector | fits | cross-validated accuracy, % | test accuracy, % |")
    for title, (load, k) in tables.items():
        runs = {}
        for seed in arguments.seeds:
            X, y = load(seed)
            X, X_test, y, y_test = train_test_split(
                X, y, train_size=300, stratify=y, random_state=seed
            )
            scale = StandardScaler().fit(X).transform
            X, X_test = scale(X), scale(X_test)
            with warnings.catch_warnings(action="ignore"):  # some pixels are constant
                filtered = SelectKBest(k=k).fit(X, y)
            forward = SequentialFeatureSelector(model, n_features_to_select=k).fit(X, y)
            ours = eda.FeatureSelector(model, max_features=k, random_state=seed).fit(X, y)
            for selector, fits in (
                (filtered, 0),
                (forward, 5 * sum(X.shape[1] - i for i in range(k))),
                (ours, ours.n_fits_),
            ):
                kept = selector.get_support()
                inner = cross_val_score(model, X[:, kept], y).mean()
                outer = model.fit(X[:, kept], y).score(X_test[:, kept], y_test)
                runs.setdefault(type(selector).__name__, []).append(
                    [fits, 100 * inner, 100 * outer]
                )
        for name, scores in runs.items():
            row(f"{title}, `{name}`", scores, digits=1)


def table(_):
    def timed(label, work):
        start, outcome = time.process_time(), work()
        print(f"{label}: {time.process_time() - start:.2f} CPU s")
        return outcome

    weights = np.random.default_rng(0).normal(size=100)
    settings = {"budget": 10**6, "seed": 0, "vectorized": True}
    result = timed("run", lambda: eda.maximize(lambda X: X @ weights, 100, "umda", **settings))
    frame = timed("DataFrame", lambda: result.evaluations)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "evaluations.csv")
        timed("CSV", lambda: result._tried.write_csv(path))
        sizes = frame.memory_usage().sum(), os.path.getsize(path)
    print("DataFrame {:.0f} MB, CSV {:.0f} MB".format(*np.divide(sizes, 1e6)))


def main():
    parts = {"budgets": budgets, "limits": limits, "selection": selection, "table": table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--problems", nargs="+", default=["knapsack", "sensors", "pest"])
    parser.add_argument("--algorithms", nargs="+", default=["auto"])
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 10], metavar=("FIRST", "END"))
    arguments = parser.parse_args()
    arguments.seeds = range(*arguments.seeds)
    arguments.source = reference_problems if arguments.reference else own_problems
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
