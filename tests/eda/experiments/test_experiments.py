from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest

import eda
from eda.experiments import benchmark, least_population, plot_runs, summarize
from eda.problems import Custom, NKLandscape, OneMax
from tests.eda.runs import BEST, Counted, Mutator, N


class NeedsPopulation(Mutator):
    """Propose all ones if the population is at least 37 + seed, else all zeros; then converge."""

    def _propose(self):
        self.patience = 1
        return np.full((self.population, self.n), self.population >= 37 + self.seed)


def test_each_row_is_the_run_that_maximize_gives():
    problems = {"nk": [NKLandscape(N, 2, seed) for seed in (0, 1)], "ones": "onemax:9"}
    runs = benchmark({"mine": Mutator, "mixing": "gomea"}, problems, [3, 4], budget=60)
    assert len(runs) == 2 * 3 * 2
    row = runs.query("problem == 'nk' and algorithm == 'mixing' and instance == 1").iloc[1]
    problem = problems["nk"][1]
    alone = eda.maximize(problem, N, "gomea", budget=60, target=problem.optimum, seed=4)
    assert (row.evaluations, row.best, row.success) == (alone.nfev, alone.fun, alone.success)


def test_workers_change_only_the_times():
    arguments = [(Mutator, {"population": 5})], Custom(np.sum, N, N), 4
    alone = benchmark(*arguments, budget=50)
    with joblib.parallel_config(backend="threading"):
        shared = benchmark(*arguments, budget=50, n_jobs=2)
    pd.testing.assert_frame_equal(alone.drop(columns="seconds"), shared.drop(columns="seconds"))


def test_an_interrupted_benchmark_resumes_and_can_grow(tmp_path):
    def compare(f, seeds):
        return benchmark([Mutator], Custom(f, N), seeds, budget=10, checkpoint=tmp_path / "runs")

    with pytest.raises(KeyboardInterrupt):
        compare(Counted(fail_at=25), 3)
    runs = compare(f := Counted(), 4)
    assert (len(f.points), runs["evaluations"].tolist()) == (20, [10] * 4)
    assert runs["success"].isna().all()


def test_a_record_is_not_reused_for_other_options_under_the_same_label(tmp_path):
    def compare(population):
        algorithms = {"same": partial(Mutator, population=population, patience=1)}
        problem = Custom(Counted(), N, BEST + 1)
        runs = benchmark(
            algorithms, problem, 1, stop_on_convergence=True, checkpoint=tmp_path / "r"
        )
        return runs["evaluations"].item()

    assert (compare(5), compare(7)) == (5, 7)


def test_bisection_finds_the_population_that_every_seed_needs():
    assert 39 <= least_population(NeedsPopulation, OneMax(4), 3) <= 39 * 1.1
    assert least_population(NeedsPopulation, OneMax(4), 3, max_population=38) is None


def test_the_summary_leaves_failed_runs_out_of_the_median_but_not_of_the_expected_cost():
    runs = pd.DataFrame(
        {"success": [True, False, True, False], "evaluations": [10, 100, 30, 100]}
    ).assign(problem="$x^$", algorithm="a", seed=range(4), best=1.0, seconds=0.1)
    row = summarize(runs).iloc[0]
    assert (row.success_rate, row.median_evaluations, row.expected_evaluations) == (0.5, 20, 120)
    solved, failed = plot_runs(runs).axes[1].lines
    assert (list(solved.get_xdata()), list(failed.get_xdata())) == ([10, 30], [100, 100])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithms": ["gomea", "nope"]}, "unknown algorithm"),
        ({"algorithms": ["gomea", "gomea"]}, "two algorithms are called"),
        ({"algorithms": []}, "at least one algorithm"),
        ({"algorithms": ["gomea"], "bisect": True}, "no option 'population'"),
        ({"problems": [np.sum]}, "must be a Problem"),
        ({"problems": "spin-glass:144", "bisect": True}, "needs the optimum"),
        ({"seeds": 0}, "seeds must be a positive"),
    ],
)
def test_a_bad_comparison_is_refused_before_any_run(arguments, message):
    with pytest.raises(ValueError, match=message):
        benchmark(**{"algorithms": [Mutator], "problems": "onemax:5", **arguments})
