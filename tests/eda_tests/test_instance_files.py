import csv

import numpy as np
import pytest
from scipy import optimize, sparse

from eda.problems import make_problem, read_problem

# name, content, the values at 000, 110 and 101
FILES = [
    ("glass.txt", "-2 110\n2\n0 1 1\n1 2 -1\n", [0, 2, 0]),
    ("a.cnf", "c note\np cnf 3  2\n 1 -2\n3 0\n-1 2 0\n%\n0\n\n", [2, 2, 1]),
    ("cut.txt", "3 2\n1 2 4\n3 2 -1.5\n", [0, -1.5, 2.5]),
    ("G0", "1 2 4\n3 2 -1.5\n", [0, -1.5, 2.5]),
    ("bqp.txt", " 1 \n 3 3 \n 1 1 5 \n 1 2 -1\n 3 3 2", [0, 3, 7]),
    ("bqp.sparse", "3 3\n1 1 5\n1 2 -1\n3 3 2\n", [0, -3, -7]),
]


@pytest.mark.parametrize(("name", "content", "values"), FILES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("ascii", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_each_format_is_recognised(tmp_path, name, content, values, encoding, newline):
    (tmp_path / name).write_text(content, encoding, newline=newline)
    problem = read_problem(tmp_path / name)
    assert problem([[0, 0, 0], [1, 1, 0], [1, 0, 1]]).tolist() == values
    assert problem.name == name


def test_one_of_several_instances_must_be_chosen(tmp_path):
    (path := tmp_path / "two.txt").write_text("2\n1 1\n1 1 5\n2 1\n1 2 3\n")
    assert make_problem(f"{path}#2")([1, 1]) == 6
    with pytest.raises(ValueError, match="holds 2 instances"):
        read_problem(path)
    with pytest.raises(ValueError, match="no instance 3"):
        read_problem(path, instance=3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.txt", "\n", "line 1: .*no instance"),
        ("glass.txt", "-2 110\n2\n0 1 1\n\n1 3 -1\n", "line 5: .*from 0 to 2, not 3"),
        ("glass.txt", "-2 110\n3\n0 1 1\n1 2 -1\n", "line 4: only 2 of the 3 bonds"),
        ("glass.txt", "-4 110\n2\n0 1 1\n1 2 -1\n", "line 1: .*energy -2, not -4"),
        ("glass.txt", "-2 1x0\n2\n0 1 1\n1 2 -1\n", "line 1: .*0 and 1"),
        ("a.cnf", "1 2 0\n", "line 1: expected the header"),
        ("a.cnf", "p cnf 2 1\nc\n1 3 0\n", "line 3: a literal"),
        ("a.cnf", "p cnf 2 2\n1 0\n2 -1\n", "line 3: .*does not end with 0"),
        ("a.cnf", "p cnf 2 1\n1 0\n2 0\n", "line 3: more than the 1 clauses"),
        ("cut.txt", "3 2\n1 2 1,5\n2 3 1\n", "line 2: '1,5' is not a finite number"),
        ("cut.txt", "3 2\n1 2 1\n2 3 nan\n", "line 3: 'nan'"),
        ("cut.txt", "3 2\n1 2 1\n2 3\n", "line 3: expected 'i j weight'"),
        ("cut.txt", "3 2\n0 1 1\n1 2 1\n", "line 2: .*from 1 to 3, not 0"),
        ("cut.txt", "3 1\n2 2 1\n", "line 2: .*itself"),
        ("q.sparse", "2 2\n1 2 1\n2 1 1\n", "line 3: a second entry"),
        ("bqp.txt", "2\n2 1\n1 2 1\n", "line 3: .*after 1 of 2 instances"),
    ],
)
def test_a_malformed_file_gets_its_line_number(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=f"{name}, {message}"):
        read_problem(tmp_path / name)


@pytest.fixture
def optima(reference):
    with open(reference / "instances" / "optima.csv") as file:
        return {row["file"]: (int(row["n"]), float(row["maximum"])) for row in csv.DictReader(file)}


def test_the_reference_instances_have_their_published_sizes_and_optima(reference, optima):
    for file, (n, maximum) in optima.items():
        problem = make_problem(str(reference / "instances" / file))
        assert problem.n == n
        if file.startswith(("spin", "sat")) or file == "maxcut/G11":
            assert problem.target == maximum


@pytest.mark.parametrize("file", ["qubo/bqp50.txt#1", "qubo/bqp50.txt#10"])
def test_integer_programming_finds_the_published_qubo_optima(reference, optima, file):
    problem = make_problem(str(reference / "instances" / file))
    eye, edges = np.eye(problem.n), np.array(problem.graph.edges)
    first, second, linear = eye[edges[:, 0]], eye[edges[:, 1]], problem(eye)
    paired = problem(first + second) - linear[edges].sum(axis=1)
    products = np.eye(len(edges))  # y ≤ x_i, y ≤ x_j, y ≥ x_i + x_j - 1
    rows = np.block([[-first, products], [-second, products], [first + second, -products]])
    limits = optimize.LinearConstraint(sparse.csr_array(rows), ub=np.repeat([0, 0, 1], len(edges)))
    whole = np.arange(rows.shape[1]) < problem.n
    best = optimize.milp(
        -np.r_[linear, paired], integrality=whole, bounds=(0, 1), constraints=limits
    )
    assert problem(best.x[: problem.n].round()) == optima[file][1]


def test_a_sparse_qubo_file_is_negated(reference, optima):
    solution = (
        "01101111011111010110100111111111100101000001110110"
        "10111111000100100101100001101011010010000111101001"
    )
    problem = read_problem(reference / "instances" / "qubo" / "bqp100-1.sparse")
    assert problem([int(bit) for bit in solution]) == optima["qubo/bqp100-1.sparse"][1]
