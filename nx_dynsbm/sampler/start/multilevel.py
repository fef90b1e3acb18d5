"""Local moves, refinement and aggregation (Traag, Waltman and van Eck 2019), on the evidence.

The objective is the log posterior with one rate between communities, to the order of Stirling's
formula. Each level moves whole groups, so it joins fragments, and it frees a small group from a
large community. Negative links and a matrix of rates are left to the search, which judges what this
proposes by the model itself.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from ..._bundles import by_reference
from ..._jit import inlined, kernel
from ..._simd import cheap_log, prefetch
from ...models.network import Network
from ..chain import CALL_WORK
from ..state import Labels, compact

RANK = 6
"""Exposures with more factors are projected on this many, which is enough to show cohorts."""

PASSES = 2
"""Passes of local moves on each level. Later ones move little that the next level would not."""

PRICE = 2.0
"""The nats that a community's rate takes to describe, roughly."""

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
    """The blocks that one group links to. All but `linked` is zero when idle."""

    links_to: NDArray[np.float64]
    linked: NDArray[np.uint32]
    is_linked: NDArray[np.uint8]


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
    labels: Labels | None,
    slack: float,
    rng: np.random.Generator,
    pause: Callable[[], None],
) -> NDArray[np.uint32]:
    """Improve `labels`, or build communities up from single nodes, which needs no refinement.

    The share `slack` of the cost of describing the labels is waived, since entropy repays it.
    """
    n, level = len(level.groups), level._replace(log_factorials=(1 - slack) * level.log_factorials)
    links, pairs = network.strength.sum() / 2, network.pairs / 2
    overall = links / pairs if links and pairs > 0 else 1.0
    scratch = _Scratch(np.zeros(n), np.zeros(n + 1, np.uint32), np.zeros(n, np.uint8))

    def visit(
        blocks: NDArray, block_of: NDArray, bounds: NDArray, passes: int, forced: bool = False
    ) -> None:
        # Projected exposures can add up to more than there is.
        between = max(links - outer[:, LINKS].sum() + 1, 1)
        between /= max(pairs - outer[:, EXPOSURE].sum() + 1, 1)
        rates = min(between, overall), overall
        order, stale = _shuffled(len(block_of), rng), np.ones(len(block_of), np.bool_)
        stride = 1 + CALL_WORK * len(order) // (len(level.weights) + 1)
        order = np.concatenate([order] * passes)
        for first in range(0, len(order), stride):
            pause()
            part = order[first : first + stride]
            _move(level, blocks, block_of, bounds, forced, passes > 1, *rates, part, stale, scratch)

    outer, block_of = level.groups.copy(), np.arange(n, dtype=np.uint32)
    unbounded = np.zeros(n, np.uint32)
    groupings: list[NDArray[np.uint32]] = []
    if labels is not None:
        member = np.zeros(int(labels.max()) + 1, np.uint32)
        member[labels] = block_of
        visit(outer, block_of, member.take(labels), 1, forced=True)
    while True:
        # Sweeps have already placed the single nodes of given labels.
        if labels is None or groupings:
            visit(outer, block_of, unbounded, PASSES)
        inner, refined = outer, block_of
        if labels is not None:
            inner, refined = level.groups.copy(), np.arange(len(block_of), dtype=np.uint32)
            visit(inner, refined, block_of, 1)
        groups, refined = _filled(inner, refined)
        if len(groups) == len(block_of):
            break
        coarse = np.empty(len(groups), np.uint32)
        coarse[refined] = block_of
        (blocks, block_of), outer = _filled(outer, coarse), np.zeros_like(groups)
        outer[: len(blocks)] = blocks
        level = _aggregate(level, refined, groups, scratch)
        groupings.append(refined)
    return reduce(np.take, reversed(groupings), compact(block_of))


def _shuffled(count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """A random order. A long one keeps short stretches together, for the processor's cache."""
    width = min(1 + count // 500, 16)
    stretches = np.arange(count + -count % width).reshape(-1, width)
    order = stretches.take(rng.permutation(len(stretches)), axis=0).ravel()
    return order[order < count]


def _filled(table: NDArray, labels: NDArray[np.uint32]) -> tuple[NDArray, NDArray[np.uint32]]:
    """The rows of a table that have members, and the labels renumbered to match."""
    rows, number = (table[:, SIZE] > 0).nonzero()[0], np.empty(len(table), np.uint32)
    number[rows] = np.arange(len(rows), dtype=np.uint32)
    return table.take(rows, axis=0), number.take(labels)


def _aggregate(
    level: Level, labels: NDArray[np.uint32], groups: NDArray, scratch: _Scratch
) -> Level:
    size = min(len(level.weights), len(groups) ** 2) + 1
    layout = np.zeros(len(groups) + 1, np.uint32), np.empty(size, np.uint32), np.empty(size, "f4")
    coarse = Level(*layout, groups, level.log_factorials, level.directed)
    _contract(level, labels, coarse, scratch)
    return coarse._replace(weights=coarse.weights[: coarse.indptr[-1]])


@kernel
def _move(
    level: Level,
    blocks: NDArray[np.float64],
    block_of: NDArray[np.uint32],
    bounds: NDArray[np.uint32],
    forced: bool,
    revisit: bool,
    between: float,
    overall: float,
    order: NDArray[np.int64],
    stale: NDArray[np.bool_],
    scratch: _Scratch,
) -> None:
    """Move each stale group to the best block: one that it links to within its bound, or an empty
    one. If `forced`, its bound is the block to move to. To `revisit` is to make the neighbours of
    a group that moved stale. Otherwise this is a refinement, and a group that has been joined
    stays."""
    groups, spare, rates = level.groups, 0, (between, overall, math.log(overall / between))
    links_to, linked, is_linked = scratch.links_to, scratch.linked, scratch.is_linked
    refining = not (revisit or forced)
    for b in range(len(blocks)):
        blocks[b, VALUE] = _value(
            level, blocks[b, LINKS], blocks[b, EXPOSURE], blocks[b, SIZE], rates
        )
    for position in range(len(order)):
        g = np.uint64(order[position])
        ahead = level.indptr[np.uint64(order[min(position + 3, len(order) - 1)])]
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
            within = bounds[other] == bound
            count += np.uint64(within & (is_linked[block] == 0))
            is_linked[block] |= within
            links_to[block] += level.weights[edge] * within
        new, value = bound if forced else old, blocks[old, VALUE]
        _add(level, blocks, g, old, links_to[old], -1.0)
        if not forced:
            rest = _value(
                level, blocks[old, LINKS], blocks[old, EXPOSURE], blocks[old, SIZE], rates
            )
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
                if joined - blocks[b, VALUE] > best + 1e-9:
                    new, value, best = b, joined, joined - blocks[b, VALUE]
            alone = _value(level, links, exposure, size, rates) if size > 1 else -math.inf
            if alone > best + 1e-9:
                while blocks[spare, SIZE]:
                    spare = (spare + 1) % len(blocks)
                new, value = np.uint32(spare), alone
        _add(level, blocks, g, new, links_to[new], 1.0)
        blocks[new, VALUE], links_to[old], is_linked[old] = value, 0.0, 0
        for index in range(count):
            links_to[linked[index]], is_linked[linked[index]] = 0.0, 0
        if new != old:
            block_of[g] = new
            if revisit:
                for edge in range(level.indptr[g], level.indptr[g + np.uint64(1)]):
                    stale[level.neighbours[edge]] |= block_of[level.neighbours[edge]] != new


@inlined
def _value(
    level: Level, links: float, exposure: float, size: float, rates: tuple[float, float, float]
) -> float:
    """What a block adds to the log posterior, at the best rate that is not below the overall."""
    between, overall, floor = rates
    value = (
        level.log_factorials[np.uint64(np.int64(size))] - PRICE * (size > 0) + exposure * between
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


@kernel
def _contract(
    level: Level,
    labels: NDArray[np.uint32],
    coarse: Level,
    scratch: _Scratch,
) -> None:
    """Fill in the links between the groups that `labels` names."""
    links_to, following, is_linked = scratch.links_to, scratch.linked, scratch.is_linked
    # Chain each group's members, counted from 1. Its entry in `indptr` heads the chain for now.
    for i in range(len(labels)):
        following[i + 1] = coarse.indptr[labels[i] + 1]
        coarse.indptr[labels[i] + 1] = i + 1
    size = np.uint64(0)
    for group in range(len(coarse.groups)):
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
