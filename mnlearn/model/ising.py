"""The Ising model: its parameters, likelihoods, samples and conversions."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special

from mnlearn.common.checks import whole_number
from mnlearn.common.types import Counts, File, Floats, Indices, Spins
from mnlearn.data.rows import encode_rows
from mnlearn.data.weights import weighed
from mnlearn.model import conditionals, incomplete, model_file, partition
from mnlearn.model.edges import edge_list
from mnlearn.model.exports import Exports
from mnlearn.model.refit import maximise_likelihood
from mnlearn.model.sampling.draw import draw

OF_NETWORK = "the network's couplings"


class IsingModel(Exports):
    """The distribution p(x) ∝ exp(Σ_{i<j} J_ij x_i x_j + Σ_i h_i x_i) on spins x ∈ {−1, +1}ⁿ.

    A model never changes. Its methods take rows as 0/1, as ±1 or in the coding of `levels`, with
    NaN where a value is missing, and match a DataFrame's columns by name.

    Parameters
    ----------
    couplings : J, (n, n), dense or scipy.sparse; symmetric, with a zero diagonal.
    fields : h, (n,); zero by default.
    names : n different labels; by default a DataFrame's columns, or else 0 to n − 1.
    levels : for each variable, the values that stand for −1 and +1 in the user's table.
    network : the couplings that `edges`, figures and centralities show; by default J. A learner's
        model may need other couplings than its network's to reproduce the table.
    undecided : the edges of `network`, as positions (i, j), for which the evidence is short.
    origin : what J is, in words.

    Attributes
    ----------
    sparse_couplings : J as it is stored, a `scipy.sparse.csr_array`.
    """

    def __init__(
        self,
        couplings: Any,
        fields: ArrayLike | None = None,
        names: Iterable[Hashable] | None = None,
        *,
        levels: Iterable[tuple[object, ...]] | None = None,
        network: Any = None,
        undecided: Iterable[tuple[int, int]] = (),
        origin: str = OF_NETWORK,
    ) -> None:
        self.sparse_couplings = _checked_couplings(couplings)
        n = self.sparse_couplings.shape[0]
        self.fields = _checked_fields(np.zeros(n) if fields is None else fields, n)
        if names is None:
            names = couplings.columns if isinstance(couplings, pd.DataFrame) else range(n)
        self.names = _checked_names(names, n)
        self.levels = None if levels is None else _checked_levels(levels, n)
        self.network = self.sparse_couplings if network is None else _checked_couplings(network)
        if self.network.shape != (n, n):
            raise ValueError(f"network must be ({n}, {n}), but its shape is {self.network.shape}")
        self.undecided = frozenset((int(min(pair)), int(max(pair))) for pair in undecided)
        if self.undecided and (odd := self.undecided - {edge[:2] for edge in self.edges()}):
            raise ValueError(f"the undecided pair {min(odd)} is no edge of the network")
        self.origin = str(origin)

    @property
    def n(self) -> int:
        """The number of variables."""
        return len(self.fields)

    @cached_property
    def couplings(self) -> Floats:
        """J as a dense, read-only (n, n) array, built on first use."""
        dense = self.sparse_couplings.toarray()
        dense.flags.writeable = False
        return dense

    @property
    def is_network(self) -> bool:
        """Whether J is the network itself."""
        return not (self.network != self.sparse_couplings).nnz

    def __repr__(self) -> str:
        origin = "" if self.origin == OF_NETWORK else f"; it has {self.origin}"
        return f"<IsingModel: {self.n} variables, {self.network.nnz // 2} edges{origin}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {key: getattr(self, key) for key in ("levels", "network", "undecided", "origin")}
        return type(self), (self.sparse_couplings, self.fields, self.names), state

    def with_parameters(
        self, couplings: Any, fields: ArrayLike | None = None, origin: str = OF_NETWORK
    ) -> Self:
        """Return another distribution with the same variables and the same network."""
        kept = {key: getattr(self, key) for key in ("levels", "network", "undecided")}
        return type(self)(couplings, fields, self.names, origin=origin, **kept)

    def sample(
        self,
        m: int,
        sweeps: int | None = None,
        seed: Any = None,
        *,
        given: Mapping[Any, object] | None = None,
    ) -> Counts:
        """Return m independent rows of 0/1, in which the variables in `given` have those values.

        With `sweeps`, each row is a Gibbs chain after that many sweeps from a random start. By
        default the method and its length are chosen so that the rows follow the model, even a
        cold or multimodal one, with a `ConvergenceWarning` where that cannot be confirmed.
        """
        m = whole_number("the number of rows", m, least=0)
        if sweeps is not None:
            sweeps = whole_number("sweeps", sweeps, least=1)
        codes, couplings, fields = self._conditioned(given)
        rows = np.tile(codes, (m, 1))
        if len(fields):
            rows[:, codes < 0] = draw(couplings, fields, m, np.random.default_rng(seed), sweeps) > 0
        return rows

    def marginals(self, given: Mapping[Any, object] | None = None, seed: Any = 0) -> pd.DataFrame:
        """Return a row for each variable, with the probability of each code 0, 1 given some values.

        It is exact where at most 24 of the other variables are connected, and else sampled.
        """
        codes, couplings, fields = self._conditioned(given)
        chances = (codes[:, None] == np.arange(2)).astype(float)
        if len(fields):
            ones = conditionals.prevalences(couplings, fields, np.random.default_rng(seed))
            chances[codes < 0] = np.column_stack([1 - ones, ones])
        return pd.DataFrame(chances, pd.Index(list(self.names), name="name", tupleize_cols=False))

    def log_partition(self, seed: Any = 0) -> tuple[float, float]:
        """Return ln Z and its standard error, which is 0 where the result is exact.

        Parts of more than 24 connected variables are estimated by annealed importance sampling.
        """
        rng = np.random.default_rng(seed)
        return partition.log_partition(self.sparse_couplings, self.fields, rng)

    def log_likelihood(
        self, X: Any, sample_weight: ArrayLike | None = None, *, seed: Any = 0
    ) -> float:
        """Return the mean log probability of the rows, with missing cells summed out.

        It is exact up to 24 connected variables, and beyond has the error of `log_partition`.
        """
        data = encode_rows(X, self.names, self.levels, sample_weight)
        rng = np.random.default_rng(seed)
        rows = partition.log_marginals(self.sparse_couplings, self.fields, data.spins, rng)
        return float(np.average(rows, weights=data.weights))

    def pseudo_log_likelihood(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean over rows of Σ_i ln p(x_i | the row's other observed cells).

        The sum runs over the observed cells.
        """
        data = encode_rows(X, self.names, self.levels, sample_weight)
        totals = [
            special.log_expit(spins * self._log_odds(spins)).sum(axis=1, where=spins != 0)
            for spins in conditionals.blocks(data.spins)
        ]
        return float(np.average(np.concatenate(totals), weights=data.weights))

    def conditional_probabilities(self, X: Any) -> Any:
        """Return, for every cell, the probability of a 1 given its row's other observed cells.

        A DataFrame gives a DataFrame with the model's columns; anything else gives an array.
        """
        spins = encode_rows(X, self.names, self.levels).spins
        log_odds = np.concatenate([self._log_odds(block) for block in conditionals.blocks(spins)])
        return self._like(X, special.expit(log_odds))

    def impute(self, X: Any, *, random: bool = False, seed: Any = None) -> Any:
        """Return the rows as 0/1, each missing cell holding its more probable value.

        With `random`, a row's missing cells are drawn together from their conditional
        distribution, as multiple imputation needs.
        """
        spins = encode_rows(X, self.names, self.levels).spins
        rng = np.random.default_rng(seed)
        filled = [
            conditionals.complete(self.sparse_couplings, self.fields, block, rng)
            if random
            else np.where(block == 0, self._log_odds(block), block)
            for block in conditionals.blocks(spins)
        ]
        return self._like(X, (np.concatenate(filled) > 0).astype(np.int64))

    def refit(
        self,
        table: Any,
        all_pairs: bool = False,
        seed: Any = 0,
        *,
        sample_weight: ArrayLike | None = None,
        weights_are: str | None = None,
        min_sum: int | None = None,
    ) -> Self:
        """Return the model of greatest likelihood on the network's edges, or on all pairs.

        It reproduces the table's prevalences, and its correlations on those pairs. Parts of up to
        20 variables are solved exactly, and larger ones by sampling. Missing cells are summed out.
        `min_sum` says that rows with fewer ones were left out of the table.
        """
        data = encode_rows(table, self.names, self.levels, sample_weight)
        data = weighed(data, weights_are or getattr(table, "weights_are", None))
        least = incomplete.checked_min_sum(min_sum, data)
        edges = None if all_pairs else self.network
        couplings, fields = maximise_likelihood(edges, data, least, np.random.default_rng(seed))
        pairs = "all pairs" if all_pairs else "the network's edges"
        return self.with_parameters(couplings, fields, f"{pairs} fitted by likelihood")

    def to_binary(self) -> tuple[Floats, Floats]:
        """Return W and t of the same model on y ∈ {0, 1}ⁿ: Σ_{i<j} W_ij y_i y_j + Σ_i t_i y_i."""
        weights = (4 * self.sparse_couplings).toarray()
        return weights, 2 * self.fields - weights.sum(axis=1) / 2

    @classmethod
    def from_binary(
        cls, weights: Any, thresholds: ArrayLike, names: Iterable[Hashable] | None = None
    ) -> Self:
        """Return the model with these 0/1 parameters; the inverse of `to_binary`."""
        given = cls(weights, thresholds, names)
        couplings = given.sparse_couplings / 4
        return cls(couplings, given.fields / 2 + couplings.sum(axis=1), given.names)

    def save(self, path: File) -> None:
        """Write the model as versioned JSON. A failure leaves an earlier file whole."""
        model_file.save(
            path,
            names=self.names,
            levels=self.levels,
            fields=self.fields.tolist(),
            edges=edge_list(self.sparse_couplings),
            origin=self.origin,
            network=None if self.is_network else self.edges(),
            undecided=sorted(self.undecided),
        )

    @classmethod
    def load(cls, path: File) -> Self:
        """Read a file that `save` wrote."""
        return model_file.load(cls, path)

    def edges(self) -> list[tuple[int, int, float]]:
        """Return (i, j, coupling) for every edge of the network, by position, with i < j."""
        return edge_list(self.network)

    def _conditioned(
        self, given: Mapping[Any, object] | None
    ) -> tuple[Indices, sparse.csr_array, Floats]:
        """Return each variable's given code or -1, and the parameters of the model of the rest."""
        if given is None:
            return np.full(self.n, -1, np.int64), self.sparse_couplings, self.fields
        if not isinstance(given, Mapping | pd.Series):
            raise ValueError(f"given must map names to values, as in {{{self.names[0]!r}: 1}}")
        values = dict(given.items())
        if unknown := [name for name in values if name not in self.names]:
            raise ValueError(f"given names {unknown[0]!r}, which is no variable of the model")
        columns = pd.Index(list(self.names), tupleize_cols=False)
        row = pd.DataFrame([[values.get(name, np.nan) for name in self.names]], columns=columns)
        spins = encode_rows(row, self.names, self.levels).spins[0]
        free = np.flatnonzero(spins == 0)
        codes = np.where(spins == 0, -1, spins > 0).astype(np.int64)
        links = self.sparse_couplings[free]
        return codes, links[:, free], self.fields[free] + links @ spins

    def _log_odds(self, spins: Spins) -> Floats:
        return conditionals.log_odds(self.sparse_couplings, self.fields, spins)

    def _like(self, X: Any, values: NDArray) -> Any:
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(values, index=X.index, columns=list(self.names))
        return values


def _checked_couplings(couplings: Any) -> sparse.csr_array:
    given = couplings if sparse.issparse(couplings) else _numbers(couplings, "couplings")
    if given.ndim != 2 or given.shape[0] != given.shape[1] or given.shape[0] == 0:
        raise ValueError(f"couplings must be an (n, n) matrix, but their shape is {given.shape}")
    matrix = sparse.csr_array(given, dtype=float, copy=True)
    if not np.isfinite(matrix.data).all():
        raise ValueError("couplings must be finite")
    if matrix.diagonal().any():
        raise ValueError("couplings must have a zero diagonal")
    if abs(matrix - matrix.T).max() > 1e-6 * abs(matrix).max():
        raise ValueError("couplings must be symmetric; for a triangular J, pass J + J.T")
    matrix = sparse.csr_array(matrix / 2 + matrix.T / 2)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _checked_fields(fields: ArrayLike, n: int) -> Floats:
    vector = _numbers(fields, "fields").copy()
    if vector.shape != (n,):
        raise ValueError(f"fields must be {n} numbers, but their shape is {vector.shape}")
    if not np.isfinite(vector).all():
        raise ValueError("fields must be finite")
    vector.flags.writeable = False
    return vector


def _checked_names(names: Iterable[Hashable], n: int) -> tuple[Hashable, ...]:
    labels = tuple(map(_plain, names))
    if len(labels) != n:
        raise ValueError(f"there are {len(labels)} names for {n} variables")
    name, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise ValueError(f"names must differ, but {name!r} occurs {count} times")
    return labels


def _checked_levels(levels: Iterable[Any], n: int) -> tuple[tuple[object, object], ...]:
    pairs = [tuple(map(_plain, pair)) for pair in levels]
    if len(pairs) != n or any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"levels must be {n} pairs, one for each variable")
    return tuple((low, high) for low, high in pairs)


def _numbers(values: Any, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be an array of numbers") from None


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
