"""What the other cells of its row say of each missing cell."""

import numpy as np

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices, Singles, Spins
from mnlearn.learners.bayesian.pairs import Pairs

_PASSES = 3  # of messages; more change next to nothing, even with half of the cells missing
_SUREST = 1e5  # odds; beyond them single precision cannot take a pull out again


class Gaps:
    """The expectations of missing cells, by belief propagation among those of one row.

    Attributes
    ----------
    expected : each missing cell's mean given its row, as (n, rows up to the last with a gap).
    leak : for each coefficient, the pull of its node on that mean of its partner. The node's
        regression takes it out again, or the response would seem to predict itself.
    """

    def __init__(self, spins: Spins, means: Floats, terms: Floats, weights: Floats) -> None:
        rows = np.flatnonzero(~spins.all(axis=1))
        absent = np.einsum("r,ri->i", weights[rows], spins[rows] == 0)
        self._table = rows, spins[rows], weights[rows], absent, means, terms
        self.expected = np.zeros((spins.shape[1], rows.max(initial=-1) + 1), np.float32)
        self.leak = np.empty(0)

    def update(self, pairs: Pairs, theta: Floats) -> None:
        """Take the expectations from these coefficients."""
        if self.expected.size:
            shared = pairs.shared(theta)
            network, strengths = (pairs.starts, pairs.partner, shared), np.tanh(shared)
            variances, links = np.zeros(len(theta)), np.empty((len(theta), 3), np.intp)
            room = np.empty(pairs.n, np.intp), links
            _propagate(self._table, network, strengths, room, self.expected, variances)
            self.leak = np.tanh(_pulls(network, strengths, variances, np.zeros(pairs.n)))


@kernel(fastmath=True)
def _propagate(
    table: tuple[Indices, Spins, Floats, Floats, Floats, Floats],
    network: tuple[Indices, Indices, Floats],
    strengths: Floats,
    room: tuple[Indices, Indices],
    expected: Singles,
    variances: Floats,
) -> None:
    """Fill in `expected`, and each partner's mean variance where its node is missing."""
    rows, spins, weights, absent, means, terms = table
    (starts, partner, theta), (missing, links) = network, room
    n, q = len(means), len(terms)
    odds, belief, messages = np.empty(n), np.empty(n), np.empty((len(theta), 2))
    for position in range(len(rows)):
        row, x, gaps, count = rows[position], spins[position], 0, 0
        for i in range(n):
            if x[i] == 0:
                field = 0.0
                for k in range(q):
                    field += theta[starts[i] + k] * terms[k, row]
                for k in range(starts[i] + q, starts[i + 1]):
                    j = partner[k]
                    field += theta[k] * (x[j] - means[j])
                    if x[j] == 0 and i < j:
                        links[count, 0], links[count, 1], links[count, 2] = i, j, k
                        messages[count, 0] = strengths[k] * means[j]  # to i
                        messages[count, 1] = strengths[k] * means[i]
                        count += 1
                odds[i], missing[gaps] = np.exp(min(2 * field, 100.0)), i
                gaps += 1
        for _ in range(_PASSES):
            for g in range(gaps):
                belief[missing[g]] = odds[missing[g]]
            for k in range(count):
                for end in range(2):
                    belief[links[k, end]] *= (1 + messages[k, end]) / (1 - messages[k, end])
            for g in range(gaps):
                bounded = min(max(belief[missing[g]], 1 / _SUREST), _SUREST)
                belief[missing[g]] = (bounded - 1) / (bounded + 1)
            for k in range(count):
                a, b, t = belief[links[k, 0]], belief[links[k, 1]], strengths[links[k, 2]]
                to_a, to_b = messages[k, 0], messages[k, 1]
                messages[k, 0] = t * (b - to_b) / (1 - b * to_b)
                messages[k, 1] = t * (a - to_a) / (1 - a * to_a)
        for g in range(gaps):
            i = missing[g]
            expected[i, row], share = belief[i], weights[position] / absent[i]
            for k in range(starts[i] + q, starts[i + 1]):
                if x[partner[k]] == 0:
                    variances[k] += share * (1 - belief[partner[k]] * belief[partner[k]])


@kernel(fastmath=True)
def _pulls(
    network: tuple[Indices, Indices, Floats], strengths: Floats, variances: Floats, direct: Floats
) -> Floats:
    """Return each coupling plus, to first order, the pull through a third cell that is missing.

    `direct` is a zero for each node, to work in.
    """
    starts, partner, theta = network
    pulls = np.empty(len(theta))
    for i in range(len(direct)):
        for k in range(starts[i], starts[i + 1]):
            direct[partner[k]] = strengths[k] * (partner[k] != i)
        for k in range(starts[i], starts[i + 1]):
            pull = theta[k]
            for link in range(np.uintp(starts[partner[k]]), np.uintp(starts[partner[k] + 1])):
                pull += direct[np.uintp(partner[link])] * variances[link] * strengths[link]
            pulls[k] = pull
        for k in range(starts[i], starts[i + 1]):
            direct[partner[k]] = 0.0
    return pulls
