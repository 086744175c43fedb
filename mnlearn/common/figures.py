"""Figures as files: SVG and PDF with real text, and PNG at the resolution that journals ask for."""

import io
import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
DPI = 300
_MOST_PIXELS = 8_000  # along a side: a poster-sized figure gets fewer dots to the inch
_SETTINGS: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "mnlearn"}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save_figure(figure: "Figure", stem: Path, formats: Iterable[str] = FORMATS) -> list[str]:
    """Write `stem` with each format's suffix, and return the files' names.

    The same figure gives the same bytes.
    """
    paths = [stem.with_name(f"{stem.name}.{kind}") for kind in formats]
    for path in paths:
        _save(figure, path, path.suffix[1:])
    return [path.name for path in paths]


def figure_files(stems: Iterable[str], formats: Iterable[str] = FORMATS) -> list[str]:
    """Return the names of the files that `save_figure` writes."""
    return [f"{stem}.{kind}" for stem, kind in product(stems, formats)]


def save_for_page(figure: "Figure", stem: Path, formats: Iterable[str]) -> str:
    """Do as `save_figure`, and return the figure's <svg> element without drawing it twice."""
    name, prefix = f"{stem.name}.svg", f"{stem.name}-"
    if name in save_figure(figure, stem, formats):
        return _element(stem.with_name(name).read_text("utf-8"), prefix)
    return svg_text(figure, prefix)


def svg_text(figure: "Figure", prefix: str = "") -> str:
    """Return an <svg> element for a page. `prefix` keeps its ids apart from other figures'."""
    _save(figure, text := io.StringIO(), "svg")
    return _element(text.getvalue(), prefix)


def _element(svg: str, prefix: str) -> str:
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = svg.replace("<svg", '<svg stroke-linejoin="round"', 1)  # what that style gave all of it
    references = r'( id="|href="#|url\(#)'
    return re.sub(r"<[^>]*>", lambda tag: re.sub(references, rf"\g<1>{prefix}", tag[0]), svg)


def _save(figure: "Figure", target: Path | io.StringIO, kind: str) -> None:
    import matplotlib

    dpi = min(DPI, _MOST_PIXELS / max(figure.get_size_inches()))
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(target, format=kind, dpi=dpi, metadata=_UNDATED.get(kind))
        figure.set_layout_engine(None)  # the other formats get this layout, and are drawn once
