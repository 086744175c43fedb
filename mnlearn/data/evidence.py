"""How much a table's rows say: their weights, their dependence and their selection."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats, Indices, Singles

WeightKind = Literal["counts", "sampling"]
# Two covariates, each with whether it enters by its levels or bends, and not as a mere line; or one
# that bends.
Product = tuple[tuple[Hashable, bool], ...]


class Selection(NamedTuple):
    """A sum of codes that the rows reach: each column counts as 1, in reverse as -1, or not.

    It is `strict` if it is the plain sum, no row falls short, and chance cannot explain that.
    """

    signs: tuple[int, ...]
    least: int
    names: tuple[Hashable, ...]
    strict: bool = False

    def __str__(self) -> str:
        if set(self.signs) == {1}:
            return f"a sum score of at least {self.least}"
        signed = zip(self.names, self.signs, strict=True)
        terms = [f"{name!r}{' reversed' * (sign < 0)}" for name, sign in signed if sign]
        return f"a sum of at least {self.least} over {', '.join(terms)}"

    @classmethod
    def plain(
        cls, least: int, names: tuple[Hashable, ...], strict: bool = True
    ) -> "Selection | None":
        """Return the selection for a sum score of `least`, which is none for 0."""
        return cls((1,) * len(names), least, names, strict) if least else None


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
        variance of its score, as may heavy rows beyond `size`; None for plain independent rows.
    inflation : the geometric mean of those, for dependence alone.
    echo : the like factor for products of three columns' chance correlations.
    selection, selection_found : the sum for which rows were kept, or None; and whether the table
        itself showed that.
    as_given : the covariates that are no numbered levels. A resample, which has lost its clusters,
        might take them for such.
    products : the covariates that bend or interact, which a resample takes over too.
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
    selection: Selection | None = None
    selection_found: bool = False
    as_given: frozenset[Hashable] = frozenset()
    products: tuple[Product, ...] = ()

    @property
    def min_sum(self) -> int:
        """The least sum score of a strict selection, or 0. Models stand for the rows before it."""
        return self.selection.least if self.selection and self.selection.strict else 0

    @property
    def interactions(self) -> list[str]:
        """The pairs of covariates that have products, as ``age × sex``."""
        pairs = (" × ".join(map(str, dict(each))) for each in self.products if len(each) > 1)
        return [*dict.fromkeys(pairs)]

    @property
    def effective_rows(self) -> float:
        """The number of independent, unweighted rows that say as much of a typical pair."""
        return self.size / self.inflation

    def relative_effects(self, first: Indices, second: Indices) -> Floats:
        """Return these pairs' design effects, as multiples of the typical one."""
        if self.effects is None:
            return np.ones(len(first))
        return self.effects[first, second].astype(float) / self.inflation

    def column_effects(self, columns: Indices | int) -> Floats:
        """Return how many rows tell as much of these columns as one independent row would.

        That is more than is typical for a column that stays as it was, such as a person's sex.
        """
        own = 1.0 if self.effects is None else self.effects[columns, columns]
        return np.maximum(own, np.full(np.shape(columns), self.inflation))

    def describe(self) -> list[str]:
        """Return a sentence for each correction; there is none for plain independent rows."""
        sentences = []
        if self.weights == "sampling":
            sentences.append(
                f"The weights were taken as sampling weights, under which the {self.rows:,.0f} "
                f"rows count as {self.size:,.0f} (Kish's effective sample size)."
            )
        if self.clusters is not None or self.block > 1:
            how = "a time series"
            if self.clusters is not None:
                named = f" of {self.cluster_name!r}" if self.cluster_name else ""
                how = f"{self.clusters.max() + 1:,} clusters{named}"
            sentences.append(
                f"The rows were taken as {how}, and the evidence on each pair was divided by its "
                f"design effect, typically {self.inflation:.1f}, which leaves about "
                f"{self.effective_rows:,.0f} effective rows."
            )
        if self.selection:
            seen = ", which the table itself suggests" * self.selection_found
            sentences.append(
                f"The fit was corrected for the selection of rows with {self.selection}{seen}."
            )
        return sentences


def numbered_clusters(labels: pd.Series) -> Indices:
    """Give the clusters numbers from 0. A row without a label is a cluster of its own."""
    numbers, known = pd.factorize(labels)
    alone = numbers < 0
    numbers[alone] = len(known) + np.arange(alone.sum())
    if not numbers.any():
        raise ValueError(
            "all rows are in one cluster; leave the clusters out, or if the rows are one person's "
            "in the order of time, give rows='series' (--rows series)"
        )
    return numbers
