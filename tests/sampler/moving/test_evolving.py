"""`evolving_sbm_communities`, as a user calls it."""

import pickle
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from path_helpers import accuracy, planted

from nx_dynsbm import Assortative, LayerStack, dynamic_sbm_communities, generators
from nx_dynsbm import evolving_sbm_communities as evolve
from nx_dynsbm.metrics import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("error")

MODELS = ["assortative", "degree_corrected", "bernoulli", "diagonally_dominant"]
LEFT, RIGHT = set(range(8)), set(range(8, 16))


def three_groups(snapshots=8, size=30):
    return np.tile(np.arange(3).repeat(size), (snapshots, 1))


def cliques(*groups):
    return nx.compose_all(map(nx.complete_graph, groups))


def test_drift_is_followed_with_calibrated_confidence():
    graphs, truth = generators.drifting_partition_snapshots(1000, 4, 4, 0.45, 20, seed=1)
    found = evolve(graphs, seed=1)
    assert accuracy(found, truth) > 0.93
    assert found.stay_probability == pytest.approx(0.95, abs=0.005)
    right = sum(
        max(len(c & t) for t in true) for p, true in zip(found, truth, strict=True) for c in p
    )
    confidence = np.mean([list(partition.confidence.values()) for partition in found])
    assert confidence == pytest.approx(right / 20_000, abs=0.01)


@pytest.mark.parametrize("persistence", [0, 0.8])
def test_where_nobody_moves_it_is_as_good_as_the_main_call(persistence):
    graphs, truth = generators.mixing_partition_snapshots(
        400, 4, 8 if persistence else 2, 0.45, 10, persistence=persistence, seed=0
    )
    found = evolve(graphs, seed=0)
    shared = adjusted_rand_index(dynamic_sbm_communities(graphs, seed=0), truth)
    assert accuracy(found, [truth] * 10) > shared - 0.02
    assert len(found.switches()) <= 4
    assert found.stay_probability > 0.995


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("K", [None, 3])
@pytest.mark.parametrize("event", ["merge", "split"])
@pytest.mark.parametrize("seed", range(2))
def test_a_merge_or_a_split_is_found_at_the_right_time(seed, event, K, model):
    history = three_groups()
    history[slice(4, None) if event == "merge" else slice(4), :30] = 1
    found = evolve(planted(history, 0.4, seed=seed), K, model=model, seed=seed)
    assert accuracy(found, history) == 1
    assert {switch.time for switch in found.switches()} == {4}
    # The joint community carries on the id of one part.
    assert len(found.switches()) == 30


@pytest.mark.parametrize("seed", range(3))
def test_a_brief_community_takes_members_from_all_and_ids_persist(seed):
    history = three_groups(12)
    history[5:8, ::4] = 3
    found = evolve(planted(history, seed=seed), seed=seed)
    assert [len(partition) for partition in found] == [3] * 5 + [4] * 3 + [3] * 4
    assert accuracy(found, history) > 0.99
    assert found[0].ids == found[-1].ids
    assert found[0] == found[-1]


@pytest.mark.parametrize("seed", range(3))
def test_groups_that_are_dealt_afresh_are_found_although_their_sum_hides_them(seed):
    rng = np.random.default_rng(seed)
    history = np.repeat([rng.permutation(120) % 3 for _ in range(4)], 3, axis=0)
    assert accuracy(evolve(planted(history, seed=seed), seed=seed), history) > 0.99


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("turnover", [False, True])
def test_a_node_that_was_away_comes_back_in_another_community(turnover, directed):
    history = three_groups()
    history[4:, 0] = 2
    graphs = dict(zip("abcdefgh", planted(history, directed=directed), strict=True))
    for time in "def":
        graphs[time].remove_node(0)
    found = evolve(graphs, turnover=turnover, seed=0)
    assert [set().union(*partition) for partition in found] == list(map(set, graphs.values()))
    ((node, time, old, new, probability),) = found.switches()
    first = found[0]
    assert (node, time) == (0, "g")
    assert [old, new] == [first.ids[first.membership[v]] for v in (1, 89)]
    assert probability > 0.95
    assert first.coassignment(0, 1) > 0.95 > 0.05 > found[-1].coassignment(0, 1)


@pytest.mark.parametrize(
    "graphs",
    [
        [cliques(LEFT), cliques(RIGHT)],
        [cliques(LEFT), cliques(RIGHT)] * 5,
        [cliques(LEFT)] * 5 + [cliques(RIGHT)] * 5,
        [
            nx.Graph([pair])
            for both in zip(combinations(LEFT, 2), combinations(RIGHT, 2), strict=True)
            for pair in both
        ],
    ],
    ids=["one clique each", "alternate days", "one after the other", "one edge each"],
)
@pytest.mark.parametrize("listed", [False, True])
def test_groups_that_are_never_active_together_are_told_apart(graphs, listed):
    graphs = [nx.compose(nx.empty_graph(16 * listed), graph) for graph in graphs]
    found = evolve(graphs, seed=0)
    members = {}
    for partition in found:
        for key, community in zip(partition.ids, partition, strict=True):
            members.setdefault(key, set()).update(community)
    assert sorted(members.values(), key=min) == [LEFT, RIGHT]


@pytest.mark.parametrize("seed", range(2))
def test_among_thousands_of_tiny_snapshots_a_node_that_falls_silent_does_not_move(seed):
    rng = np.random.default_rng(seed)
    edges = rng.integers(40, size=(4000, 2)) + 40 * rng.integers(2, size=(4000, 1))
    edges[2000:][edges[2000:] == 0], edges[2000:][edges[2000:] == 79] = 1, 0
    found = evolve([nx.Graph([edge]) for edge in map(tuple, edges.tolist())], seed=seed, draws=50)
    ((node, time, *_),) = found.switches()
    assert node == 0
    assert time == 2000 + np.flatnonzero((edges[2000:] == 0).any(axis=1))[0]


@pytest.mark.parametrize(
    "graphs",
    [
        [nx.gnp_random_graph(150, 0.06, seed=0)] * 10,
        [nx.gnp_random_graph(150, 0.06, seed=t) for t in range(10)],
        [nx.complete_graph(20)] * 4,
    ],
    ids=["one random graph ten times", "random graphs", "complete graphs"],
)
def test_nothing_is_found_where_there_is_nothing(graphs):
    assert {len(partition) for partition in evolve(graphs, seed=0)} == {1}


@pytest.mark.parametrize(("scale", "outlier"), [(1, 1), (1000, 1), (0.001, 1), (1, 10_000)])
def test_groups_that_show_only_in_the_weights(scale, outlier):
    history = three_groups(6, 8)
    history[3:, 0] = 1
    noise = np.random.default_rng(0).uniform(0.8, 1.2, (6, 24, 24))
    weights = scale * np.where(history[:, :, None] == history[:, None], 5, 1) * noise
    weights[1, 2, 20] *= outlier
    found = evolve(weights + weights.transpose(0, 2, 1), seed=0)
    assert accuracy(found, history) == 1


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("turnover", [False, True])
@pytest.mark.parametrize(
    ("graphs", "K"),
    [
        ([nx.Graph(), nx.Graph()], None),
        ([nx.empty_graph(1)], None),
        ([nx.empty_graph(5), nx.empty_graph(3)], 2),
        ([nx.Graph(), nx.path_graph(4), nx.Graph(), nx.path_graph(2), nx.Graph()], None),
        ([nx.path_graph(5)] * 2, 1),
        ([nx.path_graph(5, nx.DiGraph)] * 2, 5),
        ([nx.path_graph(2)], None),
    ],
)
def test_degenerate_input_gives_a_partition_of_each_snapshot(graphs, K, turnover, model):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = evolve(graphs, K, model=model, turnover=turnover, seed=0, draws=20)
    for graph, partition in zip(graphs, found, strict=True):
        assert nx.community.is_partition(graph, partition)
        assert all(0 <= chance <= 1 for chance in partition.confidence.values())
    assert 0 <= found.stay_probability <= 1
    assert all(np.isfinite(trace).all() for trace in found.traces.values())


def test_one_graph_gives_the_main_calls_partition():
    graph = nx.ring_of_cliques(6, 6)
    (found,) = evolve(graph, seed=0)
    assert found == dynamic_sbm_communities(graph, seed=0)


def test_empty_snapshots_and_idle_nodes_change_nothing():
    graphs, _ = generators.drifting_partition_snapshots(100, 2, 2, 0.2, 8, seed=0)
    bare = [nx.Graph(graph.edges) for graph in graphs]
    found = evolve(bare, seed=0, draws=50)
    listed = evolve(graphs, seed=0, draws=50)
    gapped = evolve([*bare[:3], nx.Graph(), *bare[3:]], seed=0, draws=50)
    assert gapped[:3] + gapped[4:] == found[:]
    for graph, one, other in zip(bare, found, listed, strict=True):
        assert len(graph) < 100
        assert adjusted_rand_index(one, [community & set(graph) for community in other]) > 0.95


def test_the_same_seed_gives_the_same_result_on_any_executor():
    graphs, _ = generators.drifting_partition_snapshots(150, 3, 5, 0.3, 6, seed=0)
    first = evolve(graphs, seed=3)
    with ThreadPoolExecutor(2) as executor:
        again = evolve(LayerStack.from_graphs(graphs), seed=3, executor=executor)
    for other in again, pickle.loads(pickle.dumps(first)):
        assert other == first
        assert other.switches() == first.switches()
    assert evolve(graphs, seed=4).stay_probability != first.stay_probability


@pytest.mark.parametrize(
    "options",
    [
        {"init": "random"},
        {"init": [set(range(0, 90, 2)), {1, 3, "stale"}]},
        {"init": [set(range(30)), set(range(30, 60)), set(range(60, 90))], "warmup": 0},
        {"model": Assortative(dispersion=1, alpha=10), "chains": 1},
        {"estimate": "dahl", "chains": 3},
        {"estimate": "vi", "backend": "dynsbm"},
    ],
)
def test_the_main_calls_options_apply(options):
    history = three_groups()
    history[4:, 0] = 2
    assert accuracy(evolve(planted(history), seed=0, **options), history) > 0.99


def test_an_unfilled_k_is_reported_to_the_caller():
    with pytest.warns(UserWarning, match="K is 4") as caught:
        evolve([cliques(LEFT, RIGHT)] * 3, 4, model=Assortative(alpha=1), seed=0)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("graphs", "options"),
    [
        ([], {}),
        ([nx.path_graph(3), nx.path_graph(3, nx.DiGraph)], {}),
        ([nx.Graph([(0, 1, {"weight": -1})])], {"model": "bernoulli"}),
        *(([nx.path_graph(3)] * 2, {"K": K}) for K in (0, 2.5, True, 4)),
        *(([nx.path_graph(3)], {name: "wrong"}) for name in ("model", "init", "estimate", "draws")),
    ],
)
def test_bad_input_gets_the_main_calls_error(graphs, options):
    with pytest.raises((TypeError, ValueError, nx.NetworkXException)) as expected:
        dynamic_sbm_communities(graphs, **options)
    with pytest.raises(expected.type, match=re.escape(str(expected.value))):
        evolve(graphs, **options)


def test_a_roster_of_absent_nodes_leaves_the_stay_probability_alone():
    graphs, _ = generators.drifting_partition_snapshots(120, 2, 10, 0.1, 6, drift=0.1, seed=1)
    rows = [(u, v, t) for t, G in enumerate(graphs) for u, v in G.edges]
    table = pd.DataFrame(rows, columns=["source", "target", "time"])
    stack = LayerStack.from_edgelist(
        table, source="source", target="target", time="time", nodes=range(1000)
    )
    found = evolve(stack, 2, seed=1)
    assert found.stay_probability == pytest.approx(0.9, abs=0.04)
