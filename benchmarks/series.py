"""Public networks whose groups change, with weights where they have them, and a Leiden for each
snapshot to compare with."""

import random
from collections import defaultdict

import networkx as nx

from .networks import Seasons, _rows


def load(name):
    """Read a network that has labels for each snapshot. Only nodes with an edge are scored."""
    graphs, labels = defaultdict(nx.Graph), defaultdict(dict)
    for row in _rows(name, "edges.csv.gz"):
        if row["source"] != row["target"]:
            weight = {"weight": float(row["weight"])} if "weight" in row else {}
            graphs[int(row["time"])].add_edge(row["source"], row["target"], **weight)
    for row in _rows(name, "labels.csv"):
        if row["label"] and row["node"] in graphs.get(int(row["time"]), ()):
            labels[int(row["time"])][row["node"]] = row["label"]
    return Seasons(dict(sorted(graphs.items())), dict(sorted(labels.items())))


def leiden_by_snapshot(data):
    """As the functions of `methods`: igraph's Leiden on each snapshot alone."""
    import igraph

    graphs = data.form("networkx")
    graphs = graphs.values() if isinstance(graphs, dict) else graphs
    layers = [igraph.Graph.from_networkx(G) for G in graphs]

    def partition(g):
        found = g.community_leiden("modularity", weights="weight" if g.is_weighted() else None)
        return dict(zip(g.vs["_nx_name"], found.membership, strict=True))

    def run(seed):
        random.seed(seed)  # igraph draws from Python's global generator.
        return [partition(g) for g in layers]

    return run
