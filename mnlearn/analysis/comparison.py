"""A permutation test of whether two groups have the same network."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.analysis.resampling import Cases, Floats, check_count, fit_couplings, prepare, repeat
from mnlearn.data import BinaryData
from mnlearn.edges import edge_positions, pair_table
from mnlearn.levels import key_of, listing, opposites_of

_TIE = 1e-9  # statistics this close count as equal, whatever the rounding


@dataclass(frozen=True)
class Comparison:
    """The evidence that two groups differ.

    Attributes
    ----------
    overall : statistic and p_value for "structure", the largest difference in a coupling, and for
        "strength", the difference in Σ|J|.
    edges : source, target, first, second, difference (first − second), p_value and p_adjusted,
        for each pair that is an edge in either group. The adjustment is Westfall and Young's
        step-down maximum over all pairs, which bounds the chance of any false finding.
    """

    overall: pd.DataFrame
    edges: pd.DataFrame


def compare(
    first: Any,
    second: Any,
    learner: Any = None,
    *,
    permutations: int = 1000,
    sample_weight: tuple[Any, Any] = (None, None),
    seed: Any = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Test two independent groups of rows against random regroupings of the same sizes.

    The groups have the same columns, in any order. `sample_weight` is a pair, one for each group.
    """
    check_count(permutations, "permutations")
    if not isinstance(sample_weight, tuple | list) or len(sample_weight) != 2:
        raise ValueError("sample_weight must be a pair: the weights of each group, or None")
    a, learner = prepare(first, learner, sample_weight[0])
    cases = Cases.of(_pool(a, _coded_like(a, second, learner, sample_weight[1])))
    in_first = cases.counts * (np.arange(len(cases.counts)) < len(a.spins))
    one, other = _fit_groups(cases, learner, in_first)
    pairs = np.union1d(edge_positions(one), edge_positions(other))
    pairs = pairs[np.argsort(-abs(one - other).flat[pairs], kind="stable")]

    task = partial(_permute_once, cases, learner, int(in_first.sum()), pairs)
    observed = _statistics(one, other, pairs)
    null = np.array(repeat(task, permutations, seed, n_jobs, "permutations"))
    # Each edge is held against the largest difference among itself and all that rank below it.
    maxima = np.maximum.accumulate(null[:, :0:-1], axis=1)[:, ::-1]
    adjusted = np.maximum.accumulate(_p_values(maxima, observed[1:]))
    raw = _p_values(null, observed)
    overall = pd.DataFrame(
        {"statistic": [observed[1], observed[0]], "p_value": [adjusted[0], raw[0]]},
        index=pd.Index(["structure", "strength"], name="test"),
    )
    edges = pair_table(pairs, a.names).assign(
        first=one.flat[pairs],
        second=other.flat[pairs],
        difference=(one - other).flat[pairs],
        p_value=raw[1:-1],
        p_adjusted=adjusted[:-1],
    )
    return Comparison(overall, edges)


def _coded_like(a: BinaryData, X: Any, learner: Any, sample_weight: Any) -> BinaryData:
    """Code the second group with the first one's columns and the same meaning of 1."""
    b, _ = prepare(X, learner, sample_weight)
    if odd := set(a.names) ^ set(b.names):
        raise ValueError(
            f"the groups need the same columns; only one has {listing(sorted(odd, key=str))}"
        )
    position = {name: k for k, name in enumerate(b.names)}
    order = [position[name] for name in a.names]
    spins = b.spins[:, order]
    if a.levels and b.levels:
        for k, j in enumerate(order):
            spins[:, k] = _aligned(spins[:, k], b.levels[j], a.levels[k], a.names[k])
    return BinaryData(spins, a.names, b.weights)


def _aligned(spins: NDArray[np.int8], own: Any, wanted: Any, name: object) -> NDArray[np.int8]:
    """Flip a column where one group never shows a value, and so may have taken the other side."""
    mine, theirs = [key_of(level) for level in own], [key_of(level) for level in wanted]
    known = [key for key in mine + theirs if key is not None]
    crossed = any(x is not None and x == y for x, y in zip(mine, theirs[::-1], strict=True))
    if None in mine or None in theirs:
        same_side = [key is None for key in mine] == [key is None for key in theirs]
        clash = same_side and len(set(known)) == 2
        synonyms = (pair := opposites_of(known)) and any(set(known) <= side for side in pair)
        return -spins if crossed or (clash and not synonyms) else spins
    if crossed and isinstance(known[0], str):
        if set(mine) == set(theirs):
            return -spins
        raise ValueError(f"column {name!r} holds {wanted} in one group, but {own} in the other")
    return spins


def _pool(a: BinaryData, b: BinaryData) -> BinaryData:
    weights = None
    if a.weights is not None or b.weights is not None:
        weights = np.concatenate(
            [
                np.ones(len(group.spins)) if group.weights is None else group.weights
                for group in (a, b)
            ]
        )
    return replace(a, spins=np.vstack([a.spins, b.spins]), weights=weights)


def _fit_groups(cases: Cases, learner: Any, in_first: NDArray[np.int64]) -> list[Floats]:
    return [
        fit_couplings(learner, cases.take(part)) for part in (in_first, cases.counts - in_first)
    ]


def _permute_once(
    cases: Cases, learner: Any, size: int, pairs: NDArray[np.intp], _: int, rng: np.random.Generator
) -> Floats:
    one, other = _fit_groups(cases, learner, cases.without_replacement(rng, size))
    return _statistics(one, other, pairs)


def _statistics(one: Floats, other: Floats, pairs: NDArray[np.intp]) -> Floats:
    """Return the absolute differences: in strength, at `pairs`, and the largest elsewhere."""
    differences = np.triu(abs(one - other))
    listed = differences.flat[pairs]
    differences.flat[pairs] = 0.0
    strength = abs(abs(one).sum() - abs(other).sum()) / 2
    return np.concatenate([[strength], listed, [differences.max()]])


def _p_values(null: Floats, observed: Floats) -> Floats:
    """Count the observed grouping as one of the permutations, which makes the test exact."""
    return (1 + (null >= observed - _TIE).sum(axis=0)) / (1 + len(null))
