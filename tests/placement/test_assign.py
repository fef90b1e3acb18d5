import networkx as nx
import numpy as np
import pytest
from fit_helpers import MODELS, clear_groups, groups, nested_groups
from posterior_helpers import as_communities, as_samples

from nx_dynsbm import LayerStack, dynamic_sbm_communities, generators, load


def without(graphs, nodes):
    return [G.subgraph(set(G) - set(nodes)).copy() for G in graphs]


@pytest.fixture(scope="module")
def cliques():
    """Two cliques, of 0 to 19 and of 20 to 39, and a stray pair."""
    G = nx.barbell_graph(20, 0)
    G.add_edge("p", "q")
    return dynamic_sbm_communities(G, fixed={0: "left", 39: "right"}, seed=1)


@pytest.mark.parametrize("turnover", [False, True])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_a_loaded_result_places_held_out_nodes(model, directed, turnover, tmp_path):
    graphs, truth = clear_groups(directed=directed)
    options = {"model": model, "turnover": turnover, "draws": 30, "seed": 1}
    fit = dynamic_sbm_communities(without(graphs, range(0, 30, 4)), 3, **options)
    fit.save(tmp_path / "fit")
    assigned = load(tmp_path / "fit").assign(graphs)
    assert all(node in assigned[assigned.membership[node]] for node in graphs[0])
    assert groups(assigned) == groups(truth)
    assert fit.community_id.items() <= assigned.community_id.items()
    assert fit.confidence.items() <= assigned.confidence.items()
    assert assigned.confidence == fit.assign(LayerStack.from_graphs(graphs)).confidence


@pytest.mark.parametrize("model", ["assortative", "degree_corrected", "bernoulli"])
def test_confidence_is_calibrated(model):
    graphs, truth = generators.mixing_partition_snapshots(3000, 3, 3, 0.55, 8, seed=1)
    new = range(0, 3000, 3)
    fit = dynamic_sbm_communities(without(graphs, new), 3, model=model, draws=50, seed=1)
    assigned = fit.assign(graphs[:1])
    home = [max(truth, key=lambda group, c=c: len(group & c)) for c in fit]
    placed = [v for v in new if assigned.community_id[v] < 3]
    accuracy = np.mean([v in home[assigned.community_id[v]] for v in placed])
    assert 0.5 < accuracy < 0.9
    assert np.mean([assigned.confidence[v] for v in placed]) == pytest.approx(accuracy, abs=0.04)


def test_bernoulli_probabilities_are_the_models_own():
    inside, between = np.full((1, 2, 2), [0.6, 0.3], "f4"), np.full((1, 2, 2, 2), 0.1, "f4")
    samples = as_samples([[[0, 0, 0, 1, 1]] * 2], inside=inside, between=between)
    fit = as_communities(samples)
    fit.settings["weight"] = "weight"
    first, second = 0.6 * 0.4**2 * 0.1 * 0.9, 0.1 * 0.9**2 * 0.3 * 0.7
    assigned = fit.assign(nx.Graph([("new", 0), ("new", 4)]))
    assert assigned.community_id["new"] == 1
    assert assigned.confidence["new"] == pytest.approx(second / (first + second))


def test_roles_are_told_by_direction():
    # In a cycle of roles, strengths are all alike and so are the undirected rates between them.
    rates = 0.02 + 0.5 * np.roll(np.eye(3), 1, axis=1)
    graphs, truth = generators.stochastic_block_snapshots(
        [20] * 3, rates, T=3, directed=True, seed=1
    )
    for model in "degree_corrected", "bernoulli":
        fit = dynamic_sbm_communities(
            without(graphs, [0, 1, 20, 21, 40, 41]), 3, model=model, seed=1
        )
        assert groups(fit.assign(graphs)) == groups(truth)


@pytest.mark.parametrize("model", ["assortative", "degree_corrected", "bernoulli"])
def test_each_level_places_by_its_own_communities(model):
    graphs, new = nested_groups(), range(1, 72, 12)
    fit = dynamic_sbm_communities(without(graphs, [*new, 72]), 2, model=model, draws=30, seed=1)
    assert len(fit.levels[0]) >= 6
    for level in fit.levels:
        ids = level.assign(graphs).community_id
        assert [ids[v] for v in new] == [level.community_id[v - 1] for v in new]


def test_both_sides_of_a_bipartite_graph():
    rng, side = np.random.default_rng(1), np.arange(60) % 3
    linked = rng.random((60, 60)) < np.where(side[:, None] == side, 0.6, 0.03)
    (G,) = LayerStack.from_biadjacency(linked).to_networkx()
    fit = dynamic_sbm_communities(without([G], [v for v in G if v[1] < 6]), 3, seed=1)
    assert groups(fit.assign(G)) == groups({v for v in G if v[1] % 3 == c} for c in range(3))


def test_chains_strays_and_nodes_without_a_path(cliques):
    G = nx.Graph([("a", 1), ("a", 2), ("b", "a"), ("c", "b"), ("x", "y"), ("r", "p"), ("s", "r")])
    G.add_nodes_from(["alone", 25])
    assigned = cliques.assign(G)
    assert dict(zip(assigned.ids, assigned, strict=True)) == {
        "left": {1, 2, "a", "b", "c"},
        "right": {25},
        cliques.community_id["p"]: {"p", "r", "s"},
        1: {"alone"},
        2: {"x", "y"},
    }
    assert assigned.confidence["a"] > assigned.confidence["b"] > assigned.confidence["c"] > 0.5


def test_weights_count_and_a_tie_is_a_toss(cliques):
    G = nx.Graph([("a", 1, {"weight": 5}), ("a", 25), ("b", 1), ("b", 25)])
    assigned = cliques.assign(G)
    assert assigned.community_id["a"] == "left"
    assert assigned.confidence["b"] == pytest.approx(0.5, abs=0.05)


def test_enemies_tell_a_node_where_it_is_not():
    G = nx.complete_graph(30)
    nx.set_edge_attributes(G, {(u, v): 1 if u % 2 == v % 2 else -1 for u, v in G.edges}, "weight")
    fit = dynamic_sbm_communities(G, seed=1)
    newcomers = nx.Graph()
    newcomers.add_weighted_edges_from([("a", 0, -1), ("a", 2, -1), ("a", 4, -1), ("b", "a", -1)])
    assigned = fit.assign(newcomers)
    assert [assigned.community_id[v] for v in "ab"] == [fit.community_id[v] for v in (1, 0)]
    assert assigned.confidence["a"] > 0.8
    with pytest.raises(ValueError, match="negative weight"):
        dynamic_sbm_communities(nx.path_graph(5), model="bernoulli").assign(newcomers)


def test_layers_and_units_count_as_in_the_fit():
    G = nx.barbell_graph(20, 0)
    nx.set_edge_attributes(G, 1000, "weight")
    fit = dynamic_sbm_communities({"real": G, "noise": G}, layer_weights=[1, 0], seed=1)

    def tie(weight, *others):
        return nx.Graph([("new", v, {"weight": weight}) for v in others])

    assigned = fit.assign({"noise": tie(1000, 1, 2, 3), "real": tie(1000, 30)})
    assert assigned.community_id["new"] == fit.community_id[30]
    assert fit.assign(tie(10, 30)).confidence["new"] < 0.6 < assigned.confidence["new"]


def test_no_new_nodes_or_no_fitted_ones(cliques):
    assert cliques.assign(nx.Graph()) == []
    assert cliques.assign(nx.path_graph([21, 22, 0])).ids == ["right", "left"]
    assert dynamic_sbm_communities(nx.Graph()).assign(nx.path_graph(2)) == [{0, 1}]
    with pytest.raises(ValueError, match="directed=False"):
        cliques.assign(LayerStack.from_graphs(nx.DiGraph([(0, "a")])))
