"""What a chain over paths keeps beside its `State`, and changes of label that can be undone."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ..._jit import inlined, kernel, step
from ...models import partition
from ...models.likelihoods import evidence
from ...models.network import Network
from ...models.paths import DRIFT, EVENT, FIRST, STAY, leaving_chance
from ...models.prior import GIVEN
from ..evidence import log_likelihood
from ..score import place
from ..state import State
from .units import Paths

CHANGE = np.dtype([("unit", "u4"), ("label", "u2"), ("kind", "u1"), ("next_kind", "u1")])
"""A unit's former label, and the former kinds of the steps into and out of it."""


@by_reference
class Motion(NamedTuple):
    """The kind of each step, and the counts on which the prior on paths depends."""

    kinds: NDArray[np.uint8]
    """Of the step into each unit. A last entry of `FIRST` closes the last path."""
    tally: NDArray[np.void]
    picks: NDArray[np.int64]
    members: NDArray[np.int32]
    """``(periods, blocks)``: the steps from each block into each period that do not drift."""
    leavers: NDArray[np.int32]
    """How many of those take part in an event."""
    arrivals: NDArray[np.int32]
    """The same steps, by the block that they lead to."""
    movers: NDArray[np.int32]
    """Their number in each period."""
    journal: NDArray[np.void]
    """The changes that a proposal has made so far."""
    touched: NDArray[np.bool_]
    """The blocks that it may change. No other's terms need be weighed."""


@inlined
def count_step(state: State, paths: Paths, motion: Motion, unit: int, sign: int) -> None:
    """Add the step into a unit to the counts, or take it out."""
    kind, b, t = motion.kinds[unit], state.labels[unit], paths.period[unit]
    if kind == FIRST:
        motion.picks[b] += sign
        return
    a = state.labels[unit - 1]
    if kind == DRIFT:
        motion.picks[b] += sign
        motion.tally[0].drifts += sign
    else:
        motion.members[t, a] += sign
    if kind == EVENT:
        motion.picks[b] += sign * (motion.arrivals[t, b] == (sign < 0))
        motion.leavers[t, a] += sign
        motion.arrivals[t, b] += sign
        motion.movers[t] += sign
    if a != b:
        motion.tally[0].switches += sign


@kernel
def count_steps(state: State, paths: Paths, motion: Motion) -> None:
    for unit in range(len(state.labels)):
        count_step(state, paths, motion, unit, 1)


@step
def _recount(state: State, paths: Paths, motion: Motion, unit: int, sign: int) -> float:
    """As `count_step`. Return the change in the log prior, picks apart."""
    tally, kind, t = motion.tally[0], motion.kinds[unit], paths.period[unit]
    if sign < 0:
        count_step(state, paths, motion, unit, sign)
    chance = 1.0 if kind == FIRST else tally.drift_chance
    if kind < DRIFT:
        a, group = state.labels[unit - 1], motion.arrivals[t, state.labels[unit]]
        leaves = leaving_chance(tally, motion.members[t, a], motion.leavers[t, a])
        joins = leaves * max(group, 1) / (motion.movers[t] + 1.0)
        chance = (1.0 - chance) * (joins if kind == EVENT else 1.0 - leaves)
    if sign > 0:
        count_step(state, paths, motion, unit, sign)
    return sign * math.log(chance)


@step
def rewrite(
    network: Network,
    state: State,
    paths: Paths,
    motion: Motion,
    unit: int,
    label: int,
    kind: int,
    next_kind: int,
) -> float:
    """Set a unit's label and the kinds of its two steps. Return the change in the log prior."""
    steps, change = 1 + (next_kind != FIRST), 0.0
    for sign in range(-1, 2, 2):
        for each in range(unit, unit + steps):
            change += _recount(state, paths, motion, each, sign)
        if sign < 0:
            place(network, state, unit, label)
            motion.kinds[unit], motion.kinds[unit + 1] = kind, next_kind
    return change


@inlined
def note(state: State, motion: Motion, entry: int, unit: int) -> None:
    """Write a unit as it now is to an entry of the journal."""
    change = motion.journal[entry]
    change.unit, change.label = unit, state.labels[unit]
    change.kind, change.next_kind = motion.kinds[unit], motion.kinds[unit + 1]


@step
def undo(
    network: Network, state: State, paths: Paths, motion: Motion, first: int, last: int
) -> None:
    """Restore the journal's entries from `first` up to `last`."""
    for entry in range(last - 1, first - 1, -1):
        old = motion.journal[entry]
        rewrite(network, state, paths, motion, old.unit, old.label, old.kind, old.next_kind)


@inlined
def suited(kind: int, same_label: bool) -> int:
    """The kind of a step whose labels have changed. A pick is a pick wherever it leads."""
    return kind if kind >= DRIFT else STAY if same_label else EVENT


@inlined
def touch_none(motion: Motion) -> None:
    for block in range(len(motion.touched)):
        motion.touched[block] = False


@step
def touched_likelihood(network: Network, state: State, motion: Motion) -> float:
    """The log-likelihood, less the terms that depend only on untouched blocks."""
    prior, summary = state.prior[0], state.summary[0]
    if prior.matrix:
        return log_likelihood(state, network.directed)
    total = summary.signs + evidence(prior, summary.links, summary.exposure, False)
    for a in range(np.uint64(summary.top)):
        if motion.touched[a] and state.sizes[a]:
            total += evidence(prior, state.blocks[a, 0].links, state.blocks[a, 0].exposure, True)
    return total


@step
def touched_prior(state: State, motion: Motion, empty: int) -> float:
    """The same for the picks' log prior. With so many empty communities, it sets an inferred K."""
    prior, occupied, picks, total = state.prior[0], state.summary[0].occupied, 0, 0.0
    if prior.count_prior != GIVEN:
        prior.k = occupied + empty
    for a in range(np.uint64(len(motion.picks))):
        picks += motion.picks[a]
        if motion.touched[a]:
            total += math.lgamma(motion.picks[a] + prior.alpha)
    return total + partition.count_term(prior, picks, prior.k, occupied)


@inlined
def free_block(state: State) -> int:
    """The first empty block, or -1."""
    for block in range(len(state.sizes)):
        if not state.sizes[block]:
            return block
    return -1
