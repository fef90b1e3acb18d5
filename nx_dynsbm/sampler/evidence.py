"""The log posterior of a partition, with the rates and shares integrated out.

Under the diagonally dominant model these are the Bernoulli model's figures, which its moves
correct for the difference between the two priors.
"""

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, kernel, step
from ..models import family, sizes
from ..models.prior import Record
from .state import State


@inlined
def log_likelihood(state: State, directed: int) -> float:
    prior, summary = state.prior[0], state.summary[0]
    full, top, total = prior.full, summary.top, 0.0
    if not full:
        total = family.evidence(prior, summary.links, summary.pairs, False)
    for a in range(top):
        for b in range(0 if full and directed else a, top if full else a + 1):
            if state.sizes[a] and state.sizes[b]:
                cell = state.cells[a, b * full]
                total += family.evidence(prior, cell.links, cell.pairs, a == b)
    return total


@step
def merge_gain(state: State, directed: int, a: int, b: int, links: float) -> float:
    """The change in the log posterior if blocks a and b, with `links` between them, merged."""
    prior, summary, cells = state.prior[0], state.summary[0], state.cells
    full = prior.full
    gain = sizes.merge_term(
        prior, len(state.labels), summary.occupied, state.sizes[a], state.sizes[b]
    )
    pairs = 0.0
    for channel in range(len(state.totals)):
        pairs += state.totals[channel, a] * state.totals[channel ^ directed, b]
    if not full:
        gain += family.evidence(prior, summary.links - links, summary.pairs - pairs, False)
        gain -= family.evidence(prior, summary.links, summary.pairs, False)
    for side in range(full * (1 + directed)):
        for c in range(summary.top):
            one, other = (cells[c, a], cells[c, b]) if side else (cells[a, c], cells[b, c])
            if c == b:
                gain -= family.evidence(prior, one.links, one.pairs, False)
            elif c != a and state.sizes[c]:
                gain += _pooling_gain(prior, one, other, 0.0, 0.0, False)
    one, other = cells[a, a * full], cells[b, b * full]
    return gain + _pooling_gain(prior, one, other, links, pairs, True)


@step
def _pooling_gain(
    prior: Record, one: Record, other: Record, links: float, pairs: float, inside: bool
) -> float:
    """What two cells gain by becoming one, together with further links and pairs."""
    links += one.links + other.links
    pairs += one.pairs + other.pairs
    return (
        family.evidence(prior, links, pairs, inside)
        - family.evidence(prior, one.links, one.pairs, inside)
        - family.evidence(prior, other.links, other.pairs, inside)
    )


@kernel
def merge_gains(
    state: State,
    directed: int,
    pairs: NDArray[np.int64],
    links: NDArray[np.float64],
    gains: NDArray[np.float64],
) -> None:
    """Write `merge_gain` for each of the pairs of blocks, shaped ``(2, len(gains))``."""
    for pair in range(len(gains)):
        gains[pair] = merge_gain(state, directed, pairs[0, pair], pairs[1, pair], links[pair])
