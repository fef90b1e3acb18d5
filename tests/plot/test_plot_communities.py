import networkx as nx
import numpy as np
import pytest
from fit_helpers import nested_groups
from matplotlib.figure import Figure
from posterior_helpers import as_communities, as_samples

from nx_dynsbm import dynamic_sbm_communities, plot


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def named():
    G = nx.disjoint_union_all([nx.complete_graph(size) for size in (16, 12, 8)] + [nx.Graph()])
    G.add_edges_from([(0, 16), (1, 17), (18, 28)])
    G.add_node("lone")
    return dynamic_sbm_communities(G, fixed={0: "$big$", 16: -1, 28: 7}, seed=1)


def test_colours_and_labels_follow_ids(named):
    colors = [plot.community_color(name) for name in ("$big$", -1, 7)]
    assert len(set(colors)) == 3
    network, rates, discs = Figure().subplots(3)
    plot.draw_communities(named, ax=network)
    assert {*colors} < set(map(tuple, network.collections[1].get_edgecolors()[:, :3]))
    assert network.get_legend().get_texts()[0].get_text() == "community $big$"
    plot.draw_connectivity(named, ax=rates)
    np.testing.assert_allclose(rates.images[1].get_array()[:, 0], colors)
    plot.draw_community_graph(named, ax=discs)
    np.testing.assert_allclose(discs.collections[1].get_facecolors()[:, :3], colors)
    for labels in rates.get_yticklabels(), discs.texts:
        assert [text.get_text() for text in labels] == ["$big$", "-1", "7"]
        assert not any(text.get_parse_math() for text in labels)


def test_discs_show_sizes_and_lines_show_edges(named, ax):
    lines, discs = plot.draw_community_graph(named, ax=ax).collections
    areas = np.array([path.get_extents().width ** 2 for path in discs.get_paths()])
    assert areas / areas[0] == pytest.approx([1, 12 / 16, 8 / 16])
    double, single = lines.get_linewidths()
    assert double > single
    assert ax.get_xlabel() == "3 of 4 communities, largest 16 nodes, smallest 8"


def test_hundreds_of_discs_do_not_overlap(ax):
    labels = np.arange(300).repeat(3000 // np.arange(10, 310))
    G = nx.gnm_random_graph(len(labels), 20_000, seed=1)
    plot.draw_community_graph(as_communities(as_samples([[labels] * 2]), G), ax=ax)
    boxes = [path.get_extents() for path in ax.collections[1].get_paths()]
    centres = np.array([complex(*box.get_points().mean(axis=0)) for box in boxes])
    radii, (a, b) = np.array([box.width / 2 for box in boxes]), np.triu_indices(300, 1)
    assert (abs(centres[a] - centres[b]) > radii[a] + radii[b]).all()


def test_each_level_is_a_row_of_bars_above_its_parts(ax):
    result = dynamic_sbm_communities(nested_groups(), draws=20, seed=1)
    rows = plot.draw_levels(result, ax=ax).collections
    assert len(rows) == len(result.levels) > 2
    finer = set(range(74))
    for row, level in zip(rows, result.levels, strict=True):
        boxes = [path.get_extents() for path in row.get_paths()]
        assert sorted(box.width for box in boxes) == sorted(map(len, level))
        assert {box.x0 for box in boxes} <= finer
        finer = {box.x0 for box in boxes}
    own = rows[result.levels.index(result)].get_facecolors()[:, :3]
    assert set(map(tuple, own)) == set(map(plot.community_color, result.ids))


@pytest.mark.filterwarnings("error")
def test_the_levels_of_a_lone_node(ax):
    assert plot.draw_levels(dynamic_sbm_communities(nx.empty_graph(1)), ax=ax) is ax
    assert [text.get_text() for text in ax.get_yticklabels()] == ["1 community"]
