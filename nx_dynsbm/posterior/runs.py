"""The draws as runs of one label, so that a summary costs what changed between draws."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._jit import inlined, kernel
from .._memory import require_memory
from .._simd import WORD, list_bits

_BYTES_PER_RUN = 12


class Runs(NamedTuple):
    """Each stretch of draws that a unit spends in one slot, indexed by draw and by unit.

    Draws are numbered through all chains, and every unit starts a run where a chain starts.
    """

    draw_start: NDArray[np.int64]
    """Offsets into `mover` and `destination` of the runs that start at each draw."""
    mover: NDArray[np.int32]
    destination: NDArray[np.int16]
    unit_start: NDArray[np.int64]
    """Offsets into `first_draw` and `slot` of each unit's runs, which are in order."""
    first_draw: NDArray[np.int32]
    slot: NDArray[np.int16]


def flatten(labels: NDArray[np.int16]) -> NDArray[np.int16]:
    """Put the chains end to end: ``(chains * draws, units)``."""
    chains, draws, units = labels.shape
    return labels.reshape(chains * draws, units)


def indicators(draws: NDArray[np.int16], slots: int) -> sparse.csr_array:
    """Mark each unit's slots in a matrix with a column for each slot of each draw."""
    count, units = draws.shape
    columns = (draws.T + np.arange(count) * slots).ravel()
    return sparse.csr_array(
        (np.ones(draws.size, np.bool_), columns, np.arange(units + 1) * count),
        (units, count * slots),
    )


def find_runs(labels: NDArray[np.int16]) -> Runs:
    """Encode labels of shape ``(chains, draws, units)``."""
    chains, draws, units = labels.shape
    labels = np.ascontiguousarray(labels)
    total = _count_moves(labels) + chains * units
    require_memory(_BYTES_PER_RUN * total, "The summary of these draws", "Ask for fewer draws.")

    draw_start = np.zeros(chains * draws + 1, np.int64)
    mover, destination = np.empty(total, np.int32), np.empty(total, np.int16)
    _list_moves(labels, draw_start, mover.view(np.uint32), destination)

    # scipy widens every index to the type of the offsets.
    offsets = draw_start.astype(np.int32 if total < 2**31 else np.int64)
    by_unit = sparse.csr_array((destination, mover, offsets), (chains * draws, units)).tocsc()
    return Runs(
        draw_start,
        mover,
        destination,
        by_unit.indptr.astype(np.int64),
        by_unit.indices.astype(np.int32, copy=False),
        by_unit.data,
    )


@kernel
def _count_moves(labels: NDArray) -> int:
    (chains, draws, units), moves = labels.shape, 0
    for chain in range(chains):
        for draw in range(1, draws):
            for unit in range(units):
                moves += labels[chain, draw, unit] != labels[chain, draw - 1, unit]
    return moves


@kernel
def _list_moves(labels: NDArray, draw_start: NDArray, mover: NDArray, destination: NDArray) -> None:
    (chains, draws, _), end = labels.shape, np.uint64(0)
    for chain in range(chains):
        for draw in range(draws):
            start, end = end, list_movers(labels[chain], draw, mover, end)
            for run in range(start, end):
                destination[run] = labels[chain, draw, mover[run]]
            draw_start[chain * draws + draw + 1] = end


@inlined
def list_movers(draws: NDArray, draw: int, movers: NDArray, count: np.uint64) -> np.uint64:
    """After `count` entries, list the units that start a run at this draw. Return the new count."""
    now, before, units = draws[draw], draws[max(draw - 1, 0)], np.uint64(draws.shape[1])
    for first in range(np.uint64(0), units, WORD):
        word = np.uint64(0)
        for bit in range(min(units - first, WORD)):
            word |= np.uint64((now[first + bit] != before[first + bit]) | (draw == 0)) << bit
        count = list_bits(word, first, movers, count)
    return count
