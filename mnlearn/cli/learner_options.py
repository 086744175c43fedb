"""The options with which the commands choose a learner and run it."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mnlearn.common.cli.arguments import add_workers, settings
from mnlearn.learners.names import DEFAULT, LEARNERS, make_learner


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
    """Add --covariates, for `read_data`, and --min-sum. `build_learner` checks both."""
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
        help="rows were kept only if they had at least K ones (bayes, elasso)",
    )


def build_learner(arguments: argparse.Namespace) -> Any:
    """Return the learner that the options describe."""
    from sklearn.utils.validation import has_fit_parameter

    learner = make_learner(arguments.method)
    known = sorted(set(learner.get_params()) - {"required", "forbidden", "binarize", "n_jobs"})
    options = settings(arguments.option or ())
    if unknown := sorted(set(options) - set(known)):
        takes = ", ".join(known) or "none"
        raise ValueError(f"{arguments.method} has no option {unknown[0]!r}; it takes {takes}")
    if getattr(arguments, "covariates", None) and not has_fit_parameter(learner, "covariates"):
        raise ValueError(f"{arguments.method} takes no --covariates; --method bayes does")
    if (least := getattr(arguments, "min_sum", None)) is not None:
        if "min_sum" not in known:
            raise ValueError(f"{arguments.method} takes no --min-sum; bayes and elasso do")
        if options.setdefault("min_sum", least) != least:
            raise ValueError("--min-sum and --option min_sum differ; give one of them")
    return learner.set_params(**options, required=arguments.require, forbidden=arguments.forbid)


@contextmanager
def workers(arguments: argparse.Namespace, default: int | None) -> Iterator[int | None]:
    """Connect to the cluster, if one is named, and yield the `n_jobs` to use."""
    import joblib

    from mnlearn.common.parallel import cluster

    if arguments.jobs == 0:
        raise ValueError("--jobs must be a positive number, or -1 for one worker a core")
    # Resamples go to processes by default; nodewise fits keep their preference for threads.
    local = {"backend": "loky"} if default else {}
    with joblib.parallel_config(**local), cluster(arguments.scheduler):
        yield arguments.jobs or default
