"""Covariates shift the nodes' fields without becoming nodes."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mnlearn import BayesianIsing, DataWarning
from mnlearn.learners.evidence import assess
from tests.mnlearn.resampled import chain


@pytest.fixture(scope="module")
def study():
    frame = pd.read_csv(Path(__file__).parents[1] / "samples/faults/confounded.csv")
    return frame[list("abcdef")], frame[["age", "site"]]


def edges(fit):
    return list(fit.graph_.edges)


@pytest.mark.filterwarnings("error")
def test_common_causes_leave_the_one_true_edge(study):
    table, covariates = study
    assert len(edges(BayesianIsing().fit(table))) > 10
    fit = pickle.loads(pickle.dumps(BayesianIsing().fit(table, covariates=covariates)))
    assert edges(fit) == [("a", "b")]
    assert fit.model_.names == tuple("abcdef")


def test_covariates_in_the_place_of_y_are_refused(study):
    with pytest.raises(ValueError, match="covariates="):
        BayesianIsing().fit(*study)


def test_the_model_stands_for_the_mean_and_effects_are_in_the_users_units(study):
    table, age = study[0], study[1][["age"]]
    fit = BayesianIsing().fit(table[["c"]], covariates=age)
    exact = LogisticRegression(C=1e6, tol=1e-8).fit(age - age.mean(), table["c"])
    assert fit.covariate_effects_.loc["c", "age"] == pytest.approx(exact.coef_.item() / 2, rel=0.01)
    assert fit.model_.fields[0] == pytest.approx(exact.intercept_.item() / 2, abs=0.005)


def test_units_labels_and_containers_do_not_matter(study):
    table, covariates = study
    expected = BayesianIsing().fit(table, covariates=covariates).inclusion_
    relabelled = pd.Categorical(-covariates.site.factorize()[0])
    for same in (covariates.to_numpy(), {"site": relabelled, "days": 9 - 365 * covariates.age}):
        fit = BayesianIsing().fit(table, covariates=same)
        np.testing.assert_allclose(fit.inclusion_, expected, atol=1e-4)


def test_weights_repeat_or_drop_a_row_with_its_covariates(study):
    table, covariates = study
    weights = np.random.default_rng(0).integers(0, 3, len(table))
    rows = table.index.repeat(weights)
    repeated = BayesianIsing().fit(table.loc[rows], covariates=covariates.loc[rows])
    weighted = BayesianIsing().fit(table, sample_weight=weights, covariates=covariates)
    np.testing.assert_allclose(weighted.inclusion_, repeated.inclusion_, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wave": 1}, "constant covariates are left out: 'wave'"),
        ({"born": lambda t: 2000 - t.age}, "follow from earlier ones.*'born'"),
        ({"age": lambda t: t.age.mask(t.index < 7)}, r"lack a covariate.*'age' \(7\)"),
        ({"site": lambda t: t.site.mask(t.index < 7)}, r"lack a covariate.*'site' \(7\)"),
    ],
)
def test_awkward_covariates_are_named_and_do_no_harm(study, change, message):
    with pytest.warns(DataWarning, match=message) as caught:
        fit = BayesianIsing().fit(study[0], covariates=study[1].assign(**change))
    assert caught[0].filename == __file__
    assert edges(fit) == [("a", "b")]


@pytest.mark.filterwarnings("ignore:rows that lack")
def test_many_gaps_in_covariates_make_no_edges_in_any_order_of_the_rows(study):
    table, covariates = study
    gapped = covariates.mask(np.random.default_rng(0).random(covariates.shape) < 0.4)
    fit = BayesianIsing().fit(table, covariates=gapped)
    assert edges(fit) == [("a", "b")]
    turned = BayesianIsing().fit(table[::-1], covariates=gapped[::-1])
    np.testing.assert_allclose(turned.inclusion_, fit.inclusion_, atol=1e-3)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_an_unrelated_covariate_of_many_levels_and_gaps_leaves_the_couplings_alone():
    shifts = []
    for seed in range(8):
        table, rng = chain([0.4] * 4, 500, seed), np.random.default_rng([seed, 1])
        kind = pd.Series(rng.integers(19, size=500)).mask(rng.random(500) < 0.7)
        plain, adjusted = (BayesianIsing().fit(table, covariates=c) for c in (None, kind))
        shifts.append(abs(adjusted.couplings_ - plain.couplings_).max())
    assert np.mean(shifts) < 0.06


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: ["age", "site"], "not the names of columns"),
        (lambda t: 3, "must be a DataFrame"),
        (lambda t: t[1:], "rows, but the table has"),
        (lambda t: t[::-1], "another order"),
        (lambda t: t[["age", "age"]], "more than one column named 'age'"),
        (lambda t: t.assign(a=t.age), "also be a column of the table: 'a'"),
        (lambda t: t.assign(age=t.age / (t.index > 0)), "'age' holds an infinite value"),
        (lambda t: t.assign(id=t.index.astype(str)), "'id' is not numeric"),
    ],
)
def test_bad_covariates_are_refused_and_an_earlier_fit_survives(study, spoil, message):
    fit = BayesianIsing().fit(study[0][:50])
    before = fit.inclusion_
    with pytest.raises(ValueError, match=message):
        fit.fit(study[0], covariates=spoil(study[1]))
    assert fit.inclusion_ is before


@pytest.mark.parametrize("seed", range(3))
def test_a_covariate_with_a_curved_effect_leaves_no_edges(seed):
    rng = np.random.default_rng(seed)
    age = rng.uniform(18, 80, 1500)
    X = rng.normal(size=(1500, 8)) + ((age[:, None] - 49) / 18) ** 2 > 1
    fit = BayesianIsing().fit(X, covariates={"age": age})
    assert not (fit.inclusion_ >= 0.9).any()
    assert sum(term.startswith(("age below", "age from")) for term in fit.covariate_effects_) == 5
    assert BayesianIsing().fit(X).adjacency_.sum() // 2 > 20


def ratings(shift, rng):
    return np.digitize(rng.normal(size=(len(shift), 12)) + shift[:, None], [-1, -0.3, 0.4, 1.2])


@pytest.mark.parametrize("rows", [300, 1000])
def test_a_slight_curve_that_all_columns_share_leaves_no_edges(rows):
    rng = np.random.default_rng(rows)
    income = rng.lognormal(size=rows)
    fit = BayesianIsing().fit(ratings(np.log(income) / 2, rng), covariates={"income": income})
    assert fit.adjacency_.sum() // 2 <= 1


def test_none_may_differ_from_a_little():
    rng = np.random.default_rng(0)
    dose = rng.lognormal(size=1000) * (rng.random(1000) < 0.5)
    fit = BayesianIsing().fit(ratings(1.5 * (dose > 0) - 0.7, rng), covariates={"dose": dose})
    assert fit.adjacency_.sum() // 2 <= 1
    assert (fit.covariate_effects_["dose=0"] < 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_straight_effect_has_one_term(seed):
    rng = np.random.default_rng(seed)
    age = rng.uniform(18, 80, 2000)
    fit = BayesianIsing().fit(ratings((age - 50) / 25, rng), covariates={"age": age})
    assert [*fit.covariate_effects_] == ["age"]


@pytest.mark.parametrize("people", [150, 300])
def test_what_is_measured_once_a_person_is_no_category(people):
    rng, ids = np.random.default_rng(0), np.arange(people).repeat(5)
    X = (rng.normal(size=(people, 8))[ids] + 0.5 * rng.normal(size=(len(ids), 8))) > 0
    given = {"income": rng.integers(900, 9000, people)[ids]}
    data = assess(X, BayesianIsing(), covariates=given, clusters=ids)
    for fit in (
        BayesianIsing().fit(X, covariates=given, clusters=ids),
        BayesianIsing().fit(data, covariates=given),  # as a resample is
    ):
        assert not any("=" in term for term in fit.covariate_effects_)


@pytest.mark.parametrize("seed", range(2))
def test_gaps_in_a_covariate_make_no_edges_where_some_people_answered_little(seed):
    rng = np.random.default_rng(seed)
    age = rng.normal(size=1500)
    cells = 1.0 * (rng.normal(size=(1500, 40)) + age[:, None] * rng.normal(0.3, 0.6, 40) > 0)
    cells[(rng.random((1500, 1)) < 0.4) & (rng.random(cells.shape) < 0.7)] = np.nan
    fit = BayesianIsing().fit(cells, covariates=np.where(rng.random(1500) < 0.3, np.nan, age))
    assert fit.adjacency_.sum() // 2 <= 2


@pytest.mark.parametrize(
    "measure",
    [
        lambda z: np.exp(2.5 * z),
        lambda z: -np.exp(-2.5 * z),
        lambda z: np.r_[1000.5, 1130.5, z[2:]],
    ],
)
def test_a_long_tail_of_a_covariate_makes_no_edges(measure):
    rng = np.random.default_rng(0)
    size = rng.normal(size=800)
    cells = rng.normal(size=(800, 20)) + size[:, None] * rng.normal(0.5, 0.4, 20) > 0
    assert BayesianIsing().fit(cells, covariates=measure(size)).adjacency_.sum() // 2 <= 1
