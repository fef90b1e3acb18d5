"""What tells the compiled sampler which model it runs."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Families of likelihood.
POISSON, BERNOULLI, DOMINANT = range(3)
# Priors on K. HEAVY_TAIL is 1 / (K (K + 1)). The search uses PINNED: that, with no community empty.
GIVEN, HEAVY_TAIL, UNIT_POISSON, PINNED = range(4)

MAX_COMMUNITIES = 32_000
"""Labels are 16-bit integers."""

ALPHA_RANGE, ALPHA_RANGE_K_GIVEN = (1.0, 1000.0), (16.0, 1000.0)
"""A learned alpha is log-uniform on such a range. To give K is to say that there are that many
communities, so where the data say little it should not be cheap to leave one nearly empty."""

Record = Any
"""One element of a structured array. Compiled code changes it in place."""

PRIOR = np.dtype(
    [
        ("family", "i8"),
        ("full", "i8"),  # 1 if each pair of communities has its own rate, 0 if they share one
        ("count_prior", "i8"),
        ("k", "i8"),  # counts empty communities too
        ("k_limit", "i8"),
        ("alpha", "f8"),
        ("alpha_low", "f8"),
        ("alpha_high", "f8"),
        ("inside_decay", "f8"),  # 1 / the prior mean of a Poisson rate
        ("between_decay", "f8"),
        ("divide", "f8"),  # between the rates inside and the shared one; 0 in a full model
        ("learn_inside", "i8"),
        ("learn_between", "i8"),
        ("delta", "f8"),
    ]
)


def new_prior(n: int, k: int | None, alpha: float | None, **fields: float) -> NDArray[np.void]:
    """A one-element array of `PRIOR`. What is None is learned, and changes as a chain runs."""
    prior = np.zeros(1, PRIOR)
    prior["k_limit"] = min(n, MAX_COMMUNITIES)
    learned = ALPHA_RANGE if k is None else ALPHA_RANGE_K_GIVEN
    prior["alpha_low"], prior["alpha_high"] = learned if alpha is None else (alpha, alpha)
    prior["alpha"] = prior["alpha_low"]
    prior["count_prior"] = HEAVY_TAIL
    for name, value in fields.items():
        prior[name] = value
    if k is not None:
        prior["count_prior"], prior["k"] = GIVEN, k
    return prior


def given_k(prior: NDArray[np.void]) -> int | None:
    """K if the prior fixes it."""
    return int(prior["k"][0]) if prior["count_prior"][0] == GIVEN else None


def check_settings(model: object) -> None:
    """Raise unless each setting of `model` is None or a positive, finite number."""
    for name, value in vars(model).items():
        if value is None:
            continue
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(f"{name} must be a number or None, not {value!r}.")
        if not 0 < float(value) < math.inf:
            raise ValueError(f"{name} must be positive and finite, not {value!r}.")
