"""The experiments in a table: each point with its lines and what was measured there."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from eda.campaign.choices import value_of
from eda.campaign.notation import SIGNS
from eda.campaign.sheet import Sheet
from eda.space.variables import Design
from mnlearn.data.cells.keys import key_of

FAILED = ("failed", "fail")
TOTALS = frozenset(["total", "sum", "mean", "average"])
DASHES = ("-", "--", "–", "—", "pending")


@dataclass
class Experiment:
    """A point, and for each of its `lines` the outcomes that were entered; NaN if it failed."""

    point: Design
    lines: list[int] = field(default_factory=list)
    results: list[dict[str, float]] = field(default_factory=list)

    def means(self, outcomes: Sequence[str]) -> dict[str, float] | None:
        """Return the mean of each outcome; all NaN if it only failed, and None while pending."""
        entered = {name: [r[name] for r in self.results if name in r] for name in outcomes}
        good = {name: [v for v in values if not math.isnan(v)] for name, values in entered.items()}
        if all(good.values()):
            return {name: fmean(values) for name, values in good.items()}
        failed = all(any(map(math.isnan, result.values())) for result in self.results)
        return dict.fromkeys(outcomes, math.nan) if failed else None

    def complete(self, outcomes: Sequence[str]) -> list[dict[str, float]]:
        """Return the results that have a number for each outcome."""
        return [
            r for r in self.results if not any(math.isnan(r.get(n, math.nan)) for n in outcomes)
        ]


def read_experiments(
    sheet: Sheet,
    variables: Mapping[str, Any],
    outcomes: Sequence[str],
    point_of: Callable[[Design], Design],
) -> list[Experiment]:
    """Return the table's points in order. `point_of` completes or refuses a row's values."""
    if not sheet.names:
        return []
    places = {name: sheet.column(name) for name in (*variables, *outcomes)}
    if len(set(places.values())) < len(places):
        raise ValueError(f"{sheet.path} needs a column of its own for each variable and outcome")
    found: dict[str, Experiment] = {}
    signs: dict[str, set[str]] = {}
    for line, cells in sheet.rows:
        own = {name: cells[j] for name, j in places.items()}
        total = not TOTALS.isdisjoint(map(key_of, cells[:1]))
        if _is_remark(sheet, own, variables, first=line == sheet.rows[0][0], total=total):
            sheet.notices.append(f"{sheet.unit} {line} is no experiment, and was left out")
            continue
        values, result = {}, {}
        for name, cell in own.items():
            with sheet.at(line, name):
                if name in variables:
                    values[name] = value_of(cell, variables[name], sheet.notation)
                elif (number := _outcome(cell, sheet)) is not None:
                    result[name], sign = number, set(cell) & set(SIGNS)
                    if abs(number) > 0 and signs.setdefault(name, sign) != sign:
                        odd = min(sign ^ signs[name])
                        raise ValueError(f"only some numbers have a {odd} sign; write all alike")
        with sheet.at(line):
            point = point_of(values)
        experiment = found.setdefault(repr(point), Experiment(point))
        experiment.lines.append(line)
        experiment.results.append(result)
    return list(found.values())


def _outcome(cell: str, sheet: Sheet) -> float | None:
    if (key := key_of(cell)) in FAILED:
        return math.nan
    if key is None or key in DASHES:
        return None
    if (number := sheet.notation.number(cell)) is None:
        raise ValueError(
            f"{cell!r} is not a number; leave the cell empty while the experiment is pending, "
            "or write failed"
        )
    return number


def _is_remark(
    sheet: Sheet, cells: dict[str, str], variables: Mapping[str, Any], *, first: bool, total: bool
) -> bool:
    """Whether a row has in these columns only a footnote, a labelled total, or if `first` units."""
    settings = {name: key_of(cells[name]) for name in variables if cells[name]}
    outcomes = [key_of(c.strip(SIGNS) or c) for name, c in cells.items() if name not in variables]
    if not settings and all(key is None for key in outcomes):
        return True
    words = [key for key in outcomes if key not in (None, *DASHES, *FAILED)]
    units = first and bool(words) and all(isinstance(key, str) for key in words)
    if not (total or units or len(settings) == 1 < len(variables)):
        return False
    valid = [key for n, key in settings.items() if _is_value(cells[n], variables[n], sheet)]
    if total:  # unless the word is itself a choice
        return len(valid) < len(variables) and TOTALS.isdisjoint(valid)
    kinds = str | None if units else str
    return not valid and all(isinstance(key, kinds) for key in settings.values())


def _is_value(cell: str, declared: Any, sheet: Sheet) -> bool:
    with suppress(ValueError):
        value_of(cell, declared, sheet.notation)
        return True
    return False
