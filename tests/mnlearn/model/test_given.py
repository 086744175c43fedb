"""Samples and marginals given some values, against enumeration."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnlearn import BayesianIsing, IsingModel, read_table
from mnlearn.model import exact
from tests.mnlearn.oracles import enumerate_states, random_model, small_models


def conditioned(model, values):
    bits, chances = enumerate_states(model)
    chances = chances * (bits[:, list(values)] == list(values.values())).all(axis=1)
    return bits, chances / chances.sum()


@given(small_models, st.dictionaries(st.integers(0, 6), st.integers(0, 1)))
def test_marginals_are_exact(model, values):
    values = {k: value for k, value in values.items() if k < model.n}
    bits, chances = conditioned(model, values)
    expected = np.c_[chances @ (1 - bits), chances @ bits]
    np.testing.assert_allclose(model.marginals(values)[[0, 1]], expected, atol=1e-12)
    rows = model.sample(3, given=values, seed=0)
    assert (rows[:, list(values)] == list(values.values())).all()


@pytest.mark.parametrize("sweeps", [None, 50])
def test_rows_follow_the_conditional_distribution(sweeps):
    model, values = random_model(5, 1, scale=0.5, density=1), {1: 0, 3: 1}
    rows = model.sample(20_000, sweeps, 0, given=values)
    shares = np.bincount(rows @ 2 ** np.arange(5)[::-1], minlength=32) / len(rows)
    np.testing.assert_allclose(shares, conditioned(model, values)[1], atol=0.012)


def test_a_large_part_is_sampled(monkeypatch, by_chains):
    model = random_model(7, 2, density=1)
    expected = model.marginals({0: 1})
    monkeypatch.setattr(exact, "LIMIT", 3)
    np.testing.assert_allclose(model.marginals({0: 1}), expected, atol=0.025)


def test_values_may_be_the_tables_own_and_wrong_ones_are_named():
    model = IsingModel([[0, 1], [1, 0]], names=["a", "b"], levels=[("no", "yes")] * 2)
    assert model.marginals({"a": "yes"}).equals(model.marginals({"a": 1}))
    assert model.marginals({"a": "yes"}).loc["b", 1] == pytest.approx(1 / (1 + np.exp(-2)))
    for wrong, message in [({"c": 1}, "'c'"), ({"a": 7}, "'a'"), ({"b": "x"}, "'b'"), ([1], "map")]:
        with pytest.raises(ValueError, match=message):
            model.sample(1, given=wrong)


def test_numbers_on_a_scale_from_1_have_one_meaning_or_are_refused(tmp_path):
    values = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 2)), columns=["q", "r"])
    values.to_csv(tmp_path / "scale.csv", index=False)
    BayesianIsing().fit(read_table(tmp_path / "scale.csv")).model_.save(tmp_path / "model.json")
    on_codes, on_values = (
        IsingModel.load(tmp_path / "model.json"),
        BayesianIsing().fit(values).model_,
    )
    assert on_codes.sample(1, given={"q": 2})[0, 0] == 2
    for model, value in (on_codes, 5), (on_values, 2):
        with pytest.raises(ValueError, match="given_as='values'"):
            model.marginals({"q": value})
        assert model.sample(1, given={"q": value}, given_as="values")[0, 0] == value - 1
        assert model.marginals({"q": 2}, given_as="codes").loc["q", 2] == 1
