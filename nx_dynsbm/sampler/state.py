"""The arrays that one chain keeps. A *block* is a slot that may hold a community."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._bundles import by_reference
from ..models.network import Network, total_exposure
from ..models.variates import Stream

CELL = np.dtype([("links", "f8"), ("pairs", "f8"), ("rate", "f8"), ("kept", "f8")])
"""The links and exposure between two blocks, their rate, and a copy of it to undo a proposal."""

SUMMARY = np.dtype(
    [
        ("top", "i8"),  # one past the last block in use
        ("occupied", "i8"),
        ("links", "f8"),  # these three are the shared cell between communities, if there is one
        ("pairs", "f8"),
        ("rate", "f8"),
    ]
)


@by_reference
class State(NamedTuple):
    """A partition, its sufficient statistics, the parameters, and scratch space.

    When communities share one rate between them, the axes marked "or 1" have length 1 and hold
    the cells inside communities. Their gains and costs are then what they exceed the shared
    cell's by, which is never negative.
    """

    labels: NDArray[np.uint16]
    prior: NDArray[np.void]
    summary: NDArray[np.void]
    stream: Stream
    sizes: NDArray[np.int64]
    shares: NDArray[np.float64]
    """Rows: each block's share, its log, and the cumulative shares."""
    cells: NDArray[np.void]
    """``(blocks, blocks or 1)``; symmetric if the network is undirected."""
    totals: NDArray[np.float64]
    """``(channels, blocks)``: the summed exposure of each block's members."""
    gain: NDArray[np.float64]
    """``(2, blocks or 1, blocks)``: at ``[0, b, a]`` for a link from a to b, at 1 from b to a."""
    cost: NDArray[np.float64]
    """The same for exposure."""
    pressure: NDArray[np.float64]
    """``(channels, blocks)``: what a unit of exposure to everyone costs a member of each block."""
    links_to: NDArray[np.float64]
    """``(2, blocks)``: one node's outgoing and incoming links with each block; zero when idle."""
    nearby: NDArray[np.uint16]
    """The labels of its neighbours."""
    listed: NDArray[np.uint16]
    """The blocks under consideration for that node."""
    is_listed: NDArray[np.uint8]
    score: NDArray[np.float64]
    """Rows: that node's log-odds by block, and its odds in the order of `listed`."""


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
    n, width = len(network.strength), room if prior["full"][0] else 1
    state = State(
        labels=private(n, np.uint16),
        prior=private(1, prior.dtype),
        summary=private(1, SUMMARY),
        stream=private(1, np.uint64),
        sizes=private(room, np.int64),
        shares=private((3, room)),
        cells=private((room, width), CELL),
        totals=private((network.n_channels, room)),
        gain=private((2, width, room)),
        cost=private((2, width, room)),
        pressure=private((network.n_channels, room)),
        links_to=private((2, room)),
        nearby=private(int(np.diff(network.indptr).max()), np.uint16),
        listed=private(room + 1, np.uint16),
        is_listed=private(room, np.uint8),
        score=private((2, room)),
    )
    state.prior[:], state.stream[:], state.summary[0] = prior, stream, (1, 1, 0, 0, 1)
    totals, pairs = total_exposure(network)
    state.sizes[0], state.totals[:, 0] = n, totals
    links = network.weights.sum(dtype=np.float64)
    state.cells["links"][0, 0], state.cells["pairs"][0, 0] = links / 2, pairs / 2
    if not prior["full"][0]:
        state.prior["divide"] = links / pairs if links and pairs > 0 else 1
    return state
