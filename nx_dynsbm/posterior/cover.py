"""Extend what the draws say of the sampled nodes to all nodes.

A stray's part of the posterior has a closed form, so it costs nothing per draw.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._memory import require_memory
from . import coassignment
from .alignment import UNMATCHED, Alignment, relabel
from .strays import SAMPLED, Strays
from .summary import Summary


class Cover:
    """A summary of the sampled nodes, within a partition of all nodes.

    Attributes
    ----------
    labels, confidence : arrays over all nodes
    communities : array
        The communities of `labels` that have sampled members, ascending.
    """

    def __init__(self, summary: Summary, strays: Strays, labels: NDArray[np.int32] | None) -> None:
        self.strays, self._summary, self._sampled = strays, summary, strays.sampled
        self.labels = summary.labels if labels is None else labels
        self._outer = np.empty(summary.alignment.host.shape[1], np.intp)
        self._outer[summary.labels] = self.labels[self._sampled]
        self.communities = np.sort(self._outer)
        self._chance = 1 / len(self.communities) if strays.floating else 1.0
        self.confidence = np.full(len(self.labels), self._chance)
        self.confidence[self._sampled] = summary.confidence

    @cached_property
    def unit(self) -> NDArray[np.intp]:
        """The position of each node in the draws, or -1 for a stray."""
        sampled = self.strays.piece == SAMPLED
        return np.where(sampled, sampled.cumsum() - 1, -1)

    @cached_property
    def alignment(self) -> Alignment:
        """The summary's alignment, with communities in the order of `communities`."""
        alignment, order = self._summary.alignment, np.argsort(self._outer)
        rank = np.append(np.argsort(order), UNMATCHED).astype(np.int16)
        host = np.ascontiguousarray(alignment.host[:, order])
        return alignment._replace(community=rank[alignment.community], host=host)

    def draws(self, labels: NDArray[np.int16]) -> NDArray[np.signedinteger]:
        """Return the draws of all nodes, given the slots of the sampled ones."""
        aligned = relabel(labels, self.alignment)
        if len(self._sampled) == len(self.labels):
            return aligned
        shape = (*labels.shape[:2], len(self.labels))
        require_memory(
            8.0 * np.prod(shape), f"The draws of {shape[2]:,} nodes", "Ask for fewer draws."
        )
        unmatched = self.labels.max() + 1 + np.arange(self.alignment.community.shape[1])
        index = np.concatenate([self.communities, unmatched]).astype(np.int32)
        out = np.empty(shape, np.int32)
        if self.strays.floating:
            # The stream is fixed because these labels depend on nothing in the fit.
            pieces = (*shape[:2], self.strays.piece.max() + 1)
            places = np.random.default_rng(0).integers(
                len(self.communities), size=pieces, dtype="i2"
            )
            out[:] = places[..., self.strays.piece]
        else:
            out[:] = self.labels
        out[..., self._sampled] = index[aligned]
        return out

    def probabilities(self, of_sampled: NDArray[np.float64]) -> NDArray[np.float64]:
        """Add the strays' rows to a table of nodes by sampled communities."""
        if len(self._sampled) == len(self.labels):
            return of_sampled
        inside = self.strays.floating | (self.labels[:, None] == self.communities)
        table = inside * self._chance
        table[self._sampled] = of_sampled
        return table

    def of_pairs(self, first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray:
        """Return the co-assignment of each pair of nodes."""
        if len(self._sampled) == len(self.labels):
            return coassignment.of_pairs(self._summary.runs, first, second)
        together, a, b = self._with_a_stray(first, second), self.unit[first], self.unit[second]
        sampled = (a >= 0) & (b >= 0)
        together[sampled] = coassignment.of_pairs(self._summary.runs, a[sampled], b[sampled])
        return together

    def matrix(self, draws: NDArray[np.int16], nodes: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the co-assignment of all pairs of `nodes`."""
        units = self.unit[nodes]
        sampled = units >= 0
        require_memory(
            8.0 * len(nodes) ** 2 * (1 if sampled.all() else 2),
            f"The co-assignment matrix of {len(nodes):,} nodes",
            "Ask for fewer with coassignment_matrix(nodes), or for single pairs with "
            "coassignment(u, v).",
        )
        if sampled.all():
            return coassignment.matrix(draws, units)
        together = self._with_a_stray(nodes[:, None], nodes)
        together[np.ix_(sampled, sampled)] = coassignment.matrix(draws, units[sampled])
        return together

    def pairs_above(self, draws: NDArray[np.int16], threshold: float) -> tuple[NDArray, ...]:
        """Return both ends and the co-assignment of each pair that reaches `threshold`."""
        first, second, together = coassignment.pairs_above(draws, self._summary, threshold)
        a, b = self._candidates(threshold)
        chance = self._with_a_stray(a, b)
        # Two strays are listed in both orders.
        kept = (chance >= threshold) & ((self.unit[b] >= 0) | (a < b))
        return (
            np.concatenate([self._sampled[first], a[kept]]),
            np.concatenate([self._sampled[second], b[kept]]),
            np.concatenate([together, chance[kept]]),
        )

    def _with_a_stray(self, first: NDArray, second: NDArray) -> NDArray[np.float64]:
        if self.strays.floating:
            return np.where(self.strays.piece[first] == self.strays.piece[second], 1, self._chance)
        together = self.confidence[first] * self.confidence[second]
        together *= self.labels[first] == self.labels[second]
        return together

    def _candidates(self, threshold: float) -> tuple[NDArray, NDArray]:
        """Pair each stray with every node that may be with it that often."""
        group = self.labels
        if self.strays.floating:
            group = (self.strays.piece + 1) * (threshold > self._chance)
        strays, n = np.flatnonzero(self.unit < 0), len(group)
        coassignment.require_graph_memory(int((np.bincount(group)[group[strays]] - 1).sum()) // 2)
        members = sparse.csr_array((np.ones(n, bool), group, np.arange(n + 1)), (n, n + 1))
        rows, others = (members[strays] @ members.T).nonzero()
        return strays[rows], others
