"""Merges and splits sample the posterior with no sweep to hide an error of theirs."""

import exact
import numpy as np
import pytest
from chain_helpers import (
    LEARNED,
    SET,
    Case,
    assert_samples,
    draw,
    every_kind_of_data,
    every_model,
)

from nx_dynsbm.sampler import chain as chain_module
from nx_dynsbm.sampler.moves import merge_split
from nx_dynsbm.sampler.moves.merge_split import NO_ANCHOR, draw_anchors

THREE = np.array([0, 1, 2, 2, 0, 1])


def without_sweeps(case, labels=None, template=0):
    """A chain that visits no node. It still draws the parameters."""
    chain = case.chain(labels)
    chain.schedule.frequency[:], chain.scratch.template[:] = 0, template
    return chain


def assert_moves_sample(chain, law):
    assert_samples(chain, law, count=2500, moves=3)


@pytest.mark.parametrize("case", every_model(SET, 3) + every_kind_of_data(SET), ids=str)
def test_single_merges_and_splits(case, monkeypatch):
    monkeypatch.setattr(merge_split, "DOUBLE", 0)
    assert_moves_sample(without_sweeps(case), case.law())


@pytest.mark.parametrize(
    "case",
    [
        Case(SET["assortative"], 3),
        Case(SET["assortative"], directed=True, turnover=True),
        Case(SET["degree_corrected"], 3, directed=True),
        Case(SET["bernoulli"], turnover=True),
        Case(SET["diagonally_dominant"], 2, turnover=True),
        Case(SET["assortative"], 4, signed=True, two_modes=True),
        Case(SET["degree_corrected"], signed=True, weighed=True),
    ],
    ids=str,
)
def test_a_merge_and_then_a_split(case, monkeypatch):
    """These keep the number of communities."""
    monkeypatch.setattr(merge_split, "DOUBLE", 1)
    law, count = case.law(), min(case.k or 3, 3)
    chain = without_sweeps(case, THREE[: law.labels.shape[1]] % count)
    assert_moves_sample(chain, law.given(law.labels.max(axis=1) + 1 == count))


@pytest.mark.parametrize(
    ("case", "template"),
    [
        (Case(LEARNED["assortative"]), [0, 0, 0, 1, 1]),
        (Case(LEARNED["assortative"], 3, fixed=True), [0, 1, 1, 1, 2]),
        (Case(LEARNED["degree_corrected"], directed=True), [0, 4, 0, 4, 2]),
        (Case(LEARNED["bernoulli"], 2), [0, 1, 2, 3, 4]),
        (Case(LEARNED["diagonally_dominant"]), [0, 0, 0, 0, 1]),
    ],
    ids=str,
)
def test_launches_from_a_template(case, template):
    assert_moves_sample(without_sweeps(case, template=template), case.law())


@pytest.mark.parametrize("scans", [0, 3])
@pytest.mark.parametrize("name", ["assortative", "bernoulli"])
def test_any_number_of_scans(name, scans, monkeypatch):
    monkeypatch.setattr(chain_module, "SCANS", scans)
    case = Case(SET[name], 2)
    assert_moves_sample(without_sweeps(case, template=[0, 0, 1, 1, 1]), case.law())


@pytest.mark.parametrize("name", ["assortative", "degree_corrected"])
def test_moves_with_no_draw_of_the_parameters(name):
    """As the search makes them. They keep the number of empty communities."""
    case = Case(SET[name])
    chain = case.chain(empty=2)

    def batch(_):
        anchors = draw_anchors(chain.network, chain.scratch.template, 12_000, chain.rng)
        thresholds, draws = -chain.rng.standard_exponential(len(anchors)), []
        for part in zip(np.split(anchors, 1000), np.split(thresholds, 1000), strict=True):
            chain.merge_or_split(*part, scans=1)
            draws.append(chain.labels.copy())
        return exact.figures_of(draws)

    exact.assert_converges(batch, case.law(empty=2))
    assert chain.state.prior["k"] == chain.occupied + 2


@pytest.mark.parametrize("name", SET)
def test_a_refused_move_leaves_no_trace(name):
    chain = Case(SET[name], directed=True).chain(THREE[:5], empty=1)
    draw(chain, 3)
    labels, prior, blocks = chain.labels.copy(), chain.state.prior.copy(), chain.state.blocks.copy()
    anchors = draw_anchors(chain.network, chain.scratch.template, 500, chain.rng)
    chain.merge_or_split(anchors, np.full(500, 50.0), scans=1)
    assert np.array_equal(chain.labels, labels)
    assert chain.state.prior == prior
    used = np.ix_(labels, labels * prior["matrix"])
    for field in "links", "exposure", "rate":
        np.testing.assert_allclose(chain.state.blocks[field][used], blocks[field][used], atol=1e-9)


def test_two_steps_are_as_likely_in_either_order():
    chain = Case(SET["assortative"], n=6).chain([0, 0, 0, 0, 1, 2])
    anchors = draw_anchors(chain.network, chain.scratch.template, 500_000, chain.rng)
    pairs = anchors[anchors[:, 1, 0] != NO_ANCHOR] @ [6, 1]
    counts = np.bincount(pairs @ [36, 1], minlength=36**2).reshape(36, 36)
    assert counts.diagonal().all()
    assert (np.abs(counts - counts.T) <= 5 * np.sqrt(counts + counts.T)).all()
