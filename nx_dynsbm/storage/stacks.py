"""The snapshots in a stored result."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..layers.attributes import Column, NodeAttributes
from ..layers.compress import Arrays
from ..layers.nodes import are_plain
from ..layers.pairs import pack
from .archive import Archive, require
from .values import STORABLE, UnstorableError, decode, decode_all, encode, encode_all

_CALLER_OF_SAVE = 6


def encode_names(names: Sequence[Hashable], what: str) -> list[Any]:
    """Encode nodes, times or ids, which cannot be left out."""
    try:
        return encode_all(names)
    except UnstorableError as error:
        raise TypeError(
            f"Cannot save the {what}: {error}. Only {STORABLE} can be saved. Convert them, with "
            "str for one, before the fit."
        ) from None


def decode_names(archive: Archive, field: str) -> list[Hashable]:
    names = decode_all(archive.field(field, list))
    require(len(set(names)) == len(names), f"its {field} are not distinct")
    return names


def store_stack(stack: LayerStack) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Return the stack's part of the header, and its arrays."""
    header = {
        "nodes": encode_names(stack.nodes, "nodes"),
        "times": encode_names(stack.times, "times"),
        "timed": bool(stack.timed),
        "directed": bool(stack.directed),
        "node_key": stack.node_key,
        "node_attributes": _store_attributes(stack),
    }
    arrays = {
        "snapshot_size": np.diff(stack.layer_start),
        "appearance_node": stack.present,
        "appearance_degree": np.diff(stack.indptr),
        "edge_target": stack.indices,
    }
    return header, arrays | ({} if stack.weights is None else {"edge_weight": stack.weights})


def restore_stack(archive: Archive) -> LayerStack:
    """Read the stack, and check all that `LayerStack` promises to compiled code."""
    nodes, times = decode_names(archive, "nodes"), decode_names(archive, "times")
    require(times, "it has no snapshots")
    require(are_plain(nodes) or not any(v is None for v in nodes), "a node has no name")
    n = len(nodes)
    sizes = archive.integers("snapshot_size", np.int64, (len(times),), 0, n + 1)
    present = archive.integers("appearance_node", np.int32, (int(sizes.sum()),), 0, n)
    degrees = archive.integers("appearance_degree", np.int64, present.shape, 0, n)
    indices = archive.integers("edge_target", np.int32, (int(degrees.sum()),), 0, n)
    weights = None
    if "edge_weight" in archive:
        weights = archive.array("edge_weight", np.float64, indices.shape)
        with np.errstate(over="ignore"):
            require(weights.all() and np.isfinite(2 * abs(weights).sum()), "a weight is unusable")
    layer_start, indptr = np.append(0, sizes.cumsum()), np.append(0, degrees.cumsum())
    directed = archive.field("directed", bool)

    ascending = _ascends_within(sizes, present) and _ascends_within(degrees, indices)
    require(ascending, "its nodes or edges are out of order")
    source = present.repeat(degrees)
    require((source != indices if directed else source < indices).all(), "an edge is misplaced")
    last_listed = np.full(n, -1, np.int32)
    for layer, (first, end) in enumerate(pairwise(layer_start.tolist())):
        last_listed[present[first:end]] = layer
        listed = last_listed[indices[indptr[first] : indptr[end]]] == layer
        require(listed.all(), "an edge ends at a node that its snapshot does not list")
    return LayerStack(
        nodes,
        times,
        Arrays(layer_start, present, indptr, indices, weights),
        directed,
        _restore_attributes(archive, nodes),
        archive.field("node_key", str, type(None)),
        archive.field("timed", bool),
    )


def _ascends_within(lengths: NDArray, values: NDArray) -> bool:
    keys = pack(np.arange(len(lengths)).repeat(lengths), values)
    return bool((keys[1:] > keys[:-1]).all())


def _store_attributes(stack: LayerStack) -> list[dict[str, Any]]:
    columns: dict[Hashable, dict[int, Any]] = defaultdict(dict)
    if rows := stack.node_attributes:
        for position, node in enumerate(stack.nodes):
            for name, value in rows.get(node, {}).items():
                columns[name][position] = value
    stored, left_out = [], []
    for name, column in columns.items():
        try:
            values = encode_all(list(column.values()))
            stored.append({"name": encode(name), "nodes": list(column), "values": values})
        except UnstorableError:
            left_out.append(name)
    if left_out:
        warnings.warn(
            f"These node attributes are left out of the file: {', '.join(map(repr, left_out))}. "
            f"Only {STORABLE} can be saved.",
            stacklevel=_CALLER_OF_SAVE,
        )
    return stored


def _restore_attributes(archive: Archive, nodes: list[Hashable]) -> NodeAttributes:
    attributes, absent = NodeAttributes(), object()
    attributes.nodes = nodes
    for column in archive.field("node_attributes", list):
        positions, values = np.array(column["nodes"]), decode_all(column["values"])
        fits = positions.dtype.kind == "i" and positions.shape == (len(values),)
        inside = fits and 0 <= positions.min() <= positions.max() < len(nodes)
        require(inside, "a node attribute does not fit its nodes")
        attributes.update(positions, Column(decode(column["name"]), values, absent))
    return attributes
