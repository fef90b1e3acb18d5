"""Count how often each unit lands in each community of the reference."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, kernel, wide
from ..sampler.workers import Map
from .alignment import UNMATCHED, Alignment
from .runs import Runs

# A unit is disputed if both halves of one chain give it a community this much more often than
# either half of another chain does. Chance alone seldom keeps all four halves that far apart,
# even for a unit that moves only once in twenty draws. The extremes of more chains lie further
# apart by chance, so the gap widens as their number doubles.
_GAP_OF_TWO_CHAINS = 0.4
_GAP_PER_DOUBLING = 0.1
_WIDEST_GAP = 0.8


class Votes(NamedTuple):
    """What the aligned draws say of each unit. Every field has shape ``(units,)``."""

    favourite: NDArray[np.int32]
    """The community with most draws. The unit's own wins a tie."""
    most: NDArray[np.int32]
    """The number of draws in the favourite."""
    own: NDArray[np.int32]
    """The number of draws in its own community."""
    unmatched: NDArray[np.int32]
    """The number of draws in a slot that matches no community."""
    disputed: NDArray[np.bool_]
    """Whether chains hold it in different places."""
    confirmed: NDArray[np.int32]
    """The draws of each half of the pool in the community that the other half favours."""


class _Ballot(NamedTuple):
    """Scratch space for one unit at a time. Index `UNMATCHED` is a spare last community."""

    community: NDArray[np.int16]
    until: NDArray[np.int32]
    """The next draw at which a slot's match changes or a half ends, ``(draws, slots)``."""
    half_of_draw: NDArray[np.int64]
    half_size: NDArray[np.int64]
    by_half: NDArray[np.int32]
    total: NDArray[np.int32]
    named: NDArray[np.int16]
    """The communities with any vote."""


def count_votes(
    runs: Runs, alignment: Alignment, reference: NDArray[np.int32], chains: int, parallel_map: Map
) -> Votes:
    """Tally the draws, aligned to `reference`. A lone chain is compared with itself."""
    units = len(reference)
    votes = Votes(
        reference.copy(),
        np.zeros(units, np.int32),
        np.zeros(units, np.int32),
        np.zeros(units, np.int32),
        np.zeros(units, np.bool_),
        np.zeros(units, np.int32),
    )
    chains = max(chains, 2)
    gap = min(_GAP_OF_TWO_CHAINS + _GAP_PER_DOUBLING * math.log2(chains / 2), _WIDEST_GAP)
    blank = _blank_ballot(alignment, chains)

    def count_share(share: int) -> None:
        ballot = blank._replace(
            by_half=blank.by_half.copy(), total=blank.total.copy(), named=blank.named.copy()
        )
        first, end = (each * units // chains for each in (share, share + 1))
        _count_votes(runs, ballot, reference, gap, votes, first, end)

    list(parallel_map(count_share, range(chains)))
    return votes


def vote_table(runs: Runs, alignment: Alignment) -> NDArray[np.float64]:
    """Return the draws of each unit in each community, with the unmatched in a last column."""
    table = np.zeros((len(runs.unit_start) - 1, alignment.host.shape[1] + 1))
    _tabulate(runs, _blank_ballot(alignment, 1), table)
    return table


def _blank_ballot(alignment: Alignment, chains: int) -> _Ballot:
    community = alignment.community
    draws, columns = len(community), alignment.host.shape[1] + 1
    half_of_draw = np.arange(draws) * (2 * chains) // draws
    ends = (community[1:] != community[:-1]) | (half_of_draw[1:] != half_of_draw[:-1])[:, None]
    until = np.full(community.shape, draws, np.int32)
    np.copyto(until[:-1], np.arange(1, draws, dtype=np.int32)[:, None], where=ends)
    np.minimum.accumulate(until[::-1], out=until[::-1])
    return _Ballot(
        community,
        until,
        half_of_draw,
        np.bincount(half_of_draw, minlength=2 * chains),
        np.zeros((columns, 2 * chains), np.int32),
        np.zeros(columns, np.int32),
        np.empty(columns + 1, np.int16),
    )


@kernel
def _count_votes(
    runs: Runs, ballot: _Ballot, reference: NDArray, gap: float, votes: Votes, start: int, end: int
) -> None:
    least = gap * (2 * len(ballot.until) // len(ballot.half_size))
    for unit in range(start, end):
        n_named = _fill(runs, ballot, unit)
        most = votes.own[unit] = ballot.total[reference[unit]]
        votes.unmatched[unit] = ballot.total[UNMATCHED]
        first_most = second_most = first_in_second = second_in_first = 0
        for index in range(n_named):
            community = ballot.named[index]
            first = 0
            for half in range(len(ballot.half_size) // 2):
                first += ballot.by_half[community, half]
            second = ballot.total[community] - first
            if first > first_most:
                first_most, first_in_second = first, second
            if second > second_most:
                second_most, second_in_first = second, first
            if community != UNMATCHED:
                if ballot.total[community] > most:
                    most = ballot.total[community]
                    votes.favourite[unit] = community
                # No gap can exceed the votes won, or the votes lost, as a share of one chain.
                won = ballot.total[community]
                if least < won < len(ballot.until) - least and _gap(ballot, community) > gap:
                    votes.disputed[unit] = True
            _clear(ballot, community)
        votes.most[unit], votes.confirmed[unit] = most, min(first_in_second + second_in_first, most)


@kernel
def _tabulate(runs: Runs, ballot: _Ballot, table: NDArray) -> None:
    for unit in range(len(table)):
        for index in range(_fill(runs, ballot, unit)):
            community = ballot.named[index]
            table[unit, community] = ballot.total[community]
            _clear(ballot, community)


@inlined
def _fill(runs: Runs, ballot: _Ballot, unit: int) -> int:
    """Enter a unit's draws in a clear ballot, and return how many communities they name."""
    n_named = np.uint64(0)
    end_of_runs, one = np.uint64(runs.unit_start[unit + 1]), np.uint64(1)
    for run in range(np.uint64(runs.unit_start[unit]), end_of_runs):
        slot, draw = np.uint16(runs.slot[run]), np.uint32(runs.first_draw[run])
        end = np.uint32(
            runs.first_draw[run + one] if run + one < end_of_runs else len(ballot.until)
        )
        while draw < end:
            community, until = ballot.community[draw, slot], np.uint32(ballot.until[draw, slot])
            length = wide(min(until, end)) - wide(draw)
            ballot.named[n_named] = community
            n_named += np.uint64(ballot.total[community] == 0)
            ballot.total[community] += length
            ballot.by_half[community, np.uint64(ballot.half_of_draw[draw])] += length
            draw = until
    return wide(n_named)


@inlined
def _clear(ballot: _Ballot, community: int) -> None:
    ballot.total[community] = 0
    for half in range(len(ballot.half_size)):
        ballot.by_half[community, half] = 0


@inlined
def _gap(ballot: _Ballot, community: int) -> float:
    """How far the lower half of the keenest chain is above the higher half of the coolest."""
    keenest, coolest = 0.0, 1.0
    for half in range(0, len(ballot.half_size), 2):
        if ballot.half_size[half] == 0:
            continue
        low = high = ballot.by_half[community, half] / ballot.half_size[half]
        if ballot.half_size[half + 1] > 0:
            second = ballot.by_half[community, half + 1] / ballot.half_size[half + 1]
            low, high = (second, high) if second < low else (low, second)
        keenest = low if low > keenest else keenest
        coolest = high if high < coolest else coolest
    return keenest - coolest
