"""The Ising model: its parameters, likelihoods, samples and conversions."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from mnlearn.common.checks import choice, whole_number
from mnlearn.common.types import Counts, File, Floats, Indices, Spins
from mnlearn.data import BinaryData
from mnlearn.data.carried import as_codes, clusters_of
from mnlearn.data.coding import coded_frame
from mnlearn.data.rows import encode_rows
from mnlearn.data.variables import spins_of
from mnlearn.data.weights import weighed
from mnlearn.model import arguments, conditionals, incomplete, model_file, partition
from mnlearn.model.edges import edge_list
from mnlearn.model.exports import Exports
from mnlearn.model.given import given_codes
from mnlearn.model.levels import codes, scales_of, shifted, sizes_of
from mnlearn.model.refit import maximise_likelihood
from mnlearn.model.sampling.draw import draw

OF_NETWORK = "the network's couplings"
_KEPT = "levels", "continuous", "scales", "network", "undecided"  # when the parameters change


class IsingModel(Exports):
    """The distribution p(x) ∝ exp(Σ_{i<j} J_ij s_i s_j + Σ_i h_i(x_i)) on ordered variables.

    The scores s space a variable's levels evenly from −1 to 1. With two levels they are spins, and
    h_i(x_i) is h_i s_i. A model never changes. Its methods take rows as codes 0, 1, …, as spins or
    in the coding of `levels`, with NaN where a value is missing, and match a DataFrame's columns
    by name.

    Parameters
    ----------
    couplings : J, (n, n), dense or scipy.sparse; symmetric, with a zero diagonal.
    fields : for each variable, a number h_i or a field for each level; zero by default.
    names : n different labels; by default a DataFrame's columns, or else 0 to n − 1.
    levels : for each variable, its values in the user's table, from low to high.
    continuous : the positions of the variables whose `levels` are the upper ends of intervals.
    scales : (n,) factors that make edges comparable, as J_ij · scale_i · scale_j; by default the
        standard deviation of each variable's scores if its levels were equally likely.
    network : the couplings that `edges`, figures and centralities show; by default J. A learner's
        model may need other couplings than its network's to reproduce the table.
    undecided : the edges of `network`, as positions (i, j), for which the evidence is short.
    origin : what J is, in words.
    misfit : how the distribution fails the table that it was fitted to. A model with one shows its
        network, but is not sampled or exported until `approximate` accepts that.

    Attributes
    ----------
    sparse_couplings : J as it is stored, a `scipy.sparse.csr_array`.
    fields : (n,) in a binary model, and else (n, most levels), with −inf past a variable's last.
    sizes : each variable's number of levels.
    """

    def __init__(
        self,
        couplings: Any,
        fields: Any = None,
        names: Iterable[Hashable] | None = None,
        *,
        levels: Iterable[tuple[object, ...]] | None = None,
        continuous: Iterable[int] = (),
        scales: ArrayLike | None = None,
        network: Any = None,
        undecided: Iterable[tuple[int, int]] = (),
        origin: str = OF_NETWORK,
        misfit: str = "",
    ) -> None:
        self.sparse_couplings = arguments.couplings(couplings)
        n = self.sparse_couplings.shape[0]
        if names is None:
            names = couplings.columns if isinstance(couplings, pd.DataFrame) else range(n)
        self.names = arguments.names(names, n)
        self.levels = None if levels is None else arguments.levels(levels, n)
        self.fields = arguments.fields(fields, n, self.levels)
        self.sizes = sizes_of(self.fields)
        if self.levels is None and not self.is_binary:
            self.levels = tuple(tuple(range(size)) for size in self.sizes)
        self.continuous = arguments.positions(continuous, n)
        self.scales = arguments.scales(scales, self.sizes)
        self.network = self.sparse_couplings if network is None else arguments.couplings(network)
        if self.network.shape != (n, n):
            raise ValueError(f"network must be ({n}, {n}), but its shape is {self.network.shape}")
        self.undecided = frozenset((int(min(pair)), int(max(pair))) for pair in undecided)
        if self.undecided and (odd := self.undecided - {edge[:2] for edge in self.edges()}):
            raise ValueError(f"the undecided pair {min(odd)} is no edge of the network")
        self.origin, self.misfit = str(origin), str(misfit)

    @classmethod
    def on(
        cls, data: BinaryData, couplings: Any, undecided: Iterable[tuple[int, int]] = ()
    ) -> Self:
        """Return a network on the variables of a table, without fields."""
        kept: dict[str, Any] = {"levels": data.levels, "continuous": data.continuous}
        kept |= {"scales": scales_of(data), "network": couplings, "undecided": undecided}
        return cls(couplings, None, data.names, **kept)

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
        origin += ", and does not reproduce its table" * bool(self.misfit)
        return f"<IsingModel: {self.n} variables, {self.network.nnz // 2} edges{origin}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {key: getattr(self, key) for key in (*_KEPT, "origin", "misfit")}
        return type(self), (self.sparse_couplings, self.fields, self.names), state

    def with_parameters(self, couplings: Any, fields: Any = None, origin: str = OF_NETWORK) -> Self:
        """Return another distribution with the same variables and the same network."""
        kept = {key: getattr(self, key) for key in _KEPT}
        return type(self)(couplings, fields, self.names, origin=origin, **kept)

    def approximate(self) -> Self:
        """Return the same distribution without its `misfit`, to be used as it is."""
        if not self.misfit:
            return self
        return self.with_parameters(self.sparse_couplings, self.fields, self.origin)

    def rows_of(self, X: Any, sample_weight: ArrayLike | None = None) -> BinaryData:
        """Return the rows in the model's order of columns, and in its coding."""
        return encode_rows(X, self.names, self.levels, sample_weight, self.continuous)

    def coded(self, X: Any, given_as: Literal["codes", "values"]) -> pd.DataFrame:
        """Return rows of codes, or of the values of `levels`, as codes that leave no doubt."""
        choice("given_as", given_as, ("codes", "values"))
        data = encode_rows(X, self.names, self.levels, None, self.continuous, given_as)
        return self._frame(X, data)

    def sample(
        self,
        m: int,
        sweeps: int | None = None,
        seed: Any = None,
        *,
        given: Mapping[Any, object] | None = None,
        given_as: str | None = None,
    ) -> Counts:
        """Return m independent rows of codes, in which the variables in `given` have those values.

        With `sweeps`, each row is a Gibbs chain after that many sweeps from a random start. By
        default the method and its length are chosen so that the rows follow the model, even a
        cold or multimodal one, with a `ConvergenceWarning` where that cannot be confirmed.
        """
        m = whole_number("the number of rows", m, least=0)
        if sweeps is not None:
            sweeps = whole_number("sweeps", sweeps, least=1)
        known, couplings, fields = self._conditioned(given, given_as)
        rows = np.tile(known, (m, 1))
        if len(fields):
            spins = draw(couplings, fields, m, np.random.default_rng(seed), sweeps)
            rows[:, known < 0] = codes(spins)
        return as_codes(rows, self.levels)

    def marginals(
        self,
        given: Mapping[Any, object] | None = None,
        seed: Any = 0,
        *,
        given_as: str | None = None,
    ) -> pd.DataFrame:
        """Return a row for each variable, with the probability of each code given some values.

        It is exact where connected variables have at most 2²⁴ states or a thin graph, such as a
        tree, and else sampled. `given` holds codes or values of `levels`. Where those overlap,
        `given_as` says "codes" or "values"; a model that was fitted on codes, as `read_table`
        gives them, assumes codes.
        """
        known, couplings, fields = self._conditioned(given, given_as)
        chances = (known[:, None] == np.arange(self.sizes.max())).astype(float)
        if len(fields):
            rng = np.random.default_rng(seed)
            chances[known < 0] = conditionals.marginals(couplings, fields, rng)
        return pd.DataFrame(chances, pd.Index(list(self.names), name="name", tupleize_cols=False))

    def log_partition(self, seed: Any = 0) -> tuple[float, float]:
        """Return ln Z and its standard error, which is 0 where the result is exact.

        Connected parts of more than 2²⁴ states are estimated by annealed importance sampling,
        unless their graph is thin.
        """
        rng = np.random.default_rng(seed)
        return partition.log_partition(self.sparse_couplings, self.fields, rng)

    def log_likelihood(
        self, X: Any, sample_weight: ArrayLike | None = None, *, seed: Any = 0
    ) -> float:
        """Return the mean log probability of the rows, with missing cells summed out.

        It is exact where `log_partition` is, and else has its error.
        """
        data = self.rows_of(X, sample_weight)
        rng = np.random.default_rng(seed)
        rows = partition.log_marginals(self.sparse_couplings, self.fields, data.spins, rng)
        return float(np.average(rows, weights=data.weights))

    def pseudo_log_likelihood(self, X: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean over rows of Σ_i ln p(x_i | the row's other observed cells).

        The sum runs over the observed cells.
        """
        data = self.rows_of(X, sample_weight)
        totals = [
            np.take_along_axis(logs, codes(spins)[None], 0)[0].sum(axis=1, where=spins != 0)
            for spins, logs in self._log_chances(data.spins)
        ]
        return float(np.average(np.concatenate(totals), weights=data.weights))

    def conditional_probabilities(self, X: Any) -> Any:
        """Return, for every cell, the probability of a 1 given its row's other observed cells.

        A DataFrame gives a DataFrame with the model's columns; anything else gives an array. An
        ordered model gives every code's probability: in columns (name, code), or on a third axis.
        """
        logs = [logs for _, logs in self._log_chances(self.rows_of(X).spins)]
        chances = np.exp(np.concatenate(logs, axis=1)).transpose(1, 2, 0)
        if not isinstance(X, pd.DataFrame):
            return chances[:, :, 1].copy() if self.is_binary else chances
        if self.is_binary:
            return pd.DataFrame(chances[:, :, 1], X.index, list(self.names))
        nodes, steps = np.nonzero(np.isfinite(self.fields))
        columns = [[self.names[node] for node in nodes], steps]
        labels = pd.MultiIndex.from_arrays(columns, names=["name", "code"])
        return pd.DataFrame(chances[:, nodes, steps], X.index, labels)

    def impute(self, X: Any, *, random: bool = False, seed: Any = None) -> Any:
        """Return the rows as codes, each missing cell holding its most probable value.

        With `random`, a row's missing cells are drawn together from their conditional
        distribution, as multiple imputation needs.
        """
        data, rng = self.rows_of(X), np.random.default_rng(seed)
        if random:
            filled = [
                conditionals.complete(self.sparse_couplings, self.fields, block, rng)
                for block in conditionals.blocks(data.spins)
            ]
        else:
            filled = [
                np.where(block == 0, spins_of(logs.argmax(axis=0)), block)
                for block, logs in self._log_chances(data.spins)
            ]
        spins = np.concatenate(filled)
        if isinstance(X, pd.DataFrame):
            return self._frame(X, replace(data, spins=spins)).astype(np.int64)
        return as_codes(codes(spins).astype(np.int64), self.levels)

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

        It reproduces the table's marginals, and its correlations on those pairs. Parts of up to
        2²⁰ states are solved exactly, as most thin ones are, and others by sampling. Missing cells
        are summed out. `min_sum` says that rows with a lower sum score were left out of the table.
        """
        data = self.rows_of(table, sample_weight)
        data = weighed(data, weights_are or getattr(table, "weights_are", None))
        least = incomplete.checked_min_sum(min_sum, data)
        edges = None if all_pairs else self.network
        rng = np.random.default_rng(seed)
        couplings, fields = maximise_likelihood(edges, self.sparse_couplings, data, least, rng)
        pairs = "all pairs" if all_pairs else "the network's edges"
        fitted = self.with_parameters(couplings, fields, f"{pairs} fitted by likelihood")
        if self.network is self.sparse_couplings and not self.undecided:  # it was given no network
            fitted.network = fitted.sparse_couplings
        return fitted

    def to_binary(self) -> tuple[Floats, Floats]:
        """Return W and t of the same model on y ∈ {0, 1}ⁿ: Σ_{i<j} W_ij y_i y_j + Σ_i t_i y_i."""
        self.require_binary("the 0/1 form of a model")
        weights = (4 * self.sparse_couplings).toarray()
        return weights, 2 * self.fields - weights.sum(axis=1) / 2

    @classmethod
    def from_binary(
        cls, weights: Any, thresholds: ArrayLike, names: Iterable[Hashable] | None = None
    ) -> Self:
        """Return the model with these 0/1 parameters; the inverse of `to_binary`."""
        given = cls(weights, thresholds, names)
        given.require_binary("the 0/1 form of a model")
        couplings = given.sparse_couplings / 4
        return cls(couplings, given.fields / 2 + couplings.sum(axis=1), given.names)

    def save(self, path: File) -> None:
        """Write the model as versioned JSON. A failure leaves an earlier file whole."""
        fields = self.fields.tolist() if self.is_binary else [h.tolist() for h in self.level_fields]
        optional: dict[str, object] = {"misfit": self.misfit} if self.misfit else {}
        if self.continuous or (self.scales != 1).any() or not self.is_binary:
            optional |= {"continuous": self.continuous, "scales": self.scales.tolist()}
        model_file.save(
            path,
            names=self.names,
            levels=self.levels,
            fields=fields,
            edges=edge_list(self.sparse_couplings),
            origin=self.origin,
            network=None if self.is_network else self.edges(),
            undecided=sorted(self.undecided),
            **optional,
        )

    @classmethod
    def load(cls, path: File) -> Self:
        """Read a file that `save` wrote."""
        return model_file.load(cls, path)

    def edges(self) -> list[tuple[int, int, float]]:
        """Return (i, j, coupling) for every edge of the network, by position, with i < j."""
        return edge_list(self.network)

    def _conditioned(
        self, given: Mapping[Any, object] | None, given_as: str | None
    ) -> tuple[Indices, sparse.csr_array, Floats]:
        """Return each variable's given code or -1, and the parameters of the model of the rest."""
        self._require_fit()
        if given is None:
            return np.full(self.n, -1, np.int64), self.sparse_couplings, self.fields
        known = given_codes(given, given_as, self.names, self.levels, self.continuous)
        links = self.sparse_couplings[free := np.flatnonzero(known < 0)]
        pulls = links @ ((2 * known / (self.sizes - 1) - 1) * (known >= 0))
        return known, links[:, free], shifted(self.fields[free], pulls)

    def _log_chances(self, spins: Spins) -> Iterator[tuple[Spins, Floats]]:
        for block in conditionals.blocks(spins, self.sizes.max()):
            yield block, conditionals.log_chances(self.sparse_couplings, self.fields, block)

    def _frame(self, X: Any, data: BinaryData) -> pd.DataFrame:
        """Return the rows of `X` as a table that carries its coding."""
        index = X.index if isinstance(X, pd.DataFrame) else None
        people = None if (found := clusters_of(X)) is None else found.to_frame()
        return coded_frame(replace(data, names=self.names), index, people)
