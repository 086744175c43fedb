"""Whether recorded values came from the objective at hand."""

import math
import os
import statistics
import subprocess
import warnings
from collections import defaultdict
from itertools import compress
from typing import Any

import mnlearn
from eda.models.goals import Reading
from eda.problems.base import Custom, Problem
from eda.run.checkpoint.records import Contents, Record, as_arrays, parse_bits
from eda.run.domain import Domain
from eda.run.evaluation.objective import Failure, point_text
from eda.run.evaluation.programs import Program
from eda.run.evaluation.workers import Workers
from mnlearn.common.fingerprint import Fingerprint
from mnlearn.common.imported import Imported

PREFIX = "sha256:"  # tells a digest from a name that the user gave
ROUNDING = 1e-9  # the relative change in a value that reordered arithmetic can explain
# A recorded extreme is a lucky draw by up to four standard deviations, and their size is known
# only to a factor of two.
NOISE_WIDTHS = 8
NOISY_DRAWS = 10  # at one point, before its recorded value is disbelieved


class Identity:
    """What stands for an objective in a header: `name` if one is given, or else its digests."""

    def __init__(self, f: Any, name: str | None, record: str | os.PathLike[str]) -> None:
        self._fingerprint, self._external = None, False
        self.fields: dict[str, Any] = {"objective": str(name), "code": {}, "files": {}}
        if not name:
            self._fingerprint = found = Fingerprint(f, record, {Program: _as_program})
            self._external = "subprocess" in found.modules
            own = {f"eda-{mnlearn.__version__}": found.digest} if _is_built_in(f) else {}
            digests = PREFIX + found.digest, own | found.code, found.files
            self.fields = dict(zip(self.fields, digests, strict=True))

    def excuse_changes(self) -> None:
        """Note what the run itself changed in the objective, such as a count of its calls."""
        if self._fingerprint:
            self._fingerprint.excuse_changes()

    def confirm(
        self, contents: Contents, domain: Domain, workers: Workers, noisy: bool | None
    ) -> dict[str, Any]:
        """Refuse to resume another objective's checkpoint; return what its header should say."""
        header = contents.header
        if not header or self.matches(header):
            return {} if header and self._fingerprint else self.fields
        if not header["objective"].startswith(PREFIX) and not self._fingerprint:
            _refuse(contents, "its objective differs")
        self.check(contents, domain, workers, noisy)
        return self.fields

    def check(
        self, contents: Contents, domain: Domain, workers: Workers, noisy: bool | None
    ) -> None:
        """Refuse the values of changed code. Where the digests cannot tell, recheck some."""
        header = contents.header
        if header.get("objective") != self.fields["objective"]:
            ours, theirs = self.fields["code"], header.get("code", {})
            recipe = next((recipe for recipe in ours if recipe in theirs), None)
            if recipe and ours[recipe] != theirs[recipe]:
                part = "instance" if recipe.startswith("eda-") else "code"
                _refuse(contents, f"the objective's {part} has changed")
        recheck(contents, domain, workers, noisy)

    def matches(self, header: dict[str, Any]) -> bool:
        """Whether a header vouches for this objective, so that no value needs a recheck."""
        if self._external or header.get("objective") != self.fields["objective"]:
            return False
        # A file that appeared later is one that the objective writes.
        files = header.get("files", {}) if self._fingerprint else {}
        return bool(files.items() <= self.fields["files"].items())


def recheck(contents: Contents, domain: Domain, workers: Workers, noisy: bool | None) -> None:
    """Evaluate the points of the highest, lowest and median value again; refuse if they differ.

    If `noisy` is None, f is so if the file shows it, or if two new draws differ.
    """
    own, earlier = list(contents.records.values()), contents.earlier
    feasible = _by_value(own, domain) or _by_value(earlier, domain)
    evaluated: dict[str, list[float]] = defaultdict(list)
    doubts = [
        _recheck(contents, domain, workers, noisy, feasible, name, evaluated)
        for name in (workers.goals.names if workers.goals else [None])
    ]
    if any(doubts) and feasible:
        warnings.warn(
            f"the objective may have changed since {contents.path} was written; its values were "
            "kept, as those checked agree within the noise, which would hide a small change",
            stacklevel=7,
        )


def _recheck(
    contents: Contents,
    domain: Domain,
    workers: Workers,
    noisy: bool | None,
    records: list[Record],
    name: str | None,
    evaluated: dict[str, list[float]],
) -> bool:
    """Check the value, or the outcome `name`, and say whether it is noisy.

    `evaluated` keeps the new draws by point, for the other outcomes.
    """

    def number(value: float) -> float:
        return value.outcomes[name] if name and isinstance(value, Reading) else value

    feasible = [(bits, number(value)) for bits, value in records]
    noise = 0.0 if noisy is False else _noise(feasible)
    if noisy is None and feasible and not _agree(top := feasible[-1][1], [top + noise], 0.0):
        noisy = True
    for bits, value in dict(feasible[i] for i in (-1, 0, len(feasible) // 2) if feasible).items():
        draws: list[float] = []
        x = point_text(domain.show(parse_bits(bits)))
        claim = f"it has the {name or 'value'} {value} at {x}, but f now gives"
        while not (draws and _agree(value, draws, noise)):
            if noisy is None and len(draws) == 2:
                noisy = not _agree(draws[0], draws[1:], 0.0)
            if len(draws) >= {True: NOISY_DRAWS, None: 2, False: 1}[noisy]:
                _refuse(contents, f"{claim} {statistics.fmean(draws)}")
            if len(draws) == len(evaluated[bits]):
                ((_, (outcome,)),) = workers.map(iter([([0], parse_bits(bits)[None])]))
                if isinstance(outcome, Failure):
                    _refuse(contents, f"{claim} a failure ({outcome.cause})")
                else:
                    evaluated[bits].append(outcome)
            draws.append(number(evaluated[bits][len(draws)]))
    return bool(noisy)


def _agree(value: float, draws: list[float], noise: float) -> bool:
    if len(draws) == NOISY_DRAWS:
        noise = max(noise, statistics.stdev(draws))
    mean = statistics.fmean(draws)
    return math.isclose(mean, value, rel_tol=ROUNDING, abs_tol=NOISE_WIDTHS * noise)


def _refuse(contents: Contents, cause: str) -> None:
    """Raise, unless the file holds no value that could be stale."""
    if contents.in_order():
        name = contents.header.get("objective")
        raise contents.mismatch(
            f"{cause} (if its values still hold, pass objective_id={name!r} or --objective-id)"
        )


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


def _as_program(program: Program) -> list[Any]:
    """Know a program by its command, and like a function that starts one."""
    return [subprocess, program.command]
