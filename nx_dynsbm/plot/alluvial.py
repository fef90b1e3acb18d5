"""How members flow between communities over time."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import whole_number
from .._extras import import_extra
from ..results import EvolvingCommunities
from ..results.display import count
from ..results.events import Event
from .canvas import PLAIN, Axes, axes, label, portion, require, side_legend, spaced
from .colors import GREY, INK, colors_of
from .lanes import choose_snapshots, order_lanes

_HALF_BAR = 0.08
_COMMUNITIES = 20
_CATEGORIES = 10
_TIME_LABELS = 12
_ID_LABELS = 30
_MARKERS = {"birth": "o", "death": "X", "merge": ">", "split": "<"}

Segment = tuple[int, int]
"""A community and the colour of some of its members, as a number."""
Column = dict[Segment, tuple[float, int]]
"""The top and the size of each segment of the bars at one time."""


def draw_alluvial(
    evolving: EvolvingCommunities,
    ids: Iterable[int] | None = None,
    *,
    names: Mapping[int, Any] | None = None,
    color_by: Hashable | Mapping[Hashable, Hashable] | None = None,
    events: bool = True,
    max_snapshots: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw each snapshot's communities as bars, joined by ribbons of the members that they share.

    A ribbon has the colour of the community that it leaves, and is darker if its members move. A
    node that is absent at either end is in no ribbon.

    Parameters
    ----------
    evolving : EvolvingCommunities
    ids : iterable of int, optional
        The communities to show, from top to bottom. By default the 20 largest, with those that
        exchange most members side by side.
    names : mapping from id to text, optional
        Labels for the lanes, in place of their ids.
    color_by : node attribute, or mapping from node to value, optional
        Colour members by this value. The ten commonest values get a colour each.
    events : bool, default True
        Mark births, deaths, mergers and splits. A mark is hollow below a probability of 0.5.
    max_snapshots : int, default 30
        Empty snapshots are left out. Of more than this, those with events or many edges are kept,
        spread over time, and ribbons join those that remain.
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
    max_snapshots = whole_number("max_snapshots", max_snapshots, 1)
    totals: Counter[int] = Counter()
    for snapshot in evolving:
        totals.update(dict(zip(snapshot.ids, map(len, snapshot), strict=True)))
    order = [c for c, _ in totals.most_common(_COMMUNITIES)] if ids is None else ids
    order = list(dict.fromkeys(order))
    if not order:
        raise ValueError("There are no communities to draw.")
    if unknown := [c for c in order if c not in totals]:
        raise ValueError(f"No snapshot has a community with id {unknown[0]!r}.")

    layer = {time: t for t, time in enumerate(evolving.times)}
    marked = [e for e in evolving.events() if _lane_of(e) in order] if events else []
    eventful = [layer[e.time] for e in sorted(marked, key=lambda event: -event.probability)]
    kept = choose_snapshots(evolving._stack, eventful, max_snapshots)
    color_of, categories = _categories(evolving, color_by)
    states = [
        {
            node: (c, c if color_of is None else color_of[node])
            for c, members in zip(evolving[t].ids, evolving[t], strict=True)
            if c in order
            for node in members
        }
        for t in kept
    ]
    flows = [Counter((a[v], b[v]) for v in a.keys() & b.keys()) for a, b in pairwise(states)]
    if ids is None:
        order = order_lanes(order, ((a[0], b[0], n) for f in flows for (a, b), n in f.items()))
    middle, columns = _stack_bars([Counter(state.values()) for state in states], order)

    ax = axes(ax)
    _draw_ribbons(ax, flows, columns)
    _draw_bars(ax, columns)
    keys = [_swatch(text, color) for color, text in categories.items()]
    keys += _mark_events(ax, marked, np.searchsorted(kept, [layer[e.time] for e in marked]), middle)
    if keys:
        side_legend(ax, keys)
    _label_lanes(ax, middle, names or {})
    _label_times(ax, [evolving.times[t] for t in kept])
    ax.set_xlabel(portion(len(kept), len(evolving), "snapshots") or "snapshot")
    ax.set_ylabel(portion(len(order), len(totals), "communities") or "community")
    ax.set_frame_on(False)
    ax.tick_params(length=0)
    ax.margins(0.01)
    _draw_scale(ax, len(kept) - 1, columns)
    ax.yaxis.set_inverted(True)
    return ax


def _categories(
    evolving: EvolvingCommunities, color_by: Any
) -> tuple[dict[Hashable, int] | None, dict[int, str]]:
    """Return the colour of each node, and what each colour means."""
    if color_by is None:
        return None, {}
    stack = evolving._stack
    if hasattr(color_by, "items"):
        given = dict(color_by.items())
    else:
        given = {v: row[color_by] for v, row in stack.node_attributes.items() if color_by in row}
    values = {node: given[node] for node in stack.nodes if node in given}
    if not values:
        raise ValueError(f"color_by={color_by!r:.60} gives none of the fitted nodes a value.")
    commonest = Counter(values.values()).most_common(_CATEGORIES)
    number = {value: color for color, (value, _) in enumerate(commonest)}
    color_of = {v: number.get(values[v], GREY) if v in values else GREY for v in stack.nodes}
    other = {GREY: "other"} if GREY in color_of.values() else {}
    return color_of, dict(enumerate(map(label, number))) | other


def _stack_bars(
    sizes: list[Counter[Segment]], order: list[int]
) -> tuple[dict[int, float], list[Column]]:
    """Give each community a lane as wide as it ever gets, so that it can be followed by eye."""
    totals = [Counter(c for c, _ in size.elements()) for size in sizes]
    widths = np.array([max(total[c] for total in totals) for c in order])
    lanes = widths + 0.2 * max(widths.mean(), 1)
    middle = dict(zip(order, np.cumsum(lanes) - lanes / 2, strict=True))
    columns: list[Column] = []
    for size, total in zip(sizes, totals, strict=True):
        top = {c: middle[c] - total[c] / 2 for c in order}
        columns.append({})
        for (c, color), members in sorted(size.items()):
            columns[-1][c, color] = top[c], members
            top[c] += members
    return middle, columns


def _draw_ribbons(ax: Axes, flows: list[Counter], columns: list[Column]) -> None:
    rows = []
    for x, flow in enumerate(flows):
        left, right = ({s: top for s, (top, _) in column.items()} for column in columns[x : x + 2])
        # Both ends fill from the top in this order, so ribbons that share a bar do not cross.
        for a, b in sorted(flow, key=lambda ends: (left[ends[0]], right[ends[1]])):
            rows.append((a[0] != b[0], x, left[a], right[b], flow[a, b], a[1]))
            left[a] += flow[a, b]
            right[b] += flow[a, b]
    moved, step, start, end, width, color = np.reshape(sorted(rows), (-1, 6)).T
    colors = np.column_stack([colors_of(color), np.where(moved, 0.7, 0.3)])
    _fill(ax, _bands(step + _HALF_BAR, step + 1 - _HALF_BAR, start, end, width), colors)


def _draw_bars(ax: Axes, columns: list[Column]) -> None:
    bars = [(x, s[1], *bar) for x, column in enumerate(columns) for s, bar in column.items()]
    x, color, top, size = np.reshape(bars, (-1, 4)).T
    _fill(ax, _bands(x - _HALF_BAR, x + _HALF_BAR, top, top, size, 2), colors_of(color))


def _lane_of(event: Event) -> int:
    """The community that is born, dies, splits or comes of a merger."""
    return (event.to_ids if event.kind in ("birth", "merge") else event.from_ids)[0]


def _mark_events(
    ax: Axes, events: list[Event], columns: NDArray, middle: dict[int, float]
) -> list[Any]:
    """Mark each on its community's bar, just before or after it, and return the legend's keys."""
    style: dict[str, Any] = {"ls": "", "ms": 7, "mew": 0.9}
    for event, column in zip(events, columns, strict=True):
        x = column - (event.kind in ("death", "split"))
        face, edge = (INK, "white") if event.probability >= 0.5 else ("white", INK)
        marker, y = _MARKERS[event.kind], middle[_lane_of(event)]
        ax.plot(x, y, marker=marker, mfc=face, mec=edge, clip_on=False, **style)
    line, kinds = import_extra("matplotlib.lines").Line2D, {event.kind for event in events}
    return [
        line([], [], marker=marker, mfc=INK, mec="white", label=kind, **style)
        for kind, marker in _MARKERS.items()
        if kind in kinds
    ]


def _swatch(text: str, color: int) -> Any:
    return import_extra("matplotlib.patches").Patch(facecolor=colors_of([color])[0], label=text)


def _label_lanes(ax: Axes, middle: dict[int, float], names: Mapping[int, Any]) -> None:
    ids, heights = list(middle), np.fromiter(middle.values(), float)
    legible = spaced(heights, heights[-1] / _ID_LABELS)
    texts = [label(names.get(ids[lane], ids[lane])) for lane in legible]
    ax.set_yticks(heights[legible], texts, fontsize="small", **PLAIN)


def _draw_scale(ax: Axes, last: int, columns: list[Column]) -> None:
    """Show how tall a round number of members is, beside the lowest lane."""
    bottom = max((top + size for c in columns for top, size in c.values()), default=1)
    power = 10 ** int(np.log10(max(bottom / 6, 1)))
    members = power * max(m for m in (1, 2, 5) if m * power <= max(bottom / 6, 1))
    x = last + _HALF_BAR + 0.025 * max(last, 0.2)
    ax.plot([x, x], [bottom - members, bottom], color=INK, lw=1.2, solid_capstyle="butt")
    ax.annotate(
        count(members, "member", "members"),
        (x, bottom - members / 2),
        xytext=(4, 0),
        textcoords="offset points",
        va="center",
        fontsize="x-small",
    )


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
