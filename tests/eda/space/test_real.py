import json
import math

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import eda
from eda.space.file import parse_variables
from eda.space.real import Cells

SPACE = {"rate": eda.Real(1e-6, 1, log=True), "share": eda.Real(0, 1), "kind": ["a", "b"]}
RANGES = [(0, 1), (-5, 10), (1e9, 1e9 + 1), (-1e300, 1e300), (1e-9, 3e-9), (1e-200, 1e200), (1, 2)]


def bowl(x):
    return (math.log10(x["rate"]) + 3) ** 2 + 10 * (x["share"] - 0.3) ** 2 + (x["kind"] == "a")


@pytest.mark.parametrize(("low", "high"), RANGES)
def test_levels_and_numbers_map_to_each_other(low, high):
    rng = np.random.default_rng(0)
    for log in {False, low > 0}:
        cells = Cells(eda.Real(low, high, log))
        assert (cells[0], cells[-1]) == (low, high)
        for level in [0, 1, len(cells) - 2, len(cells) - 1, *rng.integers(len(cells), size=300)]:
            assert cells.find(cells[level]) == level


@pytest.mark.parametrize("real", [eda.Real(-3, 1000), eda.Real(1e-8, 1e4, log=True)])
def test_written_numbers_come_back_unchanged(real):
    cells, rng = Cells(real), np.random.default_rng(0)
    for digits in rng.integers(1, 8, size=500):
        number = float(f"{10 ** rng.uniform(-3, 3):.{digits}g}")
        assert cells[cells.find(number)] == number


def test_any_value_in_the_range_may_be_told():
    optimizer, point = eda.Auto(SPACE, seed=0), {"rate": 0.003, "share": 0.37, "kind": "b"}
    optimizer.tell(point, 1.0)
    assert optimizer.best_x == point
    for wrong in 1.01, math.nan, "0.3", True:
        with pytest.raises(ValueError, match=r"'share' cannot be .* it takes 0 to 1"):
            optimizer.tell(point | {"share": wrong}, 1.0)


@pytest.mark.filterwarnings("ignore:.*taken over")
def test_a_mixed_bowl_is_solved_and_its_checkpoint_resumes(tmp_path):
    whole = eda.minimize(bowl, SPACE, budget=50, seed=0)
    assert whole.fun < 0.01
    assert whole.evaluations["rate"].dtype == float
    eda.minimize(bowl, SPACE, budget=12, seed=0, checkpoint=tmp_path / "run")
    resumed = eda.minimize(bowl, SPACE, budget=20, seed=0, checkpoint=tmp_path / "run")
    points, values = eda.read_checkpoint(tmp_path / "run")
    assert points == resumed.evaluations[list(SPACE)].to_dict("records")
    assert list(map(bowl, points)) == values.tolist()


def test_a_mixture_sums_to_one_and_keeps_within_a_bound():
    space = {"a": eda.Real(0, 1), "b": eda.Real(0.01, 1, log=True), "c": eda.Real(0, 1)}
    rules = LinearConstraint([[1, 1, 1, 0], [1, 0, 0, 0.125]], [1, -np.inf], [1, 0.6])

    def f(x):
        assert x["a"] + x["b"] + x["c"] == pytest.approx(1, abs=1e-11)
        assert x["a"] + x["k"] / 8 <= 0.6
        return x["a"] - (x["b"] - 0.2) ** 2

    start = {"a": 0.3, "b": 0.3, "c": 0.4, "k": 2}
    result = eda.maximize(
        f, space | {"k": range(1, 9)}, budget=30, seed=0, constraints=rules, x0=start
    )
    assert result.evaluations.iloc[0].to_dict().items() >= start.items()
    assert result.fun > 0.465
    with pytest.raises(ValueError, match="infeasible"):
        eda.maximize(f, space, budget=5, constraints=LinearConstraint([1, 1, 1], 4, 5))


@pytest.mark.filterwarnings("ignore:Most points")
def test_a_failing_corner_is_not_tried_for_ever():
    def f(x):
        return x["a"] + x["b"] if math.hypot(x["a"], x["b"]) < 1 else math.nan

    space = dict.fromkeys("ab", eda.Real(-1, 1))
    assert eda.maximize(f, space, budget=50, seed=0, on_error="infeasible").fun > 1.3


def test_space_files_tell_reals_from_integers():
    text = '{"a": {"min": 0, "max": 1.0}, "b": {"min": 1, "max": 9, "log": true}}'
    expected = {"a": eda.Real(0, 1), "b": eda.Real(1, 9, log=True)}
    assert parse_variables(json.loads(text)) == expected


@pytest.mark.parametrize(
    "ends", [(1, 1), (2, 1), (0, math.inf), (0, math.nan), (0, 1, True), ("0", 1)]
)
def test_bad_ranges_are_refused(ends):
    with pytest.raises(ValueError, match="Real"):
        eda.Real(*ends)


def test_algorithms_over_bits_refuse():
    with pytest.raises(ValueError, match="UMDA cannot search real numbers"):
        eda.minimize(pytest.fail, SPACE, "umda", budget=5)
