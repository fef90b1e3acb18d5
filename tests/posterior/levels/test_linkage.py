"""The tree and the joined draws, against slow and obvious versions."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from posterior_helpers import as_samples, noisy_labels

from nx_dynsbm import LayerStack
from nx_dynsbm.models.choices import Choices
from nx_dynsbm.posterior.levels.joining import join_draws
from nx_dynsbm.posterior.levels.linkage import link_communities
from nx_dynsbm.posterior.levels.links import find_links
from nx_dynsbm.posterior.levels.rates import read_network

CHOSEN = Choices(np.ones(1), np.ones(1), np.zeros(1))


@pytest.mark.parametrize("seed", range(4))
def test_the_highest_rate_is_merged_first(seed):
    rng, G = np.random.default_rng(seed), nx.gnp_random_graph(60, 0.06, seed=seed)
    nx.set_edge_attributes(G, {edge: rng.uniform(1, 2) for edge in G.edges}, "weight")
    labels = rng.permutation(np.arange(60) % 25)
    merges = link_communities(find_links(LayerStack.from_graphs(G), CHOSEN), labels)

    def rate(pair):
        across = nx.cut_size(G, *pair, weight="weight")
        volumes = [nx.volume(G, part, weight="weight") for part in pair]
        return across and across * 2 * G.size("weight") / np.prod(volumes)

    groups = {frozenset(np.flatnonzero(labels == label).tolist()) for label in range(25)}
    for found in merges.rate:
        a, b = best = max(combinations(groups, 2), key=rate)
        assert found == pytest.approx(rate(best), rel=1e-5)
        groups = groups - {a, b} | {a | b}
        merged = merges.apply(labels, len(groups))
        assert {frozenset(np.flatnonzero(merged == c).tolist()) for c in set(merged)} == groups
    assert not any(map(rate, combinations(groups, 2)))


@pytest.mark.parametrize("power", [0.0, 0.5, 1.0])
def test_a_layer_counts_by_its_weight_at_any_power(power):
    stack = LayerStack.from_graphs([nx.Graph([(0, 1)]), nx.Graph([(1, 2)])])
    choices = Choices(np.ones(2), np.array([1.8, 0.2]), np.zeros(2), weight_power=power)
    assert find_links(stack, choices).weight == pytest.approx([1.8, 0.2])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("count", [1, 5, 40])
def test_contraction_adds_up_the_links_of_each_pair_of_communities(count, directed):
    G, rng = nx.gnp_random_graph(50, 0.1, count, directed), np.random.default_rng(count)
    links, labels = find_links(LayerStack.from_graphs(G), CHOSEN), rng.integers(count, size=50)
    rows = rng.integers(9, size=(len(links.source), 3))
    expected, found = np.zeros((2, count, count, 3))
    np.add.at(expected, (labels[links.source], labels[links.target]), rows)
    inside, pairs, across = links.contract(labels, rows)
    found[*pairs.T], found[np.diag_indices(len(inside))] = across, inside
    assert np.array_equal(found, expected)


def test_each_community_of_a_draw_joins_the_group_that_holds_most_of_it():
    fine = np.arange(60) % 6
    labels, groups = noisy_labels(fine, 0.3), fine // 2
    network = read_network(LayerStack.from_graphs(nx.cycle_graph(60)), CHOSEN, poisson=False)
    joined = join_draws(as_samples(labels), [groups], network)
    for old, new in zip(labels.reshape(-1, 60), joined.labels.reshape(-1, 60), strict=True):
        for slot in set(old):
            held = Counter(groups[old == slot])
            (home,) = set(new[old == slot])
            assert held[home] == max(held.values())
    counts = [[len(set(draw)) for draw in chain] for chain in joined.labels]
    assert joined.traces["n_communities"].tolist() == counts
