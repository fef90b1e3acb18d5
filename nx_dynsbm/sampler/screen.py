"""Skip the nodes that provably stay where they are.

A node's update turns one uniform number into a label, and the node stays whenever that number is
above its chance to leave. The screen bounds that chance in a few operations. A number above the
bound needs no update, so the draws are the very same with the screen as without it.

The bound starts from the node's log-odds of leaving in a *reference* state, and adds the most
that they can have risen since: through the drift of the parameters, and through the neighbours
that are away from their reference block, their *home*.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._bundles import by_reference
from .._jit import inlined, kernel, wide
from .._simd import prefetch
from ..models.network import Network, row_sums
from .node import clear_links, count_links, pressure_on, score_blocks
from .state import State, private

NOWHERE = 2**16 - 1
"""The home of a node that always counts as away."""

STEADY_LINKS = 30.0
"""With fewer links inside, a block's rate is so noisy that its drift would loosen every bound.
It is then no one's home, and the bound covers it as it covers blocks that a node has no link to."""

WATCH = np.dtype([(name, "f4") for name in ("log_odds", "strength", "exposure", "self_exposure")])
DRIFT = np.dtype([(name, "f8") for name in ("share", "gain", "cost", "pressure", "link")])


@by_reference
class Screen(NamedTuple):
    """The reference state, and how far the chain is from it."""

    home: NDArray[np.uint16]
    away: NDArray[np.float32]
    """Each node's links to neighbours that are not at home, twice if that home is its own too."""
    watch: NDArray[np.void]
    drift: NDArray[np.void]
    steady: NDArray[np.bool_]
    """The blocks that are homes."""
    log_shares: NDArray[np.float64]
    gain: NDArray[np.float64]
    cost: NDArray[np.float64]
    pressure: NDArray[np.float64]
    pending: NDArray[np.int64]
    """Scratch space for the nodes of one stretch that need an update."""


def open_screen(network: Network, state: State) -> Screen:
    """A screen that skips no node yet."""
    n = len(state.labels)
    watch = np.zeros(n, WATCH)
    watch["strength"], watch["self_exposure"] = network.strength, network.self_exposure
    watch["exposure"] = row_sums(network.channel_start, network.exposure)
    return Screen(
        home=np.full(n, NOWHERE, np.uint16),
        away=np.zeros(n, np.float32),
        watch=watch,
        drift=private(1, DRIFT),
        steady=np.zeros(len(state.sizes), np.bool_),
        log_shares=state.shares[1].copy(),
        gain=state.gain.copy(),
        cost=state.cost.copy(),
        pressure=state.pressure.copy(),
        pending=private(min(max(n // 128, 8), 384), np.int64),
    )


def rebase(network: Network, state: State, screen: Screen) -> float:
    """Make the state after a sweep the reference. Return an estimate of the labels' entropy."""
    screen.steady[:] = state.sizes > 0
    if not state.prior["full"][0]:
        screen.steady[state.cells["links"][:, 0] < STEADY_LINKS] = False
    screen.home[:] = np.where(screen.steady[state.labels], state.labels, NOWHERE)
    screen.log_shares[:], screen.pressure[:] = state.shares[1], state.pressure
    screen.gain[:], screen.cost[:] = state.gain, state.cost
    screen.away[:] = 0
    return _measure_odds(network, state, screen)


@kernel
def _measure_odds(network: Network, state: State, screen: Screen) -> float:
    full, summary, entropy = state.prior[0].full, state.summary[0], 0.0
    for i in range(len(state.labels)):
        own, watch = wide(state.labels[i]), screen.watch[i]
        count = count_links(network, state, i)
        score_blocks(network, state, i, count)
        rivals, unlisted = 0.0, 1.0
        for position in range(summary.top if full else count):
            block = position if full else state.listed[position]
            unlisted -= state.shares[0, block]
            if block != own:
                rivals += math.exp(state.score[0, block] - state.score[0, own])
        clear_links(state, count)
        bound = guess = rivals
        if not full:
            # The sweep's envelope bounds three things: itself, the steady blocks that gain their
            # first link with this node, and the blocks that are not steady.
            bound += 3.0 * math.exp(-state.score[0, own])
            typical = -pressure_on(network, state, i, own) - state.score[0, own]
            guess += max(unlisted, 1e-300) * math.exp(min(typical, 50.0))
        watch.log_odds = math.log(bound + 1e-300)
        entropy += math.log1p(min(guess, 1e20))
        if screen.home[i] == NOWHERE:
            _shift_away(network, screen, i, 1.0)
    return entropy


@inlined
def _shift_away(network: Network, screen: Screen, i: int, sign: float) -> None:
    for edge in range(network.indptr[i], network.indptr[i + 1]):
        prefetch(screen.home, network.neighbours[edge])
        prefetch(screen.away, network.neighbours[edge])
    for edge in range(network.indptr[i], network.indptr[i + 1]):
        other = network.neighbours[edge]
        # A link can lift a rival. If it came from the node's own home it lowers that too.
        twice = screen.home[other] == screen.home[i]
        screen.away[other] += sign * network.weights[edge] * (1 + twice)


@inlined
def note_move(network: Network, screen: Screen, i: int, old: int, new: int) -> None:
    """Tell the neighbours of node i if it has left home or come back."""
    if screen.home[i] == old or screen.home[i] == new:
        _shift_away(network, screen, i, 1.0 if screen.home[i] == old else -1.0)


@inlined
def note_pressure(state: State, screen: Screen, channel: int, block: int) -> None:
    """Widen the drift to cover one pressure."""
    drift = screen.drift[0]
    change = abs(state.pressure[channel, block] - screen.pressure[channel, block])
    drift.pressure = max(drift.pressure, change if screen.steady[block] else 0.0)


@inlined
def measure_drift(state: State, screen: Screen) -> None:
    """Compare freshly drawn parameters with the reference."""
    full, top, drift = state.prior[0].full, state.summary[0].top, screen.drift[0]
    share = gain = cost = drift.pressure = 0.0
    low, high = math.inf, -math.inf
    for a in range(len(screen.steady)):
        live, steady = state.shares[0, a] > 0.0, screen.steady[a]
        if live != steady and (steady or full):
            share = math.inf
        elif live:
            if steady:
                share = max(share, abs(state.shares[1, a] - screen.log_shares[a]))
            for channel in range(len(state.pressure)):
                note_pressure(state, screen, channel, a)
            for b in range(top if full else 1):
                if screen.steady[b] or not full:
                    high = max(high, state.gain[0, b, a])
                    if steady:
                        low = min(low, state.gain[0, b, a])
                        gain = max(gain, abs(state.gain[0, b, a] - screen.gain[0, b, a]))
                        cost = max(cost, abs(state.cost[0, b, a] - screen.cost[0, b, a]))
    # Each drift can raise a rival's score and lower the home's. Only under a full model does one
    # link count towards both.
    drift.share, drift.gain, drift.cost = 2.0 * share, (1 + full) * gain, 2.0 * cost
    drift.link = 2.0 * max(high - low, 0.0) if full else high


@inlined
def surely_stays(state: State, screen: Screen, i: int, chance: float) -> bool:
    """Whether the uniform number `chance` is above a bound on node i's chance to leave."""
    watch, drift = screen.watch[i], screen.drift[0]
    log_bound = (
        watch.log_odds
        + drift.share
        + drift.gain * watch.strength
        + drift.cost * watch.self_exposure
        + drift.pressure * 2.0 * watch.exposure
        + drift.link * screen.away[i]
    )
    return exceeds(chance, log_bound) & (state.labels[i] == screen.home[i])


@inlined
def exceeds(chance: float, log_odds: float) -> bool:
    """True only if `chance` is above the probability that has these log-odds.

    It uses ``(1 + x / 16)^16``, which is below ``exp(x)`` and far cheaper.
    """
    against = 1.0 - min(log_odds, 16.0) / 16.0
    against *= against
    against *= against
    against *= against
    return chance * (1.0 + against * against) > 1.0
