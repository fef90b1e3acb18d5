"""The sampler for moving members against exact posteriors and slow references."""

from functools import cache

import networkx as nx
import numpy as np
import pytest
from exact import Pairs, assert_converges, figures_of, likelihood
from exact_paths import path_posterior
from scipy import sparse

from nx_dynsbm import (
    Assortative,
    Bernoulli,
    DegreeCorrected,
    DiagonallyDominant,
    LayerStack,
)
from nx_dynsbm.models import PoissonModel
from nx_dynsbm.models.choices import Choices
from nx_dynsbm.models.network import as_matrix, build_network
from nx_dynsbm.models.observe import Observed
from nx_dynsbm.sampler.chain import Context
from nx_dynsbm.sampler.moving import exposure, regroup, sweep
from nx_dynsbm.sampler.moving.chain import PathChain
from nx_dynsbm.sampler.moving.greedy import NEW
from nx_dynsbm.sampler.moving.proposals import Proposals
from nx_dynsbm.sampler.moving.scales import Scales, scaled_context
from nx_dynsbm.sampler.moving.search import PathSearch
from nx_dynsbm.sampler.moving.units import lay_out
from nx_dynsbm.sampler.start.search import Start
from nx_dynsbm.sampler.state import compact

# The digits are the source and the target. A lone digit is a node without links.
ABSENT = ("01 12", "02 1", "01 21")
LATE = ("01", "01 10", "02 21")
PAIRS = ("01 23", "02", "01")
APART = ("01 23", "02 1", "13")
CROSSING = ("01 23", "02 13")

CASES = [
    (CROSSING, False, Assortative(alpha=2, inside_mean=3), 2, False, 1.5),
    (PAIRS, False, Assortative(alpha=1), None, False, 3),
    (APART, False, Assortative(), None, False, 2),
    (APART, True, Assortative(alpha=1), None, True, 3),
    (LATE, False, Assortative(alpha=1), 3, False, 5),
    (CROSSING, False, Assortative(alpha=1), None, False, 1, ("02 13", "01")),
    (ABSENT, True, DegreeCorrected(alpha=1), None, False, 10),
    (ABSENT, False, Bernoulli(alpha=1), None, True, 1),
    (LATE, True, DiagonallyDominant(alpha=2, delta=0.2), 2, False, 1),
]
PLANTED = [case for case in CASES if isinstance(case[2], Assortative)]


def snapshots(listing, directed=False):
    graphs = [nx.DiGraph() if directed else nx.Graph() for _ in listing]
    for graph, items in zip(graphs, listing, strict=True):
        for item in items.split():
            nx.add_path(graph, map(int, item))
    return graphs


def posterior_of(graphs, model, k, turnover, sharpness=1.0, foes=()):
    stack, ones = LayerStack.from_graphs(graphs), np.ones(len(graphs))
    layout = lay_out(stack, turnover)
    if isinstance(model, PoissonModel):
        observed = Observed(layout.stack, ones, None)
        values = observed.friends.damped(Choices(ones, ones, 0 * ones))
        due = None if turnover else exposure.expected_activity(stack, layout)
        network = exposure.strength_network(layout, observed, observed.friends, values, due)
    else:
        network = exposure.trials_network(layout)
    network = network.tempered(1 / sharpness)
    if foes:
        parts = [(units_network(snapshots(foes), layout.paths), ones, 0.8 * ones)]
        network = regroup.with_penalties(network, layout.paths, None, parts)
    return Context(network, model.prior(stack, k)), layout.paths


def units_network(graphs, paths):
    """Further links between the units of a series in which every node has one in each period."""
    n, width = len(paths.node), paths.n_periods
    edges = [(width * u + t, width * v + t) for t, g in enumerate(graphs) for u, v in g.edges]
    links = nx.to_scipy_sparse_array(nx.compose(nx.empty_graph(n), nx.Graph(edges)), dtype=float)
    strengths = links.sum(axis=1)[:, None] * np.eye(width)[paths.period]
    return build_network(links, sparse.csr_array(strengths / np.sqrt(strengths.sum(axis=0))), False)


def new_chain(context, paths, labels=None, seed=2024):
    labels = np.zeros(len(paths.node), int) if labels is None else np.array(labels)
    return PathChain(context, paths, labels, np.random.default_rng(seed), lambda: None)


def dense(network):
    """Each pair of units' links and exposure."""
    n, factors = len(network.strength), network.exposure_matrix().toarray()
    links = np.zeros((n, n))
    sent = network.weights - network.incoming if network.directed else network.weights
    links[np.arange(n).repeat(np.diff(network.indptr)), network.neighbours] = sent
    if network.directed:
        return Pairs(links, factors[:, ::2] @ factors[:, 1::2].T * (1 - np.eye(n)), True)
    foes = 0.0
    if network.signed:
        meet = network.foe_factor[:, None] == network.foe_factor
        costs = as_matrix(network.foe_weights, network.foes, network.foe_start, n).toarray()
        foes = np.triu(meet * np.outer(network.foe_exposure, network.foe_exposure) - costs, 1)
    return Pairs(np.triu(links, 1), np.triu(factors @ factors.T, 1), False, foes)


@cache
def enumerated(listing, directed, model, k, turnover, sharpness, foes=()):
    """The posterior, its exact law, and the appearance of each unit."""
    graphs = snapshots(listing, directed)
    context, paths = posterior_of(graphs, model, k, turnover, sharpness, foes)
    units = sorted((v, t) for t, graph in enumerate(graphs) for v in graph if graph.degree(v))
    law = path_posterior(dense(context.network), units, model, k, len(graphs))
    appearances = [(v, t) for t, graph in enumerate(graphs) for v in sorted(graph)]
    return (context, paths), law, [appearances.index(unit) for unit in units]


def assert_exact(case, moves=0, frequency=1):
    posterior, law, columns = enumerated(*case)
    chain = new_chain(*posterior)
    chain.schedule.frequency[:] = frequency

    def batch(_):
        labels = np.empty((10_000, len(chain.paths.shown)), np.uint16)
        chain.advance(len(labels), labels, moves)
        return figures_of(labels[:, columns])

    assert_converges(batch, law)


@pytest.mark.parametrize("case", CASES)
def test_sweeps_match_enumeration(case):
    assert_exact(case)


@pytest.mark.parametrize("case", PLANTED)
def test_stretches_with_few_candidates_match_enumeration(case, monkeypatch):
    monkeypatch.setattr(PathChain, "candidates", 1)
    assert_exact(case)


@pytest.mark.parametrize("case", PLANTED)
def test_merges_and_splits_over_spans_match_enumeration(case):
    """Sweeps are rare here, and only change the kinds of step that these moves keep."""
    assert_exact(case, moves=4, frequency=0.1)


@pytest.mark.parametrize("candidates", [1, sweep.CANDIDATES])
def test_visits_to_parts_of_paths_match_enumeration(candidates, monkeypatch):
    monkeypatch.setattr(PathChain, "candidates", candidates)
    assert_exact(CASES[1], frequency=[1, 0.3, 0.3, 0.3, 0.6, 0.3, 0.3, 0.3])


@pytest.mark.parametrize(
    "model",
    [Assortative(inside_mean=2, between_mean=1), DegreeCorrected(inside_mean=2, between_mean=1)],
)
def test_a_proposal_gains_what_the_whole_likelihood_does(model):
    """Only the blocks that it touches are weighed."""
    graphs = [nx.gnp_random_graph(12, 0.5, seed=t) for t in range(3)]
    context, paths = posterior_of(graphs, model, None, True)
    pairs, rng, gains = dense(context.network), np.random.default_rng(0), []
    for _ in range(20):
        chain = new_chain(context, paths, rng.permutation(12)[paths.node] % 4)
        before = likelihood(pairs, compact(chain.labels).astype(int), model, 3)
        *seeds, like = rng.choice(np.flatnonzero(paths.period == 1), 4, replace=False)
        gains.append(adopt(chain, np.array(seeds), rng.choice([like, NEW]), slack=1))
        after = likelihood(pairs, compact(chain.labels).astype(int), model, 3)
        assert gains[-1] == pytest.approx(np.log(after / before), abs=1e-3)
    assert 0 < np.count_nonzero(gains) < 20


def adopt(chain, seeds, like, slack=0):
    return chain.adopt(Proposals(0 * seeds, seeds, 0 * seeds + like), slack)


def test_a_spell_with_rates_of_its_own_has_the_poisson_likelihood_at_those_rates():
    graphs = [nx.gnp_random_graph(9, 0.6, seed=t) for t in range(2)]
    context, paths = posterior_of(graphs, Assortative(), None, True)
    weights, inside, between = np.array([[1, 0.7], [1, 0.6], [0.2, 1.3]])
    scales = Scales(weights, inside, between, 0 * weights)
    scaled = scaled_context(context, [], paths, None, np.arange(2), scales)
    assert scaled.prior["known_between"] == 0.2

    def log_odds(pairs, rate_inside, rate_between):
        """Of each pair's lying inside a community."""
        excess = (rate_inside - rate_between) * pairs.exposure
        return pairs.links * np.log(rate_inside / rate_between) - excess + pairs.foes

    t = paths.period[:, None]
    expected = weights[t] * log_odds(dense(context.network), 3 * inside[t], (between * inside)[t])
    assert log_odds(dense(scaled.network), 3, 0.2) == pytest.approx(expected, abs=1e-5)


def test_bernoulli_units_have_one_trial_for_each_snapshot_that_they_share():
    # The units are 0 and 2 at times 0, 1 and 2, and 1 at times 0 and 2. Its first covers time 1.
    pairs = dense(posterior_of(snapshots(ABSENT), Bernoulli(), 2, False)[0].network)
    linked = [(0, 3), (1, 6), (2, 4), (3, 5), (4, 7)]
    unlinked = [(0, 5), (1, 3), (2, 7), (3, 6)]
    assert list(zip(*pairs.links.nonzero(), strict=True)) == linked
    assert list(zip(*pairs.exposure.nonzero(), strict=True)) == sorted(linked + unlinked)
    assert set(pairs.exposure.flat) == {0, 1}


@pytest.mark.parametrize("directed", [False, True])
def test_identical_snapshots_each_have_the_network_of_one(directed):
    graph, one = nx.gnp_random_graph(9, 0.6, seed=1, directed=directed), np.ones(1)
    alone = Observed(LayerStack.from_graphs(graph), one, None).network(Choices(one, one, 0 * one))
    pairs = dense(posterior_of([graph] * 2, Assortative(), 2, False)[0].network)
    assert pairs.links == pytest.approx(np.kron(dense(alone).links, np.eye(2)))
    assert pairs.exposure == pytest.approx(np.kron(dense(alone).exposure, np.eye(2)))


def test_scores_far_beyond_the_range_of_exp_keep_the_certain_paths():
    posterior = posterior_of(snapshots(CROSSING), Assortative(), 2, False, sharpness=1e4)
    labels = np.empty((50, 8), np.uint16)
    (log,) = new_chain(*posterior, [0, 0, 0, 1, 1, 0, 1, 1]).advance(50, labels)
    assert (labels == [0, 0, 1, 1, 0, 1, 0, 1]).all()
    assert (log.traces[:, -1] == 0.5).all()
    assert np.isfinite(log.traces).all()


@pytest.fixture
def brief_merger():
    """Three cliques over ten snapshots, in four of which two are one; and the true labels."""
    apart, together = nx.disjoint_union_all([nx.complete_graph(8)] * 2), nx.complete_graph(16)
    graphs = [apart] * 3 + [together] * 4 + [apart] * 3
    graphs = [nx.disjoint_union(graph, nx.complete_graph(8)) for graph in graphs]
    truth = np.arange(3).repeat(80).reshape(24, 10)
    truth[8:16, 3:7] = 0
    return *posterior_of(graphs, Assortative(alpha=1), None, False, sharpness=3), truth.ravel()


def test_a_proposal_is_adopted_over_just_the_span_that_gains(brief_merger):
    context, paths, truth = brief_merger
    chain, eight = new_chain(context, paths, paths.node // 8), np.arange(8)
    second, third = 10 * (8 + eight) + 4, 10 * (16 + eight) + 4
    assert adopt(chain, third, 4) == 0
    assert adopt(chain, third[:4], NEW) == 0
    assert (chain.labels == paths.node // 8).all()
    assert adopt(chain, second, 4) > 0
    assert (chain.labels == truth).all()


@pytest.mark.parametrize("seed", range(3))
def test_merges_and_splits_alone_find_an_event_and_its_dates(brief_merger, seed):
    context, paths, truth = brief_merger
    chain = new_chain(context, paths, paths.node // 8, seed)
    chain.schedule.frequency[:] = 0
    chain.advance(200, None, 50)
    found, true = (each.reshape(24, 10).T for each in (chain.labels, truth))
    assert ((found[:, :, None] == found[:, None]) == (true[:, :, None] == true[:, None])).all()


def test_a_chain_that_takes_over_a_schedule_revisits_the_switches(brief_merger):
    """It has only guessed which of them belong to events."""
    context, paths, truth = brief_merger
    chain, seldom = new_chain(context, paths, truth), np.full(len(truth), 0.1)
    chain.take_schedule(Start(truth, 0, seldom, seldom, seldom))
    due = chain.schedule.frequency.reshape(24, 10)[:, 1:] == 1
    assert (due == (np.diff(truth.reshape(24, 10)) != 0)).all()


def test_renaming_follows_the_members_or_else_the_reference(brief_merger):
    context, paths, truth = brief_merger
    search, swapped = PathSearch(context, paths), truth.copy().reshape(24, 10)
    swapped[:, 8:] = (swapped[:, 8:] + 1) % 3
    renamed = search.renamed(swapped.ravel()).reshape(24, 10)
    assert (renamed[:, 7:] == renamed[:, 7:8]).all()
    other_heir = np.where((paths.node < 16) & (paths.period >= 3) & (paths.period < 7), 1, truth)
    assert (search.renamed(other_heir, truth) == truth).all()
