"""Write samples of what mnlearn stores, with the values that they report.

Run it once for a release, in that release's source folder and with that folder on the path:
``python mnlearn_samples.py OUT``. The samples never change afterwards.
"""

import dataclasses
import io
import json
import pickle
import shlex
import shutil
import subprocess
import sys
import time
import warnings
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import joblib
import networkx as nx
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import mnlearn
from mnlearn import analysis

STUDY = shlex.split(
    "study votes.csv --by party --adjust-prevalence --resamples 40 --subsets 40 --permutations 20 "
    "--group-resamples 10 --formats svg --jobs 1 --out"
)
BENCHMARK = shlex.split(
    "benchmark --methods chow-liu bayes l1:alpha=ebic --families chain --sizes 100 --n 8 --jobs 1"
)


def plain(value):
    """Return a result as JSON values, through its public attributes alone."""
    if isinstance(value, pd.DataFrame):
        columns = {str(name): plain(column.tolist()) for name, column in value.items()}
        return {"index": plain(value.index.tolist()), "columns": columns}
    if isinstance(value, pd.Series):
        return {"index": plain(value.index.tolist()), "values": plain(value.tolist())}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, nx.Graph):
        return {"nodes": plain(list(value)), "edges": plain(list(value.edges))}
    if isinstance(value, mnlearn.IsingModel):
        return attributes(value, ["couplings", "fields", "names", "levels"])
    if dataclasses.is_dataclass(value):
        return attributes(value, [name for name in dir(value) if name[0] != "_"])
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.9g}") if np.isfinite(value) else str(value)
    if value is None or value is pd.NA:
        return None
    return value if isinstance(value, int | str) else str(value)


def attributes(thing, names):
    values = {}
    for name in names:
        with suppress(ValueError):  # what the release that wrote it did not keep
            values[name] = getattr(thing, name, None)
    return {name: plain(value) for name, value in values.items() if not callable(value)}


def reported(thing, rows):
    """Return what a user can see of a stored object. `rows` are for learners to score."""
    if isinstance(thing, dict):
        return {key: reported(item, rows) for key, item in thing.items()}
    if isinstance(thing, list):
        return [reported(item, rows) for item in thing]
    if isinstance(thing, Pipeline):
        return reported(thing[-1], rows)
    if isinstance(thing, GridSearchCV):
        return reported(thing.best_estimator_, rows)
    kind = type(thing).__name__
    if isinstance(thing, BaseEstimator):
        seen = {"class": kind, "parameters": plain(thing.get_params())}
        if hasattr(thing, "adjacency_"):
            seen |= attributes(thing, [n for n in dir(thing) if n[0] != "_" and n[-1] == "_"])
            if all(name in rows for name in thing.names_):
                seen["score"] = plain(thing.score(rows[thing.names_]))
        return seen
    seen = {"value": plain(thing)}
    if isinstance(thing, pd.DataFrame) and "coding" in thing.attrs:
        seen["attrs"] = plain(thing.attrs)
    if kind == "Bootstrap" and "level" in seen["value"]:
        seen["draws"] = {m: plain(thing.draws(m)) for m in ("coupling", "strength", "statistic")}
        seen["differences"] = plain(thing.differences("strength"))
    return seen


def density(learner):
    return learner.adjacency_.mean()


def things(table, party, later):
    """Yield each kind of object by name. `later` adds what release 0.1.0 lacks."""
    a, b, c, d, *_ = table.columns
    complete, weights = table.dropna(), 1 + np.arange(len(table)) % 3 / 2
    odd = complete.assign(copy=1 - complete[a], never=0)
    names = "ChiSquare ChowLiu CrossEntropy ELasso InteractionScreening JEMP L1Neighborhood"
    for name in [*names.split(), "StepwiseIsing", *["BayesianIsing"] * later]:
        kind = getattr(mnlearn, name)
        constrained = kind(required=[(a, b)], forbidden=[(c, d)])
        yield f"{name}-unfitted", constrained
        yield f"{name}-complete", kind().fit(complete)
        yield f"{name}-gaps-weights", clone(constrained).fit(table, sample_weight=weights)
    for name in ["StepwiseIsing", "ELasso", *["BayesianIsing"] * later]:
        kind = getattr(mnlearn, name)
        yield f"{name}-copy-constant", kind().fit(odd)
        yield f"{name}-array", kind().fit(complete.to_numpy(int))
    yield "L1Neighborhood-cv", mnlearn.L1Neighborhood("cv", "and").fit(complete)
    yield "L1Neighborhood-reduced", mnlearn.L1Neighborhood("ebic", reduced=True).fit(complete)
    stepwise = mnlearn.StepwiseIsing()
    model = clone(stepwise).fit(table).model_
    yield "IsingModel", model
    yield "IsingModel-unnamed", mnlearn.IsingModel(model.couplings)
    yield "table", table
    yield "Pipeline", Pipeline([("network", mnlearn.ELasso())]).fit(complete)
    yield "GridSearchCV", GridSearchCV(mnlearn.ELasso(), {"gamma": [0, 1]}, cv=2).fit(complete)
    yield "nested", {"fits": [clone(stepwise).fit(table)], "model": model, "table": table[:9]}
    groups = [table[party == value] for value in (0, 1)]
    yield "bootstrap", analysis.bootstrap(table, stepwise, resamples=20, level=0.9)
    yield "case_dropping", analysis.case_dropping(table, stepwise, resamples=20)
    yield "centrality", analysis.centrality(model, table)
    yield "compare", analysis.compare(*groups, stepwise, permutations=20)
    if not later:
        return
    bayes, given = mnlearn.BayesianIsing, party.to_frame()
    yield "BayesianIsing-gaps", bayes().fit(table)
    yield "BayesianIsing-covariates", bayes().fit(table, covariates=given)
    yield "BayesianIsing-all", bayes().fit(table, sample_weight=weights, covariates=given)
    selected = complete[complete.sum(axis=1) >= 2]
    yield "BayesianIsing-min-sum", bayes(2).fit(selected)
    yield "ELasso-min-sum", mnlearn.ELasso(min_sum=2).fit(selected)
    sides = dict(zip(table.columns, "xxxyyy", strict=True))
    resampled = analysis.bootstrap(table, resamples=20, statistic=density, groups=sides)
    yield "bootstrap-statistic", resampled
    yield "community_stability", resampled.communities()
    yield "communities", analysis.communities(model)
    yield "bridges", analysis.bridges(model, sides)
    thirds = {name: table[k::3] for k, name in enumerate("abc")}
    yield "compare-three", analysis.compare(thirds, learner=stepwise, permutations=20)
    yield "power", analysis.power(model, stepwise, sizes=[50, 400], repeats=10)
    yield "check_model", analysis.check_model(model, table)


def write_pickles(out, later):
    table = mnlearn.read_table(out / "votes.csv", drop="party")
    party = mnlearn.read_table(out / "votes.csv")["party"]
    values = {}
    with zipfile.ZipFile(out / "pickles.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, thing in things(table, party, later):
            fresh = pickle.dumps(thing)
            archive.writestr(f"{name}.pickle", fresh)
            values[name] = reported(thing, table)
            if isinstance(thing, BaseEstimator) and "unfitted" not in name:
                archive.writestr(f"{name}.used.pickle", pickle.dumps(thing))
            if name == "nested":
                archive.writestr(f"{name}.protocol2.pickle", pickle.dumps(thing, 2))
                for compress in (0, 3):
                    joblib.dump(thing, file := io.BytesIO(), compress)
                    archive.writestr(f"{name}.compress{compress}.joblib", file.getvalue())
            if name.startswith("IsingModel"):
                thing.save(out / f"{name}.json")
        archive.writestr("reported.json", json.dumps(values))


def write_names(out):
    """Pickle each public class and function, as a user's object may refer to one."""
    packages = [mnlearn, analysis, mnlearn.benchmark]
    public = {f"{p.__name__}:{name}": getattr(p, name) for p in packages for name in p.__all__}
    (out / "names.pickle").write_bytes(
        pickle.dumps({name: thing for name, thing in public.items() if callable(thing)})
    )


def write_folders(out):
    def start(*arguments):
        return subprocess.Popen([sys.executable, "-m", "mnlearn", *arguments], cwd=out)

    votes = mnlearn.read_table(out / "votes.csv", drop="party")
    record = out / "chow-liu-resamples.jsonl"
    analysis.bootstrap(votes, mnlearn.ChowLiu(), resamples=3, checkpoint=record)
    assert start("fit", "votes.csv", "--formats", "svg", "--out", "fit").wait() == 0
    assert start(*STUDY, "study").wait() == 0
    shutil.make_archive(out / "study", "zip", out / "study")
    shutil.rmtree(out / "study")
    assert start(*BENCHMARK, "--seeds", "2", "--out", "benchmark").wait() == 0
    shutil.move(out / "benchmark" / "checkpoint.jsonl", out / "benchmark.jsonl")
    shutil.rmtree(out / "benchmark")
    study, resamples = start(*STUDY, "killed-study"), out / "killed-study" / ".resamples.jsonl"
    while not resamples.exists() or resamples.read_bytes().count(b"\n") < 135:
        assert study.poll() is None
        time.sleep(0.002)
    study.kill()
    study.wait()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    votes = pd.read_csv("datasets/house_votes84.csv")
    votes.iloc[:160, [0, 3, 4, 5, 8, 11, 14]].to_csv(folder / "votes.csv", index=False)
    write_pickles(folder, later=hasattr(mnlearn, "BayesianIsing"))
    write_names(folder)
    if hasattr(mnlearn, "BayesianIsing"):
        write_folders(folder)
