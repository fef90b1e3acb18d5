"""Read NetworkX graphs."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, compress, repeat
from operator import contains, itemgetter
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
        #: Whether the nodes are 0, 1, 2 and so on, which are their own positions.
        self._numbered = True

    def read(self, G: nx.Graph) -> Snapshot:
        """Every edge of `G` once, in order of source, with its weight as the user wrote it."""
        # The public accessors wrap the dicts `_adj` and `_node` in views, at a cost for every node.
        self._set_nodes(list(G._adj))
        whole = G._graph if getattr(G, "_EDGE_OK", None) is nx.filters.no_filter else G
        containers = type(whole._adj), whole.adjlist_inner_dict_factory, G.edge_attr_dict_factory
        if containers != (dict, dict, dict) or G.is_multigraph():
            edges = self._from_edge_view(G)
        elif whole is G and not (self._numbered or G.is_directed()) and (paired := _paired(G._adj)):
            source, target, data = paired
            edges = source, target, self._weights(lambda: data)
        elif whole is G:
            edges = self._from_dicts(list(G._adj.values()), G.is_directed(), self._positions)
        else:
            # A subgraph view would run its filter, in Python, on every edge.
            neighbours = list(map(whole._adj.__getitem__, self._nodes))
            edges = self._from_dicts(neighbours, G.is_directed(), self._positions_if_listed)
        node_data = G._node
        rows = list(map(node_data.__getitem__, self._nodes)) if any(node_data.values()) else []
        return Snapshot(self._nodes, *edges, G.is_directed(), attributes=columns_of(rows))

    def _set_nodes(self, nodes: list[Hashable]) -> None:
        if not same_nodes(nodes, self._nodes):
            self._nodes, self._numbered = nodes, same_nodes(nodes, list(range(len(nodes))))
            vars(self).pop("_position", None)

    @cached_property
    def _position(self) -> dict[Hashable, int]:
        return dict(zip(self._nodes, range(len(self._nodes)), strict=True))

    def _from_dicts(self, rows: list[dict], directed: bool, locate: Callable) -> _Edges:
        """Walk the adjacency with iterators written in C, so that no bytecode runs per edge."""
        source = _owners(rows)
        target = locate(chain.from_iterable(rows), len(source))
        keep = target >= (0 if directed else source)
        at = keep.nonzero()[0]
        # Visiting a row costs a cache miss, so those with no kept edge are passed over.
        needed = np.zeros(len(rows), bool)
        needed[source[at]] = True

        def data() -> Iterator[dict]:
            entries = chain.from_iterable(map(dict.values, compress(rows, needed.tobytes())))
            return compress(entries, keep[needed[source]].tobytes())

        return source[at], target[at], self._weights(data)

    def _weights(self, data: Callable[[], Iterable[dict]]) -> list[Any] | None:
        if self._weight is None or not any(data()):
            return None
        return list(map(dict.get, data(), repeat(self._weight), repeat(1)))

    def _from_edge_view(self, G: nx.Graph) -> _Edges:
        ends: list[Hashable] = []
        weights = []
        for u, v, data in G.edges(data=True):
            ends += u, v
            weights.append(data.get(self._weight, 1))
        positions = self._positions(ends, len(ends))
        return positions[::2], positions[1::2], None if self._weight is None else weights

    def _positions(self, ends: Iterable[Hashable], count: int) -> np.ndarray:
        if count and not self._numbered:
            # With a single key, itemgetter would not return a tuple.
            ends = itemgetter(*ends, self._nodes[0])(self._position)
        return np.fromiter(ends, np.int32, count)

    def _positions_if_listed(self, ends: Iterable[Hashable], count: int) -> np.ndarray:
        return np.fromiter(map(self._position.get, ends, repeat(-1)), np.int32, count)


def _owners(rows: list[dict]) -> np.ndarray:
    """The row of each entry of an adjacency."""
    degrees = np.fromiter(map(len, rows), np.intp, len(rows))
    return np.arange(len(rows), dtype=np.int32).repeat(degrees)


def _paired(adjacency: dict) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The ends and attributes of undirected edges, found without looking up a name.

    The two entries of an edge hold one dict, so sorting by its address pairs them. A self-loop
    has one. Return None for a graph whose dicts were set by hand, and are shared in another way.
    """
    rows = list(adjacency.values())
    owner = _owners(rows)
    data = np.fromiter(chain.from_iterable(map(dict.values, rows)), object, len(owner))
    partner, bits = np.arange(len(data), dtype=np.int32), len(data).bit_length()
    # Sorting with the entry in the low bits is quicker than `argsort`. Addresses that the shift
    # makes equal fail the check below.
    keys = np.frombuffer(data.tobytes(), np.intp).astype(np.int64, copy=False) << bits
    keys |= partner
    keys.sort()
    order = keys.astype(np.int32) & (1 << bits) - 1
    keys >>= bits
    same = keys[1:] == keys[:-1]
    pairs = same.nonzero()[0]
    alone = len(order) - 2 * len(pairs)
    loops = sum(map(contains, rows, adjacency, strict=True)) if alone else 0
    if alone != loops or (same[1:] & same[:-1]).any():
        return None
    earlier, later = order.take(pairs), order.take(pairs + 1)
    partner[earlier], partner[later] = later, -1
    first = (partner >= 0).nonzero()[0]
    return owner.take(first), owner.take(partner.take(first)), data.take(first)
