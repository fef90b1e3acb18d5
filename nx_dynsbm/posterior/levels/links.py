"""The layers as one weighted graph, from which the tree is grown."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._jit import kernel
from ..._simd import indicator
from ...layers import LayerStack
from ...models.choices import Choices
from ...models.observe import counted_ties


class Contraction(NamedTuple):
    """Sums over the links within and between communities, a column for each quantity."""

    inside: NDArray[np.float64]
    pairs: NDArray[np.int64]
    """``(pairs, 2)``: linked communities. They may be listed both ways, with a part for each."""
    across: NDArray[np.float64]


class Links(NamedTuple):
    """The linked pairs, ascending. An undirected pair is listed once."""

    start: NDArray[np.int32]
    """Where each node's links as a source begin."""
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]
    """Negative between foes. The mean size is that of a pair's number of edges."""
    strength: NDArray[np.float64]
    """The total size of each node's weights."""
    directed: bool

    def contract(self, labels: NDArray[np.integer], rows: NDArray) -> Contraction:
        """Add up `rows`, one for each link, by the communities of the two ends."""
        count, rows = int(labels.max()) + 1, np.ascontiguousarray(rows, np.float32)
        most = count + min(len(rows), count**2)
        pairs, sums = np.empty((most, 2), np.int64), np.zeros((most, rows.shape[1]))
        labels = labels.astype(np.uint32)
        members = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
        layout = self.start.view(np.uint32), self.target.view(np.uint32), rows
        end = _contract(*layout, labels, members, np.zeros(count, np.uint64), pairs, sums)
        return Contraction(sums[:count], pairs[count:end], sums[count:end])

    def normalised_cut(self, labels: NDArray[np.integer]) -> float:
        """Add up, over communities, the share of each one's strength that leaves it."""
        strength = np.bincount(labels, self.strength)
        inside = self.contract(labels, abs(self.weight)[:, None]).inside[:, 0]
        return float(np.sum(1 - 2 * inside[strength > 0] / strength[strength > 0]))

    def adjacency(self) -> sparse.csr_array:
        """Return the sizes of the weights as a symmetric matrix."""
        n = len(self.strength)
        matrix = sparse.csr_array((np.abs(self.weight), self.target, self.start), (n, n))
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
    start = matrix.indptr.astype(np.int32)
    return Links(start, source, target.astype(np.int32), weight, strength, stack.directed)


@kernel
def _contract(
    start: NDArray,
    target: NDArray,
    rows: NDArray,
    labels: NDArray,
    members: NDArray,
    row_of: NDArray,
    pairs: NDArray,
    sums: NDArray,
) -> np.uint64:
    """Give a row of `sums` to each community, and then to each pair. Return their number."""
    own, first, end = np.uint64(len(row_of)), np.uint64(0), np.uint64(len(row_of))
    for node in members:
        if labels[node] != own:
            own, first = np.uint64(labels[node]), end
            row_of[own] = own
        for link in range(start[node], start[node + 1]):
            other, column = labels[target[link]], np.uint64(0)
            if indicator(other != own) & indicator(row_of[other] < first):
                pairs[end, 0], pairs[end, 1], row_of[other] = own, other, end
                end += np.uint64(1)
            row = row_of[other]
            while column < np.uint64(rows.shape[1]):  # A range would be vectorised, at a loss.
                sums[row, column] += rows[link, column]
                column += np.uint64(1)
    return end
