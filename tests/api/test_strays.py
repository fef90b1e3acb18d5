"""Lone nodes and small components have no say, and no community spans two components."""

import networkx as nx
import numpy as np
import pytest
from level_helpers import ari, assert_consistent, planted
from posterior_helpers import as_samples, noisy_labels
from scipy import sparse

from nx_dynsbm import LayerStack
from nx_dynsbm import dynamic_sbm_communities as fit
from nx_dynsbm.layers.induced import induced_stacks
from nx_dynsbm.posterior.separation import separate

pytestmark = pytest.mark.usefixtures("_may_warn")

STRAYS = {
    "lone nodes": [nx.empty_graph(1500)],
    "pairs": [nx.path_graph(2)] * 100,
    "paths": [nx.path_graph(2 + i % 3) for i in range(40)],
}


def with_strays(core, strays):
    return nx.disjoint_union_all([core, *strays])


@pytest.mark.parametrize(
    ("kind", "size", "seed"), [(k, 30 + 20 * s, s) for s, k in enumerate(STRAYS)]
)
@pytest.mark.parametrize("K", [None, 3])
def test_strays_change_nothing_in_the_rest(kind, size, seed, K):
    core, truth = planted(3, size, 0.35, 0.03, seed)
    G = with_strays(core, STRAYS[kind])
    alone, found = fit(core, K, seed=seed), fit(G, K, seed=seed)
    assert ari(alone, truth) > 0.9
    assert ari(found, list(alone.membership.values())) == 1
    assert {v: found.confidence[v] for v in core} == alone.confidence
    assert {found.confidence[v] for v in G if v not in core} == {1 / (K or 1)}
    pieces = [piece for piece in nx.connected_components(G) if min(piece) not in core]
    assert len(found) == (K or len(alone) + len(pieces))
    assert all(piece <= found[found.membership[min(piece)]] for piece in pieces)
    assert_consistent(found)


@pytest.mark.parametrize("K", [None, 2])
def test_the_posterior_says_which_communities_it_covers(K):
    G = nx.disjoint_union_all(map(nx.complete_graph, [100, 9, 6, 1]))
    G.add_edge(0, 109)
    found = fit(G, K, seed=1)
    posterior = found.posterior
    assert posterior.sampled == ([0, 1] if K else [0, 2])
    assert posterior.proportions[0] > 0.75 > 0.25 > posterior.proportions[1]
    assert posterior.n_communities[2] > 0.9
    inside, across, lone = posterior.edge_probability([(100, 101), (100, 0), (115, 0)])
    assert inside > 0.9 > 0.01 > max(across, lone) >= min(across, lone) > 0
    for threshold in 0.4, 0.9:
        together = np.triu(posterior.coassignment_matrix() >= threshold, 1)
        edges = map(sorted, posterior.coassignment_graph(threshold).edges)
        assert sorted(edges) == np.argwhere(together).tolist()


@pytest.mark.parametrize("K", [None, 2])
def test_more_lone_nodes_than_a_draw_can_number(K):
    core = nx.to_scipy_sparse_array(nx.barbell_graph(10, 0))
    found = fit(sparse.block_diag([core, sparse.csr_array((200_000,) * 2)]), K, seed=1)
    assert len(found) == (K or 200_002)
    assert found.membership[200_019] == len(found) - 1
    assert found.posterior.membership_probabilities.shape == (200_020, 2)
    assert len(found.coarsen(2)) == 2


@pytest.mark.parametrize(("count", "size"), [(3000, 3), (40, 8)])
def test_a_network_of_small_components(count, size):
    found = fit(nx.caveman_graph(count, size), seed=1)
    assert ari(found, np.arange(count).repeat(size)) == 1


@pytest.mark.parametrize("seed", range(2))
def test_no_draw_joins_two_components(seed):
    trees = [nx.random_labeled_tree(20 + 3 * i, seed=seed + i) for i in range(6)]
    G = with_strays(planted(2, 40, 0.3, 0.03, seed)[0], trees)
    found = fit(G, seed=seed)
    component = np.arange(7).repeat([80, *map(len, trees)])
    assert not found.posterior.coassignment_matrix()[component[:, None] != component].any()
    assert all(len(set(component[list(part)])) == 1 for part in found)
    assert_consistent(found)


def test_small_components_that_k_counts_are_communities():
    sizes = [25, *[10] * 12]
    G = nx.disjoint_union_all(map(nx.complete_graph, sizes))
    assert ari(fit(G, 13, seed=1), np.arange(13).repeat(sizes)) == 1


def test_a_fixed_label_joins_components():
    G = with_strays(nx.barbell_graph(15, 0), [nx.path_graph(2), nx.empty_graph(2)])
    found = fit(G, fixed={0: "a", 30: "a", 32: "a"}, seed=1)
    assert found.community_id[0] == found.community_id[30] == found.community_id[32] == "a"
    assert {33} in found


def test_the_bernoulli_models_sample_every_node():
    found = fit(
        with_strays(nx.barbell_graph(10, 0), [nx.empty_graph(20)]), model="bernoulli", seed=1
    )
    assert set(range(20, 40)) in found


def test_the_parts_of_a_community_keep_its_rate_and_divide_its_share():
    inside, shares = np.array([[[[2, 3]]], [[[0.8, 0.2]]]], np.float32)
    samples = as_samples([[[0, 0, 0, 1, 0]]], inside=inside, shares=shares)
    parts = separate(samples, np.array([0, 0, 0, 1, 1]))
    assert parts.labels.tolist() == [[[0, 0, 0, 1, 2]]]
    assert parts.inside.tolist() == [[[2, 3, 2]]]
    assert parts.shares[0, 0] == pytest.approx([0.6, 0.2, 0.2])
    assert parts.traces["n_communities"].tolist() == [[3]]


@pytest.mark.parametrize("noise", [0.02, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_draws_are_cut_along_components_and_keep_their_slots(noise, seed):
    components = np.random.default_rng(seed).permutation(np.arange(7).repeat([90, 30, *[2] * 5]))
    labels = noisy_labels(np.arange(130) % 4, noise, seed=seed)
    parts = separate(as_samples(labels), components).labels
    for old, new in zip(labels.reshape(-1, 130), parts.reshape(-1, 130), strict=True):
        cells = old * 7 + components
        assert np.array_equal(np.equal.outer(new, new), np.equal.outer(cells, cells))
    assert parts.max() < sum(
        max(len(set(draw)) for draw in labels.reshape(-1, 130)[:, components == each])
        for each in range(7)
    )
    stays = labels[:, 1:] == labels[:, :-1]
    assert (parts[:, 1:] == parts[:, :-1])[stays].all()


@pytest.mark.parametrize("directed", [False, True])
def test_induced_stacks_are_the_subgraphs(directed):
    graphs = [nx.gnp_random_graph(12 + 4 * t, 0.3, seed=t, directed=directed) for t in range(3)]
    for G in graphs:
        nx.set_edge_attributes(G, {(u, v): 2 + u + v for u, v in G.edges}, "weight")
    groups = np.random.default_rng(1).integers(-1, 3, 20)
    parts = list(induced_stacks(LayerStack.from_graphs(graphs), groups))
    assert [nodes.tolist() for nodes, _ in parts] == [
        np.flatnonzero(groups == group).tolist() for group in range(3)
    ]
    for nodes, stack in parts:
        for G, found in zip(graphs, stack.to_networkx(), strict=True):
            assert nx.utils.graphs_equal(found, G.subgraph(nodes.tolist()))
