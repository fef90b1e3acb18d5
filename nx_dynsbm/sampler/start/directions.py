"""Cluster the rows of an embedding by their direction."""

import numpy as np
from numpy.typing import NDArray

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
    chosen, closeness = [], np.where(sample.any(axis=1), np.float32(-2), np.float32(2))
    for _ in range(count):
        chosen.append(closeness.argmin())
        np.maximum(closeness, sample @ sample[chosen[-1]], out=closeness)
    return sample[chosen]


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
    while len(counts) > k:
        means = sums / counts[:, None]
        products = means @ means.T
        lengths = products.diagonal()
        loss = (lengths[:, None] + lengths - 2 * products) / (1 / counts[:, None] + 1 / counts)
        np.fill_diagonal(loss, np.inf)
        a, b = divmod(int(loss.argmin()), len(counts))
        sums[a] += sums[b]
        counts[a] += counts[b]
        others = np.arange(len(counts)) != b
        sums, counts = sums[others], counts[others]
    return sums
