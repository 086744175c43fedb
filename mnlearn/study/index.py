"""The index of an output folder, which says where each of its files came from.

Commands may share a folder, and a later run may use another method or table. With the index, no
file of an earlier run passes for one of the last.
"""

import csv
import warnings

import joblib
import pandas as pd

from mnlearn.analysis.resampling import Cases, Rows, identity
from mnlearn.common.files import write_csv
from mnlearn.common.folder import Folder
from mnlearn.common.wording import listing
from mnlearn.model.choice import AVERAGED
from mnlearn.model.ising import OF_NETWORK
from mnlearn.report.findings import Fit
from mnlearn.study.job import Job

INDEX = "mnlearn_files.csv"
_COLUMNS = ["file", "couplings", "network", "command"]
_OF_A_FIT = ("pairs", "model", "model_edges", "model_check", "network", "covariate_effects")


def update_index(folder: Folder, job: Job, fit: Fit | None = None) -> None:
    """List the files just written beside those that stay, and retire those that they outdate."""
    network, kept, others = _network(job), [], []
    new = sorted(file.name for file in folder.scratch.iterdir())
    for row in _earlier_rows(folder):
        if (name := row["file"]) in new:
            continue
        if _supersedes(job.kind, row) and (folder.path / name).resolve() not in job.inputs:
            folder.retire([name])
        else:
            kept.append(row)
            others += [name] * (row["network"] != network)
    run = {"network": network, "command": job.command}
    rows = [{"file": k, "couplings": _couplings(k, fit) if fit else "", **run} for k in new]
    write_csv(pd.DataFrame(rows + kept, columns=_COLUMNS), folder.scratch / INDEX)
    if others:
        warnings.warn(
            f"{folder.path} also holds {listing(others, 4)}, from a run whose table or method may "
            f"differ; {INDEX} gives the command behind each file that it lists",
            stacklevel=2,
        )


def _earlier_rows(folder: Folder) -> list[dict[str, str]]:
    if INDEX not in (own := folder.own):
        return []
    with (folder.path / INDEX).open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        rows = [{name: row.get(name) or "" for name in _COLUMNS} for row in csv.DictReader(stream)]
    return [row for row in rows if row["file"] in own]


def _supersedes(kind: str, row: dict[str, str]) -> bool:
    """Whether a run takes the place of the one that wrote a file. A study includes a fit."""
    of_a_fit = kind in ("fit", "study") and row["file"].partition(".")[0] in _OF_A_FIT
    return of_a_fit or row["command"].startswith((f"mnlearn {kind} ", f"mnlearn.run_{kind}("))


def _network(job: Job) -> str:
    """Return the method's name, and a digest of the rows and the learner."""
    tables = [Cases.of(Rows(data, aside.get("covariates"))) for _, data, aside in job.datasets]
    digest = joblib.hash([identity(job.learner), *(cases.identity() for cases in tables)])
    return f"{job.method}-{digest[:8]}"


def _couplings(name: str, fit: Fit) -> str:
    """Say which couplings a file holds."""
    by_stem = dict.fromkeys(["model", "model_edges", "model_check"], fit.model.origin)
    of_network = ["edges", "network", "weights", "weight_matrix", "edge_stability"]
    by_stem |= dict.fromkeys(of_network, OF_NETWORK) | {"pairs": AVERAGED}
    by_stem |= dict.fromkeys(["networks", "edge_differences"], "each group's own network")
    return by_stem.get(name.partition(".")[0], "")
