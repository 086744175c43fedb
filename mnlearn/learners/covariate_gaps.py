"""Gaps in covariates, filled by predictive mean matching.

Rows that were left at the mean would keep the covariate's confounding, and make false edges.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data import BinaryData
from mnlearn.data.evidence import Product
from mnlearn.data.thresholds import FEW
from mnlearn.learners.covariate_misfit import Terms
from mnlearn.learners.covariate_shapes import MAX_TERMS, Forms, centred, form_of

_DONORS = 5  # nearest rows, one of which fills a gap


def filled(
    raw: Forms, frame: pd.DataFrame, data: BinaryData, products: Collection[Product]
) -> Forms:
    """Return each covariate's centred forms, with its gaps filled and a term that marks them.

    Where two covariates interact, a donor is also alike in the other of the two.
    """
    pairs = [{*dict(each)} for each in products if len(each) > 1]
    forms, earlier = dict(raw), list[Floats]()
    for name in sorted(raw, key=lambda name: frame[name].isna().sum()):
        if (missing := frame[name].isna().to_numpy()).any():
            partners = [min(raw[other], key=len) for other in raw if {name, other} in pairs]
            alike = [values for own in partners for values, _ in own.values()]
            own = form_of(name, raw, products)
            donors = _donors(own, missing, earlier[:MAX_TERMS], alike, data, frame)
            mark = {f"{name} is missing": (1.0 * missing, 1.0)}
            forms[name] = [{k: (x[donors], u) for k, (x, u) in f.items()} | mark for f in raw[name]]
        forms[name] = [centred(own, data.weights) for own in forms[name]]
        earlier += [values for values, _ in form_of(name, forms, products).values()]
    return forms


def _donors(
    own: Terms,
    missing: Mask,
    others: list[Floats],
    alike: list[Floats],
    data: BinaryData,
    frame: pd.DataFrame,
) -> Indices:
    """Return the row from which each takes its `own` terms, predicted with the `others`.

    A donor has answered about as much, or its value would be known better or worse.
    The draws follow the rows' cells, so that their order changes nothing.
    """
    from sklearn.linear_model import RidgeCV

    order = np.lexsort((pd.util.hash_pandas_object(frame, index=False), *data.spins.T))
    known, lacking = order[~missing[order]], order[missing[order]]
    seen, scores = data.spins != 0, data.scores()
    answered = (seen.sum(axis=1, keepdims=True) + 1) / (data.n + 1)
    scores = (scores - scores.sum(axis=0) / seen.sum(axis=0).clip(1)) * seen
    scores /= answered
    scores = np.column_stack([scores, *others, *(scores * x[:, None] for x in alike[:FEW])])
    values = np.column_stack([values for values, _ in own.values()])
    weights = (answered[:, 0] ** 2 * (1 if data.weights is None else data.weights))[known]
    fit = RidgeCV(np.geomspace(1, 1e4, 9)).fit(scores[known], values[known], weights)
    expected = np.column_stack([scores @ np.atleast_2d(fit.coef_).T, answered / 2, *alike])
    rng = np.random.default_rng(0)
    blur = np.full(expected.shape[1], 1e-6)  # or equal rows would share donors
    if len(own) > 1 and np.isin(values[known], (0, 1)).all():
        # Many levels have few donors each, whose chance likeness must not pass for a prediction.
        blur[: len(own)] += values[known].std(axis=0) / np.sqrt(len(known))
    expected[order] += blur * rng.normal(size=expected.shape)
    ranks = np.arange(1, min(_DONORS, len(known)) + 1)
    near = known[KDTree(expected[known]).query(expected[lacking], ranks)[1]]
    donors = np.arange(len(missing))
    donors[lacking] = rng.permuted(near, axis=1)[:, 0]
    return donors
