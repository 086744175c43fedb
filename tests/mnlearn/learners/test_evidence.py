"""Rows that say less than their number: series, clusters, weights, and a selection."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from mnlearn import BayesianIsing, DataWarning, IsingModel, StepwiseIsing, read_table
from mnlearn.analysis import check_model
from mnlearn.cli import main
from mnlearn.learners.evidence import assess

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

PATH = np.eye(8, k=1, dtype=bool) | np.eye(8, k=-1, dtype=bool)
CHAIN = np.asarray(IsingModel(0.4 * PATH).sample(3000, seed=0))


def sticky(rng, rows=1000, columns=12, flip=0.1):
    flips = rng.random((rows, columns)) < flip
    return (flips.cumsum(axis=0) + rng.integers(2, size=columns)) % 2


def panel(rng, people=80, visits=6):
    ids = rng.permutation(people * visits) // visits
    return (rng.random((people, 12)) < 0.5)[ids] ^ (rng.random((len(ids), 12)) < 0.05), ids


def evidence(X, **given):
    return assess(X, BayesianIsing(), **given).evidence


@pytest.mark.parametrize("seed", range(3))
def test_a_series_keeps_its_true_pair_alone(seed):
    rng = np.random.default_rng(seed)
    X = sticky(rng)
    X[:, 1] = X[:, 0] ^ (rng.random(len(X)) < 0.2)
    with pytest.warns(DataWarning, match="time series"):
        fit = BayesianIsing().fit(X)
    assert np.argwhere(np.triu(fit.inclusion_ >= 0.9)).tolist() == [[0, 1]]
    assert BayesianIsing(rows="independent").fit(X).adjacency_.sum() > 10


@pytest.mark.parametrize("rows", [50, 80])
def test_slow_noisy_columns_in_few_rows_do_not_pass_for_a_sort(rows):
    rng, false = np.random.default_rng(0), []
    for _ in range(20):
        slow = lfilter([0.28], [1, -0.96], rng.normal(size=(rows + 100, 14)), axis=0)[100:]
        noisy = (slow - slow.mean(axis=0)) / slow.std(axis=0) + 0.8 * rng.normal(size=slow.shape)
        false.append(BayesianIsing().fit(noisy > 0).adjacency_.sum() / 2)
    assert np.mean(false) <= 2


def test_design_effects_are_those_of_theory():
    rng = np.random.default_rng(0)
    assert evidence(sticky(rng, 4000)).inflation == pytest.approx(1.64 / 0.36, rel=0.15)
    X, ids = panel(rng, 400)
    assert evidence(X, clusters=ids).inflation == pytest.approx(1 + 5 * 0.9**4, rel=0.1)


@pytest.mark.parametrize(
    "weights", [np.zeros(8), np.ones(8), 2.0 ** np.arange(8), np.sin(range(8))]
)
def test_a_sort_is_no_series(weights):
    assert evidence(CHAIN[np.argsort(CHAIN @ weights, kind="stable")]).effects is None


def test_a_sort_within_groups_that_the_table_does_not_show_is_no_series(reference):
    assert evidence(read_table(reference / "tables/autism.csv", drop=["work"])).effects is None


@pytest.mark.parametrize(("rows", "copies"), [(300, 2), (40, 8)])
def test_rows_that_all_come_several_times_count_once(rows, copies):
    X = np.random.default_rng(0).integers(4, size=(rows, 10)).repeat(copies, axis=0)
    assert evidence(X).effective_rows == pytest.approx(rows, rel=0.3)


def test_an_identifier_that_repeats_is_the_cluster(tmp_path, capsys):
    X, ids = panel(np.random.default_rng(0))
    text = pd.DataFrame(X * 1).add_prefix("q").assign(id=ids).to_csv(index=False)
    table = read_table(io.StringIO(text)).sample(frac=1, random_state=0).reset_index(drop=True)
    stated = BayesianIsing().fit(X, clusters=ids)
    assert not stated.adjacency_.any()
    np.testing.assert_allclose(BayesianIsing().fit(table).inclusion_, stated.inclusion_, atol=1e-3)
    assert BayesianIsing(rows="independent").fit(table).adjacency_.sum() > 10
    (tmp_path / "panel.csv").write_text(text)
    assert main(["fit", str(tmp_path / "panel.csv")]) == 0
    printed = capsys.readouterr().out
    assert " 0 edges" in printed
    assert "80 clusters of 'id'" in printed


def test_a_resample_keeps_the_design_of_its_original():
    data = assess(sticky(np.random.default_rng(0)), BayesianIsing())
    shuffled = replace(data, spins=np.random.default_rng(1).permutation(data.spins))
    assert BayesianIsing().fit(shuffled).evidence_ is data.evidence


@pytest.mark.parametrize("learner", [BayesianIsing, StepwiseIsing])
def test_sampling_weights_have_no_scale(learner):
    X, weights = CHAIN[:400], np.random.default_rng(0).integers(100, 3000, 400)
    with pytest.raises(ValueError, match="expansion weights"):
        learner().fit(X, sample_weight=weights)
    small = learner().fit(X, sample_weight=weights / 7919)
    large = learner().fit(X, sample_weight=weights, weights_are="sampling")
    np.testing.assert_allclose(small.couplings_, large.couplings_, atol=1e-4)
    assert large.evidence_.size == pytest.approx(weights.sum() ** 2 / (weights @ weights))
    counted = learner().fit(X, sample_weight=weights, weights_are="counts")
    assert counted.evidence_.size == weights.sum()


def test_a_table_of_large_counts_is_no_survey():
    patterns, counts = np.unique(CHAIN, axis=0, return_counts=True)
    assert evidence(patterns, sample_weight=50 * counts).size == 50 * len(CHAIN)


def test_numbered_sites_are_categories():
    rng = np.random.default_rng(0)
    site = rng.integers(1, 5, 800)
    X = rng.random((800, 6)) < np.array([0, 0.2, 0.8, 0.8, 0.2])[site, None]
    fit = BayesianIsing().fit(X, covariates={"site": site})
    assert not fit.adjacency_.any()
    assert list(fit.covariate_effects_) == [f"site={k}" for k in range(1, 5)]


def test_a_selection_on_the_sum_is_corrected_for():
    kept = CHAIN[CHAIN.sum(axis=1) >= 4]
    fit = BayesianIsing().fit(kept)
    assert fit.evidence_.min_sum == 4
    np.testing.assert_array_equal(fit.inclusion_ >= 0.9, PATH)
    assert (BayesianIsing(min_sum=0).fit(kept).couplings_ < 0).any()


@pytest.mark.parametrize(("prevalence", "least"), [(0.05, 1), (0.85, 9)])
def test_a_selection_that_leaves_few_different_sums_is_found(prevalence, least):
    X = np.random.default_rng(0).random((1500, 10)) < prevalence
    assert evidence(X[X.sum(axis=1) >= least]).min_sum == least
    assert evidence(X).min_sum == 0


def test_a_floor_that_some_columns_make_is_no_selection():
    rng = np.random.default_rng(0)
    rare = rng.random((3000, 4)) < 0.2
    for floor in (np.eye(5)[rng.integers(5, size=3000)], np.c_[CHAIN[:, 0], 1 - CHAIN[:, 0]]):
        assert evidence(np.c_[floor, rare]).min_sum == 0


@pytest.mark.parametrize("seed", [6, 7, 8])
def test_a_fixed_sum_with_a_few_slips_is_no_selection(seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((50, 20)).argsort(axis=1) < 5) ^ (rng.random((50, 20)) < 0.005)
    assert BayesianIsing().fit(X).evidence_.min_sum == 0


@pytest.mark.parametrize(("rows", "slips"), [(1000, 0.002), (150, 0.01)])
def test_dummies_with_slips_are_no_selection(rows, slips):
    for rng in map(np.random.default_rng, range(10)):
        X = np.eye(5, dtype=bool)[rng.integers(5, size=(rows, 8))].reshape(rows, -1)
        assert evidence(X ^ (rng.random(X.shape) < slips)).selection is None


@pytest.mark.parametrize("seed", range(3))
def test_a_question_that_needs_one_tick_makes_no_edges(seed):
    ticks = np.random.default_rng(seed).random((1000, 10)) < 0.04
    fit = BayesianIsing().fit(ticks[ticks.any(axis=1)][:200])
    assert fit.evidence_.selection.least == 1
    assert fit.inclusion_.max() < 0.9


def test_a_cliff_in_a_series_is_no_proof_of_a_selection():
    X = sticky(np.random.default_rng(0), 3000, 8)
    X = X[X.sum(axis=1) >= 4]
    assert evidence(X).selection.least == 4
    assert evidence(X).min_sum == 0
    assert evidence(np.random.default_rng(0).permutation(X)).min_sum == 4


def test_a_high_cut_with_few_rows_above_it_is_no_fixed_sum():
    X = np.random.default_rng(0).random((20_000, 10)) < 0.32
    assert evidence(X[X.sum(axis=1) >= 7][:200]).selection.least == 7


def false_edges(fit, size=8):
    return np.count_nonzero(np.triu(fit.inclusion_[:size, :size] >= 0.9, 2))


@pytest.mark.parametrize("signs", [[1] * 8, [-1] * 8])
def test_a_selection_on_some_columns_is_found_with_their_signs(signs):
    rng = np.random.default_rng(0)
    items = np.where(np.array(signs) > 0, CHAIN, 1 - CHAIN)[CHAIN.sum(axis=1) >= 5]
    X = np.c_[items, rng.integers(2, size=(len(items), 2))]
    with pytest.warns(DataWarning, match="a sum of at least 5 over"):
        fit = BayesianIsing().fit(X)
    assert fit.evidence_.selection.signs == (*signs, 0, 0)
    assert false_edges(fit) <= 1 < 10 < false_edges(BayesianIsing(min_sum=0).fit(X))


@pytest.mark.parametrize(("columns", "least"), [(9, 6), (9, 7), (6, 4), (12, 9)])
def test_a_high_cut_on_the_plain_sum_is_not_taken_for_another(columns, least):
    chain = IsingModel(0.3 * (np.eye(columns, k=1) + np.eye(columns, k=-1)))
    for seed in range(4):
        X = chain.sample(12_000, seed=seed)
        assert evidence(X[X.sum(axis=1) >= least]).min_sum == least


@pytest.mark.parametrize("stragglers", [1, 8])
def test_a_few_rows_below_the_cut_do_not_hide_it(stragglers):
    sums = CHAIN.sum(axis=1)
    X = np.r_[CHAIN[sums >= 5], CHAIN[(sums == 4) | (sums == 2)][:stragglers]]
    with pytest.warns(DataWarning, match="a sum score of at least 5"):
        fit = BayesianIsing().fit(X)
    assert false_edges(fit) <= 1 < 10 < false_edges(BayesianIsing(min_sum=0).fit(X))
    assert not check_model(fit, X).misfit


def one_trait(seed, rows, columns):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(rows, 1)) + 0.6 * rng.normal(size=(rows, columns)) > 0) * 1


def test_a_selection_on_a_scale_with_reversed_items_is_found():
    X = one_trait(0, 1500, 12)
    X = X[X.sum(axis=1) >= 4] ^ (np.arange(12) < 3)
    assert evidence(X).selection[:2] == ((-1,) * 3 + (1,) * 9, 4)


def test_a_camp_of_alike_rows_is_no_cliff():
    assert not any(evidence(one_trait(seed, 200, 20)).selection for seed in range(20))


def test_the_model_of_dummies_less_a_rare_first_level_stands_for_their_own_rows():
    rng = np.random.default_rng(0)
    table = np.c_[np.eye(12)[rng.integers(12, size=400)], rng.integers(2, size=400)]
    table[0] = np.eye(13)[-1]  # the only row of the level that has no column
    rows = BayesianIsing().fit(table).model_.sample(4000, seed=0)
    assert rows.sum(axis=1).mean() == pytest.approx(table.sum(axis=1).mean(), abs=0.05)


def test_two_sets_of_dummies_whose_first_levels_seldom_meet_are_no_selection():
    rng = np.random.default_rng(0)
    carrier, origin = rng.integers(8, size=1500), rng.integers(3, size=1500)
    origin[(carrier == 0) & (origin == 0) & (rng.random(1500) < 0.9)] = 1
    table = np.c_[np.eye(8)[carrier, 1:], np.eye(3)[origin, 1:]]
    assert BayesianIsing().fit(table).evidence_.selection is None


def test_dummies_and_whole_populations_are_no_selection():
    dummies = np.eye(8, dtype=int)[np.random.default_rng(0).integers(8, size=len(CHAIN)), 1:]
    assert not any(evidence(X).selection for X in (CHAIN, dummies, np.c_[CHAIN, dummies]))


@pytest.mark.parametrize("people", [2, 3])
def test_series_that_take_turns_are_a_series(people):
    rng = np.random.default_rng(people)
    X = np.stack([sticky(rng, 200, flip=0.05) for _ in range(people)], axis=1).reshape(-1, 12)
    assert BayesianIsing().fit(X).adjacency_.sum() // 2 <= 2


@pytest.mark.parametrize(
    "reading",
    [
        lambda frame: read_table(frame, columns="q*"),
        lambda frame: read_table(frame, drop="id"),
        lambda frame: read_table(frame.rename(columns={"id": "PID"})),
        lambda frame: read_table(frame.assign(visit_id=np.arange(480) % 12).iloc[:, ::-1]),
        lambda frame: read_table(frame).rename(columns=str.upper),
        lambda frame: frame.set_index("id"),
    ],
)
def test_the_identifier_is_the_cluster_however_the_columns_were_picked(reading):
    X, ids = panel(np.random.default_rng(0))
    found = evidence(reading(pd.DataFrame(X * 1).add_prefix("q").assign(id=ids + 1)))
    assert np.array_equal(found.clusters, pd.factorize(ids)[0])


def test_many_numbered_sites_are_a_category_and_ages_are_not():
    rng = np.random.default_rng(0)
    site, age = rng.integers(30, size=1200), rng.integers(20, 60, 1200)
    X = rng.normal(size=(1200, 8)) + rng.normal(size=(30, 8))[site] + (age[:, None] - 40) / 20 > 0
    fit = BayesianIsing().fit(X, covariates={"site": site, "age": age})
    assert [*fit.covariate_effects_] == [*(f"site={k}" for k in range(30)), "age"]
    assert not false_edges(fit)
    with pytest.raises(ValueError, match="0 may mark a missing value in 'age'"):
        BayesianIsing().fit(X, covariates={"age": age * (rng.random(1200) > 0.05)})


def coins(rng, rows=1000, columns=12):
    return rng.integers(2, size=(rows, columns))


@pytest.mark.parametrize(
    "series",
    [
        lambda rng: np.where(rng.random((1000, 12)) < 0.45, sticky(rng, flip=0.003), coins(rng)),
        lambda rng: np.stack([sticky(rng, 150, flip=0.05) for _ in range(7)], 1).reshape(-1, 12),
        lambda rng: sticky(rng, flip=0.92),
    ],
    ids=["faint drift", "weekly", "alternating"],
)
def test_a_series_is_seen_whatever_its_rhythm(series):
    X = series(np.random.default_rng(0))
    assert BayesianIsing().fit(X).adjacency_.sum() // 2 <= 1
    assert BayesianIsing(rows="independent").fit(X).adjacency_.sum() // 2 >= 4


@pytest.mark.parametrize("reading", [lambda frame: frame, read_table, np.asarray])
def test_numbers_that_tie_rows_together_are_the_cluster_under_any_name(reading):
    X, ids = panel(np.random.default_rng(0))
    fit = BayesianIsing().fit(reading(pd.DataFrame(X * 1).add_prefix("q").assign(vpn=ids + 100)))
    assert np.array_equal(fit.evidence_.clusters, pd.factorize(ids)[0])
    assert fit.adjacency_.sum() // 2 <= 1


@pytest.mark.parametrize(("name", "step"), [("VP", 1), ("record_id", 1), ("ID", 1.01)])
def test_a_few_people_are_clusters_however_they_are_numbered(name, step):
    X, ids = panel(np.random.default_rng(0), people=8, visits=60)
    table = read_table(pd.DataFrame(X * 1).add_prefix("q").assign(**{name: step * (ids + 1)}))
    assert np.array_equal(evidence(table).clusters, pd.factorize(ids)[0])


@pytest.mark.parametrize("waves", [2, 5])
def test_stacked_waves_need_no_identifier(waves):
    rng = np.random.default_rng(0)
    X = np.tile(rng.random((150, 20)) < 0.5, (waves, 1)) ^ (rng.random((150 * waves, 20)) < 0.1)
    fit = BayesianIsing().fit(X)
    assert np.array_equal(fit.evidence_.clusters, np.arange(len(X)) % 150)
    assert fit.adjacency_.sum() // 2 <= 1


def test_equal_blocks_that_are_sorted_or_copied_are_no_waves():
    blocks = [block[np.argsort(block.sum(axis=1))] for block in np.split(CHAIN, 4)]
    assert evidence(np.concatenate(blocks)).clusters is None
    assert evidence(np.tile(CHAIN[:200], (3, 1))).clusters is None


@pytest.mark.parametrize("effect", [np.sqrt, np.sin, lambda age: 2.0 * (age > 4)])
def test_a_measurement_in_whole_numbers_is_no_cluster(effect):
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 1500)
    X = rng.normal(size=(1500, 8)) + (shift := effect(age[:, None] / 10)) > shift.mean()
    assert evidence(np.c_[X, age]).clusters is None


def test_clusters_that_cut_across_a_series_leave_its_correction():
    X, years = sticky(np.random.default_rng(0), flip=0.05), np.arange(1000) % 20
    assert evidence(X, clusters=years).inflation == pytest.approx(evidence(X).inflation, rel=0.2)


@pytest.mark.parametrize(("sites", "rows", "spread"), [(30, 1500, 0.4), (120, 2400, 1)])
def test_sites_are_a_category_however_many_or_alike(sites, rows, spread):
    rng = np.random.default_rng(0)
    site, shifts = rng.integers(sites, size=rows), spread * rng.normal(size=(sites, 1))
    X = rng.normal(size=(rows, 10)) + shifts[site] > 0
    fit = BayesianIsing().fit(X, covariates={"site": site})
    assert fit.covariate_effects_.shape[1] == sites
    assert fit.adjacency_.sum() // 2 <= 1


@pytest.mark.parametrize("rows", [40, 60])
def test_a_short_diary_is_a_series(rows):
    diaries = [sticky(np.random.default_rng(seed), rows, flip=0.15) for seed in range(20)]
    assert sum(evidence(X).effects is not None for X in diaries) >= 18


def test_a_short_diary_of_ratings_with_gaps_is_a_series():
    for rng in map(np.random.default_rng, range(12)):
        ratings = sum(sticky(rng, 45, 16) for _ in range(4))
        assert evidence(np.where(rng.random(ratings.shape) < 0.1, np.nan, ratings)).block > 1


def test_a_few_people_in_turn_make_no_edges_without_an_identifier():
    for rng in map(np.random.default_rng, range(4)):
        X = rng.normal(size=(6, 12)).repeat(80, axis=0) + rng.normal(0, 0.6, (480, 12)) > 0
        assert BayesianIsing().fit(X).adjacency_.sum() // 2 <= 1


def test_slow_waves_under_noise_make_no_edges():
    for rng in map(np.random.default_rng, range(4)):
        waves = lfilter([0.12], [1, -0.993], rng.normal(size=(800, 26)), axis=0)
        X = np.digitize(waves + 1.2 * rng.normal(size=waves.shape), [-1.5, -0.5, 0.5, 1.5])
        assert BayesianIsing().fit(X).adjacency_.sum() // 2 <= 1


def test_the_phase_of_a_diary_gets_no_edges():
    for rng in map(np.random.default_rng, range(4)):
        X = np.c_[sticky(rng, 600, flip=0.15), np.arange(600) // 300]
        assert not BayesianIsing().fit(X).adjacency_[-1].any()


def test_a_long_rhythm_is_a_series():
    rng = np.random.default_rng(0)
    X = np.stack([sticky(rng, 50, flip=0.05) for _ in range(24)], 1).reshape(-1, 12)
    assert BayesianIsing().fit(X).adjacency_.sum() // 2 <= 1
    assert BayesianIsing(rows="independent").fit(X).adjacency_.sum() // 2 >= 4


@pytest.mark.parametrize("groups", [2, 3])
def test_groups_that_were_sorted_one_by_one_are_no_series(groups):
    parts = np.array_split(CHAIN[:900], groups)
    assert evidence(np.vstack([part[np.lexsort(part.T)] for part in parts])).effects is None


@pytest.mark.parametrize(
    ("name", "first", "schools"), [("school", 1, 8), ("schule", 101, 10), ("schule", 1, 25)]
)
def test_numbered_schools_are_clusters_however_few(name, first, schools):
    rng, school = np.random.default_rng(0), np.arange(schools).repeat(50)
    X = rng.normal(size=(len(school), 12)) + rng.normal(size=(schools, 12))[school] > 0
    table = read_table(pd.DataFrame(X * 1).add_prefix("q").assign(**{name: first + school}))
    assert np.array_equal(evidence(table).clusters, school)


@pytest.mark.parametrize("points", [2 ** np.arange(8), [17, 120, 45, 310, 83, 9, 251, 64]])
@pytest.mark.parametrize("prevalence", [0.25, 0.5])
def test_a_score_that_follows_from_the_columns_is_no_cluster(points, prevalence):
    X = np.random.default_rng(0).random((1500, 8)) < prevalence
    assert evidence(np.c_[X, X @ points]).clusters is None


def test_people_who_came_late_and_have_few_visits_do_not_hide_the_cluster():
    rng, ids = np.random.default_rng(0), np.arange(90).repeat(np.arange(9, 0, -1).repeat(10))
    X = rng.normal(size=(90, 10))[ids] + rng.normal(size=(len(ids), 10)) > 0
    assert np.array_equal(evidence(np.c_[X, ids + 101]).clusters, ids)


def test_scattered_numbers_with_unequal_visits_are_the_cluster():
    rng = np.random.default_rng(0)
    X, ids = panel(rng)
    kept, numbers = rng.random(len(X)) < 0.7, rng.choice(9000, 80, replace=False)[ids] + 1000
    assert np.array_equal(evidence(np.c_[X, numbers][kept]).clusters, pd.factorize(ids[kept])[0])


@pytest.mark.parametrize("parts", [2, 3, 6, 20])
@pytest.mark.parametrize("key", [np.eye(20)[0], np.arange(20) < 4], ids=["item", "subscale"])
def test_parts_that_were_sorted_by_one_key_keep_their_evidence(parts, key):
    X = one_trait(parts, 900, 20)
    order = np.lexsort([X @ key, np.arange(900) * parts // 900])
    assert evidence(X[order]).inflation < 1.2


@pytest.mark.parametrize("column", ["party", "el-salvador-aid", "water-project-cost-sharing"])
def test_the_house_votes_keep_their_edges_when_sorted_by_a_vote(column, datasets):
    votes = read_table(datasets / "house_votes84.csv")
    fit = BayesianIsing().fit(votes.sort_values(column, kind="stable"))
    assert fit.adjacency_.sum() >= 0.9 * BayesianIsing().fit(votes).adjacency_.sum()


@pytest.mark.parametrize("rows", ["auto", "series"])
def test_a_series_that_runs_through_its_clusters_keeps_its_correction(rows):
    X, days = sticky(np.random.default_rng(0), flip=0.02), np.arange(1000) // 5
    found = assess(X, BayesianIsing(rows=rows), clusters=days).evidence
    assert found.inflation == pytest.approx(evidence(X).inflation, rel=0.1)


def test_a_panel_is_worth_the_same_in_the_order_of_its_people():
    X, ids = panel(np.random.default_rng(0))
    order = ids.argsort()
    found = evidence(X[order], clusters=ids[order])
    assert found.inflation == pytest.approx(evidence(X, clusters=ids).inflation, rel=1e-3)


def test_a_selection_on_symptoms_is_found_beside_ratings():
    rng = np.random.default_rng(0)
    ratings = np.digitize(rng.normal(size=(3000, 7)) + rng.normal(size=(3000, 1)), [-2, -1, 0, 1])
    found = evidence(np.c_[CHAIN, ratings][CHAIN.sum(axis=1) >= 5]).selection
    assert found[:2] == ((1,) * 8 + (0,) * 7, 5)


@pytest.mark.parametrize("name", ["study_site", "Centre No"])
def test_named_sites_are_clusters_however_unequal(name):
    rng, site = np.random.default_rng(0), np.arange(9).repeat(300 // np.arange(1, 10))
    X = rng.normal(size=(len(site), 12)) + rng.normal(size=(9, 12))[site] > 0
    table = read_table(pd.DataFrame(X * 1).add_prefix("q").assign(**{name: site + 1}))
    assert np.array_equal(evidence(table).clusters, site)


def test_two_sticky_columns_cost_the_other_pairs_nothing():
    X = np.c_[sticky(np.random.default_rng(0), len(CHAIN), 2, flip=0.01), CHAIN]
    effects = evidence(X).effects
    assert effects[0, 1] > 20
    assert np.triu(effects[2:, 2:], 1).max() == 1


@pytest.mark.parametrize(("prevalence", "columns"), [(0.5, 50), (0.1, 25)])
def test_heavy_rows_make_no_edges(prevalence, columns):
    edges = 0
    for rng in map(np.random.default_rng, range(6)):
        X, weights = rng.random((1200, columns)) < prevalence, rng.lognormal(0, 1.4, 1200)
        edges += BayesianIsing().fit(X, sample_weight=weights).adjacency_.sum() // 2
    assert edges <= 1


@pytest.mark.parametrize("sizes", [[60] * 5, [150, 80, 30, 20, 10, 10]])
def test_the_design_effect_of_a_few_clusters_is_the_variance_of_chance_correlations(sizes):
    rng, site = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(300, 150)) + rng.normal(size=(len(sizes), 150))[site] > 0
    effects = assess(X, BayesianIsing(), clusters=site).evidence.effects
    pairs = np.triu_indices(150, 1)
    assert np.mean(300 * np.corrcoef(X.T)[pairs] ** 2 / effects[pairs]) == pytest.approx(1, abs=0.1)


def test_a_mild_series_makes_no_edges_among_many_columns():
    edges = 0
    for rng in map(np.random.default_rng, range(3)):
        X = lfilter([1], [1, -0.4], rng.normal(size=(400, 100)), axis=0) > 0
        edges += BayesianIsing().fit(X).adjacency_.sum() // 2
    assert edges <= 2


def test_rare_columns_that_share_one_cluster_are_no_edges():
    edges = 0
    for rng in map(np.random.default_rng, range(3)):
        site = rng.choice(12, 400, p=rng.dirichlet(np.ones(12)))
        X = 0.4 * rng.normal(size=(400, 80)) + 0.9 * rng.normal(size=(12, 80))[site] > 1.3
        edges += BayesianIsing().fit(X, clusters=site).adjacency_.sum() // 2
    assert edges <= 3
