"""The eigenvalues show as many communities as there are."""

import numpy as np
import pytest
from scipy import sparse

from nx_dynsbm.models.network import build_network, pooled_exposure
from nx_dynsbm.sampler.start.spectral import embed


@pytest.mark.parametrize("two_modes", [False, True])
@pytest.mark.parametrize(("groups", "seed"), [(4, 0), (20, 1), (26, 2)])
def test_each_clear_group_has_an_eigenvalue(groups, seed, two_modes):
    rng, half = np.random.default_rng(seed), 40 * groups
    u, v = rng.integers(half, size=(2, 20 * half))
    v = np.where(rng.random(len(u)) < 0.4, v, v // groups * groups + u % groups)
    sides = np.arange(2 * half) >= half
    if not two_modes:
        u, v = (end + half * rng.integers(2, size=len(end)) for end in (u, v))
    links = sparse.csr_array((np.ones(len(u)), (u, v + half * two_modes)), shape=(2 * half,) * 2)
    network = build_network(links + links.T, pooled_exposure(np.ones((2 * half, 1))), False)
    found = embed(network._replace(sides=sides[: 2 * half * two_modes]), None, False, map)
    assert found.clear == groups
