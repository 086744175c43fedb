"""The small-budget problems, each against its definition or an exact solver."""

import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn import datasets, linear_model, preprocessing

from eda.cli.arguments import PROBLEM_HELP
from eda.problems import make_problem
from eda.problems.names import PROBLEMS
from tests.eda.problems.test_problems import all_points, bits

CONSTRAINED = ["knapsack:12", "sensors:12", "set-cover:12", "max-cover:12"]
FREE = ["labs:12", "sk:12", "max-sat:12", "contamination:12", "pest:12", "sparsification:12"]
FREE += ["features:13", "regression:12", "facility:12"]


def some_points(n, count=6):
    drawn = np.random.default_rng(0).integers(2, size=(count, n))
    return np.vstack([np.zeros(n, int), np.ones(n, int), drawn])


def feasible(problem, X):
    (rule,) = problem.constraints
    return ((rule.lb <= X @ rule.A.T) & (rule.ub >= X @ rule.A.T)).all(axis=1)


@pytest.mark.parametrize("text", CONSTRAINED + FREE)
def test_a_name_and_a_seed_fix_the_values_alone_or_in_a_batch(text):
    problem = make_problem(f"{text},complement,seed=1")
    X = some_points(problem.n)
    again = pickle.loads(pickle.dumps(make_problem(f"{text},complement,seed=1")))
    assert [again(x) for x in X] == problem(X).tolist()
    assert np.isfinite(problem(X)).all()
    assert (problem(X) != make_problem(f"{text},complement,seed=2")(X)).any()


def test_the_help_lists_every_name():
    assert all(name in PROBLEM_HELP for name in PROBLEMS)


@pytest.mark.parametrize("text", CONSTRAINED)
def test_constraints_follow_the_shuffle_and_the_penalty_keeps_the_best_point_within_them(text):
    X, plain, hidden = all_points(12), make_problem(text), make_problem(f"{text},complement")
    assert sorted(plain(X[feasible(plain, X)])) == sorted(hidden(X[feasible(hidden, X)]))
    assert feasible(hidden, X)[hidden(X).argmax()]
    assert not feasible(hidden, X).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_knapsacks_optimum_is_that_of_integer_programming(seed):
    problem = make_problem(f"knapsack:30,seed={seed}")
    rules = {"integrality": 1, "bounds": (0, 1), "constraints": problem.constraints}
    best = optimize.milp(-problem.profits, **rules, options={"mip_rel_gap": 0})
    assert problem.optimum == problem(best.x.round()) == round(-best.fun)


def test_the_barker_sequence_has_its_merit_factor():
    assert make_problem("labs:13")(bits("1111100110101")) == pytest.approx(169 / 12)


def test_sparsification_is_the_divergence_that_enumeration_gives():
    problem, spins = make_problem("sparsification:12,seed=3"), 2 * all_points(9) - 1
    edges = sorted(nx.grid_2d_graph(3, 3).edges, key=lambda e: (e[1][0] - e[0][0], e))
    terms = np.array([spins[:, 3 * a + b] * spins[:, 3 * c + d] for (a, b), (c, d) in edges])
    full = special.softmax(problem.couplings @ terms)
    for x in some_points(12):
        divergence = stats.entropy(full, special.softmax(problem.couplings * x @ terms))
        assert -problem(x) == pytest.approx(divergence + 0.01 * x.sum(), abs=1e-9)


def test_contamination_is_the_effort_plus_the_excess_risk():
    problem = make_problem("contamination:7")
    for x in some_points(7):
        z, cost = problem._first, x.sum()
        for bit, spread, cleaned in zip(x, problem._spread, problem._cleaned, strict=True):
            z = spread * (1 - bit) * (1 - z) + (1 - cleaned * bit) * z
            cost += np.mean(z > 0.1) - 0.05
        assert -problem(x) == pytest.approx(cost)


def test_pest_control_charges_the_discounted_prices_and_the_risk():
    problem = make_problem("pest:12")
    codes = [row.tolist().index(a) for row, a in zip(problem._actions, [0, 2, 2, 4], strict=True)]
    z = [problem._first, problem._first + problem._spread[0] * (1 - problem._first)]
    for stage, b in (1, 3 / 7), (2, 3 / 7 + 2.5 / 7 / 4):
        z.append(z[-1] * stats.beta(b, 1).ppf(np.exp(-problem._luck[stage])))
    cost = 2 * 0.8 * (1 - 0.3 * 2 / 4) + 0.5 + (np.array(z) > 0.1).mean(axis=1).sum()
    design = {name: "abcde"[code] for name, code in zip(problem.variables, codes, strict=True)}
    assert problem.design_value(design) == problem(all_points(3)[codes].ravel())
    assert problem.design_value(design) == pytest.approx(-cost)


def test_features_scores_scikit_learns_ridge_classifier():
    problem, (X, y) = make_problem("features:13"), datasets.load_wine(return_X_y=True)
    train, test = np.array_split(np.random.default_rng(0).permutation(len(y)), 2)
    for x in some_points(13, 2):
        columns = np.c_[preprocessing.scale(X)[:, x == 1], np.ones(len(y))]
        fit = linear_model.Ridge(fit_intercept=False).fit(columns[train], np.eye(3)[y[train]])
        error = np.mean(fit.predict(columns[test]).argmax(axis=1) != y[test])
        assert -problem(x) == pytest.approx(error + 0.002 * x.sum())


def test_regression_is_the_bic_of_least_squares():
    problem = make_problem("regression:10")
    for x in some_points(10)[1:]:
        (squares,) = np.linalg.lstsq(problem.X[:, x == 1], problem.y)[1]
        assert -problem(x) == pytest.approx(30 * np.log(squares / 30) + x.sum() * np.log(30))


def test_location_and_covering_follow_their_definitions():
    x, chosen = bits("0100100000"), [1, 4]
    sites, cover, most = map(make_problem, ["facility:10", "set-cover:10", "max-cover:10,k=2"])
    assert -sites(x) == sites.costs[chosen].sum() + sum(map(min, *sites.distances[chosen]))
    covered = {j for i in chosen for j in np.flatnonzero(cover.members[i])}
    assert -cover(x) == cover.costs[chosen].sum() + 11 * (30 - len(covered))
    assert most(x) == sum(most.weights[j] for j in range(30) if most.members[chosen, j].any())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pest:25", "three bits a stage"),
        ("sparsification:25", "24, 40"),
        ("features:31", r"30 \(breast_cancer\)"),
        ("sensors:5", "at least 10"),
        ("onemax:10000000000", "at most 100,000 bits"),
        ("sk:50000", "at most 1,000 bits"),
        ("nk:5000,k=20", "fill the memory"),
        ("trap:100000,k=20", "fill the memory"),
        ("max-sat:100,ratio=1000000", "at most 1,000,000"),
    ],
)
def test_a_size_that_does_not_fit_is_refused_before_anything_is_built(text, message):
    with pytest.raises(ValueError, match=message):
        make_problem(text)
