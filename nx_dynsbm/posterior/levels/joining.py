"""The draws at a coarser level: each community of a draw joins the group that holds most of it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel
from ..._memory import require_memory
from ...sampler.samples import Samples
from ...sampler.workers import Map
from ..parameters import shares_one_rate
from ..runs import flatten, list_movers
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
        own, group = draws[first:end].view(np.uint16), groups[share].astype(np.int16)
        overlap, home = np.zeros((slots, width + 1), np.int32), np.zeros(slots, np.int16)
        movers = np.empty(len(group), np.uint32)
        _join(own, group, pinned, overlap, home, movers, joined[first:end], sizes[first:end])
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
    pinned: NDArray,
    overlap: NDArray,
    home: NDArray,
    movers: NDArray,
    joined: NDArray,
    sizes: NDArray,
) -> None:
    """`overlap` counts each slot's members by group, and last in all. It starts at zero."""
    for draw in range(len(draws)):
        slots, before, out = draws[draw], draws[max(draw - 1, 0)], joined[draw]
        for node in movers[: list_movers(draws, draw, movers, np.uint64(0))]:
            for column in group[node], np.int16(-1):
                overlap[before[node], column] -= draw > 0
                overlap[slots[node], column] += 1
        for slot in range(len(home)):
            if 2 * overlap[slot, home[slot]] <= overlap[slot, -1] > 0:
                for other in range(sizes.shape[1] - 1, -1, -1):
                    if overlap[slot, other] >= overlap[slot, home[slot]]:
                        home[slot] = other
        for node in pinned:
            home[slots[node]] = group[node]
        for node in range(np.uint64(len(group))):
            out[node] = home[slots[node]]
        for slot in range(len(home)):
            sizes[draw, home[slot]] += overlap[slot, -1]
