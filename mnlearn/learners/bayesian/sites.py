"""The two steps between a pair's ends and its posterior. Arrays are by place; see `Pairs`.

They are compiled because a small table's sweep would spend a fifth of its time on calling numpy.
"""

import numpy as np

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices

Gaussians = tuple[Floats, Floats]

_DAMPING = 0.6  # the share of its way to the pair's posterior that an end goes in one sweep
_REACH = 0.3  # the most that this may move a coupling or, as an r.m.s. over the rows, a field
_FARTHEST = 1.0  # that the peak of a pair's quadratic may lie from its present coupling
_LEAST_PRECISION = 50  # in judging convergence, or a vague coupling would settle while it drifts
_KEPT = 0.3  # of the other end's precision stays in a site, however wide the posterior


@kernel(fastmath=True)
def divide(
    ends: Indices, marginals: Gaussians, sites: Gaussians, cavities: Floats, joint: Floats
) -> None:
    """Divide each end's marginal by its site, which leaves the cavity: the word of its node's rows.

    `marginals` are means and variances, and `sites` means and precisions. Precisions and shifts are
    written to the two rows of `cavities` and, for both ends of each pair together, of `joint`.
    """
    (means, variances), (site_means, site_precisions) = marginals, sites
    for pair in range(ends.shape[1]):
        precision, shift, here = 0.0, 0.0, 0.0
        for end in range(2):
            k = ends[end, pair]
            mean, site = means[k], site_precisions[k]
            own = max(1 / variances[k] - site, 1e-9)
            cavities[0, k] = own
            cavities[1, k] = pull = mean * (own + site) - site_means[k] * site
            precision, shift, here = precision + own, shift + pull, here + mean / 2
        # Where the rows are nearly separated, a quadratic would promise gains without end.
        slope = shift - precision * here
        joint[0, pair] = precision = max(precision, abs(slope) / _FARTHEST)
        joint[1, pair] = slope + precision * here


@kernel(fastmath=True)
def match(
    ends: Indices,
    marginals: Gaussians,
    sites: Gaussians,
    cavities: Floats,
    gaps: Floats,
    crowds: Floats,
    posterior_variance: Floats,
    precision: Floats,
) -> float:
    """Move the `sites` to narrow the `gaps` in the means; return the largest, in standard errors.

    `crowds` say how far all the gaps of an end's node together would move its field.
    """
    (means, variances), (site_means, site_precisions), largest = marginals, sites, 0.0
    for pair in range(ends.shape[1]):
        for end in range(2):
            k = ends[end, pair]
            gap, own, other = gaps[k], cavities[0, k], cavities[0, ends[1 - end, pair]]
            share = _REACH / max(max(abs(gap), crowds[k]), _REACH / _DAMPING)
            target = 1 / (variances[k] + share * (posterior_variance[pair] - variances[k]))
            site_precisions[k] = site = max(target - own, _KEPT * other + 1)
            site_means[k] = ((means[k] + share * gap) * (site + own) - cavities[1, k]) / site
            largest = max(largest, abs(gap) * np.sqrt(precision[pair] + _LEAST_PRECISION))
    return largest
