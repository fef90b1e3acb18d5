"""Merge two communities or split one, by restricted Gibbs scans (Jain and Neal 2004).

Two anchor nodes pick the step: a split if they share a community, else a merge. A *launch* divides
the members in a way that does not depend on their present labels. One more scan from there
proposes the split, or gives the chance that it would have proposed the present one. The rates
and shares are integrated out, and the next sweep draws them afresh.

A move is one step, or a merge and then a split that are accepted together (Peixoto 2020). That
keeps K, and crosses barriers that either step alone would not.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ..._jit import compactly, inlined, wide
from ...models import dominant, likelihoods
from ...models.network import Network
from ...models.prior import DOMINANT, GIVEN
from ...models.variates import uniform
from ..evidence import merge_gain
from ..score import (
    clear_links,
    count_all_links,
    count_links,
    enlist,
    log_odds,
    move,
    place,
    prepare_scores,
)
from ..state import State
from .parameters import set_field, set_rate

NO_ANCHOR = -1

DOUBLE = 0.2
"""The share of moves with two steps. They cost thrice as much, and are needed less often."""


@by_reference
class Scratch(NamedTuple):
    """Working space. `members` and `before` have a row for each step of a move."""

    counts: NDArray[np.int64]
    members: NDArray[np.uint32]
    before: NDArray[np.uint16]
    """The label that each of the members had."""
    queue: NDArray[np.uint32]
    template: NDArray[np.uint16]
    """A partition, fixed beforehand, whose sets are worth proposing as communities."""


def new_scratch(template: NDArray[np.integer]) -> Scratch:
    n = len(template)
    rows = np.empty((2, n + 1), np.uint32), np.empty((2, n + 1), np.uint16)
    return Scratch(np.zeros(2, np.int64), *rows, np.empty(n, np.uint32), template.astype(np.uint16))


def draw_anchors(
    network: Network, template: NDArray[np.uint16], count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Two pairs of anchors for each of `count` moves, ``(count, 2, 2)``.

    Each set of the template is as likely as any other to hold the second anchor. The first is a
    neighbour, two links away, or any node. Most moves have no second step; of the others, half
    split again at the first pair. Nothing depends on the labels, so a move is proposed as often as
    the one that undoes it.
    """
    order, sizes = np.argsort(template, kind="stable"), np.bincount(template)
    sets = np.flatnonzero(sizes)
    sets = sets[rng.integers(len(sets), size=(count, 2))]
    anchors = rng.integers(len(template), size=(count, 2, 2))
    near = order[sizes.cumsum()[sets] - 1 - anchors[..., 1] % sizes[sets]]
    anchors[..., 1] = near
    style, kind, *points = rng.random((4, count, 2))
    for point, share in zip(points, (0.75, 0.5), strict=True):
        first, last = network.indptr[near], network.indptr[near + 1]
        along = (style < share) & (last > first)
        near[along] = network.neighbours[(first + point * (last - first))[along].astype(np.int64)]
    anchors[..., 0] = np.where(style < 0.75, near, anchors[..., 0])
    anchors[:, 1] = np.where(kind[:, 1:] < 0.5, anchors[:, 0], anchors[:, 1])
    anchors[kind[:, 0] > DOUBLE, 1] = NO_ANCHOR
    return anchors


@compactly
def merge_or_split(
    network: Network,
    state: State,
    scratch: Scratch,
    anchors: NDArray[np.int64],
    threshold: float,
    scans: int,
) -> bool:
    """Try one move, and accept it if its log Metropolis-Hastings ratio is above `threshold`."""
    prior, labels, k = state.prior[0], state.labels, state.prior[0].k
    steps = 1 + (anchors[1, 0] != NO_ANCHOR)
    if steps == 2:
        a, b = labels[anchors[0, 0]], labels[anchors[0, 1]]
        c, d = labels[anchors[1, 0]], labels[anchors[1, 1]]
        if a == b or not (c == d or ((c == a) | (c == b)) & ((d == a) | (d == b))):
            return False
    _keep_rates(state, False)
    ratio, done = 0.0, 0
    while done < steps and ratio > -math.inf:
        # A merge that is the whole move can be given up early, unless rates count too.
        floor = threshold if steps == 1 and prior.rates != DOMINANT else -math.inf
        i, j = anchors[done, 0], anchors[done, 1]
        ratio += _step(network, state, scratch, done, i, j, scans, floor)
        done += 1
    if ratio > threshold:
        return True
    for row in range(done - 1, -1, -1):
        for position in range(scratch.counts[row]):
            place(network, state, scratch.members[row, position], scratch.before[row, position])
    prior.k = k
    _keep_rates(state, True)
    return False


@inlined
def _step(
    network: Network,
    state: State,
    scratch: Scratch,
    row: int,
    i: int,
    j: int,
    scans: int,
    floor: float,
) -> float:
    """Merge or split, and return the log ratio. It is -inf if the step is impossible, or is a merge
    that cannot reach `floor`. The caller undoes what it does not accept."""
    prior, sizes, directed = state.prior[0], state.sizes, network.directed
    a, b, changes_k = wide(state.labels[i]), wide(state.labels[j]), prior.count_prior != GIVEN
    splitting, scratch.counts[row] = a == b, 0
    if splitting:
        if i == j or prior.k == (prior.k_limit if changes_k else state.summary[0].occupied):
            return -math.inf
        b = 0
        while sizes[b]:
            b += 1
    larger = a if sizes[a] >= sizes[b] else b
    count = _gather(state, scratch, row, i, j, a, b)
    if not count:
        return -math.inf
    members, before = scratch.members[row, :count], scratch.before[row]
    ratio = -_rate_density(state, directed, a, b)
    if splitting:
        prior.k += changes_k
    else:
        ratio += _merge_gain(network, state, members, a, b)
        if ratio <= floor:  # The ratio has yet to take a probability, so it can only fall.
            return -math.inf

    scratch.counts[row] = count
    _launch(network, state, scratch, members, a, b)
    while True:
        _renew_rates(state, directed, a, b, False)
        log_chance, moved = _scan(network, state, members, before, a, b, splitting or scans > 0)
        if scans == 0:
            break
        scans = scans - 1 if moved else 0

    if splitting:
        ratio -= log_chance + _merge_gain(network, state, members, a, b)
    else:
        ratio += log_chance
        if ratio <= floor:
            return -math.inf
        for position in range(count):
            place(network, state, members[position], larger)
        prior.k -= changes_k
    if prior.rates == DOMINANT:
        _renew_rates(state, directed, a, b, True)
    return ratio + _rate_density(state, directed, a, b)


@inlined
def _scan(
    network: Network,
    state: State,
    members: NDArray[np.uint32],
    before: NDArray[np.uint16],
    a: int,
    b: int,
    draw: bool,
) -> tuple[float, int]:
    """Give each free member block a or b, by a draw or else as it was `before`. Return the log
    chance of drawing that outcome, and how many moved."""
    log_chance, moved = 0.0, 0
    for position in range(2, len(members)):
        i, new = wide(members[position]), wide(before[position])
        if state.fixed[i]:
            continue
        count = count_links(network, state, i, enlist(state, enlist(state, 0, a), b))
        prepare_scores(network, state, i, count)
        lead = log_odds(network, state, i, a) - log_odds(network, state, i, b)
        odds = math.exp(-abs(lead))
        likelier, other = (a, b) if lead > 0.0 else (b, a)
        if draw:
            new = likelier if uniform(state.stream) * (1.0 + odds) < 1.0 else other
        log_chance -= math.log(1.0 + odds) + (0.0 if new == likelier else abs(lead))
        if new != state.labels[i]:
            move(network, state, i, new)
            moved += 1
        clear_links(state, count)
    return log_chance, moved


@inlined
def _gather(state: State, scratch: Scratch, row: int, i: int, j: int, a: int, b: int) -> int:
    """List the anchors, then the other members of a and b in order, and save their labels.

    Fixed nodes always go with the first anchor. Return the count, or 0 if one is with the second.
    """
    members, count = scratch.members[row], np.uint64(2)
    members[0], members[1] = i, j
    for node in range(np.uint64(len(state.labels))):
        if ((state.labels[node] == a) | (state.labels[node] == b)) and node != i and node != j:
            members[count] = node
            count += np.uint64(1)
    for position in range(count):
        node = members[position]
        scratch.before[row, position] = state.labels[node]
        if state.fixed[node] and (node == j or state.labels[node] == b):
            return 0
    return wide(count)


@compactly
def _merge_gain(
    network: Network, state: State, members: NDArray[np.uint32], a: int, b: int
) -> float:
    smaller, larger = (a, b) if state.sizes[a] < state.sizes[b] else (b, a)
    count = count_all_links(network, state, members, smaller)
    gain = merge_gain(network, state, smaller, larger)
    clear_links(state, count)
    return gain


@inlined
def _launch(
    network: Network,
    state: State,
    scratch: Scratch,
    members: NDArray[np.uint32],
    a: int,
    b: int,
) -> None:
    """Put in block b the second anchor's set in the template, a ball of random size around that
    anchor, or a random half."""
    stream, queue, template, style = (
        state.stream,
        scratch.queue,
        scratch.template,
        uniform(state.stream),
    )
    apart = template[members[0]] != template[members[1]]
    by_template = apart and uniform(stream) < 0.7
    goal = min(style, 0.5) * len(members) * (style < 0.8) * (not by_template)
    for position in range(len(members)):
        i = members[position]
        chosen = (
            template[i] == template[members[1]]
            if by_template
            else not goal and uniform(stream) < 0.5
        )
        place(
            network,
            state,
            i,
            b if position == 1 or (position and chosen and not state.fixed[i]) else a,
        )
    queue[0], done, size = members[1], 0, 1
    while done < size < goal:
        i = queue[done]
        done += 1
        first, last = network.indptr[i], network.indptr[i + 1]
        for edge in range(first, last):
            node = network.neighbours[edge]
            free = state.labels[node] == a and node != members[0] and not state.fixed[node]
            # Edges lighter than the node's mean are followed less often.
            heft = network.weights[edge] * (last - first) / network.strength[i]
            if free and size < goal and uniform(stream) < heft:
                place(network, state, node, b)
                queue[size] = node
                size += 1


@compactly
def _renew_rates(state: State, directed: int, a: int, b: int, redraw: bool) -> None:
    """Ready a scan with the posterior means of the rates that touch block a or b.

    Or `redraw` those rates, for a dominant diagonal, under which they cannot be integrated out.
    Proposing them from a free matrix's posterior leaves only the ratio of the prior's densities.
    """
    prior, summary, blocks, matrix = (
        state.prior[0],
        state.summary[0],
        state.blocks,
        state.prior[0].matrix,
    )
    if not matrix:
        summary.rate = likelihoods.mean_rate(prior, summary.links, summary.exposure, False)
    shared = likelihoods.natural_form(prior, summary.rate)
    for turn in range(2 + 2 * matrix):
        block = b if turn % 2 else a
        for other in range(summary.top if matrix else 1):
            row, column = (other, block) if turn >= 2 else (block, other)
            pair, inside = blocks[row, column], row == column or not matrix
            if redraw:
                pair.rate = likelihoods.draw_rate(
                    prior, pair.links, pair.exposure, inside, state.stream
                )
                if not directed:
                    blocks[column, row].rate = pair.rate
            else:
                rate = likelihoods.mean_rate(prior, pair.links, pair.exposure, inside)
                set_rate(state, row, column, rate, shared)
    for turn in range(2):
        block = b if turn else a
        state.shares[1, block] = math.log(state.sizes[block] + prior.alpha)
        set_field(state, block, directed)


@compactly
def _keep_rates(state: State, restore: bool) -> None:
    """Copy the rates of a dominant diagonal, or put the copy back."""
    for a in range(state.summary[0].top * (state.prior[0].rates == DOMINANT)):
        for b in range(state.summary[0].top):
            pair = state.blocks[a, b]
            pair.rate = pair.kept = pair.kept if restore else pair.rate


@compactly
def _rate_density(state: State, directed: int, a: int, b: int) -> float:
    """A dominant diagonal's log prior density of the rates that touch block a or b."""
    prior, density = state.prior[0], 0.0
    for turn in range(2 * (prior.rates == DOMINANT)):
        block = b if turn else a
        if state.sizes[block]:
            density += dominant.row_density(
                state.blocks, state.sizes, block, a, prior.delta, 1 + directed
            )
    return density
