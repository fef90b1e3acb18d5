"""Partition each window of time by itself, and stitch the communities together by overlap."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...layers.pairs import major_of, minor_of, offsets, pack
from ...models.network import pooled_exposure
from ..chain import Context
from ..start.search import Search
from ..state import Labels, compact
from .regroup import pooled, width
from .units import NOTABLE, Paths, carried, stay_numbers

LEAST_DEGREE = 3.0
"""A window that gives its nodes fewer neighbours shows little but its own tree-like pieces."""

GROWTH, SCALES = 3, 3
"""So many lengths of window are tried, each this multiple of the last. Sweeps bridge the gaps."""

FEWEST = 3
"""Fewer nodes than this, on their own in a window, say nothing about their community."""


class Windows(NamedTuple):
    """A partition of each window of time."""

    window: NDArray[np.int64]
    """Of each unit."""
    community: NDArray[np.int64]
    """Of each unit, or -1. No two windows share one."""


def window_lengths(context: Context, paths: Paths) -> list[int]:
    """The lengths worth trying, in periods."""
    lengths: list[int] = []
    length = 1
    while 2 * length <= paths.n_periods and len(lengths) < SCALES:
        groups = stay_numbers(paths.period // length, paths)
        network = pooled(context.network, groups) if length > 1 else context.network
        if len(network.weights) >= LEAST_DEGREE * len(network.strength):
            lengths.append(length)
        length *= GROWTH
    return lengths


def partition_windows(
    context: Context, paths: Paths, length: int, rng: np.random.Generator, pause: Callable[[], None]
) -> Windows:
    """Cut time at a random phase, and run one multilevel search on all windows side by side."""
    count, sides = round(paths.n_periods / length), width(context.network, paths)
    middles = np.arange(paths.n_periods) + 0.5 + (length - 1) * rng.uniform(-0.4, 0.4)
    window = (middles * count // paths.n_periods).clip(0, count - 1).astype(np.int64)[paths.period]
    groups = stay_numbers(window, paths)
    network = pooled(context.network, groups)
    of_group = window[np.flatnonzero(np.diff(groups, prepend=-1))]

    # Each node keeps its share of its window's exposure. No link leaves a window, so they can all
    # use one period's factors.
    factor = np.arange(network.n_factors)
    totals = np.bincount(network.factors, network.exposure, len(factor))[factor ^ network.directed]
    reach = network.exposure_matrix() @ (totals[:, None] * np.eye(sides)[factor % sides])
    volume = np.column_stack([np.bincount(of_group, side, count) for side in reach.T]) + 1e-300
    rate = (np.bincount(of_group, network.strength, count) / volume.sum(axis=1))[:, None]
    flat = pooled_exposure(reach * np.sqrt(rate / volume)[of_group])
    network = network._replace(
        factor_start=flat.indptr.astype(np.uint32),
        factors=flat.indices.astype(np.uint32),
        exposure=flat.data,
        n_factors=sides,
        total_exposure=network.strength,
        self_exposure=0 * network.strength,
    )
    found = Search(Context(network, context.prior)).build(rng, pause).astype(np.int64)
    return Windows(window, np.where(np.bincount(found)[found] < FEWEST, -1, found)[groups])


def stitch(windows: Windows, paths: Paths, limit: int, reference: Labels | None = None) -> Labels:
    """Label the units. A community takes the id that most of its members last had, or have in the
    `reference`, unless another has a better claim. Failing that it takes an id that its members had
    before, or a new one while fewer than `limit` are in use."""
    window, community = windows
    order = paths.by_period[community[paths.by_period] >= 0]
    labels = np.full(len(window), -1)
    last, former = np.full((2, len(paths.start) - 1), -1)
    # A node votes with its first unit in each window, or else with all.
    votes = (np.diff(stay_numbers(window, paths), prepend=-1) > 0) | (reference is not None)
    fresh = 0 if reference is None else int(reference.max()) + 1
    for units in np.split(order, offsets(window[order], int(window.max()) + 1)[1:-1]):
        if not len(units):
            continue
        nodes, own = paths.node[units], np.unique(community[units], return_inverse=True)[1]
        claims = [last[nodes] if reference is None else reference[units], former[nodes]]
        name, nearest = _match(own, claims, votes[units])
        for each in np.flatnonzero(name < 0):
            if fresh < limit:
                name[each], fresh = fresh, fresh + 1
            else:
                unused = np.setdiff1d(np.arange(limit), name)
                name[each] = unused[0] if len(unused) else nearest[each]
        labels[units] = name[own]
        former[nodes] = np.where(last[nodes] == name[own], former[nodes], last[nodes])
        last[nodes] = name[own]
    return compact(carried(labels, paths).clip(0))


def _match(
    own: NDArray[np.intp], claims: list[Labels], votes: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], ...]:
    """Match communities to ids one to one, by each kind of claim in turn and the largest first.

    Also return the id that each overlaps most.
    """
    name, nearest, taken = np.full(own.max() + 1, -1), np.zeros(own.max() + 1, np.int64), set()
    for rank, ids in enumerate(claims):
        known = votes & (ids >= 0) & (name[own] < 0)
        if not known.any():
            continue
        pairs, overlap = np.unique(pack(own[known], ids[known]), return_counts=True)
        order = np.argsort(-overlap, kind="stable")
        who, which = major_of(pairs)[order], minor_of(pairs)[order]
        if not rank:
            nearest[who[::-1]] = which[::-1]
        # Newcomers weigh against an old id only if it has lapsed.
        size = np.bincount(own[votes if rank else known])[who]
        notable = overlap[order] >= (1 + rank) * NOTABLE * size
        for community, wanted in zip(who[notable].tolist(), which[notable].tolist(), strict=True):
            if name[community] < 0 and wanted not in taken:
                name[community] = wanted
                taken.add(wanted)
    return name, nearest
