"""The sampler for moving members against exact posteriors and slow references."""

import networkx as nx
import numba
import numpy as np
import pytest
from exact import Pairs, assert_converges, figures_of
from exact_paths import path_posterior

from nx_dynsbm import (
    Assortative,
    Bernoulli,
    DegreeCorrected,
    DiagonallyDominant,
    LayerStack,
    _simd,
)
from nx_dynsbm.models import PoissonModel
from nx_dynsbm.models.dispersion import temper
from nx_dynsbm.sampler.chain import Position
from nx_dynsbm.sampler.moving import sweep
from nx_dynsbm.sampler.moving.chain import PathChain
from nx_dynsbm.sampler.moving.spans import adopt_best_span
from nx_dynsbm.sampler.moving.units import lay_out

# The digits are the source and the target. A lone digit is a node without links.
ABSENT = ["01 12", "02 1", "01 21"]
LATE = ["01", "01 10", "02 21"]
CROSSING = ["01 23", "02 13"]


def snapshots(listing, directed=False):
    graphs = [nx.DiGraph() if directed else nx.Graph() for _ in listing]
    for graph, items in zip(graphs, listing, strict=True):
        for item in items.split():
            nx.add_path(graph, map(int, item))
    return graphs


def new_chain(graphs, model, k, turnover, sharpness=1.0):
    stack, poisson = LayerStack.from_graphs(graphs), isinstance(model, PoissonModel)
    network, paths = lay_out(stack, model.network(stack, turnover), poisson, turnover)
    labels = np.zeros(len(paths.node), int)
    position = Position(labels, model.prior(stack, k), np.array([2024], np.uint64))
    return PathChain(temper(network, 1 / sharpness), paths, position, lambda: None)


def dense(network):
    """Each pair of units' links and exposure."""
    n = len(network.strength)
    links, exposure = np.zeros((n, n)), np.zeros((n, network.n_channels))
    sent = network.weights - network.incoming if network.directed else network.weights
    links[np.arange(n).repeat(np.diff(network.indptr)), network.neighbours] = sent
    owner = np.arange(n).repeat(np.diff(network.channel_start))
    exposure[owner, network.channels] = network.exposure
    if network.directed:
        met = exposure[:, ::2] @ exposure[:, 1::2].T
        return Pairs(links, met * (1 - np.eye(n)), True)
    return Pairs(np.triu(links, 1), np.triu(exposure @ exposure.T, 1), False)


@pytest.mark.parametrize(
    ("listing", "directed", "model", "k", "turnover", "sharpness"),
    [
        (CROSSING, False, Assortative(alpha=2, inside_mean=3), 2, False, 1.5),
        (CROSSING, False, Assortative(), 3, False, 2),
        (ABSENT, False, Assortative(), None, False, 2),
        (ABSENT, True, Assortative(alpha=1), None, True, 5),
        (LATE, False, Assortative(alpha=1), 3, False, 5),
        (ABSENT, True, DegreeCorrected(alpha=1), None, False, 10),
        (ABSENT, False, Bernoulli(alpha=1), None, True, 1),
        (LATE, True, DiagonallyDominant(alpha=2, delta=0.2), 2, False, 1),
    ],
)
def test_sweeps_match_enumeration(listing, directed, model, k, turnover, sharpness):
    graphs = snapshots(listing, directed)
    chain = new_chain(graphs, model, k, turnover, sharpness)
    units = sorted((v, t) for t, graph in enumerate(graphs) for v in graph if graph.degree(v))
    founders = set(chain.paths.node[chain.paths.founder].tolist())
    assert founders == set(graphs[0])
    law = path_posterior(dense(chain.network), units, founders, model, k, len(graphs))
    appearances = [(v, t) for t, graph in enumerate(graphs) for v in sorted(graph)]
    columns = [appearances.index(unit) for unit in units]

    def batch(_):
        return figures_of(np.vstack([chain.advance(500).labels[:, columns] for _ in range(20)]))

    assert_converges(batch, law)


def test_bernoulli_units_have_one_trial_for_each_snapshot_that_they_share():
    # The units are 0 and 2 at times 0, 1 and 2, and 1 at times 0 and 2. Its first covers time 1.
    pairs = dense(new_chain(snapshots(ABSENT), Bernoulli(), 2, False).network)
    linked = [(0, 3), (1, 6), (2, 4), (3, 5), (4, 7)]
    unlinked = [(0, 5), (1, 3), (2, 7), (3, 6)]
    assert list(zip(*pairs.links.nonzero(), strict=True)) == linked
    assert list(zip(*pairs.exposure.nonzero(), strict=True)) == sorted(linked + unlinked)
    assert set(pairs.exposure.flat) == {0, 1}


@pytest.mark.parametrize("directed", [False, True])
def test_identical_snapshots_divide_the_shared_network_evenly(directed):
    graph = nx.gnp_random_graph(9, 0.6, seed=1, directed=directed)
    shared = dense(Assortative().network(LayerStack.from_graphs([graph] * 2), False))
    pairs = dense(new_chain([graph] * 2, Assortative(), 2, False).network)
    assert pairs.links == pytest.approx(np.kron(shared.links, np.eye(2) / 2))
    assert pairs.exposure == pytest.approx(np.kron(shared.exposure, np.eye(2) / 2))


def test_cheap_exp_is_exp_where_it_matters():
    cheap_exp = numba.njit(lambda x: _simd.cheap_exp(x))
    for x in np.linspace(sweep.LEAST_SCORE, sweep.MODERATE, 101):
        assert cheap_exp(x) == pytest.approx(np.exp(x), rel=1e-11 if x > -50 else 1e-6, abs=0)


def test_scores_far_beyond_the_range_of_exp_keep_the_certain_paths():
    chain = new_chain(snapshots(CROSSING), Assortative(), 2, False, sharpness=1e4)
    chain.assign(np.array([0, 0, 0, 1, 1, 0, 1, 1]))
    chain.recount()
    log = chain.advance(50)
    assert (log.labels == [0, 0, 1, 1, 0, 1, 0, 1]).all()
    assert (log.traces[:, sweep.STAY] == 0.5).all()
    assert np.isfinite(log.traces).all()


def test_a_merge_is_adopted_over_just_the_span_that_gains():
    apart, together = nx.disjoint_union_all([nx.complete_graph(8)] * 2), nx.complete_graph(16)
    graphs = [apart] * 3 + [together] * 4 + [apart] * 3
    graphs = [nx.disjoint_union(graph, nx.complete_graph(8)) for graph in graphs]
    chain = new_chain(graphs, Assortative(), 3, False, sharpness=10)
    chain.assign(chain.paths.node // 8)
    chain.recount()
    second, third = (np.flatnonzero(chain.labels == block) for block in (1, 2))
    assert adopt_best_span(chain, third, np.zeros(80, np.uint16)) == 0
    assert (chain.labels == chain.paths.node // 8).all()
    assert adopt_best_span(chain, second, np.zeros(80, np.uint16)) > 0
    assert (chain.labels[second].reshape(8, 10) == [1, 1, 1, 0, 0, 0, 0, 1, 1, 1]).all()
