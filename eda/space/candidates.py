"""A table whose rows are the only points that may be tried."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eda.space.levels import Space
from eda.space.variables import Variables, as_json
from eda.types import Levels
from mnlearn.common.checks import is_number
from mnlearn.common.types import Indices, Mask, plain

if TYPE_CHECKING:
    import pandas as pd

GAP = "gap", None  # the key of None, NaN and their like


class Candidates(Variables):
    """Each column is a variable, whose choices are its distinct values. Numbers are ordered.

    Attributes
    ----------
    rows : the levels of the distinct rows that agree with `fixed`, whatever the table's order.
    count : the number of distinct rows, whether they agree or not.
    """

    def __init__(self, table: "pd.DataFrame", fixed: Mapping[str, Any] | None = None) -> None:
        _check(table)
        coded = {name: _coded(table[name]) for name in table}
        if all(len(values) == 1 for values, _ in coded.values()):
            raise ValueError("the candidates are all one row: nothing is left to search")
        self._indices: dict[str, dict[Hashable, int]] = {}
        super().__init__({name: values for name, (values, _) in coded.items()}, fixed)
        self.ordered = np.array([_is_numeric(self.choices[name]) for name in self.searched])
        kept = np.ones(len(table), dtype=bool)
        for name, level in self.fixed.items():
            kept &= coded[name][1] == level
        if not kept.any():
            raise ValueError(f"no candidate has all the fixed values {fixed}")
        rows = np.column_stack([coded[name][1] for name in self.searched])
        self._keys, first = np.unique(_keys(rows[kept]), return_index=True)
        self.rows: Levels = rows[kept][first]
        self.count = len(first) if kept.all() else len(np.unique(_keys(rows)))

    def places(self, levels: Levels) -> Indices:
        """Return where each row of levels stands among `rows`, or -1."""
        places = np.searchsorted(self._keys, _keys(levels)) % len(self.rows)
        return np.where((self.rows[places] == levels).all(axis=1), places, -1)

    def _row(self, design: Any, strict: bool) -> list[int]:
        row = super()._row(design, strict)
        if -1 in row or self.places(np.array([row]))[0] >= 0:
            return row
        if strict:
            raise ValueError(f"{dict(design)!r} is no row of the candidates; add it to their table")
        return [-1] * len(row)

    def _find(self, name: str, value: Any) -> int | None:
        if name not in self._indices:
            self._indices[name] = {_key(choice): k for k, choice in enumerate(self.choices[name])}
        index, value = self._indices[name], plain(value)
        keys = [_key(value)]
        if isinstance(value, int | float):  # 105 and 105.0 are one number
            keys += [(int, value), (float, value)]
        level = next((index[key] for key in keys if key in index), None)
        return super()._find(name, value) if level is None else level


class CandidateSpace(Space):
    """The candidates that break no constraint, which are found once."""

    variables: Candidates
    listable = True

    def __init__(self, variables: Candidates, constraints: Sequence[Any] = ()) -> None:
        super().__init__(variables, constraints)
        self.constrained, self.free, self.needs_process = True, False, "a table of candidates"
        names = (self.levels > 2) & ~self.ordered & (self.levels == variables.count)
        self.identifiers = np.flatnonzero(names).tolist()

    @cached_property
    def _allowed(self) -> Mask:
        return super().feasible(self.variables.rows)

    @cached_property
    def rows(self) -> Levels:
        """The feasible rows."""
        if not self._allowed.any():
            raise ValueError(f"none of the {len(self._allowed):,} candidates meets the constraints")
        return self.variables.rows[self._allowed]

    def feasible(self, levels: Levels) -> Mask:
        places = self.variables.places(levels)
        return (places >= 0) & self._allowed[places]

    def anchors(self) -> Levels:
        return self.rows[:1]

    def sample(self, count: int, rng: np.random.Generator) -> Levels:
        return self.rows[rng.choice(len(self.rows), count, replace=count > len(self.rows))]

    def repair(self, levels: Levels, rng: np.random.Generator) -> Levels:
        repaired = levels.astype(np.int64)
        for k in np.flatnonzero(~self.feasible(levels)):
            repaired[k] = self.neighbours(levels[k], 1, rng)[0]
        return repaired

    def neighbours(self, row: Levels, count: int, rng: np.random.Generator) -> Levels:
        """Return the `count` feasible rows nearest to a row, in no order."""
        apart = self.distances(self.rows, row[None])[:, 0] + 1e-9 * rng.random(len(self.rows))
        return self.rows[np.sort(np.argpartition(apart, min(count, len(apart)) - 1)[:count])]

    def _candidates(
        self, count: int, rng: np.random.Generator, near: Levels | None
    ) -> Iterator[Levels]:
        order = rng.permutation(len(self.rows))
        return (self.rows[part] for part in np.array_split(order, -(-len(order) // 256)))


def _check(table: "pd.DataFrame") -> None:
    if table.empty:
        raise ValueError("the table of candidates is empty; give it a row for each")
    if not all(isinstance(name, str) for name in table):
        raise ValueError("the candidates' columns need text as names; use .rename(columns=str)")
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise ValueError(f"the candidates have two columns named {repeated[0]!r}; rename one")


def _coded(column: "pd.Series") -> tuple[list[Any], Levels]:
    """Return a column's distinct values, sorted and with any gap last, and each cell's level."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        numbers, levels = np.unique(column.to_numpy(), return_inverse=True)
        return numbers.tolist(), levels
    cells = [plain(cell) for cell in column.astype(object)]
    keys = list(map(_key, cells))
    values = dict(zip(keys, cells, strict=True))
    gaps = [GAP] if GAP in values else []
    present = [key for key in values if key != GAP]
    rank: Callable[[Any], Any] = values.get if _is_numeric(list(values.values())) else _name
    places = {key: level for level, key in enumerate(sorted(present, key=rank) + gaps)}
    return [values[key] for key in places], np.array([places[key] for key in keys])


def _name(key: tuple[Any, Any]) -> str:
    return key[1] if key[0] is str else repr(as_json(key))


def _key(value: Any) -> tuple[Any, Any]:
    """Return what two cells share if they are the same choice."""
    if isinstance(value, str | int | float) and value == value:
        return type(value), value
    import pandas as pd

    if pd.isna(value) is True:
        return GAP
    try:
        hash(value)
    except TypeError:
        return type(value), repr(as_json(value))
    return type(value), value


def _is_numeric(values: Sequence[Any]) -> bool:
    return len(values) > 2 and all(is_number(value) or _key(value) == GAP for value in values)


def _keys(rows: Levels) -> Any:
    """Return each row as one item, so that rows can be sorted and looked up."""
    return np.ascontiguousarray(rows, dtype=">i8").view(f"V{8 * rows.shape[1]}").ravel()
