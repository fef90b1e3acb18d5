"""Turn raw weights into the counts and exposures of the Poisson models."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..layers import LayerStack
from .network import Network, build_network, pooled_exposure

MAX_VARIATION = 0.75
"""Weights are damped until their coefficient of variation is at most this."""

OUTLIER_FACTOR = 3.0
"""Weights are capped at this multiple of their 99th percentile."""

HUB = 4.0
"""Two nodes as strong as a hub would be expected to share over this many times the mean weight."""

BIAS = (0.2, 0.4)
"""A hub counts less if the neighbours it shares with other hubs depart from chance by at most the
first of these fractions, and counts in full from the second on."""

RANGE = 1e12
"""Weights are kept within this ratio, so that none is zero or infinite in single precision."""


def strength_network(
    stack: LayerStack, turnover: bool, power: float | None, variation: float
) -> Network:
    """Damped summed weights, exposed in proportion to the product of the two strengths."""
    raw = stack.summed()
    links = sparse.csr_array(
        (damp(raw.data, power, variation), raw.indices, raw.indptr), shape=raw.shape
    )
    if raw.nnz:
        _lighten_hubs(links, stack.directed)
    if turnover and raw.nnz:
        exposure = _snapshot_exposure(stack, raw, links)
    else:
        sides = [links.sum(axis=axis) for axis in (1, 0)[: 1 + stack.directed]]
        exposure = pooled_exposure(np.column_stack(sides) / np.sqrt(sides[0].sum() or 1))
    return build_network(links, exposure, stack.directed)


def damp(
    weights: NDArray[np.float64], power: float | None, variation: float = MAX_VARIATION
) -> NDArray[np.float64]:
    """Divide positive weights by their median and shorten their tail.

    The result is rounded to single precision, so that it depends neither on the unit of the
    weights nor on the order in which they were summed.
    """
    if not len(weights):
        return weights
    ordered = np.sort(weights)
    last = len(ordered) - 1
    median = (ordered[last // 2] + ordered[(last + 1) // 2]) / 2
    if power is None:
        # An undirected weight is listed twice, so the top two never set the cap.
        cap = OUTLIER_FACTOR * ordered[max(min(int(0.99 * last), last - 2), (last + 1) // 2)]
        if cap < ordered[-1] or ordered[0] < cap / RANGE:
            weights, ordered = (each.clip(cap / RANGE, cap) for each in (weights, ordered))
            median = max(median, cap / RANGE)
        power = damping_power(ordered, variation)
    return _rounded(weights / median if power == 1 else (weights / median) ** power)


def damping_power(ordered: NDArray[np.floating], variation: float) -> float:
    """The largest power up to 1, to 1/256, that keeps sorted weights within `variation`."""
    weights = (ordered[:: 1 + len(ordered) // 20_000] / ordered[-1]).astype(np.float32)

    def mild(power: float) -> bool:
        damped = weights**power
        return bool(damped.std() <= variation * damped.mean())

    if mild(1.0):
        return 1.0
    power = 0.0
    for bit in range(1, 9):
        if mild(power + 2.0**-bit):
            power += 2.0**-bit
    return power


def _lighten_hubs(links: sparse.csr_array, directed: bool) -> None:
    """Scale down, in place, the links of hubs that favour nobody. Keep the total weight.

    Between two hubs the model expects far more weight than any pair has. That misfit would drive
    them apart and drag communities along. Hubs that share more or fewer neighbours than chance
    would give mark communities, so they are left alone.
    """
    strength = links.sum(axis=1) + links.sum(axis=0) if directed else links.sum(axis=1)
    total = links.data.sum()
    excess = strength**2 / (HUB * strength.sum() * total / links.nnz)
    hubs = np.flatnonzero(excess > 1)
    if len(hubs) < 2:
        return
    spokes = (links + links.T if directed else links)[hubs]
    by_chance = np.outer(strength[hubs], strength[hubs]) / np.count_nonzero(strength)
    np.fill_diagonal(by_chance, 0)
    surprise = np.abs((spokes @ spokes.T).toarray() - by_chance)
    bias = surprise.sum(axis=1, where=by_chance > 0) / by_chance.sum(axis=1)
    scale = np.ones(len(strength))
    scale[hubs] = excess[hubs] ** -np.interp(bias, BIAS, (1, 0))
    lighter = links.data * scale[links.indices] * scale.repeat(np.diff(links.indptr))
    links.data = _rounded(lighter * (total / lighter.sum()))


def _rounded(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return weights.clip(1 / RANGE, RANGE, out=weights).astype(np.float32).astype(np.float64)


def _snapshot_exposure(
    stack: LayerStack, raw: sparse.csr_array, links: sparse.csr_array
) -> sparse.csr_array:
    """Each snapshot's strengths, with every edge damped as much as its pair's sum was."""
    layer, source, target, weight = stack.edges()
    weight = links[source, target] / raw[source, target] * (1 if weight is None else weight)
    sides = 1 + stack.directed
    volume = np.bincount(layer, weight) * (2 / sides)
    share = np.tile(weight / np.sqrt(volume[layer]), 2)
    ends = np.r_[source, target], np.r_[sides * layer, sides * layer + stack.directed]
    return sparse.csr_array((share, ends), shape=(len(stack.nodes), sides * len(stack)))
