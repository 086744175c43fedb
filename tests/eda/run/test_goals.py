"""Several goals, and limits on outcomes."""

import json
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.optimize import LinearConstraint

import eda
from eda.algorithms.names import ALGORITHMS

SAMPLES = Path(__file__).parents[1] / "samples"
GOALS = {"cost": "min", "life": "max"}
SPACE = {"metal": ["tin", "steel", "lead"], "layers": range(1, 13), "coat": [False, True]}
PRICES, LIVES = {"tin": 1.0, "steel": 2.3, "lead": 2.9}, {"tin": 1.0, "steel": 3.1, "lead": 1.5}


def plate(x):
    cost = PRICES[x["metal"]] * x["layers"] + 1.7 * x["coat"]
    life = LIVES[x["metal"]] * x["layers"] ** 0.5 * (1 + 0.3 * x["coat"])
    return {"cost": cost, "life": life, "weight": 2 * x["layers"], "note": x["metal"].upper()}


def ones(x):
    return {"cost": float(x @ np.arange(1, len(x) + 1)), "life": float(x.sum())}


def true_front(rows):
    pairs = {(row["cost"], row["life"]) for row in rows}
    return sorted(
        a for a in pairs if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in pairs)
    )


def pairs(table):
    return list(zip(table["cost"], table["life"], strict=True))


EVERY = [plate(dict(zip(SPACE, row, strict=True))) for row in product(*SPACE.values())]


def test_the_front_is_found_and_other_outcomes_are_kept():
    result = eda.optimize(plate, SPACE, GOALS, budget=45, seed=0)
    assert pairs(result.front) == true_front(EVERY)
    assert list(result.evaluations) == list(result.front) == [*SPACE, *EVERY[0]]
    assert result.evaluations["note"].tolist() == [m.upper() for m in result.evaluations["metal"]]
    assert (result.fun, result.x) == (1.0, {"metal": "tin", "layers": 1, "coat": False})
    assert pairs(pickle.loads(pickle.dumps(result)).front) == pairs(result.front)


def test_a_concave_front_is_filled():
    def f(x):
        return {"a": x["t"] / 9 - x["off"], "b": (1 - x["t"] / 9) ** 2 - x["off"] - x["more"] / 7}

    space = {"t": range(10), "off": range(8), "more": range(8)}
    front = eda.optimize(f, space, {"a": "max", "b": "max"}, budget=45, seed=1).front
    assert front["t"].tolist() == list(range(9, -1, -1))
    assert not front[["off", "more"]].to_numpy().any()


@pytest.mark.parametrize("factor", [2.0**-200, 1e3])
def test_units_and_directions_do_not_matter(factor):
    def other(x):
        return {"cost": ones(x)["cost"] * factor, "life": -np.sin(x @ np.arange(12))}

    def usual(x):
        return ones(x) | {"life": np.sin(x @ np.arange(12))}

    a = eda.optimize(usual, 12, GOALS, budget=20, seed=0).evaluations
    b = eda.optimize(other, 12, {"cost": "min", "life": "min"}, budget=20, seed=0).evaluations
    assert a.iloc[:, :12].equals(b.iloc[:, :12])


@pytest.mark.parametrize("algorithm", ["auto", "trust-region"])
def test_near_misses_lead_to_a_limit_that_chance_never_meets(algorithm):
    limits = {"life": (22, None)}  # 301 of 17 million points
    result = eda.optimize(ones, 24, {"cost": "min"}, limits, budget=50, seed=0, algorithm=algorithm)
    assert result.x.sum() == 22
    assert result.fun <= 1.02 * sum(range(23))
    assert result.failures == 0
    assert result.history[0] == np.inf


def test_a_run_that_meets_no_limit_says_so():
    with pytest.warns(UserWarning, match="No point met the limits.*nearest had weight 2"):
        result = eda.optimize(plate, SPACE, GOALS, {"weight": (None, 1)}, budget=20, seed=0)
    assert (result.x, result.fun, result.success) == (None, np.inf, False)
    assert result.front.empty
    assert result.to_dict()["front"] == []
    assert "None within" in result.plot_front(Figure().subplots()).get_title()


def test_a_point_outside_the_limits_reaches_no_target():
    result = eda.optimize(plate, SPACE, {"cost": "min"}, {"life": (5, 6)}, target=9, seed=0)
    assert result.reason == "target"
    assert 5 <= plate(result.x)["life"] <= 6


@pytest.mark.parametrize("name", sorted(ALGORITHMS.keys() - {"auto", "trust-region", "is-deum"}))
def test_other_algorithms_refuse_before_an_evaluation(name):
    options = {"factors": [(0, 1), (2, 3)]} if name == "fda" else None
    with pytest.raises(ValueError, match="cannot pursue several goals"):
        eda.optimize(pytest.fail, 4, GOALS, algorithm=name, options=options)
    with pytest.raises(ValueError, match="cannot keep limits"):
        eda.make_optimizer(name, 4, options, goals={"a": "min"}, limits={"b": (0, 1)})


@pytest.mark.parametrize("algorithm", ["auto", "umda"])
def test_one_goal_is_the_plain_run(algorithm):
    given = {"budget": 120, "seed": 3, "algorithm": algorithm}
    given["options"] = {"population": 20} if algorithm == "umda" else None
    named = eda.optimize(ones, 10, {"cost": "min"}, **given)
    plain = eda.minimize(lambda x: ones(x)["cost"], 10, **given)
    assert named.evaluations["cost"].tolist() == plain.evaluations["value"].tolist()
    assert named.front["cost"].tolist() == [plain.fun]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"goals": {}}, "goals must name"),
        ({"goals": {"cost": "low"}}, "'min' or 'max'"),
        ({"goals": GOALS, "limits": {"cost": 3}}, r"\(least, most\)"),
        ({"goals": GOALS, "limits": {"cost": (3, 2)}}, "no value meets"),
        ({"goals": GOALS, "target": 1}, "target is for one goal"),
    ],
)
def test_bad_goals_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        eda.optimize(pytest.fail, SPACE, **given)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (1.0, "must be a dict"),
        ({"cost": 1, "Life": 2}, "no outcome 'life'; the outcomes are 'cost', 'Life'"),
        ({"cost": 1, "life": "2"}, "not a real number"),
        ({"cost": 1, "life": np.inf}, "inf"),
    ],
)
def test_bad_outcomes_are_failures(answer, message):
    with pytest.raises(eda.EvaluationError, match=message):
        eda.optimize(lambda x: answer, SPACE, GOALS)


def test_constraints_fixed_bits_failures_and_a_graph_combine():
    result = eda.optimize(
        lambda x: None if x[1] and x[2] else ones(x),
        10,
        GOALS,
        {"cost": (None, 20)},
        constraints=LinearConstraint(np.ones(10), 2, 8),
        fixed={0: 1},
        graph=[(1, 2), (3, 4)],
        on_error="infeasible",
        budget=50,
        seed=0,
    )
    assert pairs(result.front) == [(3, 2), (7, 3), (12, 4), (18, 5)]
    assert result.evaluations["cost"].isna().sum() == result.failures > 0


def test_workers_and_vectorised_calls_give_the_same_run():
    from joblib import parallel_config

    given = {"goals": GOALS, "budget": 20, "seed": 0, "options": {"parallel": 4}}
    alone = eda.optimize(plate, SPACE, **given).evaluations
    with parallel_config("threading"):
        assert eda.optimize(plate, SPACE, n_jobs=2, **given).evaluations.equals(alone)
    for form in list, pd.DataFrame, lambda rows: pd.DataFrame(rows).to_dict("list"):
        f = lambda X, form=form: form([plate(x) for x in X])  # noqa: E731
        assert eda.optimize(f, SPACE, vectorized=True, **given).evaluations.equals(alone)


def test_reals_and_candidates():
    def f(x):
        return {"cost": x["a"] + x["b"], "life": x["a"] - x["b"]}

    space = {"a": eda.Real(0, 1), "b": eda.Real(0, 1)}
    best = eda.optimize(f, space, {"cost": "min"}, {"life": (0.5, None)}, budget=30, seed=0)
    assert 0.5 <= best.fun < 0.52
    rows = pd.DataFrame(np.random.default_rng(0).random((25, 2)), columns=["a", "b"])
    result = eda.optimize(f, rows, GOALS, budget=99, seed=0)
    assert (result.reason, result.nfev) == ("exhausted", 25)
    assert pairs(result.front) == true_front(map(f, rows.to_dict("records")))


def test_ask_and_tell():
    optimizer = eda.Auto(SPACE, goals=GOALS, limits={"weight": (None, 8)}, seed=0)
    for _ in range(4):
        points = optimizer.ask(4, ahead=True) + optimizer.ask(4, ahead=True)
        for x in reversed(points):
            optimizer.tell(x, plate(x))
    assert pairs(optimizer.front) == true_front(row for row in EVERY if row["weight"] <= 8)
    best = optimizer.best_x
    optimizer.tell(best, plate(best) | {"weight": 100})
    assert optimizer.best_x != best
    with pytest.raises(ValueError, match="must be a dict"):
        optimizer.tell(best, 1.0)


def test_noise_in_a_limited_outcome_is_noticed_and_kept_clear_of():
    rng = np.random.default_rng(0)

    def f(x):
        return ones(x) | {"life": x.sum() + rng.normal(0, 0.4)}

    result = eda.optimize(f, 10, {"cost": "min"}, {"life": (4.5, None)}, budget=80, seed=0)
    assert "noisy" in result.message
    assert result.x.sum() >= 5
    assert result.fun == result.front["cost"][0] <= 21


def test_a_checkpoint_resumes_and_starts_other_runs(tmp_path):
    given = {"goals": GOALS, "budget": 24, "seed": 0, "checkpoint": tmp_path / "run"}
    whole = eda.optimize(plate, SPACE, **given | {"checkpoint": None})
    eda.optimize(plate, SPACE, callback=lambda state: state.nfev == 13, **given)
    assert eda.optimize(plate, SPACE, **given).evaluations.equals(whole.evaluations)
    points, outcomes = eda.read_checkpoint(tmp_path / "run")
    assert outcomes == [plate(x) for x in points]
    with pytest.raises(ValueError, match="its goals are"):
        eda.optimize(plate, SPACE, **given | {"goals": {"cost": "min"}})
    with pytest.raises(ValueError, match="no outcome 'size'"):
        eda.optimize(plate, SPACE, limits={"size": (0, 1)}, **given)
    with pytest.warns(UserWarning, match="taken over"):
        light = eda.optimize(plate, SPACE, limits={"weight": (0, 8)}, **given)
    assert pairs(light.front) == true_front(row for row in outcomes if row["weight"] <= 8)
    for earlier in {"start": tmp_path / "run"}, {"x0": points, "y0": whole.evaluations}:
        longest = eda.optimize(plate, SPACE, {"life": "max"}, budget=1, **earlier)
        assert longest.fun >= whole.front["life"].max()


def test_a_change_in_a_second_goal_is_noticed(tmp_path):
    def scaled(factor):
        return lambda x: ones(x) | {"life": factor * (1 + x.sum())}

    eda.optimize(scaled(1), 6, GOALS, budget=6, checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match="it has the life"):
        eda.optimize(scaled(2), 6, GOALS, budget=6, checkpoint=tmp_path / "run")


@pytest.mark.filterwarnings("ignore:.*taken over")
def test_the_stored_samples_resume_and_open(tmp_path):
    (path := tmp_path / "run").write_bytes((SAMPLES / "checkpoint-v3.jsonl").read_bytes())
    given = {"budget": 10, "checkpoint": path, "objective_id": "plate"}
    result = eda.optimize(pytest.fail, SPACE, GOALS, {"weight": (None, 16)}, **given).to_dict()
    stored = json.loads((SAMPLES / "result-v2.json").read_text())
    for field in "format", "version", "x", "fun", "goals", "limits", "front":
        assert result[field] == stored[field]


@pytest.mark.parametrize("goals", [{"cost": "min"}, GOALS, GOALS | {"weight": "min"}])
def test_the_plot_shows_the_front(goals):
    result = eda.optimize(plate, SPACE, goals, {"life": (2, None)}, budget=12, seed=0)
    lines = result.plot_front(Figure().subplots()).lines
    if len(goals) == 3:
        assert len(lines) == len(result.front)
    else:
        (front,) = (line for line in lines if line.get_label() in ("front", "best"))
        assert sorted(front.get_xydata().ravel()) == sorted(np.ravel(pairs(result.front)))
