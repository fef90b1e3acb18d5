"""The default keeps a continuum whole, and keeps real boundaries."""

import networkx as nx
import numpy as np
import pytest
from level_helpers import (
    ari,
    assert_consistent,
    clouds,
    moons,
    nearest_neighbours,
    planted,
    symmetric,
)
from scipy.spatial import KDTree

from nx_dynsbm import LayerStack
from nx_dynsbm import dynamic_sbm_communities as fit
from nx_dynsbm.layers.components import find_components
from nx_dynsbm.models.choices import Choices
from nx_dynsbm.posterior.levels.closure import closure_inside, common_neighbours
from nx_dynsbm.posterior.levels.links import find_links

pytestmark = pytest.mark.usefixtures("_may_warn")

AS_THEY_ARE = Choices(np.ones(1), np.ones(1), np.zeros(1))


@pytest.mark.parametrize(
    ("sizes", "dimensions", "k", "seed"),
    [
        ([1500, 1500], 5, 15, 0),
        ([200, 200], 3, 10, 1),
        ([400, 400, 400], 2, 12, 2),
        ([900, 300, 100], 4, 10, 3),
        ([300] * 4, 10, 10, 4),
    ],
)
def test_clouds_of_points_come_back_whole(sizes, dimensions, k, seed):
    points, truth = clouds(sizes, dimensions, seed)
    assert ari(fit(nearest_neighbours(points, k), seed=seed), truth) > 0.9


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "shape", [lambda s: moons(1200, s), lambda s: clouds([1000, 200, 100], 3, s)]
)
def test_k_communities_respect_the_same_boundaries(shape, seed):
    points, truth = shape(seed)
    found = fit(nearest_neighbours(points, 10), int(truth.max()) + 1, seed=seed)
    assert len(found) == truth.max() + 1
    assert ari(found, truth) > 0.9


def test_some_level_holds_the_moons():
    points, truth = moons(1000)
    assert ari(fit(nearest_neighbours(points, 10), seed=1).coarsen(2), truth) > 0.95


def test_a_random_geometric_graph_is_one_community():
    assert len(fit(nx.random_geometric_graph(800, 0.1, seed=1), seed=1)[0]) > 0.95 * 800


def test_two_kinds_of_points():
    points, truth = clouds([800, 800], 3)
    _, near = KDTree(points[1::2]).query(points[::2], 12)
    matrix = symmetric(np.arange(0, 1600, 2).repeat(12), 2 * near.ravel() + 1, 1600)
    assert ari(fit(matrix, seed=1), truth) > 0.9


def test_many_clouds_that_touch_stay_apart():
    points, truth = clouds([60] * 25, 3, apart=6)
    assert ari(fit(nearest_neighbours(points, 10), seed=1), truth) > 0.9


@pytest.mark.parametrize(("cliques", "size"), [(30, 6), (12, 10)])
def test_rings_of_cliques_stay_apart(cliques, size):
    assert ari(fit(nx.ring_of_cliques(cliques, size), seed=1), np.arange(cliques).repeat(size)) == 1


def test_dense_groups_beside_a_cloud_stay_apart():
    groups, truth = planted(4, 40, 0.7, 0.04)
    cloud = nx.from_scipy_sparse_array(nearest_neighbours(clouds([800], 3)[0], 10).astype(int))
    G = nx.disjoint_union(groups, cloud)
    G.add_edge(0, 160)
    assert ari(fit(G, seed=1), np.append(truth, [4] * 800)) > 0.98


@pytest.mark.parametrize("K", [None, 3])
def test_fixed_labels_divide_a_cloud(K):
    points, _ = clouds([400, 400], 3)
    top, bottom = points[:400, 1].argmax(), points[:400, 1].argmin()
    fixed = {int(top): "top", int(bottom): "bottom", 400: "other", 401: "other"}
    found = fit(nearest_neighbours(points, 10), K, fixed=fixed, seed=1)
    assert {node: found.community_id[node] for node in fixed} == fixed
    assert found.posterior.coassignment(top, bottom) == 0
    assert found.posterior.coassignment(400, 401) == 1


def test_the_posterior_describes_the_clouds():
    points, _ = clouds([450, 150], 3)
    found = fit(nearest_neighbours(points, 10), seed=1)
    assert_consistent(found)
    posterior = found.posterior
    assert posterior.n_communities[2] > 0.5
    np.testing.assert_allclose(posterior.proportions, [0.75, 0.25], atol=0.02)
    np.testing.assert_allclose(posterior.connectivity, [[4 / 3, 0], [0, 4]], atol=0.2)


@pytest.mark.parametrize("chance", [0.05, 0.3, 1])
@pytest.mark.parametrize("bipartite", [False, True])
def test_random_links_close_as_often_as_expected(chance, bipartite):
    if bipartite:
        G = nx.bipartite.random_graph(150, 200, chance, seed=1)
    else:
        G = nx.gnp_random_graph(300, chance, seed=1)
    stack = LayerStack.from_graphs([G, G])
    labels = np.zeros(len(G), np.int32)
    observed, expected = closure_inside(stack, labels, find_components(stack).sides)
    assert observed == pytest.approx(expected, abs=0.05 * expected[0] + 2 * expected[0] ** 0.5)


def test_triangles_inside_small_communities_are_all_counted():
    G, truth = planted(3, 40, 0.3, 0.1)
    observed, _ = closure_inside(LayerStack.from_graphs(G), truth, None)
    inside = (G.subgraph(np.flatnonzero(truth == group).tolist()) for group in range(3))
    assert observed.tolist() == [sum(nx.triangles(part).values()) for part in inside]
    some, _ = closure_inside(LayerStack.from_graphs(G), truth, None, step=2)
    assert some.tolist() == [observed[0], 0, observed[2]]


def test_common_neighbours():
    G = nx.gnp_random_graph(50, 0.2, seed=1)
    links = find_links(LayerStack.from_graphs(G), AS_THEY_ARE)
    common, _ = common_neighbours(links, links.adjacency(), bipartite=False)
    assert common.tolist() == [len(set(G[u]) & set(G[v])) for u, v in sorted(G.edges)]
