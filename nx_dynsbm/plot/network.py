"""The network, coloured by community and shaded by confidence."""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._extras import import_extra
from ..layers import LayerStack
from ..results import Communities, SnapshotCommunities
from .canvas import PLAIN, Axes, axes, evenly, label, portion, require, side_legend
from .colors import INK, colors_of, community_color
from .layout import community_layout
from .members import Members, arrange

_NAMED_NODES = 40
_EDGES = 3000
_LISTED_COMMUNITIES = 10
_NUMBERED_COMMUNITIES = 50


def draw_communities(
    communities: Communities | SnapshotCommunities,
    G: Any = None,
    pos: Mapping[Hashable, ArrayLike] | None = None,
    *,
    with_labels: bool | None = None,
    legend: bool = True,
    max_nodes: int = 10_000,
    ax: Axes | None = None,
) -> Axes:
    """Draw the network, with a colour for each community and paler nodes where it is less sure.

    At most 3,000 edges are drawn, without direction. The figure says what it leaves out.

    Parameters
    ----------
    communities : Communities, or one snapshot of an EvolvingCommunities
    G : NetworkX or igraph graph, optional
        The graph to draw, by default the union of the snapshots. One snapshot's partition needs it.
    pos : mapping from node to (x, y), optional
        By default up to 300 nodes are placed by springs that are weaker between communities. With
        more, each community is a disc with its surest members in the middle. Both are built from
        the communities, so they are no evidence that the communities are real.
    with_labels : bool, optional
        Whether to write the nodes' names, by default for up to 40 nodes.
    legend : bool, default True
    max_nodes : int, default 10,000
        More nodes than this are thinned evenly.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> ax = draw_communities(dynamic_sbm_communities(nx.karate_club_graph(), seed=1))
    >>> len(ax.texts)
    34
    """
    require(communities, Communities, SnapshotCommunities)
    stack = _network(communities, G)
    members = arrange(communities, stack.nodes, max_nodes)
    adjacency = stack.summed(weighted=False)
    if not stack.directed:
        adjacency = sparse.triu(adjacency, format="csr")
    edges = adjacency[members.origin][:, members.origin].tocoo()
    points = community_layout(members.community, edges) if pos is None else _given(pos, members)
    xy = np.column_stack([points.real, points.imag])

    ax = axes(ax)
    drawn = evenly(edges.nnz, _EDGES)
    _draw_edges(ax, xy[np.column_stack([edges.row, edges.col])[drawn]])
    named = len(xy) <= _NAMED_NODES if with_labels is None else with_labels
    _draw_nodes(ax, xy, members, named)
    if pos is None and not named:
        _number_communities(ax, xy, members)
    if legend:
        _draw_legend(ax, members)
    thinned = (
        portion(len(xy), len(stack.nodes), "nodes"),
        portion(len(drawn), adjacency.nnz, "edges"),
    )
    ax.set(xticks=[], yticks=[], frame_on=False, xlabel=", ".join(filter(None, thinned)))
    # Names need all the room there is, and discs need to be round.
    ax.set_aspect("auto" if named else "equal", adjustable="datalim")
    return ax


def _network(communities: Communities | SnapshotCommunities, G: Any) -> LayerStack:
    if isinstance(communities, Communities):
        fitted = communities.posterior.stack
        if G is None:
            return fitted
        return LayerStack.from_graphs(G, weight=None, node_key=fitted.node_key)
    if G is None:
        raise TypeError("The partition of one snapshot needs that snapshot's graph as G.")
    return LayerStack.from_graphs(G, weight=None)


def _given(pos: Mapping[Hashable, Any], members: Members) -> NDArray:
    try:
        return np.array([complex(*pos[node]) for node in members.nodes])
    except KeyError as error:
        raise nx.NetworkXError(f"Node {error} has no position in pos.") from None


def _draw_edges(ax: Axes, segments: NDArray) -> None:
    # The more edges, the fainter each, so that their ink stays about the same.
    alpha = min(0.3, 2.5 / np.sqrt(len(segments) + 1))
    lines = import_extra("matplotlib.collections").LineCollection
    ax.add_collection(lines(segments, colors=INK, alpha=alpha, linewidths=0.6, zorder=1))


def _draw_nodes(ax: Axes, xy: NDArray, members: Members, with_labels: bool) -> None:
    colors = colors_of(members.community, members.ids)
    square_points = ax.bbox.width * ax.bbox.height * (72 / ax.figure.dpi) ** 2
    area = min(120, 2.5 + 0.08 * square_points / len(xy))
    ax.scatter(
        xy[:, 0],
        xy[:, 1],
        s=area,
        facecolors=_shade(colors, members.confidence[:, None]),
        edgecolors=colors.tolist(),
        linewidths=min(1, area / 25),
        zorder=2,
    )
    if with_labels:
        style = {"xytext": (0, np.sqrt(area) / 2 + 1), "textcoords": "offset points", **PLAIN}
        for node, point in zip(members.nodes, xy, strict=True):
            ax.annotate(label(node), point, ha="center", va="bottom", fontsize="x-small", **style)
        ax.margins(0.1)


def _number_communities(ax: Axes, xy: NDArray, members: Members) -> None:
    """Write ids on the communities, if they are too many for the legend and few enough to read."""
    ids = np.unique(members.community).tolist()
    if _LISTED_COMMUNITIES < len(ids) <= _NUMBERED_COMMUNITIES:
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.8}
        for c in ids:
            x, y = np.median(xy[members.community == c], axis=0)
            text = label(members.ids[c])
            ax.text(x, y, text, ha="center", va="center", fontsize="x-small", bbox=box, **PLAIN)


def _shade(colors: ArrayLike, confidence: ArrayLike) -> NDArray:
    """Fade to white, which a confidence of one half reaches."""
    return 1 - np.subtract(1, colors) * np.clip(np.multiply(confidence, 2) - 1, 0, 1)


def _draw_legend(ax: Axes, members: Members) -> None:
    line = import_extra("matplotlib.lines").Line2D

    def entry(text: str, color: Any, confidence: float = 1) -> Any:
        face = _shade(color, confidence)
        return line([], [], ls="", marker="o", mfc=face, mec=color, label=text)

    ids = [members.ids[c] for c in np.unique(members.community).tolist()]
    entries = [
        entry(f"community {label(c)}", community_color(c)) for c in ids[:_LISTED_COMMUNITIES]
    ]
    if len(ids) > _LISTED_COMMUNITIES:
        entries.append(line([], [], ls="", label=f"and {len(ids) - _LISTED_COMMUNITIES:,} more"))
    entries.append(line([], [], ls="", label=" "))
    for text, level in {"1": 1, "0.75": 0.75, "≤ 0.5": 0.5}.items():
        entries.append(entry(f"confidence {text}", (0.3, 0.3, 0.3), level))
    side_legend(ax, entries)
