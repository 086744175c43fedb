import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize
from sklearn.exceptions import ConvergenceWarning

from mnlearn import IsingModel
from mnlearn.model import refit
from mnlearn.model.refit import enumerated, sampled
from tests.mnlearn.oracles import enumerate_states, random_model

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

TRUTH = random_model(6, seed=3, scale=0.4, names=list("abcdef"))
ROWS = pd.DataFrame(TRUTH.sample(4000, seed=0), columns=TRUTH.names)
SKIPPED = ROWS.mask(np.outer(ROWS["a"] + ROWS["b"] == 0, [0, 0, 0, 1, 1, 0]).astype(bool))


@pytest.fixture
def by_sampling(monkeypatch, by_chains):
    monkeypatch.setattr(enumerated, "LIMIT", 1)
    monkeypatch.setattr(sampled, "_STEPS", 64)
    monkeypatch.setattr(sampled, "_MOST_ROWS", 1024)


def products(model):
    bits, chances = enumerate_states(model)
    return bits.T * chances @ bits


@settings(max_examples=15)
@given(st.integers(2, 7), st.integers(0, 2**32), st.booleans())
def test_the_fit_has_the_tables_moments_on_its_pairs_and_no_others(n, seed, all_pairs):
    model = random_model(n, seed, scale=0.3)
    rows = random_model(n, seed + 1, scale=0.3).sample(2000, seed=seed)
    fitted = model.refit(rows, all_pairs)
    free = (model.couplings != 0) | all_pairs | np.eye(n, dtype=bool)
    np.testing.assert_allclose(products(fitted)[free], (rows.T @ rows / 2000)[free], atol=2e-4)
    assert not fitted.couplings[~free].any()


def test_missing_cells_are_summed_out_as_by_a_general_optimiser():
    table = SKIPPED[["a", "b", "d"]].head(1500)

    def build(theta):
        upper = np.zeros((3, 3))
        upper[np.triu_indices(3, 1)] = theta[3:]
        return IsingModel(upper + upper.T, theta[:3], table.columns)

    counts = table.value_counts(dropna=False)
    rows, weights = counts.index.to_frame(), counts.to_numpy()
    best = optimize.minimize(lambda x: -build(x).log_likelihood(rows, weights), np.zeros(6)).x
    fitted = build(np.ones(6)).refit(table)
    np.testing.assert_allclose(fitted.couplings, build(best).couplings, atol=5e-3)
    np.testing.assert_allclose(fitted.fields, best[:3], atol=5e-3)


def test_selected_rows_give_back_the_populations_model():
    rows = TRUTH.sample(60_000, seed=1)
    kept = rows[rows.sum(axis=1) >= 3]
    assert abs(TRUTH.refit(kept).couplings - TRUTH.couplings).max() > 0.15
    np.testing.assert_allclose(TRUTH.refit(kept, min_sum=3).couplings, TRUTH.couplings, atol=0.06)


@pytest.mark.parametrize(
    ("table", "options"),
    [(ROWS, {}), (SKIPPED, {"all_pairs": True}), (ROWS[ROWS.sum(axis=1) > 1], {"min_sum": 2})],
    ids=["complete", "skip logic", "selected"],
)
def test_sampling_finds_the_exact_maximum(request, table, options):
    exact = TRUTH.refit(table, **options)
    request.getfixturevalue("by_sampling")
    np.testing.assert_allclose(products(TRUTH.refit(table, **options)), products(exact), atol=0.015)


def test_a_large_chain_gets_the_couplings_of_its_pair_tables(by_sampling):
    bits = (np.random.default_rng(0).random((1500, 48)) < 0.2).cumsum(axis=1) % 2
    fitted = IsingModel(np.eye(48, k=1) + np.eye(48, k=-1)).refit(bits)
    cells = np.log([np.bincount(2 * bits[:, k] + bits[:, k + 1]) for k in range(47)])
    np.testing.assert_allclose(fitted.couplings.diagonal(1), cells @ [1, -1, -1, 1] / 4, atol=0.03)


@pytest.mark.parametrize("sampling", [False, True])
def test_a_table_without_a_maximum_gives_a_finite_model_that_fits(request, sampling):
    if sampling:
        request.getfixturevalue("by_sampling")
    rows = ROWS.head(40).assign(b=ROWS["a"], c=ROWS["d"] * ROWS["e"], f=0)
    fitted = TRUTH.refit(rows, all_pairs=True)
    assert abs(fitted.couplings).max() < 5
    assert not fitted.couplings[5].any()
    np.testing.assert_allclose(products(fitted), rows.T @ rows / 40, atol=0.03)


def test_rows_that_no_chain_reaches_do_not_turn_the_couplings_round(by_sampling):
    rng = np.random.default_rng(0)
    rows = (rng.random((3000, 20)) < 0.01).repeat(2, axis=1) & (rng.random((3000, 40)) < 0.7)
    rows[:4] = True
    fitted = IsingModel(np.eye(40, k=1) + np.eye(40, k=-1)).refit(rows)
    assert fitted.couplings.diagonal(1).min() > 0


def test_weights_are_repeated_rows_and_names_and_levels_stay():
    model = IsingModel(TRUTH.couplings, names=TRUTH.names, levels=[("no", "yes")] * 6)
    counts = ROWS.value_counts()
    words = counts.index.to_frame().map(["no", "yes"].__getitem__)
    fitted = model.refit(words[list("fedcba")], sample_weight=counts.to_numpy())
    np.testing.assert_allclose(fitted.couplings, TRUTH.refit(ROWS).couplings, atol=1e-5)
    assert (fitted.names, fitted.levels) == (model.names, model.levels)


def test_the_seed_decides_a_sampled_fit(by_sampling, monkeypatch):
    monkeypatch.setattr(sampled, "_STEPS", 20)
    first, again, other = (TRUTH.refit(ROWS, seed=seed).couplings.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_fit_that_falls_short_says_so(by_sampling, monkeypatch):
    monkeypatch.setattr(sampled, "_RATES", (0.01, 0.01))
    monkeypatch.setattr(sampled, "_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="misses the table's moments"):
        TRUTH.refit(ROWS.assign(b=ROWS["a"], d=ROWS["c"]), all_pairs=True)


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(refit, "MAX_PAIRS", 14)
    with pytest.raises(ValueError, match="15 couplings are more than the 14"):
        TRUTH.refit(ROWS, all_pairs=True)


def test_a_model_of_no_learner_shows_its_refitted_couplings():
    fitted = IsingModel(np.zeros((TRUTH.n, TRUTH.n))).refit(ROWS, all_pairs=True)
    assert fitted.is_network and len(fitted.edges()) == TRUTH.n * (TRUTH.n - 1) // 2
