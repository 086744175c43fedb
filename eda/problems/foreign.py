"""Formats that are not read, so that such a file is refused as what it is and not as damaged."""

import math
import re
from collections.abc import Callable
from pathlib import Path

from eda.problems.lines import text_of

_OWN = "write its objective as a function, and any constraints as a LinearConstraint"
_GRAPH = "to cut it, save it as lines of 'i j weight' from 1, or pass a networkx graph to MaxCut"
_MATRIX = "if it is a QUBO's, load it and pass it to eda.problems.QUBO"
_PACKED = rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x5d\0\0|\x28\xb5\x2f\xfd|PK\x03\x04|7z\xbc\xaf"

# What starts some line of such a file, in any case; the first that fits decides.
_MARKS = {
    r"p\s+(edges?|col|clq)\s": f"a DIMACS graph, which states no objective; {_GRAPH}",
    r"p\s+(sp|max|min|asn)\s": f"a DIMACS network of paths or flows; {_OWN}",
    r"[ae](\s+\d+)+\s+0\s*$": "a quantified formula (QDIMACS); for MAX-SAT, delete its quantifiers",
    r"x\s*-?\d+(\s+-?\d+)*\s+0\s*$": f"a formula with XOR clauses; {_OWN}",
    r"%%MatrixMarket": f"a Matrix Market file, which scipy.io.mmread opens; {_MATRIX}",
    r"#\s*vartype\s*[=:]": "a dimod model (COO); load it and pass it to eda.problems.Ising",
    r"\*\s*#variable=|(min:)?(\s*[-+]?\d+\s+~?x\d+)+\s*(>?=\s*[-+]?\d+\s*)?;": (
        f"a pseudo-Boolean program (OPB); {_OWN}"
    ),
    r"[LDCQ][CBMIG][NBLDCQ]\s*(#.*)?\n\s*(max|min)imize": f"a QPLIB program; {_OWN}",
    r"(ROWS|COLUMNS|ENDATA)\s*$": f"a mathematical program (MPS); {_OWN}",
    r"(max|min)(imi[sz]e|imum)?\s*(:|$)|subject\s+to\b": f"a mathematical program (LP); {_OWN}",
    r"EDGE_WEIGHT_TYPE|(NODE_COORD|EDGE_DATA|TOUR)_SECTION": f"a routing problem (TSPLIB); {_OWN}",
    r"solve\s.*(satisfy|m..imize)": f"a MiniZinc or FlatZinc model; {_OWN}",
    r"(MARKOV|BAYES)\s*$": f"a graphical model (UAI); {_OWN}",
    r"33D32945": f"a Steiner tree problem (STP); {_OWN}",
    r"\*Vertices|graph\s*\[|(strict\s+)?(di)?graph\b.*\{|<(graphml|gexf)": (
        f"a graph in Pajek, GML, DOT or XML; {_GRAPH}"
    ),
    r"\A\s*[\[{<]": f"JSON or XML; {_OWN}",
}


def foreign_format(path: Path) -> str | None:
    """Say what a file that could not be read is, and what to do; None if it is nothing known."""
    content = path.read_bytes()
    if re.match(_PACKED, content):
        return "compressed; unpack it first"
    text = text_of(content) or ""
    for mark, what in _MARKS.items():
        if re.search(rf"^[ \t]*(?:{mark})", text, re.IGNORECASE | re.MULTILINE):
            return what
    try:
        rows = [row for line in text.splitlines() if (row := line.replace(",", " ").split())]
        return _by_shape([list(map(float, row)) for row in rows if row[0][0] not in "#c%"])
    except ValueError:
        return None


def _by_shape(rows: list[list[float]]) -> str | None:
    """Tell files of bare numbers by whether their counts account for every number."""
    numbers, widths = [x for row in rows for x in row], {len(row) for row in rows[1:]}
    triples = sum(len(row) == 3 for row in rows[2:])  # as in a damaged file of weighted pairs
    pairs = max(widths, default=0) <= 3 and 2 * triples >= len(rows) - 2
    if len(rows) < 3 or pairs or not all(map(math.isfinite, numbers)):
        return None
    first, second, size = int(numbers[0]), int(numbers[1]), len(numbers)

    def ends(start: int, count: int, length: Callable[[int], float]) -> bool:
        """Tell whether `count` records, whose lengths follow from their starts, end the file."""
        for _ in range(count):
            if not 0 <= start < size - 1 or length(start) < 2:
                return False
            start += int(length(start))
        return count > 0 and start == size

    def knapsack(k: int) -> float:  # n, m, the optimum; profits, weights, capacities
        return 2 + (numbers[k] + 1) * (numbers[k + 1] + 1)

    if len(rows[-1]) == len(rows) - (len(rows[0]) == 1) > 3 and len(widths) == 1:
        return f"a full matrix; {_MATRIX}"
    if ends(1, first, knapsack) or ends(0, 1, knapsack):
        return f"a multidimensional knapsack file (OR-Library); {_OWN}"
    if widths == {2}:
        if len(rows) == first + 1 != second + 1:
            return f"a knapsack's list of profits and weights; {_OWN}"
        return f"a list of edges without weights; {_GRAPH}"
    if ends(2 + second, first, lambda k: 1 + numbers[k]):
        return f"a set covering problem (OR-Library); {_OWN}"
    if size == 1 + 2 * first**2:
        return f"a quadratic assignment problem (QAPLIB); {_OWN}"
    if len(rows) == first + 1 and size == 2 + 2 * second:
        return f"a graph as lists of neighbours (METIS); {_GRAPH}"
    return None
