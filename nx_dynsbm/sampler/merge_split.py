"""Merge two communities or split one, by restricted Gibbs scans (Jain and Neal 2004).

Two anchor nodes pick the move: a split if they share a community, else a merge. A *launch* divides
the members in a way that does not depend on their present labels. One more scan from there
proposes the split, or gives the chance that it would have proposed the present one. The rates
and shares are integrated out, and the next sweep draws them afresh.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._bundles import by_reference
from .._jit import inlined, kernel, step, wide
from ..models import diagonally_dominant, family
from ..models.network import Network
from ..models.prior import DOMINANT, GIVEN
from ..models.variates import uniform
from .evidence import merge_gain
from .node import clear_links, count_links, enlist, move, prefetch_links, score_blocks
from .parameters import set_pressure, set_rate
from .screen import Screen, note_move
from .state import State

# What a scan does with each member. FUSE moves it to block a, and SHIFT also sums the log-odds of a
# over b. PLACE moves it to its target, and SCORE also sums the log chance of drawing that target.
# DRAW does draw a or b.
FUSE, SHIFT, PLACE, SCORE, DRAW = map(wide, range(5))
# What to do with the rates of the two blocks.
PLUG_IN, KEEP, REDRAW, RESTORE = map(wide, range(4))


@by_reference
class Scratch(NamedTuple):
    """Working space, one entry a node."""

    members: NDArray[np.uint32]
    queue: NDArray[np.uint32]
    before: NDArray[np.uint16]
    target: NDArray[np.uint16]


def new_scratch(n: int) -> Scratch:
    return Scratch(*(np.zeros(n + 1, kind) for kind in ("u4", "u4", "u2", "u2")))


@kernel
def merge_or_split(
    network: Network,
    state: State,
    screen: Screen,
    scratch: Scratch,
    anchors: NDArray[np.int64],
    thresholds: NDArray[np.float64],
    scans: int,
) -> int:
    """Try a move for each column of `anchors`. Return the number accepted.

    A move is accepted if its log Metropolis-Hastings ratio is above its threshold. With `scans`
    of 0, a merge launches from the present split; that is for the search, and is not exact.
    """
    prior, labels, sizes, directed = state.prior[0], state.labels, state.sizes, network.directed
    dominant, changes_k, accepted = prior.family == DOMINANT, prior.count_prior != GIVEN, 0
    for attempt in range(len(thresholds)):
        i, j = anchors[0, attempt], anchors[1, attempt]
        a, b = wide(labels[i]), wide(labels[j])
        splitting = a == b
        if splitting:
            if (prior.k == prior.k_limit) if changes_k else (prior.k == state.summary[0].occupied):
                continue
            b = 0
            while sizes[b]:
                b += 1
        larger = a if sizes[a] >= sizes[b] else b
        members = scratch.members[: _gather(state, scratch, i, j, a, b)]
        ratio = 0.0
        if dominant:
            ratio -= _rate_density(state, directed, a, b)
            _visit_rates(state, directed, a, b, KEEP)

        if splitting:
            prior.k += changes_k
        else:
            ratio += merge_gain(state, directed, a, b, _cut(network, state, members, a, b))
            if dominant:
                scan(network, state, screen, members, scratch.target, larger, larger, FUSE)
                _visit_rates(state, directed, a, b, REDRAW)
                ratio += _rate_density(state, directed, a, b)
                scan(network, state, screen, members, scratch.before, a, b, PLACE)

        # A merge's ratio has yet to take a probability, so it can only fall.
        if splitting or ratio > thresholds[attempt]:
            if scans:
                _launch(network, state, scratch, members, a, b)
                scan(network, state, screen, members, scratch.target, a, b, PLACE)
            left = scans
            while True:
                _visit_rates(state, directed, a, b, PLUG_IN)
                mode = DRAW if splitting or left else SCORE
                log_chance, moved = scan(
                    network, state, screen, members[2:], scratch.before, a, b, mode
                )
                if left == 0:
                    break
                left = left - 1 if 50 * moved > len(members) else 0
            ratio += -log_chance if splitting else log_chance

        if splitting:
            ratio -= merge_gain(state, directed, a, b, _cut(network, state, members, a, b))
            if dominant:
                _visit_rates(state, directed, a, b, REDRAW)
                ratio += _rate_density(state, directed, a, b)
        accept = ratio > thresholds[attempt]
        accepted += accept
        if accept != splitting:
            scan(network, state, screen, members, scratch.target, larger, larger, FUSE)
            prior.k -= changes_k
        if dominant and not accept:
            _visit_rates(state, directed, a, b, RESTORE)
    return accepted


@kernel
def scan(
    network: Network,
    state: State,
    screen: Screen,
    members: NDArray[np.uint32],
    target: NDArray[np.uint16],
    a: int,
    b: int,
    mode: int,
) -> tuple[float, int]:
    """Visit the members in turn. Return the log chance of the outcome, and how many moved."""
    log_chance, moved = 0.0, 0
    for position in range(len(members)):
        prefetch_links(network, wide(members[min(position + 4, len(members) - 1)]))
        i = wide(members[position])
        old, new = wide(state.labels[i]), wide(target[i])
        if mode <= SHIFT:
            new = a
        if mode < SCORE and new == old:
            continue
        count = count_links(network, state, i)
        if mode == SHIFT or mode > PLACE:
            count = enlist(state, enlist(state, count, a), b)
            score_blocks(network, state, i, count)
            lead = state.score[0, a] - state.score[0, b]
            odds = math.exp(-abs(lead))
            likelier, other = (a, b) if lead > 0.0 else (b, a)
            if mode == DRAW:
                new = likelier if uniform(state.stream) * (1.0 + odds) < 1.0 else other
            surprise = math.log1p(odds) + (0.0 if new == likelier else abs(lead))
            log_chance += lead if mode == SHIFT else -surprise
        if new != old:
            move(network, state, i, new)
            note_move(network, screen, i, old, new)
            moved += 1
        clear_links(state, count)
    return log_chance, moved


@inlined
def _gather(state: State, scratch: Scratch, i: int, j: int, a: int, b: int) -> int:
    """List the anchors, then the other members of a and b in order, and save their labels."""
    scratch.members[0], scratch.members[1], count = i, j, 2
    for node in range(len(state.labels)):
        label = scratch.before[node] = state.labels[node]
        scratch.members[count] = node
        count += ((label == a) | (label == b)) & (node != i) & (node != j)
    return count


@step
def _cut(network: Network, state: State, members: NDArray[np.uint32], a: int, b: int) -> float:
    """The links between blocks a and b."""
    smaller, larger = (a, b) if state.sizes[a] < state.sizes[b] else (b, a)
    links = 0.0
    for position in range(len(members)):
        i = wide(members[position])
        if state.labels[i] == smaller:
            for edge in range(network.indptr[i], network.indptr[i + 1]):
                links += network.weights[edge] * (state.labels[network.neighbours[edge]] == larger)
    return links


@inlined
def _launch(
    network: Network, state: State, scratch: Scratch, members: NDArray[np.uint32], a: int, b: int
) -> None:
    """Aim a ball around the second anchor at block b, or else a random half of the members."""
    target, queue, stream = scratch.target, scratch.queue, state.stream
    style = uniform(stream)
    for position in range(len(members)):
        target[members[position]] = b if style < 0.2 and uniform(stream) < 0.5 else a
    target[members[0]], target[members[1]] = a, b
    goal = 0.5 * len(members)
    if style < 0.6:
        goal = 0.0 if style < 0.2 else goal * uniform(stream)
    queue[0], done, size = members[1], 0, 1
    while done < size < goal:
        i = wide(queue[done])
        done += 1
        first, last = network.indptr[i], network.indptr[i + 1]
        for edge in range(first, last):
            node = network.neighbours[edge]
            free = state.labels[node] == a or state.labels[node] == b
            free = free and target[node] == a and node != members[0] and size < goal
            # Edges lighter than the node's mean are followed less often.
            heft = network.weights[edge] * (last - first) / network.strength[i]
            if free and uniform(stream) < heft:
                target[node], queue[size] = b, node
                size += 1


@step
def _visit_rates(state: State, directed: int, a: int, b: int, action: int) -> None:
    """Act on every rate that touches block a or b.

    `PLUG_IN` readies a scan with the posterior means. The other actions serve the diagonally
    dominant model, whose rates cannot be integrated out: it proposes them from the Bernoulli
    model's posterior, which leaves only the ratio of its own prior densities to account for.
    """
    prior, summary, cells = state.prior[0], state.summary[0], state.cells
    full = prior.full
    if not full:
        links, pairs = summary.links, summary.pairs
        summary.rate = family.mean_rate(prior, links, pairs, False)
    for turn in range(2 + 2 * full):
        block, incoming = b if turn % 2 else a, turn >= 2
        for other in range(max(summary.top, b + 1) if full else 1):
            row, column = (other, block) if incoming else (block, other)
            cell = cells[row, column]
            inside = row == column or not full
            if action == PLUG_IN:
                rate = family.mean_rate(prior, cell.links, cell.pairs, inside)
                set_rate(state, row, column, rate)
            elif action == KEEP:
                cell.kept = cell.rate
            elif action == RESTORE:
                cell.rate = cell.kept
            else:
                links, pairs = cell.links, cell.pairs
                cell.rate = family.draw_rate(prior, links, pairs, inside, state.stream)
                if not directed:
                    cells[column, row].rate = cell.rate
    for turn in range(2 * (action == PLUG_IN)):
        block = b if turn else a
        state.shares[1, block] = math.log(state.sizes[block] + prior.alpha)
        set_pressure(state, block, directed)


@step
def _rate_density(state: State, directed: int, a: int, b: int) -> float:
    """The diagonally dominant prior's log density of the rates that touch block a or b."""
    delta, density = state.prior[0].delta, 0.0
    for turn in range(2):
        block = b if turn else a
        if state.sizes[block]:
            density += diagonally_dominant.row_density(
                state.cells, state.sizes, block, a, delta, 1 + directed
            )
    return density
