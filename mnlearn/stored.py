"""Pickles of earlier releases. No other module knows their names and states.

When a class or a function moves, enter it in `MOVED`. Enter a new attribute in `ADDED`, and for any
other change in `UPGRADES` a function that brings the old ones up to date. A pickle does not name
its release, so such a function tells an old state by its keys, and leaves today's as it is.
"""

import os
import pickle
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import IO, Any, ClassVar, Self

import networkx as nx
import pandas as pd
from joblib.numpy_pickle import NumpyUnpickler
from joblib.numpy_pickle_utils import _validate_fileobject_and_memmap as decompressed

from mnlearn.analysis.comparison import Comparison
from mnlearn.analysis.stability import Bootstrap
from mnlearn.data.evidence import Evidence, Selection, WeightKind
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.bayesian import BayesianIsing
from mnlearn.learners.bayesian.posterior import PairPosteriors
from mnlearn.learners.covariates import Covariates
from mnlearn.learners.elasso import ELasso
from mnlearn.model.choice import AVERAGED
from mnlearn.model.levels import varied

State = dict[str, Any]

# A package, a module or a name in one -> where it is today. The longest match counts.
MOVED = {
    # 0.1.0
    "mnlearn.analysis.stability.bootstrap": "mnlearn.analysis.bootstrap",
    "mnlearn.analysis.stability.case_dropping": "mnlearn.analysis.case_dropping",
    "mnlearn.graphs": "mnlearn.benchmark.families",
    "mnlearn.io.tables._Coding": "mnlearn.data.carried.Coding",
    "mnlearn.io.tables.read_table": "mnlearn.read_table",
    "mnlearn.support": "mnlearn.common",
    # 0.2.0
    "mnlearn._shared": "mnlearn.common",
    "mnlearn.analysis.model_check.ModelCheck": "mnlearn.model.check.ModelCheck",
    "mnlearn.analysis.nodes": "mnlearn.analysis.node_measures",
    "mnlearn.analysis.planning": "mnlearn.analysis.sample_size",
    "mnlearn.model.sampling.unmixed": "mnlearn.model.sampling.draw",
    "mnlearn.learners.bayesian.covariates": "mnlearn.learners.covariates",
    "mnlearn.learners.bayesian.posterior.Posterior": "mnlearn.stored._Parts",
}


class _Parts(tuple[Any, ...]):
    """The fields of a named tuple that no longer exists."""

    def __new__(cls, *parts: Any) -> Self:
        return super().__new__(cls, parts)


def _learner(state: State) -> None:
    if "_prevalences" in state and "_min_sum" not in state:  # fitted by 0.1.0
        state["_min_sum"] = 0
        state.setdefault("_full_prevalences", state["_prevalences"])  # what its `model_` aimed at
    if "_data" in state and "evidence_" not in state:  # all weights were counts
        data = state["_data"]
        kind: WeightKind | None = None if data.weights is None else "counts"
        selection = Selection.plain(state["_min_sum"], data.names)
        state["evidence_"] = Evidence(data.size, data.size, kind, selection=selection)
        state["_data"] = replace(data, weights_are=kind, evidence=state["evidence_"])
    graph = state.get("graph_", nx.Graph())
    if not any(notes for *_, notes in [*graph.nodes(data=True), *graph.edges(data=True)]):
        state.pop("graph_", None)  # it is built again, with weights


def _bayesian(state: State) -> None:
    if "rows" not in state and "_posterior" in state:  # 0.2.0 had other couplings, and one model
        *parts, couplings = state["_posterior"]
        state["_posterior"] = PairPosteriors(*parts)
        old = BayesianIsing()
        old.__dict__ = dict(state)
        if "couplings_" not in state:
            old.couplings_ = old._with_copies(old._matrix(couplings))
        if "model_" not in state and not old._covariates.labels:
            old._full_prevalences = old._completed_prevalences(search=True)
            old.model_ = NetworkLearner._joint_model(old, old._network())
        if "averaged_model_" not in state and not varied(old._data).all():  # then with no half row
            means = old.posterior_mean_
            fields = old._fields(means)[0]
            old.averaged_model_ = old._network().with_parameters(means, fields, AVERAGED)
        state.update(vars(old))


# Each serves its class's subclasses too, and changes the state in place.
UPGRADES: dict[type, Callable[[State], None]] = {NetworkLearner: _learner, BayesianIsing: _bayesian}
# What an old object gets for an attribute that it lacks.
ADDED: dict[type, State] = {
    BayesianIsing: {"rows": "auto"},
    Covariates: {"ridge": 0.5},
    ELasso: {"min_sum": None},
    Bootstrap: {"statistics": pd.DataFrame(), "_draws": None},
    Comparison: {name: pd.DataFrame() for name in ("nodes", "intervals", "pairwise", "couplings")},
}


class MissingCode(ImportError):
    """A pickle names a class or a function that cannot be imported."""


class Unpickler(NumpyUnpickler):
    """Read what `pickle` or joblib wrote, with today's names and states.

    joblib's reader is the standard library's own in Python, in which a state can be changed before
    its object gets it. A subclass may extend `find_class` and `upgraded`.
    """

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__("", file, ensure_native_byte_order=True)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Any:
        """Return the object in a file, which may be compressed."""
        name = os.fspath(path)
        with open(name, "rb") as file, decompressed(file, name, None) as (stream, _):
            try:
                return cls(stream).load()
            except MissingCode as error:
                raise ValueError(
                    f"{name} needs {error}, which is not here; define or install it, or open "
                    "the file with the release that wrote it"
                ) from error
            except MemoryError:
                raise
            except Exception as error:  # damage shows as almost any exception
                raise ValueError(f"{name} is damaged, or is no pickle") from error

    def find_class(self, module: str, name: str) -> Any:
        """Return what a pickle means by this class or function."""
        if moved := MOVED.get(f"{module}.{name}"):
            module, _, name = moved.rpartition(".")
        elif matches := [old for old in MOVED if f"{module}.".startswith(f"{old}.")]:
            old = max(matches, key=len)
            module = MOVED[old] + module.removeprefix(old)
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError) as error:
            if not module.replace(".", "_").isidentifier():  # text that began like a pickle
                raise
            raise MissingCode(f"{module}.{name}") from error

    def upgraded(self, instance: object, state: Any) -> Any:
        """Return the state that `instance` should get in place of the stored one."""
        if isinstance(instance, Bootstrap) and isinstance(state, tuple):  # 0.2.0 used slots
            state = state[0] | state[1]
        if isinstance(state, dict):  # a user's subclass may have a state of its own kind
            for kind in reversed(type(instance).__mro__):
                if kind in UPGRADES:
                    UPGRADES[kind](state)
                if kind in ADDED:
                    state = deepcopy(ADDED[kind]) | state
        return state

    def load_build(self) -> None:
        """Give the object on the stack its state."""
        self.stack[-1] = self.upgraded(*self.stack[-2:])
        super().load_build()

    dispatch: ClassVar = NumpyUnpickler.dispatch | {pickle.BUILD[0]: load_build}


def load_pickle(path: str | os.PathLike[str]) -> Any:
    """Open a file of `pickle.dump` or `joblib.dump`, from this release or an earlier one.

    Learners, models, tables and results of analyses become today's objects, also within lists,
    dicts and pipelines. A pickle can run any code, so open only files that you trust.
    """
    return Unpickler.read(path)
