"""Tables as the report shows them: headings, rounded cells, and the exact values to save."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from mnlearn.analysis.comparison import SIGNIFICANT
from mnlearn.common.files import write_csv
from mnlearn.learners.bayesian.posterior import ABSENT, PRESENT
from mnlearn.report.labels import printable, spoken

MOST_SHOWN, MOST_SAVED = 2_000, 50_000  # rows: a page stays quick, and a few megabytes
_SHARE_BOUNDS, _P_BOUNDS = (ABSENT, 0.5, PRESENT), (0, SIGNIFICANT)
BOUNDS: dict[str, Sequence[float]] = {  # by column: the values at which a verdict changes
    **dict.fromkeys(["inclusion", "resampled", "share of resamples"], _SHARE_BOUNDS),
    **dict.fromkeys(["p_value", "p_adjusted"], _P_BOUNDS),
}


def rounded(number: float, digits: int, bounds: Sequence[float]) -> str:
    """Return a number with as many more digits as keep it from being rounded onto a bound.

    >>> [rounded(share, 2, [0.9]) for share in (0.8, 0.8996, 0.9)]
    ['0.80', '0.8996', '0.90']
    """
    while float(text := f"{number:.{digits}f}") in bounds and abs(float(text) - number) > 1e-12:
        digits += 1
    return text


def signed(number: float) -> str:
    """Return a number with its sign, or 0 without one."""
    return f"{number:+.3f}".replace("-", "−") if round(number, 3) else "0.000"


def _per_unit(effect: float) -> str:
    """Keep the digits of an effect that is small only because its covariate's unit is."""
    return f"{effect:+.2g}".replace("-", "−") if 0 < abs(effect) < 0.001 else signed(effect)


_TWO, _THREE, _WHOLE = "{:.2f}".format, "{:.3f}".format, "{:,.0f}".format
_TEXT: dict[str, Callable[[Any], str]] = {
    "measure": spoken,
    "members": lambda names: ", ".join(map(printable, names)),
}
_NUMBERS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(["number", "missing", "edges", "community", "size", "rows", "levels"], _WHOLE),
    **dict.fromkeys(["stability", "jaccard", "coefficient", "predictability"], _TWO),
    **dict.fromkeys(["inclusion", "resampled"], partial(rounded, digits=2, bounds=_SHARE_BOUNDS)),
    **dict.fromkeys(["prevalence", "strength", "closeness", "bridge_strength"], _THREE),
    **dict.fromkeys(["statistic", "global_strength", "scale"], _THREE),
    **dict.fromkeys(["p_value", "p_adjusted"], partial(rounded, digits=4, bounds=_P_BOUNDS)),
    **dict.fromkeys(["effect", "log_odds"], _per_unit),
    "betweenness": "{:,.1f}".format,
}
_HEADINGS = {
    "number": "#",
    "node": "Variable",
    "values": "Levels, low to high (rows)",
    "levels": "Number of levels",
    "low": "Became 0",
    "high": "Became 1",
    "prevalence": "Share of\xa01",
    "weight": "0/1 weight",
    "threshold": "0/1 threshold",
    "standardised_lower": "Lower (standardised)",
    "standardised_upper": "Upper (standardised)",
    "mean": "Posterior mean",
    "inclusion": "Probability",
    "resampled": "Share of resamples",
    "jaccard": "Mean overlap",
    "p_value": "p",
    "p_adjusted": "Adjusted p",
}


class ShownTable(NamedTuple):
    """`columns` holds each one's name, heading and whether it has numbers; `rows` their texts."""

    stem: str
    columns: list[tuple[str, str, bool]]
    rows: list[tuple[str | None, list[str]]]
    total: int
    link: str


def shown(
    stem: str,
    table: pd.DataFrame,
    places: Mapping[Any, int] | None = None,
    groups: Sequence[str] = (),
    most: int = MOST_SHOWN,
) -> ShownTable:
    """Prepare a table, of a comparison if `groups` are given.

    With `places`, each row is led by the positions of its source and target.
    """
    head, named = table.head(most), group_columns(table, groups)
    headings, columns, texts = _HEADINGS | named, [], []
    for name, cells in head.items():
        numeric = cells.dtype.kind in "iuf" and name not in ("node", "source", "target")
        spell = _NUMBERS.get(name, signed) if numeric else _TEXT.get(name, printable)
        columns.append((name, headings.get(name, spoken(name).capitalize()), numeric))
        texts.append(
            ["" if gap else spell(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]
        )
    ends = [None] * len(head) if places is None else pair_keys(head, places)
    rows = [(pair, cells) for pair, *cells in zip(ends, *texts, strict=True)]
    saved = table.head(MOST_SAVED)
    if "members" in saved:
        saved = saved.assign(members=saved["members"].map(_TEXT["members"]))
    write_csv(saved.rename(columns=named), content := io.BytesIO())
    return ShownTable(stem, columns, rows, len(table), data_link("text/csv", content.getvalue()))


def group_columns(table: pd.DataFrame, groups: Sequence[str]) -> dict[str, str]:
    """Return names for a comparison's columns first and second: those of the groups, if two."""
    if len(groups) != 2:
        return {
            "first_group": "Group A",
            "second_group": "Group B",
            "first": "In A",
            "second": "In B",
        }
    return {"first": printable(groups[0]), "second": printable(groups[1])}


def as_shown(name: str, sizes: pd.Series) -> list[float]:
    """Return the absolute values of a column, rounded as its cells are."""
    return [float(_NUMBERS.get(name, signed)(size)) for size in sizes.abs()]


def pair_keys(table: pd.DataFrame, places: Mapping[Any, int]) -> list[str]:
    """Return the positions of each row's source and target, by which the page's script finds it."""
    return [f"{places[a]} {places[b]}" for a, b in table[["source", "target"]].to_numpy()]


def data_link(kind: str, content: bytes) -> str:
    """Return an address that holds a whole file."""
    return f"data:{kind};charset=utf-8;base64,{base64.b64encode(content).decode()}"
