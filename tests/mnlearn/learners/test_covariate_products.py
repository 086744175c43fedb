"""The effect of one covariate may depend on another."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mnlearn import BayesianIsing, run_study
from mnlearn.learners.evidence import assess

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def people(rng, rows=1200):
    return pd.DataFrame(
        {
            "age": rng.uniform(18, 80, rows),
            "sex": rng.choice(["f", "m"], rows),
            "arm": rng.integers(0, 2, rows),
            "site": rng.integers(1, 9, rows),
            "income": rng.lognormal(size=rows),
        }
    )


def answers(shift, rng, columns=14):
    """Return columns that share only the `shift`, but for the first two."""
    noise = rng.logistic(size=(len(shift), columns))
    noise[:, 1] = 0.7 * (noise[:, 0] + noise[:, 1])
    return noise + np.outer(shift, rng.normal(1.2, 0.5, columns)) > 0


def older(frame):
    return (frame.age - 49) / 18


def interacting(fit):
    return {
        frozenset(part.replace("=", " ").split()[0] for part in term.split(" × "))
        for term in fit.covariate_effects_
        if " × " in term
    }


SHIFTS = {
    ("age", "sex"): lambda t: older(t) * (t.sex == "f"),
    ("arm", "sex"): lambda t: 2.0 * t.arm * (t.sex == "f") - 0.5,
    ("age", "site"): lambda t: older(t) * (t.site % 3 - 1),
    ("age", "income"): lambda t: 0.6 * older(t) * np.log(t.income),
    ("age", "arm"): lambda t: (older(t) ** 2 - 1) * (t.arm - 0.5) * 1.5,
}


@pytest.mark.parametrize("pair", SHIFTS)
def test_an_interaction_leaves_the_one_true_edge(pair):
    rng = np.random.default_rng(0)
    X = answers(SHIFTS[pair](frame := people(rng)), rng)
    fit = BayesianIsing().fit(X, covariates=frame)
    assert [*fit.graph_.edges] == [(0, 1)]
    assert interacting(fit) == {frozenset(pair)}


@pytest.mark.parametrize("seed", range(3))
def test_strong_effects_that_add_up_get_no_product(seed):
    rng = np.random.default_rng(seed)
    frame = people(rng, 4000)
    X = answers(older(frame) + 1.5 * frame.arm - 2, rng)
    assert not interacting(BayesianIsing().fit(X, covariates=frame))


def test_a_products_effect_is_in_the_users_units():
    rng = np.random.default_rng(0)
    frame = people(rng, 3000)[["age", "arm"]]
    X = answers(older(frame) * frame.arm, rng)[:, 2:]
    found = BayesianIsing().fit(X, covariates=frame).covariate_effects_
    centred = frame - frame.mean()
    design = centred.assign(both=centred.age * centred.arm)
    exact = [LogisticRegression(C=1e6, tol=1e-8).fit(design, x).coef_[0] / 2 for x in X.T]
    np.testing.assert_allclose(found[["age", "arm", "age × arm"]], exact, rtol=0.05, atol=0.002)


def test_gaps_are_filled_with_regard_to_an_interaction():
    rng = np.random.default_rng(0)
    frame = people(rng, 2000)[["age", "arm"]]
    X = answers(older(frame) * (2 * frame.arm - 1), rng)
    gapped = frame.assign(age=frame.age.mask(rng.random(len(frame)) < 0.2))
    assert BayesianIsing().fit(X, covariates=gapped).adjacency_.sum() // 2 <= 2


def test_the_order_of_rows_and_covariates_does_not_matter_nor_do_counts():
    rng = np.random.default_rng(0)
    X = answers(SHIFTS["age", "sex"](frame := people(rng, 500)), rng)
    counts = rng.integers(1, 3, len(X))
    rows = rng.permutation(frame.index.repeat(counts))
    frame = frame[["age", "sex"]]
    counted = BayesianIsing().fit(X, sample_weight=counts, covariates=frame)
    repeated = BayesianIsing().fit(X[rows], covariates=frame.iloc[rows, ::-1])
    assert interacting(counted) == interacting(repeated) == {frozenset(frame)}
    np.testing.assert_allclose(counted.inclusion_, repeated.inclusion_, atol=1e-3)


@pytest.mark.parametrize("interacts", [False, True])
def test_peoples_visits_show_only_a_true_product_and_resamples_keep_it(interacts):
    rng, ids = np.random.default_rng(0), np.arange(150).repeat(6)
    frame = people(rng, 150).loc[ids, ["age", "sex"]].reset_index(drop=True)
    shift = SHIFTS["age", "sex"](frame).to_numpy() * interacts
    X = rng.normal(size=(150, 12))[ids] + rng.normal(size=(900, 12)) + 1.5 * shift[:, None] > 0
    fit = BayesianIsing().fit(X, covariates=frame, clusters=ids)
    assert len(interacting(fit)) == interacts
    data = assess(X, BayesianIsing(), covariates=frame, clusters=ids)
    again = BayesianIsing().fit(data, covariates=frame)
    np.testing.assert_array_equal(again.inclusion_, fit.inclusion_)


def test_a_study_names_the_interaction(tmp_path):
    rng = np.random.default_rng(0)
    frame = people(rng, 400)[["age", "sex"]]
    table = pd.DataFrame(1 * answers(1.5 * SHIFTS["age", "sex"](frame), rng, 8)).add_prefix("q")
    study = run_study(table.join(frame), resamples=2, subsets=0, covariates=["age", "sex"])
    study.save(tmp_path)
    assert "age × sex=f" in set(pd.read_csv(tmp_path / "covariate_effects.csv").covariate)
    assert "showed: age × sex." in " ".join((tmp_path / "methods.md").read_text("utf-8").split())


def test_no_answer_to_one_covariate_may_interact_with_another():
    rng = np.random.default_rng(0)
    frame = people(rng)[["sex", "arm"]]
    silent = rng.random(len(frame)) < 0.15
    X = answers(2.5 * silent * (2 * frame.arm - 1), rng)
    fit = BayesianIsing().fit(X, covariates=frame.assign(sex=frame.sex.mask(silent)))
    assert [*fit.graph_.edges] == [(0, 1)]
