"""From parsed flags to the keywords of the library, and back to a command line."""

import argparse
import csv
import re
import shlex
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

from mnlearn.common.cli.arguments import settings
from mnlearn.data.cells.keys import code_of, key_of
from mnlearn.learners.names import make_learner

_NO_FLAGS = {"command", "run", "file", "others"}
_PLUMBING = {"out", "jobs", "scheduler"}  # no result depends on these
_ALWAYS = {"method", "seed"}  # spelled out, so that the line outlives a change of default


def keywords(arguments: argparse.Namespace, *apart: str, jobs: int | None = -1) -> dict[str, Any]:
    """Return all flags but those `apart` as `run_study` takes them; `jobs` is their default."""
    given = {k: v for k, v in vars(arguments).items() if k not in {*_NO_FLAGS, *apart}}
    if given["jobs"] == 0:
        raise ValueError("--jobs must be a positive number, or -1 for one worker a core")
    given["n_jobs"] = given.pop("jobs") or jobs
    if "method" in given:
        given["learner"] = _learner(given.pop("method"), given.pop("option") or [])
    if "header" in given:
        lines = [int(line) if line.isdecimal() else line for line in given["header"].split(",")]
        given["header"] = None if lines == ["none"] else lines if lines[1:] else lines[0]
        given["binarize"] = dict(map(_rule, given["binarize"] or ()))
        given["valid"] = [code for codes in given["valid"] or () for code in codes.split(",")]
        given["blank"] = dict(map(_for_columns, given["blank"] or ())) or None
        missing = defaultdict[str | None, list[str]](list)
        for columns, codes in map(_for_columns, given["missing"] or ()):
            missing[columns] += codes.split(",")
        given["missing"] = dict(missing)
        given["order"] = dict(map(_order, given["order"] or ())) or None
        given["where"] = _conditions(given["where"] or [])
    if "file" in arguments:
        given["command"] = _command_line(arguments)
    return given


def _learner(method: str, texts: list[str]) -> Any:
    learner, options = make_learner(method), settings(texts)
    known = sorted(set(learner.get_params()) - {"required", "forbidden", "binarize", "n_jobs"})
    if unknown := sorted(set(options) - set(known)):
        takes = ", ".join(known) or "none"
        raise ValueError(f"{method} has no option {unknown[0]!r}; it takes {takes}")
    return learner.set_params(**options)


def _conditions(texts: list[str]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for text in texts:
        column, equals, values = _at_equals(text)
        if not (column and equals):
            raise ValueError(f"--where takes COLUMN=VALUE or COLUMN=VALUE,VALUE, not {text!r}")
        where.setdefault(column.strip(), []).append(values)
    return where


def _at_equals(text: str) -> tuple[str, str, str]:
    """Partition at the first = outside brackets, since a name may be "Health (1=poor)"."""
    name = "".join(re.findall(r"^(?:\([^()]*\)|\[[^][]*\]|[^=])*", text))
    return name, text[len(name) :][:1], text[len(name) + 1 :]


def _for_columns(text: str) -> tuple[str | None, str]:
    """Split "q*=9" into its columns and values. A label such as "9 = refused" names none."""
    columns, _, values = text.rpartition("=")
    labelled = code_of(text) is not None and not isinstance(key_of(values.split(",")[0]), float)
    return (None, text) if labelled or not columns.strip("<> ") else (columns.strip(), values)


def _order(text: str) -> tuple[str, list[str]]:
    column, _, values = _at_equals(text)
    if not (column and values):
        raise ValueError(f"--order takes COLUMN=LOW,MIDDLE,HIGH, not {text!r}")
    return column.strip(), next(csv.reader([values], skipinitialspace=True))


def _rule(text: str) -> tuple[str | None, float | str | list[str]]:
    column, _, rule = text.rpartition("=")
    if rule == "median":
        return column or None, rule
    try:
        return column or None, float(rule)
    except ValueError:
        if not column:
            raise ValueError(
                f"--binarize takes a number, median, COLUMN=NUMBER or COLUMN=LABELS, not {text!r}"
            ) from None
        return column, [rule, *rule.split(",")]


def _command_line(arguments: argparse.Namespace) -> str:
    """Return a command that gives the same results, with the files' names but not their folders."""
    parser = argparse.ArgumentParser()
    import_module(f"mnlearn.cli.{arguments.command}").add_arguments(parser)
    files = arguments.file, *getattr(arguments, "others", ())
    words = ["mnlearn", arguments.command, *(Path(file).name for file in files)]
    for name, value in vars(arguments).items():
        changed = name not in _NO_FLAGS | _PLUMBING and value != parser.get_default(name)
        if changed or name in _ALWAYS:
            is_file = name in ("groups", "labels", "positions")
            words += _flag(name, Path(value).name if is_file else value)
    return shlex.join(words)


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
