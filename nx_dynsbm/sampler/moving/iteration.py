"""One iteration over paths: merges and splits, the shares and rates, a sweep, and its record."""

import numpy as np

from ..._jit import kernel
from ...models.network import Network
from ...models.partition import COUNT_STEPS
from ...models.paths import draw_chances
from ..iteration import TRACES, Log, record
from ..moves.parameters import draw_parameters
from ..state import State
from .merge_split import Halves, merge_or_split
from .motion import Motion
from .sweep import Sweeper, sweep
from .units import Paths

PATH_TRACES = (*TRACES, "stay_probability")
_STAYS = len(TRACES)


@kernel
def iterate(
    network: Network,
    state: State,
    by_pick: State,
    paths: Paths,
    motion: Motion,
    sweeper: Sweeper,
    halves: Halves,
    moves: float,
    phase: float,
    least_frequency: float,
    log: Log,
) -> int:
    """Fill the log, or stop early if the state may run out of blocks. Return the rows filled.

    `by_pick` is `state` with sizes that count the picks instead of the units. A merge or split is
    due whenever `moves` carries `phase` past a whole number.
    """
    prior, tally = state.prior[0], motion.tally[0]
    for row in range(len(log.traces)):
        tries = int(phase + (row + 1) * moves) - int(phase + row * moves)
        if min(prior.k + tries + COUNT_STEPS, prior.k_limit) > len(state.sizes):
            return row
        for _ in range(tries):
            merge_or_split(network, state, paths, motion, halves)
        draw_parameters(by_pick, network.directed)
        sweep(network, state, paths, motion, sweeper, least_frequency)
        for i in range(np.uint64(log.labels.shape[1])):
            log.labels[row, i] = state.labels[paths.shown[i]]
        record(by_pick, network.directed, log, row)
        top = state.summary[0].top
        log.traces[row, 0] += draw_chances(
            tally, motion.members, motion.leavers, motion.arrivals, top, state.stream
        )
        log.traces[row, _STAYS] = 1.0 - tally.switches / max(paths.n_steps, 1)
    return len(log.traces)
