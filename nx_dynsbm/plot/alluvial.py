"""How members flow between communities over time."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .._checks import whole_number
from .._extras import import_extra
from ..results import EvolvingCommunities, SnapshotCommunities
from .canvas import PLAIN, Axes, axes, evenly, label, portion, require
from .colors import colors_of

_HALF_BAR = 0.08
_COMMUNITIES = 20
_TIME_LABELS = 12
_ID_LABELS = 25

Column = dict[int, tuple[float, int]]
"""The top and the size of each community's bar at one time."""


def draw_alluvial(
    evolving: EvolvingCommunities,
    ids: Iterable[int] | None = None,
    *,
    max_snapshots: int = 30,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw each snapshot's communities as bars, joined by ribbons of the members that they share.

    A ribbon has the colour of the community that it leaves, and is darker if its members move. A
    node that is absent at either end is in no ribbon.

    Parameters
    ----------
    evolving : EvolvingCommunities
    ids : iterable of int, optional
        The communities to show, from top to bottom. By default the 20 largest.
    max_snapshots : int, default 30
        More snapshots than this are thinned evenly, and ribbons join those that remain.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from nx_dynsbm import evolving_sbm_communities, generators
    >>> graphs, _ = generators.drifting_partition_snapshots(90, 3, 8, 0.2, T=4, seed=1)
    >>> ax = draw_alluvial(evolving_sbm_communities(graphs, seed=1))
    >>> [text.get_text() for text in ax.get_xticklabels()]
    ['0', '1', '2', '3']
    """
    require(evolving, EvolvingCommunities)
    kept = evenly(len(evolving), whole_number("max_snapshots", max_snapshots, 1))
    snapshots = [evolving[t] for t in kept]
    present = sorted({c for snapshot in snapshots for c in snapshot.ids})
    order = present[:_COMMUNITIES] if ids is None else list(dict.fromkeys(ids))
    columns = _stack_bars(snapshots, order)
    ax = axes(ax)
    _draw_ribbons(ax, snapshots, columns)
    _draw_bars(ax, columns)
    _label_times(ax, [snapshot.time for snapshot in snapshots])
    ax.set_xlabel(portion(len(kept), len(evolving), "snapshots") or "snapshot")
    ax.set_ylabel(portion(len(order), len(present), "communities") or "community")
    ax.set_frame_on(False)
    ax.tick_params(length=0)
    ax.margins(0.01)
    ax.yaxis.set_inverted(True)
    return ax


def _stack_bars(snapshots: list[SnapshotCommunities], order: list[int]) -> list[Column]:
    """Give each community a lane as wide as it ever gets, so that it can be followed by eye."""
    sizes = [dict(zip(s.ids, map(len, s), strict=True)) for s in snapshots]
    widths = np.array([max(size.get(c, 0) for size in sizes) for c in order])
    if not order:
        raise ValueError("There are no communities to draw.")
    if not widths.all():
        raise ValueError(f"No snapshot shown has a community with id {order[widths.argmin()]!r}.")
    lanes = widths + 0.15 * widths.mean()
    middle = dict(zip(order, np.cumsum(lanes) - lanes / 2, strict=True))
    return [{c: (middle[c] - size[c] / 2, size[c]) for c in order if c in size} for size in sizes]


def _draw_ribbons(ax: Axes, snapshots: list[SnapshotCommunities], columns: list[Column]) -> None:
    rows = []
    for x, (before, after) in enumerate(pairwise(map(_id_of_node, snapshots))):
        left, right = ({c: top for c, (top, _) in column.items()} for column in columns[x : x + 2])
        flows = Counter(zip(before.values(), map(after.get, before), strict=True))
        shown = [(a, b) for a, b in flows if a in left and b in right]
        # Both ends fill from the top in this order, so ribbons that share a bar do not cross.
        for a, b in sorted(shown, key=lambda ends: (left[ends[0]], right[ends[1]])):
            rows.append((x, left[a], right[b], flows[a, b], a, a != b))
            left[a] += flows[a, b]
            right[b] += flows[a, b]
    step, start, end, width, source, moved = np.reshape(rows, (-1, 6)).T
    colors = np.column_stack([colors_of(source), np.where(moved, 0.75, 0.3)])
    _fill(ax, _bands(step + _HALF_BAR, step + 1 - _HALF_BAR, start, end, width), colors)


def _id_of_node(snapshot: SnapshotCommunities) -> dict[Hashable, int]:
    return {node: c for c, members in zip(snapshot.ids, snapshot, strict=True) for node in members}


def _draw_bars(ax: Axes, columns: list[Column]) -> None:
    bars = [(x, c, *bar) for x, column in enumerate(columns) for c, bar in column.items()]
    x, community, top, size = np.transpose(bars)
    _fill(ax, _bands(x - _HALF_BAR, x + _HALF_BAR, top, top, size, 2), colors_of(community))
    ids, first = np.unique(community.astype(int), return_index=True)
    middle = (top + size / 2)[first]
    # One number in each stretch of the axis, so that none overlap.
    _, numbered = np.unique(middle // ((top + size).max() / _ID_LABELS), return_index=True)
    ax.set_yticks(middle[numbered], ids[numbered].astype(str), fontsize="small")


def _bands(
    left: NDArray, right: NDArray, start: NDArray, end: NDArray, width: NDArray, points: int = 20
) -> NDArray:
    """Return the outlines of bands whose upper edges ease from `start` to `end`."""
    along = np.linspace(0, 1, points)
    x = left[:, None] + np.outer(right - left, along)
    y = start[:, None] + np.outer(end - start, along**2 * (3 - 2 * along))
    return np.dstack([np.hstack([x, x[:, ::-1]]), np.hstack([y, y[:, ::-1] + width[:, None]])])


def _fill(ax: Axes, outlines: NDArray, colors: NDArray) -> None:
    polygons = import_extra("matplotlib.collections").PolyCollection
    ax.add_collection(polygons(outlines, facecolors=colors, linewidths=0))


def _label_times(ax: Axes, times: list[Hashable]) -> None:
    ticks = range(0, len(times), 1 + (len(times) - 1) // _TIME_LABELS)
    texts = [label(times[x]) for x in ticks]
    if all(text.endswith(" 00:00:00") for text in texts):
        texts = [text.removesuffix(" 00:00:00") for text in texts]
    crowded = sum(map(len, texts)) > 50
    rotation, align = (35, "right") if crowded else (0, "center")
    ax.set_xticks(ticks, texts, fontsize="small", rotation=rotation, ha=align, **PLAIN)
