import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special

from mnlearn import IsingModel
from mnlearn.benchmark.families import make_model
from mnlearn.data.coding import encode
from mnlearn.model import conditionals
from tests.mnlearn.oracles import enumerate_states, random_model, small_models

PAIR = [[0, 0.5], [0.5, 0]]


def rows_with_holes(n, seed, share=0.35):
    rng = np.random.default_rng(seed)
    return np.where(rng.random((6, n)) < share, np.nan, rng.integers(2, size=(6, n)))


def probability(model, row):
    bits, chances = enumerate_states(model)
    return chances[((bits == row) | np.isnan(row)).all(axis=1)].sum()


def conditional(model, row, i):
    one, either = row.copy(), row.copy()
    one[i], either[i] = 1, np.nan
    return probability(model, one) / probability(model, either)


@given(small_models, st.integers(0, 99))
def test_likelihood_sums_missing_cells_out(model, seed):
    X = rows_with_holes(model.n, seed)
    expected = np.mean([np.log(probability(model, row)) for row in X])
    assert model.log_likelihood(X) == pytest.approx(expected, abs=1e-9)


@given(small_models, st.integers(0, 99))
def test_conditionals_pseudo_likelihood_and_imputation_match_enumeration(model, seed):
    X = rows_with_holes(model.n, seed)
    ones = np.array([[conditional(model, row, i) for i in range(model.n)] for row in X])
    assert model.conditional_probabilities(X) == pytest.approx(ones, abs=1e-9)
    expected = np.nansum(X * np.log(ones) + (1 - X) * np.log1p(-ones), axis=1).mean()
    assert model.pseudo_log_likelihood(X) == pytest.approx(expected, abs=1e-7)
    assert (model.impute(X) == np.where(np.isnan(X), ones > 0.5, X)).all()


def test_a_gap_too_large_to_enumerate_is_sampled(monkeypatch):
    model, X = random_model(8, 1, scale=0.4), rows_with_holes(8, 0, share=0.6)
    exact = model.conditional_probabilities(X)
    monkeypatch.setattr(conditionals, "ENUMERATED", 1)
    assert model.conditional_probabilities(X) == pytest.approx(exact, abs=0.03)


def test_random_imputation_draws_the_missing_cells_jointly():
    model = random_model(4, 2, density=1)
    filled = model.impute(np.tile([1, np.nan, np.nan, np.nan], (8000, 1)), random=True, seed=0)
    chances = enumerate_states(model)[1][8:]
    shares = np.bincount(filled @ [8, 4, 2, 1], minlength=16) / 8000
    assert shares == pytest.approx(np.r_[np.zeros(8), chances / chances.sum()], abs=0.02)


def test_many_small_parts_have_an_exact_likelihood():
    assert IsingModel(np.zeros((40, 40))).log_likelihood([1] * 40) == pytest.approx(-40 * np.log(2))


def test_huge_couplings_give_finite_likelihoods():
    model, X = IsingModel(np.multiply(PAIR, 2000)), [[0, 1], [1, np.nan]]
    assert model.log_likelihood(X) == pytest.approx(-1000 - np.log(2))
    assert np.isfinite(model.pseudo_log_likelihood(X))


def test_a_weight_of_two_is_the_row_twice():
    model, X = random_model(5, 0), rows_with_holes(5, 0)
    weights = [2, 1, 0, 1, 1, 3]
    for score in (model.log_likelihood, model.pseudo_log_likelihood):
        assert score(X, weights) == pytest.approx(score(np.repeat(X, weights, axis=0)))
        assert score(encode(X, weights)) == pytest.approx(score(X, weights))


def test_columns_are_matched_by_name():
    model, X = random_model(3, 0, density=1, names="abc"), rows_with_holes(3, 0)
    table = pd.DataFrame(X, columns=list("abc"), index=list("uvwxyz")).assign(note="text")
    shuffled = table[["c", "note", "a", "b"]]
    assert model.log_likelihood(shuffled) == model.log_likelihood(X)
    assert model.log_likelihood(pd.DataFrame(X)) == model.log_likelihood(X)
    assert model.log_likelihood(shuffled.iloc[0]) == model.log_likelihood(X[0])
    filled = model.impute(shuffled)
    assert (list(filled), list(filled.index)) == (list("abc"), list("uvwxyz"))
    with pytest.raises(ValueError, match="lacks the model's columns 'b'"):
        model.log_likelihood(table.drop(columns="b"))
    with pytest.raises(ValueError, match="3 variables"):
        model.log_likelihood(X[:, :2])


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 1], [0, 0]],
        [[-1, 1], [-1, -1]],
        [[False, True], [False, False]],
        sparse.csr_array([[0, 1], [0, 0]]),
        pd.DataFrame({"a": [1, 1], "b": ["yes", "no"]}),
    ],
)
def test_rows_may_be_in_the_training_coding_with_a_constant_column(rows):
    model = IsingModel(PAIR, [0.3, -0.7], "ab", levels=[(1, 2), ("no", "yes")])
    expected = np.log(enumerate_states(model)[1][:2]).mean()
    assert model.log_likelihood(rows) == pytest.approx(expected)


def test_a_value_outside_the_coding_is_refused():
    with pytest.raises(ValueError, match="2"):
        IsingModel(PAIR).log_likelihood([[1, 2], [1, 1]])


@given(small_models)
def test_binary_parameters_give_the_same_distribution(model):
    bits, chances = enumerate_states(model)
    weights, thresholds = model.to_binary()
    scores = (bits @ np.triu(weights) * bits).sum(axis=1) + bits @ thresholds
    assert special.softmax(scores) == pytest.approx(chances)
    back = IsingModel.from_binary(weights, thresholds)
    assert back.couplings == pytest.approx(model.couplings)
    assert back.fields == pytest.approx(model.fields)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((2, 3)),), "shape"),
        (([[0, 1], [0, 0]],), "symmetric"),
        ((np.eye(2),), "zero diagonal"),
        (([[0, np.nan], [np.nan, 0]],), "finite"),
        (([["a"]],), "numbers"),
        ((PAIR, [1]), "2 numbers"),
        ((PAIR, [1, np.inf]), "finite"),
        ((PAIR, None, "abc"), "3 names for 2"),
        ((PAIR, None, "aa"), "'a' occurs 2"),
    ],
)
def test_bad_parameters_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        IsingModel(*arguments)


def test_a_model_is_independent_of_its_inputs_and_survives_pickling():
    couplings, fields = sparse.csr_array(PAIR), np.ones(2)
    model = IsingModel(couplings, fields, "ab", levels=[(1, 2)] * 2)
    couplings.data[:], fields[:] = 9, 9
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.couplings.tolist(), copy.fields.tolist()) == (PAIR, [1, 1])
    assert (copy.names, copy.levels) == (("a", "b"), ((1, 2), (1, 2)))
    with pytest.raises(ValueError, match="read-only"):
        model.couplings[0, 1] = 1


def test_a_large_model_stays_sparse(tmp_path):
    make_model("chain", 5000, seed=0).save(tmp_path / "model.json")
    model = IsingModel.load(tmp_path / "model.json")
    assert model.pseudo_log_likelihood(model.sample(8, sweeps=20, seed=0)) > -5000 * np.log(2)
    assert "couplings" not in vars(model)
