"""The gain of `auto` over a random point, as a share of a one-flip climber's, by size and budget.

python examples/benchmarks/auto_climber.py                   # the whole map
python examples/benchmarks/auto_climber.py --bits 400 --per-bit 10 --families glass nk

There are two climbers, and the better mean counts. One flips a random bit, and keeps the flip if it
loses nothing. The other sweeps the bits, keeps gains, and restarts after a sweep without one.
"""

import argparse

import numpy as np

import eda

FAMILIES = {  # terms for each bit, and the bits of each
    "linear": (1, 1),
    "glass": (2, 2),  # with weights of ±1, so that it has plateaus
    "dense": (12, 2),
    "sat": (4, 3),
    "nk": (1, 5),
}


def instance(family, n, seed):
    """Return a sum of random tables over random bits, whose mean is 0."""
    rng, (per_bit, order) = np.random.default_rng([seed, n]), FAMILIES[family]
    count, size = per_bit * n, 2**order
    bits = np.concatenate([rng.permutation(n) for _ in range(per_bit * order)]).reshape(order, -1)
    if family == "sat":
        tables = 1.0 * (np.arange(size) != rng.integers(size, size=(count, 1)))
    elif order == 2:
        weights = rng.choice([-1.0, 1.0], count) if family == "glass" else rng.normal(size=count)
        tables = np.outer(weights * (bits[0] != bits[1]), [1, -1, -1, 1])
    else:
        tables = rng.normal(size=(count, size))
    first, mean = size * np.arange(count), tables.mean(axis=1).sum()

    def f(x):
        return tables.take(first + sum(x[some] << k for k, some in enumerate(bits))).sum() - mean

    return f


def climb(f, n, budget, seed, *, sweeping):
    """Return the best value after each evaluation."""
    rng, values = np.random.default_rng([seed, 1]), []
    while len(values) < budget:
        x, moved = rng.integers(2, size=n), True
        values.append(value := f(x))
        while len(values) < budget and (moved or not sweeping):
            moved = False
            for bit in rng.permutation(n) if sweeping else rng.integers(n, size=n):
                x[bit] ^= 1
                values.append(new := f(x))
                if new > value or (new == value and not sweeping):
                    value, moved = new, True
                else:
                    x[bit] ^= 1
    return np.maximum.accumulate(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", nargs="+", type=int, default=[30, 100, 200, 500, 2000])
    parser.add_argument("--per-bit", nargs="+", type=int, default=[1, 3, 10, 20, 100])
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--effort", type=int, default=600, help="seeds times bits, in a cell")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for n in arguments.bits:
        budgets = n * np.array(arguments.per_bit)
        seeds = range(arguments.seed, arguments.seed + max(arguments.effort // n, 1))
        for family in arguments.families:
            ours, theirs = [], []
            for seed in seeds:
                f = instance(family, n, seed)
                runs = (eda.maximize(f, n, budget=b, seed=seed, progress=False) for b in budgets)
                ours.append([run.fun for run in runs])
                climbs = (climb(f, n, budgets.max(), seed, sweeping=s) for s in (False, True))
                theirs.append([values[budgets - 1] for values in climbs])
            ratios = np.mean(ours, axis=0) / np.mean(theirs, axis=0).max(axis=0)
            cells = " | ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"| {n:,} | {family} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
