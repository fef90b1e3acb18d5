"""Heat maps of pairs of nodes and of pairs of communities."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import import_extra
from ..results import Communities
from .canvas import PLAIN, Axes, axes, evenly, label, portion, require, spaced
from .colors import colors_of
from .members import arrange

_NAMED_NODES = 30
_NUMBERED_BLOCKS = 20
_WRITTEN_RATES = 8
_DRAWN_RATES = 600
_STRIP_WIDTH = 0.025


def draw_coassignment(
    communities: Communities,
    nodes: Iterable[Hashable] | None = None,
    *,
    max_nodes: int = 600,
    ax: Axes | None = None,
) -> Axes:
    """Draw the probability that each two nodes share a community.

    Nodes are ordered by community, and within one from the surest to the least sure. Up to 30
    are named; with more, the axes give the communities.

    Parameters
    ----------
    communities : Communities
    nodes : iterable, optional
        The nodes to show, by default all.
    max_nodes : int, default 600
        More nodes than this are thinned evenly along that order, and the figure says so.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> ax = draw_coassignment(dynamic_sbm_communities(nx.karate_club_graph(), seed=1))
    >>> ax.images[0].get_array().shape
    (34, 34)
    """
    require(communities, Communities)
    asked = communities.posterior.nodes if nodes is None else list(nodes)
    members = arrange(communities, asked, max_nodes)
    ax, shown = axes(ax), len(members.nodes)
    matrix = communities.posterior.coassignment_matrix(members.nodes)
    _heat_map(
        ax, matrix, members.community, members.ids, "co-assignment probability", vmin=0, vmax=1
    )
    if shown <= _NAMED_NODES:
        names = list(map(label, members.nodes))
        ax.set_xticks(range(shown), names, rotation=90, fontsize="x-small", **PLAIN)
        ax.set_yticks(range(shown), names, fontsize="x-small", **PLAIN)
    ax.set_xlabel(f"{portion(shown, len(asked), 'nodes') or 'nodes'}, by community")
    return ax


def draw_connectivity(communities: Communities, *, ax: Axes | None = None) -> Axes:
    """Draw the block matrix: the posterior mean rate from each community to each.

    Shades follow the square root of the rate, so that one dense community does not blank the rest.
    For up to eight communities the rates are also written out. More than 600 are thinned evenly,
    and the figure says so.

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
    >>> ax = draw_connectivity(dynamic_sbm_communities(nx.karate_club_graph(), K=2, seed=1))
    >>> len(ax.texts)
    4
    """
    require(communities, Communities)
    posterior = communities.posterior
    if not posterior.sampled:
        raise ValueError("There are no communities to draw.")
    kept = evenly(len(posterior.sampled), _DRAWN_RATES)
    ax, rates = axes(ax), posterior._connectivity_of(kept)
    norm = import_extra("matplotlib.colors").PowerNorm(0.5, 0.9 * rates.min(), rates.max())
    drawn, ids = np.take(posterior.sampled, kept), dict(enumerate(communities.ids))
    _heat_map(ax, rates, drawn, ids, "posterior mean rate", norm=norm)
    if len(rates) <= _WRITTEN_RATES:
        for (row, column), rate in np.ndenumerate(rates):
            color = "white" if norm(rate) > 0.6 else "black"
            text = f"{rate:.0f}" if rate >= 10 else f"{rate:.2g}"
            ax.text(column, row, text, ha="center", va="center", color=color, fontsize="small")
    what = portion(len(kept), len(posterior.sampled), "communities") or "community"
    directed = posterior.stack.directed
    ax.set(xlabel="to " * directed + what, ylabel="from " * directed + what)
    return ax


def _heat_map(
    ax: Axes,
    matrix: NDArray,
    community: NDArray,
    ids: dict[int, Hashable],
    meaning: str,
    **scale: Any,
) -> None:
    """Draw `matrix`, with the community of each row and column in colour along its edges."""
    shades = import_extra("matplotlib.colors").LinearSegmentedColormap.from_list(
        "ink", ["#f7f8fa", "#8496b0", "#1d2b44"]
    )
    ax.figure.colorbar(ax.imshow(matrix, cmap=shades, **scale), ax=ax, label=meaning, shrink=0.8)

    # A cell is centred on its index.
    start, end, width = -0.5, len(matrix) - 0.5, _STRIP_WIDTH * len(matrix)
    outer, inner = start - 1.3 * width, start - 0.3 * width
    colors = colors_of(community, ids)
    ax.imshow(colors[:, None], extent=(outer, inner, end, start), interpolation="nearest")
    ax.imshow(colors[None], extent=(start, end, inner, outer), interpolation="nearest")
    ax.set(xlim=(outer, end), ylim=(end, outer), frame_on=False)

    keys, first, size = np.unique(community, return_index=True, return_counts=True)
    middle = first + (size - 1) / 2
    # Where blocks are too thin for a number each, the first in each stretch has one.
    numbered = spaced(middle, len(matrix) / _NUMBERED_BLOCKS * (1 + (keys[-1] > 99)))
    texts = [label(ids[key]) for key in keys[numbered].tolist()]
    for axis in ax.xaxis, ax.yaxis:
        axis.set_ticks(middle[numbered], texts, fontsize="small", **PLAIN)
    ax.tick_params(length=0)
    if max(map(len, texts)) > 3:
        ax.tick_params(axis="x", rotation=90)
