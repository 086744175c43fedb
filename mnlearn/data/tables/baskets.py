"""Baskets: each line lists the items that are present."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from mnlearn.common.types import Indices
from mnlearn.common.wording import counted, listing
from mnlearn.data import limits
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import key_of, tidy_name
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.delimited import Row
from mnlearn.data.tables.lists import folded, indicator, lengths_vary
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.thresholds import FEW, is_most


def from_baskets(
    rows: Iterable[Row], unit: str, options: TableOptions, notices: list[str]
) -> Source:
    """Return a table with a row for each line, and a column for each item that any line lists."""
    names, lines, basket, item = _listed(rows, options)
    kept = np.ones(len(lines), bool)
    if options.header == "auto":
        kept[: _opening(names, basket, item, len(lines))] = False
        if notes := [names[k] for k in item[~kept[basket]]]:
            notices.append(
                f"skipped as a header, since no basket has them: {listing(notes)}; to keep "
                "them, use --header none"
            )
    empty = kept & (lines < 0)
    if options.filler is None and (blank := int(empty.sum())):
        notices.append(f"skipped {counted(blank, 'blank ' + unit)}; --blank 0 keeps empty baskets")
        kept &= ~empty
    lines, item, basket = (
        abs(lines[kept]),
        item[kept[basket]],
        (kept.cumsum() - 1)[basket[kept[basket]]],
    )
    counts = np.bincount(item, minlength=len(names))
    starts, first = np.r_[0, counts.cumsum()], item[np.diff(basket, prepend=-1) > 0]
    if len(first) > FEW and (counts[first] == 1).all():
        counts[first] = 0
        notices.append(f"left out as row labels: the first field, such as {names[first[-1]]!r}")
    wanted, basket = np.flatnonzero(counts), basket[np.argsort(item)]

    def load(chosen: list[int]) -> Iterator[Column]:
        limits.check_cells(len(lines) * len(chosen))
        for k in wanted[chosen]:
            ones = basket[starts[k] : starts[k + 1]]
            yield indicator(names[k], ones, len(lines), lambda row: f"{unit} {lines[row]}")

    return Source([names[k] for k in wanted], load, listed=np.bincount(basket))


def _listed(
    rows: Iterable[Row], options: TableOptions
) -> tuple[list[str], Indices, Indices, Indices]:
    """Return the items, the line numbers (negative if blank), and each entry's basket and item."""
    numbers: dict[str, tuple[int, str]] = {}

    @cache
    def number(cell: str) -> int:
        text = tidy_name(cell)
        if key_of(text) is None or key_of(text) in options.gaps:
            return -1
        return numbers.setdefault(folded(text), (len(numbers), text))[0]

    lines, sizes, listed = array("i"), array("I"), array("i")
    header, above = list[list[str]](), max(options.header_lines, default=0)
    for line, cells in rows:
        if line in options.header_lines:
            header.append(cells)
        if line > above and cells not in header:
            lines.append(line if any(map(str.strip, cells)) else -line)
            sizes.append(len(cells))
            listed.extend(map(number, cells))
        if len(numbers) > limits.MAX_DIFFERENT_VALUES or len(listed) > limits.MAX_CELLS:
            raise ValueError("the baskets list more items than the limits allow; use a sample")
    if not numbers:
        raise ValueError("the file holds no data")
    item, basket = np.array(listed), np.repeat(np.arange(len(lines)), sizes)
    return (
        [text for _, text in numbers.values()],
        np.array(lines),
        basket[item >= 0],
        item[item >= 0],
    )


def _opening(names: list[str], basket: Indices, item: Indices, size: int) -> int:
    """Return the number of lines above the baskets.

    They share no item with any other line, and end in a blank, a comment, or a header that is as
    wide as any line. Any other line may be a basket of rare items, and stays.
    """
    sizes = np.bincount(basket, minlength=size)
    shared = basket[np.bincount(item)[item] > 1]
    odd = int(shared[0]) if len(shared) else size
    if not (odd < FEW < size and sizes[:odd].any()):
        return 0
    firsts = [names[item[basket.searchsorted(k)]] if sizes[k] else "#" for k in range(odd)]
    marked = np.array([text.startswith(("#", "sep=")) for text in firsts], bool)
    return int(np.flatnonzero(marked | (sizes[:odd] == max(sizes.max(), 2))).max(initial=-1)) + 1


def look_like_baskets(rows: Sequence[Row]) -> bool:
    """Tell whether the lines are lists of varying length, of different items in no fixed place."""
    lines = [cells for _, cells in rows if any(cells)]
    # Where the items hold spaces, these may have been taken for the separator.
    by_comma = [" ".join(cells).split(",") for cells in lines]
    return _are_lists(lines) or (len(set(map(len, lines))) > 1 and _are_lists(by_comma))


def _are_lists(lines: list[list[str]]) -> bool:
    lines = [[cell.strip() for cell in cells] for cells in lines]
    filled = [[cell for cell in cells if cell] for cells in lines]
    lists = sum(
        cells[: len(items)] == items and len(set(items)) == len(items)
        for cells, items in zip(lines, filled, strict=True)
    )
    places = Counter(item for _, item in {pair for items in filled for pair in enumerate(items)})
    moving = sum(count > 1 for count in places.values())
    return moving > 2 and is_most(lists, len(lines)) and lengths_vary(filled)
