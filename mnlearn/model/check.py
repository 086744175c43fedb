"""Whether a model reproduces a table: its prevalences, correlations and sum scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data import BinaryData
from mnlearn.model import incomplete, levels
from mnlearn.model.edges import pair_table
from mnlearn.model.ising import IsingModel
from mnlearn.model.sampling.chains import Chains
from mnlearn.model.sampling.draw import draw, needs_chains

# A misfit is a difference that is larger than its tolerance, and than chance would make it.
TOLERANCE = 0.05  # in a prevalence, and in the root mean square over the correlations
VARIANCE_TOLERANCE = 0.15  # as a share of the observed variance of the sum score
_CHANCE = 4.0  # standard errors; a wide margin, since these statistics have long tails

# These bound the cost, whatever the size of the table.
_COLUMNS = 500  # whose correlations are compared
_TABLE_CELLS, _DRAWN_CELLS = 2**23, 2**19
_FEWEST_ROWS, _MOST_DRAWS = 1024, 20_000  # a correlation then has an error of 0.03 to 0.007
_EXACT_DRAWS = 32  # for each of the table's rows, where no chains are needed
_CHAINS = 512  # from which those rows come
_RESAMPLES, _RESAMPLED_ROWS = 32, 1024  # tables that show what chance does to the correlations
_SELECTED_SWEEPS = 200  # in which chains that keep to `min_sum` leave the table's rows behind

_REFIT = (
    "Before you simulate from it, refit it by likelihood with model.refit(table) (--refit), and if "
    "its edges are too few for that, with all_pairs=True (--all-pairs)."
)
_NO_REMEDY = "No other model came nearer, so it gives no samples. The network is not affected."

_Strain = tuple[float, str]  # a statistic's difference over what is allowed, and that in words


@dataclass(frozen=True)
class ModelCheck:
    """A table's statistics, "observed", beside those of rows drawn from a model, "fitted".

    Attributes
    ----------
    prevalences : observed and fitted, for each variable: its mean code, over its highest.
    correlations : source, target, observed and fitted, for the pairs of columns that vary. Of more
        than 500 such columns, 500 are picked at random.
    sum_scores : the observed and the fitted share of rows, for each sum of the codes.
    correlation_error : the root mean square difference of the correlations.
    observed_variance, fitted_variance : of the sum score.
    problems : a phrase for each statistic that differs by more than its tolerance and chance.
    remedy : what to do about them.
    strain : the largest share of its allowance that any statistic uses; above 1 is a misfit.
    """

    prevalences: pd.DataFrame
    correlations: pd.DataFrame
    sum_scores: pd.DataFrame
    correlation_error: float
    observed_variance: float
    fitted_variance: float
    problems: tuple[str, ...]
    remedy: str
    strain: float = np.nan

    @property
    def misfit(self) -> bool:
        """Whether the model fails to reproduce the table."""
        return bool(self.problems)

    @property
    def verdict(self) -> str:
        """The result in words, with the remedy for a misfit."""
        if self.misfit:
            return (
                f"The model does not reproduce the table: {'; '.join(self.problems)}. {self.remedy}"
            )
        return (
            "No misfit found: the model's correlations differ from the table's by "
            f"{self.correlation_error:.2f} (r.m.s.), and its sum score has a variance of "
            f"{self.fitted_variance:.1f} against {self.observed_variance:.1f}."
        )

    def __repr__(self) -> str:
        return f"<ModelCheck: {self.verdict}>"


class _Summary(NamedTuple):
    """The statistics of some complete rows, and the number of independent rows behind them."""

    size: float
    prevalences: Floats
    reached: Floats  # (variables, levels - 1): the share of rows with at least the code 1, 2, …
    correlations: Floats
    sum_scores: Floats
    variance: float
    spread: float  # the standard deviation of one row's contribution to `variance`


def drawn_rows(model: IsingModel, data: BinaryData, least: int = 0) -> int:
    """Return the number of rows that the check draws from a model.

    Exact rows are cheap, so there are enough to show what only one of the table's rows does.
    """
    usual = _usual_draws(model.n)
    ample = min(int(_EXACT_DRAWS * data.size), _TABLE_CELLS // model.n)
    scarce = ample <= usual or least or needs_chains(model.sparse_couplings, model.fields)
    return usual if scarce else ample


def _usual_draws(n: int) -> int:
    return int(np.clip(_DRAWN_CELLS // n, _FEWEST_ROWS, _MOST_DRAWS))


def check_rows(
    model: IsingModel, data: BinaryData, least: int, rng: np.random.Generator
) -> ModelCheck:
    """Set the rows beside those of the model's whose sum score is at least `least`."""
    chains = Chains(model.sparse_couplings, model.fields, rng)
    draws = drawn_rows(model, data, least)
    rows, size = _complete_rows(data, chains, least)
    if least:
        drawn = incomplete.spread_rows(rows, draws, rng)
        chains.sweep(drawn, np.ones(_SELECTED_SWEEPS), least)
    else:
        drawn = draw(model.sparse_couplings, model.fields, draws, rng, most_chains=_CHAINS)
    varied = np.flatnonzero(levels.varied(data))
    columns = np.sort(rng.permutation(varied)[:_COLUMNS])
    observed = _summarise(rows.spins, rows.weights, size, columns, model.sizes)
    fitted = _summarise(drawn, None, draws, columns, model.sizes)

    def both(statistic: str) -> dict[str, Floats]:
        return {"observed": getattr(observed, statistic), "fitted": getattr(fitted, statistic)}

    first, second = (columns[end] for end in np.triu_indices(len(columns), 1))
    error = _root_mean_square(fitted.correlations - observed.correlations)
    strains = (
        _prevalence_strain(observed, fitted, model),
        _correlation_strain(error, size, drawn[:, columns], rng),
        _variance_strain(observed, fitted),
    )
    index = pd.Index(list(model.names), name="name", tupleize_cols=False)
    return ModelCheck(
        pd.DataFrame(both("prevalences"), index),
        pair_table(first * model.n + second, model.names).assign(**both("correlations")),
        pd.DataFrame(both("sum_scores")).rename_axis("sum_score"),
        error,
        observed.variance,
        fitted.variance,
        tuple(phrase for share, phrase in strains if share > 1),
        _NO_REMEDY if model.misfit else _REFIT,
        max(share for share, _ in strains),
    )


def _complete_rows(data: BinaryData, chains: Chains, min_sum: int) -> tuple[BinaryData, float]:
    """Return a bounded number of complete rows that stand for the table, and their worth."""
    most = max(_TABLE_CELLS // data.n, _FEWEST_ROWS)
    if len(data.spins) <= most and data.spins.all():
        return data, data.size
    count = int(np.clip(len(data.spins), _usual_draws(data.n), most))
    spins = incomplete.fill(chains, incomplete.spread_rows(data, count, chains.rng), min_sum)
    return BinaryData(spins, data.names), 1 / (1 / data.size + 1 / count)


def _summarise(
    spins: Spins, weights: Floats | None, size: float, columns: Indices, sizes: Indices
) -> _Summary:
    shares = np.full(len(spins), 1 / len(spins)) if weights is None else weights / weights.sum()
    codes = levels.codes(spins)
    reached = np.column_stack([shares @ (codes >= k) for k in range(1, sizes.max())]).clip(0, 1)
    sum_scores = np.bincount(codes.sum(axis=1), shares, (sizes - 1).sum() + 1).astype(float)
    scores = np.arange(len(sum_scores))
    squares = (scores - sum_scores @ scores) ** 2
    variance = float(sum_scores @ squares)
    spread = float(np.sqrt(sum_scores @ (squares - variance) ** 2))
    prevalences = reached.sum(axis=1) / (sizes - 1)
    correlations = _correlations(codes[:, columns], shares)
    return _Summary(size, prevalences, reached, correlations, sum_scores, variance, spread)


def _correlations(codes: Spins, shares: Floats | None = None) -> Floats:
    shares = np.full(len(codes), 1 / len(codes)) if shares is None else shares
    centred = (codes - shares @ codes) * np.sqrt(shares)[:, None]
    covariance = centred.T @ centred
    scale = np.sqrt(covariance.diagonal() + 1e-12)  # a constant is uncorrelated with the rest
    return (covariance / np.outer(scale, scale))[np.triu_indices(len(scale), 1)]


def _prevalence_strain(observed: _Summary, fitted: _Summary, model: IsingModel) -> _Strain:
    p, q = observed.reached, fitted.reached
    noise = np.sqrt((p + q) / 2 * (1 - (p + q) / 2) * (1 / observed.size + 1 / fitted.size))
    chance = np.sqrt(_CHANCE**2 + 2 * np.log((model.sizes - 1).sum()))  # as the largest of so many
    shares = abs(p - q) / np.maximum(chance * noise, TOLERANCE)
    k, step = np.unravel_index(shares.argmax(), shares.shape)
    what = "prevalence of" if model.sizes[k] == 2 else f"share of codes from {step + 1} up in"
    return float(shares[k, step]), (
        f"the {what} {model.names[k]!r} is {q[k, step]:.2f} against the table's {p[k, step]:.2f}"
    )


def _correlation_strain(
    error: float, size: float, drawn: Spins, rng: np.random.Generator
) -> _Strain:
    """Compare the error with those of tables resampled from the model's own rows."""
    if error <= TOLERANCE / 2:  # spare the resamples
        return error / TOLERANCE, ""
    count = int(np.clip(size, 2, _RESAMPLED_ROWS))
    spins = levels.codes(drawn)
    whole = _correlations(spins)
    tables = (rng.choice(spins, count) for _ in range(_RESAMPLES))
    errors = [_root_mean_square(_correlations(table) - whole) for table in tables]
    noise = np.array(errors) * np.sqrt(count * (1 / size + 1 / len(spins)))
    beyond = (error - noise.mean()) / (_CHANCE * noise.std(ddof=1) + 1e-12)
    return min(error / TOLERANCE, float(beyond)), (
        f"its correlations are off by {error:.2f} (r.m.s.), "
        f"where chance explains {noise.mean():.2f}"
    )


def _variance_strain(observed: _Summary, fitted: _Summary) -> _Strain:
    # A small table often lacks the rare rows that would show how much its variance can vary.
    noise = max(observed.spread, fitted.spread) * np.sqrt(1 / observed.size + 1 / fitted.size)
    allowed = max(VARIANCE_TOLERANCE * observed.variance, _CHANCE * noise, TOLERANCE)
    digits = 2 if observed.variance < 1 else 1
    return float(abs(fitted.variance - observed.variance) / allowed), (
        f"its sum score has a variance of {fitted.variance:.{digits}f} against the table's "
        f"{observed.variance:.{digits}f}"
    )


def _root_mean_square(values: Floats) -> float:
    return float(np.sqrt(values @ values / max(len(values), 1)))
