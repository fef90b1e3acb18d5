"""The leading eigenvectors of the degree-regularised adjacency matrix."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel
from ...models.network import Network, row_sums

Block = NDArray[np.float32]
Map = Callable[[Callable[[int], None], Iterable[int]], Iterable[None]]

DENSE_NODES = 128
"""Up to this size a dense solver is the faster one."""

FILTER_STEPS = 24
ROWS_PER_CALL = 25_000


class Spectrum(NamedTuple):
    """Eigenpairs, by falling absolute value. They are accurate only above the noise."""

    values: NDArray[np.float64]
    """In units of the largest eigenvalue that noise alone would give."""
    vectors: Block


def leading_spectrum(network: Network, width: int, signed: bool, parallel_map: Map) -> Spectrum:
    """About `width` eigenpairs, by subspace iteration with a Chebyshev filter.

    The filter stays within [-1, 1] on the bulk of the spectrum and grows outside it as fast as any
    polynomial can. That separates communities from noise in far fewer products than it takes for a
    general solver to converge, and one pass over the edges serves all vectors. Unless
    `signed`, the negative eigenvalues are given up for better positive ones.
    """
    n, strength = len(network.strength), network.strength
    scale = ((strength + strength.mean()) ** -0.5).astype(np.float32)
    entries = network.weights * scale[network.neighbours] * scale.repeat(np.diff(network.indptr))
    edge = _bulk_edge(network, entries)
    entries /= np.float32(edge)
    if n <= DENSE_NODES:
        matrix = np.zeros((n, n), np.float32)
        matrix[np.arange(n).repeat(np.diff(network.indptr)), network.neighbours] = entries
        return _by_size(*np.linalg.eigh(matrix))

    def reflect(current: Block, previous: Block) -> None:
        def rows(first: int) -> None:
            last = min(n, first + ROWS_PER_CALL)
            _reflect(network.indptr, network.neighbours, entries, current, previous, first, last)

        list(parallel_map(rows, range(0, n, ROWS_PER_CALL)))

    current = np.random.default_rng(0).random((n, width), np.float32) - np.float32(0.5)
    previous = np.zeros_like(current)
    # Single precision holds the weaker vectors only while the strongest has not outgrown them.
    largest = max(1.1, 0.7 / edge)
    stride = max(1, int(np.log(300) / np.arccosh(largest)))
    for done in range(1, FILTER_STEPS + 1):
        reflect(current, previous)
        current, previous = previous, current
        if done % stride == 0 or done == FILTER_STEPS:
            whitening = _whitening(current)
            current = current @ whitening
            previous = previous @ whitening
    if not signed:
        # The filter cannot tell the two ends of the bulk apart. M + I removes the lower one.
        np.multiply(current, -2, out=previous)
        reflect(current, previous)
        current = previous @ _whitening(previous)
    previous[:] = 0
    reflect(current, previous)
    values, rotation = _by_size(*np.linalg.eigh(current.T @ previous / 2))
    return Spectrum(values, current @ rotation)


def _bulk_edge(network: Network, entries: Block) -> float:
    """Where the semicircle ends, for a matrix whose entries have this one's variances."""
    variances = row_sums(network.indptr, entries**2)
    noise = max(unexplained(network), 0.1)
    return float(2 * np.sqrt(noise * (variances**2).sum() / variances.sum()))


def unexplained(network: Network) -> float:
    """The share of the squared weights that the strengths do not explain: near 1 if sparse."""
    explained = ((network.strength**2).sum() / network.strength.sum()) ** 2
    return float(1 - explained / np.square(network.weights).sum(dtype=np.float64))


def _whitening(block: Block) -> Block:
    """The matrix that makes the block's columns orthonormal, even if some are nearly dependent."""
    values, vectors = np.linalg.eigh((block.T @ block).astype(np.float64))
    return (vectors / np.sqrt(np.maximum(values, 1e-7 * values[-1]))).astype(np.float32)


def _by_size(values: NDArray[np.floating], vectors: NDArray[np.floating]) -> Spectrum:
    order = np.argsort(-np.abs(values), kind="stable")
    return Spectrum(values[order].astype(np.float64), vectors[:, order].astype(np.float32))


@kernel
def _reflect(
    indptr: NDArray[np.uint32],
    neighbours: NDArray[np.uint32],
    entries: Block,
    current: Block,
    previous: Block,
    first: int,
    last: int,
) -> None:
    """One step of the Chebyshev recurrence on some rows: ``previous = 2 M current - previous``."""
    width = current.shape[1]
    for i in range(first, last):
        row = previous[i]
        for column in range(width):
            row[column] = -row[column]
        for edge in range(indptr[i], indptr[i + 1]):
            entry, other = entries[edge] + entries[edge], current[neighbours[edge]]
            for column in range(width):
                row[column] += entry * other[column]
