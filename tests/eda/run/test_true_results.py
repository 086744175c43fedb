"""Results that would mislead are mended, refused or flagged."""

import pickle
import signal
import sys
import warnings

import networkx as nx
import numpy as np
import pytest

import eda
from eda.cli import main
from tests.eda.runs import Mutator, N, weighted


def run(f=weighted, **settings):
    return eda.maximize(f, N, Mutator(seed=0), **{"budget": 24, **settings})


class Weighted(Mutator):
    graph = nx.Graph([(0, 1, {"weight": 2.0})])
    terms = {(0, 1): 2.0}  # noqa: RUF012
    effects = np.array([1.0, -3.0])


def test_graph_terms_and_effects_have_the_objectives_sign_and_positions():
    result = eda.minimize(np.sum, 3, Weighted(2), fixed={1: 0}, budget=3)
    assert result.graph.edges[0, 2]["weight"] == result.terms[0, 2] == -2
    assert result.to_dict()["effects"] == [-1, None, 3]
    assert Weighted.graph.edges[0, 1]["weight"] == 2


@pytest.mark.parametrize("container", [set, frozenset, list, iter, dict.fromkeys, nx.Graph])
def test_fixed_bits_shift_no_position_in_an_option(container):
    options = {"prior_edges": container([(3, 4)]), "population": 20, "engine": "native"}
    result = eda.maximize(weighted, N, "boa", options, budget=45, fixed={0: 1}, seed=0)
    assert result.graph.to_undirected().has_edge(3, 4)


class Doubled(eda.Program):
    def __call__(self, x):
        return 2 * super().__call__(x)


@pytest.mark.parametrize("timeout", [None, 60])
def test_a_subclass_of_program_is_called(timeout):
    assert run(Doubled([sys.executable, "-c", "print(3)"]), budget=1, timeout=timeout).fun == 6


@pytest.mark.parametrize(
    ("f", "vectorized", "cause"),
    [
        (lambda x: sys.exit(0) if x[0] else x.sum(), False, r"sys.exit\(0\)"),
        (lambda x: np.ma.masked if x[0] else x.sum(), False, "masked"),
        (lambda x: np.ma.array([x.sum()], mask=x[0]), False, "masked"),
        (lambda X: np.ma.array(X.sum(axis=1), mask=X[:, 0]), True, "masked"),
    ],
)
def test_an_exit_and_a_masked_value_are_failures(f, vectorized, cause):
    settings = {"x0": np.eye(N)[:3], "budget": 3, "vectorized": vectorized}
    with pytest.raises(eda.EvaluationError, match=cause):
        run(f, **settings)
    assert run(f, **settings, on_error="infeasible").failures == 1


def test_a_masked_starting_value_is_infeasible():
    assert run(x0=[0] * N, y0=np.ma.array([999.0], mask=True)).fun < 999


def test_an_exit_from_the_programs_own_signal_handler_still_exits():
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    try:
        with pytest.raises(SystemExit, match="7"):
            run(lambda x: signal.raise_signal(signal.SIGTERM), on_error="infeasible")
    finally:
        signal.signal(signal.SIGTERM, before)


SWALLOWER = """
import signal

def f(x):
    try:
        signal.raise_signal(signal.SIGTERM)
    except KeyboardInterrupt:
        raise RuntimeError from None
"""


def test_sigterm_ends_a_command_even_if_the_objective_turns_it_into_an_error(tmp_path, capsys):
    (tmp_path / "swallower.py").write_text(SWALLOWER)
    command = ["run", "--function", f"{tmp_path / 'swallower.py'}:f", "-n", "4", "--budget", "1"]
    assert main([*command, "--on-error", "infeasible"]) == 128 + signal.SIGTERM
    assert "interrupted" in capsys.readouterr().out


def test_an_ioh_problem_must_be_binary_and_of_this_size_and_goal():
    ioh = pytest.importorskip("ioh")
    integer = {"problem_class": ioh.ProblemClass.INTEGER, "dimension": N}
    cost = ioh.wrap_problem(lambda x: float(sum(x)), "cost", **integer)
    for f, message in [
        (cost, "call eda.minimize"),
        (ioh.get_problem(1, 1, N), "not binary: it takes real numbers"),
        (ioh.wrap_problem(sum, "levels", lb=0, ub=4, **integer), "integers from 0 to 4"),
        (ioh.get_problem(1, 1, 16, ioh.ProblemClass.PBO), "has 16 bits, but n is 12"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(f)
    assert eda.minimize(cost, N, "gomea", target=0, seed=0).success


@pytest.mark.parametrize(
    ("f", "algorithm", "doubt"),
    [
        (lambda x: 7, "gomea", "Every value was the same"),
        (lambda x: np.nan if x[:3].any() else x.sum(), "umda", "Most points were infeasible"),
        (weighted, "deum-l1", "budget ended before the first generation"),
    ],
)
def test_a_search_that_learned_nothing_says_so(f, algorithm, doubt):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = eda.maximize(f, N, algorithm, budget=30, seed=0, on_error="infeasible")
    assert doubt in result.message
    assert [w.filename for w in caught if doubt in str(w.message)] == [__file__]


@pytest.mark.filterwarnings("error")
def test_a_sound_search_raises_no_doubt():
    result = eda.maximize(weighted, N, "umda", {"population": 10}, budget=30, seed=0)
    assert result.message == "The budget of 30 evaluations was spent."


@pytest.mark.parametrize("own", [False, True])
def test_findings_are_those_of_the_run_however_late_they_are_read(own):
    glass = eda.problems.SpinGlass(25, seed=1)

    def run():
        optimizer = eda.Auto(25, seed=0) if own else "auto"
        return eda.maximize(glass, 25, optimizer, budget=150, seed=None if own else 0), optimizer

    at_once, (late, optimizer) = run()[0].terms, run()
    eda.maximize(glass, 25, optimizer if own else late.optimizer, budget=400)
    assert late.terms == at_once != late.optimizer.terms
    assert pickle.loads(pickle.dumps(run()[0])).terms == at_once
