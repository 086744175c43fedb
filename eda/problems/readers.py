"""Instance files: which format a file has, and which of its instances is meant."""

import os
import re
from pathlib import Path

from eda.problems.base import Problem, with_goal
from eda.problems.clause_files import read_cnf, read_wcnf
from eda.problems.foreign import foreign_format
from eda.problems.lines import Line, read_lines
from eda.problems.pair_files import read_maxcut, read_mqlib_qubo, read_qbsolv, read_qubo, read_spin
from mnlearn.common.checks import whole_number

READERS = {
    "spin": read_spin,
    "cnf": read_cnf,
    "wcnf": read_wcnf,
    "maxcut": read_maxcut,
    "qubo": read_qubo,
    "qbsolv": read_qbsolv,
    "mqlib-qubo": read_mqlib_qubo,
}
_HEADERS = {"cnf": "cnf", "wcnf": "wcnf", "qubo": "qbsolv"}  # the word after p
_LONGEST_COUNT = 8  # digits; a longer run of them is a ground state
_SAYS_QUBO = re.compile(
    r"qubo|bqp|qbsolv|vartype|x[\W_]{0,3}[Tᵀ]?[\s*}]*Q[\s*]*x"
    r"|quadratic[\W_](unconstrained|binary)|(unconstrained|binary|0.1)[\W_]quadratic",
    re.IGNORECASE,
)
_NAME_IT = "name the format (format= or --format)"
_WHICH_QUBO = "qubo with its goal (goal= or --goal), or mqlib-qubo to maximise x'Qx"


def read_problem(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    goal: str | None = None,
    instance: int | None = None,
) -> Problem:
    """Read a problem from a file. Like every problem, it is to be maximised.

    If the file's quantity is to be minimised, the problem is its negative: `goal.sign` is -1.

    Parameters
    ----------
    format : "spin", "cnf", "wcnf", "maxcut", "qubo", "qbsolv" or "mqlib-qubo". By default the
        header, the suffix or the layout decides, and the problem's `format` tells the outcome.
    goal : "maximize" or "minimize" the file's quantity; by default as its format says. A
        "qubo" file says so by OR-Library's first line, or by Biq Mac's suffix .sparse.
    instance : which one to read, counted from 1, from a QUBO file that holds several.
    """
    path = Path(path)
    if format is not None and format not in READERS:
        raise ValueError(f"unknown format {format!r}; choose from {', '.join(READERS)}")
    try:
        lines, comments = read_lines(path)
        if format is None or (format == "qubo" and lines[0].fields[:2] == ["p", "qubo"]):
            format = _format_of(path, lines, comments)
        problems = READERS[format](lines)
    except ValueError:
        if what := foreign_format(path):
            raise ValueError(f"{path} cannot be read as an instance: it is {what}") from None
        raise
    if format == "qubo" and not (goal or _is_biq_mac(path) or len(lines[0].fields) == 1):
        raise ValueError(
            f"{path} does not state its goal: give goal= or --goal, maximize (as MQLib does) or "
            "minimize (as Biq Mac does)"
        )
    if instance is None and len(problems) > 1:
        raise ValueError(
            f"{path} holds {len(problems)} instances: choose one with instance=1, "
            f"or as {path.name}#1 in a command"
        )
    number = 1 if instance is None else whole_number("instance", instance)
    if number > len(problems):
        raise ValueError(f"{path} has no instance {number}: it holds {len(problems)}")
    problem = problems[number - 1]
    problem.name = f"{path.name}#{number}" if len(problems) > 1 else path.name
    problem.format = format
    return with_goal(problem, goal)


def _is_biq_mac(path: Path) -> bool:
    return path.suffix.lower() == ".sparse"


def _format_of(path: Path, lines: list[Line], comments: str) -> str:
    head, suffix = lines[0], path.suffix.lower()
    widths = [len(line.fields) for line in lines[:2]]
    if head.fields[0] == "p":
        if (kind := "".join(head.fields[1:2])) not in _HEADERS:
            raise head.error(f"expected the header 'p cnf', 'p wcnf' or 'p qubo', not 'p {kind}'")
        return _HEADERS[kind]
    if suffix == ".wcnf" or any(line.fields[0] == "h" for line in lines):
        return "wcnf"
    if suffix == ".cnf":
        return "cnf"
    if widths == [1, 2]:
        return "qubo"
    # Either of a spin file's two opening lines marks it, so a fault in the other gets its line.
    state = head.fields[-1]
    if widths == [2, 1] or (widths[0] <= 2 and len(state) > _LONGEST_COUNT and state.isdecimal()):
        return "spin"
    if widths[0] > 2 and all(line.fields[-1] == "0" for line in lines[:-1] or lines):
        raise head.error(f"these look like clauses without a header; if weighted, {_NAME_IT} wcnf")
    return _cut_or_qubo(path, lines, comments)


def _cut_or_qubo(path: Path, lines: list[Line], comments: str) -> str:
    """Both are lines of i j weight, and only a QUBO may have a diagonal."""
    diagonal = [line for line in lines if len(line.fields) == 3 and len(set(line.fields[:2])) == 1]
    said = _SAYS_QUBO.search(f"{path.name} {comments}")
    if _is_biq_mac(path):
        if diagonal or said:
            return "qubo"
        doubt = f"{path} ends in .sparse like a QUBO, but has no diagonal, like a graph"
        raise ValueError(f"{doubt}; {_NAME_IT}: qubo or maxcut")
    if diagonal:
        cause = "a node is joined to itself, so this is a QUBO, whose goal the file does not state"
        raise diagonal[0].error(f"{cause}; {_NAME_IT}: {_WHICH_QUBO}")
    if said:
        doubt = f"{path} is laid out like a graph to cut, but its name or comments say {said[0]!r}"
        raise ValueError(f"{doubt}; {_NAME_IT}: maxcut, or for a QUBO, {_WHICH_QUBO}")
    return "maxcut"
