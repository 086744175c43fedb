"""A Gaussian process on discrete variables. It learns how rough f is, and which variables count.

With K = L Lᵀ, the mean is kᵀ K⁻¹ y and the variance k₀ - |L⁻¹ k|². The log likelihood's gradient
is half of tr(K⁻¹ y yᵀ K⁻¹ ∂K) - tr(K⁻¹ ∂K): what is seen of a component, less what is expected.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from scipy.linalg import lapack

from eda.algorithms.selection import unit_scale
from eda.algorithms.trust_region import kernels
from eda.algorithms.trust_region.coordinates import Coordinates
from eda.algorithms.trust_region.settings import SETTINGS
from eda.algorithms.trust_region.warp import Warp, likeliest_warp
from eda.space.levels import Space
from eda.types import Levels
from mnlearn.common.types import Floats

LEAST_NOISE = 1e-7  # of the variance, which keeps the covariance matrix well conditioned


class Process:
    """Predicts warped and standardised values at rows of levels.

    Attributes
    ----------
    mixture : the variances of the kernel's components, up to a common factor.
    relevance : how much each of the `Coordinates` counts in the similarity of two points.
    size : the number of points held.
    """

    def __init__(self, space: Space) -> None:
        self._place = coordinates = Coordinates(space)
        self.mixture = np.array(SETTINGS.mixture)
        self.relevance = np.ones(len(coordinates.kinds))
        self.size = 0
        self._trust = np.ones(coordinates.kinds.max() + 1)  # a factor on each kind's relevance
        self._warp = Warp()
        self._positions: Floats  # a column for each point
        self._dual: Floats  # K⁻¹ times the warped values

    def fit(self, rows: Levels, values: Floats) -> None:
        """Hold these points alone, and take a step towards the likeliest warp and kernel."""
        self.size = len(rows)
        self._positions = np.ascontiguousarray(self._place(rows).T)
        self._rows, self._values = rows, values
        self._factorise()
        if varied := values.min() < values.max():
            self._warp = likeliest_warp(unit_scale(values)[0], self._whitener)
        self._standardise()
        if varied:
            self._learn()
            self._factorise()
        self._solve()

    def add(self, rows: Levels, values: Floats) -> None:
        """Take in more points, with the kernel as it is."""
        for row in rows:
            self._extend(row)
        self._rows = np.concatenate([self._rows, rows])
        self._values = np.concatenate([self._values, values])
        self._standardise()
        self._solve()

    @contextmanager
    def supposing(self) -> Iterator[None]:
        """Forget on leaving what `suppose` was told."""
        size = self.size
        yield
        self.size, self._dual = size, self._dual[:size]

    def suppose(self, row: Levels) -> None:
        """Take a pending point to have its predicted value, which leaves no doubt about it."""
        self._extend(row)
        self._dual = np.concatenate([self._dual, [0.0]])

    def favourite(self) -> Levels:
        """Return the point held whose posterior mean is highest."""
        return self._rows[(self._targets - self.mixture[-1] * self._dual).argmax()]

    def means(self, here: Levels, rows: Levels) -> Floats:
        """Return the posterior means at rows near `here`."""
        return self._cross(here, rows).dot(self._dual)

    def log_improvements(self, here: Levels, rows: Levels, level: float, optimism: float) -> Floats:
        """Return the logarithm of the amount by which each row is expected to exceed `level`.

        The variances are multiplied by `optimism`.
        """
        return log_excess(*self.moments(here, rows, optimism), level)

    def moments(self, here: Levels, rows: Levels, optimism: float = 1.0) -> tuple[Floats, Floats]:
        """Return the posterior means at rows near `here`, and `optimism` times the variances."""
        cross, variances = self._cross(here, rows), np.empty(len(rows))
        prior = sum(self._kernel[1][:-1])
        kernels.variances(self._whitener, cross, prior, optimism * self._scale, variances)
        return cross.dot(self._dual), variances

    def targets(self) -> tuple[Floats, Floats]:
        """Return the values held, and the same warped and standardised."""
        return self._values, self._targets

    def changes(self, here: Levels, rows: Levels) -> Floats:
        """Return by how much f is predicted to differ at each row from `here`, in its own units."""
        shrunk, exponent = unit_scale(self._values)
        warped = self._warp(shrunk)
        means = warped.mean() + warped.std() * self.means(here, np.vstack([here, rows]))
        restored = self._warp.restore(means, shrunk)
        with np.errstate(over="ignore"):
            return np.ldexp(restored[1:] - restored[0], exponent)

    def _cross(self, here: Levels, rows: Levels) -> Floats:
        weights, mixture = self._kernel
        place = self._place
        return kernels.covariances(
            self._positions, weights, mixture, self.size, place(here), place(rows)
        )

    def _among_known(self, mixture: kernels.Mixture) -> Floats:
        points = self._positions.T.copy()
        given = self._positions, self._kernel[0], mixture, self.size
        return kernels.covariances(*given, points[0], points)

    def _factorise(self) -> None:
        """Compute L⁻¹, where L Lᵀ is the covariance matrix."""
        counts = self.relevance * self._trust[self._place.kinds]
        weights = self._place.centring * counts / counts.sum()
        self._kernel = weights, tuple(self.mixture.tolist())
        covariance = self._among_known(self._kernel[1])
        covariance.flat[:: self.size + 1] += self.mixture[-1]
        factor, _ = lapack.dpotrf(covariance.T, overwrite_a=True)
        self._whitener = lapack.dtrtri(factor, overwrite_c=True)[0].T

    def _whiten(self, vector: Floats) -> tuple[Floats, Floats]:
        """Return L⁻¹ and K⁻¹ times a vector."""
        whitener = self._whitener[: self.size, : self.size]
        return (white := whitener @ vector), white @ whitener

    def _extend(self, row: Levels) -> None:
        """Give L⁻¹ one more row."""
        size, point = self.size, self._place(row)
        if size == len(self._whitener):
            room = size + size // SETTINGS.refit + SETTINGS.refit
            whitener, positions = np.zeros((room, room)), np.zeros((len(point), room))
            whitener[:size, :size], positions[:, :size] = self._whitener, self._positions
            self._whitener, self._positions = whitener, positions
        self._positions[:, size] = point
        (cross,) = kernels.covariances(self._positions, *self._kernel, size, point, point[None])
        white, solved = self._whiten(cross)
        mixture = self._kernel[1]
        deviation = max(sum(mixture) - white.dot(white), mixture[-1]) ** 0.5
        self._whitener[size, :size], self._whitener[size, size] = solved / -deviation, 1 / deviation
        self.size += 1

    def _standardise(self) -> None:
        centred = self._warp(unit_scale(self._values)[0])  # so no square overflows or vanishes
        centred -= np.add.reduce(centred) / self.size
        self._targets = centred / (math.sqrt(centred.dot(centred) / self.size) or 1.0)

    def _solve(self) -> None:
        white, self._dual = self._whiten(self._targets)
        self._scale = float(white.dot(white)) / self.size or 1.0

    def _learn(self) -> None:
        """Move each variance by the ratio of the two terms of the likelihood's gradient."""
        self._solve()
        seen, expected = kernels.traces(
            *(self._positions, self._place.centring, self._kernel[1]),
            self._among_known(kernels.SIMILARITY),
            self._dual[:, None] * (self._dual / self._scale),
            lapack.dlauum(self._whitener.T)[0].T,
        )
        shares, mixture = self._kernel[0] / self._place.centring, self.mixture
        each = shares * seen[1], shares * expected[1]
        self.relevance = _rescaled(self.relevance, *each, 1.0, SETTINGS.relevance_spread)
        prior, spread = np.array(SETTINGS.mixture), SETTINGS.mixture_spread
        if len(self._trust) > 1:
            seen_of, expected_of = np.array([np.bincount(self._place.kinds, of) for of in each])
            self._trust = _rescaled(self._trust, seen_of, expected_of, 1.0, spread)
        self.mixture = _rescaled(mixture, mixture * seen[0], mixture * expected[0], prior, spread)
        self.mixture[-1] = max(self.mixture[-1], LEAST_NOISE * self.mixture.sum())


def log_excess(means: Floats, variances: Floats, level: float = 0.0) -> Floats:
    """Return the logarithm of E max(0, y - level), for normal y with these means and variances."""
    kernels.log_excesses(means, variances, level, out := np.empty(len(means)))
    return out


def _rescaled(
    sizes: Floats, seen: Floats, expected: Floats, prior: Floats | float, spread: float
) -> Floats:
    """Return sizes nearer to where `seen - expected` balances the pull of a log-normal prior."""
    firmness = 2 / spread**2
    pull = np.log(prior / sizes)
    pull -= np.add.reduce(pull) / len(pull)
    rise = np.maximum(seen, 0) + firmness * (1 + np.maximum(pull, 0))
    fall = np.maximum(expected, 0) + firmness * (1 + np.maximum(-pull, 0))
    sizes = sizes * rise / fall
    return sizes / (np.add.reduce(sizes) / len(sizes))
