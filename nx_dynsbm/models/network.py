"""The data as every model sees them: links between nodes, and each pair's exposure to links.

Every model here has the log-likelihood

    sum over pairs of  links[i, j] * natural[z_i, z_j] - exposure[i, j] * normaliser[z_i, z_j]

where the exposure has low rank: it is a sum of products, one for each *factor*. There is one
factor, or one a snapshot under turnover. Direction doubles them: a node sends on factor ``2 t`` and
receives on ``2 t + 1``, so factor ``c`` of one node meets factor ``c ^ 1`` of the other. The two
sides of a bipartite network send and receive in the same way.

Negative links join *foes*. They are Poisson counts too, at two rates that are fixed beforehand, so
each pair inside a community adds ``foe_exposure[i] * foe_exposure[j] - foe_weights[i, j]``.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._bundles import by_reference


@by_reference
class Network(NamedTuple):
    """CSR matrices, nodes by nodes and nodes by factors, as plain arrays."""

    indptr: NDArray[np.uint32]
    neighbours: NDArray[np.uint32]
    weights: NDArray[np.float32]
    """The links with each neighbour, in both directions together."""
    incoming: NDArray[np.float32]
    """The part of `weights` that comes from the neighbour. Empty if undirected."""
    factor_start: NDArray[np.uint32]
    factors: NDArray[np.uint32]
    exposure: NDArray[np.float64]
    strength: NDArray[np.float64]
    """Each node's sum of `weights`."""
    self_exposure: NDArray[np.float64]
    """Each node's exposure to itself, which a sum over its whole block must take back."""
    total_exposure: NDArray[np.float64]
    """Each node's exposure to all nodes, itself included."""
    n_factors: int
    directed: int
    """1 or 0, so that ``c ^ directed`` is the factor that meets ``c``."""
    signed: int = 0
    """The number of factors of the foes' exposure. Without foes the arrays below are empty."""
    foe_flip: int = 0
    """As `directed`, for those factors."""
    foe_start: NDArray[np.uint32] = np.zeros(0, np.uint32)
    foes: NDArray[np.uint32] = np.zeros(0, np.uint32)
    foe_weights: NDArray[np.float32] = np.zeros(0, np.float32)
    """Symmetric, and in nats."""
    foe_factor: NDArray[np.uint32] = np.zeros(0, np.uint32)
    """The one factor of each node."""
    foe_exposure: NDArray[np.float64] = np.zeros(0)
    sides: NDArray[np.bool_] = np.zeros(0, np.bool_)
    """Each node's side in a bipartite network. Otherwise it is empty."""

    @property
    def size(self) -> int:
        """About how many entries a sweep over all nodes reads."""
        return len(self.weights) + len(self.foes) + len(self.exposure) + len(self.strength)

    @property
    def pairs(self) -> float:
        """The exposure summed over ordered pairs of distinct nodes."""
        return float(self.total_exposure.sum() - self.self_exposure.sum())

    def exposure_matrix(self) -> sparse.csr_array:
        """Nodes by factors."""
        return as_matrix(self.exposure, self.factors, self.factor_start, self.n_factors)

    def tempered(self, dispersion: float) -> Network:
        """The network whose log-likelihood of positive links is this one's over `dispersion`."""
        return self._replace(
            weights=self.weights / np.float32(dispersion),
            incoming=self.incoming / np.float32(dispersion),
            exposure=self.exposure / np.sqrt(dispersion),
            strength=self.strength / dispersion,
            self_exposure=self.self_exposure / dispersion,
            total_exposure=self.total_exposure / dispersion,
        )


def build_network(links: sparse.csr_array, exposure: sparse.csr_array, directed: bool) -> Network:
    """Lay out summed `links` (symmetric unless directed) and nodes-by-factors `exposure`."""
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
    totals = np.bincount(exposure.indices, exposure.data, exposure.shape[1]).astype(np.float64)
    return Network(
        links.indptr.astype(np.uint32),
        links.indices.astype(np.uint32),
        weights,
        incoming.astype(np.float32),
        exposure.indptr.astype(np.uint32),
        exposure.indices.astype(np.uint32),
        exposure.data.astype(np.float64),
        row_sums(links.indptr, weights),
        squares.astype(np.float64),
        exposure @ totals[np.arange(len(totals)) ^ directed],
        int(exposure.shape[1]),
        int(directed),
    )


def with_foes(
    network: Network,
    foes: sparse.csr_array,
    expected: float,
    factor: NDArray[np.integer],
    flip: bool,
) -> Network:
    """Add symmetric negative links, in nats. A pair's exposure to them, through each node's one
    `factor`, is `expected` times what the two nodes' sums of `foes` predict."""
    if not foes.nnz:
        return network
    strength = foes.sum(axis=1)
    volume = np.bincount(factor, strength, (int(factor.max()) | flip) + 1)
    return network._replace(
        signed=len(volume),
        foe_flip=int(flip),
        foe_start=foes.indptr.astype(np.uint32),
        foes=foes.indices.astype(np.uint32),
        foe_weights=foes.data.astype(np.float32),
        foe_factor=factor.astype(np.uint32),
        foe_exposure=strength * np.sqrt(expected / np.where(volume, volume, 1))[factor],
    )


def as_matrix(
    values: NDArray[np.floating], columns: NDArray[np.uint32], start: NDArray[np.uint32], width: int
) -> sparse.csr_array:
    """View one of a network's CSR layouts as a matrix."""
    layout = values, columns.view(np.int32), start.view(np.int32)
    return sparse.csr_array(layout, shape=(len(start) - 1, width))


def row_sums(indptr: NDArray[np.integer], values: NDArray[np.floating]) -> NDArray[np.float64]:
    """The sum of each row of a CSR layout."""
    sums = np.zeros(len(indptr) - 1)
    filled = np.flatnonzero(indptr[1:] > indptr[:-1])
    sums[filled] = np.add.reduceat(values, indptr[filled], dtype=np.float64)
    return sums


def pooled_exposure(by_factor: NDArray[np.float64]) -> sparse.csr_array:
    """The exposure matrix of nodes that all use every factor, from its dense form."""
    n, width = by_factor.shape
    layout = np.arange(n * width) % width, np.arange(n + 1) * width
    return sparse.csr_array((by_factor.ravel(), *layout), shape=(n, width))
