"""How often the permutation test rejects at 0.05: with equal groups, and with one edge changed.

The test is exact for any number of permutations; 19 is the fewest that can reach 0.05.
"""

import argparse
import warnings

import joblib
import numpy as np
import pandas as pd

from mnlearn import DataWarning, IsingModel, analysis

CHAIN = 0.4 * (np.eye(6, k=1) + np.eye(6, k=-1))
CHANGED = CHAIN.copy()
CHANGED[2, 3] = CHANGED[3, 2] = -0.4
SECOND_GROUP = {
    "the same model": IsingModel(CHAIN),
    "other fields": IsingModel(CHAIN, np.full(6, -0.3)),
    "one edge reversed": IsingModel(CHANGED),
}


def trial(second, seed, **options):
    """Return which tests reject for groups of 300 and 150 rows."""
    rng = np.random.default_rng(seed)
    groups = IsingModel(CHAIN).sample(300, seed=rng), second.sample(150, seed=rng)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        result = analysis.compare(*groups, seed=rng, **options)
    found = result.edges[result.edges["p_adjusted"] <= 0.05]
    changed = (CHAIN - second.couplings)[found["source"].tolist(), found["target"].tolist()] != 0
    overall = result.overall["p_value"] <= 0.05
    return {**overall, "an equal edge": (~changed).any(), "the changed edge": changed.any()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--permutations", type=int, default=19)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--adjust-prevalence", action="store_true")
    options = vars(parser.parse_args())
    count, jobs = options.pop("trials"), options.pop("jobs")
    rates = {}
    for label, model in SECOND_GROUP.items():
        trials = joblib.Parallel(jobs)(
            joblib.delayed(trial)(model, seed, **options) for seed in range(count)
        )
        rates[label] = pd.DataFrame(trials).mean()
    print(pd.DataFrame(rates).T.round(3).to_string())
    print(f"standard error at 0.05: {np.sqrt(0.05 * 0.95 / count):.3f}")
