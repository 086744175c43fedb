"""The gain of `auto` over a random point, as a share of a one-flip climber's, by size and budget.

python examples/benchmarks/auto_climber.py                   # the whole map
python examples/benchmarks/auto_climber.py --bits 400 --per-bit 10 --families glass nk

There are two climbers, and the better mean counts. One flips a random bit, and keeps the flip if it
loses nothing. The other sweeps the bits, keeps gains, and restarts after a sweep without one.
"""

import argparse
from itertools import product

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


def share(family, n, budget, seeds):
    """Return the mean gain of `auto` over the better of the climbers' mean gains."""
    gains = []
    for seed in seeds:
        f = instance(family, n, seed)
        climbs = [climb(f, n, budget, seed, sweeping=s)[budget - 1] for s in (False, True)]
        gains.append([eda.maximize(f, n, budget=budget, seed=seed, progress=False).fun, *climbs])
    ours, *theirs = np.mean(gains, axis=0)
    return ours / max(theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", nargs="+", type=int, default=[30, 100, 200, 500, 2000])
    parser.add_argument("--per-bit", nargs="+", type=int, default=[1, 3, 10, 30, 100])
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--effort", type=int, default=3000, help="seeds times budget, in a cell")
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    for n, family in product(arguments.bits, arguments.families):
        cells = []
        for budget in (n * per_bit for per_bit in arguments.per_bit):
            seeds = range(arguments.seed, arguments.seed + max(arguments.effort // budget, 1))
            cells.append(f"{share(family, n, budget, seeds):.2f}")
        print(f"| {n:,} | {family} | {' / '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
