"""Checks of plain arguments. Each names the argument in its message, and returns the value."""

import importlib.util
import inspect
import math
from collections.abc import Callable, Collection, Iterable
from numbers import Integral, Real
from typing import Any


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """Return `value` as an int; whole floats such as 1e5 pass."""
    if not (is_number(value) and math.isfinite(value) and value == int(value) >= least):
        kind = "a positive integer" if least == 1 else f"a whole number of at least {least}"
        raise ValueError(f"{name} must be {kind}, not {value!r}")
    return int(value)


def whole_numbers(name: str, values: Any, least: int) -> list[int]:
    """Return one or more whole numbers as a list."""
    if not (numbers := [whole_number(f"each of {name}", k, least) for k in listed(values)]):
        raise ValueError(f"{name} must be one or more whole numbers of at least {least}")
    return numbers


def seed_list(seeds: Any) -> list[int]:
    """Return the seeds, given as such or by their number."""
    given = seeds if isinstance(seeds, Iterable) else range(whole_number("seeds", seeds))
    return whole_numbers("seeds", given, least=0)


def job_count(n_jobs: Any) -> int | None:
    """Return joblib's number of workers."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a positive integer, or -1 for all cores, not {n_jobs!r}")
    return None if n_jobs is None else int(n_jobs)


def real_number(name: str, value: Any, *, positive: bool = False) -> float:
    """Return `value` as a float that is not NaN."""
    if not is_number(value) or math.isnan(value) or (positive and value <= 0):
        raise ValueError(f"{name} must be a {'positive ' * positive}number, not {value!r}")
    return float(value)


def share(name: str, value: Any, *, zero: bool = False, one: bool = True) -> float:
    """Return a number between 0 and 1; `zero` and `one` say whether those ends are allowed."""
    if isinstance(value, Real) and (
        0 < float(value) < 1 or (zero and value == 0) or (one and value == 1)
    ):
        return float(value)
    interval = f"{'[' if zero else '('}0, 1{']' if one else ')'}"
    raise ValueError(f"{name} must be a number in {interval}, not {value!r}")


def choice(name: str, value: Any, words: Collection[str]) -> str:
    """Return one of a few words."""
    if not (isinstance(value, str) and value in words):
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(words)}")
    return value


def non_negative(name: str, value: Any, words: Collection[str] = ()) -> Any:
    """Return a finite number from 0 up, or one of the `words` that may stand for one."""
    if value in words if isinstance(value, str) else is_number(value) and 0 <= value < math.inf:
        return value
    kinds = " or ".join(["a finite number that is not negative", *map(repr, words)])
    raise ValueError(f"{name} must be {kinds}, not {value!r}")


def known_keywords(label: str, factory: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse keywords that `factory`, whose first argument is n, does not take."""
    parameters = list(inspect.signature(factory).parameters.values())[1:]
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    names = [parameter.name for parameter in parameters]
    for name in given:
        if name not in names:
            raise ValueError(f"{label} has no option {name!r}; it has {', '.join(names) or 'none'}")


def installed(package: str, purpose: str, remedy: str) -> None:
    """Refuse `purpose` without `package`, which an install leaves out from Python 3.15."""
    if importlib.util.find_spec(package) is None:
        raise ValueError(f"{purpose} needs {package}, which needs Python 3.14 or earlier; {remedy}")


def listed(entries: Any) -> list[Any]:
    """Return the entries as a list, be they many or a single one."""
    several = isinstance(entries, Iterable) and not isinstance(entries, str)
    return list(entries) if several and not hasattr(entries, "fit") else [entries]


def is_number(value: Any) -> bool:
    """Whether a value is a quantity, which True and False are not."""
    return isinstance(value, (float, int, Real)) and not isinstance(value, bool)
