"""The experiments behind Figures 3 and 4 of the DEUM-ℓ1 paper (Malagò et al. 2011)."""

import os
from collections.abc import Iterable
from typing import Any

import pandas as pd

from eda.experiments.comparison import benchmark
from eda.problems import AlternatedBits, OneMax, SpinGlass

Entry = tuple[str, dict[str, Any]]

SIZES = {3: 64, 4: 100}
PROBLEMS = {"One Max": OneMax, "Alternated Bits": AlternatedBits, "Ising Spin Glass": SpinGlass}


def caption_settings(figure: int) -> dict[str, dict[str, Entry]]:
    """Return each panel's algorithms by their labels, with the settings of the figure's caption.

    Where a caption says only "success rate < 1", the algorithm keeps its settings from the panel
    before.
    """

    def by_figure(third: int, fourth: int) -> int:
        return third if figure == 3 else fourth

    pbil = _pbil(by_figure(128, 100))
    large_boa = _boa(by_figure(6400, 10000), elitism=0.25, max_parents=by_figure(3, 4))
    one_max = {
        "PBIL": pbil,
        "DEUM-d": _deum("deum-d", by_figure(192, 300), 0.5),
        "DEUM-CE": _deum("deum-ce", by_figure(1240, 1380), 0.1, max_degree=1),
        "DEUM-ℓ1": _deum("deum-l1", by_figure(830, 1380), 0.1),
        "sBOA": _boa(by_figure(128, 200), elitism=0.5, max_parents=1),
    }
    alternated_bits = {
        "PBIL": pbil,
        "DEUM-chain": _deum("deum-chain", by_figure(192, 300), 0.5),
        "DEUM-CE": _deum("deum-ce", by_figure(9980, 13810), 0.1, max_degree=2),
        "DEUM-ℓ1": _deum("deum-l1", by_figure(12470, 16570), 0.1),
        "sBOA": large_boa,
    }
    spin_glass = {
        "PBIL": pbil,
        "IsDEUM": _deum("is-deum", by_figure(320, 500), 0.5),
        "DEUM-CE": _deum("deum-ce", by_figure(13300, 22100), 0.1, max_degree=4),
        "DEUM-ℓ1": _deum("deum-l1", by_figure(19960, 33150), 0.1),
        "sBOA": large_boa,
    }
    return dict(zip(PROBLEMS, [one_max, alternated_bits, spin_glass], strict=True))


def _deum(name: str, population: int, selected: float, **structure: int) -> Entry:
    sizes = {"population": population, "selected": selected}
    return name, {**sizes, "fitness": "log", "cooling": 0.0005, **structure}


def _pbil(population: int) -> Entry:
    return "pbil", {"population": population, "selected": 0.5, "learning_rate": 1, "mutation": 0}


def _boa(population: int, **limits: float) -> Entry:
    sizes = {"population": population, "selected": 0.5}
    return "boa", {**sizes, **limits, "score": "k2", "search": "greedy", "engine": "native"}


def reproduce(
    figures: Iterable[int],
    runs: int,
    *,
    n_jobs: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Return one row a run. As in the paper, all runs share an instance, and none restarts."""
    tables = [
        benchmark(
            caption_settings(figure)[problem],
            {problem: PROBLEMS[problem](SIZES[figure])},
            runs,
            stop_on_convergence=True,
            n_jobs=n_jobs,
            checkpoint=checkpoint,
        ).assign(figure=figure)
        for figure in figures
        for problem in PROBLEMS
    ]
    return pd.concat(tables, ignore_index=True)


def averages(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each algorithm's success count, and its mean cost over all runs, failed ones too."""
    return runs.groupby(["figure", "n", "problem", "algorithm"], sort=False, as_index=False).agg(
        runs=("success", "size"),
        solved=("success", "sum"),
        evaluations=("evaluations", "mean"),
        seconds=("seconds", "mean"),
    )
