"""Drive one chain by hand."""

import numpy as np

from nx_dynsbm import LayerStack
from nx_dynsbm.sampler import chain as chain_module
from nx_dynsbm.sampler.chain import Chain, Position
from nx_dynsbm.sampler.shared import draw_anchors


def new_chain(graphs, model, k, turnover, labels, empty=0):
    """A chain at `labels`, with a dispersion of 1. Node i of the graphs must be its unit i."""
    stack = LayerStack.from_graphs(graphs)
    assert list(stack.nodes) == list(range(len(labels)))
    prior = model.prior(stack, k)
    if k is None:
        prior["k"] = len(set(labels)) + empty
    position = Position(np.array(labels), prior, np.array([2024], np.uint64))
    return Chain(model.network(stack, turnover), position, lambda: None)


def random_moves(chain, count, rng):
    """Anchors and thresholds for about `count` exact merge or split moves."""
    anchors = draw_anchors(chain.network, count, rng)
    return anchors, np.log(rng.random(anchors.shape[1]))


def count_skips(monkeypatch):
    """A list that gets the number of updates that the screen skipped in each compiled call."""
    skips, run_sweeps = [], chain_module.run_sweeps

    def counted(network, state, screen, log):
        updated = run_sweeps(network, state, screen, log)
        skips.append(log.labels.size - updated)
        return updated

    monkeypatch.setattr(chain_module, "run_sweeps", counted)
    return skips
