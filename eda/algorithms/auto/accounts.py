"""What each part of the default optimiser has been given, and what it has returned."""

from collections.abc import Collection
from dataclasses import dataclass, field

from eda.models.archive import Archive

OVERDUE = 4  # rounds of the pending points, after which a part goes on without a lost one


@dataclass
class Account:
    """A part's recent records and evaluations, as a Gamma-Poisson estimate of their ratio."""

    prior_records: float
    prior_evaluations: float
    records: float = 0.0
    evaluations: float = 0.0
    spent: int = 0  # in the whole run

    @property
    def promise(self) -> float:
        """The records expected of the next evaluation."""
        return self.under(self.prior_records, self.prior_evaluations)

    def under(self, records: float, evaluations: float) -> float:
        """Return the promise under another prior."""
        return (records + self.records) / (evaluations + self.evaluations)

    def charge(self, *, record: bool) -> None:
        """Count one evaluation."""
        self.spent += 1
        self.evaluations += 1
        self.records += record

    def fade(self, factor: float) -> None:
        """Let the past count for less."""
        self.records *= factor
        self.evaluations *= factor


@dataclass
class PendingPoints:
    """The points whose values a part needs before it can go on, handed out in pieces."""

    points: list[int] = field(default_factory=list)
    _handed_out: int = 0
    _archive_size: int = 0  # when the last piece went out

    @property
    def open(self) -> bool:
        """Whether some of the points have yet to be handed out."""
        return self._handed_out < len(self.points)

    def take(self, count: int | None, archive: Archive, pending: Collection[int]) -> list[int]:
        """Return up to `count` more of the points, leaving out the known and the pending."""
        taken: list[int] = []
        while self.open and len(taken) != count:
            point = self.points[self._handed_out]
            self._handed_out, self._archive_size = self._handed_out + 1, len(archive)
            if point not in archive.values and point not in pending:
                taken.append(point)
        return taken

    def awaited(self, archive: Archive, pending: Collection[int]) -> bool:
        """Whether some of the points are still being evaluated."""
        overdue = len(archive) - self._archive_size > OVERDUE * len(pending)
        return not overdue and any(point in pending for point in self.points)
