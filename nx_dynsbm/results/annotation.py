"""Write a partition on NetworkX and igraph graphs."""

from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from ..layers import vertex_names
from ..layers.forms import is_igraph
from .partition import Partition
lazy from .communities import Communities
lazy from .evolving import SnapshotCommunities

type Sampled = Communities | SnapshotCommunities


def locate(partition: Partition, graph: Any, node_key: str | None) -> NDArray[np.intp]:
    """Return the position in `partition` of each of the graph's nodes, in the graph's order."""
    if isinstance(graph, nx.Graph):
        return partition._positions.of(graph)
    if is_igraph(graph):
        return partition._positions.of(vertex_names(graph, node_key))
    raise TypeError(
        f"This takes NetworkX or igraph graphs, not {type(graph).__name__}. "
        "LayerStack.to_networkx() makes graphs of other snapshots."
    )


def annotate(
    targets: Iterable[tuple[Sampled, Any]],
    node_key: str | None,
    prefix: str,
    extra: dict[str, Any],
) -> None:
    """Write each partition on its graph, once all graphs are known to fit theirs.

    `extra` holds further graph attributes.
    """
    located = [(partition, G, locate(partition, G, node_key)) for partition, G in targets]
    for partition, graph, positions in located:
        on_nodes = {
            f"{prefix}community": partition._labels[positions].tolist(),
            f"{prefix}community_id": [
                partition.ids[i] for i in partition._index[positions].tolist()
            ],
            f"{prefix}community_confidence": partition._confidence[positions].tolist(),
        }
        write = _write_networkx if isinstance(graph, nx.Graph) else _write_igraph
        write(partition, graph, positions, on_nodes, f"{prefix}coassignment")
        on_graph = graph.graph if isinstance(graph, nx.Graph) else graph
        for name, value in {"n_communities": len(partition), **extra}.items():
            on_graph[prefix + name] = value


def require_own_attributes(graphs: Iterable[tuple[Hashable, Any]]) -> None:
    """Refuse snapshots on which one's attributes would overwrite another's."""
    owner: dict[int, Hashable] = {}
    for time, graph in graphs:
        stores = [graph.graph, *graph.nodes.values()] if isinstance(graph, nx.Graph) else [graph]
        for store in stores:
            if owner.setdefault(id(store), time) is not time:
                raise ValueError(
                    f"Snapshots {owner[id(store)]!r} and {time!r} share their attributes, as "
                    "subgraph views and repeats of one graph do, so one would overwrite the "
                    "other. Annotate a .copy() of each."
                )


def _write_networkx(
    partition: Sampled, G: nx.Graph, positions: NDArray, on_nodes: dict[str, list], on_edges: str
) -> None:
    ends: list[Hashable] = []
    stores = []
    for u, v, store in G.edges(data=True):
        ends += u, v
        stores.append(store)
    together = partition._coassignment(*partition._positions.of(ends).reshape(-1, 2).T)
    for store, value in zip(stores, together.tolist(), strict=True):
        store[on_edges] = value
    # Last, because it also drops the copies of G that NetworkX keeps for backends.
    for name, values in on_nodes.items():
        nx.set_node_attributes(G, dict(zip(G, values, strict=True)), name)


def _write_igraph(
    partition: Sampled, g: Any, positions: NDArray, on_nodes: dict[str, list], on_edges: str
) -> None:
    ends = np.fromiter(chain.from_iterable(g.get_edgelist()), np.intp, 2 * g.ecount())
    g.es[on_edges] = partition._coassignment(*positions[ends].reshape(-1, 2).T).tolist()
    for name, values in on_nodes.items():
        g.vs[name] = values
