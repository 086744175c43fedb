"""The measures of "few", "rare" and "most" that all the reader's guesses share."""

from collections.abc import Iterable

FEW = 10  # so few rows or values show nothing: they may all differ, or agree, by chance
MANY = 30  # so many rows are not all alike by chance
RARE = 0.05  # of a column's cells: so few may be slips
MOST = 0.9  # of the rows or cells: a sign that so many show holds for all
STEEP = 4  # no real column has so many times the cells of one number at the next
MOST_POINTS = 13  # of an ordered scale; a column with more numbers is cut into as many levels
RATING = 10  # no rating scale goes beyond this
HINT = 3.0  # the natural logarithm of the odds that one sign gives: twenty to one
SAMPLE = 200  # rows, columns or different values, which are judged for the rest

_POINTS = set(range(-RATING, RATING + 1))


def is_rare(part: float, whole: float) -> bool:
    """Tell whether so few cells may be slips. One always may."""
    return part <= max(1, RARE * whole)


def is_most(part: float, whole: float) -> bool:
    """Tell whether `part` is all of `whole`, but for exceptions."""
    return part >= MOST * whole


def is_rating(values: Iterable[object]) -> bool:
    """Tell whether the values may be the points of a scale."""
    return _POINTS.issuperset(values)
