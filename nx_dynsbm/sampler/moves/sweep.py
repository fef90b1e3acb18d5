"""The Gibbs sweep, which visits each node as often as its label is in doubt.

A label that is held with chance p and redrawn in a share ``4 p (1 - p)`` of the sweeps has the same
Monte Carlo error as a coin's that is redrawn in all. Any fixed schedule of updates leaves the
posterior unchanged, so the schedule adapts only until the first draw is kept.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ..._jit import inlined, step, wide
from ...models.network import Network
from ...models.variates import uniform
from ..score import clear_links, count_links, enlist, move, prefetch_links, score_blocks
from ..state import State, private

FEW_BLOCKS = 8
"""Up to this many blocks, scoring all of them costs no more than proposing one."""


@by_reference
class Schedule(NamedTuple):
    """One entry for each node."""

    frequency: NDArray[np.float32]
    """The share of sweeps that visit it."""
    phase: NDArray[np.float32]
    """It is due whenever its frequency carries this past 1."""
    rivals: NDArray[np.float32]
    """The odds against its label at its last visit."""
    due: NDArray[np.uint32]


def new_schedule(n: int) -> Schedule:
    """Every node is due at first. Phases follow the golden ratio, to even out the later sweeps."""
    phase = (np.arange(n, dtype=np.uint32) * np.uint32(2654435769) >> 8).astype(np.float32)
    phase /= 2**24
    return Schedule(
        np.ones(n, np.float32), phase, private(n, np.float32), private(n + 1, np.uint32)
    )


@inlined
def sweep(network: Network, state: State, schedule: Schedule, least: float) -> None:
    """Update the nodes that are due. If `least` is positive, adapt frequencies down to it."""
    count = np.uint64(0)
    for node in range(np.uint64(len(state.labels))):
        phase = schedule.phase[node] + schedule.frequency[node]
        due = phase >= np.float32(1)
        schedule.phase[node], schedule.due[count] = phase - np.float32(due), node
        count += np.uint64(due & ~state.fixed[node])
    for turn in range(count):
        prefetch_links(network, schedule.due[min(turn + np.uint64(4), count - np.uint64(1))])
        i = schedule.due[turn]
        rivals = _update(network, state, i)
        if least:
            schedule.rivals[i] = min(rivals, 1e30)
            doubt = 4.0 * rivals / (1.0 + rivals) ** 2 if rivals < 1.0 else 1.0
            # One visit may find a node surer than it usually is, so a frequency falls by degrees.
            schedule.frequency[i] = max(doubt, 0.5 * schedule.frequency[i], least)


@inlined
def _update(network: Network, state: State, i: int) -> float:
    """Redraw node i's label, and return the odds against the one that it has then.

    The listed blocks are proposed by their true odds. The rest, to which the node has no link, are
    proposed by their shares, as if each had the typical field. That proposal ignores the present
    label, and a Metropolis test corrects it.
    """
    summary, listed, odds, own = state.summary[0], state.listed, state.score, wide(state.labels[i])
    count = count_links(network, state, i, 0)
    best = typical = -network.total_exposure[i] * summary.typical_field
    if state.prior[0].matrix or state.prior[0].k <= FEW_BLOCKS:
        best = typical = -math.inf
        for block in range(summary.top):
            if state.shares[0, block]:
                count = enlist(state, count, block)
    score_blocks(network, state, i, count)
    for position in range(np.uint64(count)):
        best = max(best, odds[0, listed[position]])
    total = unlisted = _odds(typical - best)
    listed_share = 0.0
    for position in range(np.uint64(count)):
        odds[1, position] = _odds(odds[0, listed[position]] - best)
        total += odds[1, position]
        listed_share += state.shares[0, listed[position]]

    point, chosen = uniform(state.stream) * total, np.uint64(0)
    for position in range(np.uint64(count)):
        point -= odds[1, position]
        chosen += np.uint64(point >= 0.0)
    if wide(chosen) < count and state.is_listed[own]:
        new, held = wide(listed[chosen]), odds[1, chosen]
    else:
        new = wide(listed[chosen]) if wide(chosen) < count else block_at(state, point / unlisted)
        if wide(chosen) == count and (state.is_listed[new] or not state.shares[0, new]):
            new = own
        new, count = _correct(network, state, i, new, count, typical)
        held = math.exp(odds[0, new] - best)
    if new != own:
        move(network, state, i, new)
    clear_links(state, count)
    return max(total - unlisted * listed_share - held, 0.0) / held


@step
def _correct(
    network: Network, state: State, i: int, new: int, count: int, typical: float
) -> tuple[int, int]:
    """The Metropolis test for a move to or from an unlisted block. Return the label, and the count
    of listed blocks, which now include both."""
    own = wide(state.labels[i])
    leaves, enters = 1 - wide(state.is_listed[own]), 1 - wide(state.is_listed[new])
    count = enlist(state, enlist(state, count, own), new)
    score_blocks(network, state, i, count)
    ratio = state.score[0, new] - state.shares[1, new] - typical if enters else 0.0
    ratio -= state.score[0, own] - state.shares[1, own] - typical if leaves else 0.0
    return new if math.log(uniform(state.stream)) < ratio else own, count


@inlined
def _odds(log_odds: float) -> float:
    """exp, without the call where the result would vanish beside the best block's 1."""
    return math.exp(log_odds) if log_odds > -37.0 else 0.0


@inlined
def block_at(state: State, point: float) -> int:
    """The block at this point of the cumulative shares."""
    low, high = 0, state.summary[0].top - 1
    while low < high:
        middle = (low + high) >> 1
        if state.shares[2, middle] > point:
            high = middle
        else:
            low = middle + 1
    return low
