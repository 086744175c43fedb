"""How much evidence an edge needs, given the network found so far."""

import math
from dataclasses import dataclass

import numpy as np

from mnlearn.pseudolikelihood.kernels import Floats

_BEST_ODDS = 1 / 4  # however dense the network, the burden of proof stays with an edge
_BROAD_SHARE = 0.2  # of the prior on a coupling that is always the standard normal
_BROAD_EDGES = 10  # the other edges that it takes to earn half of the rest


@dataclass(frozen=True)
class EdgePrior:
    """A spike-and-slab prior whose weight and slab come from the edges already chosen.

    Attributes
    ----------
    pairs, edges : how many pairs may be joined, and how many of them are.
    couplings : the estimates that shape the slab; without any it is a standard normal.
    """

    pairs: int
    edges: int
    couplings: Floats

    @property
    def cost(self) -> float:
        """-2 ln of the odds on one more edge, under a uniform prior on the density."""
        return -2 * math.log(min((self.edges + 1) / (self.pairs - self.edges + 1), _BEST_ODDS))

    def threshold(self, coupling: float, variance: float, own: float | None = None) -> float:
        """Return the likelihood-ratio statistic at which an edge is as probable as not.

        This is Laplace's approximation to the Bayes factor, with a slab that mixes the standard
        normal and a kernel estimate from the sizes of the other couplings. `own` is the edge's
        entry in `couplings`, if it has one.
        """
        threshold = self.cost + math.log1p(1 / variance)
        others = len(self.couplings) - (own is not None)
        if others <= 0:
            return threshold
        nearby = _closeness(self.couplings, coupling, variance).sum()
        if own is not None:
            nearby -= _closeness(np.float64(own), coupling, variance)
        # The kernel estimate of the density, relative to the standard normal's.
        relative = max(nearby, 0) / others / math.sqrt(variance) * math.exp(coupling**2 / 2)
        learned = (1 - _BROAD_SHARE) * others / (others + _BROAD_EDGES)
        return threshold - 2 * math.log(1 - learned + learned * relative)


def _closeness(centres: Floats | np.float64, coupling: float, variance: float) -> Floats:
    """A Gaussian kernel that gives half of its weight to each sign."""
    same, opposite = (centres - coupling) ** 2, (centres + coupling) ** 2
    return (np.exp(same / (-2 * variance)) + np.exp(opposite / (-2 * variance))) / 2
