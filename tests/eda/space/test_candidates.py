import numpy as np
import pandas as pd
import pytest

import eda


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "id": range(30),
            "metal": rng.choice(np.array(["tin", "lead", None]), 30),
            "heat": np.where(rng.random(30) < 0.2, np.nan, rng.normal(size=30)),
            "wet": rng.random(30) < 0.5,
            "count": pd.array([1, None, 3] * 10, dtype="Int64"),
            "shape": [[1, 2], [3]] * 15,
            "site": "here",
        }
    )
    return pd.concat([rows, rows[:7]])


def cost(row):
    return abs(row["id"] - 11)


@pytest.mark.parametrize("algorithm", ["auto", "trust-region"])
def test_each_row_is_tried_once_with_its_own_types(table, algorithm):
    seen = []
    result = eda.minimize(lambda row: seen.append(row) or cost(row), table, algorithm, budget=99)
    assert (result.reason, result.nfev, result.x["id"]) == ("exhausted", 30, 11)
    expected = table[:30].astype(object).itertuples(index=False)
    seen.sort(key=lambda row: row["id"])
    assert [repr(tuple(row.values())) for row in seen] == [repr(tuple(row)) for row in expected]


def test_constraints_and_fixed_values_leave_exactly_their_rows(table):
    result = eda.minimize(
        cost, table, budget=99, fixed={"wet": True}, constraints=lambda row: row["id"] > 4
    )
    assert result.reason == "exhausted"
    assert sorted(result.evaluations["id"]) == sorted(set(table.query("wet and id > 4")["id"]))
    with pytest.raises(ValueError, match="none of the 30 candidates"):
        eda.minimize(cost, table, constraints=lambda row: False)


def test_ask_and_tell_go_through_the_rows_and_refuse_others(table):
    optimizer, asked = eda.Auto(table, seed=0), []
    optimizer.tell(table[:3], [0, 1, 2])
    while rows := optimizer.ask(4):
        asked += [row["id"] for row in rows]
        optimizer.tell(rows, list(map(cost, rows)))
    assert sorted(asked) == list(range(3, 30))
    with pytest.raises(ValueError, match="no row of the candidates"):
        optimizer.tell(table[:1].assign(id=1), [0])


@pytest.mark.filterwarnings("ignore:.*taken over")
def test_a_checkpoint_resumes_whatever_the_order_of_the_rows(table, tmp_path):
    eda.minimize(cost, table, budget=12, seed=0, checkpoint=tmp_path / "run")
    result = eda.minimize(cost, table[::-1], budget=99, seed=0, checkpoint=tmp_path / "run")
    assert sorted(result.evaluations["id"]) == list(range(30))
    assert eda.minimize(cost, table, budget=99, start=tmp_path / "run").nfev == 0


def test_a_long_list_is_searched_by_its_numbers():
    table = pd.DataFrame(np.random.default_rng(0).random((5000, 3)), columns=list("abc"))
    costs = ((table - 0.3) ** 2).sum(axis=1)
    result = eda.minimize(
        lambda x: sum((v - 0.3) ** 2 for v in x.values()), table, budget=35, seed=0
    )
    assert result.fun <= costs.nsmallest(5).max() + 1e-12


def test_a_column_of_names_does_not_blur_the_numbers():
    table = pd.DataFrame({"name": [f"m{k}" for k in range(900)], "size": np.arange(900) * 7 % 900})
    result = eda.minimize(lambda x: (x["size"] - 300) ** 2, table, budget=25, seed=0)
    assert result.fun <= 1 and np.isnan(result.effects["name"])


def test_bad_tables_and_algorithms_over_bits_are_refused(table):
    bad = {"empty": table[:0], "two columns": table[["id", "id"]], "text": pd.DataFrame(np.eye(2))}
    for cause, given in bad.items():
        with pytest.raises(ValueError, match=cause):
            eda.minimize(cost, given)
    with pytest.raises(ValueError, match="GOMEA cannot search a table of candidates"):
        eda.minimize(cost, table, "gomea")
