"""Networks as they come: leaves and stars, layers of unlike worth, signs, and two modes."""

import networkx as nx
import numpy as np
import pytest
from level_helpers import ari, block_matrix, planted
from scipy import sparse

from nx_dynsbm import dynamic_sbm_communities as fit

pytestmark = pytest.mark.usefixtures("_may_warn")

shapes = pytest.mark.parametrize(("groups", "size", "seed"), [(3, 40, 0), (4, 70, 1), (6, 100, 2)])


def clear_layer(groups, size, seed, degree=12):
    """About `degree` links inside a node's group, and a quarter as many outside."""
    between = degree / 4 / (size * (groups - 1))
    matrix, truth = block_matrix(np.where(np.eye(groups), degree / size, between), size, seed)
    return matrix.astype(float), truth


def noise_layer(n, degree, seed):
    return block_matrix(np.array([[degree / n]]), n, 100 + seed)[0].astype(float)


def reweighed(matrix, weights_of):
    """The same links, with the weights that a function gives to their ends."""
    upper = sparse.triu(matrix).tocoo()
    upper.data = np.asarray(weights_of(upper.row, upper.col), float)
    return upper + upper.T


@pytest.mark.parametrize(
    ("modules", "hubs", "leaves", "seed"), [(4, 6, 15, 0), (6, 5, 25, 1), (10, 4, 20, 2)]
)
def test_modules_whose_hubs_have_many_leaves(modules, hubs, leaves, seed):
    """Either the modules or the single stars are right."""
    G, truth = planted(modules, hubs, 0.8, 0.02, seed)
    parents = np.random.default_rng(seed).integers(len(G), size=len(G) * leaves)
    G.add_edges_from(enumerate(parents.tolist(), len(G)))
    found, truth = fit(G, seed=seed), np.r_[truth, truth[parents]]
    assert len(found) <= modules * hubs
    assert sum(np.bincount(truth[list(part)]).max() for part in found) >= 0.9 * len(G)


@pytest.mark.parametrize(("stars", "leaves"), [(6, 30), (12, 100), (20, 35), (30, 60)])
def test_stars_whose_hubs_are_all_linked(stars, leaves):
    truth = np.arange(stars * (1 + leaves)) % stars
    G = nx.complete_graph(stars)
    G.add_edges_from(list(enumerate(truth.tolist()))[stars:])
    assert ari(fit(G, seed=stars), truth) >= 0.9


NOISE = {
    "lognormal": lambda rng, mean: mean * rng.lognormal(0, 0.6, len(mean)),
    "counts": lambda rng, mean: 1 + rng.poisson(mean),
}


def heavier_inside(links, truth, factor, noise, seed):
    rng = np.random.default_rng(seed)
    return reweighed(
        links, lambda u, v: NOISE[noise](rng, np.where(truth[u] == truth[v], factor, 1.0))
    )


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    ("groups", "size", "degree", "seed"), [(2, 300, 16, 0), (3, 70, 24, 1), (4, 250, 30, 2)]
)
def test_links_at_random_whose_weights_show_groups(groups, size, degree, seed, given, noise):
    truth = np.arange(groups).repeat(size)
    links = heavier_inside(noise_layer(len(truth), degree, seed), truth, 5, noise, seed)
    found = fit(links, groups if given else None, seed=seed)
    assert len(found) == groups
    assert ari(found, truth) >= 0.85


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize(("groups", "size", "seed"), [(10, 30, 0), (25, 40, 1), (12, 100, 2)])
def test_weights_place_the_nodes_that_links_leave_in_doubt(groups, size, seed, noise):
    rates = np.where(np.eye(groups), 3.3 / size, 8 / (size * (groups - 1)))
    links, truth = block_matrix(rates, size, seed)
    assert ari(fit(heavier_inside(links, truth, 6, noise, seed), seed=seed), truth) >= 0.7


def test_weights_show_small_groups_that_the_links_do_not():
    scores = []
    for seed, (groups, size) in enumerate([(10, 10), (8, 12), (4, 25), (12, 12), (6, 20), (9, 11)]):
        rates = np.where(np.eye(groups), 3.5 / size, 5.5 / (size * (groups - 1)))
        links, truth = block_matrix(rates, size, seed)
        scores.append(ari(fit(heavier_inside(links, truth, 4, "counts", seed), seed=seed), truth))
    assert np.mean(scores) >= 0.6


@pytest.mark.parametrize(("groups", "size", "seed"), [(100, 10, 0), (60, 15, 1), (150, 8, 2)])
def test_communities_do_not_break_up_along_the_heaviest_links(groups, size, seed):
    rng = np.random.default_rng(seed)
    rates = np.where(np.eye(groups), 5 / size, 5 / (size * (groups - 1)))
    links, truth = block_matrix(rates, size, seed)
    links = reweighed(
        links, lambda u, v: np.ceil((1 + 3 * (truth[u] == truth[v])) * rng.pareto(1.5, len(u)))
    )
    assert ari(fit(links, seed=seed), truth) >= 0.7


def gravity(groups, size, degree, seed):
    """Flows that grow with the sizes of both ends, and five times over inside a group."""
    truth, rng = np.arange(groups).repeat(size), np.random.default_rng(seed)
    mass = rng.lognormal(0, 1, len(truth))

    def flows(u, v):
        inside = np.where(truth[u] == truth[v], 5, 1)
        return mass[u] * mass[v] * inside * rng.lognormal(0, 0.4, len(u))

    return reweighed(noise_layer(len(truth), degree, seed), flows), truth


@pytest.mark.parametrize(
    ("groups", "size", "degree", "seed"), [(2, 200, 16, 0), (4, 30, 119, 1), (4, 250, 30, 2)]
)
def test_flows_between_nodes_of_very_unlike_sizes(groups, size, degree, seed):
    links, truth = gravity(groups, size, degree, seed)
    found = fit(links, seed=seed)
    assert found.settings["chosen"]["relative_weights"]
    assert ari(found, truth) >= 0.9


def counts(groups, n, inside, between, seed):
    """The default model itself, among nodes whose strengths differ widely."""
    truth, rng = np.arange(n) % groups, np.random.default_rng(seed)
    strength = rng.lognormal(0, 1.3, n)
    rates = np.outer(strength, strength) * np.where(np.equal.outer(truth, truth), inside, between)
    upper = sparse.csr_array(np.triu(rng.poisson(rates), 1))
    return upper + upper.T, truth


@pytest.mark.parametrize(("groups", "n", "seed"), [(2, 150, 0), (4, 300, 1), (4, 500, 2)])
def test_counts_between_nodes_of_very_unlike_strengths(groups, n, seed):
    links, truth = counts(groups, n, 0.6, 0.3, seed)
    found = fit(links, seed=seed)
    assert not found.settings["chosen"]["relative_weights"]
    assert ari(found, truth) >= 0.8


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_not_sorted_by_strength(seed):
    assert len(fit(counts(1, 300, 0.3, 0.3, seed)[0], seed=1).posterior.sampled) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_lone_newcomer_of_any_size_is_placed_by_its_flows(seed):
    links, truth = gravity(3, 150, 40, seed)
    G, new = nx.from_scipy_sparse_array(links), range(0, len(truth), 30)
    found, right = fit(G.subgraph(set(G) - set(new)), seed=seed), []
    for node, size in zip(new, [0.01, 1, 100] * 5, strict=True):
        edges = [(node, v, {"weight": size * w}) for _, v, w in G.edges(node, "weight") if v % 30]
        placed = found.assign(nx.Graph(edges)).community_id[node]
        right.append(placed == found.community_id[150 * truth[node] + 1])
    assert np.mean(right) >= 0.9


@pytest.mark.parametrize("seed", range(3))
def test_new_nodes_are_placed_by_their_flows(seed):
    links, truth = gravity(3, 150, 40, seed)
    G, new = nx.from_scipy_sparse_array(links), range(0, len(truth), 15)
    found = fit(G.subgraph(set(G) - set(new)), seed=seed)
    placed = found.assign(G.edge_subgraph(G.edges(new))).community_id
    group_of = {found.community_id[node]: truth[node] for node in (1, 151, 301)}
    assert np.mean([group_of[placed[node]] == truth[node] for node in new]) >= 0.9


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize(("n", "degree", "seed"), [(200, 20, 0), (600, 12, 1), (1500, 30, 2)])
def test_weights_at_random_show_no_groups(n, degree, seed, noise):
    links = heavier_inside(noise_layer(n, degree, seed), np.zeros(n), 2, noise, seed)
    assert len(fit(links, seed=seed)) == 1


@pytest.mark.parametrize(("n", "degree", "seed"), [(100, 30, 0), (300, 20, 1), (1500, 8, 2)])
def test_links_that_are_very_heavy_by_chance_make_no_groups(n, degree, seed):
    rng = np.random.default_rng(seed)
    links = reweighed(noise_layer(n, degree, seed), lambda u, _: np.ceil(rng.pareto(1.5, len(u))))
    assert sum(len(part) > 2 for part in fit(links, seed=seed)) == 1


@pytest.mark.parametrize("layers", [1, 4])
@pytest.mark.parametrize(("n", "density"), [(80, 1), (150, 0.4), (250, 0.6)])
def test_nor_do_they_in_a_dense_network(n, density, layers):
    """Seldom, at least: such noise now and then beats its shuffles."""
    several = 0
    for rng in map(np.random.default_rng, range(4)):
        weights = np.ceil(rng.pareto(1.5, (layers, n, n))) * (rng.random((layers, n, n)) < density)
        several += len(fit([each + each.T for each in np.triu(weights, 1)], seed=0)) > 1
    assert several <= 1


@pytest.mark.parametrize(("n", "seed"), [(400, 0), (400, 1), (500, 2), (600, 3)])
def test_a_complete_graph_keeps_its_weights(n, seed):
    rng, truth = np.random.default_rng(seed), np.arange(n) % 3
    upper = np.triu(rng.lognormal(0, 1.2, (n, n)) * (1 + 0.5 * (truth[:, None] == truth)), 1)
    assert ari(fit(upper + upper.T, seed=seed), truth) > 0.9


@pytest.mark.parametrize("seed", range(6))
def test_nor_do_heavy_ties_that_are_returned(seed):
    rng = np.random.default_rng(seed)
    links = reweighed(noise_layer(600, 6, seed), lambda u, _: rng.lognormal(size=len(u)))
    found = fit(nx.from_scipy_sparse_array(links).to_directed(), seed=seed)
    assert sum(len(part) > 3 for part in found) == 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_nothing_but_negative_weights():
    assert sum(map(len, fit(np.eye(40) - 1, seed=0))) == 40


@shapes
@pytest.mark.parametrize("degrees", [[45], [15, 15, 15]], ids=["one dense", "three alike"])
def test_layers_of_noise_lose_their_say(groups, size, seed, degrees):
    layer, truth = clear_layer(groups, size, seed)
    noise = [noise_layer(len(truth), degree, 3 * seed + t) for t, degree in enumerate(degrees)]
    found = fit([*noise, layer], seed=seed)
    assert ari(found, truth) >= 0.9
    *idle, telling = found.posterior.layer_weights.values()
    assert max(idle) < 0.25 * telling


@shapes
def test_layers_of_equal_worth_count_equally(groups, size, seed):
    layers = [clear_layer(groups, size, 10 * seed + t, degree=4)[0] for t in range(5)]
    weights = fit(layers, seed=seed).posterior.layer_weights
    assert list(weights.values()) == pytest.approx([1] * 5, abs=0.15)


@shapes
@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_a_layer_in_other_units(groups, size, seed, unit):
    (layer, truth), rng = clear_layer(groups, size, seed), np.random.default_rng(seed)
    noise = noise_layer(len(truth), 20, seed)
    noise = reweighed(noise, lambda u, _: unit * rng.lognormal(0, 0.6, len(u)))
    layers = [layer, noise] if unit > 1 else [unit * layer, noise / unit]
    assert ari(fit(layers, seed=seed), truth) >= 0.9


@shapes
@pytest.mark.parametrize(("cohorts", "stay"), [(2, 4), (4, 2)])
def test_cohorts_are_not_taken_for_communities(groups, size, seed, cohorts, stay):
    """Each cohort arrives halfway through the stay of the one before."""
    graphs, cohort = [], np.arange(groups * size) % cohorts
    for t in range(stay * (cohorts + 1) // 2):
        layer, truth = clear_layer(groups, size, 100 * seed + t, degree=16)
        since = t - cohort * stay // 2
        here = (since >= 0) & (since < stay)
        pairs = np.transpose(sparse.triu(layer).nonzero())
        graphs.append(nx.Graph(pairs[here[pairs].all(axis=1)].tolist()))
    found = fit(graphs, seed=seed)
    assert found.settings["chosen"]["turnover"]
    assert ari(found, truth) >= 0.9


@pytest.mark.parametrize("model", ["assortative", "degree_corrected"])
@pytest.mark.parametrize(("camps", "size", "seed"), [(2, 40, 0), (3, 70, 1), (4, 100, 2)])
def test_camps_that_show_only_in_the_signs(camps, size, seed, model):
    truth, rng = np.arange(camps).repeat(size), np.random.default_rng(seed)

    def signs(u, v):
        return np.where(truth[u] == truth[v], 1, -1) * rng.choice([1, -1], len(u), p=[0.92, 0.08])

    links = reweighed(noise_layer(len(truth), 8 * camps, seed), signs)
    assert ari(fit(links, model=model, seed=seed), truth) >= 0.9


def correlations(truth, length, loading, seed):
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((truth.max() + 1, length))
    return np.corrcoef(loading * factors[truth] + rng.standard_normal((len(truth), length)))


@pytest.mark.parametrize("floor", [0, -1], ids=["clipped", "signed"])
@pytest.mark.parametrize(("n", "length", "seed"), [(40, 400, 0), (120, 200, 1), (200, 100, 2)])
def test_correlations_of_noise_have_no_communities(n, length, seed, floor):
    assert len(fit(correlations(np.zeros(n, int), length, 0, seed).clip(floor), seed=seed)) == 1


@pytest.mark.parametrize("market", [0, 0.3])
@pytest.mark.parametrize(("n", "length", "seed"), [(300, 30, 0), (300, 100, 1), (400, 400, 2)])
def test_many_short_or_alike_series_of_noise_have_no_communities(n, length, seed, market):
    assert len(fit(correlations(np.zeros(n, int), length, market, seed), seed=seed)) == 1


@pytest.mark.parametrize("least", [0.01, 0.03])
@pytest.mark.parametrize(("length", "seed"), [(60, 0), (60, 1), (300, 2)])
def test_noise_without_its_smallest_correlations_has_no_communities(length, seed, least):
    matrix = correlations(np.zeros(150, int), length, 0, seed).round(9)
    assert len(fit(matrix * (abs(matrix) > least), seed=seed)) == 1


@pytest.mark.parametrize(("groups", "size", "shift"), [(3, 50, 0.3), (10, 15, 0.6)])
@pytest.mark.parametrize("seed", range(2))
def test_faint_groups_in_a_full_matrix_of_both_signs(groups, size, shift, seed):
    truth = np.arange(groups).repeat(size)
    means = np.where(np.equal.outer(truth, truth), shift, -shift)
    upper = np.triu(np.random.default_rng(seed).normal(means), 1)
    assert ari(fit(upper + upper.T, seed=seed), truth) >= 0.8


@pytest.mark.parametrize("seed", range(2))
def test_negative_events_count_though_every_pair_has_both_kinds_in_time(seed):
    truth, rng = np.arange(45) % 3, np.random.default_rng(seed)
    hostile = np.where(np.equal.outer(truth, truth), 0.01, 0.06)
    chance = rng.random((60, 45, 45))
    layers = np.triu(1.0 * (chance > 0.95) - (chance < hostile), 1)
    assert ari(fit(list(layers + layers.swapaxes(1, 2)), seed=seed), truth) >= 0.9


@pytest.mark.parametrize(
    ("groups", "size", "length", "seed"), [(2, 25, 100, 0), (5, 16, 150, 1), (6, 30, 200, 2)]
)
def test_a_full_matrix_of_correlations(groups, size, length, seed):
    truth = np.arange(groups).repeat(size)
    assert ari(fit(correlations(truth, length, 0.5, seed), seed=seed), truth) >= 0.9


@pytest.mark.parametrize(
    ("groups", "rows", "columns", "seed"), [(2, 14, 24, 0), (3, 21, 36, 1), (5, 50, 120, 2)]
)
def test_two_modes_whose_groups_show_in_the_counts(groups, rows, columns, seed):
    truth = np.arange(rows) % groups, np.arange(columns) % groups
    counts = np.random.default_rng(seed).poisson(1 + 2 * np.equal.outer(*truth))
    found = fit(
        sparse.block_array([[None, sparse.csr_array(counts)], [sparse.csr_array(counts.T), None]]),
        seed=seed,
    )
    assert found.settings["chosen"]["two_modes"]
    assert ari(found, np.concatenate(truth)) >= 0.8
