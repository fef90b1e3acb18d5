"""Reading NetworkX graphs, and what holds for every stack."""

import copy
import dataclasses
import datetime as dt
import gc
import itertools
import os
import pickle
import random
import subprocess
import sys
import weakref
from collections import Counter, UserDict
from decimal import Decimal
from fractions import Fraction

import igraph as ig
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nx_dynsbm.layers import LayerStack, compress

read = LayerStack.from_graphs


def arrays(stack):
    fields = stack.layer_start, stack.present, stack.indptr, stack.indices, stack.weights
    return stack.nodes, stack.directed, [None if a is None else a.tolist() for a in fields]


def links(stack):
    layer, source, target, weight = stack.edges()
    weight = np.ones(len(layer)) if weight is None else weight
    rows = zip(layer, source, target, weight, strict=True)
    return {(t, stack.nodes[u], stack.nodes[v]): w for t, u, v, w in rows}


def weighted(*edges, kind=nx.Graph):
    G = kind()
    G.add_weighted_edges_from(edges)
    return G


def shuffled(G, seed):
    rng, H = random.Random(seed), type(G)()
    H.add_nodes_from(rng.sample(list(G), len(G)))
    H.add_edges_from(rng.sample(list(G.edges(data=True)), G.number_of_edges()))
    return H


def test_layout():
    first = weighted(("c", "a", 2), ("a", "b", 3))
    last = nx.Graph([("d", "b")])
    last.add_node("a")
    stack = read([first, nx.Graph(), last])
    layout = [[0, 3, 3, 6], [0, 1, 2, 0, 1, 3], [0, 2, 2, 2, 2, 3, 3], [1, 2, 3], [3, 2, 1]]
    assert arrays(stack) == (list("abcd"), False, layout)
    dtypes = [a.dtype for a in (stack.layer_start, stack.present, stack.indices, stack.weights)]
    assert dtypes == [np.int64, np.int32, np.int32, np.float64]
    assert (len(stack), stack.times) == (3, [0, 1, 2])
    assert repr(stack) == "<LayerStack: 3 snapshots, 4 nodes, 3 weighted edges>"


edge_lists = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.integers(-3, 3)))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(edge_lists, min_size=1, max_size=4), st.booleans(), st.sampled_from([1, 9, 1000]))
def test_every_form_matches_a_plain_count(layers, directed, batch):
    total, dense = Counter(), np.zeros((len(layers), 7, 7))
    for t, edges in enumerate(layers):
        for u, v, w in edges:
            if u != v and w:
                total[(t, u, v) if directed else (t, min(u, v), max(u, v))] += w
                dense[t, u, v] += w
    total = {edge: weight for edge, weight in total.items() if weight}
    if not directed:
        dense += dense.transpose(0, 2, 1)
    multi = [weighted(*e, kind=nx.MultiDiGraph if directed else nx.MultiGraph) for e in layers]
    simple = [nx.from_numpy_array(a, create_using=nx.DiGraph if directed else None) for a in dense]
    igraphs = [ig.Graph.TupleList(e, directed, weights=True) for e in layers]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compress, "_BATCH", batch)
        for graphs in multi, simple, [shuffled(G, 0) for G in simple], igraphs, dense:
            stack = read(graphs, directed=directed)
            assert links(stack) == total
            assert list(links(stack)) == sorted(total)
            rows = np.ix_(*[np.array(stack.nodes, int)] * 2)
            for use_weights, expected in (True, dense.sum(0)), (False, (dense != 0).sum(0)):
                summed = stack.summed(use_weights)
                assert summed.data.all()
                assert summed.has_canonical_format
                assert summed.dtype == np.float64
                np.testing.assert_array_equal(summed.toarray(), expected[rows])


@dataclasses.dataclass(frozen=True)
class Team:
    members: frozenset


class Person:
    def __init__(self, name):
        self.name, self.friend = name, self


MIXED = [-1, 2, 2.5, 10, "10th", "a", (1, "b"), ("a", 1), frozenset("az"), frozenset("bc")]
MIXED += [dt.date(2020, 1, 2), b"x", Person("ann"), Person("bob")]
MIXED += [Team(frozenset("az")), Team(frozenset("bc"))]


@pytest.mark.parametrize("nodes", [MIXED, [2, 10, 2**70], list("abc"), [np.int64(1), (1, 2)]])
def test_order_is_canonical_and_objects_are_the_users(nodes):
    G = nx.path_graph(nodes)
    for seed in range(5):
        stack = read([shuffled(G, seed), shuffled(G, seed + 1)])
        assert list(map(id, stack.nodes)) == list(map(id, nodes))
        assert arrays(stack)[1:] == arrays(read([G, G]))[1:]


def test_order_ignores_the_hash_seed():
    code = (
        "import networkx as nx; from nx_dynsbm.layers import LayerStack\n"
        "nodes = {*'abcdef', *map(frozenset, ['az', 'by', 'cx']), ('k', frozenset('pq'))}\n"
        "stack = LayerStack.from_graphs(nx.empty_graph(nodes))\n"
        "print([sorted(n) if type(n) is frozenset else n[0] for n in stack.nodes])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(outputs) == 1


def test_sums_ignore_the_order_of_their_terms():
    orders = list(itertools.permutations([0.1, 0.2, 0.3, 1e-9]))
    parallel = [weighted(*[(0, 1, w) for w in ws], kind=nx.MultiGraph) for ws in orders]
    assert len({read(G).weights[0] for G in parallel}) == 1
    assert len({read(weighted((0, 1, w)) for w in ws).summed()[0, 1] for ws in orders}) == 1


def test_idle_nodes_change_only_the_appearances():
    graphs = [nx.Graph(["ab"]), nx.Graph(["bc"])]
    bare, full = read(graphs), read(nx.compose(G, nx.empty_graph("abc")) for G in graphs)
    assert bare.nodes == full.nodes == list("abc")
    assert links(bare) == links(full)
    assert (len(bare.present), len(full.present)) == (4, 6)


@pytest.mark.parametrize("nodes", [[1, 2, 3], [1.0, 2.0], [b"1", b"2"]])
def test_nodes_that_differ_only_in_type(nodes):
    kind = type(nodes[0]).__name__
    with pytest.raises(
        TypeError, match=rf"snapshot 0 has .*\({kind}\).*snapshot 1 has '1' \(str\)"
    ):
        read([nx.path_graph(nodes), nx.path_graph("123")])


def test_names_that_differ_only_in_spaces():
    with pytest.raises(ValueError, match=r"spaces.*snapshot 0 has 'a'.*snapshot 1 has 'a '"):
        read([nx.Graph(["ab"]), nx.Graph([("a ", "b")])])
    assert read([nx.Graph([("a", " a")])] * 2).nodes == [" a", "a"]


@pytest.mark.parametrize("form", [nx.Graph, nx.MultiGraph, ig.Graph.from_networkx])
def test_a_misspelt_weight(form):
    bare, named = form(nx.path_graph(2)), form(nx.Graph([(0, 1, {"calls": 3})]))
    with pytest.raises(ValueError, match=r"weight='cals'.*'calls'"):
        read([named, bare], weight="cals")
    assert read([bare, named], weight="calls").weights.tolist() == [1, 3]
    assert read(named).weights is read(form(nx.empty_graph(2)), weight="calls").weights is None


def test_a_number_beside_its_text_is_another_node():
    assert read([nx.Graph([(1, "1")]), nx.Graph([(1, 2)])]).nodes == [1, 2, "1"]


@pytest.mark.parametrize("blank", [float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_missing_values_are_no_nodes(blank):
    with pytest.raises(ValueError, match=r"snapshot 1, .*missing value"):
        read([nx.path_graph(2), nx.Graph([(0, blank)])])


@pytest.mark.parametrize("weight", [5, np.inf, -1, "text"])
def test_self_loops_are_ignored(weight):
    stack = read(weighted((0, 0, weight), (0, 1, 1), (2, 2, weight)))
    assert (stack.nodes, links(stack), stack.weights) == ([0, 1, 2], {(0, 0, 1): 1}, None)


def test_parallel_edges_add_up():
    G = weighted((0, 1, 2), (1, 0, 3), kind=nx.MultiGraph)
    assert arrays(read(G)) == arrays(read(weighted((0, 1, 5))))
    assert arrays(read(G, weight=None)) == arrays(read(nx.path_graph(2)))


@pytest.mark.parametrize("weights", [(1, -1), (0.1, 0.2, -0.3)])
def test_weights_that_cancel_are_no_edge(weights):
    stack = read(weighted(*[(0, 1, w) for w in weights], (1, 2, -1e-30), kind=nx.MultiGraph))
    assert (stack.nodes, links(stack)) == ([0, 1, 2], {(0, 1, 2): -1e-30})
    assert read(weighted((0, 1, w)) for w in weights).summed().nnz == 0


def test_the_heavier_direction_keeps_its_sign():
    D = weighted((0, 1, 2), (1, 0, -5), (1, 2, -1), (2, 3, 4), (3, 2, -4), kind=nx.DiGraph)
    assert links(read(D, directed=False)) == {(0, 0, 1): -5, (0, 1, 2): -1}


def test_zero_and_missing_weights():
    G = weighted((0, 1, 0), (1, 2, None), (2, 3, 4))
    G.add_edge(3, 4, other=7)
    assert links(read(G)) == {(0, 1, 2): 1, (0, 2, 3): 4, (0, 3, 4): 1}
    assert read(G, weight="other").weights.tolist() == [1, 1, 1, 7]


@pytest.mark.parametrize("two", [np.float32(2), np.uint8(2), Fraction(2), Decimal(2)])
def test_any_number_is_a_weight(two):
    assert read(weighted((0, 1, two), (1, 2, np.True_))).weights.tolist() == [2, 1]


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize(
    ("weight", "error", "remedy"),
    [
        (-np.inf, ValueError, "finite"),
        (np.nan, ValueError, "finite"),
        (np.inf, ValueError, "finite"),
        pytest.param(10**400, ValueError, "finite", id="huge"),
        ("2", TypeError, "float"),
        (np.str_("2"), TypeError, "float"),
        ([2], TypeError, "float"),
        (2j, TypeError, "float"),
        (np.timedelta64(2, "s"), TypeError, "float"),
    ],
)
def test_bad_weights(kind, weight, error, remedy):
    graphs = {"may": weighted(("a", "b", 1), ("b", "c", weight), kind=kind)}
    with pytest.raises(error, match=rf"snapshot 'may', edge \('b', 'c'\).*{remedy}"):
        read(graphs)
    assert len(read(graphs, weight=None).indices) == 2


def test_weights_whose_sum_overflows():
    with pytest.raises(ValueError, match="too large"):
        read([weighted((0, 1, 1e308))] * 2)


def test_direction():
    D = weighted((1, 0, 2), (0, 1, 5), (2, 1, 3), kind=nx.DiGraph)
    G = nx.path_graph(2)
    assert links(read([D, nx.Graph()])) == {(0, 0, 1): 5, (0, 1, 0): 2, (0, 2, 1): 3}
    with pytest.raises(nx.NetworkXError, match="1 is directed and snapshot 0 is undirected"):
        read([G, D])
    assert links(read([D, G], directed=False)) == {(0, 0, 1): 5, (0, 1, 2): 3, (1, 0, 1): 1}
    assert arrays(read([D, G], directed=True)) == arrays(read([D, G.to_directed()]))


def test_containers():
    G, H = nx.karate_club_graph(), nx.path_graph(40)
    days = [dt.date(2020, 1, 1), dt.date(2020, 1, 2)]
    by_day = {days[1]: H, days[0]: G}
    for graphs in (G, H), iter([G, H]), by_day, pd.Series(by_day), {"z": G, "a": H}:
        assert arrays(read(graphs)) == arrays(read([G, H]))
    assert read(by_day).times == days
    assert read({"z": G, "a": H}).times == ["z", "a"]
    assert arrays(read(G)) == arrays(read([G]))


def test_views_and_subclasses():
    class Wrapped(nx.Graph):
        adjlist_inner_dict_factory = edge_attr_dict_factory = UserDict

    G = nx.karate_club_graph()
    D = weighted(*G.edges(data="weight"), kind=nx.DiGraph)
    views = G.subgraph(range(9)), D.reverse(copy=False), D.to_undirected(as_view=True)
    named = nx.relabel_nodes(D, str)
    views += named.subgraph("0123"), D.subgraph([33, 8, 2]).subgraph([2, 8]), G.subgraph([])
    views += D.reverse(copy=False).subgraph(range(9)), Wrapped(G).subgraph(range(9))
    for view in *views, G.to_directed(as_view=True), G.edge_subgraph([(0, 1)]):
        assert arrays(read(view)) == arrays(read(view.copy()))
    assert arrays(read(Wrapped(G))) == arrays(read(G))


@pytest.mark.parametrize("oddity", [None, "loops", "one dict for two edges", "a dict for each end"])
def test_named_nodes_are_read_as_the_edge_view_lists_them(oddity):
    G = nx.relabel_nodes(nx.karate_club_graph(), str)
    if oddity == "loops":
        G.add_edges_from([("3", "3"), ("7", "7")], weight=9)
    elif oddity == "one dict for two edges":
        G._adj["0"]["2"] = G._adj["2"]["0"] = G._adj["0"]["1"]
    elif oddity:
        G._adj["1"]["0"] = dict(G._adj["0"]["1"])
    assert arrays(read(G)) == arrays(read(nx.MultiGraph(G.edges(data=True))))


def test_graphs_are_neither_kept_nor_changed():
    seen = []

    def build():
        gc.collect(1)
        assert not any(ref() for ref in seen)
        G = nx.Graph()
        G.add_edge(0, 1, weight=2)
        G.add_node(0, colour="red")
        seen.append(weakref.ref(G))
        return G

    assert len(read(build() for _ in range(3))) == 3
    G = nx.karate_club_graph()
    read(G).node_attributes[0]["club"] = "other"
    assert nx.utils.graphs_equal(G, nx.karate_club_graph())


@pytest.mark.parametrize(
    ("graphs", "error", "message"),
    [
        ([], ValueError, "no snapshots"),
        ({}, ValueError, "no snapshots"),
        ("graph.gml", TypeError, "Read files"),
        (None, TypeError, "not NoneType"),
        ([nx.Graph(), None], TypeError, "snapshot 1.*not NoneType"),
        ([[0, 1], [1, 0]], TypeError, "np.array"),
        ({1: nx.Graph(), dt.date.min: nx.Graph()}, TypeError, "one type"),
    ],
)
def test_what_is_no_snapshot(graphs, error, message):
    with pytest.raises(error, match=message):
        read(graphs)


@pytest.mark.parametrize("n", [0, 1, 3])
def test_no_edges(n):
    stack = read([nx.empty_graph(n)] * 2)
    assert (stack.nodes, links(stack), stack.summed().shape) == (list(range(n)), {}, (n, n))


def test_a_stack_is_input_too():
    stack = read(nx.karate_club_graph())
    assert read(stack) is stack
    assert read(stack, weight=None).weights is None
    assert stack.weights is not None
    with pytest.raises(ValueError, match="first built"):
        read(stack, directed=True)


def test_summed_shares_nothing_with_the_stack():
    stack = read(weighted((0, 1, 2), kind=nx.DiGraph))
    stack.summed().data[:] = 9
    assert stack.weights.tolist() == [2]


def test_later_attributes_win():
    G, H = nx.path_graph(3), nx.path_graph(3)
    G.add_node(0, age=1, town="x")
    H.add_node(0, age=2)
    H.add_node(-1, age=None, place=(1, 2))
    expected = {0: {"age": 2, "town": "x"}, -1: {"age": None, "place": (1, 2)}}
    assert read([G, H]).node_attributes == expected


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_round_trips(kind):
    graphs = [kind(nx.karate_club_graph()), kind(), weighted(("a", "b", 0.5), kind=kind)]
    stack = read(graphs)
    for G, H in zip(graphs, stack.to_networkx(), strict=True):
        assert (type(H), H.nodes, H.adj) == (kind, G.nodes, G.adj)
    for twin in pickle.loads(pickle.dumps(stack)), copy.deepcopy(stack):
        assert (arrays(twin), twin.node_attributes) == (arrays(stack), stack.node_attributes)
