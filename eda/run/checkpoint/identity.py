"""Whether recorded values came from the objective at hand."""

import math
import os
import subprocess
import warnings
from collections import defaultdict
from itertools import compress
from typing import Any

import numpy as np

import mnlearn
from eda.models.goals import Reading
from eda.problems.base import Custom, Problem
from eda.run.checkpoint.records import Contents, Record, as_arrays, parse_bits
from eda.run.domain import Domain
from eda.run.evaluation.objective import Failure, point_text
from eda.run.evaluation.programs import Program
from eda.run.evaluation.workers import Workers
from mnlearn.common.fingerprint import Describe, Fingerprint
from mnlearn.common.imported import Imported

# Modules through which an objective reaches what no digest covers: programs, stores and servers.
OUTSIDE = {"subprocess", "sqlite3", "zipfile", "socket", "urllib", "requests", "httpx"}
PREFIX = "sha256:"  # tells a digest from a name that the user gave
ROUNDING = 1e-9  # the relative change in a value that reordered arithmetic can explain
# A recorded extreme is a lucky draw by up to four standard deviations, and their size is known
# only to a factor of two.
NOISE_WIDTHS = 8
NOISY_DRAWS = 10  # at one point, before its recorded value is disbelieved


class Identity:
    """The `fields` that stand for an objective in a header: its digests, or a `name` if given."""

    def __init__(self, f: Any, name: str | None, record: str | os.PathLike[str]) -> None:
        self.fields: dict[str, Any] = {"objective": str(name), "code": {}, "files": {}}
        as_a_call: Describe = {Program: lambda program: [subprocess, program.command]}
        self.fingerprint = found = None if name else Fingerprint(f, record, as_a_call)
        if found:
            own = {f"eda-{mnlearn.__version__}": found.digest} if _is_built_in(f) else {}
            digests = PREFIX + found.digest, own | found.code, found.files
            self.fields = dict(zip(self.fields, digests, strict=True))

    def matches(self, header: dict[str, Any]) -> bool:
        """Whether a header vouches for this objective, so that no value needs a recheck."""
        same = header.get("objective") == self.fields["objective"]
        if not (same and self.fingerprint):
            return same
        names = self.fingerprint.names
        shell = names & {"os", "posix", "nt"} and names & {"system", "popen"}
        if shell or names & OUTSIDE or self.fingerprint.partial:
            return False
        # A file that appeared later is one that the objective writes.
        return header.get("files", {}).items() <= self.fields["files"].items()

    def refuse_changes(self, contents: Contents, *, resuming: bool) -> None:
        """Refuse the values of changed code, and for a resumption those under another name."""
        stored, ours = contents.header.get("objective", ""), self.fields["code"]
        if stored == self.fields["objective"] or not contents.in_order():
            return
        if resuming and not (self.fingerprint or stored.startswith(PREFIX)):
            raise _refusal(contents, "its objective differs")
        theirs = contents.header.get("code", {})
        recipe = next((recipe for recipe in ours if recipe in theirs), None)
        if recipe and ours[recipe] != theirs[recipe]:
            part = "instance" if recipe.startswith("eda-") else "code"
            raise _refusal(contents, f"the objective's {part} has changed")


def recheck(contents: Contents, domain: Domain, workers: Workers, noisy: bool | None) -> None:
    """Evaluate the points of the highest, lowest and median value again; refuse if they differ.

    If `noisy` is None, f is so if the file shows it, or if two new draws differ.
    """
    names = workers.goals.names if workers.goals else []

    def numbers(value: float) -> list[float]:
        return [value.outcomes[n] for n in names] if names and type(value) is Reading else [value]

    records = _ranked([*contents.records.values()], domain) or _ranked(contents.earlier, domain)
    if not records:
        return
    repeats = defaultdict(list)
    for bits, value in records if noisy is not False else ():
        repeats[bits].append(numbers(value))
    variances = [np.var(rows, axis=0, ddof=1) for rows in repeats.values() if len(rows) > 1]
    noise = np.sqrt(np.mean(variances or [0], axis=0))
    if (noise > ROUNDING * np.abs(numbers(records[-1][1]))).any():
        noisy = True
    for bits, value in dict(records[i] for i in (-1, 0, len(records) // 2)).items():
        x, recorded, draws = parse_bits(bits), numbers(value), list[list[float]]()
        where = f"at {point_text(domain.show(x))}, but f now gives"
        while True:
            ((_, (outcome,)),) = workers.map(iter([([0], x[None])]))
            if isinstance(outcome, Failure):
                raise _refusal(contents, f"it has a value {where} a failure ({outcome.cause})")
            draws.append(numbers(outcome))
            spread = np.std(draws, axis=0, ddof=1) if len(draws) == NOISY_DRAWS else 0
            means, room = np.mean(draws, axis=0), NOISE_WIDTHS * np.maximum(noise, spread)
            if (agree := np.isclose(means, recorded, ROUNDING, room)).all():
                break
            if noisy is None and len(draws) == 2:
                noisy = not np.allclose(draws[0], draws[1], ROUNDING, 0)
            if noisy is False or len(draws) == NOISY_DRAWS:
                name = (names or ["value"])[k := agree.argmin()]
                raise _refusal(contents, f"it has the {name} {recorded[k]} {where} {means[k]}")
    if noisy:
        warnings.warn(
            f"the objective may have changed since {contents.path} was written; its values were "
            "kept, as those checked agree within the noise, which would hide a small change",
            stacklevel=6,
        )


def _refusal(contents: Contents, cause: str) -> ValueError:
    name = contents.header.get("objective")
    return contents.mismatch(
        f"{cause} (if its values still hold, pass objective_id={name!r} or --objective-id)"
    )


def _ranked(records: list[Record], domain: Domain) -> list[Record]:
    """Sort the records that have a value, and whose points the objective may still be given."""
    if domain.space.constrained:
        records = list(compress(records, domain.admits(as_arrays(records, domain.n)[0])))
    return sorted((r for r in records if not math.isnan(r[1])), key=lambda record: record[1])


def _is_built_in(f: Any) -> bool:
    """Whether `f` is one of this package's problems, which its name and arrays describe in full."""
    f = f.target if isinstance(f, Imported) else f
    if not isinstance(f, Problem) or isinstance(f, Custom):
        return False
    parts = [part for part in vars(f).values() if isinstance(part, Problem)]
    return type(f).__module__.startswith("eda.") and all(map(_is_built_in, parts))
