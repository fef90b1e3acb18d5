import sys
from itertools import permutations, product
from types import SimpleNamespace

import networkx as nx
import numpy as np
import psutil
import pytest
from posterior_helpers import as_posterior, as_samples, noisy_labels, together

from nx_dynsbm import dynamic_sbm_communities, generators

TRUTH = np.repeat([0, 1, 2], [14, 10, 6])


@pytest.fixture(scope="module")
def labels():
    return noisy_labels(TRUTH, 0.3, draws=25)


@pytest.fixture
def posterior(labels):
    return as_posterior(as_samples(labels))


def test_coassignment_is_the_share_of_draws(posterior, labels):
    expected = together(labels).mean(axis=(0, 1))
    np.testing.assert_array_equal(posterior.coassignment_matrix(), expected)
    some = [7, 29, 0]
    np.testing.assert_array_equal(
        posterior.coassignment_matrix(iter(some)), expected[some][:, some]
    )
    singly = [[posterior.coassignment(u, v) for v in range(30)] for u in range(30)]
    np.testing.assert_array_equal(singly, expected)


@pytest.mark.parametrize("threshold", [0.01, 0.14, 0.5, 0.56, 0.58, 1])
def test_coassignment_graph_has_exactly_the_pairs_at_the_threshold(posterior, labels, threshold):
    expected = together(labels).mean(axis=(0, 1))
    expected[(expected < threshold) | np.eye(30, dtype=bool)] = 0
    G = posterior.coassignment_graph(threshold)
    np.testing.assert_array_equal(nx.to_numpy_array(G, weight="coassignment"), expected)
    assert "".join(nx.generate_graphml(G)).count("<node") == 30


def test_coassignment_graph_over_several_blocks_of_rows():
    truth = np.arange(3000) % 1500
    G = as_posterior(as_samples([[truth, truth]])).coassignment_graph(0.9)
    assert set(G.edges) == {(node, node + 1500) for node in range(1500)}


def test_bad_arguments(posterior):
    with pytest.raises(nx.NodeNotFound, match="'zoe'"):
        posterior.coassignment(0, "zoe")
    for threshold in (0, 50, np.nan):
        with pytest.raises(ValueError, match="threshold"):
            posterior.coassignment_graph(threshold)
    with pytest.raises(ValueError, match="prob"):
        posterior.connectivity_interval(95)
    for pairs in [(0, 1), [(0, 1, 2), (3, 4, 5)]]:
        with pytest.raises(ValueError, match="pairs of nodes"):
            posterior.edge_probability(pairs)


def test_what_cannot_fit_in_memory_is_refused(posterior, labels, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(ValueError, match=r"coassignment_matrix\(nodes\)"):
        posterior.coassignment_matrix()
    with pytest.raises(ValueError, match="Raise the threshold"):
        posterior.coassignment_graph(0.1)
    with pytest.raises(ValueError, match="confidence"):
        _ = posterior.membership_probabilities
    with pytest.raises(ValueError, match="fewer draws"):
        as_posterior(as_samples(labels))
    assert posterior.coassignment_matrix([0, 1]).shape == (2, 2)


def test_distribution_of_the_number_of_communities():
    samples = as_samples([[[0, 1, 2], [0, 0, 2]], [[1, 1, 0], [0, 1, 0]]])
    assert as_posterior(samples).n_communities == {2: 0.75, 3: 0.25}


def test_rates_and_shares_follow_their_communities_through_label_switching():
    rng = np.random.default_rng(0)
    rates = rng.random((3, 3)) + rng.normal(0, 0.01, (50, 3, 3))
    shares = rng.dirichlet([50, 30, 20], 50)
    names = [rng.permutation(3) for _ in range(50)]
    inverse = np.argsort(names)
    stored = np.array([r[i][:, i] for r, i in zip(rates, inverse, strict=True)], np.float32)
    samples = as_samples(
        np.reshape([name[TRUTH] for name in names], (2, 25, 30)),
        inside=stored.diagonal(axis1=1, axis2=2).reshape(2, 25, 3),
        between=(stored * (1 - np.eye(3))).reshape(2, 25, 3, 3),
        shares=np.take_along_axis(shares, inverse, 1).reshape(2, 25, 3),
    )
    posterior = as_posterior(samples)
    for found, expected in [
        (posterior.connectivity, rates.mean(axis=0)),
        (posterior.connectivity_interval(0.8), np.quantile(rates, [0.1, 0.9], axis=0)),
        (posterior.proportions, shares.mean(axis=0)),
        (posterior.proportions_interval(0.5), np.quantile(shares, [0.25, 0.75], axis=0)),
        (posterior.edge_probability([(0, 29), (29, 0)]), rates.mean(axis=0)[[0, 2], [2, 0]]),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_fused_communities_have_the_inside_rate_between_them():
    posterior = as_posterior(as_samples([[TRUTH, TRUTH, np.minimum(TRUTH, 1), TRUTH]]))
    expected = [[0.5, 0.1, 0.1], [0.1, 0.5, 0.2], [0.1, 0.2, 0.5]]
    np.testing.assert_allclose(posterior.connectivity, expected, atol=1e-6)
    np.testing.assert_allclose(posterior.proportions, [3 / 8, 3 / 8, 1 / 4])
    np.testing.assert_allclose(posterior.edge_probability([(14, 29), (3, 3)]), [0.2, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("p", "q", "spread", "directed", "turnover", "full"),
    [
        (0.3, 0.2, 0, False, False, False),
        (0.9, 0.05, 0, True, False, False),
        (0.04, 0.01, 0.5, False, False, False),
        (0.04, 0.01, 0.5, True, False, True),
        (0.02, 0.2, 0.3, False, True, True),
        (0.3, 0.05, 0.3, True, True, False),
    ],
)
def test_poisson_predictions_match_the_planted_chances(p, q, spread, directed, turnover, full):
    rng = np.random.default_rng(0)
    truth = np.arange(150) % 2
    sending, receiving = rng.lognormal(-(spread**2) / 2, spread, (2, 150))
    chance = np.where(together(truth), p, q) * np.outer(sending, receiving if directed else sending)
    np.fill_diagonal(chance, 0)
    graphs = []
    for _ in range(10):
        weights = (rng.random((150, 150)) < chance) * rng.integers(1, 100, (150, 150))
        G = nx.DiGraph(weights) if directed else nx.Graph(np.triu(weights))
        G.remove_nodes_from(np.flatnonzero(rng.random(150) < 0.3 * turnover))
        graphs.append(G)
    between = np.ones((1, 1, 1 + full, 1 + full), np.float32)
    samples = as_samples([[truth]], poisson=True, between=between)
    found = as_posterior(samples, graphs, turnover=turnover).edge_probability(np.ndindex(150, 150))
    assert found.min() >= 0
    assert found.max() < 1
    for fifth in np.array_split(np.argsort(found)[150:], 5):
        assert found[fifth].mean() == pytest.approx(chance.flat[fifth].mean(), rel=0.12)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "model", ["assortative", "degree_corrected", "bernoulli", "diagonally_dominant"]
)
def test_every_model_predicts_the_planted_chances(model, directed):
    graphs, (first, second) = generators.planted_partition_snapshots(
        2, 50, 0.3, 0.05, 6, directed=directed, seed=0
    )
    posterior = dynamic_sbm_communities(graphs, 2, model=model, seed=0).posterior
    inside = posterior.edge_probability(permutations(first, 2))
    between = posterior.edge_probability(product(first, second))
    assert [inside.mean(), between.mean()] == pytest.approx([0.3, 0.05], rel=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("turnover", [False, True])
def test_poisson_predictions_without_links_and_with_all(turnover):
    def predict(graphs, labels):
        posterior = as_posterior(as_samples([[labels]], poisson=True), graphs, turnover=turnover)
        return posterior.edge_probability([(0, 1)])[0]

    assert 0 < predict([nx.empty_graph(9)] * 5, np.arange(9)) < 0.02
    assert 0.98 < predict([nx.complete_graph(9)] * 5, np.zeros(9)) < 1
    assert 0 < predict([nx.empty_graph([0]), nx.Graph(), nx.empty_graph([1])], [0, 2]) <= 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("poisson", [False, True])
def test_no_nodes(poisson):
    posterior = as_posterior(as_samples(np.empty((2, 3, 0)), poisson=poisson))
    assert posterior.draws.shape == (2, 3, 0)
    assert posterior.membership_probabilities.shape == (0, 0)
    assert posterior.coassignment_matrix().shape == posterior.connectivity.shape == (0, 0)
    assert posterior.connectivity_interval()[0].shape == (0, 0)
    assert posterior.proportions_interval()[0].shape == posterior.edge_probability([]).shape == (0,)
    assert len(posterior.coassignment_graph(0.5)) == 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("chains", [1, 2])
def test_rhat_and_ess(chains):
    noise = np.random.default_rng(0).normal(size=400)
    step = np.arange(400) // 200
    traces = {
        "mixed": noise,
        "apart": noise + 5 * step,
        "stuck": step,
        "blip": np.arange(400) == 7,
        "coin": np.arange(400) % 2,
    }
    traces = {name: trace.reshape(chains, -1).astype(float) for name, trace in traces.items()}
    samples = as_samples(np.zeros((chains, 400 // chains, 3)), traces=traces)
    diagnostics = as_posterior(samples).diagnostics
    rhat, ess = diagnostics.rhat, diagnostics.ess
    assert (rhat["n_communities"], ess["n_communities"]) == (1, 400)
    assert [rhat["mixed"], rhat["blip"], rhat["coin"]] == pytest.approx([1, 1, 1], abs=0.02)
    assert min(rhat["apart"], rhat["stuck"]) > 1.5
    assert ess["mixed"] > 250
    assert max(ess["apart"], ess["stuck"]) < 10
    assert np.isfinite(list(ess.values())).all()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_to_arviz(posterior):
    pytest.importorskip("arviz")
    trace = posterior.to_arviz().posterior["n_communities"]
    assert trace.dims == ("chain", "draw")
    np.testing.assert_array_equal(trace, posterior.traces["n_communities"])


def test_a_missing_extra_is_named(posterior, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(ImportError, match=r"nx-dynsbm\[arviz\]"):
        posterior.to_arviz()


def test_later_predictions_do_not_go_over_the_network(monkeypatch):
    samples = as_samples(noisy_labels([0] * 6 + [1] * 6, 0.1), poisson=True)
    posterior = as_posterior(samples, nx.barbell_graph(6, 0))
    pairs = [(0, 1), (0, 11)]
    together = posterior.edge_probability(pairs)
    monkeypatch.delattr(np, "bincount")
    assert [posterior.edge_probability([pair])[0] for pair in pairs] == together.tolist()
