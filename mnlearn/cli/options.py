"""The groups of flags that several commands take. Each has the name of a keyword of `run_study`."""

import argparse
from typing import Any

from mnlearn.common.cli.arguments import add_format_option, add_workers
from mnlearn.learners.names import DEFAULT, LEARNERS

FILE_HELP = "CSV or other text, a workbook, SPSS, Stata, Parquet or npy"


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that mirror the arguments of `read_table`."""
    add = parser.add_argument_group("reading the table").add_argument
    names: dict[str, Any] = {"action": "append", "metavar": "NAMES"}
    add("--columns", **names, help="use only these columns: names or patterns, as in 'age,q*'")
    add("--drop", **names, help="leave out these columns")
    add("--most-levels", type=int, metavar="N", help="leave out the columns with more values")
    add(
        "--where",
        action="append",
        metavar="COLUMN=VALUES",
        help="use only the rows with one of these values, as in form_complete=2 or site=a,b",
    )
    add(
        "--binarize",
        action="append",
        metavar="RULE",
        help="COLUMN=2 makes values above 2 a 1; COLUMN=often,always makes these labels a 1; "
        "a bare number is the threshold of every numeric column with more than two values; "
        "'median' in place of a number splits each column at its own",
    )
    add(
        "--order",
        action="append",
        metavar="COLUMN=VALUES",
        help="the values of columns from low to high, as in 'q*=seldom,at times,mostly'; put "
        "double quotes round one with a comma",
    )
    add(
        "--missing",
        action="append",
        metavar="[COLUMNS=]CODES",
        help="more missing codes, as in 99,refused or 'q*=9'",
    )
    add("--valid", action="append", metavar="VALUES", help="answers that look like codes or typos")
    add(
        "--blank",
        action="append",
        metavar="[COLUMNS=]VALUE",
        help="what an empty cell stands for (default: missing)",
    )
    add("--weights", metavar="COLUMN", help="whole numbers count rows; others are sampling weights")
    add("--weights-are", choices=["counts", "sampling"], help="say which they are")
    add("--transpose", action="store_true", help="the variables are in the rows")
    add(
        "--long",
        metavar="PERSON,ITEM[,VALUE]",
        help="the table has a line for each person and item; without VALUE, a listed pair is 1",
    )
    add("--baskets", action="store_true", help="each line lists its items")
    add("--split", **names, help="the cells of these columns list the ticked options")
    add("--header", default="auto", metavar="LINE", help="the line with the names, 1,2 or 'none'")
    add("--sep", help="the separator: one character, 'tab' or 'space' (default: detected)")
    add(
        "--encoding",
        help="the text's encoding (default: Unicode, or else this machine's code page)",
    )
    add("--sheet", help="the sheet of a workbook (default: the first with a table)")


def add_learner_options(parser: argparse.ArgumentParser, work: str) -> None:
    """Add the method, its parameters and the workers that share the `work`."""
    add = parser.add_argument_group("learning the network").add_argument
    add("--method", choices=LEARNERS, default=DEFAULT, help=f"(default: {DEFAULT})")
    add(
        "--option",
        action="append",
        metavar="NAME=VALUE",
        help="a parameter of the method, as in --method l1 --option alpha=ebic",
    )
    edge: dict[str, Any] = {"action": "append", "nargs": 2, "metavar": ("A", "B")}
    add("--require", **edge, help="an edge that must be in the network")
    add("--forbid", **edge, help="an edge that must not be")
    add_workers(parser, work)


def add_correction_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how the rows came about."""
    add = parser.add_argument_group("correcting for the study's design").add_argument
    add(
        "--covariates",
        action="append",
        metavar="NAMES",
        help="columns of numbers or categories to adjust for, as in age,site (bayes)",
    )
    add(
        "--min-sum",
        type=int,
        metavar="K",
        help="rows were kept only if their codes sum to at least K (bayes detects it; elasso)",
    )
    add(
        "--cluster",
        metavar="COLUMN",
        help="rows with the same value, such as a person or a school, are not independent "
        "(default: an identifier that repeats)",
    )
    add(
        "--rows",
        choices=["auto", "independent", "series"],
        default="auto",
        help="whether the rows are in the order of time (bayes; default: detected)",
    )


def add_fit_options(parser: argparse.ArgumentParser, work: str) -> None:
    """Add all options of a fit."""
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


def add_stability_options(parser: argparse.ArgumentParser) -> None:
    """Add the numbers of draws."""
    add = parser.add_argument
    add("--resamples", type=int, default=1000, metavar="N", help="bootstraps (default: 1000)")
    add(
        "--subsets",
        type=int,
        metavar="N",
        help="subsets for case dropping; 0 skips it (default: half of --resamples)",
    )


def add_comparison_options(parser: argparse.ArgumentParser) -> None:
    """Add the design of a comparison."""
    add = parser.add_argument
    add(
        "--paired",
        metavar="ID",
        help="the column that names the same people in every group (default: an ID that recurs)",
    )
    add("--permutations", type=int, default=1000, metavar="N", help="(default: 1000)")
    add(
        "--group-resamples",
        type=int,
        metavar="N",
        help="bootstraps for the intervals of the differences; 0 skips them (default: 200)",
    )
    add(
        "--adjust-prevalence",
        action=argparse.BooleanOptionalAction,
        help="let the groups differ in how common the items are, as they may by default",
    )


def add_resampling_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `stability` and `compare` share."""
    add = parser.add_argument
    add("--level", type=float, default=0.95, help="the intervals' coverage (default: 0.95)")
    add("--seed", type=int, default=0, help="(default: 0)")


def add_groups_option(parser: argparse.ArgumentParser) -> None:
    """Add --groups."""
    parser.add_argument("--groups", metavar="CSV", help="the nodes' groups, in columns name,group")


def add_figure_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a picture of a network, and --formats."""
    section: Any = parser.add_argument_group("figures")
    add_groups_option(section)
    section.add_argument(
        "--labels",
        default="auto",
        metavar="KIND",
        help="auto (default), names, short, numbers, none, or a CSV with the columns name,label",
    )
    section.add_argument(
        "--minimum", type=float, default=0.0, metavar="J", help="the least coupling to draw"
    )
    section.add_argument(
        "--maximum", type=float, metavar="J", help="the coupling that is drawn at full width"
    )
    section.add_argument(
        "--positions",
        metavar="CSV",
        help="the layout and scale of widths of an earlier run: its positions.csv",
    )
    add_format_option(section)
