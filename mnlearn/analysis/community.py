"""Groups of nodes: found in a network, followed over resamples, and the bridges between them."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from mnlearn.analysis.modularity import partition
from mnlearn.analysis.node_measures import node_index
from mnlearn.analysis.standardising import standardised
from mnlearn.common.checks import real_number
from mnlearn.common.types import Floats, Indices
from mnlearn.common.wording import listing
from mnlearn.data import DataWarning
from mnlearn.learners.base import NetworkLearner, as_model
from mnlearn.model import IsingModel

BRIDGE_MEASURES = ("bridge_strength", "bridge_expected_influence")


@dataclass(frozen=True)
class CommunityStability:
    """How often the resamples repeat the communities of the whole sample.

    Each resample's communities are matched one to one with the sample's, for the most overlap.

    Attributes
    ----------
    nodes : node, community and stability, the share of resamples that put the node there.
    communities : community, size and jaccard, the mean overlap with its match over their union.
    counts : the share of resamples with each number of communities.
    together : for each two nodes, the share of resamples in which they share a community.
    """

    nodes: pd.DataFrame
    communities: pd.DataFrame
    counts: pd.Series
    together: pd.DataFrame


def communities(model: IsingModel | NetworkLearner, *, resolution: float = 1.0) -> pd.Series:
    """Return each node's community: 1 for the largest, and so on, and 0 if it has no edge.

    A `resolution` above 1 gives smaller communities. Nothing is random, and the order of the
    columns does not matter.

    >>> couplings = 0.4 * np.kron(np.eye(2), 1 - np.eye(3))
    >>> communities(IsingModel(couplings, names="abcdef")).to_dict()
    {'a': 1, 'b': 1, 'c': 1, 'd': 2, 'e': 2, 'f': 2}
    """
    model = standardised(as_model(model))
    resolution = real_number("resolution", resolution, positive=True)
    labels = partition(model.couplings, model.names, resolution)
    return pd.Series(labels, node_index(model.names), name="community")


def bridges(model: IsingModel | NetworkLearner, groups: Any = None) -> pd.DataFrame:
    """Return each node's group, and how strongly the node is tied to the other groups.

    bridge_strength : Σ |J| over its edges to other groups.
    bridge_expected_influence : Σ J over the same edges.

    `groups` maps names to groups, or groups to lists of names, or lists a group for each node. By
    default they are the `communities`. A node in no group gets NaN, and edges to it do not count.
    """
    model = standardised(as_model(model))
    members = communities(model) if groups is None else node_groups(groups, model.names)
    values = bridges_of(model.couplings, members)
    return members.to_frame("group").assign(**dict(zip(BRIDGE_MEASURES, values, strict=True)))


def node_groups(groups: Any, names: Sequence[Hashable]) -> pd.Series:
    """Return the group of each name, or NaN, from any of the forms that `bridges` takes."""
    if isinstance(groups, pd.DataFrame) and {"name", "group"} <= set(groups.columns):
        groups = groups.set_index("name")["group"]
    if isinstance(groups, Mapping | pd.Series):
        pairs = list(groups.items())
        if all(pd.api.types.is_list_like(listed) for _, listed in pairs):
            pairs = [(name, group) for group, listed in pairs for name in listed]
    elif np.ndim(groups) == 1 and len(groups) == len(names):
        pairs = list(zip(names, groups, strict=True))
    else:
        raise ValueError(
            f"groups must map names to groups, or list one for each of the {len(names):,} nodes"
        )
    known: dict[str, Any] = {}
    for name, group in pairs:
        if not pd.isna(group) and known.setdefault(str(name), group) != group:
            raise ValueError(f"groups puts {name!r} in both {known[str(name)]!r} and {group!r}")
    lacking = [name for name in names if str(name) not in known]
    if len(lacking) == len(names):
        raise ValueError(f"groups names none of the nodes, which are {listing(names)}")
    if lacking:
        message = f"nodes in no group are left out of the bridge measures: {listing(lacking)}"
        warnings.warn(message, DataWarning, stacklevel=3)
    return pd.Series([known.get(str(name)) for name in names], node_index(names), name="group")


def bridges_of(couplings: Floats, members: pd.Series) -> Floats:
    """Return a row for each of `BRIDGE_MEASURES`."""
    codes = pd.factorize(members)[0]
    crossing = couplings * ((codes[:, None] != codes) & (codes >= 0))
    return np.where(codes >= 0, [abs(crossing).sum(axis=1), crossing.sum(axis=1)], np.nan)


def bridge_draws(edges: sparse.csr_array, pairs: Indices, members: pd.Series) -> Floats:
    """Return (networks, `BRIDGE_MEASURES`, n) values, from a row of couplings for each network."""
    codes = pd.factorize(members)[0]
    ends = np.array(np.divmod(pairs, len(codes)))
    crossing = np.flatnonzero((codes[ends[0]] != codes[ends[1]]) & (codes[ends] >= 0).all(axis=0))
    positions = np.tile(crossing, 2), ends[:, crossing].ravel()
    touches = sparse.csr_array((np.ones(2 * len(crossing)), positions), (len(pairs), len(codes)))
    values = np.stack([(abs(edges) @ touches).toarray(), (edges @ touches).toarray()], axis=1)
    return np.where(codes >= 0, values, np.nan)


def community_stability(
    found: Indices, resampled: Indices, names: Sequence[Hashable]
) -> CommunityStability:
    """Hold the labels of the whole sample against a row of labels for each resample."""
    n, count = len(found), int(found.max())
    sizes = np.bincount(found)[1:]
    placed, jaccard, together = np.zeros(n), np.zeros(count), np.zeros((n, n), np.float32)
    for labels in resampled:
        overlap = np.zeros((count + 1, labels.max() + 1))
        np.add.at(overlap, (found, labels), 1)
        ours, theirs = linear_sum_assignment(overlap[1:, 1:], maximize=True)
        renamed = np.r_[0, np.full(labels.max(), -1)]
        renamed[theirs + 1] = ours + 1
        placed += renamed[labels] == found
        shared = overlap[ours + 1, theirs + 1]
        jaccard[ours] += shared / (sizes[ours] + overlap.sum(axis=0)[theirs + 1] - shared)
        together += (labels[:, None] == labels) & (labels > 0)
    total, index = len(resampled), node_index(names)
    np.fill_diagonal(together, total)
    counts = pd.Series(resampled.max(axis=1), name="communities").value_counts(normalize=True)
    return CommunityStability(
        pd.DataFrame({"node": index, "community": found, "stability": placed / total}),
        pd.DataFrame({"community": range(1, count + 1), "size": sizes, "jaccard": jaccard / total}),
        counts.sort_index().rename("share"),
        pd.DataFrame(together / total, index, index),
    )
