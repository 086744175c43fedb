import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mnlearn
from mnlearn import analysis
from mnlearn.analysis.designs import regrouping_of
from tests.mnlearn.resampled import LogOdds, chain

pytestmark = pytest.mark.filterwarnings(
    "ignore::mnlearn.DataWarning", "ignore:with .* permutations"
)


def again(X, couplings, seed, kept=0.8):
    """Return the same people later on: most answer as before."""
    fresh = chain(couplings, len(X), seed)
    return fresh.mask(pd.Series(np.random.default_rng([seed, 1]).random(len(X)) < kept), X, axis=0)


def regrouping(tables, **options):
    unset = dict.fromkeys(["paired", "adjust", "sample_weight", "covariates", "clusters"])
    return regrouping_of(dict(enumerate(tables)), LogOdds(), **unset | options)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("adjust", [False, True])
def test_three_groups_are_dealt_with_the_chances_that_enumeration_gives(paired, adjust):
    rows = pd.DataFrame([[1, 1], [1, 0], [0, 1], [1, 1], [0, 0], [0, 1]])
    design = regrouping([rows[:2], rows[2:4], rows[4:]], paired=paired, adjust=adjust)
    leanings = design.leanings if adjust else np.zeros((3, 6))
    deals = sorted(set(itertools.permutations([0, 0, 1, 1, 2, 2])))
    deals = [deal for deal in deals if not paired or len(set(deal[::2])) == 3]
    chances = np.exp([leanings[deal, range(6)].sum() for deal in deals])
    rng = np.random.default_rng(0)
    drawn = pd.Series([deals.index(tuple(design.permuted(rng).argmax(axis=0))) for _ in range(400)])
    counts = drawn.value_counts().reindex(range(len(deals)), fill_value=0)
    assert stats.chisquare(counts, 400 * chances / chances.sum()).pvalue > 0.001
    assert (np.ptp(chances) > 1) == adjust


def test_clusters_in_one_group_move_whole_and_others_keep_their_share_of_each_group():
    X, labels = chain([0.5], 12), np.array([*"aabbmm", *"ccdddm"])
    design = regrouping([X[:6], X[6:]], clusters=[labels[:6], labels[6:]])
    rng = np.random.default_rng(0)
    firsts = np.array([design.permuted(rng)[0] for _ in range(200)])
    assert (firsts[:, labels == "m"].sum(axis=1) == 2).all()
    for cluster in "abcd":
        assert not np.ptp(firsts[:, labels == cluster], axis=1).any()
    assert len(np.unique(firsts, axis=0)) == 6 * 3


def test_the_paired_test_holds_its_level_where_the_plain_one_wastes_it():
    rejections = []
    for seed in range(30):
        before = chain([0.4, 0.4], 100, seed)
        after = again(before, [0.4, 0.4], 1000 + seed)
        options = {"permutations": 4, "resamples": 0, "seed": seed}
        both = [
            analysis.compare(before, after, LogOdds(), paired=p, **options) for p in (True, False)
        ]
        strengths = [r.nodes.query("measure == 'strength'")["p_adjusted"].min() for r in both]
        rejections.append([*(r.overall["p_value"]["structure"] for r in both), strengths[0]])
    paired, plain, centrality = np.mean(np.array(rejections) <= 0.2, axis=0)
    assert 0.05 < paired < 0.4 and 0.05 < centrality < 0.4 and plain < 0.05


def test_pairing_narrows_the_intervals_and_is_suggested_only_for_rows_that_are_alike():
    before = chain([0.4], 400)
    after = again(before, [0.4], 1)
    with pytest.warns(mnlearn.DataWarning, match="paired=True"):
        plain = analysis.compare(before, after, LogOdds(), permutations=40).intervals
    with warnings.catch_warnings(action="error"):
        paired = analysis.compare(before, after, LogOdds(), paired=True, permutations=40).intervals
        ordered = [chain([0.4], 400, seed).sort_values(["a", "b"]) for seed in (2, 3)]
        analysis.compare(*ordered, LogOdds(), permutations=19, resamples=0)
    assert (paired["upper"] - paired["lower"])[1] < 0.8 * (plain["upper"] - plain["lower"])[1]


def test_a_pair_of_whole_weight_counts_as_so_many_people():
    before, after, weights = chain([0.4], 30), chain([0.8], 30, 1), np.arange(30) % 3
    options = {"learner": LogOdds(), "paired": True, "permutations": 19}
    weighted = analysis.compare(before, after, sample_weight=(weights, weights), **options)
    repeated = analysis.compare(
        *(np.repeat(X, weights, axis=0) for X in (before, after)), **options
    )
    assert weighted.overall.equals(repeated.overall)


def test_of_three_groups_the_odd_one_its_edge_and_its_nodes_are_found():
    groups = {
        "x": chain([0.3, 0.3, 0.3], 900),
        "odd": chain([0.3, 0.9, 0.3], 700, seed=1),
        "y": chain([0.3, 0.3, 0.3], 500, seed=2)[list("dcba")],
    }
    result = analysis.compare(groups, learner=mnlearn.ChowLiu(), permutations=39)
    assert (result.overall["p_value"] == 1 / 40).all()
    for table in (result.pairwise, result.edges, result.nodes):
        found = table.query("p_adjusted <= 0.05")
        assert set(found["first_group"] + found["second_group"]) == {"xodd", "oddy"}
        assert (table["p_adjusted"] >= table["p_value"]).all()
    edges = result.edges.query("p_adjusted <= 0.05")
    assert set(edges["source"] + edges["target"]) == {"bc"}
    assert set(result.nodes.query("p_adjusted <= 0.05 and measure == 'strength'")["node"]) == {
        "b",
        "c",
    }
    assert result.couplings["odd"].loc["b", "c"] == pytest.approx(0.9, abs=0.1)
    limits = result.intervals.query("measure == 'coupling' and source == 'b' and target == 'c'")
    assert ((limits["lower"] < [-0.6, 0, 0.6]) & (limits["upper"] > [-0.6, 0, 0.6])).all()
    assert (limits["upper"] - limits["lower"] < 0.45).all()


def test_a_test_that_cannot_reach_005_says_why():
    X = chain([0.5], 60)
    with pytest.warns(UserWarning, match="at least 19 are needed"):
        analysis.compare(X[:40], X[40:], LogOdds(), permutations=18, resamples=0)
    clusters = [X.index[:30] // 10, X.index[30:] // 10]
    with pytest.warns(mnlearn.DataWarning, match="no p-value can reach"):
        analysis.compare(X[:30], X[30:], LogOdds(), permutations=19, clusters=clusters)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: analysis.compare(X), "two tables, or one list"),
        (lambda X: analysis.compare([X] * 13), "2 to 12"),
        (lambda X: analysis.compare(X, X, X), "one list or dict"),
        (lambda X: analysis.compare(X, X[:10], paired=True), "one row for each person"),
        (lambda X: analysis.compare(X, X[::-1], paired=True), "another order"),
        (
            lambda X: analysis.compare(X, X, paired=True, sample_weight=[None, X.index + 1]),
            "weight",
        ),
        (lambda X: analysis.compare(X, X, paired=True, clusters=[X.index] * 2), "neither paired"),
        (lambda X: analysis.compare([X] * 3, sample_weight=[X.index] * 2), "a list of 3"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(chain([0.5], 20))
