"""What one node's update is made of: count its links, score the blocks, move it."""

from .._jit import inlined, wide
from .._simd import prefetch
from ..models.network import Network
from .state import State


@inlined
def enlist(state: State, count: int, block: int) -> int:
    """Add a block to the `count` listed ones unless it is there. Return the new count."""
    state.listed[count] = block
    count += 1 - state.is_listed[block]
    state.is_listed[block] = 1
    return count


@inlined
def count_links(network: Network, state: State, i: int) -> int:
    """List node i's own block, then those that it links to, and fill in `links_to`."""
    labels, links_to = state.labels, state.links_to
    first, last = wide(network.indptr[i]), wide(network.indptr[i + 1])
    count, top = enlist(state, wide(0), wide(labels[i])), state.summary[0].top
    # Gathering the labels first lets their loads overlap, as no scattered store comes between.
    nearby, degree = state.nearby, last - first
    for edge in range(degree):
        nearby[edge] = labels[network.neighbours[first + edge]]
    few_blocks = 4 * top < degree
    for edge in range(degree):
        block = wide(nearby[edge])
        if few_blocks:
            # Most links then go to the same block. Two sums halve the wait for each addition.
            links_to[edge & 1, block] += network.weights[first + edge]
        else:
            count = enlist(state, count, block)
            links_to[0, block] += network.weights[first + edge]
    for block in range(top * few_blocks):
        links_to[0, block] += links_to[1, block]
        links_to[1, block] = 0.0
        if links_to[0, block]:
            count = enlist(state, count, block)
    if network.directed and state.prior[0].full:
        for edge in range(network.indptr[i], network.indptr[i + 1]):
            block = labels[network.neighbours[edge]]
            links_to[0, block] -= network.incoming[edge]
            links_to[1, block] += network.incoming[edge]
    return count


@inlined
def prefetch_links(network: Network, i: int) -> None:
    """Start loading the links of a node whose turn is near."""
    first, last = wide(network.indptr[i]), wide(network.indptr[i + 1])
    for edge in (first, (first + last) >> 1, last - 1):
        prefetch(network.neighbours, edge)
        prefetch(network.weights, edge)
    prefetch(network.channels, network.channel_start[i])
    prefetch(network.exposure, network.channel_start[i])
    prefetch(network.self_exposure, i)


@inlined
def clear_links(state: State, count: int) -> None:
    for position in range(count):
        block = state.listed[position]
        state.links_to[0, block] = state.links_to[1, block] = 0.0
        state.is_listed[block] = 0


@inlined
def pressure_on(network: Network, state: State, i: int, block: int) -> float:
    """The cost of node i's exposure to all nodes, itself included, were it in this block."""
    total = 0.0
    for entry in range(network.channel_start[i], network.channel_start[i + 1]):
        total += network.exposure[entry] * state.pressure[network.channels[entry], block]
    return total


@inlined
def score_blocks(network: Network, state: State, i: int, count: int) -> None:
    """Write node i's log-odds of the listed blocks, or under a full model of all, to `score`."""
    own, score, gain, cost = state.labels[i], state.score, state.gain, state.cost
    if not state.prior[0].full:
        for position in range(count):
            a = state.listed[position]
            score[0, a] = state.shares[1, a] + gain[0, 0, a] * state.links_to[0, a]
        for entry in range(network.channel_start[i], network.channel_start[i + 1]):
            channel, exposure = network.channels[entry], network.exposure[entry]
            for position in range(count):
                a = state.listed[position]
                score[0, a] -= exposure * state.pressure[channel, a]
        score[0, own] += network.self_exposure[i] * cost[0, 0, own]
        return
    top, itself = state.summary[0].top, 0.5 * network.self_exposure[i]
    for a in range(top):
        score[0, a] = state.shares[1, a] + itself * (cost[0, own, a] + cost[1, own, a])
    for side in range(1 + network.directed):
        for position in range(count):
            b = state.listed[position]
            links = state.links_to[side, b]
            if links:
                for a in range(top):
                    score[0, a] += links * gain[side, b, a]
    for entry in range(network.channel_start[i], network.channel_start[i + 1]):
        channel, exposure = network.channels[entry], network.exposure[entry]
        for a in range(top):
            score[0, a] -= exposure * state.pressure[channel, a]


@inlined
def move(network: Network, state: State, i: int, new: int) -> None:
    """Move node i, whose links are counted, and update every statistic that this changes."""
    summary, full, cells = state.summary[0], state.prior[0].full, state.cells
    old, flip = state.labels[i], network.directed
    state.labels[i] = new
    summary.top = max(summary.top, new + 1)
    for sign in range(-1, 2, 2):
        a = new if sign > 0 else old
        summary.occupied -= state.sizes[a] > 0
        state.sizes[a] += sign
        summary.occupied += state.sizes[a] > 0
        # Only a's own cell is stored unless the model is full.
        first, last = (0, summary.top) if full else (a, a + 1)
        for b in range(first, last):
            sent = received = 0.0
            for entry in range(network.channel_start[i], network.channel_start[i + 1]):
                channel = network.channels[entry]
                met = network.exposure[entry] * state.totals[channel ^ flip, b]
                received += met * (channel & flip)
                sent += met
            sent -= received
            if sign < 0 and b == a:
                sent -= network.self_exposure[i]
            links_out, links_in = state.links_to[0, b], state.links_to[1, b]
            if b == a:
                links, pairs = sign * (links_out + links_in), sign * (sent + received)
                cells[a, a * full].links += links
                cells[a, a * full].pairs += pairs
                summary.links -= links
                summary.pairs -= pairs
            else:
                cells[a, b].links += sign * links_out
                cells[a, b].pairs += sign * sent
                cells[b, a].links += sign * (links_in if flip else links_out)
                cells[b, a].pairs += sign * (received if flip else sent)
        for entry in range(network.channel_start[i], network.channel_start[i + 1]):
            channel, exposure = network.channels[entry], sign * network.exposure[entry]
            state.totals[channel, a] += exposure
            channel ^= flip
            side = channel & flip & full
            for b in range(first, last):
                state.pressure[channel, b] += exposure * state.cost[side, a * full, b]
