import copy
import json
import pickle
from xml.etree import ElementTree

import igraph
import networkx as nx
import numpy as np
import pytest
from posterior_helpers import as_communities, as_posterior, as_samples

from nx_dynsbm import EvolvingCommunities, LayerStack
from nx_dynsbm.posterior import summarise

# For the nodes a to e. In one draw of four, c joins a and b.
DRAWS = [[[0, 0, 1, 1, 1], [0, 0, 0, 1, 1]], [[1, 1, 0, 0, 0], [1, 1, 0, 0, 0]]]


def snapshots():
    first = nx.Graph([("a", "b", {"weight": 2}), ("b", "c")])
    first.nodes["a"]["age"] = 30
    return [first, nx.Graph([("e", "d"), ("d", "c"), ("a", "b")])]


@pytest.fixture
def communities():
    return as_communities(as_samples(DRAWS), snapshots())


def months():
    return {
        "jan": nx.path_graph("abcde"),
        "feb": nx.path_graph("abd"),
        "mar": nx.path_graph("abcde"),
    }


@pytest.fixture
def evolving():
    """Node c, absent in February, comes back to the other community in three draws of four."""
    moved = [0, 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 1, 1]
    stayed = [0, 0, 0, 1, 1, 0, 0, 1, 0, 0, 0, 1, 1]
    traces = {"stay_probability": np.array([[0.8, 0.9], [0.9, 1.0]])}
    samples = as_samples([[moved, stayed], 1 - np.array([moved, moved])], traces=traces)
    return EvolvingCommunities(LayerStack.from_graphs(months()), samples, summarise(samples))


def test_a_list_of_sets_largest_first(communities):
    assert communities == [{"c", "d", "e"}, {"a", "b"}]
    assert communities.membership == {"a": 1, "b": 1, "c": 0, "d": 0, "e": 0}
    assert communities.confidence == {"a": 1, "b": 1, "c": 0.75, "d": 1, "e": 1}
    assert nx.community.is_partition(communities.graph, communities)
    assert (
        repr(communities) == "<Communities: 5 nodes in 2 communities (3, 2), mean confidence 0.95>"
    )


def test_no_nodes_give_an_empty_list():
    communities = as_communities(as_samples(np.empty((2, 3, 0))))
    assert communities == []
    assert len(communities.graph) == len(communities.to_pandas()) == 0
    assert "no nodes" in communities._repr_html_()


def test_graph_is_the_annotated_union(communities):
    G = communities.graph
    assert G.nodes["a"] == {"age": 30, "community": 1, "community_id": 1, "community_confidence": 1}
    assert dict(G.edges) == {
        ("a", "b"): {"weight": 3, "coassignment": 1},
        ("b", "c"): {"weight": 1, "coassignment": 0.25},
        ("c", "d"): {"weight": 1, "coassignment": 0.75},
        ("d", "e"): {"weight": 1, "coassignment": 1},
    }
    assert G.graph == {"n_communities": 2}
    assert communities.posterior.stack.node_attributes == {"a": {"age": 30}}


def test_graph_keeps_direction():
    arcs = [("b", "a"), ("c", "d"), ("d", "c"), ("e", "a")]
    G = as_communities(as_samples(DRAWS), nx.DiGraph(arcs)).graph
    assert sorted(G.edges) == arcs


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_annotate_networkx(communities, kind):
    G = kind([("c", "a"), ("c", "a"), ("c", "c")])
    G.nodes["c"]["community"] = "mine"
    communities.annotate({2024: G}, prefix="sbm_")
    assert G.nodes["c"] == {
        "community": "mine",
        "sbm_community": 0,
        "sbm_community_id": 0,
        "sbm_community_confidence": 0.75,
    }
    assert set(G.edges(data="sbm_coassignment")) == {("c", "a", 0.25), ("c", "c", 1)}
    assert G.graph == {"sbm_n_communities": 2}


def test_attributes_export(communities, tmp_path):
    graphs = snapshots()
    communities.annotate(iter(graphs))
    for G in [*graphs, communities.graph]:
        assert [type(value) for value in G.nodes["c"].values()] == [int, int, float]
        assert {type(value) for *_, value in G.edges(data="coassignment")} == {float}
        json.dumps(nx.node_link_data(G, edges="edges"))
        for form in ("graphml", "gml", "gexf"):
            getattr(nx, f"write_{form}")(G, tmp_path / form)
            back = getattr(nx, f"read_{form}")(tmp_path / form)
            assert back.nodes["c"]["community_confidence"] == 0.75


def test_annotate_with_the_matrix(communities):
    G = nx.Graph([("a", "b")])
    communities.annotate(G, matrix=True)
    assert G.graph["coassignment_nodes"] == list("abcde")
    assert G.graph["coassignment_matrix"][2].tolist() == [0.25, 0.25, 1, 0.75, 0.75]


def test_annotate_writes_nothing_unless_all_graphs_fit(communities):
    G = nx.Graph([("a", "b")])
    with pytest.raises(nx.NodeNotFound, match="'z'"):
        communities.annotate([G, nx.Graph([("a", "z")])])
    with pytest.raises(TypeError, match="ndarray"):
        communities.annotate([G, np.eye(5)])
    assert nx.utils.graphs_equal(G, nx.Graph([("a", "b")]))


def test_igraph_is_matched_by_name(communities):
    g = igraph.Graph.Formula("c-a, c-e")
    communities.annotate(g)
    assert g.vs["community"] == communities.to_igraph(g).membership == [0, 1, 0]
    assert g.vs["community_confidence"] == [0.75, 1, 1]
    assert g.es["coassignment"] == [0.25, 0.75]
    assert g["n_communities"] == 2
    assert communities.restrict(g) == [{"c", "e"}, {"a"}]
    with pytest.raises(nx.NodeNotFound):
        communities.to_igraph(igraph.Graph.Formula("a-z"))
    with pytest.raises(TypeError, match="from_networkx"):
        communities.to_igraph(nx.Graph())


def test_igraph_is_matched_by_the_node_key_of_the_fit():
    g = igraph.Graph(5, vertex_attrs={"badge": list("edcba")})
    samples, stack = as_samples(DRAWS), LayerStack.from_graphs(g, node_key="badge")
    communities = as_communities(samples, stack)
    assert communities.to_igraph(g).membership == [0, 0, 0, 1, 1]


def test_restrict(communities):
    assert communities.restrict(snapshots()[0]) == [{"c"}, {"a", "b"}]
    assert communities.restrict(nx.Graph([("a", "b")])) == [{"a", "b"}]


def test_to_pandas_keeps_nodes_whole():
    nodes = [1, "a", ("b", 2), ("c", 3), ("d", 4)]
    table = as_communities(as_samples(DRAWS), nx.empty_graph(nodes)).to_pandas()
    assert table.to_dict("list") == {
        "node": nodes,
        "community": [1, 1, 0, 0, 0],
        "confidence": [1, 1, 0.75, 1, 1],
        "community_id": [1, 1, 0, 0, 0],
    }


def test_names_stay_text_in_notebooks():
    name = "<b>R&D</b>"
    samples = as_samples([[[0]]], traces={"stay_probability": np.ones((1, 1))})
    posterior = as_posterior(samples, {name: nx.empty_graph([name])})
    evolving = EvolvingCommunities(posterior.stack, samples, posterior.summary)
    for result in (as_communities(samples, posterior.stack), evolving, evolving[0]):
        assert name in [cell.text for cell in ElementTree.XML(result._repr_html_()).iter("td")]


def test_large_results_display_briefly():
    communities = as_communities(as_samples([[np.arange(5000) % 100]]))
    assert len(repr(communities)) < 120
    assert "and 80 more" in communities._repr_html_()
    assert len(communities._repr_html_()) < 3000


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_results_survive_copying(communities, evolving, clone):
    assert communities.graph
    assert communities.posterior.coassignment("a", "c") == 0.25
    twin = clone(communities)
    assert twin == communities
    assert twin.confidence == communities.confidence
    assert twin.posterior.coassignment("a", "c") == 0.25
    with pytest.raises(nx.NodeNotFound):
        twin.posterior.coassignment("a", "z")
    twin = clone(evolving)
    assert twin == evolving
    assert twin.switches() == evolving.switches()
    assert twin[2].coassignment("a", "c") == 0.25


def test_ids_last_while_the_order_follows_size(evolving):
    assert list(evolving) == [
        [{"a", "b", "c"}, {"d", "e"}],
        [{"a", "b"}, {"d"}],
        [{"c", "d", "e"}, {"a", "b"}],
    ]
    assert [partition.ids for partition in evolving] == [[0, 1], [0, 1], [1, 0]]
    assert evolving.times == ["jan", "feb", "mar"]
    assert evolving.stay_probability == pytest.approx(0.9)
    assert (evolving[-1].membership["c"], evolving[-1].confidence["c"]) == (0, 0.75)
    assert [evolving[t].coassignment("a", "c") for t in (0, 2)] == [1, 0.25]
    with pytest.raises(nx.NodeNotFound, match="'feb'"):
        evolving[1].coassignment("a", "c")


def test_switches_span_absences(evolving):
    assert [switch._asdict() for switch in evolving.switches()] == [
        {"node": "c", "time": "mar", "from_id": 0, "to_id": 1, "probability": 0.75}
    ]


def test_evolving_table_uses_ids(evolving):
    table = evolving.to_pandas()
    assert len(table) == 13
    assert table[table.node == "c"].values.tolist() == [["jan", "c", 0, 1], ["mar", "c", 1, 0.75]]


def test_evolving_annotate_by_position_and_by_time(evolving):
    graphs = list(months().values())
    evolving.annotate(graphs)
    assert [graphs[t].nodes["c"]["community"] for t in (0, 2)] == [0, 1]
    assert [graphs[t].edges["b", "c"]["coassignment"] for t in (0, 2)] == [1, 0.25]
    g = igraph.Graph.Formula("c-a")
    evolving.annotate({"mar": g}, prefix="x")
    assert (g.vs["xcommunity"], g.es["xcoassignment"]) == ([1, 0], [0.25])


def test_evolving_annotate_refuses_before_writing(evolving):
    G, g = nx.path_graph("abd"), igraph.Graph.Formula("a-b")
    for graphs, message in [
        ([G.subgraph("ab"), G.subgraph("bd"), G.subgraph("a")], r"\.copy\(\)"),
        ([G, G.copy(), G], r"'jan' and 'mar'.*\.copy\(\)"),
        ({"jan": g, "feb": g}, r"\.copy\(\)"),
        ([G], "3 snapshots"),
        ({"jan": G, "may": G.copy()}, "'may'"),
    ]:
        with pytest.raises(ValueError, match=message):
            evolving.annotate(graphs)
    assert nx.utils.graphs_equal(G, nx.path_graph("abd"))
    assert g.vertex_attributes() == ["name"]


def test_an_empty_snapshot_has_an_empty_partition():
    samples = as_samples([[[0, 0]]], traces={"stay_probability": np.ones((1, 1))})
    stack = LayerStack.from_graphs([nx.Graph(), nx.path_graph(2)])
    evolving = EvolvingCommunities(stack, samples, summarise(samples))
    assert evolving == [[], [{0, 1}]]
    assert evolving.switches() == []
