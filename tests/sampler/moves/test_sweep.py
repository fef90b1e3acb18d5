"""Sweeps sample the posterior with no merge or split to hide an error of theirs."""

import numpy as np
import pytest
from chain_helpers import (
    LEARNED,
    PLAIN,
    SET,
    Case,
    assert_samples,
    draw,
    every_kind_of_data,
    every_model,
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
