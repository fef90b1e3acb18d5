"""The Bernoulli block model, with a uniform prior on each link probability."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._jit import inlined
from ..layers import LayerStack
from .network import Network, build_network, pooled_exposure
from .prior import BERNOULLI, UNIT_POISSON, check_settings, new_prior
from .variates import Stream, gamma


@dataclass(frozen=True, kw_only=True)
class Bernoulli:
    """Each pair of communities has one link probability, the same in every snapshot.

    With K given this is the model of Alaluusua (2021). With K unknown it is that of McDaid,
    Murphy, Friel and Hurley (2013), in which K is Poisson(1). Weights are ignored.

    Parameters
    ----------
    alpha : float, optional
        The Dirichlet concentration of the communities' shares: by default ``100 K`` when K is
        given, and 1 when it is not.
    """

    dispersion: ClassVar[float] = 1.0
    alpha: float | None = None

    def __post_init__(self) -> None:
        check_settings(self)

    def network(self, stack: LayerStack, turnover: bool) -> Network:
        """The links, and exposures that count each pair's trials."""
        n, sides = len(stack.nodes), 1 + stack.directed
        if turnover:
            listed = np.ones(len(stack.present)), stack.present, stack.layer_start
            by_snapshot = sparse.csc_array(listed, shape=(n, len(stack)))
            trials = by_snapshot[:, np.arange(len(stack)).repeat(sides)].tocsr()
        else:
            trials = pooled_exposure(np.full((n, sides), math.sqrt(len(stack))))
        return build_network(stack.summed(weighted=False), trials, stack.directed)

    def prior(self, stack: LayerStack, k: int | None) -> NDArray[np.void]:
        """The prior, as the sampler reads it."""
        alpha = self.alpha or (1 if k is None else 100 * k)
        n = len(stack.nodes)
        return new_prior(n, k, alpha, family=BERNOULLI, full=True, count_prior=UNIT_POISSON)


@inlined
def evidence(links: float, pairs: float) -> float:
    """The log-likelihood of one cell, with its probability integrated out."""
    return math.lgamma(links + 1.0) + math.lgamma(pairs - links + 1.0) - math.lgamma(pairs + 2.0)


@inlined
def mean_rate(links: float, pairs: float) -> float:
    return (links + 1.0) / (pairs + 2.0)


@inlined
def draw_rate(links: float, pairs: float, stream: Stream) -> float:
    linked = gamma(stream, links + 1.0)
    return linked / (linked + gamma(stream, pairs - links + 1.0))


@inlined
def gain_and_cost(rate: float) -> tuple[float, float]:
    cost = -math.log1p(-rate * (1.0 - 2.0**-52))  # finite even if the rate rounds to 1
    return math.log(rate) + cost, cost
