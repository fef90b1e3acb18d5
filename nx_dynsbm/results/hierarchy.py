"""The levels of one fit, which all results cut from it share."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..models.choices import Choices
from ..posterior import Posterior
from ..posterior.levels import tree
from ..posterior.levels.joining import join_draws, pinned_nodes
from ..posterior.levels.linkage import Merges, link_communities
from ..posterior.levels.rates import Network, read_network
from ..posterior.summary import largest_first
from ..sampler.samples import Samples
from .record import Record
lazy from ..refining import Refinement, refine  # Nothing else about a result needs the sampler.

Labels = NDArray[np.int32]

# The coarser levels leave room for finer ones without having to compute them.
MOST_LEVELS, _MOST_COARSER = 12, 8


class Hierarchy:
    """Finds partitions of all nodes, numbered by size, above and below the returned one."""

    def __init__(self, record: Record) -> None:
        self._record, self._root = record, record.labels

    def levels(self, labels: Labels) -> list[Labels]:
        """Return nested partitions from finest to coarsest, of which `labels` is one."""
        above = self._above(labels)
        below = [level for level in self._all if _is_finer(level, labels)]
        return [*below[: MOST_LEVELS - 1 - len(above)], labels, *above]

    def parents(self, labels: Labels) -> list[int | None]:
        """Return the community of the next level that holds each community of `labels`."""
        above = self._above(labels)
        return tree.parents(labels, above[0]).tolist() if above else [None] * _count(labels)

    def cut(self, labels: Labels, count: int) -> Labels:
        """Merge `labels` until there are `count` communities."""
        finer = _is_finer(labels, self._root)
        if finer and count <= _count(self._root):
            labels, finer = self._root, False
        if len(self._sampled):
            own = self._inner(labels)
            strays = _count(labels) - _count(own)
            labels = self._outer(self._tree(own, finer).apply(own, count - strays), labels)
        return largest_first(tree.lump(labels, count))

    def without_small(self, labels: Labels, min_size: int) -> Labels:
        """Merge the communities of under `min_size` nodes into linked ones."""
        if not len(self._sampled):
            return labels
        own, sizes = self._inner(labels), np.bincount(labels)
        sizes = sizes[tree.parents(own, labels[self._sampled])]
        merges = link_communities(
            self._network.links, own, pinned=self._pinned, sizes=sizes / min_size
        )
        return self._outer(merges.apply(own), labels)

    def posterior(self, labels: Labels) -> Posterior:
        """Return the posterior whose draws are at the level of `labels`."""
        record = self._record._replace(labels=labels)
        if len(self._sampled) and not np.array_equal(labels, self._root):
            samples = record.samples
            if not tree.refines(self._root, labels):
                divided = self._refinement.divide(self._joined(samples, self._root).labels)
                samples = samples._replace(labels=divided)
            record = record._replace(samples=self._joined(samples, labels))
        return record.posterior()

    def _joined(self, samples: Samples, labels: Labels) -> Samples:
        return join_draws(samples, [self._inner(labels)], self._network, self._pinned)

    def _above(self, labels: Labels) -> list[Labels]:
        if _is_finer(labels, self._root):
            listed = self._all
        else:
            listed = [self._root, *self._coarser]
            if not any(np.array_equal(labels, level) for level in listed):
                return self._cuts_above(labels)
        return [level for level in listed if _is_finer(labels, level)]

    def _cuts_above(self, labels: Labels) -> list[Labels]:
        if not len(self._sampled):
            return []
        own = self._inner(labels)
        merges = self._tree(own, finer=False)
        counts = tree.telling_counts(merges, _count(own), 2, _MOST_COARSER)
        return self._cuts(merges, own, counts, labels)

    @cached_property
    def _coarser(self) -> list[Labels]:
        return self._cuts_above(self._root)

    @cached_property
    def _all(self) -> list[Labels]:
        finer = []
        if len(self._sampled):
            leaves, fewest = self._refinement.labels, _count(self._inner(self._root))
            merges, room = self._tree(leaves, finer=True), MOST_LEVELS - 1 - len(self._coarser)
            counts = [_count(leaves), *tree.telling_counts(merges, _count(leaves), fewest, room)]
            finer = self._cuts(merges, leaves, [k for k in counts if k > fewest][:room], self._root)
        return [*finer, self._root, *self._coarser]

    def _cuts(
        self, merges: Merges, own: Labels, counts: Iterable[int], like: Labels
    ) -> list[Labels]:
        return [self._outer(merges.apply(own, count), like) for count in counts]

    def _tree(self, own: Labels, finer: bool) -> Merges:
        within = self._inner(self._root) if finer else None
        return tree.grow_tree(self._network.links, own, self._pinned, within)

    def _inner(self, labels: Labels) -> Labels:
        """The partition of the sampled nodes."""
        return largest_first(labels[self._sampled])

    def _outer(self, own: Labels, like: Labels) -> Labels:
        """Add the strays. Each follows the first sampled member of its community in `like`."""
        count = _count(own)
        name = np.arange(count, count + _count(like))
        communities, first = np.unique(like[self._sampled], return_index=True)
        name[communities] = own[first]
        labels = name[like]
        labels[self._sampled] = own
        return largest_first(labels)

    @cached_property
    def _sampled(self) -> NDArray[np.intp]:
        return self._record.strays.sampled

    @cached_property
    def _fixed(self) -> NDArray[np.int64] | None:
        return None if self._record.fixed is None else self._record.fixed[self._sampled]

    @cached_property
    def _pinned(self) -> NDArray[np.intp] | None:
        return pinned_nodes(self._fixed)

    @cached_property
    def _network(self) -> Network:
        record = self._record
        stack = record.strays.rest_of(record.stack)
        choices = Choices.from_settings(record.settings["chosen"])
        return read_network(stack, choices, record.samples.poisson)

    @cached_property
    def _refinement(self) -> Refinement:
        record = self._record
        stack, labels = record.strays.rest_of(record.stack), self._inner(self._root)
        return refine(stack, labels, self._fixed, record.settings)


def _count(labels: Labels) -> int:
    return int(labels.max(initial=-1)) + 1


def _is_finer(fine: Labels, coarse: Labels) -> bool:
    return _count(fine) > _count(coarse) and tree.refines(fine, coarse)
