"""The Bernoulli model in which each community is denser inside than towards any other."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, step
from ..layers import LayerStack
from . import bernoulli
from .prior import DOMINANT
from .variates import Stream, uniform

Cells = NDArray[np.void]
Sizes = NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class DiagonallyDominant(bernoulli.Bernoulli):
    """The model of Jiang and Tokdar (2021).

    The likelihood and the priors on the partition are those of `Bernoulli`. The link
    probabilities have ``Q[a, a] ~ Uniform(delta, 1)`` and
    ``Q[a, b] ~ Uniform(0, min(Q[a, a], Q[b, b]) - delta)``.

    Parameters
    ----------
    alpha : float, optional
        As in `Bernoulli`.
    delta : float, optional
        The gap, between 0 and 1. The default is ``log(n) / (n T)`` for n nodes and T snapshots.
    """

    delta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delta is not None and self.delta >= 1:
            raise ValueError(f"delta is a gap between probabilities: below 1, not {self.delta}.")

    def prior(self, stack: LayerStack, k: int | None) -> NDArray[np.void]:
        """The prior, as the sampler reads it."""
        n = len(stack.nodes)
        prior = super().prior(stack, k)
        prior["family"] = DOMINANT
        prior["delta"] = self.delta or math.log(n) / (n * len(stack))
        return prior


def feasible_rates(cells: Cells, delta: float) -> NDArray[np.float64]:
    """Rates close to the observed ones that the prior allows, to start a chain from."""
    rates = (cells["links"] + 1) / (cells["pairs"] + 2)
    inside = np.maximum(rates.diagonal(), delta + min(delta, 1 - delta) / 2)
    rates = np.minimum(rates, 0.99 * (np.minimum.outer(inside, inside) - delta))
    np.fill_diagonal(rates, inside)
    return rates


@inlined
def _ceiling(cells: Cells, a: int, b: int, delta: float) -> float:
    return min(cells[a, a].rate, cells[b, b].rate) - delta


@step
def row_density(cells: Cells, sizes: Sizes, a: int, skip: int, delta: float, sides: int) -> float:
    """The log prior density of community a's rates, less those that it shares with `skip`."""
    if cells[a, a].rate <= delta:
        return -math.inf
    density = -math.log1p(-delta)
    for b in range(len(sizes)):
        if sizes[b] and b != a and b != skip:
            ceiling = _ceiling(cells, a, b, delta)
            if cells[a, b].rate >= ceiling or cells[b, a].rate >= ceiling:
                return -math.inf
            density -= sides * math.log(ceiling)
    return density


@step
def update_rate(
    cells: Cells, sizes: Sizes, a: int, b: int, delta: float, sides: int, stream: Stream
) -> None:
    """Draw one rate given the others, by slice sampling (Neal 2003).

    The empty communities are integrated out here, and drawn afterwards by `prior_rate`.
    """
    cell = cells[a, b]
    low, high = (delta, 1.0) if a == b else (0.0, _ceiling(cells, a, b, delta))
    start, level = cell.rate, math.inf
    while True:
        gain, cost = bernoulli.gain_and_cost(cell.rate)
        density = cell.links * gain - cell.pairs * cost
        if a == b:
            density += row_density(cells, sizes, a, a, delta, sides)
        if level == math.inf:
            level = density + math.log(uniform(stream))
        elif density >= level:
            return
        elif cell.rate < start:
            low = cell.rate
        else:
            high = cell.rate
        cell.rate = low + (high - low) * uniform(stream)


@inlined
def prior_rate(cells: Cells, a: int, b: int, delta: float, stream: Stream) -> float:
    """Draw a rate of an empty community. The rates inside must be drawn first."""
    if a == b:
        return delta + (1.0 - delta) * uniform(stream)
    return _ceiling(cells, a, b, delta) * uniform(stream)
