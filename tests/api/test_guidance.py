"""Ids, known labels, layer weights, and the settings that replay a fit."""

import inspect
import json
import random
from importlib import metadata

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from fit_helpers import clear_groups, faint_groups, outcome
from level_helpers import ari, planted

import nx_dynsbm
from nx_dynsbm import Assortative
from nx_dynsbm import dynamic_sbm_communities as fit

pytestmark = pytest.mark.usefixtures("_may_warn")


def cliques(*groups):
    G = nx.compose_all(map(nx.complete_graph, groups))
    nx.add_path(G, [group[0] for group in groups])
    return G


def test_ids_are_inherited_and_never_reused():
    a, b, c, d = range(12), range(20, 30), range(40, 48), range(60, 69)
    first = fit(cliques(a, b, c), seed=1)
    assert first.ids == [0, 1, 2]
    second = fit(cliques(a, range(20, 35)), init=first, seed=1)
    assert second.ids == [1, 0]
    third = fit(cliques(a, b, d), init=second, seed=1)
    assert third.ids == [0, 1, 3]
    assert (third.membership[60], third.community_id[60]) == (2, 3)
    assert third.graph.nodes[60]["community_id"] == third.to_pandas()["community_id"].iloc[-1] == 3
    assert fit(cliques(a, b, d), init=list(second), seed=1).ids == [0, 1, 2]


def test_ids_of_moving_members_are_inherited(tmp_path):
    a, b, c = range(12), range(20, 30), range(40, 48)
    weeks = {week: cliques(a, b, c) for week in range(3)}
    first = nx_dynsbm.evolving_sbm_communities(weeks, seed=1)
    weeks = {2: cliques(a, b)} | {t: cliques(a[1:], [0, *range(20, 50)]) for t in (3, 4, 5)}
    weeks[2].add_edges_from(cliques([*b, *range(30, 50)]).edges)
    second = nx_dynsbm.evolving_sbm_communities(weeks, init=first, seed=1)
    second.save(tmp_path / "second.npz")
    for found in second, nx_dynsbm.load(tmp_path / "second.npz"):
        assert found[-1].ids == [1, 0]
        assert [switch[:4] for switch in found.switches()] == [(0, 3, 0, 1)]
        assert found.to_pandas()["community"].iloc[-1] == 1
        G = weeks[5].copy()
        found.annotate({5: G})
        assert G.nodes[0]["community"] == G.nodes[0]["community_id"] == 1
        later = fit(cliques(a[1:], range(20, 50), range(60, 69)), init=found, seed=1)
        assert later.ids == [1, 0, 3]


def test_the_larger_part_of_a_split_keeps_the_id():
    first = fit(cliques(range(20), range(20, 50)), seed=1)
    second = fit(cliques(range(8), range(8, 20), range(20, 50)), init=first, seed=1)
    assert second.ids == [0, 1, 2]
    assert second.community_id[0] == 2


@pytest.mark.parametrize("seed", range(2))
def test_twenty_weekly_refits_keep_ids(seed):
    """The groups grow at different rates, so their order of size turns round."""
    rng, graphs, orders = np.random.default_rng(seed), [], set()
    truth = np.arange(4).repeat([70, 55, 40, 25])
    found, first_id, moved = "auto", {}, set()
    for week in range(21):
        truth = np.append(truth, np.arange(4).repeat([0, 2, 4, 6]))
        mover = int(rng.integers(len(truth)))
        truth[mover] = rng.integers(4)
        moved.add(mover)
        chance = np.where(truth[:, None] == truth, 0.15, 0.01)
        linked = np.triu(rng.random(chance.shape) < chance, 1)
        graphs = [*graphs[-1:], linked | linked.T]
        window = [nx.from_numpy_array(matrix, edge_attr=None) for matrix in graphs]
        found = fit(window, init=found, draws=40, seed=week)
        first_id = found.community_id | first_id
        orders.add(tuple(found.ids[:4]))
    assert len(orders) > 2
    assert np.mean([found.community_id[v] == first_id[v] for v in first_id.keys() - moved]) > 0.97


def test_labels_become_ids_ahead_of_inherited_ones():
    G = cliques(range(12), range(20, 30), range(40, 48))
    found = fit(G, fixed={20: 0, 40: "staff"}, init=fit(G, seed=1), seed=1)
    assert found.ids == [3, 0, "staff"]
    assert fit(G, fixed=pd.Series({20: 7}), seed=1).ids == [8, 7, 9]


def test_known_labels_place_the_others_better():
    gains = []
    for seed in range(3):
        G, truth = planted(4, 150, 0.03, 0.008, seed)
        known = {node: int(truth[node]) for node in range(0, 600, 4)}
        guided, unguided = fit(G, 4, fixed=known, seed=seed), fit(G, 4, seed=seed)
        assert {node: guided.community_id[node] for node in known} == known
        others = {node: truth[node] for node in G if node not in known}
        scores = (
            nx_dynsbm.metrics.adjusted_rand_index(r, others, common=True)
            for r in (guided, unguided)
        )
        gains.append(next(scores) - next(scores))
    assert np.mean(gains) > 0.1


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fixed": {0: "a", "zed": "b"}}, ValueError, "no snapshot: 'zed'"),
        ({"fixed": dict(enumerate("abc")), "K": 2}, ValueError, "3 labels .'a', 'b', 'c'."),
        ({"fixed": [0, 1]}, TypeError, "mapping from node to label"),
        ({"fixed": {1: ["a"]}}, TypeError, "node 1 the unhashable"),
        ({"fixed": {1: np.nan}}, ValueError, "node 1 the label nan"),
        ({"fixed": {1: pd.NA}}, ValueError, "node 1 the label <NA>"),
        ({"turnover": "yes"}, ValueError, "turnover must be"),
        ({"layer_weights": "learn"}, ValueError, "layer_weights must be"),
        ({"layer_weights": 2}, TypeError, "layer_weights must be"),
        ({"layer_weights": [1]}, ValueError, "1 numbers for the 2 layers"),
        ({"layer_weights": {"calls": 1}}, ValueError, "lacks 'mail'"),
        ({"layer_weights": {"calls": 1, "post": 1}}, ValueError, "names 'post'"),
        ({"layer_weights": [1, -1]}, ValueError, "layer 'mail' has -1"),
        ({"layer_weights": [np.nan, 1]}, ValueError, "layer 'calls' has nan"),
        ({"layer_weights": [1, "2"]}, TypeError, "layer 'mail' has '2'"),
        ({"layer_weights": [0, 0]}, ValueError, "all 0"),
        ({"layer_weights": [1, 2], "model": "bernoulli"}, ValueError, "equally"),
    ],
    ids=repr,
)
def test_bad_guidance_is_named(options, error, message):
    with pytest.raises(error, match=message):
        fit({"calls": nx.path_graph(4), "mail": nx.path_graph(4)}, **options)


def test_given_weights_choose_between_layers():
    order = np.random.default_rng(1).permutation(90)
    calls, truth = planted(3, 30, 0.5, 0.03)
    layers = {"calls": calls, "mail": nx.relabel_nodes(calls, dict(enumerate(order.tolist())))}
    found = fit(layers, layer_weights={"mail": 0, "calls": 5}, seed=1)
    assert ari(found, truth) == 1
    assert found.posterior.layer_weights == {"calls": 2, "mail": 0}
    assert ari(fit(layers, layer_weights=np.array([0, 1]), seed=1), truth[order.argsort()]) == 1

    table = found.to_pandas("layers")
    assert list(table) == ["time", "edges", "inside", "expected_inside", "weight"]
    assert table[["time", "edges", "weight"]].to_numpy().tolist() == [
        ["calls", calls.size(), 2],
        ["mail", calls.size(), 0],
    ]
    assert (table["inside"] - table["expected_inside"]).tolist() == pytest.approx(
        [nx.community.modularity(G, found) for G in layers.values()]
    )


def test_a_signed_layer_has_a_negative_weight():
    G = nx.complete_graph(20)
    nx.set_edge_attributes(G, {(u, v): 1 - 2 * ((u + v) % 2) for u, v in G.edges}, "weight")
    found = fit(G, seed=1)
    (row,) = found.to_pandas("layers").to_dict("records")
    assert row["inside"] == 1
    assert row["negative_weight"] > 0
    with pytest.raises(ValueError, match="'layers'"):
        found.to_pandas("edges")


@pytest.mark.parametrize("seed", [None, -3, random.Random(1), np.random.default_rng(1)], ids=type)
def test_settings_replay_the_fit(entry, seed):
    graphs, model = faint_groups(), Assortative(alpha=3)
    first = entry(graphs, model=model, layer_weights=np.arange(1, 4), draws=20, seed=seed)
    settings = json.loads(json.dumps(first.settings, allow_nan=False))
    assert settings == first.settings
    arguments = {k: v for k, v in settings.items() if k in inspect.signature(entry).parameters}
    arguments["model"] = Assortative(**settings["model_fields"])
    assert outcome(entry(graphs, **arguments)) == outcome(first)


def test_settings_name_what_they_cannot_hold():
    graphs, truth = clear_groups()
    nx.set_edge_attributes(graphs[0], 2, ("a", 1))
    settings = fit(graphs, init=truth, fixed={0: "a"}, weight=("a", 1), seed=1).settings
    assert settings["given"] == ["init", "fixed"]
    assert settings["version"] == nx_dynsbm.__version__ == metadata.version("nx-dynsbm")
    assert json.loads(json.dumps(settings)) == settings
