"""Merge two communities over a span of time, or split one, by restricted Gibbs scans.

Two anchor units of one period pick the step, as in Jain and Neal (2004). The part that splits off
takes an empty block, or the label that its anchor has just before or just after the span, and so
moves the date of an event. What moves as one is a *stay*: a run of units with no pick or event
between them. Only the steps at the two ends of the span change their kind.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ..._jit import inlined, step, wide
from ...models.network import Network
from ...models.paths import EVENT, FIRST, STAY
from ...models.variates import uniform
from ..state import State
from .motion import (
    Motion,
    free_block,
    note,
    rewrite,
    suited,
    touch_none,
    touched_likelihood,
    touched_prior,
    undo,
)
from .units import Paths

SCANS = 3
"""The first scan deals the stays out, the second sorts them, and the last is the proposal."""

INSIDE, BETWEEN = 1.8, 0.2
"""The scans expect these multiples of the joint community's rate, as in a clear, even split."""

CONTINUITY = 3.0
"""The log-odds that they give to keeping the label from beyond the span."""

UNDEALT = 3


@by_reference
class Halves(NamedTuple):
    """Working space."""

    side: NDArray[np.uint8]
    """Of each unit: 1 or 2 with that anchor, `UNDEALT`, or 0 if it takes no part."""
    totals: NDArray[np.float64]
    """``(sides, factors)``: the summed exposure."""
    stays: NDArray[np.int64]
    """Each one's first unit, one past its last, and the label that it takes."""


@step
def merge_or_split(
    network: Network, state: State, paths: Paths, motion: Motion, halves: Halves
) -> None:
    """Try one move. Neither the anchors nor the span depend on the labels."""
    stream, labels, prior = state.stream, state.labels, state.prior[0]
    i = int(uniform(stream) * len(labels))
    t, first, last = wide(paths.period[i]), wide(network.indptr[i]), wide(network.indptr[i + 1])
    if last > first and uniform(stream) < 0.5:
        j = wide(network.neighbours[first + int(uniform(stream) * (last - first))])
    else:
        first, last = paths.period_start[t], paths.period_start[t + 1]
        j = wide(paths.by_period[first + int(uniform(stream) * (last - first))])
    low, high = t - _reach(state, t), t + 1 + _reach(state, paths.n_periods - 1 - t)

    a, b, before, after = wide(labels[i]), wide(labels[j]), j, j
    while paths.period[before] >= low and motion.kinds[before] != FIRST:
        before -= 1
    while paths.period[after] < high and motion.kinds[after + 1] != FIRST:
        after += 1
    before = wide(labels[before]) if paths.period[before] < low else -1
    after = wide(labels[after]) if paths.period[after] >= high else -1
    splitting = a == b
    if splitting:
        choice = 3.0 * uniform(stream)
        b = before if choice < 1.0 else after if choice < 2.0 else free_block(state)
    if i == j or b < 0 or b == a:
        return
    count, in_b = _gather(state, paths, motion, halves, low, high, a, b)
    ways = (b == before) + (b == after) + (in_b == state.sizes[b])
    if not ways or (splitting and in_b):
        return

    forward = _scan(network, state, paths, motion, halves, count, low, high, i, j, a, b, splitting)
    forward += math.log(ways / 3.0)
    touch_none(motion)
    motion.touched[a] = motion.touched[b] = True
    empty = prior.k - state.summary[0].occupied
    ratio = (-forward if splitting else forward) - touched_likelihood(network, state, motion)
    ratio -= touched_prior(state, motion, empty)
    entries = 0
    for index in range(count):
        first, last, label = halves.stays[index, 0], halves.stays[index, 1], halves.stays[index, 2]
        for unit in range(first, last if label != labels[first] else first):
            kind, next_kind = wide(motion.kinds[unit]), wide(motion.kinds[unit + 1])
            if unit == first and kind != FIRST and paths.period[unit - 1] < low:
                # An event that leads back to its own label has no counterpart in the reverse move.
                ratio -= math.inf if kind == EVENT and labels[unit - 1] == labels[unit] else 0.0
                kind = suited(kind, labels[unit - 1] == label)
            if unit == last - 1 and next_kind != FIRST and paths.period[last] >= high:
                ratio -= math.inf if next_kind == EVENT and labels[last] == labels[unit] else 0.0
                next_kind = suited(next_kind, labels[last] == label)
            note(state, motion, entries, unit)
            ratio += rewrite(network, state, paths, motion, unit, label, kind, next_kind)
            entries += 1
    ratio += touched_likelihood(network, state, motion) + touched_prior(state, motion, empty)
    if not math.log(uniform(stream)) < ratio:
        undo(network, state, paths, motion, 0, entries)
        touched_prior(state, motion, empty)


@inlined
def _reach(state: State, most: int) -> int:
    """How far the span goes on: to the end of time, or else log-uniformly."""
    point = 1.5 * uniform(state.stream)
    return most if point >= 1.0 else int(math.exp(point * math.log(most + 1.0))) - 1


@inlined
def _gather(
    state: State, paths: Paths, motion: Motion, halves: Halves, low: int, high: int, a: int, b: int
) -> tuple[int, int]:
    """List the stays in either block within the span. Return their number, and b's units."""
    count = in_b = 0
    for position in range(paths.period_start[low], paths.period_start[high]):
        unit = wide(paths.by_period[position])
        label = state.labels[unit]
        if (label == a) | (label == b):
            in_b += label == b
            if motion.kinds[unit] != STAY or paths.period[unit - 1] < low:
                last = unit + 1
                while motion.kinds[last] == STAY and paths.period[last] < high:
                    last += 1
                halves.stays[count, 0], halves.stays[count, 1] = unit, last
                count += 1
    return count, in_b


@inlined
def _scan(
    network: Network,
    state: State,
    paths: Paths,
    motion: Motion,
    halves: Halves,
    count: int,
    low: int,
    high: int,
    i: int,
    j: int,
    a: int,
    b: int,
    splitting: bool,
) -> float:
    """Fill in each stay's new label. Return the log chance of proposing the split, new or old."""
    stays, side, totals, labels = halves.stays, halves.side, halves.totals, state.labels
    links = pairs = log_chance = 0.0
    for index in range(count):
        first, last = stays[index, 0], stays[index, 1]
        _put(network, halves, first, last, UNDEALT)
        for edge in range(network.indptr[first], network.indptr[last]):
            links += network.weights[edge] * (side[network.neighbours[edge]] > 0)
    for factor in range(network.n_factors):
        pairs += totals[UNDEALT, factor] * totals[UNDEALT, factor ^ network.directed]
    field = (INSIDE - BETWEEN) * 2.0 * links / (pairs + 1e-9)
    for scan in range(SCANS + 1):
        for index in range(count):
            first, last = stays[index, 0], stays[index, 1]
            new = 1 if first <= i < last else 2 if first <= j < last else 0
            if scan and not new:
                _put(network, halves, first, last, UNDEALT)
                odds = 0.0
                for edge in range(network.indptr[first], network.indptr[last]):
                    other = side[network.neighbours[edge]]
                    odds += network.weights[edge] * (wide(other == 2) - wide(other == 1))
                odds *= math.log(INSIDE / BETWEEN)
                for entry in range(network.factor_start[first], network.factor_start[last]):
                    met = network.factors[entry] ^ network.directed
                    odds -= field * network.exposure[entry] * (totals[2, met] - totals[1, met])
                if motion.kinds[first] != FIRST and paths.period[first - 1] < low:
                    odds += CONTINUITY * (labels[first - 1] == b)
                if motion.kinds[last] != FIRST and paths.period[last] >= high:
                    odds += CONTINUITY * (labels[last] == b)
                to_b = uniform(state.stream) * (1.0 + math.exp(-odds)) < 1.0
                if scan == SCANS:
                    to_b = to_b if splitting else labels[first] == b
                    against = -odds if to_b else odds
                    log_chance -= max(against, 0.0) + math.log1p(math.exp(-abs(against)))
                new = 1 + to_b
            if new:
                _put(network, halves, first, last, new)
    for index in range(count):
        stays[index, 2] = b if splitting and side[stays[index, 0]] == 2 else a
        _put(network, halves, stays[index, 0], stays[index, 1], 0)
    return log_chance


@step
def _put(network: Network, halves: Halves, first: int, last: int, new: int) -> None:
    """Put a stay on a side."""
    old = halves.side[first]
    for entry in range(network.factor_start[first], network.factor_start[last]):
        halves.totals[old, network.factors[entry]] -= network.exposure[entry]
        halves.totals[new, network.factors[entry]] += network.exposure[entry]
    for unit in range(first, last):
        halves.side[unit] = new
