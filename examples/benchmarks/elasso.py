"""Compare ELasso with IsingFit's results, and its time with glmnet's default path for each node.

Needs Rscript with glmnet. Run with OMP_NUM_THREADS=1, and optionally the names of some data sets.
"""

import subprocess
import sys
import warnings

import pandas as pd
from _common import best_time, f1_score, reference_folder

from mnlearn import ELasso

NAMES = ["adhd", "house_votes84", "nltcs", "senate109_absent0", "hiv_p7"]
GLMNET = """
suppressMessages(library(glmnet))
x <- as.matrix(read.csv(commandArgs(TRUE)[1]))
paths <- function() for (i in seq_len(ncol(x))) glmnet(x[, -i], x[, i], family = "binomial")
cat(system.time(suppressWarnings(paths()))[["user.self"]])
"""


def compare(folder, name):
    path = folder / ("tables/nltcs_train.csv" if name == "nltcs" else f"isingfit/{name}.input.csv")
    X = pd.read_csv(path)
    weights = pd.read_csv(folder / f"isingfit/{name}.weights.csv").to_numpy()
    thresholds = pd.read_csv(folder / f"isingfit/{name}.thresholds.csv")["threshold"].to_numpy()
    fit = ELasso().fit(X)
    gap = max(abs(fit.weights_ - weights).max(), abs(fit.thresholds_ - thresholds).max())
    ours = best_time(lambda: fit.fit(X))
    theirs = float(subprocess.check_output(["Rscript", "-e", GLMNET, path], text=True))
    print(
        f"{name}: F1 {f1_score(fit.adjacency_, weights != 0):.3f}, largest difference {gap:.0e}; "
        f"ELasso {ours:.2f} s, glmnet {theirs:.2f} s, {theirs / ours:.0f}x"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for name in sys.argv[1:] or NAMES:
        compare(reference_folder(), name)
