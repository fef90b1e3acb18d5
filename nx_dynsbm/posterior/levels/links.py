"""The layers as one weighted graph, from which the tree is grown."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._jit import kernel
from ..._simd import indicator
from ...layers import LayerStack
from ...layers.pairs import major_of, merge, minor_of, offsets, pack
from ...models.tails import node_scales


class Links(NamedTuple):
    """The linked pairs, ascending. An undirected pair is listed once."""

    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]
    """Negative between foes. The mean size is that of a pair's number of edges."""
    strength: NDArray[np.float64]
    """The total size of each node's weights."""
    directed: bool

    def sum_inside(self, labels: NDArray[np.integer], values: NDArray, count: int) -> NDArray:
        """Add up the rows of `values`, one for each link, inside each of `count` communities."""
        sums, values = np.zeros((count, values.shape[1])), np.ascontiguousarray(values, np.float32)
        _sum_inside(self.source, self.target, labels.astype(np.int32), values, sums)
        return sums

    def normalised_cut(self, labels: NDArray[np.integer]) -> float:
        """Add up, over communities, the share of each one's strength that leaves it."""
        strength = np.bincount(labels, self.strength)
        inside = self.sum_inside(labels, abs(self.weight)[:, None], len(strength))[:, 0]
        return float(np.sum(1 - 2 * inside[strength > 0] / strength[strength > 0]))

    def adjacency(self) -> sparse.csr_array:
        """Return the sizes of the weights as a symmetric matrix."""
        n = len(self.strength)
        start = offsets(self.source, n).astype(np.int32)
        matrix = sparse.csr_array((np.abs(self.weight), self.target, start), (n, n))
        return matrix + matrix.T


def find_links(stack: LayerStack, chosen: Mapping[str, Any], weighted: bool = True) -> Links:
    """Sum the layers as the fit counted them."""
    layer, source, target, weight = stack.edges()
    worth = np.asarray(chosen["layer_weights"], np.float64)
    if weighted and weight is not None:
        weight = weight / np.asarray(chosen["layer_units"])[layer]
        weight *= np.where(weight > 0, worth[layer], 1)
    else:
        weight = worth[layer] if np.ptp(worth) else None
    keys, weight = merge(pack(source, target), weight)
    if weight is None:
        weight = np.ones(len(keys))
    else:
        keys, weight = keys[weight != 0], weight[weight != 0]
        size = np.abs(weight)
        cap = len(size) and chosen.get("weight_cap", 0) * np.median(size)
        if cap and chosen.get("relative_weights"):
            ends = major_of(keys), minor_of(keys)
            scales = node_scales(*ends, size, len(stack.nodes), stack.directed)
            size = size / scales[0, ends[0]] / scales[1, ends[1]]
        size = size.clip(max=cap or None)
        weight = np.sign(weight) * size ** chosen["weight_power"]
        # Single precision forgets the unit in which the weights came.
        weight = (weight * len(layer) / np.abs(weight).sum()).astype(np.float32).astype(np.float64)
    source, target, n = major_of(keys).astype(np.int32), minor_of(keys), len(stack.nodes)
    strength: NDArray = np.bincount(source, np.abs(weight), n) + np.bincount(
        target, np.abs(weight), n
    )
    return Links(source, target, weight, strength, stack.directed)


@kernel
def _sum_inside(
    source: NDArray, target: NDArray, labels: NDArray, values: NDArray, sums: NDArray
) -> None:
    for column in range(values.shape[1]):
        block, total = 0, 0.0
        for link in range(len(source)):
            # Links come in order of source, so a sum can stay in a register for a while.
            own = labels[np.uint32(source[link])]
            if own != block:
                sums[block, column] += total
                block, total = own, 0.0
            total += values[link, column] * indicator(own == labels[np.uint32(target[link])])
        if total:
            sums[block, column] += total
