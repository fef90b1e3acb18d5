"""The sampler's shortcuts change nothing: the screen, and the running statistics."""

import itertools
from functools import cache

import exact
import networkx as nx
import numba
import numpy as np
import pytest
from chain_helpers import count_skips, new_chain, random_moves
from scipy import integrate, sparse, special, stats

from nx_dynsbm import Assortative, Bernoulli, DegreeCorrected, DiagonallyDominant
from nx_dynsbm.models import tails, variates
from nx_dynsbm.sampler import screen
from nx_dynsbm.sampler.evidence import merge_gains

FIXED = {"alpha": 2, "inside_mean": 3, "between_mean": 0.7, "dispersion": 1, "weight_power": 0.5}
MODELS = [Assortative(**FIXED), DegreeCorrected(**FIXED), Bernoulli(alpha=2), DiagonallyDominant()]

each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
each_direction = pytest.mark.parametrize("directed", [False, True], ids=["undirected", "directed"])
each_exposure = pytest.mark.parametrize("turnover", [False, True], ids=["pooled", "turnover"])

# Only compiled code can call these.
surely_stays = numba.njit(lambda state, view, i, p: screen.surely_stays(state, view, i, p))
gamma = numba.njit(lambda stream, shape: variates.gamma(stream, shape))
draw_tail = numba.njit(lambda stream, shape, edge, above: tails.draw(stream, shape, edge, above))
log_integral = numba.njit(lambda shape, edge, above: tails.log_integral(shape, edge, above))


@cache
def planted(sizes, directed, degree):
    """Three weighted snapshots with absences, and their labels. A tenth of the nodes are torn."""
    rng, labels = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    n = len(labels)
    second = np.where(rng.random(n) < 0.1, rng.integers(len(sizes), size=n), labels)
    member = (np.eye(len(sizes))[labels] + np.eye(len(sizes))[second]) / 2
    chance = degree * ((member / sizes) @ member.T + 0.1 / n)
    graphs = []
    for absence in (0, 0.1, 0.2):
        links = (rng.random((n, n)) < chance) * rng.integers(1, 4, (n, n)) * (1 - np.eye(n))
        links = sparse.csr_array(links if directed else np.triu(links))
        graph = nx.from_scipy_sparse_array(links, create_using=nx.DiGraph if directed else nx.Graph)
        graph.remove_nodes_from(np.flatnonzero(rng.random(n) < absence).tolist())
        graphs.append(graph)
    return graphs, labels


def compare_screens(sizes, degree, model, directed, turnover, k, monkeypatch):
    """Run twin chains, one with no screen. Return the share of updates that the other skips."""
    (graphs, labels), rng = planted(sizes, directed, degree), np.random.default_rng(1)
    screened, plain = (new_chain(graphs, model, k, turnover, labels, empty=1) for _ in range(2))
    skips, skipped, moved = count_skips(monkeypatch), [], 0
    for _ in range(30):
        moves = random_moves(plain, 2, rng)
        assert screened.merge_or_split(*moves, 2) == plain.merge_or_split(*moves, 2)
        plain.screen.home[:] = screen.NOWHERE
        expected = plain.sweep(5)
        assert not sum(skips)
        for part, expected_part in zip(screened.sweep(5), expected, strict=True):
            np.testing.assert_array_equal(part, expected_part)
        skipped.append(sum(skips) / expected.labels.size)
        moved += np.count_nonzero(np.diff(expected.labels, axis=0))
        skips.clear()
    assert moved > 20
    return np.mean(skipped)


@pytest.mark.parametrize("k", [3, None])
@each_exposure
@each_direction
@each_model
def test_the_screen_changes_no_draw(model, directed, turnover, k, monkeypatch):
    skipped = compare_screens((300, 250, 200), 4, model, directed, turnover, k, monkeypatch)
    # Where each pair of communities has a rate, an empty community opens the screen.
    assert skipped > (0.5 if k or isinstance(model, Assortative) else 0.02)


@pytest.mark.parametrize("k", [8, None])
@pytest.mark.parametrize(("directed", "turnover"), [(False, False), (True, True)])
@pytest.mark.parametrize(
    "model", [Assortative(), Assortative(alpha=0.3)], ids=["learned", "uneven"]
)
def test_the_screen_among_small_communities(model, directed, turnover, k, monkeypatch):
    sizes = 250, 150, 100, 30, 12, 4
    assert compare_screens(sizes, 3, model, directed, turnover, k, monkeypatch) > 0.4


@pytest.mark.parametrize("steady_links", [0, 30])
@each_direction
@each_model
def test_the_screen_where_parameters_swing(model, directed, steady_links, monkeypatch):
    """In a small network the drift is most of the bound, so a missing term shows."""
    monkeypatch.setattr(screen, "STEADY_LINKS", steady_links)
    assert compare_screens((25, 20, 15), 2, model, directed, directed, 3, monkeypatch) > 0.02


def chances_to_leave(pairs, state, model):
    """Each node's chance to change its label, given the parameters and all other labels."""
    live = np.flatnonzero(state.shares[0])
    rates = state.cells["rate"]
    if isinstance(model, Assortative):
        rates = np.where(np.eye(len(rates)), rates, state.summary["rate"])
    rates, member = rates[np.ix_(live, live)], state.labels[:, None] == live
    cost = -np.log1p(-rates) if isinstance(model, Bernoulli) else rates
    gain = np.log(rates) + cost * isinstance(model, Bernoulli)
    score = np.log(state.shares[0, live])
    for matrix, worth in (pairs.links, gain), (pairs.exposure, -cost):
        score = score + matrix @ member @ worth.T + matrix.T @ member @ worth
    return (special.softmax(score, axis=1) * ~member).sum(axis=1)


@each_exposure
@each_direction
@each_model
def test_the_screen_never_underrates_a_chance_to_leave(model, directed, turnover):
    graphs, labels = planted((300, 40), directed, 2)
    chain = new_chain(graphs, model, 2, turnover, labels)
    pairs, bounded = exact.pairs_of(graphs, model, turnover), 0
    for alpha in [1, 1, 1e5, 1e5] * 4:  # The shares jump between uneven and even.
        for field in "alpha", "alpha_low", "alpha_high":
            chain.state.prior[field] = alpha
        chain.sweep(1)
        for i, chance in enumerate(chances_to_leave(pairs, chain.state, model)):
            assert not surely_stays(chain.state, chain.screen, i, chance)
            bounded += surely_stays(chain.state, chain.screen, i, 0.5)
    assert bounded > 200


def shaken(model, directed, turnover):
    """A chain after many moves of every kind, and its network's pairs."""
    graphs, labels = planted((12, 8, 6, 4), directed, 1.5)
    chain, rng = new_chain(graphs, model, None, turnover, labels), np.random.default_rng(1)
    for _ in range(20):
        chain.sweep(20)
        anchors, thresholds = random_moves(chain, 20, rng)
        chain.merge_or_split(anchors, thresholds - 5, 2)
    if not isinstance(model, DiagonallyDominant):  # Its rates would not fit the new labels.
        chain.assign(labels)
    return chain, exact.pairs_of(graphs, model, turnover)


@each_exposure
@each_direction
@each_model
def test_running_statistics_match_a_recount(model, directed, turnover):
    chain, pairs = shaken(model, directed, turnover)
    # Pressures start afresh in each sweep, so stop after one that has moved some node.
    assert any(np.diff(chain.sweep(2).labels, axis=0).any() for _ in range(100))
    state, network = chain.state, chain.network
    blocks, summary = len(state.sizes), state.summary[0]
    np.testing.assert_array_equal(state.sizes, np.bincount(state.labels, minlength=blocks))
    assert summary["occupied"] == len(set(state.labels))
    assert not state.links_to.any()

    sums = exact.block_sums(pairs, state.labels, blocks)
    for field, expected, whole in zip(("links", "pairs"), sums, pairs[:2], strict=True):
        if isinstance(model, Assortative):
            assert summary[field] == pytest.approx(whole.sum() - expected.trace(), abs=1e-4)
            expected = expected.diagonal()[:, None]
        np.testing.assert_allclose(state.cells[field], expected, atol=1e-4)

    exposure = sparse.csr_array((network.exposure, network.channels, network.channel_start))
    np.testing.assert_allclose(state.totals, exposure.T @ np.eye(blocks)[state.labels], atol=1e-8)

    live = np.flatnonzero(state.shares[0])
    rates = state.cells["rate"]
    if isinstance(model, Assortative):
        cost = np.diag(rates[:, 0] - summary["rate"])
        assert rates[live].min() >= pairs.links.sum() / pairs.exposure.sum() >= summary["rate"]
    else:
        cost = -np.log1p(-rates) if isinstance(model, Bernoulli) else rates
    for channel, pressure in enumerate(state.pressure):
        met = state.totals[channel ^ directed]
        expected = (cost.T if directed and channel % 2 else cost) @ met
        np.testing.assert_allclose(pressure[live], expected[live], atol=1e-8)


@pytest.mark.parametrize("k", [5, None])
@each_exposure
@each_direction
@pytest.mark.parametrize("model", MODELS[:3], ids=lambda model: type(model).__name__)
def test_merge_gains_are_log_posterior_ratios(model, directed, turnover, k):
    graphs, labels = exact.small_snapshots(directed, n=8), np.array([0, 0, 1, 0, 2, 2, 3, 2])
    pairs = exact.pairs_of(graphs, model, turnover)

    def log_posterior(labels):
        labels = np.unique(labels, return_inverse=True)[1]
        prior = exact.partition_prior(tuple(np.bincount(labels)), model, k, None if k else 2)
        return np.log(prior * exact.likelihood(pairs, labels, model, len(graphs)))

    chain = new_chain(graphs, model, k, turnover, labels, empty=2)
    blocks = list(itertools.permutations(range(4), 2))
    links = exact.block_sums(pairs, labels, 4)[0]
    cuts = np.array([links[a, b] + directed * links[b, a] for a, b in blocks])
    gains = np.empty(len(blocks))
    merge_gains(chain.state, int(directed), np.array(blocks).T.copy(), cuts, gains)
    merged = [log_posterior(np.where(labels == b, a, labels)) for a, b in blocks]
    np.testing.assert_allclose(gains, merged - log_posterior(labels), atol=1e-5)


@pytest.mark.parametrize("shape", [0.1, 1, 2.5, 1000])
def test_gamma_variates(shape):
    stream = np.array([1], np.uint64)
    draws = [gamma(stream, float(shape)) for _ in range(50_000)]
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 1e-4


@pytest.mark.parametrize("above", [False, True], ids=["below", "above"])
@pytest.mark.parametrize("deviations", [-60, -7, -1.5, -0.4, 0, 0.4, 1.5, 7, 60])
@pytest.mark.parametrize("shape", [1.0, 1.5, 2.0, 4.0, 30.0, 1e6])
def test_one_side_of_a_gamma_distribution(shape, deviations, above):
    edge = shape * np.exp(deviations / np.sqrt(shape + 20))
    peak = max(edge, shape - 1) if above else min(edge, shape - 1)
    height = special.xlogy(shape - 1, peak) - peak
    slope = abs(1 - (shape - 1) / edge) * (peak == edge)
    reach = 60 / (slope + shape**-0.5)
    low, high = (edge, np.inf) if above else (0, edge)
    grid = np.linspace(max(low, peak - reach), min(high, peak + reach), 400_001)
    density = np.exp(special.xlogy(shape - 1, grid) - grid - height)
    mass = integrate.cumulative_trapezoid(density, grid, initial=0)
    assert log_integral(shape, edge, above) == pytest.approx(height + np.log(mass[-1]), abs=1e-5)

    stream = np.array([1], np.uint64)
    draws = [draw_tail(stream, shape, edge, above) for _ in range(10_000)]
    assert low <= min(draws) <= max(draws) <= high
    assert stats.kstest(draws, lambda x: np.interp(x, grid, mass / mass[-1])).pvalue > 1e-4
