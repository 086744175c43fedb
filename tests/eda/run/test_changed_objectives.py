"""Recorded values are believed only of the function that the user has now."""

import linecache
import os
import re
import runpy
import subprocess
import sys
import warnings
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial, wraps
from operator import itemgetter
from pathlib import Path
from types import MappingProxyType, ModuleType, SimpleNamespace

import numpy as np
import pytest

import eda
from eda.cli import main
from eda.problems import Custom, Problem
from eda.run.checkpoint.records import FORMAT, record_line
from tests.eda.runs import Counted, Mutator, N, essence, weighted


def run(f, path, budget=10, **settings):
    return eda.maximize(f, N, Mutator(seed=0), budget=budget, checkpoint=path, **settings)


def refused():
    return pytest.raises(ValueError, match=r"another problem or run: .*f now gives")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@dataclass(slots=True)
class Scaled:
    w: float

    def __call__(self, x):
        return self.w * x.sum()


class Own(Problem):
    def __init__(self, w):
        super().__init__(N, "own", [])
        self.w = w

    def _evaluate(self, ones):
        return self.w * ones.sum(axis=1)


def a_module(w):
    settings = ModuleType("settings")
    settings.w = w
    return settings


def a_function(w):
    function = eval("lambda: 0", {})
    function.w = w
    return function


def in_a_module(w):
    return eval("lambda x: sum(settings.w * bit for bit in x)", {"settings": a_module(w)})


def held(make, read):
    return lambda w: (lambda holder: lambda x: read(holder) * x.sum())(make(w))


HOMES = {
    "closure": lambda w: lambda x: w * x.sum(),
    "global": lambda w: eval("lambda x: w * x.sum()", {"w": w}),
    "default": lambda w: lambda x, *, w=w: w * x.sum(),
    "module": in_a_module,
    "attribute": Scaled,
    "method": lambda w: Scaled(w).__call__,
    "partial": lambda w: partial(lambda x, ws: ws[0] * x.sum(), ws=[w]),
    "problem": Own,
    "custom": lambda w: Custom(Scaled(w), N).shuffled(),
    "nested": held(lambda w: {"a": [(w,)]}, lambda d: d["a"][0][0]),
    "namespace": held(lambda w: SimpleNamespace(w=np.float32(w)), lambda space: space.w),
    "class": held(lambda w: type("Settings", (), {"w": w}), lambda kind: kind.w),
    "cached": held(lambda w: cache(lambda: w), lambda get: get()),
    "proxy": held(lambda w: MappingProxyType({"w": w}), lambda proxy: proxy["w"]),
    "property": held(lambda w: type("S", (), {"w": property(lambda _: w)})(), lambda s: s.w),
    "subclass": held(lambda w: type("Row", (tuple,), {"w": w})(), lambda row: row.w),
    "compiled": held(itemgetter, lambda get: get([0, 1, -1])),
    "bound": held(lambda w: {0: w}.get, lambda get: get(0)),
    "held module": held(a_module, lambda module: module.w),
    "passed module": lambda w: eval("lambda x: vars(m)['w'] * x.sum()", {"m": a_module(w)}),
    "function": held(a_function, lambda function: function.w),
    "enum": held(lambda w: Enum("Kind", {"A": w}).A, lambda member: member.value),
    "wrapped": lambda w: wraps(weighted)(partial(lambda w, x: w * x.sum(), w)),
}


@pytest.mark.parametrize("home", HOMES)
def test_a_changed_number_is_noticed_wherever_it_lives(home, path, monkeypatch):
    run(HOMES[home](1), path)
    content = path.read_bytes()
    with refused():
        run(HOMES[home](-1), path, 20)
    assert path.read_bytes() == content
    monkeypatch.delattr("eda.run.session.recheck")
    assert run(HOMES[home](1), path, 20).nfev == 20


@pytest.mark.parametrize("opened", [False, True])
def test_data_that_the_function_reads_is_noticed(opened, path, monkeypatch):
    monkeypatch.chdir(path.parent)

    def reading(w):
        np.savez("data.npz", w=w)
        archive = np.load("data.npz") if opened else None
        return lambda x: (archive["w"] if opened else np.load("data.npz")["w"]) * x.sum()

    run(reading(1), path)
    with refused():
        run(reading(-1), path, 20)


def test_a_local_annotation_and_an_unused_constant_are_no_change(path, tmp_path, monkeypatch):
    def load(name, source):
        (tmp_path / name).write_text(source)
        return runpy.run_path(str(tmp_path / name))["f"]

    run(load("a.py", "W, B = 2, 10\ndef f(x):\n t = W * x.sum()\n return t"), path)
    monkeypatch.delattr("eda.run.session.recheck")
    later = load("b.py", "W, B = 2, 20\ndef f(x):\n t: int = W * x.sum()\n return t")
    assert run(later, path, 20).nfev == 20


def test_a_changed_file_is_noticed_and_a_log_is_not(path, tmp_path):
    data, log = tmp_path / "weight.txt", tmp_path / "log"

    def f(x):
        with log.open("a") as calls:
            calls.write(".")
        return float(data.read_text()) * x.sum()

    data.write_text("1")
    run(f, path)
    run(f, path, 12)
    assert len(log.read_text()) == 12
    data.write_text("2")
    with refused():
        run(f, path, 20)


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("command", "shell"),
    [("./sim.sh", False), ("sh sim.sh", False), ("sim.sh", False), ("true&&./sim.sh|cat", True)],
)
def test_an_edited_script_is_noticed(command, shell, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)
    script = path.parent / "sim.sh"
    script.write_text("#!/bin/sh\ntr -d 0 | wc -c\n")
    script.chmod(0o755)
    run(eda.Program(command, shell=shell), path, 4)
    script.write_text("#!/bin/sh\n# counts ones\ntr -d 0 | wc -c\n")
    assert run(eda.Program(command, shell=shell), path, 5).nfev == 5
    script.write_text("#!/bin/sh\ntr -d 1 | wc -c\n")
    with refused():
        run(eda.Program(command, shell=shell), path, 6)


def noisy(w, seed=0):
    rng = np.random.default_rng(seed)
    return lambda x: w * x.sum() + rng.normal(0, 0.3)


def run_noisy(f, path, budget):
    return eda.maximize(f, N, budget=budget, seed=0, noisy=True, checkpoint=path)


@pytest.mark.filterwarnings("ignore:the checkpoint .* was taken over")
def test_under_noise_a_changed_number_is_judged_against_the_noise(path):
    run_noisy(noisy(1.0), path, 30)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "the objective may have changed")
        run_noisy(noisy(1.0, seed=1), path, 32)
    with refused():
        run_noisy(noisy(-1.0), path, 40)
    with pytest.warns(UserWarning, match="agree within the noise"):
        assert run_noisy(noisy(1.001), path, 40).nfev == 40


@pytest.mark.filterwarnings("ignore:the checkpoint .* was taken over", "ignore:.*within the noise")
@pytest.mark.parametrize(
    "digests", [{"version": 1}, {"values": "1"}, {"code": {"cpython-30": "1"}}]
)
def test_digests_of_another_release_or_python_lead_to_a_recheck(path, digests):
    fields = {"n": N, "goal": "maximize", "seed": 0, "objective": "sha256:0"} | digests
    for algorithm, resume, f in ("Mutator", run, Scaled), ("auto", run_noisy, noisy):
        header = FORMAT.header(fields | {"algorithm": algorithm})
        path.write_bytes(header + record_line(0, "1" * N, 12.0))
        with refused():
            resume(f(-1), path, 5)
        assert resume(f(1), path, 5).nfev == 5


MODEL = """\
from dataclasses import dataclass
import math
RARE = 1
@dataclass
class Part:
    size: int = 2
    @staticmethod
    def bonus(x):
        return RARE if math.prod(x) and x[0] or x.sum() < 0 else 0
def helper(x):
    return f"{x[0]:>{2}}".count("9") + Part().bonus(x)
other, f = (lambda x: 5), (lambda x: x[:6].sum() + helper(x))
"""
LAYOUT = [
    ("import math", "import math\n\n# A comment."),
    ("def helper(x):", 'def helper(x):\n    """A docstring."""'),
    ("Part().bonus(x)", "Part(  # why\n    ).bonus((x),)"),
    ('"9"', "'9'"),
    ("lambda x: 5", "lambda x: 6"),
]


def from_a_file(text, folder):
    linecache.clearcache()
    (folder / "model.py").write_text(text)
    return runpy.run_path(str(folder / "model.py"))["f"]


def from_a_notebook(text, folder):
    scope, name = {"__name__": "__main__"}, f"<cell {hash(text)}>"
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    exec(compile(text, name, "exec"), scope)
    return scope["f"]


def from_the_prompt(text, folder):
    exec(text, scope := {"__name__": "__main__"})
    return scope["f"]


loaders = pytest.mark.parametrize("load", [from_a_file, from_a_notebook, from_the_prompt])


@loaders
def test_comments_docstrings_and_layout_are_no_change(load, path, monkeypatch):
    run(load(text := MODEL, path.parent), path)
    monkeypatch.delattr("eda.run.session.recheck")
    wrapped = [("math.prod(x) and x[0] or", "(math.prod(x)\n and x[0])\\\n or")]
    for edit in LAYOUT + wrapped * (load is not from_the_prompt):
        assert run(load(text := text.replace(*edit), path.parent), path).nfev == 10


@loaders
@pytest.mark.parametrize("edit", [("< 0", "< -1"), ('"9"', '"8"'), ("x[:6]", "x[0:6]")])
def test_changed_code_is_refused_though_all_values_agree_and_can_be_accepted(load, edit, path):
    run(load(MODEL, path.parent), path)
    content, f = path.read_bytes(), load(MODEL.replace(*edit), path.parent)
    with pytest.raises(ValueError, match="code has changed") as refusal:
        run(f, path, 20)
    assert path.read_bytes() == content
    with pytest.raises(ValueError, match="code has changed"):
        run(f, None, start=path)
    name = re.search("objective_id='(.*?)'", str(refusal.value))[1]
    assert run(f, path, 20, objective_id=name).nfev == run(f, path).nfev + 10 == 20


def test_an_edited_constant_is_changed_code(path):
    run(from_a_file(MODEL, path.parent), path)
    with pytest.raises(ValueError, match="code has changed"):
        run(from_a_file(MODEL.replace("RARE = 1", "RARE = 99"), path.parent), path)


def test_the_code_that_runs_counts_and_not_its_file_as_edited_since(path):
    old = from_a_file(MODEL, path.parent)
    new = from_a_file(MODEL.replace("< 0", "< -1"), path.parent)
    run(old, path)
    with pytest.raises(ValueError, match="code has changed"):
        run(new, path)


def test_a_program_is_rechecked_for_files_that_its_command_does_not_name(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    program = eda.Program([sys.executable, "-SIc", "print(open('hidden').read())"])
    (path.parent / "hidden").write_text("1")
    assert run(program, path, 1).fun == run(program, path, 1).fun == 1
    (path.parent / "hidden").write_text("2")
    with refused():
        run(program, path, 2)


SUNDRY = """
import collections, ctypes, functools, logging, multiprocessing, operator, random, re, threading
import numba, numpy as np, pandas as pd, scipy.sparse
from mnlearn.common.fingerprint import digest
things = [
    {"a", "b", "c"}, re.compile("a"), operator.itemgetter(1), collections.namedtuple("P", "a"),
    functools.partial(max, 1), functools.cache(lambda: 1), numba.njit(lambda: 1), np.sin,
    pd.DataFrame({"a": ["x"]}), scipy.sparse.eye_array(2), np.random.default_rng().normal,
    random.random, threading.Lock(), logging.getLogger(), multiprocessing.Value("i"),
    ctypes.pythonapi, lambda x: x in {"a", "b", "c"},
]
digests = [*map(digest, things)]
"""


def test_digests_are_the_same_in_another_process():
    exec(SUNDRY, here := {})
    command = [sys.executable, "-c", f"exec({SUNDRY!r}); print(*digests)"]
    there = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert there.stdout.split() == here["digests"] and len(set(here["digests"])) == 17


def test_a_start_from_another_objective_is_refused_before_anything_is_written(tmp_path, capsys):
    old, new = tmp_path / "onemax.jsonl", tmp_path / "trap.jsonl"
    assert main(["run", "onemax:20", "--algorithm", "gomea", "--checkpoint", str(old)]) == 0
    assert main(["run", "trap:20,complement", "--start", str(old), "--checkpoint", str(new)]) == 2
    assert "instance has changed" in capsys.readouterr().err and not new.read_bytes()
    assert main(["run", "onemax:21", "--start", str(old)]) == 2
    assert "its n is 20, not 21" in capsys.readouterr().err


def test_the_points_of_a_start_belong_to_the_new_checkpoint(path, tmp_path):
    old = tmp_path / "old.jsonl"
    eda.maximize(first := Counted(), N, "gomea", budget=30, checkpoint=old)
    started = run(second := Counted(), path, start=old)
    assert eda.read_checkpoint(path)[0].tolist() == first.points + second.points
    content = path.read_bytes()
    for start in (old, None, path):
        assert essence(run(f := Counted(), path, start=start)) == essence(started)
        assert (f.points, path.read_bytes()) == ([], content)


def test_a_corrected_starting_value_replaces_the_recorded_one(path):
    run(weighted, path, x0=[[0] * N, [1] * N], y0=[999, 78])
    with warnings.catch_warnings(action="ignore"):
        assert run(weighted, path, x0=[0] * N, y0=0).fun == run(weighted, path).fun == 78


@pytest.mark.parametrize("settings", [{"seed": 1}, {"start": sys.executable}])
def test_a_refused_file_gets_no_header_and_keeps_even_a_torn_line(path, settings):
    call = {"n": N, "algorithm": "gomea", "seed": 0, "budget": 5, "checkpoint": path}
    eda.maximize(weighted, **call)
    path.write_bytes(content := path.read_bytes() + b'{"i":5')
    with pytest.raises(ValueError, match="left as it is"):
        eda.maximize(lambda x: weighted(x), **call | settings)
    assert path.read_bytes() == content


def test_a_choice_that_is_a_function_counts_as_the_objectives_code(path):
    def search(step):
        space = {"step": [step, abs], "size": range(9)}
        return eda.maximize(lambda x: x["step"](x["size"]), space, budget=4, checkpoint=path)

    for _ in range(2):
        assert search(lambda size: size + 1).nfev == 4
    with pytest.raises(ValueError, match="code has changed"):
        search(lambda size: size + 2)
