"""The rates and shares of the estimate's communities, read through the alignment."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._memory import require_memory
from ..sampler.samples import Samples
from .alignment import Alignment, fusions

Statistic = Callable[[NDArray[np.float64]], NDArray[np.float64]]
"""Reduces the first axis, that of the draws. It may put an axis of its own in front."""

_VALUES_PER_BLOCK = 2**21


def mean(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the posterior mean."""
    return values.mean(axis=0)


def interval(prob: float) -> Statistic:
    """Return the statistic that gives both ends of the central credible interval."""
    if not 0 < prob < 1:
        raise ValueError(f"prob must lie between 0 and 1, such as 0.95, not {prob!r}.")
    return lambda values: np.quantile(values, [(1 - prob) / 2, (1 + prob) / 2], axis=0)


def shares_one_rate(samples: Samples) -> bool:
    """Whether the model has a single rate between communities."""
    return samples.between.shape[2:] == (1, 1)


def rates_between(samples: Samples, source: NDArray, target: NDArray) -> NDArray[np.float64]:
    """Return each draw's rates for slots given as ``(chains * draws, pairs)``."""
    draws = np.arange(len(source))[:, None]
    chain, draw = np.divmod(draws, samples.labels.shape[1])
    ends = (0, 0) if shares_one_rate(samples) else (source, target)
    inside, between = samples.inside[chain, draw, source], samples.between[chain, draw, *ends]
    return np.where(source == target, inside, between).astype(np.float64)


def blocks(pairs: int, draws: int) -> list[slice]:
    """Cut `pairs` so that the values of all draws for one piece stay small."""
    width = 1 + _VALUES_PER_BLOCK // draws
    return [slice(start, start + width) for start in range(0, pairs, width)]


def connectivity(samples: Samples, alignment: Alignment, statistic: Statistic) -> NDArray:
    """Summarise the rate between each two communities, ``(..., communities, communities)``."""
    host = alignment.host
    draws, communities = host.shape
    require_memory(
        32.0 * communities**2,
        f"The rates between {communities:,} communities",
        "Ask edge_probability for the pairs of nodes that matter.",
    )
    shared = statistic(samples.between[:, :, 0, 0].ravel().astype(np.float64))
    out = np.multiply.outer(shared, np.ones((communities, communities)))
    if shares_one_rate(samples):
        source, target = fusions(alignment).nonzero()
    else:
        source, target = np.indices((communities, communities)).reshape(2, -1)
    for block in blocks(len(source), draws):
        a, b = source[block], target[block]
        out[..., a, b] = statistic(rates_between(samples, host[:, a], host[:, b]))
    return out


def proportions(samples: Samples, alignment: Alignment, statistic: Statistic) -> NDArray:
    """Summarise the shares, scaled in each draw to sum to one over the matched communities."""
    host = alignment.host
    matched = np.take_along_axis(alignment.community, host, 1) == np.arange(host.shape[1])
    shares = samples.shares.reshape(alignment.community.shape).astype(np.float64)
    shares = np.take_along_axis(shares, host, 1) * matched
    return statistic(shares / shares.sum(axis=1, keepdims=True))
