"""The edges of new nodes, as the fit would have counted them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..layers.pairs import major_of, minor_of, pack
from ..posterior import Posterior


class Ties(NamedTuple):
    """All that joins a new node to a neighbour. Two new nodes have an entry each."""

    node: NDArray[np.int64]
    neighbour: NDArray[np.int32]
    """Entries are sorted by `node`, then by this."""
    kind: NDArray[np.intp]
    amounts: NDArray[np.float64]
    """For each kind, the links to the neighbour, those from it, and the nats of enmity."""

    def where(self, kept: NDArray[np.bool_]) -> "Ties":
        return Ties(self.node[kept], self.neighbour[kept], self.kind[kept], self.amounts)

    def links(self) -> NDArray[np.float64]:
        return self.amounts[:, :2].sum(axis=1)[self.kind]


def find_ties(
    stack: LayerStack, new: NDArray[np.bool_], posterior: Posterior, chosen: dict[str, Any]
) -> Ties:
    """Sum the edges of the `new` nodes over the snapshots."""
    layer, source, target, weight = stack.edges()
    kept = new[source] | new[target]
    layer, source, target = layer[kept], source[kept], target[kept]
    weight = np.ones(len(layer)) if weight is None else weight[kept]
    nothing = np.zeros(len(weight))
    links, enmity = 1.0 * (weight > 0), nothing
    if weighted := posterior._samples.poisson:
        unit, worth, nats = _layer_choices(stack, posterior.stack, chosen)[:, layer]
        links, enmity = worth * weight.clip(0) / unit, nats * (-weight).clip(0) / unit

    ends = np.concatenate([pack(source, target), pack(target, source)])
    own = np.flatnonzero(new[major_of(ends)])
    pairs, pair = np.unique(ends[own], return_inverse=True)
    back = links if stack.directed else nothing
    columns = (links, links - back), (nothing, back), (enmity, enmity)
    amounts = np.empty((len(pairs), 3))
    amounts.T[:] = [np.bincount(pair, np.concatenate(column)[own]) for column in columns]
    if weighted:
        summed = amounts[:, :2]
        summed[:] = (summed > 0) * summed ** chosen["weight_power"] / chosen["dispersion"]
    return Ties(major_of(pairs), minor_of(pairs), *_kinds(amounts))


def _layer_choices(stack: LayerStack, fitted: LayerStack, chosen: dict) -> NDArray[np.float64]:
    """The unit, weight and negative weight of each layer: its namesake's, or a typical layer's."""
    names = "layer_units", "layer_weights", "negative_weights"
    table = np.array([chosen[name] for name in names], np.float64)
    signed = table[2, table[2] > 0]
    typical = np.median(table[0]), 1, np.median(signed) if len(signed) else 0
    alike = (stack.timed and fitted.timed) or stack.times == fitted.times
    layer_of = {time: layer for layer, time in enumerate(fitted.times) if alike}
    return np.column_stack([table, typical])[:, [layer_of.get(time, -1) for time in stack.times]]


def _kinds(amounts: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Number the distinct rows. `numpy.unique` along an axis is many times slower."""
    kind = np.zeros(len(amounts), np.intp)
    for column in amounts.T[amounts.any(axis=0)]:
        rank = np.unique(column, return_inverse=True)[1]
        kind = np.unique(pack(kind, rank), return_inverse=True)[1]
    distinct = np.empty((kind.max(initial=-1) + 1, 3))
    distinct[kind] = amounts
    return kind, distinct
