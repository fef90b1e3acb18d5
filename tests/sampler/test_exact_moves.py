"""Each kind of move samples the posterior on its own, so that none can hide another's error."""

import exact
import numpy as np
import pytest
from chain_helpers import count_skips, new_chain, random_moves

from nx_dynsbm import Assortative, Bernoulli, DegreeCorrected, DiagonallyDominant
from nx_dynsbm.sampler import screen
from nx_dynsbm.sampler.components import Components

PLAIN = {"dispersion": 1, "weight_power": 1}
LEARNED = [
    Assortative(**PLAIN),
    DegreeCorrected(dispersion=1, weight_power=2),
    Bernoulli(),
    DiagonallyDominant(),
]
# Only a sweep updates alpha and the means.
FIXED = [
    Assortative(alpha=2, inside_mean=3, between_mean=0.3, **PLAIN),
    DegreeCorrected(alpha=2, inside_mean=3, between_mean=0.3, **PLAIN),
    Bernoulli(alpha=2),
    DiagonallyDominant(alpha=2, delta=0.15),
]
START = [0, 1, 0, 1, 0, 1]


def name(model):
    return type(model).__name__


def update_parameters(chain):
    """A sweep draws the parameters before it moves any node. Keep those, and undo the moves."""
    labels = chain.labels.copy()
    chain.sweep(1)
    k = chain.state.prior["k"].copy()
    chain.assign(labels)
    chain.state.prior["k"] = k


def sweeps(chain, calls=1, each=20_000):
    return lambda _: exact.figures_of([chain.sweep(each).labels for _ in range(calls)])


@pytest.mark.parametrize(("directed", "turnover"), [(False, False), (True, True)])
@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("model", LEARNED, ids=name)
def test_sweeps_alone(model, k, directed, turnover):
    graphs = exact.small_snapshots(directed)
    chain = new_chain(graphs, model, k, turnover, START)
    exact.assert_converges(sweeps(chain), exact.posterior(graphs, model, k, turnover))


@pytest.mark.parametrize(
    ("k", "empty", "directed", "turnover", "scans"),
    [(None, 0, False, False, 1), (None, 2, True, True, 2), (4, None, False, True, 3)],
)
@pytest.mark.parametrize("model", FIXED, ids=name)
def test_merges_and_splits_alone(model, k, empty, directed, turnover, scans):
    """With K inferred, these moves keep the number of empty communities."""
    graphs, rng = exact.small_snapshots(directed), np.random.default_rng(1)
    chain = new_chain(graphs, model, k, turnover, START, empty)

    def batch(_):
        anchors, thresholds = random_moves(chain, 60_000, rng)
        draws = []
        for first in range(0, len(thresholds), 16):
            part = slice(first, first + 16)
            chain.merge_or_split(anchors[:, part], thresholds[part], scans)
            draws.append(chain.labels.copy())
            if isinstance(model, DiagonallyDominant):
                count = chain.state.prior["k"].copy()
                update_parameters(chain)
                chain.state.prior["k"] = count
        return exact.figures_of(draws)

    exact.assert_converges(batch, exact.posterior(graphs, model, k, turnover, empty))


@pytest.mark.parametrize(("k", "directed"), [(3, True), (None, False)])
@pytest.mark.parametrize("model", FIXED, ids=name)
def test_component_moves_alone(model, k, directed):
    """These moves sample the posterior given that no component is divided."""
    graphs, whole = exact.three_components(directed), np.array([0, 0, 0, 1, 1, 2, 2])
    chain = new_chain(graphs, model, k, False, whole)
    components = Components(np.arange(7, dtype=np.uint32), np.array([0, 3, 5, 7]))

    def batch(_):
        draws = []
        for _ in range(2000):
            update_parameters(chain)
            for _ in range(3):
                chain.move_components(components)
                draws.append(chain.labels.copy())
        return exact.figures_of(draws)

    labels, chances = exact.posterior(graphs, model, k)
    chances = chances * (labels == labels[:, components.start[whole]]).all(axis=1)
    exact.assert_converges(batch, exact.Law(labels, chances / chances.sum()))


@pytest.mark.parametrize(
    ("k", "directed", "turnover", "inside", "between"),
    [(4, False, False, 3, 0.5), (8, False, True, 0.5, 4), (8, True, True, 1, 1)],
)
def test_sweeps_over_many_blocks(k, directed, turnover, inside, between):
    """From four blocks on, those that a node has no link to are reached by rejection sampling."""
    graphs = exact.small_snapshots(directed, n=8)
    model = Assortative(alpha=2, inside_mean=inside, between_mean=between, **PLAIN)
    chain = new_chain(graphs, model, k, turnover, [0, 1, 2, 3] * 2)
    exact.assert_converges(sweeps(chain), exact.posterior(graphs, model, k, turnover))


@pytest.mark.parametrize("model", FIXED, ids=name)
def test_sweeps_behind_the_screen(model, monkeypatch):
    monkeypatch.setattr(screen, "STEADY_LINKS", 0)
    skips = count_skips(monkeypatch)
    graphs = exact.small_snapshots(directed=False)
    chain = new_chain(graphs, model, 2, False, START)
    # The screen is renewed only between calls.
    exact.assert_converges(sweeps(chain, 5000, each=5), exact.posterior(graphs, model, 2))
    assert sum(skips) > 100
