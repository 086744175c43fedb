"""From the flags of `eda run` to the `n`, `fixed` and `constraints` of `maximize`."""

import argparse
from typing import Any

import numpy as np

from eda.problems.base import Problem
from eda.space.declare import Declared
from eda.space.file import read_variables
from mnlearn.common.checks import whole_number
from mnlearn.common.cli.arguments import settings
from mnlearn.common.imported import Imported


def variables_of(arguments: argparse.Namespace, problem: Problem | None, names: list[str]) -> Any:
    """Return the number of bits, the named variables, or the candidates less these outcomes."""
    if flag := "--candidates" if arguments.candidates else arguments.space and "--space":
        if problem or arguments.bits is not None:
            raise ValueError(f"{flag} takes the place of -n, with --function or --program")
        space = read_variables(arguments.space) if arguments.space else {}
        if arguments.candidates:
            from eda.campaign.choices import CandidateFile

            return CandidateFile.read(arguments.candidates, names, space).table
        return space
    if problem:
        return arguments.bits or problem.n
    if arguments.bits is None:
        raise ValueError("give the number of bits with -n, or named variables with --space")
    return whole_number("n", arguments.bits)


def fixed_of(arguments: argparse.Namespace, n: Declared) -> dict[Any, Any]:
    """Return the bits or the variables to hold."""
    fixed, n = settings(arguments.fix or ()), _declared(n)
    if isinstance(n, dict):
        texts = (text.split("=", 1) for text in arguments.fix or ())
        return fixed | {name: text for name, text in texts if text in _words(n.get(name))}
    if not all(position.isdecimal() for position in fixed):
        raise ValueError("--fix takes POSITION=BIT, such as 0=1")
    return {int(position): bit for position, bit in fixed.items()}


def constraints_of(arguments: argparse.Namespace, n: Declared) -> list[Any]:
    """Return the limits on the number of ones, and the constraints that are named."""
    rules = [Imported(source).target for source in arguments.constraint or ()]
    least, most = arguments.min_ones, arguments.max_ones
    if least is None and most is None:
        return rules
    from scipy.optimize import LinearConstraint

    n = _declared(n)
    counted = np.array(list(map(_is_switch, n.values()))) if isinstance(n, dict) else np.ones(n)
    total = int(counted.sum())
    if not total:
        raise ValueError("--min-ones and --max-ones count variables of [false, true]: none is one")
    least = 0 if least is None else whole_number("--min-ones", least, least=0)
    most = total if most is None else whole_number("--max-ones", most, least=0)
    if least > min(most, total):
        limit = f"--max-ones is {most}" if most < total else f"there can be only {total}"
        raise ValueError(f"no point satisfies --min-ones {least}, since {limit}")
    return [LinearConstraint(counted, least, most), *rules]


def _declared(n: Declared) -> Any:
    """Return candidates as the choices of each column."""
    return n if isinstance(n, int | dict) else {name: n[name].unique().tolist() for name in n}


def _is_switch(choices: Any) -> bool:
    listed = isinstance(choices, list | range)
    return listed and len(choices) <= 2 and all(value in (0, 1) for value in choices)


def _words(choices: Any) -> list[Any]:
    """Return the choices that are text, such as "1" or "true", which would be read as JSON."""
    return [c for c in choices if isinstance(c, str)] if isinstance(choices, list) else []
