"""The shapes that weights may take, and the scales of nodes."""

import numpy as np
import pytest

from nx_dynsbm.models.tails import node_scales, tails


def random_pairs(rng, n, count):
    source, target = rng.integers(n, size=(2, count))
    return source[source != target], target[source != target]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n", "degree", "seed"), [(50, 40, 0), (400, 20, 1), (3000, 30, 2)])
def test_the_scales_of_nodes_are_recovered(n, degree, seed, directed):
    rng = np.random.default_rng(seed)
    source, target = random_pairs(rng, n, n * degree // 2)
    sent = rng.normal(size=n)
    received = rng.normal(size=n) if directed else sent
    weights = np.exp(sent[source] + received[target] + rng.normal(5, 0.3, len(source)))
    found = np.log(node_scales(source, target, weights, n, directed))
    assert np.std(found[0] - sent) < 0.25
    assert np.std(found[1] - received) < 0.25


@pytest.mark.parametrize("seed", range(5))
def test_independent_weights_give_nodes_no_scale(seed):
    rng = np.random.default_rng(seed)
    source, target = random_pairs(rng, 1000, 5000)
    scales = node_scales(source, target, rng.lognormal(size=len(source)), 1000, False)
    assert np.log(scales).std() < 0.05


@pytest.mark.parametrize("spread", [0.5, 1, 2])
def test_under_the_steep_shape_no_link_is_worth_two(spread):
    weights = np.random.default_rng(0).lognormal(0, spread, 5000)
    cap, power = tails(weights, dense=False)[-1]
    shaped = weights.clip(max=cap) ** power
    dispersion = shaped @ shaped / shaped.sum()
    assert shaped.max() / dispersion < 2
