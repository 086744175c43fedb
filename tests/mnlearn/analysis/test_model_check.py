import io

import numpy as np
import pandas as pd
import pytest

from mnlearn import IsingModel
from mnlearn.analysis import check_model
from mnlearn.report.model_check import plot_model_check
from tests.mnlearn.oracles import bloc_model, enumerate_states, random_model

MODEL = random_model(6, seed=1, scale=0.5, names=list("abcdef"))
ROWS = pd.DataFrame(MODEL.sample(3000, seed=0), columns=MODEL.names)


def test_both_sides_are_the_plain_statistics():
    check = check_model(MODEL, ROWS[list("fedcba")])
    bits, chances = enumerate_states(MODEL)
    covariance, pairs = np.cov(bits.T, aweights=chances, ddof=0), np.triu_indices(6, 1)
    exact = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    np.testing.assert_allclose(check.correlations["observed"], ROWS.corr().to_numpy()[pairs])
    np.testing.assert_allclose(check.correlations["fitted"], exact[pairs], atol=0.03)
    shares = np.bincount(bits.sum(axis=1), chances)
    np.testing.assert_allclose(check.sum_scores["fitted"], shares, atol=0.015)
    assert check.observed_variance == pytest.approx(ROWS.sum(axis=1).var(ddof=0))
    assert check.correlations.loc[0, ["source", "target"]].tolist() == ["a", "b"]
    assert not check.misfit


def test_chance_alone_is_no_misfit():
    assert not any(check_model(MODEL, MODEL.sample(80, seed=k)).misfit for k in range(10))


def test_a_small_table_that_lacks_the_models_rare_rows_is_no_misfit():
    rare = IsingModel(0.6 * (np.eye(12, k=1) + np.eye(12, k=-1)), np.full(12, -0.9))
    tables = np.split(rare.sample(600, seed=9), 12)
    assert not any(check_model(rare, table).misfit for table in tables)


def test_bursts_that_the_table_never_shows_are_a_misfit_with_a_remedy():
    quiet = np.random.default_rng(0).random((5000, 12)) < 0.08
    check = check_model(bloc_model(12, np.array([[0.2]]), np.array([-0.15])), quiet)
    assert check.misfit
    assert all(word in check.verdict for word in ("correlations", "variance", "refit"))


def test_wrong_prevalences_are_a_misfit():
    rows = np.random.default_rng(0).random((2000, 3)) < [0.5, 0.6, 0.5]
    (problem,) = check_model(IsingModel(np.zeros((3, 3))), rows).problems
    assert "prevalence of 1" in problem


def test_weights_count_as_repeated_rows():
    counts = ROWS.value_counts()
    weighted = check_model(MODEL, counts.index.to_frame(), sample_weight=counts.to_numpy())
    plain = check_model(MODEL, ROWS)
    pd.testing.assert_frame_equal(weighted.correlations, plain.correlations)
    pd.testing.assert_frame_equal(weighted.sum_scores, plain.sum_scores)


def test_skip_logic_is_no_misfit_of_the_true_model():
    asked = ROWS.astype(float)
    asked.loc[ROWS["a"] == 0, ["c", "d", "e"]] = np.nan
    assert (asked.mean() - ROWS.mean()).abs().max() > 0.1
    check = check_model(MODEL, asked)
    np.testing.assert_allclose(check.prevalences["observed"], ROWS.mean(), atol=0.02)
    assert not check.misfit
    assert check_model(IsingModel(0 * MODEL.couplings, names=MODEL.names), asked).misfit


def test_selected_rows_are_compared_with_the_models_selected_rows():
    kept = ROWS[ROWS.sum(axis=1) >= 3]
    assert check_model(MODEL, kept).misfit
    assert not check_model(MODEL, kept, min_sum=3).misfit


def test_a_large_table_is_judged_on_some_rows_and_columns(monkeypatch):
    monkeypatch.setattr("mnlearn.model.check._COLUMNS", 4)
    monkeypatch.setattr("mnlearn.model.check._TABLE_CELLS", 0)
    check = check_model(MODEL, ROWS.sort_values("a"))
    assert len(check.correlations) == 6
    assert not check.misfit


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [ROWS, ROWS.head(1)], ids=["table", "one row"])
def test_the_picture_shows_every_pair(rows):
    check = check_model(MODEL, rows)
    figure = plot_model_check(check)
    figure.savefig(io.BytesIO(), format="svg")
    assert len(figure.axes[0].collections[0].get_offsets()) == len(check.correlations)
