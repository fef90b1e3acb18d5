"""Lay the snapshots out as one network whose nodes are *units*.

A unit is a node in a period in which it has links, and it carries one label. It also stands for
that node in the idle periods that follow, and the node's first unit for those before. A *period*
is a snapshot, or a run of very sparse ones. Each period has its own channel, so units meet only
their contemporaries, and the likelihood is that of the shared partition.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...layers import LayerStack
from ...models.network import Network, build_network, pooled_exposure
from ...models.strengths import damp

IDLE_RATIO, IDLE_ALLOWANCE = 8, 200_000
"""Without turnover every node is exposed in every period. Snapshots are joined into periods to keep
those exposures within this multiple of the appearances with links, or else within the allowance."""

LEAST_POOLING = 0.25
"""Without turnover, the least weight of the pooled strength. With none, a snapshot that is one
clique would explain itself, and being active together would be no evidence."""

LEAST_SPREAD = 0.5
"""Activity is taken to vary at least this much. Where a node has enough links to tell, its label
then follows where they go, and it does not flee its community for having few in one period."""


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


def lay_out(
    stack: LayerStack, summed: Network, poisson: bool, turnover: bool
) -> tuple[Network, Paths]:
    """The network of units and their paths, from the shared partition's network `summed`.

    Neither network is tempered.
    """
    n, (layer, source, target, weights) = len(stack.nodes), stack.edges()
    period_of = np.arange(len(stack)) if turnover else _periods(stack, layer, source, target)
    width = int(period_of[-1]) + 1
    # A key is node * width + period. A node with no link at all still needs one unit.
    ends = np.r_[source, target].astype(np.int64)
    unlinked = np.flatnonzero(np.bincount(ends, minlength=n) == 0)
    keys, unit = np.unique(
        np.r_[ends * width + np.tile(period_of[layer], 2), unlinked * width], return_inverse=True
    )
    start = np.searchsorted(keys, np.arange(n + 1) * width)

    def unit_at(key: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.maximum(np.searchsorted(keys, key, "right") - 1, start[key // width])

    listed = stack.present.astype(np.int64) * width + period_of.repeat(np.diff(stack.layer_start))
    node, period = (part.astype(np.uint32) for part in np.divmod(keys, width))
    follows = np.r_[False, node[1:] == node[:-1]]
    # A node may have been idle at first by chance, as nodes are between their units.
    idle = 1 - (follows.sum() + 1) / (np.diff(keys)[follows[1:]].sum() + 1)
    founder = ~follows & (period <= np.log(0.1 / n) / np.log(idle + 1e-300))

    weights = (
        _spread_over_time(summed, source, target, weights) if poisson else np.ones(len(source))
    )
    pairs = unit[: len(ends)].astype(np.int32).reshape(2, -1)
    links = sparse.csr_array((weights, tuple(pairs)), shape=(len(keys), len(keys)))
    links = links if stack.directed else links + links.T

    exposed, sides = np.sort(listed) if turnover else np.arange(n * width), 1 + stack.directed
    owner, when = unit_at(exposed), exposed % width
    if poisson:
        own, noise = keys[owner] == exposed, (weights**2).sum() / (weights.sum() or 1) or 1
        strengths = (own * links.sum(axis=axis)[owner] for axis in (1, 0)[:sides])
        due = np.ones(len(own)) if turnover else _due(stack, own.reshape(n, width)).ravel()
        least = 0 if turnover else LEAST_POOLING
        columns = [_shrunk(each, exposed // width, when, due, noise, least) for each in strengths]
    else:
        columns = [np.sqrt(np.bincount(period_of))[when]] * sides
    channels = (sides * when[:, None] + np.arange(sides)).ravel()
    layout = channels, sides * np.searchsorted(owner, np.arange(len(keys) + 1))
    exposure = sparse.csr_array(
        (np.column_stack(columns).ravel(), *layout), shape=(len(keys), sides * width)
    )
    exposure.eliminate_zeros()
    network = build_network(links, exposure, stack.directed)
    place = (np.arange(len(keys)) - start[node]).astype(np.uint32)
    steps = (place.repeat(np.diff(offsets)) for offsets in (network.indptr, network.channel_start))
    shown = unit_at(listed).astype(np.uint32)
    return network, Paths(start, node, period, follows, founder, shown, *steps, width)


def pool(network: Network, units: NDArray[np.int64], groups: NDArray[np.int64]) -> Network:
    """The network with time summed out, and one node for each group of some periods' units.

    The groups are numbered in the order of the units.
    """
    n, sides = int(groups[-1]) + 1, 1 + network.directed
    rows, group_of = _sent(network)[units], np.empty(len(network.strength), np.int32)
    group_of[units] = groups
    starts = rows.indptr[np.searchsorted(groups, np.arange(n + 1))]
    links = sparse.csr_array((rows.data, group_of[rows.indices], starts), shape=(n, n))
    links.sum_duplicates()
    # Each group keeps its exposure to everyone, now on one channel a side.
    totals = np.bincount(network.channels, network.exposure, network.n_channels)
    channel = np.arange(len(totals))
    met = totals[channel ^ network.directed, None] * np.eye(sides)[channel % sides]
    exposure = as_matrix(network.exposure, network.channels, network.channel_start, len(totals))
    reach = np.column_stack([np.bincount(groups, (exposure @ side)[units]) for side in met.T])
    pooled = pooled_exposure(reach / np.sqrt(reach[:, 0].sum() or 1))
    return build_network(links, pooled, bool(network.directed))


def as_matrix(
    values: NDArray[np.floating], columns: NDArray[np.uint32], start: NDArray[np.uint32], width: int
) -> sparse.csr_array:
    """View one of a network's CSR layouts as a matrix."""
    layout = values, columns.view(np.int32), start.view(np.int32)
    return sparse.csr_array(layout, shape=(len(start) - 1, width))


def _sent(network: Network) -> sparse.csr_array:
    """The links from each row to each column."""
    sent = network.weights - network.incoming if network.directed else network.weights
    return as_matrix(sent, network.neighbours, network.indptr, len(network.strength))


def _spread_over_time(
    summed: Network,
    source: NDArray[np.int32],
    target: NDArray[np.int32],
    weights: NDArray[np.float64] | None,
) -> NDArray[np.float64]:
    """Divide each pair's damped sum among its edges, so that a lasting tie is damped as a whole.

    The edges' own weights are damped too, or one outlier would take the whole sum.
    """
    if not len(source):
        return np.zeros(0)
    weights = np.ones(len(source)) if weights is None else damp(weights, None)
    links = _sent(summed)
    sums = sparse.csr_array((weights, (source, target)), shape=links.shape)
    return weights * links[source, target] / sums[source, target]


def _periods(
    stack: LayerStack,
    layer: NDArray[np.int32],
    source: NDArray[np.int32],
    target: NDArray[np.int32],
) -> NDArray[np.int64]:
    """The period of each snapshot. One without links joins the period before it."""
    n = len(stack.nodes)
    edges = np.bincount(layer, minlength=len(stack))
    first = edges > 0
    if n * first.sum() > IDLE_ALLOWANCE:
        keys = np.sort(np.tile(layer.astype(np.int64) * n, 2) + np.r_[source, target])
        most = max(IDLE_RATIO * (1 + np.count_nonzero(np.diff(keys))), IDLE_ALLOWANCE) // n + 1
        if first.sum() > most:
            first[first] = np.diff((edges.cumsum() - edges)[first] * most // len(layer), prepend=-1)
    return np.maximum(first.cumsum() - 1, 0)


def _due(stack: LayerStack, active: NDArray[np.bool_]) -> NDArray[np.float32]:
    """How far each node is expected to have links in each period, from 0 to 1.

    A node that is idle while half of its partners are active is simply away. Only idleness that
    it shares with them says anything about communities.
    """
    idle = np.flatnonzero(~active.all(axis=1))
    ties = stack.summed(weighted=False).astype(np.float32)
    ties = (ties + ties.T if stack.directed else ties)[idle]
    busy = ties @ active.astype(np.float32) / np.maximum(ties.sum(axis=1), 1)[:, None]
    due = np.ones(active.shape, np.float32)
    due[idle] = np.maximum(active[idle], 1 - 2 * busy)
    return due


def _shrunk(
    strength: NDArray[np.float64],
    node: NDArray[np.int64],
    period: NDArray[np.int64],
    due: NDArray[np.floating],
    noise: float,
    least_pooling: float,
) -> NDArray[np.float64]:
    """Exposures from each node's strength in each period, shrunk towards its pooled strength.

    A strength scatters around its pooled expectation e with variance ``noise * e + spread * e^2``.
    The first part is chance and the second a real change in activity, which alone is kept.
    """
    volume = np.bincount(period, strength)[period]
    level = due * volume / np.maximum(np.bincount(period, due), 1e-300)[period]
    usual = np.bincount(node, strength) / np.maximum(np.bincount(node, level), 1e-300)
    expected = usual[node] * level
    excess = ((strength - expected) ** 2).sum() - noise * expected.sum()
    spread = max(excess / ((expected**2).sum() or 1), LEAST_SPREAD)
    pooling = np.maximum(noise / (noise + spread * expected), least_pooling)
    shrunk = strength + pooling * (expected - strength)
    return shrunk * np.sqrt(volume) / np.maximum(np.bincount(period, shrunk), 1e-300)[period]
