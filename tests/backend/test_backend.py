"""The NetworkX backend."""

import os
import random
import subprocess
import sys
from fractions import Fraction
from importlib.metadata import entry_points

import networkx as nx
import numpy as np
import pytest
from networkx.algorithms.community import is_partition, modularity, partition_quality

from nx_dynsbm.backend import quality
from nx_dynsbm.backend.dispatch import check_backend
from nx_dynsbm.backend.info import FUNCTIONS, get_info
from nx_dynsbm.backend.interface import BackendInterface

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
pytestmark = pytest.mark.filterwarnings("error")


def random_case(kind, weights, seed):
    rng, G = random.Random(seed), kind()
    nodes = [*range(6), "a", "b", (1, 2)]
    G.add_nodes_from(rng.sample(nodes, len(nodes)))
    G.add_edges_from(rng.choices(nodes, k=2) for _ in range(5))
    G.add_weighted_edges_from((*rng.choices(nodes, k=2), rng.choice(weights)) for _ in range(25))
    rng.shuffle(nodes)
    return G, [set(nodes[:2]), nodes[2:6], set(), frozenset(nodes[6:])]


def outcome(function, *args, **kwargs):
    try:
        result = function(*args, **kwargs)
    except Exception as error:
        return type(error), str(error)
    return type(result), result


def assert_same(function, *args, **kwargs):
    ours = outcome(function, *args, **kwargs, backend="dynsbm")
    assert ours == outcome(function, *args, **kwargs, backend="networkx")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weights", [[1], [0, 2, -1, 7], [Fraction(1, 3)], [2**70], ["x"], [None]])
def test_identical_to_networkx(kind, weights):
    for seed in range(5):
        G, communities = random_case(kind, weights, seed)
        undirected = G.to_undirected(as_view=True)
        views = nx.restricted_view(G, [], list(G.edges)[:3]), undirected, undirected.subgraph(G)
        for graph in G, *views:
            for options in {}, {"weight": None}, {"weight": "absent"}, {"resolution": 0.3}:
                assert_same(modularity, graph, communities, **options)
            assert_same(partition_quality, graph, communities)
            assert_same(is_partition, graph, communities)


@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_calls_are_computed_here(kind, monkeypatch):
    G, communities = random_case(kind, [0.1, np.float64(2.7), -0.3], 0)
    expected = modularity(G, communities), partition_quality(G, communities)
    monkeypatch.setattr(quality, "nx", None)
    assert modularity(G, iter(communities), backend="dynsbm") == pytest.approx(expected[0], 1e-12)
    assert partition_quality(G, communities, backend="dynsbm") == expected[1]


@pytest.mark.parametrize("function", [modularity, partition_quality, is_partition])
@pytest.mark.parametrize(
    ("G", "communities"),
    [
        (nx.Graph(), []),
        (nx.empty_graph(2), [{0}, {1}]),
        (nx.Graph([(0, 0)]), [{0}]),
        (nx.Graph([(0, 1, {"weight": 1}), (1, 2, {"weight": -1})]), [{0, 1}, {2}]),
        (nx.path_graph(3), [{0, 1}]),
        (nx.path_graph(3), [{0, 1}, {1, 2}]),
        (nx.path_graph(3), [{0, 1}, {3}]),
        (nx.path_graph(3), [[0, 1], [[2]]]),
        (nx.path_graph(3), [0, 0, 1]),
    ],
)
def test_corner_cases(function, G, communities):
    assert_same(function, G, communities)


def test_never_stale_and_never_warns():
    G, halves = nx.karate_club_graph(), [range(17), range(17, 34)]
    before = modularity(G, halves, backend="dynsbm")
    G[0][1]["weight"] = 500
    assert before != modularity(G, halves, backend="dynsbm") == modularity(G, halves)


def test_other_functions_are_declined():
    assert "only" in BackendInterface.can_run("louvain_communities", (), {})
    with pytest.raises(NotImplementedError):
        nx.community.louvain_communities(nx.path_graph(3), backend="dynsbm")


def test_entry_points():
    assert entry_points(group="networkx.backends")["dynsbm"].load() is BackendInterface
    assert entry_points(group="networkx.backend_info")["dynsbm"].load() is get_info
    served = {name for name in vars(BackendInterface) if hasattr(nx.community, name)}
    assert {name for name in served if not name.startswith("_")} == set(FUNCTIONS)
    assert "dynsbm" in modularity.backends


def test_importing_networkx_stays_light():
    code = "import sys, networkx; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "nx_dynsbm.backend.info" in modules
    assert not modules & {"numpy", "scipy", "numba"}


def test_networkx_own_tests_of_the_served_functions(tmp_path):
    tests = [f"networkx.algorithms.community.tests.test_{name}" for name in ("quality", "utils")]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--pyargs", *tests],
        env=os.environ | {"NETWORKX_TEST_BACKEND": "dynsbm", "NETWORKX_FALLBACK_TO_NX": "True"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout


def test_check_backend(monkeypatch):
    for name in None, "dynsbm", "networkx":
        check_backend(name)
    expected = outcome(is_partition, nx.Graph(), [], backend="absent")
    assert outcome(check_backend, "absent") == expected
    monkeypatch.setitem(nx.utils.backends.backends, "other", None)
    with pytest.raises(NotImplementedError, match="'other' backend"):
        check_backend("other")
