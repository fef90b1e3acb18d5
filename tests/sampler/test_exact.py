"""The public call draws from the posterior that enumeration gives."""

import exact
import numpy as np
import pytest
from chain_helpers import LEARNED, every_model

from nx_dynsbm import (
    Assortative,
    Bernoulli,
    DegreeCorrected,
    DiagonallyDominant,
    dynamic_sbm_communities,
)

pytestmark = pytest.mark.filterwarnings("ignore:K is", "ignore:The chains disagree")

TOLERANCE = 0.02
SETTINGS = [
    Assortative(alpha=0.5, dispersion=0.15, weight_power=0.8, inside_mean=3, between_mean=0.5),
    Assortative(alpha=5, dispersion=2, weight_power=1, inside_mean=2, between_mean=None),
    DegreeCorrected(alpha=2, dispersion=0.1, weight_power=0.5, inside_mean=0.5, between_mean=2),
    Bernoulli(alpha=3),
    DiagonallyDominant(alpha=4, delta=0.3),
]


def check(graphs, model, k=None, turnover=False, layer_weights="equal", fixed=None):
    """Compare with the posterior given the recorded choices, and return those."""

    def fit(seed, draws):
        options = {"turnover": turnover, "layer_weights": layer_weights, "fixed": fixed}
        return dynamic_sbm_communities(graphs, k, model=model, seed=seed, draws=draws, **options)

    def batch(seed):
        found = fit(seed, 2000 if k else 400)  # With K in doubt, a draw takes several sweeps.
        assert found.settings["chosen"] == chosen
        nodes = sorted(found.posterior.nodes)
        counts = [found.posterior.n_communities.get(count, 0) for count in range(len(nodes) + 1)]
        return np.r_[found.posterior.coassignment_matrix(nodes).ravel(), counts]

    chosen = fit(0, 1).settings["chosen"]
    law = exact.posterior(graphs, model, k, chosen["turnover"], chosen=chosen)
    exact.assert_converges(batch, exact.respecting(law, fixed) if fixed else law, TOLERANCE)
    return chosen


@pytest.mark.parametrize("case", every_model(LEARNED, 3), ids=str)
def test_every_model(case):
    chosen = check(exact.small_snapshots(case.directed), case.model, case.k, case.turnover)
    assert chosen["turnover"] == case.turnover


@pytest.mark.parametrize(("k", "turnover"), [(4, False), (None, True)])
@pytest.mark.parametrize("model", SETTINGS, ids=lambda model: type(model).__name__)
def test_fixed_settings(model, k, turnover):
    chosen = check(exact.small_snapshots(directed=False), model, k, turnover)
    for name in "dispersion", "weight_power":
        assert chosen[name] == getattr(model, name, 1)


@pytest.mark.parametrize(("k", "directed"), [(3, True), (None, False)])
@pytest.mark.parametrize(
    "model", [Assortative(), DegreeCorrected()], ids=lambda model: type(model).__name__
)
def test_everything_left_to_the_data(model, k, directed):
    chosen = check(exact.small_snapshots(directed), model, k, "auto", "auto")
    assert chosen["dispersion"] != 1


@pytest.mark.parametrize(("k", "turnover"), [(3, True), (None, False)])
@pytest.mark.parametrize("name", ["assortative", "degree_corrected"])
def test_given_layer_weights(name, k, turnover):
    chosen = check(exact.small_snapshots(directed=False), LEARNED[name], k, turnover, [1, 4, 1])
    assert chosen["layer_weights"] == [0.5, 2, 0.5]


@pytest.mark.parametrize(("k", "directed"), [(4, False), (3, True)])
@pytest.mark.parametrize("name", ["assortative", "degree_corrected"])
def test_signs(name, k, directed):
    graphs = exact.small_snapshots(directed)
    graphs[1].add_weighted_edges_from(
        [(0, 4, -1), (1, 5, -2), (5, 0, -1), (2, 4, -1), (4, 1, -1), (2, 5, -1)]
    )
    assert max(check(graphs, LEARNED[name], k)["negative_weights"]) > 0.1


@pytest.mark.parametrize(("k", "directed", "turnover"), [(None, False, False), (3, True, True)])
def test_two_modes(k, directed, turnover):
    assert check(exact.two_modes(directed), LEARNED["assortative"], k, turnover)["two_modes"]


@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("name", LEARNED)
def test_fixed_nodes(name, k):
    check(exact.small_snapshots(directed=False), LEARNED[name], k, fixed={0: "a", 1: "b", 4: "a"})


@pytest.mark.parametrize("name", ["bernoulli", "diagonally_dominant"])
def test_the_published_models_sample_strays_too(name):
    graphs = exact.small_snapshots(directed=False, n=5)
    graphs[1].add_node(5)
    check(graphs, LEARNED[name], turnover=True)
    check(exact.three_components(directed=False), LEARNED[name], 4)
