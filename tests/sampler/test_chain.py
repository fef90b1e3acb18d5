"""All moves together sample the posterior, and the running statistics stay true."""

import itertools

import exact
import numpy as np
import pytest
from chain_helpers import (
    LEARNED,
    SET,
    TOLERANCE,
    Case,
    assert_samples,
    context_of,
    draw,
    every_kind_of_data,
    every_model,
    new_chain,
)

from nx_dynsbm import Assortative, Bernoulli, DiagonallyDominant
from nx_dynsbm.generators import planted_partition_snapshots
from nx_dynsbm.sampler import chain as chain_module
from nx_dynsbm.sampler.moves.merge_split import NO_ANCHOR

CASES = every_model(SET, 5) + every_kind_of_data(SET)
CONJUGATE = [case for case in CASES if not isinstance(case.model, DiagonallyDominant)]


@pytest.mark.parametrize("name", LEARNED)
def test_thinned_draws(name):
    case = Case(LEARNED[name], directed=True)
    assert_samples(case.chain(), case.law(), count=2000, moves=0.4, thin=3)


def test_thinning_keeps_every_third_draw():
    case = Case(LEARNED["assortative"])
    assert np.array_equal(draw(case.chain(), 50, thin=3), draw(case.chain(), 150)[2::3])


def test_short_calls_give_the_same_draws(monkeypatch):
    case = Case(LEARNED["diagonally_dominant"])
    whole = draw(case.chain(), 100)
    monkeypatch.setattr(chain_module, "CALL_WORK", 0)
    assert np.array_equal(draw(case.chain(), 100), whole)


def test_python_gets_a_turn_after_a_bounded_amount_of_work(monkeypatch):
    """Ctrl-C and the progress bar wait for no more than that."""
    monkeypatch.setattr(chain_module, "CALL_WORK", 10_000)
    chain, turns = Case(LEARNED["assortative"]).chain(), []
    chain.pause = lambda: turns.append(None)
    draw(chain, 1000, thin=2)
    assert len(turns) >= 2000 * chain.network.size / 10_000


@pytest.mark.parametrize("name", LEARNED)
def test_a_state_that_is_rebuilt(name):
    case = Case(LEARNED[name], directed=True)
    chain = case.chain()
    draw(chain, 50, moves=1)
    labels, prior, blocks = chain.labels.copy(), chain.state.prior.copy(), chain.state.blocks
    chain.grow(3)
    assert np.array_equal(chain.labels, labels)
    assert chain.state.prior == prior
    for field in "links", "exposure", "rate":
        np.testing.assert_allclose(chain.state.blocks[field], blocks[field], atol=1e-5)


@pytest.mark.parametrize("name", ["assortative", "bernoulli"])
def test_the_state_grows_with_k(name, monkeypatch):
    monkeypatch.setattr(chain_module, "SPARE_BLOCKS", 2)
    graphs, _ = planted_partition_snapshots(8, 10, 0.9, 0.01, T=5, seed=1)
    chain = new_chain(context_of(graphs, SET[name]), np.zeros(80, int))
    labels = draw(chain, 200, moves=3)
    assert len(set(labels[-1])) == 8
    assert len(set(zip(labels[-1], np.arange(80) // 10, strict=True))) == 8


@pytest.mark.parametrize("case", CASES, ids=str)
def test_running_statistics_match_a_recount(case):
    chain, pairs = case.chain(), case.pairs()
    draw(chain, 500, moves=2)
    # The field starts afresh in each sweep, so stop after one that has moved some node.
    assert any((chain.labels.copy() != draw(chain, 1)).any() for _ in range(1000))
    state, network = chain.state, chain.network
    blocks, summary, planted = (
        len(state.sizes),
        state.summary[0],
        isinstance(case.model, Assortative),
    )
    np.testing.assert_array_equal(state.sizes, np.bincount(state.labels, minlength=blocks))
    assert summary["occupied"] == len(set(state.labels))
    assert not state.links_to.any()
    assert not state.is_listed.any()
    apart = state.labels[:, None] != state.labels
    assert summary["signs"] == pytest.approx(-np.sum(pairs.foes * apart), abs=1e-4)

    sums = exact.block_sums(pairs, state.labels, blocks)
    for field, expected, whole in zip(("links", "exposure"), sums, pairs[:2], strict=True):
        if planted:
            assert summary[field] == pytest.approx(np.sum(whole * apart), abs=1e-4)
            expected = expected.diagonal()[:, None]
        np.testing.assert_allclose(state.blocks[field], expected, atol=1e-4)
    totals = network.exposure_matrix().T @ np.eye(blocks)[state.labels]
    np.testing.assert_allclose(state.totals, totals, atol=1e-8)

    live, rates = np.flatnonzero(state.shares[0]), state.blocks["rate"]
    if planted:
        cost = np.diag(rates[:, 0] - summary["rate"])
        assert rates[live].min() >= pairs.links.sum() / pairs.exposure.sum() >= summary["rate"]
    else:
        cost = -np.log1p(-rates) if isinstance(case.model, Bernoulli) else rates
    for factor, field in enumerate(state.field):
        receives = network.directed and factor % 2
        expected = (cost.T if receives else cost) @ totals[factor ^ network.directed]
        np.testing.assert_allclose(field[live], expected[live], atol=1e-8)


def log_posterior(case, pairs, labels, empty):
    labels = np.unique(labels, return_inverse=True)[1]
    prior = exact.partition_prior(tuple(np.bincount(labels)), case.model, case.k, empty)
    return np.log(prior * exact.likelihood(pairs, labels, case.model, len(case.graphs)))


@pytest.mark.parametrize("case", CONJUGATE, ids=str)
def test_the_trace_is_the_log_posterior_up_to_a_constant(case):
    [log], pairs = (
        case.chain().advance(30, np.empty((30, len(case.pairs().links)), "u2"), 1),
        case.pairs(),
    )
    expected = [
        log_posterior(case, pairs, labels, np.count_nonzero(shares) - len(set(labels)))
        for labels, shares in zip(log.labels, log.shares, strict=True)
    ]
    assert np.ptp(expected) > 0.5
    assert np.ptp(log.traces[:, 0] - expected) < 1e-4


@pytest.mark.parametrize("case", [case for case in CONJUGATE if not case.fixed], ids=str)
def test_two_nodes_merge_by_their_log_posterior_ratio(case):
    """Only one split undoes such a merge, so the proposal adds nothing to its ratio."""
    pairs = case.pairs()
    labels = np.array([0, 1, 2, 3, 3, 3, 3])[: len(pairs.links)]
    for i, j in itertools.permutations(range(3), 2):
        case, merged = case._replace(k=case.k and 5), np.where(labels == i, j, labels)
        before, after = (
            log_posterior(case, pairs, z, None if case.k else 1) for z in (labels, merged)
        )
        for margin, count in (1e-4, 4), (-1e-4, 3):
            chain, anchors = case.chain(labels, empty=1), [[[i, j], [NO_ANCHOR] * 2]]
            chain.merge_or_split(np.array(anchors), np.array([after - before + margin]), 1)
            assert chain.occupied == count


@pytest.mark.parametrize(
    "case", [case for case in every_model(SET, 3) + every_kind_of_data(SET) if case.k], ids=str
)
def test_ignoring_any_part_of_a_case_would_show(case):
    others = [case._replace(k=4)]
    others += [case._replace(**{flag: False}) for flag in case.flags if flag != "two_modes"]
    for other in others:
        assert np.abs(case.law().figures() - other.law().figures()).max() > 2 * TOLERANCE, other
