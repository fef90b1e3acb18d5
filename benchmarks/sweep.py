"""One sweep at equilibrium, and the least that a sweep over all edges could cost."""

import time

import numba
import numpy as np

from nx_dynsbm import Assortative, LayerStack
from nx_dynsbm.sampler.chain import Chain, Position

SWEEPS = 100


@numba.njit
def read_labels(indptr, neighbours, labels):
    total = 0
    for i in range(len(labels)):
        for edge in range(indptr[i], indptr[i + 1]):
            total += labels[neighbours[edge]]
    return total


def sweep_seconds(source, runs):
    """Time sweeps, with their parameter draws, their logging and the screen's upkeep."""
    chain = _chain(source)
    return _median(lambda: [chain.sweep(20) for _ in range(SWEEPS // 20)], runs)


def reading_seconds(source, runs):
    """Time a loop that only reads every neighbour's label."""
    chain = _chain(source)
    arrays = chain.network.indptr, chain.network.neighbours, chain.labels
    return _median(lambda: [read_labels(*arrays) for _ in range(SWEEPS)], runs)


def _chain(source):
    data, model = source(), Assortative()
    stack = LayerStack.from_graphs(data.matrices)
    start = Position(data.truth, model.prior(stack, data.K), np.ones(1, np.uint64))
    return Chain(model.network(stack, turnover=False), start, lambda: None)


def _median(run, runs):
    seconds = []
    for _ in range(runs + 1):
        began = time.perf_counter()
        run()
        seconds.append((time.perf_counter() - began) / SWEEPS)
    return {"seconds": float(np.median(seconds[1:]))}
