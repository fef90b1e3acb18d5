"""Lay the snapshots out as one network whose nodes are *units*.

A unit is a node in a period in which it has links, and it carries one label. It also stands for
that node in the idle periods that follow, and the node's first unit for those before. A *period*
is a snapshot, or a run of very sparse ones. Each period has its own factors, so units meet only
their contemporaries, and the likelihood is that of the shared partition.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._bundles import by_reference
from ...layers import LayerStack
from ...layers.compress import Arrays
from ...layers.pairs import merge, offsets
from ..state import Labels

IDLE_RATIO, IDLE_ALLOWANCE = 8, 200_000
"""Without turnover every node is exposed in every period. Snapshots are joined into periods to keep
those exposures within this multiple of the appearances with links, or else within the allowance."""

NOTABLE = 0.25
"""A group that is a smaller share of its community is no event, and is left to the sweeps."""


@by_reference
class Paths(NamedTuple):
    """Which units make up each node's path. They are ordered by node, then by period."""

    start: NDArray[np.int64]
    """Node i owns the units from ``start[i]`` up to ``start[i + 1]``."""
    node: NDArray[np.uint32]
    period: NDArray[np.uint32]
    follows: NDArray[np.bool_]
    """Whether the unit before belongs to the same node."""
    shown: NDArray[np.uint32]
    """The unit that stands for each of the stack's appearances."""
    by_period: NDArray[np.uint32]
    """The units in order of time."""
    period_start: NDArray[np.int64]
    n_periods: int
    n_steps: int
    """The appearances that follow another of the same node."""


class Layout(NamedTuple):
    """A stack, seen as units."""

    paths: Paths
    stack: LayerStack
    """The same edges, between units."""
    period_of: NDArray[np.int64]
    """The period of each snapshot."""
    exposed: tuple[NDArray[np.int64], NDArray[np.int64]]
    """Each node and period in which that node could have links, in order."""
    owner: NDArray[np.int64]
    """The unit that stands for each of those."""


def lay_out(stack: LayerStack, turnover: bool) -> Layout:
    """Find the units. A node with no link at all gets one."""
    period_of = np.arange(len(stack)) if turnover else _periods(stack)
    n, width, (layer, source, target, _) = len(stack.nodes), int(period_of[-1]) + 1, stack.edges()
    # A key is node * width + period.
    ends = [each.astype(np.int64) * width + period_of[layer] for each in (source, target)]
    unlinked = np.flatnonzero(np.bincount(np.r_[source, target], minlength=n) == 0)
    keys = merge(np.concatenate([*ends, unlinked * width]), None)[0]
    node, period = (part.astype(np.uint32) for part in np.divmod(keys, width))
    start = offsets(node, n)

    def unit_at(wanted: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.maximum(np.searchsorted(keys, wanted, "right") - 1, start[wanted // width])

    listed = stack.present.astype(np.int64) * width + period_of.repeat(np.diff(stack.layer_start))
    shown, by_period = unit_at(listed), np.argsort(period, kind="stable")
    paths = Paths(
        start,
        node,
        period,
        np.r_[False, node[1:] == node[:-1]],
        shown.astype(np.uint32),
        by_period.astype(np.uint32),
        offsets(period[by_period], width),
        width,
        len(shown) - int(np.count_nonzero(np.bincount(stack.present))),
    )
    targets = np.searchsorted(keys, ends[1]).astype(np.int32)
    arrays = Arrays(stack.layer_start, shown.astype(np.int32), stack.indptr, targets, stack.weights)
    of_units = LayerStack([None] * len(keys), stack.times, arrays, stack.directed)
    exposed = np.sort(listed) if turnover else np.arange(n * width)
    return Layout(paths, of_units, period_of, np.divmod(exposed, width), unit_at(exposed))


def switched(labels: Labels, paths: Paths) -> NDArray[np.int64]:
    """The units whose label differs from that of their node's unit before."""
    return 1 + np.flatnonzero((labels[1:] != labels[:-1]) & paths.follows[1:])


def stay_numbers(labels: Labels, paths: Paths) -> NDArray[np.int64]:
    """Number the runs of one node's units with one label, and return each unit's number."""
    opens = ~paths.follows
    opens[switched(labels, paths)] = True
    return np.cumsum(opens) - 1


def carried(labels: NDArray[np.int64], paths: Paths) -> NDArray[np.int64]:
    """Replace each -1 by its node's latest label, or else by its next, if it has any."""
    units = np.arange(len(labels))
    before = np.maximum.accumulate(np.where(labels >= 0, units, 0))
    after = np.minimum.accumulate(np.where(labels >= 0, units, units[-1])[::-1])[::-1]
    source = np.where((paths.node[before] == paths.node) & (labels[before] >= 0), before, after)
    return np.where(paths.node[source] == paths.node, labels[source], -1)


def flows(labels: Labels, paths: Paths, after: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Group the switches into the units `after` by period, and by old label or by new label.

    Each of the two lists has -1 where that group is no notable share of its community.
    """
    room, steps, found = int(labels.max()) + 1, np.flatnonzero(paths.follows), []
    for back in 1, 0:
        every, moved = (
            paths.period[at] * np.int64(room) + labels[at - back] for at in (steps, after)
        )
        count = np.bincount(moved)[moved]
        found.append(
            np.where((count > 1) & (count >= NOTABLE * np.bincount(every)[moved]), moved, -1)
        )
    return found


def switched_together(labels: Labels, paths: Paths) -> NDArray[np.int64]:
    """The switches that belong to a notable group on either side."""
    after = switched(labels, paths)
    return after[np.maximum(*flows(labels, paths, after)) >= 0]


def _periods(stack: LayerStack) -> NDArray[np.int64]:
    """The period of each snapshot. One without links joins the period before it."""
    n, (layer, source, target, _) = len(stack.nodes), stack.edges()
    edges = np.bincount(layer, minlength=len(stack))
    first = edges > 0
    if n * first.sum() > IDLE_ALLOWANCE:
        keys = np.sort(np.tile(layer.astype(np.int64) * n, 2) + np.r_[source, target])
        most = max(IDLE_RATIO * (1 + int(np.count_nonzero(np.diff(keys)))), IDLE_ALLOWANCE) // n + 1
        if first.sum() > most:
            first[first] = np.diff((edges.cumsum() - edges)[first] * most // len(layer), prepend=-1)
    return np.maximum(first.cumsum() - 1, 0)
