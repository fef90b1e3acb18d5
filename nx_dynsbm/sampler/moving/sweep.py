"""Redraw a stretch of one node's path at once, by forward filtering and backward sampling.

A node's units are on different factors and share no link, so given all other nodes the
likelihood of its path is a product over its units.

The candidates are the labels that the stretch's neighbours hold. In place of all the rest, each
other label is let in with a small chance q, and surely if the path holds it. Given that draw, a
path weighs 1 / q more for each such label that it uses. The filter grants this on every entry to
the label, and a Metropolis test takes back the repeats.

As in `moves.sweep`, a unit is visited as often as its label is in doubt. So most of a long path is
left alone, and the stretches around its switches are redrawn.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ..._jit import compactly, inlined, wide
from ..._simd import cheap_exp
from ...models.network import Network
from ...models.paths import DRIFT, EVENT, FIRST, STAY, leaving_chance
from ...models.variates import uniform
from ..moves.sweep import block_at
from ..score import clear_links, count_links, enlist, log_odds, place, prepare_scores
from ..state import State
from .motion import Motion, count_step
from .units import Paths

CANDIDATES = 12
"""A stretch ends when its neighbours hold one to two times this many labels, so that a unit's cost
grows neither with K nor with the length of its path. With no more blocks, all are candidates."""

LEAST_SCORE = -200.0
"""A block's log-odds against the best are raised to this, which no chance of a switch offsets."""


@by_reference
class Sweeper(NamedTuple):
    """Which paths a sweep visits, what it found there, and its scratch space."""

    frequency: NDArray[np.float32]
    """The share of sweeps that visit each unit."""
    rivals: NDArray[np.float32]
    """The odds against its label and the kind of its next step, given the later labels."""
    candidates: int
    odds: NDArray[np.float64]
    """A row of candidates for each unit of the stretch, end to end."""
    boost: NDArray[np.float64]
    """Each candidate's 1 / q."""
    drawn: NDArray[np.uint16]
    """Rows: each unit's proposed label, and the kind of the step into it."""
    sums: NDArray[np.float64]
    """Rows: each unit's summed odds, and their part that joins an event at the next step."""
    doubt: NDArray[np.float64]
    """About the chance of any other label than that one."""


@compactly
def sweep(
    network: Network, state: State, paths: Paths, motion: Motion, sweeper: Sweeper, least: float
) -> None:
    """Redraw the stretches that are due. If `least` is positive, adapt frequencies down to it."""
    every = state.prior[0].matrix or state.summary[0].top <= sweeper.candidates
    for node in range(len(paths.start) - 1):
        # One level for the whole path makes the units that are due lie together.
        first, end, level = paths.start[node], paths.start[node + 1], uniform(state.stream)
        while first < end:
            if not _is_due(paths, sweeper, first, end, level):
                first += 1
                continue
            count, last, most = 0, first, sweeper.candidates * (1.0 + uniform(state.stream))
            while last < end and count < most and _is_due(paths, sweeper, last, end, level):
                count = 0 if every else count_links(network, state, last, count)
                last += 1
            for block in range(state.summary[0].top * every):
                if state.shares[0, block]:
                    count = enlist(state, count, block)
            _update(network, state, paths, motion, sweeper, first, last, count, every)
            for unit in range(first, last if least else first):
                wanted = min(4.0 * sweeper.doubt[unit - first], 1.0)
                sweeper.frequency[unit] = max(wanted, 0.5 * sweeper.frequency[unit], least)
            first = last


@inlined
def _is_due(paths: Paths, sweeper: Sweeper, unit: int, end: int, level: float) -> bool:
    """A unit goes with those next to it in its path, so that a switch can change its date."""
    before, after = (
        np.uint64(unit - paths.follows[np.uint64(unit)]),
        np.uint64(min(unit + 1, end - 1)),
    )
    frequency = sweeper.frequency
    return max(frequency[before], frequency[np.uint64(unit)], frequency[after]) > level


@inlined
def _update(
    network: Network,
    state: State,
    paths: Paths,
    motion: Motion,
    sweeper: Sweeper,
    first: int,
    last: int,
    count: int,
    every: bool,
) -> None:
    """Redraw the units from `first` up to `last`. Their rows lie between those of the units on
    either side, from `low` up to `high`, which keep their labels."""
    labels, kinds, drawn = state.labels, motion.kinds, sweeper.drawn
    low, high = first - (kinds[first] != FIRST), last + (kinds[last] != FIRST)
    for unit in range(low, first):
        count = enlist(state, count, labels[unit])
    for unit in range(last, high):
        count = enlist(state, count, labels[unit])
    sure = count
    if not every:
        for unit in range(first, last):
            count = enlist(state, count, labels[unit])
        point = -math.log(uniform(state.stream))
        while point < 1.0:
            if state.shares[0, block_at(state, point)]:
                count = enlist(state, count, block_at(state, point))
            point -= math.log(uniform(state.stream))
    for position in range(count):
        a = state.listed[position]
        state.links_to[0, a] = state.links_to[1, a] = state.links_to[2, a] = 0.0
        sweeper.boost[position] = 1.0 if position < sure else -1 / math.expm1(-state.shares[0, a])

    for unit in range(first, high):
        count_step(state, paths, motion, unit, -1)
    _weigh(network, state, sweeper.odds, low, first, last, high, count)
    _filter(state, paths, motion, sweeper, low, high, count, low == first)
    _draw_back(state, paths, motion, sweeper, low, first, last, high, count)
    ratio = 1.0
    for position in range(sure, count):
        a, old, new = state.listed[position], 0, 0
        for unit in range(first, last):
            old += labels[unit] == a and kinds[unit] != STAY
            new += drawn[0, unit - low] == a and drawn[1, unit - low] != STAY
        ratio *= sweeper.boost[position] ** float(max(old, 1) - max(new, 1))
    clear_links(state, count)
    accepted = ratio >= 1.0 or uniform(state.stream) < ratio
    for unit in range(first, high):
        if accepted:
            kinds[unit] = drawn[1, unit - low]
            if labels[unit] != drawn[0, unit - low]:
                place(network, state, unit, drawn[0, unit - low])
        count_step(state, paths, motion, unit, 1)


@inlined
def _weigh(
    network: Network,
    state: State,
    odds: NDArray[np.float64],
    low: int,
    first: int,
    last: int,
    high: int,
    count: int,
) -> None:
    """Write each unit's likelihood of each candidate, up to a factor, to its row of `odds`."""
    width, listed = np.uint64(count), state.listed
    for unit in range(first, last):
        row, best = np.uint64(unit - low) * width, -math.inf
        count_links(network, state, unit, count)
        prepare_scores(network, state, unit, count)
        for position in range(width):
            a = listed[position]
            odds[row + position] = score = log_odds(network, state, unit, a) - state.shares[1, a]
            state.links_to[0, a] = state.links_to[1, a] = state.links_to[2, a] = 0.0
            best = max(best, score)
        for position in range(width):
            odds[row + position] -= best
    for entry in range(np.uint64(first - low) * width, np.uint64(last - low) * width):
        odds[entry] = cheap_exp(max(odds[entry], LEAST_SCORE))
    for position in range(count):
        if low < first:
            odds[position] = listed[position] == state.labels[low]
        if last < high:
            odds[(last - low) * count + position] = listed[position] == state.labels[last]


@inlined
def _leaves(motion: Motion, t: int, a: int) -> float:
    return leaving_chance(motion.tally[0], motion.members[t, a], motion.leavers[t, a])


@inlined
def _draws(state: State, motion: Motion, t: int, b: int) -> float:
    """The pull of a block on those who take part in an event: its group, or else its share."""
    return max(float(motion.arrivals[t, b]), state.shares[0, b])


@inlined
def _filter(
    state: State,
    paths: Paths,
    motion: Motion,
    sweeper: Sweeper,
    low: int,
    high: int,
    count: int,
    opens: bool,
) -> None:
    """Turn each row of `odds` into the unit's odds given the stretch's data up to it."""
    width, odds, listed, leaves = np.uint64(count), sweeper.odds, state.listed, state.score
    drift, total = motion.tally[0].drift_chance, 0.0
    for position in range(width):
        if opens:
            odds[position] *= state.shares[0, listed[position]] * sweeper.boost[position]
        total += odds[position]
    sweeper.sums[0, 0] = total
    for unit in range(low + 1, high):
        row, t, leaving = np.uint64(unit - low) * width, paths.period[unit], 0.0
        for position in range(width):
            leaves[1, position] = _leaves(motion, t, listed[position])
            leaving += odds[row - width + position] * leaves[1, position]
        sweeper.sums[1, unit - low - 1] = leaving
        stays, total = (1.0 - drift) / total, 0.0
        leaving *= stays / (motion.movers[t] + 1.0)
        for position in range(width):
            b = listed[position]
            enters = drift * state.shares[0, b] + leaving * _draws(state, motion, t, b)
            kept = stays * odds[row - width + position] * (1.0 - leaves[1, position])
            odds[row + position] *= kept + enters * sweeper.boost[position]
            total += odds[row + position]
        sweeper.sums[0, unit - low] = total


@inlined
def _draw_back(
    state: State,
    paths: Paths,
    motion: Motion,
    sweeper: Sweeper,
    low: int,
    first: int,
    last: int,
    high: int,
    count: int,
) -> None:
    """Draw the stretch from its end into `drawn`, and note how sure it was."""
    odds, listed, sums = sweeper.odds, state.listed, sweeper.sums
    drift, width, later, doubt = motion.tally[0].drift_chance, np.uint64(count), -1, 0.0
    for unit in range(high - 1, low - 1, -1):
        row, kept, drifts, joins, t = np.uint64(unit - low) * width, 0.0, 1.0, 0.0, 0
        if later >= 0:
            t, b, boost = wide(paths.period[unit + 1]), listed[later], sweeper.boost[later]
            kept = (1.0 - drift) * odds[row + np.uint64(later)] * (1.0 - _leaves(motion, t, b))
            drifts = boost * drift * state.shares[0, b]
            joins = boost * (1.0 - drift) * _draws(state, motion, t, b) / (motion.movers[t] + 1.0)
        filtered = sums[0, unit - low]
        total = kept + drifts * filtered + (joins * sums[1, unit - low] if later >= 0 else 0.0)
        point, chosen, kind, weight = uniform(state.stream) * total - kept, later, STAY, kept
        for index in range(count if point >= 0.0 else 0):
            entering = odds[row + np.uint64(index)] * (
                drifts + joins * _leaves(motion, t, listed[index])
            )
            if entering > 0.0:
                point -= entering
                chosen, kind, weight = index, DRIFT, odds[row + np.uint64(index)] * drifts
                if later >= 0 and -point > weight:
                    kind, weight = EVENT, entering - weight
                if point < 0.0:
                    break
        if first <= unit < last:
            # Had the next label been another, this one would follow it or else pay for a switch.
            own = odds[row + np.uint64(chosen)]
            others = max(filtered - own, 0.0)
            doubt *= others / (others + own * drift * state.shares[0, listed[chosen]] + 1e-300)
            held = own * (drifts + joins * _leaves(motion, t, listed[chosen]))
            doubt = 1.0 - (1.0 - doubt) * (held + kept * (chosen == later)) / total
            sweeper.doubt[unit - first] = max(doubt, 1.0 * (listed[chosen] != state.labels[unit]))
            sweeper.rivals[unit] = min(max(total / weight - 1.0, 0.0), 1e30)
        sweeper.drawn[0, unit - low], sweeper.drawn[1, unit - low + 1] = listed[chosen], kind
        later = chosen
    sweeper.drawn[1, 0] = FIRST
