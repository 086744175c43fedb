"""Run a whole study: the fit, its check, stability, communities and a comparison of groups.

Writes report.html, methods.md, the weights in the 0/1 scale, and the files of fit, stability and,
with --by, compare. The same command resumes after a kill.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnlearn.cli import compare, fit, stability
from mnlearn.cli.console import collected_notices, describe_table
from mnlearn.cli.figure_options import figure_inputs, network_options, write_network
from mnlearn.cli.folder import output_folder
from mnlearn.cli.learner_options import workers
from mnlearn.cli.resampling import add_resampling_options, checkpoint_in
from mnlearn.cli.steps import Steps
from mnlearn.cli.table_options import FILE_HELP, read_data
from mnlearn.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from mnlearn.data import BinaryData
    from mnlearn.report.findings import Fit, Study

_ASIDE = ("by", "paired", "cluster", "covariates")
_FIT, _STABILITY = "the network and its check", "accuracy, communities and stability"
_COMPARISON, _REPORT = "comparing the groups", "tables, figures and the report"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--out", metavar="DIR", required=True, help="the folder for the results")
    resampling: Any = parser.add_argument_group("accuracy and stability")
    stability.add_options(resampling)
    add_resampling_options(resampling)
    comparing: Any = parser.add_argument_group("comparing groups of rows")
    comparing.add_argument("--by", metavar="COLUMN", help="the column that gives each row's group")
    compare.add_options(comparing)
    fit.add_options(parser, "resamples (default: -1)")


def run(arguments: argparse.Namespace) -> None:
    from mnlearn.report.findings import Study

    _check_options(arguments)
    settings = _settings(arguments)
    learner, held = fit.checked_learner(arguments), dict[str, str]()
    with (
        collected_notices() as notices,
        checkpoint_in(arguments.out) as checkpoint,
        output_folder(arguments, [arguments.file, *figure_inputs(arguments)], held) as folder,
    ):
        assert folder is not None and checkpoint is not None  # --out is required
        flags = {flag: getattr(arguments, flag) for flag in _ASIDE}
        data, aside = read_data(arguments.file, arguments, **flags)
        options = network_options(arguments, data.names)
        steps = Steps(_fits(settings, _count_groups(data, aside)), checkpoint.exists())
        covariates = aside.get("covariates")

        steps.begin(_FIT)
        fitted = fit.compute(data, learner, arguments, covariates, arguments.seed)
        with workers(arguments, default=-1) as n_jobs:
            steps.time_a_fit(learner, data, covariates, n_jobs)
            work: dict[str, Any] = {"n_jobs": n_jobs, "checkpoint": checkpoint}
            steps.begin(_STABILITY)
            stable = stability.compute(
                data,
                learner,
                arguments,
                covariates=covariates,
                clusters=aside.get("cluster", aside.get("paired")),
                groups=options["groups"],
                **work,
            )
            compared, before = None, len(notices)
            if arguments.by is not None:
                steps.begin(_COMPARISON)
                compared = compare.compute(data, learner, arguments, aside, **work)

        steps.begin(_REPORT)
        table = describe_table(arguments.file, data)
        codings = [line.strip() for line in table.splitlines()[1:]]
        comparison, sizes = compared or (None, {})
        study = Study(settings, codings, *stable, comparison, sizes, notices[before:])
        _write(folder, fitted, study, stable, compared, arguments, options, notices)
        held |= fit.couplings_held(folder, fitted)
        written = counted(len(held) - 2, "table and figure", "tables and figures")

    print(table, fit.summary(fitted), stability.summary(stable, arguments), sep="\n")
    if compared is not None:
        print(compare.summary(compared, arguments))
    closing = f"Wrote report.html, methods.md and {written} to {arguments.out}"
    print(*fit.which_is_which(fitted), closing, sep="\n")


def _fits(settings: dict[str, Any], groups: int) -> dict[str, int]:
    """Return the number of resampled fits in each step."""
    regroupings = groups * (settings["permutations"] + settings["group_resamples"])
    return {
        _FIT: 0,
        _STABILITY: settings["resamples"] + settings["subsets"],
        **({_COMPARISON: regroupings} if groups else {}),
        _REPORT: 0,
    }


def _check_options(arguments: argparse.Namespace) -> None:
    """Refuse at once what a later step would."""
    from mnlearn.analysis.intervals import check_level
    from mnlearn.common.checks import whole_number

    if arguments.by is None and (arguments.paired or arguments.adjust_prevalence):
        flag = "--paired" if arguments.paired else "--adjust-prevalence"
        raise ValueError(f"{flag} is for a comparison of groups: add --by COLUMN")
    check_level(arguments.level)
    least = {"resamples": 1, "subsets": 0, "permutations": 1, "group_resamples": 0, "seed": 0}
    for name, count in least.items():
        if (given := getattr(arguments, name)) is not None:
            whole_number(f"--{name.replace('_', '-')}", given, least=count)


def _count_groups(data: "BinaryData", aside: dict[str, "pd.DataFrame"]) -> int:
    """Form the groups of --by, so that a fault in them shows before the bootstrap."""
    from mnlearn.cli.row_groups import Group, match, split

    if "by" not in aside:
        return 0
    groups = split(Group(data, aside))
    return len(match(groups) if "paired" in aside else groups)


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options, with the numbers of draws that their defaults come to."""
    from mnlearn.analysis.comparison import RESAMPLES
    from mnlearn.analysis.dropping import DROPPED

    given = vars(arguments)
    subsets = (given["resamples"] + 1) // 2 if given["subsets"] is None else given["subsets"]
    intervals = given["group_resamples"]
    return given | {
        "subsets": -(-subsets // len(DROPPED)) * len(DROPPED),
        "group_resamples": min(given["permutations"], RESAMPLES)
        if intervals is None
        else intervals,
        "groups": given["groups"] and Path(given["groups"]).name,
    }


def _write(
    folder: Path,
    fitted: "Fit",
    study: "Study",
    stable: stability.Stability,
    compared: compare.Compared | None,
    arguments: argparse.Namespace,
    options: dict[str, Any],
    notices: list[str],
) -> None:
    from mnlearn.common.figures import save_for_page
    from mnlearn.common.files import write_csv
    from mnlearn.report import page
    from mnlearn.report.drawing import plan
    from mnlearn.report.methods import describe
    from mnlearn.report.model_check import plot_model_check

    fit.write_model(folder, fitted, arguments)
    if options["groups"] is None and len(study.members) > 1:
        numbered = zip(study.members["community"], study.members["members"], strict=True)
        options = options | {"groups": {f"Community {k}": names for k, names in numbered}}
    drawing = plan(fitted.network, rings=fitted.rings, **options)
    write_network(folder, drawing, arguments.formats)

    tables = stability.tables(stable) | _weights(fitted)
    figures: dict[str, Figure] = stability.figures(stable)
    figures["model_check"] = plot_model_check(fitted.check)
    if compared is not None:
        tables |= compare.tables(compared)
        layout = (
            drawing.positions[["x", "y"]] if options["positions"] is None else options["positions"]
        )
        figures |= compare.figures(compared, **options | {"positions": layout})
    for stem, table in tables.items():
        write_csv(table, folder / f"{stem}.csv")
    inline = {
        stem: save_for_page(figure, folder / stem, arguments.formats)
        for stem, figure in figures.items()
    }
    notices = [notice for notice in notices if notice not in study.comparison_notices]
    methods = describe(fitted, study, drawing, notices)
    (folder / "methods.md").write_text(methods.markdown, encoding="utf-8")
    page.save_report(folder / "report.html", fitted, drawing, inline, notices, study, methods)


def _weights(fitted: "Fit") -> dict[str, "pd.DataFrame"]:
    """Return the network in the 0/1 scale: as a list, and as a matrix with the rows' names."""
    import pandas as pd

    names = list(fitted.data.names)
    matrix = pd.DataFrame(fitted.network.to_binary()[0], columns=names)
    matrix.insert(0, "", names)
    listed = fitted.rated_edges[["source", "target", "coupling", "weight"]]
    return {"weights": listed, "weight_matrix": matrix}
