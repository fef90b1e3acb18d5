"""Lone nodes and small components, which are left out of the fit and reported beside it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..layers.induced import induced_stacks

SAMPLED = -1

# A component this small seldom has the edges to show two communities.
_SMALL = 20
# In a network that is itself small, such a component is a main part of the data.
_SHARE_OF_LINKED = 0.1
# A user who gives K has counted the components that are near a community's mean size.
_SHARE_OF_COMMUNITY = 1 / 3
# Jeffreys's prior, which keeps a chance above zero where no link was seen.
_PRIOR_LINKS = 0.5


class Strays(NamedTuple):
    """The nodes that the sampler did not see."""

    piece: NDArray[np.int32]
    """For each node its left-out component, numbered from 0, or `SAMPLED`."""
    floating: bool = False
    """Whether each piece is in any sampled community with equal chance, as when K is given.
    Otherwise it is in the same community in every draw."""

    @property
    def sampled(self) -> NDArray[np.intp]:
        """The nodes that the draws cover."""
        return np.flatnonzero(self.piece == SAMPLED)

    def rest_of(self, stack: LayerStack) -> LayerStack:
        """Return the snapshots without the strays."""
        if (self.piece == SAMPLED).all():
            return stack
        return next(induced_stacks(stack, np.where(self.piece == SAMPLED, 0, -1)))[1]

    def place(self, labels: NDArray[np.integer]) -> NDArray[np.int64]:
        """Extend the sampled nodes' labels to all nodes.

        Floating pieces are dealt out in turn, so that no one community takes them all.
        """
        count, piece = int(labels.max(initial=-1)) + 1, self.piece.astype(np.int64)
        placed = piece % count if self.floating else piece + count
        placed[self.sampled] = labels
        return placed

    def totals(self, stack: LayerStack) -> NDArray[np.float64]:
        """Return the nodes and the links of the sampled part and of each piece, as two rows."""
        sizes = np.bincount(self.piece + 1)
        links = np.bincount(self.piece[stack.present] + 1, np.diff(stack.indptr), len(sizes))
        return np.array([sizes, links])

    def link_chance(
        self, stack: LayerStack, totals: NDArray, source: NDArray, target: NDArray
    ) -> NDArray:
        """Return the density of the pairs like these, of which one end at least is a stray."""
        n, sides = len(self.piece), 1 if stack.directed else 2
        own = np.maximum(self.piece[source], self.piece[target]) + 1
        within = self.piece[source] == self.piece[target]
        size, links = totals[:, own]
        trials = len(stack) * size * np.where(within, (size - 1) / sides, n - size)
        return (links * within + _PRIOR_LINKS) / (trials + 2 * _PRIOR_LINKS)


def no_strays(n: int) -> Strays:
    """Say that all of `n` nodes are sampled."""
    return Strays(np.full(n, SAMPLED, np.int32))


def find_strays(
    components: NDArray[np.int64], k: int | None, fixed: NDArray[np.int64] | None, least: int
) -> Strays:
    """Choose the components to leave out, so that `least` nodes or more remain.

    Where too few would remain only lone nodes are left out, and failing that none.
    """
    sizes = np.bincount(components)
    share = min(_SHARE_OF_LINKED, _SHARE_OF_COMMUNITY / (k or 1))
    small = min(_SMALL, share * sizes[sizes > 1].sum())
    for stray in ((sizes == 1) | (sizes < small), sizes == 1):
        if fixed is not None:
            stray[components[fixed >= 0]] = False
        if sizes[~stray].sum() >= least:
            piece = np.where(stray, stray.cumsum() - 1, SAMPLED).astype(np.int32)
            return Strays(piece[components], k is not None)
    return no_strays(len(components))
