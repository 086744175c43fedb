"""A few new rows may fit both a model's codes and the values of its file."""

import numpy as np
import pandas as pd
import pytest

from mnlearn import BayesianIsing, DataWarning, read_table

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


def test_a_plain_table_that_fits_both_is_refused_after_a_fit_on_codes(case):
    model, row, _ = case
    for rows in (row, row.iloc[0], row.to_numpy().tolist()):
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
    with pytest.raises(ValueError, match="row ann holds 5"):
        model.coded(row.assign(c=5), "codes")
    with pytest.raises(ValueError, match="given_as"):
        model.coded(row, "raw")


@pytest.mark.filterwarnings("ignore:these rows fit both")
def test_a_model_takes_each_row_of_its_own_sample(case):
    model, row, _ = case
    sample = model.sample(200, seed=0)
    assert np.array_equal([model.impute(each)[0] for each in sample[:40]], sample[:40])
    assert np.array_equal(model.impute(pd.DataFrame(sample, columns=row.columns)), sample)


def test_a_read_row_that_nothing_split_is_in_doubt_too():
    model = BayesianIsing().fit(read_table(STEPS, binarize=1)).model_
    rows = pd.DataFrame([[0, 1, 1, 0], [1, 0, 0, 1]], columns=STEPS.columns)
    with pytest.raises(ValueError, match="fit both"):
        model.impute(read_table(rows, binarize=1))
    assert not model.coded(read_table(rows, binarize=1), "values").to_numpy().any()


def test_imputed_rows_stay_codes_for_a_model_of_raw_values():
    model = BayesianIsing().fit(STEPS + 1).model_
    with pytest.warns(DataWarning, match="read as values"):
        filled = model.impute(pd.DataFrame([[2, 3, np.nan, 4]], columns=STEPS.columns))
    assert filled.iloc[0].tolist() == [1, 2, 2, 3]
    assert model.impute(filled).equals(filled)
