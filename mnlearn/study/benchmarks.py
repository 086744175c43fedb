"""A benchmark from its files to its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from mnlearn import benchmark
from mnlearn.benchmark import paper as papers
from mnlearn.benchmark.experiment import METHODS
from mnlearn.common.activity import doing
from mnlearn.common.figures import figure_files
from mnlearn.common.folder import optional_folder
from mnlearn.common.parallel import cluster
from mnlearn.common.wording import counted
from mnlearn.study.datasets import read_dataset
from mnlearn.study.notices import collected_notices
from mnlearn.study.options import File, Options
from mnlearn.study.output import write


def run_benchmark(
    design: dict[str, Any], tables: Sequence[File] | None, paper: bool, **keywords: Any
) -> str:
    """Run `benchmark.run` or the paper's design, and score held-out rows; return a summary.

    `design` holds the arguments of `benchmark.run` and `held_out`, and as "truths_by" the learners
    whose fits to the `tables` join the families. With `out`, the records stay there to resume from.
    """
    options, files = Options.of(keywords), tables or ()
    design = ({} if paper else {"learners": METHODS}) | design | {"n_jobs": options.n_jobs}
    scoring = {k: design[k] for k in design.keys() & {"learners", "seeds", "n_jobs", "train_share"}}
    truths_by, _ = design.pop("truths_by", None), design.pop("train_share", None)
    recovers = not files or "families" in design or truths_by != {}
    figures = ["figure1", "figure2"] if paper else ["benchmark"]
    stems = ["held_out", "held_out_summary"] * bool(files) + ["results", "summary"] * recovers
    writes = [f"{stem}.csv" for stem in stems] + figure_files(figures * recovers, options.formats)
    found: dict[str, pd.DataFrame | Figure] = {}
    lines = []
    with optional_folder(options.out, writes, files) as folder, cluster(options.scheduler):
        with collected_notices():
            data = _read_tables(files, options)
            if data and truths_by != {}:
                doing("Fitting the networks that stand as truths")
                truths = benchmark.fitted_truths(data, truths_by)
                design["families"] = design.get("families", {}) | truths
        if data:
            record = folder.path / "held_out.jsonl" if folder else None
            results = benchmark.held_out(data, **scoring, checkpoint=record)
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
