"""What holds for every learner in the table of names."""

import pickle
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer
from sklearn.utils.estimator_checks import check_estimator

from mnlearn import DataWarning, IsingModel
from mnlearn.learners.names import LEARNERS, make_learner

NAMES = list("abcdefgh")
CHAIN = np.eye(8, k=1) * np.array([0, 0.5, -0.5, 0.5, 0.5, -0.5, 0.5, 0.5])
TRUTH = IsingModel(CHAIN + CHAIN.T, np.linspace(-0.2, 0.2, 8), NAMES)
EDGES = TRUTH.couplings != 0


@pytest.fixture(params=LEARNERS)
def learner(request):
    return make_learner(request.param)


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(TRUTH.sample(1500, seed=0), columns=NAMES)


def fit_warning(learner, X, match, **arguments):
    with pytest.warns(DataWarning) as caught:
        learner.fit(X, **arguments)
    assert any(all(word in str(w.message) for word in match) for w in caught)
    assert np.isfinite(learner.model_.couplings).all()
    assert np.isfinite(learner.model_.fields).all()
    return learner


@pytest.mark.filterwarnings("error")
def test_recovers_a_chain_with_its_couplings(learner, table):
    learner.fit(table)
    assert learner.adjacency_.dtype == bool
    assert (learner.adjacency_ == learner.adjacency_.T).all()
    assert learner.adjacency_[EDGES].all()
    assert (nx.to_numpy_array(learner.graph_, NAMES, weight=None) == learner.adjacency_).all()
    assert np.allclose(nx.to_numpy_array(learner.graph_, NAMES), learner.couplings_)
    assert ((learner.couplings_ != 0) == learner.adjacency_).all()
    np.testing.assert_allclose(learner.model_.couplings, TRUTH.couplings, atol=0.12)


def test_model_reproduces_the_prevalences(learner, table):
    model = learner.fit(table).model_
    states = (np.arange(256)[:, None] >> np.arange(8)) & 1
    spins = 2 * states - 1
    weights = np.exp(((spins @ model.couplings) * spins).sum(axis=1) / 2 + spins @ model.fields)
    np.testing.assert_allclose(weights @ states / weights.sum(), table.mean(), atol=1e-4)


def test_coding_and_container_do_not_matter(learner, table):
    expected = clone(learner).fit(table).couplings_
    labels = table.map({0: "no", 1: "yes"}.get)
    for X in (2 * table.to_numpy() - 1, table + 1, labels, sparse.csr_array(table.to_numpy())):
        np.testing.assert_allclose(learner.fit(X).couplings_, expected, atol=1e-9)


def test_the_order_of_rows_does_not_matter(learner, table):
    expected = clone(learner).fit(table).couplings_
    np.testing.assert_allclose(learner.fit(table[::-1]).couplings_, expected, atol=1e-4)


def test_weights_count_as_repeated_rows(learner, table):
    weights = np.random.default_rng(0).integers(0, 4, len(table))
    repeated = clone(learner).fit(table.loc[table.index.repeat(weights)])
    learner.fit(table, sample_weight=weights)
    np.testing.assert_allclose(learner.couplings_, repeated.couplings_, atol=1e-3)
    np.testing.assert_allclose(learner.model_.fields, repeated.model_.fields, atol=5e-3)


def test_required_and_forbidden_edges_are_kept_to(learner, table):
    learner.set_params(required=[("a", "h")], forbidden=[(3, 2)]).fit(table)
    assert learner.graph_.has_edge("a", "h")
    assert not learner.graph_.has_edge("c", "d")
    assert learner.couplings_[2, 3] == 0


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ({"required": [("a", "z")]}, "'z', which is not a column"),
        ({"forbidden": ("a", "b")}, "list of pairs"),
        ({"required": [("a", "b")], "forbidden": [("b", "a")]}, "both required and forbidden"),
    ],
)
def test_bad_edges_are_named(learner, table, edges, message):
    with pytest.raises(ValueError, match=message):
        learner.set_params(**edges).fit(table)


def test_missing_values_are_used_though_no_row_is_complete(learner, table):
    holes = np.arange(len(table))[:, None] % 8 == np.arange(8)
    assert fit_warning(learner, table.mask(holes), ["12.5%"]).adjacency_[EDGES].all()


def test_constant_rare_and_empty_columns_stay_isolated(learner, table):
    X = table.assign(never=0, once=np.arange(len(table)) == 3, blank=np.nan)
    for name in ("never", "once", "blank"):
        assert fit_warning(learner, X, [name, "isolated"]).graph_.degree[name] == 0
    assert learner.adjacency_[:8, :8][EDGES].all()
    assert learner.model_.fields[8] < learner.model_.fields[9] < -3


def test_a_duplicate_leaves_the_edges_of_its_original(learner, table):
    fit_warning(learner, table.assign(mirror=1 - table["c"]), ["'mirror' of 'c'"])
    assert learner.adjacency_[:8, :8][EDGES].all()
    assert list(learner.graph_["mirror"]) == ["c"]
    assert learner.couplings_[2, 8] < -3


def test_a_separable_column_is_named(learner, table):
    fit_warning(learner, table.assign(both=table["a"] & table["h"]), ["separable", "'both'"])


def test_more_columns_than_rows(learner):
    X = np.random.default_rng(0).integers(0, 2, (14, 18))
    fit_warning(learner, X, ["more columns (18) than rows (14)"])


def test_survives_pickling_and_refitting(learner, table):
    with pytest.raises(NotFittedError):
        learner.score(table)
    copy = pickle.loads(pickle.dumps(learner.fit(table)))
    assert (
        copy.score(table)
        == learner.score(table)
        == pytest.approx(
            getattr(learner, "averaged_model_", learner.model_).pseudo_log_likelihood(table)
        )
    )
    assert (
        list(learner.fit(table[["c", "b", "a"]]).model_.names)
        == list(learner.graph_)
        == list("cba")
    )


def test_score_matches_columns_by_name(learner, table):
    learner.fit(table)
    assert learner.score(table[NAMES[::-1]]) == learner.score(table.to_numpy())
    with pytest.raises(ValueError, match="'z'"):
        learner.score(table.rename(columns={"a": "z"}))


def test_grid_search_in_a_pipeline_prefers_the_true_edge(learner, table):
    pipeline = make_pipeline(Binarizer(threshold=0.5), learner)
    name = f"{pipeline.steps[1][0]}__forbidden"
    search = GridSearchCV(pipeline, {name: [[(0, 1)], None]}, cv=2).fit(table.to_numpy() * 0.9)
    assert search.best_params_[name] is None


@pytest.mark.filterwarnings("ignore")
def test_passes_the_scikit_learn_checks(learner):
    results = check_estimator(learner.set_params(binarize=0.5), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("name", LEARNERS)
@settings(max_examples=15)
@given(
    arrays(
        float,
        st.tuples(st.integers(2, 30), st.integers(1, 6)),
        elements=st.sampled_from([0.0, 1.0, 0.0, 1.0, np.nan]),
        fill=st.nothing(),
    )
)
def test_any_small_table_gives_a_finite_symmetric_model(name, X):
    X[0, 0] = 1
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        warnings.simplefilter("error", RuntimeWarning)
        fit = make_learner(name).fit(X)
        assert np.isfinite(fit.score(X))
    assert (fit.adjacency_ == fit.adjacency_.T).all()
    assert not fit.adjacency_.diagonal().any()
