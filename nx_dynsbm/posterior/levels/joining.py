"""The draws at a coarser level: each community of a draw joins the group that holds most of it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel
from ..._memory import require_memory
from ...layers.pairs import offsets
from ...sampler.samples import Samples
from ...sampler.workers import Map
from ..parameters import shares_one_rate
from ..runs import flatten
from .rates import Network, draw_rates


def pinned_nodes(fixed: NDArray[np.int64] | None) -> NDArray[np.intp] | None:
    """Return one node for each fixed label."""
    if fixed is None:
        return None
    labels, first = np.unique(fixed, return_index=True)
    return first[labels >= 0]


def join_draws(
    samples: Samples,
    groups: Sequence[NDArray[np.integer]],
    network: Network,
    pinned: NDArray[np.integer] | None = None,
    parallel_map: Map = map,
) -> Samples:
    """Divide the draws evenly among the partitions in `groups`, and join each share by its own.

    The nodes that are `pinned` take their communities into their own groups.
    """
    draws = np.ascontiguousarray(flatten(samples.labels))
    count, width = len(draws), max(int(group.max()) for group in groups) + 1
    require_memory(2.0 * draws.size, "The draws of this level", "Ask for fewer draws.")
    joined, sizes = np.empty_like(draws), np.zeros((count, width), np.int64)
    pinned = np.empty(0, np.int64) if pinned is None else pinned.astype(np.int64)
    # The rates only describe the level, so their streams need not follow the fit's seed.
    rng = np.random.default_rng(0)

    def join_share(share: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        first, end = (each * count // len(groups) for each in (share, share + 1))
        group, scratch = groups[share].astype(np.int16), np.zeros((5, slots), np.int64)
        members, start = np.argsort(group, kind="stable").astype(np.uint32), offsets(group, width)
        own = draws[first:end].view(np.uint16)
        _join(own, group, members, start, pinned, scratch, joined[first:end], sizes[first:end])
        return draw_rates(network, group, (end - first, width), one_rate, streams[share])

    slots, one_rate = int(draws.max()) + 1, shares_one_rate(samples)
    streams = rng.spawn(len(groups))
    rates = list(parallel_map(join_share, range(len(groups))))
    inside, between = (np.concatenate(part, dtype=np.float32) for part in zip(*rates, strict=True))
    shares = rng.standard_gamma(sizes + 1.0, dtype=np.float32) * (sizes > 0)
    shape = samples.labels.shape[:2]
    filled = np.count_nonzero(sizes, axis=1).reshape(shape).astype(np.float64)
    return samples._replace(
        labels=joined.reshape(samples.labels.shape),
        inside=inside.reshape(*shape, width),
        between=between.reshape(*shape, *between.shape[1:]),
        shares=(shares / shares.sum(axis=1, keepdims=True)).reshape(*shape, width),
        traces=samples.traces | {"n_communities": filled},
    )


@kernel
def _join(
    draws: NDArray,
    group: NDArray,
    members: NDArray,
    start: NDArray,
    pinned: NDArray,
    scratch: NDArray,
    joined: NDArray,
    sizes: NDArray,
) -> None:
    """`members` lists the nodes group by group, and `start` says where each group's begin."""
    tally, most, home, size, seen = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for draw in range(len(draws)):
        slots, out = draws[draw], joined[draw]
        for own in range(len(start) - 1):
            n_seen = np.uint64(0)
            for index in range(np.uint64(start[own]), np.uint64(start[own + 1])):
                slot = slots[members[index]]
                if tally[slot] == 0:
                    seen[n_seen] = slot
                    n_seen += np.uint64(1)
                tally[slot] += 1
            for index in range(n_seen):
                held = np.uint64(seen[index])
                if tally[held] > most[held]:
                    most[held], home[held] = tally[held], own
                size[held] += tally[held]
                tally[held] = 0
        for node in pinned:
            home[slots[node]] = group[node]
        for node in range(np.uint64(len(group))):
            out[node] = home[slots[node]]
        for each in range(len(home)):
            sizes[draw, home[each]] += size[each]
            most[each] = size[each] = 0
