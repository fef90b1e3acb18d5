"""Read matrices whose rows and columns are two kinds of node."""

from collections.abc import Hashable, Iterable
from itertools import repeat
from typing import Any

from .forms import is_instance, is_matrix
from .from_matrix import read_entries
from .nodes import in_given_order
from .reader import Reader
from .snapshot import InputError, Snapshot, checked


class BiadjacencyReader(Reader):
    """Collects rectangular matrices as snapshots."""

    def __init__(self, rows: Iterable[Hashable] | None, columns: Iterable[Hashable] | None) -> None:
        super().__init__("weight", None, None, False)
        self._rows, self._columns = _Side("row", rows), _Side("column", columns)

    def _read(self, graph: Any) -> Snapshot:
        if not is_matrix(graph) or len(graph.shape) != 2:
            raise InputError(
                f"expected a two-dimensional matrix or a DataFrame, not {type(graph).__name__}. "
                "Wrap nested lists in np.array, and read graphs with LayerStack.from_graphs.",
                TypeError,
            )
        rows = self._rows.nodes(graph.shape[0], getattr(graph, "index", None))
        columns = self._columns.nodes(graph.shape[1], getattr(graph, "columns", None))
        for nodes, other in (rows, self._columns), (columns, self._rows):
            for node in filter(other.named.__contains__, nodes):
                raise InputError(
                    f"{node!r} names both a row and a column. Make the two kinds of name differ, "
                    "as with DataFrame.add_prefix('item ')."
                )
        source, target, weights = read_entries(graph, weighted=True)
        edges = source.copy(), target + len(rows), weights.copy()  # A generator may refill them.
        return checked(Snapshot(rows + columns, *edges, directed=False))


class _Side:
    """The rows, or the columns, of every snapshot."""

    def __init__(self, kind: str, names: Iterable[Hashable] | None) -> None:
        self._kind = kind
        self._given = None if names is None else in_given_order(names, f"{kind}s")
        self._numbered: list[Hashable] = []
        self.named: set[Hashable] = set()

    def nodes(self, size: int, labels: Any) -> list[Hashable]:
        """The names that were given, else a DataFrame's labels, else the tagged positions."""
        names = self._given
        if names is None and labels is not None and not _are_positions(labels):
            names = list(labels)
        if names is None:
            self._numbered = self._numbered or list(zip(repeat(self._kind), range(size)))
        elif len(names) != size:
            raise InputError(
                f"the matrix has {size} {self._kind}s and {self._kind}s has {len(names)} names. "
                "Give one name to each."
            )
        else:
            self.named.update(names)
        if self._numbered and (self.named or len(self._numbered) != size):
            raise InputError(
                f"the {self._kind}s cannot be matched with those of earlier snapshots, since some "
                f"have no names. Pass matrices of one shape, or DataFrames with labels."
            )
        return self._numbered if names is None else names


def _are_positions(labels: Any) -> bool:
    unnamed = is_instance(labels, "pandas", "RangeIndex") and labels.name is None
    return unnamed and (labels.start, labels.step) == (0, 1)
