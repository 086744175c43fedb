"""What the default learner makes of series, panels, sorted tables and selections on a sum score.

Name the sections to run (series, sorts, selections, parts); by default all are.
"""

import argparse
import itertools
import warnings

import numpy as np
import pandas as pd
from _common import reference_folder
from _dependent_rows import related_noise
from scipy.signal import lfilter

import mnlearn
from mnlearn.data.coding import encode
from mnlearn.learners.evidence import assess
from mnlearn.learners.subscale import selected_on

FORMS = [(2, 0), (2, 0.1), (5, 0), (5, 0.1)]  # levels, and the share of gaps


def read(name, **options):
    return mnlearn.read_table(reference_folder() / f"tables/{name}.csv", **options)


def answers(normal, levels, gaps, rng, lean=0.0):
    """Cut normal columns into levels at uneven thresholds, and hide some cells."""
    cuts = np.linspace(-1.6, 1.6, levels + 1)[1:-1, None] + rng.normal(lean, 0.4, normal.shape[1])
    codes = (normal[:, None] > cuts).sum(axis=1)
    return np.where(rng.random(codes.shape) < gaps, np.nan, codes)


def shapes(rng, count):
    return zip(rng.integers(200, 1500, count), rng.integers(8, 30, count), strict=True)


def waves(alike, m, rng, lag=1):
    """Return autoregressive columns, each so much `alike` after `lag` rows."""
    each = zip(alike, rng.normal(size=(len(alike), m)), strict=True)
    gap = [0] * (lag - 1)
    return np.array([lfilter([np.sqrt(1 - a**2)], [1, *gap, -a], z) for a, z in each]).T


def dependent(kind, ids, alike, rng):
    """Return unrelated normal columns, whose rows depend on one another in this way."""
    if kind.startswith("panel"):
        return related_noise(ids, len(alike), rng, alike)
    if kind == "slow drift":  # a third of the variance
        slow = waves(1 - (1 - alike) / 20, len(ids), rng)
        return np.sqrt(1 / 3) * slow + np.sqrt(2 / 3) * rng.normal(size=slow.shape)
    sign = -1 if kind == "alternating" else 1
    return waves(sign * alike, len(ids), rng, lag=7 if kind == "weekly" else 1)


def series(rng):
    """Count false edges in independent series and panels, whose first two columns are related."""
    found = []

    def note(kind, X, **given):
        inclusion = np.triu(mnlearn.BayesianIsing().fit(X, **given).inclusion_)
        pair, inclusion[0, 1] = inclusion[0, 1] >= 0.9, 0
        found.append((kind, (inclusion > 0.5).sum(), (inclusion >= 0.9).sum(), pair))

    kinds = ["series", "short", "slow drift", "weekly", "alternating"]
    kinds += ["panel", "panel, number as a column"]
    for (levels, gaps), kind in itertools.product(FORMS, kinds):
        for m, n in shapes(rng, 10):
            m = rng.integers(40, 100) if kind == "short" else m
            ids, alike = rng.permutation(m) // rng.integers(3, 12), rng.uniform(0.5, 0.95, n)
            normal = dependent(kind, ids, alike, rng)
            normal[:, 1] = 0.8 * normal[:, 0] + 0.6 * normal[:, 1]
            X = answers(normal, levels, gaps, rng)
            X = np.c_[X, 100 + ids] if kind.endswith("column") else X
            note(kind, X, clusters=ids if kind == "panel" else None)
    scans = read("fmri").to_numpy()
    scans = np.c_[scans[:, 0] ^ (rng.random(len(scans)) < 0.15), scans]
    for _ in range(20):  # regions that stay within two scans of each other are still related
        shifts = 3 * rng.permutation(len(scans) // 3)[: scans.shape[1] - 1]
        note("fmri, shifted", np.array(list(map(np.roll, scans.T, np.r_[shifts[0], shifts]))).T)
    table = pd.DataFrame(found, columns=["rows", "false edges", "present", "pair present"])
    print(table.groupby("rows").mean().round(2))


def sorts(rng):
    """Count the orders of real tables that are taken for a series."""
    tables = [read(name) for name in ("adhd", "house_votes84", "epi", "wenchuan", "anes96")]
    tables += [read("fried2015"), read("boredom"), read("autism", drop=["work"])]
    effects = []
    for table in tables:
        mixed = table.sample(frac=1, random_state=rng)
        orders = [table, mixed.iloc[mixed.sum(axis=1).argsort()]]
        for count in (1, 2, 3, table.shape[1]):
            keys = list(rng.permutation(table.columns)[:count])
            orders += [mixed.sort_values(keys), mixed.iloc[mixed[keys].sum(axis=1).argsort()]]
            orders += [table.sort_values(keys, kind="stable")]
            stacked = np.arange(len(mixed)) * rng.integers(2, 7) // len(mixed)
            orders += [mixed.iloc[np.lexsort([mixed[keys].sum(axis=1), stacked])]]
        effects += [assess(X, mnlearn.BayesianIsing()).evidence.inflation for X in orders]
    taken = sorted(round(effect, 1) for effect in effects if effect > 1)
    print(f"{len(taken)} of {len(effects)} orders are taken for a series, with effects {taken}")


def selections(rng):
    """Count the selections that are found, by the share of rows lost, and the false alarms."""
    found = []
    for (levels, gaps), kind in itertools.product(FORMS, ["trait", "keyed", "chain", "camps"]):
        for m, n in shapes(rng, 4):
            normal, loads = rng.normal(size=(4 * m, n)), rng.uniform(0.2, 0.8, n)
            if kind == "chain":
                normal = lfilter([0.8], [1, -0.6], normal)
            else:  # "keyed" and "camps" have reversed items, which narrow the sums
                loads = {"camps": 0.5 + 0.6 * loads}.get(kind, loads)
                loads *= np.where(rng.random(n) < {"trait": 0, "keyed": 0.25}.get(kind, 0.5), -1, 1)
                normal = rng.normal(size=(4 * m, 1)) * loads + normal * np.sqrt(1 - loads**2)
            X = answers(normal, levels, gaps, rng, lean=rng.uniform(-0.8, 0.8))
            sums = np.nansum(X, axis=1)
            for share in (0, 0.1, 0.3, 0.6):
                least = int(np.quantile(sums, share)) if share else 0
                if least > sums.min() or not share:
                    data = encode(X[sums >= least][:m])  # whose codes skip a lowest level if lost
                    lowest = data.codes().clip(0).sum(axis=1).min()
                    cut = getattr(selected_on(data), "least", 0)
                    found.append((levels, gaps, share, cut == lowest > 0 if share else cut > 0))
    table = pd.DataFrame(found, columns=["levels", "gaps", "lost", "found"])
    print(table.groupby(["levels", "gaps", "lost"])["found"].agg(["sum", "count"]).unstack())


def parts(rng):
    """Do likewise in random parts of real tables, half of which have their codes reversed."""
    names = "adhd house_votes84 senate109 epi nltcs_test hiv_p7 wenchuan boredom fried2015 anes96"
    found = []
    for table, turn in itertools.product(map(read, names.split()), range(60)):
        X = table.sample(min(len(table), int(np.exp(rng.uniform(4, 7.5)))), random_state=rng)
        X = X.sample(rng.integers(5, min(X.shape[1], 30)), axis=1, random_state=rng).to_numpy(float)
        X = np.nanmax(X, axis=0) - X if turn % 2 else X
        levels = [tuple(range(int(top) + 1)) for top in np.nanmax(X, axis=0, initial=1)]
        found.append(("all rows", bool(selected_on(encode(X, levels=levels))), 0, 0))
        kept = X[(sums := np.nansum(X, axis=1)) >= np.median(sums)]
        if turn < 12 and len(kept) < 0.8 * len(X):
            size = "under 100" if len(kept) < 100 else "100 or more"
            data = encode(kept, levels=levels)
            fit = mnlearn.BayesianIsing().fit(data)
            least = min(int(np.ceil(np.median(sums))), (data.sizes - 1).sum() - 1)
            told = mnlearn.BayesianIsing(min_sum=least).fit(data)
            false = np.triu((fit.couplings_ < 0) & (told.couplings_ >= 0))
            counts = false.sum(), (fit.inclusion_[false] >= 0.9).sum()
            found.append((f"upper half, {size} rows", fit.evidence_.selection_found, *counts))
    columns = ["rows", "found", "negative edges that the true min_sum removes", "of those present"]
    groups = pd.DataFrame(found, columns=columns).groupby("rows")
    print(groups.sum().assign(tables=groups.size()).to_string())


if __name__ == "__main__":
    sections = {run.__name__: run for run in (series, sorts, selections, parts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=sections)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", mnlearn.DataWarning)
    for section in options.sections:
        sections[section](np.random.default_rng(options.seed))
