"""The parts of the log posterior by which the search judges a move over a span of time."""

import numpy as np
from numpy.typing import NDArray

from ..._jit import kernel
from ...models import partition
from ...models import paths as path_prior
from ...models.network import Network
from ..evidence import log_likelihood
from ..state import State
from .sweep import move_unit
from .units import Paths


@kernel
def relabel(
    network: Network,
    state: State,
    paths: Paths,
    units: NDArray[np.int64],
    labels: NDArray[np.uint16],
    gains: NDArray[np.float64],
) -> None:
    """Give `units`, sorted by period, these labels. Add up the log-likelihood gained by period."""
    before = log_likelihood(state, network.directed)
    for position in range(len(units)):
        unit = units[position]
        move_unit(network, state, unit, labels[position])
        period = paths.period[unit]
        if position + 1 == len(units) or paths.period[units[position + 1]] != period:
            after = log_likelihood(state, network.directed)
            gains[period] += after - before
            before = after


@kernel
def log_prior_by_period(
    pace: NDArray[np.void],
    steps: NDArray[np.float64],
    leavers: NDArray[np.float64],
    out: NDArray[np.float64],
) -> None:
    """Add to `out` the log probability of who leaves their community in each period."""
    for t in range(len(steps)):
        for a in range(steps.shape[1]):
            out[t] += path_prior.log_prior(pace[0], steps[t, a], leavers[t, a])[0]


@kernel
def log_prior_of_picks(prior: NDArray[np.void], picks: NDArray[np.int64]) -> float:
    """The log probability of picks with these counts."""
    return partition.log_prior(prior[0], picks)
