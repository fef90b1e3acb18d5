"""Treat the two entry points and their results alike."""

import networkx as nx
import numpy as np
import pytest

from nx_dynsbm import Communities, dynamic_sbm_communities, evolving_sbm_communities
from nx_dynsbm.generators import planted_partition_snapshots, stochastic_block_snapshots

ENTRY_POINTS = {"dynamic": dynamic_sbm_communities, "evolving": evolving_sbm_communities}
WEIGHTED_MODELS = ["assortative", "degree_corrected"]
MODELS = [*WEIGHTED_MODELS, "bernoulli", "diagonally_dominant"]

BRIEF = {"warmup": 6, "draws": 24}
"""Enough to show that two calls compute the same, or that one gives a valid result."""

may_warn = pytest.mark.usefixtures("_may_warn")


def clear_groups(**options):
    """Four snapshots of three groups that no model should miss, and the groups."""
    return planted_partition_snapshots(3, 10, 0.7, 0.03, T=4, seed=1, **options)


def faint_groups():
    """Snapshots whose posterior is wide, so that equal results mean equal computations."""
    return planted_partition_snapshots(2, 12, 0.4, 0.15, T=3, seed=11)[0]


def partitions(result):
    """The one partition of a result, or its partition of each snapshot."""
    return [result] if isinstance(result, Communities) else list(result)


def groups(sets):
    return set(map(frozenset, sets))


def outcome(result):
    """What a user reads from a result, for exact comparison."""
    traces = getattr(result, "posterior", result).traces
    answers = [(partition.membership, partition.confidence) for partition in partitions(result)]
    return answers, {name: trace.tolist() for name, trace in traces.items()}


def assert_finds(result, truth):
    """Each partition must be the truth, as far as both cover the same nodes."""
    for partition in partitions(result):
        known = set().union(*truth) & set(partition.membership)
        assert known
        expected = groups(set(group) & known for group in truth) - {frozenset()}
        assert groups(group & known for group in partition) - {frozenset()} == expected


def assert_valid(result, graphs):
    """Non-empty sets, largest first, that hold each node once, with a probability for each."""
    covered = [set().union(*graphs)] if isinstance(result, Communities) else map(set, graphs)
    for partition, nodes in zip(partitions(result), covered, strict=True):
        sizes = [len(community) for community in partition]
        assert sizes == sorted(sizes, reverse=True)
        assert all(sizes)
        assert sum(sizes) == len(nodes)
        assert set().union(*partition) == set(partition.confidence) == nodes
        assert all(node in partition[partition.membership[node]] for node in nodes)
        assert all(0 <= value <= 1 for value in partition.confidence.values())
    for trace in getattr(result, "posterior", result).traces.values():
        assert np.isfinite(trace).all()


def shuffled(G, rng):
    """The same graph, built in another order."""
    nodes, edges = list(G), list(G.edges(data=True))
    rng.shuffle(nodes)
    rng.shuffle(edges)
    copy = nx.empty_graph(nodes, type(G))
    copy.add_edges_from(edges if G.is_directed() else ((v, u, data) for u, v, data in edges))
    return copy


def nested_groups():
    """Two halves of three groups of 12 each, in nodes' order, and one lone node."""
    rates = 0.005 + 0.25 * np.kron(np.eye(2), np.ones((3, 3))) + 0.7 * np.eye(6)
    graphs = stochastic_block_snapshots([12] * 6, rates, T=3, seed=1)[0]
    graphs[0].add_node(72)
    return graphs
