"""Match nodes across snapshots, and put them in an order that no accident of input affects."""

import dataclasses
import datetime
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, count
from numbers import Real
from typing import Any, NoReturn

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
    except TypeError, ValueError:  # A numpy scalar compared with a tuple gives an array.
        return False


def as_list(nodes: Any) -> list[Hashable]:
    """The items of a collection, as Python objects if it is an array or a column."""
    return nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)


def in_given_order(names: Iterable[Hashable], argument: str) -> list[Hashable]:
    """The names of a matrix's rows or columns."""
    if isinstance(names, set | frozenset):
        raise TypeError(f"{argument} gives names in order, and a set has no order. Pass a list.")
    return as_list(names)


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
    order = _order(nodes)
    rank[order] = rank.copy()
    return list(map(nodes.__getitem__, order)), rank


def _order(nodes: Sequence[Any]) -> list[int]:
    kinds = set(map(type, nodes))
    if kinds == {tuple}:
        kinds = set(map(type, chain.from_iterable(nodes)))
    if kinds <= {int, str}:
        # Where Python can compare these, it agrees with the general key.
        with suppress(TypeError):
            return sorted(range(len(nodes)), key=nodes.__getitem__)
    return sorted(range(len(nodes)), key=list(map(_sort_key, nodes)).__getitem__)


def are_plain(nodes: Sequence[Hashable]) -> bool:
    """Whether the nodes are all ints or all strings, which need no closer look."""
    return isinstance(nodes, range) or set(map(type, nodes)) in ({int}, {str})


def is_missing(node: Any) -> bool:
    """Whether `node` is what a blank cell becomes: NaN, NaT or NA."""
    if isinstance(node, float | np.floating | datetime.date | np.datetime64):
        return bool(node != node)
    return is_pandas_na(node)


def is_blank(value: Any) -> bool:
    """Whether `value` is what a reader makes of an empty cell, or is nothing but spaces."""
    return not value.strip() if isinstance(value, str) else value is None or is_missing(value)


def is_pandas_na(value: object) -> bool:
    return is_instance(value, "pandas.api.typing", "NAType")


def lookalikes(nodes: Sequence[Any], groups: Iterable[np.ndarray] = ()) -> list[int]:
    """The positions of two nodes such as 1 and "1", or "a" and " a": one node read in two ways.

    There are none if one of `groups`, arrays of positions, holds both of such a pair, which shows
    that they are meant to be two.
    """
    kinds = set(map(type, nodes))
    if not any(issubclass(kind, str) for kind in kinds):
        return []
    if kinds == {str} and _are_bare(nodes):
        return []
    first: dict[str, int] = {}
    pairs = [
        (first[text], at)
        for at, node in enumerate(nodes)
        if isinstance(node, str) and first.setdefault(text := _as_seen(node), at) != at
    ]
    pairs += [
        (at, first[text])
        for at, node in enumerate(nodes)
        if not isinstance(node, str)
        for text in _spellings(node)
        if text in first
    ]
    ends = np.transpose(pairs)
    if not pairs or any(np.isin(ends, group).all(axis=0).any() for group in groups):
        return []
    return list(pairs[0])


def refuse_lookalikes(twins: Sequence[Hashable], places: Sequence[str]) -> NoReturn:
    """Say where two `lookalikes` were found, and how to make them one."""
    one, other = (
        f"{place} has {node!a} ({type(node).__name__})"
        for node, place in zip(twins, places, strict=True)
    )
    if all(isinstance(node, str) for node in twins):
        raise ValueError(
            f"Names differ only in spaces or marks that cannot be seen: {one} and {other}. Clean "
            "them, as with .str.strip().str.normalize('NFC') on a pandas column or "
            "nx.relabel_nodes(G, str.strip)."
        )
    raise TypeError(
        f"Nodes differ only in type: {one} and {other}. Convert them to one type, as with "
        ".astype(str) on a pandas column or nx.relabel_nodes(G, str)."
    )


def _as_seen(text: str) -> str:
    """Without the spaces and invisible marks around it, and with accents in one encoding."""
    return unicodedata.normalize("NFC", text.strip().strip("\0\u200b\ufeff").strip())


def _are_bare(texts: Sequence[str]) -> bool:
    """A quick sign that `_as_seen` would change none of them."""
    joined = "".join(texts)
    plain = joined.isprintable() and unicodedata.is_normalized("NFC", joined)
    return plain and (" " not in joined or list(map(str.strip, texts)) == texts)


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
