"""Where two communities can be recovered."""

import numpy as np

from .. import theory
from .._extras import import_extra
from .canvas import Axes, axes
from .colors import INK

_GRID = 300
_INFINITE = 1e6
_REGIONS = {
    "below the sharp threshold: no exact recovery": "#f3e3d3",
    "above the sharp threshold": "#cfdfec",
    "above the thesis's sufficient threshold": "#8fb4d4",
}


def draw_recovery_phases(
    n: int,
    T: int,
    *,
    p_max: float | None = None,
    confidence: float = 0.95,
    error: float = 0.1,
    ax: Axes | None = None,
) -> Axes:
    """Draw the link probabilities at which two communities can be recovered.

    The axes are p, inside a community, and q, between the two. Shades mark the asymptotic
    thresholds of `nx_dynsbm.theory` for exact recovery. Beyond the lines, its bounds guarantee
    recovery at this very size.

    Parameters
    ----------
    n, T : int
        The numbers of nodes, in both communities together, and of snapshots.
    p_max : float, optional
        The end of both axes. By default it follows the thresholds.
    confidence : float, default 0.95
        The expected posterior probability that the lines guarantee.
    error : float, default 0.1
        The share of nodes that almost exact recovery may misplace.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> draw_recovery_phases(100, 5).get_title()
    'n = 100, T = 5'
    """
    sharp, enough = theory.sharp_recovery_threshold(n, T), theory.exact_recovery_threshold(n, T)
    p_max = min(1, 12 * enough) if p_max is None else p_max
    if not (0 < p_max <= 1 and 0 < confidence < 1):
        raise ValueError(f"p_max and confidence must be probabilities, not {p_max}, {confidence}.")
    # The borders are parabolas near the axes, so the grid is finest there.
    grid = p_max * np.linspace(0, 1, _GRID) ** 2
    p, q = np.meshgrid(grid, grid)
    divergence = np.minimum(theory.renyi_divergence(p, q), _INFINITE)
    # A bound depends on p and q through their divergence alone, so one axis locates its line.
    along = np.linspace(0, p_max, 50 * _GRID)
    exact = theory.exact_recovery_bound(n, T, along, 0)
    almost = theory.almost_exact_recovery_bound(n, T, along, 0, error)
    bounds = {
        "exact recovery": ("solid", exact),
        f"at most {100 * error:g}% misplaced": ("dashed", almost),
    }

    ax = axes(ax)
    ax.contourf(p, q, divergence, [-1, sharp, enough, _INFINITE], colors=list(_REGIONS.values()))
    patch, line = import_extra("matplotlib.patches").Patch, import_extra("matplotlib.lines").Line2D
    key = [patch(color=color, label=text) for text, color in _REGIONS.items()]
    for text, (style, bound) in bounds.items():
        if bound.max() > confidence:
            border = min(theory.renyi_divergence(along[bound >= confidence][0], 0), _INFINITE)
            ax.contour(p, q, divergence, [border], colors=INK, linestyles=style, linewidths=1.2)
            key.append(
                line([], [], color=INK, ls=style, label=f"{confidence:g} guaranteed: {text}")
            )
    ax.legend(
        handles=key,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.14),
        frameon=False,
        fontsize="small",
    )
    ax.set(xlabel="p, inside a community", ylabel="q, between communities", aspect="equal")
    ax.ticklabel_format(scilimits=(-2, 2), useMathText=True)
    ax.set_title(f"n = {n:,}, T = {T:,}")
    return ax
