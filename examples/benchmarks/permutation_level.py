"""How often the permutation tests reject at 0.05, for each design, with and without a difference.

The level does not depend on the number of permutations, so there are 19, and a study stops once
neither test can reject. Pairs and series are not declared. The plain test is the one without
`adjust_prevalence`.
"""

import argparse
import warnings

import joblib
import numpy as np
from _dependent_rows import groups_from

from mnlearn import IsingModel
from mnlearn.analysis.designs import design_of
from mnlearn.analysis.resampling import fit
from mnlearn.learners.names import LEARNERS, make_learner

CHAIN = 0.4 * (np.eye(6, k=1) + np.eye(6, k=-1))
CHANGED = CHAIN.copy()
CHANGED[2, 3] = CHANGED[3, 2] = 0
LAST_GROUP = {"same": (CHAIN, 0), "fields": (CHAIN, -0.2), "edge": (CHANGED, 0)}
SIZES = {
    "independent": (300, 150, 200),
    "paired": (200,) * 3,
    "clustered": (300, 200, 200),
    "series": (400, 300, 300),
}
CASES = [  # the design, the number of groups, how the last one differs, and the test
    ("independent", 2, "fields", "default"),
    ("independent", 2, "fields", "plain"),
    ("independent", 2, "edge", "default"),
    ("independent", 2, "edge", "plain"),
    ("paired", 2, "fields", "default"),
    ("clustered", 2, "fields", "default"),
    ("series", 2, "fields", "default"),
    ("independent", 3, "fields", "default"),
    ("independent", 2, "same", "default"),
    ("paired", 2, "edge", "default"),
]


def model(couplings, field, levels):
    """Ordered answers spread less than spins, so they get twice the coupling and the field."""
    if levels == 2:
        return IsingModel(couplings, np.full(6, field))
    scores = np.linspace(-1, 1, levels)
    return IsingModel(2 * couplings, [2 * field * scores - scores**2] * 6)


def trial(case, seed, method, levels):
    """Return whether the tests of structure and of strength reject, as `compare` would."""
    (kind, count, change, test), rng = case, np.random.default_rng(seed)
    models = [model(*LAST_GROUP[own], levels) for own in ["same"] * (count - 1) + [change]]
    tables, labels = groups_from(models, SIZES[kind][:count], kind, rng)
    learner, sizes = make_learner(method), np.array([len(table) for table in tables])
    a, b = np.triu_indices(count, 1)
    scale = (1 / sizes[a] + 1 / sizes[b]) ** -0.5

    def statistics(deal):
        networks = np.array([fit(learner, rows).couplings_ for rows in design.groups(deal)])
        strengths = abs(networks).sum(axis=(1, 2))
        largest = abs(networks[a] - networks[b]).max(axis=(1, 2))
        return (scale * [largest, abs(strengths[a] - strengths[b])]).max(axis=1)

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        clusters = labels if kind == "clustered" else None
        design = design_of(
            dict(enumerate(tables)), learner, adjust=test == "default", clusters=clusters
        )
        observed, rejected = statistics(design.regrouping.observed), np.ones(2, bool)
        for _ in range(19):
            if rejected.any():
                rejected &= statistics(design.regrouping.permuted(rng)) < observed - 1e-9
    return rejected


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--method", choices=LEARNERS, default="bayes")
    parser.add_argument("--cases", type=int, nargs="+", default=range(len(CASES)))
    parser.add_argument("--levels", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for number in options.cases:
        trials = joblib.Parallel(options.jobs)(
            joblib.delayed(trial)(CASES[number], k, options.method, options.levels)
            for k in range(options.trials)
        )
        structure, strength = np.mean(trials, axis=0)
        print(
            number,
            *CASES[number],
            f"structure {structure:.3f}, strength {strength:.3f}",
            flush=True,
        )
    print(f"standard error at 0.05: {np.sqrt(0.05 * 0.95 / options.trials):.3f}")
