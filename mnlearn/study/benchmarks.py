"""A benchmark from its files to its folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from mnlearn import benchmark
from mnlearn.benchmark import paper as papers
from mnlearn.common.activity import doing
from mnlearn.common.parallel import cluster
from mnlearn.common.wording import counted
from mnlearn.study.datasets import read_dataset
from mnlearn.study.notices import collected_notices
from mnlearn.study.options import File, Options
from mnlearn.study.output import held_folder, write


def run_benchmark(
    design: Mapping[str, Any],
    files: Sequence[File] = (),
    *,
    paper: bool = False,
    truths_by: Mapping[str, Any] | None = None,
    train_share: float | None = None,
    **keywords: Any,
) -> str:
    """Run `benchmark.run` or the paper's design, and score held-out rows; return a summary.

    `design` holds the arguments of `benchmark.run`. The networks that `truths_by` fit to the tables
    in `files` join its families. With `out`, the records of the fits stay there, to resume from.
    """
    options = Options.of(keywords)
    design = {**design, "n_jobs": options.n_jobs}
    recovers = not files or "families" in design or truths_by != {}
    figures = ["figure1", "figure2"] if paper else ["benchmark"]
    stems = ["held_out", "held_out_summary"] * bool(files) + ["results", "summary"] * recovers
    writes = [f"{stem}.csv" for stem in stems]
    writes += [f"{stem}.{kind}" for stem in figures * recovers for kind in options.formats]
    found: dict[str, pd.DataFrame | Figure] = {}
    lines = []
    with held_folder(options.out, writes, files) as folder, cluster(options.scheduler):
        with collected_notices():
            tables = _read_tables(files, options)
            if tables and truths_by != {}:
                doing("Fitting the networks that stand as truths")
                given = {} if truths_by is None else {"learners": truths_by}
                truths = benchmark.fitted_truths(tables, **given)
                design["families"] = design.get("families", {}) | truths
        if tables:
            chosen = {k: design[k] for k in design.keys() & {"learners", "seeds", "n_jobs"}}
            chosen |= {} if train_share is None else {"train_share": train_share}
            record = folder.path / "held_out.jsonl" if folder else None
            results = benchmark.held_out(tables, **chosen, checkpoint=record)
            found |= {"held_out": results, "held_out_summary": benchmark.summarize(results)}
            lines += ["Pseudo-log-likelihood of held-out rows, in nats a row; higher is better."]
            lines += [_table(found["held_out_summary"]), _footnote(results, "held_out.csv"), ""]
        if recovers:
            design["checkpoint"] = folder.path / "checkpoint.jsonl" if folder else None
            results = papers.run_paper(**design) if paper else benchmark.run(**design)
            found |= {"results": results, "summary": benchmark.summarize(results)}
            lines += [_f1_by_beta(results) if paper else _table(found["summary"])]
            lines += [_footnote(results, "results.csv")]
            if folder:
                plots = [papers.figure_1, papers.figure_2] if paper else [benchmark.plot]
                found |= {stem: plot(results) for stem, plot in zip(figures, plots, strict=True)}
        if folder:
            write(folder.scratch, found.items(), options.formats)
            lines.append(f"Wrote {', '.join(sorted(writes))} to {options.out}")
    return "\n".join(lines)


def _read_tables(files: Sequence[File], options: Options) -> dict[str, Any]:
    """Read the tables, labelled by their files' names where these differ."""
    stems = [Path(file).stem for file in files]
    labels = stems if len(set(stems)) == len(stems) else map(str, files)
    return {k: read_dataset(file, options).data for k, file in zip(labels, files, strict=True)}


def _table(summary: pd.DataFrame) -> str:
    shown = summary.drop(columns=["seeds", *summary.filter(like="_se")])
    if "sampling" in shown and (shown["sampling"] == "gibbs").all():
        shown = shown.drop(columns="sampling")
    return shown.to_string(index=False, float_format="{:.3f}".format, na_rep="-")


def _footnote(results: pd.DataFrame, file: str) -> str:
    text = f"Means over {counted(results['seed'].nunique(), 'seed')}."
    if warned := (results["warnings"] != "").sum():
        text += f"\n{warned} of {len(results)} fits gave warnings; --out keeps them in {file}."
    return text


def _f1_by_beta(results: pd.DataFrame) -> str:
    table = results.pivot_table("f1", ["family", "sampling", "learner"], "beta", sort=False)
    return table.rename_axis(columns="F1 at beta").to_string(float_format="{:.3f}".format)
