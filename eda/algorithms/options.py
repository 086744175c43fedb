"""Checks of the options that the classic algorithms share."""

from numbers import Real


def share(name: str, value: float, *, zero: bool = False, one: bool = True) -> float:
    """Check a number between 0 and 1; `zero` and `one` say whether those ends are allowed."""
    if isinstance(value, Real) and (
        0 < float(value) < 1 or (zero and value == 0) or (one and value == 1)
    ):
        return float(value)
    interval = f"{'[' if zero else '('}0, 1{']' if one else ')'}"
    raise ValueError(f"{name} must be a number in {interval}, not {value!r}")


def choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    """Check that an option is one of a few words."""
    if value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
    return value
