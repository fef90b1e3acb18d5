"""The leading eigenvectors of the degree-regularised adjacency matrix."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel
from ..._simd import LANES, add_row
from ...models.network import Network, row_sums
from ..workers import Map
from .operator import Block, bethe, regularise

DENSE_NODES = 128
"""Up to this size a dense solver is the faster one."""

FILTER_STEPS = 24
MAX_GROWTH, ENOUGH_GROWTH = 1000, 8
ENTRIES_PER_CALL, THREADED_ENTRIES, ROWS_IN_CACHE = 2_000_000, 300_000, 2048


class Spectrum(NamedTuple):
    """Eigenpairs, by falling absolute value. They are accurate only above the noise."""

    values: NDArray[np.float64]
    """In units of the largest eigenvalue that noise alone would give."""
    vectors: Block


def leading_spectrum(
    network: Network, width: int, signed: bool, parallel_map: Map, wanted: int | None = None
) -> Spectrum:
    """At least `width` eigenpairs, by subspace iteration on non-backtracking walks.

    Where all degrees are equal, the recurrence is Chebyshev's: it stays bounded on the bulk of the
    spectrum and grows outside it as fast as any polynomial can. That separates communities from
    noise in far fewer products than a general solver takes to converge, and one pass over the edges
    serves many vectors. Taking out each node's own reaction keeps the best-connected nodes of a
    sparse network from posing as communities (Saade, Krzakala and Zdeborova 2014).

    Unless `signed`, the negative eigenvalues are given up for better positive ones. The filter
    stops early once `wanted` vectors have outgrown the noise.
    """
    n = len(network.strength)
    entries, reaction, noise = regularise(network)
    coupling, diagonal = bethe(network, entries, noise, signed)
    if n <= DENSE_NODES:
        matrix = np.diag(-diagonal)
        matrix[np.arange(n).repeat(np.diff(network.indptr)), network.neighbours] = coupling
        return _by_size(*np.linalg.eigh(matrix / 2))

    panels, parts = -(-width // LANES), 2 + len(entries) // ENTRIES_PER_CALL
    spans = list(pairwise(np.linspace(0, n, parts + 1).astype(int).tolist()))
    each = parallel_map if len(entries) * panels > THREADED_ENTRIES else map

    def reflect(current: Block, previous: Block, entries: Block, reaction: Block) -> None:
        def rows(job: tuple[int, tuple[int, int]]) -> None:
            panel, span = job
            reflect_rows(
                network.indptr,
                network.neighbours,
                entries,
                reaction,
                current[panel],
                previous[panel],
                *span,
            )

        list(each(rows, product(range(panels), spans)))

    def gram(left: Block, right: Block) -> NDArray[np.float64]:
        def rows(span: tuple[int, int]) -> Block:
            return left[:, None, slice(*span)].swapaxes(2, 3) @ right[:, slice(*span)]

        blocks = np.array(list(each(rows, spans)), np.float64).sum(axis=0)
        return blocks.swapaxes(1, 2).reshape(panels * LANES, -1)

    def rotate(rotation: NDArray[np.floating], *blocks: Block) -> None:
        def rows(span: tuple[int, int]) -> None:
            for first, block in product(range(*span, ROWS_IN_CACHE), blocks):
                part = block[:, first : min(first + ROWS_IN_CACHE, span[1])]
                turned = _side_by_side(part) @ rotation.astype(np.float32)
                part[:] = turned.reshape(-1, panels, LANES).swapaxes(0, 1)

        list(each(rows, spans))

    current, previous = _aligned_zeros(panels, n), _aligned_zeros(panels, n)
    signs = np.frombuffer(np.random.default_rng(0).bytes(current.size), np.int8)
    np.multiply(signs.reshape(current.shape), np.float32(1 / (74 * n**0.5)), out=current)
    # Each eigenvalue of a bipartite graph has a negative twin. Vectors on one side stand for both.
    current[:, np.flatnonzero(network.sides)] = 0
    # Single precision holds the weaker vectors only until the strongest has outgrown them by about
    # MAX_GROWTH. No eigenvalue is above the largest row sum; later rounds go by the growth seen.
    rate, done, outgrown = np.arccosh(max(row_sums(network.indptr, entries).max() / 2, 1.1)), 0, 1.0
    while done < FILTER_STEPS and outgrown < ENOUGH_GROWTH:
        steps = int(np.clip(np.log(MAX_GROWTH) / rate, 1, min(8, FILTER_STEPS - done)))
        for _ in range(steps):
            reflect(current, previous, entries, reaction)
            current, previous = previous, current
        whitening, growth = _whitening(gram(current, current))
        rotate(whitening, current, previous)
        done += steps
        outgrown *= max(growth[-wanted], 1) if wanted and done > steps else 1
        rate = max(np.log(growth[-1]) / steps, 0.1) if growth[-1] > 10 and done > steps else rate
    if not signed:
        # The filter cannot tell the two ends of the bulk apart. At the lower one the signs
        # alternate, so the sum of three steps in the ratio 1 : 2 : 1 removes it.
        reflect(current, previous, entries, reaction - 1)
        current *= 2
        previous += current
        current, previous = previous, current
    previous[:] = current
    reflect(current, previous, coupling, diagonal)
    whitening, _ = _whitening(gram(current, current))
    values, turn = _by_size(*np.linalg.eigh(whitening.T @ gram(current, previous) @ whitening / 2))
    del previous
    rotate(whitening @ turn, current)
    return Spectrum(values, _side_by_side(current))


def _aligned_zeros(panels: int, n: int) -> Block:
    """Vectors in panels, laid out so that a node's row of one panel is one cache line."""
    space = np.zeros((panels * n + 1) * LANES, np.float32)
    skip = -space.ctypes.data // space.itemsize % LANES
    return space[skip : skip + panels * n * LANES].reshape(panels, n, LANES)


def _side_by_side(panels: Block) -> Block:
    return panels.swapaxes(0, 1).reshape(panels.shape[1], -1)


def _whitening(gram: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The matrix that makes vectors orthonormal, even nearly dependent ones, and their lengths."""
    squares, axes = np.linalg.eigh(gram)
    lengths = np.sqrt(np.maximum(squares, 1e-7 * squares[-1]))
    return axes / lengths, lengths


def _by_size(values: NDArray[np.floating], vectors: NDArray[np.floating]) -> Spectrum:
    order = np.argsort(-np.abs(values), kind="stable")
    return Spectrum(values[order].astype(np.float64), vectors[:, order].astype(np.float32))


@kernel
def reflect_rows(
    indptr: NDArray[np.uint32],
    neighbours: NDArray[np.uint32],
    entries: Block,
    reaction: Block,
    current: Block,
    previous: Block,
    first: int,
    last: int,
) -> None:
    """On some rows, ``previous = entries @ current - reaction * previous``."""
    for i in range(first, last):
        add_row(previous, i, previous, i, -1.0 - reaction[i])
        for edge in range(indptr[i], indptr[i + 1]):
            add_row(previous, i, current, neighbours[edge], entries[edge])
