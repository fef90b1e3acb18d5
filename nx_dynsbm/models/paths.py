"""The prior on one node's path of labels.

The first label is drawn from the shares. At each later step the node stays or, with some chance,
leaves for another community, which it picks in proportion to the shares.

That chance belongs to a *cell*: a period, and the community that the node comes from. Most cells
have the one *usual* chance. The others are *upheavals*, each with a chance of its own that is
uniform on (0, 1), so that a community can dissolve or divide at once while the rest stay put. The
usual chance and the share of upheavals are learned.

A *founder*, a node that is there from the outset, picks its first label among the *original*
communities only. Otherwise those that arise later would have to have members at the start.

To pick among some communities is to draw from the shares until one of them comes up. With the
rejected picks counted too, all are independent, and the prior of `sizes` applies to their counts.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, step
from .likelihoods import binomial_evidence
from .prior import Record
from .variates import Stream, beta, uniform

PACE = np.dtype([("usual", "f8"), ("upheaval", "f8")])
"""The usual chance to leave, and the chance that a cell is an upheaval."""

CALM = 9.0
"""Both have the prior Beta(1, 1 + CALM)."""

ORIGINAL = 0.9
"""The prior chance that a community is an original one."""


@step
def log_prior(pace: Record, steps: float, leavers: float) -> tuple[float, float]:
    """The log probability of who leaves one cell, and the chance that it is then an upheaval."""
    if steps == 0.0:
        return 0.0, pace.upheaval
    usual = leavers * math.log(pace.usual) + (steps - leavers) * math.log1p(-pace.usual)
    usual += math.log1p(-pace.upheaval)
    upheaval = math.log(pace.upheaval) + binomial_evidence(leavers, steps)
    odds = math.exp(-abs(usual - upheaval))
    return max(usual, upheaval) + math.log1p(odds), (odds if usual > upheaval else 1.0) / (1 + odds)


@inlined
def draw_chances(
    pace: Record,
    steps: NDArray[np.float64],
    leavers: NDArray[np.float64],
    chances: NDArray[np.float64],
    top: int,
    stream: Stream,
) -> None:
    """Draw which cells are upheavals, then the pace, then every cell's chance.

    The arrays are periods by blocks, of which `top` are in use. Cells that no path steps through
    are integrated out of the pace, so they come after it.
    """
    cells = upheavals = usual_steps = usual_leavers = 0.0
    for unvisited in range(2):
        for t in range(len(steps)):
            for a in range(top):
                total, left = steps[t, a], leavers[t, a]
                if (total == 0.0) == unvisited:
                    cells += 1.0
                    if uniform(stream) < log_prior(pace, total, left)[1]:
                        upheavals += 1.0
                        chances[t, a] = beta(stream, left + 1.0, total - left + 1.0)
                    else:
                        usual_steps += total
                        usual_leavers += left
                        chances[t, a] = -1.0
                if unvisited and chances[t, a] < 0.0:
                    chances[t, a] = pace.usual
        if not unvisited:
            pace.usual = beta(stream, usual_leavers + 1.0, usual_steps - usual_leavers + CALM + 1.0)
            pace.upheaval = beta(stream, upheavals + 1.0, cells - upheavals + CALM + 1.0)
