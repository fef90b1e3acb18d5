"""The nodes to draw, in the order that shows their communities."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import whole_number
from ..posterior.lookup import Positions
from ..results import Communities, SnapshotCommunities
from .canvas import evenly


class Members(NamedTuple):
    """Nodes by community, and within one by falling confidence."""

    nodes: list[Hashable]
    origin: NDArray[np.intp]
    """Where each stood among the nodes asked for."""
    community: NDArray[np.intp]
    """A key of `ids`."""
    confidence: NDArray[np.float64]
    ids: dict[int, Hashable]


def arrange(
    partition: Communities | SnapshotCommunities, nodes: Iterable[Hashable], max_nodes: int
) -> Members:
    """Sort `nodes`, and thin them evenly, which keeps the shares of communities and of doubt."""
    fitted = list(partition.confidence)
    position = Positions(fitted, "this partition").of(nodes)
    if not len(position):
        raise ValueError("There are no nodes to draw.")
    community = np.fromiter(partition.membership.values(), np.intp)[position]
    ids = dict(enumerate(partition.ids))
    if isinstance(partition, SnapshotCommunities):
        community, ids = np.array(partition.ids)[community], {c: c for c in partition.ids}
    confidence = np.fromiter(partition.confidence.values(), float)[position]
    kept = evenly(len(position), whole_number("max_nodes", max_nodes, 1))
    index = np.lexsort((-confidence, community))[kept]
    shown = [fitted[i] for i in position[index].tolist()]
    return Members(shown, index, community[index], confidence[index], ids)
