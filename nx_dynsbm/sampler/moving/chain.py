"""One Markov chain over paths."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network
from ...models.paths import PERIOD
from ...models.sizes import COUNT_STEPS
from ..chain import CALL_WORK, Chain, Position
from ..sweep import Log
from .sweep import PATH_TRACES, Motion, log_path_prior, relabel, run_path_sweeps
from .units import Paths

FIRST_SHAPE = (0.5, 5.0)
"""The a and b that a chain starts from. They allow for quiet periods and for upheavals."""


class PathChain(Chain):
    """A chain whose sweeps draw whole paths. Its labels are the units', and a log's the appearances'."""

    def __init__(
        self, network: Network, paths: Paths, position: Position, pause: Callable[[], None]
    ) -> None:
        super().__init__(network, position, pause)
        self.paths = paths
        periods = np.zeros(paths.n_periods, PERIOD)
        periods["steps"] = np.bincount(paths.period, paths.follows, paths.n_periods)
        self.motion = Motion(periods, np.array(FIRST_SHAPE), np.zeros(0), np.zeros(len(periods)))
        self.redraw_at_switches()

    def advance(self, sweeps: int, labels: NDArray[np.uint16] | None = None) -> Log:
        """Sweep, as the driver asks."""
        return self.sweep(sweeps, labels)

    def sweep(self, count: int, labels: NDArray[np.uint16] | None = None) -> Log:
        """Run `count` sweeps. Return their draws, whose labels go to `labels` if given."""
        self._make_room(COUNT_STEPS * count)
        room, width = self.state.cells.shape
        if len(self.motion.odds) < room * self.paths.n_periods:
            self.motion = self.motion._replace(odds=np.zeros(room * self.paths.n_periods))
        if len(self.segments) != room:
            self.segments = np.append(self.segments, np.zeros(room, np.int64))[:room]
        log = Log(
            np.empty((count, len(self.paths.shown)), np.uint16) if labels is None else labels,
            np.zeros((count, room, width), np.float32),
            np.zeros((count, room), np.float32),
            np.empty((count, len(PATH_TRACES))),
        )
        states = self.state, self.state._replace(sizes=self.segments)
        work = self.network.size + self.occupied * len(self.network.exposure)
        stride = max(1, CALL_WORK // work)
        for first in range(0, count, stride):
            self.pause()
            part = Log(*(array[first : first + stride] for array in log))
            self._surprise = run_path_sweeps(self.network, *states, self.paths, self.motion, part)
        return log

    def settle(self, count: int) -> float:
        """Run `count` sweeps, and estimate the log posterior mass of the paths around these."""
        log = self.sweep(count, np.empty((count, 0), np.uint16))
        return float(log.traces[-1, 0]) + self._surprise

    def evidence(self) -> float:
        """Sweep once, and estimate the log posterior mass of the paths around these."""
        return self.settle(1)

    def relabel(self, units: NDArray[np.int64], labels: NDArray[np.uint16]) -> NDArray[np.float64]:
        """Give `units`, sorted by period, these labels. Return the log-likelihood gained by period.

        Call `redraw_at_switches` before the next sweep.
        """
        self.pause()
        gains = np.zeros(self.paths.n_periods)
        relabel(self.network, self.state, self.paths, units, labels, gains)
        return gains

    def redraw_at_switches(self) -> float:
        """Put a redraw wherever a label changes, and nowhere else. Return the paths' log prior."""
        labels, paths = self.labels, self.paths
        switches = switched(labels, paths)
        firsts = labels[np.r_[paths.start[:-1], switches]]
        self.segments = np.bincount(firsts, minlength=len(self.state.sizes))
        redraws = np.bincount(paths.period[switches], minlength=paths.n_periods)
        self.motion.periods["redraws"], self.motion.shape[:] = redraws, FIRST_SHAPE
        self.state.prior["k"] = max(self.state.prior["k"][0], self.occupied)
        return log_path_prior(self.state, self.segments, self.motion)

    def free_block(self) -> int | None:
        """An empty block, unless the prior allows no further community."""
        self._make_room(1)
        free = np.flatnonzero(self.state.sizes == 0)
        return int(free[0]) if len(free) else None


def switched(labels: NDArray[np.integer], paths: Paths) -> NDArray[np.int64]:
    """The units whose label differs from that of their node's unit before."""
    return 1 + np.flatnonzero((labels[1:] != labels[:-1]) & paths.follows[1:])


def stays(labels: NDArray[np.integer], paths: Paths) -> NDArray[np.int32]:
    """Number the *stays*, the runs of one node's units in one community. Return each unit's."""
    opens = ~paths.follows
    opens[switched(labels, paths)] = True
    return np.cumsum(opens, dtype=np.int32) - np.int32(1)
