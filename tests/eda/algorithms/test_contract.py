"""What holds for every algorithm in the table of names."""

import inspect
import pickle
import random
import re
from contextlib import nullcontext

import numpy as np
import pytest

import eda
from eda.algorithms.names import ALGORITHMS, factory_of
from eda.problems import NKLandscape
from eda.problems.base import MAX_VARIABLES
from tests.eda.runs import Counted, essence

N, BUDGET = 10, 250
LANDSCAPE = NKLandscape(N, k=2, seed=1)

pytestmark = [pytest.mark.parametrize("name", ALGORITHMS), pytest.mark.filterwarnings("error")]


def small(name):
    """Options under which the budget covers several generations."""
    return (
        {"population": 60} if "population" in inspect.signature(factory_of(name)).parameters else {}
    )


def make(name, seed=0):
    return eda.make_optimizer(name, N, small(name), seed)


def solve(name, f=LANDSCAPE, seed=0, **settings):
    return eda.maximize(f, N, name, small(name), seed=seed, **{"budget": BUDGET, **settings})


def advance(optimizer, f, evaluations):
    """Ask and tell until that many more points are told, or none is left; return the points."""
    points = []
    while len(points) < evaluations and len(X := optimizer.ask(evaluations - len(points))):
        assert X.dtype == np.int64 and X.shape[1] == optimizer.n and np.isin(X, (0, 1)).all()
        optimizer.tell(X, f(X))
        points += X.tolist()
    return points


def test_the_seed_fixes_the_run(name):
    first, again, other = (advance(make(name, seed), LANDSCAPE, BUDGET) for seed in (3, 3, 4))
    assert first == again != other


def test_the_count_is_exact_and_the_best_point_has_the_reported_value(name):
    f = Counted(LANDSCAPE)
    result = solve(name, f, budget=BUDGET + 1)
    assert result.nfev == len(f.points) <= BUDGET + 1
    assert result.fun == LANDSCAPE(result.x) == max(LANDSCAPE(np.array(x)) for x in f.points)


def test_a_budget_below_one_batch_is_kept_for_a_vectorised_objective(name):
    f = Counted(LANDSCAPE)
    generational = isinstance(make(name), eda.Generational)
    with pytest.warns(match="before the first generation") if generational else nullcontext():
        result = eda.minimize(f, N, name, budget=7, seed=0, vectorized=True)
    assert result.nfev == len(f.points) == 7


def test_a_run_prints_nothing_and_leaves_the_global_generators_alone(name, capfd, caplog):
    def states():
        return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002

    before = states()
    solve(name, seed=None)
    assert states() == before
    assert capfd.readouterr() == ("", "")
    assert not [record for record in caplog.records if record.levelname not in ("DEBUG", "INFO")]


def test_a_copy_pickled_in_the_middle_of_a_batch_carries_on_alike(name):
    optimizer = make(name)
    advance(optimizer, LANDSCAPE, BUDGET - 7)
    X = optimizer.ask(2)
    copy = pickle.loads(pickle.dumps(optimizer))
    for each in optimizer, copy:
        each.tell(X, LANDSCAPE(X))
    assert advance(optimizer, LANDSCAPE, 80) == advance(copy, LANDSCAPE, 80)


def test_a_checkpoint_carries_a_run_on_as_if_unbroken(name, tmp_path):
    # The budget stays the same, since an algorithm may plan by it.
    broken = solve(name, callback=lambda state: state.nfev >= 150, checkpoint=tmp_path / "run")
    assert broken.reason == "callback"
    assert essence(solve(name, checkpoint=tmp_path / "run")) == essence(solve(name))


@pytest.mark.parametrize("most_ones", [6, 1, -1])
def test_infeasible_points_never_win(name, most_ones):
    def f(X):
        return np.where(X.sum(axis=1) <= most_ones, LANDSCAPE(X), -np.inf)

    optimizer = make(name)
    points = np.array(advance(optimizer, f, BUDGET))
    assert optimizer.best_value == pytest.approx(f(points).max())
    assert optimizer.nfev == len(points)


@pytest.mark.parametrize(("offset", "scale"), [(0, 0), (-50, 1), (-3, 5e307 / N), (0, 1e-310)])
def test_constant_negative_huge_and_tiny_values_are_taken(name, offset, scale):
    def f(X):
        return scale * (X.sum(axis=1) + offset) + 0.0

    optimizer = make(name)
    points = np.array(advance(optimizer, f, BUDGET))
    assert optimizer.best_value == f(points).max()


def test_points_that_were_not_asked_for_count_at_any_moment(name):
    optimizer, rng = make(name), np.random.default_rng(0)
    told = []
    for count in 1, 70, 3, 1, 25:
        foreign = rng.integers(2, size=(count, N))
        optimizer.tell(foreign, LANDSCAPE(foreign))
        optimizer.ask(2)  # and never told
        told += foreign.tolist() + advance(optimizer, LANDSCAPE, 40)
    assert optimizer.nfev == len(told)
    assert optimizer.best_value == pytest.approx(LANDSCAPE(np.array(told)).max())


@pytest.mark.parametrize("n", [1, 2, 3])
def test_the_defaults_solve_tiny_problems_and_stop_by_themselves(name, n):
    result = eda.maximize(lambda x: x @ [1, -2, 4][:n], n, name, seed=0)
    assert result.x.tolist() == [1, 0, 1][:n]
    assert result.graph is None or set(result.graph) == set(range(n))


def test_asking_goes_on_after_convergence(name):
    optimizer = eda.maximize(np.sum, N + 4, name, small(name), seed=0).optimizer
    assert optimizer.converged
    assert len(advance(optimizer, lambda X: X.sum(axis=1), 100)) == 100


def test_too_many_bits_are_refused_before_any_evaluation(name):
    limit, f = make(name).max_n, Counted(np.sum)
    with pytest.raises(ValueError, match="at most"):
        eda.make_optimizer(name, 10**12)
    for n in limit + 1, 10 * limit:
        with pytest.raises(ValueError, match=f"at most {limit:,} bits") as refusal:
            eda.maximize(f, n, name, budget=5)
        if advice := re.search(r"algorithm '(.+)' would work", str(refusal.value)):
            assert n <= (make(advice[1]).max_n or n)
        else:
            assert n > MAX_VARIABLES
    assert not f.points
