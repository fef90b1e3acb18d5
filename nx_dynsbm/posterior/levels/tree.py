"""The tree above a partition, and the cuts of it that make good levels."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..summary import largest_first
from .linkage import Merges, link_communities, parents
from .links import Links

# The number of communities grows by about this much a level, where there is room for so many.
_GROWTH = 1.5
# Levels that are closer than this differ too little to list both.
_CLOSEST = 1.2


def grow_tree(
    links: Links,
    labels: NDArray[np.integer],
    pinned: NDArray[np.integer] | None,
    within: NDArray[np.integer] | None = None,
) -> Merges:
    """Merge until each connected piece, or each community of `within`, is one community.

    Communities with `pinned` nodes are merged with each other last.
    """
    tree = link_communities(links, labels, within=within, pinned=pinned)
    if pinned is not None:
        tree = _then(tree, link_communities(links, tree.apply(labels), within=within), labels)
    if within is not None:
        tree = _then(tree, _unlinked(tree.apply(labels), within), labels)
    return tree


def lump(labels: NDArray[np.integer], count: int) -> NDArray[np.int32]:
    """Put the smallest communities together, so that at most `count` remain."""
    return np.minimum(largest_first(labels), count - 1)


def refines(fine: NDArray[np.integer], coarse: NDArray[np.integer]) -> bool:
    """Whether each community of `fine` lies within one of `coarse`."""
    return bool((parents(fine, coarse)[fine] == coarse).all())


def telling_counts(tree: Merges, leaves: int, fewest: int, most_levels: int) -> list[int]:
    """Choose numbers of communities to cut at, falling from under `leaves` to `fewest`.

    That range is divided geometrically, and each part is cut where the rate falls the most.
    """
    fewest = max(fewest, leaves - len(tree.rate))
    if fewest >= leaves or most_levels < 1:
        return []
    parts = min(most_levels, math.ceil(math.log(leaves / fewest, _GROWTH)) + 1)
    bounds = np.unique(np.geomspace(fewest, leaves, parts + 1).round().astype(int)).tolist()
    # Nothing links what the last merger leaves, so no fall is greater than that one.
    height = np.log(np.append(tree.rate, 0).clip(np.finfo(float).tiny))
    fall = height[:-1] - height[1:]
    counts = [leaves]
    for low, high in reversed(list(pairwise(bounds))):
        options = np.arange(low, min(high - 1, int(counts[-1] / _CLOSEST)) + 1)
        if len(options):
            counts.append(int(options[fall[leaves - 1 - options].argmax()]))
    return counts[1:]


def _then(tree: Merges, above: Merges, labels: NDArray[np.integer]) -> Merges:
    """Continue `tree` with mergers of the communities that it leaves."""
    name = np.delete(np.arange(int(labels.max()) + 1), tree.absorbed)
    above = above._replace(kept=name[above.kept], absorbed=name[above.absorbed])
    return Merges._make(map(np.concatenate, zip(tree, above, strict=True)))


def _unlinked(labels: NDArray[np.integer], within: NDArray[np.integer]) -> Merges:
    """Add the parts of each community of `within` to its largest, smallest first."""
    order, parent = np.argsort(np.bincount(labels), kind="stable"), parents(labels, within)
    largest = np.zeros(int(within.max()) + 1, np.int64)
    np.maximum.at(largest, parent[order], np.arange(len(order)))
    kept = order[largest[parent[order]]]
    return Merges(kept[kept != order], order[kept != order], np.zeros(len(order) - len(largest)))
