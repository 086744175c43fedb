"""What a fit and a study found, in the form that summaries and reports read."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, Literal

import pandas as pd

from mnlearn.analysis.community import CommunityStability
from mnlearn.analysis.comparison import Comparison
from mnlearn.analysis.node_measures import centrality
from mnlearn.analysis.stability import Bootstrap, CaseDropping
from mnlearn.analysis.standardising import standardised
from mnlearn.data import BinaryData
from mnlearn.learners.base import as_model
from mnlearn.model import IsingModel
from mnlearn.model.check import ModelCheck
from mnlearn.model.edges import edge_table

TO_BINARY = 4  # a weight for values coded 0/1 is this times the coupling for ±1
Refit = Literal["edges", "all pairs"] | None

_RINGED_NODES, _RINGED_CELLS = 64, 2**23  # beyond these, rings crowd out the names, or are slow
_LIBRARIES = ("mnlearn", "numpy", "scipy", "pandas", "scikit-learn", "numba")
_REMEDIES: dict[Refit, str] = {
    None: "Before you simulate or predict from model.json, refit it by likelihood with --refit, or "
    "with --refit --all-pairs if its edges are too few for that.",
    "edges": "Its edges are too few for that: add --all-pairs.",
    "all pairs": "No model of pairs came closer, so look for what pairs cannot express, such as "
    "subgroups or a few extreme rows.",
}


@dataclass(frozen=True)
class Fit:
    """A fitted `learner`, and the `model` that is saved, with its check.

    `title` names the table, `method` the learner, and `command` repeats the run.
    """

    title: str
    command: str
    method: str
    data: BinaryData
    learner: Any
    model: IsingModel
    check: ModelCheck
    refit: Refit = None
    covariates: Sequence[object] = ()

    @cached_property
    def network(self) -> IsingModel:
        """The network, which every picture and analysis shows."""
        return as_model(self.learner)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """Source, target, coupling and, if not binary, standardised; the strongest first."""
        edges = edge_table(self.learner.couplings_, self.data.names)
        if self.data.is_binary:
            return edges
        drawn = edge_table(standardised(self.network).couplings, self.data.names)
        drawn = drawn.rename(columns={"coupling": "standardised"})
        return joined(drawn, edges)[[*edges, "standardised"]]

    @property
    def drawn(self) -> str:
        """The column of `edges` that figures and centralities go by."""
        return "coupling" if self.data.is_binary else "standardised"

    @cached_property
    def rated_edges(self) -> pd.DataFrame:
        """The edges with their 0/1 weights, if binary, and with all that `pairs` knows of them."""
        edges = self.edges
        if self.data.is_binary:
            edges = edges.assign(weight=TO_BINARY * edges["coupling"])
        return edges if self.pairs is None else joined(edges, self.pairs)

    @property
    def pairs(self) -> pd.DataFrame | None:
        """The evidence on each pair, if the learner weighs it."""
        return getattr(self.learner, "pairs_", None)

    @property
    def pair_count(self) -> int:
        """The number of possible edges."""
        return self.data.n * (self.data.n - 1) // 2

    @cached_property
    def evidence(self) -> dict[str, int]:
        """The number of pairs in each class. A large network leaves the negligible unlisted."""
        if self.pairs is None:
            return {}
        found = self.pairs["evidence"].value_counts()
        counts = {kind: int(found.get(kind, 0)) for kind in ("present", "undecided", "absent")}
        unlisted = self.pair_count - len(self.pairs)
        return counts | ({"negligible": unlisted} if unlisted else {})

    @cached_property
    def near_misses(self) -> pd.DataFrame:
        """The undecided pairs that are no edge, the most probable first."""
        if self.pairs is None:
            return pd.DataFrame()
        pairs = joined(self.pairs.query("evidence == 'undecided'"), self.edges)
        return pairs[pairs["coupling"].isna()].drop(columns=[*self.edges.columns[2:], "evidence"])

    @property
    def rings(self) -> pd.Series | None:
        """Each node's predictability, if the picture has room for it and it is quick to find."""
        if self.edges.empty or self.data.n > _RINGED_NODES or self.data.spins.size > _RINGED_CELLS:
            return None
        return centrality(self.network, self.data)["predictability"]

    @cached_property
    def covariate_effects(self) -> pd.DataFrame | None:
        """Node, covariate and effect: the shift in the node's field for a unit or a level."""
        if not self.covariates or (wide := self.learner.covariate_effects_).empty:
            return None
        rows = [(node, *cell) for node, effects in wide.iterrows() for cell in effects.items()]
        return pd.DataFrame(rows, columns=["node", "covariate", "effect"])

    @property
    def misfit(self) -> bool:
        """Whether the model fails its check. With covariates, the check cannot tell."""
        return self.check.misfit and not self.covariates

    @property
    def verdict(self) -> str:
        """The model check in words, with the flags that remedy a misfit."""
        if self.covariates:
            return (
                "The model stands for rows at the covariates' means, and the table mixes all their "
                "values, so a difference between the two is no sign of misfit."
            )
        if self.model.misfit:
            return self.check.verdict
        tried = "all pairs" if self.model.origin.startswith("all pairs") else self.refit
        return replace(self.check, remedy=_REMEDIES[tried]).verdict

    @property
    def corrections(self) -> list[str]:
        """A sentence each on what was done about weights, dependent rows and selection."""
        return list(self.learner.evidence_.describe())

    @property
    def about_model(self) -> str:
        """Which model is saved and checked, in a sentence."""
        note = "" if self.model.is_network else "; all other results are the network's"
        return f"The joint model has {self.model.origin}{note}."

    @property
    def estimator(self) -> str:
        """The learner as a call."""
        given = self.learner.get_params()
        call = ", ".join(f"{k}={v!r}" for k, v in given.items() if v is not None and k != "n_jobs")
        return f"mnlearn.{type(self.learner).__name__}({call})"

    @property
    def method_summary(self) -> str:
        """The learner's first words about itself."""
        return " ".join((type(self.learner).__doc__ or "").partition("\n\n")[0].split())


@dataclass(frozen=True, eq=False)
class Analyses:
    """The resampling that follows a fit.

    `settings` holds the options as the report words them, and `sizes` the rows of each group of
    `comparison`.
    """

    settings: Mapping[str, Any]
    bootstrap: Bootstrap
    communities: CommunityStability
    case_dropping: CaseDropping | None
    comparison: Comparison | None
    sizes: Mapping[str, int]
    comparison_notices: Sequence[str]

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """A row for each node, in the table's order: its community and every measure."""
        measures = pd.concat([self.bootstrap.nodes, self.bootstrap.bridges])
        by_measure = measures.groupby("measure", sort=False)["estimate"]
        return self.communities.nodes.assign(**{k: v.to_numpy() for k, v in by_measure})

    @cached_property
    def members(self) -> pd.DataFrame:
        """The communities, each with a list of its nodes."""
        nodes, found = self.communities.nodes, self.communities.communities
        listed = [nodes["node"][nodes["community"] == k].tolist() for k in found["community"]]
        return found.assign(members=pd.Series(listed, dtype=object))

    @property
    def has_bridges(self) -> bool:
        """Whether there are groups of nodes for an edge to cross between."""
        return bool(self.settings["groups"]) or len(self.members) > 1

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Group, rows, edges and global_strength, for each group that was compared."""
        rows = []
        if self.comparison is not None:
            for label, size in self.sizes.items():
                sizes = abs(self.comparison.network(label))
                rows.append((label, size, (sizes > 0).sum() // 2, sizes.sum() / 2))
        return pd.DataFrame(rows, columns=["group", "rows", "edges", "global_strength"])


def joined(pairs: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """Return a table of pairs with the other columns of `more`."""
    ends = {"source": object, "target": object}  # an empty column has no type of its own
    return pairs.astype(ends).merge(more.astype(ends), how="left", on=list(ends))


def versions() -> str:
    """Name the releases on which the results depend."""
    libraries = ", ".join(f"{library} {version(library)}" for library in _LIBRARIES)
    return f"{libraries}, Python {platform.python_version()}"
