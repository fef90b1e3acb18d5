"""Read a NetworkX graph."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, compress, repeat
from typing import Any

import networkx as nx
import numpy as np

from .snapshot import Snapshot


def read_networkx(G: nx.Graph, weight: Hashable | None) -> Snapshot:
    """Every edge of `G` once, in order of source, with its weight as the user wrote it."""
    # The public accessors wrap these two dicts in views, at a cost for every node.
    adjacency, node_data = G._adj, G._node
    nodes = list(adjacency)
    containers = type(adjacency), G.adjlist_inner_dict_factory, G.edge_attr_dict_factory
    if containers == (dict, dict, dict) and not G.is_multigraph():
        edges = _from_dicts(nodes, list(adjacency.values()), weight, G.is_directed())
    else:
        edges = _from_edge_view(nodes, G, weight)
    attributes = _attributes(node_data) if any(node_data.values()) else ()
    return Snapshot(nodes, *edges, G.is_directed(), attributes=attributes)


def _from_dicts(
    nodes: list[Hashable], rows: list[dict], weight: Hashable | None, directed: bool
) -> tuple[np.ndarray, np.ndarray, list | None]:
    """Walk the adjacency with iterators written in C, so that no bytecode runs per edge."""
    degrees = np.fromiter(map(len, rows), np.intp, len(rows))
    source = np.arange(len(rows), dtype=np.int32).repeat(degrees)
    target = _positions(nodes, chain.from_iterable(rows), len(source))
    keep = np.ones(len(source), bool) if directed else source <= target
    weights = None
    if weight is not None:
        data = list(compress(chain.from_iterable(map(dict.values, rows)), keep.tobytes()))
        if any(data):
            weights = list(map(dict.get, data, repeat(weight), repeat(1)))
    at = keep.nonzero()[0]
    return source[at], target[at], weights


def _from_edge_view(
    nodes: list[Hashable], G: nx.Graph, weight: Hashable | None
) -> tuple[np.ndarray, np.ndarray, list | None]:
    ends, weights = [], []
    for u, v, data in G.edges(data=True):
        ends += u, v
        weights.append(data.get(weight, 1))
    positions = _positions(nodes, ends, len(ends))
    return positions[::2], positions[1::2], None if weight is None else weights


def _positions(nodes: list[Hashable], ends: Iterable[Hashable], count: int) -> np.ndarray:
    position = dict(zip(nodes, range(len(nodes)), strict=True))
    return np.fromiter(map(position.__getitem__, ends), np.int32, count)


def _attributes(node_data: Any) -> Iterator[tuple[Hashable, dict[Hashable, Any]]]:
    for name in dict.fromkeys(chain.from_iterable(node_data.values())):
        yield name, {node: data[name] for node, data in node_data.items() if name in data}
