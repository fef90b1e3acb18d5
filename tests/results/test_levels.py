"""`levels` and `coarsen`."""

import copy
import pickle
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from fit_helpers import MODELS
from level_helpers import ari, assert_consistent, block_matrix, groups_of_groups, planted

from nx_dynsbm import dynamic_sbm_communities as fit
from nx_dynsbm.metrics import classification_error

pytestmark = pytest.mark.usefixtures("_may_warn")


def assert_nested(communities):
    levels = communities.levels
    assert 1 <= len(levels) <= 12
    assert any(level is communities for level in levels)
    for fine, coarse in pairwise(levels):
        assert len(fine) > len(coarse)
        assert all(len({coarse.membership[v] for v in part}) == 1 for part in fine)
    assert all(len(set(level.ids)) == len(level) for level in levels)


@pytest.fixture(scope="module")
def hierarchy():
    """The fit is at the middle level, beside a lone node and a stray pair."""
    matrix, fine, coarse = groups_of_groups(4, 3, 25, [0.6, 0.2, 0.004])
    G = nx.from_scipy_sparse_array(matrix.astype(int))
    G.add_node(300)
    G.add_edge(301, 302)
    return G, fine, coarse


@pytest.mark.parametrize(
    ("outer", "inner", "size", "chances", "seed"),
    [
        (4, 4, 40, [0.4, 0.12, 0.002], 0),
        (3, 2, 60, [0.3, 0.1, 0.005], 1),
        (6, 3, 25, [0.7, 0.06, 0.002], 2),
        (2, 5, 30, [0.6, 0.15, 0.01], 3),
    ],
)
def test_groups_of_groups(outer, inner, size, chances, seed):
    matrix, *truths = groups_of_groups(outer, inner, size, chances, seed)
    found = fit(matrix, seed=seed)
    assert_nested(found)
    assert all(max(ari(level, truth) for level in found.levels) > 0.9 for truth in truths)


@pytest.mark.parametrize(("size", "seed"), [(50, 0), (50, 2), (90, 4)])
def test_layers_that_split_differently(size, seed):
    layers = [
        block_matrix(np.where(np.equal.outer(sides, sides), 0.2, 0.02), size, seed + layer)[0]
        for layer, sides in enumerate([[0, 0, 1, 1], [0, 1, 0, 1]])
    ]
    truth = np.arange(4).repeat(size)
    assert max(ari(level, truth) for level in fit(layers, seed=seed).levels) > 0.9


@pytest.mark.parametrize("K", [None, 3])
def test_confidence_is_calibrated_at_both_levels(K):
    """With K = 3 the finer level comes of further fits. Both levels are uncertain."""
    gaps, accuracies = [], []
    for seed in range(3):
        matrix, *truths = groups_of_groups(3, 2, 200, [0.04, 0.011, 0.006], seed)
        levels = fit(matrix, K, seed=seed).levels
        for truth in truths:
            level = max(levels, key=lambda level: ari(level, truth))
            accuracies.append(1 - classification_error(list(level.membership.values()), truth))
            gaps.append(np.mean(list(level.confidence.values())) - accuracies[-1])
    assert max(accuracies) < 0.995
    assert abs(np.reshape(gaps, (-1, 2)).mean(axis=0)).max() < 0.03


@pytest.mark.parametrize(("model", "K"), [*((model, 4) for model in MODELS), ("assortative", None)])
def test_each_level_is_a_full_result(hierarchy, model, K):
    found = fit(hierarchy[0], K, model=model, seed=1)
    assert_nested(found)
    assert max(ari(level, hierarchy[1]) for level in found.levels) > 0.9
    for level in found.levels[0], found.levels[-1]:
        assert_consistent(level)
        assert level.levels == found.levels
        assert level.graph.graph["n_communities"] == len(level)
        pair = min(level[0]), max(level[0] & set(range(300))), min(level[1])
        inside, across = level.posterior.edge_probability([pair[:2], pair[::2]])
        assert inside > across > 0


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("model", ["bernoulli", "degree_corrected", "assortative"])
def test_a_coarser_level_has_its_own_rates(model, directed):
    group = np.arange(4)
    chances = np.where(group[:, None] // 2 == group // 2, 0.1, 0.02) + 0.4 * np.eye(4)
    G = nx.stochastic_block_model([40] * 4, chances, seed=1, directed=directed)
    rates = fit([G, G], model=model, seed=1).coarsen(2).posterior.connectivity
    expected = np.array([[0.3, 0.02], [0.02, 0.3]]) / (1 if model == "bernoulli" else 0.16)
    np.testing.assert_allclose(rates, expected, rtol=0.25)


def test_coarsen_cuts_the_tree_of_the_levels(hierarchy):
    found = fit(hierarchy[0], 4, seed=1)
    finest = found.levels[0]
    assert [finest.coarsen(len(level)) for level in found.levels] == found.levels
    for K in range(1, len(finest) + 1):
        cut = finest.coarsen(K)
        assert len(cut) == K
        assert_nested(cut)


def test_components_are_joined_last_and_smallest_first(hierarchy):
    found = fit(hierarchy[0], seed=1)
    assert found.coarsen(3) == [set(range(300)), {301, 302}, {300}]
    assert found.coarsen(2) == [set(range(300)), {300, 301, 302}]
    assert ari(found.coarsen(6), hierarchy[2]) == 1
    for K in 1, 2:
        assert_consistent(found.coarsen(K))


def test_small_communities_join_their_nearest_linked_neighbour():
    G = nx.disjoint_union_all(map(nx.complete_graph, [20, 20, 8, 7]))
    G.add_edges_from([(0, 20), (40, 1), (41, 21), (42, 22)])
    found = fit(G, seed=1).coarsen(min_size=10)
    assert found == [set(range(20, 48)), set(range(20)), set(range(48, 55))]
    assert_nested(found)


def test_fixed_labels_stay_apart_as_long_as_they_can():
    matrix, *_ = groups_of_groups(2, 2, 30, [0.7, 0.1, 0.01])
    found = fit(matrix, fixed={0: "a", 30: "b"}, seed=1)
    for level in found.levels:
        assert (level.community_id[0], level.community_id[30]) == ("a", "b")
        assert level.posterior.coassignment(0, 30) == 0
    assert len(found.coarsen(1)) == 1


def test_a_finer_level_keeps_equal_labels_together():
    matrix, *_ = groups_of_groups(2, 2, 30, [0.7, 0.1, 0.01])
    finest = fit(matrix, 2, fixed={0: "a", 30: "a"}, seed=1).levels[0]
    assert len(finest) > 2
    assert finest.community_id[0] == finest.community_id[30] == "a"


def test_groups_without_parts_are_the_finest_level():
    found = fit(planted(5, 80, 0.2, 0.01)[0], seed=1)
    assert found.levels[0] is found


@pytest.mark.parametrize("K", [None, 1])
@pytest.mark.parametrize(
    "G", [nx.empty_graph(0), nx.empty_graph(7), nx.path_graph(2), nx.caveman_graph(30, 3)], ids=str
)
def test_next_to_nothing(G, K):
    found = fit(G, K, seed=1)
    assert_nested(found)
    assert sum(map(len, found.coarsen(min_size=2))) == len(G)
    assert len(found.to_pandas("communities")) == len(found)
    if G:
        assert found.coarsen(1).confidence == dict.fromkeys(G, 1)


def test_levels_survive_copying(hierarchy):
    level = fit(hierarchy[0], 4, seed=1).levels[0]
    for clone in pickle.loads(pickle.dumps(level)), copy.deepcopy(level):
        assert (clone.levels, clone.confidence) == (level.levels, level.confidence)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, TypeError, "K or min_size"),
        ({"K": 0}, ValueError, "at least 1"),
        ({"K": 1.5}, TypeError, "integer"),
        ({"K": 3}, ValueError, "only 2 communities"),
        ({"min_size": 0}, ValueError, "min_size"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        fit(nx.barbell_graph(8, 0), seed=1).coarsen(**options)


def test_the_table_of_communities(hierarchy):
    G = hierarchy[0]
    found = fit(G, seed=1)
    table, volumes = found.to_pandas("communities"), [nx.volume(G, part) for part in found]
    assert table["size"].tolist() == list(map(len, found))
    assert table["expected_inside"][:-1].tolist() == pytest.approx(
        np.divide(volumes[:-1], 2 * G.size())
    )
    modularity = ((table["inside"] - table["expected_inside"]) * volumes).sum() / (2 * G.size())
    assert modularity == pytest.approx(nx.community.modularity(G, found))
    above = found.levels[found.levels.index(found) + 1]
    assert table["parent"].tolist() == [above.membership[min(part)] for part in found]
    assert found.levels[-1].to_pandas("communities")["parent"].isna().all()


@pytest.mark.parametrize("size", [12, 20])
def test_levels_of_weighted_communities_without_inner_edges(size):
    G = nx.complete_bipartite_graph(size, size)
    nx.set_edge_attributes(G, {edge: 1 + at % 3 for at, edge in enumerate(G.edges)}, "weight")
    found = fit([G, G], model="degree_corrected", seed=0)
    assert all(set().union(*level) == set(G) for level in found.levels)
