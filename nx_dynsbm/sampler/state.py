"""The arrays that one chain keeps. A *block* is a slot that may hold a community."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._bundles import by_reference
from ..models.network import Network
from ..models.variates import Stream

Labels = NDArray[np.integer]

KNOWN = 100.0
"""A rate that is known beforehand starts with the evidence of so many whole networks."""

BLOCK_PAIR = np.dtype([("links", "f8"), ("exposure", "f8"), ("rate", "f8"), ("kept", "f8")])
"""The links and exposure between two blocks, their rate, and a copy of it to undo a proposal."""

SUMMARY = np.dtype(
    [
        ("top", "i8"),  # one past the last block in use
        ("occupied", "i8"),
        ("links", "f8"),  # these three describe all pairs between communities together
        ("exposure", "f8"),
        ("rate", "f8"),
        ("signs", "f8"),  # the log-likelihood of the negative links, less that with one community
        ("typical_field", "f8"),  # in a block drawn by share, for a unit of total exposure
    ]
)


@by_reference
class State(NamedTuple):
    """A partition, its sufficient statistics, the parameters, and scratch space.

    When communities share one rate between them, the axes marked "or 1" have length 1 and hold
    the pairs inside communities. Their parameters are then differences from the shared rate's.
    """

    labels: NDArray[np.uint16]
    fixed: NDArray[np.bool_]
    """The nodes that no move may part from, or join to, other fixed ones."""
    prior: NDArray[np.void]
    summary: NDArray[np.void]
    stream: Stream
    sizes: NDArray[np.int64]
    shares: NDArray[np.float64]
    """Rows: each block's share, its log, and the cumulative shares."""
    blocks: NDArray[np.void]
    """``(blocks, blocks or 1)``; symmetric if the network is undirected."""
    totals: NDArray[np.float64]
    """``(factors, blocks)``: the summed exposure of each block's members."""
    foe_totals: NDArray[np.float64]
    """The same for the exposure to foes."""
    natural: NDArray[np.float64]
    """``(2, blocks or 1, blocks)``: at ``[0, b, a]`` for a link from a to b, at 1 from b to a."""
    normaliser: NDArray[np.float64]
    """The same for exposure."""
    field: NDArray[np.float64]
    """``(factors, blocks)``: the external field, what a unit of exposure to everyone costs."""
    links_to: NDArray[np.float64]
    """``(3, blocks)``: a node's outgoing, incoming and negative links by block; zero when idle."""
    listed: NDArray[np.uint16]
    """The blocks under consideration for that node."""
    is_listed: NDArray[np.uint8]
    score: NDArray[np.float64]
    """Rows: that node's log-odds by block under a matrix of rates, and its odds."""


def private(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros that share no cache line with another array.

    numpy hands out small arrays side by side. Two chains that write to neighbours would take the
    line from each other at every write, and run slower than on one core.
    """
    size = math.prod(shape) if isinstance(shape, tuple) else shape
    margin = 128 // np.dtype(dtype).itemsize + 1
    return np.zeros(size + 2 * margin, dtype)[margin:-margin].reshape(shape)


def one_community(network: Network, prior: NDArray[np.void], stream: Stream, room: int) -> State:
    """The state with every node in block 0, and `room` blocks in all."""
    n, matrix = len(network.strength), prior["matrix"][0]
    width = room if matrix else 1
    state = State(
        labels=private(n, np.uint16),
        fixed=np.zeros(n, np.bool_),
        prior=private(1, prior.dtype),
        summary=private(1, SUMMARY),
        stream=private(1, np.uint64),
        sizes=private(room, np.int64),
        shares=private((3, room)),
        blocks=private((room, width), BLOCK_PAIR),
        totals=private((network.n_factors, room)),
        foe_totals=private((network.signed, room)),
        natural=private((2, width, room)),
        normaliser=private((2, width, room)),
        field=private((network.n_factors, room)),
        links_to=private((3, room)),
        listed=private(room + 1, np.uint16),
        is_listed=private(room, np.uint8),
        score=private((2, room)),
    )
    state.prior[:], state.stream[:], state.summary[0] = prior, stream, (1, 1, 0, 0, 1, 0, 0)
    state.sizes[0] = n
    state.totals[:, 0] = np.bincount(network.factors, network.exposure, network.n_factors)
    state.foe_totals[:, 0] = np.bincount(network.foe_factor, network.foe_exposure, network.signed)
    links, pairs = network.strength.sum(), network.pairs
    state.blocks[0, 0] = links / 2, pairs / 2, 0, 0
    if not matrix:
        state.prior["overall_rate"] = links / pairs if links and pairs > 0 else 1
        known = state.prior["known_between"][0]
        state.summary["exposure"] = exposure = KNOWN * pairs * (known > 0)
        state.summary["links"] = known * exposure
    return state


def compact(labels: Labels, sizes: NDArray[np.int64] | None = None) -> NDArray[np.uint32]:
    """Renumber labels from 0 without gaps, in the same order. Their `sizes` may be known."""
    sizes = np.bincount(labels) if sizes is None else sizes
    return (np.cumsum(sizes > 0) - 1).astype(np.uint32).take(labels)
