"""The extended compact genetic algorithm.

Harik (1999), "Linkage learning via probabilistic modeling in the ECGA".
"""

from functools import partialmethod
from typing import Any

import numpy as np
from scipy.special import entr

from eda.algorithms.factorised import Factorised
from eda.models.bayesian_network import Parents, chain_rule
from eda.models.counting import MOST_PARENTS, configurations
from eda.models.pairwise import pair_tables
from eda.types import Bits, Values
from mnlearn.common.types import Counts


class ECGA(Factorised):
    """Split the bits into independent groups by minimum description length, and draw each whole.

    `population` (by default 40 + 20 n ln n), `selected`, `selection` and `elitism` are those of
    every generational algorithm. As in Harik's tournaments, copies of the selected fill a mating
    pool as large as the population.
    """

    __init__: Any = partialmethod(Factorised.__init__, selected=0.125, elitism=0.25)

    def _default_population(self) -> float:
        return 40 + 20 * self.n * np.log(self.n)

    def _parents(self, X: Bits) -> Parents:
        return chain_rule(least_description_groups(X, len(self._members)), self.n)


def least_description_groups(X: Bits, m: int) -> list[list[int]]:
    """From single bits, merge the two groups that shorten the description most, while any do.

    What is described is a mating pool of `m` rows, which the rows of X fill in equal shares.
    """
    n = X.shape[1]
    groups = {i: [i] for i in range(n)}
    codes = np.array(X.T, dtype=np.int64, order="C")
    joint = pair_tables(X).joint_entropy()
    lengths = _description(m, 1, joint.diagonal())
    savings = np.add.outer(lengths, lengths) - _description(m, 2, joint)
    np.fill_diagonal(savings, 0)
    while savings.max() > 0:
        a, b = divmod(int(savings.argmax()), n)
        groups[a] += groups.pop(b)
        codes[a] = configurations(X, groups[a])
        lengths[a] += lengths[b] - savings[a, b]
        savings[[a, b]] = savings[:, [a, b]] = 0
        for c, other in groups.items():
            size = len(groups[a]) + len(other)
            if c != a and size <= MOST_PARENTS + 1:
                entropy = _entropy(codes[a] << len(other) | codes[c])
                savings[a, c] = lengths[a] + lengths[c] - _description(m, size, entropy)
    return list(groups.values())


def _description(m: int, size: int, entropy: Values) -> Values:
    """Return the nats that it takes to state a group's table of counts, and then its m rows."""
    return (2**size - 1) * np.log(m + 1) + m * entropy


def _entropy(codes: Counts) -> Values:
    return entr(np.bincount(codes) / len(codes)).sum()
