"""One sweep at equilibrium, and the least that a sweep over all edges could cost."""

import time

import numba
import numpy as np

from nx_dynsbm import Assortative, LayerStack
from nx_dynsbm.models.choices import Choices
from nx_dynsbm.models.observe import Observed
from nx_dynsbm.sampler.chain import Chain, Context

SWEEPS = 100


@numba.njit
def read_labels(indptr, neighbours, labels):
    total = 0
    for i in range(len(labels)):
        for edge in range(indptr[i], indptr[i + 1]):
            total += labels[neighbours[edge]]
    return total


def sweep_seconds(source, runs):
    """Time sweeps, with their parameter draws, their logging and the schedule of a kept draw."""
    chain = _chain(source)
    chain.advance(20)
    labels = np.empty((20, len(chain.labels)), np.uint16)
    return _median(lambda: [chain.advance(20, labels) for _ in range(SWEEPS // 20)], runs)


def reading_seconds(source, runs):
    """Time a loop that only reads every neighbour's label."""
    chain = _chain(source)
    arrays = chain.network.indptr, chain.network.neighbours, chain.labels
    return _median(lambda: [read_labels(*arrays) for _ in range(SWEEPS)], runs)


def _chain(source):
    data, model = source(), Assortative()
    stack = LayerStack.from_graphs(data.matrices)
    ones = np.ones(len(stack))
    network = Observed(stack, ones, None).network(Choices(ones, ones, 0 * ones))
    context = Context(network, model.prior(stack, data.K))
    return Chain(context, data.truth, np.random.default_rng(1), lambda: None)


def _median(run, runs):
    seconds = []
    for _ in range(runs + 1):
        began = time.perf_counter()
        run()
        seconds.append((time.perf_counter() - began) / SWEEPS)
    return {"seconds": float(np.median(seconds[1:]))}
