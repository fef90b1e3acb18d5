"""Read an igraph graph."""

import warnings
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from .._collector import collector_paused
from .attributes import Column
from .nodes import check_names, is_blank, is_missing
from .snapshot import InputError, Snapshot


def vertex_names(g: Any, node_key: str | None = None) -> list[Hashable]:
    """The node that each vertex of an igraph graph stands for.

    That is its attribute `node_key` if given, else ``_nx_name``, else ``name``, else its index.

    Examples
    --------
    >>> import igraph
    >>> vertex_names(igraph.Graph.Formula("a-b"))
    ['a', 'b']
    """
    try:
        key = _identity_key(g, node_key)
        if key is None:
            return list(range(g.vcount()))
        names = _names(g, key)
        check_names(names)
    except InputError as error:
        raise error.kind(f"In the igraph graph, {error}") from None
    return names


def read_igraph(g: Any, weight: Hashable | None, node_key: str | None) -> Snapshot:
    """The vertices and edges of `g`, with its weights as the user wrote them."""
    key = _identity_key(g, node_key)
    nodes = range(g.vcount()) if key is None else _names(g, key)
    ends = _edge_ends(g)
    weights = _weights(g, weight) if weight in g.edge_attributes() else None
    attributes = _attributes(g, key)
    return Snapshot(nodes, ends[::2], ends[1::2], weights, g.is_directed(), key is None, attributes)


def file_identities(g: Any) -> dict[str, list[str]]:
    """The attributes in which igraph's GraphML and GML readers leave a vertex's identity."""
    return {
        key: list(map(str, g.vs[key])) for key in ("id", "label") if key in g.vertex_attributes()
    }


def _given(values: list[Any]) -> list[Any]:
    """The values, with None for the NaN and "" that igraph's readers put where a file has none."""
    kinds = set(map(type, values))
    if kinds <= {int, bool} or (kinds == {str} and all(values)):
        return values
    return [None if (not v if isinstance(v, str) else is_missing(v)) else v for v in values]


def _names(g: Any, key: str) -> list[Any]:
    return g.vs[key] if key == "_nx_name" else _given(g.vs[key])


def _weights(g: Any, name: Hashable) -> Any:
    values = g.es[name]
    if set(map(type, values)) != {float}:
        return _given(values)
    weights = np.fromiter(values, np.float64, len(values))
    if (unknown := np.isnan(weights)).any():
        warnings.warn(
            f"{unknown.sum():,} edges of an igraph graph have NaN as {name!r}, which is how igraph "
            "reads a missing value, so they weigh 1. Set it to 1, or to 0 for no edge.",
            stacklevel=2,
        )
        weights[unknown] = 1
    return weights


def _edge_ends(g: Any) -> np.ndarray:
    with collector_paused():  # igraph makes a tuple for each edge.
        return np.fromiter(chain.from_iterable(g.get_edgelist()), np.int32, 2 * g.ecount())


def _identity_key(g: Any, node_key: str | None) -> str | None:
    attributes = g.vertex_attributes()
    if node_key is None or not g.vcount():
        if "_nx_name" in attributes:
            return "_nx_name"
        named = "name" in attributes and not all(is_blank(vertex["name"]) for vertex in g.vs)
        return "name" if named else None
    if node_key not in attributes:
        raise InputError(
            f"node_key={node_key!r} is not a vertex attribute. Choose from {attributes}."
        )
    return node_key


def _attributes(g: Any, key: str | None) -> Iterator[Column]:
    for name in g.vertex_attributes():
        if name not in (key, "_nx_name"):
            yield Column(name, _given(g.vs[name]), absent=None)
