"""Move a whole connected component to another community.

Its members hold each other in place, so single-node updates would leave a component where it
started, and report a certainty that the data do not have.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from .._jit import kernel, wide
from ..models.network import Network, as_matrix
from ..models.variates import uniform
from .merge_split import FUSE, SHIFT, scan
from .screen import Screen
from .state import State
from .sweep import block_at


class Components(NamedTuple):
    """Component c has the nodes ``members[start[c]:start[c + 1]]``."""

    members: NDArray[np.uint32]
    start: NDArray[np.int64]


def small_components(network: Network, work: int) -> Components:
    """The components of two or more nodes but the largest: the smallest, up to `work` links."""
    ones, n = np.ones(len(network.weights)), len(network.strength)
    matrix = as_matrix(ones, network.neighbours, network.indptr, n)
    count, component = connected_components(matrix, connection="strong")
    if count == 1:
        return Components(np.zeros(0, np.uint32), np.zeros(1, np.int64))
    links = np.bincount(component, np.diff(network.indptr))
    order = np.argsort(links, kind="stable")[:-1]
    order = order[(links[order] > 0) & (links[order].cumsum() <= work)]
    members = np.flatnonzero(np.isin(component, order))
    members = members[np.argsort(component[members], kind="stable")]
    start = np.flatnonzero(np.diff(component[members], prepend=-1, append=-1))
    return Components(members.astype(np.uint32), start)


@kernel
def move_components(
    network: Network,
    state: State,
    screen: Screen,
    components: Components,
    target: NDArray[np.uint16],
) -> None:
    """Offer each undivided component a block drawn by share, given the last sweep's parameters."""
    for index in range(len(components.start) - 1):
        members = components.members[components.start[index] : components.start[index + 1]]
        old, new = wide(state.labels[members[0]]), block_at(state, uniform(state.stream))
        movable = new != old and state.shares[0, new] > 0.0
        for position in range(len(members)):
            movable &= state.labels[members[position]] == old
        if movable:
            ratio, _ = scan(network, state, screen, members, target, new, old, SHIFT)
            if (
                math.log(uniform(state.stream))
                > ratio + state.shares[1, old] - state.shares[1, new]
            ):
                scan(network, state, screen, members, target, old, new, FUSE)
