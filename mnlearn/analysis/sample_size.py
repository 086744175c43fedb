"""How many rows a study needs: networks learned from simulated samples, against their truth."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.checkpoint import Arrays
from mnlearn.analysis.node_measures import CENTRALITIES, CONSTANT, correlation, node_measures
from mnlearn.analysis.repeat import Repeater
from mnlearn.analysis.resampling import Rows, fit, identity, prepare_learner
from mnlearn.analysis.standardising import standardise
from mnlearn.common.checks import choice, real_number, share, whole_number, whole_numbers
from mnlearn.common.types import File, Floats, Spins
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.evidence import Evidence
from mnlearn.learners.base import NetworkLearner, model_of
from mnlearn.model import IsingModel
from mnlearn.model.calibration import on_network
from mnlearn.model.sampling.draw import draw

MEASURES = ("sensitivity", "specificity", "precision", "weights", *CENTRALITIES)
GOAL = {"sensitivity": 0.6}
SIZES = (100, 200, 400, 800, 1600)
FEWEST, MOST = 25, 51_200  # rows, between which the size is sought
_HALVINGS = 3  # of the step from a size that fails to its double: the answer is within 9 %
_BATCH = 5  # studies that share the cost of tuning the sampler


@dataclass(frozen=True)
class Power:
    """What simulated studies of each size recover of a model.

    The measures are sensitivity, specificity and precision of the edges, and the correlations of
    the weights and of each centrality with the true ones. One that the model leaves undefined, such
    as a correlation with equal strengths, is NaN.

    Attributes
    ----------
    size : the least size tried from which on the `goal` is reached with `certainty`, or None.
    summary : size, reached (the share of studies that reach the goal), and each measure's mean.
    studies : size and the measures, for each simulated study.
    design_effect : how many of these rows are worth one independent, unweighted row.
    """

    size: int | None
    summary: pd.DataFrame
    studies: pd.DataFrame
    goal: dict[str, float]
    certainty: float
    design_effect: float = 1.0


def power(
    model: IsingModel | NetworkLearner,
    learner: Any = None,
    *,
    sizes: Any = None,
    goal: Mapping[str, float] | None = None,
    certainty: float = 0.8,
    repeats: int = 100,
    design_effect: float | None = None,
    seed: Any = 0,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
) -> Power:
    """Draw `repeats` samples of each size from `model`, and score what `learner` finds in them.

    Parameters
    ----------
    sizes : numbers of rows. By default 100 to 1,600 by doubling, and then whatever sizes from 25 to
        51,200 narrow down the least one that reaches the goal.
    goal : the least value of one or more measures of `Power`; by default a sensitivity of 0.6.
    certainty : the share of studies that must reach all of the goal.
    design_effect : how many of the study's rows are worth one independent, unweighted row. By
        default it is as in the table of a fitted `model`, or else 1.
    """
    effect = _design_effect(model, design_effect)
    model = on_network(model_of(model))
    repeats, certainty = whole_number("repeats", repeats), share("certainty", certainty)
    first_sizes = SIZES if sizes is None else sorted(set(whole_numbers("sizes", sizes, least=2)))
    repeat, learner = Repeater(seed, n_jobs, checkpoint), prepare_learner(learner)
    if getattr(learner, "min_sum", None):
        raise ValueError("power draws rows from the whole population, so min_sum has no place")
    if not model.sparse_couplings.nnz:
        raise ValueError("the model has no edges, so there is nothing for a study to find")
    truth = _measured(model.couplings, model)
    goal = _checked_goal(GOAL if goal is None else goal, _score(truth, truth))
    # One study here, so that the sampler's warnings and the learner's errors reach the caller.
    spins = draw(model.sparse_couplings, model.fields, SIZES[-1], np.random.default_rng(0))
    trial = fit(learner, _independent(spins, model)).couplings_

    def studies_of(size: int) -> pd.DataFrame:
        worth = max(round(size / effect), 2)

        def batch(_: int, rng: np.random.Generator) -> Arrays:
            rows = draw(model.sparse_couplings, model.fields, _BATCH * worth, rng)
            fits = (fit(learner, _independent(sample, model)) for sample in np.split(rows, _BATCH))
            return (np.array([_score(truth, _measured(each.couplings_, model)) for each in fits]),)

        found = repeat(
            batch,
            -(-repeats // _BATCH),
            f"studies of {worth:,} {'effective ' * (effect > 1)}rows",
            lambda: [truth[0], model.fields, identity(learner, trial)],
            stream=size,
        )
        return pd.DataFrame(np.vstack([arrays[0] for arrays in found])[:repeats], columns=MEASURES)

    studies = {size: studies_of(size) for size in first_sizes}
    least, halvings = pd.Series(goal), 0
    while True:
        reached = {
            k: (table[least.index] >= least).all(axis=1).mean() for k, table in studies.items()
        }
        failing = max((k for k in studies if reached[k] < certainty), default=None)
        enough = min((k for k in studies if k > (failing or 0)), default=None)
        halvings += bool(failing and enough)
        size = _next_size(failing, enough)
        if (
            sizes is not None
            or halvings > _HALVINGS
            or size in studies
            or not FEWEST <= size <= MOST
        ):
            break
        studies[size] = studies_of(size)

    table = pd.concat(dict(sorted(studies.items())), names=["size"]).reset_index("size")
    summary = table.groupby("size").mean()
    summary.insert(0, "reached", pd.Series(reached))
    table = table.reset_index(drop=True)
    return Power(enough, summary.reset_index(), table, goal, certainty, effect)


def _design_effect(model: IsingModel | NetworkLearner, given: float | None) -> float:
    if given is not None:
        if real_number("design_effect", given) < 1:
            raise ValueError(f"design_effect must be at least 1, not {given!r}")
        return float(given)
    evidence = getattr(model, "evidence_", None)
    effect = 1.0 if evidence is None else max(evidence.rows / evidence.effective_rows, 1.0)
    if effect > 1:
        warnings.warn(
            f"the sizes count rows like those that were fitted, of which {effect:.2f} are worth "
            "one independent row; for independent rows, give design_effect=1",
            DataWarning,
            stacklevel=3,
        )
    return effect


def _independent(spins: Spins, model: IsingModel) -> Rows:
    """Return simulated rows, whose fit need not look for dependence or selection."""
    levels = None if model.is_binary else tuple(tuple(range(size)) for size in model.sizes)
    evidence = Evidence(len(spins), len(spins))
    return Rows(BinaryData(spins, model.names, levels=levels, evidence=evidence))


def _checked_goal(goal: Any, perfect: Floats) -> dict[str, float]:
    if not isinstance(goal, Mapping) or not goal:
        raise ValueError(f"goal must map measures to their least values, as in {GOAL}")
    for measure in goal:
        if np.isnan(perfect[MEASURES.index(choice("measure", measure, MEASURES))]):
            raise ValueError(
                f"this model gives {measure} no meaning, since its true values are all alike; "
                "choose another goal"
            )
    return {measure: share(f"the goal for {measure}", least) for measure, least in goal.items()}


def _next_size(failing: int | None, enough: int | None) -> int:
    """Return a size between the largest that fails and the next, or one beyond all tried."""
    if failing and enough:
        return int(float(f"{np.sqrt(failing * enough):.2g}"))
    return 2 * failing if failing else (enough or 0) // 2


def _measured(couplings: Floats, model: IsingModel) -> list[Floats]:
    """Return the pairs' couplings and the centralities, on the scales of the true model."""
    edges = standardise(couplings, model.scales)
    return [edges[np.triu_indices(model.n, 1)], *node_measures(edges, None)]


def _score(truth: list[Floats], found: list[Floats]) -> Floats:
    """Return `MEASURES`. A study that finds no edge has a precision and correlations of 0."""
    present, chosen = truth[0] != 0, found[0] != 0
    hits = np.count_nonzero(present & chosen)
    specificity = np.nan if present.all() else 1 - chosen[~present].mean()
    correlations = [
        correlation(true, estimate) if np.ptp(true) > CONSTANT else np.nan
        for true, estimate in zip(truth, found, strict=True)
    ]
    return np.array([hits / present.sum(), specificity, hits / max(chosen.sum(), 1), *correlations])
