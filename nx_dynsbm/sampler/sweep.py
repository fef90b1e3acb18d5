"""The Gibbs sweep."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._bundles import by_reference
from .._jit import inlined, kernel, wide
from ..models import sizes
from ..models.network import Network
from ..models.variates import reserve, uniform, uniform_at
from .evidence import log_likelihood
from .node import clear_links, count_links, enlist, move, prefetch_links, pressure_on, score_blocks
from .parameters import draw_parameters
from .screen import Screen, exceeds, measure_drift, note_move, note_pressure, surely_stays
from .state import State

TRACES = ("log_posterior", "n_communities", "alpha", "between_rate")


@by_reference
class Log(NamedTuple):
    """Where the draws go, a row for each sweep."""

    labels: NDArray[np.uint16]
    rates: NDArray[np.float32]
    """``(sweeps, blocks, blocks or 1)``, laid out as `State.cells`."""
    shares: NDArray[np.float32]
    traces: NDArray[np.float64]
    """``(sweeps, len(TRACES))``."""

    def rows(self, part: slice) -> "Log":
        return Log(self.labels[part], self.rates[part], self.shares[part], self.traces[part])


@kernel
def run_sweeps(network: Network, state: State, screen: Screen, log: Log) -> int:
    """Fill the log. Return how many updates the screen let through."""
    updated = 0
    for row in range(len(log.traces)):
        draw_parameters(state, network.directed)
        measure_drift(state, screen)
        updated += _sweep(network, state, screen)
        for i in range(len(state.labels)):
            log.labels[row, i] = state.labels[i]
        record(state, network.directed, log, row)
    return updated


@inlined
def record(state: State, directed: int, log: Log, row: int) -> None:
    """Write the parameters and traces to a row of the log."""
    prior, summary = state.prior[0], state.summary[0]
    for a in range(summary.top):
        log.shares[row, a] = max(state.shares[0, a], 1e-37 * state.sizes[a])
        for b in range(summary.top if prior.full else 1):
            log.rates[row, a, b] = state.cells[a, b].rate
    log_prior = sizes.log_prior(prior, state.sizes)
    log.traces[row, 0] = log_prior + log_likelihood(state, directed)
    log.traces[row, 1] = summary.occupied
    log.traces[row, 2] = prior.alpha
    log.traces[row, 3] = summary.rate


@inlined
def _sweep(network: Network, state: State, screen: Screen) -> int:
    """Draw each node's label given all others. Return how many nodes the screen let through."""
    n, key = len(state.labels), reserve(state.stream, len(state.labels))
    pending, start, updated = screen.pending, 0, 0
    while start < n:
        # Screening a stretch at once needs no branch, and lets its links load side by side.
        end, waiting = min(start + len(pending), n), 0
        for i in range(start, end):
            pending[i - start] = not surely_stays(state, screen, i, uniform_at(key, i))
        for i in range(start, end):
            flagged, pending[waiting] = pending[i - start], i
            waiting += flagged
        for turn in range(min(waiting, 3)):
            prefetch_links(network, pending[turn])
        for turn in range(waiting):
            prefetch_links(network, pending[min(turn + 3, waiting - 1)])
            i = pending[turn]
            updated += 1
            if (
                _update(network, state, screen, i, uniform_at(key, i), end)
                and waiting - turn < end - i
            ):
                end = i + 1
                break
        start = end
    return updated


@inlined
def _update(
    network: Network, state: State, screen: Screen, i: int, chance: float, end: int
) -> bool:
    """Update node i. Return whether that may have raised the bound of a later node before `end`."""
    old, full, pressure = wide(state.labels[i]), state.prior[0].full, screen.drift[0].pressure
    new, count = _draw_label(network, state, i, chance)
    near = False
    if new != old:
        move(network, state, i, new)
        note_move(network, screen, i, old, new)
        for entry in range(network.channel_start[i], network.channel_start[i + 1]):
            channel = network.channels[entry] ^ network.directed
            for position in range(state.summary[0].top if full else 2):
                note_pressure(
                    state, screen, channel, position if full else new if position else old
                )
        for edge in range(network.indptr[i], network.indptr[i + 1]):
            near |= (i < network.neighbours[edge]) & (network.neighbours[edge] < end)
    clear_links(state, count)
    return near or screen.drift[0].pressure > pressure


@inlined
def _draw_label(network: Network, state: State, i: int, chance: float) -> tuple[int, int]:
    """Draw node i's label. Return it, and the number of listed blocks.

    With one rate between communities, a block that the node has no link to has odds of at most
    its share. Rejection sampling under that envelope spares scoring them all, which is left for
    when it fails repeatedly. The node's own block comes last, so that it stays whenever `chance`
    is high.
    """
    summary, odds, listed = state.summary[0], state.score[1], state.listed
    count = count_links(network, state, i)
    tries = 0 if state.prior[0].full else summary.top // 4
    while True:
        log_envelope = 0.0
        if tries == 0:
            log_envelope = -math.inf
            for block in range(summary.top):
                if state.shares[0, block]:
                    count = enlist(state, count, block)
        score_blocks(network, state, i, count)
        best = log_envelope
        for position in range(1, count):
            best = max(best, state.score[0, listed[position]])
        if exceeds(chance / count, best - state.score[0, listed[0]]):
            return wide(listed[0]), count
        best = max(best, state.score[0, listed[0]])
        total = envelope = math.exp(log_envelope - best)
        for position in range(count):
            odds[position] = math.exp(state.score[0, listed[position]] - best)
            total += odds[position]
        while True:
            point = chance * total
            for position in range(1, count):
                point -= odds[position]
                if point < 0.0:
                    return wide(listed[position]), count
            if point >= envelope:
                return wide(listed[0]), count
            block = block_at(state, point / envelope)
            if not state.is_listed[block] and state.shares[0, block]:
                pressure = pressure_on(network, state, i, block)
                if math.log(uniform(state.stream)) < -pressure:
                    return block, count
            chance = uniform(state.stream)
            tries -= 1
            if tries == 0:
                break


@inlined
def block_at(state: State, point: float) -> int:
    """The block at this point of the cumulative shares."""
    low, high = 0, state.summary[0].top - 1
    while low < high:
        middle = (low + high) >> 1
        if state.shares[2, middle] > point:
            high = middle
        else:
            low = middle + 1
    return low
