"""Real numbers and candidate lists: their figures in docs/results/spaces.md.

python examples/benchmarks/mixed.py reals        # auto and Optuna's samplers on mixed problems
python examples/benchmarks/mixed.py candidates   # real tables, from the reference data
python examples/benchmarks/mixed.py speed        # a proposal among 100,000 candidates
"""

import argparse
import time
from functools import partial
from itertools import product

import numpy as np
import optuna
import pandas as pd
from _common import reference_folder

import eda

BBOB = {6: "sector", 10: "ellipsoid", 14: "powers", 17: "Schaffer", 21: "peaks", 24: "Lunacek"}


def bbob(number, seed):
    """Return a BBOB function's excess, with four reals, two integers and two shuffled choices."""
    import ioh

    problem = ioh.get_problem(number, seed + 1, 8)
    places = dict(zip("abcde", np.random.default_rng(seed).permutation(5) * 2.0 - 4, strict=True))
    space = dict.fromkeys(["r1", "r2", "r3", "r4"], eda.Real(-5, 5))
    space |= {"i1": range(-5, 6), "i2": range(-5, 6), "c1": list(places), "c2": list(places)}
    return lambda x: problem([places.get(x[k], x[k]) for k in space]) - problem.optimum.y, space


def ridge(seed):
    """Return the held-out error of kernel ridge regression on the diabetes data."""
    from scipy.spatial.distance import cdist
    from sklearn.datasets import load_diabetes

    X, y = load_diabetes(return_X_y=True)
    order = np.random.default_rng(seed).permutation(len(y))
    X, y = X[order], (y[order] - y.mean()) / y.std()

    def error(x):
        columns = X[:, : x["columns"]]
        kernel = np.exp(-x["gamma"] * cdist(columns, columns[:100], x["metric"]))
        dual = np.linalg.solve(kernel[:100] + x["alpha"] * np.eye(100), y[:100])
        return np.mean((kernel[100:] @ dual - y[100:]) ** 2)

    scales = {"alpha": eda.Real(1e-6, 100, log=True), "gamma": eda.Real(1e-3, 1e3, log=True)}
    metrics = ["sqeuclidean", "euclidean", "cityblock"]
    return error, scales | {"columns": range(1, 11), "metric": metrics}


def by_auto(f, space, seed, budgets):
    return [eda.minimize(f, space, budget=budget, seed=seed).fun for budget in budgets]


def by_optuna(sampler):
    def suggest(trial, name, kind):
        if isinstance(kind, eda.Real):
            return trial.suggest_float(name, kind.low, kind.high, log=kind.log)
        if isinstance(kind, range):
            return trial.suggest_int(name, kind[0], kind[-1])
        return trial.suggest_categorical(name, kind)

    def run(f, space, seed, budgets):
        study = optuna.create_study(sampler=sampler(seed=seed))
        study.optimize(lambda t: f({k: suggest(t, k, of) for k, of in space.items()}), max(budgets))
        return [min(trial.value for trial in study.trials[:budget]) for budget in budgets]

    return run


PROBLEMS = {name: partial(bbob, number) for number, name in BBOB.items()} | {"ridge": ridge}
METHODS = {
    "auto": by_auto,
    "sampler": by_optuna(eda.OptunaSampler),
    "tpe": by_optuna(optuna.samplers.TPESampler),
    "gp": by_optuna(optuna.samplers.GPSampler),  # needs torch
}


def reals(seeds, given):
    """Print each method's median best value at each budget."""
    for name, method in product(given.problems, given.methods):
        bests = [METHODS[method](*PROBLEMS[name](seed), seed, given.budgets) for seed in seeds]
        medians = (f"{median:.4g}" for median in np.median(bests, axis=0))
        print(name, method, *medians, sep=" | ", flush=True)


def candidates(seeds, _):
    folder = reference_folder() / "designs"
    tables = {"direct_arylation": (1, -1, -1), "storm": (0, -2, -1), "sqlite": (0, -1, 1)}
    for name, (first, outcome, sign) in tables.items():
        table = pd.read_csv(folder / f"{name}.csv")
        settings, costs = table.iloc[:, first:outcome], sign * table.iloc[:, outcome]
        known = dict(zip(settings.itertuples(index=False, name=None), costs, strict=True))

        def cost(row, known=known):
            return known[tuple(row.values())]

        found = [eda.minimize(cost, settings, budget=50, seed=seed).fun for seed in seeds]
        drawn = [costs.sample(50, random_state=seed).min() for seed in range(1000)]
        ranks = ([1 + (costs < best).sum() for best in bests] for bests in (found, drawn))
        print(name, *(np.percentile(each, [50, 90]) for each in ranks), sep=" | ", flush=True)


def speed(*_):
    table = pd.DataFrame(np.random.default_rng(0).random((100_000, 10))).rename(columns=str)
    start = time.process_time()
    optimizer = eda.Auto(table, seed=0)
    print(f"set up: {time.process_time() - start:.2f} CPU s")
    optimizer.tell(table[:250], table[:250].std(axis=1))
    optimizer.ask(1, ahead=True)
    start = time.process_time()
    for _ in range(20):
        (row,) = optimizer.ask(1, ahead=True)
        optimizer.tell(row, np.std(list(row.values()), ddof=1))
    print(f"a proposal, with 250 rows known: {(time.process_time() - start) / 20:.2f} CPU s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reals, candidates, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 110))
    parser.add_argument("--budgets", type=int, nargs="+", default=(50, 200))
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=PROBLEMS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["auto", "sampler", "tpe"])
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    parts[arguments.part](range(*arguments.seeds), arguments)
