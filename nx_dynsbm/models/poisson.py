"""What the two Poisson models share: a Poisson count with an exponential prior on its rate."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined
from ..layers import LayerStack
from .network import Network
from .prior import POISSON, check_settings, new_prior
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
def evidence(links: float, pairs: float, decay: float) -> float:
    """The log-likelihood of one cell, with its rate integrated out."""
    return math.log(decay) + math.lgamma(links + 1.0) - (links + 1.0) * math.log(pairs + decay)


@inlined
def mean_rate(links: float, pairs: float, decay: float) -> float:
    return (links + 1.0) / (pairs + decay)


@inlined
def draw_rate(links: float, pairs: float, decay: float, stream: Stream) -> float:
    return gamma(stream, links + 1.0) / (pairs + decay)


@inlined
def draw_decay(count: int, total: float, stream: Stream) -> float:
    """Draw 1 / the prior mean of `count` rates that sum to `total`. Its prior is Exponential(1)."""
    return gamma(stream, count + 1.0) / (total + 1.0)


@inlined
def gain_and_cost(rate: float) -> tuple[float, float]:
    return math.log(rate), rate
