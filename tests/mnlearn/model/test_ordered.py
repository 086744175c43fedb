"""Models of ordered variables, against enumeration, transfer matrices and pgmpy."""

import itertools
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eda.problems import Ising
from mnlearn import IsingModel
from mnlearn.analysis import check_model
from mnlearn.model import conditionals, exact, partition
from mnlearn.model.calibration import match_marginals, on_network
from mnlearn.model.choice import simplest_model
from mnlearn.model.refit import enumerated, sampled
from mnlearn.model.sampling import draw
from mnlearn.model.sampling.chains import Chains
from mnlearn.study.sample import draw_table

SIZES = (3, 2, 5, 4)


def random_model(seed, sizes=SIZES, **options):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(size=(len(sizes),) * 2), 1)
    return IsingModel(upper + upper.T, [rng.normal(size=k) / 2 for k in sizes], **options)


def joint(model):
    """Every state's weight, on one axis for each variable, straight from the definition."""
    weights = np.empty(model.sizes)
    for state in itertools.product(*map(range, model.sizes)):
        scores = 2 * np.array(state) / (model.sizes - 1) - 1
        own = sum(fields[code] for fields, code in zip(model.level_fields, state, strict=True))
        weights[state] = np.exp(scores @ model.couplings @ scores / 2 + own)
    return weights


def marginal(weights, node, row):
    """The distribution of one variable, given the other values in a row."""
    index = [slice(None) if k == node or np.isnan(x) else [int(x)] for k, x in enumerate(row)]
    for axis, kept in enumerate(index):
        weights = np.moveaxis(np.moveaxis(weights, axis, 0)[kept], 0, axis)
    sums = weights.sum(axis=tuple(k for k in range(len(row)) if k != node))
    return sums / sums.sum()


def distance(rows, weights):
    counts = np.bincount(np.ravel_multi_index(rows.T, weights.shape), minlength=weights.size)
    return abs(counts / len(rows) - weights.ravel() / weights.sum()).sum() / 2


def with_gaps(rows, share):
    hidden = np.random.default_rng(0).random(rows.shape) < share
    hidden[hidden.all(axis=1), 0] = False
    return np.where(hidden, np.nan, rows)


@pytest.mark.parametrize("seed", range(3))
def test_probabilities_are_those_of_enumeration(seed):
    model = random_model(seed)
    weights, rows = joint(model), with_gaps(model.sample(25, seed=seed), 0.4)
    assert model.log_partition() == pytest.approx((np.log(weights.sum()), 0))
    chances, filled = model.conditional_probabilities(rows), model.impute(rows)
    pseudo = full = 0
    for r, row in enumerate(rows):
        seen = tuple(slice(None) if np.isnan(x) else int(x) for x in row)
        full += np.log(weights[seen].sum() / weights.sum())
        for node, size in enumerate(SIZES):
            truth = marginal(weights, node, row)
            assert chances[r, node] == pytest.approx(np.pad(truth, (0, 5 - size)))
            assert filled[r, node] == (truth.argmax() if np.isnan(row[node]) else row[node])
            pseudo += 0 if np.isnan(row[node]) else np.log(truth[int(row[node])])
    assert model.pseudo_log_likelihood(rows) == pytest.approx(pseudo / len(rows))
    assert model.log_likelihood(rows) == pytest.approx(full / len(rows))
    assert model.conditional_probabilities(pd.DataFrame(rows))[3].to_numpy() == pytest.approx(
        chances[:, 3, :4]
    )


def test_given_values_are_read_by_the_levels():
    levels = [("low", "mid", "high"), ("no", "yes"), range(1, 6), (0.1, 0.5, 2.0, 9.0)]
    model = random_model(0, names="abcd", levels=levels, continuous=[3])
    given, weights = {"a": "mid", "d": 1.7}, joint(model)
    assert model.marginals(given).loc["c"].to_numpy() == pytest.approx(
        marginal(weights, 2, [1, np.nan, np.nan, 2])
    )
    rows = model.sample(20_000, given=given, seed=0)
    assert (rows[:, [0, 3]] == [1, 2]).all()
    assert distance(rows[:, 1:3], weights[1, :, :, 2]) < 0.02


def test_a_number_as_a_field_multiplies_the_score():
    model = IsingModel(np.zeros((2, 2)), [0.5, -1], levels=["abc", "xy"])
    assert [list(fields) for fields in model.level_fields] == [[-0.5, 0, 0.5], [1, -1]]
    pair = IsingModel(np.zeros((2, 2)), [[0, 1], 0.25])
    assert pair.is_binary and list(pair.fields) == [0.5, 0.25] and list(pair.scales) == [1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fields": [[0], 0]}, "2 to 64 levels"),
        ({"fields": [[0, -np.inf, 1], 0]}, "finite"),
        ({"fields": [[0, 1, 2], 0], "levels": ["ab", "ab"]}, "for 2 levels, not for 3"),
        ({"scales": [1, 0]}, "positive"),
        ({"continuous": [2]}, "positions"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        IsingModel(np.zeros((2, 2)), **options)


@pytest.mark.parametrize("move", ["sweeps", "clusters", "blocks"])
def test_each_move_keeps_the_distribution(move):
    model = random_model(1)
    chains = Chains(model.sparse_couplings, model.fields, np.random.default_rng(0))
    spins = (2 * model.sample(40_000, seed=1) - 1).astype(np.int8)
    before = spins.copy()
    chains.blocks = np.array([[1, 0, 1, 1]] * (move == "blocks"), bool)
    for _ in range(3):
        chains.sweep(spins, np.ones(1)) if move == "sweeps" else chains.flip_clusters(spins, 1.0)
    assert (spins != before).mean() > 0.1
    assert distance((spins + 1) // 2, joint(model)) < 0.025


def test_a_cold_chain_gives_its_modes_their_shares(monkeypatch, by_chains):
    monkeypatch.setattr(partition, "_WORK", 0.3)
    n, scores = 16, np.linspace(-1, 1, 4)
    fields = np.array([0, 0.3, -0.2, 0.05])
    model = IsingModel(6.0 * (np.eye(n, k=1) + np.eye(n, k=-1)), [fields] * n)
    step = np.exp(6.0 * np.outer(scores, scores) + fields)
    end = np.exp(fields) @ np.linalg.matrix_power(step, n - 1)
    shares = np.bincount(model.sample(3000, seed=0)[:, -1], minlength=4) / 3000
    assert shares == pytest.approx(end / end.sum(), abs=0.03)
    value, error = model.log_partition()
    assert 0 < error < 0.1 and value == pytest.approx(np.log(end.sum()), abs=4 * error)


def test_sampled_sums_agree_with_exact_ones(monkeypatch, by_chains):
    model, row = random_model(2), [[np.nan, 1, np.nan, np.nan]]
    truths = model.marginals(), model.conditional_probabilities(row)
    drawn = model.impute(np.repeat(row, 20_000, axis=0), random=True, seed=0)
    assert distance(drawn[:, [0, 2, 3]], joint(model)[:, 1]) < 0.03
    for module, name in [(exact, "LIMIT"), (conditionals, "ENUMERATED"), (draw, "ENUMERATED")]:
        monkeypatch.setattr(module, name, 1)
    assert model.marginals().to_numpy() == pytest.approx(truths[0].to_numpy(), abs=0.02)
    assert model.conditional_probabilities(row) == pytest.approx(truths[1], abs=0.05)


@pytest.mark.parametrize("min_sum", [0, 3])
def test_refit_recovers_the_model_from_rows_with_gaps(min_sum):
    truth = random_model(3)
    rows = truth.sample(100_000, seed=0)
    rows = with_gaps(rows[rows.sum(axis=1) >= min_sum], 0.1)
    fitted = IsingModel(np.zeros((4, 4)), levels=truth.levels).refit(rows, True, min_sum=min_sum)
    assert fitted.couplings == pytest.approx(truth.couplings, abs=0.1)
    assert not check_model(fitted, rows[:2000], min_sum=min_sum).misfit


@pytest.mark.parametrize(("min_sum", "nats"), [(0, 0.002), (4, 0.008)])  # chance: 0.008, 0.015
def test_the_sampled_refit_finds_the_exact_one(monkeypatch, min_sum, nats):
    model = random_model(3)
    rows = model.sample(1000, seed=0)
    rows = with_gaps(rows[rows.sum(axis=1) >= min_sum], 0.1)
    best = model.refit(rows, min_sum=min_sum)
    monkeypatch.setattr(enumerated, "LIMIT", 0)
    monkeypatch.setattr(sampled, "_MOST_ROWS", 512)
    tables = [joint(each) for each in (best, model.refit(rows, min_sum=min_sum))]
    p, q = (table[np.indices(table.shape).sum(axis=0) >= min_sum] for table in tables)
    assert stats.entropy(p, q) < nats


@pytest.mark.parametrize("limit", [20, 0])
def test_matched_marginals_allow_for_weights_and_an_absent_level(monkeypatch, by_chains, limit):
    monkeypatch.setattr(enumerated, "LIMIT", limit)
    rows = random_model(4).sample(1000, seed=0)
    rows = rows[rows[:, 2] != 3]
    weights, other = 1.0 + rows[:, 0], random_model(5)
    found = match_marginals(other, other.rows_of(rows, weights)).marginals().to_numpy()
    shares = [np.bincount(column, weights, 5) / weights.sum() for column in rows.T]
    assert found == pytest.approx(np.array(shares), abs=0.002 if limit else 0.015)


def test_the_chosen_model_reproduces_the_table_and_carries_the_network():
    truth = random_model(6)
    rows = truth.sample(3000, seed=0)
    data = truth.rows_of(rows)
    network = IsingModel.on(data, truth.couplings * np.eye(4)[[1, 0, 3, 2]])
    assert network.scales == pytest.approx(data.scores().std(axis=0))
    assert "share of codes" in check_model(network, rows).verdict
    model = simplest_model(network, truth.couplings, data)
    check = check_model(model, rows)
    assert not check.misfit and model.edges() == network.edges()
    assert check.observed_variance == pytest.approx(rows.sum(axis=1).var())
    assert check.correlations["observed"][0] == pytest.approx(np.corrcoef(rows.T)[0, 1])
    thinned = on_network(model)
    assert thinned.is_network and list(thinned.scales) == list(network.scales)
    assert thinned.marginals().to_numpy() == pytest.approx(model.marginals().to_numpy(), abs=0.015)


def test_the_stored_sample_opens_and_is_written_alike(tmp_path):
    path = Path(__file__).parents[1] / "samples" / "model_v2_ordered.json"
    model = pickle.loads(pickle.dumps(IsingModel.load(path)))
    assert (list(model.sizes), model.continuous) == ([3, 2, 4], (2,))
    assert list(model.level_fields[0]) == [0.1, 0.5, -0.6] and model.scales[2] == 0.75
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == path.read_text()
    assert list(draw_table(path, 300, None, 0).max()) == [2, 1, 3]


def test_pgmpy_and_uai_hold_the_distribution(tmp_path):
    pytest.importorskip("pgmpy")
    from pgmpy.readwrite import UAIReader

    couplings = random_model(7).couplings * np.outer([1, 1, 1, 0], [1, 1, 1, 0])
    model = IsingModel(couplings, random_model(7).fields, [f"var_{k}" for k in range(4)])
    model.to_uai(tmp_path / "model.uai")
    for network in (model.to_pgmpy(), UAIReader(str(tmp_path / "model.uai")).get_model()):
        product = np.prod(network.get_factors())
        order = [product.variables.index(name) for name in model.names]
        assert product.values.transpose(order) == pytest.approx(joint(model))


def test_graphs_have_comparable_weights(tmp_path):
    model = random_model(8, names="abcd", scales=[0.5, 1, 0.4, 1])
    model.to_graphml(tmp_path / "model.graphml")
    graph = nx.read_graphml(tmp_path / "model.graphml")
    assert graph["a"]["c"]["weight"] == pytest.approx(0.2 * model.couplings[0, 2])
    assert graph.nodes["c"]["field_4"] == model.level_fields[2][4]


@pytest.mark.parametrize("use", [IsingModel.to_dimod, IsingModel.to_binary, Ising])
def test_what_is_binary_by_nature_refuses(use):
    with pytest.raises(ValueError, match="needs binary variables, but 'a' has 3 levels"):
        use(random_model(0, names="abcd"))
