"""Keep the user's node attributes, at little cost to a fit that never looks at them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import is_not
from typing import Any, NamedTuple

import numpy as np


class Column(NamedTuple):
    """An attribute's value at each node of a snapshot; `absent` at those that lack it."""

    name: Hashable
    values: list[Any]
    absent: object


def columns_of(rows: Sequence[Mapping[Hashable, Any]]) -> Iterator[Column]:
    """A column for each attribute that some node's row has."""
    absent = object()
    for name in dict.fromkeys(chain.from_iterable(rows)):
        yield Column(name, [row.get(name, absent) for row in rows], absent)


class NodeAttributes:
    """The latest value of each attribute at each node id."""

    def __init__(self) -> None:
        self._columns: dict[Hashable, tuple[np.ndarray, np.ndarray]] = {}
        #: The node of each id, once all snapshots are read.
        self.nodes: Sequence[Hashable] = ()

    @classmethod
    def of(cls, nodes: Sequence[Hashable], *sources: Mapping[Hashable, Any]) -> NodeAttributes:
        """What mappings from node to attributes say of `nodes`. Later ones overrule earlier."""
        attributes, ids = cls(), np.arange(len(nodes))
        attributes.nodes = nodes
        for rows in filter(None, sources):
            for column in columns_of([rows.get(node, {}) for node in nodes]):
                attributes.update(ids, column)
        return attributes

    def update(self, ids: np.ndarray, column: Column) -> None:
        """Record a snapshot's column, in which value ``i`` belongs to ``ids[i]``."""
        given = np.fromiter(map(is_not, column.values, repeat(column.absent)), bool, len(ids))
        ids = ids[given]
        if not len(ids):
            return
        values, is_set = self._columns.get(column.name) or (np.empty(0, object), np.empty(0, bool))
        if (needed := int(ids.max()) + 1) > len(values):
            # At least doubling keeps the copying linear when each snapshot brings new nodes.
            more = max(needed - len(values), len(values))
            values = np.append(values, np.empty(more, object))
            is_set = np.append(is_set, np.zeros(more, bool))
            self._columns[column.name] = values, is_set
        values[ids] = np.fromiter(column.values, object, len(given))[given]
        is_set[ids] = True

    def by_node(self) -> dict[Hashable, dict[Hashable, Any]]:
        """A new dict of attributes for each node that has any."""
        rows: dict[Hashable, dict[Hashable, Any]] = {}
        for name, (values, is_set) in self._columns.items():
            for at in is_set.nonzero()[0].tolist():
                rows.setdefault(self.nodes[at], {})[name] = values[at]
        if "id" in self._columns:
            _set_aside_shared_ids(self.nodes, rows)
        return rows


def _set_aside_shared_ids(nodes: Sequence[Hashable], rows: dict[Hashable, dict]) -> None:
    """GEXF takes the attribute ``id`` for the node itself, and would merge those that share one."""
    if len({str(rows.get(node, {}).get("id", node)) for node in nodes}) < len(nodes):
        for row in rows.values():
            if "id" in row:
                row["original_id"] = row.pop("id")
