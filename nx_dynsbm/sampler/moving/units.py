"""Lay the snapshots out as one network whose nodes are *units*.

A unit is a node in a period in which it has links, and it carries one label. It also stands for
that node in the idle periods that follow, and the node's first unit for those before. A *period*
is a snapshot, or a run of very sparse ones. Each period has its own factor, so units meet only
their contemporaries, and the likelihood is that of the shared partition.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._bundles import by_reference
from ...layers import LayerStack
from ...models.network import Network, as_matrix, build_network
from .exposure import strength_exposure

IDLE_RATIO, IDLE_ALLOWANCE = 8, 200_000
"""Without turnover every node is exposed in every period. Snapshots are joined into periods to keep
those exposures within this multiple of the appearances with links, or else within the allowance."""


@by_reference
class Paths(NamedTuple):
    """Which units make up each node's path. They are ordered by node, then by period."""

    start: NDArray[np.int64]
    """Node i owns the units from ``start[i]`` up to ``start[i + 1]``."""
    node: NDArray[np.uint32]
    period: NDArray[np.uint32]
    follows: NDArray[np.bool_]
    """Whether the unit before belongs to the same node."""
    founder: NDArray[np.bool_]
    """Whether the unit is the first of a node that was there from the outset."""
    shown: NDArray[np.uint32]
    """The unit that stands for each of the stack's appearances."""
    edge_step: NDArray[np.uint32]
    """For each of the network's edges, its unit's place in the path."""
    entry_step: NDArray[np.uint32]
    """The same for each of its exposures."""
    n_periods: int
    n_steps: int
    """The appearances that follow another of the same node."""


def lay_out(
    stack: LayerStack, weights: NDArray[np.float64], poisson: bool, turnover: bool
) -> tuple[Network, Paths]:
    """The network of units and their paths, from the weight of each edge."""
    period_of = np.arange(len(stack)) if turnover else _periods(stack)
    n, width, sides = len(stack.nodes), int(period_of[-1]) + 1, 1 + stack.directed
    # A key is node * width + period.
    keys, links = _link_units(stack, period_of, weights)
    listed = stack.present.astype(np.int64) * width + period_of.repeat(np.diff(stack.layer_start))
    exposed = np.sort(listed) if turnover else np.arange(n * width)
    owner, cells = _unit_at(keys, exposed, width), np.divmod(exposed, width)
    if poisson:
        columns = strength_exposure(stack, links, owner, keys[owner] == exposed, cells, turnover)
    else:
        columns = [np.sqrt(np.bincount(period_of))[cells[1]]] * sides
    factors = (sides * cells[1][:, None] + np.arange(sides)).ravel()
    layout = factors, sides * np.searchsorted(owner, np.arange(len(keys) + 1))
    exposure = sparse.csr_array(
        (np.column_stack(columns).ravel(), *layout), shape=(len(keys), sides * width)
    )
    exposure.eliminate_zeros()
    network = build_network(links, exposure, stack.directed)
    return network, _trace_paths(network, keys, _unit_at(keys, listed, width), width)


def sent_links(network: Network) -> sparse.csr_array:
    """The links from each row to each column."""
    sent = network.weights - network.incoming if network.directed else network.weights
    return as_matrix(sent, network.neighbours, network.indptr, len(network.strength))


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


def _link_units(
    stack: LayerStack, period_of: NDArray[np.int64], weights: NDArray[np.float64]
) -> tuple[NDArray[np.int64], sparse.csr_array]:
    """The units' keys, and the links between them. A node with no link at all gets one unit."""
    (layer, source, target, _), width = stack.edges(), period_of[-1] + 1
    ends = [each * width + period_of[layer] for each in (source, target)]
    unlinked = np.flatnonzero(np.bincount(np.r_[source, target], minlength=len(stack.nodes)) == 0)
    keys = np.concatenate([*ends, unlinked * width])
    keys.sort()
    keys = keys[np.r_[True, keys[1:] != keys[:-1]]]
    pairs = tuple(np.searchsorted(keys, each).astype(np.int32) for each in ends)
    links = sparse.csr_array((weights, pairs), shape=(len(keys), len(keys)))
    return keys, links if stack.directed else links + links.T


def _unit_at(keys: NDArray[np.int64], wanted: NDArray[np.int64], width: int) -> NDArray[np.int64]:
    """The unit that stands for each wanted key: its node's latest so far, or else its first."""
    first = np.flatnonzero(np.diff(keys // width, prepend=-1))
    return np.maximum(np.searchsorted(keys, wanted, "right") - 1, first[wanted // width])


def _trace_paths(
    network: Network, keys: NDArray[np.int64], shown: NDArray[np.int64], width: int
) -> Paths:
    node, period = (part.astype(np.uint32) for part in np.divmod(keys, width))
    follows = np.r_[False, node[1:] == node[:-1]]
    start = np.append(np.flatnonzero(~follows), len(keys))
    # A node may have been idle at first by chance, as nodes are between their units.
    idle = 1 - (follows.sum() + 1) / (np.diff(keys)[follows[1:]].sum() + 1)
    founder = ~follows & (period <= np.log(0.1 / len(start)) / np.log(idle + 1e-300))
    place = (np.arange(len(keys)) - start[node]).astype(np.uint32)
    by_edge, by_entry = (
        place.repeat(np.diff(each)) for each in (network.indptr, network.factor_start)
    )
    steps = len(shown) - int(np.count_nonzero(np.bincount(node[shown])))
    return Paths(
        start,
        node,
        period,
        follows,
        founder,
        shown.astype(np.uint32),
        by_edge,
        by_entry,
        width,
        steps,
    )
