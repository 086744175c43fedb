"""Comparisons on real tables, which have no known network: unseen rows, and fitted truths."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.benchmark.entries import Usual, labelled, new_learner, suited
from mnlearn.benchmark.metrics import held_out_score, predictive_couplings
from mnlearn.benchmark.trial import fit_and_judge, weight_options
from mnlearn.common.benchmark_record import run_trials
from mnlearn.common.checks import seed_list, share
from mnlearn.common.types import File
from mnlearn.data import BinaryData
from mnlearn.data.coding import encode
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.other_estimators import adjacency_of
from mnlearn.model import IsingModel
from mnlearn.model.calibration import on_network

MOST_COPIES = 10**9  # numpy's limit on the items of a hypergeometric draw
METHODS = Usual(("bayes", "stepwise", "elasso"))


def held_out(
    tables: Any,
    learners: Any = METHODS,
    seeds: int | Iterable[int] = 10,
    *,
    train_share: float = 0.8,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
) -> pd.DataFrame:
    """Fit every learner to a random part of each table, and score it on the other rows.

    The result has one row a fit. Its `score` is the pseudo-log-likelihood in nats a row, `gain`
    the excess over a network without edges, and `best` marks the highest score of a split.

    Parameters
    ----------
    tables : a table as `fit` takes it, or a dict of them by label.
    learners, seeds, n_jobs, checkpoint : as for `run`. A seed decides a split. By default the
        learners are "bayes" and, for binary tables, "stepwise" and "elasso".
    train_share : the share of the rows that the learners see.
    """
    tables = _coded(tables)
    fitting = {label: suited(learners, label, data.is_binary) for label, data in tables.items()}
    learners = labelled(learners, "learner")
    train_share = share("train_share", train_share, one=False)
    unfitted = {label: new_learner(each, 0) for label, each in learners.items()}
    for data in tables.values():  # mistakes should show before the long part
        split(data, train_share, 0)
        for label, learner in unfitted.items():
            if not data.is_binary and getattr(learner, "binarize", None) is not None:
                raise ValueError(
                    f"{label} binarises the table, so it cannot predict its levels; binarise the "
                    "table itself, with read_table"
                )
    cells = [
        {"table": table, "train_share": train_share, "seed": seed, "learner": learner}
        for table, seed, learner in product(tables, dict.fromkeys(seed_list(seeds)), learners)
        if learner in fitting[table]
    ]
    scores = run_trials(
        partial(_trial, tables=tables, learners=learners),
        cells,
        parts=lambda cell: [unfitted[cell["learner"]], tables[cell["table"]]],
        by_name=lambda cell: False,
        settings={"experiment": "held-out"},
        checkpoint=checkpoint,
        n_jobs=n_jobs,
    )
    results = pd.DataFrame(cells).join(pd.DataFrame(scores))
    best = results.groupby(["table", "seed"])["score"].transform("max")
    results.insert(results.columns.get_loc("edges"), "best", results["score"] == best)
    return results


def fitted_truths(tables: Any, learners: Any = None) -> dict[str, IsingModel]:
    """Return each learner's `model_` of each table by label, as `run` takes its families.

    A learner is favoured by its own truths, so by default "stepwise" and "elasso" each give one. A
    table that is not binary has one by "bayes". A truth has couplings on the network's edges alone.
    """
    truths = {}
    for table, data in _coded(tables).items():
        usual = ("stepwise", "elasso") if data.is_binary else ("bayes",)
        entries = labelled(usual if learners is None else learners, "learner")
        for label in suited(entries, table, data.is_binary):
            learner = new_learner(entries[label], 0)
            coded = isinstance(learner, NetworkLearner) and learner.binarize is None
            rows = data if coded and not data.is_binary else data.to_frame()
            learner.fit(rows, **weight_options(learner, data.weights))
            if not isinstance(getattr(learner, "model_", None), IsingModel):
                raise ValueError(
                    f"{label} cannot give a truth: its fit has no IsingModel as model_"
                )
            truths[f"{table} by {label}"] = on_network(learner.model_)
    return truths


def split(data: BinaryData, train_share: float, seed: int) -> tuple[BinaryData, BinaryData]:
    """Return training and test rows. Whole weights are copies of a row, which may be parted."""
    weights = np.ones(len(data.spins)) if data.weights is None else data.weights
    whole = (weights % 1 == 0).all() and data.size < MOST_COPIES
    copies = weights.astype(np.int64) if whole else np.ones(len(weights), dtype=np.int64)
    size = round(train_share * copies.sum())
    if not 2 <= size < copies.sum():
        raise ValueError(
            f"a train_share of {train_share} leaves {size} of {copies.sum()} rows to fit; "
            "a split needs 2 to fit and 1 to test"
        )
    drawn = np.random.default_rng(seed).multivariate_hypergeometric(copies, size)

    def part(counts: np.ndarray) -> BinaryData:
        kept, mass = counts > 0, weights / copies * counts
        unweighted = data.weights is None
        return replace(data, spins=data.spins[kept], weights=None if unweighted else mass[kept])

    return part(drawn), part(copies - drawn)


def _trial(
    cell: Mapping[str, Any], *, tables: Mapping[str, BinaryData], learners: Mapping[str, Any]
) -> dict[str, Any]:
    train, test = split(tables[cell["table"]], cell["train_share"], cell["seed"])

    def judge(fitted: Any) -> dict[str, Any]:
        score = held_out_score(predictive_couplings(fitted, train), train, test)
        return {
            "score": score,
            "gain": score - held_out_score(np.zeros((train.n, train.n)), train, test),
            "edges": int(adjacency_of(fitted, range(train.n)).sum()) // 2,
        }

    learner = new_learner(learners[cell["learner"]], cell["seed"])
    name = f"{cell['learner']} failed on {cell['table']} with seed {cell['seed']}"
    X = train.to_frame().to_numpy(np.int64 if train.spins.all() else np.float64)
    scores, warned = fit_and_judge(learner, X, train.weights, judge, name, train.sizes)
    return {**scores, "warnings": warned}


def _coded(tables: Any) -> dict[str, BinaryData]:
    given = labelled(tables if isinstance(tables, Mapping) else {"table": tables}, "table")
    return {label: encode(table) for label, table in given.items()}
