"""Match each draw's slots, one to one, to the communities of a reference partition."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._jit import kernel, step
from .runs import Runs, flatten, indicators

UNMATCHED = -1


class Alignment(NamedTuple):
    """The greedy matching of every draw: the largest overlap first, then the largest left."""

    community: NDArray[np.int16]
    """The community of each slot, or `UNMATCHED`, ``(draws, slots)``."""
    host: NDArray[np.int16]
    """The slot of each community, ``(draws, communities)``. For a community without a match it
    is the slot that holds most of its members."""


class _Overlaps(NamedTuple):
    """The contingency table of the current draw. A cell is ``slot << 16 | community``."""

    table: NDArray[np.int32]
    """One more than the overlap for the cells in `listed`, and zero for the others."""
    listed: NDArray[np.int32]
    open_cells: NDArray[np.int64]
    """The cells whose slot and community are both still free, as ``overlap << 32 | ~cell``, so
    that they order by overlap and ties go to the lowest cell."""
    best_of_slot: NDArray[np.int64]
    best_of_community: NDArray[np.int64]
    slot_of_unit: NDArray[np.int16]


_LOW = 2**32 - 1
_TAKEN = 2**63 - 1


def align(runs: Runs, reference: NDArray[np.int32], slots: int) -> Alignment:
    """Match every draw to `reference`, whose labels leave no gaps."""
    draws, units = len(runs.draw_start) - 1, len(reference)
    communities = int(reference.max(initial=-1)) + 1
    most_cells = min(2 * units, slots * communities)
    overlaps = _Overlaps(
        np.zeros((slots, communities), np.int32),
        np.empty(most_cells, np.int32),
        np.empty(most_cells, np.int64),
        np.empty(slots, np.int64),
        np.empty(communities, np.int64),
        np.empty(units, np.int16),
    )
    alignment = Alignment(
        np.full((draws, slots), UNMATCHED, np.int16), np.zeros((draws, communities), np.int16)
    )
    _align(runs, reference, overlaps, alignment)
    return alignment


def fusions(alignment: Alignment) -> sparse.csr_array:
    """Return the share of draws in which each two communities have one host."""
    hosts = indicators(alignment.host, alignment.community.shape[1]).astype(np.float64)
    return hosts @ hosts.T / len(alignment.host)


def relabel(labels: NDArray[np.int16], alignment: Alignment) -> NDArray[np.signedinteger]:
    """Give matched slots their community's number, and the other filled slots the next ones."""
    communities = alignment.host.shape[1]
    narrow = communities + alignment.community.shape[1] <= 2**15
    out = np.empty(labels.shape, np.int16 if narrow else np.int32)
    for draw, match, row in zip(flatten(labels), alignment.community, flatten(out), strict=True):
        extra = match == UNMATCHED
        if extra.any():
            extra &= np.bincount(draw, minlength=len(match)) > 0
        row[:] = np.where(extra, communities - 1 + extra.cumsum(), match)[draw]
    return out


@kernel
def _align(runs: Runs, reference: NDArray, overlaps: _Overlaps, alignment: Alignment) -> None:
    table, listed = overlaps.table, overlaps.listed
    n_listed = 0
    for draw in range(len(runs.draw_start) - 1):
        for run in range(runs.draw_start[draw], runs.draw_start[draw + 1]):
            unit, slot = runs.mover[run], runs.destination[run]
            community = reference[unit]
            if draw > 0:
                table[overlaps.slot_of_unit[unit], community] -= 1
            overlaps.slot_of_unit[unit] = slot
            if table[slot, community] == 0:
                table[slot, community] = 1
                listed[n_listed] = slot << 16 | community
                n_listed += 1
            table[slot, community] += 1

        n_filled = 0
        for index in range(n_listed):
            cell = listed[index]
            overlap = table[cell >> 16, cell & 0xFFFF] - 1
            if overlap == 0:
                table[cell >> 16, cell & 0xFFFF] = 0
            else:
                listed[n_filled] = cell
                overlaps.open_cells[n_filled] = overlap << 32 | (_LOW - cell)
                n_filled += 1
        n_listed = n_filled
        _match(overlaps, n_filled, alignment, draw)


@step
def _match(overlaps: _Overlaps, n_open: int, alignment: Alignment, draw: int) -> None:
    """Take, round after round, the cells that lead both their row and their column.

    That gives the greedy matching without a sort.
    """
    cells, of_slot, of_community = (
        overlaps.open_cells,
        overlaps.best_of_slot,
        overlaps.best_of_community,
    )
    for slot in range(len(of_slot)):
        of_slot[slot] = 0
    for community in range(len(of_community)):
        of_community[community] = 0
    first_round = True
    while n_open > 0:
        for index in range(n_open):
            key = cells[index]
            slot, community = ~key >> 16 & 0xFFFF, ~key & 0xFFFF
            if key > of_slot[slot]:
                of_slot[slot] = key
            if key > of_community[community]:
                of_community[community] = key
                if first_round:
                    alignment.host[draw, community] = slot
        for index in range(n_open):
            key = cells[index]
            slot, community = ~key >> 16 & 0xFFFF, ~key & 0xFFFF
            if key == of_slot[slot] and key == of_community[community]:
                of_slot[slot] = of_community[community] = _TAKEN
                alignment.community[draw, slot] = community
                alignment.host[draw, community] = slot
        n_left = 0
        for index in range(n_open):
            key = cells[index]
            slot, community = ~key >> 16 & 0xFFFF, ~key & 0xFFFF
            if of_slot[slot] != _TAKEN and of_community[community] != _TAKEN:
                of_slot[slot] = of_community[community] = 0
                cells[n_left] = key
                n_left += 1
        n_open = n_left
        first_round = False
