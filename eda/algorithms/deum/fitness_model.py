"""The Markov fitness model and its cooled Gibbs sampler (Malagò et al., Eqs. 4, 5 and 9).

Signs are those of a maximisation: the model holds -U, which rises with f.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from eda.algorithms.selection import unit_scale
from eda.types import Bits, Values
from mnlearn.common.jit import kernel
from mnlearn.common.types import Indices

Edges = Indices  # (k, 2), the smaller end first

TRANSFORMS = ("auto", "log", "linear")
_FROZEN = 8.0  # 1 / T from which only the least terms of a normalised energy still flip bits
_TOLERANCE = 1e-9  # on a scale of 1: smaller residuals and gains are rounding
_MOST_STEPS = 300  # of LSQR, which bounds the time spent on an ill-conditioned system


@dataclass(frozen=True)
class FitnessModel:
    """-U(x) = constant + Σ fields_i s_i + Σ couplings_e s_i s_j over spins s = 2x - 1.

    Attributes
    ----------
    theta : the constant, the n fields, and a coupling for each edge.
    misfit : the residual's norm relative to the spread of what was fitted.
    exponent : for a linear fit f ≈ -U · 2**exponent; None for a logarithmic one.
    """

    edges: Edges
    theta: Values
    misfit: float
    exponent: int | None

    @classmethod
    def fit(cls, X: Bits, values: Values, edges: Edges, transform: str) -> Self:
        """Solve F = Aθ (Eq. 5) by least squares, for F = ln f, F = f, or whichever fits better."""
        A = _monomials(X, edges)
        f, exponent = unit_scale(values)
        models = []
        if transform != "log":
            models.append(cls(edges, *_solve(A, f), exponent))
        if transform != "linear":
            models.append(cls(edges, *_solve(A, np.log(_positive(f))), None))
        return min(models, key=lambda model: round(model.misfit, 6))

    @property
    def n(self) -> int:
        """The number of variables."""
        return len(self.theta) - len(self.edges) - 1

    @property
    def couplings(self) -> Values:
        """One coefficient for each edge."""
        return self.theta[self.n + 1 :]

    def terms(self) -> dict[tuple[int, ...], float] | None:
        """Return the model as a polynomial for f itself, which only a linear fit is."""
        if self.exponent is None:
            return None
        scopes = [(), *((i,) for i in range(self.n)), *map(tuple, self.edges.tolist())]
        with np.errstate(over="ignore"):
            return dict(zip(scopes, np.ldexp(self.theta, self.exponent).tolist(), strict=True))

    def sample(self, count: int, cooling: float, rng: np.random.Generator) -> Bits:
        """Run Algorithm 3 `count` times.

        The energy is scaled so that a typical bit feels a field of 1, which makes the cooling
        rate independent of the units of f.
        """
        h = self.theta[1 : self.n + 1]
        scale = np.sqrt((h @ h + 2 * self.couplings @ self.couplings) / self.n) or 1.0
        upper = sparse.coo_array((self.couplings / scale, self.edges.T), shape=(self.n, self.n))
        J = (upper + upper.T).tocsr()
        energy = h / scale, J.indptr.astype(np.intp), J.indices.astype(np.intp), J.data
        spins = np.array([gibbs_sampler(energy, cooling, rng) for _ in range(count)])
        return (spins > 0).astype(np.int8)


def _positive(f: Values) -> Values:
    """Shift f, if need be, so that its least value equals its range and ln f is nearly linear."""
    return f if f.min() > 0 else f - f.min() + (np.ptp(f) or 1.0)


def _solve(A: LinearOperator, F: Values) -> tuple[Values, float]:
    """Return the least-squares θ of least norm, and its relative residual."""
    above = F - F.min()
    centred = above - above.mean()
    spread = np.linalg.norm(centred) or 1.0
    fit = lsqr(A, centred / spread, atol=_TOLERANCE, btol=_TOLERANCE, iter_lim=_MOST_STEPS)
    theta, residual = fit[0], fit[3]
    theta *= spread
    theta[0] += F.mean()
    return theta, float(residual)


def _monomials(X: Bits, edges: Edges) -> LinearOperator:
    """Return the A of Eq. 5 without storing it: each column is a product of two rows of spins."""
    m, n = X.shape
    spins = np.ones((n + 1, m), dtype=np.int8)
    spins[1:] = 2 * X.T - 1
    with_one = np.column_stack([np.zeros(n + 1, dtype=np.intp), np.arange(n + 1)])
    pairs = np.ascontiguousarray(np.vstack([with_one, edges + 1]))
    return LinearOperator(
        (m, len(pairs)),
        matvec=lambda theta: _predict(spins, pairs, theta),
        rmatvec=lambda residual: _correlate(spins, pairs, residual),
        dtype=np.float64,
    )


@kernel(fastmath=True)
def _predict(spins: Bits, pairs: Edges, theta: Values) -> Values:
    result = np.zeros(spins.shape[1])
    for term in range(len(pairs)):
        a, b, weight = spins[pairs[term, 0]], spins[pairs[term, 1]], theta[term]
        for row in range(len(result)):
            result[row] += weight if a[row] == b[row] else -weight
    return result


@kernel(fastmath=True)
def _correlate(spins: Bits, pairs: Edges, residual: Values) -> Values:
    result = np.zeros(len(pairs))
    for term in range(len(pairs)):
        a, b, total = spins[pairs[term, 0]], spins[pairs[term, 1]], 0.0
        for row in range(len(residual)):
            total += residual[row] if a[row] == b[row] else -residual[row]
        result[term] = total
    return result


@kernel()
def gibbs_sampler(energy: tuple, c: float, rng: np.random.Generator) -> Values:
    """Algorithm 3: resample bit after bit at T = 1 / cr, until a whole scan changes nothing.

    A bit that feels no field would flip for ever, so a frozen chain goes on at T = 0.
    """
    n = len(energy[0])
    x = np.empty(n)
    for i in range(n):
        x[i] = 1.0 if rng.random() < 0.5 else -1.0
    r = 0
    changed = True
    while changed:
        changed = False
        for i in range(n):
            r += 1
            gain = -2.0 * x[i] * _field(energy, x, i)  # the fall in U if bit i flips
            if c * r < _FROZEN:
                flips = rng.random() * (1.0 + np.exp(-gain * c * r)) < 1.0  # Eq. 9
            else:
                flips = gain > _TOLERANCE
            if flips:
                x[i], changed = -x[i], True
    return x


@kernel(inline="always")
def _field(energy: tuple, x: Values, i: int) -> float:
    h, starts, neighbours, couplings = energy
    total = h[i]
    for k in range(starts[i], starts[i + 1]):
        total += couplings[k] * x[neighbours[k]]
    return total
