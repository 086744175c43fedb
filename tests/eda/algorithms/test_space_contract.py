"""What every algorithm does with constraints, named variables and points asked for ahead."""

import inspect
import itertools

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import eda
from eda.algorithms.names import ALGORITHMS, factory_of

N = 16
WEIGHTS = np.random.default_rng(0).normal(size=N)
RULES = [LinearConstraint(np.ones(N), 5, 5), lambda x: x[0] <= x[1]]
VARIABLES = {"metal": ["steel", "tin", "lead"], "layers": range(1, 6), "a": bool, "b": range(6)}

pytestmark = [pytest.mark.parametrize("name", ALGORITHMS), pytest.mark.filterwarnings("error")]


def make(name, n, **settings):
    sized = "population" in inspect.signature(factory_of(name)).parameters
    return eda.make_optimizer(name, n, {"population": 24} if sized else {}, seed=0, **settings)


def worth(design):
    return len(design["metal"]) - (design["layers"] - 4) ** 2 + design["a"] * design["b"]


def test_points_keep_the_constraints_and_none_comes_twice(name):
    optimizer, seen = make(name, N, constraints=RULES), []
    while len(seen) < 100:
        X = optimizer.ask(100)
        optimizer.tell(X, X @ WEIGHTS)
        seen += map(tuple, X)
    assert all(sum(x) == 5 and x[0] <= x[1] for x in seen)
    assert len(set(seen)) == len(seen)


def test_each_feasible_design_comes_once_and_then_no_more(name):
    def allowed(design):
        return design["layers"] + design["b"] <= 3

    optimizer, seen = make(name, VARIABLES, constraints=allowed), []
    while designs := optimizer.ask():
        optimizer.tell(designs, [worth(design) for design in designs])
        seen += designs
    rows = itertools.product(VARIABLES["metal"], range(1, 6), [False, True], range(6))
    expected = list(filter(allowed, (dict(zip(VARIABLES, row, strict=True)) for row in rows)))
    assert sorted(seen, key=str) == sorted(expected, key=str)
    assert worth(optimizer.best_x) == max(map(worth, expected))


@pytest.mark.parametrize("constraints", [None, RULES], ids=["free", "constrained"])
def test_workers_that_finish_in_any_order_get_new_points_that_improve(name, constraints):
    optimizer, rng = make(name, N, constraints=constraints), np.random.default_rng(1)
    running = [optimizer.ask(1, ahead=True)[0] for _ in range(8)]
    seen, _lost = list(running), running.pop(0)
    for step in range(150):
        x = running.pop(rng.integers(len(running)))
        optimizer.tell(x, np.nan if step % 20 == 0 else x @ WEIGHTS)
        (new,) = optimizer.ask(1, ahead=True)
        running.append(new)
        seen.append(new)
    X = np.array(seen)
    assert len(np.unique(X, axis=0)) == len(X)
    assert constraints is None or ((X.sum(axis=1) == 5) & (X[:, 0] <= X[:, 1])).all()
    assert (X[-100:] @ WEIGHTS).mean() > (X[:8] @ WEIGHTS).mean()
