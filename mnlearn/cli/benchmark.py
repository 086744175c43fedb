"""Measure how well learners recover known networks, or do on your own tables.

Example: mnlearn benchmark --methods stepwise l1:alpha=ebic mine.py:Learner --families torus
scale-free --sizes 250 1000 --seeds 10 --jobs 2 --out results. With --out, the same command resumes.
On your own data: mnlearn benchmark --tables survey.csv --sizes 250 1000 --out results.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnlearn.cli.console import collected_notices
from mnlearn.cli.table_options import add_table_options, read_data
from mnlearn.common.cli.arguments import add_format_option, add_workers, count, settings
from mnlearn.common.wording import counted
from mnlearn.learners.names import LEARNERS, make_learner

if TYPE_CHECKING:
    import pandas as pd

# Flags that `benchmark.run` takes under the same name, and that --paper decides by itself.
DESIGN = ("sizes", "n", "coupling", "signs", "field", "degree", "sampling", "temperature")
METHODS = ("bayes", "stepwise", "elasso", "l1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--methods",
        nargs="+",
        metavar="METHOD",
        help=f"{', '.join(LEARNERS)}, each with optional :KEY=VALUE,...; or your own estimator as "
        f"FILE.py:NAME or MODULE:NAME (default: {' '.join(METHODS)})",
    )
    add(
        "--families",
        nargs="+",
        metavar="FAMILY",
        help="chain, grid, torus (default), star, regular, erdos-renyi, scale-free, small-world; a "
        "model's JSON file; or FILE.py:NAME of a model, or of a function of seed that returns one",
    )
    add("--sizes", nargs="+", type=count, metavar="ROWS", help="default: 250 500 1000 2000")
    add("--seeds", type=int, metavar="N", help="repetitions (default: 10; with --paper, 30)")
    add("--paper", action="store_true", help="redraw Figures 1 and 2 of the DEUM-l1 paper")
    add("--out", type=Path, metavar="DIR", help="write the tables and plots here, and resume")
    add_format_option(parser)

    add = parser.add_argument_group("models of the named families").add_argument
    add("--n", type=int, help="variables (default: 64)")
    add("--coupling", nargs="+", type=float, metavar="J", help="a size or a range (default: 0.5)")
    add("--signs", choices=("mixed", "positive"), help="of the couplings (default: mixed)")
    add("--field", nargs="+", type=float, metavar="H", help="a value or a range (default: 0)")
    add("--degree", type=int, metavar="D", help="the mean degree of the random families")

    add = parser.add_argument_group("samples").add_argument
    add(
        "--sampling",
        nargs="+",
        metavar="SCHEME",
        help="gibbs (default), or a share of a random population: truncation[:0.1], "
        "boltzmann[:0.1], tournament[:0.1]",
    )
    add("--temperature", type=float, metavar="T", help="of Boltzmann selection (default: 1/0.225)")
    add_workers(parser, "fits")

    add = parser.add_argument_group("your own tables").add_argument
    add(
        "--tables",
        nargs="+",
        metavar="FILE",
        help="score the methods on rows held out from these, and on networks fitted to them",
    )
    add(
        "--truths-by",
        nargs="*",
        metavar="METHOD",
        help="the methods that fit those networks (default: stepwise elasso); with none, only "
        "held-out rows are scored",
    )
    add("--train-share", type=float, metavar="SHARE", help="of a table's rows (default: 0.8)")
    add_table_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from mnlearn.common.figures import save_figure
    from mnlearn.common.files import staged_output, write_csv
    from mnlearn.common.parallel import cluster

    options = _options(arguments)
    with collected_notices():
        tables = _tables(arguments)
        if truths := _truths(tables, arguments.truths_by):
            options["families"] = options.get("families", {}) | truths
    files: dict[str, Any] = {}
    with cluster(arguments.scheduler):
        if tables:
            files |= _held_out(tables, options, arguments)
        if "families" in options or not tables:
            files |= _recovery(options, arguments)
    if arguments.out is None:
        return
    with staged_output(arguments.out, arguments.tables or ()) as folder:
        for name, content in files.items():
            if name.endswith(".csv"):
                write_csv(content, folder / name)
            else:
                save_figure(content, folder / name, arguments.formats)
        written = sorted(path.name for path in folder.iterdir())
    print(f"Wrote {', '.join(written)} to {arguments.out}")


def _recovery(options: dict[str, Any], arguments: argparse.Namespace) -> dict[str, Any]:
    """Print how well known networks were recovered, and return the files by name."""
    from mnlearn import benchmark
    from mnlearn.benchmark import paper

    results = paper.run_paper(**options) if arguments.paper else benchmark.run(**options)
    summary = benchmark.summarize(results)
    print(_f1_by_beta(results) if arguments.paper else _table(summary))
    print(_footnote(results, "results.csv"))
    files = {"results.csv": results, "summary.csv": summary}
    if arguments.paper:
        files |= {"figure1": paper.figure_1(results), "figure2": paper.figure_2(results)}
    elif arguments.out:
        files["benchmark"] = benchmark.plot(results)
    return files


def _held_out(
    tables: dict[str, Any], options: dict[str, Any], arguments: argparse.Namespace
) -> dict[str, Any]:
    """Print how well unseen rows were predicted, and return the files by name."""
    from mnlearn import benchmark

    chosen = {name: options[name] for name in options.keys() & {"learners", "seeds", "n_jobs"}}
    if arguments.train_share is not None:
        chosen["train_share"] = arguments.train_share
    checkpoint = arguments.out and arguments.out / "held_out.jsonl"
    results = benchmark.held_out(tables, **chosen, checkpoint=checkpoint)
    summary = benchmark.summarize(results)
    print("Pseudo-log-likelihood of held-out rows, in nats a row; higher is better.")
    print(_table(summary))
    print(_footnote(results, "held_out.csv"), end="\n\n")
    return {"held_out.csv": results, "held_out_summary.csv": summary}


def _tables(arguments: argparse.Namespace) -> dict[str, Any]:
    """Read the tables, labelled by their files' names where these differ."""
    paths = arguments.tables or []
    stems = [Path(path).stem for path in paths]
    labels = stems if len(set(stems)) == len(stems) else paths
    return {label: read_data(path, arguments)[0] for label, path in zip(labels, paths, strict=True)}


def _truths(tables: dict[str, Any], methods: list[str] | None) -> dict[str, Any]:
    from mnlearn import benchmark

    if not tables or methods == []:
        return {}
    given = {} if methods is None else {"learners": {text: _learner(text) for text in methods}}
    return benchmark.fitted_truths(tables, **given)


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    if "tables" not in given and given.keys() & {"truths_by", "train_share"}:
        raise ValueError("--truths-by and --train-share need --tables")
    options = {name: given[name] for name in ("seeds", *DESIGN) if name in given}
    if arguments.paper:
        if clash := [name for name in ("methods", "families", "tables", *DESIGN) if name in given]:
            raise ValueError(f"--paper has the paper's own settings; leave out --{clash[0]}")
        if arguments.out is None:
            raise ValueError("--paper needs --out DIR for its figures")
    elif "methods" in given:
        options["learners"] = {text: _learner(text) for text in arguments.methods}
    else:
        options["learners"] = METHODS
    if "families" in given:
        options["families"] = {text: _family(text) for text in arguments.families}
    checkpoint = arguments.out and arguments.out / "checkpoint.jsonl"
    return {**options, "n_jobs": arguments.jobs, "checkpoint": checkpoint}


def _learner(text: str) -> Any:
    from mnlearn.common.imported import Imported

    name, _, rest = text.partition(":")
    if name in LEARNERS or not rest or "=" in rest:
        return make_learner(name, **settings(rest.split(",") if rest else ()))
    return Imported(text)


def _family(text: str) -> Any:
    from mnlearn.benchmark.families import FAMILIES
    from mnlearn.common.imported import Imported
    from mnlearn.model import IsingModel

    if text not in FAMILIES and (text.endswith(".json") or Path(text).is_file()):
        return IsingModel.load(text)
    return Imported(text) if ":" in text else text


def _table(summary: "pd.DataFrame") -> str:
    shown = summary.drop(columns=["seeds", *summary.filter(like="_se")])
    if "sampling" in shown and (shown["sampling"] == "gibbs").all():
        shown = shown.drop(columns="sampling")
    return shown.to_string(index=False, float_format="{:.3f}".format, na_rep="-")


def _footnote(results: "pd.DataFrame", file: str) -> str:
    text = f"Means over {counted(results['seed'].nunique(), 'seed')}."
    if warned := (results["warnings"] != "").sum():
        text += f"\n{warned} of {len(results)} fits gave warnings; --out keeps them in {file}."
    return text


def _f1_by_beta(results: "pd.DataFrame") -> str:
    table = results.pivot_table("f1", ["family", "sampling", "learner"], "beta", sort=False)
    return table.rename_axis(columns="F1 at beta").to_string(float_format="{:.3f}".format)
