"""Public networks with known groups, read from the folder that ``NX_DYNSBM_DATA`` names.

Each has a subfolder with ``edges.csv.gz`` (source, target, time) and ``labels.csv`` (node,
label, and time where labels change). Ids are text, edges are undirected, self-loops are dropped,
and a pair counts once a snapshot.
"""

import csv
import gzip
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, mode

import networkx as nx

from nx_dynsbm.metrics import adjusted_rand_index

# The seconds in one snapshot of each contact network.
CONTACTS = {
    "primary_school": 3600,
    "highschool_2013": 86400,
    "workplace_2013": 86400,
    "hospital": 86400,
}
SCORED = (*CONTACTS, "aucs", "lazega", "us_senate", "polblogs", "football_2000", "email_eu_core")
VARIED = (
    *("kenya", "polbooks", "twitter_politicsuk", "olympics", "dkpol", "knn_bbcsport", "fb100_reed"),
    *("knn_digits", "yeast", "citeseer", "aminer", "lastfm_asia", "patent", "cora_full"),
)
UNSCORED = ("cora", "dblp_temporal")


@dataclass
class _Labelled:
    graphs: dict
    labels: dict

    @cached_property
    def nodes(self):
        return sorted(set().union(*self.graphs.values()))

    @property
    def matrices(self):
        """The snapshots as adjacency matrices over `nodes`."""
        everyone = nx.empty_graph(self.nodes)
        padded = (nx.compose(everyone, G) for G in self.graphs.values())
        return [nx.to_scipy_sparse_array(G) for G in padded]

    def form(self, name):
        if name != "igraph":
            return {"networkx": self.graphs}[name]
        import igraph

        return {time: igraph.Graph.from_networkx(G) for time, G in self.graphs.items()}


class Network(_Labelled):
    """Snapshots by time, and the labels of the nodes that have both a label and an edge."""

    @property
    def K(self):
        """The number of labels with at least three nodes."""
        return sum(size >= 3 for size in Counter(self.labels.values()).values())

    def score(self, partition):
        """Return the ARI of a list of sets, or of a mapping from node to community."""
        return _score(self.labels, partition)


class Seasons(_Labelled):
    """Snapshots by time, and the labels at each time."""

    def score(self, partitions):
        """Return the mean ARI of one partition a snapshot, in time order."""
        pairs = zip(self.labels.values(), partitions, strict=True)
        return fmean(_score(labels, partition) for labels, partition in pairs)


def available():
    return bool(os.environ.get("NX_DYNSBM_DATA"))


def load(name, *, counts=False, every=None):
    """Read a network.

    ``counts=True`` weighs an edge by its rows in the snapshot. ``every`` replaces a contact
    network's usual snapshot width; 20 seconds is the resolution of the sensors.
    """
    graphs = _graphs(_rows(name, "edges.csv.gz"), every or CONTACTS.get(name), counts)
    linked = set().union(*graphs.values())
    history = defaultdict(list)
    for row in _rows(name, "labels.csv"):
        if row["node"] in linked and row["label"]:
            history[row["node"]].append(row["label"])
    return Network(graphs, {node: mode(labels) for node, labels in history.items()})


def college_football(first=1995):
    """Read the seasons from ``first`` on. Independent teams play but are not scored."""
    name = "college_football_seasons"
    graphs = _graphs(row for row in _rows(name, "edges.csv.gz") if int(row["time"]) >= first)
    labels = {season: {} for season in graphs}
    for row in _rows(name, "labels.csv"):
        season = int(row["time"])
        if row["node"] in graphs.get(season, ()) and row["independent"] == "0":
            labels[season][row["node"]] = row["label"]
    return Seasons(graphs, labels)


def _rows(name, file):
    if not available():
        raise FileNotFoundError("Set NX_DYNSBM_DATA to the folder that holds the networks.")
    path = Path(os.environ["NX_DYNSBM_DATA"], name, file)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from csv.DictReader(lines)


def _graphs(rows, every=None, counts=False):
    graphs = defaultdict(nx.Graph)
    for row in rows:
        u, v = row["source"], row["target"]
        if u != v:
            G = graphs[int(row["time"]) // every * every if every else _time(row["time"])]
            G.add_edge(u, v)
            if counts:
                G[u][v]["weight"] = G[u][v].get("weight", 0) + 1
    return dict(sorted(graphs.items()))


def _time(text):
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:  # A layer's name.
        return text


def _score(labels, partition):
    if not isinstance(partition, Mapping):
        partition = {node: index for index, nodes in enumerate(partition) for node in nodes}
    return adjusted_rand_index(labels, {node: partition[node] for node in labels})
