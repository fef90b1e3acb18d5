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
from ..._jit import compactly, inlined, step, wide
from ..._simd import WORD, cheap_exp, indicator, list_bits
from ...models.network import Network
from ...models.variates import uniform
from ..score import clear_links, count_links, enlist, log_odds, move, prefetch_links, prepare_scores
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
    return Schedule(np.ones(n, np.float32), phase, private(n, np.float32), private(n, np.uint32))


@compactly
def sweep(network: Network, state: State, schedule: Schedule, least: float, pace: float) -> None:
    """Update the nodes that are due. If `least` is positive, adapt frequencies down to it, towards
    `pace` times the doubt.
    """
    count = _list_due(state, schedule)
    for turn in range(count):
        prefetch_links(network, schedule.due[min(turn + np.uint64(4), count - np.uint64(1))])
        i = schedule.due[turn]
        rivals = _update(network, state, i)
        if least:
            schedule.rivals[i] = min(rivals, 1e30)
            doubt = 4.0 * rivals / (1.0 + rivals) ** 2 if rivals < 1.0 else 1.0
            # One visit may find a node surer than it usually is, so a frequency falls by degrees.
            schedule.frequency[i] = max(min(pace * doubt, 1.0), 0.5 * schedule.frequency[i], least)


@step
def _list_due(state: State, schedule: Schedule) -> np.uint64:
    """Advance the phases, list the nodes that are due, and return their count."""
    count, n = np.uint64(0), np.uint64(len(state.labels))
    for first in range(np.uint64(0), n, WORD):
        word = np.uint64(0)
        for bit in range(min(n - first, WORD)):
            phase = schedule.phase[first + bit] + schedule.frequency[first + bit]
            due = phase >= np.float32(1)
            schedule.phase[first + bit] = phase - np.float32(due)
            word |= np.uint64(due & ~state.fixed[first + bit]) << bit
        count = list_bits(word, first, schedule.due, count)
    return count


@inlined
def _update(network: Network, state: State, i: int) -> float:
    """Redraw node i's label, and return the odds against the one that it has then.

    The listed blocks are proposed by their true odds. The rest, to which the node has no link, are
    proposed by their shares, as if each had the typical field. That proposal ignores the present
    label, and a Metropolis test corrects it.
    """
    summary, listed, odds, own = state.summary[0], state.listed, state.score, wide(state.labels[i])
    count = count_links(network, state, i, 0)
    typical = -network.total_exposure[i] * summary.typical_field
    if state.prior[0].matrix or state.prior[0].k <= FEW_BLOCKS:
        typical = -math.inf
        for block in range(summary.top):
            if state.shares[0, block]:
                count = enlist(state, count, block)
    prepare_scores(network, state, i, count)
    # Most nodes' odds fit a float as they are. The others' are taken again, relative to the best.
    origin, again = 0.0, True
    while again:
        best, position = typical, np.uint64(0)
        total = unlisted = cheap_exp(typical - origin)
        listed_share = 0.0
        while position < np.uint64(count):
            a = listed[position]
            score = log_odds(network, state, i, a)
            odds[1, a] = cheap_exp(score - origin)
            best = max(best, score)
            total += odds[1, a]
            listed_share += state.shares[0, a]
            position += np.uint64(1)
        again = abs(best - origin) > 500.0
        origin = best if again else origin

    new, held = own, odds[1, np.uint64(own)] * state.is_listed[np.uint64(own)]
    point = uniform(state.stream) * total - held
    if point >= 0.0:
        odds[1, np.uint64(own)], chosen = 0.0, np.uint64(0)
        for index in range(np.uint64(count)):
            point -= odds[1, listed[index]]
            chosen += np.uint64(point >= 0.0)
        if wide(chosen) < count and state.is_listed[own]:
            new = wide(listed[chosen])
            held = odds[1, new]
        else:
            new = (
                wide(listed[chosen]) if wide(chosen) < count else block_at(state, point / unlisted)
            )
            if wide(chosen) == count and (state.is_listed[new] or not state.shares[0, new]):
                new = own
            new = _correct(network, state, i, new, typical)
            held = cheap_exp(log_odds(network, state, i, new) - origin)
        if new != own:
            move(network, state, i, new)
    clear_links(state, count)
    return max(total - unlisted * listed_share - held, 0.0) / held


@step
def _correct(network: Network, state: State, i: int, new: int, typical: float) -> int:
    """The label after the Metropolis test of a move to or from an unlisted block."""
    own, ratio = wide(state.labels[i]), 0.0
    for sign in range(-1, 2, 2):
        a = new if sign > 0 else own
        if not state.is_listed[a]:
            ratio += sign * (log_odds(network, state, i, a) - state.shares[1, a] - typical)
    return new if math.log(uniform(state.stream)) < ratio else own


@inlined
def block_at(state: State, point: float) -> int:
    """The block at this point of the cumulative shares."""
    low, width = 0, state.summary[0].top
    while width > 1:  # The same number of turns for any point, so no branch is mispredicted.
        half = width >> 1
        low += half * indicator(state.shares[2, np.uint64(low + half - 1)] <= point)
        width -= half
    return low
