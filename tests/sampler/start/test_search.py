"""The start finds what no sweep would."""

import networkx as nx
import numpy as np
import pytest
from chain_helpers import context_of
from fit_helpers import MODELS
from level_helpers import ari

from nx_dynsbm import dynamic_sbm_communities as fit
from nx_dynsbm.generators import planted_partition_snapshots
from nx_dynsbm.metrics import adjusted_rand_index
from nx_dynsbm.models import as_model
from nx_dynsbm.sampler.start.search import Search

STUCK = np.repeat(range(4), [40, 10, 10, 20])
"""Two groups start as one and a third as two. No single node gains by leaving that state."""


def four_groups(seed):
    return planted_partition_snapshots(4, 20, 0.5, 0.02, T=3, seed=seed)


@pytest.mark.parametrize("K", [4, None])
@pytest.mark.parametrize("model", MODELS)
def test_the_search_frees_a_stuck_start(model, K):
    for seed in range(3):
        graphs, truth = four_groups(seed)
        search = Search(context_of(graphs, as_model(model), K))
        start = search.improve(STUCK, np.random.default_rng(seed), lambda: None)
        init = dict(enumerate(start.labels))
        found = fit(graphs, K, model=model, init=init, warmup=0, draws=90, seed=seed)
        assert adjusted_rand_index(found, truth) == 1


@pytest.mark.usefixtures("_may_warn")
@pytest.mark.parametrize("K", [4, None])
@pytest.mark.parametrize("model", MODELS)
def test_so_do_the_exact_moves(model, K, request):
    if K and model in ("bernoulli", "diagonally_dominant"):
        reason = (
            "alpha is 100 K, so only a merge and a split at once can help, and they seldom meet"
        )
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    for seed in range(4):
        (graphs, truth), init = four_groups(seed), dict(enumerate(STUCK))
        found = fit(graphs, K, model=model, init=init, warmup=0, draws=3000, seed=seed)
        assert adjusted_rand_index(found, truth) == 1


@pytest.mark.parametrize(
    ("crowd", "degree", "cliques", "size", "seed"),
    [(1000, 20, 4, 8, 0), (3000, 40, 12, 7, 1), (6000, 30, 6, 10, 2)],
)
def test_small_groups_beside_a_large_one(crowd, degree, cliques, size, seed):
    G = nx.gnm_random_graph(crowd, crowd * degree // 2, seed)
    for first in range(crowd, crowd + cliques * size, size):
        G.update(nx.complete_graph(range(first, first + size)))
        G.add_edge(first, first - crowd)
    truth = np.arange(1 + cliques).repeat([crowd, *[size] * cliques])
    assert ari(fit(G, seed=seed), truth) == 1
