"""Counts in messages."""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return "1 edge" or "1,200 edges". Give `plural` where an added s does not make it."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
