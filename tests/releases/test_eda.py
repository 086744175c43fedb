"""What eda 0.1.0 and 0.2.0 stored opens whole, and resumes without paying for anything twice.

Each release wrote its own samples, by eda_samples.py, and the values that it reported for them.
"""

import gzip
import json
import pickle
import shutil
import tarfile
from pathlib import Path

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint
from sklearn.datasets import load_iris

import eda
from eda.algorithms.names import factory_of
from eda.cli import main
from eda.problems import make_problem

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning",
    "ignore:The budget ended",
    "ignore:.*another release",
)

DATA = Path(__file__).parent / "data"
PROBLEM = "nk:30,k=3,shuffle,seed=0"
SAMPLES = {}
for release in ("0.1.0", "0.2.0"):
    with tarfile.open(DATA / release / "eda/pickles.tar.xz") as archive:
        SAMPLES |= {f"{release}/{file.name}": archive.extractfile(file).read() for file in archive}
LONGER_RUNS = pickle.loads(gzip.decompress((DATA / "0.1.0/eda/optimisers.pickle.gz").read_bytes()))


def samples(kind):
    return [name.removesuffix(".json") for name in SAMPLES if kind in name and ".json" in name]


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def keys(points):
    return [tuple(x.values() if isinstance(x, dict) else x) for x in points]


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "sample.pickle").write_bytes(content)
        return eda.load_pickle(tmp_path / "sample.pickle")

    return load


@pytest.fixture
def sample(load):
    return lambda name: (load(SAMPLES[f"{name}.pickle"]), json.loads(SAMPLES[f"{name}.json"]))


@pytest.fixture
def objectives(monkeypatch):
    monkeypatch.syspath_prepend(DATA / "0.2.0/eda")
    return __import__("objectives")


@pytest.mark.parametrize("name", samples("optimizers/"))
def test_an_optimiser_keeps_what_it_knew_and_carries_on(name, sample, objectives):
    optimizer, reported = sample(name)
    kind = factory_of(reported["algorithm"])
    assert type(optimizer) is (kind if isinstance(kind, type) else eda.DEUM)
    assert (optimizer.nfev, optimizer.seed) == (reported["nfev"], 3)
    assert optimizer.best_value == reported["best_value"]
    assert keys([optimizer.best_x]) == keys([reported["best_x"]])
    assert optimizer.noisy == ("noisy" in name)

    f = objectives.cost if "named" in name else objectives.chain
    optimizer.tell(reported["pending"], [f(x) for x in reported["pending"]])
    asked = []
    while len(asked) < 4:
        X = optimizer.ask(4 - len(asked), ahead=True)
        optimizer.tell(X, [f(x) for x in X])
        asked += keys(X)
    assert optimizer.nfev == reported["nfev"] + len(reported["pending"]) + 4
    forgetful = name.startswith("0.1.0") and isinstance(optimizer, eda.Generational)
    if not (optimizer.noisy or forgetful):
        assert not set(asked) & set(keys(reported["told"] + reported["pending"]))
    if "constrained" in name:
        assert all(2 <= sum(x) <= 6 for x in asked)


@pytest.mark.parametrize("algorithm", LONGER_RUNS)
def test_an_optimiser_of_a_longer_run_carries_on_in_batches(algorithm, load, objectives):
    optimizer = load(LONGER_RUNS[algorithm])
    count, best = optimizer.nfev, optimizer.best_value
    assert count >= 130 and best == objectives.chain(optimizer.best_x)
    X = optimizer.ask(5)
    optimizer.tell(X, [objectives.chain(x) for x in X])
    assert optimizer.nfev == count + len(X) > count and optimizer.best_value >= best


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_an_optimiser_keeps_its_options_and_its_model(release, sample):
    def opened(name):
        return sample(f"{release}/optimizers/{name}")[0]

    assert nx.utils.edges_equal(opened("deum-graph").graph.edges, nx.path_graph(16).edges)
    assert opened("deum-options")._learner.significance == 2
    assert opened("fda-factors")._structure == [(), *((i,) for i in range(15))]
    assert opened("boa-options").graph.has_edge(0, 1)
    assert {(i, i + 1) for i in range(29)} <= opened("auto-long").terms.keys()

    pbil, reported = sample(f"{release}/optimizers/pbil-options")
    fresh = eda.PBIL(16, population=30, learning_rate=0.2, seed=3)
    for rows in slice(30), slice(30, 60), slice(60, 70):
        fresh.tell(fresh.ask(len(reported["told"][rows])), reported["values"][rows])
    np.testing.assert_allclose(pbil.probabilities, fresh.probabilities)
    assert (pbil.generation, len(pbil.ask())) == (2, 20)  # the rest of the third generation


def test_a_users_subclasses_keep_their_own_attributes(objectives):
    optimizers, reported, kind = eda.load_pickle(DATA / "0.2.0/eda/own.pickle")
    assert kind is eda.UMDA
    for name, optimizer in optimizers.items():
        for attribute, value in reported[name].items():
            assert np.array_equal(getattr(optimizer, attribute), value)
        result = eda.maximize(objectives.chain, 16, optimizer, budget=40)
        assert optimizer.nfev == 120 and result.nfev == 40
    assert (result.evaluations["x0"] != result.evaluations["x1"]).all()  # its lambda still holds


@pytest.mark.parametrize("name", samples("results/"))
def test_a_result_is_whole(name, sample, load):
    result, reported = sample(name)
    for copy in result, load(pickle.dumps(result)):
        assert reported["result"].items() <= copy.to_dict().items()
        np.testing.assert_array_equal(copy.history, reported["history"])
        assert copy.optimizer.nfev == reported["told"]
        assert copy.optimizer.best_value == reported["best_value"]
        if reported["evaluations"]:
            np.testing.assert_equal(copy.evaluations.to_dict("list"), reported["evaluations"])
    assert len(result.optimizer.ask(1)) == 1


@pytest.mark.parametrize("name", samples("problems/"))
def test_a_problem_gives_the_same_values(name, sample):
    problem, reported = sample(name)
    np.testing.assert_allclose(problem(reported["points"]), reported["values"])
    assert (problem.name, problem.optimum) == (reported["name"], reported["optimum"])
    assert problem.graph.number_of_edges() == reported["edges"]
    assert len(problem.constraints) == reported["constraints"]


@pytest.mark.parametrize("name", samples("program"))
def test_a_program_keeps_its_command(name, sample):
    program = sample(name)[0]
    assert type(program) is eda.Program
    assert (program.command, program.timeout, program.shell) == (["echo", "2.5"], 30, False)


@pytest.mark.parametrize(
    ("pickled", "public"),
    [
        ("eda.run.records read_checkpoint", eda.read_checkpoint),
        ("eda.run.evaluation EvaluationError", eda.EvaluationError),
        ("eda.experiments.comparison benchmark", eda.experiments.benchmark),
    ],
)
def test_a_public_name_is_found_where_it_is_today(pickled, public, load):
    assert load(b"c%s\n%s\n." % tuple(pickled.encode().split())) is public


def test_a_pipeline_keeps_its_features(sample):
    pipeline, reported = sample("0.2.0/pipeline")
    assert pipeline[0].get_support().tolist() == reported["support"]
    assert pipeline[0].best_score_ == reported["best_score"]
    assert pipeline.score(*load_iris(return_X_y=True)) == reported["score"]


def test_an_optuna_study_goes_on_without_a_repeat(sample, objectives):
    pytest.importorskip("optuna")
    study, reported = sample("0.2.0/study")
    study.optimize(objectives.trial_cost, n_trials=4)
    params = [trial.params for trial in study.trials]
    assert params[:12] == reported["params"] and len(set(keys(params))) == 16


def test_a_pickle_of_this_release_is_not_rebuilt(tmp_path, load):
    optimizer = eda.GOMEA(12, seed=0)
    eda.maximize(np.sum, 12, optimizer, budget=30)
    joblib.dump({"run": optimizer}, tmp_path / "run.gz")
    copy = eda.load_pickle(tmp_path / "run.gz")["run"]
    for _ in range(30):
        np.testing.assert_array_equal(X := optimizer.ask(), copy.ask())
        for each in optimizer, copy:
            each.tell(X, X.sum(axis=1))
    assert load(pickle.dumps(optimizer.space)).size == 2**12


def resume(path, run, *arguments, **controls):
    """Go on for 20 evaluations, and check that the recorded ones stay and count."""
    points, values = eda.read_checkpoint(path)
    result = run(*arguments, budget=len(values) + 20, seed=0, checkpoint=path, **controls)
    all_points, all_values = eda.read_checkpoint(path)
    assert result.nfev == len(all_values) == len(values) + 20
    assert keys(all_points)[: len(values)] == keys(points)
    np.testing.assert_array_equal(all_values[: len(values)], values)
    assert result.fun == (np.nanmax if run is eda.maximize else np.nanmin)(all_values)
    assert result.failures == np.isnan(all_values).sum()


@pytest.mark.parametrize(
    "name",
    [f"0.1.0/eda/{name}" for name in ("auto", "gomea", "pbil")]
    + [f"0.2.0/eda/problem-{name}" for name in ("auto", "trust-region", "gomea", "pbil")],
)
def test_a_checkpoint_of_a_problem_resumes(name, tmp_path, monkeypatch):
    path = Path(shutil.copy(DATA / f"{name}.jsonl", tmp_path))
    problem = make_problem(PROBLEM)
    evaluate, calls = type(problem).__call__, []

    def counted(self, x):
        calls.extend(np.atleast_2d(x))
        return evaluate(self, x)

    monkeypatch.setattr(type(problem), "__call__", counted)
    resume(path, eda.maximize, problem, 30, path.stem.removeprefix("problem-"))
    assert len(calls) == 20 + 3  # an earlier release's digest leads to a recheck


@pytest.mark.parametrize("algorithm", ["auto", "umda"])
def test_a_checkpoint_with_failures_resumes(algorithm, tmp_path, objectives):
    for kind, run, f, n in (
        ("bits", eda.maximize, objectives.fragile, 16),
        ("named", eda.minimize, objectives.fragile_cost, objectives.SPACE),
    ):
        path = shutil.copy(DATA / f"0.2.0/eda/{kind}-{algorithm}.jsonl", tmp_path)
        resume(path, run, f, n, algorithm, on_error="infeasible")


def test_a_checkpoint_with_constraints_resumes(tmp_path, objectives):
    path = shutil.copy(DATA / "0.2.0/eda/constrained-auto.jsonl", tmp_path)
    few = LinearConstraint(np.ones(16), 2, 6)
    resume(path, eda.maximize, objectives.chain, 16, constraints=few, fixed={1: 1})


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_benchmark_record_resumes(release, tmp_path):
    folder = DATA / release / "eda/benchmark"
    path = shutil.copy(folder / "checkpoint.jsonl", tmp_path)
    runs = eda.experiments.benchmark(
        ["umda", "gomea"], ["onemax:8", "trap:10"], 3, budget=200, checkpoint=path
    )
    before, columns = pd.read_csv(folder / "runs.csv"), ["evaluations", "best", "seconds"]
    assert len(runs) == 12
    np.testing.assert_allclose(runs[runs["seed"] < 2][columns], before[columns], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "command"),
    [("0.1.0/eda", f"{PROBLEM} --budget 200"), ("0.2.0/eda/run", "nk:12,k=2 --budget 40")],
)
def test_the_result_file_keeps_its_fields(name, command, tmp_path, undrawn):
    assert main([*f"run {command} --algorithm pbil --seed 0 --out".split(), str(tmp_path)]) == 0
    (released,), (written,) = (lines_of(at / "result.json") for at in (DATA / name, tmp_path))
    assert set(released) <= set(written)
    for field in ("format", "version", "x", "nfev", "reason", "seed"):
        assert written[field] == released[field]
    np.testing.assert_allclose(written["history"], released["history"])
