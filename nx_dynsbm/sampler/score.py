"""What one node's update is made of: count its links, score the blocks, move it."""

import numpy as np
from numpy.typing import NDArray

from .._jit import compactly, inlined, step, wide
from .._simd import indicator, prefetch
from ..models.network import Network
from .state import State


@inlined
def enlist(state: State, count: int, block: int) -> int:
    """Add a block to the `count` listed ones unless it is there. Return the new count."""
    state.listed[np.uint64(count)] = block
    count += 1 - state.is_listed[np.uint64(block)]
    state.is_listed[np.uint64(block)] = 1
    return count


@inlined
def count_links(network: Network, state: State, i: int, count: int) -> int:
    """Add node i's links to `links_to`, and list their blocks after the `count` listed ones."""
    labels, links_to, node = state.labels, state.links_to, np.uint64(i)
    for edge in range(network.indptr[node], network.indptr[node + np.uint64(1)]):
        block = labels[network.neighbours[edge]]
        count = enlist(state, count, block)
        links_to[0, block] += network.weights[edge]
    if network.signed | (network.directed & state.prior[0].matrix):
        count = _count_other_links(network, state, i, count)
    return count


@compactly
def count_all_links(network: Network, state: State, nodes: NDArray[np.uint32], block: int) -> int:
    """`count_links` for those of `nodes` that are in a block."""
    count = 0
    for position in range(len(nodes)):
        prefetch_links(network, nodes[min(position + 4, len(nodes) - 1)])
        if state.labels[nodes[position]] == block:
            count = count_links(network, state, nodes[position], count)
    return count


@compactly
def _count_other_links(network: Network, state: State, i: int, count: int) -> int:
    if network.directed & state.prior[0].matrix:
        for edge in range(network.indptr[i], network.indptr[i + 1]):
            block = state.labels[network.neighbours[edge]]
            state.links_to[0, block] -= network.incoming[edge]
            state.links_to[1, block] += network.incoming[edge]
    if network.signed:
        for edge in range(network.foe_start[i], network.foe_start[i + 1]):
            block = state.labels[network.foes[edge]]
            count = enlist(state, count, block)
            state.links_to[2, block] += network.foe_weights[edge]
    return count


@inlined
def prefetch_links(network: Network, i: int) -> None:
    """Start loading the links of a node whose turn is near."""
    first, last = wide(network.indptr[i]), wide(network.indptr[i + 1])
    prefetch(network.neighbours, first)
    prefetch(network.weights, first)
    prefetch(network.neighbours, last - 1)
    prefetch(network.weights, last - 1)


@inlined
def clear_links(state: State, count: int) -> None:
    for position in range(np.uint64(count)):
        block = state.listed[position]
        state.links_to[0, block] = state.links_to[1, block] = state.links_to[2, block] = 0.0
        state.is_listed[block] = 0


@inlined
def score_block(network: Network, state: State, i: int, block: int) -> float:
    """Node i's log-likelihood in a block, with one rate between communities and no foes."""
    node, a = np.uint64(i), np.uint64(block)
    score = state.natural[0, 0, a] * state.links_to[0, a]
    own = indicator(a == state.labels[node])
    score += own * network.self_exposure[node] * state.normaliser[0, 0, a]
    entry, end = network.factor_start[node], network.factor_start[node + np.uint64(1)]
    # A range would be vectorised, at a high price for the usual single entry.
    while entry < end:
        score -= network.exposure[entry] * state.field[network.factors[entry], a]
        entry += np.uint32(1)
    return score


@inlined
def prepare_scores(network: Network, state: State, i: int, count: int) -> None:
    """Ready `log_odds` for node i, whose links are counted."""
    if state.prior[0].matrix:
        _score_matrix(network, state, i, count)


@inlined
def log_odds(network: Network, state: State, i: int, block: int) -> float:
    """Node i's log-odds of a block, with the block's log share."""
    a = np.uint64(block)
    if state.prior[0].matrix:
        score = state.score[0, a]
    else:
        score = state.shares[1, a] + score_block(network, state, i, block)
    return score + score_signs(network, state, i, block) if network.signed else score


@step
def _score_matrix(network: Network, state: State, i: int, count: int) -> None:
    """With a matrix of rates, all blocks are scored at once."""
    own, score, normaliser = state.labels[i], state.score, state.normaliser
    top, itself = np.uint64(state.summary[0].top), 0.5 * network.self_exposure[i]
    for a in range(top):
        score[0, a] = state.shares[1, a] + itself * (normaliser[0, own, a] + normaliser[1, own, a])
    for side in range(1 + network.directed):
        for position in range(count):
            b = state.listed[position]
            links = state.links_to[side, b]
            if links:
                for a in range(top):
                    score[0, a] += links * state.natural[side, b, a]
    for entry in range(network.factor_start[i], network.factor_start[i + 1]):
        factor, exposure = network.factors[entry], network.exposure[entry]
        for a in range(top):
            score[0, a] -= exposure * state.field[factor, a]


@step
def score_signs(network: Network, state: State, i: int, block: int) -> float:
    """The log-likelihood of node i's negative links, were it in this block."""
    own = network.foe_exposure[i]
    others = state.foe_totals[network.foe_factor[i] ^ network.foe_flip, block]
    others -= own * indicator(block == state.labels[i]) * (1 - network.foe_flip)
    return own * others - state.links_to[2, block]


@compactly
def move(network: Network, state: State, i: int, new: int) -> None:
    """Move node i, whose links are counted, and update every statistic that this changes."""
    summary, matrix, blocks = state.summary[0], state.prior[0].matrix, state.blocks
    old, flip, node = wide(state.labels[i]), network.directed, np.uint64(i)
    start, end = network.factor_start[node], network.factor_start[node + np.uint64(1)]
    if network.signed:
        summary.signs += score_signs(network, state, i, new) - score_signs(network, state, i, old)
        state.foe_totals[network.foe_factor[i], old] -= network.foe_exposure[i]
        state.foe_totals[network.foe_factor[i], new] += network.foe_exposure[i]
    state.labels[i] = new
    summary.top = max(summary.top, new + 1)
    for sign in range(-1, 2, 2):
        a = np.uint64(new if sign > 0 else old)
        summary.occupied -= state.sizes[a] > 0
        state.sizes[a] += sign
        summary.occupied += state.sizes[a] > 0
        # Without a matrix only a's own pair is stored.
        column = a * np.uint64(matrix)
        first, last = a - column, np.uint64(summary.top if matrix else wide(a) + 1)
        for b in range(first, last):
            sent = received = 0.0
            entry = start
            while entry < end:
                factor = network.factors[entry]
                met = network.exposure[entry] * state.totals[factor ^ np.uint32(flip), b]
                received += met * (factor & flip)
                sent += met
                entry += np.uint32(1)
            sent -= received
            links_out, links_in = state.links_to[0, b], state.links_to[1, b]
            if b == a:
                links = sign * (links_out + links_in)
                exposure = sign * (sent + received - (sign < 0) * network.self_exposure[i])
                blocks[a, column].links += links
                blocks[a, column].exposure += exposure
                summary.links -= links
                summary.exposure -= exposure
            else:
                blocks[a, b].links += sign * links_out
                blocks[a, b].exposure += sign * sent
                blocks[b, a].links += sign * (links_in if flip else links_out)
                blocks[b, a].exposure += sign * (received if flip else sent)
        for entry in range(start, end):
            factor, exposure = network.factors[entry], sign * network.exposure[entry]
            state.totals[factor, a] += exposure
            factor ^= np.uint32(flip)
            if matrix:
                for b in range(last):
                    state.field[factor, b] += exposure * state.normaliser[factor & flip, a, b]
            else:
                state.field[factor, a] += exposure * state.normaliser[0, 0, a]


@compactly
def place(network: Network, state: State, i: int, block: int) -> None:
    """Put node i in a block."""
    if state.labels[i] != block:
        count = count_links(network, state, i, 0)
        move(network, state, i, block)
        clear_links(state, count)
