import bz2
import csv
import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, sparse

from eda.problems import make_problem, read_problem
from tests.eda.problems.test_problems import all_points

DATA = Path(__file__).parents[1] / "samples"

# name, content, the values at 000, 110 and 101
FILES = [
    ("glass.txt", "-2 110\n2\n0 1 1\n1 2 -1\n", [0, 2, 0]),
    ("a.cnf", "c note\np cnf 3  2\n 1 -2\n3 0\n-1 2 0\n%\n0\n\n", [2, 2, 1]),
    ("cut.txt", "3 2\n1 2 4\n3 2 -1.5\n", [0, -1.5, 2.5]),
    ("G0", "1 2 4\n3 2 -1.5\n", [0, -1.5, 2.5]),
    ("bqp.txt", " 1 \n 3 3 \n 1 1 5 \n 1 2 -1\n 3 3 2", [0, 3, 7]),
    ("bqp.sparse", "3 3\n1 1 5\n1 2 -1\n3 3 2\n", [0, -3, -7]),
    ("open.cnf", "p cnf 3 2\n1 -2 3 0\n-1 2", [2, 2, 1]),
    ("old.txt", "p wcnf 3 3 9\n9 1 0\n2 -2 0\n3 -1 -3 0\n", [-6, -2, -3]),
    ("no-top.cnf", "p wcnf 3 3\n9 1 0\n2 -2 0\n3 -1 -3\n", [-9, -2, -3]),
    ("new.txt", "c note\n2 -2 0\nh 1 0\n3 -1 -3 0\n", [-6, -2, -3]),
    ("units.wcnf", "4 1 0\n2 3 0\n", [-6, -2, 0]),
    ("q.txt", "p qubo 0 3 2 1\n0 0 5\n2 2 2\nc couplers\n0 1 -1\n", [0, -4, -7]),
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
        ("a.cnf", "p cnf 2 3\n1 0\n2 -1\n", "line 3: only 2 of the 3 clauses"),
        ("a.cnf", "p cnf 10000000 1\n1 0\n", "line 1: .*from 1 to 100000, not"),
        ("a.txt", "p cfn 2 1\n1 2 0\n", "line 1: expected the header .*not 'p cfn'"),
        ("a.wcnf", "h 1 2\n3 1 0\n", "line 1: .*does not end with 0"),
        ("a.wcnf", "h 1 2 0\n3", "line 2: .*after a clause's weight"),
        ("a.wcnf", "1 2 0\n-1 2 0\n", "line 2: .*weight of at least 0"),
        ("a.wcnf", "h 99999999 0\n", "line 1: a literal"),
        ("units.txt", "4 1 0\n2 3 0\n", "line 1: .*clauses without a header"),
        ("q.qubo", "p qubo 0 2 2 1\n0 0 1\n0 1 1\n", "line 2: only 1 of the 2 nodes"),
        ("q.qubo", "p qubo 0 2 0 1\n1 2 1\n", "line 2: .*from 0 to 1, not 2"),
        ("a.cnf", "p cnf 2 1\n1 0\n2 0\n", "line 3: more than the 1 clauses"),
        ("cut.txt", "3 2\n1 2 1,5\n2 3 1\n", "line 2: '1,5' is not a finite number"),
        ("cut.txt", "3 2\n1 2 1\n2 3 nan\n", "line 3: 'nan'"),
        ("cut.txt", "3 2\n1 2 1\n2 3\n", "line 3: expected 'i j weight'"),
        ("cut.txt", "3 2\n0 1 1\n1 2 1\n", "line 2: .*from 1 to 3, not 0"),
        ("cut.txt", "3 1\n2 2 1\n", "line 2: .*itself"),
        ("q.sparse", "2 3\n1 2 1\n2 1 1\n1 1 1\n", "line 3: a second entry"),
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


@pytest.mark.parametrize(
    ("name", "settings", "format", "best"),
    [
        ("small.wcnf", {}, "wcnf", 2),
        ("small.qubo", {}, "qbsolv", -12),
        ("small.qubo", {"format": "qubo", "goal": "minimize"}, "qbsolv", -12),
        ("mqlib_qubo.txt", {"format": "mqlib-qubo"}, "mqlib-qubo", 123),
        ("mqlib_qubo.txt", {"format": "qubo", "goal": "maximize"}, "qubo", 123),
    ],
)
def test_the_best_point_has_the_files_own_optimum(name, settings, format, best):
    problem = read_problem(DATA / name, **settings)
    assert problem.format == format
    assert problem.goal.sign * problem(all_points(problem.n)).max() == best


@pytest.mark.parametrize("seed", range(5))
def test_both_wcnf_forms_cost_the_broken_clauses_and_rank_hard_ones_first(tmp_path, seed):
    rng, X = np.random.default_rng(seed), all_points(6)
    clauses = [rng.integers(1, 7, k) * rng.choice([-1, 1], k) for k in rng.integers(1, 4, 12)]
    clauses[0], weights = np.array([6, -1]), rng.integers(1, 50, 9)
    broken = np.array([((X[:, abs(c) - 1] == 1) != (c > 0)).all(axis=1) for c in clauses])
    for head, hard in ("p wcnf 6 12 999\n", 999), ("", "h"):
        rows = zip([hard] * 3 + weights.tolist(), clauses, strict=True)
        text = head + "".join(f"{w} {' '.join(map(str, c))} 0\n" for w, c in rows)
        (tmp_path / "f").write_text(text)
        problem = read_problem(tmp_path / "f")
        cost = weights @ broken[3:] + (weights.sum() + 1) * broken[:3].sum(axis=0)
        assert np.array_equal(-problem(X), cost)
        (rule,) = problem.constraints
        assert np.array_equal(rule.lb[:, None] > rule.A @ X.T, broken[:3])


def test_a_qubo_that_does_not_state_its_goal_is_not_guessed_at():
    with pytest.raises(ValueError, match=r"line 3: .*qubo with its goal .* mqlib-qubo to max"):
        read_problem(DATA / "mqlib_qubo.txt")
    with pytest.raises(ValueError, match=r"does not state its goal: .*maximize .* or minimize"):
        read_problem(DATA / "mqlib_qubo.txt", "qubo")
    assert read_problem(DATA / "mqlib_qubo.txt", "qubo", goal="minimize").goal.sign == -1


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        ("a.qubo", ""),
        ("UBQP_3.txt", ""),
        ("a.sparse", ""),
        ("a", "# max x'Qx\n"),
        ("a", "c minimise x^{T} Q x\n"),
        ("a", "# Quadratic unconstrained binary optimisation\n"),
    ],
)
def test_a_file_that_may_be_a_graph_or_a_qubo_needs_its_format(tmp_path, name, comment):
    (path := tmp_path / name).write_text(f"{comment}3 2\n1 2 4\n2 3 -1\n")
    with pytest.raises(ValueError, match="name the format"):
        read_problem(path)
    assert read_problem(path, "maxcut")([1, 1, 0]) == -1
    assert read_problem(path, "mqlib-qubo")([1, 1, 0]) == 8


def test_a_qubo_without_a_diagonal_is_solved_once_its_format_is_named():
    with pytest.raises(ValueError, match="name or comments say 'qubo'"):
        read_problem(DATA / "my_qubo.txt")
    assert read_problem(DATA / "my_qubo.txt", "mqlib-qubo").optimum == 94


FOREIGN = [
    ("DIMACS graph", (DATA / "small.clq").read_text()),
    ("DIMACS graph", "p col 2 1\ne 1 2\n"),
    ("paths or flows", "p sp 2 1\na 1 2 7\n"),
    ("QDIMACS", "p cnf 2 1\na 1 0\ne 2 0\n1 2 0\n"),
    ("XOR", "p cnf 2 1\nx1 -2 0\n"),
    ("Matrix Market", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n"),
    ("dimod", "# vartype=SPIN\n1 2 1.5\n2 3 1\n"),
    ("OPB", "* #variable= 2 #constraint= 1\nmin: +1 x1 -2 x2 ;\n"),
    ("OPB", "+1 x1 +2 ~x2 >= 1 ;\n"),
    (r"\(LP", "\\ a model\nMaximize\n obj: x + 2 y\nSubject To\n c1: x + y <= 1\nEnd\n"),
    (r"\(LP", "max: 3x + 2y;\nc1: x + y <= 4;\n"),
    ("MPS", "NAME a\nOBJSENSE\n MAX\nROWS\n N obj\nCOLUMNS\n x obj 1\nENDATA\n"),
    ("TSPLIB", "NAME: a\nTYPE: TSP\nDIMENSION: 2\nNODE_COORD_SECTION\n1 0 0\n2 3 4\nEOF\n"),
    ("QPLIB", "QPLIB_1\nQBN\nmaximize\n2 # variables\n"),
    ("UAI", "MARKOV\n2\n2 2\n1\n2 0 1\n"),
    ("GML", "graph [\n node [ id 1 ]\n]\n"),
    ("JSON", '{"linear": [1, 2]}'),
    ("multidimensional knapsack", (DATA / "knapsacks.txt").read_text()),
    ("multidimensional knapsack", "2\n2 1 0\n5 6\n1 2\n2\n1 1 0\n4\n3\n3\n"),
    ("knapsack's list", "3 10\n5 4\n6 5\n7 6\n"),
    ("set covering", "2 4\n1 1 2 3\n2\n1 2\n3\n2 3 4\n"),
    ("QAPLIB", "4\n" + "0 1 2 3\n" * 8),
    ("full matrix", "4\n" + "0 1 -2 3\n" * 4),
    ("full matrix", "0,1,-2,3,0\n" * 5),
    ("without weights", "4 3\n1 2\n2 3\n3 4\n"),
    ("METIS", "4 3\n2 3 4\n1\n1\n1\n"),
]


@pytest.mark.parametrize(("what", "content"), FOREIGN, ids=[what for what, _ in FOREIGN])
def test_another_format_is_refused_as_what_it_is(tmp_path, what, content):
    for encoding, newline in ("utf-8", "\n"), ("utf-16", "\r\n"):
        (tmp_path / "f").write_text(content, encoding, newline=newline)
        with pytest.raises(ValueError, match=f"it is .*{what}"):
            read_problem(tmp_path / "f")


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_compressed_file_is_called_so(tmp_path, module):
    (tmp_path / "f").write_bytes(module.compress(b"p cnf 1 1\n1 0\n"))
    with pytest.raises(ValueError, match="compressed; unpack"):
        read_problem(tmp_path / "f")


def test_large_weights_are_exact_or_refused(tmp_path):
    def wcnf(top, first, second):
        (tmp_path / "f").write_text(f"p wcnf 2 3 {top}\n{top} 1 2 0\n{first} -1 0\n{second} -2 0\n")
        return read_problem(tmp_path / "f")

    problem = wcnf(2**63 - 1, 2**52, 2**52 - 1)
    values = problem([[0, 1], [1, 0], [1, 1], [0, 0]]).tolist()
    assert values == [1 - 2**52, -(2**52), 1 - 2**53, -(2**53)]
    for weights in (2**63, 2**63 - 1, 1), (2**60, 2**52, 2**52):  # no soft one is taken for hard
        with pytest.raises(ValueError, match=r"exact only below 2\^53"):
            wcnf(*weights)
    (tmp_path / "f").write_text(f"2 1\n1 2 {2**53 + 1}\n")
    with pytest.raises(ValueError, match=r"line 2: .*exact only below"):
        read_problem(tmp_path / "f")


@pytest.mark.parametrize(("name", "content"), [file[:2] for file in FILES if "p " in file[1]])
def test_a_header_is_never_taken_for_another_formats(tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    for format in "spin", "cnf", "wcnf", "maxcut", "qbsolv", "mqlib-qubo":
        if format != read_problem(path).format:
            with pytest.raises(ValueError, match=r"line \d: expected"):
                read_problem(path, format)


def test_a_goal_that_would_reward_broken_hard_clauses_is_refused():
    with pytest.raises(ValueError, match="would reward breaking"):
        read_problem(DATA / "small.wcnf", goal="maximize")
