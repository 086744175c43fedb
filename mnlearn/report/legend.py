"""What stands below a network: its scale of edges, its groups, the key to its labels, and notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mnlearn.report.drawing import Drawing
from mnlearn.report.labels import flow, text_width

FONT, KEY_FONT = 7.5, 6.5  # points
SAMPLE, SWATCH = 24.0, 4.2  # the length of an edge's sample, and the radius of a group's
_LINE, _KEY_LINE, _GAP, _EDGE = 13.0, 8.6, 12.0, 4.0
_ROUND = np.array([1, 1.5, 2, 3, 4, 5, 6, 8])


@dataclass(frozen=True)
class Entry:
    """A text that starts at (x, y), after a mark: "edge", "hollow", "group" or "ring"."""

    text: str
    mark: str = ""
    value: float = 0.0
    x: float = 0.0
    y: float = 0.0
    size: float = FONT
    bold: bool = False

    @property
    def indent(self) -> float:
        """The room that the mark takes."""
        return {"": 0.0, "edge": SAMPLE + 4, "hollow": SAMPLE + 4}.get(self.mark, 2 * SWATCH + 4)

    @property
    def width(self) -> float:
        """The room that the mark and the text take."""
        return self.indent + text_width(self.text) * self.size


def arrange(drawings: Sequence[Drawing], width: float) -> tuple[list[Entry], float]:
    """Return the entries of one legend for drawings of the same nodes, and their height."""
    first, room = drawings[0], width - 2 * _EDGE
    scale = _edge_samples(drawings)
    if first.rings is not None:
        scale.append(Entry("predictability", "ring", 0.65))
    groups = [Entry(_within(name, room), "group", k) for k, name in enumerate(first.group_names)]
    if groups and (first.groups < 0).any():
        groups.append(Entry("no group", "group", -1))
    notes = first.omissions if len(drawings) == 1 else ""
    rows = _rows(scale, room) + _rows(_evidence_samples(drawings), room) + _rows(groups, room)
    rows += [[Entry(line)] for line in flow(notes, room / FONT) if line]
    entries, y = [], _EDGE
    for row in rows:
        x = (width - sum(entry.width + _GAP for entry in row) + _GAP) / 2
        for entry in row:
            entries.append(replace(entry, x=x + entry.indent, y=y + _LINE / 2))
            x += entry.width + _GAP
        y += _LINE
    key, height = _key(first, room)
    return entries + [replace(e, x=e.x + _EDGE, y=e.y + y) for e in key], y + height + _EDGE


def _edge_samples(drawings: Sequence[Drawing]) -> list[Entry]:
    """Return a few round couplings of each sign that occurs, within the range of that sign."""
    couplings = np.array([coupling for drawing in drawings for *_, coupling in drawing.edges])
    samples = []
    for sign in (1, -1):
        if len(sizes := abs(couplings[sign * couplings > 0])):
            steps = {_rounded(max(sizes.max() * share, sizes.min())) for share in (1, 0.5, 0.2)}
            ordered = sorted(steps, reverse=True)
            both = couplings.min() < 0 < couplings.max()
            samples += [
                sign * step for step in (ordered[::2] if both and len(steps) > 2 else ordered)
            ]
    entries = [Entry(f"{step:+g}".replace("-", "−"), "edge", step) for step in samples]
    return [Entry(drawings[0].quantity.capitalize()), *entries] if entries else []


def _evidence_samples(drawings: Sequence[Drawing]) -> list[Entry]:
    """Return a filled and a hollow edge, if any edge is undecided."""
    if not any(drawing.undecided for drawing in drawings):
        return []
    size = drawings[0].maximum / 2
    return [Entry("Evidence"), Entry("present", "edge", size), Entry("undecided", "hollow", size)]


def _rounded(size: float) -> float:
    unit = 10 ** np.floor(np.log10(size))
    return float(f"{unit * _ROUND[unit * _ROUND <= 1.001 * size][-1]:.2g}")


def _rows(entries: list[Entry], room: float) -> list[list[Entry]]:
    """Fill as few rows as will hold the entries, about evenly."""
    total = sum(entry.width + _GAP for entry in entries)
    rows: list[list[Entry]] = []
    for entry in entries:
        used = sum(other.width + _GAP for other in rows[-1]) if rows else np.inf
        if used + entry.width > room or used > total / np.ceil(total / room):
            rows.append([])
        rows[-1].append(entry)
    return rows


def _key(drawing: Drawing, room: float) -> tuple[list[Entry], float]:
    """Return each short label beside its name, in the columns that take the least height."""
    labels = {k: " ".join(drawing.labels[k]) for k in drawing.key}
    if not labels:
        return [], 0.0
    order = sorted(
        labels, key=lambda k: (drawing.groups[k], labels[k].rjust(9 * labels[k].isdigit()))
    )
    grouped = bool(drawing.group_names)
    lead = 2 * SWATCH + 3 if grouped else 0.0
    indent = lead + 1.15 * max(map(text_width, labels.values())) * KEY_FONT + 5
    options = []
    for count in range(1, 9):
        ems = max((room / count - indent - _GAP / 2) / KEY_FONT, 8.0 * (count == 1))
        lines = [flow(drawing.names[k], ems) for k in order]
        if count == 1:
            lines = [[_within(line, ems * FONT) for line in name] for name in lines]
        if count == 1 or max(text_width(line) for name in lines for line in name) <= ems:
            options.append((-(-sum(map(len, lines)) // count), count, lines))
    depth, count, lines = min(options)
    pitch = indent + max(text_width(line) for name in lines for line in name) * KEY_FONT + _GAP
    pitch = min(pitch, room / count)
    entries, column, row = [], 0, 0
    for k, name in zip(order, lines, strict=True):
        if row >= depth:
            column, row = column + 1, 0
        x, y = (room - count * pitch) / 2 + column * pitch, _EDGE + (row + 0.5) * _KEY_LINE
        mark = "group" * grouped
        entries.append(Entry(labels[k], mark, drawing.groups[k], x + lead, y, KEY_FONT, bold=True))
        for offset, line in enumerate(name):
            entries.append(Entry(line, x=x + indent, y=y + offset * _KEY_LINE, size=KEY_FONT))
        row += len(name)
    return entries, max(entry.y for entry in entries) + _KEY_LINE / 2


def _within(text: str, room: float) -> str:
    """Cut short a text that is wider than the page."""
    if text_width(text) * FONT <= room:
        return text
    widths = np.cumsum([text_width(character) * FONT for character in text])
    return text[: np.searchsorted(widths, room - 3 * FONT)] + "…"
