"""Problems by name, as the commands take them."""

import inspect
import os
from typing import Any

from eda.problems.base import Problem, with_goal
from eda.problems.classic import LABS, AlternatedBits, LeadingOnes, NKLandscape, OneMax, Trap
from eda.problems.control import Contamination, PestControl
from eda.problems.hierarchical import HIFF, HierarchicalTrap
from eda.problems.operations import FacilityLocation, Knapsack, MaxCover, SetCover
from eda.problems.pbo import PBO
from eda.problems.quadratic import SherringtonKirkpatrick, SpinGlass
from eda.problems.readers import read_problem
from eda.problems.sat import RandomMaxSAT
from eda.problems.sparsification import Sparsification
from eda.problems.subsets import Features, Regression, Sensors
from mnlearn.common.checks import known_keywords

PROBLEMS: dict[str, type[Problem]] = {
    "onemax": OneMax,
    "leading-ones": LeadingOnes,
    "alternated-bits": AlternatedBits,
    "trap": Trap,
    "htrap": HierarchicalTrap,
    "hiff": HIFF,
    "nk": NKLandscape,
    "spin-glass": SpinGlass,
    "pbo": PBO,
    "labs": LABS,
    "sk": SherringtonKirkpatrick,
    "max-sat": RandomMaxSAT,
    "contamination": Contamination,
    "pest": PestControl,
    "sparsification": Sparsification,
    "features": Features,
    "regression": Regression,
    "sensors": Sensors,
    "knapsack": Knapsack,
    "facility": FacilityLocation,
    "set-cover": SetCover,
    "max-cover": MaxCover,
}


def make_problem(text: str, format: str | None = None, *, goal: str | None = None) -> Problem:
    """Return the problem that `text` names: an instance file, or ``NAME:N[,KEY=INTEGER...]``.

    Besides its class's own arguments, each name takes ``shuffle``, ``complement`` and ``seed``,
    as in ``trap:100,k=5,shuffle,seed=3``. ``FILE#2`` is the second instance in a file.
    `goal`, and for a file `format`, are those of `read_problem`.
    """
    name, _, arguments = text.partition(":")
    if os.path.isfile(text):
        return read_problem(text, format, goal=goal)
    if name in PROBLEMS:
        problem = _build(name, *arguments.split(","))
        problem.name = text
        return with_goal(problem, goal)
    path, _, number = text.rpartition("#")
    if number.isdecimal() and os.path.isfile(path):
        return read_problem(path, format, goal=goal, instance=int(number))
    raise ValueError(f"{text!r} is neither a file nor NAME:N with one of {', '.join(PROBLEMS)}")


def _build(name: str, size: str, *settings: str) -> Problem:
    if not size.isdecimal():
        raise ValueError(f"give the number of bits after the name, as in {name}:64")
    if int(size) > PROBLEMS[name].max_n:
        raise ValueError(f"{name} takes at most {PROBLEMS[name].max_n:,} bits, not {int(size):,}")
    options: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.strip().partition("=")
        if not (value.isdecimal() if equals else key in ("shuffle", "complement")):
            raise ValueError(f"expected shuffle, complement or KEY=INTEGER, not {setting!r}")
        options[key] = int(value or 1)
    shuffle, complement, seed = (options.pop(key, 0) for key in ("shuffle", "complement", "seed"))
    known_keywords(name, PROBLEMS[name], options)
    if "seed" in inspect.signature(PROBLEMS[name]).parameters:
        options["seed"] = seed
    problem = PROBLEMS[name](int(size), **options)
    return problem.shuffled(seed, complement=bool(complement)) if shuffle or complement else problem
