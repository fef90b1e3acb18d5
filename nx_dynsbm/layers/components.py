"""The connected components of the summed graph, and its two sides if it is bipartite."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, kernel
from .stack import LayerStack


class Components(NamedTuple):
    """Direction and sign are ignored."""

    labels: NDArray[np.int64]
    """The component of each node. They are numbered in the order of their first nodes."""
    sides: NDArray[np.bool_] | None
    """Whether each node is on the smaller side of its component, if no cycle is odd."""


def find_components(stack: LayerStack) -> Components:
    """Read both from the double cover, in which an edge joins opposite copies of its ends."""
    n = len(stack.nodes)
    roots = np.arange(2 * n, dtype=np.int32)
    _join(stack.present, stack.indptr, stack.indices, roots)
    even, odd = roots[::2], roots[1::2]
    first = np.minimum(even, odd) // 2
    labels = (np.cumsum(first == np.arange(n)) - 1)[first]
    if (even == odd).any():
        return Components(labels, None)
    sides = even > odd
    return Components(labels, sides ^ (np.bincount(labels, sides - 0.5) > 0)[labels])


@kernel
def _join(present: NDArray, indptr: NDArray, indices: NDArray, roots: NDArray) -> None:
    """Union-find. Each copy ends with the lowest copy that it is connected to."""
    for row in range(len(present)):
        for edge in range(indptr[row], indptr[row + 1]):
            for copy in range(2):
                one = _root(roots, 2 * present[row] + copy)
                other = _root(roots, 2 * indices[edge] + 1 - copy)
                if one == other:  # Then so are the opposite copies.
                    break
                roots[max(one, other)] = min(one, other)
    for copy in range(len(roots)):
        roots[copy] = roots[roots[copy]]


@inlined
def _root(roots: NDArray, copy: int) -> int:
    while roots[copy] != copy:
        roots[copy] = roots[roots[copy]]
        copy = roots[copy]
    return copy
