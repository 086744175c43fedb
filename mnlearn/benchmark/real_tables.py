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
from mnlearn.benchmark.trial import Case, run_fits, takes_levels, weighing
from mnlearn.common.checks import seed_list, share
from mnlearn.common.types import File
from mnlearn.data import BinaryData
from mnlearn.data.coding import encode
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
    tables, train_share = _coded(tables), share("train_share", train_share, one=False)
    for data, (label, entry) in product(tables.values(), labelled(learners, "learner").items()):
        split(data, train_share, 0)  # mistakes should show before the long part
        if not data.is_binary and getattr(new_learner(entry, 0), "binarize", None) is not None:
            raise ValueError(
                f"{label} binarises the table, so it cannot predict its levels; binarise the "
                "table itself, with read_table"
            )
    splits = product(tables, dict.fromkeys(seed_list(seeds)))
    results = run_fits(
        partial(_split_case, tables),
        {label: [data] for label, data in tables.items()},
        [{"table": table, "train_share": train_share, "seed": seed} for table, seed in splits],
        learners,
        settings={"experiment": "held-out"},
        checkpoint=checkpoint,
        n_jobs=n_jobs,
    )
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
        unfitted = {label: new_learner(entry, 0) for label, entry in entries.items()}
        for label in suited(unfitted, table, data.is_binary, usual=False):
            learner = unfitted[label]
            rows = data if takes_levels(learner, data.sizes) else data.to_frame()
            learner.fit(rows, **weighing(learner, data.weights))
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


def _split_case(tables: dict[str, BinaryData], table: str, train_share: float, seed: int) -> Case:
    train, test = split(tables[table], train_share, seed)
    edgeless = held_out_score(np.zeros((train.n, train.n)), train, test)

    def judge(fitted: Any, seconds: float) -> dict[str, Any]:
        score = held_out_score(predictive_couplings(fitted, train), train, test)
        edges = int(adjacency_of(fitted, range(train.n)).sum()) // 2
        return {"score": score, "gain": score - edgeless, "edges": edges, "seconds": seconds}

    X = train.to_frame().to_numpy(np.int64 if train.spins.all() else np.float64)
    return Case(f"{table} with seed {seed}", X, train.sizes, train.weights, judge)


def _coded(tables: Any) -> dict[str, BinaryData]:
    given = labelled(tables if isinstance(tables, Mapping) else {"table": tables}, "table")
    return {label: encode(table) for label, table in given.items()}
