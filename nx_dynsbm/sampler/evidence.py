"""The log posterior of a partition, with the rates and shares integrated out.

Under a dominant diagonal these are the figures of a free matrix, which the moves correct for the
difference between the two priors.
"""

from .._jit import compactly, inlined, step
from ..models import partition
from ..models.likelihoods import evidence
from ..models.network import Network
from ..models.prior import Record
from .state import State


@inlined
def log_likelihood(state: State, directed: int) -> float:
    prior, summary = state.prior[0], state.summary[0]
    matrix, top, total = prior.matrix, summary.top, summary.signs
    if not matrix:
        total += evidence(prior, summary.links, summary.exposure, False)
    for a in range(top):
        for b in range(0 if matrix and directed else a, top if matrix else a + 1):
            if state.sizes[a] and state.sizes[b]:
                pair = state.blocks[a, b * matrix]
                total += evidence(prior, pair.links, pair.exposure, a == b)
    return total


@compactly
def merge_gain(network: Network, state: State, a: int, b: int) -> float:
    """The change in the log posterior if blocks a and b merged. `links_to` holds those of a."""
    prior, summary, blocks = state.prior[0], state.summary[0], state.blocks
    matrix, directed = prior.matrix, network.directed
    links, exposure = state.links_to[0, b] + state.links_to[1, b], 0.0
    gain = partition.merge_term(
        prior, len(state.labels), summary.occupied, state.sizes[a], state.sizes[b]
    )
    gain -= state.links_to[2, b]
    for factor in range(network.signed):
        gain += state.foe_totals[factor, a] * state.foe_totals[factor ^ network.foe_flip, b]
    for factor in range(len(state.totals)):
        exposure += state.totals[factor, a] * state.totals[factor ^ directed, b]
    if not matrix:
        gain += evidence(prior, summary.links - links, summary.exposure - exposure, False)
        gain -= evidence(prior, summary.links, summary.exposure, False)
    for side in range(matrix * (1 + directed)):
        for c in range(summary.top):
            one, other = (blocks[c, a], blocks[c, b]) if side else (blocks[a, c], blocks[b, c])
            if c == b:
                gain -= evidence(prior, one.links, one.exposure, False)
            elif c != a and state.sizes[c]:
                gain += _pooling_gain(prior, one, other, 0.0, 0.0, False)
    one, other = blocks[a, a * matrix], blocks[b, b * matrix]
    return gain + _pooling_gain(prior, one, other, links, exposure, True)


@step
def _pooling_gain(
    prior: Record, one: Record, other: Record, links: float, exposure: float, inside: bool
) -> float:
    """What two pairs of blocks gain by becoming one, together with further links and exposure."""
    links += one.links + other.links
    exposure += one.exposure + other.exposure
    return (
        evidence(prior, links, exposure, inside)
        - evidence(prior, one.links, one.exposure, inside)
        - evidence(prior, other.links, other.exposure, inside)
    )
