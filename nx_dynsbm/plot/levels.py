"""The tree of levels, as rows of nested bars."""

import numpy as np
from numpy.typing import NDArray

from .._extras import import_extra
from ..results import Communities
from ..results.display import count
from .canvas import PLAIN, Axes, axes, label, require
from .colors import GREY, colors_of, ink_on

_HEIGHT = 0.8
_WIDTH_OF_LETTER = 0.016
_THINNEST = 1e-3
"""Neighbouring bars under this share of the width are drawn as one."""


def draw_levels(communities: Communities, *, ax: Axes | None = None) -> Axes:
    """Draw each of a result's `levels` as a row of bars, with each community above its parts.

    A bar is as wide as its community is large. The result's own row has its colours and ids. Finer
    rows are paler, in the colour of the community that they divide, and coarser ones are grey
    where they join several.

    Parameters
    ----------
    communities : Communities
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> communities = dynamic_sbm_communities(nx.ring_of_cliques(6, 10), seed=1)
    >>> len(draw_levels(communities).get_yticks()) == len(communities.levels)
    True
    """
    require(communities, Communities)
    if not communities:
        raise ValueError("There are no communities to draw.")
    levels, own = communities.levels, communities.posterior.summary.labels
    table = np.array([level._labels for level in levels])
    order = np.lexsort(table)  # The last key, which is the coarsest level, counts most.
    ax, own = axes(ax), own[order]
    for row, (level, labels) in enumerate(zip(levels, table[:, order], strict=True)):
        start = _bar_starts(labels)
        width = np.diff(start, append=len(labels))
        low, high = np.minimum.reduceat(own, start), np.maximum.reduceat(own, start)
        colors = colors_of(np.where(low == high, low, GREY), communities.ids)
        is_own = len(level) == len(communities)
        colors = np.where(is_own | (low != high)[:, None], colors, 0.45 + 0.55 * colors)
        outlines = np.clip(60 * width / len(labels), 0.1, 2)
        style = {"facecolors": colors, "edgecolors": "white", "linewidths": outlines}
        x = np.column_stack([start, start + width]).repeat(2, axis=1)
        y = np.broadcast_to(row + _HEIGHT / 2 * np.array([-1, 1, 1, -1]), x.shape)
        bars = import_extra("matplotlib.collections").PolyCollection(np.dstack([x, y]), **style)
        ax.add_collection(bars)
        for bar in np.flatnonzero(is_own & (low == high)):
            text = label(communities.ids[low[bar]])
            if width[bar] > _WIDTH_OF_LETTER * len(labels) * len(text):
                place, ink = (start[bar] + width[bar] / 2, row), ink_on(colors[bar])
                ax.text(*place, text, ha="center", va="center", color=ink, size="x-small", **PLAIN)
    names = [count(len(level), "community", "communities") for level in levels]
    ax.set_yticks(range(len(levels)), names, fontsize="small")
    for level, name in zip(levels, ax.get_yticklabels(), strict=True):
        name.set_fontweight("bold" if len(level) == len(communities) else "normal")
    ax.set(xlim=(0, len(own)), ylim=(-0.5, len(levels) - 0.5), xlabel="nodes", frame_on=False)
    ax.tick_params(axis="y", length=0)
    return ax


def _bar_starts(labels: NDArray) -> NDArray[np.intp]:
    """Where each community begins, but for tiny ones that follow another tiny one."""
    start = np.flatnonzero(np.diff(labels, prepend=-1))
    visible = np.diff(start, append=len(labels)) > _THINNEST * len(labels) / 4
    return start[visible | np.append(True, visible[:-1])]
