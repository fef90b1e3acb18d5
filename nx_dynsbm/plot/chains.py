"""What the chains did: their traces, and the numbers of communities that they visited."""

import numpy as np
from numpy.typing import NDArray

from .._extras import import_extra
from ..results import Communities, EvolvingCommunities
from .canvas import Axes, axes, require
from .colors import INK

_LISTED_CHAINS = 8


def draw_trace(
    result: Communities | EvolvingCommunities,
    name: str = "log_posterior",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw one quantity over the kept draws, with a line for each chain.

    Chains that have converged overlap and show no trend.

    Parameters
    ----------
    result : Communities or EvolvingCommunities
    name : str, default "log_posterior"
        A key of the result's traces, such as "n_communities".
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> ax = draw_trace(dynamic_sbm_communities(nx.karate_club_graph(), chains=3, seed=1))
    >>> len(ax.lines)
    3
    """
    trace, ax = _trace(result, name), axes(ax)
    # A ramp of its own, so that no chain looks like a community.
    colors = import_extra("matplotlib").colormaps["cividis"](np.linspace(0, 0.75, len(trace)))
    for chain, (values, color) in enumerate(zip(trace, colors, strict=True)):
        ax.plot(values, color=color, linewidth=0.9, alpha=0.85, label=f"chain {chain}")
    if 1 < len(trace) <= _LISTED_CHAINS:
        ax.legend(loc="lower right", ncols=4, fontsize="small", frameon=False)
        ax.margins(y=0.15)
    if name == "n_communities":
        ax.locator_params(axis="y", integer=True, min_n_ticks=1)
    ax.ticklabel_format(axis="y", useOffset=False, style="plain")
    ax.set(xlabel="draw", ylabel=name)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def draw_n_communities(
    result: Communities | EvolvingCommunities, *, ax: Axes | None = None
) -> Axes:
    """Draw the posterior probability of each number of non-empty communities.

    Parameters
    ----------
    result : Communities or EvolvingCommunities
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> ax = draw_n_communities(dynamic_sbm_communities(nx.karate_club_graph(), seed=1))
    >>> round(float(sum(bar.get_height() for bar in ax.patches)), 6)
    1.0
    """
    trace, ax = _trace(result, "n_communities"), axes(ax)
    counts, draws = np.unique(trace, return_counts=True)
    ax.bar(counts, draws / trace.size, color=INK)
    ax.locator_params(axis="x", integer=True)
    ax.set_xlim(max(counts[0] - 1.6, 0.4), counts[-1] + 1.6)
    ax.set(xlabel="number of communities", ylabel="posterior probability")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _trace(result: Communities | EvolvingCommunities, name: str) -> NDArray[np.float64]:
    require(result, Communities, EvolvingCommunities)
    traces = result.posterior.traces if isinstance(result, Communities) else result.traces
    if name not in traces:
        raise ValueError(f"This fit has no trace {name!r}. It has {', '.join(traces)}.")
    return traces[name]
