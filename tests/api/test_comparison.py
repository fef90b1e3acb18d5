import math

import networkx as nx
import numpy as np
import pytest

from nx_dynsbm import Assortative, LayerStack, compare_models, comparison, generators
from nx_dynsbm._seed import seed_sequence
from nx_dynsbm.layers.pairs import major_of, minor_of


def test_roles_need_a_full_matrix():
    rates = [[0.02, 0.3, 0.02], [0.3, 0.02, 0.1], [0.02, 0.1, 0.3]]
    graphs, _ = generators.stochastic_block_snapshots([100] * 3, rates, T=3, seed=1)
    own = Assortative(alpha=5)
    best, other = compare_models(graphs, [own, "degree_corrected"], seed=1)
    assert (best.model, other.model) == ("degree_corrected", own)
    assert best.score - other.score > 3 * math.hypot(best.standard_error, other.standard_error) > 0


def test_many_small_communities_need_the_default():
    graphs, _ = generators.mixing_partition_snapshots(1000, 25, 6, 0.3, 5, matrices=True, seed=1)
    assert (
        compare_models(graphs, ["degree_corrected", "assortative"], seed=1)[0][0] == "assortative"
    )


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("p", [0.1, 0.8])
def test_lasting_ties_score_as_the_true_rate_would(p, directed):
    # A leak would beat the true rate, and rates left a tenth too low would fall short of it.
    G = nx.gnp_random_graph(250, p, seed=1, directed=directed)
    stack, density = LayerStack.from_graphs([G] * 3), nx.density(G)
    folds = comparison.hold_out(stack, np.random.default_rng(seed_sequence(1)))
    links = np.hstack([fold.links for fold in folds])
    oracle = np.sum(links * math.log(density) + (3 - links) * math.log(1 - density))
    (row,) = compare_models(stack, ["bernoulli"], K=1, seed=1)
    assert row.score == pytest.approx(oracle, rel=0.001)


def test_folds_cover_each_pair_once_and_hide_it_everywhere():
    graphs = [nx.gnp_random_graph(20, 0.2, seed=t, directed=True) for t in range(3)]
    seen = []
    for fold in comparison.hold_out(LayerStack.from_graphs(graphs), np.random.default_rng(0)):
        pairs = list(zip(major_of(fold.pairs).tolist(), minor_of(fold.pairs).tolist(), strict=True))
        hidden = {*pairs, *((v, u) for u, v in pairs)}
        for G, H in zip(graphs, fold.training.to_networkx(), strict=True):
            assert set(H.edges) == set(G.edges) - hidden
        assert fold.links[1].tolist() == [sum(G.has_edge(v, u) for G in graphs) for u, v in pairs]
        seen += pairs
    assert sorted(seen) == sorted(nx.complete_graph(20).edges)


@pytest.mark.filterwarnings("error")
def test_all_four_by_default_and_the_same_for_the_same_seed(monkeypatch):
    monkeypatch.setattr(comparison, "_ENOUGH_LINKED_PAIRS", 1)
    G = nx.karate_club_graph()
    rows = compare_models(G, seed=3)
    assert {row.model for row in rows} == set(comparison.MODELS)
    assert [row.score for row in rows] == sorted((row.score for row in rows), reverse=True)
    assert compare_models(G, [rows[2].model], seed=3) == [rows[2]]


def test_signed_networks_leave_the_bernoulli_models_out(monkeypatch):
    monkeypatch.setattr(comparison, "_ENOUGH_LINKED_PAIRS", 1)
    G = nx.complete_graph(20)
    nx.set_edge_attributes(G, {(u, v): 1 if u % 2 == v % 2 else -1 for u, v in G.edges}, "weight")
    assert {row.model for row in compare_models(G, seed=1)} == {"assortative", "degree_corrected"}


@pytest.mark.parametrize(
    ("size", "models", "error", "message"),
    [
        (3, None, ValueError, "10 linked pairs"),
        (9, [], ValueError, "no models"),
        (9, ["louvain"], ValueError, "Unknown model"),
        (9, "bernoulli", TypeError, "list of models"),
    ],
)
def test_refusals(size, models, error, message):
    with pytest.raises(error, match=message):
        compare_models(nx.complete_graph(size), models)
