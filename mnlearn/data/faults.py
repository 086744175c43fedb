"""What keeps a table from being read, gathered so that one refusal names every column."""

import shlex
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mnlearn.common.wording import listing
from mnlearn.data.thresholds import FEW, SAMPLE


class ColumnError(ValueError):
    """A fault of one column. Of several with one `cause`, the later get a `mention` alone.

    It would be mended if the `odd` values were missing.
    """

    def __init__(
        self,
        message: str,
        cause: str = "",
        name: Hashable = "",
        cell: str = "",
        odd: Iterable[object] = (),
    ) -> None:
        super().__init__(message)
        self.cause, self.name, self.odd = cause or message, name, list(odd)
        self.mention = repr(name) + f" ({cell})" * bool(cell)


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
        if self._by_cause:
            raise ValueError(". Also, ".join(map(_worded, self._by_cause.values())))


def argument(names: Iterable[object] = (), values: Iterable[object] = ()) -> str:
    """Return NAMES, VALUES or NAMES=VALUES as a flag takes them in a shell."""
    patterns = [str(name) for name in names]
    patterns = [name.replace(",", "?") for name in patterns] if patterns[1:] else patterns
    return shlex.quote("=".join(filter(None, (",".join(patterns), ",".join(map(str, values))))))


def missing_flags(values: Mapping[Any, Iterable[object]]) -> str:
    """Return the flags that make gaps of each column's values, and in no other column."""
    names = defaultdict(list)
    for name, own in values.items():
        names[tuple(own)].append(name)
    return " ".join(f"--missing={argument(each, own)}" for own, each in names.items())


def _worded(errors: list[ColumnError]) -> str:
    sentences, (_, *others) = [str(errors[0])], dict.fromkeys(error.mention for error in errors)
    if others:
        sentences.append(f"Likewise {listing(others, SAMPLE, quote=False)}")
    if odd := {error.name: error.odd for error in errors if 0 < len(error.odd) <= FEW}:
        sentences.append(
            f"If it is missing, use {missing_flags(odd)}; if not, correct it or the rule"
        )
    return ". ".join(sentences)
