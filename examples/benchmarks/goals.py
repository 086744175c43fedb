"""Several goals and limits on outcomes: `eda.optimize` beside weighted sums and Optuna.

python examples/benchmarks/goals.py fronts --seeds 5 --budget 200
python examples/benchmarks/goals.py limits --seeds 20

A hypervolume is a share of that of all the methods' points together, from a tenth beyond the worst
of that joint front. The weighted sums run one after another, each told all points so far.
`storm` needs MNLEARN_REFERENCE_DATA.
"""

import argparse
import time
import warnings

import numpy as np
import optuna
import pandas as pd
from _common import reference_folder
from optuna._hypervolume import compute_hypervolume

import eda
from eda.models.front import unbeaten
from eda.problems import NKLandscape, SpinGlass


def of_bits(n, *parts):
    space = {f"x{i}": [0, 1] for i in range(n)}
    return space, lambda x: [part(np.array([x[name] for name in space])) for part in parts]


def glasses(seed):
    return of_bits(36, *(SpinGlass(36, seed=2 * seed + k).shuffled(seed=k) for k in (0, 1)))


def nk(seed):
    return of_bits(30, *(NKLandscape(30, k=2, seed=2 * seed + k) for k in (0, 1)))


def rugged(seed):
    return of_bits(24, *(NKLandscape(24, k=4, seed=2 * seed + k) for k in (0, 1)))


def packs(seed):
    """Three goals: two profits and a weight."""
    worth = np.random.default_rng(seed).uniform(1, 10, (3, 30)) * [[1], [1], [-1]]
    return of_bits(30, *(row.__matmul__ for row in worth))


def items(seed):
    """Value against weight, on very different scales."""
    value, weight = np.random.default_rng(seed).uniform(1, 10, (2, 40))
    return of_bits(40, lambda x: 1e6 * (x @ value), lambda x: -1e-3 * (x @ weight))


def zdt(seed, shape):
    """A front of Zitzler, Deb and Thiele on a grid, with the best values moved off the edge."""
    best = np.random.default_rng(seed).integers(0, 21, 7)

    def f(x):
        first, *rest = (x[f"x{i}"] for i in range(8))
        g = 1 + 9 * np.abs(rest - best).mean() / 20
        return [-first / 20, -g * (1 - shape(first / 20 / g, first / 20))]

    return {f"x{i}": range(21) for i in range(8)}, f


def concave(seed):
    return zdt(seed, lambda ratio, _: ratio**2)


def broken(seed):
    return zdt(seed, lambda ratio, first: ratio**0.5 + ratio * np.sin(10 * np.pi * first))


def sphere(seed):
    """DTLZ2: three goals of six real numbers, with a concave front."""
    best = np.random.default_rng(seed).uniform(0.2, 0.8, 4)

    def f(x):
        a, b, *rest = (x[f"x{i}"] for i in range(6))
        a, b, radius = a * np.pi / 2, b * np.pi / 2, 1 + ((rest - best) ** 2).sum()
        return -radius * np.array([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)])

    return {f"x{i}": eda.Real(0, 1) for i in range(6)}, f


def beam(seed):
    """The mass in kg of a stepped cantilever, against its deflection in m."""
    rng = np.random.default_rng(seed)
    metals = dict(zip("abcde", rng.uniform([2e3, 5e10], [8e3, 2e11], (5, 2)), strict=True))

    def f(x):
        (density, modulus), heights = metals[x["metal"]], np.array([x[f"h{i}"] for i in range(4)])
        core = x["hollow"] * (1 - x["wall"] / 10)
        bending = np.array([37, 19, 7, 1]) @ heights**-3 / (x["width"] * (1 - core**4) * modulus)
        mass = density * x["width"] * heights.sum() * (1 - core**2)
        return [-mass - 3 * x["hollow"], -100 * bending]

    space = {f"h{i}": eda.Real(0.03, 0.1) for i in range(4)} | {"width": eda.Real(0.03, 0.06)}
    return space | {"metal": list(metals), "hollow": [0, 1], "wall": range(1, 8)}, f


def storm_table():
    table = pd.read_csv(reference_folder() / "designs" / "storm.csv")
    return table.set_axis([*table.columns[:-2], "throughput", "latency"], axis=1)


def storm(_):
    """Throughput against latency. The one setting that was not measured is worst in both."""
    table = storm_table()
    space = {name: sorted(set(table[name])) for name in table.columns[:-2]}
    known = table.set_index(list(space)) * [1, -1]
    rows, worst = dict(zip(known.index, known.to_numpy(), strict=True)), known.min().to_numpy()
    return space, lambda x: rows.get(tuple(x.values()), worst)


MAKERS = glasses, nk, rugged, items, packs, concave, broken, sphere, beam, storm
PROBLEMS = {make.__name__: make for make in MAKERS}


def ours(space, f, count, budget, seed):
    goals = dict.fromkeys("abc"[:count], "max")
    result = eda.optimize(
        lambda x: dict(zip(goals, f(x), strict=True)), space, goals, budget=budget, seed=seed
    )
    return result.evaluations[list(goals)].to_numpy()


def sums(space, f, count, budget, seed):
    points, vectors = [], []
    rng, corners = np.random.default_rng(seed), np.eye(count)
    spread = np.std([f(x) for x in eda.Auto(space, parallel=99, seed=seed).ask()], axis=0)  # free
    mixes = [[0.75, 0.25], [0.25, 0.75]] if count == 2 else [rng.dirichlet(np.ones(count))]
    for weights in np.vstack([corners, corners.mean(axis=0), mixes]) / spread:

        def total(x, weights=weights):
            points.append(x)
            vectors.append(f(x))
            return weights @ vectors[-1]

        earlier = {"x0": points.copy(), "y0": vectors @ weights} if points else {}
        eda.maximize(total, space, budget=budget // 5, seed=seed, noisy=False, **earlier)
    return np.array(vectors)


def by_optuna(sampler):
    def run(space, f, count, budget, seed):
        def suggest(trial, name, values):
            if isinstance(values, eda.Real):
                return trial.suggest_float(name, values.low, values.high)
            if isinstance(values, range):
                return trial.suggest_int(name, values[0], values[-1])
            return trial.suggest_categorical(name, values)

        study = optuna.create_study(directions=["maximize"] * count, sampler=sampler(seed=seed))
        study.optimize(lambda t: list(f({k: suggest(t, k, v) for k, v in space.items()})), budget)
        return np.array([trial.values for trial in study.trials])

    return run


METHODS = {
    "optimize": ours,
    "sums": sums,
    "nsga2": by_optuna(optuna.samplers.NSGAIISampler),
    "tpe": by_optuna(optuna.samplers.TPESampler),
}


def shares(runs):
    """Return each run's hypervolume, over that of all of them together."""
    joint = np.vstack(runs)
    joint = joint[unbeaten(joint)]
    best, span = joint.max(axis=0), np.ptp(joint, axis=0)

    def volume(vectors):
        losses = (best - vectors[unbeaten(vectors)]) / span
        losses = losses[(losses < 1.1).all(axis=1)]
        return compute_hypervolume(losses, np.full(len(best), 1.1)) if len(losses) else 0.0

    return [volume(run) / volume(joint) for run in runs]


def fronts(arguments, seeds):
    print("problem", *arguments.methods, "CPU s of the first", sep="\t")
    for name in arguments.problems:
        rows = []
        for seed in seeds:
            space, f = PROBLEMS[name](seed)
            count, runs, times = len(f(eda.Auto(space).ask()[0])), [], [time.process_time()]
            for method in arguments.methods:
                runs.append(METHODS[method](space, f, count, arguments.budget or 200, seed))
                times.append(time.process_time())
            rows.append([*shares(runs), times[1] - times[0]])
        print(name, *np.mean(rows, axis=0).round(2), sep="\t", flush=True)


def limits(arguments, seeds):
    table = storm_table()
    settings, floor = table.iloc[:, :-2], table["throughput"].quantile(0.95)
    known = table.set_index(list(settings)).to_dict("index")
    spaces = {"rows": settings, "dict": {name: sorted(set(settings[name])) for name in settings}}
    print("optimum", table["latency"][table["throughput"] >= floor].min())
    for name, space in spaces.items():
        found = [
            eda.optimize(
                lambda x: known.get(tuple(x.values())),
                space,
                {"latency": "min"},
                {"throughput": (floor, None)},
                budget=arguments.budget or 60,
                seed=seed,
                on_error="infeasible",
            ).fun
            for seed in seeds
        ]
        print(name, "median", np.median(found), "mean", np.mean(found).round(), "worst", max(found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["fronts", "limits"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--budget", type=int)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=PROBLEMS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    given = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    {"fronts": fronts, "limits": limits}[given.part](given, seeds)
