"""The data as every model sees them: links between nodes, and each pair's exposure to links.

Every model here has the log-likelihood

    sum over pairs of  links[i, j] * gain[z_i, z_j] - exposure[i, j] * cost[z_i, z_j]

where the exposure is a sum of products, one for each *channel*. There is one channel, or one a
snapshot under turnover. A directed network doubles them: a node sends on channel ``2 t`` and
receives on ``2 t + 1``, so channel ``c`` of one node meets channel ``c ^ 1`` of the other.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._bundles import by_reference


@by_reference
class Network(NamedTuple):
    """Two CSR matrices, nodes by nodes and nodes by channels, as plain arrays."""

    indptr: NDArray[np.uint32]
    neighbours: NDArray[np.uint32]
    weights: NDArray[np.float32]
    """The links with each neighbour, in both directions together."""
    incoming: NDArray[np.float32]
    """The part of `weights` that comes from the neighbour. Empty if undirected."""
    channel_start: NDArray[np.uint32]
    channels: NDArray[np.uint32]
    exposure: NDArray[np.float64]
    strength: NDArray[np.float64]
    """Each node's sum of `weights`."""
    self_exposure: NDArray[np.float64]
    """Each node's exposure to itself, which a sum over its whole block must take back."""
    n_channels: int
    directed: int
    """1 or 0, so that ``c ^ directed`` is the channel that meets ``c``."""

    @property
    def size(self) -> int:
        """About how many entries a sweep reads."""
        return len(self.weights) + len(self.exposure) + len(self.strength)


def build_network(links: sparse.csr_array, exposure: sparse.csr_array, directed: bool) -> Network:
    """Lay out summed `links` (symmetric unless directed) and nodes-by-channels `exposure`."""
    weights, incoming = links.data, links.data[:0]
    if directed:
        # Complex entries carry both directions through one sparse sum.
        links = (links + 1j * links.T).tocsr()
        links.sort_indices()
        weights, incoming = links.data.real + links.data.imag, links.data.imag
        squares = 2 * exposure[:, ::2].multiply(exposure[:, 1::2]).sum(axis=1)
    else:
        squares = row_sums(exposure.indptr, exposure.data**2)
    weights = weights.astype(np.float32)
    return Network(
        links.indptr.astype(np.uint32),
        links.indices.astype(np.uint32),
        weights,
        incoming.astype(np.float32),
        exposure.indptr.astype(np.uint32),
        exposure.indices.astype(np.uint32),
        exposure.data,
        row_sums(links.indptr, weights),
        squares,
        int(exposure.shape[1]),
        int(directed),
    )


def as_matrix(
    values: NDArray[np.floating], columns: NDArray[np.uint32], start: NDArray[np.uint32], width: int
) -> sparse.csr_array:
    """View one of a network's CSR layouts as a matrix."""
    layout = values, columns.view(np.int32), start.view(np.int32)
    return sparse.csr_array(layout, shape=(len(start) - 1, width))


def total_exposure(network: Network) -> tuple[NDArray[np.float64], float]:
    """The exposure on each channel, and the sum over all ordered pairs of distinct nodes."""
    totals = np.bincount(network.channels, network.exposure, network.n_channels).astype(np.float64)
    meetings = (totals * totals[np.arange(len(totals)) ^ network.directed]).sum()
    return totals, meetings - network.self_exposure.sum()


def row_sums(indptr: NDArray[np.integer], values: NDArray[np.floating]) -> NDArray[np.float64]:
    """The sum of each row of a CSR layout."""
    sums = np.zeros(len(indptr) - 1)
    filled = np.flatnonzero(indptr[1:] > indptr[:-1])
    sums[filled] = np.add.reduceat(values, indptr[filled], dtype=np.float64)
    return sums


def pooled_exposure(by_channel: NDArray[np.float64]) -> sparse.csr_array:
    """The exposure matrix of nodes that all use every channel, from its dense form."""
    n, width = by_channel.shape
    layout = np.tile(np.arange(width), n), np.arange(n + 1) * width
    return sparse.csr_array((by_channel.ravel(), *layout), shape=(n, width))
