"""Measure how well learners recover known networks, or do on your own tables.

Example: mnlearn benchmark --methods stepwise l1:alpha=ebic mine.py:Learner --families torus
scale-free --sizes 250 1000 --seeds 10 --jobs 2 --out results. With --out, the same command resumes.
On your own data: mnlearn benchmark --tables survey.csv --sizes 250 1000 --out results.
"""

import argparse
from pathlib import Path
from typing import Any

from mnlearn.cli import options
from mnlearn.cli.keywords import keywords
from mnlearn.common.cli.arguments import add_format_option, add_workers, count, settings
from mnlearn.common.cli.waits import naming_waits
from mnlearn.common.imported import Imported
from mnlearn.learners.names import LEARNERS, make_learner

# Flags that `benchmark.run` takes under the same name, and that --paper decides by itself.
DESIGN = ("sizes", "n", "coupling", "signs", "field", "degree", "sampling", "temperature")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--methods",
        nargs="+",
        metavar="METHOD",
        help=f"{', '.join(LEARNERS)}, each with optional :KEY=VALUE,...; or your own estimator as "
        "FILE.py:NAME or MODULE:NAME (default: bayes and, for binary data, stepwise elasso l1)",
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
        help="the methods that fit those networks (default: stepwise elasso, or bayes if a table "
        "is not binary); with none, only held-out rows are scored",
    )
    add("--train-share", type=float, metavar="SHARE", help="of a table's rows (default: 0.8)")
    options.add_table_options(parser)


@naming_waits("mnlearn.study.benchmarks")
def run(arguments: argparse.Namespace) -> None:
    from mnlearn.study.benchmarks import run_benchmark

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    if "tables" not in given and given.keys() & {"truths_by", "train_share"}:
        raise ValueError("--truths-by and --train-share need --tables")
    if arguments.paper:
        if clash := [name for name in ("methods", "families", "tables", *DESIGN) if name in given]:
            raise ValueError(f"--paper has the paper's own settings; leave out --{clash[0]}")
        if arguments.out is None:
            raise ValueError("--paper needs --out DIR for its figures")
    plain = "seeds", "train_share", *DESIGN
    design = {name: given[name] for name in plain if name in given}
    for flag, make in ("methods", _learner), ("families", _family), ("truths_by", _learner):
        if flag in given:
            design[flag.replace("methods", "learners")] = {text: make(text) for text in given[flag]}
    others = keywords(arguments, "methods", "families", "truths_by", *plain, jobs=None)
    print(run_benchmark(design, **others))


def _learner(text: str) -> Any:
    name, _, rest = text.partition(":")
    if name in LEARNERS or not rest or "=" in rest:
        return make_learner(name, **settings(rest.split(",") if rest else ()))
    return Imported(text)


def _family(text: str) -> Any:
    from mnlearn.benchmark.families import FAMILIES
    from mnlearn.model import IsingModel

    if text not in FAMILIES and (text.endswith(".json") or Path(text).is_file()):
        return IsingModel.load(text)
    return Imported(text) if ":" in text else text
