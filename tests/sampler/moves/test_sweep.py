"""Sweeps sample the posterior with no merge or split to hide an error of theirs."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from chain_helpers import (
    LEARNED,
    PLAIN,
    SET,
    Case,
    assert_samples,
    context_of,
    draw,
    every_kind_of_data,
    every_model,
    new_chain,
)

from nx_dynsbm import Assortative
from nx_dynsbm.sampler import chain as chain_module
from nx_dynsbm.sampler.moves.sweep import FEW_BLOCKS


@pytest.mark.parametrize(
    "case",
    every_model(SET, 3)
    + every_kind_of_data(SET)
    + [Case(model, 3) for model in LEARNED.values()]
    + [Case(model, fixed=True) for model in LEARNED.values()],
    ids=str,
)
def test_sweeps_alone(case):
    assert_samples(case.chain(), case.law())


# Rates far apart make the typical field a poor guess, which leaves the Metropolis test much to do.
UNEVEN = Assortative(alpha=0.5, inside_mean=6, between_mean=0.5, **PLAIN)
MANY = FEW_BLOCKS + 2


@pytest.mark.parametrize(
    "case",
    [
        Case(UNEVEN, MANY, n=6),
        Case(UNEVEN, MANY, directed=True, turnover=True, n=6),
        Case(UNEVEN, MANY, signed=True, fixed=True),
        Case(UNEVEN, MANY, signed=True, two_modes=True),
        Case(LEARNED["assortative"], 2 * MANY),
    ],
    ids=str,
)
def test_the_shortcut_to_unlinked_blocks(case):
    assert_samples(case.chain(), case.law(), 20_000)  # With uneven rates the chain mixes slowly.


def test_the_shortcut_skips_unused_blocks():
    """With K inferred, communities leave gaps among the blocks, which nothing may enter."""
    case = Case(UNEVEN, fixed=True)
    chain = case.chain([MANY, 1, 4, 7, MANY])
    assert_samples(chain, case.law())
    assert chain.state.summary["top"] > FEW_BLOCKS


@pytest.mark.parametrize("case", [Case(model, 2) for model in SET.values()], ids=str)
def test_a_schedule_that_skips_nodes(case, monkeypatch):
    """Visits that followed a node's doubt while draws are kept would favour the sure states."""
    monkeypatch.setattr(chain_module, "SMALL", 0)
    chain = case.chain()
    assert any(chain.advance(5) and chain.schedule.frequency.min() < 0.5 for _ in range(1000))
    frequency = chain.schedule.frequency.copy()
    assert_samples(chain, case.law())
    assert np.array_equal(chain.schedule.frequency, frequency)


def test_each_node_is_visited_as_often_as_its_frequency_says():
    """With next to no data and equal shares, a visit changes the label half of the time."""
    chain = Case(Assortative(alpha=1e6, dispersion=1e6, weight_power=1, inside_mean=1), 2).chain()
    chain.schedule.frequency[:] = frequency = [1, 0.5, 0.3, 1 / 16, 0]
    changes = np.diff(draw(chain, 50_000), axis=0) != 0
    assert 2 * changes.mean(axis=0) == pytest.approx(frequency, rel=0.1)


def test_visits_reach_every_node_of_a_long_schedule():
    """Due nodes are listed a word at a time, and the last word is not full."""
    G = nx.cycle_graph(150)
    model = Assortative(alpha=1e6, dispersion=1e6, weight_power=1, inside_mean=1)
    chain = new_chain(context_of([G], model, 2), np.arange(150) % 2)
    chain.schedule.frequency[:] = frequency = np.resize([1, 0.5, 0, 0.25, 0.75], 150)
    changes = np.diff(draw(chain, 20_000), axis=0) != 0
    assert 2 * changes.mean(axis=0) == pytest.approx(frequency, rel=0.1)


@pytest.mark.parametrize("home", [0, 1])
@pytest.mark.parametrize("name", ["assortative", "degree_corrected"])
def test_odds_beyond_the_range_of_a_float_still_favour_the_best_block(name, home):
    """Node 30 is thousands of nats better off in either of two cliques than in the third."""
    G = nx.disjoint_union_all([nx.complete_graph(10)] * 3)
    G.add_edges_from((30, (node + 10 * home) % 20) for node in [*range(9), *range(10, 17)])
    context = context_of([G], replace(SET[name], dispersion=1e-3), 3)
    best = np.r_[np.arange(30) // 10, home]
    # A full matrix would draw rates that suit the wrong block, so it only has to stay.
    start = np.r_[best[:30], 2] if name == "assortative" else best
    for seed in range(20):
        chain = chain_module.Chain(context, start, np.random.default_rng(seed), lambda: None)
        assert draw(chain, 1)[0].tolist() == best.tolist()
