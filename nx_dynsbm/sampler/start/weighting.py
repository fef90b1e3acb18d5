"""Decide how much of the weights' variation to keep.

Under a Poisson likelihood one heavy link counts as several. Where weights are mostly noise, as the
lifetimes of lasting ties are, clusters of heavy links then pass for communities and drown the real
ones. So uneven weights are kept only where they leave the communities' eigenvalues standing well
above the noise.
"""

import numpy as np

from ...models.network import Network, row_sums
from ...models.strengths import MAX_VARIATION, damping_power
from .spectrum import Map, leading_spectrum

VARIATIONS = (MAX_VARIATION, 0.3, 0.1)
"""The coefficients of variation to choose from."""

IN_DOUBT = 0.2
"""The one to keep when no eigenvalue stands out at any of them."""


def tolerated_variation(network: Network, signed: bool, parallel_map: Map) -> float:
    """The coefficient of variation to damp this network's weights to."""
    weights = network.weights
    if not len(weights) or weights.std() <= IN_DOUBT * weights.mean():
        return MAX_VARIATION
    # Counts of links in independent snapshots scatter no more than the model expects.
    squares, volume = np.square(weights).sum(dtype=np.float64), network.strength.sum()
    residual = squares - ((network.strength**2).sum() / volume) ** 2
    if 0.1 * squares < residual <= 1.1 * weights.min() * volume:
        return MAX_VARIATION
    signal: dict[float, float] = {}
    ordered = np.sort(weights)
    powers = [1.0, *(damping_power(ordered, variation) for variation in VARIATIONS[1:])]
    for power in dict.fromkeys(powers):
        lighter = weights ** np.float32(power)
        trial = network._replace(weights=lighter, strength=row_sums(network.indptr, lighter))
        # The largest eigenvalue only reflects the strengths.
        values = np.sort(leading_spectrum(trial, 16, signed, parallel_map).values)[:-1]
        signal[power] = float(np.maximum((np.abs(values) if signed else values) - 1, 0).sum())
    needed = max(max(signal.values()) / 1.5, 0.1)
    enough = (v for v, power in zip(VARIATIONS, powers, strict=True) if signal[power] >= needed)
    return next(enough, IN_DOUBT)
