"""Local moves, refinement and aggregation (Traag, Waltman and van Eck 2019), on the evidence.

The objective is the log posterior with one rate between communities, to the order of Stirling's
formula. Each level moves whole groups, so it joins fragments, and it frees a small group from a
large community. Negative links and a matrix of rates are left to the search, which judges what this
proposes by the model itself.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from ..._bundles import by_reference
from ..._jit import compactly, inlined, kernel, wide
from ..._simd import cheap_log, indicator, prefetch
from ...models.network import Network
from ...models.variates import Stream, new_stream, uniform
from ..chain import CALL_WORK, Chain
from ..state import compact

RANK = 6
"""Exposures with more factors are projected on this many, which is enough to show cohorts."""

PASSES = 2
"""Passes of local moves on each level. Later ones move little that the next level would not."""

PRICE = 2.0
"""The nats that a community's rate takes to describe, roughly."""

REPAID = 0.5
"""The share of the labels' cost that their entropy repays is about this times the mixing. Unless it
is waived, one community snowballs while the others are too small to hold their members."""

type Terms = tuple[float, float, float, float]
"""The rate between communities, the overall rate, the log of their ratio, and the share of the
labels' cost that counts."""

# The columns of a table of groups or blocks. The exposure's factors follow.
LINKS, EXPOSURE, SIZE, VALUE, FACTORS = range(5)


@by_reference
class Level(NamedTuple):
    """The links between groups of nodes, and a row of statistics for each group."""

    indptr: NDArray[np.uint32]
    neighbours: NDArray[np.uint32]
    weights: NDArray[np.float32]
    groups: NDArray[np.float64]
    log_factorials: NDArray[np.float64]
    directed: int


@by_reference
class _Scratch(NamedTuple):
    """Working space, for as many groups as there are nodes."""

    links_to: NDArray[np.float64]
    linked: NDArray[np.uint32]
    """The blocks that one group links to. `links_to` and `is_linked` are zero when idle."""
    is_linked: NDArray[np.uint8]
    order: NDArray[np.uint32]
    stale: NDArray[np.bool_]
    refined: NDArray[np.uint32]
    """The group that each one joins on the next level."""
    rates: NDArray[np.float64]
    """The rate between communities, and the overall rate."""
    stream: Stream
    links: float
    pairs: float
    """The links and exposure of the whole network."""


@by_reference
class _Ascent(NamedTuple):
    """How far the search has come, so that it can pause."""

    blocks: NDArray[np.float64]
    block_of: NDArray[np.uint32]
    """For each group of the present level."""
    group_of: NDArray[np.uint32]
    """For each node."""
    position: NDArray[np.int64]
    """The depth of that level, its number of groups, and the turns taken on it."""
    refines: bool


def first_level(network: Network) -> Level:
    """The level on which each node is a group."""
    n, sides = len(network.strength), 1 + network.directed
    exposure = network.exposure_matrix()
    if network.n_factors > RANK * sides:
        parts = [exposure[:, side::sides] for side in range(sides)]
        # Two rounds of subspace iteration, from a start that ignores the order of the snapshots.
        basis: Any = np.random.default_rng(0).normal(size=(n, RANK))
        for _ in range(2):
            over_time = np.linalg.qr(sum(part.T @ basis for part in parts))[0]
            basis = sum(part @ over_time for part in parts)
        factors = np.stack([part @ over_time for part in parts], axis=2).reshape(n, -1)
    else:
        factors = exposure.toarray()
    groups = np.zeros((n, FACTORS + factors.shape[1]))
    groups[:, SIZE], groups[:, FACTORS:] = 1, factors
    links = network.indptr, network.neighbours, network.weights
    return Level(*links, groups, gammaln(np.arange(1, n + 2)), network.directed)


def multilevel(
    network: Network,
    level: Level,
    chain: Chain | None,
    rng: np.random.Generator,
    pause: Callable[[], None],
) -> NDArray[np.uint32]:
    """Improve a chain's labels. Without one, build up from single nodes and skip refinement."""
    n = len(level.groups)
    links, pairs = network.strength.sum() / 2, network.pairs / 2
    scratch = _Scratch(
        np.zeros(n),
        np.zeros(n + 1, np.uint32),
        np.zeros(n, np.uint8),
        np.empty(n, np.uint32),
        np.empty(n, np.bool_),
        np.empty(n, np.uint32),
        np.full(2, links / pairs if links and pairs > 0 else 1.0),
        new_stream(rng),
        float(links),
        pairs,
    )

    singles, size = np.arange(n, dtype=np.uint32), len(level.weights) + 1
    if chain is None:
        ascent = _Ascent(level.groups.copy(), singles.copy(), singles, np.array([0, n, 0]), False)
    else:
        # Sweeps have already placed its single nodes.
        blocks, position = _blocks_of(level, chain), np.array([0, n, PASSES * n])
        ascent = _Ascent(blocks, chain.labels.astype(np.uint32), singles, position, True)
    # The coarser levels take turns in these two.
    odd, even = (
        level._replace(
            indptr=np.zeros(n + 1, np.uint32),
            neighbours=np.empty(size, np.uint32),
            weights=np.empty(size, np.float32),
            groups=np.empty_like(level.groups),
        )
        for _ in range(2)
    )
    pause()
    while not _ascend(level, odd, even, ascent, scratch, CALL_WORK):
        pause()
    return compact(ascent.block_of.take(ascent.group_of))


def _blocks_of(level: Level, chain: Chain) -> NDArray[np.float64]:
    """The table of a chain's blocks, with a spare row for each node."""
    blocks, labels = np.zeros_like(level.groups), chain.labels.astype(np.intp)
    used = blocks[: len(chain.inside)]
    used[:, LINKS], used[:, SIZE] = chain.inside["links"], chain.state.sizes
    for column in range(FACTORS, blocks.shape[1]):
        used[:, column] = np.bincount(labels, level.groups[:, column], len(used))
    itself = np.bincount(labels, _squares(level, level.groups), len(used))
    used[:, EXPOSURE] = (_squares(level, used) - itself) / 2
    return blocks


def _squares(level: Level, table: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row's exposure to itself."""
    partners = np.arange(FACTORS, table.shape[1]) ^ level.directed
    return np.einsum("ij,ij->i", table[:, FACTORS:], table[:, partners])


@kernel
def _ascend(
    finest: Level, odd: Level, even: Level, ascent: _Ascent, scratch: _Scratch, work: int
) -> bool:
    """Move, refine and aggregate, level after level, for about `work` links. Say if that is all."""
    position = ascent.position
    while work > 0:
        depth, count, turn = position[0], position[1], position[2]
        level = odd if depth % 2 else even if depth else finest
        coarse, refining = even if depth % 2 else odd, turn >= PASSES * count
        if turn == PASSES * count:
            _begin_refining(level, coarse, ascent, count, scratch)
        if turn < (PASSES + ascent.refines) * count:
            first, links = turn - refining * PASSES * count, wide(level.indptr[count]) + count
            last = min(count if refining else PASSES * count, first + 1 + work * count // links)
            _visit(level, coarse, ascent, count, refining, first, last, scratch)
            position[2] += last - first
            work -= (last - first) * links // count
        else:
            left = _aggregate(level, coarse, ascent, count, scratch)
            if left == count:
                return True
            position[0], position[1], position[2] = depth + 1, left, 0
    return False


@compactly
def _begin_refining(
    level: Level, coarse: Level, ascent: _Ascent, count: int, scratch: _Scratch
) -> None:
    """Let the next level's groups begin as this level's or, with no refinement, as its blocks."""
    table = level.groups if ascent.refines else ascent.blocks
    for g in range(np.uint64(count)):
        scratch.refined[g] = g if ascent.refines else ascent.block_of[g]
        for column in range(np.uint64(table.shape[1])):
            coarse.groups[g, column] = table[g, column]


@inlined
def _visit(
    level: Level,
    coarse: Level,
    ascent: _Ascent,
    count: int,
    refining: bool,
    first: int,
    last: int,
    scratch: _Scratch,
) -> None:
    """Take these turns of a visit to the groups."""
    if not first:
        _begin_visit(ascent.blocks[:count], scratch)
    between, overall = scratch.rates[0], scratch.rates[1]
    rates = between, overall, math.log(overall / between), 1.0 - REPAID * between / overall
    blocks = (coarse.groups if refining else ascent.blocks)[:count]
    for b in range(count * (not first)):
        blocks[b, VALUE] = _value(
            level, blocks[b, LINKS], blocks[b, EXPOSURE], blocks[b, SIZE], rates
        )
    block_of = scratch.refined if refining else ascent.block_of
    _take_turns(level, blocks, block_of, ascent.block_of, refining, first, last, rates, scratch)


@compactly
def _take_turns(
    level: Level,
    blocks: NDArray[np.float64],
    block_of: NDArray[np.uint32],
    bounds: NDArray[np.uint32],
    refining: bool,
    first: int,
    last: int,
    rates: Terms,
    scratch: _Scratch,
) -> None:
    """Move each stale group to the best block: one that it links to, or an empty one.

    While `refining`, it keeps within its bound, stays once joined, and makes no neighbour stale.
    """
    groups, spare, order, stale = level.groups, 0, scratch.order, scratch.stale
    links_to, linked, is_linked = scratch.links_to, scratch.linked, scratch.is_linked
    position = first % len(blocks)
    for _ in range(first, last):
        g = np.uint64(order[np.uint64(position)])
        position = position + 1 if position + 1 < len(blocks) else 0
        ahead = level.indptr[np.uint64(order[np.uint64(min(position + 2, len(blocks) - 1))])]
        prefetch(level.neighbours, ahead)
        prefetch(level.weights, ahead)
        links, exposure, size = groups[g, LINKS], groups[g, EXPOSURE], groups[g, SIZE]
        count, old, bound = np.uint64(0), block_of[g], bounds[g]
        if not stale[g] or (refining and blocks[old, SIZE] > size):
            continue
        stale[g], is_linked[old] = False, 1
        for edge in range(level.indptr[g], level.indptr[g + np.uint64(1)]):
            other = level.neighbours[edge]
            block = linked[count] = block_of[other]
            within = not refining or bounds[other] == bound
            count += np.uint64(within & (is_linked[block] == 0))
            is_linked[block] |= within
            links_to[block] += level.weights[edge] * within
        new, value = wide(old), blocks[old, VALUE]
        _add(level, blocks, g, old, links_to[old], -1.0)
        rest = _value(level, blocks[old, LINKS], blocks[old, EXPOSURE], blocks[old, SIZE], rates)
        blocks[old, VALUE], best = rest, value - rest
        for index in range(count):
            b = linked[index]
            joined = _value(
                level,
                blocks[b, LINKS] + links + links_to[b],
                blocks[b, EXPOSURE] + exposure + _meeting(level, blocks, g, b),
                blocks[b, SIZE] + size,
                rates,
            )
            gain = joined - blocks[b, VALUE]
            new += (wide(b) - new) * indicator(gain > best + 1e-9)
            best = max(best, gain)
        value = blocks[np.uint64(new), VALUE] + best
        alone = _value(level, links, exposure, size, rates) if size > 1 else -math.inf
        if alone > best + 1e-9:
            while blocks[spare, SIZE]:
                spare = (spare + 1) % len(blocks)
            new, value = spare, alone
        _add(level, blocks, g, new, links_to[new], 1.0)
        blocks[new, VALUE], links_to[old], is_linked[old] = value, 0.0, 0
        for index in range(count):
            links_to[linked[index]], is_linked[linked[index]] = 0.0, 0
        if new != old:
            block_of[g] = new
            if not refining:
                for edge in range(level.indptr[g], level.indptr[g + np.uint64(1)]):
                    stale[level.neighbours[edge]] |= block_of[level.neighbours[edge]] != new


@compactly
def _begin_visit(outer: NDArray[np.float64], scratch: _Scratch) -> None:
    """Set the rate between, and make all groups stale in a random order. A long order keeps short
    stretches together, for the processor's cache."""
    count, links, pairs = len(outer), scratch.links + 1, scratch.pairs + 1
    for b in range(count):
        links, pairs, scratch.stale[b] = links - outer[b, LINKS], pairs - outer[b, EXPOSURE], True
    # Projected exposures can add up to more than there is.
    scratch.rates[0] = min(max(links, 1.0) / max(pairs, 1.0), scratch.rates[1])
    width, firsts, done = min(1 + count // 500, 16), scratch.linked, 0
    stretches = -(-count // width)
    for stretch in range(stretches):
        other = int(uniform(scratch.stream) * (stretch + 1))
        firsts[stretch] = firsts[other]
        firsts[other] = stretch * width
    for stretch in range(stretches):
        for g in range(wide(firsts[stretch]), min(firsts[stretch] + width, count)):
            scratch.order[done] = g
            done += 1


@inlined
def _value(level: Level, links: float, exposure: float, size: float, rates: Terms) -> float:
    """What a block adds to the log posterior, at the best rate that is not below the overall."""
    between, overall, floor, cost = rates
    value = (
        cost * level.log_factorials[np.uint64(np.int64(size))]
        - PRICE * (size > 0)
        + exposure * between
    )
    exposure = max(exposure, 1e-9 * links)
    if links <= max(exposure * overall, 0.0):
        return value + links * floor - exposure * overall
    return value + links * (cheap_log(links / (exposure * between)) - 1.0)


@inlined
def _meeting(level: Level, blocks: NDArray[np.float64], g: int | np.uint64, b: int) -> float:
    """The exposure between a group and a block that it is not in."""
    total, column = 0.0, np.uint64(FACTORS)
    while column < np.uint64(blocks.shape[1]):
        partner = column ^ np.uint64(level.directed)
        total += level.groups[np.uint64(g), column] * blocks[np.uint64(b), partner]
        column += np.uint64(1)
    return total


@inlined
def _add(
    level: Level, blocks: NDArray[np.float64], g: int | np.uint64, b: int, links: float, sign: float
) -> None:
    """Put a group, which has these links to it, in a block, or take it out."""
    group, block, column = np.uint64(g), np.uint64(b), np.uint64(0)
    meeting = _meeting(level, blocks, g, b) if sign > 0 else 0.0
    while column < np.uint64(blocks.shape[1]):
        blocks[block, column] += sign * level.groups[group, column]
        column += np.uint64(1)
    blocks[block, LINKS] += sign * links
    blocks[block, EXPOSURE] += meeting if sign > 0 else -_meeting(level, blocks, g, b)


@compactly
def _aggregate(level: Level, coarse: Level, ascent: _Ascent, count: int, scratch: _Scratch) -> int:
    """Make the refined groups the next level, unless none was joined. Return their number."""
    refined, homes = scratch.refined[:count], scratch.linked
    left = _close_gaps(coarse.groups[:count], refined, scratch.order)
    if left < count:
        for g in range(np.uint64(count)):
            homes[refined[g]] = ascent.block_of[g]
        for g in range(np.uint64(left)):
            ascent.block_of[g], coarse.indptr[g + np.uint64(1)] = homes[g], 0
        for i in range(np.uint64(len(ascent.group_of))):
            ascent.group_of[i] = refined[ascent.group_of[i]]
        _close_gaps(ascent.blocks[:count], ascent.block_of[:left], scratch.order)
        _contract(level, refined, coarse, left, scratch)
    return left


@compactly
def _close_gaps(table: NDArray, labels: NDArray[np.uint32], number: NDArray) -> int:
    """Move the rows that have members to the top, and renumber the labels to match."""
    count = 0
    for row in range(len(table)):
        filled, number[row] = table[row, SIZE] > 0, count
        for column in range(table.shape[1]):
            value, table[row, column] = table[row, column], 0.0
            table[count, column] = value * indicator(filled)
        count += filled
    for g in range(len(labels)):
        labels[g] = number[labels[g]]
    return count


@compactly
def _contract(
    level: Level, labels: NDArray[np.uint32], coarse: Level, count: int, scratch: _Scratch
) -> None:
    """Fill in the links between the `count` groups that `labels` names."""
    links_to, following, is_linked = scratch.links_to, scratch.linked, scratch.is_linked
    # Chain each group's members, counted from 1. Its entry in `indptr` heads the chain for now.
    for i in range(len(labels)):
        following[i + 1] = coarse.indptr[labels[i] + 1]
        coarse.indptr[labels[i] + 1] = i + 1
    size = np.uint64(0)
    for group in range(count):
        first, member = size, coarse.indptr[group + 1]
        is_linked[group] = 1
        while member:
            for edge in range(level.indptr[member - 1], level.indptr[member]):
                other = coarse.neighbours[size] = labels[level.neighbours[edge]]
                size += np.uint64(is_linked[other] == 0)
                is_linked[other] = 1
                links_to[other] += level.weights[edge]
            member = following[member]
        links_to[group], is_linked[group] = 0.0, 0
        for entry in range(first, size):
            other = coarse.neighbours[entry]
            coarse.weights[entry], links_to[other], is_linked[other] = links_to[other], 0.0, 0
        coarse.indptr[group + 1] = size
