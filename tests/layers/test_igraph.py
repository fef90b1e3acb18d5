"""Reading igraph graphs."""

import gc

import igraph as ig
import networkx as nx
import pytest

from nx_dynsbm.layers import LayerStack, vertex_names

read = LayerStack.from_graphs


def path(names, key="name"):
    return ig.Graph(len(names), [(0, 1), (1, 2)], vertex_attrs={key: list(names)})


def edges(stack):
    return [sorted(G.edges) for G in stack.to_networkx()]


EXPECTED = [[("a", "b"), ("b", "c")], [("a", "b"), ("a", "c")]]


@pytest.mark.parametrize(
    "second", [path("cab"), nx.path_graph("cab"), ig.Graph.from_networkx(nx.path_graph("cab"))]
)
def test_matched_by_name(second):
    assert edges(read([path("abc"), second])) == EXPECTED


def test_the_networkx_node_comes_before_a_name_attribute():
    G = nx.path_graph(3)
    nx.set_node_attributes(G, dict(enumerate("abc")), "name")
    g = ig.Graph.from_networkx(G)
    assert read([G, g]).nodes == vertex_names(g) == [0, 1, 2]
    assert read(g).node_attributes == dict(G.nodes)
    assert read(g, node_key="name").nodes == list("abc")


def test_matched_by_index():
    stack = read([ig.Graph.Ring(3), ig.Graph(), nx.path_graph(4), ig.Graph(3)])
    assert (stack.nodes, stack.layer_start.tolist()) == ([0, 1, 2, 3], [0, 3, 3, 7, 10])


@pytest.mark.parametrize("before", [[], [path("abc")]])
@pytest.mark.parametrize(
    ("names", "error", "message"),
    [
        ("aba", ValueError, "duplicate name 'a'"),
        (["a", None, "b"], ValueError, "number 1 has no name"),
        (["a", ["b"], "c"], TypeError, "unhashable"),
    ],
)
def test_bad_names(before, names, error, message):
    with pytest.raises(error, match=f"snapshot {len(before)}.*{message}"):
        read([*before, path(names)])
    with pytest.raises(error, match=message):
        vertex_names(path(names))


@pytest.mark.parametrize("other", [ig.Graph.Ring(4), path("abc"), nx.path_graph("abc")])
def test_unnamed_vertices_that_cannot_be_matched(other):
    with pytest.raises(ValueError, match="node_key"):
        read([ig.Graph.Ring(3), other])


@pytest.mark.parametrize(("form", "key"), [("graphml", "id"), ("gml", "label")])
def test_files_need_a_node_key(tmp_path, form, key):
    graphs = []
    for names in "abc", "cab":
        file = str(tmp_path / f"{names}.{form}")
        getattr(nx, f"write_{form}")(nx.path_graph(names), file)
        graphs.append(ig.read(file))
    with pytest.raises(ValueError, match=f"snapshot 1.*node_key='{key}'"):
        read(graphs)
    stack = read(graphs, node_key=key)
    assert (edges(stack), stack.node_key) == (EXPECTED, key)
    assert vertex_names(graphs[1], key) == list("cab")
    assert read([graphs[0], graphs[0]]).nodes == vertex_names(graphs[0]) == [0, 1, 2]
    with pytest.raises(ValueError, match=f"'nmae' is not a vertex attribute.*'{key}'"):
        read(graphs, node_key="nmae")


def test_weights_and_attributes():
    g = path("abc")
    g.es[1]["weight"] = 4
    g.vs[0]["age"] = 30
    stack = read(g)
    assert (stack.weights.tolist(), stack.node_attributes) == ([1, 4], {"a": {"age": 30}})
    assert read(g, weight=None).weights is None
    g.es[1]["weight"] = float("inf")
    with pytest.raises(ValueError, match=r"edge \('b', 'c'\).*finite"):
        read(g)


def test_what_a_file_leaves_out_is_missing(tmp_path):
    G = nx.path_graph("abc")
    G.add_node("a", age=30.0, town="x")
    G.add_edge("a", "b", weight=4.0)
    nx.write_graphml(G, tmp_path / "sparse.graphml")
    g = ig.read(str(tmp_path / "sparse.graphml"))
    with pytest.warns(UserWarning, match="1 edges.*NaN"):
        stack = read(g, node_key="id")
    assert (stack.weights.tolist(), stack.node_attributes) == ([4, 1], {"a": G.nodes["a"]})
    for key in "age", "town":
        with pytest.raises(ValueError, match="number 1 has no name"):
            read(g, node_key=key, weight=None)
    assert read(path([""] * 3)).nodes == [0, 1, 2]


@pytest.mark.parametrize(
    ("ids", "kept_as"),
    [("xyz", "id"), ("xyx", "original_id"), (["b", None, "z"], "original_id")],
)
def test_an_id_attribute_merges_no_nodes_in_gexf(tmp_path, ids, kept_as):
    g = path("abc")
    g.vs["id"] = list(ids)
    (G,) = read(g).to_networkx()
    nx.write_gexf(G, tmp_path / "out.gexf")
    assert nx.is_isomorphic(nx.read_gexf(tmp_path / "out.gexf"), G)
    assert G.nodes["a"] == {kept_as: ids[0]}


def test_the_garbage_collector_is_left_as_it_was():
    for switch, enabled in (gc.disable, False), (gc.enable, True):
        switch()
        read(path("abc"))
        assert gc.isenabled() is enabled
