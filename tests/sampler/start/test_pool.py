"""Where no chain can tour the modes, a pool of starts must carry the doubt."""

import itertools
import warnings
from statistics import fmean

import networkx as nx
import numpy as np
import pytest
from fit_helpers import clear_groups, may_warn

from nx_dynsbm import ConvergenceWarning
from nx_dynsbm import dynamic_sbm_communities as fit
from nx_dynsbm.generators import mixing_partition_snapshots
from nx_dynsbm.metrics import classification_error

GROUPS, SIZE = 12, 15


def ring():
    """Twelve alike groups in a ring. Three communities take four each, in one of four rotations."""
    G = nx.caveman_graph(GROUPS, SIZE)
    G.add_edges_from((v, (v + SIZE) % len(G)) for v in range(len(G)))
    return G


ROTATIONS = [np.roll(np.arange(3).repeat(4 * SIZE), turn * SIZE) for turn in range(4)]


def many_equal_answers():
    """Thirty cliques that must share two communities, in any of millions of equally good ways."""
    G = nx.caveman_graph(30, 20)
    G.add_edges_from((u, v) for u in range(0, 600, 20) for v in range(0, u, 20))
    return G


def mean_confidence(found):
    return fmean(found.confidence.values())


@may_warn
def test_modes_that_symmetry_makes_equal_get_equal_weight():
    G, firsts = ring(), range(0, GROUPS * SIZE, SIZE)
    fits = [fit(G, 3, chains=8, draws=30, seed=seed) for seed in range(60)]
    together = np.mean([found.posterior.coassignment_matrix(firsts) for found in fits], axis=0)
    expected = np.mean([np.equal.outer(z[firsts], z[firsts]) for z in ROTATIONS], axis=0)
    assert np.abs(together - expected).max() < 0.2
    # Each rotation is as likely as any other to be the truth.
    errors = [classification_error(found, z) for found in fits for z in ROTATIONS]
    assert fmean(map(mean_confidence, fits)) == pytest.approx(1 - fmean(errors), abs=0.05)


@may_warn
@pytest.mark.parametrize(("n", "groups", "seed"), [(1500, 30, 0), (3000, 100, 1)])
def test_another_seed_bears_out_the_confidence(n, groups, seed):
    """Many small groups in a sparse network can be joined and cut in many ways."""
    layers, _ = mixing_partition_snapshots(n, groups, 4, 0.35, 1, matrices=True, seed=seed)
    fits = [fit(layers, seed=seed) for seed in range(3)]
    confidence = fmean(map(mean_confidence, fits))
    assert confidence < 0.95
    moved = fmean(itertools.starmap(classification_error, itertools.combinations(fits, 2)))
    assert confidence - (1 - moved) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_a_certain_answer_is_silent(seed):
    with warnings.catch_warnings(action="error"):
        found = fit(clear_groups()[0], seed=seed)
    assert found.posterior.diagnostics.converged
    assert mean_confidence(found) > 0.99


def test_too_few_starts_warn_once_and_the_advice_helps():
    G, warned, sure = many_equal_answers(), 0, {2: [], 8: []}
    for chains, seed in itertools.product(sure, range(5)):
        with warnings.catch_warnings(record=True, action="always") as caught:
            found = fit(G, 2, chains=chains, draws=30, seed=seed)
        assert len(caught) == (not found.posterior.diagnostics.converged)
        for warning in caught:
            assert (warning.category, warning.filename) == (ConvergenceWarning, __file__)
            assert "chains=8" in str(warning.message)
            warned += chains == 2
        sure[chains].append(mean_confidence(found))
    assert warned >= 3
    assert max(sure[2]) < 0.9
    assert fmean(sure[8]) < fmean(sure[2])


@may_warn
@pytest.mark.parametrize("weight", ["weight", None])
def test_every_seed_has_the_same_doubt_about_k(weight):
    G = nx.karate_club_graph()
    counts = [fit(G, weight=weight, seed=seed).posterior.n_communities for seed in range(20, 30)]
    chances = np.array([[count.get(k, 0) for k in range(1, 12)] for count in counts])
    assert chances.mean(axis=0).max() < 0.95
    assert np.ptp(chances, axis=0).max() <= 0.2
