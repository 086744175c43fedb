"""What keeps a table from being read, gathered so that one refusal names every column."""

import shlex
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

from mnlearn.data.levels import listing
from mnlearn.data.thresholds import SAMPLE


class ColumnError(ValueError):
    """A fault of one column. Of several with one `cause`, the later get a `mention` alone."""

    def __init__(self, message: str, cause: str = "", name: Hashable = "", cell: str = "") -> None:
        super().__init__(message)
        self.cause, self.mention = cause or message, repr(name) + f" ({cell})" * bool(cell)


class Faults:
    """The faults that a table has shown so far."""

    def __init__(self) -> None:
        self._by_cause: dict[str, list[ColumnError]] = {}

    def add(self, *faults: ColumnError | str) -> None:
        """Keep faults of single columns, or messages that name all theirs."""
        for fault in faults:
            error = ColumnError(fault) if isinstance(fault, str) else fault
            self._by_cause.setdefault(error.cause, []).append(error)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Keep the fault that ends the work on one column, and go on."""
        try:
            yield
        except ColumnError as error:
            self.add(error.with_traceback(None))  # which would hold the column's cells

    def check(self) -> None:
        """Refuse the table if it has any fault."""
        if found := self._by_cause.values():
            each = (f"{own[0]}{_likewise(error.mention for error in own)}" for own in found)
            raise ValueError(". Also, ".join(each))


def argument(names: Iterable[object] = (), values: Iterable[object] = ()) -> str:
    """Return NAMES, VALUES or NAMES=VALUES as a flag takes them in a shell."""
    patterns = [str(name) for name in names]
    patterns = [name.replace(",", "?") for name in patterns] if patterns[1:] else patterns
    return shlex.quote("=".join(filter(None, (",".join(patterns), ",".join(map(str, values))))))


def _likewise(mentions: Iterable[str]) -> str:
    _, *others = dict.fromkeys(mentions)
    return f". Likewise {listing(others, SAMPLE, quote=False)}" if others else ""
