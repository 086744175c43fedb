"""What release 0.1.0 offered still exists, and what it wrote still opens and resumes.

It wrote every file in data/release. Those files never change.
"""

import gzip
import inspect
import json
import pickle
import re
import shutil
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import eda
import mnlearn
from eda.problems import make_problem

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

RELEASE = Path(__file__).parent / "data" / "0.1.0"
INTERFACE = json.loads((RELEASE / "interface.json").read_text("utf-8"))
PICKLED_AS = json.loads((RELEASE / "modules.json").read_text("utf-8"))
OPTIMISERS = pickle.loads(gzip.decompress((RELEASE / "eda/optimisers.pickle.gz").read_bytes()))
PROBLEM = "nk:30,k=3,shuffle,seed=0"


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def votes(datasets):
    return mnlearn.read_table(datasets / "house_votes84.csv")


def test_every_name_is_still_public():
    for name in INTERFACE["names"]:
        package, path = name.split(":")
        assert path.partition(".")[0] in import_module(package).__all__, name
        resolve_name(name)


def test_every_call_is_still_valid():
    for name, released in INTERFACE["names"].items():
        if released is None:
            continue
        signature = inspect.signature(resolve_name(name))
        positional = [key for key, kind in released if kind.startswith("POSITIONAL")]
        assert list(signature.parameters)[: len(positional)] == positional, name
        keywords = {key: None for key, kind in released if not kind.startswith("VAR")}
        signature.bind(**keywords)  # so no name is gone, and no new one is required
        signature.bind_partial(*positional)


def test_every_class_is_still_where_its_pickles_look():
    for public, pickled in PICKLED_AS.items():
        assert resolve_name(pickled) is resolve_name(public)


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_flag_is_still_taken(command, capsys):
    program, action = command.split()
    with pytest.raises(SystemExit):
        resolve_name(f"{program}.cli:main")([action, "--help"])
    offered = re.findall(r"^  (?:-\w(?: \w+)?, )?(--[\w-]+)", capsys.readouterr().out, re.M)
    assert set(INTERFACE["flags"][command]) <= set(offered)


def test_the_model_file_opens_whole(votes):
    model = mnlearn.IsingModel.load(RELEASE / "mnlearn/model.json")
    fresh = mnlearn.StepwiseIsing().fit(votes)
    assert list(model.names) == list(votes.columns)
    assert list(model.levels) == [(0, 1)] * 17
    np.testing.assert_allclose(model.couplings, fresh.couplings_, atol=1e-6)
    assert model.pseudo_log_likelihood(votes) == pytest.approx(fresh.score(votes), abs=0.05)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_pickled_learner_opens_scores_and_fits_again(votes):
    learner = pickle.loads((RELEASE / "mnlearn/learner.pickle").read_bytes())
    model = mnlearn.IsingModel.load(RELEASE / "mnlearn/model.json")
    np.testing.assert_allclose(learner.model_.fields, model.fields, atol=1e-6)
    assert learner.score(votes) == pytest.approx(model.pseudo_log_likelihood(votes))
    assert learner.graph_.number_of_edges() == len(model.edges())

    del learner.couplings_, learner.model_  # as if pickled before their first use
    np.testing.assert_allclose(learner.model_.couplings, model.couplings, atol=1e-6)
    assert (learner.fit(votes).adjacency_ == (model.couplings != 0)).all()


@pytest.mark.parametrize("algorithm", OPTIMISERS)
def test_an_optimiser_pickled_in_mid_run_carries_on(algorithm):
    optimizer = pickle.loads(OPTIMISERS[algorithm])
    best = optimizer.best_value
    assert optimizer.nfev >= 130 and best > 5
    for _ in range(3):
        X = optimizer.ask()
        optimizer.tell(X, np.abs(np.diff(X)).sum(axis=1) + X[:, 0] / 2)
    assert optimizer.nfev >= 133 and optimizer.best_value >= best


@pytest.mark.parametrize("algorithm", ["auto", "gomea", "pbil"])
def test_a_checkpoint_resumes_and_pays_for_nothing_twice(algorithm, tmp_path, monkeypatch):
    path = Path(shutil.copy(RELEASE / f"eda/{algorithm}.jsonl", tmp_path))
    before = [(line["x"], line["f"]) for line in lines_of(path) if "x" in line]
    problem = make_problem(PROBLEM)
    evaluate, calls = type(problem).__call__, []

    def counted(self, x):
        calls.extend(np.atleast_2d(x))
        return evaluate(self, x)

    monkeypatch.setattr(type(problem), "__call__", counted)
    result = eda.maximize(problem, 30, algorithm, budget=260, seed=0, checkpoint=path)

    after = [(line["x"], line["f"]) for line in lines_of(path) if "x" in line]
    assert (len(before), len(after), result.nfev, len(calls)) == (200, 260, 260, 60)
    assert after[:200] == before
    assert result.fun == max(value for _, value in after)


def test_the_benchmark_record_resumes(tmp_path):
    path = Path(shutil.copy(RELEASE / "mnlearn/mnlearn-benchmark.jsonl", tmp_path))
    before = lines_of(path)[1:]
    table = mnlearn.benchmark.run(
        ["chow-liu"], ["chain"], sizes=[100], seeds=3, n=8, checkpoint=path
    )
    assert list(table["seed"]) == [0, 1, 2]
    assert list(table["seconds"][:2]) == [line["result"]["seconds"] for line in before]
    assert lines_of(path)[1:3] == before


def test_the_result_file_keeps_its_fields(tmp_path):
    command = f"run {PROBLEM} --algorithm pbil --budget 200 --seed 0 --out".split()
    assert resolve_name("eda.cli:main")([*command, str(tmp_path)]) == 0
    (released,), (written,) = (
        lines_of(RELEASE / "eda/result.json"),
        lines_of(tmp_path / "result.json"),
    )
    assert set(released) <= set(written)
    for field in ("format", "version", "x", "nfev", "reason", "seed"):
        assert written[field] == released[field]
    np.testing.assert_allclose(written["history"], released["history"])


def test_both_packages_give_the_version_of_the_distribution():
    assert eda.__version__ == mnlearn.__version__ == version("mnlearn")
