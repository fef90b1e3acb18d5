"""Adopt a proposed change of labels over the span of time in which it gains most.

These moves serve the search for a start, and never run between kept draws.
"""

import numpy as np
from numpy.typing import NDArray

from ..._jit import inlined, kernel, step, wide
from ...models.network import Network
from ...models.paths import FIRST, STAY
from ...models.prior import GIVEN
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

NEW = -1
"""In place of a unit whose label to take: a block of their own."""

SWITCH_NATS = 4.0
"""About what a switch costs. A span stops growing when it has lost this much likelihood for each
of its nodes, since sparing them a switch could no longer make up for that."""


@kernel
def adopt(
    network: Network,
    state: State,
    paths: Paths,
    motion: Motion,
    bounds: NDArray[np.int64],
    seeds: NDArray[np.int64],
    like: NDArray[np.int64],
    weight: float,
    cursors: NDArray[np.int64],
) -> float:
    """Try each proposal, and return the gain in the log posterior, whose prior has this `weight`.

    A proposal is the `seeds` between two `bounds`, at most one for each node, which take the
    present labels of the units in `like`. It then spreads along their stays, both ways in time.
    """
    labels, gained = state.labels, 0.0
    for proposal in range(len(bounds) - 1):
        count, spare = 0, _spare(state, paths, seeds[bounds[proposal]], like[bounds[proposal]])
        touch_none(motion)
        for index in range(bounds[proposal], bounds[proposal + 1]):
            unit = seeds[index]
            label = spare if like[index] == NEW else wide(labels[like[index]])
            if label >= 0 and label != labels[unit]:
                cursors[count, 0] = cursors[count, 1] = unit
                cursors[count, 2], cursors[count, 3] = labels[unit], label
                motion.touched[labels[unit]] = motion.touched[label] = True
                count += 1
        if count < 2:
            continue
        before = touched_likelihood(network, state, motion)
        before += weight * touched_prior(state, motion, 0)
        prior, entries = 0.0, count
        for node in range(count):
            prior += _take(network, state, paths, motion, node, cursors[node, 0], cursors[node, 3])
        best = -np.inf
        for way in range(2):
            kept, kept_prior, peak, best = entries, prior, -np.inf, -np.inf
            while True:
                likelihood = touched_likelihood(network, state, motion)
                value = likelihood + weight * (prior + touched_prior(state, motion, 0))
                if value > best:
                    best, kept, kept_prior = value, entries, prior
                peak = max(peak, likelihood)
                t = _next_period(state, paths, motion, cursors, count, way)
                if t < 0 or likelihood < peak - SWITCH_NATS * count:
                    break
                for node in range(count):
                    unit = _next_unit(state, motion, cursors, node, way)
                    if unit >= 0 and paths.period[unit] == t:
                        cursors[node, way], label = unit, cursors[node, 3]
                        prior += _take(network, state, paths, motion, entries, unit, label)
                        entries += 1
            undo(network, state, paths, motion, kept, entries)
            entries, prior = kept, kept_prior
        if best > before:
            gained += best - before
        else:
            undo(network, state, paths, motion, 0, entries)
    touched_prior(state, motion, 0)
    return gained


@inlined
def _spare(state: State, paths: Paths, unit: int, like: int) -> int:
    """An empty block or, if K is given and all are in use, the one least used at this time."""
    block = free_block(state)
    if block < 0 and like == NEW and state.prior[0].count_prior == GIVEN:
        factor, block = paths.period[unit] * (len(state.totals) // paths.n_periods), 0
        for other in range(len(state.sizes)):
            block = other if state.totals[factor, other] < state.totals[factor, block] else block
    return block


@step
def _take(
    network: Network, state: State, paths: Paths, motion: Motion, entry: int, unit: int, label: int
) -> float:
    """Give a unit a label, with no pick where a step keeps it. Return the change in log prior."""
    kind, next_kind = wide(motion.kinds[unit]), wide(motion.kinds[unit + 1])
    if kind != FIRST:
        kind = STAY if state.labels[unit - 1] == label else suited(kind, False)
    if next_kind != FIRST:
        next_kind = STAY if state.labels[unit + 1] == label else suited(next_kind, False)
    note(state, motion, entry, unit)
    return rewrite(network, state, paths, motion, unit, label, kind, next_kind)


@inlined
def _next_unit(
    state: State, motion: Motion, cursors: NDArray[np.int64], node: int, way: int
) -> int:
    """The unit that continues a node's old stay, forwards (0) or backwards (1), or else -1."""
    unit = cursors[node, way] + 1 - 2 * way
    goes_on = motion.kinds[unit + way] != FIRST and state.labels[unit] == cursors[node, 2]
    return unit if goes_on else -1


@inlined
def _next_period(
    state: State, paths: Paths, motion: Motion, cursors: NDArray[np.int64], count: int, way: int
) -> int:
    nearest = -1
    for node in range(count):
        unit = _next_unit(state, motion, cursors, node, way)
        if unit >= 0 and (nearest < 0 or (paths.period[unit] < nearest) != way):
            nearest = wide(paths.period[unit])
    return nearest
