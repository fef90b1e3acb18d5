"""Read NetworkX graphs."""

from collections.abc import Hashable, Iterable
from itertools import chain, compress, repeat
from operator import itemgetter
from typing import Any

import networkx as nx
import numpy as np

from .attributes import columns_of
from .nodes import same_nodes
from .snapshot import Snapshot

_Edges = tuple[np.ndarray, np.ndarray, list[Any] | None]


class NetworkXReader:
    """Reads graphs in turn, and shares work between those that list the same nodes."""

    def __init__(self, weight: Hashable | None) -> None:
        self._weight = weight
        self._nodes: list[Hashable] = []
        #: None when the nodes are 0, 1, 2 and so on, which are their own positions.
        self._position: dict[Hashable, int] | None = None

    def read(self, G: nx.Graph) -> Snapshot:
        """Every edge of `G` once, in order of source, with its weight as the user wrote it."""
        # The public accessors wrap these two dicts in views, at a cost for every node.
        adjacency, node_data = G._adj, G._node
        self._set_nodes(list(adjacency))
        containers = type(adjacency), G.adjlist_inner_dict_factory, G.edge_attr_dict_factory
        if containers == (dict, dict, dict) and not G.is_multigraph():
            edges = self._from_dicts(list(adjacency.values()), G.is_directed())
        else:
            edges = self._from_edge_view(G)
        rows = list(map(node_data.__getitem__, self._nodes)) if any(node_data.values()) else []
        return Snapshot(self._nodes, *edges, G.is_directed(), attributes=columns_of(rows))

    def _set_nodes(self, nodes: list[Hashable]) -> None:
        if not same_nodes(nodes, self._nodes):
            numbers = list(range(len(nodes)))
            self._nodes = nodes
            self._position = None
            if not same_nodes(nodes, numbers):
                self._position = dict(zip(nodes, numbers, strict=True))

    def _from_dicts(self, rows: list[dict], directed: bool) -> _Edges:
        """Walk the adjacency with iterators written in C, so that no bytecode runs per edge."""
        degrees = np.fromiter(map(len, rows), np.intp, len(rows))
        source = np.arange(len(rows), dtype=np.int32).repeat(degrees)
        target = self._positions(list(chain.from_iterable(rows)))
        keep = np.ones(len(source), bool) if directed else source <= target
        at = keep.nonzero()[0]
        weights = None
        if self._weight is not None:
            # Visiting a row costs a cache miss, so those with no kept edge are passed over.
            needed = np.zeros(len(rows), bool)
            needed[source[at]] = True
            entries = chain.from_iterable(map(dict.values, compress(rows, needed.tobytes())))
            data = list(compress(entries, keep[needed[source]].tobytes()))
            if any(data):
                weights = list(map(dict.get, data, repeat(self._weight), repeat(1)))
        return source[at], target[at], weights

    def _from_edge_view(self, G: nx.Graph) -> _Edges:
        ends: list[Hashable] = []
        weights = []
        for u, v, data in G.edges(data=True):
            ends += u, v
            weights.append(data.get(self._weight, 1))
        positions = self._positions(ends)
        return positions[::2], positions[1::2], None if self._weight is None else weights

    def _positions(self, ends: list[Hashable]) -> np.ndarray:
        positions: Iterable[Hashable] = ends
        if self._position is not None and ends:
            # With a single key, itemgetter would not return a tuple.
            positions = itemgetter(*ends, ends[0])(self._position)
        return np.fromiter(positions, np.int32, len(ends))
