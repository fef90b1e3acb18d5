"""Belief propagation, for a model with one rate between communities (Decelle et al. 2011).

Where most nodes are uncertain, one draw says little about the posterior mass around it. Beliefs
estimate that mass well, by Bethe's approximation, and draw out faint communities in few rounds.
They serve only the search for a start.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ..._jit import inlined, kernel, wide
from ..._simd import cheap_exp, prefetch
from ...models import family, sizes
from ...models.network import Network
from ...models.prior import Record

FIRMEST = 30.0
"""The most nats by which one link holds its two ends together."""

EVEN_ALPHA = 30.0
"""Communities of like sizes are judged under this concentration, and others under 1."""


@by_reference
class Beliefs(NamedTuple):
    """Distributions over K blocks, and the rates that they suggest."""

    nodes: NDArray[np.float32]
    """``(n, K)``: each node's chance of each block."""
    messages: NDArray[np.float32]
    """``(links, K)``: the same for the end of each link that was updated last, without that link.
    Ends take turns, so one row serves both directions."""
    rates: NDArray[np.float64]
    """The rate inside each block, then the one between."""


@by_reference
class Tally(NamedTuple):
    """Expected statistics by block, and scratch space."""

    sizes: NDArray[np.float64]
    links: NDArray[np.float64]
    pairs: NDArray[np.float64]
    totals: NDArray[np.float64]
    """``(channels, K)``."""
    log_shares: NDArray[np.float64]
    gain: NDArray[np.float64]
    cost: NDArray[np.float64]
    field: NDArray[np.float64]
    """One node's log-odds before its links count."""
    odds: NDArray[np.float64]
    lift: NDArray[np.float32]
    """How much more than 1 a link multiplies the odds of a block that holds its other end."""
    factors: NDArray[np.float32]
    """``(degree, K)``: what each of one node's links multiplies its odds by."""


def link_rows(network: Network) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The row of `Beliefs.messages` for each of the network's entries, and each row's later end."""
    upper = network.neighbours > np.arange(len(network.strength)).repeat(np.diff(network.indptr))
    rows, later = np.empty(len(upper), np.uint32), network.neighbours[upper]
    rows[upper], rows[~upper] = np.arange(len(later)), np.argsort(later, kind="stable")
    return rows, later


def new_tally(network: Network, k: int) -> Tally:
    counts, links, pairs, log_shares, gain, cost, field, odds = np.zeros((8, k))
    factors = np.zeros((int(np.diff(network.indptr).max()), k), np.float32)
    totals, lift = np.zeros((network.n_channels, k)), np.zeros(k, np.float32)
    return Tally(counts, links, pairs, totals, log_shares, gain, cost, field, odds, lift, factors)


@kernel
def propagate(
    network: Network,
    prior: NDArray[np.void],
    rows: NDArray[np.uint32],
    beliefs: Beliefs,
    tally: Tally,
    links: float,
    pairs: float,
) -> float:
    """Update every node, then the rates. Return the log evidence, for these labels of the blocks.

    `links` and `pairs` are those of the whole network.
    """
    k, model = len(tally.sizes), prior[0]
    _count(network, beliefs, tally)
    shared_gain, shared_cost = family.gain_and_cost(model, beliefs.rates[k])
    strongest = 0.0
    for a in range(k):
        gain, cost = family.gain_and_cost(model, beliefs.rates[a])
        tally.gain[a], tally.cost[a] = max(gain - shared_gain, 0.0), max(cost - shared_cost, 0.0)
        tally.log_shares[a], tally.links[a] = math.log(tally.sizes[a] + 0.5), 0.0
        strongest = max(strongest, tally.gain[a])
    evidence = 0.0
    for i in range(len(beliefs.nodes)):
        evidence += _update(network, rows, beliefs, tally, i, strongest)

    _count(network, beliefs, tally)
    excess = 0.0
    for a in range(k):
        beliefs.rates[a] = family.mean_rate(model, tally.links[a], tally.pairs[a], True)
        evidence += family.evidence(model, tally.links[a], tally.pairs[a], True)
        excess += beliefs.rates[a] - model.divide
        links -= tally.links[a]
        pairs -= tally.pairs[a]
    beliefs.rates[k] = family.mean_rate(model, max(links, 0.0), pairs, False)
    evidence += family.evidence(model, max(links, 0.0), pairs, False)
    if model.learn_inside:
        model.inside_decay = (k + 1.0) / (excess + 1.0)
    return evidence + _log_prior(model, tally.sizes)


@inlined
def _count(network: Network, beliefs: Beliefs, tally: Tally) -> None:
    """Add up each block's expected members and exposure."""
    k = len(tally.sizes)
    for a in range(k):
        tally.sizes[a] = tally.pairs[a] = 0.0
        for channel in range(network.n_channels):
            tally.totals[channel, a] = 0.0
    for i in range(len(beliefs.nodes)):
        _expose(network, beliefs, tally, i, 1.0)
        for a in range(k):
            tally.sizes[a] += beliefs.nodes[i, a]
            tally.pairs[a] -= 0.5 * network.self_exposure[i] * beliefs.nodes[i, a] ** 2
    for channel in range(network.n_channels):
        for a in range(k):
            met = tally.totals[channel ^ network.directed, a]
            tally.pairs[a] += 0.5 * tally.totals[channel, a] * met


@inlined
def _expose(network: Network, beliefs: Beliefs, tally: Tally, i: int, sign: float) -> None:
    for entry in range(network.channel_start[i], network.channel_start[i + 1]):
        channel, exposure = network.channels[entry], sign * network.exposure[entry]
        for a in range(len(tally.sizes)):
            tally.totals[channel, a] += exposure * beliefs.nodes[i, a]


@inlined
def _update(
    network: Network,
    rows: NDArray[np.uint32],
    beliefs: Beliefs,
    tally: Tally,
    i: int,
    strongest: float,
) -> float:
    """Update node i and what it tells its neighbours. Return its part of the Bethe entropy."""
    k, field, odds, factors = len(tally.sizes), tally.field, tally.odds, tally.factors
    first, last = wide(network.indptr[i]), wide(network.indptr[i + 1])
    belief, messages, heaviest = beliefs.nodes[i], beliefs.messages, FIRMEST / strongest
    _expose(network, beliefs, tally, i, -1.0)
    best = -math.inf
    for a in range(k):
        met = 0.0
        for entry in range(network.channel_start[i], network.channel_start[i + 1]):
            channel = network.channels[entry] ^ network.directed
            met += network.exposure[entry] * tally.totals[channel, a]
        field[a] = tally.log_shares[a] - tally.cost[a] * met
        best = max(best, field[a])
    for a in range(k):
        field[a] = max(field[a] - best, -200.0)
        odds[a] = cheap_exp(field[a])

    entropy, growth, weight = 0.0, 0.0, -1.0
    for edge in range(first, last):
        prefetch(messages, rows[min(edge + 8, len(rows) - 1)])
        if weight != min(network.weights[edge], heaviest):
            weight = min(network.weights[edge], heaviest)
            for a in range(k):
                tally.lift[a] = cheap_exp(weight * tally.gain[a]) - 1.0
        message, factor = messages[rows[edge]], factors[edge - first]
        for a in range(k):
            factor[a] = np.float32(1) + tally.lift[a] * message[a]
            odds[a] *= factor[a]
        growth += weight * strongest
        if growth > 500.0:
            entropy, growth = entropy + _normalise(odds), 0.0
    entropy += _normalise(odds)
    for a in range(k):
        belief[a] = odds[a] + 1e-20
        entropy -= odds[a] * field[a]
    _expose(network, beliefs, tally, i, 1.0)

    product = 1.0
    for edge in range(first, last):
        message, cavity = messages[rows[edge]], factors[edge - first]
        total, energy, half = np.float32(0), 0.0, 0.5 * network.weights[edge]
        for a in range(k):
            cavity[a] = belief[a] / cavity[a]
            total += cavity[a]
            together = belief[a] - cavity[a] * (np.float32(1) - message[a])
            tally.links[a] += half * together
            energy += tally.gain[a] * together
        for a in range(k):
            message[a] = cavity[a] / total
        entropy -= min(half, 0.5 * heaviest) * energy
        product *= np.float64(total)
        if product < 1e-200:
            entropy, product = entropy + 0.5 * math.log(product), 1.0
    return entropy + 0.5 * math.log(product)


@inlined
def _normalise(odds: NDArray[np.float64]) -> float:
    """Turn odds into chances, none of them zero. Return the log of their sum."""
    total = 0.0
    for a in range(len(odds)):
        total += odds[a]
    for a in range(len(odds)):
        odds[a] = odds[a] / total + 1e-250
    return math.log(total)


@inlined
def _log_prior(model: Record, counts: NDArray[np.float64]) -> float:
    model.k, best = len(counts), -math.inf
    for even in range(2):
        model.alpha = EVEN_ALPHA if even else 1.0
        best = max(best, sizes.log_prior(model, counts))
    return best - math.lgamma(len(counts) + 1.0)
