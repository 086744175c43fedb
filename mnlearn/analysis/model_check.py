"""The check of a model, or of a fitted learner, against a table."""

from typing import Any

import numpy as np

from mnlearn.data.weights import weighed
from mnlearn.learners.base import NetworkLearner, model_of
from mnlearn.model import IsingModel
from mnlearn.model.check import ModelCheck, check_rows
from mnlearn.model.incomplete import checked_min_sum


def check_model(
    model: IsingModel | NetworkLearner,
    table: Any,
    *,
    sample_weight: Any = None,
    weights_are: str | None = None,
    min_sum: int | None = None,
    seed: Any = 0,
) -> ModelCheck:
    """Set the table's prevalences, correlations and sum scores beside the model's.

    Missing cells are drawn from the model, given the rest of their row. That is fair to a right
    model when they are missing at random, and hides a part of a wrong model's misfit. With
    `min_sum`, the table is compared with those of the model's rows that reach that sum score. A
    fitted learner stands for its `model_`, and brings its own `min_sum`.
    """
    learner, model = model, model_of(model)
    if min_sum is None and isinstance(learner, NetworkLearner):
        min_sum = learner.evidence_.min_sum
    data = model.rows_of(table, sample_weight)
    data = weighed(data, weights_are or getattr(table, "weights_are", None))
    return check_rows(model, data, checked_min_sum(min_sum, data), np.random.default_rng(seed))
