import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint

import eda
from tests.eda.runs import Mutator, N, weighted


def whole_batches(optimizer, count):
    batches = []
    for _ in range(count):
        batches.append(X := optimizer.ask())
        optimizer.tell(X, weighted(X))
    return batches


@pytest.mark.parametrize("name", ["test", "pbil", "gomea", "auto"])
@given(seed=st.integers(0, 99), shuffler=st.randoms(use_true_random=True))
def test_order_and_size_of_pieces_do_not_change_the_run(name, seed, shuffler):
    plain, pieced = (
        Mutator(seed=seed) if name == "test" else eda.make_optimizer(name, N, seed=seed)
        for _ in range(2)
    )
    for batch in whole_batches(plain, 3):
        asked, waiting = [], []
        while len(asked) < len(batch) or waiting:
            if len(asked) < len(batch) and (not waiting or shuffler.random() < 0.5):
                most = len(batch) - len(asked) * (name == "auto")  # which would add to its batch
                piece = pieced.ask(shuffler.randint(1, most)).tolist()
                asked, waiting = asked + piece, waiting + piece
            else:
                shuffler.shuffle(waiting)
                cut = shuffler.randint(1, len(waiting))
                X, waiting = np.array(waiting[:cut]), waiting[cut:]
                pieced.tell(X, weighted(X))
        assert asked == batch.tolist()
    assert (pieced.nfev, pieced.best_value) == (plain.nfev, plain.best_value)
    assert np.array_equal(pieced.ask(), plain.ask())


@given(st.lists(st.tuples(st.sampled_from(["ask", "tell", "foreign"]), st.integers(1, 12))))
@pytest.mark.filterwarnings("ignore:ask keeps")
def test_any_sequence_of_calls_keeps_the_count_and_the_best_and_loses_no_value(calls):
    optimizer, rng = Mutator(seed=0), np.random.default_rng(0)
    waiting, told = [], []
    for call, size in calls:
        if call == "ask":
            X = optimizer.ask(size)
            assert 1 <= len(X) <= size
            waiting += X.tolist()
            continue
        X = rng.integers(2, size=(size, N)).tolist()
        if call == "tell":
            X, waiting = waiting[-size:], waiting[:-size]
        told += (values := [weighted(x) for x in X])
        optimizer.tell(X, values)
    assert optimizer.nfev == len(told)
    assert optimizer.best_value == max(told, default=-np.inf)
    X = np.vstack([optimizer.ask(), optimizer.ask()])
    optimizer.tell(X, weighted(X))
    learned = [value for _, values in optimizer.lessons for value in values]
    assert sorted(learned) == sorted([*told, *weighted(X)])


def test_asking_again_repeats_only_the_points_that_await_a_value():
    optimizer = Mutator(seed=1)
    X = optimizer.ask()
    optimizer.tell(X[:5], weighted(X[:5]))
    assert np.array_equal(optimizer.ask(), X[5:])


def test_points_changed_after_asking_are_learned_as_changed():
    optimizer = Mutator(seed=1)
    X = optimizer.ask()
    X[:] = 1
    optimizer.tell(X, weighted(X))
    optimizer.ask()
    assert optimizer.lessons == [(X.tolist(), weighted(X).tolist())]


def test_spins_and_a_single_point_are_understood():
    optimizer = Mutator(3)
    optimizer.tell([-1, 1, 1], 2.0)
    assert optimizer.best_x.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("X", "values", "message"),
    [
        ([[0, 1]], [1], "3 columns"),
        ([[0, 1, 2]], [1], "0/1"),
        ([[0, 1, 1]], [1, 2], "1 points but 2 values"),
        ([[0, 1, 1], [1, 1, 1]], [np.nan, np.inf], "inf"),
        ([[0, 1, 1]], [np.inf], "inf"),
    ],
)
def test_a_bad_report_is_refused_and_changes_nothing(X, values, message):
    optimizer = Mutator(3)
    with pytest.raises(ValueError, match=message):
        optimizer.tell(X, values)
    assert (optimizer.nfev, optimizer.best_x) == (0, None)


def test_nan_is_infeasible():
    optimizer = Mutator(3)
    optimizer.tell([[0, 1, 1], [1, 0, 0]], [np.nan, -5])
    assert (optimizer.best_x.tolist(), optimizer.best_value) == ([1, 0, 0], -5)
    assert optimizer.lessons[0][1] == [-np.inf, -5]


@pytest.mark.parametrize("n", [N, {"k": range(99), "j": range(99)}])
def test_asking_again_and_again_without_telling_warns_once(n):
    optimizer = eda.make_optimizer("gomea", n, seed=0)
    with pytest.warns(UserWarning, match="never told.*ahead=True") as caught:
        for _ in range(8):
            optimizer.ask(1)
    assert [warning.filename for warning in caught] == [__file__]


@given(st.lists(st.tuples(st.sampled_from(["ask", "ahead", "tell"]), st.integers(1, 12))))
@pytest.mark.filterwarnings("ignore:ask keeps")
def test_points_asked_ahead_are_new_whatever_came_before_until_none_is_left(calls):
    optimizer, seen, waiting = Mutator(5, seed=0), set(), []
    for call, size in calls:
        if call == "tell":
            X, waiting = waiting[-size:], waiting[:-size]
            optimizer.tell(X, [sum(x) for x in X])
            continue
        points = [tuple(x) for x in optimizer.ask(size, ahead=call == "ahead").tolist()]
        if call == "ahead":
            assert len(set(points) - seen) == len(points) == min(size, 32 - len(seen))
        seen.update(points)
        waiting += points


def test_a_point_that_is_never_told_does_not_stop_the_learning():
    optimizer = Mutator(seed=0)
    optimizer.ask(1, ahead=True)
    for _ in range(60):
        X = optimizer.ask(1, ahead=True)
        optimizer.tell(X, weighted(X))
    assert optimizer.lessons


def test_under_noise_one_draw_asked_ahead_is_learned_once():
    optimizer, draws = Mutator(2, seed=0), iter(range(100))
    optimizer.noisy = True
    for _ in range(10):
        X = optimizer.ask(2, ahead=True)
        optimizer.tell(X, [next(draws) for _ in X])
    learned = [value for _, values in optimizer.lessons for value in values]
    assert len(set(learned)) == len(learned) > 10


def test_a_told_point_that_breaks_a_constraint_never_wins():
    optimizer = eda.make_optimizer("umda", 3, constraints=lambda x: x.sum() < 3)
    optimizer.tell([[1, 1, 1], [0, 0, 1]], [9, 1])
    assert optimizer.best_x.tolist() == [0, 0, 1]


def test_a_told_point_opens_a_region_that_sampling_cannot_find():
    centre = np.arange(60) % 2
    optimizer = eda.make_optimizer("gomea", 60, {"constraints": lambda x: (x != centre).sum() < 3})
    optimizer.tell(centre, 0)
    assert set((optimizer.ask(9, ahead=True) != centre).sum(axis=1)) <= {1, 2}


def test_convergence_on_points_known_already_is_seen_before_the_restart():
    rule = LinearConstraint(np.ones(30), 5, 5)
    optimizer = eda.make_optimizer("umda", 30, {"population": 30}, seed=0, constraints=rule)
    while not optimizer.converged:
        X = optimizer.ask()
        optimizer.tell(X, X @ np.arange(30))
    assert optimizer.restarts == 0
    assert len(optimizer.ask()) and optimizer.restarts == 1


def test_the_order_of_telling_does_not_change_a_constrained_run():
    def run(step):
        optimizer = eda.make_optimizer("pbil", 30, seed=0, constraints=lambda x: x.sum() == 4)
        for _ in range(3):
            for x in optimizer.ask()[::step]:
                optimizer.tell(x, x @ np.arange(30))
        return optimizer.ask().tolist()

    assert run(1) == run(-1)


@pytest.mark.parametrize("name", ["auto", "trust-region"])
@pytest.mark.parametrize("n", [5, {"k": range(5), "j": range(7)}])
def test_eight_are_given_while_eight_are_left(name, n):
    optimizer, sizes, seen = eda.make_optimizer(name, n, seed=0), [], set()
    while len(X := optimizer.ask(8)):
        optimizer.tell(X[::-1], optimizer.rng.random(len(X)))
        sizes.append(len(X))
        seen.update(map(str, X))
    assert sizes == [8, 8, 8, 8] + [3] * (n != 5) and len(seen) == sum(sizes)


def test_a_noisy_optimiser_gives_as_many_as_are_asked_for():
    optimizer, rng = eda.Auto(N, noisy=True, seed=0), np.random.default_rng(0)
    for _ in range(12):
        X = optimizer.ask(5)
        optimizer.tell(X, weighted(X) + rng.normal(size=5))
    assert optimizer.nfev == 60


@pytest.mark.parametrize("name", ["auto", "trust-region", "gomea", "annealing", "umda", "deum-l1"])
@pytest.mark.parametrize("asking", [False, True])
def test_values_told_for_one_point_are_averaged(name, asking):
    optimizer, (a, b) = eda.make_optimizer(name, N, seed=0), np.eye(N, dtype=int)[:2]
    optimizer.tell([a, b], [10, 6])
    if asking:
        optimizer.ask(1)
    optimizer.tell(a, 0)
    assert (optimizer.best_x.tolist(), optimizer.best_value) == (b.tolist(), 6)
    optimizer.tell([a, b], [11, 7])
    assert (optimizer.best_x.tolist(), optimizer.best_value) == (a.tolist(), 7)


@pytest.mark.parametrize("name", ["umda", "gomea"])
@pytest.mark.parametrize("seed", range(5))
def test_the_best_point_has_the_greatest_mean_after_every_tell(name, seed):
    rng, draws = np.random.default_rng(seed), {}
    optimizer, pool = eda.make_optimizer(name, N, seed=0), np.tri(N, k=-1, dtype=int)
    for _ in range(20):
        rows = rng.integers(N, size=rng.integers(1, 4))
        optimizer.tell(pool[rows], values := rng.normal(size=len(rows)))
        for row, value in zip(rows, values, strict=True):
            draws.setdefault(row, []).append(value)
        top = max(draws, key=lambda row: np.mean(draws[row]))
        assert optimizer.best_x.tolist() == pool[top].tolist()
        assert optimizer.best_value == pytest.approx(np.mean(draws[top]))


def test_the_search_leaves_a_point_whose_mean_has_fallen():
    optimizer, X = eda.Auto(N, seed=0), np.eye(N, dtype=int)
    optimizer.tell(X, [99, *range(1, N)])
    optimizer.tell(asked := optimizer.ask(), [0] * len(asked))
    optimizer.tell(X[0], -99)
    optimizer.ask()
    assert optimizer._region.centre.tolist() == X[-1].tolist()
