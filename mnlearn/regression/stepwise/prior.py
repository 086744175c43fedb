"""How much evidence an edge needs, given the network found so far.

The prior is a spike and a slab, whose weight and shape come from the edges already chosen.
All costs are on the scale of the likelihood-ratio statistic, -2 ln(probability).
"""

import math

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats

_BEST_ODDS = 1 / 4  # the highest prior odds on an edge, however dense the network
_BROAD_SHARE = 0.2  # of the slab that is always the standard normal
_PRIOR_EDGES = 10  # with this many edges, the learned part of the slab has half its full weight

# Few true edges are contrary, that is, not borne out by their columns' plain covariance, while
# data that no Ising model fits yield many. Such an edge starts at odds of 1 to 40 against another.
CONTRARY_COST = 2 * math.log(40)
MOST_SLAB_COST = -2 * math.log(_BROAD_SHARE)  # what learning the slab can add to `size_cost`


def edge_cost(pairs: int, edges: int) -> float:
    """Return the cost of one more edge among `pairs`, under a uniform prior on the density."""
    return -2 * math.log(min((edges + 1) / (pairs - edges + 1), _BEST_ODDS))


@kernel()
def size_cost(coupling: float, variance: float, sizes: Floats, own: int) -> float:
    """Return the cost of a coupling's value, by Laplace's approximation to the Bayes factor.

    The slab mixes the standard normal, under which the statistic was computed, with a kernel
    estimate from the `sizes` of the other couplings: all but entry `own`, with either sign.
    """
    nearby, others = 0.0, 0
    for k in range(len(sizes)):
        if k != own:
            others += 1
            for distance in (sizes[k] - abs(coupling), sizes[k] + abs(coupling)):
                if distance**2 < 25 * variance:  # beyond five standard errors it adds nothing
                    nearby += math.exp(-(distance**2) / (2 * variance)) / 2
    relative = nearby / max(others, 1) / math.sqrt(variance) * math.exp(coupling**2 / 2)
    learned = (1 - _BROAD_SHARE) * others / (others + _PRIOR_EDGES)
    return math.log1p(1 / variance) - 2 * math.log(1 - learned + learned * relative)
