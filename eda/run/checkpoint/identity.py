"""Whether recorded values came from the objective at hand."""

import math
import os
import statistics
import warnings
from collections import defaultdict
from itertools import compress
from typing import Any

from eda.problems.base import Custom, Problem
from eda.run.checkpoint.outline import PREFIX, outline
from eda.run.checkpoint.records import Contents, Record, as_arrays, parse_bits
from eda.run.domain import Domain
from eda.run.evaluation.objective import Failure, point_text
from eda.run.evaluation.programs import Program
from eda.run.evaluation.workers import Workers
from mnlearn.common.fingerprint import Fingerprint
from mnlearn.common.imported import Imported

ROUNDING = 1e-9  # the relative change in a value that reordered arithmetic can explain
# A recorded extreme is a lucky draw by up to four standard deviations, and their size is known
# only to a factor of two.
NOISE_WIDTHS = 8
NOISY_DRAWS = 10  # at one point, before its recorded value is disbelieved


class Identity:
    """What stands for an objective in a header: `name` if one is given, or else its digests."""

    def __init__(self, f: Any, name: str | None, record: str | os.PathLike[str]) -> None:
        self._built_in = _is_built_in(f)
        self._fingerprint = None if name else Fingerprint(f, record, {Program: _program_parts})
        self.fields: dict[str, Any] = {"objective": str(name or outline(f))}
        if self._fingerprint:
            self.fields |= {"values": self._fingerprint.digest, "files": self._fingerprint.files}

    def excuse_changes(self) -> None:
        """Note what the run itself changed in the objective, such as a count of its calls."""
        if self._fingerprint:
            self._fingerprint.excuse_changes()

    def confirm(
        self, contents: Contents, domain: Domain, workers: Workers, noisy: bool
    ) -> dict[str, Any]:
        """Refuse to resume another objective's checkpoint; return what its header should say."""
        header = contents.header
        if not header:
            return self.fields
        recorded, own = header["objective"], self.fields["objective"]
        named = not (recorded.startswith(PREFIX) or own.startswith(PREFIX))
        if recorded != own and contents.in_order() and (noisy or named):
            raise contents.mismatch(
                f"its objective differs (if not, pass objective_id={recorded!r})"
            )
        if not self.matches(header, noisy):
            recheck(contents, domain, workers, noisy)
        elif "values" in header:
            return {}
        return self.fields

    def matches(self, header: dict[str, Any], noisy: bool) -> bool:
        """Whether a header vouches for this objective, so that no value needs a recheck."""
        if header.get("objective") != self.fields["objective"]:
            return False
        if self._fingerprint is None:
            return True
        if "values" not in header:  # version 1
            return noisy or self._built_in
        # A file that appeared later is one that the objective writes.
        same_files = header["files"].items() <= self._fingerprint.files.items()
        return same_files and header["values"] == self._fingerprint.digest


def recheck(contents: Contents, domain: Domain, workers: Workers, noisy: bool) -> None:
    """Evaluate the points of the highest, lowest and median value again, and refuse if they differ.

    Digests that differ may only mean that a bug was fixed, or a comment added.
    """
    own, earlier = list(contents.records.values()), contents.earlier
    feasible = _by_value(own, domain) or _by_value(earlier, domain)
    noise = _noise(feasible) if noisy else 0.0
    for bits, value in dict(feasible[i] for i in (-1, 0, len(feasible) // 2) if feasible).items():
        draws: list[float] = []
        x = point_text(domain.show(parse_bits(bits)))
        while not (draws and _agree(value, draws, noise)):
            if len(draws) == (NOISY_DRAWS if noisy else 1):
                raise _differs(contents, x, value, statistics.fmean(draws))
            ((_, (outcome,)),) = workers.map(iter([([0], parse_bits(bits)[None])]))
            if isinstance(outcome, Failure):
                raise _differs(contents, x, value, f"a failure ({outcome.cause})")
            draws.append(outcome)
    if noisy and feasible:
        warnings.warn(
            f"the objective may have changed since {contents.path} was written; its values were "
            "kept, as those checked agree within the noise, which would hide a small change",
            stacklevel=6,
        )


def _agree(value: float, draws: list[float], noise: float) -> bool:
    if len(draws) == NOISY_DRAWS:
        noise = max(noise, statistics.stdev(draws))
    mean = statistics.fmean(draws)
    return math.isclose(mean, value, rel_tol=ROUNDING, abs_tol=NOISE_WIDTHS * noise)


def _differs(contents: Contents, x: str, value: float, now: float | str) -> ValueError:
    return contents.mismatch(f"it has the value {value} at {x}, but f now gives {now}")


def _by_value(records: list[Record], domain: Domain) -> list[Record]:
    """Sort the records that have a value, and whose points the objective may still be given."""
    if domain.space.constrained:
        records = list(compress(records, domain.admits(as_arrays(records, domain.n)[0])))
    return sorted((r for r in records if not math.isnan(r[1])), key=lambda record: record[1])


def _noise(records: list[Record]) -> float:
    """Return the standard deviation among the values of one point, or 0 if none was repeated."""
    values = defaultdict(list)
    for bits, value in records:
        values[bits].append(value)
    variances = [statistics.variance(draws) for draws in values.values() if len(draws) > 1]
    return math.sqrt(statistics.fmean(variances or [0]))


def _is_built_in(f: Any) -> bool:
    """Whether `f` is one of this package's problems, which its name and arrays describe in full."""
    f = f.target if isinstance(f, Imported) else f
    if not isinstance(f, Problem) or isinstance(f, Custom):
        return False
    parts = [part for part in vars(f).values() if isinstance(part, Problem)]
    return type(f).__module__.startswith("eda.") and all(map(_is_built_in, parts))


def _program_parts(program: Program) -> list[Any]:
    """Return what decides a program's values, which its time-out does not."""
    return [program._paths(), {k: v for k, v in vars(program).items() if k != "timeout"}]
