"""What users say of each node (its group, label, ring or position), checked against the names."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.community import node_groups
from mnlearn.analysis.node_measures import node_index
from mnlearn.common.types import Floats, Indices
from mnlearn.common.wording import listing
from mnlearn.data import DataWarning
from mnlearn.report.labels import printable
from mnlearn.report.palette import MOST_GROUPS


def group_codes(groups: Any, names: Sequence[Hashable]) -> tuple[Indices, list[str]]:
    """Return each node's group as a number, or -1, and the groups' names in that order.

    The groups are sorted, so that their colours do not depend on the order of the columns.
    """
    if groups is None:
        return np.full(len(names), -1), []
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the legend says so
        members = node_groups(groups, names)
    if isinstance(groups, pd.Series) and groups.name == "community":
        members = members.map(lambda k: f"community {k}" if k != 0 else None)
    found = sorted(members.dropna().unique(), key=_natural)
    if len(found) > MOST_GROUPS:
        message = f"only {MOST_GROUPS} groups can look different, and there are {len(found):,}"
        warnings.warn(message, DataWarning, stacklevel=4)
    texts = [f"{group:g}" if isinstance(group, float) else printable(group) for group in found]
    return pd.Index(found, dtype=object).get_indexer(members.astype(object)), texts


def own_labels(labels: Any, names: Sequence[Hashable]) -> list[str]:
    """Return each node's label; one that is not given is the name."""
    given = _by_name(labels, names, "labels")
    texts = [
        printable(name if pd.isna(text) else text) for name, text in zip(names, given, strict=True)
    ]
    if twice := [text for text in pd.Index(texts)[pd.Index(texts).duplicated()].unique() if text]:
        raise ValueError(f"labels must differ, but several nodes have {listing(twice)}")
    return texts


def ring_shares(rings: Any, names: Sequence[Hashable]) -> Floats:
    """Return the share of each node's ring that is filled, or NaN."""
    if isinstance(rings, pd.DataFrame) and "predictability" in rings:
        rings = rings["predictability"]
    shares = _numbers(_by_name(rings, names, "rings"), "rings")
    if shares.ndim != 1 or (shares > 1).any() or (shares < -1).any():
        raise ValueError("rings must be one share from 0 to 1 for each node")
    return shares.clip(0)


def position_table(positions: Any, names: Sequence[Hashable]) -> tuple[pd.DataFrame, Floats]:
    """Return positions as a table by name with the columns x and y, and those of these nodes."""
    if isinstance(positions, pd.DataFrame):
        if not {"x", "y"} <= set(positions):
            raise ValueError(f"positions needs the columns x and y, not {listing(positions)}")
        table = positions.set_index("name") if "name" in positions else positions
    else:
        named = isinstance(positions, Mapping | pd.Series)
        pairs = dict(positions) if named else {}
        points = _numbers(list(pairs.values()) if named else positions, "positions")
        if points.shape != (len(pairs) if named else len(names), 2):
            raise ValueError(f"positions must hold x and y for each of the {len(names):,} nodes")
        table = pd.DataFrame(points, node_index(list(pairs or names)), ["x", "y"])
    known = pd.Index([str(name) for name in table.index])
    if known.has_duplicates:
        raise ValueError(f"positions has {listing(known[known.duplicated()].unique())} twice")
    rows = known.get_indexer([str(name) for name in names])
    points = _numbers(table[["x", "y"]], "positions")
    points = np.vstack([points, [np.nan, np.nan]])[rows]
    if lacking := [name for name, xy in zip(names, points, strict=True) if np.isnan(xy).any()]:
        raise ValueError(f"positions has none for {listing(lacking)}")
    return table, points


def _by_name(values: Any, names: Sequence[Hashable], what: str) -> list[Any]:
    if isinstance(values, Mapping | pd.Series):
        known = {str(name): value for name, value in values.items()}
        if not any(str(name) in known for name in names):
            raise ValueError(f"{what} names none of the nodes, which are {listing(names)}")
        return [known.get(str(name), np.nan) for name in names]
    if np.ndim(values) != 1 or len(values) != len(names):
        raise ValueError(f"{what} must be given by name, or for each of the {len(names):,} nodes")
    return list(values)


def _numbers(values: Any, what: str) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be numbers") from None
    if np.isinf(numbers).any():
        raise ValueError(f"{what} must be finite")
    return numbers


def _natural(group: object) -> tuple[str, int, str]:
    """Order "scale 2" before "scale 10"."""
    text = str(group).removesuffix(".0")
    stem = text.rstrip("0123456789")
    return stem.casefold(), len(text), text
