"""Read snapshots one at a time, and check that they fit together."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import networkx as nx
import numpy as np

from .attributes import NodeAttributes
from .compress import Arrays, Block, compress
from .direction import folded, mirrored
from .forms import is_igraph, is_matrix
from .from_igraph import file_identities, read_igraph
from .from_matrix import read_matrix
from .from_networkx import NetworkXReader
from .nodes import (
    NodeIds,
    are_plain,
    canonical_order,
    in_given_order,
    is_missing,
    lookalikes,
    refuse_lookalikes,
)
from .snapshot import InputError, Snapshot, checked

_HOW_TO_NAME = (
    "Name the nodes: LayerStack.from_graphs takes node_key= for the igraph attribute that "
    "identifies vertices and nodes= for the rows of matrices, and DataFrames match by label."
)


class Reader:
    """Collects snapshots as arrays. It holds on to no graph."""

    def __init__(
        self,
        weight: Hashable | None,
        row_names: Iterable[Hashable] | None,
        node_key: str | None,
        directed: bool | None,
    ) -> None:
        self.times: list[Hashable] = []
        self.attributes = NodeAttributes()
        self._weight, self._node_key, self._directed = weight, node_key, directed
        self._row_names = None if row_names is None else in_given_order(row_names, "nodes")
        self._has_matrix = False
        #: Whether `weight` is known not to be misspelt, and else the names that edges do have.
        self._weight_found = weight in (None, "weight")
        self._edge_attributes: dict[Hashable, None] | None = None
        self._networkx = NetworkXReader(weight)
        self._ids = NodeIds()
        self._layers: deque[tuple[np.ndarray, Snapshot]] = deque()
        #: The time of the first directed snapshot, and of the first undirected one.
        self._first_with_direction: dict[bool, Hashable] = {}
        #: The time, size and file identities of the first snapshot whose nodes have no names.
        self._first_numbered: tuple[Hashable, int, dict] | None = None

    @property
    def directed(self) -> bool:
        return True in self._first_with_direction if self._directed is None else self._directed

    def add(self, time: Hashable, graph: Any) -> None:
        """Read and check the next snapshot."""
        try:
            snapshot = self._read(graph)
            if snapshot.numbered and snapshot.nodes:
                self._check_numbering(time, len(snapshot.nodes), graph)
            ids = self._ids.add(snapshot.nodes, snapshot.numbered or isinstance(graph, nx.Graph))
            self._check_direction(time, snapshot)
            if not self._weight_found and len(snapshot.source) and not is_matrix(graph):
                self._look_for_weight(graph)
        except InputError as error:
            raise error.kind(f"In snapshot {time!r}, {error}") from None
        for column in snapshot.attributes:
            self.attributes.update(ids, column)
        self.times.append(time)
        self._layers.append((ids, Snapshot((), *snapshot[1:5])))

    def finish(self) -> tuple[list[Hashable], Arrays]:
        """The nodes in canonical order, and the layers' arrays."""
        if not self.times:
            raise ValueError(
                "There are no snapshots. Pass at least one graph; a generator that was already "
                "read is empty."
            )
        if self._row_names is not None and not self._has_matrix:
            raise ValueError(
                "nodes names the rows of matrices, and no snapshot is a matrix. To add or choose "
                "nodes of a graph, use G.add_nodes_from or G.subgraph."
            )
        if not self._weight_found and self._edge_attributes is not None:
            raise ValueError(
                f"weight={self._weight!r} is not an attribute of any edge. The edges have "
                f"{list(self._edge_attributes) or 'no attributes'}. Pass weight=None to ignore "
                "weights."
            )
        self.attributes.nodes = nodes = self._ids.nodes
        if len(self.times) > 1 and (twins := lookalikes(nodes, (ids for ids, _ in self._layers))):
            places = [f"snapshot {self._time_of(at)!r}" for at in twins]
            refuse_lookalikes([nodes[at] for at in twins], places)
        if not are_plain(nodes):
            self._check_types(nodes)
        ordered, rank = canonical_order(nodes)
        return ordered, compress(self._blocks(rank), self.directed, self._weight is not None)

    def _read(self, graph: Any) -> Snapshot:
        if isinstance(graph, nx.Graph):
            return checked(self._networkx.read(graph))
        if is_igraph(graph):
            return checked(read_igraph(graph, self._weight, self._node_key))
        if is_matrix(graph):
            self._has_matrix = True
            return read_matrix(graph, self._weight is not None, self._row_names)
        raise InputError(
            f"expected a NetworkX graph, an igraph graph or a matrix, not {type(graph).__name__}. "
            "Wrap a list of edges in nx.Graph, nested lists in np.array, and (time, graph) pairs "
            "in dict.",
            TypeError,
        )

    def _blocks(self, rank: np.ndarray) -> Iterator[Block]:
        directed = self.directed
        while self._layers:  # Each layer is freed as soon as it is compressed.
            ids, snapshot = self._layers.popleft()
            if directed and not snapshot.directed:
                snapshot = mirrored(snapshot)
            elif snapshot.directed and not directed:
                snapshot = folded(snapshot)[0]
            yield Block([len(ids)], rank[ids], snapshot.source, snapshot.target, snapshot.weights)

    def _look_for_weight(self, graph: Any) -> None:
        self._edge_attributes = names = self._edge_attributes or {}
        if is_igraph(graph):
            rows: Iterable[Any] = [graph.edge_attributes()]
        else:
            rows = (data for *_, data in graph.edges(data=True))
        for row in rows:
            if self._weight in row:
                self._weight_found = True
                return
            names.update(dict.fromkeys(row))

    def _check_direction(self, time: Hashable, snapshot: Snapshot) -> None:
        # An empty nx.Graph() may stand in for a missing snapshot among directed ones.
        if self._directed is not None or snapshot.directed is None or not snapshot.nodes:
            return
        first = self._first_with_direction
        first.setdefault(snapshot.directed, time)
        if len(first) == 2:
            raise nx.NetworkXError(
                f"Snapshot {first[True]!r} is directed and snapshot {first[False]!r} is "
                "undirected. Convert one, or choose with LayerStack.from_graphs(graphs, "
                "directed=True) or directed=False."
            )

    def _check_numbering(self, time: Hashable, size: int, graph: Any) -> None:
        """Row numbers identify nodes only if nothing suggests that the rows have changed."""
        identities = file_identities(graph) if is_igraph(graph) else {}
        self._first_numbered = self._first_numbered or (time, size, identities)
        first, first_size, first_identities = self._first_numbered
        for key, values in identities.items():
            if first_identities.setdefault(key, values) != values:
                raise InputError(
                    f"the vertex attribute {key!r} differs from that of snapshot {first!r}, so "
                    "vertices cannot be matched by index. Say which attribute identifies them, "
                    f"as in LayerStack.from_graphs(graphs, node_key={list(identities)[-1]!r})."
                )
        if size != first_size:
            raise InputError(
                f"there are {size} nodes without names, and {first_size} in snapshot {first!r}, "
                f"so they cannot be matched by index. {_HOW_TO_NAME}"
            )

    def _check_types(self, nodes: Sequence[Hashable]) -> None:
        """Refuse nodes that are missing values, and names beside mere row numbers."""
        for at, node in enumerate(nodes):
            if type(node) is not tuple and is_missing(node):
                raise ValueError(
                    f"In snapshot {self._time_of(at)!r}, a node is {node!r}, a missing value. "
                    "Drop the rows with a blank id before building the graph."
                )
        if self._first_numbered:
            first, size, _ = self._first_numbered
            numbers = set(range(size))
            for time, (ids, _) in zip(self.times, self._layers, strict=True):
                if len(ids) and numbers.isdisjoint(map(nodes.__getitem__, ids)):
                    raise ValueError(
                        f"Snapshot {first!r} has no node names, and snapshot {time!r} has names "
                        f"such as {nodes[ids[0]]!r}, so they cannot be matched. {_HOW_TO_NAME}"
                    )

    def _time_of(self, node_id: int) -> Hashable:
        layers = zip(self.times, self._layers, strict=True)
        return next(time for time, (ids, _) in layers if node_id in ids)
