"""Figures as files: SVG and PDF with real text, and PNG at the resolution that journals ask for."""

import io
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
DPI = 300
_MOST_PIXELS = 8_000  # along a side: a poster-sized figure gets fewer dots to the inch
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "mnlearn",
    "pdf.fonttype": 42,
    "text.hinting": "no_hinting",  # it serves coarse screens, and takes time
}
_COMMON = frozenset(map(chr, [*range(32, 127), *range(160, 256)])) | set("\n\u2007–—‘’“”…−≤≥α")
_OPTIONS: dict[str, Any] = {
    "png": {"pil_kwargs": {"compress_type": zlib.Z_RLE}},  # for flat colours: fast, and as small
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def save_figure(figure: "Figure", stem: Path, formats: Iterable[str] = FORMATS) -> list[str]:
    """Write `stem` with each format's suffix, and return the files' names.

    The same figure gives the same bytes.
    """
    paths = [stem.with_name(f"{stem.name}.{kind}") for kind in formats]
    _use_small_fonts(figure)
    for path in paths:
        _save(figure, path, path.suffix[1:])
    return [path.name for path in paths]


def figure_files(stems: Iterable[str], formats: Iterable[str] = FORMATS) -> list[str]:
    """Return the names of the files that `save_figure` writes."""
    return [f"{stem}.{kind}" for stem, kind in product(stems, formats)]


def save_for_page(figure: "Figure", stem: Path, formats: Iterable[str]) -> str:
    """Do as `save_figure`, and return `svg_text` without drawing that twice."""
    if (name := f"{stem.name}.svg") in save_figure(figure, stem, formats):
        return stem.with_name(name).read_text("utf-8")
    return svg_text(figure)


def svg_text(figure: "Figure") -> str:
    """Return the text of the figure's SVG file."""
    _use_small_fonts(figure)
    _save(figure, text := io.BytesIO(), "svg")
    return text.getvalue().decode()


def _save(figure: "Figure", target: Path | io.BytesIO, kind: str) -> None:
    import matplotlib

    dpi = min(DPI, _MOST_PIXELS / max(figure.get_size_inches()))
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(target, format=kind, dpi=dpi, **_OPTIONS[kind])
        figure.set_layout_engine(None)  # the other formats get this layout, and are drawn once


def _use_small_fonts(figure: "Figure") -> None:
    """Draw texts of common characters from an extract of their font.

    Each PDF file reads the whole of each font that it embeds: for DejaVu Sans, with its 6,000
    glyphs, that takes longer than drawing the figure.
    """
    from matplotlib.font_manager import findfont
    from matplotlib.text import Text

    for axes in figure.axes:
        if axes.axison:  # tick labels get their texts only when asked
            axes.get_xticklabels(which="both")
            axes.get_yticklabels(which="both")
    for text in figure.findobj(Text):
        font, written = text.get_fontproperties(), text.get_text()
        if written and font.get_file() is None and _COMMON.issuperset(written):
            font.set_file(_extract(Path(findfont(font.copy()))))  # it keeps the copy as a key


@cache
def _extract(font: Path) -> str | None:
    """Return a file with the common characters of one of matplotlib's own sans-serif fonts.

    It is kept in matplotlib's cache folder. Other fonts have none.
    """
    import matplotlib

    if font.name not in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
        return None
    version = zlib.crc32(font.read_bytes() + "".join(sorted(_COMMON)).encode())
    path = Path(matplotlib.get_cachedir(), f"mnlearn-{version:08x}-{font.name}")
    if not path.is_file():
        from fontTools import subset

        options = subset.Options(hinting=False, legacy_kern=True, name_IDs=["*"], glyph_names=True)
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
        subsetter, draft = subset.Subsetter(options), path.with_suffix(f".{uuid4().hex}")
        subsetter.populate(text="".join(_COMMON))
        try:
            with subset.load_font(str(font), options) as whole:
                subsetter.subset(whole)
                whole.save(draft)
            draft.replace(path)
        except OSError:
            draft.unlink(missing_ok=True)
            return None
    return str(path)
