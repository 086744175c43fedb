"""The constructor's arguments of an optimiser of 0.1.0 or 0.2.0, read from its attributes."""

from operator import attrgetter
from typing import Any

import networkx as nx
import numpy as np

_POPULATION = {"population": "_size"}
_SELECTION = _POPULATION | {"selected": "_select.fraction", "selection": "_select.policy"}
_SHARED = _SELECTION | {"elitism": "_elitism"}
_NETWORK = _SHARED | {"max_parents": "_rules.max_parents", "score": "_rules.score"}

# For each class, where it kept each option. One that a release lacked takes today's default.
KEPT_AS: dict[str, dict[str, str]] = {
    **{kind: {} for kind in ("Optimizer", "HillClimbing", "Annealing", "OnePlusOne")},
    **dict.fromkeys(["Generational", "UMDA", "MIMIC", "COMIT", "BMDA", "ECGA", "FDA"], _SHARED),
    "Auto": {"noisy": "noisy", "parallel": "parallel"},
    "TrustRegion": {"parallel": "parallel"},
    "GOMEA": {"parallel": "_pyramid.parallel"},
    "PBIL": _POPULATION
    | {
        "selected": "_select.fraction",
        "learning_rate": "_rate",
        "mutation": "_mutation",
        "mutation_shift": "_shift",
    },
    "SGA": _POPULATION | {"learning_rate": "_rate"},
    "BOA": _NETWORK | {"search": "_search", "engine": "_engine"},
    "L1BOA": _NETWORK | {"alpha": "_alpha"},
    "HBOA": _SELECTION | {"window": "_window"},
    "MNEDA": _SHARED
    | {"threshold": "_threshold", "max_degree": "_max_degree", "sweeps": "_sweeps"},
    "DEUM": _SELECTION
    | {"temperature": "_select.temperature", "fitness": "_transform", "cooling": "_cooling"},
}


def options_of(kind: str, old: Any) -> dict[str, Any]:
    """Return the options for the class named `kind`."""
    options = {
        option: attrgetter(place)(old)
        for option, place in KEPT_AS[kind].items()
        if hasattr(old, place.partition(".")[0])
    }
    if kind == "BOA":
        options["prior_edges"] = np.argwhere(old._rules.required).tolist()
    elif kind == "FDA":
        families = [(*parents, bit) for bit, parents in enumerate(old._structure)]
        ancestry = nx.DiGraph((i, family[-1]) for family in families for i in family[:-1])
        ancestry.add_nodes_from(range(old.n))
        options["factors"] = [families[bit] for bit in nx.topological_sort(ancestry)]
    elif kind == "DEUM":
        options["structure"] = _structure(old)
    return options


def _structure(old: Any) -> Any:
    if old._learner is not None:
        return old._learner
    if old._probed and old._probes._bit < old.n - 1:
        return "probes"
    return nx.from_numpy_array(old._adjacency, edge_attr=None)  # finished probes are not repeated
