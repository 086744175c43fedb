"""The check of a model, or of a fitted learner, against a table."""

from typing import Any

import numpy as np

from mnlearn.data.rows import encode_rows
from mnlearn.learners.base import NetworkLearner, model_of
from mnlearn.model import IsingModel
from mnlearn.model.check import ModelCheck, check_rows
from mnlearn.model.incomplete import checked_min_sum

__all__ = ["ModelCheck", "check_model"]


def check_model(
    model: IsingModel | NetworkLearner,
    table: Any,
    *,
    sample_weight: Any = None,
    min_sum: int | None = None,
    seed: Any = 0,
) -> ModelCheck:
    """Set the table's prevalences, correlations and sum scores beside the model's.

    Missing cells are drawn from the model, given the rest of their row. That is fair to a right
    model when they are missing at random, and hides a part of a wrong model's misfit. With
    `min_sum`, the table is compared with those of the model's rows that have so many ones. A
    fitted learner stands for its `model_`, and brings its own `min_sum`.
    """
    min_sum = getattr(model, "min_sum", None) if min_sum is None else min_sum
    model = model_of(model)
    data = encode_rows(table, model.names, model.levels, sample_weight)
    return check_rows(model, data, checked_min_sum(min_sum, data), np.random.default_rng(seed))
