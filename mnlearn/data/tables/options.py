"""What a user may say about a table."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from numbers import Real
from typing import Any

from mnlearn.common.checks import whole_number
from mnlearn.common.wording import listing
from mnlearn.data.cells.keys import Key, key_of


@dataclass(frozen=True)
class TableOptions:
    """The arguments of `read_table`, and those of a study.

    `aside` maps a flag, such as "by" or "covariates", to the columns that it takes out of the
    network. Those of "weights" become the row weights. Of `several` tables, each may lack some of
    the columns that `drop`, `missing` and `blank` name.
    """

    columns: Any = None
    drop: Any = None
    binarize: Any = None
    missing: Any = None
    blank: Any = None
    transpose: bool = False
    header: int | Sequence[int] | str | None = "auto"
    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    long: Any = None
    baskets: bool = False
    split: Any = None
    where: Mapping[Hashable, Any] | None = None
    most_levels: int | None = None
    valid: Any = None
    order: Mapping[Hashable, Any] | None = None
    aside: Mapping[str, Any] = field(default_factory=dict)
    several: bool = False

    def __post_init__(self) -> None:
        lines = self.header_lines
        numbered = all(isinstance(line, int) and line >= 1 for line in lines)
        if not numbered or len(lines) > 2 or lines != sorted(set(lines)):
            raise ValueError(
                "header must be a line number from 1, two of them in order, None or 'auto', "
                f"not {self.header!r}"
            )
        if not isinstance(self.where, Mapping | None):
            raise ValueError(f"where must be a dict of columns and values, not {self.where!r}")
        if not isinstance(self.order, Mapping | None):
            raise ValueError(f"order must be a dict of columns and values, not {self.order!r}")
        if self.most_levels is not None:
            whole_number("most_levels", self.most_levels, least=2)
        if self.baskets and (self.transpose or self.long is not None or self.split is not None):
            raise ValueError("--baskets does not go with --transpose, --long or --split")

    @property
    def header_lines(self) -> list[int]:
        """The numbers of the lines that the user calls the header."""
        return [] if self.header == "auto" else as_list(self.header)

    @property
    def reshaped(self) -> bool:
        """Whether the variables are other than the file's columns."""
        return self.baskets or self.long is not None or self.split is not None

    @cached_property
    def rules(self) -> dict[Hashable, Any]:
        """The rules of `binarize` by pattern, each a number or a list; None is for the rest."""
        given = self.binarize
        if not isinstance(given, Mapping | Real | None) and as_list(given) != ["median"]:
            raise ValueError(f"binarize must be a number, 'median' or a dict, not {given!r}")
        rules = by_pattern(given).items()
        return {k: v if isinstance(v, Real) else as_list(v) for k, v in rules if v is not None}

    @cached_property
    def gaps(self) -> set[Key | None]:
        """The keys of the user's missing-value codes for all columns."""
        return {key_of(code) for code in as_list(by_pattern(self.missing).get(None))}

    @cached_property
    def answers(self) -> set[Key | None]:
        """The keys of the values that the user calls valid."""
        return set(map(key_of, as_list(self.valid)))

    @property
    def filler(self) -> Any:
        """What the user says an empty cell is in all columns, or None."""
        return by_pattern(self.blank).get(None)


def by_pattern(given: Any) -> Mapping[Hashable, Any]:
    """Return an option by the columns that it is for; None stands for all."""
    return given if isinstance(given, Mapping) else {} if given is None else {None: given}


def as_list(items: Any) -> list[Any]:
    """Let one item stand for a list of one, and None for an empty list."""
    if isinstance(items, Iterable) and not isinstance(items, str):
        return list(items)
    return [] if items is None else [items]


def find_columns(
    wanted: Any,
    names: Sequence[Hashable],
    purpose: str | None,
    wholes: Mapping[int, Hashable] | None = None,
) -> list[int]:
    """Return the positions of the `wanted` columns.

    Each is a name, a pattern such as "q*", or several of these joined by commas. Only * and ? are
    wild, since survey tools put brackets in names. Case counts only if that finds a column.
    One that matches nothing is an error, if there is a `purpose` to name in it.
    `wholes` gives some positions a second name, which they share.
    """
    positions: dict[Hashable, list[int]] = {}
    wanted = as_list(wanted)
    named = [*enumerate(names), *(wholes or {}).items()] if wanted else []
    for j, name in named:
        positions.setdefault(str(name), []).append(j)

    def matching(pattern: str) -> list[int]:
        if pattern in positions:
            return positions[pattern]
        literal = pattern.replace("[", "[[]")
        exact = [j for j, name in named if fnmatchcase(str(name), literal)]
        return exact or [j for j, n in named if fnmatchcase(str(n).casefold(), literal.casefold())]

    found: list[int] = []
    for item in map(str, wanted):
        for pattern in [item] if matching(item) else map(str.strip, item.split(",")):
            matches = matching(pattern)
            if not matches and purpose:
                raise ValueError(
                    f"there is no column {pattern!r} {purpose}; "
                    f"the columns are {listing(names, 20)}"
                )
            found += matches
    return list(dict.fromkeys(found))
