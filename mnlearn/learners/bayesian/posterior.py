"""What a fit knows of each pair: its mean, its interval and the class of its evidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.learners.bayesian.prior import BINARY, Marginals, Slab

PRESENT, ABSENT = 0.9, 0.1  # inclusion
_TYPICAL_VARIANCE = 0.25  # of the couplings against which a pair's own rows must speak for zero
_AGAINST = 3  # the Bayes factor by which they must do so
_TAIL = 0.025


class PairPosteriors(NamedTuple):
    """The fitted pairs, as in `Propagation`, whose couplings are `unit` times the model's.

    A coupling is the pair's edge plus its `leak`; see `OrderedPropagation`.
    """

    first: Indices
    second: Indices
    sign: Floats
    precision: Floats
    shift: Floats
    shares: Floats
    stretch: Floats
    unit: Floats | float = 1.0
    leak: Floats | float = 0.0
    slab: Slab = BINARY

    def mean(self) -> Floats:
        """Return the couplings averaged over all networks."""
        return (self.stretch * self.sign * self._marginals().moments()[0] + self.leak) / self.unit

    def interval(self) -> tuple[Floats, Floats]:
        """Return bounds that hold each coupling with probability 0.95, even given an edge.

        The posterior's own quantiles would give [0, 0] to every improbable pair, however little
        its rows say. A stretched pair's bounds span those before and after stretching.
        """
        overall = self._marginals()
        slab = self.shares * (np.arange(self.shares.shape[1]) > 0)
        as_edge = overall._replace(shares=slab / slab.sum(axis=1, keepdims=True))
        bounds = [_quantile(m, level) for m in (overall, as_edge) for level in (_TAIL, 1 - _TAIL)]
        signed = self.sign * np.array([*bounds, overall.moments()[0]])
        signed = np.vstack([signed, self.stretch * signed, self.mean() * self.unit]) / self.unit
        return signed.min(axis=0) + 0.0, signed.max(axis=0) + 0.0  # turns -0.0 into 0.0

    def speaks_for_zero(self) -> Mask:
        """Return the pairs whose own rows, whatever the prior, favour no edge."""
        gain = self.precision * _TYPICAL_VARIANCE
        against = np.log1p(gain) - self.shift**2 * _TYPICAL_VARIANCE / (1 + gain)
        return against / 2 >= np.log(_AGAINST)

    def _marginals(self) -> Marginals:
        return Marginals(self.shares, self.precision, self.sign * self.shift, self.slab)


def classify(inclusion: Floats, speaks_for_zero: Mask) -> NDArray[np.str_]:
    """Return each pair's class. One that is improbable only for lack of data is undecided."""
    absent = (inclusion <= ABSENT) & speaks_for_zero
    return np.select([inclusion >= PRESENT, absent], ["present", "absent"], "undecided")


def _quantile(marginals: Marginals, level: float) -> Floats:
    """Return a quantile of each coupling, by bisection to five decimals."""
    shares, (means, variances) = marginals.shares, marginals.components()
    spread = np.sqrt(variances) + 1e-12
    middle, width = np.zeros(len(shares)), 8.0
    while width > 1e-6:
        below = (shares * special.ndtr((middle[:, None] - means) / spread)).sum(axis=1)
        middle += np.where(below < level, width, -width)
        width /= 2
    return middle.round(5)
