"""A study's method and results in words, for methods.md and the report."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from mnlearn.analysis.comparison import SIGNIFICANT
from mnlearn.common.wording import counted
from mnlearn.learners.bayesian.inference import ALL_PAIRS_UP_TO
from mnlearn.report import coding, summaries, tables
from mnlearn.report.drawing import Drawing
from mnlearn.report.findings import Analyses, Fit, versions
from mnlearn.report.labels import printable
from mnlearn.report.references import REFERENCES

# What Markdown, with GitHub's and Pandoc's extensions, would read as more than text.
_MARKUP = re.compile(
    r"[\\`*\[\]|~^$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|^[-+#>]|(?<=^\d)[.)]"
)


class Methods(NamedTuple):
    """Plain paragraphs by section and lead, the works that they cite, and all of it as Markdown."""

    sections: dict[str, dict[str, str]]
    references: list[str]
    markdown: str


def describe(fit: Fit, study: Analyses, drawing: Drawing, notices: Sequence[str]) -> Methods:
    """Put a study into words."""
    cited: set[str] = set()

    def cite(*works: str) -> str:
        cited.update(works)
        return "; ".join(works)

    environment = Environment(
        loader=PackageLoader("mnlearn.report", "templates"),
        undefined=StrictUndefined,
        finalize=printable,  # so that no name can start a line
    )
    environment.filters |= {
        "count": "{:,}".format,
        "two": lambda number: f"{number:.2f}".replace("-", "−"),
        "percent": lambda share: f"{round(100 * share, 1) or 100 * share:.3g} %",
        "p": lambda p: f"p = {tables.rounded(p, 3, tables.BOUNDS['p_value'])}",
        "probability": lambda share: tables.rounded(share, 2, tables.BOUNDS["inclusion"]),
        "series": _series,
        "pairs": lambda table: [f"{a} – {b}" for a, b in table[["source", "target"]].to_numpy()],
    }
    seen = fit.data.spins != 0
    text = environment.get_template("methods.txt").render(
        fit=fit,
        study=study,
        given=study.settings,
        codings=coding.codings(fit.data),
        kinds=coding.kinds(fit.data),
        drawing=drawing,
        missing=1 - np.count_nonzero(seen) / seen.size,
        complete=np.count_nonzero(seen.all(axis=1)),
        alpha=SIGNIFICANT,
        all_pairs_up_to=ALL_PAIRS_UP_TO,
        versions=versions(),
        detectable=summaries.detectable,
        counted=counted,
        cite=cite,
    )
    sections = {
        heading: {lead: " ".join(words.split()) for lead, words in _split("##", body)}
        for heading, body in _split("#", text)
    }
    references = sorted((REFERENCES[work] for work in cited), key=str.casefold)
    notices = [*notices, *study.comparison_notices]
    return Methods(sections, references, _markdown(fit, sections, notices, references))


def _split(mark: str, text: str) -> Iterable[tuple[str, str]]:
    parts = re.split(rf"^{mark} (.+)$", text, flags=re.MULTILINE)
    return zip(parts[1::2], parts[2::2], strict=True)


def _series(items: Iterable[object], most: int = 8) -> str:
    """Return "a, b and c", or the first few and how many more."""
    words = list(map(str, items))
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _markdown(
    fit: Fit, sections: dict[str, dict[str, str]], notices: Sequence[str], references: list[str]
) -> str:
    blocks = [f"# Network study of {_as_text(fit.title)}"]
    for heading, paragraphs in sections.items():
        blocks += [f"## {heading}", *(f"**{k}.** {_as_text(v)}" for k, v in paragraphs.items())]
        if heading == "Method":
            blocks.append(f"    {fit.command}")
    if notices:
        blocks += ["## Notices of this run", "\n".join(f"- {_as_text(n)}" for n in notices)]
    blocks += ["## References", *references]
    return "\n\n".join(blocks) + "\n"


def _as_text(words: str) -> str:
    """Escape words so that Markdown shows them as they are."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(words).strip())
    return re.sub(r"<(?=[^\s=])", "&lt;", re.sub(r"&(?=\S)", "&amp;", escaped))
