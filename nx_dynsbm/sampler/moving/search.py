"""Find the communities that appear, vanish, merge and split part-way through.

A sweep moves one node at a time, so it can follow members but hardly founds or retires a community.
The shared partition's search, run on windows of time, proposes such events. So do the flows of
members between communities. Each proposal is adopted over the span of time in which it gains.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network
from ...models.prior import given_k
from ..chain import Labels, Position
from ..start.agglomerate import compact
from ..start.search import new_stream, relax, search
from .chain import PathChain, stays, switched
from .spans import adopt_best_span
from .units import Paths, pool

FIRST_SWEEPS, LATER_SWEEPS = 8, 4
ROUNDS = 8

WINDOW_DEGREE = 12
"""Time is halved for as long as a window gives its nodes about this many links each."""

MOST_HALVINGS = 4

NOTABLE = 0.2
"""A group that is a smaller share of both its old and its new community is left to the sweeps."""


def search_paths(
    network: Network,
    paths: Paths,
    prior: NDArray[np.void],
    labels: Labels,
    rng: np.random.Generator,
    pause: Callable[[], None],
) -> tuple[Labels, float]:
    """The best labels of the units that these lead to, and their evidence."""
    k = given_k(prior)
    chain = PathChain(
        network, paths, Position(compact(labels), relax(prior), new_stream(rng)), pause
    )
    evidence = chain.settle(FIRST_SWEEPS)
    best = chain.labels.copy()
    for _ in range(ROUNDS):
        adopted = _follow_flows(chain)
        for units in _windows(chain, rng):
            adopted += _follow_window(chain, units, k, rng)
        if not adopted:
            break
        found = chain.settle(LATER_SWEEPS)
        if found < evidence:
            break
        evidence, best = found, chain.labels.copy()
    return compact(best), evidence


def _windows(chain: PathChain, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """The units of all time, of its halves, of its quarters and so on, cut at varying places."""
    paths = chain.paths
    degree = len(chain.network.weights) / (len(paths.start) - 1)
    most = min(max(degree / WINDOW_DEGREE, 2), paths.n_periods)
    filled = np.bincount(paths.period, minlength=paths.n_periods)
    middle = (filled.cumsum() - filled / 2) / filled.sum()
    for level in range(min(int(np.log2(most) + 0.5), MOST_HALVINGS) + 1):
        parts = 2**level
        window = np.clip(middle * parts + rng.uniform(-0.4, 0.4), 0, parts - 1).astype(np.uint8)
        of_unit = window[paths.period]
        for each in np.unique(window[filled > 0]):
            yield np.flatnonzero(of_unit == each)


def _follow_window(
    chain: PathChain, units: NDArray[np.int64], k: int | None, rng: np.random.Generator
) -> int:
    """Search for one partition of the window's segments, and propose how it differs."""
    paths, labels = chain.paths, chain.labels.copy()
    segment = stays(labels, paths)
    seen = segment[units]
    new = np.diff(seen, prepend=-1) > 0
    old, weight = labels[units[new]], np.bincount(np.cumsum(new) - 1)
    prior = chain.state.prior.copy()
    prior["k_limit"] = min(len(old), prior["k_limit"][0])
    network = pool(chain.network, units, np.cumsum(new) - 1)
    found = search(network, prior, [old], 1, rng, chain.pause)

    # A proposal reaches beyond the window, as far as its segments do.
    of_segment = np.full(segment[-1] + 1, -1, np.int32)
    of_segment[seen[new]] = found
    group = of_segment[segment]
    overlap = np.zeros((int(old.max()) + 1, int(found.max()) + 1))
    np.add.at(overlap, (old, found), weight)
    notable = overlap >= NOTABLE * np.minimum.outer(overlap.sum(axis=1), overlap.sum(axis=0))
    adopted = 0
    for c, host in enumerate(overlap.argmax(axis=0).tolist()):
        if overlap[host].argmax() == c:
            for a in np.flatnonzero(notable[:, c] & (overlap[:, c] > 0)):
                if a != host:
                    adopted += _propose(chain, (group == c) & (labels == a), host)
        elif np.count_nonzero(found == c) > 1:
            adopted += _propose(chain, group == c, _spare_block(chain, units, k))
    return adopted


def _spare_block(chain: PathChain, units: NDArray[np.int64], k: int | None) -> int:
    """An empty block or, if no more are allowed, the one that these units use least."""
    free = None if chain.occupied == k else chain.free_block()
    if free is not None:
        return free
    blocks = np.flatnonzero(chain.state.sizes)
    return int(blocks[np.bincount(chain.labels[units], minlength=blocks[-1] + 1)[blocks].argmin()])


def _follow_flows(chain: PathChain) -> int:
    """Where much of a community passes to another, try them as one, and with their ids swapped."""
    labels, paths, room = chain.labels, chain.paths, len(chain.state.sizes)
    after = switched(labels, paths)
    one, other = np.sort([labels[after - 1], labels[after]], axis=0).astype(np.int64)
    pairs, flow = np.unique(one * room + other, return_counts=True)
    one, other = np.divmod(pairs, room)
    share = flow / np.minimum(chain.segments[one], chain.segments[other])
    adopted = 0
    for pair in np.argsort(-share, kind="stable")[: np.count_nonzero(share > 2 * NOTABLE)]:
        a, b = int(one[pair]), int(other[pair])
        adopted += _propose(chain, labels == a, b) or _propose(chain, labels == b, a)
        both = np.flatnonzero((labels == a) | (labels == b))
        adopted += adopt_best_span(chain, both, labels[both] ^ np.uint16(a ^ b))
    return adopted


def _propose(chain: PathChain, chosen: NDArray[np.bool_], block: int) -> bool:
    units = np.flatnonzero(chosen & (chain.labels != block))
    return adopt_best_span(chain, units, np.full(len(units), block, np.uint16))
