"""The people whom the groups of a comparison name, where no option says who they are."""

import warnings
from collections.abc import Hashable

import pandas as pd

from mnlearn.analysis.designs import same_people
from mnlearn.data import DataWarning
from mnlearn.study.datasets import Dataset, as_text, match


def identified(groups: dict[str, Dataset], one_table: bool) -> dict[str, Dataset]:
    """Give the groups the identifier that ties their rows together, if they have one.

    If each group has everybody once, it takes the role "paired". Otherwise no row is left out: it
    takes the role "people", and "pairing" too if some of them are in several groups.
    """
    if (found := _identifier(list(groups.values()), one_table)) is None:
        return groups
    name, ids = found
    each = [set(own.dropna()) for own in ids]
    shared = sum(map(len, each)) > len(set.union(*each))
    complete = all(len(own) == len(set.intersection(*each)) for own in ids)
    how = "the groups are paired on it" if shared else "rows that share it change groups together"
    warnings.warn(
        f"{name!r} repeats, so {how}; if its values do not name people, use --drop {name}",
        DataWarning,
        stacklevel=2,
    )
    weighted = any(group.data.weights is not None for group in groups.values())
    roles = ["paired"] if complete and not weighted else ["people", *["pairing"] * shared]
    groups = {
        label: group._replace(aside=group.aside | dict.fromkeys(roles, own.to_frame(name)))
        for (label, group), own in zip(groups.items(), ids, strict=True)
    }
    return match(groups) if roles == ["paired"] else groups


def _identifier(groups: list[Dataset], one_table: bool) -> tuple[Hashable, list[pd.Series]] | None:
    """Return the column that repeats within a group, or else one that recurs in several."""
    repeating = [name for group in groups for name in group.aside.get("identifier", ())]
    for name in [*repeating, *groups[0].aside.get("labels", ())]:
        ids = [_column(group, name) for group in groups]
        recurs = pd.concat(ids).dropna().duplicated().any() if one_table else same_people(ids)
        if name in repeating or (recurs and name != ""):
            return name, ids
    return None


def _column(group: Dataset, name: Hashable) -> pd.Series:
    """Return an identifier as text, with a gap for each row that lacks it."""
    frames = (group.aside.get(role, ()) for role in ("identifier", "labels"))
    cells = next((frame[name] for frame in frames if name in frame), pd.Series(dtype=object))
    return as_text(cells).reindex(range(len(group.data.spins)))
