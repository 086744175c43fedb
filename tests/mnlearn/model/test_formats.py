import json
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from mnlearn import IsingModel
from tests.mnlearn.oracles import enumerate_states, random_model

SAMPLE = Path(__file__).parents[1] / "samples" / "model_v2.json"
text = st.text('a é"\\\n\0=$😀')
labels = text | st.integers() | st.tuples(st.integers(), text)


@pytest.fixture
def model():
    """Holds an isolated variable, numbers that need exponents, and awkward names."""
    couplings = random_model(5, 3, density=1).couplings.copy()
    couplings[2], couplings[:, 2] = 0, 0
    couplings[0, 1] = couplings[1, 0] = -12
    return IsingModel(couplings, [0.3, -1e-9, 0.6, 0, -0.4], ["z", "<a&b>", "é", "$x$", "b c"])


def joint(network, order):
    """Multiply the factors out with pgmpy, and return the probabilities in counting order."""
    from pgmpy.factors import factor_product

    assert network.check_model()
    product = factor_product(*network.get_factors())
    table = product.values.transpose([product.variables.index(name) for name in order])
    return table.ravel() / network.get_partition_function()


@given(st.lists(labels, min_size=1, max_size=5, unique=True))
def test_json_keeps_everything_exactly(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "round_trip.json"
    model = random_model(len(names), 0, names=names, levels=[("no", None)] * len(names))
    model.save(path)
    loaded = IsingModel.load(path)
    assert (loaded.names, loaded.levels) == (model.names, model.levels)
    assert (loaded.edges(), loaded.fields.tolist()) == (model.edges(), model.fields.tolist())


def test_version_1_stays_readable():
    model = IsingModel.load(SAMPLE.with_name("model_v1.json"))
    assert model.names == ("sleep", "appétit", 3)
    assert model.levels == (("no", "yes"), (1, 2), (0, None))
    assert (model.edges(), model.fields.tolist()) == ([(0, 1, -0.75)], [0.25, 0, -2])


def test_version_2_holds_the_network_beside_the_distribution(tmp_path):
    model = pickle.loads(pickle.dumps(IsingModel.load(SAMPLE)))
    assert (model.edges(), model.undecided) == ([(0, 1, -0.75), (1, 2, 0.25)], {(1, 2)})
    assert model.couplings[0].tolist() == [0, -0.5, 0.125]
    assert model.to_networkx().number_of_edges() == 2
    assert joint(model.to_pgmpy(), model.names) == pytest.approx(enumerate_states(model)[1])
    model.save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_bytes()) == json.loads(SAMPLE.read_bytes())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3.*upgrade"),
        ({"network": [[0, 3, 1.0]]}, "damaged.*not an edge"),
        ({"undecided": [[0, 2]]}, "damaged.*no edge"),
        ({"undecided": [1]}, "damaged"),
        ({"version": "1"}, "damaged"),
        ({"format": "other"}, "not an mnlearn model"),
        ({"edges": [[0, 3, 1.0]]}, "damaged.*not an edge"),
        ({"edges": [[0, 1, "x"]]}, "damaged.*not an edge"),
        ({"edges": [[0, 1, 1], [0, 1, 2]]}, "damaged.*twice"),
        ({"edges": [[0, 1, float("nan")]]}, "damaged.*finite"),
        ({"fields": [0]}, "damaged.*fields"),
        ({"fields": None}, "damaged"),
        ({"names": [{}, 1, 2]}, "damaged"),
        ({"levels": [[1]]}, "damaged.*levels"),
    ],
)
def test_damaged_and_newer_files_are_refused(tmp_path, change, message):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(SAMPLE.read_bytes()) | change))
    with pytest.raises(ValueError, match=message):
        IsingModel.load(path)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    content, path = SAMPLE.read_bytes().strip(), tmp_path / "model.json"
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"model\.json is damaged"):
            IsingModel.load(path)


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("{")
        raise OSError("no space left")

    path = tmp_path / "model.json"
    path.write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        model.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_networkx_and_graphml_give_the_same_probabilities(model, tmp_path):
    model.to_graphml(tmp_path / "model.graphml")
    bits, chances = enumerate_states(model)
    spins = dict(zip(model.names, 2 * bits.T - 1, strict=True))
    for graph in (model.to_networkx(), nx.read_graphml(tmp_path / "model.graphml")):
        assert tuple(graph) == model.names
        scores = sum(h * spins[a] for a, h in graph.nodes(data="field"))
        scores += sum(J * spins[a] * spins[b] for a, b, J in graph.edges(data="coupling"))
        assert special.softmax(scores) == pytest.approx(chances)


def test_pgmpy_gives_the_same_probabilities(model):
    assert joint(model.to_pgmpy(), model.names) == pytest.approx(enumerate_states(model)[1])


def test_pgmpy_reads_the_same_probabilities_from_uai(model, tmp_path):
    from pgmpy.readwrite import UAIReader

    model.to_uai(tmp_path / "model.uai")
    network = UAIReader(str(tmp_path / "model.uai")).get_model()
    order = [f"var_{i}" for i in range(model.n)]
    assert joint(network, order) == pytest.approx(enumerate_states(model)[1])


def test_dimod_energies_give_the_same_probabilities(model):
    pytest.importorskip("dimod")
    bits, chances = enumerate_states(model)
    energies = model.to_dimod().energies((2 * bits - 1, list(model.names)))
    assert np.log(special.softmax(-energies)) == pytest.approx(np.log(chances))
