"""The learners and families that a user lists: their labels, and fresh copies of them."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from sklearn.base import BaseEstimator, clone

from mnlearn.common.checks import listed
from mnlearn.common.imported import Imported
from mnlearn.learners.names import make_learner
from mnlearn.model import IsingModel

LONGEST_LABEL = 40  # characters that fit in a table's column or a legend


class Usual(tuple[str, ...]):
    """A default list of methods. Ordered columns get only those of them that take such columns."""


def suited(learners: Mapping[str, Any], what: str, binary: bool, usual: bool) -> list[str]:
    """Return the labels of the learners to fit to `what`; refuse one that was chosen in vain."""
    labels = []
    for label, learner in learners.items():
        if binary or getattr(learner, "takes_ordered", True) or learner.binarize is not None:
            labels.append(label)
        elif not usual:
            raise ValueError(
                f"{label} is for binary data, but {what} has variables of more than two levels; "
                "leave it out, and use the default, bayes"
            )
    return labels


def labelled(entries: Any, what: str) -> dict[str, Any]:
    """Return label -> entry from a mapping, or with labels made up for a list."""
    if isinstance(entries, Mapping):
        result = {str(label): entry for label, entry in entries.items()}
    else:
        result, seen = {}, Counter[str]()
        for entry in listed(entries):
            seen[label := _label(entry)] += 1
            result[label if seen[label] == 1 else f"{label} ({seen[label]})"] = entry
    if not result:
        raise ValueError(f"a benchmark needs at least one {what}")
    return result


def new_learner(entry: Any, seed: int) -> Any:
    """Return an unfitted estimator from a name, an instance, a class or a function."""
    entry = entry.target if isinstance(entry, Imported) else entry
    if isinstance(entry, str):
        learner = make_learner(entry)
    elif isinstance(entry, type) or (callable(entry) and not hasattr(entry, "fit")):
        learner = entry()
    else:
        learner = clone(entry, safe=False)
    if not hasattr(learner, "fit"):
        raise ValueError(f"{entry!r} is not a learner: it has no fit method")
    if getattr(learner, "random_state", 0) is None:
        learner.random_state = seed
    return learner


def new_model(entry: Callable[..., Any] | IsingModel, seed: int) -> IsingModel:
    """Return the true model of one repetition."""
    family = entry.target if isinstance(entry, Imported) else entry
    model = family(seed=seed) if callable(family) else family
    if not isinstance(model, IsingModel):
        raise ValueError(
            "a family must be a name, an IsingModel, or a function of `seed` that returns one, "
            f"but one gave a {type(model).__name__}"
        )
    return model


def _label(entry: Any) -> str:
    if isinstance(entry, str):
        return entry
    text = repr(entry).removesuffix("()") if isinstance(entry, BaseEstimator) else ""
    if 0 < len(text) <= LONGEST_LABEL:
        return text
    if isinstance(entry, IsingModel):
        return "model"
    return getattr(entry, "__name__", type(entry).__name__)
