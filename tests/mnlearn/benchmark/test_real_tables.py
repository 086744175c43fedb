"""Held-out scoring, and truths fitted to a table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from mnlearn import ChiSquare, ChowLiu, IsingModel, benchmark
from mnlearn.benchmark.metrics import held_out_score
from mnlearn.benchmark.real_tables import split
from mnlearn.data.coding import encode

TRUTH = benchmark.make_model("chain", 6, coupling=0.6, field=(-0.5, 0.5), seed=0)
ROWS = TRUTH.sample(3000, seed=0)


class TrueEdges:
    def fit(self, X):
        self.adjacency_ = TRUTH.couplings != 0


def test_the_score_is_that_of_logistic_regressions_with_fixed_slopes():
    train, test = 2 * ROWS[:2000] - 1, 2 * ROWS[2000:] - 1

    def loss(fields, spins):
        return -special.log_expit(2 * spins * (spins @ TRUTH.couplings + fields)).sum(1).mean()

    fields = optimize.minimize(loss, np.zeros(6), (train,)).x
    score = held_out_score(TRUTH.couplings, encode(train), encode(test))
    assert score == pytest.approx(-loss(fields, test), abs=1e-4)


def test_with_missing_cells_the_true_couplings_score_as_the_truth_does():
    rows = np.where(np.random.default_rng(0).random(ROWS.shape) < 0.3, np.nan, ROWS)
    score = held_out_score(TRUTH.couplings, encode(rows[:2500]), encode(rows[2500:]))
    assert score == pytest.approx(TRUTH.pseudo_log_likelihood(rows[2500:]), abs=0.01)


def test_a_value_that_training_never_saw_costs_a_finite_amount():
    train, test = encode([[0, 0]] * 10, levels=((0, 1),) * 2), encode([[1, 1]])
    assert held_out_score(np.zeros((2, 2)), train, test) == pytest.approx(2 * np.log(0.25 / 10.5))


def test_learners_are_ranked_on_the_same_rows():
    results = benchmark.held_out(ROWS, {"true": TrueEdges, "none": ChiSquare(threshold=1e9)}, 3)
    summary = benchmark.summarize(results).set_index("learner")
    assert summary["best"].to_dict() == {"true": 1, "none": 0}
    assert summary.loc["none", "gain"] == 0
    assert summary.loc["true", "score"] == pytest.approx(TRUTH.pseudo_log_likelihood(ROWS), abs=0.1)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(1, 9), min_size=6, max_size=12), st.sampled_from([1, 0.37]))
def test_a_split_parts_the_weight_and_loses_none(counts, unit):
    data = encode(np.eye(len(counts)), unit * np.array(counts))
    train, test = (part.weights @ (part.spins > 0) for part in split(data, 0.5, seed=1))
    assert train + test == pytest.approx(data.weights)
    if unit == 1:
        assert train.sum() == round(data.size / 2)
    else:
        assert not (train * test).any()


def test_a_record_is_not_used_for_another_table(tmp_path):
    def scores(rows, **options):
        return benchmark.held_out(rows, "chow-liu", 1, **options)["score"]

    scores(ROWS[:100], checkpoint=tmp_path / "record")
    assert scores(ROWS[100:200], checkpoint=tmp_path / "record").equals(scores(ROWS[100:200]))


def test_fitted_truths_serve_as_families():
    truths = benchmark.fitted_truths({"mine": pd.DataFrame(ROWS, columns=[*"abcdef"])}, ChowLiu)
    assert isinstance(truths["mine by ChowLiu"], IsingModel)
    assert truths["mine by ChowLiu"].couplings == pytest.approx(TRUTH.couplings, abs=0.1)
    assert benchmark.run(TrueEdges, truths, 100, 1)["exact"].all()


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="train_share"):
        benchmark.held_out(ROWS, train_share=1)
    with pytest.raises(ValueError, match="needs 2 to fit and 1 to test"):
        benchmark.held_out([[0, 1], [1, 0]])
    with pytest.raises(ValueError, match="TrueEdges cannot give a truth"):
        benchmark.fitted_truths(ROWS, TrueEdges)
