"""Covariates as centred columns of numbers, which enter every node's field."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.carried import as_read
from mnlearn.data.coding import typed_frame
from mnlearn.data.evidence import Product, numbered_clusters
from mnlearn.learners.covariate_gaps import filled
from mnlearn.learners.covariate_misfit import Terms
from mnlearn.learners.covariate_products import multiplied, needed_products
from mnlearn.learners.covariate_shapes import (
    FEW_LEVELS,
    MAX_TERMS,
    Forms,
    are_plainly_levels,
    form_of,
    may_be_levels,
    needed_levels,
    shapes,
)
from mnlearn.learners.degenerate_columns import listed

RIDGE = 0.1  # what it takes from the effects of many small sites would look like edges
_ALIKE = 0.999  # the share of a covariate's variance which, explained by others, makes it redundant


@dataclass(frozen=True)
class Covariates:
    """One term for a number, and one for each level of a category.

    Attributes
    ----------
    values : (terms, m), each of weighted mean 0; a number also has variance 1.
    labels : ``age`` for a number, ``age below 40`` for a bend, ``site=north`` for a level,
        ``age × site=north`` for a product.
    units : what 1 in `values` is in the user's units.
    as_given : the names of those whose numbers, if any, do not stand for levels.
    ridge : the prior precision of each term's effect.
    products : the covariates that bend or interact.
    """

    values: Floats
    labels: list[str]
    units: Floats
    as_given: frozenset[Hashable] = frozenset()
    ridge: float = RIDGE
    products: tuple[Product, ...] = ()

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
    groups = None if clusters is None else numbered_clusters(clusters)
    whole = [name for name in frame if may_be_levels(frame[name])]
    if data.evidence:
        numbered, products = set(whole) - data.evidence.as_given, data.evidence.products
    else:
        numbered, products = {name for name in whole if are_plainly_levels(frame[name])}, ()
    raw = {n: own for n in frame if (own := _forms(n, frame[n], data, n in numbered))}
    forms = filled(raw, frame, data, products)
    sizes = {name: len(own[0]) for name, own in forms.items()}
    _check_size(sizes)
    doubtful = [] if data.evidence else [name for name in whole if name not in numbered]
    if doubtful and (more := needed_levels(frame[doubtful], forms, data, groups)):
        _check_size(sizes | {name: frame[name].nunique(dropna=False) for name in more})
        numbered |= more
        raw |= {name: _forms(name, frame[name], data, True) for name in more}
        forms = filled(raw, frame, data, products)
    _tell(forms, frame)
    rounds = 0 if data.evidence else 1 + frame.isna().to_numpy().any()  # better fills may show more
    for _ in range(rounds):
        if (needed := needed_products(forms, data, groups)) == products:
            break
        products = needed
        forms = filled(raw, frame, data, products)
    terms = {k: term for name in raw for k, term in form_of(name, forms, products).items()}
    terms |= multiplied(forms, products, data.weights)
    values = np.array([values for values, _ in terms.values()]).reshape(len(terms), m)
    units = np.array([unit for _, unit in terms.values()])
    return Covariates(values, list(terms), units, frozenset(frame) - numbered, products=products)


def beside(given: Any, name: str, X: Any, sample_weight: Any, data: BinaryData) -> pd.DataFrame:
    """Return values that are given for each row of `X`, for the rows that `data` kept."""
    kept = np.ones(len(data.spins), bool)
    if np.ndim(sample_weight):
        kept = np.asarray(as_read(sample_weight), float) > 0
    rows = len(kept)
    if isinstance(given, str) or (isinstance(given, list | tuple) and len(given) != rows):
        raise ValueError(
            f"{name} must hold values for each of the {rows:,} rows, as the columns of a table "
            "do, and not the names of columns"
        )
    if not isinstance(given, dict) and np.ndim(given) not in (1, 2):
        raise ValueError(f"{name} must be a DataFrame, a Series, a dict of columns or an array")
    frame = pd.DataFrame(as_read(given) if name == "clusters" else given).infer_objects()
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


def _check_size(terms: dict[Hashable, int]) -> None:
    if sum(terms.values()) > MAX_TERMS:
        most = max(terms, key=terms.__getitem__)
        raise ValueError(
            f"the covariates have more than the limit of {MAX_TERMS} numbers and levels, and "
            f"{most!r} has {terms[most]:,}; leave some out, merge rare levels, take many sites as "
            "clusters (--cluster), or add 0.5 to whole numbers that are measurements"
        )


def _tell(forms: Forms, frame: pd.DataFrame) -> None:
    """Name the covariates that are constant, redundant or gappy."""
    terms, redundant = Terms(), []
    for name in forms:
        own = forms[name][0]
        if terms and _explained(own, terms):
            redundant.append(name)
        terms |= own
    if constant := [name for name in frame if name not in forms]:
        _warn(f"constant covariates are left out: {listed(constant)}")
    if redundant:
        _warn(
            "covariates that follow from earlier ones do the network no harm, but share their "
            f"effects with those: {listed(redundant)}"
        )
    gaps = frame[[*forms]].isna().sum()
    if gapped := [f"{name!r} ({count:,})" for name, count in gaps.items() if count]:
        _warn(
            "rows that lack a covariate are kept, and take its value from a row with like answers: "
            f"{listed(gapped, quote=False)}"
        )


def _forms(name: Hashable, column: pd.Series, data: BinaryData, numbered: bool) -> list[Terms]:
    """Return the forms that a covariate may take, or none if it is constant."""
    if column.nunique() < 2:
        return []
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        if np.isinf(numbers).any():
            raise ValueError(f"the covariate {name!r} holds an infinite value")
        return shapes(name, numbers, data, numbered)
    codes, levels = pd.factorize(column.astype(str).mask(column.isna()), sort=True)
    if len(levels) > np.clip(0.9 * len(column), FEW_LEVELS, MAX_TERMS):
        raise ValueError(
            f"the covariate {name!r} is not numeric, and has {len(levels):,} levels in "
            f"{len(column):,} rows, such as {listed(levels[[0, -1]])}; turn it into numbers, "
            "or merge its levels"
        )
    return [{f"{name}={level}": (1.0 * (codes == k), 1.0) for k, level in enumerate(levels)}]


def _explained(own: Terms, earlier: Terms) -> bool:
    """Whether the earlier terms are collinear with all of a covariate's own."""
    A, B = (np.array([values for values, _ in terms.values()]) for terms in (earlier, own))
    overlap = A @ B.T
    fitted = overlap * np.linalg.lstsq(A @ A.T, overlap, rcond=1e-10)[0]
    return bool(fitted.sum() > _ALIKE * (B**2).sum())


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=5)  # from the line that called fit
