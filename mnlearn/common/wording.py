"""Counts and lists in messages."""

from collections.abc import Iterable


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return "1 edge" or "1,200 edges". Give `plural` where an added s does not make it."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 6, quote: bool = True) -> str:
    """Name the first few `items`, for a message."""
    shown = list(map(repr if quote else str, items))
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest
