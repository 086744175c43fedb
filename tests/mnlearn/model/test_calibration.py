import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from mnlearn import IsingModel, StepwiseIsing
from mnlearn.benchmark.families import make_model
from mnlearn.model import calibration
from mnlearn.model.calibration import match_prevalences
from mnlearn.model.sampling.mixing import Pilot
from tests.mnlearn.oracles import enumerate_states, random_model, torus_moments

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def torus_error(prevalences, **settings):
    model = make_model("torus", 36, shuffle=False, seed=0, **settings)
    means, _ = torus_moments(match_prevalences(model, prevalences), 6)
    return np.abs((means + 1) / 2 - prevalences).max()


@given(
    st.lists(st.floats(0, 1), min_size=1, max_size=7),
    st.sampled_from([0.3, 2, 8]),
    st.integers(0, 2**32),
)
def test_small_models_match_any_prevalences_exactly(prevalences, scale, seed):
    n = len(prevalences)
    model = random_model(n, seed, scale, names="abcdefg"[:n], levels=[(1, 2)] * n)
    matched = match_prevalences(model, prevalences)
    bits, chances = enumerate_states(matched)
    assert chances @ bits == pytest.approx(prevalences, abs=1e-4)
    assert matched.edges() == model.edges()
    assert (matched.names, matched.levels) == (model.names, model.levels)


def test_a_cold_ferromagnet_gets_the_right_share_of_each_mode():
    assert torus_error(np.full(36, 0.3), coupling=1.0, signs="positive") < 0.015


def test_constant_and_rare_columns_and_tight_pairs_are_matched():
    prevalences = np.r_[0, 1, 0.001, np.linspace(0.02, 0.9, 33)]
    assert torus_error(prevalences, coupling=(0.1, 1.5)) < 0.015


def test_annealing_matches_where_chains_cannot_mix(monkeypatch):
    monkeypatch.setattr(calibration, "run_pilot", lambda chains, longest: Pilot(None, None))
    monkeypatch.setattr(calibration, "_WORK", 3.0)
    assert torus_error(np.linspace(0.2, 0.7, 36), coupling=1.0) < 0.02


def test_a_fit_that_cannot_be_trusted_gives_a_warning(monkeypatch):
    monkeypatch.setattr(calibration, "run_pilot", lambda chains, longest: Pilot(None, None))
    monkeypatch.setattr(calibration, "_WORK", 0.0)
    monkeypatch.setattr(calibration, "_SCALES", (1.0,))
    with pytest.warns(ConvergenceWarning, match="prevalences may be off"):
        match_prevalences(make_model("torus", 36, coupling=6.0, seed=0), np.full(36, 0.4))


def test_couplings_give_way_in_a_part_that_misses_grossly(monkeypatch):
    def miss_while_strong(chains, target, count, work):
        return np.full(chains.n, float(abs(chains.couplings).max() > 0.6))

    monkeypatch.setattr(calibration, "_fit_by_chains", miss_while_strong)
    couplings = np.eye(32, k=1)
    couplings[29, 30] = 0  # the last two variables are a small part of their own
    with pytest.warns(ConvergenceWarning, match="multiplied by 0.5"):
        model = match_prevalences(IsingModel(couplings + couplings.T), np.full(32, 0.4))
    assert model.couplings.diagonal(1)[[*range(29), 30]].tolist() == [0.5] * 29 + [1.0]


def test_the_same_call_gives_the_same_fields():
    model, prevalences = make_model("chain", 25, coupling=0.2, seed=0), np.full(25, 0.3)
    first, second = (match_prevalences(model, prevalences).fields for _ in range(2))
    assert (first == second).all()


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_the_senate_model_reproduces_its_prevalences_and_its_two_parties(datasets):
    votes = pd.read_csv(datasets / "senate109.csv")
    rows = pd.DataFrame(
        StepwiseIsing().fit(votes).model_.sample(12_000, seed=0), columns=votes.columns
    )
    served = votes.notna().mean() > 0.5  # the others' votes are no fair sample of the roll calls
    assert (rows.mean() - votes.mean())[served].abs().max() < 0.03
    gap = rows.filter(like="_R").mean(axis=1) - rows.filter(like="_D").mean(axis=1)
    assert min((gap > 0.5).mean(), (gap < -0.5).mean()) > 0.1


@pytest.mark.parametrize("prevalences", [[0.5], [0.5, -0.1], [0.5, 2]])
def test_bad_prevalences_are_refused(prevalences):
    with pytest.raises(ValueError, match="2 numbers from 0 to 1"):
        match_prevalences(IsingModel(np.zeros((2, 2))), prevalences)
