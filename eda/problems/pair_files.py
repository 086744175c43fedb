"""Files that list weighted pairs: spin glasses, graphs to cut, and four kinds of QUBO."""

import math

from eda.problems.base import MAX_VARIABLES, Goal, Problem
from eda.problems.lines import EXACT, Line
from eda.problems.quadratic import BITS, CUT, SPINS, Quadratic

_FORM = "x'Qx"


def read_spin(lines: list[Line]) -> list[Problem]:
    head = lines[0]
    head.expect("energy ground-state")
    energy, state = head.real(0), head.fields[1]
    if set(state) - {"0", "1"} or len(state) > MAX_VARIABLES:
        raise head.error(f"the ground state must be a string of 0 and 1, {MAX_VARIABLES} at most")
    if len(lines) < 2:
        raise head.error("the file ends before the number of bonds")
    lines[1].expect("bonds")
    lines[1].check_count(0, lines[2:], "bonds")
    problem = Quadratic(len(state), "", _edges(lines[2:], 0, len(state) - 1), SPINS)
    reached = problem([int(bit) for bit in state])
    if not math.isclose(reached, -energy, rel_tol=1e-5, abs_tol=1e-9):
        raise head.error(f"the ground state has the energy {-reached:g}, not {energy:g}")
    problem.optimum, problem.goal = reached, Goal("the energy", -1, negated=True)
    return [problem]


def read_maxcut(lines: list[Line]) -> list[Problem]:
    if len(lines[0].fields) == 3:  # no header
        edges = _edges(lines, 1, MAX_VARIABLES)
        n = 1 + max(max(i, j) for i, j, _ in edges)
    else:
        lines[0].expect("nodes edges")
        n = lines[0].integer(0, "the number of nodes", 1)
        edges = _edges(lines[1:], 1, n)
        lines[0].check_count(1, lines[1:], "edges")
    problem = Quadratic(n, "", edges, CUT)
    problem.goal = Goal("the weight of the cut")
    return [problem]


def read_qubo(lines: list[Line]) -> list[Problem]:
    """OR-Library's files open with their number of instances; Biq Mac's do not, and minimise."""
    if len(lines[0].fields) > 1:
        return [_symmetric(lines[0], lines[1:], Goal(_FORM, -1, negated=True))]
    problems: list[Problem] = []
    start, count = 1, lines[0].integer(0, "the number of instances", 1)
    for left in reversed(range(count)):
        if start >= len(lines):
            raise lines[-1].error(f"the file ends after {len(problems)} of {count} instances")
        head = lines[start]
        head.expect("variables entries")
        stop = start + 1 + head.integer(1, "the number of entries", 0, EXACT)
        problems.append(_symmetric(head, lines[start + 1 : stop if left else None], Goal(_FORM)))
        start = stop
    return problems


def read_mqlib_qubo(lines: list[Line]) -> list[Problem]:
    return [_symmetric(lines[0], lines[1:], Goal(_FORM))]


def read_qbsolv(lines: list[Line]) -> list[Problem]:
    """Nodes count from 0, and each coupler counts once."""
    head, body = lines[0], lines[1:]
    if head.fields[:2] != ["p", "qubo"] or len(head.fields) != 6:
        raise head.error("expected the header 'p qubo topology maxNodes nNodes nCouplers'")
    n = head.integer(3, "the number of variables", 1)
    entries = _triangle(body, 0, n - 1)
    kinds = [(i == j, line) for (i, j), line in zip(entries, body, strict=True)]
    head.check_count(4, [line for is_node, line in kinds if is_node], "nodes")
    head.check_count(5, [line for is_node, line in kinds if not is_node], "couplers")
    return [_qubo(n, entries, Goal(_FORM, -1))]


def _symmetric(head: Line, body: list[Line], goal: Goal) -> Problem:
    """Read one triangle of a symmetric Q, so that an entry off the diagonal counts twice."""
    head.expect("variables entries")
    n = head.integer(0, "the number of variables", 1)
    entries = _triangle(body, 1, n)
    head.check_count(1, body, "entries")
    return _qubo(n, {(i, j): q if i == j else 2 * q for (i, j), q in entries.items()}, goal)


def _qubo(n: int, entries: dict[tuple[int, int], float], goal: Goal) -> Problem:
    problem = Quadratic(n, "", [(i, j, goal.sign * q) for (i, j), q in entries.items()], BITS)
    problem.goal = goal
    return problem


def _triangle(lines: list[Line], first: int, last: int) -> dict[tuple[int, int], float]:
    entries: dict[tuple[int, int], float] = {}
    for line in lines:
        i, j, q = _triple(line, first, last)
        if (pair := (min(i, j), max(i, j))) in entries:
            cause = f"a second entry for {i + first} and {j + first}; give one triangle only"
            raise line.error(cause)
        entries[pair] = q
    return entries


def _triple(line: Line, first: int, last: int) -> tuple[int, int, float]:
    line.expect("i j weight")
    i, j = (line.integer(column, "an index", first, last) - first for column in (0, 1))
    if abs(weight := line.real(2)) >= EXACT and line.fields[2].lstrip("+-").isdecimal():
        raise line.error("whole numbers are exact only below 2^53 (9.0e+15); scale the weights")
    return i, j, weight


def _edges(lines: list[Line], first: int, last: int) -> list[tuple[int, int, float]]:
    edges = [_triple(line, first, last) for line in lines]
    for line, (i, j, _) in zip(lines, edges, strict=True):
        if i == j:
            raise line.error("a node is joined to itself, which only a QUBO allows")
    return edges
