"""Tables as the report shows them: headings, rounded cells, and the exact values to save."""

import base64
import io
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from mnlearn.common.files import write_csv
from mnlearn.report.labels import printable, spoken

MOST_SHOWN, MOST_SAVED = 2_000, 50_000  # rows: a page stays quick, and a few megabytes


def signed(number: float) -> str:
    """Return a number with its sign, or 0 without one."""
    return f"{number:+.3f}".replace("-", "−") if round(number, 3) else "0.000"


_TWO, _THREE, _FOUR, _WHOLE = "{:.2f}".format, "{:.3f}".format, "{:.4f}".format, "{:,.0f}".format
_TEXT: dict[str, Callable[[Any], str]] = {
    "measure": spoken,
    "members": lambda names: ", ".join(map(printable, names)),
}
_NUMBERS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(["number", "missing", "edges", "community", "size", "rows", "levels"], _WHOLE),
    **dict.fromkeys(["inclusion", "resampled", "stability", "jaccard", "coefficient"], _TWO),
    **dict.fromkeys(["prevalence", "strength", "closeness", "bridge_strength"], _THREE),
    **dict.fromkeys(["statistic", "global_strength", "scale"], _THREE),
    **dict.fromkeys(["p_value", "p_adjusted"], _FOUR),
    "predictability": _TWO,
    "betweenness": "{:,.1f}".format,
}
_HEADINGS = {
    "number": "#",
    "node": "Variable",
    "values": "Levels, low to high (rows)",
    "levels": "Number of levels",
    "low": "Became\xa00",
    "high": "Became\xa01",
    "prevalence": "Share\xa0of\xa01",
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


def shown(stem: str, table: pd.DataFrame, places: Mapping[Any, int] | None = None) -> ShownTable:
    """Prepare a table. With `places`, each row is led by the positions of its source and target."""
    head = table.head(MOST_SHOWN)
    columns, texts = [], []
    for name, cells in head.items():
        numeric = cells.dtype.kind in "iuf" and name not in ("node", "source", "target")
        spell = _NUMBERS.get(name, signed) if numeric else _TEXT.get(name, printable)
        columns.append((name, _HEADINGS.get(name, spoken(name).capitalize()), numeric))
        texts.append(
            ["" if gap else spell(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]
        )
    ends = [None] * len(head) if places is None else pair_keys(head, places)
    rows = [(pair, cells) for pair, *cells in zip(ends, *texts, strict=True)]
    saved = table.head(MOST_SAVED)
    if "members" in saved:
        saved = saved.assign(members=saved["members"].map(_TEXT["members"]))
    write_csv(saved, content := io.BytesIO())
    return ShownTable(stem, columns, rows, len(table), data_link("text/csv", content.getvalue()))


def pair_keys(table: pd.DataFrame, places: Mapping[Any, int]) -> list[str]:
    """Return the positions of each row's source and target, by which the page's script finds it."""
    return [f"{places[a]} {places[b]}" for a, b in table[["source", "target"]].to_numpy()]


def data_link(kind: str, content: bytes) -> str:
    """Return an address that holds a whole file."""
    return f"data:{kind};charset=utf-8;base64,{base64.b64encode(content).decode()}"
