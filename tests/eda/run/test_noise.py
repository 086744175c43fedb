"""A run finds out whether its objective is noisy."""

import json

import numpy as np
import pytest

import eda
from eda.cli import main

N = 12
WORTH = np.arange(1, N + 1) / 4


def blurred(seed, deviation=1.0):
    rng = np.random.default_rng(seed)
    return lambda x: WORTH @ x + rng.normal(scale=deviation)


def repeats(result):
    return result.evaluations.drop(columns="value").duplicated().sum()


def test_noise_is_noticed_and_the_value_is_no_lucky_draw():
    results = [eda.maximize(blurred(seed), N, budget=100, seed=seed) for seed in range(5)]
    assert abs(np.mean([result.fun - WORTH @ result.x for result in results])) < 0.5
    assert all("noisy" in result.message and result.nfev == 100 for result in results)


@pytest.mark.parametrize(("noisy", "expected"), [(None, 2), (False, 0)])
def test_rounding_is_no_noise_and_costs_two_repeats_or_none(noisy, expected):
    result = eda.maximize(blurred(0, 1e-12), N, budget=90, seed=0, noisy=noisy)
    assert (repeats(result), result.nfev, result.optimizer.noisy) == (expected, 90, False)


def test_noise_is_noticed_in_a_space_of_four_points():
    f = blurred(0)
    assert eda.maximize(lambda x: f(np.tile(x, 6)), 2, budget=30).nfev == 30


def test_a_small_budget_goes_to_new_points_and_ends_with_repeats():
    result = eda.maximize(blurred(0, 0.01), N, budget=25, seed=0, noisy=True)
    assert repeats(result) <= 5
    assert result.fun == pytest.approx(result.evaluations["value"].max(), abs=0.1)


@pytest.mark.parametrize("noisy", [None, True])
def test_a_budget_of_ten_has_one_repeat_which_is_of_the_result(noisy):
    result = eda.maximize(blurred(0), N, budget=10, seed=0, noisy=noisy)
    assert repeats(result) == 1
    assert result.evaluations.iloc[-1].tolist() == [*result.x, result.fun]


@pytest.mark.parametrize("cut", [8, 9, 30])
def test_a_run_that_notices_noise_resumes_exactly(cut, tmp_path):
    def run(path, first=0):
        draws = iter(np.random.default_rng(0).normal(size=60)[first:])
        settings = {"budget": 60, "seed": 0, "objective_id": "blurred", "checkpoint": path}
        return eda.maximize(lambda x: WORTH @ x + next(draws), N, **settings)

    whole = run(tmp_path / "whole")
    lines = (tmp_path / "whole").read_bytes().splitlines(keepends=True)
    (tmp_path / "cut").write_bytes(b"".join(lines[: 1 + cut]))
    resumed = run(tmp_path / "cut", cut)
    assert resumed.evaluations.equals(whole.evaluations) and resumed.fun == whole.fun


@pytest.mark.filterwarnings("ignore:.*taken over", "ignore:.*within the noise")
@pytest.mark.parametrize("budget", [6, 40])
def test_a_recheck_and_a_takeover_allow_for_noise_that_nobody_declared(budget, tmp_path):
    eda.maximize(blurred(0), N, budget=budget, seed=0, checkpoint=tmp_path / "run")
    result = eda.maximize(blurred(1), N, budget=70, seed=0, checkpoint=tmp_path / "run")
    assert result.nfev == 70 and result.fun < result.evaluations["value"].max()


@pytest.mark.parametrize(("flags", "noticed"), [([], True), (["--no-noisy"], False)])
def test_the_command_notices_noise(flags, noticed, tmp_path, capsys):
    source = tmp_path / "rough.py"
    source.write_text("from random import random\ndef f(x): return sum(x) + random()\n", "utf-8")
    main(["run", "--function", f"{source}:f", "-n", "8", "--budget", "20", "--json", *flags])
    assert ("noisy" in json.loads(capsys.readouterr().out)["message"]) == noticed


def test_a_chance_repeat_does_not_make_its_point_the_result():
    X = np.random.default_rng(0).integers(2, size=(40, N))
    result = eda.maximize(blurred(0, 0.05), N, x0=np.r_[X, X[:1]], budget=41, seed=0)
    assert WORTH @ result.x > (X @ WORTH).max() - 0.3 > X[0] @ WORTH


def test_a_large_penalty_does_not_hide_noise():
    def run(seed):
        f = blurred(seed)
        return eda.minimize(lambda x: f(x) + 1e6 * abs(x.sum() - 3), N, budget=80, seed=seed)

    assert all(run(seed).optimizer.noisy for seed in range(3))
