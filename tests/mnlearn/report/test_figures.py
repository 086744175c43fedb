import itertools
import re
from functools import cache
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.metrics import silhouette_score

from mnlearn import ChowLiu, DataWarning, IsingModel, analysis, network_layout, plot_network
from mnlearn.common import figures
from mnlearn.common.figures import save_figure
from mnlearn.common.files import write_csv
from mnlearn.report import drawing, palette, row_plots, spring_layout
from mnlearn.report.differences import plot_edge_differences
from mnlearn.report.drawing import plan
from mnlearn.report.labels import wrap
from mnlearn.report.network import network_figure, side_by_side
from mnlearn.report.routing import curves, route
from mnlearn.report.svg import network_element
from mnlearn.study.node_files import network_options
from mnlearn.study.options import Options

ODD_NAMES = ["<b>&", "$x_$", "_x", "=1+1", 'a"b', "сон", "007", "NA"]
SVG = "{http://www.w3.org/2000/svg}"


def model_on(graph, names=None, signs=(-1, 1), seed=0):
    rng = np.random.default_rng(seed)
    upper = np.triu(nx.to_numpy_array(graph))
    upper *= rng.uniform(0.1, 1, upper.shape) * rng.choice(signs, upper.shape)
    return IsingModel(upper + upper.T, names=names or [f"v{k}" for k in range(len(graph))])


def texts_of(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def options_for(names, flag, file):
    return network_options(Options(**{flag.removeprefix("--"): file}), names)


@pytest.mark.parametrize("labels", ["auto", "names", "short", "numbers"])
@pytest.mark.parametrize(("n", "density", "length"), [(1, 0, 60), (4, 1, 1), (12, 0.15, 35)])
def test_nodes_never_overlap_and_hold_their_labels(n, density, length, labels):
    names = [f"{k}:{'Wide-words ' * 6}"[: length + 2] for k in range(n)]
    drawn = plan(model_on(nx.gnp_random_graph(n, density, seed=0), names), labels=labels)
    assert (pdist(drawn.centres) > 2 * drawn.radii.max()).all()
    assert len({"".join(lines) for lines in drawn.labels}) == n
    figure = network_figure(drawn)
    figure.draw_without_rendering()
    parts = {part.get_gid(): part.get_window_extent() for part in figure.axes[0].texts}
    discs = {part.get_gid(): part.get_window_extent() for part in figure.axes[0].patches}
    for gid, box in parts.items():
        around = discs.get(gid.partition("-label")[0]) if "node" in gid else figure.bbox
        assert around.x0 <= box.x0 and box.x1 <= around.x1


def test_strong_edges_are_short_and_communities_lie_apart():
    model = model_on(nx.planted_partition_graph(3, 10, 0.5, 0.03, seed=1))
    points = plan(model).centres
    i, j, couplings = map(np.array, zip(*model.edges(), strict=True))
    assert spearmanr(abs(couplings), np.hypot(*(points[i] - points[j]).T)).statistic < -0.3
    assert silhouette_score(points, np.arange(30) // 10) > 0.4


def test_a_weak_bridge_does_not_cramp_the_rest():
    couplings = np.zeros((9, 9))
    couplings[:6, :6], couplings[6, 7], couplings[[0, 1], [6, 8]] = 0.5, 0.5, 0.02
    upper = np.triu(couplings, 1)
    points = network_layout(IsingModel(upper + upper.T))[["x", "y"]].to_numpy()
    assert pdist(points).min() > np.ptp(points, axis=0).max() / 5


def test_the_repulsion_is_that_of_all_pairs():
    points = np.random.default_rng(0).normal(size=(75, 2))
    energy, slope = spring_layout._repulsion(points)
    expected = approx_fprime(points.ravel(), lambda x: -np.log(pdist(x.reshape(-1, 2))).sum(), 1e-7)
    assert energy == pytest.approx(-np.log(pdist(points)).sum())
    assert slope.ravel() == pytest.approx(expected, abs=1e-3)


def test_the_layout_ignores_the_order_of_columns_and_their_coding():
    model = model_on(nx.petersen_graph())
    turned = IsingModel(-model.couplings[::-1, ::-1], names=model.names[::-1])
    pd.testing.assert_frame_equal(network_layout(model), network_layout(turned)[::-1])


def test_an_edge_bends_around_a_node_in_its_way_and_is_otherwise_straight():
    centres, ends = np.array([[0.0, 0], [100, 0], [200, 0], [0, 90]]), np.array([[0, 1], [0, 2]])
    short, long = curves(route(centres, np.full(4, 20.0), ends, np.ones(2), np.ones(2)))
    assert not short[:, 1].any()
    assert np.hypot(*(long - centres[1]).T).min() > 20


def test_a_long_chain_fits_a_page_with_its_names():
    drawn = plan(model_on(nx.path_graph(60)))
    assert max(drawn.extent) <= 530 and not drawn.key


def test_an_empty_network_is_a_small_note():
    drawn = plan(model_on(nx.empty_graph(225)))
    assert texts_of(network_figure(drawn)) == ["No edges among the 225 variables."]
    assert drawn.extent[1] < 120


def test_a_large_network_names_its_hubs_and_keeps_its_strongest_edges(monkeypatch):
    monkeypatch.setattr(drawing, "MOST_EDGES", 500)
    model = model_on(nx.grid_2d_graph(20, 20))
    drawn = plan(model)
    assert drawn.labels[abs(model.couplings).sum(axis=1).argmax()]
    assert sum(map(bool, drawn.labels)) <= 15
    assert (pdist(drawn.centres) > 2 * drawn.radii.max()).all()
    assert abs(drawn.edges[0][2]) == sorted(abs(edge[2]) for edge in model.edges())[-500]
    assert "500 of 760 edges" in drawn.omissions


def test_names_break_between_words_or_go_into_the_key():
    assert wrap("Hypervigilance") == ["Hypervigilance"]
    assert wrap("trouble falling_asleep") == ["trouble", "falling_", "asleep"]
    long = "Pneumonoultramicroscopicsilicovolcanoconiosis"
    drawn = plan(model_on(nx.path_graph(4), ["sleep", long, "worry", "focus"]))
    assert drawn.key == [1] and {"Pneu", long, "sleep"} <= set(texts_of(network_figure(drawn)))


@pytest.mark.parametrize(("signs", "shown"), [([1], "+"), ([-1], "−"), ([1, -1], "+−")])
def test_the_legend_shows_the_signs_that_occur(signs, shown):
    figure = network_figure(plan(model_on(nx.complete_graph(4), signs=signs)))
    assert {text[0] for text in texts_of(figure)} & set("+−") == set(shown)
    dashed = {line.is_dashed() for line in figure.axes[0].lines}
    assert dashed == {sign < 0 for sign in signs}


def test_a_minimum_hides_edges_and_moves_no_node():
    model = model_on(nx.complete_graph(6))
    whole, part = plan(model), plan(model, minimum=0.5)
    assert part.edges == [edge for edge in whole.edges if abs(edge[2]) >= 0.5] != whole.edges
    assert pdist(part.centres) == pytest.approx(pdist(whole.centres))


def test_saved_positions_give_a_second_network_the_same_layout_and_scale(tmp_path):
    first = plan(model_on(nx.cycle_graph(8), ODD_NAMES))
    write_csv(first.positions.reset_index(), tmp_path / "positions.csv")
    options = options_for(ODD_NAMES, "--positions", tmp_path / "positions.csv")
    second = plan(model_on(nx.star_graph(7), ODD_NAMES, seed=1), **options)
    assert pdist(second.centres) == pytest.approx(pdist(first.centres))
    assert second.stroke(0.3) == pytest.approx(first.stroke(0.3))
    assert second.colour(0.3) == first.colour(0.3)


def test_panels_share_one_scale():
    strong = model_on(nx.path_graph(3))
    figure = side_by_side({"a": strong, "b": IsingModel(strong.couplings / 2, names=strong.names)})
    widths = {line.get_gid(): line.get_linewidth() for line in figure.axes[0].lines}
    assert widths["panel-0-edge-0-1"] == pytest.approx(2 * widths["panel-1-edge-0-1"])


def test_given_positions_are_kept_and_coinciding_ones_parted():
    model = model_on(nx.path_graph(3))
    a, b, c = plan(model, positions={"v0": (0, 0), "v1": (1, 0), "v2": (0, 1)}).centres
    assert b[0] > a[0] == c[0] and c[1] < a[1] == b[1]
    drawn = plan(model, positions=np.zeros((3, 2)))
    assert (pdist(drawn.centres) > 2 * drawn.radii.max()).all()


def test_rings_and_groups_are_drawn_in_given_axes():
    ax = Figure().subplots()
    groups, rings = {"x": ["v0"], "y": ["v1"]}, {"v0": 0.25, "v1": 0.5}
    assert plot_network(model_on(nx.path_graph(3)), groups, ax=ax, rings=rings) is ax
    parts = {part.get_gid(): part for part in ax.patches}
    assert len({parts[f"node-{k}"].get_facecolor() for k in range(3)}) == 3
    assert {"x", "y", "no group", "predictability"} <= set(texts_of(ax.figure))
    quarter = parts["node-0-ring"].get_xy()
    assert quarter[-2] - quarter[0] == pytest.approx([parts["node-0-track"].radius, 0])
    assert "node-2-ring" not in parts


@pytest.mark.parametrize(
    "vision",
    [  # each row mixes linear red, green and blue: normal, no red cones, no green cones
        np.eye(3),
        [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]],
        [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]],
    ],
)
def test_colours_stay_apart_for_colour_blind_readers(vision):
    for colours in (palette.FILLS, (palette.POSITIVE, palette.NEGATIVE)):
        seen = (np.array([to_rgb(c) for c in colours]) ** 2.2 @ np.transpose(vision)).clip(0)
        assert pdist(seen ** (1 / 2.2)).min() > 0.15


def test_the_first_four_groups_differ_in_grey_print():
    greys = np.array([to_rgb(colour) for colour in palette.FILLS[:4]]) @ [0.299, 0.587, 0.114]
    assert pdist(greys[:, None]).min() > 0.1


def network_svg(drawing):
    return network_element(figures.svg_text(network_figure(drawing)), drawing)


def test_forty_groups_all_look_different():
    looks = [(palette.fill(k), palette.outline(k).round(2).tobytes()) for k in range(40)]
    assert all(a != b for a, b in itertools.combinations(looks, 2))


def test_files_hold_real_text_at_300_dpi_and_repeat_exactly(tmp_path):
    figure = network_figure(plan(model_on(nx.path_graph(8), ODD_NAMES)))
    assert save_figure(figure, tmp_path / "a.1") == ["a.1.png", "a.1.svg", "a.1.pdf"]
    for again in save_figure(figure, tmp_path / "b", ["pdf", "svg", "png"]):
        assert (tmp_path / again).read_bytes() == (tmp_path / f"a.1{again[1:]}").read_bytes()
    svg = ElementTree.parse(tmp_path / "b.svg")
    assert set(ODD_NAMES) <= {text.text for text in svg.iter(f"{SVG}text")}
    assert b"/Type3" not in (pdf := (tmp_path / "a.1.pdf").read_bytes()) and b"/FontFile2" in pdf
    assert imread(tmp_path / "b.png").shape[1] == int(300 * figure.get_figwidth())


@pytest.mark.parametrize("writable", [True, False])
def test_the_extract_of_a_font_draws_the_same_letters(tmp_path, monkeypatch, writable):
    monkeypatch.setattr("matplotlib.get_cachedir", lambda: tmp_path / ("" if writable else "gone"))
    monkeypatch.setattr(figures, "_extract", cache(figures._extract.__wrapped__))
    figure = Figure((1.5, 0.3))
    figure.text(0, 0.3, "AV café −0.5 ≤ α")
    with rc_context({"text.hinting": "no_hinting"}):
        figure.savefig(tmp_path / "whole.png", dpi=300)
    save_figure(figure, tmp_path / "extract", ["png"])
    assert len(list(tmp_path.glob("*.ttf"))) == writable
    assert abs(imread(tmp_path / "whole.png") - imread(tmp_path / "extract.png")).mean() < 0.002


def test_the_inline_svg_has_an_id_for_every_edge_and_node():
    model = model_on(nx.cycle_graph(8), ODD_NAMES)
    parts = {g.get("id"): g for g in ElementTree.fromstring(network_svg(plan(model))).iter()}
    for i, j, coupling in model.edges():
        assert float(parts[f"edge-{i}-{j}"].get("data-coupling")) == pytest.approx(coupling, 1e-5)
    assert [parts[f"node-{k}"].findtext(f"{SVG}title") for k in range(8)] == ODD_NAMES


def test_letters_that_no_font_has_give_one_warning(tmp_path):
    model = model_on(nx.path_graph(3), [r"$\frac{$", "\U000f0001a", "\U000f0002b"])
    with pytest.warns(DataWarning) as caught:
        save_figure(figure := network_figure(plan(model)), tmp_path / "network")
    assert len(caught) == 1 and {"#2", "#3"} <= set(texts_of(figure))


def test_a_groups_file_is_read_as_a_spreadsheet_saves_it(tmp_path):
    (file := tmp_path / "g.csv").write_text(
        "Group;Name\r\nx; 007\r\n;NA\r\ny;été\r\n;", "utf-8-sig"
    )
    with pytest.warns(DataWarning, match="in no group"):
        groups = options_for(["été", "007", "NA"], "--groups", file)["groups"]
    assert groups.dropna().to_dict() == {"été": "y", "007": "x"}


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("--groups", "name,group\nsleep,a\nwory,b", "is 'wory' meant to be 'worry'?"),
        ("--groups", "name,group\nsleep,a", "no line for 'worry'"),
        ("--groups", "name,group\nsleep,a\nworry,a\nage,b", "no variable 'age'"),
        ("--groups", "name,group\nsleep,a\nworry,a\nsleep,b", "more than one line for 'sleep'"),
        ("--groups", "sleep,a\nworry,a", "must name the columns name,group"),
        ("--labels", "name,label\nsleep,S\nworry,S", "several nodes have 'S'"),
        ("--positions", "name,x,y\nsleep,0,0\nworry,1,up", "y of 'worry' must be a number"),
    ],
)
def test_a_faulty_file_is_refused_with_its_fault(tmp_path, flag, text, message):
    (tmp_path / "f.csv").write_text(text)
    with pytest.raises(ValueError, match=re.escape(message)):
        options_for(["sleep", "worry"], flag, tmp_path / "f.csv")


def test_each_cell_of_a_matrix_lies_in_the_shape_of_its_shade():
    cells = np.random.default_rng(0).choice([0, 0.5, 1, np.nan], (9, 9))
    drawn = row_plots.draw_cells(Figure().add_subplot(), cells, 0.5, "Blues")
    found = np.full(81, np.nan)
    centres = [(column + 1, row) for row in range(9) for column in range(9)]
    for shape, shade in zip(drawn.get_paths(), drawn.get_array(), strict=True):
        found[shape.contains_points(centres)] = shade
    np.testing.assert_array_equal(found, cells.ravel())


@pytest.mark.parametrize(
    ("groups", "difference"),
    [
        (["party = 'red'", "party = 'green'"], "red − green"),
        (["vote = 0", "vote = 1"], "(vote = 0) − (vote = 1)"),
        (["a", "b-c", "d"], "a − (b-c)"),
    ],
)
def test_a_difference_names_its_groups(groups, difference):
    models = [IsingModel([[0, c], [c, 0]]) for c in (1, -1, 0)]
    tables = {group: model.sample(80, seed=0) for group, model in zip(groups, models, strict=False)}
    result = analysis.compare(tables, learner=ChowLiu(), permutations=19, resamples=0)
    assert difference in figures.svg_text(plot_edge_differences(result))


def test_the_weakest_present_edge_is_darker_than_an_undecided_one():
    drawn = plan(IsingModel([[0, 0.9, 0], [0.9, 0, 0.01], [0, 0.01, 0]], undecided=[(0, 1)]))
    lines = network_figure(drawn).axes[0].lines
    shade = {line.get_gid(): sum(bytes.fromhex(line.get_color()[1:])) for line in lines}
    assert shade["edge-1-2"] < shade["edge-0-1"]


def test_an_undecided_edge_is_hollow_in_grey_print(tmp_path):
    middles = []
    for undecided in [], [(0, 1)]:
        model = IsingModel([[0, 0.5], [0.5, 0]], undecided=undecided)
        figure = network_figure(drawn := plan(model))
        assert ("undecided" in texts_of(figure)) == bool(undecided)
        figure.savefig(tmp_path / "edge.png", dpi=144)
        x, y = 2 * figure.axes[0].lines[0].get_xydata().mean(axis=0)
        middles.append(imread(tmp_path / "edge.png")[round(y), round(x), :3].mean())
        assert ("0 – 1: +0.500, undecided" in network_svg(drawn)) == bool(undecided)
    assert middles[0] < 0.7 < 0.99 < middles[1]
