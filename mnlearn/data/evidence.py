"""How much a table's rows say: their weights, their dependence and their selection."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from mnlearn.common.types import Floats, Indices, Singles

WeightKind = Literal["counts", "sampling"]


class Subscale(NamedTuple):
    """A sum of codes that all rows reach: each column counts as 1, in reverse as -1, or not."""

    signs: tuple[int, ...]
    least: int
    names: tuple[Hashable, ...]

    def __str__(self) -> str:
        signed = zip(self.names, self.signs, strict=True)
        terms = [f"{name!r}{' reversed' * (sign < 0)}" for name, sign in signed if sign]
        return f"a sum of at least {self.least} over {', '.join(terms)}"


@dataclass(frozen=True, eq=False)
class Evidence:
    """What `mnlearn.learners.evidence.assess` found out about a table.

    Attributes
    ----------
    rows : the number of cases: the rows, or the sum of their counts.
    size : what they are worth if independent: `rows`, or Kish's size under sampling weights.
    weights : their kind, or None.
    clusters, cluster_name : each row's cluster, numbered from 0, and the column that gave them.
    block : so many neighbouring rows hold the serial dependence; 1 if they are no series.
    effects : (n, n) each pair's design effect, the factor by which dependence multiplies the
        variance of its score; None for independent rows.
    inflation : the typical one of those, their geometric mean.
    echo : the like factor for products of three columns' chance correlations.
    min_sum, min_sum_found : the least sum score for which a row was kept, or 0; and whether the
        table itself showed that.
    subscale : another sum for which the table shows that its rows were kept, or None.
    """

    rows: float
    size: float
    weights: WeightKind | None = None
    clusters: Indices | None = None
    cluster_name: str | None = None
    block: int = 1
    effects: Singles | None = None
    inflation: float = 1.0
    echo: float = 1.0
    min_sum: int = 0
    min_sum_found: bool = False
    subscale: Subscale | None = None

    @property
    def effective_rows(self) -> float:
        """The number of independent, unweighted rows that say as much of a typical pair."""
        return self.size / self.inflation

    def relative_effects(self, first: Indices, second: Indices) -> Floats:
        """Return these pairs' design effects, as multiples of the typical one."""
        if self.effects is None:
            return np.ones(len(first))
        return self.effects[first, second].astype(float) / self.inflation

    def describe(self) -> list[str]:
        """Return a sentence for each correction; there is none for plain independent rows."""
        sentences = []
        if self.weights == "sampling":
            sentences.append(
                f"The weights were taken as sampling weights, under which the {self.rows:,.0f} "
                f"rows count as {self.size:,.0f} (Kish's effective sample size)."
            )
        if self.effects is not None:
            how = "a time series"
            if self.clusters is not None:
                named = f" of {self.cluster_name!r}" if self.cluster_name else ""
                how = f"{self.clusters.max() + 1:,} clusters{named}"
            sentences.append(
                f"The rows were taken as {how}, and the evidence on each pair was divided by its "
                f"design effect, typically {self.inflation:.1f}, which leaves about "
                f"{self.effective_rows:,.0f} effective rows."
            )
        if self.min_sum:
            seen = ", as the table itself shows" * self.min_sum_found
            sentences.append(
                f"The fit was corrected for the selection of rows with a sum score of at least "
                f"{self.min_sum}{seen}."
            )
        if self.subscale:
            sentences.append(
                f"The fit was corrected for the selection of rows with {self.subscale}."
            )
        return sentences
