"""The matrices whose eigenvectors show communities. Their entries follow the network's layout."""

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network, row_sums

Block = NDArray[np.float32]

LOUDEST = 3.0
"""A hub's row is scaled down to this multiple of the median row's variance."""


def regularise(network: Network) -> tuple[Block, Block, float]:
    """The degree-regularised adjacency, scaled so that the bulk of its spectrum ends at 2.

    Also return each node's *reaction*, the weight of the walks that leave it and come straight
    back, which averages 1; and the share of the squared entries that is noise, near 1 if sparse.
    """
    strength = network.strength
    scale = (strength + strength.mean()) ** -0.5
    entries, variances = _scaled(network, scale)
    loudest = LOUDEST * np.median(variances[variances > 0])
    if variances.max() > loudest:
        scale *= np.sqrt(loudest / np.maximum(variances, loudest))
        entries, variances = _scaled(network, scale)
    # The strengths alone explain a matrix of rank one, with this eigenvalue.
    explained = ((strength * scale) ** 2).sum() / strength.sum()
    noise = max(1 - explained**2 / variances.sum(), 0.1)
    fourths = row_sums(network.indptr, np.square(np.square(entries)))
    onward = variances - fourths / np.maximum(variances, 1e-300)
    # A forest has no onward walks to speak of.
    branching = max((variances * onward).sum(), 0.25 * (variances**2).sum()) / variances.sum()
    entries *= np.float32((noise * branching) ** -0.5)
    return entries, (onward / branching).astype(np.float32), float(noise)


def bethe(network: Network, entries: Block, noise: float, signed: bool) -> tuple[Block, Block]:
    """The entries of the matrix whose eigenvalues are reported, and its diagonal, negated.

    It is 2 less the Bethe Hessian. No tree has an eigenvalue above 2, however heavy its links are,
    so only cycles count as structure. It has no such bound below, and so is not for `signed`.
    """
    if signed:
        return entries, np.zeros(len(network.strength), np.float32)
    bounded = np.minimum(entries, np.float32(0.8))
    coupling = bounded / (1 - bounded**2)
    return coupling, (noise * row_sums(network.indptr, bounded * coupling) - 1).astype(np.float32)


def _scaled(network: Network, scale: NDArray[np.float64]) -> tuple[Block, NDArray[np.float64]]:
    """The weights times the scales of both ends, and each row's sum of their squares."""
    single = scale.astype(np.float32)
    entries = single.take(network.neighbours.view(np.int32))
    entries *= network.weights
    entries *= single.repeat(np.diff(network.indptr))
    return entries, row_sums(network.indptr, np.square(entries))
