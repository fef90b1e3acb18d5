"""The caps and powers by which the weights may be shaped."""

import numpy as np
from numpy.typing import NDArray

from .dispersion import Values, evenly

POWERS = (1.0, 0.75, 0.5, 0.25, 0.0)
"""The powers of the weights to choose from. A finer grid changes no partition."""

OUTLIER = 3.0
"""Weights are capped at this multiple of their 99th percentile, so that no one pair decides."""

MILD, STEADY = 0.75, 0.35
"""Coefficients of variation. A first fit to weights damps them to `MILD`, at which both links and
weights can show. Weights that are `STEADY` cannot mislead, and are left as they are."""

HEAVY, STEEP = 0.8, 1.4
"""Where the weights must place the nodes, a link should count by its chance to lie inside a
community, which rises and then levels off. So weights are capped at the quantile `HEAVY`. They are
tried as they are, and at a power at which they vary by `STEEP`: a third then hold the evidence."""


def tails(weights: Values, dense: bool, steady: float = STEADY) -> list[tuple[float, float]]:
    """The cap and power for a first fit to these weights, then others that are worth a fit.

    The last two have the low cap.
    """
    sample = weights[evenly(len(weights))]
    sample.sort()
    cap = OUTLIER * float(max(sample[max(min(int(0.99 * len(sample)), len(sample) - 2), 0)], 1))
    sample = sample.clip(max=cap)
    if variation(sample) <= steady:
        return [(cap, 1.0)]
    # In a sparse network, chains of links that are heavy by chance pass for communities. A fit
    # that never saw the weights can judge them fairly.
    first = next(p for p in POWERS if variation(sample**p) <= MILD) * dense
    heavy = sample.clip(max=sample[int(HEAVY * len(sample))])
    steep = next((p for p in (2.0, 3.0) if variation(heavy**p) >= STEEP), 4.0)
    bounded = [(float(heavy[-1]), power) for power in (1.0, steep)]
    return [(cap, power) for power in dict.fromkeys([first, 0.0, 1.0])] + bounded


def node_scales(
    source: NDArray[np.integer],
    target: NDArray[np.integer],
    weights: Values,
    n: int,
    directed: bool,
) -> Values:
    """Each node's factor in the weights of its links, as rows for a source and for a target.

    Trade and traffic grow with the sizes of both ends, and so does their noise. The logs of these
    factors are random effects, so they vanish unless links that share a node are alike.
    """
    size, target = n * (1 + directed), target + n * directed

    def by_node(values: Values | None) -> Values:
        return np.add(*(np.bincount(end, values, size) for end in (source, target)), dtype=float)

    logs, effects, degree = np.log(weights), np.zeros(size), by_node(None)
    logs -= logs.mean()
    shared = (np.square(by_node(logs)).sum() - 2 * logs @ logs) / max(degree @ (degree - 1), 1)
    if shared > 0:
        ridge = max(logs.var() / shared - 2, 0.2)
        # Both ends of a link answer for its residual at once, so a full step would overshoot.
        for _ in range(5):
            residuals = by_node(logs - effects.take(source) - effects.take(target))
            effects += 0.7 * (residuals - ridge * effects) / (degree + ridge)
    return np.exp([effects[:n], effects[-n:]])


def scatter_in_proportion(weights: Values, relative: Values) -> bool:
    """Whether the noise grows with the scales of the nodes, and not with their root as in counts.

    This compares the normal likelihoods of the two. A tie goes to the first.
    """
    scale, squares = weights / relative, np.square(relative - relative.mean())
    return bool(squares @ scale >= 0.99 * squares.sum() * np.exp(np.log(scale).mean()))


def variation(values: Values) -> float:
    """The coefficient of variation."""
    return float(values.std() / values.mean())
