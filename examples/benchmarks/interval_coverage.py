"""How often each kind of 95 % interval covers its true value, and how often equal things "differ".

`networks` simulates single studies, `clusters` studies of dependent rows, and `groups` comparisons.
"""

import argparse
import warnings
from functools import partial

import joblib
import numpy as np
import pandas as pd
from _common import reference_folder
from _dependent_rows import groups_from

import mnlearn
from mnlearn import DataWarning, IsingModel, analysis
from mnlearn.learners.names import LEARNERS, make_learner

ROWS = 350
WEAK = 0.1  # about two standard errors of a coupling


def chain(*couplings):
    upper = np.diag(couplings, 1)
    return IsingModel(upper + upper.T, np.full(len(upper), -0.1))


def truths():
    """Return true networks, from sparse and strong to dense and weak."""
    tables = reference_folder() / "tables"
    wenchuan = mnlearn.read_table(tables / "wenchuan.csv", binarize=2).dropna().to_numpy()
    adhd = mnlearn.read_table(tables / "adhd.csv", drop="group").to_numpy()
    return {
        "chains": chain(0.4, 0.4, 0.4, 0.2, 0, 0.4, 0.4, -0.2, 0, 0, 0.2),
        "Wenchuan, stepwise": mnlearn.StepwiseIsing().fit(wenchuan).model_,
        "ADHD, elasso": mnlearn.ELasso().fit(adhd).model_,
        "Wenchuan, all pairs": mnlearn.BayesianIsing().fit(wenchuan).averaged_model_,
    }


def global_strength(fit):
    return abs(fit.couplings_).sum() / 2


def covered(table, truth):
    return (table["lower"].to_numpy() - 1e-6 <= truth) & (truth <= table["upper"].to_numpy() + 1e-6)


def score(result, model, measures):
    """Return, for each kind, whether each interval covers: ours, and the plain percentile one."""
    edges = result.edges
    true = model.couplings[edges["source"].tolist(), edges["target"].tolist()]
    kinds = {
        "all listed pairs": np.ones(len(true), bool),
        "edges found": edges["coupling"] != 0,
        "true edges, weak": (true != 0) & (abs(true) < WEAK),
        "true edges, others": abs(true) >= WEAK,
    }
    parts = {k: (edges[s], result.draws().to_numpy()[:, s], true[s]) for k, s in kinds.items()}
    for measure, table in pd.concat([result.nodes, result.bridges]).groupby("measure", sort=False):
        parts[measure] = table, result.draws(measure), measures[measure].to_numpy()
    total = abs(model.couplings).sum() / 2
    parts["own statistic"] = result.statistics, result.draws("statistic"), total
    for kind, (table, draws, truth) in parts.items():
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        yield kind, "ours", covered(table, truth)
        yield kind, "percentile", covered(pd.DataFrame({"lower": lower, "upper": upper}), truth)

    tests = result.differences()
    first, second = (
        model.couplings[tests[f"{end}_source"].tolist(), tests[f"{end}_target"].tolist()]
        for end in ("first", "second")
    )
    yield "difference of edges", "percentile", covered(tests, first - second)
    yield "equal edges differ", "percentile", tests["significant"][(first == second) & (first != 0)]
    tests = result.differences("strength")
    first, second = (
        measures["strength"][tests[f"{e}_node"]].to_numpy() for e in ("first", "second")
    )
    yield "difference of strengths", "percentile", covered(tests, first - second)
    yield "equal strengths differ", "percentile", tests["significant"][np.isclose(first, second)]


def one_network(model, design, learner, resamples, seed):
    rng = np.random.default_rng(seed)
    groups = np.arange(model.n) * 2 // model.n
    measures = analysis.centrality(model, model.sample(20_000, seed=0))
    measures = measures.join(analysis.bridges(model, groups))
    (rows,), (labels,) = groups_from([model], [ROWS], design, rng)
    result = analysis.bootstrap(
        rows,
        learner,
        resamples=resamples,
        statistic=global_strength,
        groups=groups,
        clusters=labels if design in ("clustered", "few") else None,
        seed=rng,
    )
    return list(score(result, model, measures))


def one_comparison(models, design, learner, resamples, seed):
    rng = np.random.default_rng(seed)
    tables, _ = groups_from(models, [100, 1000] if design == "unequal" else [ROWS] * 2, design, rng)
    options = {"paired": design == "paired", "permutations": 19, "resamples": resamples}
    table = analysis.compare(*tables, learner, seed=rng, **options).intervals
    first, second = models
    nodes = analysis.centrality(first) - analysis.centrality(second)
    found = []
    for measure, part in table.groupby("measure", sort=False):
        if measure == "coupling":
            ends = part["source"].tolist(), part["target"].tolist()
            truth = (first.couplings - second.couplings)[ends]
        elif measure == "global_strength":
            truth = (abs(first.couplings).sum() - abs(second.couplings).sum()) / 2
        else:
            truth = nodes[measure].to_numpy()
        found.append((measure, "ours", covered(part, truth)))
    return found


def settings(part):
    """Return the function that simulates one study, for each setting."""
    if part == "networks":
        return {k: partial(one_network, m, "independent") for k, m in truths().items()}
    one = chain(0.4, 0.4, 0.4, 0.2, 0, 0.4, -0.3)
    if part == "clusters":
        return {kind: partial(one_network, one, kind) for kind in ("clustered", "few", "series")}
    models = [one, chain(0.4, 0.1, 0.4, -0.2, 0.3, 0.6, 0)]
    weak = [chain(*[0.2] * 7)] * 2
    return {
        "paired": partial(one_comparison, models, "paired"),
        "unequal": partial(one_comparison, weak, "unequal"),
    }


def quietly(function, *arguments):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return function(*arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["networks", "clusters", "groups"])
    parser.add_argument("--method", choices=LEARNERS, default="bayes")
    parser.add_argument("--studies", type=int, default=15)
    parser.add_argument("--resamples", type=int, default=99)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", DataWarning)
    learner, records = make_learner(options.method), []
    for setting, study in settings(options.part).items():
        studies = joblib.Parallel(options.jobs)(
            joblib.delayed(quietly)(study, learner, options.resamples, [17, seed])
            for seed in range(options.studies)
        )
        scores = (score for scores in studies for score in scores)
        records += [(setting, kind, method, hit) for kind, method, hits in scores for hit in hits]
    table = pd.DataFrame(records, columns=["setting", "kind", "interval", "share"])
    shares = table.pivot_table("share", "kind", ["setting", "interval"], sort=False)
    print(shares.round(2).to_string(na_rep=""))
