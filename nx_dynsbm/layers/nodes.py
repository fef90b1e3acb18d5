"""Match nodes across snapshots, and put them in an order that no accident of input affects."""

import dataclasses
import datetime
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from decimal import Decimal
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from .forms import is_instance
from .snapshot import InputError


class NodeIds:
    """Numbers nodes in order of first appearance."""

    def __init__(self) -> None:
        #: Stays empty as long as every snapshot lists the same nodes.
        self._id_of: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._last_nodes: Sequence[Hashable] = ()
        self._last_ids = np.empty(0, np.int32)

    @property
    def nodes(self) -> Sequence[Hashable]:
        return list(self._id_of) or self._last_nodes

    def add(self, nodes: Sequence[Hashable], distinct: bool) -> np.ndarray:
        """The ids of a snapshot's nodes, which are checked unless known to be `distinct`."""
        if not nodes:
            return np.empty(0, np.int32)
        if same_nodes(nodes, self._last_nodes):
            return self._last_ids
        if self._last_nodes:
            if not self._id_of:
                self._look_up(self._last_nodes)
            ids = self._look_up(nodes)
            suspect = not distinct and (None in self._id_of or not np.diff(np.sort(ids)).all())
        else:
            ids, suspect = np.arange(len(nodes), dtype=np.int32), not distinct
        if suspect:
            check_names(nodes)
        self._last_nodes, self._last_ids = nodes, ids
        return ids

    def _look_up(self, nodes: Sequence[Hashable]) -> np.ndarray:
        try:
            return np.fromiter(map(self._id_of.__getitem__, nodes), np.int32, len(nodes))
        except TypeError:
            check_names(nodes)
            raise


def same_nodes(nodes: Sequence[Hashable], others: Sequence[Hashable]) -> bool:
    try:
        return nodes is others or nodes == others
    except (TypeError, ValueError):  # A numpy scalar compared with a tuple gives an array.
        return False


def as_list(nodes: Any) -> list[Hashable]:
    """The items of a collection, as Python objects if it is an array or a column."""
    return nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)


def check_names(names: Sequence[Any]) -> None:
    """Refuse names that cannot tell nodes apart."""
    try:
        distinct = set(names)
    except TypeError as error:
        raise InputError(
            f"a node's name is of an {error}. Use strings, numbers or tuples.", TypeError
        ) from None
    if None in distinct:
        raise InputError(f"node number {names.index(None)} has no name. Give each node one.")
    if len(distinct) < len(names):
        name, times = Counter(names).most_common(1)[0]
        raise InputError(
            f"{times} nodes have the duplicate name {name!r}. Make the names unique; for igraph, "
            "LayerStack.from_graphs(graphs, node_key=...) can use another attribute."
        )


def canonical_order(nodes: Sequence[Hashable]) -> tuple[list[Hashable], np.ndarray]:
    """The nodes in canonical order, and the new position of each."""
    rank = np.arange(len(nodes), dtype=np.int32)
    if isinstance(nodes, range):
        return list(nodes), rank
    keys: Sequence[Any] = nodes if are_plain(nodes) else list(map(_sort_key, nodes))
    order = sorted(range(len(nodes)), key=keys.__getitem__)
    rank[order] = rank.copy()
    return list(map(nodes.__getitem__, order)), rank


def are_plain(nodes: Sequence[Hashable]) -> bool:
    """Whether the nodes are all ints or all strings, which need no closer look."""
    return isinstance(nodes, range) or set(map(type, nodes)) in ({int}, {str})


def is_missing(node: Any) -> bool:
    """Whether `node` is what a blank cell becomes: NaN, NaT or NA."""
    if isinstance(node, float | np.floating | datetime.date | np.datetime64):
        return bool(node != node)
    return is_pandas_na(node)


def is_pandas_na(value: object) -> bool:
    return is_instance(value, "pandas.api.typing", "NAType")


def text_twins(nodes: Sequence[Any]) -> list[tuple[int, int]]:
    """The positions of pairs such as 1 and "1", which are probably one node read in two ways."""
    if are_plain(nodes):
        return []
    texts = {node: at for at, node in enumerate(nodes) if isinstance(node, str)}
    return [
        (at, texts[spelling])
        for at, node in enumerate(nodes)
        if texts and not isinstance(node, str)
        for spelling in _spellings(node)
        if spelling in texts
    ]


def _spellings(node: Any) -> list[str]:
    if isinstance(node, bytes):
        return [node.decode(errors="replace")]
    if isinstance(node, float) and node.is_integer():
        return [str(node), str(int(node))]
    return [str(node)]


def _sort_key(node: Any, depth: int = 2) -> tuple:
    """A key that equal nodes share, and that rests on no hash and no memory address."""
    if isinstance(node, str):
        return 1, node
    if isinstance(node, np.number | np.bool_):
        node = node.item()
    if isinstance(node, int | float | Real | Decimal):
        return (0, node) if node == node else (-1,)
    if isinstance(node, tuple):
        return 2, [_sort_key(part, depth) for part in node]
    if isinstance(node, frozenset | set):
        return 3, sorted(_sort_key(part, depth) for part in node)
    if isinstance(node, datetime.date):
        return 4, node.isoformat()
    kind = type(node)
    if dataclasses.is_dataclass(node):
        state = [getattr(node, field.name) for field in dataclasses.fields(node) if field.compare]
    elif kind.__repr__ is not object.__repr__:
        return 5, kind.__qualname__, repr(node)
    else:
        slots = [getattr(node, slot, None) for slot in getattr(kind, "__slots__", ())]
        state = [*slots, *sorted(getattr(node, "__dict__", {}).items())]
    # Objects can refer to each other in a circle, so only the nearest are looked into.
    return 6, kind.__qualname__, [_sort_key(part, depth - 1) for part in state if depth]
