"""The layers as one weighted graph, from which the tree is grown."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._jit import kernel
from ..._simd import indicator
from ...layers import LayerStack
from ...layers.pairs import offsets
from ...models.choices import Choices
from ...models.observe import counted_ties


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


def find_links(stack: LayerStack, choices: Choices, weighted: bool = True) -> Links:
    """Sum the layers as the fit counted them, and net the two signs."""
    if weighted:
        ties = counted_ties(stack, choices)
        matrix = ties.matrix(ties.by_pair(choices, choices.layer_weights), symmetric=False)
        if stack.signed and len((foes := counted_ties(stack, choices, -1)).sums):
            unit = (foes.median / ties.median) ** choices.weight_power
            matrix -= foes.matrix(foes.damped(choices) * unit, symmetric=False)
    else:
        matrix = stack.summed(weighted=False)
        matrix = matrix if stack.directed else sparse.triu(matrix, format="csr")
    n, size = len(stack.nodes), np.abs(matrix.data).sum() or 1
    source, target = np.arange(n, dtype=np.int32).repeat(np.diff(matrix.indptr)), matrix.indices
    # Single precision forgets the unit in which the weights came.
    weight = (matrix.data * (len(stack.indices) / size)).astype(np.float32).astype(np.float64)
    strength = np.add(*(np.bincount(end, np.abs(weight), n) for end in (source, target)))
    return Links(source, target.astype(np.int32), weight, strength, stack.directed)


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
