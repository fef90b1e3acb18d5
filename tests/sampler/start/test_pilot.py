"""The first fit."""

import numpy as np
import pytest
from scipy import sparse

from nx_dynsbm import Assortative, LayerStack
from nx_dynsbm.metrics import adjusted_rand_index
from nx_dynsbm.models.choices import Choices
from nx_dynsbm.models.dispersion import network_dispersion
from nx_dynsbm.models.observe import Observed
from nx_dynsbm.sampler.chain import Context
from nx_dynsbm.sampler.start.pilot import Pilot
from nx_dynsbm.sampler.workers import Workers


@pytest.mark.parametrize("seed", range(3))
def test_a_faint_fit_to_the_links_is_searched_on_in_their_weights(seed):
    truth, rng = np.arange(1200) % 2, np.random.default_rng(seed)
    chance = np.where(np.equal.outer(truth, truth), 0.014, 0.005)
    upper = np.triu(rng.random(chance.shape) < chance, 1) * (1 + 2 * np.equal.outer(truth, truth))
    stack = LayerStack.from_graphs(sparse.csr_array(upper + upper.T))
    observed, choices = Observed(stack, np.ones(1), None), Choices(*np.ones((2, 1)), np.zeros(1))
    networks = (observed.network(choices._replace(weight_power=power)) for power in (0.0, 1.0))
    prior = Assortative().prior(stack, None)
    links, weights = (Context(each.tempered(network_dispersion(each)), prior) for each in networks)
    with Workers(None, 0, False) as workers:
        pilot = Pilot(links, workers)
    assert pilot.one_mode
    before = adjusted_rand_index(pilot.best.labels, truth)
    pilot.carry_over(weights)
    assert adjusted_rand_index(pilot.best.labels, truth) > before + 0.1
