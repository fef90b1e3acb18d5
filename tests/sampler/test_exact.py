"""The public call draws from the posterior that enumeration gives."""

import itertools

import exact
import numpy as np
import pytest

from nx_dynsbm import (
    Assortative,
    Bernoulli,
    DegreeCorrected,
    DiagonallyDominant,
    dynamic_sbm_communities,
)

pytestmark = pytest.mark.filterwarnings("ignore:K is", "ignore:The chains disagree")

# Alpha and the means of the rates are learned, as they are by default.
MODELS = {
    "assortative": Assortative(dispersion=1, weight_power=1),
    "degree_corrected": DegreeCorrected(dispersion=1, weight_power=2),
    "bernoulli": Bernoulli(),
    "diagonally_dominant": DiagonallyDominant(),
}
SETTINGS = [
    Assortative(alpha=0.5, dispersion=0.15, weight_power=0.8, inside_mean=3, between_mean=0.5),
    Assortative(alpha=5, dispersion=2, weight_power=1, inside_mean=2, between_mean=None),
    DegreeCorrected(alpha=2, dispersion=0.1, weight_power=0.5, inside_mean=0.5, between_mean=2),
    Bernoulli(alpha=3),
    DiagonallyDominant(alpha=4, delta=0.3),
]


def check(graphs, model, k, turnover):
    def batch(seed):
        posterior = dynamic_sbm_communities(
            graphs, k, model=model, turnover=turnover, seed=seed, warmup=100, draws=5000
        ).posterior
        nodes = sorted(posterior.nodes)
        counts = [posterior.n_communities.get(count, 0) for count in range(len(nodes) + 1)]
        return np.r_[posterior.coassignment_matrix(nodes).ravel(), counts]

    exact.assert_converges(batch, exact.posterior(graphs, model, k, turnover))


@pytest.mark.parametrize("turnover", [False, True], ids=["pooled", "turnover"])
@pytest.mark.parametrize("directed", [False, True], ids=["undirected", "directed"])
@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("name", MODELS)
def test_every_model(name, k, directed, turnover):
    check(exact.small_snapshots(directed), MODELS[name], k, turnover)


@pytest.mark.parametrize(("k", "turnover"), [(4, False), (None, True)])
@pytest.mark.parametrize("model", SETTINGS, ids=lambda model: type(model).__name__)
def test_fixed_settings(model, k, turnover):
    check(exact.small_snapshots(directed=False), model, k, turnover)


@pytest.mark.parametrize("name", MODELS)
def test_a_node_without_edges(name):
    graphs = exact.small_snapshots(directed=False, n=5)
    graphs[1].add_node(5)
    check(graphs, MODELS[name], None, turnover=True)


@pytest.mark.parametrize("name", MODELS)
def test_several_components(name):
    check(exact.three_components(directed=False), MODELS[name], 4, turnover=False)


@pytest.mark.parametrize("k", [3, None])
def test_the_cases_are_far_enough_apart_to_tell(k):
    figures = [
        exact.posterior(exact.small_snapshots(directed), model, k, turnover).figures()
        for model in MODELS.values()
        for directed, turnover in itertools.product([False, True], repeat=2)
    ]
    for one, other in itertools.combinations(figures, 2):
        assert np.abs(one - other).max() > 4 * exact.TOLERANCE
