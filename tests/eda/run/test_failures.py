import ctypes
import os
import pickle
import signal

import numpy as np
import pytest

import eda
from tests.eda.runs import BEST, Mutator, N, essence, weighted

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")

FAULTS = {
    "returned nan": lambda: np.nan,
    "returned inf": lambda: np.inf,
    "returned -inf": lambda: -np.inf,
    "returned None": lambda: None,
    "returned '3'": lambda: "3",
    "not a real number": lambda: np.ones(2),
    "ZeroDivisionError": lambda: 1 / 0,
}


def faulty(fault):
    return lambda x: fault() if x[0] else weighted(x)


def run(f, **settings):
    return eda.maximize(f, N, Mutator(seed=0), **settings)


@pytest.mark.parametrize("cause", FAULTS)
def test_by_default_a_failure_stops_the_run_with_the_point_and_the_cause(cause):
    with pytest.raises(eda.EvaluationError, match=rf"x = 1[01]{{11}}: .*{cause}") as caught:
        eda.maximize(faulty(FAULTS[cause]), N, Mutator(seed=1), budget=99)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.x[0] == 1
    assert error.result.fun == weighted(error.result.x)
    assert isinstance(caught.value.__cause__, ZeroDivisionError) == (cause == "ZeroDivisionError")


@pytest.mark.parametrize("cause", FAULTS)
def test_an_infeasible_point_is_counted_and_never_wins(cause):
    result = run(faulty(FAULTS[cause]), on_error="infeasible", target=BEST - 1)
    assert result.x.tolist() == [0] + [1] * (N - 1)
    assert 0 < result.failures < result.nfev


def test_a_run_without_a_feasible_point_says_so():
    result = eda.minimize(lambda x: 1 / 0, N, Mutator(), budget=9, on_error="infeasible")
    assert (result.x, result.fun, result.success) == (None, np.inf, False)
    assert "ZeroDivisionError" in result.message
    assert result.to_dict()["fun"] is None


def test_a_vectorised_exception_is_pinned_on_the_points_that_cause_it():
    def f(X):
        assert not X[:, 0].any()
        return weighted(X)

    settings = {"budget": 40, "on_error": "infeasible"}
    scalar = run(faulty(lambda: np.nan), **settings)
    assert essence(run(f, vectorized=True, **settings)) == essence(scalar)


def test_a_scalar_function_passed_as_vectorised_is_caught():
    with pytest.raises(eda.EvaluationError, match="1 values for 8 points"):
        run(np.sum, vectorized=True)


@posix
def test_ctrl_c_counts_even_if_the_objective_turns_it_into_another_error(tmp_path):
    def f(x):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise RuntimeError from None

    result = run(f, budget=99, on_error="infeasible", checkpoint=tmp_path / "run")
    assert (result.reason, result.nfev) == ("interrupted", 1)
    assert not len(eda.read_checkpoint(tmp_path / "run")[1])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@posix
def test_a_time_out_kills_a_call_that_hangs_in_compiled_code_and_a_crash_is_survived(tmp_path):
    def f(x):
        print("the objective may print")
        if x[0]:
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock
        return os._exit(3) if x[1] else x.sum()

    path, x0 = tmp_path / "run", np.eye(N)[:3]
    result = run(f, x0=x0, budget=3, timeout=0.5, on_error="infeasible", checkpoint=path)
    assert (result.failures, result.x.tolist()) == (2, x0[2].tolist())
    assert "timed out after 0.5 s" in path.read_text()
    assert "died with status 3" in path.read_text()


@posix
def test_a_program_reads_bits_and_prints_a_number():
    program = eda.Program(["awk", '{print "working"; print gsub(/1/, "")}'])
    assert essence(run(program, budget=10)) == essence(run(np.sum, budget=10))


@posix
def test_a_program_meets_no_shell_unless_asked(tmp_path):
    command = f"echo 1 > {tmp_path}/made; echo 2"
    with pytest.raises(ValueError, match="not a number"):
        eda.Program(command)([0])
    assert not (tmp_path / "made").exists()
    assert eda.Program(command, shell=True)([0]) == 2
    with pytest.raises(ValueError, match="no such executable"):
        eda.Program(str(tmp_path / "missing"))


@posix
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 1; echo no licence >&2; exit 4", "status 4: no licence"),
        ("echo nan", "returned nan"),
        ("true", "printed '', not a number"),
        ("sleep 600 | cat", "timed out after 0.5 s"),
    ],
)
def test_a_programs_failure_names_its_cause(script, cause):
    with pytest.raises(eda.EvaluationError, match=cause):
        run(eda.Program(script, shell=True), timeout=0.5)
