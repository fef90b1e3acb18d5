"""Networks with geometry, strays or groups of groups, as sparse matrices or graphs."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from nx_dynsbm.metrics import adjusted_rand_index


def ari(communities, truth):
    """Against labels for the nodes 0, 1, 2 and so on. Later nodes are not scored."""
    return adjusted_rand_index([communities.membership[v] for v in range(len(truth))], truth)


def symmetric(rows, columns, n):
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (n, n))
    return (matrix + matrix.T) > 0


def nearest_neighbours(points, k):
    _, near = KDTree(points).query(points, k + 1)
    return symmetric(np.arange(len(points)).repeat(k), near[:, 1:].ravel(), len(points))


def clouds(sizes, dimensions, seed=0, apart=6.5):
    """Normal clouds in a row, and the cloud of each point."""
    truth = np.arange(len(sizes)).repeat(sizes)
    points = np.random.default_rng(seed).normal(size=(len(truth), dimensions))
    points[:, 0] += apart * truth
    return points, truth


def moons(n, seed=0):
    rng, truth = np.random.default_rng(seed), np.arange(n) % 2
    angle, sign = rng.uniform(0, np.pi, n), 1 - 2 * truth
    points = np.c_[truth + sign * np.cos(angle), truth / 2 + sign * np.sin(angle)]
    return points + 0.07 * rng.normal(size=(n, 2)), truth


def block_matrix(chances, size, seed=0):
    """A draw of the block model with groups of one size, and the group of each node."""
    truth = np.arange(len(chances)).repeat(size)
    linked = np.random.default_rng(seed).random((len(truth),) * 2) < chances[np.ix_(truth, truth)]
    return symmetric(*np.triu(linked, 1).nonzero(), len(truth)), truth


def planted(groups, size, inside, between, seed=0):
    matrix, truth = block_matrix(between + (inside - between) * np.eye(groups), size, seed)
    return nx.from_scipy_sparse_array(matrix.astype(int)), truth


def groups_of_groups(outer, inner, size, chances, seed=0):
    """Chances within a group, within a group of groups and beyond. Also both kinds of label."""
    group = np.arange(outer * inner)
    distance = 2 - (group[:, None] // inner == group // inner) - np.eye(len(group), dtype=int)
    matrix, fine = block_matrix(np.array(chances)[distance], size, seed)
    return matrix, fine, fine // inner


def assert_consistent(communities):
    """Every view of a posterior must agree with its draws."""
    posterior, count = communities.posterior, len(communities)
    labels = np.array(list(communities.membership.values()))
    confidence = np.array(list(communities.confidence.values()))
    draws = posterior.draws.reshape(-1, len(labels))
    # A node that floats has draws of its own, which agree only within their sampling error.
    error = 0.15 if communities.settings["K"] else 1e-9
    shares = ((draws == labels) + (draws >= count) / max(len(posterior.sampled), 1)).mean(axis=0)
    np.testing.assert_allclose(confidence, shares, atol=error)

    some = np.arange(0, len(labels), 1 + len(labels) // 60)
    matrix = posterior.coassignment_matrix(map(posterior.nodes.__getitem__, some))
    together = (draws[:, some, None] == draws[:, None, some]).mean(axis=0)
    np.testing.assert_allclose(matrix, together, atol=error)
    first, last = posterior.nodes[some[0]], posterior.nodes[some[-1]]
    assert posterior.coassignment(first, last) == matrix[0, -1]

    covered = np.flatnonzero(np.isin(labels, posterior.sampled))
    column = np.searchsorted(posterior.sampled, labels[covered])
    np.testing.assert_allclose(
        posterior.membership_probabilities[covered, column], confidence[covered]
    )
    assert posterior.connectivity.shape == (len(posterior.sampled),) * 2
    assert np.isfinite(posterior.connectivity).all()
    assert len(posterior.proportions) == len(posterior.sampled)
