"""What the two Poisson models share: a Poisson count with an exponential prior on its rate.

Where communities share one rate between them, that rate is held below a *divide*, the rate of the
network as a whole. A rate inside is the divide plus an exponential excess.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined
from ..layers import LayerStack
from . import tails
from .network import Network
from .prior import POISSON, Record, check_settings, new_prior
from .strengths import MAX_VARIATION, strength_network
from .variates import Stream, gamma


@dataclass(frozen=True, kw_only=True)
class PoissonModel:
    """The settings of a Poisson model. Its subclasses document them."""

    full: ClassVar[bool]
    alpha: float | None = None
    dispersion: float | None = None
    weight_power: float | None = None
    inside_mean: float | None = None
    between_mean: float | None = None

    def __post_init__(self) -> None:
        check_settings(self)
        for name in ("dispersion", "inside_mean", "between_mean"):
            if not 1e-6 <= (value := getattr(self, name) or 1) <= 1e6:
                raise ValueError(f"{name} must be between 1e-6 and 1e6, not {value!r}.")

    def network(
        self, stack: LayerStack, turnover: bool, variation: float = MAX_VARIATION
    ) -> Network:
        """The links and exposures, before the dispersion tempers them."""
        return strength_network(stack, turnover, self.weight_power, variation)

    def prior(self, stack: LayerStack, k: int | None) -> NDArray[np.void]:
        """The prior, as the sampler reads it."""
        return new_prior(
            len(stack.nodes),
            k,
            self.alpha,
            family=POISSON,
            full=self.full,
            inside_decay=1 / (self.inside_mean or 1),
            between_decay=1 / (self.between_mean or 1),
            learn_inside=self.inside_mean is None,
            learn_between=self.between_mean is None,
        )


@inlined
def _decay(prior: Record, inside: bool) -> float:
    return prior.inside_decay if inside else prior.between_decay


@inlined
def evidence(prior: Record, links: float, pairs: float, inside: bool) -> float:
    """The log-likelihood of one cell, with its rate integrated out."""
    decay, shape = _decay(prior, inside), links + 1.0
    rest = math.log(decay) - shape * math.log(pairs + decay)
    if prior.full:
        return rest + math.lgamma(shape)
    edge = (pairs + decay) * prior.divide
    return rest + tails.log_integral(shape, edge, inside) + inside * decay * prior.divide


@inlined
def mean_rate(prior: Record, links: float, pairs: float, inside: bool) -> float:
    """Roughly so, for a cell whose links fall on the wrong side of the divide."""
    unit = 1.0 / (pairs + _decay(prior, inside))
    rate = (links + 1.0) * unit
    if prior.full:
        return rate
    return max(rate, prior.divide + unit) if inside else min(rate, prior.divide)


@inlined
def draw_rate(prior: Record, links: float, pairs: float, inside: bool, stream: Stream) -> float:
    pairs += _decay(prior, inside)
    if prior.full:
        return gamma(stream, links + 1.0) / pairs
    return tails.draw(stream, links + 1.0, pairs * prior.divide, inside) / pairs


@inlined
def draw_decay(count: int, total: float, stream: Stream) -> float:
    """Draw 1 / the prior mean of `count` rates that sum to `total`. Its prior is Exponential(1)."""
    return gamma(stream, count + 1.0) / (total + 1.0)


@inlined
def gain_and_cost(rate: float) -> tuple[float, float]:
    return math.log(rate), rate
