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
from mnlearn.model.refit.family import Family
from mnlearn.model.refit.features import RowFeatures, feature_means, row_cost
from mnlearn.model.sampling.chains import ROUND, Chains
from mnlearn.model.sampling.draw import draw_by_chains, warn_unmixed
from mnlearn.model.sampling.mixing import CLUSTERED, find_blocks

_STEPS = 200  # of which the second half is averaged
_FIELD_STEPS = 48  # for the fields alone of ordered variables, which start near their goal
_ORDERED_SHARE = 0.05  # of the work below, which is enough for ordered variables
_RATES = 0.3, 0.1  # the share of a Newton step that is taken, in each half
_REACH = 2.0  # the most that one step may change a state's log weight, in a small model
# The precision of a normal prior on each coupling, as in the learners. Where the likelihood is
# flat, as for rare pairs, couplings would otherwise drift until no chain could mix.
_PRIOR = 1.0
_LOOKS = 4  # at the chains in each step, since their features cost less than the sweeps between
_CHAIN_WORK, _CURVATURE_WORK = 16.0, 6.0  # at most, for the whole model; see `Chains.cost`
_FEWEST_ROWS, _MOST_ROWS = 512, 4096  # as chains, and from each source of the curvature
_MEMORY = 16  # steps, over which the chains' states for the curvature are gathered
_ITERATIONS = 20  # of conjugate gradients
_FILLED_CELLS = 2**22  # a larger table with missing cells is thinned
_CHECKED_ROWS = 1024  # drawn afresh from the result
_TOLERANCE = 0.1  # on the r.m.s. error of their features, in standard deviations; chance gives 0.03


def maximise(family: Family, share: float, rng: np.random.Generator) -> Floats:
    """Return θ, for a part that may have this `share` of the work."""
    theta, n = family.start(), family.data.n
    steps = _STEPS if family.is_binary or len(family.first) else _FIELD_STEPS
    share *= 1 if family.is_binary else _ORDERED_SHARE
    sweep_cost = Chains(*family.parameters(np.ones_like(theta)), rng).cost
    count = _affordable_rows(share * _CHAIN_WORK, ROUND * sweep_cost)
    remembered = _affordable_rows(share * _CURVATURE_WORK, 2 * _ITERATIONS * row_cost(family))
    chains = Chains(*family.parameters(theta), rng)
    table = _Table(family, chains, count)
    spins, shown, earlier = (table.pick(size, rng) for size in (count, remembered, remembered))
    prior = np.r_[
        np.full(family.own_size, family.ridge), _PRIOR * family.units**2 / family.data.size
    ]
    blocks, late_total = chains.blocks, np.zeros_like(theta)
    for step in progress(range(steps), label="refit"):
        chains = Chains(*family.parameters(theta), rng)
        if step % _MEMORY == _MEMORY // 2 and n <= CLUSTERED and not family.min_sum:
            blocks = find_blocks(chains, spins[:_FEWEST_ROWS])
        chains.blocks = blocks
        gradient = table.means(chains) - _advance(family, chains, spins) - prior * theta
        # A row that is far less likely than any chain's state says nothing about the curvature.
        plausible = shown[chains.log_weights(shown) >= chains.log_weights(spins).min()]
        move = _newton_step(family, np.concatenate([plausible, earlier]), prior, gradient)
        late = 2 * step >= steps
        theta = theta + move * min(_RATES[late], _safe_share(family, [plausible, spins], move))
        late_total += late * theta
        stale = earlier[step % _MEMORY :: _MEMORY]
        stale[:] = spins[rng.integers(count, size=len(stale))]
    theta = late_total / (steps // 2)
    _check(family, table, Chains(*family.parameters(theta), rng), spins)
    return theta


class _Table:
    """The table's rows, with their missing cells as Markov chains of their own."""

    def __init__(self, family: Family, chains: Chains, count: int) -> None:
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
        self._rows = BinaryData(spins, data.names, weights)
        self._means = feature_means(family, spins, weights)

    def pick(self, count: int, rng: np.random.Generator) -> Spins:
        """Return rows that stand for the table, in random order."""
        return rng.permutation(incomplete.spread_rows(self._rows, count, rng))

    def means(self, chains: Chains) -> Floats:
        """Return the means of the features, with the missing cells drawn from the chains' model."""
        if self._free is not None:
            spins, weights = self._rows.spins, self._rows.weights
            chains.sweep_within(spins, self._free, self._family.min_sum, np.ones(_LOOKS))
            self._means = feature_means(self._family, spins, weights)
        return self._means


def _affordable_rows(work: float, cost: float) -> int:
    return int(np.clip(work / (_STEPS * cost), _FEWEST_ROWS, _MOST_ROWS))


def _advance(family: Family, chains: Chains, spins: Spins) -> Floats:
    """Move the chains on, and return the means of their features."""
    total = np.zeros(family.size)
    if not family.min_sum:
        chains.flip_clusters(spins, 1.0)
    for _ in range(_LOOKS):
        if family.min_sum:  # these sweeps are several times slower
            chains.sweep_within(spins, np.ones(spins.shape, bool), family.min_sum, np.ones(1))
        else:
            chains.sweep(spins, np.ones(ROUND // _LOOKS))
        total += feature_means(family, spins)
    return total / _LOOKS


def _newton_step(family: Family, spins: Spins, prior: Floats, gradient: Floats) -> Floats:
    """Divide the gradient by the covariance of the features, shrunk as far as it is uncertain.

    `spins` must not be the states that gave the gradient. A rare state would then damp its own
    effect, and the model would keep bursts that the table lacks.
    """
    features, count = RowFeatures(family, spins), len(spins)
    variances = np.maximum(family.variances, features.mean_squares())
    ridge = min(0.01 + family.size / count / 2, 1) * variances + 4 / count + prior

    def multiply(direction: Floats) -> Floats:
        return features.covariance_times(direction) + ridge * direction

    curvature = LinearOperator((family.size,) * 2, multiply, dtype=float)
    jacobi = sparse.diags_array(1 / (variances + ridge))
    return cg(curvature, gradient, rtol=0.03, maxiter=_ITERATIONS, M=jacobi)[0]


def _safe_share(family: Family, states: list[Spins], move: Floats) -> float:
    """Return the share of `move` over which the weights of these states stay nearly linear."""
    scores = RowFeatures(family, np.concatenate(states)).scores(move)
    reach = _REACH * np.sqrt(1 + family.data.n / 200)  # far-apart regions change independently
    return float(reach / (abs(scores - scores.mean()).max() + 1e-12))


def _check(family: Family, table: _Table, chains: Chains, spins: Spins) -> None:
    """Warn unless fresh rows match the table: the fit's own chains may have stayed near it."""
    if family.min_sum:  # for which there is no sampler but those chains
        drawn = _advance(family, chains, spins)
    else:
        drawn = feature_means(family, draw_by_chains(chains, _CHECKED_ROWS))
    shown = RowFeatures(family, table.pick(_CHECKED_ROWS, chains.rng))
    variances = np.maximum(family.variances, shown.mean_squares()) + 4 / _CHECKED_ROWS
    if (error := np.sqrt(np.mean((table.means(chains) - drawn) ** 2 / variances))) > _TOLERANCE:
        warn_unmixed(
            f"the fit by likelihood misses the table's moments by {error:.2f} standard deviations "
            f"(r.m.s.) in a part with {chains.n} variables, whose chains mix too slowly; "
            "analysis.check_model shows where"
        )
