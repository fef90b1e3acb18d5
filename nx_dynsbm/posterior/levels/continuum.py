"""Undo the cuts that a block model makes through a continuum.

The model describes a cloud of points, or a circle of friends of friends, as many patches. Each run
of the sampler cuts other patches, so each has its own joined, and doubt about a boundary shows in
the draws as any other doubt does.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._simd import LANES
from ...layers import LayerStack
from ...sampler.start.spectrum import reflect_rows
from .boundaries import COMMON, POSSIBLE, Texture
from .closure import Closure, closure_inside, common_neighbours
from .linkage import link_communities
from .links import Links
from .tree import grow_tree, lump

# Random signals are smoothed for this many steps, which reach across a patch.
_SIGNALS, _STEPS = 3, 8
# Staying put this often damps the signals that alternate between neighbours.
_LAZINESS = 0.3
# Nearest-neighbour graphs have a quarter more triangles than expected, or more.
_EXCESS = 0.2
# An excess of triangles must be this many standard errors. Each is counted at up to three links.
_SIGNIFICANCE, _COUNTS_PER_TRIANGLE = 3.0, 3
# So many edges hold triangles enough to show an excess.
_FIRST_LOOK = 150_000
# The ends of links between the communities of citation and friendship networks share under this
# much of their neighbours, and those of a cut through points in ten dimensions share more.
_LOCAL = 0.1
# Someone who asks for K communities does not mean one that is under this share of the mean size.
_FRAGMENT = 0.05
_TINY: Any = np.finfo(np.float32).tiny


def excess_closure(
    stack: LayerStack, labels: NDArray[np.integer], sides: NDArray[np.bool_] | None
) -> Closure | None:
    """Return each node's share of its community's closure, or None if the model explains it."""
    sizes = np.bincount(labels).clip(1)
    # In a large network a few communities are read first, since most often they settle it.
    for step in sorted({1 + len(stack.indices) // _FIRST_LOOK, 1}, reverse=True):
        observed, expected = closure_inside(stack, labels, sides, step)
        # A community counts by its size, or the densest would decide for all.
        worth = sizes / np.maximum(observed + expected, 1)
        noise = _SIGNIFICANCE * np.sqrt(_COUNTS_PER_TRIANGLE * worth**2 @ expected)
        if worth @ (observed - expected) <= max(_EXCESS * worth @ expected, noise):
            return None
    return Closure((observed * worth / sizes)[labels], (expected * worth / sizes)[labels])


class Continuum:
    """What is measured once on the links, to join the patches of any partition."""

    def __init__(
        self, links: Links, closure: Closure, bipartite: bool, pinned: NDArray[np.integer] | None
    ) -> None:
        self._links, self._closure, self._pinned = links, closure, pinned
        adjacency = links.adjacency()
        self._signals = _smooth_signals(adjacency, links.strength)
        ends = links.source, links.target
        roughness = sum(np.subtract(*map(signal.take, ends)) ** 2 for signal in self._signals)
        embedding = common_neighbours(links, adjacency, bipartite)
        columns = *embedding, roughness * abs(links.weight), links.weight
        self._rows = np.stack(columns, axis=1, dtype=np.float32)

    def may_be_cut_by(self, labels: NDArray[np.integer]) -> bool:
        """Whether the links between these communities are local enough to cross a continuum."""
        across = self._links.contract(labels, self._rows).across.sum(axis=0)
        return bool(across[COMMON] > _LOCAL * across[POSSIBLE])

    def join_patches(self, labels: NDArray[np.int32], count: int = 0) -> NDArray[np.int32]:
        """Join communities across cuts, but leave at least `count`."""
        links, sums = self._links, self._links.contract(labels, self._rows)
        texture = self._texture(labels, sums.inside)
        cuts = link_communities(links, labels, pinned=self._pinned, texture=texture, sums=sums)
        return cuts.apply(labels, count)

    def join_to(self, labels: NDArray[np.int32], count: int) -> NDArray[np.int32]:
        """Join across cuts, absorb fragments and climb the tree, until `count` remain."""
        links, pinned = self._links, self._pinned
        labels = self.join_patches(labels, count)
        sizes = np.bincount(labels) / (_FRAGMENT * len(labels) / count)
        labels = link_communities(links, labels, pinned=pinned, sizes=sizes).apply(labels, count)
        return lump(grow_tree(links, labels, pinned).apply(labels, count), count)

    def _texture(self, labels: NDArray[np.integer], inside: NDArray[np.float64]) -> Texture:
        links, (common, possible, roughness, _) = self._links, inside.T
        # The Rayleigh quotient of a smooth signal estimates the spectral gap. Halving a community
        # of strength D whose gap is g cuts a weight of about g D / 4.
        labels = labels.astype(np.intp)
        strength, variance = np.bincount(labels, links.strength).clip(_TINY), _TINY
        for signal in self._signals:
            mean = np.bincount(labels, links.strength * signal) / strength
            variance += np.bincount(labels, links.strength * (signal - mean[labels]) ** 2)
        triangles = (np.bincount(labels, values) for values in self._closure)
        sums: NDArray = np.stack([common, possible, *triangles], axis=1)
        return Texture(strength / 4 * roughness / variance, sums)


def _smooth_signals(adjacency: sparse.csr_array, strength: NDArray) -> NDArray[np.float32]:
    """Random signals on the nodes, after some steps of a lazy random walk."""
    n, (start, neighbours) = len(strength), (adjacency.indptr, adjacency.indices)
    entries = (1 - _LAZINESS) * adjacency.data / strength.clip(_TINY).repeat(np.diff(start))
    walk = start.astype(np.uint32), neighbours.astype(np.uint32), entries.astype(np.float32)
    signals, staying = np.zeros((n, LANES), np.float32), np.full(n, _LAZINESS, np.float32)
    signals[:, :_SIGNALS] = np.random.default_rng(0).standard_normal((_SIGNALS, n)).T
    for _ in range(_STEPS):
        reflect_rows(*walk, -staying, signals.copy(), signals, 0, n)
    return signals[:, :_SIGNALS].T.copy()
