"""Guesses from eigenvectors, which find a few large communities in noise that defeats greedy moves,
and groups whose members do not link to each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network, as_matrix, row_sums
from ..state import Labels, compact
from ..workers import Map
from .directions import cluster_directions
from .spectrum import leading_spectrum

WIDTH, WIDEST = 32, 64
"""The eigenvectors to compute if K is inferred, and the most if it is given. More communities than
that are seldom both faint and detectable."""

FAINT, CLEAR, NEAR = 1.002, 1.01, 1.1
"""An eigenvalue may be a community from `FAINT` times the edge of the noise, and surely is from
`CLEAR`. Beyond `NEAR` the evidence shows it too."""


class Embedding(NamedTuple):
    """The leading eigenvectors, and how many communities they show."""

    vectors: NDArray[np.float32]
    excess: NDArray[np.float64]
    """How far each one's eigenvalue is above the noise."""
    clear: int
    faint: int

    @property
    def crowded(self) -> bool:
        """Whether nearly all eigenvalues stand out, so that there may be many more."""
        return self.faint >= len(self.excess) - 2

    @property
    def shows_any(self) -> bool:
        """Whether any eigenvalue but that of the strengths is beyond the edge of the noise. Below
        that edge, no method finds large communities."""
        return bool((self.excess > self._wander).sum() > 1)

    @property
    def barely_shows(self) -> bool:
        """Whether the strongest community is near the edge, but further than that wanders."""
        return bool(1.4 * self._wander < np.sort(self.excess)[-2] < NEAR - 1)

    @property
    def _wander(self) -> float:
        return len(self.vectors) ** (-2 / 3)

    def shows_just(self, k: int | None) -> bool:
        """Whether `k` communities, or any number, stand clear of the noise and no more do."""
        return (
            self.clear == self.faint == (k or self.clear)
            and self.clear > 1
            and bool(k or not self.crowded)
        )

    def guess(self, count: int, rng: np.random.Generator) -> Labels:
        """Cluster the nodes into `count` sets by as many eigenvectors."""
        # Eigenvalues that nearly tie stand for equally good answers, so each guess draws its own.
        order = np.argsort(-self.excess * rng.normal(1, 0.02, len(self.excess)), kind="stable")
        count = min(count, len(self.vectors))
        return compact(cluster_directions(self.vectors[:, order[:count]], count, rng))


def embed(network: Network, k: int | None, matrix: bool, parallel_map: Map) -> Embedding | None:
    """The embedding that all starts share, or None where it cannot help.

    Only a `matrix` of rates can use negative eigenvalues.
    """
    if network.signed:
        n = len(network.strength)
        links = as_matrix(network.weights, network.neighbours, network.indptr, n)
        links = links - as_matrix(network.foe_weights, network.foes, network.foe_start, n)
        network = network._replace(
            indptr=links.indptr.astype(np.uint32),
            neighbours=links.indices.astype(np.uint32),
            weights=links.data,
            strength=row_sums(links.indptr, np.abs(links.data)),
        )
    if not len(network.weights) or (k is not None and not 1 < k <= 2 * WIDEST):
        return None
    width = WIDTH if k is None else min(WIDEST, k + 3)
    values, vectors = leading_spectrum(network, width, matrix, parallel_map, min(k or width, width))
    excess = (np.abs(values) if matrix else values) - 1
    clear, faint = (int((excess > least - 1).sum()) for least in (CLEAR, FAINT))
    return Embedding(vectors, excess, clear, faint)
