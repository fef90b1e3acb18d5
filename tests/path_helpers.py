"""Planted series. A history has a row of labels for each snapshot, and -1 for an absent node."""

import networkx as nx
import numpy as np

from nx_dynsbm.metrics import adjusted_rand_index


def planted(history, p=0.3, q=0.02, directed=False, seed=0):
    """A graph for each row. The chances `p` inside and `q` between may differ by snapshot."""
    rng, graphs = np.random.default_rng(seed), []
    kind = nx.DiGraph if directed else nx.Graph
    for labels, inside, between in zip(
        history, *(np.broadcast_to(each, len(history)) for each in (p, q)), strict=True
    ):
        chance = np.where(labels[:, None] == labels, inside, between)
        linked = rng.random(chance.shape) < chance
        graph = nx.empty_graph(len(labels), kind)
        graph.add_edges_from(np.argwhere(linked if directed else np.triu(linked)).tolist())
        graph.remove_nodes_from(np.flatnonzero(labels < 0).tolist())
        graphs.append(graph)
    return graphs


def drifting(n, groups, snapshots, drift=0.0, seed=0):
    """Equal groups, from which each node moves to another with this chance at each step."""
    rng = np.random.default_rng([seed, 1])
    steps = rng.integers(1, groups, (snapshots, n)) * (rng.random((snapshots, n)) < drift)
    steps[0] = np.arange(n) * groups // n
    return steps.cumsum(axis=0) % groups


def accuracy(found, truth):
    """The mean ARI over snapshots."""
    return np.mean([adjusted_rand_index(*pair) for pair in zip(found, truth, strict=True)])


def sure_moves(found):
    return [switch for switch in found.switches() if switch.probability > 0.9]
