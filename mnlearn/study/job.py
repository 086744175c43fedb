"""A run whose inputs have been read and checked, and the words that describe it."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.dropping import DROPPED
from mnlearn.analysis.resampling import Rows
from mnlearn.common.activity import doing
from mnlearn.data.tables.options import as_list, by_pattern
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import edge_mask
from mnlearn.report.labels import printable
from mnlearn.study.datasets import Dataset, is_path, read_datasets
from mnlearn.study.node_files import network_options, node_files
from mnlearn.study.options import ROLES, Options, method_name

_PLUMBING = ("out", "n_jobs", "scheduler", "checkpoint")  # no result depends on these


@dataclass(frozen=True, eq=False)
class Job:
    """What a run of one `kind` ("fit", "stability", "compare" or "study") works on.

    `learner` is unfitted, `network` holds the arguments of `plot_network`, and `inputs` the files
    that were read. `command` repeats the run. `kept` has the values that `where` found.
    """

    kind: str
    options: Options
    datasets: list[Dataset]
    learner: NetworkLearner
    network: dict[str, Any]
    inputs: list[Path]
    command: str
    kept: dict[Any, list[Any]]

    @classmethod
    def of(cls, kind: str, sources: Sequence[Any], keywords: Mapping[str, Any]) -> "Job":
        """Read the tables and the files that `keywords` name."""
        options = Options.of(keywords)
        pairs_rows = options.paired is not None
        if options.by is None and len(sources) == 1 and (pairs_rows or options.adjust_prevalence):
            flag = "--paired" if pairs_rows else "--adjust-prevalence"
            raise ValueError(f"{flag} is for a comparison of groups: add --by COLUMN")
        learner = options.new_learner()
        datasets, kept = read_datasets(sources, options)
        if kind != "compare":  # which assesses each group
            doing("Checking whether the rows are independent")
            datasets = [dataset.assessed(learner) for dataset in datasets]
        network = network_options(options, datasets[0].data.names)
        files = [*filter(is_path, sources), *node_files(options)]
        inputs = [Path(file).expanduser().resolve() for file in files]
        command = printable(options.command or _call(kind, sources, keywords))
        return cls(kind, options, datasets, learner, network, inputs, command, kept)

    @property
    def method(self) -> str:
        """The learner's name."""
        return method_name(self.learner)

    @property
    def rows(self) -> Rows:
        """What the learner is fitted to."""
        return Rows(self.datasets[0].data, self.datasets[0].aside.get("covariates"))

    def settings(self) -> dict[str, Any]:
        """Return the options in the form that the report puts into words."""
        options, reading, (_, data, aside) = self.options, self.options.reading, self.datasets[0]
        columns = {role: ", ".join(map(str, aside.get(role, ()))) for role in ROLES}
        edges = {"require": self.learner.required, "forbid": self.learner.forbidden}
        masks = {name: np.triu(edge_mask(given, data.names, name)) for name, given in edges.items()}
        weights = options.weights
        return {
            **columns,
            **{
                k: [(data.names[i], data.names[j]) for i, j in np.argwhere(masks[k])] for k in masks
            },
            **{k: as_list(getattr(reading, k)) for k in ("columns", "drop", "valid")},
            **{k: _in_columns(getattr(reading, k)) for k in ("missing", "blank")},
            "where": [f"{name} = {' or '.join(map(str, v))}" for name, v in self.kept.items()],
            "most_levels": reading.most_levels,
            "weights": "given weights" if np.ndim(weights) else weights,
            "binarize": [_phrase(column, rule) for column, rule in reading.rules.items()],
            "groups": options.groups is not None,
            "groups_file": Path(options.groups).name if is_path(options.groups) else None,
            "positions": options.positions is not None,
            "resamples": options.resamples,
            "subsets": -(-options.subset_count // len(DROPPED)) * len(DROPPED),
            "permutations": options.permutations,
            "group_resamples": options.group_resample_count,
            "adjust_prevalence": options.adjust_prevalence,
            "level": options.level,
            "seed": options.seed,
        }


def _in_columns(given: Any) -> list[str]:
    """Word the values of an option, each with the columns that it is for."""
    return [
        f"{value}" + f" (in {pattern})" * (pattern is not None)
        for pattern, values in by_pattern(given).items()
        for value in as_list(values)
    ]


def _phrase(column: object, rule: Any) -> str:
    """Word a rule by which a column, or every column, was made binary."""
    if isinstance(rule, Real):
        how = f"1 above {float(rule):g}"
    else:
        labels = dict.fromkeys(",".join(map(str, rule)).split(","))
        how = "split at the median" if rule == ["median"] else f"1 for {', '.join(labels)}"
    return how if column is None else f"{column}: {how}"


def _call(kind: str, sources: Sequence[Any], keywords: Mapping[str, Any]) -> str:
    """Return a Python call as text, with the files' names but not their folders."""
    brief = reprlib.Repr()
    brief.maxlist = brief.maxtuple = brief.maxdict = 30
    brief.maxstring = brief.maxother = 300

    def spelled(name: str, value: object) -> str:
        if isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
            return name
        is_file = is_path(value) and name in ("table", "groups", "labels", "positions")
        return " ".join(brief.repr(Path(str(value)).name if is_file else value).split())

    given = {k: v for k, v in keywords.items() if k not in _PLUMBING and v is not None}
    words = [spelled("table", source) if is_path(source) else "table" for source in sources]
    words += [f"{name}={spelled(name, value)}" for name, value in given.items()]
    return f"mnlearn.run_{kind}({', '.join(words)})"
