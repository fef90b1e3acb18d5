"""One iteration of a chain: merges and splits, a draw of the parameters, a sweep, its record."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._bundles import by_reference
from .._jit import inlined, kernel
from ..models import partition
from ..models.network import Network
from .evidence import log_likelihood
from .moves.merge_split import Scratch, merge_or_split
from .moves.parameters import draw_parameters
from .moves.sweep import Schedule, sweep
from .score import place
from .state import State

TRACES = ("log_posterior", "n_communities", "alpha", "between_rate")


@by_reference
class Log(NamedTuple):
    """Where the draws go, a row for each. `labels` may have no columns."""

    labels: NDArray[np.uint16]
    rates: NDArray[np.float32]
    """``(draws, blocks, blocks or 1)``, laid out as `State.blocks`."""
    shares: NDArray[np.float32]
    traces: NDArray[np.float64]
    """``(draws, len(TRACES))``."""

    def rows(self, part: slice) -> Log:
        return Log(self.labels[part], self.rates[part], self.shares[part], self.traces[part])


@kernel
def iterate(
    network: Network,
    state: State,
    schedule: Schedule,
    scratch: Scratch,
    anchors: NDArray[np.int64],
    thresholds: NDArray[np.float64],
    scans: int,
    least_frequency: float,
    pace: float,
    thin: int,
    log: Log,
) -> tuple[int, int]:
    """Fill the log with every `thin`-th iteration, and spread the moves evenly over those.

    A log without rows leaves just the moves. Stop early if the state may run out of blocks. Return
    the rows filled and the moves made.
    """
    prior, total, done = state.prior[0], len(log.traces) * thin, 0
    for turn in range(max(total, 1)):
        row, end = turn // thin, (turn + 1) * len(thresholds) // max(total, 1)
        if min(prior.k + end - done + partition.COUNT_STEPS, prior.k_limit) > len(state.sizes):
            return row, done
        for attempt in range(done, end):
            merge_or_split(network, state, scratch, anchors[attempt], thresholds[attempt], scans)
        done = end
        if total:
            draw_parameters(state, network.directed)
            sweep(network, state, schedule, least_frequency, pace)
        if total and turn % thin == thin - 1:
            for i in range(np.uint64(log.labels.shape[1])):
                log.labels[row, i] = state.labels[i]
            record(state, network.directed, log, row)
    return len(log.traces), done


@inlined
def record(state: State, directed: int, log: Log, row: int) -> None:
    """Write the parameters and traces to a row of the log."""
    prior, summary = state.prior[0], state.summary[0]
    for a in range(summary.top):
        log.shares[row, a] = max(state.shares[0, a], 1e-37 * state.sizes[a])
        for b in range(summary.top if prior.matrix else 1):
            log.rates[row, a, b] = state.blocks[a, b].rate
    log.traces[row, 0] = partition.log_prior(prior, state.sizes) + log_likelihood(state, directed)
    log.traces[row, 1] = summary.occupied
    log.traces[row, 2] = prior.alpha
    log.traces[row, 3] = summary.rate


@kernel
def place_all(
    network: Network, state: State, nodes: NDArray[np.int64], labels: NDArray[np.uint16]
) -> None:
    """Give each of `nodes` its entry in `labels`."""
    for position in range(len(nodes)):
        place(network, state, nodes[position], labels[nodes[position]])
