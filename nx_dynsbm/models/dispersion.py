"""How much more, or less, the weights scatter than Poisson counts would."""

import numpy as np
from numpy.typing import NDArray

from .network import Network, as_matrix

Values = NDArray[np.float64]

SAMPLE = 20_000
"""Sums over the links come from at most this many, which is good to about one percent."""

FLOOR, LEAST = 0.1, 1e-3
"""Perfect cliques leave no residual, so the dispersion is at least `FLOOR` times what it is with no
communities. Strengths alone explain a complete graph, so it is at least `LEAST` too."""

BULK_NODES = 200
"""The bulk of the spectrum is measured on this many nodes, since its shape scales with them."""


def evenly(count: int, most: int = SAMPLE) -> NDArray[np.intp]:
    """At most `most` evenly spaced positions out of `count`."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def dispersion(weights: Values, fitted: Values, null: Values | None = None) -> float:
    """The sum over all pairs of (weight - fitted)^2, over the sum of fitted, from linked pairs.

    The sum of ``weight * (weight - fitted)`` has the same expectation, and unlinked pairs add
    nothing to it. Between two hubs a model expects far more than any pair has, which is no noise,
    so a mean counts only up to the greatest weight. `null` is fitted with one community.
    """
    if not len(weights):
        return 1.0
    residual = float(weights @ (weights - np.minimum(fitted, weights.max())) / weights.sum())
    if null is not None:
        ceiling = dispersion(weights, null)
        residual = min(max(residual, FLOOR * ceiling), ceiling)
    return float(np.float32(max(residual, LEAST)))


def network_dispersion(
    network: Network, labels: NDArray[np.integer] | None = None, rates: Values | None = None
) -> float:
    """The dispersion given one community, or given `labels` and their `rates`.

    Those are a matrix, or else the rates inside followed by the one between. The two directions of
    a pair count as one weight, so that returned ties do not count twice.
    """
    edges = evenly(len(network.weights), SAMPLE // (1 + network.n_factors // 50))
    source = np.arange(len(network.strength)).repeat(np.diff(edges.searchsorted(network.indptr)))
    target, weights = network.neighbours[edges], network.weights[edges].astype(np.float64)
    exposure = _pair_exposure(network, source, target)
    null = exposure * network.strength.sum() / (network.pairs or 1)
    if labels is None or rates is None or not len(edges):
        return dispersion(weights, null)
    fitted = exposure * _rate(rates, labels.take(source), labels.take(target))
    found = dispersion(weights, fitted, null)
    if rates.ndim == 2:
        # Dense pairs of blocks scatter less than thin ones. A matrix has a rate for each thin one
        # too, and would find communities in their noise if it went by the average.
        thin = fitted < null
        found = max(found, dispersion(weights[thin], fitted[thin]) * (thin.sum() > 20))
        if network.directed:
            # It also sees which way a pair's weight runs, which the pair's sum hides.
            lopsided = np.square(weights - 2 * network.incoming[edges]).sum() / weights.sum()
            found = max(found, (found + lopsided) / 2)
    return float(np.float32(found))


def bulk_width(network: Network, labels: NDArray[np.integer], rates: Values) -> float:
    """How much further the residuals' spectrum reaches than it would if they were independent.

    Correlations and other similarities close triangles by construction. Their bulk follows
    Marchenko and Pastur's law, which ends at (2 + skewness) deviations where Wigner's ends at 2.
    """
    n = len(labels)
    nodes = evenly(n, BULK_NODES)
    links = as_matrix(network.weights, network.neighbours, network.indptr, n)[nodes][:, nodes]
    factors = network.exposure_matrix()[nodes]
    exposure = (factors @ factors[:, np.arange(network.n_factors) ^ network.directed].T).toarray()
    residual = links.toarray() - exposure * _rate(rates, labels[nodes, None], labels[nodes])
    np.fill_diagonal(residual, 0)
    square = residual @ residual
    skewness = np.sqrt(n) * (square * residual).sum() / max(square.trace(), 1e-30) ** 1.5
    # The fit has taken up the widest directions, and with them about half of the skewness.
    return 1 + max(float(skewness), 0)


def _rate(rates: Values, a: NDArray[np.integer], b: NDArray[np.integer]) -> Values:
    if rates.ndim == 2:
        return (rates[a, b] + rates[b, a]) / 2
    return np.where(a == b, rates.take(a), rates[-1])


def _pair_exposure(network: Network, source: NDArray, target: NDArray) -> Values:
    n, width = len(network.strength), network.n_factors
    partner = np.arange(width) ^ network.directed
    if len(network.exposure) == n * width:
        factors = network.exposure.reshape(n, width)
        return np.einsum("ij,ij->i", factors.take(source, 0), factors[:, partner].take(target, 0))
    matrix = network.exposure_matrix()
    return matrix[source].multiply(matrix[:, partner][target]).sum(axis=1)
