"""Cells that list several ticked options."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.wording import counted, listing
from mnlearn.data import limits
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import is_code, key_of, tidy_name
from mnlearn.data.cells.unanswered import is_no_answer
from mnlearn.data.doubts.typos import Doubt, described
from mnlearn.data.faults import Faults
from mnlearn.data.tables import exports
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.options import TableOptions, as_list, find_columns
from mnlearn.data.thresholds import MOST, SAMPLE, is_most

_MARK = re.compile("[;|,\n]")
_OUTSIDE_BRACKETS = r"(?![^()]*\))"


def text_of(value: object) -> str:
    """Return a cell as a name: "" if it is empty, and 7 without the ".0" of a float."""
    if not isinstance(value, str) and pd.isna(value) is True:
        return ""
    return tidy_name(int(value) if isinstance(value, float) and value.is_integer() else value)


def folded(name: str) -> str:
    """Return what the spellings of one item share. Unlike values, 1.1 and 1.10 are two items."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def indicator(
    name: Hashable, ones: NDArray[np.integer], rows: int, place: Callable[[int], str]
) -> Column:
    """Return a column of 0 with 1 in the rows `ones`."""
    codes = np.zeros(rows, dtype=np.uint8)
    codes[ones] = 1
    return Column(name, [0, 1], codes, place, ordered=True)


def with_split(source: Source, options: TableOptions, notices: list[str]) -> Source:
    """Put a column for each option in the place of each column that lists ticked options."""
    split = find_columns(options.split, source.names, "to split")
    dropped = set(find_columns(options.drop, source.names, None)) - set(split)
    # The options are known only once the cells are read, and a source is read once.
    needed = [j for j in range(len(source.names)) if j not in dropped]
    if options.columns is not None:
        named = (options.columns, *options.aside.values())
        picked = (j for n in named for j in find_columns(n, source.names, None))
        needed = sorted(
            {*split, *picked, *exports.statuses(source.names, range(len(source.names)))}
        )
    columns = dict(zip(needed, source.load(needed), strict=True))
    columns.update({j: columns[j].labelled() for j in split})
    ticks = {j: _ticks(columns[j], options, notices, source.faults) for j in split}
    uses = Counter(chain(source.names, *ticks.values()))
    names: list[Hashable] = []
    origins: list[tuple[int, str | None]] = []
    for j, name in enumerate(source.headers):
        clash = any(uses[option] > 1 for option in ticks.get(j, ()))
        for option in ticks.get(j, [None]):
            names.append(name if option is None else f"{name} - {option}" if clash else option)
            origins.append((j, option))

    def load(chosen: list[int]) -> Iterator[Column]:
        limits.check_cells(len(columns[split[0]].codes) * len(chosen))
        for j, option in (origins[k] for k in chosen):
            if option is None:
                yield columns[j]
                continue
            column, (ticked, unknown) = columns[j], ticks[j][option]
            codes = np.zeros(len(column.values), dtype=np.uint8)
            codes[ticked], codes[unknown] = 1, 2
            yield Column(option, [0, 1, "NA"], codes[column.codes], column.place, ordered=True)

    labels = [k for k, (j, _) in enumerate(origins) if j in source.row_labels]
    wholes = {k: source.names[j] for k, (j, _) in enumerate(origins) if j in ticks}
    return replace(source, headers=names, load=load, row_labels=labels, wholes=wholes)


def longest_list(column: Column) -> list[str] | None:
    """Return the options of one cell, if the column's cells look like lists of ticked options."""
    cells = zip(column.values[:SAMPLE], column.keys, strict=False)
    texts = [value for value, key in cells if isinstance(value, str) and key is not None]
    texts = [text for text in texts if not (text.lstrip("-").isdecimal() and is_code(int(text)))]
    lists = _words(texts, 2) or _parts(texts)
    longest = max(lists, key=len, default=[])
    decimals = not column.words and not _are_pairs(lists)
    parts = Counter(chain.from_iterable(lists))
    recurring = sum(count for count in parts.values() if count > 1)
    recur = is_most(recurring, parts.total())  # as options do, and free text does not
    return longest if longest[1:] and recur and not decimals and lengths_vary(lists) else None


def _are_pairs(lists: Sequence[Sequence[str]]) -> bool:
    """Tell "1,3" from a decimal: options come in their order, and the second also comes first."""
    pairs = [parts for parts in lists if len(parts) == 2]
    seconds = {second for _, second in pairs}
    rising = all((len(first), first) < (len(second), second) for first, second in pairs)
    return rising and len(seconds) > 2 and len(seconds - {parts[0] for parts in lists if parts}) < 2


def lengths_vary(lists: Sequence[Sequence[str]]) -> bool:
    """Tell lists from cells that have a fixed number of parts, as names and dates do."""
    return max(Counter(map(len, lists)).values()) <= MOST * len(lists)


def _ticks(
    column: Column, options: TableOptions, notices: list[str], faults: Faults
) -> dict[str, tuple[list[int], list[int]]]:
    """Return for each option the values of the column that tick it, and those that are missing."""
    texts = [value if isinstance(value, str) else text_of(value) for value in column.values]
    valid = set(map(key_of, as_list(options.valid)))
    said = (key_of(text) or "" for text in texts if not _MARK.search(text))
    labels = {key for key in said if is_no_answer(key)} - valid
    # One that is ticked along with others is an option, as "Don't know where to go" may be.
    longer = " ".join(str(key) for key in map(key_of, texts) if labels and key not in labels)
    labels = {key for key in labels if str(key) not in longer}
    gaps = {None, *options.gaps, *labels}
    unasked = options.filler is not None and key_of(options.filler) is None
    unknown = [k for k, t in enumerate(texts) if (unasked or t.strip()) and key_of(t) in gaps]
    for k in unknown:
        texts[k] = ""
    lists = (spaced := _words(texts, 1)) or _parts(texts)
    several = sum(len(parts) > 1 for parts in lists)
    if spaced and not any(text[:1].islower() for text in texts):  # labels, and no names of codes
        lists = _rejoined(lists, " ", column.name, notices)
    elif sum(", " in text for text in texts) >= several:
        lists = _rejoined(lists, ", ", column.name, notices)
    words = [word for text in set(texts) if not _MARK.search(text) for word in text.split()]
    if not several and len(set(words)) < len(words) and all(w == w.lower() for w in words):
        faults.add(
            f"too few cells of column {column.name!r} to tell whether spaces separate its "
            "options; put a semicolon after each option"
        )
    spellings: dict[str, str] = {}
    ticked = defaultdict(list)
    for k in sorted(range(len(lists)), key=lambda k: -len(lists[k])):  # in the order of the form
        for option in lists[k]:
            ticked[spellings.setdefault(folded(option), option)].append(k)
    if not ticked:
        raise ValueError(f"column {column.name!r} lists no option to split")
    alone = [option for option, found in ticked.items() if all(len(lists[k]) == 1 for k in found)]
    keys = {key for key in map(key_of, alone) if isinstance(key, float) and key not in valid}
    if codes := [key for key in sorted(keys) if is_code(key) and not 0 < key <= len(ticked) + 1]:
        faults.add(described([Doubt.of(column, codes)]))
    if labels:
        spelled = listing(column.spelling({key}) for key in sorted(labels, key=str))
        notices.append(f"read as missing: {spelled} in {column.name!r}; to keep one, use --valid")
    empty = set(range(len(lists))).difference(unknown, *ticked.values())
    if count := int(column.frequencies[list(empty)].sum()):
        notices.append(
            f"{counted(count, 'empty cell')} of {column.name!r} read as nothing ticked; if it was "
            "not asked there, use --blank NA"
        )
    return {
        option: (values, unknown)
        for option, values in ticked.items()
        if key_of(option) not in codes
    }


def _words(texts: Sequence[str], ratio: int) -> list[list[str]] | None:
    """Split cells at spaces, as ODK and KoBo mean them, if the words combine as options do.

    They do if one cell joins others, or if there are over `ratio` different cells for each word.
    """
    plain = [text.split() for text in texts if not _MARK.search(text)]
    cells = {frozenset(words) for words in plain if words}
    alone = {word for words in cells if len(words) == 1 for word in words}
    joined = any(len(words) > 1 and words <= alone for words in cells)
    free = joined or len(cells) > ratio * len(frozenset().union(*cells))
    usual = sum(len(words) > 1 for words in plain) > len(texts) - len(plain)  # more than any mark
    return [text.split() for text in texts] if free and usual else None


def _parts(texts: Sequence[str]) -> list[list[str]]:
    """Split cells at their separator. Commas yield to another, since options may hold them."""

    def split(pattern: str) -> list[list[str]]:
        cells = (map(tidy_name, re.split(pattern + _OUTSIDE_BRACKETS, text)) for text in texts)
        return [[part for part in parts if part] for parts in cells]

    uses = {mark: sum(mark in text for text in texts) for mark in ";|\n,"}
    mark = max(uses, key=lambda mark: uses[mark] / (4 if mark == "," else 1))
    if mark != ",":
        return split(re.escape(mark))
    tight = split(",(?! )")  # as in "At home,Yes, at work"
    found = set(chain.from_iterable(tight))
    pieces = {piece for part in found if ", " in part for piece in part.split(", ")}
    return tight if any(len(parts) > 1 for parts in tight) and not pieces & found else split(",")


def _rejoined(
    lists: list[list[str]], mark: str, name: Hashable, notices: list[str]
) -> list[list[str]]:
    """Join the parts that never occur but in a row: they are one option with the `mark` in it.

    Among words, one in lower case goes on from the last, too.
    """
    counts = Counter(chain.from_iterable(lists))
    runs = Counter(pair for parts in lists for pair in pairwise(parts))
    tied = {(a, b): count for (a, b), count in runs.items() if counts[b] == count}
    leads = Counter(a for a, _ in Counter(tied).elements())  # as "Yes" does in several options
    bound = {(a, b) for a, b in tied if leads[a] == counts[a] > 2}
    bound |= {(a, b) for a, b in runs if mark == " " and b[0].islower()}
    joined = []
    for parts in lists:
        options = parts[:1]
        for pair in pairwise(parts):
            options.append(f"{options.pop()}{mark}{pair[1]}" if pair in bound else pair[1])
        joined.append(options)
    if whole := sorted(set(chain.from_iterable(joined)) - set(counts)):
        notices.append(f"one option of {name!r}, as its parts never occur apart: {listing(whole)}")
    return joined
