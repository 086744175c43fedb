"""The files of a run: their names, which are claimed before the work, and their writing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from mnlearn.analysis.standardising import standardised
from mnlearn.common.activity import doing
from mnlearn.common.figures import figure_files, save_figure, save_for_page
from mnlearn.common.files import write_csv
from mnlearn.common.folder import Folder, optional_folder
from mnlearn.model.edges import edge_table
from mnlearn.report import page
from mnlearn.report.drawing import plan
from mnlearn.report.findings import Analyses, Fit
from mnlearn.report.methods import describe
from mnlearn.report.model_check import plot_model_check
from mnlearn.report.network import network_figure
from mnlearn.report.results import Analysis, plot_analysis, tabulate
from mnlearn.study.index import INDEX, update_index
from mnlearn.study.job import Job
from mnlearn.study.notices import collected_notices
from mnlearn.study.options import File
from mnlearn.study.progress import logger

Item = tuple[str, pd.DataFrame | Figure]  # a table or a figure, with the stem of its files
_WRITING = "Drawing the figures and writing the tables"


@contextmanager
def resumable_folder(
    out: File | None, writes: Iterable[str], inputs: Iterable[File], journal: str | None
) -> Iterator[tuple[Folder | None, Path | None]]:
    """Hold `out`, and yield it with the file that keeps the run's resamples there, if any.

    That file goes only once the folder is written, so it outlives any failure. Runs that may share
    a folder name their `journal` differently. A file of that name that is no journal fails the run.
    """
    path = None if out is None or journal is None else Path(out, f".{journal}.jsonl")
    with optional_folder(out, writes, inputs) as folder:
        if path and path.is_file():
            logger.info(f"Taking up the resamples in {path} that match this run.")
        yield folder, path
    if path:
        path.unlink(missing_ok=True)


def file_names(job: Job, target: File | None) -> list[str]:
    """Return the names of all files that a job may write to `target`."""
    options, tables, figures, others = job.options, [], [], [INDEX]
    if job.kind in ("fit", "study"):
        tables += ["edges", "model_edges"]
        tables += ["positions"] * (target is not None and _rewrites_positions(job, Path(target)))
        tables += ["pairs"] * hasattr(type(job.learner), "pairs_")
        tables += ["covariate_effects"] * (options.covariates is not None)
        figures += ["network", "model_check"]
        others += ["report.html", *(f"model.{kind}" for kind in ("json", *(options.export or ())))]
    if job.kind in ("stability", "study"):
        both = [f"{part}_stability" for part in ("edge", "node", "bridge", "community")]
        both += ["edge_difference_tests", "node_difference_tests"]
        both += ["case_dropping"] * bool(options.subset_count)
        tables += [*both, "community_overlap", "community_counts"]
        tables += ["bridge_case_dropping"] * bool(options.subset_count)
        figures += both
    if job.kind == "compare" or options.by is not None:
        tables += ["comparison", "pairwise_comparison", "edge_differences", "node_differences"]
        tables += ["difference_intervals"] * bool(options.group_resample_count)
        figures += ["networks", "edge_differences", "node_differences"]
    if job.kind == "study":
        others += ["methods.md", "weights.csv", "weight_matrix.csv"]
    others += figure_files(figures, options.formats)
    return [*others, *(f"{stem}.csv" for stem in tables)]


def items_of(results: Iterable[Analysis | None], **network: Any) -> Iterator[Item]:
    """Yield the tables and figures of analyses. Keywords go to `plot_network`."""
    for result in results:
        if result is not None:
            yield from tabulate(result).items()
            yield from plot_analysis(result, **network).items()


def write(
    folder: Path, items: Iterable[Item], formats: Sequence[str], save: Any = save_figure
) -> dict[str, Any]:
    """Write each table as CSV and `save` each figure; return what that gave, by stem."""
    doing(_WRITING)
    saved = {}
    for stem, item in items:
        if isinstance(item, Figure):
            saved[stem] = save(item, folder / stem, formats)
        else:
            write_csv(item, folder / f"{stem}.csv")
    return saved


def write_report(
    folder: Folder, job: Job, fit: Fit, notices: Sequence[str], study: Analyses | None = None
) -> None:
    """Write the files of a fit, or of a whole study, with the report that shows them."""
    scratch, formats, network = folder.scratch, job.options.formats, job.network
    doing(_WRITING)
    fit.model.save(scratch / "model.json")
    for kind in job.options.export or ():
        getattr(fit.model, f"to_{kind}")(scratch / f"model.{kind}")
    if study and network["groups"] is None and len(study.members) > 1:
        numbered = zip(study.members["community"], study.members["members"], strict=True)
        network = network | {"groups": {f"Community {k}": names for k, names in numbered}}

    with collected_notices() as of_figures:
        drawing = plan(fit.network, rings=fit.rings, **network)
        items: list[Item] = [("network", network_figure(drawing))]
        items += [("model_check", plot_model_check(fit.check)), *_tables_of(fit)]
        if _rewrites_positions(job, folder.path):
            items.append(("positions", drawing.positions.rename_axis("name").reset_index()))
        if study:
            if network["positions"] is None:
                network = network | {"positions": drawing.positions[["x", "y"]]}
            results = study.bootstrap, study.case_dropping, study.communities, study.comparison
            items += [*_weights(fit), *items_of(results, **network)]
        inline = write(scratch, items, formats, save_for_page)

    apart = study.comparison_notices if study else ()
    notices = [notice for notice in dict.fromkeys([*notices, *of_figures]) if notice not in apart]
    methods = describe(fit, study, drawing, notices) if study else None
    if methods:
        (scratch / "methods.md").write_text(methods.markdown, encoding="utf-8")
    doing("Writing the report")
    page.save_report(scratch / "report.html", fit, drawing, inline, notices, study, methods)
    update_index(folder, job, fit)


def _rewrites_positions(job: Job, target: Path) -> bool:
    """Positions that were read from the folder itself stay as the user left them."""
    return (target / "positions.csv").resolve() not in job.inputs


def _tables_of(fit: Fit) -> Iterator[Item]:
    yield "edges", fit.edges
    if fit.pairs is not None:
        yield "pairs", fit.pairs
    if fit.covariate_effects is not None:
        yield "covariate_effects", fit.covariate_effects
    if not fit.model.is_network:
        yield "model_edges", edge_table(fit.model.couplings, fit.data.names)


def _weights(fit: Fit) -> Iterator[Item]:
    """Yield the network in the 0/1 scale, or else standardised: as a list, and as a matrix."""
    if fit.data.is_binary:
        edges, weights = fit.rated_edges, fit.network.to_binary()[0]
    else:
        edges = fit.edges.rename(columns={"standardised": "weight"})
        weights = standardised(fit.network).couplings
    yield "weights", edges[["source", "target", "coupling", "weight"]]
    names = list(fit.data.names)
    matrix = pd.DataFrame(weights, columns=names)
    matrix.insert(0, "", names)
    yield "weight_matrix", matrix
