"""Nodes, edges and snapshots as people bring them, from the call to the result."""

import datetime
import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from fit_helpers import (
    BRIEF,
    MODELS,
    WEIGHTED_MODELS,
    assert_finds,
    assert_valid,
    clear_groups,
    faint_groups,
    groups,
    may_warn,
    outcome,
    partitions,
    shuffled,
)
from scipy import sparse

from nx_dynsbm import LayerStack, dynamic_sbm_communities, evolving_sbm_communities

pytestmark = pytest.mark.filterwarnings("error")
weighted_models = pytest.mark.parametrize("model", WEIGHTED_MODELS)
every_model = pytest.mark.parametrize("model", MODELS)

LEFT, RIGHT = set(range(8)), set(range(8, 16))


def two_cliques():
    return nx.union(nx.complete_graph(LEFT), nx.complete_graph(RIGHT))


def weigh(graphs, weight_of):
    for G in graphs:
        for u, v, data in G.edges(data=True):
            data["weight"] = weight_of(u, v)
    return graphs


def test_node_and_edge_order(brief):
    rng = random.Random(1)
    graphs = weigh(faint_groups(), lambda u, v: rng.uniform(1, 3))
    assert outcome(brief([shuffled(G, rng) for G in graphs])) == outcome(brief(graphs))


def test_the_hash_seed():
    code = """
import networkx as nx
from fit_helpers import BRIEF, ENTRY_POINTS, MODELS, faint_groups, partitions
graphs = [nx.Graph({(f"n{u}", f"n{v}") for u, v in G.edges}) for G in faint_groups()]
for entry in ENTRY_POINTS.values():
    for model in MODELS:
        for found in partitions(entry(graphs, model=model, seed=1, **BRIEF)):
            print(sorted(found.membership.items()), sorted(found.confidence.items()))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code],
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=Path(__file__).parents[1],
        )
        for seed in "12"
    )
    assert b"n23" in first
    assert first == second


def test_nodes_of_mixed_types(fit):
    graphs, truth = clear_groups()
    names = {v: [1000 + v, f"node {v}", (v, "x")][v % 3] for v in range(30)}
    found = fit([nx.relabel_nodes(G, names) for G in graphs])
    assert_finds(found, [{names[v] for v in group} for group in truth])
    assert {id(v) for v in partitions(found)[0].membership} == set(map(id, names.values()))


@pytest.mark.parametrize("turnover", [False, True])
def test_node_sets_that_differ(brief, turnover):
    graphs = [nx.Graph(["ab"]), nx.Graph(["bc"])]
    assert_valid(brief(graphs, turnover=turnover), graphs)


def test_idle_nodes_listed_or_not(fit):
    listed, truth = clear_groups()
    for t, G in enumerate(listed):
        G.remove_edges_from(list(G.edges([t, 10 + t, 20 + t])))
    assert_finds(fit(listed), truth)
    assert_finds(fit([nx.Graph(G.edges) for G in listed]), truth)


@weighted_models
def test_a_node_without_edges_has_low_confidence_when_k_is_given(entry, model):
    G = two_cliques()
    G.add_node("alone")
    found = entry([G], 2, model=model)
    assert_valid(found, [G])
    assert_finds(found, [LEFT, RIGHT])
    confidence = partitions(found)[0].confidence
    assert confidence["alone"] < 0.7 < min(confidence[v] for v in LEFT | RIGHT)


def test_igraph_is_matched_by_name(brief):
    rng = random.Random(1)
    graphs = [nx.relabel_nodes(G, "n{}".format) for G in faint_groups()]
    converted = [
        igraph.Graph.from_networkx(shuffled(G, rng), vertex_attr_hashable="name") for G in graphs
    ]
    expected = outcome(brief(graphs))
    assert outcome(brief(converted)) == expected
    assert outcome(brief([graphs[0], *converted[1:]])) == expected


def test_igraph_files_need_a_node_key(entry, tmp_path):
    (graphs, truth), read = clear_groups(), []
    for t, G in enumerate(graphs):
        nx.write_graphml(shuffled(G, random.Random(t)), tmp_path / "g.graphml")
        read.append(igraph.Graph.Read_GraphML(str(tmp_path / "g.graphml")))
    with pytest.raises(ValueError, match="node_key"):
        entry(read)
    found = entry(LayerStack.from_graphs(read, node_key="id"))
    assert_finds(found, [set(map(str, group)) for group in truth])


def one_edge(weight):
    return nx.Graph([("a", "b", {"weight": weight})])


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ([nx.path_graph([1, 2, 3]), nx.path_graph("123")], "(?s)int.*str|str.*int"),
        ([igraph.Graph(2, vertex_attrs={"name": ["a", "a"]})], "'a'"),
        ([igraph.Graph.Ring(3), igraph.Graph.Ring(4)], "name"),
        ([nx.path_graph(3), nx.path_graph(3, nx.DiGraph)], "directed"),
        ([one_edge(1), one_edge(-np.inf)], "(?i)snapshot 1.*finite"),
        *[([one_edge(1), one_edge(w)], "(?i)snapshot 1") for w in (np.nan, np.inf, "heavy")],
        ([], "snapshot"),
    ],
)
def test_bad_snapshots_are_named(entry, graphs, message):
    with pytest.raises((TypeError, ValueError, nx.NetworkXException), match=message):
        entry(graphs)


def test_self_loops_zero_weights_and_missing_weights(brief):
    graphs = weigh(faint_groups(), lambda u, v: 1)
    untidy = faint_groups()
    for G in untidy:
        G.add_edges_from(list(nx.non_edges(G))[::7], weight=0)
        G.add_weighted_edges_from([(0, 0, 5), (1, 1, np.inf)])
    assert outcome(brief(untidy)) == outcome(brief(graphs))


def test_parallel_edges(brief):
    single = weigh(faint_groups(), lambda u, v: 5 if u % 2 else 2)
    parallel = [nx.MultiGraph(G) for G in weigh(faint_groups(), lambda u, v: 2)]
    for G in parallel:
        G.add_edges_from([(u, v) for u, v in G.edges() if u % 2], weight=3)
    assert outcome(brief(parallel)) == outcome(brief(single))


@may_warn
def test_the_unit_of_weight(fit):
    def communities(scale):
        rng = random.Random(1)
        graphs = weigh(clear_groups()[0], lambda u, v: scale * rng.randint(1, 5))
        return [groups(partition) for partition in partitions(fit(graphs))]

    expected = communities(1)
    for scale in 1000, 0.001, 1e-30, 1e30:
        assert communities(scale) == expected, scale


@weighted_models
@pytest.mark.parametrize("snapshots", [1, 3])
def test_groups_that_show_only_in_the_weights(entry, model, snapshots):
    rng = random.Random(1)
    graphs = [nx.complete_graph(30) for _ in range(snapshots)]
    weigh(graphs, lambda u, v: rng.uniform(0.8, 1.2) * (4 if u // 10 == v // 10 else 1))
    assert_finds(entry(graphs, model=model), clear_groups()[1])
    assert_finds(entry(graphs, model=model, weight=None), [range(30)])


@pytest.mark.parametrize("edge", [(0, 1), (0, 29)], ids=["inside", "between"])
def test_one_huge_weight(fit, edge):
    graphs, truth = clear_groups()
    graphs[1].add_edge(*edge, weight=10_000)
    assert_finds(fit(graphs), truth)


def test_directed_graphs(fit):
    graphs, truth = clear_groups(directed=True)
    assert_finds(fit(graphs), truth)


@pytest.mark.parametrize("model", ["degree_corrected", "bernoulli"])
def test_groups_that_show_only_in_direction(entry, model):
    """Every pair is linked. Between the groups the links run one way round a cycle."""
    rng, G = random.Random(1), nx.DiGraph()
    for u, v in itertools.combinations(range(30), 2):
        step = (v // 10 - u // 10) % 3
        G.add_edge(*((u, v) if step == 1 or (step == 0 and rng.random() < 0.5) else (v, u)))
    assert_finds(entry([G], model=model), clear_groups()[1])


def dense(graphs):
    return np.array([nx.to_numpy_array(G, sorted(G)) for G in graphs])


def table(library, graphs):
    rows = [(u, v, 3600 * t + u) for t, G in enumerate(graphs) for u, v in G.edges]
    rows += [(v, u, time) for u, v, time in rows[::3]]
    random.Random(1).shuffle(rows)
    columns = dict(zip(["source", "target", "time"], zip(*rows, strict=True), strict=True))
    return LayerStack.from_edgelist(library.DataFrame(columns), every=3600, nodes=list(graphs[0]))


FORMS = {
    "array": dense,
    "bool": lambda graphs: list(dense(graphs) > 0),
    "csr": lambda graphs: map(sparse.csr_array, dense(graphs)),
    "csc": lambda graphs: map(sparse.csc_matrix, dense(graphs)),
    "coo": lambda graphs: map(sparse.coo_array, dense(graphs)),
    "tuple": tuple,
    "generator": lambda graphs: (G for G in graphs),
    "views": lambda graphs: [G.subgraph(list(G)) for G in graphs],
    "dates": lambda graphs: {datetime.date(2024, 1, 1 + t): G for t, G in enumerate(graphs)},
    "stack": LayerStack.from_graphs,
    "pandas": lambda graphs: table(pd, graphs),
    "polars": lambda graphs: table(pl, graphs),
}


@may_warn
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_input(entry, form):
    graphs = [nx.compose(G, nx.cycle_graph(24)) for G in faint_groups()]
    assert outcome(entry(FORMS[form](graphs), **BRIEF)) == outcome(entry(graphs, **BRIEF))


def test_one_graph(fit):
    assert outcome(fit(two_cliques())) == outcome(fit([two_cliques()]))
    assert_finds(fit(two_cliques()), [LEFT, RIGHT])


@may_warn
@every_model
@pytest.mark.parametrize("turnover", [False, True])
def test_the_order_of_snapshots(model, turnover):
    rng = random.Random(1)
    graphs = weigh(faint_groups(), lambda u, v: rng.uniform(1, 3))
    graphs[0].remove_nodes_from([0, 13])
    forward, backward = (
        dynamic_sbm_communities(order, model=model, turnover=turnover, seed=1, **BRIEF)
        for order in (graphs, graphs[::-1])
    )
    assert forward.confidence == backward.confidence
    assert forward == backward
    assert np.array_equal(forward.posterior.draws, backward.posterior.draws)


def test_one_clique_a_snapshot(fit, request):
    if request.node.callspec.id == "bernoulli-evolving":
        # Without strengths, a second mode explains who attends as moves, and a chain may find it.
        request.getfixturevalue("_may_warn")
    events = [guests for side in (LEFT, RIGHT) for guests in itertools.combinations(side, 6)]
    random.Random(1).shuffle(events)
    assert_groups_apart(fit(map(nx.complete_graph, events)))


@weighted_models
def test_one_clique_a_snapshot_with_uneven_attendance(entry, model):
    """A model without degrees rightly sets the keenest guests apart."""
    rng = random.Random(1)
    graphs = [nx.complete_graph(rng.sample(sorted(side), 5)) for side in [LEFT, RIGHT] * 12]
    assert_groups_apart(entry(graphs, model=model))


def test_one_edge_a_snapshot(fit):
    edges = list(two_cliques().edges) * 3
    random.Random(1).shuffle(edges)
    assert_groups_apart(fit([nx.Graph([edge]) for edge in edges]))


@pytest.mark.parametrize("listed", [False, True])
def test_groups_active_on_alternate_days(fit, listed):
    graphs = [nx.complete_graph(side) for side in [LEFT, RIGHT] * 3]
    if listed:
        graphs = [nx.compose(G, nx.empty_graph(16)) for G in graphs]
    assert_groups_apart(fit(graphs))


def assert_groups_apart(result):
    """Snapshots that show one group at a time must give it one id, and the other group another."""
    members = {}
    for partition in partitions(result):
        ids = getattr(partition, "ids", range(len(partition)))
        for name, community in zip(ids, partition, strict=True):
            members.setdefault(name, set()).update(community)
    assert groups(members.values()) == groups([LEFT, RIGHT])


def test_views_cannot_take_each_snapshots_attributes():
    G = two_cliques()
    views = [G.subgraph(range(15)), G.subgraph(range(1, 16))]
    with pytest.raises(ValueError, match=r"\.copy\(\)"):
        evolving_sbm_communities(views, seed=1).annotate(views)
    assert not nx.get_node_attributes(G, "community")


@may_warn
@pytest.mark.parametrize("empty", [nx.Graph(), nx.empty_graph(24)], ids=["no nodes", "no edges"])
def test_an_empty_snapshot_changes_nothing(empty):
    graphs = faint_groups()
    padded = dynamic_sbm_communities([empty, *graphs, empty], seed=1)
    assert outcome(padded) == outcome(dynamic_sbm_communities(graphs, seed=1))


@pytest.mark.parametrize("turnover", [False, True])
@pytest.mark.parametrize(
    "graphs",
    [
        [nx.empty_graph(5)] * 2,
        [nx.empty_graph(1)],
        [nx.Graph([(0, 0)])],
        [nx.path_graph(2)],
        [nx.DiGraph([(0, 1)])],
        [nx.star_graph(30)],
        [nx.Graph(), nx.path_graph(3), nx.Graph()],
    ],
    ids=["no edges", "one node", "a loop", "an edge", "an arc", "a star", "gaps"],
)
def test_next_to_nothing(brief, graphs, turnover):
    assert_valid(brief(graphs, turnover=turnover), graphs)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_matrix_with_only_a_diagonal(entry, form):
    assert outcome(entry([form(np.eye(4) / 3)])) == outcome(entry([nx.empty_graph(4)]))


def test_graphs_without_nodes(fit):
    assert all(partition == [] for partition in partitions(fit([nx.Graph(), nx.Graph()])))


@weighted_models
def test_weights_too_small_for_single_precision(entry, model):
    kernel = np.full((16, 16), 1e-60)
    kernel[:8, :8] = kernel[8:, 8:] = 1
    assert_groups_apart(entry([kernel] * 3, model=model))


def test_a_table_keeps_nodes_exactly(entry):
    nodes = [0.5, 2**53, 2**53 + 1]
    assert entry(nx.path_graph(nodes)).to_pandas()["node"].tolist() == nodes
