import datetime
import io
import subprocess
import sys
import tracemalloc
from xml.etree import ElementTree

import igraph as ig
import matplotlib as mpl
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from posterior_helpers import as_communities, as_evolving, as_samples
from scipy import sparse
from scipy.spatial import KDTree

from nx_dynsbm import plot, theory

# For the nodes a to e. In one draw of four, c joins a and b.
DRAWS = [[[0, 0, 1, 1, 1], [0, 0, 0, 1, 1]], [[1, 1, 0, 0, 0], [1, 1, 0, 0, 0]]]
OF_RESULTS = [
    plot.draw_coassignment,
    plot.draw_communities,
    plot.draw_community_graph,
    plot.draw_connectivity,
    plot.draw_n_communities,
    plot.draw_trace,
]
COLOR = plot.community_color


def fitted(labels, graphs=None):
    chains, draws, _ = np.shape(labels)
    traces = {"log_posterior": -np.arange(chains * draws, dtype=float).reshape(chains, draws)}
    return as_communities(as_samples(labels, traces=traces), graphs)


def texts(artists):
    return [artist.get_text() for artist in artists]


def rendered(ax):
    """The pieces of text in the saved figure. A formula would come apart into its glyphs."""
    svg = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return [element.text for element in ElementTree.XML(svg.getvalue()).findall(".//{*}text")]


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def communities():
    return fitted(DRAWS, nx.path_graph("abcde"))


@pytest.fixture
def evolving():
    """Node c moves to the other community, while f leaves and g joins."""
    return as_evolving(
        {
            "jan": {"a": 1, "b": 1, "c": 1, "d": 0, "e": 0, "f": 1},
            "feb": {"a": 1, "b": 1, "c": 0, "d": 0, "e": 0, "g": 0},
            "mar": {"d": 0, "e": 0},
        }
    )


@pytest.fixture(scope="module")
def large():
    n = 100_000
    ring = sparse.eye_array(n, k=1) + sparse.eye_array(n, k=-1)
    return fitted([[np.arange(n) // 250] * 2], ring.tocsr())


@pytest.mark.parametrize(
    "draw", [*OF_RESULTS, plot.draw_alluvial, plot.draw_recovery_phases], ids=lambda f: f.__name__
)
def test_draws_on_the_given_axes_or_on_a_new_figure(draw, communities, evolving, ax):
    others = {plot.draw_alluvial: [evolving], plot.draw_recovery_phases: [100, 5]}
    arguments, open_before = others.get(draw, [communities]), plt.get_fignums()
    assert draw(*arguments, ax=ax) is ax
    assert ax.has_data()
    assert plt.get_fignums() == open_before
    new = draw(*arguments)
    assert new.has_data()
    assert new.figure.number not in open_before
    plt.close(new.figure)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", OF_RESULTS)
def test_a_lone_node(draw, ax):
    assert rendered(draw(fitted([[[0]]]), ax=ax))


def test_coassignment_is_ordered_by_community_and_confidence(communities, ax):
    plot.draw_coassignment(communities, ax=ax)
    assert texts(ax.get_yticklabels()) == texts(ax.get_xticklabels()) == list("decab")
    assert ax.images[0].get_array()[2].tolist() == [0.75, 0.75, 1, 0.25, 0.25]
    assert ax.images[0].get_clim() == (0, 1)
    np.testing.assert_allclose(ax.images[1].get_array()[:, 0], [COLOR(0)] * 3 + [COLOR(1)] * 2)


def test_a_subset_keeps_its_colour(communities, ax):
    plot.draw_coassignment(communities, iter("ab"), ax=ax)
    np.testing.assert_allclose(ax.images[1].get_array()[:, 0], [COLOR(1)] * 2)


def test_network_colours_shades_and_edges(communities, ax):
    pos = {node: (x, x**2) for x, node in enumerate("abcde")}
    edges, nodes = plot.draw_communities(communities, pos=pos, ax=ax).collections
    assert {tuple(sorted(line[:, 0])) for line in edges.get_segments()} == set(
        nx.path_graph(5).edges
    )
    by_x = np.argsort(nodes.get_offsets()[:, 0])
    colors = np.array([COLOR(1)] * 2 + [COLOR(0)] * 3)
    np.testing.assert_allclose(nodes.get_edgecolors()[by_x, :3], colors)
    colors[2] = (colors[2] + 1) / 2
    np.testing.assert_allclose(nodes.get_facecolors()[by_x, :3], colors)
    assert {text.get_text(): tuple(text.xy) for text in ax.texts} == pos


@pytest.mark.parametrize("convert", [nx.Graph, nx.DiGraph, ig.Graph.from_networkx])
def test_a_snapshot_is_coloured_by_id_not_by_position(evolving, convert, ax):
    january = evolving[0]
    assert january.ids == [1, 0]
    plot.draw_communities(january, convert(nx.path_graph("ad")), ax=ax)
    colors = dict(zip(texts(ax.texts), ax.collections[1].get_edgecolors()[:, :3], strict=True))
    np.testing.assert_allclose([colors["a"], colors["d"]], [COLOR(1), COLOR(0)])


@pytest.mark.parametrize("sizes", [[30, 20, 10], [900, 300, 40, 40, 1]])
def test_the_layout_keeps_communities_apart(sizes, ax):
    labels = np.repeat(range(len(sizes)), sizes)
    G = nx.random_partition_graph(sizes, 4 / sizes[0], 0.2 / sizes[0], seed=1)
    nodes = plot.draw_communities(fitted([[labels]], G), ax=ax).collections[1]
    distance, nearest = KDTree(nodes.get_offsets()).query(nodes.get_offsets(), 2)
    assert distance[:, 1].min() > 0
    assert (labels[nearest[:, 1]] != labels).sum() <= sizes.count(1)


def test_connectivity_runs_from_row_to_column(ax):
    between = np.array([[[[0, 0.25], [0.125, 0]]]], np.float32)
    samples = as_samples([[[0, 0, 1]]], between=between)
    plot.draw_connectivity(as_communities(samples, nx.path_graph(3, nx.DiGraph)), ax=ax)
    assert ax.images[0].get_array().tolist() == [[0.5, 0.25], [0.125, 0.5]]
    assert {text.get_position(): text.get_text() for text in ax.texts}[1, 0] == "0.25"
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("from community", "to community")


def test_thousands_of_communities_are_thinned(ax):
    plot.draw_connectivity(fitted([[range(3000)]]), ax=ax)
    np.testing.assert_allclose(ax.images[0].get_array(), 0.1 + 0.4 * np.eye(600), rtol=1e-6)
    assert ax.get_xlabel() == "600 of 3,000 communities"


def test_what_no_file_can_hold_is_escaped(ax):
    plot.draw_communities(fitted([[[0, 1]]], nx.Graph([("a\x00\x1b", "b\ud800\uffff")])), ax=ax)
    assert {r"a\x00\x1b", r"b\ud800\uffff"} <= set(rendered(ax))


def test_a_line_for_each_chain(communities, evolving, ax):
    plot.draw_trace(communities, ax=ax)
    plot.draw_trace(evolving, "stay_probability", ax=ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[0, -1], [-2, -3], [1, 1]]


def test_a_bar_for_each_number_of_communities(ax):
    plot.draw_n_communities(fitted([[[0, 0, 0], [0, 1, 2], [0, 1, 2], [2, 1, 0]]]), ax=ax)
    assert {round(bar.get_center()[0]): bar.get_height() for bar in ax.patches} == {
        1: 0.25,
        3: 0.75,
    }


def bands(collection):
    """The left x, the colour, the width and the two upper corners' heights of each band."""
    for path, color in zip(collection.get_paths(), collection.get_facecolors(), strict=True):
        x, y = path.vertices.T
        left, right = y[x == x.min()], y[x == x.max()]
        yield round(x.min()), tuple(color[:3]), round(np.ptp(left)), left.min(), right.min()


def test_alluvial_ribbons_join_the_right_bars(evolving, ax):
    ribbons, bars = map(list, map(bands, plot.draw_alluvial(evolving, ax=ax).collections))
    ids = {COLOR(0): 0, COLOR(1): 1}
    spans = {(x, ids[color]): (top, size) for x, color, size, top, _ in bars}
    sizes = {bar: size for bar, (_, size) in spans.items()}
    assert sizes == {(0, 0): 2, (0, 1): 4, (1, 0): 4, (1, 1): 2, (2, 0): 2}

    def bar_at(time, y):
        return next(
            c for (x, c), (top, size) in spans.items() if x == time and top < y < top + size
        )

    flows = {(x, bar_at(x, a + 0.5), bar_at(x + 1, b + 0.5)): w for x, _, w, a, b in ribbons}
    assert flows == {(0, 0, 0): 2, (0, 1, 0): 1, (0, 1, 1): 2, (1, 0, 0): 2}
    assert all(ids[color] == bar_at(x, a + 0.5) for x, color, _, a, _ in ribbons)
    assert texts(ax.get_xticklabels()) == ["jan", "feb", "mar"]


def test_alluvial_of_chosen_ids(evolving, ax):
    plot.draw_alluvial(evolving, [1], ax=ax)
    assert {band[1] for c in ax.collections for band in bands(c)} == {COLOR(1)}
    assert ax.get_ylabel() == "1 of 2 communities"


def test_alluvial_of_one_day(ax):
    plot.draw_alluvial(as_evolving({datetime.datetime(2024, 5, 1): {"a": 0, "b": 1}}), ax=ax)
    assert "2024-05-01" in rendered(ax)


def test_alluvial_thins_many_snapshots_and_communities(ax):
    plot.draw_alluvial(as_evolving({t: {v: v for v in range(200)} for t in range(100)}), ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("30 of 100 snapshots", "20 of 200 communities")
    assert len(ax.collections[1].get_paths()) == 30 * 20


def test_alluvial_keeps_busy_snapshots_and_events_and_drops_empty_ones(ax):
    quiet, busy = {0: 0, 1: 0, 2: 1, 3: 1}, {v: v // 2 % 2 for v in range(100)}
    series = {t: {} if t % 2 else quiet for t in range(40)} | {6: busy}
    series |= {t: dict.fromkeys(quiet, 0) for t in range(30, 40, 2)}
    plot.draw_alluvial(as_evolving(series), max_snapshots=5, ax=ax)
    assert texts(ax.get_xticklabels()) == ["0", "6", "28", "30", "38"]
    assert texts(ax.get_legend().get_texts()) == ["merge"]
    assert [line.get_xdata()[0] for line in ax.lines if line.get_marker() == ">"] == [3]


def test_alluvial_with_names_and_colours_by_value(evolving, ax):
    team = dict.fromkeys("ace", "_$x$") | dict.fromkeys("bd", "y")
    plot.draw_alluvial(evolving, [1, 0], names={1: "$n$"}, color_by=team, events=False, ax=ax)
    assert texts(ax.get_yticklabels()) == ["$n$", "0"]
    assert {"$n$", "_$x$", "y", "other"} <= set(rendered(ax))
    first = [(color, size) for x, color, size, *_ in bands(ax.collections[1]) if x == 0]
    assert sorted(size for color, size in first if color == COLOR(0)) == [1, 2]
    with pytest.raises(ValueError, match="'team' gives none"):
        plot.draw_alluvial(evolving, color_by="team", ax=ax)


@pytest.mark.parametrize(("n", "T"), [(100, 5), (1_000_000, 10)])
def test_phase_borders_are_those_of_the_theory(n, T, ax):
    regions, exact, almost = plot.draw_recovery_phases(n, T, confidence=0.9, ax=ax).collections
    sharp, enough = theory.sharp_recovery_threshold(n, T), theory.exact_recovery_threshold(n, T)
    assert regions.levels[1:3] == pytest.approx([sharp, enough])
    for lines, bound in [
        (exact, lambda T, p, q: theory.exact_recovery_bound(n, T, p, q)),
        (almost, lambda T, p, q: theory.almost_exact_recovery_bound(n, T, p, q, 0.1)),
    ]:
        p, q = lines.get_paths()[0].vertices.T
        assert bound(0.99 * T, p, q).max() < 0.9 < bound(1.01 * T, p, q).min()


@pytest.mark.parametrize("name", ["$5 or $6", r"$\nosuch{$", "<b>&amp;", r"a\$b"])
def test_names_and_times_stay_text(name):
    communities = fitted([[[0, 1]]], nx.Graph([(name, "z")]))
    assert name in rendered(plot.draw_communities(communities, ax=Figure().subplots()))
    assert rendered(plot.draw_coassignment(communities, ax=Figure().subplots())).count(name) == 2
    assert name in rendered(
        plot.draw_alluvial(as_evolving({name: {"a": 0}}), ax=Figure().subplots())
    )


@pytest.mark.parametrize(
    ("draw", "note"),
    [
        (plot.draw_coassignment, "600 of 100,000 nodes"),
        (plot.draw_communities, "10,000 of 100,000 nodes"),
        (plot.draw_connectivity, "community"),
    ],
)
def test_large_results_take_little_memory_and_few_labels(draw, note, large, ax):
    draw(fitted(DRAWS), ax=Figure().subplots())  # Imports and compilation are not to be counted.
    tracemalloc.start()
    draw(large, ax=ax)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert note in ax.get_xlabel()
    assert len(ax.texts) + len(ax.get_xticks()) <= 20


def test_no_two_communities_share_a_colour():
    assert len({mpl.colors.to_hex(COLOR(community)) for community in range(500)}) == 500


def test_mistakes_name_their_cause(communities, evolving, ax):
    empty = fitted(np.zeros((1, 1, 0)))
    for error, message, draw, *arguments in [
        (TypeError, "Communities, not list", plot.draw_coassignment, [{"a"}]),
        (TypeError, "not EvolvingCommunities", plot.draw_communities, evolving),
        (TypeError, "EvolvingCommunities, not Communities", plot.draw_alluvial, communities),
        (TypeError, "snapshot's graph", plot.draw_communities, evolving[0]),
        (ValueError, "It has n_communities, log_posterior", plot.draw_trace, communities, "lp"),
        (ValueError, "id 7", plot.draw_alluvial, evolving, [0, 7]),
        (ValueError, "no nodes", plot.draw_communities, empty),
        (ValueError, "no communities", plot.draw_connectivity, empty),
        (ValueError, "T must be", plot.draw_recovery_phases, 100, 0),
        (nx.NodeNotFound, "'z'", plot.draw_coassignment, communities, "az"),
        (nx.NodeNotFound, "'z'", plot.draw_communities, communities, nx.path_graph("az")),
        (nx.NetworkXError, "'d' has no position", plot.draw_communities, communities, None, {}),
    ]:
        with pytest.raises(error, match=message):
            draw(*arguments, ax=ax)


def test_without_matplotlib_the_error_names_the_extra():
    code = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from nx_dynsbm import plot; plot.draw_recovery_phases(100, 5)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stderr.strip().endswith('pip install "nx-dynsbm[matplotlib]"')
