import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mnlearn
from mnlearn import analysis
from mnlearn.analysis.designs import design_of
from tests.mnlearn.resampled import LogOdds, chain
from tests.mnlearn.tables import FAULTS

pytestmark = pytest.mark.filterwarnings(
    "ignore::mnlearn.DataWarning", "ignore:with .* permutations"
)


def again(X, couplings, seed, kept=0.8):
    """Return the same people later on: most answer as before."""
    fresh = chain(couplings, len(X), seed)
    return fresh.mask(pd.Series(np.random.default_rng([seed, 1]).random(len(X)) < kept), X, axis=0)


def regrouping(tables, **options):
    return design_of(dict(enumerate(tables)), LogOdds(), **options).regrouping


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("adjust", [False, True])
def test_three_groups_are_dealt_with_the_chances_that_enumeration_gives(paired, adjust):
    rows = pd.DataFrame([[1, 1], [1, 0], [0, 1], [1, 1], [0, 0], [0, 1]])
    design = regrouping([rows[:2], rows[2:4], rows[4:]], paired=paired, adjust=adjust)
    leanings = np.random.default_rng(1).normal(0, 0.4, (3, 6)) * adjust
    design.leanings = leanings if adjust else None
    deals = sorted(set(itertools.permutations([0, 0, 1, 1, 2, 2])))
    deals = [deal for deal in deals if not paired or len(set(deal[::2])) == 3]
    chances = np.exp([leanings[deal, design.unit].sum() for deal in deals])
    rng = np.random.default_rng(0)
    drawn = pd.Series([deals.index(tuple(design.permuted(rng).argmax(axis=0))) for _ in range(400)])
    counts = drawn.value_counts().reindex(range(len(deals)), fill_value=0)
    assert stats.chisquare(counts, 400 * chances / chances.sum()).pvalue > 0.001


def test_clusters_in_one_group_move_whole_and_others_keep_their_share_of_each_group():
    X, labels = chain([0.5], 12), np.array([*"aabbmm", *"ccdddm"])
    design = regrouping([X[:6], X[6:]], clusters=[labels[:6], labels[6:]], adjust=False)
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


def test_pairing_narrows_the_intervals_and_is_chosen_only_for_rows_that_are_alike():
    before = chain([0.4], 400)
    after = again(before, [0.4], 1)
    with pytest.warns(mnlearn.DataWarning, match="paired=False"):
        paired = analysis.compare(before, after, LogOdds(), permutations=40).intervals
    with warnings.catch_warnings(action="error"):
        plain = analysis.compare(before, after, LogOdds(), paired=False, permutations=40).intervals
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


def test_regroupings_keep_prevalences_and_gaps_that_differ_and_are_plain_otherwise():
    common, rare = chain([0.3], 600), chain([0.3], 300) * chain([0.0], 300, seed=1)
    rare = rare.assign(b=rare["b"].mask(np.random.default_rng(0).random(300) < 0.3))
    design, rng = regrouping([common, rare]), np.random.default_rng(0)
    rows = pd.concat([common, rare])
    terms = np.c_[rows == 1, rows["b"].isna()]
    shares = np.array([design.permuted(rng)[1] @ terms / 300 for _ in range(50)])
    assert np.allclose(shares.mean(axis=0), terms[600:].mean(axis=0), atol=0.025)
    assert (shares.std(axis=0)[:2] > 0.005).all()
    assert regrouping([common, chain([0.3], 300, seed=2)]).freedom > 0.97


def test_the_default_holds_its_level_where_only_prevalences_differ():
    coupling = np.array([[0, 0.4], [0.4, 0]])
    pools = [mnlearn.IsingModel(coupling, [h, h]).sample(12_000, seed=0) for h in (0.0, -1.0)]
    rng, rejected = np.random.default_rng(0), {True: [], False: []}
    for first, second in zip(*(np.split(np.array(rows), 80) for rows in pools), strict=True):
        for adjust, found in rejected.items():
            design = regrouping([first, second[:100]], adjust=adjust)
            deals = np.array([design.observed, *(design.permuted(rng) for _ in range(9))])
            cells = deals @ np.eye(4)[np.r_[first, second[:100]] @ [1, 2]] + 0.5
            differences = abs(np.log(cells) @ [1, -1, -1, 1] @ [1, -1])
            found.append((differences[1:] >= differences[0]).sum() < 2)  # p <= 0.2
    assert 0.08 < np.mean(rejected[True]) < 0.32 and np.mean(rejected[False]) > 0.4


def test_an_identifier_pairs_the_people_whatever_their_order_and_leaves_nobody_out():
    table = mnlearn.read_table(FAULTS / "pre_post.csv").sample(frac=1, random_state=0)[:560]
    ids = pd.read_csv(FAULTS / "pre_post.csv")["id"][table.index]
    groups = [rows.drop(columns="time") for _, rows in table.groupby("time")]
    ids = np.concatenate([ids[rows.index] for rows in groups])
    named = [
        pd.DataFrame(rows.to_numpy(), pd.Index(own, name="id"))
        for rows, own in zip(groups, np.split(ids, [len(groups[0])]), strict=True)
    ]
    for tables in (groups, named):
        with pytest.warns(mnlearn.DataWarning, match="'id' repeats"):
            design = design_of(dict(enumerate(tables)), LogOdds())
        deal = design.regrouping.permuted(np.random.default_rng(0))
        assert design.kind == "paired" and deal.sum() == 560
        assert all(len(set(ids[own > 0])) == own.sum() for own in deal)
        assert (deal[0] > design.regrouping.observed[0]).sum() > 100


def test_visits_of_people_who_only_share_a_number_stay_together():
    X, visits = chain([0.5], 96), np.arange(48) // 4
    design = regrouping([X[:48], X[48:]], clusters=[visits, visits], paired=True)
    deal = design.permuted(np.random.default_rng(0))[0].reshape(2, 12, 4)
    assert not np.ptp(deal, axis=2).any() and (deal.sum(axis=0) == 1).all() and deal[1].any()


def test_series_change_groups_in_blocks_and_each_fit_is_told_its_groups_design():
    states = np.cumsum(np.random.default_rng(0).random(600) < 1 / 6)
    sticky = [chain([0.3], 200, seed).loc[states] for seed in (0, 1)]
    design = design_of(dict(enumerate(sticky)), mnlearn.BayesianIsing())
    deal = design.regrouping.permuted(np.random.default_rng(0))
    assert design.kind == "series" and 5 < np.count_nonzero(np.diff(deal[0])) < 1200 / 20
    for rows, evidence in zip(design.groups(deal), design.evidence, strict=True):
        assert rows.data.evidence is evidence and evidence.effective_rows < 300


def test_a_selected_group_is_dealt_only_rows_that_it_would_admit():
    everybody, others = (chain([0.2] * 5, rows, seed) for seed, rows in enumerate([400, 900]))
    patients = others[others.sum(axis=1) >= 3]
    design = design_of({0: everybody, 1: patients}, mnlearn.BayesianIsing())
    deal = design.regrouping.permuted(np.random.default_rng(0))
    assert [evidence.min_sum for evidence in design.evidence] == [0, 3]
    assert design.groups(deal)[1].data.to_frame().sum(axis=1).min() == 3
    assert deal[1, :400].sum() > 100


def test_the_scale_of_a_groups_sampling_weights_changes_nothing():
    groups = [chain([0.4, 0.2], 120, seed) for seed in (0, 1)]
    weights = np.random.default_rng(0).lognormal(size=(2, 120))
    one, other = (
        analysis.compare(*groups, LogOdds(), permutations=19, sample_weight=list(weights * scale))
        for scale in (1, np.array([[1e-2], [1e3]]))
    )
    pd.testing.assert_frame_equal(one.edges, other.edges)
    pd.testing.assert_frame_equal(one.intervals, other.intervals)


def test_the_edges_that_a_small_group_misses_are_no_difference_in_strength():
    groups = [chain([0.15] * 7, rows, seed) for seed, rows in enumerate([60, 2000])]
    strength = analysis.compare(*groups, permutations=19).intervals.iloc[0]
    assert strength["lower"] < strength["difference"] < -0.8 and strength["upper"] > 0


def test_the_detectable_difference_is_that_of_a_normal_test():
    groups = [chain([0.3], 1000, seed) for seed in (0, 1)]
    result = analysis.compare(*groups, LogOdds(), permutations=199, resamples=0)
    error = np.sqrt(2 / 1000) * np.cosh(0.3)
    assert result.detectable == pytest.approx((1.96 + 0.84) * error, rel=0.15)
    assert analysis.compare(*groups, LogOdds(), permutations=5, resamples=0).detectable == np.inf


@pytest.mark.parametrize("analyse", [analysis.bootstrap, analysis.case_dropping, analysis.compare])
def test_a_missing_code_in_a_covariate_is_refused(analyse):
    X = pd.read_csv(FAULTS / "age999.csv")
    ages = X[["age"]]
    X = X.drop(columns="age")
    with pytest.raises(ValueError, match="999"):
        if analyse is analysis.compare:
            analyse(X, X, covariates=[ages, ages])
        else:
            analyse(X, covariates=ages)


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
        (lambda X: analysis.compare(X, X, clusters=[X.index, None]), "for every group"),
        (lambda X: analysis.compare([X] * 3, sample_weight=[X.index] * 2), "a list of 3"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(chain([0.5], 20))
