"""Maximise a Walsh model of any order, by annealing and partition crossover.

Annealing alone gets each loosely coupled part of a model right only some of the time, so it
rarely gets them all. Partition crossover (Tinós, Whitley and Chicano 2015) then takes every part
from the run that did it best.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eda.algorithms.auto.walsh import Terms, WalshModel
from eda.models.archive import to_bits, to_points
from mnlearn.common.jit import lean_kernel
from mnlearn.common.types import Floats, Indices, Mask, Spins

RUNS = 16
FIRST_SWEEPS = 32


def search(
    model: WalshModel,
    start: int,
    most_sweeps: float,
    rng: np.random.Generator,
    *,
    thorough: bool = False,
) -> list[int]:
    """Return distinct local optima of the model, best first; that one is as good as `start`.

    The runs grow longer until most of them agree, or would pass `most_sweeps`. They may agree on
    a wide plateau just below the optimum, so a `thorough` search goes on regardless. It works as
    long on short runs, whose restarts suit clauses, as on long ones, which suit lattices.
    """
    landscape = Landscape(model, rng)
    best = landscape.climb(2 * to_bits([start], model.n)[0] - 1)
    rounds = [FIRST_SWEEPS]
    while 4 * rounds[-1] <= most_sweeps:
        rounds.append(4 * rounds[-1])
    if thorough:
        short, long = rounds[-3:][0], rounds[-1]
        rounds = [short] * (long // short) + [long]
    for sweeps in rounds:
        temperatures = landscape.schedule(sweeps)
        runs = [landscape.anneal(landscape.random(), temperatures) for _ in range(RUNS)]
        best = landscape.cross(best, landscape.merge(runs))
        values = np.array([landscape.products(spins).sum() for spins in [best, *runs]])
        if not thorough and np.mean(values >= values[0] - landscape.tie) > 0.5:
            break
    ranked = np.array([best, *runs])[np.argsort(-values, kind="stable")]
    return list(dict.fromkeys(to_points(ranked > 0)))


class Landscape:
    """A model arranged for local search on spins. A gain below `tie` is taken for rounding."""

    def __init__(self, model: WalshModel, rng: np.random.Generator) -> None:
        self.model = model
        self.rng = rng
        sizes = np.abs(model.weights)
        self.tie = max(1e-4 * sizes.min(initial=1.0), 1e-11 * sizes.max(initial=1.0))
        rows, places = np.nonzero(model.terms < model.n)
        self._incidence = sparse.csr_array(  # variables × terms
            (np.ones(len(rows)), (model.terms[rows, places], rows)),
            shape=(model.n, len(model.terms)),
        )
        self._starts = self._incidence.indptr.astype(np.uint32)
        self._members = self._incidence.indices.astype(np.uint32)
        self._padded, self._factors = np.ones(model.n + 1), model.terms.T.astype(np.intp, "C")
        self._hurdles = rng.exponential(size=model.n + 2**14)
        self._hot, self._cold = self._temperature_range()

    def random(self) -> Spins:
        """Return uniform spins."""
        return 2 * self.rng.integers(2, size=self.model.n, dtype=np.int8) - 1

    def products(self, spins: Spins) -> Floats:
        """Return each term's share of the value."""
        self._padded[:-1] = spins
        return self.model.weights * self._padded[self._factors].prod(axis=0)

    def schedule(self, sweeps: int) -> Floats:
        """Return a temperature for each sweep."""
        return np.geomspace(self._hot, self._cold, sweeps)

    def anneal(self, spins: Spins, temperatures: Floats) -> Spins:
        """Sweep at each temperature, then climb."""
        spins, products = spins.copy(), self.products(spins)
        gains = -2 * (self._incidence @ products)
        state = (spins, gains, products, self.model.terms, self._starts, self._members)
        offsets = self.rng.integers(2**14, size=len(temperatures))
        _anneal(*state, temperatures, self._hurdles, offsets, self.tie)
        return spins

    def climb(self, spins: Spins) -> Spins:
        """Flip single spins for as long as that gains."""
        return self.anneal(spins, np.empty(0))

    def merge(self, runs: list[Spins]) -> Spins:
        """Cross all runs into one, as in a knock-out."""
        while len(runs) > 1:
            runs = [self.cross(*pair) for pair in zip(runs[::2], runs[1::2], strict=True)]
        return runs[0]

    def cross(self, spins: Spins, other: Spins) -> Spins:
        """Take from `other` each part that is better there, and likewise from its mirror image.

        A part is a set of differing variables that shares no term with the other differing ones.
        """
        for donor in (other, -other):
            changes = self.products(donor) - self.products(spins)
            part, gains = np.arange(len(spins)), np.zeros(len(spins))
            _join(self.model.terms, spins != donor, changes, part, gains)
            spins = np.where(gains[part] > self.tie, donor, spins)
        return self.climb(spins)

    def _temperature_range(self) -> tuple[float, float]:
        """Start where strong flips are still common, and end where weak ones have frozen."""
        hot = np.quantile(np.sqrt(self._incidence @ self.model.weights**2), 0.9)
        losses = 2 * (self._incidence @ self.products(self.climb(self.random())))
        losses = losses[losses > self.tie]
        cold = np.quantile(losses, 0.25) / 16 if len(losses) else 1.0
        return max(hot, 4 * cold), cold


@lean_kernel()
def _anneal(
    spins: Spins,
    gains: Floats,
    products: Floats,
    terms: Terms,
    starts: NDArray[np.uint32],
    members: NDArray[np.uint32],
    temperatures: Floats,
    hurdles: Floats,
    offsets: NDArray[np.int64],
    tie: float,
) -> None:
    """Metropolis sweeps, then greedy ones until nothing moves; the first three arrays change.

    Each sweep reads its exponential variates from a random place in `hurdles`.
    """
    n, sweep, moved = len(spins), 0, True
    while moved or sweep <= len(temperatures):
        cooling, moved = sweep < len(temperatures), False
        temperature = temperatures[sweep] if cooling else 0.0
        draws = hurdles[offsets[sweep] if cooling else 0 :]
        for i in range(n):
            if gains[i] > tie - temperature * draws[i]:
                spins[i], moved = -spins[i], True
                for k in range(starts[i], starts[i + 1]):
                    t = members[k]
                    product = products[t]
                    products[t] = -product
                    for place in range(terms.shape[1]):
                        variable = np.uint32(terms[t, place])
                        if variable == n:
                            break
                        gains[variable] += 4 * product
        sweep += 1


@lean_kernel()
def _join(terms: Terms, differs: Mask, changes: Floats, part: Indices, gains: Floats) -> None:
    """Label each variable by its `part`, and add the terms' changes to that label's `gains`.

    A part is a tree whose root is its lowest variable (union-find).
    """
    n = len(differs)
    for t in range(len(terms)):
        root, gain = np.intp(n), changes[t]
        for place in range(terms.shape[1]):
            other = np.intp(terms[t, place])
            if other < n and differs[other]:
                while part[other] != other:
                    part[other] = part[part[other]]
                    other = part[other]
                gain += gains[other]
                gains[other] = 0
                if other < root:
                    root, other = other, root
                if other < n:
                    part[other] = root
        if root < n:
            gains[root] = gain
    for i in range(n):
        part[i] = part[part[i]]
