"""The default model of real and generated tables, ln Z, and false edges under missing cells.

Name the sections to run (default, generated, partition, missing); by default all are.
"""

import sys
import time
import warnings

import numpy as np
from _common import reference_folder
from dependent_rows import answers

import mnlearn
from mnlearn.analysis import check_model
from mnlearn.benchmark import make_model
from mnlearn.model import exact, junction


def tables():
    folder = reference_folder() / "tables"
    for path in sorted(folder.glob("*.csv")):
        if path.stem not in ("epi_groups", "nltcs_test"):
            yield path.stem, mnlearn.read_table(path, drop=["work"] * (path.stem == "autism"))
    for path in sorted(folder.glob("*.npz")):
        yield path.stem, np.load(path)["samples" if path.stem == "spikes50" else "train"]


def questionnaires():
    """Yield answers to items that load on five related traits."""
    rng = np.random.default_rng(0)
    for m, n, levels, gaps in (
        (500, 25, 6, 0),
        (2800, 25, 6, 0.05),
        (600, 60, 5, 0.1),
        (900, 80, 2, 0.1),
    ):
        traits = rng.normal(size=(m, 5)) + 0.6 * rng.normal(size=(m, 1))
        loads = rng.uniform(0.4, 0.7, n) * np.where(rng.random(n) < 0.25, -1, 1)
        normal = traits[:, np.arange(n) % 5] * loads + 0.7 * rng.normal(size=(m, n))
        yield f"{m} × {n}, {levels} levels, {gaps:.0%} gaps", answers(normal, levels, gaps, rng)
    for m, n, share, full in (2000, 40, 0.02, 5), (300, 90, 0.1, 3), (1000, 200, 0.03, 4):
        normal = rng.normal(size=(m, n)) + 0.4 * rng.normal(size=(m, 1))
        ticks = normal > np.quantile(normal, 1 - share)
        ticks[rng.choice(m, full, replace=False)] = True
        yield f"{m} × {n} rare boxes, which {full} rows tick all of", ticks
    traits = rng.normal(size=(1000, 5)) + 0.5 * rng.normal(size=(1000, 1))
    normal = traits[:, np.arange(800) % 5] * rng.uniform(0.4, 0.9, 800)
    yield "1000 × 800, 2 levels", answers(normal + rng.normal(size=normal.shape), 2, 0, rng)


def default(named_tables=tables):
    for name, table in named_tables():
        fit, start = mnlearn.BayesianIsing().fit(table), time.process_time()
        model, seconds = fit.model_, time.process_time() - start
        check = check_model(model, table, seed=5)
        print(
            f"{name}: {model.origin}, {seconds:.1f} s, variance {check.fitted_variance:.1f} "
            f"({check.observed_variance:.1f}), correlations {check.correlation_error:.3f}",
            flush=True,
        )


def generated():
    default(questionnaires)


def partition():
    exact.LIMIT = junction.CELLS = 1  # so that models with exact sums are annealed too
    for family, n in ("torus", 16), ("chain", 100):
        model = make_model(family, n, coupling=0.8, signs="mixed", seed=0)
        if family == "chain":
            truth = np.log(2) + sum(np.log(2 * np.cosh(J)) for _, _, J in model.edges())
        else:
            truth = exact.distribution(model.couplings, model.fields)[1]
        start = time.process_time()
        value, error = model.log_partition()
        seconds = time.process_time() - start
        print(f"{family} {n}: {value:.3f} ± {error:.3f}, truth {truth:.3f}, {seconds:.1f} s")


def missing():
    print("false / missed edges over four families, with 0, 10 and 30 % of the cells missing")
    families = ["glass", "ferro", "hubs", "cold"]
    files = [np.load(reference_folder() / f"recovery/{family}.npz") for family in families]
    for learner in mnlearn.ELasso(), mnlearn.L1Neighborhood(), mnlearn.InteractionScreening():
        print(type(learner).__name__, end="")
        for share in 0, 0.1, 0.3:
            false = missed = 0
            for file in files:
                rows, truth = file["samples"], file["couplings"] != 0
                hidden = np.random.default_rng(1).random(rows.shape) < share
                found = learner.fit(np.where(hidden, np.nan, rows)).adjacency_
                false, missed = false + (found & ~truth).sum(), missed + (truth & ~found).sum()
            print(f"  {false // 2} / {missed // 2}", end="")
        print(flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", mnlearn.DataWarning)
    sections = {run.__name__: run for run in (default, generated, missing, partition)}
    for section in sys.argv[1:] or sections:
        sections[section]()
