"""The layer stack: all snapshots in one sparse structure."""

import copy
import datetime
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from .attributes import NodeAttributes
from .compress import Arrays
from .forms import are_timed, in_time_order, refuse_time_last, snapshots_of
from .from_biadjacency import BiadjacencyReader
from .pairs import major_of, merge, minor_of, offsets, pack
from .reader import Reader
from .splice import drop_unlisted, join, take_layers
lazy from .from_table import read_table  # Only tables should pay for importing narwhals.


class Edges(NamedTuple):
    """One entry for each stored edge. `weight` is None if all weights are 1."""

    layer: np.ndarray
    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray | None


class LayerStack:
    """Snapshots of a network as sparse arrays: convert once, fit many times.

    Build one with `from_graphs`, `from_edgelist` or `from_biadjacency`. Its length is the number
    of snapshots. ``stack[a:b]`` takes snapshots by position, and ``stack + other`` joins stacks.

    Attributes
    ----------
    nodes : list
        Every node of any snapshot: numbers in ascending order, then strings, then the rest.
    times : list
        The key of each snapshot.
    timed : bool
        Whether the times were given, and are not mere positions.
    directed : bool
    node_key : str or None
        The igraph attribute that was named to identify vertices.
    layer_start : int64 array of shape (T + 1,)
        Layer ``t`` owns the appearances from ``layer_start[t]`` up to ``layer_start[t + 1]``.
        An appearance is a node listed in a snapshot, with or without edges.
    present : int32 array of shape (A,)
        The index in `nodes` of each appearance, ascending within a layer.
    indptr : int64 array of shape (A + 1,)
        Appearance ``a`` owns the edges from ``indptr[a]`` up to ``indptr[a + 1]``.
    indices : int32 array of shape (E,)
        The index in `nodes` of each edge's other end, strictly ascending within an appearance.
        There are no self-loops, and an undirected edge is stored once, at its lower node.
    weights : float64 array of shape (E,), or None
        Finite and not 0, of either sign; None if all are 1.

    Examples
    --------
    >>> import networkx as nx
    >>> LayerStack.from_graphs([nx.path_graph("abc"), nx.path_graph("cd")])
    <LayerStack: 2 snapshots, 4 nodes, 3 edges>
    """

    def __init__(
        self,
        nodes: list[Hashable],
        times: list[Hashable],
        arrays: Arrays,
        directed: bool,
        attributes: NodeAttributes | None = None,
        node_key: str | None = None,
        timed: bool | None = None,
    ) -> None:
        self.nodes = nodes
        self.times = times
        self.timed = times != list(range(len(times))) if timed is None else timed
        self.layer_start, self.present, self.indptr, self.indices, self.weights = arrays
        self.directed = directed
        self.node_key = node_key
        self._attributes = attributes or NodeAttributes()

    @classmethod
    def from_graphs(
        cls,
        graphs: Any,
        *,
        weight: Hashable | None = "weight",
        nodes: Iterable[Hashable] | None = None,
        node_key: str | None = None,
        directed: bool | None = None,
    ) -> LayerStack:
        """Read graphs or adjacency matrices, one at a time, without changing or keeping them.

        Parameters
        ----------
        graphs : graph, iterable of graphs, mapping from time to graph, or LayerStack
            NetworkX graphs, igraph graphs or square matrices (scipy, numpy or pandas).
        weight : str or None, default "weight"
            The edge attribute that holds weights. A missing weight is 1, a weight of 0 is no
            edge, and parallel edges add up. Weights may be negative. With None, each linked pair
            has weight 1.
        nodes : iterable, optional
            Names for the rows of scipy and numpy matrices. By default 0, 1, 2 and so on.
        node_key : str, optional
            The igraph attribute that identifies vertices. By default ``_nx_name``, else
            ``name``, else the index.
        directed : bool, optional
            By default as the graphs are; matrices are directed if any is asymmetric. True
            makes undirected edges run both ways. False keeps the heavier of two directions.

        Returns
        -------
        LayerStack

        Raises
        ------
        TypeError, ValueError, networkx.NetworkXError
            If a weight is not finite or no number, if no edge has the attribute that `weight`
            names, if nodes cannot be matched between snapshots, or if only some snapshots are
            directed.

        Examples
        --------
        >>> import numpy as np
        >>> stack = LayerStack.from_graphs({2024: np.array([[0, 3], [0, 0]])}, nodes="ab")
        >>> stack.nodes, stack.times, stack.directed
        (['a', 'b'], [2024], True)
        """
        if isinstance(graphs, LayerStack):
            if nodes is not None or node_key is not None or directed not in (None, graphs.directed):
                raise ValueError("Set nodes, node_key and directed when the stack is first built.")
            if weight is None and graphs.weights is not None:
                graphs = copy.copy(graphs)
                graphs.weights = None
            return graphs
        refuse_time_last(graphs)
        return cls._read(graphs, Reader(weight, nodes, node_key, directed), node_key)

    @classmethod
    def from_biadjacency(
        cls,
        matrices: Any,
        rows: Iterable[Hashable] | None = None,
        columns: Iterable[Hashable] | None = None,
    ) -> LayerStack:
        """Read matrices whose rows are one kind of node and whose columns are another.

        Parameters
        ----------
        matrices : matrix, iterable of matrices, or mapping from time to matrix
            Rectangular scipy matrices, numpy arrays or DataFrames. An entry is a weight.
        rows, columns : iterable, optional
            The names of the nodes. By default a DataFrame's labels, by which snapshots are
            matched, and otherwise ``("row", i)`` and ``("column", j)``.

        Returns
        -------
        LayerStack
            An undirected one.

        Raises
        ------
        TypeError, ValueError
            If an entry is not a finite number, a name stands for both a row and a column, or
            matrices without names differ in shape.

        Examples
        --------
        >>> import numpy as np
        >>> LayerStack.from_biadjacency(np.array([[1, 0]]), rows=["ann"]).nodes
        ['ann', ('column', 0), ('column', 1)]
        """
        return cls._read(matrices, BiadjacencyReader(rows, columns), None)

    @classmethod
    def _read(cls, graphs: Any, reader: Reader, node_key: str | None) -> LayerStack:
        for time, graph in snapshots_of(graphs):
            reader.add(time, graph)
            del graph  # Or it would live on while a generator builds the next.
        nodes, arrays = reader.finish()
        timed = are_timed(graphs)
        return cls(nodes, reader.times, arrays, reader.directed, reader.attributes, node_key, timed)

    @classmethod
    def from_edgelist(
        cls,
        table: Any,
        source: Hashable = "source",
        target: Hashable = "target",
        time: Hashable | None = "time",
        every: float | str | datetime.timedelta | None = None,
        weight: Hashable | None = None,
        count: bool = False,
        nodes: Iterable[Hashable] | None = None,
        directed: bool = False,
        bipartite: bool = False,
    ) -> LayerStack:
        """Cut a table with a row for each contact into snapshots.

        Parameters
        ----------
        table : pandas or polars DataFrame
            Rows may come in any order. Wholly empty ones are skipped.
        source, target, time : column names
            Time may be numbers, datetimes, dates, durations or the names of layers. With
            ``time=None`` all rows are one snapshot.
        every : number, timedelta or str, optional
            The width of a snapshot: a number for numeric time, and for dates a timedelta or
            text such as ``"20s"``, ``"1h"``, ``"1d"``, ``"1w"`` or ``"1mo"``. Snapshots are
            keyed by their start, and gaps become empty snapshots. By default each distinct
            time is a snapshot.
        weight : column name, optional
            Weights, which add up over a pair's rows in a snapshot.
        count : bool, default False
            Weigh an edge by its number of rows. Without `weight` or `count`, repeats within a
            snapshot count once.
        nodes : iterable, optional
            Further nodes, which need have no row. A snapshot lists only the nodes of its rows.
        directed : bool, default False
            Whether ``u, v`` and ``v, u`` are different edges.
        bipartite : bool, default False
            Whether sources and targets are two kinds of node, whose ids may coincide. Each node
            is then a pair of its column's name and its id.

        Returns
        -------
        LayerStack

        Raises
        ------
        TypeError, ValueError
            If a column does not exist, an id or time is blank, a weight is unusable, or `every`
            does not suit the times.

        Examples
        --------
        >>> import pandas as pd
        >>> table = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "time": [5, 130]})
        >>> LayerStack.from_edgelist(table, every=60).times
        [0, 60, 120]
        """
        named = {"source": source, "target": target, "time": time, "weight": weight}
        columns = {r: c for r, c in named.items() if c is not None or r in ("source", "target")}
        parts = read_table(table, columns, every, count, nodes, directed, bipartite)
        return cls(*parts, bool(directed), timed=time is not None)

    @cached_property
    def node_attributes(self) -> dict[Hashable, dict[Hashable, Any]]:
        """The attributes of each node that has any. Later snapshots overrule earlier ones.

        An attribute ``id`` that two nodes share is renamed ``original_id``.
        """
        return self._attributes.by_node()

    @property
    def signed(self) -> bool:
        """Whether any weight is negative."""
        return self.weights is not None and bool((self.weights < 0).any())

    def edges(self) -> Edges:
        """The layer, source, target and weight of every stored edge, sorted in that order."""
        layer = np.arange(len(self), dtype=np.int32).repeat(np.diff(self.indptr[self.layer_start]))
        # A copy, because scipy refuses to index with an unpickled array.
        return Edges(layer, self._sources(), self.indices.copy(), self.weights)

    def summed(self, weighted: bool = True) -> sparse.csr_array:
        """The adjacency matrix summed over snapshots, symmetric unless the stack is directed.

        Weights of opposite signs cancel. With ``weighted=False`` an entry counts the snapshots in
        which its pair is linked.
        """
        n = len(self.nodes)
        keys, data = merge(pack(self._sources(), self.indices), self.weights if weighted else None)
        data = np.ones(len(keys)) if data is None else data.copy()
        indptr = offsets(major_of(keys), n).astype(np.int32 if len(keys) < 2**31 else np.int64)
        matrix = sparse.csr_array((data, minor_of(keys), indptr), shape=(n, n))
        del keys  # The sum below needs the memory.
        return matrix if self.directed else matrix + matrix.T

    def to_networkx(self) -> list[nx.Graph]:
        """A new NetworkX graph for each snapshot, in the order of `times`.

        Edges carry a ``weight`` unless all weights are 1.
        """
        _, source, target, weights = self.edges()
        node_at, attributes = self.nodes.__getitem__, self.node_attributes
        graphs = []
        for first, last in zip(self.layer_start[:-1], self.layer_start[1:], strict=True):
            G = nx.DiGraph() if self.directed else nx.Graph()
            members = map(node_at, self.present[first:last].tolist())
            G.add_nodes_from((node, attributes.get(node, {})) for node in members)
            span = slice(self.indptr[first], self.indptr[last])
            ends = map(node_at, source[span].tolist()), map(node_at, target[span].tolist())
            if weights is None:
                G.add_edges_from(zip(*ends, strict=True))
            else:
                G.add_weighted_edges_from(zip(*ends, weights[span].tolist(), strict=True))
            graphs.append(G)
        return graphs

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, positions: slice) -> LayerStack:
        """The snapshots at these positions, with their times and the nodes that they list."""
        if not isinstance(positions, slice):
            raise TypeError(
                f"A LayerStack takes a slice of positions, not {positions!r}. For one snapshot "
                "write stack[t:t + 1], and for graphs stack.to_networkx()."
            )
        layers = np.arange(len(self))[positions]
        if not len(layers):
            raise ValueError(
                f"The slice misses all {len(self)} snapshots. Slice by position, not by time."
            )
        nodes, arrays = drop_unlisted(self.nodes, take_layers(self._arrays(), layers))
        attributes, times = NodeAttributes.of(nodes, self.node_attributes), self.times[positions]
        return LayerStack(
            nodes, times, arrays, self.directed, attributes, self.node_key, self.timed
        )

    def __add__(self, other: LayerStack) -> LayerStack:
        """The snapshots of both stacks. Numbers and dates that were given as times are sorted."""
        if not isinstance(other, LayerStack):
            raise TypeError(
                f"Only a LayerStack can be added to one, not {type(other).__name__}. Read it with "
                "LayerStack.from_graphs first."
            )
        directed = self.directed or other.directed
        if any(len(part.indices) and part.directed != directed for part in (self, other)):
            raise nx.NetworkXError(
                "One stack is directed and the other is undirected. Build both with directed=True, "
                "or both with directed=False."
            )
        nodes, arrays = join((self.nodes, other.nodes), (self._arrays(), other._arrays()), directed)
        times = self._times_from(0) + other._times_from(len(self))
        position = {time: at for at, time in enumerate(times)}
        if len(position) < len(times):
            clash = next(time for at, time in enumerate(times) if position[time] != at)
            raise ValueError(
                f"Both stacks have a snapshot at time {clash!r}. Slice it off one of them, or "
                "give it another time."
            )
        if self.timed and other.timed and (ordered := in_time_order(times)) != times:
            times, arrays = ordered, take_layers(arrays, np.array([position[t] for t in ordered]))
        attributes = NodeAttributes.of(nodes, self.node_attributes, other.node_attributes)
        node_key, timed = self.node_key or other.node_key, self.timed or other.timed
        return LayerStack(nodes, times, arrays, directed, attributes, node_key, timed)

    def __repr__(self) -> str:
        kind = "directed " * self.directed + "weighted " * (self.weights is not None)
        counts = {"snapshot": len(self), "node": len(self.nodes), f"{kind}edge": len(self.indices)}
        parts = (f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        return f"<LayerStack: {', '.join(parts)}>"

    def _arrays(self) -> Arrays:
        return Arrays(self.layer_start, self.present, self.indptr, self.indices, self.weights)

    def _times_from(self, first: int) -> list[Hashable]:
        return self.times if self.timed else list(range(first, first + len(self)))

    def _sources(self) -> np.ndarray:
        return self.present.repeat(np.diff(self.indptr))
