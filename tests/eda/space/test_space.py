"""Codings, constraints and the ways to feasible points, against plain enumeration."""

import enum
import itertools
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import LinearConstraint, NonlinearConstraint
from scipy.stats import uniform

from eda.space.declare import as_space
from eda.space.file import parse_variables, read_variables
from eda.space.listing import Listing
from eda.space.variables import Variables

Colour = enum.Enum("Colour", "RED BLUE")
SIZES = st.lists(st.integers(2, 9), min_size=1, max_size=3)


def all_levels(space):
    return np.array(list(itertools.product(*map(range, space.levels))))


def feasible_points(space):
    levels = all_levels(space)
    return space.variables.points(levels[space.feasible(levels)])


@given(SIZES)
def test_every_code_is_a_design_and_every_design_has_one_canonical_code(sizes):
    space = as_space({f"v{i}": range(size) for i, size in enumerate(sizes)})
    levels = all_levels(space)
    assert np.array_equal(space.decode(space.encode(levels)), levels)
    codes = np.array(list(itertools.product((0, 1), repeat=space.n)))
    assert np.array_equal(np.unique(space.decode(codes), axis=0), levels)


@given(st.integers(0, 2**53 - 2))
def test_neighbouring_integers_are_one_flip_apart_in_the_widest_range(level):
    space = as_space({"k": range(2**53)})
    codes = space.encode(pair := np.array([[level], [level + 1]]))
    assert (codes[0] != codes[1]).sum() == 1
    assert np.array_equal(space.decode(codes), pair)


@pytest.mark.parametrize(
    ("values", "ordered"),
    [
        (range(3), True),
        ([16, 32, 64], True),
        (np.linspace(1, 0, 5), True),
        ([0, 1, 2, 3], False),
        ([3, 1, 20], False),
        (list("abc"), False),
    ],
)
def test_ranges_and_sorted_quantities_are_ordered_but_labels_are_not(values, ordered):
    assert as_space({"v": values}).ordered.tolist() == [ordered]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"rate": (0.0, 1.0)}, "write eda.Real"),
        ({"rate": float}, "eda.Real"),
        ({"rate": uniform(0, 1)}, "eda.Real"),
        ({"k": (1, 8)}, r"range\(1, 9\)"),
        ({"k": range(0)}, "no value"),
        ({"k": range(2**60)}, r"2\*\*53"),
        ({"m": "steel"}, "list of choices"),
        ({"m": {"a", "b"}}, "set"),
        ({"m": ["a", "b", "a"]}, "twice"),
        ({3: [0, 1]}, "string"),
        ({"m": ["a"]}, "nothing is left"),
        ({}, "empty"),
        (["a", "b"], "dict"),
    ],
)
def test_what_cannot_be_searched_gets_a_message_that_says_what_to_do(variables, message):
    with pytest.raises(ValueError, match=message):
        as_space(variables)


def test_any_object_is_a_choice_and_is_found_again_by_its_json_label():
    choices = [None, 1, True, 1.5, np.nan, (2, 3), [2, 3], np.eye(2), len, Colour.RED]
    choices += [lambda: 0, lambda: 1, {"a": 1}, object()]
    variables, levels = Variables({"v": choices}), np.arange(len(choices))[:, None]
    assert np.array_equal(variables.levels(variables.points(levels)), levels)
    stored = json.loads(json.dumps(variables.describe(), allow_nan=False))
    assert "0x" not in str(stored)
    read_back = Variables(parse_variables(stored)).points(levels)
    assert np.array_equal(np.delete(variables.levels(read_back), 5), np.delete(levels, 5))


@given(st.integers(0, 10**6))
def test_linear_constraints_on_any_numbers_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    variables = {"a": range(-4, 9, 3), "b": [False, True], "c": [0.5, 7, 2], "d": [3], "e": "xy"}
    variables["e"] = list(variables["e"])
    A = np.c_[rng.integers(-3, 4, (2, 4)), np.zeros(2)]
    lower = rng.integers(-12, 12, 2)
    upper = lower + rng.integers(0, 12, 2)
    expected = [
        dict(zip(variables, row, strict=True))
        for row in itertools.product(*variables.values())
        if ((lower <= A[:, :4] @ row[:4]) & (A[:, :4] @ row[:4] <= upper)).all()
    ]
    space = as_space(variables, LinearConstraint(A, lower, upper))
    assert feasible_points(space) == expected
    if not expected:
        with pytest.raises(ValueError, match="infeasible"):
            space.sample(1, rng)
        return
    for rows in space.sample(8, rng), space.linear.solve(rng):
        assert len(rows) and all(x in expected for x in space.variables.points(rows))
    assert len(space.unseen(100, rng, lambda codes: [False] * len(codes))) == len(expected)
    listing = Listing.of(space.linear, space.levels, space.size)
    listed = space.variables.points(listing.rows(np.arange(len(listing))))
    assert all(x in listed for x in expected)


@pytest.mark.parametrize(
    "constraints",
    [
        LinearConstraint(np.ones(5), 1, 2),
        LinearConstraint([[1] * 5, [-1] * 5], ub=[2, -1]),
        LinearConstraint(sparse.csr_matrix(np.ones((1, 5))), 0.5, 2.5, keep_feasible=True),
        (LinearConstraint(np.ones(5, dtype=bool), lb=1), LinearConstraint([0.1] * 5, ub=0.2)),
        [LinearConstraint(np.ones(5), ub=2), lambda x: x.any()],
        lambda x: np.array([1, -1]) * x.sum() <= [2, -1],
    ],
)
def test_every_form_of_a_constraint_means_the_same(constraints):
    assert sorted(feasible_points(as_space(5, constraints)).sum(axis=1)) == [1] * 5 + [2] * 10


def test_rounding_breaks_no_constraint_and_hides_no_breach():
    tenths = as_space(100, LinearConstraint(np.full(100, 0.1), 10, 10))
    assert tenths.feasible(np.ones((1, 100), dtype=np.int64)).all()
    large = LinearConstraint([[2**52, 1], [0.1, 0.2]], ub=[2**52, 0.3])
    assert feasible_points(as_space(2, large)).tolist() == [[0, 0], [0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("n", "constraints", "message"),
    [
        (50, LinearConstraint(np.full(50, 2), 7, 7), "no point satisfies"),
        (50, LinearConstraint(np.ones(50), 3, 2), "no point satisfies"),
        (50, LinearConstraint(np.zeros(50), 1, 2), "no point satisfies"),
        (8, [LinearConstraint(np.ones(8), 3), lambda x: x.sum() < 3], "all 256 are infeasible"),
        (30, lambda x: False, "x0"),
        (4, LinearConstraint(np.ones(3), 1, 2), "3 columns.*4 variables"),
        (2, LinearConstraint([1, np.nan], 1, 2), "not finite"),
        ({"m": ["a", "b"]}, LinearConstraint([1], 0, 1), "'m'.*function"),
        (4, lambda x: x.sum() - 7.5, "must return True"),
        (4, lambda x: None, "must return True"),
        (4, {"type": "ineq", "fun": sum}, "LinearConstraint"),
        (4, NonlinearConstraint(sum, 0, 1), "LinearConstraint"),
    ],
)
def test_constraints_that_are_wrong_or_impossible_get_a_clear_error(n, constraints, message):
    with pytest.raises(ValueError, match=message):
        as_space(n, constraints).anchors()


def test_the_integer_program_finds_a_point_that_repair_does_not():
    weights = 3 ** np.arange(20) + np.random.default_rng(0).integers(3**19, size=(3, 20))
    hidden = np.arange(20) % 3 == 0
    space = as_space(20, LinearConstraint(weights // 10**5, *[weights // 10**5 @ hidden] * 2))
    space.linear.repair = lambda levels, rng: levels
    assert space.anchors().tolist() == [hidden.tolist()]


ASSIGNMENT = np.vstack([np.kron(np.eye(7), np.ones(7)), np.kron(np.ones(7), np.eye(7))])


@pytest.mark.parametrize(
    ("n", "constraint", "holds"),
    [
        (49, LinearConstraint(ASSIGNMENT, 1, 1), lambda x: (ASSIGNMENT @ x == 1).all()),
        (500, LinearConstraint(np.ones(500), 5, 5), lambda x: x.sum() == 5),
        (60, None, lambda x: x.sum() == 10),
        (100, None, lambda x: x.sum() >= 97),
    ],
)
def test_rare_feasible_points_are_reached_in_variety(n, constraint, holds):
    space, rng = as_space(n, constraint or holds), np.random.default_rng(0)
    for rows in (drawn := space.sample(40, rng)), space.neighbours(drawn[0], 200, rng):
        assert all(map(holds, rows))
        assert len(np.unique(rows, axis=0)) > 20


def test_a_repair_changes_no_more_than_it_must():
    rng = np.random.default_rng(0)
    levels = rng.integers(2, size=(50, 30))
    repaired = as_space(30, LinearConstraint(np.ones(30), 12, 15)).repair(levels, rng)
    ones = levels.sum(axis=1)
    assert np.array_equal((repaired != levels).sum(axis=1), np.abs(ones - ones.clip(12, 15)))


def test_a_space_with_a_lambda_can_be_pickled():
    space = pickle.loads(pickle.dumps(as_space(2, lambda x: x[0] > x[1])))
    assert feasible_points(space).tolist() == [[1, 0]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_space_file_is_read_however_it_was_saved(tmp_path, encoding):
    text = '{"métal": ["étain", null],\r\n "k": {"min": 2, "max": 9, "step": 3}}'
    (tmp_path / "space.json").write_bytes(text.encode(encoding))
    assert read_variables(tmp_path / "space.json") == {
        "métal": ["étain", None],
        "k": range(2, 9, 3),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": [1, 2],}', "not JSON.*line 1"),
        ("", "not JSON"),
        ("[1, 2]", "an object like"),
        ('{"a": [1, 2], "a": [3, 4]}', "'a' is given 2 times"),
        ('{"a": {"min": 0, "max": 0.5, "step": 0.1}}', "list the values"),
        ('{"a": {"low": 0, "high": 5}}', '"min"'),
        ('{"a": {"min": 3, "max": 1}}', "min <= max"),
        ('{"a": "bool"}', "list of choices"),
    ],
)
def test_a_faulty_space_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "space.json").write_text(text)
    with pytest.raises(ValueError, match=f"space.json.*{message}"):
        read_variables(tmp_path / "space.json")


def test_rows_one_flip_apart_get_repairs_that_are_as_near():
    space = as_space(60, LinearConstraint(np.ones(60), 10, 10))
    rows = np.random.default_rng(0).integers(2, size=60) ^ np.eye(60, dtype=np.int64)
    settled = space.settle_alike(rows)
    assert space.feasible(settled).all() and (settled != settled[0]).sum(axis=1).max() <= 4
