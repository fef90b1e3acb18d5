"""How much more, or less, the weights scatter than Poisson counts would."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .network import Network, as_matrix

FLOOR = 0.1
"""Perfect cliques leave no residual, so the dispersion is at least this share of what it is with
no communities at all."""

LEAST = 1e-3
"""The floor for a network that strengths alone explain, such as a complete graph."""

THIN_PAIRS = 20
SAMPLE = 100_000
"""Sums over the edges of a larger network come from about this many, evenly spaced."""


def temper(network: Network, dispersion: float) -> Network:
    """The network whose log-likelihood is this one's divided by `dispersion`."""
    return network._replace(
        weights=network.weights / np.float32(dispersion),
        incoming=network.incoming / np.float32(dispersion),
        exposure=network.exposure / np.sqrt(dispersion),
        strength=network.strength / dispersion,
        self_exposure=network.self_exposure / dispersion,
    )


def estimate_dispersion(
    network: Network, partitions: Iterable[NDArray[np.integer]], full: bool
) -> float:
    """The sum over pairs of (weight - fitted)^2, over the sum of fitted, for the best partition.

    The two directions of a pair count as one weight, so that returned ties do not count twice.
    """
    if not len(network.weights):
        return 1.0
    residuals = _Residuals(network, full)
    null = residuals.fit(np.zeros(len(network.strength), np.int64))
    # A partition counts only if it explains more than it takes to write down. Otherwise a fit to
    # noise would lower the dispersion, and so make that same noise look like structure.
    fits = [null, *(residuals.fit(labels.astype(np.int64)) for labels in partitions)]
    scale = max(null.dispersion, LEAST)
    best = max(fits, key=lambda fit: fit.gain / scale - fit.description)
    return floored(network, full, best.dispersion, null.dispersion)


def thin_dispersion(
    weights: NDArray[np.float64], fitted: NDArray[Any], expected: NDArray[Any]
) -> float:
    """The dispersion of those linked pairs whose rate is below 1, or 0 if there are few.

    Dense cells scatter less than thin ones. A full model has a rate for each thin cell too, and
    would find communities in their noise if it went by the average.
    """
    thin = fitted < expected
    if thin.sum() < THIN_PAIRS:
        return 0.0
    return float((weights * (weights - fitted))[thin].sum() / weights[thin].sum())


def floored(network: Network, full: bool, dispersion: float, null: float) -> float:
    """A fit's dispersion, raised to the least that is safe. `null` is that of one community."""
    if full and network.directed:
        # A full model also sees which way a pair's weight runs, which the pair's sum hides.
        lopsided = np.square(network.weights - 2 * network.incoming).sum(dtype=np.float64)
        dispersion = max(dispersion, (dispersion + lopsided / network.strength.sum()) / 2)
    return float(np.float32(max(dispersion, FLOOR * null, LEAST)))


class _Fit(NamedTuple):
    dispersion: float
    gain: float
    """The log-likelihood, up to a constant."""
    description: float
    """The nats that the labels and the rates take."""


class _Residuals:
    """Sums over all pairs of nodes, at the cost of a sum over the edges."""

    def __init__(self, network: Network, full: bool) -> None:
        self.network, self.full = network, full
        n, width = len(network.strength), network.n_channels
        per_node = len(network.exposure) // n
        edges = np.arange(0, len(network.weights), 1 + len(network.weights) // SAMPLE)
        edges = edges[:: 1 + len(edges) * per_node // (100 * SAMPLE)]
        self.source = np.searchsorted(network.indptr, edges.astype(np.uint32), "right") - 1
        self.target = network.neighbours[edges]
        self.weights = network.weights[edges].astype(np.float64)
        self.scale = network.strength.sum() / self.weights.sum()
        self.owner = np.repeat(np.arange(n), np.diff(network.channel_start))
        self.partner = np.arange(width) ^ network.directed
        self.pooled = width <= 2 and len(network.exposure) == n * width
        if self.pooled:
            by_node = network.exposure.reshape(n, width)
            meetings = by_node[self.source] * by_node[:, self.partner][self.target]
        else:
            matrix = as_matrix(network.exposure, network.channels, network.channel_start, width)
            meetings = matrix[self.source].multiply(matrix[:, self.partner][self.target])
        self.exposure = meetings.sum(axis=1)

    def fit(self, labels: NDArray[np.int64]) -> _Fit:
        network, k, width = self.network, int(labels.max()) + 1, self.network.n_channels
        totals = np.bincount(
            labels[self.owner] * width + network.channels, network.exposure, k * width
        ).reshape(k, width)
        itself = np.bincount(labels, network.self_exposure)
        pairs = self._by_cell(totals, self.partner, itself)
        one, other = labels[self.source], labels[self.target]
        cell = one * k + other if self.full else np.where(one == other, one, k)
        rates = self.scale * np.bincount(cell, self.weights, len(pairs)) / np.maximum(pairs, 1e-9)
        cross = self.scale * (self.weights * self.exposure * rates[cell]).sum()
        # Under turnover the squares have no cheap sum. The model expects them to equal `cross`.
        squares = cross
        if self.pooled:
            columns = network.exposure.reshape(-1, width).T
            grams = np.column_stack([np.bincount(labels, x * y) for x in columns for y in columns])
            itself = np.bincount(labels, network.self_exposure**2)
            partner = (self.partner[:, None] * width + self.partner).ravel()
            squares = (rates**2 * self._by_cell(grams, partner, itself)).sum()
        # Between two hubs the model expects far more weight than any pair has. Squared, that would
        # pass for noise in every link, so no fit counts as worse than predicting zero.
        residual = self.scale * (self.weights**2).sum() + min(squares - 2 * cross, 0)
        gain = self.scale * (self.weights * np.log(rates[cell])).sum() / 2
        sizes = np.bincount(labels)[labels]
        description = np.log(len(labels) / sizes).sum() + 2 * np.count_nonzero(rates)
        dispersion = residual / network.strength.sum()
        if self.full and k > 1:
            fitted = self.exposure * rates[cell]
            dispersion = max(dispersion, thin_dispersion(self.weights, fitted, self.exposure))
        return _Fit(dispersion, gain, description)

    def _by_cell(
        self, totals: NDArray[Any], partner: NDArray[np.int64], itself: NDArray[Any]
    ) -> NDArray[np.float64]:
        """Sum a product over each cell's ordered pairs, from its factors' totals by block."""
        if self.full:
            return (totals @ totals[:, partner].T - np.diag(itself)).ravel()
        inside, overall = (totals * totals[:, partner]).sum(axis=1), totals.sum(axis=0)
        return np.append(inside - itself, (overall * overall[partner]).sum() - inside.sum())
