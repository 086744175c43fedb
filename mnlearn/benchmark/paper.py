"""Figures 1 and 2 of Malagò, Matteucci and Valentini: recovery of an 8 × 8 ±1 spin glass."""

import math
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mnlearn.benchmark.experiment import run
from mnlearn.benchmark.families import make_model
from mnlearn.benchmark.schemes import Scheme
from mnlearn.benchmark.summary import BANDS, SCORES, draw_curve
from mnlearn.common.types import File
from mnlearn.learners.cross_entropy import CrossEntropy
from mnlearn.learners.jemp import JEMP

N, DEGREE, REPETITIONS = 64, 4, 30
ROWS_PER_BETA = 10 * DEGREE * math.log(N)
SIZES = {round(beta * ROWS_PER_BETA): beta for beta in (1, 2, 3, 4, 6, 8, 12, 16, 24)}

# The colours and dashes are those of the captions.
SELECTIONS = {"truncation": "tab:red", "boltzmann": "tab:green", "tournament": "tab:blue"}
SHARES = {0.05: "-", 0.1: "--", 0.2: ":"}
LEARNERS = {"l1": "tab:red", "ce": "tab:green", "chi2": "tab:blue", "jemp": "tab:purple"}
CAPPED = {
    "ce, 4 neighbours": CrossEntropy(max_degree=DEGREE),
    "jemp, 4 neighbours": JEMP(max_degree=DEGREE),
}
GLASS, WARM_GLASS = "±1", "±0.5"
COMPARED_ON = "truncation:0.1"


def run_paper(
    seeds: int = REPETITIONS,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
) -> pd.DataFrame:
    """Return the fits behind both figures, with the paper's control parameter as `beta`.

    The paper does not give the temperature of its i.i.d. samples, so two are tried.
    """
    glass, warm = (partial(make_model, "torus", N, coupling=size) for size in (1.0, 0.5))
    schemes = [f"{kind}:{share}" for kind in SELECTIONS for share in SHARES]
    rivals = {name: name for name in LEARNERS if name != "l1"} | CAPPED
    part = partial(run, sizes=SIZES, seeds=seeds, n_jobs=n_jobs, checkpoint=checkpoint)
    parts = [
        part("l1", {GLASS: glass}, sampling=schemes),
        part("l1", {GLASS: glass, WARM_GLASS: warm}),
        part(rivals, {GLASS: glass}, sampling=COMPARED_ON),
    ]
    results = pd.concat(parts, ignore_index=True)
    return results.assign(beta=results["rows"].map(SIZES))


def figure_1(results: pd.DataFrame) -> Figure:
    """Draw the F1 of ℓ1 regression under each kind of sample, against β and the population."""
    figure, (by_beta, by_population) = _panels(2, "Figure 1: ℓ1 regression, by kind of sample")
    fits = results[results["learner"] == "l1"]
    for (family, sampling), table in fits.groupby(["family", "sampling"], sort=False):
        kind, share = Scheme.parse(sampling)
        if kind == "gibbs":
            label, colour = f"i.i.d., couplings {family}", "tab:purple"
            dashes = "-" if family == GLASS else "-."
        else:
            label, colour, dashes = f"{kind}, {share:.0%}", SELECTIONS[kind], SHARES[share]
        draw_curve(by_beta, table, "beta", "f1", color=colour, linestyle=dashes, label=label)
        draw_curve(by_population, table, "population", "f1", color=colour, linestyle=dashes)
    _mark_beta(by_beta)
    by_beta.set_ylabel("F1")
    by_population.set(xscale="log", xlabel="population before selection")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def figure_2(results: pd.DataFrame) -> Figure:
    """Draw each learner's F1, precision and recall on the best tenth of a random population."""
    figure, axes = _panels(3, "Figure 2: learners, on the best 10% of a random population")
    fits = results[results["sampling"] == COMPARED_ON]
    for ax, metric in zip(axes, ("f1", "precision", "recall"), strict=True):
        for learner, table in fits.groupby("learner", sort=False):
            colour = LEARNERS[learner.partition(",")[0]]
            dashes = "--" if learner in CAPPED else "-"
            label = learner if metric == "f1" else None
            draw_curve(ax, table, "beta", metric, color=colour, linestyle=dashes, label=label)
        _mark_beta(ax)
        ax.set_ylabel(SCORES[metric])
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _panels(count: int, title: str) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11.5, 4.2), layout="constrained")
    figure.suptitle(title)
    figure.supxlabel(BANDS, size=9)
    return figure, list(figure.subplots(1, count, subplot_kw={"ylim": (-0.02, 1.02)}))


def _mark_beta(ax: Axes) -> None:
    ax.set(xlabel="β", xlim=(0, max(SIZES.values())), xticks=range(0, max(SIZES.values()) + 1, 4))
    scale = (partial(np.multiply, ROWS_PER_BETA), partial(np.multiply, 1 / ROWS_PER_BETA))
    ax.secondary_xaxis("top", scale).set_xlabel("rows, m = 10βd ln n")
