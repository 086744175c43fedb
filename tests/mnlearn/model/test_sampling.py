import numpy as np
import pytest
from scipy import stats

from mnlearn import IsingModel
from mnlearn.benchmark.families import make_model
from mnlearn.model.sampling import draw, kernels, mixing
from mnlearn.model.sampling.annealing import anneal
from mnlearn.model.sampling.chains import Chains
from mnlearn.model.sampling.draw import MixingWarning
from tests.mnlearn.oracles import (
    bloc_model,
    bloc_moments,
    enumerate_states,
    random_model,
    torus_moments,
)

pytestmark = pytest.mark.filterwarnings("error")
PARTIES = (15, [[0.25, -0.05], [-0.05, 0.3]], [0.06, 0.09])


def chains_on(model):
    return Chains(model.sparse_couplings, model.fields, np.random.default_rng(0))


def assert_follows(model, X):
    """A χ² test over all states, with the rarest pooled."""
    expected = len(X) * enumerate_states(model)[1]
    counts = np.bincount((X > 0) @ 2 ** np.arange(model.n)[::-1], minlength=len(expected))
    bins = np.where(expected < 10, expected.argmax(), np.arange(len(expected)))
    counts, expected = np.bincount(bins, counts), np.bincount(bins, expected)
    assert stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-3


def assert_parties_follow(X):
    blocs = (2 * (X > 0) - 1).reshape(len(X), 2, -1).mean(axis=2)
    means, products = bloc_moments(*PARTIES)
    assert blocs.mean(axis=0) == pytest.approx(means, abs=4 / len(X) ** 0.5)
    assert blocs.T @ blocs / len(X) == pytest.approx(products, abs=4 / len(X) ** 0.5)


@pytest.mark.parametrize("sweeps", [40, None])
def test_rows_follow_the_enumerated_distribution(sweeps):
    model = random_model(7, 0, scale=0.35)
    assert_follows(model, model.sample(200_000, sweeps, seed=0))


def test_cluster_moves_alone_reach_the_distribution():
    model = random_model(6, 1, scale=0.5)
    chains = chains_on(model)
    spins = chains.random(30_000)
    for _ in range(30):
        chains.flip_clusters(spins, 1.0)
    assert_follows(model, spins)


def test_block_flips_keep_the_distribution():
    model = random_model(6, 1, scale=0.5)
    chains = chains_on(model)
    chains.blocks = np.array([[1, 1, 1, 0, 0, 0], [1, 1, 1, 1, 1, 1], [0, 1, 0, 1, 0, 1]], bool)
    spins = chains.random(50_000)
    chains.sweep(spins, np.ones(30))
    assert_follows(model, spins)


def test_a_one_passes_between_dummies_whose_sum_never_changes():
    loose = random_model(7, 2, scale=0.3)
    one_of = 1.0 * (np.arange(7) < 4)
    rule = -8.0 * (np.outer(one_of, one_of) - np.diag(one_of))
    model = IsingModel(loose.couplings + rule, loose.fields - 16 * one_of)
    chains = chains_on(model)
    spins = np.tile(np.array([1, -1, -1, -1, 1, 1, 1], np.int8), (50_000, 1))
    chains.sweep(spins, np.ones(40))
    assert_follows(model, spins)


def test_rows_are_independent_of_one_another():
    spins = 2.0 * IsingModel(np.zeros((2000, 2000))).sample(300, sweeps=1, seed=0) - 1
    overlaps = (spins @ spins.T)[np.triu_indices(300, 1)] / 2000**0.5
    assert np.abs(overlaps).max() < 5
    assert overlaps.std() == pytest.approx(1, abs=0.02)


def test_rare_values_come_at_their_rate_in_both_directions():
    fields = np.repeat([-4.0, 4.0, -400, 400], 50)
    X = IsingModel(np.zeros((200, 200)), fields).sample(20_000, sweeps=1, seed=0)
    rare = (np.sign(fields) != 2 * X - 1).reshape(-1, 4, 50).sum(axis=(0, 2))
    assert rare == pytest.approx([335, 335, 0, 0], rel=0.2)


def test_the_generator_is_xoshiro128_plus_plus():
    def rotated(x, k):
        return (x << k | x >> 32 - k) % 2**32

    s = [0x9E3779B9, 0x243F6A88, 0xB7E15162, 0xDEADBEEF]
    states = np.array(s, dtype=np.uint32)[:, None].copy()
    for _ in range(200):
        bits, shifted = (rotated((s[0] + s[3]) % 2**32, 7) + s[0]) % 2**32, (s[1] << 9) % 2**32
        for target, source in ((2, 0), (3, 1), (1, 2), (0, 3)):
            s[target] ^= s[source]
        s[2], s[3] = s[2] ^ shifted, rotated(s[3], 11)
        assert kernels.uniform(states, 0) == pytest.approx(bits / 2**32, abs=1e-7)
    assert states.ravel().tolist() == s


def test_the_exponential_is_accurate():
    x = np.linspace(-60, 60, 20_011, dtype=np.float32)
    assert [kernels.exp2(value) for value in x] == pytest.approx(2 ** x.astype(float), 4e-7, 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"coupling": 1.0},
        {"coupling": 1.2, "field": (-0.2, 0.2)},
        {"coupling": 1.0, "signs": "positive", "field": 0.01},
        {"coupling": 0.8, "signs": "positive", "field": (-1, 1)},
    ],
)
def test_cold_tori_mix(settings):
    model = make_model("torus", 64, shuffle=False, seed=1, **settings)
    spins = 2 * model.sample(2000, seed=0) - 1
    means, products = torus_moments(model, 8)
    lattice = spins.reshape(-1, 8, 8)
    assert spins.mean(axis=0) == pytest.approx(means, abs=0.085)
    assert np.einsum("mri,mrj->rij", lattice, lattice) / 2000 == pytest.approx(products, abs=0.085)


def test_two_parties_get_their_shares_where_plain_gibbs_fails():
    model = bloc_model(*PARTIES)
    assert_parties_follow(model.sample(2000, seed=0))
    with pytest.raises(AssertionError):
        assert_parties_follow(model.sample(2000, sweeps=100, seed=0))


def test_annealing_takes_over_where_chains_cannot_mix(monkeypatch):
    monkeypatch.setattr(draw, "run_pilot", lambda c, longest: mixing.Pilot(None, c.random(8)))
    X = bloc_model(*PARTIES).sample(1500, seed=0)
    assert X.shape == (1500, 30)
    assert_parties_follow(X)


def test_hasty_annealing_is_known_to_be_worth_little():
    chains = chains_on(make_model("torus", 64, coupling=3.0, field=(-1, 1), seed=0))
    assert anneal(chains, 512, 2).effective_size < 32 < anneal(chains, 512, 64).effective_size


def test_chains_that_disagree_give_a_warning(monkeypatch):
    monkeypatch.setattr(mixing, "_WORK", 0)
    monkeypatch.setattr(draw, "_POPULATION_WORK", 0)
    with pytest.warns(MixingWarning, match="chains disagree.*289 variables"):
        X = make_model("torus", 289, coupling=5.0, field=(-1, 1), seed=0).sample(10, seed=0)
    assert X.shape == (10, 289)


@pytest.mark.parametrize("sweeps", [3, None])
def test_the_seed_decides_the_rows(sweeps):
    model = make_model("erdos-renyi", 40, degree=2, seed=0)
    first, again, other = (model.sample(130, sweeps, seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    assert model.sample(0, sweeps).shape == (0, 40)


@pytest.mark.parametrize("arguments", [(-1,), (2.5,), (5, 0), (5, "many")])
def test_bad_counts_are_refused(arguments):
    with pytest.raises(ValueError, match=r"must be a (whole number|positive integer)"):
        random_model(3, 0).sample(*arguments)
