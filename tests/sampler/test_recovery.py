"""The defaults find the groups that are there, and no others."""

import random
from statistics import fmean

import networkx as nx
import numpy as np
import pytest
from fit_helpers import MODELS, assert_finds, clear_groups, may_warn
from scipy import sparse

from benchmarks import networks, workloads
from nx_dynsbm import LayerStack, dynamic_sbm_communities, generators
from nx_dynsbm.metrics import adjusted_rand_index, classification_error

needs_data = pytest.mark.skipif(not networks.available(), reason="needs the public networks")


def fit(graphs, K=None, seed=1, **options):
    return dynamic_sbm_communities(graphs, K, seed=seed, **options)


def noisy(G, seed):
    rng = random.Random(seed)
    nx.set_edge_attributes(G, {edge: rng.lognormvariate(0, 1.5) for edge in G.edges}, "weight")
    return G


def signed_at_random(G, seed):
    rng = random.Random(seed)
    nx.set_edge_attributes(G, {edge: rng.choice([-1, 1]) for edge in G.edges}, "weight")
    return G


NULL = {
    "random": lambda seed: nx.gnm_random_graph(200, 1000, seed),
    "sparse": lambda seed: nx.gnm_random_graph(500, 1000, seed),
    "dense": lambda seed: nx.gnm_random_graph(420, 4200, seed),
    "directed": lambda seed: nx.gnm_random_graph(200, 1000, seed, directed=True),
    "ten times": lambda seed: [nx.gnm_random_graph(200, 1000, seed)] * 10,
    "complete": lambda seed: nx.complete_graph(20 + 20 * seed),
    "star": lambda seed: nx.star_graph(10 + 20 * seed),
    "bipartite": lambda seed: nx.bipartite.random_graph(40, 40, 0.2, seed),
    "lopsided bipartite": lambda seed: nx.bipartite.gnmk_random_graph(
        30, 100 << seed, 800 << seed, seed
    ),
    "random signs": lambda seed: signed_at_random(
        nx.gnm_random_graph(80 << seed, 700 << seed, seed), seed
    ),
    "noisy weights": lambda seed: noisy(nx.gnm_random_graph(200, 1000, seed), seed),
    "complete, noisy weights": lambda seed: noisy(nx.complete_graph(50), seed),
    "lasting ties": lambda seed: generators.planted_partition_snapshots(
        1, 200, 0.03, 0.03, T=15, persistence=0.8, seed=seed
    )[0],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", NULL)
def test_nothing_is_found_where_there_is_nothing(name, seed):
    """A node without edges is a community of its own."""
    found = fit(NULL[name](seed), seed=seed)
    assert len(found) == nx.number_connected_components(found.graph.to_undirected())


def test_a_ring_of_cliques_has_no_resolution_limit():
    assert_finds(fit(nx.ring_of_cliques(30, 5)), [range(v, v + 5) for v in range(0, 150, 5)])


@may_warn
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "G", [nx.path_graph(20), nx.balanced_tree(3, 3), nx.florentine_families_graph()], ids=str
)
def test_a_thin_graph_is_cut_into_parts_and_not_into_sides(G, seed):
    assert nx.community.modularity(G, fit(G, 2, seed)) > 0.25


@pytest.mark.parametrize("weight", ["weight", None])
def test_the_karate_club(weight):
    found = fit(nx.karate_club_graph(), weight=weight)
    assert 2 <= len(found) <= 4
    assert found.posterior.coassignment(0, 33) < 0.5


@pytest.mark.parametrize("model", MODELS)
def test_cohorts_that_join_and_leave(model):
    graphs, truth = generators.planted_partition_snapshots(3, 60, 0.4, 0.03, T=12, seed=1)
    stays = [G.subgraph(v for v in G if 0 <= t - 2 * (v % 5) < 4) for t, G in enumerate(graphs)]
    assert_finds(fit(stays, model=model, turnover=True), truth)


@pytest.mark.parametrize("K", [2, None])
@pytest.mark.parametrize(
    ("model", "sizes", "p"),
    [
        ("degree_corrected", [40, 60], [[0.01, 0.15], [0.15, 0.01]]),
        ("bernoulli", [40, 60], [[0.01, 0.15], [0.15, 0.01]]),
        ("bernoulli", [20, 80], [[0.6, 0.15], [0.15, 0.02]]),
    ],
    ids=["bipartite, degree_corrected", "bipartite, bernoulli", "core and periphery"],
)
def test_patterns_that_are_not_assortative(model, sizes, p, K):
    graphs, truth = generators.stochastic_block_snapshots(sizes, p, T=3, seed=1)
    assert_finds(fit(graphs, K, model=model), truth)


def test_components_are_not_thrown_together_with_confidence():
    graphs, _ = clear_groups()
    firsts = range(30, 90, 3)
    for first in firsts:
        nx.add_path(graphs[0], range(first, first + 3))
    together = fit(graphs).posterior.coassignment_matrix([0, *firsts])
    assert together[np.triu_indices_from(together, 1)].max() < 0.8


@pytest.mark.parametrize("K", [10, None])
def test_ten_thousand_nodes(K):
    data = workloads.load("easy-10k")
    assert data.score(fit(data.matrices, K)) >= 0.985


@pytest.mark.parametrize("K", [10, None])
@pytest.mark.parametrize(
    "changes", [{}, {"T": 30, "mixing": 0.6, "persistence": 0.8}], ids=["independent", "lasting"]
)
def test_confidence_matches_accuracy(changes, K):
    data = workloads.load("hard-10k", **changes)
    found = fit(data.matrices, K)
    accuracy = 1 - classification_error(found, data.truth)
    assert 0.5 < accuracy < 0.99
    assert fmean(found.confidence.values()) == pytest.approx(accuracy, abs=0.03)


@may_warn
@pytest.mark.parametrize("K", [True, None], ids=["given", "inferred"])
@pytest.mark.parametrize(
    ("n", "groups", "mixing"), [(1000, 2, 0.45), (1500, 4, 0.52), (2000, 8, 0.5)]
)
def test_confidence_matches_accuracy_in_smaller_networks(n, groups, mixing, K):
    gaps = []
    for seed in range(3):
        layers, truth = generators.mixing_partition_snapshots(
            n, groups, 3, mixing, 3, matrices=True, seed=seed
        )
        found = fit(layers, K and groups, seed)
        accuracy = 1 - classification_error(found, truth)
        assert accuracy < 0.99
        gaps.append(fmean(found.confidence.values()) - accuracy)
    assert abs(fmean(gaps)) < 0.03


@pytest.mark.parametrize("K", [4, None])
@pytest.mark.parametrize(("hubs", "spokes"), [(8, 200), (30, 60)])
def test_hubs_that_link_to_nearly_everyone(hubs, spokes, K):
    graphs, truth = generators.mixing_partition_snapshots(1000, 4, 2, 0.4, 10, seed=1)
    rng = random.Random(1)
    for G in graphs:
        G.add_edges_from((hub, v) for hub in range(hubs) for v in rng.sample(range(1000), spokes))
    assert adjusted_rand_index(fit(graphs, K), truth) > 0.9


@pytest.mark.parametrize("K", [2, None])
def test_followers_who_link_only_to_hubs(K):
    """Odd and even nodes mostly follow five hubs of their own. A vote of those scores 0.90."""
    rng = random.Random(1)
    G = nx.Graph(
        (v, 2 * hub + (v + (rng.random() < 0.05)) % 2)
        for v in range(10, 6000)
        for hub in rng.choices(range(5), [5, 3, 2, 1, 1], k=3)
    )
    truth = {v: v % 2 for v in G}
    assert np.mean([adjusted_rand_index(fit(G, K, seed), truth) for seed in range(3)]) > 0.88


@pytest.mark.parametrize("K", [5, None])
def test_stars_with_a_few_links_between_them(K):
    G, rng = nx.disjoint_union_all([nx.star_graph(99)] * 5), random.Random(1)
    G.add_edges_from(rng.sample(range(500), 2) for _ in range(25))
    assert (
        adjusted_rand_index(fit(G, K), [set(range(v, v + 100)) for v in range(0, 500, 100)]) > 0.9
    )


def test_groups_in_dense_snapshots():
    graphs, truth = generators.planted_partition_snapshots(4, 100, 0.4, 0.3, 5, seed=1)
    assert adjusted_rand_index(fit(graphs), truth) > 0.98


@pytest.mark.parametrize("K", [2, None])
def test_groups_near_the_limit_of_detection(K):
    """A chain started from the truth scores about 0.58."""
    graphs, truth = generators.mixing_partition_snapshots(6000, 2, 1, 0.3, 4, seed=1)
    assert adjusted_rand_index(fit(graphs, K), truth) > 0.5


@may_warn
def test_most_of_many_faint_groups_are_found():
    """The greedy search alone scores about 0.15 on these."""
    counts, scores = [], []
    for seed in range(1, 5):
        snapshots, truth = generators.mixing_partition_snapshots(2000, 20, 2, 0.58, 4, seed=seed)
        found = fit(snapshots, turnover=seed % 2 == 0)
        counts.append(len(found.posterior.sampled))
        scores.append(adjusted_rand_index(truth, found))
    assert 17 <= np.mean(counts) <= 23
    assert np.mean(scores) > 0.48


@pytest.mark.parametrize(
    ("n", "groups", "degree", "mixing"),
    [(4000, 40, 40, 0.78), (6000, 40, 70, 0.85), (6000, 40, 80, 0.85)],
)
def test_many_faint_groups_in_a_dense_network(n, groups, degree, mixing):
    """Greedy moves leave these in fragments, or most of them in one remainder."""
    truth, scores = np.arange(n) % groups, []
    for rng in map(np.random.default_rng, range(3)):
        u, v = rng.integers(n, size=(2, n * degree // 2))
        v = np.where(rng.random(len(u)) < mixing, v, v // groups * groups + truth[u])
        links = sparse.csr_array((rng.lognormal(0, 0.3, len(u)), (u, v)), shape=(n, n))
        found = fit(links + links.T, draws=40)
        assert 0.9 * groups <= len(found) <= 1.1 * groups
        scores.append(adjusted_rand_index(dict(enumerate(truth.tolist())), found))
    assert fmean(scores) > 0.9


@may_warn
@pytest.mark.parametrize(("n", "seed"), [(30_000, 0), (40_000, 1), (60_000, 2)])
def test_a_large_sparse_network_is_searched_out_and_its_doubt_is_honest(n, seed):
    """One round of the search scores 0.27 on such a network of 100,000 nodes."""
    data = workloads.load("sparse-100k", seed, n=n, K=n // 166)
    found = fit(data.matrices, seed=seed, draws=60)
    assert data.score(found) > 0.38
    accuracy = 1 - classification_error(dict(enumerate(data.truth.tolist())), found)
    assert fmean(found.confidence.values()) < accuracy + 0.12


@may_warn
@pytest.mark.parametrize(("n", "groups", "seed"), [(3000, 120, 0), (3000, 60, 1), (4000, 100, 2)])
def test_many_groups_of_unlike_sizes_in_two_modes(n, groups, seed):
    """Half of the eigenvalues of a bipartite graph mirror the others, and show nothing new."""
    rng = np.random.default_rng(seed)
    truth = np.sort(rng.choice(groups, n // 2, p=rng.dirichlet(np.ones(groups))))
    u, v = rng.integers(n // 2, size=(2, 40 * n))
    first, last = (truth.searchsorted(truth[u], side) for side in ("left", "right"))
    inside = rng.random(len(u)) > 0.7
    v = np.where(inside, rng.integers(first, last), v) + n // 2
    links = sparse.csr_array((rng.lognormal(1.4 * inside, 0.7), (u, v)), shape=(n, n))
    found = fit(links + links.T, draws=40)
    assert adjusted_rand_index(dict(enumerate(np.tile(truth, 2).tolist())), found) > 0.9


@pytest.mark.xfail(reason="this near the threshold, the evidence counts only to within a few")
@pytest.mark.parametrize("turnover", [False, True])
def test_many_faint_groups_are_counted(turnover):
    snapshots, truth = generators.mixing_partition_snapshots(2000, 20, 2, 0.58, 4, seed=1)
    found = fit(snapshots, turnover=turnover)
    assert 19 <= len(found.posterior.sampled) <= 21
    assert adjusted_rand_index(truth, found) > 0.55


def mean_scores(names, **options):
    """The mean ARI with K given, and with K inferred."""
    scores = {}
    for name in names:
        data = networks.load(name, **options)
        stack = LayerStack.from_graphs(data.graphs)
        scores[name] = [data.score(fit(stack, K)) for K in (data.K, None)]
    return np.mean(list(scores.values()), axis=0)


@needs_data
@may_warn
def test_public_networks():
    assert min(mean_scores(networks.SCORED)) >= 0.73


@needs_data
@may_warn
@pytest.mark.parametrize("options", [{"counts": True}, {"every": 20}], ids=["counts", "20 seconds"])
def test_contact_networks(options):
    names = "primary_school", "highschool_2013", "workplace_2013"
    assert min(mean_scores(names, **options)) >= 0.87


@needs_data
@may_warn
@pytest.mark.parametrize(
    "options",
    [{"every": 20}, {"counts": True}, {"counts": True, "every": 86400}],
    ids=["20 seconds", "hourly counts", "daily counts"],
)
def test_the_classes_of_a_primary_school(options):
    data = networks.load("primary_school", **options)
    stack = LayerStack.from_graphs(data.graphs)
    assert min(data.score(fit(stack, seed=seed)) for seed in range(2)) >= 0.9


@needs_data
@may_warn
def test_the_components_of_a_citation_network_are_not_thrown_together():
    [G] = networks.load("cora").graphs.values()
    together = fit(G).posterior.coassignment_matrix(list(map(min, nx.connected_components(G))))
    assert np.mean(together[np.triu_indices_from(together, 1)] > 0.9) < 0.01


@may_warn
@pytest.mark.parametrize("seed", range(3, 7))
def test_labels_that_nothing_holds_are_not_counted_as_communities(seed):
    """On dense noise, dozens of free labels have a large entropy and no likelihood to show."""
    series = np.random.default_rng(seed).normal(size=(100, 250))
    for network in np.corrcoef(series), NULL["complete, noisy weights"](seed):
        assert len(fit(network, seed=seed)) == 1


@may_warn
@pytest.mark.parametrize("init", ["random", "one community"])
@pytest.mark.parametrize(("n", "mixing", "seed"), [(6000, 0.61, 0), (12_000, 0.62, 1)])
def test_a_poor_init_does_not_lose_faint_groups(n, mixing, seed, init):
    data = workloads.load("sparse-100k", seed, n=n, K=4, degree=10, mixing=mixing)
    init = init if init == "random" else dict.fromkeys(range(n), 0)
    assert data.score(fit(data.matrices, init=init, seed=seed, draws=60)) > 0.2
