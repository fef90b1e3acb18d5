"""Match each draw's slots, one to one, to the communities of a reference partition."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._jit import inlined, kernel, wide
from ..sampler.workers import Map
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
_TAKEN = -1


def align(
    runs: Runs, reference: NDArray[np.int32], slots: int, chains: int, parallel_map: Map
) -> Alignment:
    """Match every draw to `reference`, whose labels leave no gaps."""
    draws, units = len(runs.draw_start) - 1, len(reference)
    communities = int(reference.max(initial=-1)) + 1
    most_cells = min(2 * units, slots * communities) + 1
    alignment = Alignment(
        np.full((draws, slots), UNMATCHED, np.int16), np.zeros((draws, communities), np.int16)
    )

    def align_chain(chain: int) -> None:
        overlaps = _Overlaps(
            np.zeros((slots, communities), np.int32),
            np.empty(most_cells, np.int32),
            np.empty(most_cells, np.int64),
            np.empty(slots, np.int64),
            np.zeros(communities, np.int64),
            np.zeros(units, np.int16),
        )
        first, end = (each * draws // chains for each in (chain, chain + 1))
        _align(runs, reference, overlaps, alignment, first, end)

    list(parallel_map(align_chain, range(chains)))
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
def _align(
    runs: Runs, reference: NDArray, overlaps: _Overlaps, alignment: Alignment, first: int, end: int
) -> None:
    """Which way a test goes here cannot be predicted, so lists are written to either way."""
    table, listed, n_listed = overlaps.table, overlaps.listed, np.uint64(0)
    for draw in range(first, end):
        for run in range(np.uint64(runs.draw_start[draw]), np.uint64(runs.draw_start[draw + 1])):
            unit, slot = np.uint32(runs.mover[run]), np.uint16(runs.destination[run])
            community = np.uint32(reference[unit])
            table[np.uint16(overlaps.slot_of_unit[unit]), community] -= draw > first
            overlaps.slot_of_unit[unit], listed[n_listed] = slot, wide(slot) << 16 | wide(community)
            new = table[slot, community] == 0
            table[slot, community] += 1 + new
            n_listed += np.uint64(new)

        n_filled = np.uint64(0)
        for index in range(n_listed):
            cell = wide(listed[index])
            row, column = _ends(_LOW - cell)
            overlap = table[row, column] - 1
            table[row, column] = overlap + (overlap > 0)
            listed[n_filled], overlaps.open_cells[n_filled] = cell, overlap << 32 | (_LOW - cell)
            n_filled += np.uint64(overlap > 0)
        n_listed = n_filled
        _match(overlaps, n_filled, alignment, draw)


@inlined
def _ends(key: int) -> tuple[np.uint64, np.uint64]:
    """The slot and the community of an open cell."""
    return np.uint64(~key >> 16 & 0xFFFF), np.uint64(~key & 0xFFFF)


@inlined
def _match(overlaps: _Overlaps, n_open: np.uint64, alignment: Alignment, draw: int) -> None:
    """Take, round after round, the cells that lead both their row and their column.

    That gives the greedy matching without a sort.
    """
    cells, of_slot, of_community = (
        overlaps.open_cells,
        overlaps.best_of_slot,
        overlaps.best_of_community,
    )
    first_round = True
    while n_open:
        for each in range(len(of_slot)):
            of_slot[each] = 0
        for index in range(n_open):
            slot, community = _ends(cells[index])
            of_slot[slot] = max(of_slot[slot], cells[index])
            of_community[community] = max(of_community[community], cells[index])
        for each in range(len(of_community)):
            slot, leads = _ends(of_community[each])[0], of_community[each] > 0
            taken = leads and of_slot[slot] == of_community[each]
            if taken:
                alignment.community[draw, slot], of_slot[slot] = each, _TAKEN
            if taken or first_round:
                alignment.host[draw, each] = slot
            of_community[each] = _TAKEN * taken
        n_left = np.uint64(0)
        for index in range(n_open):
            slot, community = _ends(cells[index])
            cells[n_left] = cells[index]
            n_left += np.uint64((of_slot[slot] | of_community[community]) >= 0)
        for each in range(len(of_community)):
            of_community[each] = 0
        n_open, first_round = n_left, False
