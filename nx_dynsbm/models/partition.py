"""The prior on partitions: K communities with Dirichlet(alpha) shares, some perhaps empty.

With the shares summed out, a partition of n units into m sets of sizes n_a has, jointly with K,

    p(K)  K! / (K - m)!  Gamma(K alpha) / Gamma(n + K alpha)  prod Gamma(n_a + alpha) / Gamma(alpha)
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._jit import compactly, inlined, step
from .._simd import cheap_lgamma
from .prior import GIVEN, HEAVY_TAIL, OCCUPIED, UNIT_POISSON, Record
from .variates import Stream, gamma, uniform

COUNT_STEPS = 4
"""Metropolis steps on K before each sweep, and so the most by which it can grow."""


@step
def count_term(prior: Record, n: int, k: int, occupied: int) -> float:
    """The log of the factors that depend on K."""
    if k < occupied or k > prior.k_limit:
        return -math.inf
    term = math.lgamma(k * prior.alpha) - math.lgamma(n + k * prior.alpha)
    term -= math.lgamma(k - occupied + 1.0)
    if prior.count_prior == UNIT_POISSON:
        return term
    return term + math.lgamma(k + 1.0) - math.log(k * (k + 1.0))


@inlined
def merge_term(prior: Record, n: int, occupied: int, size_a: int, size_b: int) -> float:
    """The change in the log prior when two sets merge. Unless K is given, it falls by one."""
    k = prior.k if prior.count_prior == GIVEN else prior.k - 1
    alpha = prior.alpha
    change = count_term(prior, n, k, occupied - 1) - count_term(prior, n, prior.k, occupied)
    change += math.lgamma(size_a + size_b + alpha) + math.lgamma(alpha)
    return change - math.lgamma(size_a + alpha) - math.lgamma(size_b + alpha)


@step
def log_prior(prior: Record, sizes: NDArray[Any]) -> float:
    """The log of the formula above, for slots of these sizes."""
    alpha, total, n, occupied = prior.alpha, 0.0, 0, 0
    for a in range(np.uint64(len(sizes))):
        total += cheap_lgamma(np.int32(sizes[a]) + alpha)
        n += sizes[a]
        occupied += sizes[a] > 0
    return total - len(sizes) * cheap_lgamma(alpha) + count_term(prior, n, prior.k, occupied)


@compactly
def draw_shares(
    prior: Record, sizes: NDArray[np.int64], shares: NDArray[np.float64], stream: Stream
) -> int:
    """Update K and alpha, then draw the shares. Return one past the last slot in use.

    The empty communities take the lowest free slots. Other free slots get a share of zero.
    """
    n, occupied = 0, 0
    for a in range(len(sizes)):
        n += sizes[a]
        occupied += sizes[a] > 0
    if prior.count_prior == OCCUPIED:
        prior.k = occupied
    elif prior.count_prior == HEAVY_TAIL or prior.count_prior == UNIT_POISSON:
        present = count_term(prior, n, prior.k, occupied)
        for _ in range(COUNT_STEPS):
            k = prior.k + 1 if uniform(stream) < 0.5 else prior.k - 1
            proposed = count_term(prior, n, k, occupied)
            if math.log(uniform(stream)) < proposed - present:
                prior.k, present = k, proposed
    if prior.alpha_low < prior.alpha_high:
        alpha, before = prior.alpha, log_prior(prior, sizes)
        prior.alpha *= math.exp((uniform(stream) - 0.5) * 8.0 / math.sqrt(occupied))
        inside = prior.alpha_low <= prior.alpha <= prior.alpha_high
        if not (inside and math.log(uniform(stream)) < log_prior(prior, sizes) - before):
            prior.alpha = alpha

    empty, top, total = prior.k - occupied, 0, 0.0
    for a in range(len(sizes)):
        shares[a] = 0.0
        if sizes[a] or empty:
            empty -= sizes[a] == 0
            shares[a] = gamma(stream, sizes[a] + prior.alpha)
            total += shares[a]
            top = a + 1
    for a in range(top):
        shares[a] /= total
    return top
