"""The parts of the default optimiser, each against plain arithmetic or enumeration."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eda.algorithms.auto.probing import Probe
from eda.algorithms.auto.surrogate import Explanation, Scale
from eda.algorithms.auto.walsh import WalshDesign, WalshModel, as_terms
from eda.algorithms.auto.walsh_candidates import CandidateTerms
from eda.algorithms.auto.walsh_fit import TermPrior, WalshFit
from eda.algorithms.auto.walsh_search import search
from eda.models.archive import Archive, random_points, to_bits, to_points
from eda.problems import Trap

quick = settings(max_examples=25, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32)


def random_model(n, count, orders, rng):
    sets = {tuple(sorted(rng.permutation(n)[: rng.choice(orders)])) for _ in range(count)}
    weights = rng.normal(size=len(sets))
    return WalshModel(n, as_terms(sorted(sets), n), weights / np.linalg.norm(weights), 0.0)


def matrix(terms, points, n):
    spins = np.column_stack([2 * to_bits(points, n) - 1, np.ones(len(points))])
    return spins[:, terms].prod(axis=2)


@quick
@given(st.integers(1, 200), seeds)
def test_points_survive_the_trip_through_integers(n, seed):
    X = np.random.default_rng(seed).integers(2, size=(5, n))
    assert to_points(X)[0] == sum(int(bit) << i for i, bit in enumerate(X[0]))
    assert (to_bits(to_points(X), n) == X).all()


@quick
@given(st.integers(1, 70), st.integers(1, 600), seeds)
def test_packed_products_equal_those_of_the_full_matrix(n, size, seed):
    rng = np.random.default_rng(seed)
    model, points = random_model(n, 20, range(1, 8), rng), random_points(size, n, rng)
    design, full, values = (
        WalshDesign(points, n),
        matrix(model.terms, points, n),
        rng.normal(size=size),
    )
    assert design.combine(model.terms, model.weights) == pytest.approx(full @ model.weights)
    assert design.correlate(model.terms, values) == pytest.approx(values @ full / size, abs=1e-6)


@quick
@given(st.integers(1, 7), seeds)
def test_the_transform_of_a_table_reproduces_it(n, seed):
    values = np.random.default_rng(seed).normal(size=2**n)
    assert WalshModel.of_table(values)(range(2**n)) == pytest.approx(values)


def test_candidates_hold_each_low_grown_and_hinted_term_once():
    n, parent, hint = 9, {0, 2, 4, 6, 8}, {1, 2, 3, 4, 5, 6, 7}
    current = as_terms([parent, (0, 1, 3, 5), (7,)], n)
    believed = np.array([True, False, False])
    found = CandidateTerms(
        current, believed, as_terms([hint], n), as_terms([], n), n, np.random.default_rng(0)
    )
    sets = [set(row) - {n} for row in found.terms.tolist()]
    high = [parent, hint, *(parent ^ {i} for i in range(n))]
    assert len(set(map(frozenset, sets))) == len(sets) == 9 + 36 + 84 + len(high)
    assert all(term in sets for term in high)
    carried = found.carry(np.array([1.0, 2.0, 3.0]))
    assert (carried[sets.index(parent)], carried[sets.index({7})], carried.sum()) == (1, 3, 4)


def test_the_shrinkage_reports_its_own_slope():
    estimates = np.linspace(-3, 3, 50)
    prior = TermPrior(np.full(50, -2.0), np.full(50, 1.5), floor=0.1)
    above, below = (prior.shrink(estimates + step, 0.3)[1] for step in (1e-6, -1e-6))
    assert prior.shrink(estimates, 0.3)[2] == pytest.approx((above - below).sum() / 2e-6)


def test_the_fit_recovers_sparse_terms_from_far_fewer_points_than_candidates():
    n, rng = 40, np.random.default_rng(0)
    truth, points = random_model(n, 40, [1, 2, 3], rng), random_points(400, n, rng)
    model = WalshFit(n).refine(WalshDesign(points, n), truth(points), as_terms([], n), rng)
    assert model.as_dict() == pytest.approx(truth.as_dict(), abs=1e-8)


def test_the_fit_finds_nothing_in_noise():
    n, rng = 40, np.random.default_rng(0)
    fit, design = WalshFit(n), WalshDesign(random_points(500, n, rng), n)
    model = fit.refine(design, rng.normal(size=500), as_terms([], n), rng)
    assert len(model.terms) <= 2
    assert fit.error > 0.85


@quick
@given(st.integers(1, 12), seeds, st.booleans())
def test_the_search_finds_the_maximum_that_enumeration_finds(n, seed, thorough):
    rng = np.random.default_rng(seed)
    model = random_model(n, 3 * n, range(1, 6), rng)
    values = model(search(model, 0, 512, rng, thorough=thorough))
    assert values[0] == pytest.approx(model(range(2**n)).max())
    assert (np.diff(values) < 1e-9).all()


def test_the_search_assembles_traps_that_no_single_run_gets_right():
    block = WalshModel.of_table(Trap(5)(to_bits(range(32), 5)))
    sets = [row[row < 5] + start for start in range(0, 300, 5) for row in block.terms]
    model = WalshModel(300, as_terms(sets, 300), np.tile(block.weights, 60), 0.0)
    assert search(model, 0, 128, np.random.default_rng(0))[0] == 2**300 - 1


def probe_of(f, n, size):
    rng, archive = np.random.default_rng(0), Archive(n)
    nothing = WalshModel(n, as_terms([], n), np.empty(0), 0.0)
    scale = Scale(f(random_points(200, n, rng)), ranked=False)
    probe = Probe(archive, Explanation(nothing, scale, 1.0, 0.0), size, rng)
    while points := probe.propose():
        for point, value in zip(points, f(points), strict=True):
            archive.record(point, value)
    return probe


def test_a_probe_finds_an_isolated_term_of_high_order():
    term = (1, 4, 9, 16, 20, 25, 28)
    probe = probe_of(WalshModel(30, as_terms([term], 30), np.ones(1), 0.0), 30, 120)
    assert probe.sparse
    assert list(term) in probe.hints().tolist()


def test_a_probe_tells_when_everything_interacts():
    probe = probe_of(lambda points: np.sin([p * p % 1_000_003 for p in points]), 60, 60)
    assert not probe.sparse


def test_among_thousands_of_bits_the_candidates_are_bounded_and_keep_the_current_terms():
    n, rng = 3000, np.random.default_rng(0)
    current = as_terms([(5, 2999), (7,), (1, 2, 3)], n)
    found = CandidateTerms(current, np.array([True, False, True]), *[as_terms([], n)] * 2, n, rng)
    assert len(found.terms) < 2_000_000  # of 4.5 million pairs
    assert found.carry(np.array([1.0, 2.0, 4.0])).sum() == 7
