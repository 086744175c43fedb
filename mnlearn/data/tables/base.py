"""The interface behind which every format and shape of table is read."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from mnlearn.common.types import Indices
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import unquoted
from mnlearn.data.faults import Faults

Kept = dict[Hashable, dict[object, bool]]  # whether each column of `where` holds each of its values


@dataclass(frozen=True)
class Source:
    """A table's column `headers` ("" where it has none), and a way to load the columns, once.

    `row_labels` are the positions of the columns that the file itself calls its index. `index`
    names the rows of a long table, and `wholes` the split column that each option came from.
    Loading tells in `kept` which values `where` found. A file that only lists what is present has
    the number of items in each row as `listed`. Where that is cheap, `first` shows a column's
    first cells. Any stage may add to the `faults`.
    """

    headers: Sequence[Hashable]
    load: Callable[[list[int]], Iterable[Column]]
    row_labels: Collection[int] = ()
    index: pd.Index | None = None
    wholes: Mapping[int, Hashable] = field(default_factory=dict)
    kept: Kept = field(default_factory=dict)
    listed: Indices | None = None
    first: Callable[[int], Sequence[str]] = lambda j: ()
    faults: Faults = field(default_factory=Faults)

    @cached_property
    def names(self) -> list[Hashable]:
        """The headers with their accents in one form, and x1, x2, … for the missing ones."""
        names = [unquoted(header) if isinstance(header, str) else header for header in self.headers]
        taken = set(names)
        for j in (j for j, name in enumerate(names) if name == ""):
            names[j] = f"x{j + 1}"
            while names[j] in taken:
                names[j] = f"{names[j]}_"
        return names
