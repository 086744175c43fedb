"""A few new rows may fit both a model's codes and the values of its file."""

import pickle

import numpy as np
import pandas as pd
import pytest

from mnlearn import BayesianIsing, DataWarning, IsingModel, read_table, run_study

RNG = np.random.default_rng(0)
LATENT = RNG.normal(size=(400, 1)) + RNG.normal(size=(400, 4))
STEPS = pd.DataFrame(np.digitize(LATENT, [-1.5, -0.5, 0.5, 1.5]), columns=list("abcd"))
# The file, its options, a row that fits both, and that row's codes if it holds values.
CASES = {
    "from 1": (STEPS + 1, {}, [2, 3, 1, 4], [1, 2, 0, 3]),
    "1/2": (1 + (STEPS > 2), {}, [1, 1, 1, 1], [0, 0, 0, 0]),
    "threshold": (STEPS, {"binarize": 1}, [0, 1, 1, 0], [0, 0, 0, 0]),
    "listed": (STEPS, {"binarize": {"*": [0, 4]}}, [0, 1, 1, 0], [1, 0, 0, 1]),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    raw, options, row, codes = CASES[request.param]
    model = BayesianIsing().fit(read_table(raw, **options)).model_
    return model, pd.DataFrame([row], ["ann"], raw.columns), codes


def test_plain_rows_that_fit_both_are_refused_after_a_fit_on_codes(case):
    model, row, _ = case
    for rows in (row, row.iloc[0], row.to_numpy(), row.to_numpy().tolist()):
        with pytest.raises(ValueError, match=r"fit both.*model\.coded"):
            model.conditional_probabilities(rows)


def test_either_reading_can_be_stated(case):
    model, row, codes = case
    for given_as, expected in (("values", codes), ("codes", row.iloc[0].tolist())):
        coded = model.coded(row[row.columns[::-1]], given_as)
        assert coded.loc["ann"].tolist() == expected
        assert model.impute(coded).loc["ann"].tolist() == expected


def test_what_is_stated_is_checked(case):
    model, row, _ = case
    with pytest.raises(ValueError, match=r"'c' end at .; row ann holds 5. Likewise 'd'"):
        model.coded(row.assign(c=5, d=7), "codes")
    with pytest.raises(ValueError, match="given_as"):
        model.coded(row, "raw")


def test_a_model_takes_each_row_of_its_own_sample(case):
    model, row, _ = case
    sample = model.sample(200, seed=0)
    assert np.array_equal([model.impute(each)[0] for each in sample[:40]], sample[:40])
    assert np.array_equal(model.impute(pd.DataFrame(sample, columns=row.columns)), sample)


@pytest.mark.parametrize("raw", [STEPS + 1, 1 + (STEPS > 1)])
def test_a_model_of_raw_values_takes_its_own_rows_as_codes(raw, tmp_path):
    model = BayesianIsing().fit(raw).model_
    sample = model.sample(40, seed=0)
    model.save(tmp_path / "model.json")
    for judge in model, IsingModel.load(tmp_path / "model.json"):
        assert np.array_equal([judge.impute(judge.impute(row))[0] for row in sample], sample)
    assert np.array_equal(model.impute(sample + 1), sample)
    assert type(pickle.loads(pickle.dumps(sample))) is np.ndarray


def test_a_sample_holds_values_for_a_model_that_was_fitted_on_it():
    sample = BayesianIsing().fit(STEPS + 1).model_.sample(400, seed=0)
    upper = sample[sample.min(axis=1) > 0]
    assert np.array_equal(BayesianIsing().fit(upper).model_.impute(upper), upper - 1)
    learner = BayesianIsing(binarize=1).fit(sample)
    assert learner.score(sample) == learner.score(np.array(sample))
    own = learner.model_.sample(50, seed=0)
    assert learner.score(own) == learner.score(2 * own)


@pytest.mark.parametrize("rows", [2, 60])
def test_read_rows_that_nothing_split_follow_the_threshold_that_was_given(rows):
    model = BayesianIsing().fit(read_table(STEPS, binarize=1)).model_
    mild = STEPS[:rows].clip(upper=1)
    assert not model.impute(read_table(mild, binarize=1)).to_numpy().any()
    with pytest.raises(ValueError, match="fit both"):
        model.impute(read_table(mild[:2]))


def test_imputed_rows_stay_codes_for_a_model_of_raw_values():
    model = BayesianIsing().fit(STEPS + 1).model_
    with pytest.warns(DataWarning, match="read as values"):
        filled = model.impute(pd.DataFrame([[2, 3, np.nan, 4]], columns=STEPS.columns))
    assert filled.iloc[0].tolist() == [1, 2, 2, 3]
    assert model.impute(filled).equals(filled)


PEOPLE = (
    (STEPS[list("ab")] > 1)
    .astype(int)
    .assign(sex=1 + (STEPS["c"] > 1), arm=np.where(STEPS["d"] > 1, "placebo", "drug"))
)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
@pytest.mark.parametrize("fitted", [{}, {"binarize": {"arm": ["drug"], "sex": [1], "a": [0]}}])
@pytest.mark.parametrize("which", ["sex == 1", "sex == 2", "arm == 'drug'", "a == 1", "a < 2"])
def test_read_rows_count_by_their_values_whichever_they_show(fitted, which):
    table = read_table(PEOPLE, **fitted)
    model, rows = BayesianIsing().fit(table).model_, PEOPLE.query(which).index
    for some in (rows, rows[:1], rows[:3]):
        assert np.array_equal(model.impute(read_table(PEOPLE.loc[some])), table.loc[some])


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_other_words_count_only_where_both_say_no():
    def worded(low, high):
        return read_table(PEOPLE.assign(a=np.where(PEOPLE["a"], high, low)))

    model = BayesianIsing().fit(worded("no", "yes")).model_
    assert np.array_equal(model.impute(worded("absent", "present")), worded("no", "yes"))
    with pytest.raises(ValueError, match="'a' was coded as 'no' and 'yes'"):
        model.impute(worded("well", "sick"))


def test_rows_that_were_split_at_another_median_are_refused():
    model = BayesianIsing().fit(read_table(STEPS, binarize="median")).model_
    severe = STEPS[STEPS.sum(axis=1) > 10]
    with pytest.raises(ValueError, match=r"split into '<= 3'.*without binarize"):
        model.impute(read_table(severe, binarize="median"))
    assert np.array_equal(model.impute(read_table(severe)), severe > 2)


@pytest.mark.parametrize("rows", [20, 50, 200])
def test_a_sample_comes_back_through_the_reader(rows):
    ages = np.random.default_rng(1).integers(18, 80, len(STEPS))
    model = BayesianIsing().fit(read_table((STEPS + 1).assign(age=ages))).model_
    sample = pd.DataFrame(model.sample(rows, seed=rows), columns=model.names)
    assert np.array_equal(model.impute(read_table(sample)), sample)


def test_a_sample_of_counts_that_were_cut_is_in_doubt_even_through_the_reader():
    counts = pd.DataFrame(np.random.default_rng(1).poisson(np.exp(1 + LATENT / 2))).add_prefix("n")
    model = BayesianIsing().fit(read_table(counts)).model_
    sample = pd.DataFrame(model.sample(200, seed=0), columns=model.names)
    with pytest.raises(ValueError, match="fit both"):
        model.impute(read_table(sample))
    assert np.array_equal(model.impute(read_table(counts[:200])), read_table(counts)[:200])


def test_codes_may_be_edited_or_turned_back_into_values():
    model = BayesianIsing().fit(STEPS + 1).model_
    row = model.coded(pd.DataFrame([[2, 3, 1, 2]], columns=STEPS.columns), "values")
    assert model.impute(row.assign(a=2)).iloc[0].tolist() == [2, 2, 0, 1]
    assert model.coded(row + 1, "values").equals(row)


def test_a_learner_s_threshold_reaches_its_model_and_splits_once():
    learner = BayesianIsing(binarize=1).fit(STEPS)
    filled, couplings = learner.model_.impute(STEPS), learner.couplings_
    assert np.array_equal(filled, STEPS > 1)
    assert learner.score(filled) == learner.score(STEPS)
    assert np.array_equal(learner.fit(filled).couplings_, couplings)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_imputed_rows_keep_their_people():
    rng = np.random.default_rng(2)
    own = rng.normal(size=(60, 6)).repeat(8, axis=0) * 2 + rng.normal(size=(480, 6))
    visits = pd.DataFrame(1.0 * (own > 0)).add_prefix("q").mask(rng.random(own.shape) < 0.05)
    table = read_table(visits.assign(patient_id=np.arange(480) // 8))
    filled = BayesianIsing().fit(table).model_.impute(table)
    assert len(set(BayesianIsing().fit(filled).evidence_.clusters)) == 60


def test_imputed_rows_may_repeat_their_index():
    model = BayesianIsing().fit(STEPS).model_
    filled = model.impute(pd.concat([STEPS, STEPS]).rename_axis("id"))
    for rows in (filled[:50], filled.reset_index(drop=True), filled[::-1]):
        assert np.array_equal(model.impute(rows), rows)
        assert BayesianIsing().fit(rows).model_.levels == model.levels


@pytest.mark.parametrize("low", [1, -2])
def test_rows_of_the_read_table_keep_their_codes_when_numbered_anew(low):
    table = read_table(STEPS + low)
    model, mildest = BayesianIsing().fit(table).model_, table[table.max(axis=1) < 2]
    for rows in (*(table[k : k + 1] for k in range(80)), pd.concat([mildest] * 3)):
        assert np.array_equal(model.impute(rows.reset_index(drop=True)), rows)


def test_read_rows_follow_a_fit_in_which_1_was_yes_and_2_no():
    raw = 2 - (STEPS > 1)
    model = BayesianIsing().fit(read_table(raw, binarize={"*": [1]})).model_
    assert np.array_equal(model.impute(read_table(raw)), STEPS > 1)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_booleans_and_a_column_that_was_set_are_codes_under_a_threshold():
    model = BayesianIsing().fit(read_table(STEPS, binarize=1)).model_
    assert np.array_equal(model.impute(STEPS[:3] > 1), STEPS[:3] > 1)
    two = read_table(pd.DataFrame([[2, 4, 0, 4], [3, 4, 2, 0]], columns=STEPS.columns), binarize=1)
    assert [model.impute(two.assign(a=code))["a"].sum() for code in (0, 1)] == [0, 2]


@pytest.mark.parametrize(("low", "threshold"), [(1, 3), (-2, 0), (0, 0)])
def test_a_learner_splits_the_values_of_a_read_table(low, threshold):
    raw = STEPS + low
    learner = BayesianIsing(binarize=threshold).fit(read_table(raw))
    assert np.array_equal(learner.couplings_, BayesianIsing().fit(raw > threshold).couplings_)
    assert learner.score(raw) == learner.score(read_table(raw))
    assert np.array_equal(learner.model_.impute(read_table(raw)), raw > threshold)


def test_a_learner_splits_no_read_column_whose_numbers_are_lost():
    table = read_table(STEPS + 1)
    worded = read_table(
        STEPS.assign(a=STEPS["a"].clip(1, 3).map({1: "never", 2: "often", 3: "always"}))
    )
    for edited in (table.rename(columns={"a": "a2"}), table.assign(a=4 - table["a"]), worded):
        with pytest.raises(ValueError, match=r"but 'a2?' hold labels or were edited"):
            BayesianIsing(binarize=3).fit(edited)


def test_a_learner_leaves_two_values_alone_as_the_reader_does():
    raw = STEPS.assign(sex=PEOPLE["sex"])
    learner = BayesianIsing(binarize=0).fit(read_table(raw))
    table = read_table(raw, binarize=dict.fromkeys(STEPS, 0))
    expected = BayesianIsing().fit(table)
    assert np.array_equal(learner.couplings_, expected.couplings_)
    assert learner.score(read_table(raw[:2])) == expected.score(table[:2])


def test_a_study_names_a_threshold_that_it_would_not_apply():
    with pytest.raises(ValueError, match="give binarize= to run_study"):
        run_study(STEPS, learner=BayesianIsing(binarize=1))


def test_given_numbers_are_all_codes_or_all_values_under_a_threshold():
    model = BayesianIsing(binarize=3).fit(STEPS + 1).model_
    found = [model.marginals({"a": v}, given_as="values").loc["a", 1] for v in range(1, 6)]
    assert found == [0, 0, 0, 1, 1]
    assert model.marginals({"a": 1}).loc["a", 1] == 1
    with pytest.raises(ValueError, match="given_as='values'"):
        model.marginals({"a": 2})
