"""NetworkX's measures of a partition, computed on arrays.

Calls that have no ordinary answer go to NetworkX itself, because its errors and its value for
a graph without edges differ between versions.
"""

from collections.abc import Collection, Hashable, Iterable
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from .graph import BackendGraph

_Communities = Iterable[Collection[Hashable]]


def is_partition(G: BackendGraph, communities: _Communities) -> bool:
    """Whether each node of `G` is in exactly one community, and nothing else is in any."""
    return _labels(G.original, list(communities)) is not None


def modularity(
    G: BackendGraph, communities: _Communities, weight: Any = "weight", resolution: float = 1
) -> float:
    """The modularity of a partition, as `networkx.community.modularity` defines it."""
    communities = list(communities)
    labels = _labels(G.original, communities)
    layer = G.layer(weight) if labels is not None and isinstance(weight, str | None) else None
    # If weights of both signs all but cancel, the result hangs on the order of the sums.
    if labels is None or layer is None or abs(layer.data.sum()) <= 1e-3 * abs(layer.data).sum():
        return nx.community.modularity(
            G.original, communities, weight, resolution, backend="networkx"
        )

    tail, head = _end_labels(layer, labels)
    inside, leaving, entering = (
        np.bincount(label, weights, len(communities))
        for label, weights in [
            (tail, layer.data * (tail == head)),
            (tail, layer.data),
            (head, layer.data),
        ]
    )
    total = float(layer.data.sum())
    degree_total = total
    if not G.original.is_directed():
        leaving = entering = leaving + entering
        degree_total = 2 * total
    # The operations follow NetworkX's order, so that whole weights give the very same float.
    scale = 1 / degree_total**2
    terms = zip(inside.tolist(), leaving.tolist(), entering.tolist(), strict=True)
    return sum(within / total - resolution * out * into * scale for within, out, into in terms)


def partition_quality(G: BackendGraph, partition: _Communities) -> tuple[float, float]:
    """Coverage and performance, as `networkx.community.partition_quality` defines them."""
    graph, partition = G.original, list(partition)
    labels, layer = _labels(graph, partition), G.layer(None)
    if labels is None or layer is None or not layer.nnz or len(graph) == 1:
        return nx.community.partition_quality(graph, partition, backend="networkx")

    tail, head = _end_labels(layer, labels)
    inside = int(np.count_nonzero(tail == head))
    coverage = inside / layer.nnz
    if graph.is_multigraph():
        return coverage, -1.0
    n, orders = len(graph), 1 if graph.is_directed() else 2
    pairs_between = (n**2 - sum(len(community) ** 2 for community in partition)) // orders
    unlinked_between = pairs_between - (layer.nnz - inside)
    return coverage, (inside + unlinked_between) / (n * (n - 1) // orders)


def _labels(G: nx.Graph, communities: list[Collection[Hashable]]) -> np.ndarray | None:
    """The community of each node in the graph's order, or None if they are no partition."""
    label_of = {
        node: label for label, members in enumerate(communities) for node in members if node in G
    }
    if not len(G) == len(label_of) == sum(map(len, communities)):
        return None
    return np.fromiter(map(label_of.__getitem__, G.adj), np.intp, len(G))


def _end_labels(layer: sparse.csr_array, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return labels.repeat(np.diff(layer.indptr)), labels[layer.indices]
