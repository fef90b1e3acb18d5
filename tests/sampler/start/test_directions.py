"""Clustering the rows of an embedding."""

import numpy as np
import pytest
from scipy.cluster import hierarchy

from nx_dynsbm.metrics import adjusted_rand_index
from nx_dynsbm.sampler.start.directions import _join, cluster_directions


@pytest.mark.parametrize("seed", range(5))
def test_clusters_are_joined_by_wards_rule(seed):
    points = np.random.default_rng(seed).normal(size=(30, 4)).astype(np.float32)
    labels = hierarchy.fcluster(hierarchy.ward(points), 7, "maxclust")
    expected = np.array([points[labels == label].sum(axis=0) for label in range(1, 8)])
    found = _join(points.copy(), np.ones(30, np.float32), 7)
    assert np.sort(found, axis=0) == pytest.approx(np.sort(expected, axis=0), abs=1e-4)


@pytest.mark.parametrize("k", [2, 9, 40])
def test_each_direction_is_a_cluster_whatever_its_size(k):
    rng = np.random.default_rng(k)
    truth = np.arange(k).repeat(rng.integers(10, 60, k))
    points = np.eye(k)[truth] + rng.normal(0, 0.03, (len(truth), k))
    points *= rng.uniform(0.1, 3, (len(truth), 1))
    found = cluster_directions(points.astype(np.float32), k, rng)
    assert adjusted_rand_index(dict(enumerate(found)), dict(enumerate(truth))) == 1
