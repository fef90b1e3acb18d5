"""Communities drawn as nodes."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from .._checks import whole_number
from .._extras import import_extra
from ..results import Communities
from .canvas import PLAIN, Axes, axes, label, portion, require
from .colors import INK, colors_of, ink_on

_LINKS_EACH = 3
_FILL = 0.22
"""The share of the figure that the discs cover."""
_STRESS_STEPS = 80
_PUSHES = 150
_LABELLED_RADIUS = 0.011


def draw_community_graph(
    communities: Communities, *, max_communities: int = 400, ax: Axes | None = None
) -> Axes:
    """Draw each community as a disc, joined to the communities that it has most edges to.

    A disc's area is its size. Each community draws lines to the three with which it shares most
    edges beyond what their degrees predict, and a line is wider the more edges it stands for.
    Linked discs lie close. The figure does not grow with the number of nodes.

    Parameters
    ----------
    communities : Communities
        A result, or any of its levels.
    max_communities : int, default 400
        Only so many of the largest are drawn, and none that was left out of the fit. The figure
        says how many it omits.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> ax = draw_community_graph(dynamic_sbm_communities(nx.ring_of_cliques(6, 10), seed=1))
    >>> len(ax.texts)
    6
    """
    require(communities, Communities)
    if not communities:
        raise ValueError("There are no communities to draw.")
    chosen = communities.posterior.sampled[: whole_number("max_communities", max_communities, 1)]
    shown, sizes = len(chosen), np.array([len(communities[c]) for c in chosen])
    edges, surplus = _links_between(communities, chosen)
    strongest = np.argsort(-surplus, axis=1, kind="stable")[:, :_LINKS_EACH]
    drawn = np.zeros((shown, shown), bool)
    np.put_along_axis(drawn, strongest, True, axis=1)
    drawn = (drawn | drawn.T) & (edges > 0)
    radii = np.sqrt(_FILL / np.pi * sizes / sizes.sum())
    points = _spread(_embed(drawn, surplus), radii)
    xy = np.column_stack([points.real, points.imag])

    ax, collections = axes(ax), import_extra("matplotlib.collections")
    pairs = np.argwhere(np.triu(drawn))
    heavy = np.sqrt(edges[*pairs.T] / max(edges.max(), 1))
    widths = 0.3 + heavy * min(5, 25 / np.sqrt(shown))
    alpha = min(0.3, 5 / np.sqrt(len(pairs) + 1))
    lines = collections.LineCollection(
        xy[pairs], colors=INK, alpha=alpha, linewidths=widths, zorder=1
    )
    ax.add_collection(lines)
    colors = colors_of(chosen, communities.ids)
    discs = list(map(import_extra("matplotlib.patches").Circle, xy, radii, strict=True))
    style = {"facecolors": colors, "edgecolors": "white", "linewidths": 0.5, "zorder": 2}
    ax.add_collection(collections.PatchCollection(discs, **style))
    extent = max(np.ptp(xy, axis=0).max(), 1)
    for c, (x, y), radius, color in zip(chosen, xy, radii, colors, strict=True):
        text = label(communities.ids[c])
        if radius > _LABELLED_RADIUS * extent * min(len(text), 3) ** 0.7:
            size = "small" if radius > 0.04 * extent else "xx-small"
            ink = ink_on(color)
            ax.text(x, y, text, ha="center", va="center", color=ink, fontsize=size, **PLAIN)
    left_out = portion(shown, len(communities), "communities")
    scale = f"largest {sizes[0]:,} nodes, smallest {sizes[-1]:,}"
    ax.set(xticks=[], yticks=[], frame_on=False, xlabel=", ".join(filter(None, [left_out, scale])))
    ax.set_aspect("equal", adjustable="datalim")
    ax.autoscale_view()
    return ax


def _links_between(communities: Communities, chosen: list[int]) -> tuple[NDArray, NDArray]:
    """Count positive edges between communities, and how far they exceed what degrees predict."""
    _, source, target, weight = communities.posterior.stack.edges()
    shown = len(chosen)
    row = np.full(len(communities), shown)
    row[chosen] = np.arange(shown)
    labels = row[communities.posterior.summary.labels]
    cells = labels[source] * (shown + 1) + labels[target]
    counts = np.bincount(cells, None if weight is None else weight > 0, (shown + 1) ** 2)
    edges = counts.reshape(shown + 1, shown + 1)
    edges = edges + edges.T
    np.fill_diagonal(edges, 0)
    outside = edges.sum(axis=1)
    surplus = edges - np.outer(outside, outside) / max(outside.sum(), 1)
    return edges[:shown, :shown], np.where(edges > 0, surplus, -np.inf)[:shown, :shown]


def _embed(drawn: NDArray[np.bool_], surplus: NDArray) -> NDArray[np.complex128]:
    """Place discs so that their distances follow paths along the lines, on about a unit square."""
    strength = np.where(drawn, surplus.clip(1), 0)
    # A line is short if it is among the heaviest at either end.
    relative = strength / strength.max(axis=1, keepdims=True).clip(1)
    lengths = drawn * (2 - np.maximum(relative, relative.T))
    distance = shortest_path(sparse.csr_array(lengths), directed=False)
    distance[np.isinf(distance)] = 1 + 0.7 * distance[np.isfinite(distance)].max()
    squares = distance**2 - (distance**2).mean(axis=0)
    values, vectors = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    points = (vectors * np.sqrt(values.clip(0) / 2))[:, [-1, max(len(drawn) - 2, 0)]] @ [1, 1j]
    points += 0.01 * np.exp(1j * np.arange(len(points)))  # Equal places could never part.
    # Stress majorisation from that classical scaling. NetworkX's Kamada-Kawai takes seconds.
    weight = np.divide(1, distance**2, out=np.eye(len(points)), where=distance > 0)
    for _ in range(_STRESS_STEPS):
        offset = points[:, None] - points
        wanted = points + distance * offset / abs(offset).clip(1e-9)
        points = np.average(wanted, axis=1, weights=weight)
    points -= points.mean()
    return 0.42 * points / max(points.std(), 1e-9)


def _spread(points: NDArray, radii: NDArray) -> NDArray[np.complex128]:
    """Push overlapping discs apart. The smaller one gives way."""
    room = 1.15 * (radii[:, None] + radii) * ~np.eye(len(radii), dtype=bool)
    share = radii**2 / (radii[:, None] ** 2 + radii**2)
    for _ in range(_PUSHES):
        offset = points[:, None] - points
        a, b = np.nonzero(abs(offset) < 0.97 * room)
        if not len(a):
            break
        apart = offset[a, b]
        np.add.at(points, a, share[a, b] * (room[a, b] - abs(apart)) * np.exp(1j * np.angle(apart)))
    return points
