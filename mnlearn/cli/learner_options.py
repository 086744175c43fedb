"""The options with which `fit`, `stability` and `compare` choose a learner and run it."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mnlearn.learners.names import DEFAULT, LEARNERS, make_learner


def add_learner_options(parser: argparse.ArgumentParser) -> None:
    """Add the method, its parameters and the workers."""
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
    add("--jobs", type=int, metavar="N", help="workers; -1 is one for each core")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def build_learner(arguments: argparse.Namespace) -> Any:
    """Return the learner that the options describe."""
    learner = make_learner(arguments.method)
    known = sorted(set(learner.get_params()) - {"required", "forbidden", "binarize", "n_jobs"})
    for option in arguments.option or ():
        name, equals, value = option.partition("=")
        name = name.replace("-", "_")
        if not equals or name not in known:
            takes = f"NAME=VALUE for {', '.join(known)}" if known else "no options"
            raise ValueError(f"bad --option {option!r}: {arguments.method} takes {takes}")
        learner.set_params(**{name: _literal(value)})
    return learner.set_params(required=arguments.require, forbidden=arguments.forbid)


@contextmanager
def workers(arguments: argparse.Namespace, default: int | None) -> Iterator[int | None]:
    """Connect to the cluster, if one is named, and yield the `n_jobs` to use."""
    from mnlearn.support import cluster

    if arguments.jobs == 0:
        raise ValueError("--jobs must be a positive number, or -1 for one worker a core")
    with cluster(arguments.scheduler):
        yield arguments.jobs or default


def _literal(text: str) -> Any:
    for parse in (int, float, lambda word: json.loads(word.lower().replace("none", "null"))):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
