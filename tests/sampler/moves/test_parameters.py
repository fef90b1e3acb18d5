"""Given the labels, the draws of K, alpha, the shares and the rates have their exact laws."""

from dataclasses import replace

import exact
import numpy as np
import pytest
from chain_helpers import LEARNED, PLAIN, SET, Case

from nx_dynsbm import Assortative, Bernoulli
from nx_dynsbm.sampler.iteration import TRACES, Log

LABELS, SIZES = np.array([0, 0, 0, 1, 1, 2]), (3, 2, 1)


def parameters(case, count=100_000):
    chain = case._replace(n=6).chain(LABELS)
    chain.schedule.frequency[:] = 0
    log = Log(
        *map(np.concatenate, zip(*chain.advance(count, np.empty((count, 6), "u2")), strict=True))
    )
    assert (log.labels == LABELS).all()
    return log


@pytest.mark.parametrize(
    "model", [*LEARNED.values(), SET["assortative"], Bernoulli(alpha=0.2)], ids=repr
)
def test_the_number_of_empty_communities(model):
    counts = np.count_nonzero(parameters(Case(model), 100_000).shares, axis=1)
    mass = np.array([exact.partition_prior(SIZES, model, None, empty) for empty in range(4)])
    assert np.bincount(counts)[3:] / len(counts) == pytest.approx(mass / mass.sum(), abs=0.015)


@pytest.mark.parametrize(("k", "least"), [(4, 16), (None, 1)])
def test_a_learned_alpha(k, least):
    model = LEARNED["assortative"]
    drawn = parameters(Case(model, k)).traces[:, TRACES.index("alpha")]
    grid = least * (1000 / least) ** ((np.arange(100) + 0.5) / 100)
    mass = [exact.partition_prior(SIZES, replace(model, alpha=alpha), k, None) for alpha in grid]
    found = np.histogram(drawn, np.geomspace(least, 1000, 6))[0] / len(drawn)
    assert found == pytest.approx(np.reshape(mass, (5, 20)).sum(axis=1) / sum(mass), abs=0.015)


@pytest.mark.parametrize("alpha", [0.3, 5])
def test_the_shares(alpha):
    shares, shape = parameters(Case(Bernoulli(alpha=alpha), 4)).shares, np.r_[SIZES, 0] + alpha
    mean = shape / shape.sum()
    assert shares.mean(axis=0) == pytest.approx(mean, abs=0.003)
    assert shares.var(axis=0) == pytest.approx(mean * (1 - mean) / (shape.sum() + 1), rel=0.05)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "model", [*LEARNED.values(), *SET.values(), Assortative(between_mean=None, **PLAIN)], ids=repr
)
def test_the_rates(model, directed):
    """A rate's posterior mean is the factor by which one more link would change the likelihood."""
    case = Case(model, 4, directed, n=6)
    log, pairs = parameters(case, 30_000), case.pairs()
    for i, j in [(0, 1), (3, 4), (0, 3), (3, 5)] + [(3, 0)] * directed:
        a, b, link = LABELS[i], LABELS[j], np.outer(np.eye(6)[i], np.eye(6)[j])
        trial = link * isinstance(model, Bernoulli)
        more = pairs._replace(links=pairs.links + link, exposure=pairs.exposure + trial)
        if isinstance(model, Assortative):
            more = more._replace(overall=pairs.links.sum() / pairs.exposure.sum())
            drawn = log.rates[:, a, 0] if a == b else log.traces[:, TRACES.index("between_rate")]
        else:
            drawn = log.rates[:, a, b]
        after, before = (exact.likelihood(each, LABELS, model, 3) for each in (more, pairs))
        assert drawn.mean() == pytest.approx(after / before, rel=0.03)
