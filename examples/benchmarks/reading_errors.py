"""How often the reader refuses or changes an ordinary table, or misses a code or a total.

Each table is generated, written as CSV and read with no option. A fault is caught if the table is
refused with the code's name, or read without the code or the totals.
"""

import argparse
import io
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from scipy.stats import norm

from mnlearn import read_table

ROWS = (15, 40, 120, 400, 1200)
CODES = (9, 99, 999, 88, 77, 97, 98, 50, -1, -8, -9, -99)


def scores(rng, rows, columns):
    """Return standard normal columns with a common factor."""
    return 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, columns))


def ratings(rng, rows, columns, low, high, shift=0.0):
    z = scores(rng, rows, columns) + rng.normal(shift, 0.4, columns)
    return low + np.searchsorted(1.3 * norm.ppf(np.linspace(0, 1, high - low + 2)[1:-1]), z)


def counts(rng, rows, columns):
    means = rng.lognormal(rng.uniform(-1, 2.5), 1, columns)
    return rng.poisson(means * np.exp(rng.uniform(0.3, 1.2) * scores(rng, rows, columns)))


def counts_with_nines(rng, rows, columns):
    table = counts(rng, rows, columns)
    table[rng.integers(rows), rng.integers(columns)] = 9
    table[rng.integers(rows), table.max(axis=0).argmax()] = 99
    return table


def background(rng, rows):
    """Return what surveys ask besides their items."""
    return {
        "age": rng.normal(rng.uniform(25, 80), rng.uniform(4, 16), rows).clip(18, 104).round(),
        "income": rng.lognormal(8, 0.8, rows).round(-rng.integers(3)),
        "bmi": rng.lognormal(3.25, 0.18, rows).round(1),
        "children": rng.poisson(rng.uniform(0.4, 2), rows),
        "visits": rng.negative_binomial(0.7, 0.25, rows),
        "cigarettes": rng.choice([0, 2, 5, 10, 20, 40], rows, p=[0.7, 0.05, 0.06, 0.1, 0.07, 0.02]),
        "sleep": rng.normal(7, 1.2, rows).round(),
        "change": rng.normal(3, 3, rows).round(),
        "sex": rng.integers(1, 3, rows),
    }


def survey(rng, rows, columns):
    items = pd.DataFrame(ratings(rng, rows, columns, 1, rng.integers(4, 8))).add_prefix("q")
    return items.assign(**background(rng, rows))


def measures(rng, rows, columns):
    sizes = rng.uniform(0, 5, columns)
    return np.exp(sizes + scores(rng, rows, columns)).round(rng.integers(3))


def sliders(rng, rows, columns):
    return (rng.uniform(5, 95, columns) + 22 * scores(rng, rows, columns)).clip(0, 100).round()


ORDINARY = {
    "binary": lambda *a: ratings(*a, 0, 1, -1),
    "1 to 5": lambda *a: ratings(*a, 1, 5),
    "0 to 3, top rare": lambda *a: ratings(*a, 0, 3, -1.3),
    "1 to 7, top rare": lambda *a: ratings(*a, 1, 7, -1),
    "0 to 10": lambda rng, *a: ratings(rng, *a, 0, 10, rng.uniform(-1.5, 1.5)),
    "-3 to 3": lambda rng, *a: ratings(rng, *a, -3, 3, rng.uniform(-1.5, 1.5)),
    "0 to 100": sliders,
    "counts": counts,
    "counts with 9 and 99": counts_with_nines,
    "skewed measures": measures,
    "items, age, income": survey,
}
CODED = ("binary", "1 to 5", "0 to 3, top rare", "1 to 7, top rare", "0 to 10", "-3 to 3")


def table_of(kind, rng, rows):
    table = pd.DataFrame(ORDINARY[kind](rng, rows, rng.integers(4, 16)))
    return table.rename(columns=lambda name: name if isinstance(name, str) else f"q{name}")


def read(table):
    """Return the table as it is read from a file, or the words of the refusal."""
    try:
        return read_table(io.StringIO(table.to_csv(index=False, float_format="%.10g")))
    except ValueError as error:
        return str(error)


def ordinary(kind, rng, rows):
    found = read(table := table_of(kind, rng, rows))
    if isinstance(found, str):
        return "refused", found
    whole = found.notna().sum().sum() == table.size
    return ("right", "") if whole else ("wrong", found.attrs["notices"])


def coded(kind, rng, rows):
    """Put a code, outside the column's scale, in one or two cells or in 2 to 15 % of them."""
    table = table_of(kind, rng, rows)
    name = rng.choice(["age", "bmi", "children", "q0"] if "age" in table else table.columns)
    scale = table[name] if "age" in table else table.to_numpy()
    code = rng.choice([c for c in CODES if c > 1.2 * scale.max() or c < min(0, scale.min() - 1e-9)])
    cells = rng.choice([1, 2, max(1, int(rows * rng.uniform(0.02, 0.15)))])
    table.loc[rng.choice(rows, cells, replace=False), name] = code
    found = read(table)
    named = isinstance(found, str) and f"{code}" in found
    return "refused" if named else "wrong", (name, code, cells, table[name].value_counts())


STUDIES = (
    (-1, -2, -3, -4, -5),
    (-4,),
    (-1, -2, -10, -11),
    (-70, -98, -100),
    (-121, -818),
    (-32768,),
    (996, 997, 998),
    (888888, 988888),
)


def studied(kind, rng, rows):
    """Put one large study's own codes in 3 to 30 % of a column of a survey."""
    table, codes = table_of("items, age, income", rng, 100 + rows), STUDIES[rng.integers(8)]
    if codes[0] > 0 and codes[0] < 3 * table[kind].max():
        codes = (99999998,)
    gaps = rng.random(len(table)) < rng.uniform(0.03, 0.3)
    table[kind] = table[kind].mask(gaps, rng.choice(codes, len(table)))
    found = read(table.drop(columns="change"))
    named = isinstance(found, str) and any(f"{code}" in found for code in codes)
    return "refused" if named else "wrong", (codes, gaps.sum())


ADJOINING = {
    "0 or 1, -1": (0, 1, [-1]),
    "1 or 2, -1 and -2": (1, 2, [-2, -1]),
    "1 to 3, -1 to -3": (1, 3, [-3, -2, -1]),
    "1 to 5, 6": (1, 5, [6]),
    "1 to 6, 7 to 9": (1, 6, [7, 8, 9]),
    "1 to 7, 8 and 9": (1, 7, [8, 9]),
}


def adjoining(kind, rng, rows):
    """Put codes that touch the scale in 3 to 15 % of all cells, evenly or mostly in a few rows."""
    (low, high, codes), rows = ADJOINING[kind], 100 + rows
    cells = ratings(rng, rows, rng.integers(5, 16), low, high)
    share = rng.uniform(0.03, 0.15)
    if rng.random() < 0.5:
        share = np.where(rng.random((rows, 1)) < share, 0.6, share / 2)
    cells = np.where(rng.random(cells.shape) < share, rng.choice(codes, cells.shape), cells)
    found = read(pd.DataFrame(cells).add_prefix("q"))
    named = isinstance(found, str) and any(f"{code}" in found for code in codes)
    return "refused" if named else "wrong", (cells.shape, np.mean(share), np.ndim(share))


def totalled(kind, rng, rows):
    """Put a subtotal below or above each of 2 to 5 blocks, with a label that no list has."""
    table, parts = table_of(kind, rng, rows), []
    table.insert(0, "site", [f"s{k}" for k in range(rows)])
    label, above = rng.choice(["Kokku {}", "", "s900{}"]), rng.random() < 0.3
    ends = np.sort(rng.choice(np.arange(3, rows - 2, 3), rng.integers(1, 5), replace=False))
    for k, block in enumerate(table.iloc[part] for part in np.split(np.arange(rows), ends)):
        total = block.iloc[:, 1:].sum().to_frame().T.assign(site=label.format(k))[table.columns]
        parts += [total, block] if above else [block, total]
    if isinstance(found := read(pd.concat(parts)), str):
        return "refused", found
    return "right" if len(found) == rows else "wrong", (label, above, ends, len(found))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=12)
    parser.add_argument("--tables", type=int, default=100, help="of each kind")
    parser.add_argument("--trials", nargs="+", help="some of them, by name")
    parser.add_argument("--show", action="store_true", help="print each error")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    trials = {
        ordinary: ORDINARY,
        coded: (*CODED, "items, age, income"),
        studied: ("q0", "sex", "age", "income", "bmi", "children", "visits"),
        adjoining: ADJOINING,
        totalled: ("binary", "counts", "skewed measures"),
    }
    for trial in (t for t in trials if t.__name__ in (arguments.trials or [t.__name__])):
        for number, kind in enumerate(trials[trial]):
            outcomes = Counter()
            for k in range(arguments.tables):
                rng, rows = np.random.default_rng([arguments.seed, number, k]), ROWS[k % len(ROWS)]
                outcome, details = trial(kind, rng, rows)
                outcomes[outcome] += 1
                if arguments.show and outcome != (
                    "refused" if trial in (coded, studied, adjoining) else "right"
                ):
                    print(f"  {k}, {rows} rows:", " ".join(str(details).split())[:260])
            print(f"{trial.__name__:9} {kind:21}", dict(outcomes))


if __name__ == "__main__":
    main()
