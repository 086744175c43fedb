"""Covariates as centred columns of numbers, which enter every node's field."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.coding import typed_frame
from mnlearn.learners.covariate_shapes import FEW_LEVELS, MAX_TERMS, bends, numbers_levels
from mnlearn.learners.degenerate_columns import listed

RIDGE = 0.1  # what it takes from the effects of many small sites would look like edges
_DONORS = 5  # nearest rows, one of which fills a gap
_ALIKE = 0.999  # the share of a covariate's variance which, explained by others, makes it redundant

Terms = dict[str, tuple[Floats, float]]  # label -> the values, and their unit


@dataclass(frozen=True)
class Covariates:
    """One term for a number, and one for each level of a category.

    Attributes
    ----------
    values : (terms, m), each of weighted mean 0; a number also has variance 1.
    labels : ``age`` for a number, ``age below 40`` for a bend, ``site=north`` for a level.
    units : what 1 in `values` is in the user's units.
    as_given : the names of those whose numbers, if any, do not stand for levels.
    ridge : the prior precision of each term's effect.
    """

    values: Floats
    labels: list[str]
    units: Floats
    as_given: frozenset[Hashable] = frozenset()
    ridge: float = RIDGE

    @property
    def rank(self) -> int:
        """The number of independent terms, each of which costs the couplings a row's evidence."""
        return int(np.linalg.matrix_rank(self.values @ self.values.T)) if self.labels else 0


def encode_covariates(
    given: Any, X: Any, sample_weight: Any, data: BinaryData, clusters: pd.Series | None = None
) -> Covariates:
    """Check and code the covariates of the rows of `X`, of which `data` has those with weight."""
    m = len(data.spins)
    if given is None:
        return Covariates(np.empty((0, m)), [], np.empty(0))
    frame = beside(given, "covariates", X, sample_weight, data)
    if both := [name for name in frame if isinstance(name, str) and name in data.names]:
        raise ValueError(f"a covariate cannot also be a column of the table: {listed(both)}")
    coded: dict[Hashable, Terms] = {}
    as_given = data.evidence.as_given if data.evidence else frozenset()
    for name, column in sorted(frame.items(), key=lambda item: item[1].isna().sum()):
        if name not in as_given and not numbers_levels(column, data, clusters):
            as_given |= {name}
        own = _terms(name, column, data, numbered=name not in as_given)
        if own and (missing := column.isna().to_numpy()).any():
            others = [values for each in coded.values() for values, _ in each.values()]
            donors = _donors(own, missing, others[:MAX_TERMS], data, frame)
            own = {label: (values[donors], unit) for label, (values, unit) in own.items()}
            own[f"{name} is missing"] = 1.0 * missing, 1.0
        coded[name] = {
            label: (values - np.average(values, weights=data.weights), unit)
            for label, (values, unit) in own.items()
        }
    terms: Terms = {}
    constant, gapped, redundant = [], [], []
    for name, column in frame.items():
        own = coded[name]
        if own and terms and _explained(own, terms):
            redundant.append(name)
        terms |= own
        if len(terms) > MAX_TERMS:
            raise ValueError(
                f"the covariates have more than the limit of {MAX_TERMS} numbers and levels; "
                "leave some out, merge rare levels, take many sites as clusters (--cluster), or "
                "add 0.5 to whole numbers that are measurements"
            )
        if not own:
            constant.append(name)
        elif column.isna().any():
            gapped.append(f"{name!r} ({column.isna().sum():,})")
    if constant:
        _warn(f"constant covariates are left out: {listed(constant)}")
    if redundant:
        _warn(
            "covariates that follow from earlier ones do the network no harm, but share their "
            f"effects with those: {listed(redundant)}"
        )
    if gapped:
        _warn(
            "rows that lack a covariate are kept, and take its value from a row with like answers: "
            f"{listed(gapped, quote=False)}"
        )
    values = np.array([values for values, _ in terms.values()]).reshape(len(terms), m)
    units = np.array([unit for _, unit in terms.values()])
    return Covariates(values, list(terms), units, as_given)


def beside(given: Any, name: str, X: Any, sample_weight: Any, data: BinaryData) -> pd.DataFrame:
    """Return values that are given for each row of `X`, for the rows that `data` kept."""
    kept = np.ones(len(data.spins), bool)
    if np.ndim(sample_weight):
        kept = np.asarray(sample_weight, float) > 0
    rows = len(kept)
    if isinstance(given, str) or (isinstance(given, list | tuple) and len(given) != rows):
        raise ValueError(
            f"{name} must hold values for each of the {rows:,} rows, as the columns of a table "
            "do, and not the names of columns"
        )
    if not isinstance(given, dict) and np.ndim(given) not in (1, 2):
        raise ValueError(f"{name} must be a DataFrame, a Series, a dict of columns or an array")
    frame = pd.DataFrame(given).infer_objects()
    if len(frame) != rows:
        raise ValueError(f"{name} has {len(frame):,} rows, but the table has {rows:,}")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()]
        raise ValueError(f"{name} has more than one column named {listed(twice)}")
    labelled = isinstance(X, pd.DataFrame) and isinstance(given, pd.DataFrame | pd.Series)
    if labelled and not X.index.equals(frame.index) and X.index.isin(frame.index).all():
        raise ValueError(
            f"{name} has the table's row labels in another order; pass "
            f"{name}.loc[table.index] to match by label, or an array to match by position"
        )
    # Those of coded rows were typed with them, and a masked array tells its own gaps.
    raw = name == "covariates" and not isinstance(X, BinaryData) and not np.ma.isMaskedArray(given)
    return typed_frame(frame[kept]) if raw else frame[kept]


def _terms(name: Hashable, column: pd.Series, data: BinaryData, numbered: bool) -> Terms:
    """Return a covariate's terms with their units, or none if it is constant."""
    missing, weights = column.isna().to_numpy(), data.weights
    if column.nunique() < 2:
        return {}
    if numbered:
        indicators = {
            f"{name}={int(k)}": column.eq(k).to_numpy(bool, na_value=False)
            for k in sorted(column.dropna().unique())
        }
    elif pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        if np.isinf(numbers).any():
            raise ValueError(f"the covariate {name!r} holds an infinite value")
        seen = ~missing if weights is None else weights * ~missing
        shapes = {"": numbers} | bends(numbers, data)
        return {f"{name}{ending}": _scaled(own, seen) for ending, own in shapes.items()}
    else:
        codes, levels = pd.factorize(column.astype(str).mask(missing), sort=True)
        if len(levels) > np.clip(0.9 * len(column), FEW_LEVELS, MAX_TERMS):
            raise ValueError(
                f"the covariate {name!r} is not numeric, and has {len(levels):,} levels in "
                f"{len(column):,} rows, such as {listed(levels[[0, -1]])}; turn it into numbers, "
                "or merge its levels"
            )
        indicators = {f"{name}={level}": codes == k for k, level in enumerate(levels)}
    return {label: (1.0 * hits, 1.0) for label, hits in indicators.items()}


def _scaled(numbers: Floats, weights: Floats | Mask) -> tuple[Floats, float]:
    """Return standard scores, with 0 for a gap, and their unit."""
    centred = np.nan_to_num(numbers - np.average(np.nan_to_num(numbers), weights=weights))
    spread = float(np.sqrt(np.average(centred**2, weights=weights)))
    return centred / spread, spread


def _donors(
    own: Terms, missing: Mask, others: list[Floats], data: BinaryData, frame: pd.DataFrame
) -> Indices:
    """Return the row from which each takes its `own` terms, by predictive mean matching.

    Rows that were left at the mean would keep the covariate's confounding, and make false edges.
    So would a donor who answered far more or less, whose value is known better or worse.
    The draws follow the rows' cells, so that their order changes nothing.
    """
    from sklearn.linear_model import RidgeCV

    order = np.lexsort((pd.util.hash_pandas_object(frame, index=False), *data.spins.T))
    known, lacking = order[~missing[order]], order[missing[order]]
    seen, scores = data.spins != 0, data.scores()
    answered = (seen.sum(axis=1, keepdims=True) + 1) / (data.n + 1)
    scores = (scores - scores.sum(axis=0) / seen.sum(axis=0).clip(1)) * seen
    scores = np.column_stack([scores / answered, *others])
    values = np.column_stack([values for values, _ in own.values()])
    weights = (answered[:, 0] ** 2 * (1 if data.weights is None else data.weights))[known]
    fit = RidgeCV(np.geomspace(1, 1e4, 9)).fit(scores[known], values[known], weights)
    expected = np.c_[scores @ np.atleast_2d(fit.coef_).T, answered / 2]
    rng = np.random.default_rng(0)
    expected[order] += 1e-6 * rng.normal(size=expected.shape)  # or equal rows would share donors
    ranks = np.arange(1, min(_DONORS, len(known)) + 1)
    near = known[KDTree(expected[known]).query(expected[lacking], ranks)[1]]
    donors = np.arange(len(missing))
    donors[lacking] = rng.permuted(near, axis=1)[:, 0]
    return donors


def _explained(own: Terms, earlier: Terms) -> bool:
    """Whether the earlier terms are collinear with all of a covariate's own."""
    A, B = (np.array([values for values, _ in terms.values()]) for terms in (earlier, own))
    overlap = A @ B.T
    fitted = overlap * np.linalg.lstsq(A @ A.T, overlap, rcond=1e-10)[0]
    return bool(fitted.sum() > _ALIKE * (B**2).sum())


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)  # from the line that called fit
