"""The Gibbs sweep over whole paths, by forward filtering and backward sampling.

A node's units are on different channels and share no link, so given all other nodes the
likelihood of its path is a product over its units.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._jit import inlined, kernel, step
from ...models import paths as path_prior
from ...models import sizes
from ...models.network import Network
from ...models.variates import uniform
from ..evidence import log_likelihood
from ..node import clear_links, count_links, move, score_blocks
from ..parameters import draw_parameters
from ..state import State
from ..sweep import TRACES, Log, record
from .units import Paths

PATH_TRACES = (*TRACES, "stay_probability")
STAY = len(TRACES)

LEAST_SCORE = -200.0
"""A block's log-odds against the best are raised to this, which no chance of a switch offsets."""


class Motion(NamedTuple):
    """What a chain over paths keeps beside its `State`."""

    periods: NDArray[np.void]
    shape: NDArray[np.float64]
    """The a and b of the prior on the periods' chances."""
    odds: NDArray[np.float64]
    """Scratch space: a row of blocks for each unit of one path, end to end."""
    totals: NDArray[np.float64]
    """The sum of each of those rows."""


@kernel
def run_path_sweeps(
    network: Network, state: State, by_segment: State, paths: Paths, motion: Motion, log: Log
) -> float:
    """Fill the log. Return the last sweep's surprise, which estimates the paths' entropy.

    `by_segment` is `state` with sizes that count segments instead of units.
    """
    periods, segments, surprise = motion.periods, by_segment.sizes, 0.0
    steps = len(paths.shown) - (len(paths.start) - 1)
    for row in range(len(log.traces)):
        draw_parameters(by_segment, network.directed)
        path_prior.draw_chances(periods, motion.shape, state.stream)
        for a in range(len(segments)):
            segments[a] = 0
        for t in range(len(periods)):
            periods[t]["redraws"] = 0.0
        surprise, switches = 0.0, 0
        for node in range(len(paths.start) - 1):
            first, last = paths.start[node], paths.start[node + 1]
            _weigh(network, state, motion.odds, first, last)
            _filter(state, paths, motion, first, last)
            log_chance, changes = _draw_back(network, state, segments, paths, motion, first, last)
            surprise -= log_chance
            switches += changes
        for i in range(log.labels.shape[1]):
            log.labels[row, i] = state.labels[paths.shown[i]]
        record(by_segment, network.directed, log, row)
        log.traces[row, 0] += path_prior.log_prior(periods, motion.shape[0], motion.shape[1])
        log.traces[row, STAY] = 1.0 - switches / max(steps, 1)
    return surprise


@kernel
def relabel(
    network: Network,
    state: State,
    paths: Paths,
    units: NDArray[np.int64],
    labels: NDArray[np.uint16],
    gains: NDArray[np.float64],
) -> None:
    """Give `units`, sorted by period, these labels. Add up the log-likelihood gained by period."""
    before = log_likelihood(state, network.directed)
    for position in range(len(units)):
        unit = units[position]
        _move(network, state, unit, np.int64(labels[position]))
        period = paths.period[unit]
        if position + 1 == len(units) or paths.period[units[position + 1]] != period:
            after = log_likelihood(state, network.directed)
            gains[period] += after - before
            before = after


@kernel
def log_path_prior(state: State, segments: NDArray[np.int64], motion: Motion) -> float:
    """The log prior of paths with these segments and redraws."""
    redraws = path_prior.log_prior(motion.periods, motion.shape[0], motion.shape[1])
    return redraws + sizes.log_prior(state.prior[0], segments)


@inlined
def exp_of_negative(x: float) -> float:
    """exp(x) from `LEAST_SCORE` to 0, by arithmetic that vectorises: a series, then squaring."""
    x *= 2.0**-10
    y = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))
    y = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * y)))
    for _ in range(10):
        y *= y
    return y


@inlined
def _weigh(
    network: Network, state: State, odds: NDArray[np.float64], first: int, last: int
) -> None:
    """Write each unit's likelihood of each block, relative to its best, to `odds`."""
    top = np.uint64(state.summary[0]["top"])
    row = np.uint64(0)
    for unit in range(np.uint64(first), np.uint64(last)):
        if state.prior[0]["full"]:
            _score_in_full(network, state, np.int64(unit))
            for a in range(top):
                odds[row + a] = state.score[0, a] - state.shares[1, a]
        else:
            # As `score_blocks`, but for every block, so that none needs to be listed.
            for a in range(top):
                odds[row + a] = 0.0
            after = unit + np.uint64(1)
            for entry in range(network.channel_start[unit], network.channel_start[after]):
                channel, exposure = network.channels[entry], network.exposure[entry]
                for a in range(top):
                    odds[row + a] -= exposure * state.pressure[channel, a]
            for edge in range(network.indptr[unit], network.indptr[after]):
                block = state.labels[network.neighbours[edge]]
                odds[row + block] += network.weights[edge] * state.gain[0, 0, block]
            own = state.labels[unit]
            odds[row + own] += network.self_exposure[unit] * state.cost[0, 0, own]
        best = -math.inf
        for a in range(top):
            if state.shares[0, a] > 0.0 and odds[row + a] > best:
                best = odds[row + a]
        for a in range(top):
            odds[row + a] -= best
        row += top
    for cell in range(row):
        # An unused block's score may be anything, NaN too. Its share of zero rules it out.
        score = odds[cell] if odds[cell] > LEAST_SCORE else LEAST_SCORE
        odds[cell] = exp_of_negative(score if score < 0.0 else 0.0)


@inlined
def _filter(state: State, paths: Paths, motion: Motion, first: int, last: int) -> None:
    """Turn each row of `odds` into the unit's odds given the path's data up to it."""
    top, odds = np.uint64(state.summary[0]["top"]), motion.odds
    row = before = np.uint64(0)
    total = 1.0
    for unit in range(first, last):
        redraw = motion.periods[paths.period[unit]]["chance"] if unit > first else 1.0
        keep, total = (1.0 - redraw) / total, 0.0
        for a in range(top):
            odds[row + a] *= keep * odds[before + a] + redraw * state.shares[0, a]
            total += odds[row + a]
        motion.totals[unit - first] = total
        before = row
        row += top


@inlined
def _draw_back(
    network: Network,
    state: State,
    segments: NDArray[np.int64],
    paths: Paths,
    motion: Motion,
    first: int,
    last: int,
) -> tuple[float, int]:
    """Draw the path and its redraws from its end. Return their log chance, and the switches."""
    top, odds = state.summary[0]["top"], motion.odds
    label, switches, chance, log_chance = 0, 0, 1.0, 0.0
    for unit in range(last - 1, first - 1, -1):
        row, total = (unit - first) * top, motion.totals[unit - first]
        fresh = unit == last - 1
        if not fresh:
            period = motion.periods[paths.period[unit + 1]]
            kept = (1.0 - period["chance"]) * odds[row + label]
            redrawn = period["chance"] * state.shares[0, label] * total
            fresh = uniform(state.stream) * (kept + redrawn) < redrawn
            chance *= (redrawn if fresh else kept) / (kept + redrawn)
            if fresh:
                period["redraws"] += 1.0
        if fresh:
            later, point = label, uniform(state.stream) * total
            for a in range(top):
                if odds[row + a] > 0.0 and point >= 0.0:
                    label = a
                    point -= odds[row + a]
            segments[label] += 1
            switches += unit < last - 1 and label != later
            log_chance += math.log(chance * odds[row + label] / total)
            chance = 1.0
        if label != state.labels[unit]:
            _move(network, state, unit, label)
    return log_chance + math.log(chance), switches


@step
def _score_in_full(network: Network, state: State, unit: int) -> None:
    count = count_links(network, state, unit)
    score_blocks(network, state, unit, count)
    clear_links(state, count)


@step
def _move(network: Network, state: State, unit: int, label: int) -> None:
    count = count_links(network, state, unit)
    move(network, state, unit, label)
    clear_links(state, count)
