import numpy as np
import pytest
from scipy import stats

import mnlearn
from mnlearn import IsingModel, analysis

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

PAIR = IsingModel([[0, 0.1], [0.1, 0]])


class SignTest:
    """Finds a pair's edge if its columns agree too often for chance, with a known power."""

    def fit(self, X):
        spins = 2 * X.to_numpy(float) - 1
        z = spins[:, 0] @ spins[:, 1] / np.sqrt(len(X))
        self.couplings_ = (z > 2) * (1 - np.eye(2))
        return self


class Fixed:
    """Always finds one true edge of a chain of four, and one false one."""

    def fit(self, X):
        self.couplings_ = np.zeros((4, 4))
        self.couplings_[[0, 1, 0, 3], [1, 0, 3, 0]] = 0.5


def test_the_size_for_a_goal_is_the_one_that_theory_gives():
    result = analysis.power(PAIR, SignTest(), goal={"sensitivity": 1}, certainty=0.9, repeats=150)
    summary = result.summary.set_index("size")
    theory = stats.norm.cdf(np.tanh(0.1) * np.sqrt(summary.index) - 2)
    assert np.allclose(summary["reached"], theory, atol=0.11)
    assert result.size == pytest.approx(((2 + stats.norm.ppf(0.9)) / np.tanh(0.1)) ** 2, rel=0.25)
    assert (summary["reached"].loc[result.size :] >= 0.9).all()
    assert summary["specificity"].isna().all()  # the model has no absent pair


def test_the_search_goes_beyond_the_first_sizes_in_both_directions():
    weak, strong = (IsingModel(c * (1 - np.eye(2))) for c in (0.04, 2.0))
    assert 3000 < analysis.power(weak, SignTest(), repeats=10).size < 10_000
    assert analysis.power(strong, SignTest(), repeats=5).size == 25


def test_the_measures_follow_their_definitions_and_given_sizes_are_the_only_ones():
    upper = np.diag([0.2, 0.4, 0.6], 1)
    result = analysis.power(IsingModel(upper + upper.T), Fixed(), sizes=[90, 60], repeats=7)
    assert result.size is None and result.studies["size"].tolist() == [60] * 7 + [90] * 7
    row = result.summary.iloc[0]
    assert row[["sensitivity", "specificity", "precision"]].tolist() == pytest.approx(
        [1 / 3, 2 / 3, 0.5]
    )
    assert row["weights"] == pytest.approx(
        stats.pearsonr([2, 0, 0, 4, 0, 6], [1, 0, 1, 0, 0, 0])[0]
    )
    assert row["strength"] == pytest.approx(stats.pearsonr([2, 6, 10, 6], [2, 1, 0, 1])[0])


def test_a_design_effect_divides_the_rows_and_a_fit_brings_its_own():
    result = analysis.power(PAIR, SignTest(), sizes=[1600], repeats=150, design_effect=4)
    theory = stats.norm.cdf(np.tanh(0.1) * np.sqrt(1600 / 4) - 2)
    assert result.summary["reached"][0] == pytest.approx(theory, abs=0.11)
    people = np.arange(1200) // 3
    thrice = IsingModel([[0, 0.5], [0.5, 0]]).sample(400, seed=0)[people]
    fit = mnlearn.BayesianIsing().fit(thrice, clusters=people)
    with pytest.warns(mnlearn.DataWarning, match="design_effect=1"):
        result = analysis.power(fit, SignTest(), sizes=[30], repeats=1)
    assert result.design_effect == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": {"recall": 0.8}}, "unknown measure 'recall'"),
        ({"goal": {"sensitivity": 80}}, "the goal for sensitivity"),
        ({"goal": {"strength": 0.8}}, "all alike"),
        ({"goal": 0.8}, "must map measures"),
        ({"sizes": [100, 1]}, "sizes"),
        ({"certainty": 0}, "certainty"),
        ({"design_effect": 0.5}, "design_effect must be at least 1"),
        ({"model": IsingModel(np.zeros((3, 3)))}, "no edges"),
        ({"learner": mnlearn.BayesianIsing(min_sum=1)}, "min_sum"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        analysis.power(**{"model": PAIR} | options)
