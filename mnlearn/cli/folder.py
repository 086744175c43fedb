"""The folder that --out names, which says where each of its files came from.

Commands may share a folder, and a later run may use another method or table. So the folder has an
index, and no file of an earlier run passes for one of the last.
"""

import argparse
import csv
import itertools
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

INDEX = "mnlearn_files.csv"
_COLUMNS = ["file", "couplings", "network", "command"]
_UNLISTED = ("edges.csv", "model.graphml", "model.uai", "edge_stability.csv")  # by release 0.1.0
_OF_A_FIT = ("pairs", "model", "model_edges", "model_check", "network", "covariate_effects")
_PLUMBING = {"command", "run", "out", "jobs", "scheduler"}  # no result depends on these
_ALWAYS = {"method", "seed"}  # spelled out, so that the line outlives a change of default

Rows = dict[str, dict[str, str]]


@contextmanager
def output_folder(
    arguments: argparse.Namespace, inputs: Iterable[str], couplings: Mapping[str, str] | None = None
) -> Iterator[Path | None]:
    """Yield what `optional_output` does, and keep the folder's index.

    `couplings` is read when the block ends. It says, by a file's name, which couplings that holds.
    """
    from mnlearn.common.files import staged_output

    if arguments.out is None:
        yield None
        return
    target, inputs = Path(arguments.out), list(inputs)
    with staged_output(target, inputs) as folder:
        earlier = _read_index(target)
        yield folder
        run = {"network": _network(arguments), "command": command_line(arguments)}
        new = {
            file.name: {"file": file.name, "couplings": (couplings or {}).get(file.name, ""), **run}
            for file in sorted(folder.iterdir())
        }
        left = {name: row for name, row in earlier.items() if name not in new}
        read = {Path(file).resolve() for file in inputs}
        outdated = {
            name: row
            for name, row in left.items()
            if _supersedes(arguments.command, row) and (target / name).resolve() not in read
        }
        kept = {name: row for name, row in left.items() if name not in outdated}
        _write_index(folder, new | kept)
    _set_aside(target, outdated)
    others = [name for name, row in kept.items() if row["network"] != run["network"]]
    others += [name for name in _UNLISTED if name not in new | kept and (target / name).exists()]
    if others:
        warnings.warn(
            f"{target} also holds {_some(others)}, from a run whose table or method may differ; "
            f"{INDEX} gives the command behind each file that it lists",
            stacklevel=3,
        )


def command_line(arguments: argparse.Namespace) -> str:
    """Return a command that gives the same results, with the files' names but not their folders."""
    from mnlearn.report.drawing import printable

    parser = argparse.ArgumentParser()
    import_module(f"mnlearn.cli.{arguments.command}").add_arguments(parser)
    words = ["mnlearn", arguments.command, *_tables(arguments)]
    for name, value in vars(arguments).items():
        if name in _ALWAYS or (
            name not in {*_PLUMBING, "file", "others"} and value != parser.get_default(name)
        ):
            is_file = name in ("groups", "labels", "positions")
            words += _flag(name, Path(value).name if is_file else value)
    return printable(shlex.join(words))


def _flag(name: str, value: object) -> list[str]:
    flag, words = "--" + name.replace("_", "-"), []
    for given in value if isinstance(value, list) else [value]:
        if isinstance(given, list):
            words += [flag, *given]
        elif given is True:
            words.append(flag)
        else:
            text = ",".join(given) if isinstance(given, tuple) else str(given)
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words


def _tables(arguments: argparse.Namespace) -> list[str]:
    return [Path(file).name for file in (arguments.file, *getattr(arguments, "others", ()))]


def _network(arguments: argparse.Namespace) -> str:
    """Return the method's name and a digest of all else that decides a run's couplings."""
    import hashlib

    from mnlearn.cli.learner_options import add_correction_options, add_learner_options
    from mnlearn.cli.table_options import add_table_options

    parser = argparse.ArgumentParser()
    add_learner_options(parser, "")
    add_correction_options(parser)
    add_table_options(parser)
    deciding = {*vars(parser.parse_args([])), "by", "paired", "cluster"} - _PLUMBING
    digest = hashlib.sha256(ascii([vars(arguments).get(k) for k in sorted(deciding)]).encode())
    for file in (arguments.file, *getattr(arguments, "others", ())):
        if (path := Path(file).expanduser()).is_file():  # a pipe cannot be read again
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"{arguments.method}-{digest.hexdigest()[:8]}"


def _supersedes(command: str, row: Mapping[str, str]) -> bool:
    """Whether a run of `command` takes the place of what wrote a file. A study includes a fit."""
    of_a_fit = row["file"].partition(".")[0] in _OF_A_FIT
    return row["command"].startswith(f"mnlearn {command} ") or (
        of_a_fit and command in ("fit", "study")
    )


def _read_index(target: Path) -> Rows:
    """Return the lines for the files that are still there."""
    if not (target / INDEX).is_file():
        return {}
    there = {file.name for file in target.iterdir() if file.is_file()} - {INDEX}
    with (target / INDEX).open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        rows = [{name: row.get(name) or "" for name in _COLUMNS} for row in csv.DictReader(stream)]
    return {row["file"]: row for row in rows if row["file"] in there}


def _write_index(folder: Path, rows: Rows) -> None:
    import pandas as pd

    from mnlearn.common.files import write_csv

    write_csv(pd.DataFrame(list(rows.values()), columns=_COLUMNS), folder / INDEX)


def _set_aside(target: Path, rows: Rows) -> None:
    """Move files to a new folder within `target`: they may have cost hours, or been edited."""
    if not rows:
        return
    aside = next(path for k in itertools.count(1) if not (path := target / f"earlier-{k}").exists())
    aside.mkdir()
    _write_index(aside, rows)
    for name in rows:
        (target / name).replace(aside / name)
    message = f"an earlier run left {_some(list(rows))}, which went to {aside}"
    warnings.warn(message, stacklevel=4)


def _some(names: list[str]) -> str:
    from mnlearn.data.levels import listing

    return listing(names, 4)
