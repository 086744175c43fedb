"""The learners' names, which the commands, the benchmark and the contract tests read."""

from typing import Any

import mnlearn
from mnlearn.common.checks import choice

DEFAULT = "bayes"
LEARNERS = {
    "bayes": "BayesianIsing",
    "stepwise": "StepwiseIsing",
    "l1": "L1Neighborhood",
    "elasso": "ELasso",
    "rise": "InteractionScreening",
    "chi2": "ChiSquare",
    "ce": "CrossEntropy",
    "jemp": "JEMP",
    "chow-liu": "ChowLiu",
}


def make_learner(name: str, **parameters: Any) -> Any:
    """Return a new learner by its ``--method`` name."""
    return getattr(mnlearn, LEARNERS[choice("method", name, LEARNERS)])().set_params(**parameters)
