"""How often the ends of a link share neighbours.

A block model links the members of a community at random, so it predicts their triangles. Points
in a space, and friends of friends, close many more. A bipartite network has no triangles, so there
a link's source is stood in for by another of its neighbours, and squares are counted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._jit import kernel
from ...layers import LayerStack
from ...layers.pairs import major_of, merge, minor_of, offsets, pack
from .links import Links

# A word holds one bit for each member of a community whose triangles are counted.
_CENTRES = 64
# The neighbours that may be read for each link, and in all: about what eight sweeps read.
_READS_PER_LINK, _FREE_READS = 16, 200_000
# A stand-in is further from a link's target than its source is, and can share less with it.
_STAND_IN = 0.75


class Closure(NamedTuple):
    """Triangles inside each community, at a sample of its members."""

    observed: NDArray
    expected: NDArray
    """If the links inside fell at random, given each member's number of them."""


def closure_inside(
    stack: LayerStack, labels: NDArray[np.integer], sides: NDArray[np.bool_] | None, step: int = 1
) -> Closure:
    """Count in a few passes over the edges. `sides` are those of a bipartite network.

    Only every `step`-th community is read, and the others have 0 for both counts.
    """
    n, count = len(labels), int(labels.max()) + 1
    u, v = stack.present.repeat(np.diff(stack.indptr)), stack.indices
    if step > 1:
        read = np.zeros(count, np.bool_)
        read[np.flatnonzero(np.bincount(labels))[::step]] = True
        edges = np.flatnonzero(read[labels].take(u))
        u, v = u[edges], v[edges]
    inside = np.flatnonzero(labels.take(u) == labels.take(v))
    u, v = u[inside], v[inside]
    keys, _ = merge(pack(np.minimum(u, v), np.maximum(u, v)), None)
    u, v = major_of(keys), minor_of(keys).astype(np.intp)
    tails, heads = np.concatenate([u, v]), np.concatenate([v, u])
    degree = np.bincount(tails, minlength=n)

    bit = _centres(labels, count)
    near, to_centre = np.zeros(n, np.uint64), np.flatnonzero(bit[heads])
    np.add.at(near, tails[to_centre], bit[heads[to_centre]])
    # A centre of degree k is linked to a given stub with a chance of k over the free stubs.
    square = np.where(bit, degree, 0) ** 2.0
    if sides is None:
        shared, side = near[u] & near[v], labels
        stubs = np.bincount(side, degree)[side[u]] - degree[u] - degree[v]
        squares = np.bincount(side, square)[side[u]] - square[u] - square[v]
    else:
        neighbours = minor_of(np.sort(pack(tails, heads)))
        middle, u = u, _stand_ins(u, offsets(tails, n), neighbours)
        shared, side = near[u] & near[v] & ~bit[middle], 2 * labels.astype(np.intp) + sides
        shared[u == v] = 0
        stubs = np.bincount(side, degree)[side[middle]] - degree[middle]
        squares = (np.bincount(side, square)[side[middle]] - square[middle]) * (u != v)
    expected = (degree[u] - 1) * (degree[v] - 1) * squares / np.maximum(stubs, 1) ** 2
    return Closure(
        np.bincount(labels[u], np.bitwise_count(shared), count),
        np.bincount(labels[u], expected, count),
    )


def common_neighbours(
    links: Links, adjacency: sparse.csr_array, bipartite: bool
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return how many neighbours the ends of each link share, and about how many they could.

    In a dense network only evenly spaced links are read, and the others have 0 for both.
    """
    degree = np.diff(adjacency.indptr)
    reads, budget = degree[links.target].sum(), _READS_PER_LINK * len(links.target) + _FREE_READS
    read = slice(None, None, 1 + int(reads // budget))
    u, v = links.source[read], links.target[read]
    if bipartite:
        u = _stand_ins(u, adjacency.indptr, adjacency.indices)
    shared, marks = np.zeros(len(u), np.float32), np.full(len(degree), -1, np.int32)
    u, v, indices = (np.ascontiguousarray(x, np.int32) for x in (u, v, adjacency.indices))
    _count_shared(u, v, indices, adjacency.indptr.astype(np.int64), marks, shared)
    common, possible = np.zeros((2, len(links.source)), np.float32)
    common[read] = (shared - bipartite) * (u != v)
    possible[read] = (
        np.sqrt((degree[u] - 1.0) * (degree[v] - 1.0)) * (u != v) * (_STAND_IN if bipartite else 1)
    )
    return common, possible


def _centres(labels: NDArray[np.integer], count: int) -> NDArray[np.uint64]:
    """Give evenly spaced members of each community a bit of their own."""
    start, order = offsets(labels, count), np.argsort(labels, kind="stable")
    label = labels[order]
    place, spacing = np.arange(len(labels)) - start[label], 1 + (np.diff(start) - 1) // _CENTRES
    rank, remainder = np.divmod(place, spacing[label])
    bit = np.empty(len(labels), np.uint64)
    bit[order] = (remainder == 0).astype(np.uint64) << rank.astype(np.uint64)
    return bit


def _stand_ins(nodes: NDArray, start: NDArray, neighbours: NDArray) -> NDArray:
    """Pick a neighbour of each of `nodes`, as a fixed but arbitrary function of the network."""
    fraction = np.random.default_rng(0).random(len(nodes))
    return neighbours[start[nodes] + (fraction * np.diff(start)[nodes]).astype(np.intp)]


@kernel
def _count_shared(
    first: NDArray, second: NDArray, indices: NDArray, indptr: NDArray, marks: NDArray, out: NDArray
) -> None:
    for pair in range(len(first)):
        u, v = first[pair], second[pair]
        if pair == 0 or u != first[pair - 1]:
            for entry in range(indptr[u], indptr[u + 1]):
                marks[indices[entry]] = u
        shared = 0
        for entry in range(indptr[v], indptr[v + 1]):
            shared += marks[indices[entry]] == u
        out[pair] = shared
