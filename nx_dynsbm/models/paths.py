"""The prior on one node's path of labels.

The first label is drawn from the shares. At each later step the node keeps its label or, with a
chance that depends on the period, *redraws* it from the shares, perhaps to the same one. A
*segment* runs from one draw to the next. The segments' labels are independent, so the prior of
`sizes` applies to their counts.

The periods' chances are Beta(a, b), with a and b learned. A steady drift is thus pooled over time,
while a merger or a realignment can stand out from quiet periods.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, step
from .variates import Stream, gamma, uniform

PERIOD = np.dtype([("steps", "f8"), ("redraws", "f8"), ("chance", "f8")])
"""How many paths step into a period, how many of them redraw, and the chance that one does."""

A_RANGE, B_RANGE = (0.25, 100.0), (1.0, 1e6)
"""a and b are log-uniform on these ranges."""

MARGIN = 1e-12
"""A chance keeps this far from 0 and 1, so that filtering cannot underflow."""


@step
def log_prior(periods: NDArray[np.void], a: float, b: float) -> float:
    """The log probability of the redraws, with the chances integrated out."""
    total = -len(periods) * _log_beta(a, b)
    for t in range(len(periods)):
        redraws = periods[t]["redraws"]
        total += _log_beta(a + redraws, b + periods[t]["steps"] - redraws)
    return total


@step
def draw_chances(periods: NDArray[np.void], shape: NDArray[np.float64], stream: Stream) -> None:
    """Update `shape`, which holds a and b, by Metropolis steps. Then draw the chances."""
    before = log_prior(periods, shape[0], shape[1])
    for turn in range(2):
        # One step changes the mean of the chances, and the other their spread.
        factor = math.exp((uniform(stream) - 0.5) * 3.0 * uniform(stream))
        a, b = shape[0] * (factor if turn else 1.0), shape[1] * factor
        if A_RANGE[0] <= a <= A_RANGE[1] and B_RANGE[0] <= b <= B_RANGE[1]:
            after = log_prior(periods, a, b)
            if math.log(uniform(stream)) < after - before:
                shape[0], shape[1], before = a, b, after
    for t in range(len(periods)):
        period = periods[t]
        redrawn = gamma(stream, shape[0] + period["redraws"])
        kept = gamma(stream, shape[1] + period["steps"] - period["redraws"])
        period["chance"] = MARGIN + (1.0 - 2.0 * MARGIN) * redrawn / (redrawn + kept)


@inlined
def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
