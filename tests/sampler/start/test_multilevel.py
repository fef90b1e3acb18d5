"""The greedy moves keep their books, and may pause anywhere."""

import numpy as np
import pytest
from chain_helpers import context_of
from level_helpers import planted

from nx_dynsbm import Assortative
from nx_dynsbm.sampler.chain import Chain
from nx_dynsbm.sampler.start import multilevel
from nx_dynsbm.sampler.start.search import Search


def search_and_chain(seed, directed=False):
    G, _ = planted(8, 25, 0.3, 0.02, seed)
    if directed:
        G = G.to_directed()
        G.remove_edges_from(list(G.edges)[::3])
    search, rng = Search(context_of([G], Assortative(), None)), np.random.default_rng(seed)
    return search, Chain(search.context, rng.integers(5, size=len(G)), rng, lambda: None)


@pytest.mark.parametrize("directed", [False, True])
def test_the_table_of_blocks_is_the_chains(directed):
    search, chain = search_and_chain(0, directed)
    blocks = multilevel._blocks_of(search.level, chain)
    assert blocks[:5, multilevel.EXPOSURE] == pytest.approx(chain.inside["exposure"][:5])
    assert blocks[:5, multilevel.FACTORS :] == pytest.approx(chain.state.totals.T[:5])
    assert not blocks[5:].any()


@pytest.mark.parametrize("regroup", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_pauses_change_nothing(seed, regroup, monkeypatch):
    search, chain = search_and_chain(seed)

    def climb():
        pauses, rng, start = [], np.random.default_rng(seed), chain if regroup else None
        parts = search.network, search.level, start, rng
        return multilevel.multilevel(*parts, lambda: pauses.append(1)).tolist(), len(pauses)

    at_once, few = climb()
    monkeypatch.setattr(multilevel, "CALL_WORK", 50)
    in_steps, many = climb()
    assert in_steps == at_once
    assert many > 20 * few
