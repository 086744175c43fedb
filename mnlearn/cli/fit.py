"""Learn the network of a table of binary columns.

Prints a summary, and warns if the model does not reproduce the table. With --out, writes edges.csv,
pairs.csv, model.json, pictures of the network and of the model check, and report.html.
"""

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnlearn.cli.console import as_text, collected_notices, describe_table
from mnlearn.cli.figure_options import (
    add_figure_options,
    figure_inputs,
    network_options,
    write_network,
)
from mnlearn.cli.folder import command_line, output_folder
from mnlearn.cli.learner_options import (
    add_correction_options,
    add_learner_options,
    build_learner,
    workers,
)
from mnlearn.cli.table_options import FILE_HELP, add_table_options, read_data
from mnlearn.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from mnlearn.data import BinaryData
    from mnlearn.report.findings import Fit, Refit

_NEAR_MISSES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--out", metavar="DIR", help="the folder for the results")
    add_options(parser, "threads or nodewise fits (bayes, l1, elasso, rise)")


def add_options(parser: argparse.ArgumentParser, work: str) -> None:
    """Add the options that `study` has too."""
    add_learner_options(parser, work)
    add_correction_options(parser)
    add = parser.add_argument_group("the saved model").add_argument
    add("--refit", action="store_true", help="refit model.json by likelihood, on the same edges")
    add("--all-pairs", action="store_true", help="refit it on all pairs instead")
    add(
        "--export",
        action="append",
        choices=["graphml", "uai"],
        help="also write DIR/model.graphml or DIR/model.uai",
    )
    add_figure_options(parser)
    add_table_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.export and arguments.out is None:
        raise ValueError("--export needs a folder: add --out DIR")
    learner, held = checked_learner(arguments), dict[str, str]()
    with (
        collected_notices() as notices,
        output_folder(arguments, [arguments.file, *figure_inputs(arguments)], held) as folder,
    ):
        data, aside = read_data(arguments.file, arguments, covariates=arguments.covariates)
        options = network_options(arguments, data.names)
        fit = compute(data, learner, arguments, aside.get("covariates"))
        if folder is not None:
            _write_all(folder, fit, arguments, options, notices)
            held |= couplings_held(folder, fit)
            files = sorted(file.name for file in folder.iterdir())

    print(describe_table(arguments.file, data))
    print(summary(fit))
    if arguments.out is None:
        print("Add --out DIR for the edges, the model, a picture and a report.")
    else:
        print(*which_is_which(fit), f"Wrote {', '.join(files)} to {arguments.out}", sep="\n")


def checked_learner(arguments: argparse.Namespace) -> Any:
    """Return the learner, unless the options contradict each other."""
    if (arguments.refit or arguments.all_pairs) and arguments.covariates:
        raise ValueError(
            "a refit knows nothing of covariates, and would put their effects back into the "
            "couplings; give --refit or --covariates"
        )
    if arguments.all_pairs and arguments.forbid:
        raise ValueError("--all-pairs would join the pairs that --forbid names; give one of them")
    return build_learner(arguments)


def compute(
    data: "BinaryData",
    learner: Any,
    arguments: argparse.Namespace,
    covariates: "pd.DataFrame | None",
    seed: int = 0,
) -> "Fit":
    """Fit a copy of the learner, refit its model if asked to, and check that."""
    from sklearn.base import clone

    from mnlearn.analysis import check_model
    from mnlearn.report.findings import Fit

    learner = clone(learner)
    with workers(arguments, default=None) as n_jobs:
        if "n_jobs" in learner.get_params():
            learner.set_params(n_jobs=n_jobs)
        learner.fit(data, **({} if covariates is None else {"covariates": covariates}))
    model, min_sum = learner.model_, learner.min_sum
    refit: Refit = "all pairs" if arguments.all_pairs else "edges" if arguments.refit else None
    if refit:
        model = model.refit(data, arguments.all_pairs, seed, min_sum=min_sum)
    fit = Fit(
        Path(arguments.file).name,
        command_line(arguments),
        arguments.method,
        data,
        learner,
        model,
        check_model(model, data, min_sum=min_sum, seed=seed),
        refit,
        [] if covariates is None else list(covariates),
    )
    if fit.misfit:
        warnings.warn(fit.verdict, stacklevel=2)
    return fit


def summary(fit: "Fit") -> str:
    """Return the lines for the terminal."""
    from mnlearn.data.levels import listing

    edges = fit.rated_edges.filter(["source", "target", "coupling", "inclusion", "evidence"])
    negative = (edges["coupling"] < 0).sum()
    adjusted = f", adjusted for {listing(fit.covariates)}" if fit.covariates else ""
    lines = [
        f"{fit.method}: {counted(len(edges), 'edge')}, {negative:,} of them negative{adjusted}"
    ]
    if len(edges):
        lines.append(as_text(edges))
    if fit.evidence:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in fit.evidence.items())
        lines.append(f"Evidence on {counted(fit.pair_count, 'pair')}: {counts}")
    if len(fit.near_misses):
        lines.append("Near misses, the most probable undecided pairs that are no edge:")
        lines.append(as_text(fit.near_misses.head(_NEAR_MISSES)))
    if not (fit.misfit or fit.covariates):
        lines.append(fit.verdict)
    return "\n".join(lines)


def which_is_which(fit: "Fit") -> list[str]:
    """Return lines that tell the folder's sets of couplings apart, if it has several."""
    sets = [f"  {file}: {meaning}" for file, meaning in fit.coupling_sets.items()]
    return ["Couplings:", *sets] if len(sets) > 1 else []


def write_model(folder: Path, fit: "Fit", arguments: argparse.Namespace) -> None:
    """Write the tables of the fit, and its model."""
    from mnlearn.common.files import write_csv
    from mnlearn.model.edges import edge_table

    tables = {
        "edges": fit.edges,
        "pairs": fit.pairs,
        "covariate_effects": fit.covariate_effects,
        "model_edges": edge_table(fit.model.couplings, fit.data.names)
        if fit.model_differs
        else None,
    }
    for stem, table in tables.items():
        if table is not None:
            write_csv(table, folder / f"{stem}.csv")
    fit.model.save(folder / "model.json")
    for kind in arguments.export or ():
        getattr(fit.model, f"to_{kind}")(folder / f"model.{kind}")


def couplings_held(folder: Path, fit: "Fit") -> dict[str, str]:
    """Say which couplings each of the fit's files holds, for the folder's index."""
    sets = fit.coupling_sets
    network = sets["edges.csv"]
    saved = sets.get("model_edges.csv", network)
    by_stem = {"model": saved, "model_check": saved}
    by_stem |= dict.fromkeys(["network", "weights", "weight_matrix", "edge_stability"], network)
    by_stem |= dict.fromkeys(["networks", "edge_differences"], "each group's own network")
    return {file.name: by_stem.get(file.stem, "") for file in folder.iterdir()} | sets


def _write_all(
    folder: Path,
    fit: "Fit",
    arguments: argparse.Namespace,
    options: dict[str, Any],
    notices: list[str],
) -> None:
    from mnlearn.common.figures import save_for_page
    from mnlearn.report import page
    from mnlearn.report.drawing import plan
    from mnlearn.report.model_check import plot_model_check

    write_model(folder, fit, arguments)
    drawing = plan(fit.network, rings=fit.rings, **options)
    write_network(folder, drawing, arguments.formats)
    check = save_for_page(plot_model_check(fit.check), folder / "model_check", arguments.formats)
    page.save_report(folder / "report.html", fit, drawing, {"model_check": check}, notices)
