"""The rows that their labels set apart from the cases, and that may therefore be totals."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, shape_of
from mnlearn.data.cells.scales import is_graded
from mnlearn.data.thresholds import FEW, RARE, SAMPLE, STEEP, is_most

SUMMARY = re.compile(
    r"\b(((grand|column|overall|sub)[ -]?)?(totals?|sum|means?|averages?|median|mode)|итого"
    r"|points possible|max(imum)? (points|score)|answer key"
    r"|[合小总][计計]|(zwischen|gesamt)?(summe|ergebnis)|(ins)?gesamt|mittelwert"
    r"|sous-total|moyenne)\b[: ]*"
)


def may_mark(first: Sequence[str]) -> bool:
    """Tell by its `first` cells whether to read a column only for this. Long blocks need none."""
    column = Column.of("", np.array(first, object), str)
    if len(column.values) < 3 or not (column.words or column.empty):
        return False
    short = len(first) < SAMPLE - FEW
    return short or any(map(SUMMARY.search, column.words)) or any(between_groups(column))


def shapes_of(columns: Sequence[Column], first: Sequence[Column]) -> tuple[Indices, Mask, Mask]:
    """Number the shapes of the rows' labels; mark the unlike ones, and those that say "total".

    Text of no usual shape says so only in the `first` columns. Elsewhere it may be a remark.
    """
    size = len(first[0].codes)
    column = next((column for column in columns if len(column.counts) > size / 2), None)
    if column is None:
        return np.zeros(size, np.intp), np.zeros(size, bool), np.zeros(size, bool)
    texts = [str(key) for key in column.keys]
    shapes = pd.factorize(np.array(shape_of("\n".join(texts)).split("\n"), object))[0][column.codes]
    usual = np.bincount(shapes)[shapes] >= size / 2
    # Beside s1, s2, ..., "North total" says so too, unless it is as common as "s1 total" is.
    find = SUMMARY.search if usual.any() else SUMMARY.fullmatch
    says = np.array([bool(find(text)) for text in texts])[column.codes]
    odd = ~usual if usual.any() else column.gaps()
    return shapes, odd, says & (says.sum() < size / 2) & (usual.any() or column in first)


def worded(column: Column) -> Indices:
    """Return the rows that say "total", alone or with a group's name, if each group has one.

    Groups are sorted, unlike answers. The last total may have gone as a footnote.
    """
    if not any(map(SUMMARY.search, column.words[:FEW] + column.words[-2:])):
        return np.empty(0, np.intp)
    names = {"", *(_name(key) for key in column.counts if not SUMMARY.search(str(key)))}
    said = [k for k in column.words if SUMMARY.search(k) and _name(k) in names and not is_graded(k)]
    says = column.spins(set(said)) > 0
    labels = pd.Series(_named(column))
    lone, runs = labels.diff()[says].ne(0).sum(), labels[~says].dropna().diff().ne(0).sum()
    grouped = runs > 1 and is_most(min(labels[~says].nunique(), lone + 1), runs)
    return np.flatnonzero(says & grouped & (says.sum() <= lone + 1))


def _name(key: Key) -> str:
    """Return the group in a label such as "North" or "Total for North"."""
    return re.sub(r"\.0$|\W|\b(for|of)\b", "", SUMMARY.sub("", str(key)))


def between_groups(column: Column) -> Iterator[tuple[Indices, Indices]]:
    """Yield where those runs of labels start and end that share a word, and part the others."""
    codes, labels = column.codes, len(column.values)
    changes = codes[1:] != codes[:-1]
    if labels <= STEEP or np.count_nonzero(changes) >= STEEP * labels:
        return
    if labels > SAMPLE and not any(between_groups(column.take(np.arange(SAMPLE)))):
        return  # which saves splitting so many labels
    starts, ends = np.flatnonzero(np.r_[True, changes]), np.flatnonzero(np.r_[changes, True])
    runs = _named(column)[starts]
    parting = np.r_[True, runs[:-2] != runs[2:], True][: len(starts)]
    for kinds in (each[starts] for each in _kinds(column)):
        apart = np.r_[True, kinds[1:] != kinds[:-1]] & (starts == ends)
        lone = np.bincount(kinds, parting & apart)
        lone *= 2 * lone > np.bincount(kinds)
        for kind in np.flatnonzero(lone > max(RARE * len(starts), lone.max() / 2, 2)):
            own = parting & (kinds == kind)
            yield starts[own], ends[own]


def _named(column: Column) -> Floats:
    """Return the rows' codes with NaN for a gap, which is like no other."""
    return np.where(column.gaps(), np.nan, column.codes)


def _kinds(column: Column) -> Iterator[Indices]:
    """Number the rows by the first word of their labels, and then by the last; a gap is a word."""
    labels = [[""] if isinstance(k, float) else re.findall(r"\w+|^\W", f"{k}") for k in column.keys]
    for end in 0, -1:
        yield np.unique([words[end] for words in labels], return_inverse=True)[1][column.codes]
