"""Average linkage: join, again and again, the two communities with the highest rate between them.

The rate is the weight between two communities over what their strengths alone predict.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel, step
from .boundaries import WEIGHT, Texture, absorb, is_cut
from .links import Contraction, Links

_END = -1


class Merges(NamedTuple):
    """Mergers in order. A merged community goes by the number of the part that is `kept`."""

    kept: NDArray[np.int64]
    absorbed: NDArray[np.int64]
    rate: NDArray[np.float64]

    def apply(self, labels: NDArray[np.integer], count: int = 0) -> NDArray[np.int32]:
        """Merge `labels` until `count` communities remain, or to the end. It leaves no gaps."""
        own = np.arange(int(labels.max()) + 1)
        name, steps = own.copy(), max(len(own) - max(count, 0), 0)
        name[self.absorbed[:steps]] = self.kept[:steps]
        while (name[name] != name).any():
            name = name[name]
        return (np.cumsum(name == own, dtype=np.int32) - 1)[name][labels]


class _Neighbours(NamedTuple):
    """A linked list for each community, of entries that each lead to another community."""

    first: NDArray[np.int64]
    last: NDArray[np.int64]
    following: NDArray[np.int64]
    other: NDArray[np.int64]
    across: NDArray[np.float64]
    """A row of sums for each entry."""
    entry_of: NDArray[np.int64]
    """Scratch space: the entry that leads to each community, or `_END`."""


class _Groups(NamedTuple):
    name: NDArray[np.int64]
    """Leads, in one or more steps, to the community that has absorbed this one."""
    strength: NDArray[np.float64]
    """Over the root of the total, so that the product of two is their expected weight."""
    size: NDArray[np.float64]
    """In units of the size from which a community need not be joined."""
    pinned: NDArray[np.bool_]
    best: NDArray[np.float64]
    """A pair's rate is never above this at both of its ends."""


def link_communities(
    links: Links,
    labels: NDArray[np.integer],
    *,
    within: NDArray[np.integer] | None = None,
    pinned: NDArray[np.integer] | None = None,
    sizes: NDArray[np.float64] | None = None,
    texture: Texture | None = None,
    sums: Contraction | None = None,
) -> Merges:
    """Merge linked communities, whose `labels` leave no gaps, while any pair may be merged.

    Parameters
    ----------
    within : array, optional
        A coarser partition of the nodes, whose communities stay apart.
    pinned : array, optional
        Nodes whose communities stay apart.
    sizes : array, optional
        Each community's size, in units of the size that it should reach. One of each two that are
        merged is still short of that.
    texture, sums : optional
        Merge only across the cuts of a continuum. `sums` has the columns that `is_cut` reads, and
        `texture` is overwritten.
    """
    count = int(labels.max()) + 1
    _, pairs, across = sums or links.contract(labels, links.weight[:, None])
    if within is not None:
        kept = np.equal(*parents(labels, within)[pairs].T)
        pairs, across = pairs[kept], across[kept]
    # Pair i is entry 2 i of its first community's list, and entry 2 i + 1 of its second's.
    other, across = pairs[:, ::-1].flatten(), across.repeat(2, axis=0)
    first, last, entry_of = np.full((3, count), _END)
    neighbours = _Neighbours(first, last, np.empty_like(other), other, across, entry_of)

    strength = np.bincount(labels, links.strength)
    groups = _Groups(
        np.arange(count),
        strength / np.sqrt(strength.sum() or 1),
        np.zeros(count) if sizes is None else sizes.copy(),
        np.zeros(count, np.bool_),
        np.full(count, np.inf),
    )
    if pinned is not None:
        groups.pinned[labels[pinned]] = True
    merges = Merges(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count))
    done = _link(neighbours, groups, texture or Texture(np.empty(0), np.empty((0, 0))), merges)
    return Merges._make(column[:done] for column in merges)


def parents(fine: NDArray[np.integer], coarse: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return the community of `coarse` that holds each of `fine`."""
    parent = np.zeros(int(fine.max(initial=-1)) + 1, np.intp)
    parent[fine] = coarse
    return parent


@kernel
def _link(neighbours: _Neighbours, groups: _Groups, texture: Texture, merges: Merges) -> int:
    for entry in range(len(neighbours.other)):
        own = neighbours.other[entry ^ 1]
        neighbours.following[entry], neighbours.first[own] = neighbours.first[own], entry
    best, strength, done = groups.best, groups.strength, 0
    while True:
        a = 0
        for candidate in range(len(best)):
            if best[candidate] > best[a]:
                a = candidate
        promised = best[a]
        if promised == -np.inf:
            return done
        entry = _best_entry(neighbours, groups, texture, a)
        if best[a] < promised:
            continue
        b = neighbours.other[entry]
        if strength[b] > strength[a]:
            a, b = b, a
        merges.kept[done], merges.absorbed[done], merges.rate[done] = a, b, promised
        done += 1
        strength[a] += strength[b]
        if len(texture.width):
            absorb(texture, a, b, neighbours.across[entry, WEIGHT], strength[b] / strength[a])
        groups.size[a] += groups.size[b]
        groups.pinned[a] |= groups.pinned[b]
        groups.name[b], best[a], best[b] = a, np.inf, -np.inf
        neighbours.following[neighbours.last[a]] = neighbours.first[b]


@step
def _best_entry(neighbours: _Neighbours, groups: _Groups, texture: Texture, a: int) -> int:
    """Shorten the list of `a` to one entry a neighbour, and set its `best`."""
    following, across, name = neighbours.following, neighbours.across, groups.name
    entry, last = neighbours.first[a], _END
    neighbours.first[a] = _END
    while entry != _END:
        b = neighbours.other[entry]
        while name[b] != b:
            b = name[b]
        if neighbours.entry_of[b] != _END:
            for column in range(across.shape[1]):
                across[neighbours.entry_of[b], column] += across[entry, column]
        elif b != a:
            neighbours.entry_of[b], neighbours.other[entry] = entry, b
            if last == _END:
                neighbours.first[a] = entry
            else:
                following[last] = entry
            last = entry
        entry = following[entry]
    if last != _END:
        following[last], neighbours.last[a] = _END, last

    chosen, groups.best[a], entry = _END, -np.inf, neighbours.first[a]
    while entry != _END:
        b = neighbours.other[entry]
        neighbours.entry_of[b] = _END
        rate = across[entry, WEIGHT] / (groups.strength[a] * groups.strength[b])
        free = (groups.size[a] < 1) | (groups.size[b] < 1)
        free &= not groups.pinned[a] & groups.pinned[b]
        if free & (rate > groups.best[a]) and (
            len(texture.width) == 0 or is_cut(texture, a, b, across, entry, rate)
        ):
            chosen, groups.best[a] = entry, rate
        entry = following[entry]
    return chosen
