"""Public networks whose groups change, with weights where they have them."""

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
