"""Cluster the rows of an embedding by their direction."""

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel

Points = NDArray[np.float32]

POINTS_PER_CLUSTER = 150
"""The centres are fitted on a sample of this many points for each."""


def cluster_directions(points: Points, k: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Spherical k-means with twice `k` centres, which Ward's rule then joins into `k`.

    With exactly k centres, two often end in one cluster while another centre holds two clusters.
    """
    sample = points[rng.permutation(len(points))[: POINTS_PER_CLUSTER * k]]
    # A slight, random shear settles the ties that rounding would settle the same way each time.
    width = points.shape[1]
    sample = _unit(sample + sample @ rng.normal(0, 0.03 / width**0.5, (width, width)).astype("f4"))
    sums, counts = _refine(sample, _spread_centres(sample, min(2 * k, len(sample))), 4)
    sums, _ = _refine(sample, _unit(_join(sums, counts, k)), 4)
    centres = _unit(sums).T
    parts = np.array_split(points, 1 + len(points) * k // 1_000_000)
    return np.concatenate([(part @ centres).argmax(axis=1) for part in parts])


def _unit(points: Points) -> Points:
    return points / np.sqrt(np.einsum("ij,ij->i", points, points) + np.float32(1e-30))[:, None]


def _spread_centres(sample: Points, count: int) -> Points:
    """Pick points one at a time, each the farthest from those before it."""
    sample = sample[: 20 * count]
    chosen = np.empty(count, np.int64)
    closeness = np.where(sample.any(axis=1), np.float32(-2), np.float32(2))
    _pick_farthest(np.ascontiguousarray(sample), closeness, chosen)
    return sample[chosen]


@kernel
def _pick_farthest(sample: Points, closeness: Points, chosen: NDArray[np.int64]) -> None:
    for turn in range(len(chosen)):
        farthest = 0
        for i in range(len(sample)):
            if closeness[i] < closeness[farthest]:
                farthest = i
        chosen[turn] = farthest
        for i in range(len(sample)):
            product = np.float32(0)
            for axis in range(sample.shape[1]):
                product += sample[i, axis] * sample[farthest, axis]
            closeness[i] = max(closeness[i], product)


def _refine(sample: Points, centres: Points, rounds: int) -> tuple[Points, Points]:
    """Lloyd's rounds. Return the sum and the number of each non-empty cluster's points."""
    for _ in range(rounds):
        members = np.zeros((len(centres), len(sample)), np.float32)
        members[(sample @ centres.T).argmax(axis=1), np.arange(len(sample))] = 1
        sums, counts = members @ sample, members.sum(axis=1)
        centres = _unit(sums)
    return sums[counts > 0], counts[counts > 0]


def _join(sums: Points, counts: Points, k: int) -> Points:
    """Join the pair of clusters that adds least to the squared error, until `k` are left."""
    _ward(sums, counts, (sums @ sums.T).astype(np.float64), len(counts) - k)
    return sums[counts > 0]


@kernel
def _ward(sums: Points, counts: Points, products: NDArray[np.float64], joins: int) -> None:
    """`products` holds those of the sums. A cluster that is absorbed gets a count of 0."""
    for _ in range(joins):
        least, kept, absorbed = np.inf, 0, 0
        for a in range(len(counts)):
            for b in range(a if counts[a] else 0):
                m, n = counts[a], counts[b]
                loss = (products[a, a] * n / m + products[b, b] * m / n - 2 * products[a, b]) / (
                    m + n
                )
                if n and loss < least:
                    least, kept, absorbed = loss, b, a
        for axis in range(sums.shape[1]):
            sums[kept, axis] += sums[absorbed, axis]
        for c in range(len(counts)):
            products[kept, c] += products[absorbed, c]
        for c in range(len(counts)):
            products[c, kept] += products[c, absorbed]
        counts[kept], counts[absorbed] = counts[kept] + counts[absorbed], 0
