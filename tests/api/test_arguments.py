"""The arguments of both entry points, at and beyond their limits."""

import random

import networkx as nx
import numpy as np
import psutil
import pytest
from fit_helpers import (
    assert_finds,
    assert_valid,
    clear_groups,
    faint_groups,
    may_warn,
    outcome,
    partitions,
)

from nx_dynsbm import Assortative, dynamic_sbm_communities

pytestmark = pytest.mark.filterwarnings("error")


@may_warn
@pytest.mark.parametrize("graph", [nx.path_graph(6), nx.empty_graph(6)], ids=["path", "no edges"])
@pytest.mark.parametrize("K", [1, 6, np.int8(2)])
def test_the_least_and_the_most_communities(fit, graph, K):
    found = fit([graph, graph], K)
    assert_valid(found, [graph, graph])
    assert all(len(partition) <= K for partition in partitions(found))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"K": 0}, ValueError, "K must be at least 1"),
        ({"K": 2.5}, TypeError, "K must be an integer"),
        ({"K": True}, TypeError, "K must be an integer"),
        ({"K": "2"}, TypeError, "K must be an integer"),
        ({"K": 5}, ValueError, "only 4 nodes"),
        ({"model": "louvain"}, ValueError, "assortative"),
        ({"chains": 0}, ValueError, "chains"),
        ({"warmup": -1}, ValueError, "warmup"),
        ({"draws": 0}, ValueError, "draws"),
        ({"draws": 1e3}, TypeError, "draws"),
        ({"estimate": "best"}, ValueError, "dahl"),
        ({"init": "louvain"}, ValueError, "init must be"),
        ({"init": [0, 0, 1, 1]}, TypeError, "init must be"),
        ({"init": [["0", "1"], ["2", "3"]]}, ValueError, "none of the snapshots' nodes"),
        ({"executor": 4}, TypeError, "Executor"),
        ({"seed": "one"}, (TypeError, ValueError), "seed"),
    ],
    ids=repr,
)
def test_bad_arguments_are_named(entry, options, error, message):
    with pytest.raises(error, match=message):
        entry([nx.path_graph(4)], **options)


@pytest.mark.parametrize("K", [300, None])
def test_more_communities_than_a_byte_can_count(entry, K):
    G = nx.caveman_graph(300, 6)
    assert_finds(entry([G, G], K, warmup=10, draws=20), list(nx.connected_components(G)))


@may_warn
def test_every_model_can_hold_that_many(fit):
    """So few links cannot pay for a rate between each two cliques, so the chains start there."""
    G = nx.caveman_graph(260, 12)
    found = fit([G], 260, init=list(nx.connected_components(G)), chains=1, warmup=0, draws=2)
    assert_valid(found, [G])
    assert len(partitions(found)[0]) > 255


@may_warn
def test_more_communities_than_the_data_fill(fit):
    graphs = [nx.caveman_graph(2, 6)] * 4
    with pytest.warns(UserWarning, match="K is 12, but the data fill only") as caught:
        found = fit(graphs, 12)
    assert_valid(found, graphs)
    assert all(len(partition) < 12 for partition in partitions(found))
    assert {warning.filename for warning in caught} == {__file__}


STARTS = {
    "partial": [range(5), range(10, 15)],
    "stale": [{*range(10), "gone"}, range(10, 20), range(20, 30), {"left"}],
    "wrong": [range(first, 30, 3) for first in range(3)],
    "together": [range(30)],
    "singletons": {v: f"group {v}" for v in range(30)},
    "random": "random",
}


@pytest.mark.parametrize("K", [3, None])
@pytest.mark.parametrize("start", STARTS)
def test_any_start_leads_to_the_groups(fit, start, K):
    graphs, truth = clear_groups()
    assert_finds(fit(graphs, K, init=STARTS[start]), truth)


@may_warn
@pytest.mark.parametrize("K", [2, None])
@pytest.mark.parametrize("start", ["singletons", "partial", "random"])
def test_the_shortest_run(fit, start, K):
    graphs, _ = clear_groups()
    assert_valid(fit(graphs, K, init=STARTS[start], chains=1, warmup=0, draws=1), graphs)


@pytest.mark.parametrize("estimate", ["marginal", "dahl", "vi"])
def test_every_estimate(fit, estimate):
    graphs, truth = clear_groups()
    assert_finds(fit(graphs, estimate=estimate), truth)


@may_warn
@pytest.mark.parametrize("kind", [int, random.Random, np.random.RandomState, np.random.default_rng])
def test_every_kind_of_seed(entry, kind):
    one, same, other = (outcome(entry(faint_groups(), seed=kind(s), draws=50)) for s in (1, 1, 2))
    assert one == same != other


def test_draws_beyond_memory_are_refused(fit):
    with pytest.raises(ValueError, match=r"GiB.*fewer `draws`"):
        fit(clear_groups()[0], draws=10**12)


def test_a_coassignment_matrix_beyond_memory_is_refused(free_memory):
    posterior = dynamic_sbm_communities(nx.caveman_graph(500, 8), seed=1, draws=10).posterior
    free_memory(2**24)
    with pytest.raises(ValueError, match=r"GiB.*nodes"):
        posterior.coassignment_matrix()
    assert posterior.coassignment_matrix([0, 1]).shape == (2, 2)


@pytest.mark.parametrize("K", [40, None])
@pytest.mark.parametrize("model", ["degree_corrected", "bernoulli", "diagonally_dominant"])
def test_rates_beyond_memory_are_refused(entry, model, K, free_memory):
    """The labels would fit. A rate for each pair of the 40 communities would not."""
    free_memory(2**25)
    with pytest.raises(ValueError, match=r"GiB.*fewer `draws`"):
        entry([nx.caveman_graph(40, 24)], K, model=model, draws=2000)


@pytest.fixture
def free_memory(monkeypatch):
    """Set the bytes that the machine reports as free."""
    memory = psutil.virtual_memory()
    return lambda size: monkeypatch.setattr(
        psutil, "virtual_memory", lambda: memory._replace(available=size)
    )


@pytest.mark.parametrize("value", [1e-12, 1e50])
@pytest.mark.parametrize("name", ["dispersion", "inside_mean", "between_mean"])
def test_a_setting_beyond_the_arithmetic_is_refused(name, value):
    with pytest.raises(ValueError, match=f"{name} must be between"):
        Assortative(**{name: value})
