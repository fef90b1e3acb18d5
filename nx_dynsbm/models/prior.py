"""The record that tells the compiled sampler which parts a model has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Likelihoods.
POISSON, BERNOULLI = range(2)
# Rates: one between all communities, a free matrix, or a matrix with a dominant diagonal.
PLANTED, FREE, DOMINANT = range(3)
# Priors on K. HEAVY_TAIL is 1 / (K (K + 1)). The search uses OCCUPIED: that, with none empty.
GIVEN, HEAVY_TAIL, UNIT_POISSON, OCCUPIED = range(4)

MAX_COMMUNITIES = 32_000
"""Labels are 16-bit integers."""

ALPHA_RANGE, ALPHA_RANGE_K_GIVEN = (1.0, 1000.0), (16.0, 1000.0)
"""A learned alpha is log-uniform on such a range. To give K is to say that there are that many
communities, so where the data say little it should not be cheap to leave one nearly empty."""

Record = Any
"""One element of a structured array. Compiled code changes it in place."""

PRIOR = np.dtype(
    [
        ("likelihood", "i8"),
        ("rates", "i8"),
        ("matrix", "i8"),  # 1 if each pair of communities has its own rate, else 0
        ("count_prior", "i8"),
        ("k", "i8"),  # counts empty communities too
        ("k_limit", "i8"),
        ("alpha", "f8"),
        ("alpha_low", "f8"),
        ("alpha_high", "f8"),
        ("inside_beta", "f8"),  # a Poisson rate has the prior Gamma(1, beta)
        ("between_beta", "f8"),
        ("learn_inside", "i8"),
        ("learn_between", "i8"),
        ("overall_rate", "f8"),  # of the whole network, where it truncates the prior; else 0
        ("delta", "f8"),
        ("known_between", "f8"),  # the one rate between communities, or 0 if it is learned
    ]
)


def new_prior(
    n: int,
    k: int | None,
    likelihood: int,
    rates: int,
    count_prior: int,
    alpha: float | None,
    means: tuple[float | None, float | None] = (1, 1),
    delta: float = 0,
) -> NDArray[np.void]:
    """A one-element array of `PRIOR`. What is None is learned, and changes as a chain runs."""
    low, high = (alpha, alpha) if alpha else ALPHA_RANGE_K_GIVEN if k else ALPHA_RANGE
    count = GIVEN if k else count_prior, k or 0, k or min(n, MAX_COMMUNITIES)
    betas = *(1 / (mean or 1) for mean in means), *(mean is None for mean in means)
    return np.array(
        [(likelihood, rates, rates != PLANTED, *count, low, low, high, *betas, 0, delta, 0)], PRIOR
    )


def given_k(prior: NDArray[np.void]) -> int | None:
    """K if the prior fixes it."""
    return int(prior["k"][0]) if prior["count_prior"][0] == GIVEN else None


def relax(prior: NDArray[np.void], n: int, even: bool = False) -> NDArray[np.void]:
    """The prior to search `n` nodes under: conjugate, with any number of communities.

    If `even`, or if K is given, it expects them to be of like size.
    """
    relaxed = prior.copy()
    relaxed["count_prior"], relaxed["k"] = OCCUPIED, 0
    relaxed["k_limit"] = min(n, MAX_COMMUNITIES)
    relaxed["alpha_low"], relaxed["alpha_high"] = (
        ALPHA_RANGE_K_GIVEN if even or given_k(prior) else ALPHA_RANGE
    )
    return with_one_rate_between(relaxed) if prior["rates"][0] == DOMINANT else relaxed


def with_one_rate_between(prior: NDArray[np.void]) -> NDArray[np.void]:
    """A copy in which all communities share the rate between them."""
    planted = prior.copy()
    planted["rates"], planted["matrix"] = PLANTED, 0
    return planted
