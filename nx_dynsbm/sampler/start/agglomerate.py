"""Build communities from the bottom up, by greedy moves on modularity (Blondel et al. 2008)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel
from ...models.network import Network

NODES_PER_CALL = 200_000


class Links(NamedTuple):
    """A symmetric CSR matrix."""

    indptr: NDArray[np.uint32]
    neighbours: NDArray[np.uint32]
    weights: NDArray[np.float32]


def links_of(network: Network) -> Links:
    return Links(network.indptr, network.neighbours, network.weights)


def compact(labels: NDArray[np.integer]) -> NDArray[np.uint32]:
    """Renumber labels from 0 without gaps, in the same order."""
    return (np.cumsum(np.bincount(labels) > 0) - 1).astype(np.uint32)[labels]


def agglomerate(
    network: Network, resolution: float, rng: np.random.Generator, pause: Callable[[], None]
) -> tuple[NDArray[np.uint32], float]:
    """Return labels, and the resolution at which modularity is the likelihood that fits them.

    The second is Newman's (2016) logarithmic mean of the rates inside and between communities.
    """
    links, strength, volume = links_of(network), network.strength, network.strength.sum()
    labels = np.arange(len(strength), dtype=np.uint32)
    while True:
        groups = compact(_local_optimum(links, strength, resolution / volume, rng, pause))
        if groups.max() + 1 == len(strength):
            break
        links, strength = contract(links, groups), np.bincount(groups, strength).astype(np.float64)
        labels = groups[labels]
    cut = links.weights.sum(dtype=np.float64)
    expected = ((strength**2).sum() - (network.strength**2).sum()) / volume
    inside = (volume - cut + 1) / (expected + 1)
    between = (cut + 1) / (volume - (strength**2).sum() / volume + 1)
    fitted = (inside - between) / np.log(inside / between) if inside > between else resolution
    return labels, float(fitted)


def contract(links: Links, labels: NDArray[np.integer]) -> Links:
    """The links between the groups that `labels` names, without those inside a group."""
    k = int(labels.max()) + 1
    members = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(labels)))
    size = min(len(links.weights), k * k) + 1
    out = Links(np.zeros(k + 1, np.uint32), np.empty(size, np.uint32), np.empty(size, np.float32))
    _contract(links, labels.astype(np.uint32), members, starts, np.zeros(k), out)
    return Links(out.indptr, out.neighbours[: out.indptr[-1]], out.weights[: out.indptr[-1]])


def _local_optimum(
    links: Links,
    strength: NDArray[np.float64],
    penalty: float,
    rng: np.random.Generator,
    pause: Callable[[], None],
) -> NDArray[np.uint32]:
    n = len(strength)
    labels, totals, order = np.arange(n, dtype=np.uint32), strength.copy(), rng.permutation(n)
    scratch = np.zeros(n), np.zeros(n + 1, np.uint32), np.ones(n, np.bool_)
    for _ in range(30):
        moved = 0
        for first in range(0, n, NODES_PER_CALL):
            pause()
            part = order[first : first + NODES_PER_CALL]
            moved += _move_nodes(links, strength, penalty, part, labels, totals, *scratch)
        if moved <= n // 100:
            break
    return labels


@kernel
def _move_nodes(
    links: Links,
    strength: NDArray[np.float64],
    penalty: float,
    order: NDArray[np.int64],
    labels: NDArray[np.uint32],
    totals: NDArray[np.float64],
    links_to: NDArray[np.float64],
    linked: NDArray[np.uint32],
    stale: NDArray[np.bool_],
) -> int:
    """Move each node whose neighbours have moved to its best group. Return how many moved."""
    moved = 0
    for position in range(len(order)):
        i = order[position]
        if not stale[i]:
            continue
        stale[i], count = False, 0
        for edge in range(links.indptr[i], links.indptr[i + 1]):
            group = linked[count] = labels[links.neighbours[edge]]
            count += links_to[group] == 0.0
            links_to[group] += links.weights[edge]
        old = new = labels[i]
        totals[old] -= strength[i]
        best = links_to[old] - penalty * strength[i] * totals[old]
        for index in range(count):
            group = linked[index]
            gain = links_to[group] - penalty * strength[i] * totals[group]
            links_to[group] = 0.0
            if gain > best:
                new, best = group, gain
        totals[new] += strength[i]
        if new != old:
            labels[i] = new
            moved += 1
            for edge in range(links.indptr[i], links.indptr[i + 1]):
                stale[links.neighbours[edge]] = True
    return moved


@kernel
def _contract(
    links: Links,
    labels: NDArray[np.uint32],
    members: NDArray[np.int64],
    starts: NDArray[np.int64],
    links_to: NDArray[np.float64],
    out: Links,
) -> None:
    size = 0
    for group in range(len(links_to)):
        first = size
        links_to[group] = 1.0  # as if listed already
        for position in range(starts[group], starts[group + 1]):
            i = members[position]
            for edge in range(links.indptr[i], links.indptr[i + 1]):
                other = out.neighbours[size] = labels[links.neighbours[edge]]
                size += links_to[other] == 0.0
                links_to[other] += links.weights[edge]
        links_to[group] = 0.0
        for entry in range(first, size):
            out.weights[entry] = links_to[out.neighbours[entry]]
            links_to[out.neighbours[entry]] = 0.0
        out.indptr[group + 1] = size
