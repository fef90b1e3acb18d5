"""Hand each calculation on one cell of the block matrix to the model's family.

The branch is taken at run time, so that one compiled sampler serves every model. Counts are
running sums, which rounding can leave just below zero.
"""

from .._jit import step
from . import bernoulli, poisson
from .prior import POISSON, Record
from .variates import Stream


@step
def evidence(prior: Record, links: float, pairs: float, inside: bool) -> float:
    """The cell's log-likelihood with its rate integrated out. It may lie `inside` a community."""
    if prior.family == POISSON:
        return poisson.evidence(prior, links, max(pairs, 0.0), inside)
    return bernoulli.evidence(links, max(pairs, links))


@step
def mean_rate(prior: Record, links: float, pairs: float, inside: bool) -> float:
    """The posterior mean of the cell's rate under the conjugate prior."""
    if prior.family == POISSON:
        return poisson.mean_rate(prior, links, max(pairs, 0.0), inside)
    return bernoulli.mean_rate(links, max(pairs, links))


@step
def draw_rate(prior: Record, links: float, pairs: float, inside: bool, stream: Stream) -> float:
    """A posterior draw of the cell's rate under the conjugate prior."""
    if prior.family == POISSON:
        return poisson.draw_rate(prior, links, max(pairs, 0.0), inside, stream)
    return bernoulli.draw_rate(links, max(pairs, links), stream)


@step
def gain_and_cost(prior: Record, rate: float) -> tuple[float, float]:
    """What a unit of link adds to the log-likelihood, and what a unit of exposure takes."""
    if prior.family == POISSON:
        return poisson.gain_and_cost(rate)
    return bernoulli.gain_and_cost(rate)
