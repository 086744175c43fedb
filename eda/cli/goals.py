"""The flags that name goals and limits among an experiment's outcomes."""

import argparse
import math
import re
from collections.abc import Callable

Bounds = tuple[float | None, float | None]

_LIMIT = re.compile(r"\s*(.*\S)\s*([<>])=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


def add_goal_flags(add: Callable[..., object], *, bare: bool = False) -> None:
    """Add --maximize, --minimize and --limit. If `bare`, --minimize needs no name."""
    more = "repeat these for several goals"
    add("--maximize", action="append", metavar="OUTCOME", help=f"an outcome to raise; {more}")
    add(
        "--minimize",
        action="append",
        nargs="?" if bare else None,
        metavar="OUTCOME",
        help="an outcome to lower" + "; without a name, the objective's one value" * bare,
    )
    add(
        "--limit",
        action="append",
        metavar="'OUTCOME<=X'",
        help="a limit on an outcome, with <= or >=, in quotes; may be repeated",
    )


def goals_of(arguments: argparse.Namespace) -> dict[str, str]:
    """Return "max" or "min" for each outcome that is named as a goal."""
    raised, lowered = arguments.maximize or [], [*filter(None, arguments.minimize or ())]
    for name in set(raised).intersection(lowered):
        raise ValueError(f"{name!r} is given to both --maximize and --minimize")
    return dict.fromkeys(raised, "max") | dict.fromkeys(lowered, "min")


def limits_of(arguments: argparse.Namespace) -> dict[str, Bounds]:
    """Return the least and the greatest value allowed for each outcome that has a limit."""
    limits: dict[str, Bounds] = {}
    for text in arguments.limit or ():
        if not (parts := _LIMIT.fullmatch(text)):
            raise ValueError(
                f"--limit takes 'cost<=2.5' or 'yield>=80', not {text!r}; "
                "the quotes keep the shell from reading < and >"
            )
        name, bound = parts[1], float(parts[3])
        low, high = limits.get(name, (None, None))
        if parts[2] == ">":
            low = bound if low is None else max(low, bound)
        else:
            high = bound if high is None else min(high, bound)
        if (-math.inf if low is None else low) > (math.inf if high is None else high):
            raise ValueError(f"{name!r} cannot be at least {low:g} and at most {high:g}")
        limits[name] = low, high
    return limits


def in_words(goals: dict[str, str], limits: dict[str, Bounds]) -> str:
    """Say what is sought."""
    words = [f"{goal}imise {name}" for name, goal in goals.items()]
    for name, bounds in limits.items():
        signs = zip((">=", "<="), bounds, strict=True)
        words += [f"{name} {sign} {digits(bound)}" for sign, bound in signs if bound is not None]
    return ", ".join(words)


def digits(number: float) -> str:
    """Return a number with all its digits, and no more."""
    return repr(float(number)).removesuffix(".0")
