"""The default optimiser and its parts."""

from eda.algorithms.auto.controller import Auto

__all__ = ["Auto"]
