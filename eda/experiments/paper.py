"""Figures 3 and 4 of the DEUM-ℓ1 paper (Malagò et al. 2011)."""

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from eda.experiments.comparison import benchmark
from eda.problems import AlternatedBits, OneMax, SpinGlass
from mnlearn.common.types import File

Entry = tuple[str, dict[str, Any]]

SIZES = {3: 64, 4: 100}
PROBLEMS = {"One Max": OneMax, "Alternated Bits": AlternatedBits, "Ising Spin Glass": SpinGlass}
_MEASURES = {"evaluations": "{:,.0f}", "seconds": "{:.2f}"}
_COLOURS = {"PBIL": "#999999", "DEUM-CE": "#009e73", "DEUM-ℓ1": "#d55e00", "sBOA": "#0072b2"}
_GIVEN_STRUCTURE = "#cc79a7"


def caption_settings(figure: int) -> dict[str, dict[str, Entry]]:
    """Return each panel's algorithms by their labels, with the settings of the figure's caption.

    Where a caption says only "success rate < 1", the algorithm keeps its settings from the panel
    before.
    """
    k = figure - 3  # each pair of numbers is for Figure 3 and Figure 4

    def deum(name: str, sizes: tuple[int, int], selected: float, **structure: int) -> Entry:
        given = {"population": sizes[k], "selected": selected, **structure}
        return name, given | {"fitness": "log", "cooling": 0.0005}

    def boa(sizes: tuple[int, int], **limits: float) -> Entry:
        given = {"population": sizes[k], "selected": 0.5, **limits}
        return "boa", given | {"score": "k2", "search": "greedy", "engine": "native"}

    pbil = "pbil", {"population": (128, 100)[k], "selected": 0.5, "learning_rate": 1, "mutation": 0}
    large_boa = boa((6400, 10000), elitism=0.25, max_parents=(3, 4)[k])
    one_max = {
        "PBIL": pbil,
        "DEUM-d": deum("deum-d", (192, 300), 0.5),
        "DEUM-CE": deum("deum-ce", (1240, 1380), 0.1, max_degree=1),
        "DEUM-ℓ1": deum("deum-l1", (830, 1380), 0.1),
        "sBOA": boa((128, 200), elitism=0.5, max_parents=1),
    }
    alternated_bits = {
        "PBIL": pbil,
        "DEUM-chain": deum("deum-chain", (192, 300), 0.5),
        "DEUM-CE": deum("deum-ce", (9980, 13810), 0.1, max_degree=2),
        "DEUM-ℓ1": deum("deum-l1", (12470, 16570), 0.1),
        "sBOA": large_boa,
    }
    spin_glass = {
        "PBIL": pbil,
        "IsDEUM": deum("is-deum", (320, 500), 0.5),
        "DEUM-CE": deum("deum-ce", (13300, 22100), 0.1, max_degree=4),
        "DEUM-ℓ1": deum("deum-l1", (19960, 33150), 0.1),
        "sBOA": large_boa,
    }
    return dict(zip(PROBLEMS, [one_max, alternated_bits, spin_glass], strict=True))


def reproduce(figures: list[int], runs: int, n_jobs: int | None, record: File) -> pd.DataFrame:
    """Return one row a run. As in the paper, all runs share an instance, and none restarts."""
    run = partial(benchmark, seeds=runs, stop_on_convergence=True, n_jobs=n_jobs, checkpoint=record)
    tables = [
        run(algorithms, {problem: PROBLEMS[problem](SIZES[figure])}).assign(figure=figure)
        for figure in figures
        for problem, algorithms in caption_settings(figure).items()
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


def plot_figure(table: pd.DataFrame) -> Figure:
    """Draw one figure's rows of `averages`: a column for each problem, a row for each cost.

    As in the paper, only an algorithm that solved every run gets a bar.
    """
    panels = table.groupby("problem", sort=False)
    figure = Figure(figsize=(3.7 * len(panels), 4.4), layout="constrained")
    grid = figure.subplots(len(_MEASURES), len(panels), squeeze=False)
    for letter, (problem, rows), column in zip("abc", panels, grid.T, strict=False):
        column[0].set_title(f"({letter}) {problem}")
        for axes, measure in zip(column, _MEASURES, strict=True):
            _draw_bars(axes, rows, measure)
    first = table.iloc[0]
    figure.suptitle(f"Figure {first['figure']}: n = {first['n']}, runs = {first['runs']}")
    return figure


def _draw_bars(axes: Any, rows: pd.DataFrame, measure: str) -> None:
    lengths = rows[measure].where(rows["solved"] == rows["runs"], 0)
    colours = [_COLOURS.get(name, _GIVEN_STRUCTURE) for name in rows["algorithm"]]
    labels = [
        _MEASURES[measure].format(length) if solved == runs else f"solved {solved} of {runs}"
        for length, solved, runs in zip(lengths, rows["solved"], rows["runs"], strict=True)
    ]
    axes.bar_label(axes.barh(rows["algorithm"], lengths, color=colours), labels, padding=3)
    axes.set(xlabel=f"mean {measure}", xlim=(0, 1.35 * lengths.max() or 1))
    axes.locator_params(axis="x", nbins=4)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
