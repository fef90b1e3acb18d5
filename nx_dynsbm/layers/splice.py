"""Cut the arrays of a stack into layers, and put layers together."""

from collections.abc import Hashable, Sequence

import numpy as np

from .compress import Arrays, Block, compress, from_counts
from .nodes import NodeIds, canonical_order, lookalikes, refuse_lookalikes
from .pairs import pack


def take_layers(arrays: Arrays, layers: np.ndarray) -> Arrays:
    """These layers, in this order."""
    layer_start, present, indptr, indices, weights = arrays
    first, last = layer_start[:-1][layers], layer_start[1:][layers]
    rows, edges = _spans(first, last), _spans(indptr[first], indptr[last])
    degrees = indptr[1:][rows] - indptr[:-1][rows]
    weights = None if weights is None else weights[edges]
    return from_counts([(last - first, present[rows], degrees, indices[edges], weights)])


def drop_unlisted(nodes: list[Hashable], arrays: Arrays) -> tuple[list[Hashable], Arrays]:
    """Keep the nodes that some layer lists."""
    listed = np.zeros(len(nodes), bool)
    listed[arrays.present] = True
    kept = list(map(nodes.__getitem__, listed.nonzero()[0].tolist()))
    return kept, _renumbered(arrays, listed.cumsum(dtype=np.int32) - 1)


def join(
    nodes: Sequence[list[Hashable]], arrays: Sequence[Arrays], directed: bool
) -> tuple[list[Hashable], Arrays]:
    """The nodes and layers of two stacks, the first one's layers first."""
    numbering = NodeIds()
    ids = [numbering.add(part, distinct=True) for part in nodes]
    if twins := lookalikes(numbering.nodes, ids):
        places = ["the first stack" if at < len(nodes[0]) else "the second" for at in twins]
        refuse_lookalikes([numbering.nodes[at] for at in twins], places)
    ordered, rank = canonical_order(numbering.nodes)
    parts = []
    for own, part in zip(ids, arrays, strict=True):
        # Only nodes that tie in the canonical order can change places.
        in_order = (np.diff(rank[own]) > 0).all()
        part = _renumbered(part, rank[own]) if in_order else _resorted(part, rank[own], directed)
        layer_start, present, indptr, indices, weights = part
        parts.append((np.diff(layer_start), present, np.diff(indptr), indices, weights))
    return ordered, from_counts(parts)


def _spans(starts: np.ndarray, stops: np.ndarray) -> np.ndarray | slice:
    if (starts[1:] == stops[:-1]).all():
        return slice(starts[0], stops[-1])
    lengths = stops - starts
    return np.arange(lengths.sum()) + (stops - lengths.cumsum()).repeat(lengths)


def _renumbered(arrays: Arrays, number: np.ndarray) -> Arrays:
    return arrays._replace(present=number[arrays.present], indices=number[arrays.indices])


def _resorted(arrays: Arrays, number: np.ndarray, directed: bool) -> Arrays:
    layer_start, present, indptr, indices, weights = arrays
    sizes = np.diff(layer_start)
    layer = np.arange(len(sizes)).repeat(sizes)
    source = np.arange(len(present)).repeat(np.diff(indptr))
    target = pack(layer, present).searchsorted(pack(layer[source], indices))
    return compress([Block(sizes, number[present], source, target, weights)], directed, True)
