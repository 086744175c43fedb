"""DIMACS CNF, and the MaxSAT Evaluations' WCNF with or without its header."""

import math
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from eda.problems.base import MAX_VARIABLES, Problem
from eda.problems.lines import EXACT, Line
from eda.problems.sat import MaxSAT, WeightedMaxSAT

_HARD = Decimal("Infinity")


class _Clauses(NamedTuple):
    literals: list[list[int]]
    weights: list[Decimal]
    openings: list[Line]


def read_cnf(lines: list[Line]) -> list[Problem]:
    head = lines[0]
    if head.fields[:2] != ["p", "cnf"] or len(head.fields) != 4:
        raise head.error("expected the header 'p cnf variables clauses'")
    n = head.integer(2, "the number of variables", 1)
    clauses = _clauses(lines[1:], n, weighted=False)
    head.check_count(3, clauses.openings, "clauses")
    return [MaxSAT(n, clauses.literals)]


def read_wcnf(lines: list[Line]) -> list[Problem]:
    """A clause is hard if it starts with h, or with a weight of at least the header's top."""
    head, top = lines[0], _HARD
    if head.fields[0] == "p":
        if head.fields[1:2] != ["wcnf"] or len(head.fields) not in (4, 5):
            raise head.error("expected the header 'p wcnf variables clauses [top]', or none")
        n = head.integer(2, "the number of variables", 1)
        top = head.exact(4) if len(head.fields) == 5 else top
        clauses = _clauses(lines[1:], n, weighted=True)
        head.check_count(3, clauses.openings, "clauses")
    else:
        for line in lines[:-1]:  # without a count, a lost 0 would join two clauses unnoticed
            if line.fields[-1] != "0":
                raise line.error("the clause does not end with 0")
        clauses = _clauses(lines, MAX_VARIABLES, weighted=True)
        n = max((abs(literal) for clause in clauses.literals for literal in clause), default=0)
        if not n:
            raise head.error("no clause has a variable")
    # Hard weights are replaced, so any size will do. Soft ones are summed as floats.
    if (total := sum(weight for weight in clauses.weights if weight < top)) >= EXACT:
        raise head.error(
            f"the soft clauses weigh {total:.3g} together, but values are exact only below 2^53 "
            "(9.0e+15); divide the weights by a common factor, or make the heaviest clauses hard"
        )
    weights = [float(weight) if weight < top else math.inf for weight in clauses.weights]
    return [WeightedMaxSAT(n, clauses.literals, weights)]


def _clauses(lines: list[Line], n: int, weighted: bool) -> _Clauses:
    """Split the numbers at each 0, which the last clause may lack."""
    clauses, is_open = _Clauses([], [], []), False
    for line in takewhile(lambda line: line.fields[0] != "%", lines):
        for column in range(len(line.fields)):
            if not is_open:
                clauses.literals.append([])
                clauses.openings.append(line)
                is_open = True
                if weighted:
                    clauses.weights.append(_weight(line, column))
                    continue
            if literal := line.integer(column, "a literal", -n, n):
                clauses.literals[-1].append(literal)
            else:
                is_open = False
    if is_open and not clauses.literals[-1]:
        raise clauses.openings[-1].error("the file ends after a clause's weight")
    return clauses


def _weight(line: Line, column: int) -> Decimal:
    if line.fields[column] == "h":
        return _HARD
    if (weight := line.exact(column)) < 0:
        raise line.error(f"a clause starts with h or a weight of at least 0, not with {weight:g}")
    return weight
