"""The Gibbs sweep over whole paths, by forward filtering and backward sampling.

A node's units are on different factors and share no link, so given all other nodes the
likelihood of its path is a product over its units.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ..._jit import inlined, kernel, step
from ..._simd import cheap_exp
from ...models import paths as path_prior
from ...models.network import Network
from ...models.variates import uniform
from ..iteration import TRACES, Log, record
from ..moves.parameters import draw_parameters
from ..score import clear_links, count_links, move, score_blocks
from ..state import State
from .units import Paths

PATH_TRACES = (*TRACES, "stay_probability")
STAY = len(TRACES)

MODERATE = 50.0
"""Log-likelihoods up to this size need no centring before they are exponentiated."""

LEAST_SCORE = -200.0
"""A block's log-odds against the best are raised to this, which no chance of a switch offsets."""


@by_reference
class Motion(NamedTuple):
    """What a chain over paths keeps beside its `State`."""

    pace: NDArray[np.void]
    steps: NDArray[np.float64]
    """``(periods, blocks)``: how many paths step into each period from each block."""
    leavers: NDArray[np.float64]
    """How many of those change their label."""
    founders: NDArray[np.int64]
    """How many founders start in each block, less how many of their picks rejected it."""
    original: NDArray[np.float64]
    """The share of each original block, and zero for the others."""
    chances: NDArray[np.float64]
    """The chance to leave each block in each period."""
    outflow: NDArray[np.float64]
    """That chance over the other blocks' shares. Times a block's share, the chance to go there."""
    odds: NDArray[np.float64]
    """Scratch space: a row of blocks for each unit of one path, end to end."""
    totals: NDArray[np.float64]
    """For each of those units, the sum of the row before times the outflow."""


@kernel
def run_path_sweeps(
    network: Network, state: State, by_pick: State, paths: Paths, motion: Motion, log: Log
) -> float:
    """Fill the log. Return the last sweep's surprise, which estimates the paths' entropy.

    `by_pick` is `state` with sizes that count the draws from the shares instead of the units.
    """
    picks, surprise = by_pick.sizes, 0.0
    for row in range(len(log.traces)):
        draw_parameters(by_pick, network.directed)
        _open_sweep(state, picks, motion)
        surprise = 0.0
        for node in range(len(paths.start) - 1):
            first, last = paths.start[node], paths.start[node + 1]
            _weigh(network, state, paths, motion.odds, first, last)
            _filter(state, paths, motion, first, last)
            surprise -= _draw_back(network, state, picks, paths, motion, first, last)
        for i in range(log.labels.shape[1]):
            log.labels[row, i] = state.labels[paths.shown[i]]
        record(by_pick, network.directed, log, row)
        switches = 0.0
        for t in range(len(motion.steps)):
            for a in range(state.summary[0].top):
                steps, leavers = motion.steps[t, a], motion.leavers[t, a]
                log.traces[row, 0] += path_prior.log_prior(motion.pace[0], steps, leavers)[0]
                switches += leavers
        log.traces[row, STAY] = 1.0 - switches / max(paths.n_steps, 1)
    return surprise


@inlined
def _weigh(
    network: Network, state: State, paths: Paths, odds: NDArray[np.float64], first: int, last: int
) -> None:
    """Write each unit's likelihood of each block, up to a factor, to its row of `odds`."""
    top = np.uint64(state.summary[0].top)
    cells = np.uint64(last - first) * top
    if state.prior[0].matrix:
        for unit in range(first, last):
            _score_in_full(network, state, unit, odds[(unit - first) * np.int64(top) :])
    else:
        _score(network, state, paths, odds, np.uint64(first), np.uint64(last))
    extreme = 0
    for cell in range(cells):
        extreme += abs(odds[cell]) > MODERATE
    if extreme:
        _centre(state, odds, int(np.int64(cells)))
    for cell in range(cells):
        odds[cell] = cheap_exp(odds[cell])


@inlined
def _score(
    network: Network,
    state: State,
    paths: Paths,
    scores: NDArray[np.float64],
    first: np.uint64,
    last: np.uint64,
) -> None:
    """As `score_blocks` with one rate between communities, but for all blocks and a whole path.

    No loop here runs over one unit's few edges or blocks, whose ends a processor cannot foresee.
    """
    top = np.uint64(state.summary[0].top)
    for cell in range((last - first) * top):
        scores[cell] = 0.0
    for entry in range(network.factor_start[first], network.factor_start[last]):
        row, factor = paths.entry_step[entry] * top, network.factors[entry]
        exposure = network.exposure[entry]
        for a in range(top):
            scores[row + a] -= exposure * state.field[factor, a]
    for edge in range(network.indptr[first], network.indptr[last]):
        a = state.labels[network.neighbours[edge]]
        scores[paths.edge_step[edge] * top + a] += network.weights[edge] * state.natural[0, 0, a]
    for unit in range(first, last):
        own = state.labels[unit]
        scores[(unit - first) * top + own] += (
            network.self_exposure[unit] * state.normaliser[0, 0, own]
        )


@step
def _centre(state: State, scores: NDArray[np.float64], cells: int) -> None:
    """Make each row's scores relative to its best, and bring them into the range of `cheap_exp`."""
    top = state.summary[0].top
    for row in range(0, cells, top):
        best = -math.inf
        for a in range(top):
            if state.shares[0, a]:
                best = max(best, scores[row + a])
        for a in range(top):
            scores[row + a] = (
                max(scores[row + a] - best, LEAST_SCORE) if state.shares[0, a] else 0.0
            )


@inlined
def _open_sweep(state: State, picks: NDArray[np.int64], motion: Motion) -> None:
    """Draw the chances to leave and the original blocks. Clear the counts that a sweep makes."""
    top = state.summary[0].top
    path_prior.draw_chances(
        motion.pace[0], motion.steps, motion.leavers, motion.chances, top, state.stream
    )
    for a in range(top):
        founders, elsewhere = motion.founders[a], 1.0 - state.shares[0, a]
        original = founders > 0 if founders else uniform(state.stream) < path_prior.ORIGINAL
        motion.original[a] = original * state.shares[0, a]
        picks[a] = motion.founders[a] = 0
        for t in range(len(motion.steps)):
            motion.steps[t, a] = motion.leavers[t, a] = 0.0
            motion.outflow[t, a] = motion.chances[t, a] / elsewhere if elsewhere > 1e-12 else 0.0


@inlined
def _filter(state: State, paths: Paths, motion: Motion, first: int, last: int) -> None:
    """Turn each row of `odds` into the unit's odds given the path's data up to it."""
    top, odds, shares = np.uint64(state.summary[0].top), motion.odds, state.shares
    outflow, chances, length = motion.outflow, motion.chances, np.uint64(last - first)
    periods, final = paths.period[first:last], np.uint64(last - first - 1)
    t, total, leaving = periods[min(np.uint64(1), final)], 0.0, 0.0
    for a in range(top):
        odds[a] *= motion.original[a] if paths.founder[first] else shares[0, a]
        total += odds[a]
        leaving += odds[a] * outflow[t, a]
    for now in range(np.uint64(1), length):
        row, ahead = now * top, periods[min(now + np.uint64(1), final)]
        motion.totals[now] = left = leaving
        scale, total, leaving = 1.0 / total, 0.0, 0.0
        for a in range(top):
            before = odds[row - top + a]
            others = max(left - before * outflow[t, a], 0.0)
            odds[row + a] *= scale * (before * (1.0 - chances[t, a]) + shares[0, a] * others)
            total += odds[row + a]
            leaving += odds[row + a] * outflow[ahead, a]
        t = ahead


@inlined
def _draw_back(
    network: Network,
    state: State,
    picks: NDArray[np.int64],
    paths: Paths,
    motion: Motion,
    first: int,
    last: int,
) -> float:
    """Draw the path from its end, with its rejected picks. Return the log chance of all that."""
    top, odds, shares = state.summary[0].top, motion.odds, state.shares
    label, t, chance, log_chance = -1, 0, 1.0, 0.0
    for unit in range(last - 1, first - 1, -1):
        row, later = (unit - first) * top, label
        if later >= 0:
            kept = odds[row + later] * (1.0 - motion.chances[t, later])
            others = motion.totals[unit + 1 - first] - odds[row + later] * motion.outflow[t, later]
            stay = kept / (kept + shares[0, later] * max(others, 0.0))
            if uniform(state.stream) < stay:
                chance *= stay
            else:
                label, chance = -1, chance * (1.0 - stay)
        if label < 0:
            total = 0.0
            for a in range(top):
                if later >= 0:
                    odds[row + a] *= motion.outflow[t, a] * (a != later)
                total += odds[row + a]
            point = uniform(state.stream) * total
            for a in range(top):
                if odds[row + a] > 0.0 and point >= 0.0:
                    label = a
                    point -= odds[row + a]
            chance *= odds[row + label] / total
            if later >= 0:
                rejected = int(math.log(uniform(state.stream)) / shares[1, label])
                picks[label] += rejected
                picks[later] += 1
                motion.leavers[t, label] += 1.0
                chance *= 1.0 - shares[0, label]
                log_chance += rejected * shares[1, label] + math.log(chance)
                chance = 1.0
        motion.steps[t, label] += later >= 0
        t = paths.period[unit]
        if label != state.labels[unit]:
            move_unit(network, state, unit, label)
    picks[label] += 1
    if paths.founder[first]:
        motion.founders[label] += 1
        log_chance += _reject_latecomers(state, picks, motion)
    return log_chance + math.log(chance)


@inlined
def _reject_latecomers(state: State, picks: NDArray[np.int64], motion: Motion) -> float:
    """Draw the picks that came before an original block did. Return their log chance."""
    log_chance = 0.0
    while True:
        point, block, later = uniform(state.stream), -1, 0.0
        for a in range(state.summary[0].top):
            later += state.shares[0, a] - motion.original[a]
            if block < 0 and point < later:
                block = a
        if block < 0:
            return log_chance + math.log1p(-later)
        picks[block] += 1
        motion.founders[block] -= 1
        log_chance += state.shares[1, block]


@step
def _score_in_full(network: Network, state: State, unit: int, scores: NDArray[np.float64]) -> None:
    count = count_links(network, state, unit, 0)
    score_blocks(network, state, unit, count)
    clear_links(state, count)
    for a in range(state.summary[0].top):
        scores[a] = state.score[0, a] - state.shares[1, a] if state.shares[0, a] else 0.0


@step
def move_unit(network: Network, state: State, unit: int, label: int) -> None:
    count = count_links(network, state, unit, 0)
    move(network, state, unit, label)
    clear_links(state, count)
