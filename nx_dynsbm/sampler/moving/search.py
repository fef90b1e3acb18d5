"""Find the communities that appear, vanish, merge and split part-way through.

A sweep moves one node at a time, so it can follow members but hardly founds or retires a community.
The shared partition's search, run on windows of time, proposes such events. So do the flows of
members between communities. Each proposal is adopted over the span of time in which it gains.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network
from ...models.prior import given_k, relax
from ..chain import Context
from ..start.search import Search
from ..state import Labels, compact
from .chain import PathChain, stays, switched
from .pooling import pool
from .spans import adopt_best_span
from .units import Paths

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
        Context(network, relax(prior, k or len(paths.start) - 1)),
        paths,
        compact(labels),
        rng,
        pause,
    )
    evidence, patience = chain.settle(FIRST_SWEEPS), 1 if network.size > 50_000 else 2
    best = chain.labels.copy()
    for _ in range(ROUNDS):
        chain.recount()
        gain = _follow_flows(chain)
        for units in _windows(chain, rng):
            gain += _follow_window(chain, units, k, rng)
        if gain:
            chain.state.prior["k"] = chain.occupied
            found = chain.settle(LATER_SWEEPS)
            # The moves judge one draw, and so are blind to a loss of entropy.
            if found < evidence - 3 * chain.noise:
                break
            evidence, best = found, chain.labels.copy()
        patience -= gain < chain.noise
        if not patience:
            break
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
) -> float:
    """Search for one partition of the window's stays, and propose how it differs."""
    paths, labels = chain.paths, chain.labels.copy()
    stay = stays(labels, paths)
    seen = stay[units]
    new = np.diff(seen, prepend=-1) > 0
    groups = np.cumsum(new) - 1
    old, weight = labels[units[new]], np.bincount(groups)
    prior = chain.state.prior.copy()
    prior["k_limit"] = min(len(old), prior["k_limit"][0])
    network = pool(chain.network, units, groups)
    found = Search(Context(network, prior)).improve(old, rng, chain.pause).labels

    # A proposal reaches beyond the window, as far as its stays do.
    of_stay = np.full(stay[-1] + 1, -1, np.int32)
    of_stay[seen[new]] = found
    group = of_stay[stay]
    overlap = np.zeros((int(old.max()) + 1, int(found.max()) + 1))
    np.add.at(overlap, (old, found), weight)
    notable = overlap >= NOTABLE * np.minimum.outer(overlap.sum(axis=1), overlap.sum(axis=0))
    gain = 0.0
    for c, host in enumerate(overlap.argmax(axis=0).tolist()):
        if overlap[host].argmax() == c:
            for a in np.flatnonzero(notable[:, c] & (overlap[:, c] > 0)):
                if a != host:
                    gain += _propose(chain, (group == c) & (labels == a), host)
        elif np.count_nonzero(found == c) > 1:
            gain += _propose(chain, group == c, _spare_block(chain, units, k))
    return gain


def _spare_block(chain: PathChain, units: NDArray[np.int64], k: int | None) -> int:
    """An empty block or, if no more are allowed, the one that these units use least."""
    free = None if chain.occupied == k else chain.free_block()
    if free is not None:
        return free
    blocks = np.flatnonzero(chain.state.sizes)
    return int(blocks[np.bincount(chain.labels[units], minlength=blocks[-1] + 1)[blocks].argmin()])


def _follow_flows(chain: PathChain) -> float:
    """Where much of a community passes to another, try them as one, and with their ids swapped."""
    labels, paths, room = chain.labels, chain.paths, len(chain.state.sizes)
    after = switched(labels, paths)
    one, other = np.sort([labels[after - 1], labels[after]], axis=0).astype(np.int64)
    pairs, flow = np.unique(one * room + other, return_counts=True)
    one, other = np.divmod(pairs, room)
    share = flow / np.minimum(chain.picks[one], chain.picks[other])
    gain = 0.0
    for pair in np.argsort(-share, kind="stable")[: np.count_nonzero(share > 2 * NOTABLE)]:
        a, b = int(one[pair]), int(other[pair])
        gain += _propose(chain, labels == a, b) or _propose(chain, labels == b, a)
        both = np.flatnonzero((labels == a) | (labels == b))
        gain += adopt_best_span(chain, both, labels[both] ^ np.uint16(a ^ b))
    return gain


def _propose(chain: PathChain, chosen: NDArray[np.bool_], block: int) -> float:
    units = np.flatnonzero(chosen & (chain.labels != block))
    return adopt_best_span(chain, units, np.full(len(units), block, np.uint16))
