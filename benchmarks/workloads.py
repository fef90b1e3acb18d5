"""Planted workloads by name, in every input form."""

from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from nx_dynsbm import generators
from nx_dynsbm.metrics import adjusted_rand_index


class Recipe(NamedTuple):
    n: int
    K: int
    T: int
    degree: float
    mixing: float
    drift: float = 0.0
    persistence: float = 0.0


RECIPES = {
    "easy-10k": Recipe(10_000, 10, 10, 2, 0.5),
    "hard-10k": Recipe(10_000, 10, 10, 2, 0.7),
    "hard-100k": Recipe(100_000, 20, 10, 2, 0.6),
    "million": Recipe(1_000_000, 50, 10, 2, 0.5),
    "many": Recipe(5_000, 100, 5, 3, 0.4),
    "sparse-100k": Recipe(100_000, 600, 1, 4.3, 0.45),
    "drift": Recipe(1_000, 4, 20, 4, 0.45, drift=0.05),
    "drift-50k": Recipe(50_000, 10, 20, 4, 0.45, drift=0.05),
}
FORMS = ("networkx", "igraph", "scipy", "table")


@dataclass
class Workload:
    """Snapshots over the nodes ``0..n-1`` and their true labels, ``(n,)`` or ``(T, n)``."""

    matrices: list
    truth: np.ndarray
    directed: bool = False

    @property
    def nodes(self):
        return range(self.truth.shape[-1])

    @property
    def K(self):
        return int(self.truth.max()) + 1

    def form(self, name):
        """Build the snapshots as a list of graphs or matrices, or as one pandas table."""
        return convert(self.matrices, name, self.directed)

    def score(self, partition):
        """Return the ARI of a partition or, if members move, the mean over one a snapshot."""
        if self.truth.ndim == 1:
            return adjusted_rand_index(self.truth, partition)
        pairs = zip(self.truth, partition, strict=True)
        return float(np.mean([adjusted_rand_index(*pair) for pair in pairs]))


def load(name, seed=0, **changes):
    """Generate a named workload, with any fields of its `Recipe` changed."""
    recipe = RECIPES[name]._replace(**changes)
    shape = (recipe.n, recipe.K, recipe.degree, recipe.mixing, recipe.T)
    if recipe.drift:
        matrices, partitions = generators.drifting_partition_snapshots(
            *shape, drift=recipe.drift, matrices=True, seed=seed
        )
        return Workload(matrices, np.array([labels_of(each) for each in partitions]))
    matrices, partition = generators.mixing_partition_snapshots(
        *shape, persistence=recipe.persistence, matrices=True, seed=seed
    )
    return Workload(matrices, labels_of(partition))


def thesis(p=0.3, q=0.2, T=5, seed=0):
    """Generate one network of the thesis's study: two communities of 50."""
    matrices, partition = generators.planted_partition_snapshots(
        2, 50, p, q, T, matrices=True, seed=seed
    )
    return Workload(matrices, labels_of(partition))


def labels_of(partition):
    """Turn a list of sets over ``0..n-1`` into an array of labels."""
    labels = np.empty(sum(map(len, partition)), np.int64)
    for label, community in enumerate(partition):
        labels[list(community)] = label
    return labels


def convert(matrices, form, directed=False, weighted=False):
    """Build one of `FORMS` from adjacency matrices, with weights if asked for or needed."""
    if form == "scipy":
        return matrices
    n = matrices[0].shape[0]
    weighted = weighted or any((matrix.data != 1).any() for matrix in matrices)
    layers = [matrix.tocoo() if directed else sparse.triu(matrix) for matrix in matrices]
    if form == "table":
        return _table(layers, weighted)
    build = {"networkx": _networkx, "igraph": _igraph}[form]
    return [build(layer, n, weighted, directed) for layer in layers]


def _networkx(layer, n, weighted, directed):
    G = nx.empty_graph(n, nx.DiGraph if directed else nx.Graph)
    ends = (layer.row.tolist(), layer.col.tolist())
    if weighted:
        G.add_weighted_edges_from(zip(*ends, layer.data.tolist(), strict=True))
    else:
        G.add_edges_from(zip(*ends, strict=True))
    return G


def _igraph(layer, n, weighted, directed):
    import igraph

    edges = list(zip(layer.row.tolist(), layer.col.tolist(), strict=True))
    attributes = {"weight": layer.data.tolist()} if weighted else {}
    return igraph.Graph(n, edges, directed=directed, edge_attrs=attributes)


def _table(layers, weighted):
    import pandas as pd

    table = pd.concat(
        (
            pd.DataFrame({"source": each.row, "target": each.col, "time": t, "weight": each.data})
            for t, each in enumerate(layers)
        ),
        ignore_index=True,
    )
    return table if weighted else table.drop(columns="weight")
