"""From flags to goals and limits, and back to words."""

import argparse
import math
import re
from collections.abc import Mapping, Sequence

from eda.models.goals import Goals

MOST_SHOWN = 10  # rows of the front
_LIMIT = re.compile(r"\s*(.*\S)\s*([<>])=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


def goals_of(arguments: argparse.Namespace) -> Goals | None:
    """Return the outcomes that are named as goals, with the limits; None if none is named."""
    raised, lowered = arguments.maximize or [], [*filter(None, arguments.minimize or ())]
    for name in set(raised).intersection(lowered):
        raise ValueError(f"{name!r} is given to both --maximize and --minimize")
    limits: dict[str, tuple[float, float]] = {}
    for text in arguments.limit or ():
        if not (parts := _LIMIT.fullmatch(text)):
            raise ValueError(
                f"--limit takes 'cost<=2.5' or 'yield>=80', not {text!r}; "
                "the quotes keep the shell from reading < and >"
            )
        name, bound = parts[1], float(parts[3])
        low, high = limits.get(name, (-math.inf, math.inf))
        low, high = (max(low, bound), high) if parts[2] == ">" else (low, min(high, bound))
        if low > high:
            raise ValueError(f"{name!r} cannot be at least {low:g} and at most {high:g}")
        limits[name] = low, high
    goals = dict.fromkeys(raised, "max") | dict.fromkeys(lowered, "min")
    return Goals(goals, limits) if goals else None


def in_words(goals: Goals) -> str:
    """Say what is sought."""
    words = [f"{goal}imise {name}" for name, goal in goals.goals.items()]
    for name, bounds in goals.limits.items():
        signs = zip((">=", "<="), bounds, strict=True)
        words += [f"{name} {sign} {digits(bound)}" for sign, bound in signs if bound is not None]
    return ", ".join(words)


def front_lines(label: str, rows: Sequence[tuple[Mapping[str, float], str]]) -> list[str]:
    """Return a summary's lines for the first few outcomes, each with the text that follows it."""
    lines = [
        ", ".join(f"{name} {digits(value)}" for name, value in outcomes.items()) + text
        for outcomes, text in rows[:MOST_SHOWN]
    ]
    lines += [f"and {len(rows) - MOST_SHOWN:,} more"] * (len(rows) > MOST_SHOWN)
    return [f"{label:14}{line}" for line in lines]


def digits(number: float) -> str:
    """Return a number with all its digits, and no more."""
    return repr(float(number)).removesuffix(".0")
