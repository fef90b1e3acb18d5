"""The Poisson and Bernoulli likelihoods of one pair of blocks, each with its conjugate prior.

The branch is taken at run time, so that one compiled sampler serves every model. Counts are
running sums, which rounding can leave just below zero.

A Poisson rate has an exponential prior. Where communities share one rate between them, that rate is
held below the overall rate of the network, and a rate inside is the overall one plus the excess.
"""

import math

from .._jit import inlined, step
from . import truncated_gamma
from .prior import BERNOULLI, Record
from .variates import Stream, beta, gamma


@step
def evidence(prior: Record, links: float, exposure: float, inside: bool) -> float:
    """The log-likelihood with the rate integrated out. The pair may lie `inside` a community."""
    if prior.likelihood == BERNOULLI:
        return binomial_evidence(links, max(exposure, links))
    shape, scale = links + 1.0, max(exposure, 0.0) + _beta(prior, inside)
    rest = math.log(_beta(prior, inside)) - shape * math.log(scale)
    if prior.matrix:
        return rest + math.lgamma(shape)
    rest += inside * prior.inside_beta * prior.overall_rate
    return rest + truncated_gamma.log_integral(shape, scale * prior.overall_rate, inside)


@inlined
def binomial_evidence(successes: float, trials: float) -> float:
    """The log probability of one sequence of trials, whose chance has a uniform prior."""
    if successes == 0.0:
        return -math.log(trials + 1.0)
    failures = trials - successes
    return math.lgamma(successes + 1.0) + math.lgamma(failures + 1.0) - math.lgamma(trials + 2.0)


@step
def mean_rate(prior: Record, links: float, exposure: float, inside: bool) -> float:
    """The posterior mean; roughly so, where links fall on the wrong side of the overall rate."""
    if prior.likelihood == BERNOULLI:
        return (links + 1.0) / (max(exposure, links) + 2.0)
    unit = 1.0 / (max(exposure, 0.0) + _beta(prior, inside))
    rate = (links + 1.0) * unit
    if prior.matrix:
        return rate
    return max(rate, prior.overall_rate + unit) if inside else min(rate, prior.overall_rate)


@step
def draw_rate(prior: Record, links: float, exposure: float, inside: bool, stream: Stream) -> float:
    """A draw from the posterior."""
    if prior.likelihood == BERNOULLI:
        return beta(stream, links + 1.0, max(exposure - links, 0.0) + 1.0)
    scale = max(exposure, 0.0) + _beta(prior, inside)
    if prior.matrix:
        return gamma(stream, links + 1.0) / scale
    return truncated_gamma.draw(stream, links + 1.0, scale * prior.overall_rate, inside) / scale


@inlined
def natural_form(prior: Record, rate: float) -> tuple[float, float]:
    """The natural parameter, which a unit of link adds, and the log-normaliser of an exposure."""
    if prior.likelihood == BERNOULLI:
        normaliser = -math.log1p(-rate * (1.0 - 2.0**-52))  # finite even if the rate rounds to 1
        return math.log(rate) + normaliser, normaliser
    return math.log(rate), rate


@inlined
def draw_beta(count: int, total: float, stream: Stream) -> float:
    """Draw 1 / the prior mean of `count` rates that sum to `total`. Its prior is Exponential(1)."""
    return gamma(stream, count + 1.0) / (total + 1.0)


@inlined
def _beta(prior: Record, inside: bool) -> float:
    return prior.inside_beta if inside else prior.between_beta
