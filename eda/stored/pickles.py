"""Open a pickle: public classes are today's, and private ones become inert `Retired` objects."""

import io
import os
from typing import IO, Any

import eda
import mnlearn.stored
from eda.algorithms import local_search
from eda.algorithms.base import Optimizer
from eda.run.result import Result, State
from eda.stored.rebuild import Retired, rebuild_optimizer, rebuild_result

STAMP = b"_eda_release"  # an attribute of every optimiser since 0.3.0; every result holds one
LOCAL_SEARCHES = ("HillClimbing", "Annealing", "OnePlusOne")


def load_pickle(path: str | os.PathLike[str]) -> Any:
    """Open a file of `pickle.dump` or `joblib.dump`, from this release or an earlier one.

    An earlier release's optimiser is rebuilt from its options and evaluations. It keeps its best
    point and `nfev`, but may go on to other points than that release would have chosen.

    Like any pickle, the file can run code: open only those that you trust.
    """
    return _Unpickler.read(path)


class _Unpickler(mnlearn.stored.Unpickler):
    """Reads old optimisers and results into today's classes, and rebuilds them once all is read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._content = file.read()
        self._filled: list[object] = []
        self._met_private = False
        super().__init__(io.BytesIO(self._content))

    def load(self) -> Any:
        if STAMP not in self._content:
            loaded = super().load()
            optimizers = [thing for thing in self._filled if isinstance(thing, Optimizer)]
            for optimizer in optimizers:
                rebuild_optimizer(optimizer)
            for result in (thing for thing in self._filled if isinstance(thing, Result)):
                rebuild_result(result)
            if optimizers or not self._met_private:  # or else a stand-in would be handed out
                return loaded
        return mnlearn.stored.Unpickler(io.BytesIO(self._content)).load()

    def upgraded(self, instance: object, state: Any) -> Any:
        self._filled.append(instance)
        return super().upgraded(instance, state)

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("builtins", "getattr"):
            return _attribute
        if module.partition(".")[0] != "eda" or module.startswith("eda.problems."):
            return super().find_class(module, name)
        for package in eda, eda.experiments:
            if name in vars(package)["__all__"]:
                return getattr(package, name)
        if (module, name) == ("eda.run.result", "State"):  # what a callback may have kept
            return State
        if name in LOCAL_SEARCHES:
            return getattr(local_search, name)
        self._met_private = True
        return Retired


def _attribute(owner: Any, name: str) -> Any:
    """Look up a pickled method. Those with which old optimisers held their next step are gone."""
    if isinstance(owner, Optimizer | Retired):
        return getattr(owner, name, Retired())
    return getattr(owner, name)
