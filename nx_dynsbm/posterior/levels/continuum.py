"""Undo the cuts that a block model makes through a continuum.

The model describes a cloud of points, or a circle of friends of friends, as many patches. Each run
of the sampler cuts other patches, so each has its own joined, and doubt about a boundary shows in
the draws as any other doubt does.
"""

import numpy as np
from numpy.typing import NDArray

from ...layers import LayerStack
from .boundaries import EXCESS, Texture
from .closure import Closure, closure_inside, common_neighbours
from .linkage import link_communities
from .links import Links
from .tree import grow_tree, lump

# Random signals are smoothed for this many steps, which reach across a patch.
_SIGNALS, _STEPS = 4, 8
# Staying put this often damps the signals that alternate between neighbours.
_LAZINESS = 0.3
# An excess of triangles must be this many standard errors. Each is counted at up to three links.
_SIGNIFICANCE, _COUNTS_PER_TRIANGLE = 3.0, 3


def excess_closure(
    stack: LayerStack, labels: NDArray[np.integer], sides: NDArray[np.bool_] | None
) -> Closure | None:
    """Return each node's share of its community's closure, or None if the model explains it."""
    observed, expected = closure_inside(stack, labels, sides)
    sizes = np.bincount(labels)
    # A community counts by its size, or the densest would decide for all.
    worth = sizes / np.maximum(observed + expected, 1)
    noise = np.sqrt(_COUNTS_PER_TRIANGLE * worth**2 @ expected)
    if worth @ (observed - expected) <= max((EXCESS - 1) * worth @ expected, _SIGNIFICANCE * noise):
        return None
    return Closure(observed[labels] / sizes[labels], expected[labels] / sizes[labels])


class Continuum:
    """What is measured once on the links, to join the patches of any partition."""

    def __init__(
        self, links: Links, closure: Closure, bipartite: bool, pinned: NDArray[np.integer] | None
    ) -> None:
        self._links, self._closure, self._pinned = links, closure, pinned
        adjacency, strength = links.adjacency(), links.strength.clip(np.finfo(float).tiny)[:, None]
        self._neighbours = common_neighbours(links, adjacency, bipartite)
        signals = np.random.default_rng(0).standard_normal((len(strength), _SIGNALS))
        for _ in range(_STEPS):
            signals = _LAZINESS * signals + (1 - _LAZINESS) * (adjacency @ signals) / strength
        self._signals = signals
        step = signals.take(links.source, axis=0) - signals.take(links.target, axis=0)
        self._roughness = np.einsum("ij,ij->i", step, step) * np.abs(links.weight)

    def join_patches(self, labels: NDArray[np.integer], count: int | None) -> NDArray[np.int32]:
        """Join across cuts, and then along the tree if that is needed to reach `count`."""
        links, pinned = self._links, self._pinned
        cuts = link_communities(
            links, labels, pinned=pinned, texture=self._texture(labels), closure=self._neighbours
        )
        labels = cuts.apply(labels, count or 0)
        if count is None:
            return labels
        return lump(grow_tree(links, labels, pinned).apply(labels, count), count)

    def _texture(self, labels: NDArray[np.integer]) -> Texture:
        links, count = self._links, int(labels.max()) + 1
        own = labels[links.source]
        own = np.where(own == labels[links.target], own, count).astype(np.intp)
        common, possible, roughness = (
            np.bincount(own, values, count + 1)[:count]
            for values in (*self._neighbours, self._roughness)
        )
        # The Rayleigh quotient of a smooth signal estimates the spectral gap. Halving a community
        # of strength D whose gap is g cuts a weight of about g D / 4.
        strength = np.bincount(labels, links.strength).clip(np.finfo(float).tiny)
        means = [np.bincount(labels, links.strength * x) / strength for x in self._signals.T]
        spread = self._signals - np.stack(means, axis=1)[labels]
        variance = np.bincount(labels, np.einsum("ij,ij,i->i", spread, spread, links.strength))
        width = strength / 4 * roughness / variance.clip(np.finfo(float).tiny)
        triangles = (np.bincount(labels, values) for values in self._closure)
        return Texture(width, np.stack([common, possible, *triangles], axis=1))
