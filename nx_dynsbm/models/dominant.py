"""Rates with a dominant diagonal (Jiang and Tokdar 2021), whose prior is not conjugate."""

import math

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, step
from .likelihoods import natural_form
from .prior import Record
from .variates import Stream, uniform

Blocks = NDArray[np.void]
Sizes = NDArray[np.int64]


def feasible_rates(blocks: Blocks, delta: float) -> NDArray[np.float64]:
    """Rates close to the observed ones that the prior allows, to start a chain from."""
    rates = (blocks["links"] + 1) / (blocks["exposure"] + 2)
    inside = np.maximum(rates.diagonal(), delta + min(delta, 1 - delta) / 2)
    rates = np.minimum(rates, 0.99 * (np.minimum.outer(inside, inside) - delta))
    np.fill_diagonal(rates, inside)
    return rates


@inlined
def _ceiling(blocks: Blocks, a: int, b: int, delta: float) -> float:
    return min(blocks[a, a].rate, blocks[b, b].rate) - delta


@step
def row_density(blocks: Blocks, sizes: Sizes, a: int, skip: int, delta: float, sides: int) -> float:
    """The log prior density of community a's rates, less those that it shares with `skip`."""
    if blocks[a, a].rate <= delta:
        return -math.inf
    density = -math.log1p(-delta)
    for b in range(len(sizes)):
        if sizes[b] and b != a and b != skip:
            ceiling = _ceiling(blocks, a, b, delta)
            if blocks[a, b].rate >= ceiling or blocks[b, a].rate >= ceiling:
                return -math.inf
            density -= sides * math.log(ceiling)
    return density


@step
def update_rate(
    prior: Record, blocks: Blocks, sizes: Sizes, a: int, b: int, sides: int, stream: Stream
) -> None:
    """Draw one rate given the others, by slice sampling (Neal 2003).

    The empty communities are integrated out here, and drawn afterwards by `prior_rate`.
    """
    pair, delta = blocks[a, b], prior.delta
    low, high = (delta, 1.0) if a == b else (0.0, _ceiling(blocks, a, b, delta))
    start, level = pair.rate, math.inf
    while True:
        natural, normaliser = natural_form(prior, pair.rate)
        density = pair.links * natural - pair.exposure * normaliser
        if a == b:
            density += row_density(blocks, sizes, a, a, delta, sides)
        if level == math.inf:
            level = density + math.log(uniform(stream))
        elif density >= level:
            return
        elif pair.rate < start:
            low = pair.rate
        else:
            high = pair.rate
        pair.rate = low + (high - low) * uniform(stream)


@inlined
def prior_rate(blocks: Blocks, a: int, b: int, delta: float, stream: Stream) -> float:
    """Draw a rate of an empty community. The rates inside must be drawn first."""
    if a == b:
        return delta + (1.0 - delta) * uniform(stream)
    return _ceiling(blocks, a, b, delta) * uniform(stream)
