"""Cut the communities of every draw along the components of the network."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._jit import kernel
from ..layers.pairs import offsets
from ..sampler.samples import Samples
from .runs import flatten


def tie_components(components: NDArray[np.int64], fixed: NDArray[np.int64] | None) -> NDArray:
    """Number the components from 0, counting those that share a fixed label as one."""
    if fixed is not None:
        count, known = int(components.max()) + 1, fixed >= 0
        ties = np.ones(known.sum()), (components[known], count + fixed[known])
        graph = sparse.csr_array(ties, (count + int(fixed.max()) + 1,) * 2)
        components = sparse.csgraph.connected_components(graph, directed=False)[1][components]
    return (np.cumsum(np.bincount(components) > 0) - 1)[components]


def separate(samples: Samples, components: NDArray[np.int64]) -> Samples:
    """Give each component slots of its own. The model must have one rate between communities.

    The parts of a community keep its rate, and divide its share by their sizes.
    """
    count = int(components.max(initial=0)) + 1
    if count == 1:
        return samples
    draws = np.ascontiguousarray(flatten(samples.labels))
    members, start = np.argsort(components, kind="stable"), offsets(components, count)
    ranks, widths = np.empty_like(draws), np.zeros(count, np.int64)
    _rank(draws, members, start, np.full(samples.shares.shape[2], -1), ranks, widths)
    slots = int(widths.sum())
    if slots > np.iinfo(np.int16).max:
        raise ValueError(
            f"The {count:,} components hold up to {slots:,} communities, which is more than a "
            "draw can number. Fit the components in several batches."
        )
    ranks += (widths.cumsum() - widths).astype(np.int16)[components]

    origin, sizes = np.zeros((2, len(draws), slots), np.intp)
    fraction = np.empty((len(draws), slots), np.float32)
    for row, (old, new) in enumerate(zip(draws, ranks, strict=True)):
        origin[row, new] = old
        sizes[row] = np.bincount(new, minlength=slots)
        fraction[row] = sizes[row] / np.maximum(np.bincount(old)[origin[row]], 1)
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
    members: NDArray,
    start: NDArray,
    rank_of_slot: NDArray,
    ranks: NDArray,
    widths: NDArray,
) -> None:
    """Number the slots within each component from 0. `rank_of_slot` is -1 before and after."""
    for draw in range(len(draws)):
        for component in range(len(widths)):
            seen = 0
            for index in range(start[component], start[component + 1]):
                slot = draws[draw, members[index]]
                if rank_of_slot[slot] < 0:
                    rank_of_slot[slot] = seen
                    seen += 1
                ranks[draw, members[index]] = rank_of_slot[slot]
            if seen > widths[component]:
                widths[component] = seen
            for index in range(start[component], start[component + 1]):
                rank_of_slot[draws[draw, members[index]]] = -1
