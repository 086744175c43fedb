"""Checks and refits of models of real tables, ln Z, and false edges under missing cells.

Name the sections to run (default, ordered, refit, partition, missing); by default all are.
"""

import sys
import time
import warnings

import numpy as np
from _common import reference_folder

import mnlearn
from mnlearn.analysis import check_model
from mnlearn.benchmark import make_model
from mnlearn.model import exact


def tables():
    folder = reference_folder() / "tables"
    yield "spikes50", np.load(folder / "spikes50.npz")["samples"]
    yield "Wenchuan", mnlearn.read_table(folder / "wenchuan.csv", binarize=2)
    yield "Senate, absent as 0", mnlearn.read_table(folder / "senate109.csv").fillna(0)
    yield "HIV p7", mnlearn.read_table(folder / "hiv_p7.csv")
    yield "plants", np.load(folder / "plants.npz")["train"]


def default():
    folder = reference_folder() / "tables"
    files = ["house_votes84", "adhd", "nltcs_train", "tcga_laml", "epi", "fmri", "senate109"]
    real = {name: mnlearn.read_table(folder / f"{name}.csv") for name in files}
    real |= {name: np.load(folder / f"{name}.npz")["train"] for name in ("jester", "bnetflix")}
    chosen_models([*real.items(), *tables()])


def ordered():
    paths = [reference_folder() / "tables" / f"{name}.csv" for name in ("anes96", "wenchuan")]
    chosen_models((path.stem, mnlearn.read_table(path)) for path in paths)


def chosen_models(named_tables):
    for name, table in named_tables:
        fit, start = mnlearn.BayesianIsing().fit(table), time.process_time()
        model, seconds = fit.model_, time.process_time() - start
        check = check_model(model, table)
        print(f"{name}: {model.origin}, {seconds:.1f} s", end="")
        print(f", table {check.observed_variance:.1f}, model_ {figures(check)}", flush=True)


def refit():
    print("variance of the sum score / r.m.s. error of the correlations")
    for name, table in tables():
        model = mnlearn.StepwiseIsing().fit(table).model_
        check = check_model(model, table)
        print(f"{name}: table {check.observed_variance:.1f}, model_ {figures(check)}", end="")
        for label, all_pairs in ("same edges", False), ("all pairs", True):
            start = time.process_time()
            refitted = model.refit(table, all_pairs)
            seconds = time.process_time() - start
            print(f", {label} {figures(check_model(refitted, table))} in {seconds:.1f} s", end="")
        print(flush=True)


def figures(check):
    return f"{check.fitted_variance:.1f} / {check.correlation_error:.3f}"


def partition():
    exact.LIMIT = 1  # so that models small enough to enumerate are annealed too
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
    sections = {run.__name__: run for run in (default, ordered, refit, missing, partition)}
    for section in sys.argv[1:] or sections:
        sections[section]()
