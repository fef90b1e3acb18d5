"""Cut the communities of every draw along the components of the network."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._jit import kernel
from ..sampler.samples import Samples
from ..sampler.workers import Map
from .runs import flatten, list_movers


def tie_components(components: NDArray[np.int64], fixed: NDArray[np.int64] | None) -> NDArray:
    """Number the components from 0, counting those that share a fixed label as one."""
    if fixed is not None:
        count, known = int(components.max()) + 1, fixed >= 0
        ties = np.ones(known.sum()), (components[known], count + fixed[known])
        graph = sparse.csr_array(ties, (count + int(fixed.max()) + 1,) * 2)
        components = sparse.csgraph.connected_components(graph, directed=False)[1][components]
    return (np.cumsum(np.bincount(components) > 0) - 1)[components]


def separate(samples: Samples, components: NDArray[np.int64], parallel_map: Map = map) -> Samples:
    """Give each component slots of its own. The model must have one rate between communities.

    The parts of a community keep its rate, and divide its share by their sizes.
    """
    count = int(components.max(initial=0)) + 1
    if count == 1:
        return samples
    draws, old_slots = np.ascontiguousarray(flatten(samples.labels)), samples.shares.shape[2]
    room = np.concatenate([[0], np.minimum(np.bincount(components), old_slots).cumsum()])
    origin, sizes = np.zeros((2, len(draws), room[-1]), np.int32)
    ranks, (chains, length, _) = np.empty_like(draws), samples.labels.shape

    def rank_chain(chain: int) -> None:
        rows = slice(chain * length, (chain + 1) * length)
        origin[rows.start] = -1
        scratch = np.empty(len(components), np.uint32), np.zeros(old_slots, np.int64)
        _rank(draws[rows], components, room, *scratch, ranks[rows], origin[rows], sizes[rows])

    list(parallel_map(rank_chain, range(chains)))
    used = sizes.any(axis=0)
    origin, sizes = origin[:, used].clip(0), sizes[:, used]
    widths = np.add.reduceat(used, room[:-1])
    slots = int(widths.sum())
    if slots > np.iinfo(np.int16).max:
        raise ValueError(
            f"The {count:,} components hold up to {slots:,} communities, which is more than a "
            "draw can number. Fit the components in several batches."
        )
    ranks += (widths.cumsum() - widths).astype(np.int16)[components]

    cell = origin + old_slots * np.arange(len(draws))[:, None]
    whole = np.bincount(cell.ravel(), sizes.ravel())[cell]
    fraction = (sizes / whole.clip(1)).astype(np.float32)
    shape = (*samples.labels.shape[:2], slots)
    origin = origin.reshape(shape)
    filled = np.count_nonzero(sizes, axis=1).reshape(shape[:2]).astype(np.float64)
    return samples._replace(
        labels=ranks.reshape(samples.labels.shape),
        inside=np.take_along_axis(samples.inside, origin, 2),
        shares=np.take_along_axis(samples.shares, origin, 2) * fraction.reshape(shape),
        traces=samples.traces | {"n_communities": filled},
    )


@kernel
def _rank(
    draws: NDArray,
    components: NDArray,
    room: NDArray,
    movers: NDArray,
    recent: NDArray,
    ranks: NDArray,
    origin: NDArray,
    sizes: NDArray,
) -> None:
    """Number the slots within each component from 0. A part keeps its number while it lasts.

    The old slot and the size of each part go in the columns that `room` gives its component.
    `recent` is for the column in which each old slot was last seen.
    """
    for draw in range(len(draws)):
        before, count = max(draw - 1, 0), list_movers(draws, draw, movers, np.uint64(0))
        for unit in range(np.uint64(len(components))):
            ranks[draw, unit] = ranks[before, unit]
        for cell in range(np.uint64(room[-1])):
            origin[draw, cell], sizes[draw, cell] = origin[before, cell], sizes[before, cell]
        for node in movers[: count if draw else np.uint64(0)]:
            sizes[draw, room[components[node]] + ranks[draw, node]] -= 1
        for node in movers[:count]:
            slot, first, end = draws[draw, node], room[components[node]], room[components[node] + 1]
            column = recent[slot]
            if not (first <= column < end and origin[draw, column] == slot):
                column = first
                while column < end and origin[draw, column] != slot:
                    column += 1
                if column == end:
                    column = first
                    while sizes[draw, column]:
                        column += 1
            recent[slot], origin[draw, column], ranks[draw, node] = column, slot, column - first
            sizes[draw, column] += 1
