"""The maximum of the likelihood by stochastic Newton steps on persistent Markov chains.

The chains start at the table's rows and follow the model as it changes. Missing cells follow it
too, given their rows. The result is the mean of the later steps, in which their noise cancels.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from mnlearn.common.parallel import progress
from mnlearn.common.types import Floats, Spins
from mnlearn.data import BinaryData
from mnlearn.model import incomplete
from mnlearn.model.refit.family import FIRM_PRIOR, Family
from mnlearn.model.refit.features import RowFeatures, feature_means, row_cost
from mnlearn.model.sampling.chains import ROUND, Chains
from mnlearn.model.sampling.draw import draw_by_chains, warn_unmixed
from mnlearn.model.sampling.mixing import CLUSTERED, find_blocks

_STEPS = 48  # of which the second half is averaged; half as many for the fields alone
_SHORTEST = 0.3  # that a step of the couplings counts for, however far it is cut short
_RATES = 0.5, 0.2  # the share of a Newton step that is taken, in each half
_REACH = 3.0  # the most that one step may change a state's log weight, in a small model
_TRUSTS = 1.0, 0.7, 0.4, 0.0  # in a guess at the couplings, until the chains stay near the table
_LOOKS = 2  # at the chains in each step, since their features cost less than the sweeps between
_CHAIN_WORK, _CURVATURE_WORK = 3.0, 0.8  # at most, for the whole model; see `Chains.cost`
_FEWEST_ROWS, _MOST_ROWS = 512, 2048  # as chains, and from each source of the curvature
_MEMORY = 8  # steps, over which the chains' states for the curvature are gathered
_EXTREMES = 64  # rows, the farthest from the mean, that always bear on the curvature
_APART, _MOST = 2.0, 0.999  # so many times the squared distance within which that share of rows lie
_ITERATIONS = 16  # of conjugate gradients
_FILLED_CELLS = 2**22  # a larger table with missing cells is thinned
_CHECKED_ROWS = 1024  # drawn afresh from the result
_TOLERANCE = 0.1  # on the r.m.s. error of their features, in standard deviations; chance gives 0.03
_ASTRAY = 0.5  # that error, where the chains have fallen into a mode that the table lacks


def maximise(
    family: Family, guess: sparse.csr_array, share: float, rng: np.random.Generator
) -> Floats:
    """Return θ, for a part with this `share` of the work."""
    pairs = guess[family.first, family.second] if len(family.first) else np.zeros(0)
    steps, shortest = (_STEPS, _SHORTEST) if len(pairs) else (_STEPS // 2, 1)
    sweep_cost = Chains(*family.parameters(np.ones(family.size)), rng).cost
    count = _affordable_rows(share * _CHAIN_WORK, ROUND * sweep_cost)
    remembered = _affordable_rows(share * _CURVATURE_WORK, 2 * _ITERATIONS * row_cost(family))
    for trust in _TRUSTS if pairs.any() else [1.0]:
        theta = family.start(trust * pairs)
        chains = _chains(family, theta, rng)
        table = _Table(family, chains, count, remembered)
        spins, earlier = table.pick(count, rng), table.pick(remembered, rng)
        if (error := table.error(table.means(chains) - _advance(family, chains, spins))) < _ASTRAY:
            break
    prior, sound, blocks = family.prior(FIRM_PRIOR), theta, chains.blocks
    clock, late_total, late_steps = 0.0, np.zeros_like(theta), 0
    for step in progress(range(int(steps / shortest)), label="refit"):
        chains, late = _chains(family, theta, rng), 2 * clock >= steps
        if step % _MEMORY == _MEMORY // 2 and chains.n <= CLUSTERED and not family.min_sum:
            blocks = np.r_[chains.blocks, find_blocks(chains, spins[:_FEWEST_ROWS])]
        chains.blocks, taken = blocks, 0.0
        gradient = table.means(chains) - _advance(family, chains, spins) - prior * theta
        if table.error(gradient) > max(_ASTRAY, 2 * error):  # Newton's steps would hardly return
            theta, spins = (theta + 3 * sound) / 4, table.pick(count, rng)
        else:
            sound, error = theta, table.error(gradient)
            rows, shares = table.curvature_rows(chains, spins, earlier)
            move = _newton_step(family, rows, shares, prior, gradient)
            taken = min(_safe_share(family, spins, move) / _RATES[late], 1)
            theta = theta + taken * _RATES[late] * move
            stale = earlier[step % _MEMORY :: _MEMORY]
            stale[:] = spins[rng.integers(count, size=len(stale))]
        late_total, late_steps = late_total + late * sound, late_steps + late
        if (clock := clock + max(taken, shortest)) >= steps:
            break
    theta = late_total / late_steps
    _check(family, table, Chains(*family.parameters(theta), rng), spins)
    return theta


class _Table:
    """The table's rows, with their missing cells as Markov chains of their own."""

    def __init__(self, family: Family, chains: Chains, count: int, shown: int) -> None:
        data = family.data
        spins = data.spins
        weights = np.ones(len(spins)) if data.weights is None else data.weights
        self._family, self._free = family, None
        if not spins.all():
            if spins.size > _FILLED_CELLS:
                kept = max(_FILLED_CELLS // data.n, count)
                spins, weights = incomplete.spread_rows(data, kept, chains.rng), np.ones(kept)
            copies = max(1, count // len(spins))
            spins, weights = spins.repeat(copies, axis=0), weights.repeat(copies)
            self._free = spins == 0
            spins = incomplete.fill(chains, spins, family.min_sum)
        distances = np.einsum("ri,ri->r", *[spins - spins.mean(axis=0, dtype=np.float32)] * 2)
        usual = np.quantile(distances, _MOST, method="inverted_cdf", weights=weights)
        # No chain reaches a row that stands far apart, and its pull would only raise a false mode.
        weights = weights * (distances <= _APART * usual)
        self._rows = BinaryData(spins, data.names, weights)
        self._means = feature_means(family, spins, weights)
        extremes = np.argsort(distances)[-_EXTREMES:]
        self._shown = np.r_[self.pick(shown, chains.rng), spins[extremes]]
        self._shares = np.r_[np.full(shown, 1 / shown), weights[extremes] / weights.sum()]
        spread = RowFeatures(family, self._shown).total(self._shares / self._shares.sum(), power=2)
        self._variances = np.maximum(family.variances, spread) + 4 / _CHECKED_ROWS

    def pick(self, count: int, rng: np.random.Generator) -> Spins:
        """Return rows that stand for the table, in random order."""
        return rng.permutation(incomplete.spread_rows(self._rows, count, rng))

    def means(self, chains: Chains) -> Floats:
        """Return the means of the features, with the missing cells drawn from the chains' model."""
        if self._free is not None:
            spins, weights = self._rows.spins, self._rows.weights
            chains.sweep_gaps(spins, self._free, np.ones(_LOOKS), self._family.min_sum)
            self._means = feature_means(self._family, spins, weights)
        return self._means

    def error(self, differences: Floats) -> float:
        """Return the r.m.s. of differences in the features' means, in standard deviations."""
        return float(np.sqrt(np.mean(differences**2 / self._variances)))

    def curvature_rows(self, chains: Chains, spins: Spins, earlier: Spins) -> tuple[Spins, Floats]:
        """Return some of the table's rows and the `earlier` states, and the share of each.

        A row that lies some nats below all of `spins` counts so many times less. A step then closes
        a share of that distance: it neither holds the row down, nor raises it into a false mode.
        """
        below = (chains.log_weights(spins).min() - chains.log_weights(self._shown)).clip(0)
        shares = np.r_[self._shares / (1 + below), np.full(len(earlier), 1 / len(earlier))]
        return np.r_[self._shown, earlier], shares / shares.sum()


def _affordable_rows(work: float, cost: float) -> int:
    return int(np.clip(work / (_STEPS * cost), _FEWEST_ROWS, _MOST_ROWS))


def _chains(family: Family, theta: Floats, rng: np.random.Generator) -> Chains:
    """Return chains that try turning over whole, since a false mode is often a mirror image."""
    chains = Chains(*family.parameters(theta), rng)
    chains.blocks = np.ones((1, chains.n), bool)
    return chains


def _advance(family: Family, chains: Chains, spins: Spins) -> Floats:
    """Move the chains on, and return the means of their features."""
    total = np.zeros(family.size)
    if not family.min_sum:
        chains.flip_clusters(spins, 1.0)
    for _ in range(_LOOKS):
        chains.sweep(spins, np.ones(ROUND // _LOOKS), family.min_sum)
        total += feature_means(family, spins)
    return total / _LOOKS


def _newton_step(
    family: Family, spins: Spins, shares: Floats, prior: Floats, gradient: Floats
) -> Floats:
    """Divide the gradient by the covariance of the features, shrunk as far as it is uncertain.

    `spins` must not be the states that gave the gradient. A rare state would then damp its own
    effect, and the model would keep bursts that the table lacks.
    """
    features, count = RowFeatures(family, spins), len(spins)
    variances = np.maximum(family.variances, features.total(shares, power=2))
    ridge = min(0.01 + family.size / count / 2, 1) * variances + 4 / count + prior

    def multiply(direction: Floats) -> Floats:
        scores = features.scores(direction)
        return features.total((scores - shares @ scores) * shares) + ridge * direction

    curvature = LinearOperator((family.size,) * 2, multiply, dtype=float)
    jacobi = sparse.diags_array(1 / (variances + ridge))
    return cg(curvature, gradient, rtol=0.03, maxiter=_ITERATIONS, M=jacobi)[0]


def _safe_share(family: Family, spins: Spins, move: Floats) -> float:
    """Return the share of `move` over which the weights of these states stay nearly linear."""
    scores = RowFeatures(family, spins).scores(move)
    reach = _REACH * np.sqrt(1 + family.data.n / 200)  # far-apart regions change independently
    return float(reach / (abs(scores - scores.mean()).max() + 1e-12))


def _check(family: Family, table: _Table, chains: Chains, spins: Spins) -> None:
    """Warn unless fresh rows match the table: the fit's own chains may have stayed near it."""
    if family.min_sum:  # for which there is no sampler but those chains
        drawn = _advance(family, chains, spins)
    else:
        drawn = feature_means(family, draw_by_chains(chains, _CHECKED_ROWS, _CHECKED_ROWS // 4))
    if (error := table.error(table.means(chains) - drawn)) > _TOLERANCE:
        warn_unmixed(
            f"the fit by likelihood misses the table's moments by {error:.2f} standard deviations "
            f"(r.m.s.) in a part with {chains.n} variables, whose chains mix too slowly; "
            "analysis.check_model shows where"
        )
