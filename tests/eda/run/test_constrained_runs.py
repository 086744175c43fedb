"""`maximize` with constraints and named variables, and the table of all evaluations."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.optimize import LinearConstraint

import eda
from tests.eda.runs import WEIGHTS, Counted, Mutator, N, essence, weighted

FOUR = LinearConstraint(np.ones(N), 4, 4)
VARIABLES = {"metal": ["steel", "tin", "lead"], "layers": range(1, 9), "heated": [False, True]}
BEST = {"metal": "tin", "layers": 6, "heated": True}
SWITCHES = {f"s{i}": ["off", "on"] for i in range(8)}


def cost(design):
    return len(design["metal"]) + (design["layers"] - 6) ** 2 - design["heated"] / 2


def ones(*positions):
    return np.isin(np.arange(N), positions).astype(int)


class Designs(list):
    """`cost`, which notes what it is given."""

    def __call__(self, design):
        self.append(dict(design))
        return cost(design)


def rows(result):
    return result.evaluations.drop(columns="value").to_dict("records")


@pytest.mark.parametrize("algorithm", ["auto", "gomea", "deum-lda", "is-deum", Mutator(seed=0)])
def test_constraints_hold_together_with_fixed_bits(algorithm):
    f, options = Counted(), {"rows": 3} if algorithm == "is-deum" else None
    settings = {"constraints": [FOUR, lambda x: x[10] <= x[1]], "fixed": {0: 1, 11: 0}}
    result = eda.maximize(f, N, algorithm, options, budget=300, seed=0, noisy=False, **settings)
    assert all(sum(x) == 4 and x[10] <= x[1] and x[0] > x[11] for x in f.points)
    assert len(set(map(tuple, f.points))) == len(f.points) == 92
    assert (result.x.tolist(), result.reason) == (ones(0, 7, 8, 9).tolist(), "exhausted")


def test_an_instance_keeps_its_own_constraints_beside_the_runs():
    optimizer = eda.make_optimizer("pbil", N, seed=0, constraints=FOUR)
    optimizer.tell(ones(8, 9, 10, 11), 42)
    result = eda.maximize(weighted, N, optimizer, budget=500, constraints=lambda x: not x[11])
    assert result.x.tolist() == ones(7, 8, 9, 10).tolist()


def test_impossible_constraints_are_refused_before_any_evaluation():
    f = Counted()
    with pytest.raises(ValueError, match="no point satisfies"):
        eda.maximize(f, N, constraints=FOUR, fixed=dict.fromkeys(range(5), 1))
    assert not f.points


@pytest.mark.parametrize("y0", [None, [99, 10]])
def test_earlier_points_that_break_a_constraint_are_left_out(y0):
    f, x0 = Counted(), [np.ones(N), ones(0, 1, 2, 3)]
    with pytest.warns(UserWarning, match="1 points of x0 break a constraint"):
        result = eda.maximize(f, N, budget=4, seed=0, constraints=FOUR, x0=x0, y0=y0)
    assert {sum(x) for x in f.points} == {4} and result.fun < 99
    assert (x0[1].tolist() in f.points) == (y0 is None)


def test_x0_opens_a_region_that_sampling_cannot_find():
    centre = np.arange(60) % 2
    near = {"constraints": lambda x: (x != centre).sum() < 3, "x0": centre}
    assert eda.maximize(np.sum, 60, budget=60, seed=0, **near).fun == 32


@pytest.mark.parametrize("source", ["checkpoint", "start"])
@pytest.mark.filterwarnings("ignore:The budget ended")
def test_a_record_of_looser_constraints_is_noticed_and_its_rechecks_keep_the_new(source, tmp_path):
    path = tmp_path / "run"
    eda.maximize(weighted, N, "umda", budget=80, seed=0, checkpoint=path, objective_id="loose")
    f, few = Counted(), LinearConstraint(np.ones(N), ub=5)
    with pytest.warns(UserWarning, match="constraint"):
        result = eda.maximize(f, N, "umda", budget=100, seed=0, constraints=few, **{source: path})
    assert len(f.points) == (23 if source == "checkpoint" else 103)
    assert max(map(sum, f.points)) <= 5 >= result.x.sum()


def test_a_constrained_run_is_the_same_resumed_and_with_workers(tmp_path):
    def run(budget, **settings):
        rules = [FOUR, lambda x: x[0] <= x[1]]
        return eda.maximize(
            weighted, N, "pbil", None, budget, seed=0, constraints=rules, **settings
        )

    run(70, checkpoint=tmp_path / "run")
    resumed, plain = run(150, checkpoint=tmp_path / "run", n_jobs=2), run(150)
    assert essence(resumed) == essence(plain)
    assert resumed.evaluations.equals(pickle.loads(pickle.dumps(plain)).evaluations)


def test_a_predicate_that_raises_loses_no_evaluation():
    f = Counted()
    with pytest.raises(ZeroDivisionError) as caught:
        eda.maximize(f, N, "gomea", seed=0, constraints=lambda x: 1 / (len(f.points) < 9) > 0)
    assert len(caught.value.result.evaluations) == 9


def test_everything_speaks_in_dicts_and_no_design_is_paid_for_twice():
    f, states = Designs(), []
    result = eda.minimize(
        f, VARIABLES, budget=99, x0=[BEST, BEST], noisy=False, callback=states.append
    )
    assert result.x == f[0] == states[0].x == result.optimizer.best_x == BEST
    assert [type(value) for value in result.x.values()] == [str, int, bool]
    assert len(set(map(str, f))) == len(f) == result.nfev == 48
    assert rows(result) == f and result.evaluations["value"].tolist() == list(map(cost, f))
    assert json.loads(json.dumps(result.to_dict()))["x"] == BEST


def test_named_variables_can_be_fixed_constrained_and_vectorised():
    rules = [LinearConstraint([0, 1, 3], ub=7), lambda design: design["layers"] != 4]
    settings = {"vectorized": True, "constraints": rules, "fixed": {"heated": True}}
    result = eda.minimize(
        lambda X: [cost(x) for x in X], VARIABLES, budget=99, noisy=False, **settings
    )
    assert (result.x, result.nfev) == (BEST | {"layers": 3}, 9)


def test_one_runs_table_starts_another():
    table, f = eda.minimize(cost, VARIABLES, budget=20, seed=0, noisy=False).evaluations, Designs()
    eda.minimize(f, VARIABLES, budget=99, x0=table, y0=table["value"], noisy=False)
    assert len(f) == 28 and not any(x in f for x in table.iloc[:, :3].to_dict("records"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"x0": {"metal": "tin"}}, "no value for 'layers'"),
        ({"x0": BEST | {"metal": "gold"}}, "'metal' cannot be 'gold'"),
        ({"x0": [0, 1, 1]}, "a point is a dict"),
        ({"fixed": {"colour": 1}}, "no variable 'colour'"),
        ({"algorithm": eda.GOMEA({"k": range(64)})}, "other variables"),
    ],
)
def test_points_and_optimisers_of_another_space_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        eda.minimize(cost, VARIABLES, **settings)


def test_a_failure_names_its_design():
    with pytest.raises(eda.EvaluationError, match='"metal": "tin"') as caught:
        eda.minimize(lambda x: 1 / 0, VARIABLES, x0=BEST)
    assert caught.value.x == BEST and rows(caught.value.result) == [BEST]


def test_a_named_run_resumes_with_workers_and_its_checkpoint_reads_as_dicts(tmp_path):
    variables, path = VARIABLES | {"shape": [(1, 2), np.eye(2), len]}, tmp_path / "run"
    eda.minimize(cost, variables, "gomea", budget=15, seed=0, checkpoint=path)
    resumed = eda.minimize(cost, variables, "gomea", budget=30, checkpoint=path, n_jobs=2)
    plain = eda.minimize(cost, variables, "gomea", budget=30, seed=0)
    assert str(rows(resumed)) == str(rows(plain))
    designs, values = eda.read_checkpoint(path)
    assert values.tolist() == list(map(cost, designs))
    assert eda.minimize(cost, variables, budget=999, x0=designs, y0=values).nfev == 144 - 30 + 2


@pytest.mark.parametrize(
    ("n", "fixed", "message"),
    [
        (VARIABLES | {"metal": ["tin", "steel", "lead"]}, None, "'metal' takes"),
        (VARIABLES | {"layers": range(2, 10)}, None, "'layers' takes"),
        (VARIABLES | {"heated": [0, 1]}, None, "'heated' takes"),
        (VARIABLES, {"heated": True}, "'heated' takes"),
        (dict(reversed(VARIABLES.items())), None, "its variables are"),
        (6, None, "named variables"),
    ],
)
def test_a_checkpoint_of_another_space_is_refused_and_left_alone(n, fixed, message, tmp_path):
    eda.minimize(cost, VARIABLES, budget=4, checkpoint=tmp_path / "run")
    before = (tmp_path / "run").read_bytes()
    with pytest.raises(ValueError, match=message):
        eda.minimize(cost, n, fixed=fixed, checkpoint=tmp_path / "run")
    assert (tmp_path / "run").read_bytes() == before


def test_the_stored_sample_of_a_named_checkpoint_reads_and_resumes(tmp_path):
    sample, path = (
        Path(__file__).parents[1] / "samples" / "checkpoint-v2-named.jsonl",
        tmp_path / "run",
    )
    designs, values = eda.read_checkpoint(sample)
    assert values.tolist() == list(map(cost, designs)) and len(designs) == 6
    path.write_bytes(sample.read_bytes())
    settings = {"x0": designs, "checkpoint": path, "objective_id": "cost"}
    eda.minimize(f := Designs(), VARIABLES, "gomea", budget=8, **settings)
    assert len(f) == 2 and not any(design in designs for design in f)


def test_a_run_starts_from_the_designs_that_a_changed_space_still_has(tmp_path):
    eda.minimize(cost, VARIABLES, budget=99, noisy=False, checkpoint=tmp_path / "run")
    changed = VARIABLES | {"metal": ["zinc", "tin", "steel"]}
    with pytest.warns(UserWarning, match="16 points.*left out"):
        result = eda.minimize(cost, changed, budget=99, start=tmp_path / "run", noisy=False)
    assert (result.x, result.nfev, set(result.evaluations["metal"])) == (BEST, 16, {"zinc"})


def test_the_model_and_its_plot_use_the_names():
    def f(x):
        return 3 * (x["s1"] == x["$s_$"]) + (x["s2"] == "on")

    variables = SWITCHES | {"$s_$": ["off", "on"]}
    result = eda.minimize(f, variables, budget=256, seed=0, fixed={"s0": "on"})
    assert list(result.graph) == list(variables) and list(result.graph.edges) == [("s1", "$s_$")]
    assert result.terms == pytest.approx({(): 2, ("s2",): 0.5, ("s1", "$s_$"): 1.5})
    assert result.to_dict()["graph"] == [["$s_$", "s1"]]
    ax = result.plot_interactions(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.texts] == list(variables)


def test_choices_of_several_bits_are_one_node_and_have_no_terms():
    variables = {"a": list("wxyz"), "b": list("wxyz"), "c": range(4)}
    result = eda.maximize(lambda x: (x["a"] == x["b"]) + x["c"], variables, "deum-lda", budget=64)
    assert list(result.graph) == list("abc") and result.terms is None
    assert not any(a == b for a, b in result.graph.edges)


@pytest.mark.parametrize("settings", [{}, {"vectorized": True}, {"n_jobs": 2, "target": 20}])
def test_the_table_has_every_evaluation_in_the_objectives_own_terms(settings):
    def f(x):
        return np.where(x[..., 1] & x[..., 2], np.nan, x @ WEIGHTS)

    result = eda.minimize(
        f, N, "umda", budget=90, seed=0, fixed={0: 1}, on_error="infeasible", **settings
    )
    table = result.evaluations
    assert list(table) == [f"x{i}" for i in range(N)] + ["value"] and len(table) == result.nfev
    assert np.array_equal(table["value"], f(table.iloc[:, :N].to_numpy()), equal_nan=True)
    assert table["x0"].all() and result.fun in table["value"].tolist()


def test_a_variable_may_be_called_value():
    table = eda.maximize(lambda x: -x["value"], {"value": [1, 2]}, seed=0, noisy=False).evaluations
    expected = pd.DataFrame({"value": [1, 2], "value_": [-1.0, -2.0]})
    assert table.sort_values("value", ignore_index=True).equals(expected)


def test_too_many_bits_are_refused_before_anything_of_that_size_is_built():
    with pytest.raises(ValueError, match="at most"):
        eda.maximize(np.sum, 10**12, "umda", fixed={0: 1})


def test_under_noise_repeats_and_the_recommendation_keep_the_constraints():
    rng = np.random.default_rng(0)
    f = Counted(lambda x: weighted(x) + rng.normal())
    result = eda.maximize(f, N, budget=150, seed=0, noisy=True, constraints=FOUR)
    assert {sum(x) for x in f.points} == {4} and len(set(map(tuple, f.points))) < 150
    assert result.x.sum() == 4 and weighted(result.x) >= 40


def test_effects_are_given_by_name_in_the_objectives_sign():
    def f(x):
        return 3 * (x["s1"] == "on") - 2 * (x["s2"] == "on")

    result = eda.minimize(f, SWITCHES, "trust-region", budget=40, seed=0, fixed={"s0": "on"})
    assert result.effects[["s1", "s2", "s3"]].tolist() == pytest.approx([3, -2, 0], abs=0.5)
    assert result.to_dict()["effects"]["s0"] is None


def test_few_points_of_a_large_space_are_all_tried_before_it_is_exhausted():
    weights = np.random.default_rng(0).integers(1, 3000, size=18)
    sums = np.zeros(1, dtype=int)
    for weight in weights:
        sums = np.r_[sums, sums + weight]
    rule = LinearConstraint(weights, total := sums[0x2AAAA], total)
    result = eda.maximize(
        lambda x: x @ np.arange(18),
        18,
        "umda",
        {"population": 4},
        budget=500,
        seed=0,
        constraints=rule,
    )
    assert (result.reason, result.nfev) == ("exhausted", np.count_nonzero(sums == total))


def test_a_search_that_finds_no_more_points_does_not_claim_that_there_are_none(monkeypatch):
    monkeypatch.setattr("eda.space.levels.LARGEST_DRAW", 64)
    island = np.arange(18) % 2
    rule = {"constraints": lambda x: x.sum() <= 1 or (x == island).all()}
    result = eda.maximize(np.sum, 18, budget=500, seed=0, noisy=False, **rule)
    assert (result.reason, result.nfev) == ("stall", 19) and "there may be" in result.message
