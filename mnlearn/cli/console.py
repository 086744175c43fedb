"""What `fit`, `stability` and `compare` tell the user besides their results."""

import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mnlearn.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from mnlearn.data import BinaryData

_MOST_CODINGS = 20  # lines: the summary should fit a screen


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Gather the block's warnings, each once, and print them if it succeeds."""
    notices: list[str] = []

    def keep(message: object, *_: object, **__: object) -> None:
        if str(message) not in notices:
            notices.append(str(message))

    with warnings.catch_warnings(), _announce_compiling():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = keep
        yield notices
    for notice in notices:
        print(f"warning: {notice}", file=sys.stderr)


@contextmanager
def _announce_compiling() -> Iterator[None]:
    from numba.core import event

    class Announcer(event.Listener):
        pending = True

        def on_start(self, event: object) -> None:
            if self.pending:
                self.pending = False
                print("Compiling the routines that this run is the first to need.", file=sys.stderr)

        def on_end(self, event: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


def describe_table(path: str, data: "BinaryData") -> str:
    """Return a table's size, and which value of each column became 1."""
    import numpy as np

    from mnlearn.data.levels import listing

    size = f"{path}: {counted(len(data.spins), 'row')}, {counted(data.n, 'variable')}"
    if data.weights is not None:
        size += f", total weight {data.size:,.6g}"
    if gaps := 1 - np.count_nonzero(data.spins) / data.spins.size:
        size += f", {gaps:.1%} of cells missing"
    groups: dict[str, list[object]] = {}
    spellings: dict[str, str] = {}
    for name, (low, high) in zip(data.names, data.levels or (), strict=True):
        sides = [f"{level!r} as {bit}" for level, bit in ((high, 1), (low, 0)) if level is not None]
        coding = ", ".join(sides) or "no value"
        groups.setdefault(spellings.setdefault(coding.casefold(), coding), []).append(name)
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))
    lines = [size]
    for position, (coding, names) in enumerate(ranked[:_MOST_CODINGS]):
        most = "every column" if len(ranked) == 1 else f"{len(names):,} columns"
        commonest = position == 0 and (len(ranked) == 1 or len(names) > max(5, len(ranked[1][1])))
        lines.append(f"  coded {coding} in {most if commonest else listing(names, 12)}")
    if len(ranked) > _MOST_CODINGS:
        lines.append(f"  and {counted(len(ranked) - _MOST_CODINGS, 'more coding')}, in report.html")
    return "\n".join(lines)


def as_text(table: "pd.DataFrame", most: int = 10) -> str:
    """Return the first rows of a table, indented, with three decimals."""
    from mnlearn.report.drawing import printable

    shown = table.head(most).map(lambda cell: cell if isinstance(cell, float) else printable(cell))
    text = textwrap.indent(shown.to_string(index=False, float_format="{:.3f}".format), "  ")
    return text + f"\n  ... and {len(table) - most:,} more" * (len(table) > most)
