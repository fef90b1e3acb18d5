"""Greedy merges and splits, judged by the model's own evidence."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel
from ...models.network import Network
from ...models.variates import uniform
from ..chain import Chain
from ..evidence import merge_gain
from ..moves.merge_split import NO_ANCHOR
from ..score import clear_links, count_all_links, enlist
from ..state import State

SPLIT_SCANS = 6
"""A split that only has to be good, not reversible, can afford more scans."""

ALL_PAIRS = 32
"""Up to this many blocks, each is tried with every other. Blocks with one role need no link."""

PARTNERS = 4
"""Beyond that, a block is tried with those that it links to most, and with the smallest."""


def merge(chain: Chain, slack: float, k: int | None = None) -> None:
    """Make the merges that gain or, given `k`, the cheapest on the way down to it.

    The share `slack` of what a merge saves on describing the labels is lost again as entropy.
    """
    state, room = chain.state, len(chain.state.sizes)
    hopeful = state.sizes > 0
    while hopeful.any() and chain.occupied > (k or 1):
        partner, gains = np.zeros(room, np.int64), np.full(room, -np.inf)
        members = np.argsort(chain.labels, kind="stable").astype(np.uint32)
        fixed = np.bincount(chain.labels[state.fixed], minlength=room) > 0
        chain.pause()
        _best_partners(chain.network, state, members, hopeful, fixed, slack, partner, gains)
        hopeful = gains > (-np.inf if k else 0)
        # Half of the way to `k` at a time, since each merge changes the price of the next.
        most = (chain.occupied - k + 1) // 2 if k else room
        order = np.argsort(-gains, kind="stable")[: min(hopeful.sum(), most)]
        name, taken = np.arange(room), set()
        for a, b in zip(order.tolist(), partner[order].tolist(), strict=True):
            if a not in taken and b not in taken and not (fixed[a] and fixed[b]):
                name[name == a], hopeful[b] = b, True
                fixed[b] |= fixed[a]
                # A much larger partner hardly changes, and on noise it has hundreds to take in.
                taken.update([a] if state.sizes[b] > 4 * state.sizes[a] else [a, b])
        if taken:
            chain.assign(name[chain.labels])


def split(chain: Chain, threshold: float = 0.0, most: int | None = None) -> None:
    """Offer each block, or the `most` largest, a split between two random members."""
    order = chain.rng.permutation(len(chain.labels))
    sizes, labels = chain.state.sizes, chain.labels[order]
    anchors = np.full((len(sizes), 2, 2), NO_ANCHOR)
    anchors[labels, 0, 0], anchors[labels[::-1], 0, 1] = order, order[::-1]
    if chain.state.fixed.any():
        free = ~chain.state.fixed[order[::-1]]
        anchors[labels[::-1][free], 0, 1] = order[::-1][free]
    anchors = anchors[np.argsort(-sizes, kind="stable")[: (sizes > 1).sum()][:most]]
    chain.scratch.template[:] = 0  # It would only propose again what the search has left.
    chain.merge_or_split(anchors, np.full(len(anchors), threshold), SPLIT_SCANS)


def resize(chain: Chain, slack: float, k: int) -> None:
    """Reach `k` communities: by splits that gain if possible, and by ever worse ones if not."""
    for threshold in (0.0, 0.0, -10.0):
        if chain.occupied < k:
            split(chain, threshold)
    for _ in range(k.bit_length()):
        if chain.occupied < k:
            split(chain, -np.inf, 2 * (k - chain.occupied))
    merge(chain, slack, k)


@kernel
def _best_partners(
    network: Network,
    state: State,
    members: NDArray[np.uint32],
    hopeful: NDArray[np.bool_],
    holds_fixed: NDArray[np.bool_],
    slack: float,
    partner: NDArray[np.int64],
    gains: NDArray[np.float64],
) -> None:
    """Find the merge that gains most for each `hopeful` block. `members` lists all in turn."""
    sizes, top, done = state.sizes, state.summary[0].top, 0
    few = state.summary[0].occupied <= ALL_PAIRS
    smallest = -1
    for a in range(top):
        if sizes[a] and not holds_fixed[a] and (smallest < 0 or sizes[a] < sizes[smallest]):
            smallest = a
    for a in range(top):
        done += sizes[a]
        if not (hopeful[a] and sizes[a]):
            continue
        count = count_all_links(network, state, members[done - sizes[a] : done], a)
        for b in range(top * few):
            count = enlist(state, count, b)
        ceiling = math.inf
        for turn in range(count if few else PARTNERS + 1):
            b = state.listed[turn] if few else smallest
            if not few and turn:
                densest = 0.0
                for position in range(count):
                    c = state.listed[position]
                    density = (state.links_to[0, c] + state.links_to[1, c]) / (sizes[c] + sizes[a])
                    if densest < density < ceiling and c != a:
                        b, densest = c, density
                ceiling = densest
            if b >= 0 and b != a and sizes[b] and not (holds_fixed[a] and holds_fixed[b]):
                share = sizes[a] / (sizes[a] + sizes[b])
                saving = -sizes[a] * math.log(share) - sizes[b] * math.log(1.0 - share)
                gain = merge_gain(network, state, a, b) - slack * saving
                gain += 1e-3 * uniform(state.stream)  # so that ties fall at random
                if gain > gains[a]:
                    partner[a], gains[a] = b, gain
        clear_links(state, count)
