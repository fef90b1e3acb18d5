"""Changes of label for the search to try: what windows of time show, and other dates for flows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...layers.pairs import major_of, minor_of, pack
from ..state import Labels
from .greedy import NEW
from .units import NOTABLE, Paths, flows, stay_numbers, switched
from .windows import Windows


class Proposals(NamedTuple):
    """An entry for each unit that would change. No proposal has two units of one node."""

    group: NDArray[np.int64]
    """The proposal that it belongs to."""
    seed: NDArray[np.int64]
    """The unit."""
    like: NDArray[np.int64]
    """The unit whose label it would take, or `NEW`."""

    def near(self, marked: NDArray[np.bool_]) -> Proposals:
        """The proposals that involve a marked unit."""
        involved = marked[self.seed] | (marked[self.like] & (self.like != NEW))
        kept = np.isin(self.group, self.group[involved])
        return Proposals(self.group[kept], self.seed[kept], self.like[kept])


def flow_proposals(labels: Labels, paths: Paths, side: int) -> Proposals:
    """For each group that leaves (0) or enters (1) a community, to do so later or earlier."""
    after = switched(labels, paths)
    group = flows(labels, paths, after)[side]
    after, group = after[group >= 0], 2 * group[group >= 0]
    return Proposals(np.r_[group, group + 1], np.r_[after, after - 1], np.r_[after - 1, after])


def window_proposals(labels: Labels, windows: Windows, paths: Paths) -> Proposals:
    """How the windows' communities differ from the labels.

    A *part* is what a window's community shares with one label, and its largest part is its *host*.
    If that is also the largest part of its label, the community takes in each other notable part.
    If not, it wants a block of its own. A node's seed is its middle unit in the window.
    """
    first = np.flatnonzero(np.diff(stay_numbers(windows.window, paths), prepend=-1))
    seeds = (first + np.append(first[1:], len(labels))) // 2
    seeds = seeds[windows.community[seeds] >= 0]
    if not len(seeds):
        return Proposals(seeds, seeds, seeds)
    community = windows.community[seeds]
    block = windows.window[seeds] * (int(labels.max()) + 1) + labels[seeds]
    parts, sample, part, size = np.unique(
        pack(community, block), return_index=True, return_inverse=True, return_counts=True
    )
    of_community, of_block = major_of(parts), minor_of(parts)
    host = _largest(of_community, size)
    founds = _largest(of_block, size)[host] != host
    least = np.minimum(np.bincount(community)[of_community], np.bincount(block)[of_block])
    joins = (size >= NOTABLE * least) & (size > 1) & (host != np.arange(len(parts)))
    chosen = (founds | joins)[part]
    group = np.where(founds, host, np.arange(len(parts)))[part]
    like = np.where(founds, NEW, seeds[sample[host]])[part]
    return Proposals(group[chosen], seeds[chosen], like[chosen])


def _largest(owner: NDArray[np.integer], size: NDArray[np.intp]) -> NDArray[np.int64]:
    """For each part, the largest one that has the same owner."""
    by_size, largest = np.argsort(size, kind="stable"), np.zeros(owner.max() + 1, np.int64)
    largest[owner[by_size]] = by_size
    return largest[owner]
