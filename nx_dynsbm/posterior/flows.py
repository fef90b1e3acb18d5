"""How members flow between the communities of consecutive snapshots, and where communities end.

Everything here reads in either direction. With time reversed, an end is a beginning, a merger is a
split, and a death is a birth.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layers.pairs import major_of, merge, minor_of, pack

ABSENT = -1
"""The label of a node that a snapshot does not list."""
NO_HEIR = -1
_MOST = 2 / 3
"""Above a half, so that members who scatter over two communities seldom pass for a merger."""
_TRACEABLE = 0.5
"""Members show where a community went if they stay listed at least half as often as others."""


class Flows(NamedTuple):
    """The members that go from one cell to another. A cell is a community at one step."""

    step: NDArray[np.int64]
    """The step of each cell. Cells are sorted by step, then by label."""
    label: NDArray[np.int32]
    source: NDArray[np.intp]
    target: NDArray[np.intp]
    members: NDArray[np.float64]

    def reversed(self) -> Flows:
        return self._replace(source=self.target, target=self.source)

    def cells(self, step: NDArray, label: NDArray) -> NDArray[np.intp]:
        """Find communities that exist on either side of their step."""
        return np.searchsorted(pack(self.step, self.label + 1), pack(step, label + 1))


class Endings(NamedTuple):
    """What becomes of each cell."""

    heir: NDArray[np.intp]
    """The cell itself if it lives on, else the one that takes most of its members, if any."""
    merges: NDArray[np.bool_]
    """Whether it shares its heir with another."""
    dies: NDArray[np.bool_]


def remnant(size: Any) -> Any:
    """The most members that a community may keep and still end: a tenth, or one of five or more."""
    return np.maximum(size / 10, size >= 5)


def count_flows(step: NDArray, before: NDArray, after: NDArray) -> Flows:
    """Count nodes by their step and their labels on its two sides. The arrays broadcast."""
    width = int(max(before.max(initial=0), after.max(initial=0))) + 2
    keys, members = merge(pack(step * width + 1 + before, after + 1).ravel(), None)
    first = major_of(keys)
    second = first - first % width + minor_of(keys)
    cells, ends = np.unique(np.concatenate([first, second]), return_inverse=True)
    source, target = ends.reshape(2, -1)
    members = np.ones(len(keys)) if members is None else members
    return Flows(cells // width, (cells % width - 1).astype(np.int32), source, target, members)


def find_endings(flows: Flows) -> Endings:
    """Tell mergers and deaths from drift, from splits and from a mere change of label."""
    (ends, heir), (_, parent) = _heirs(flows), _heirs(flows.reversed())
    cell = np.arange(len(heir))
    merges = (heir != NO_HEIR) & (_times_named(heir)[heir] > 1)
    splits = _times_named(parent) > 1
    renamed = (heir != NO_HEIR) & (parent[heir] == cell)
    return Endings(heir, merges, ends & ~merges & ~splits & ~renamed)


def _times_named(heir: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.bincount(heir[heir != NO_HEIR], minlength=len(heir))


def _heirs(flows: Flows) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    """Return whether each cell ends, and its heir."""
    step, label, source, target, members = flows
    cells, listed = len(step), label != ABSENT
    both = listed[source] & listed[target]
    size = np.bincount(source, members, cells) * listed
    next_size = np.bincount(target, members, cells) * listed
    carried = np.bincount(source, members * both, cells)
    kept = np.bincount(source, members * (source == target), cells)

    def share_of_snapshot(part: NDArray) -> NDArray:
        return (np.bincount(step, part) / np.maximum(np.bincount(step, size), 1))[step]

    traceable = (carried > 0) & (carried >= _TRACEABLE * size * share_of_snapshot(carried))
    dwindles = next_size <= remnant(size * np.minimum(share_of_snapshot(next_size), 1))
    ends = (size > 0) & (dwindles | traceable & (kept <= remnant(carried)))

    heir = np.where((size > 0) & ~ends, np.arange(cells), NO_HEIR)
    main = both & (members > _MOST * carried[source]) & (ends & traceable)[source]
    main &= source != target
    heir[source[main]] = target[main]
    return ends, heir
