"""One Markov chain over paths."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...models.paths import PACE
from ..chain import CALL_WORK, Chain, Context
from ..iteration import Log
from ..state import Labels
from .scores import relabel
from .sweep import PATH_TRACES, Motion, run_path_sweeps
from .units import Paths

FIRST_PACE = (0.05, 0.05)
"""The pace that a chain starts from. It is brisk enough to let the first movers show."""


class PathChain(Chain):
    """A chain whose sweeps draw whole paths. It labels units, and its logs label appearances."""

    def __init__(
        self,
        context: Context,
        paths: Paths,
        labels: Labels,
        rng: np.random.Generator,
        pause: Callable[[], None],
    ) -> None:
        super().__init__(context, labels, rng, pause)
        self.paths = paths
        self.pace = np.array([FIRST_PACE], PACE)
        self.recount()

    def sweep(self, count: int, labels: NDArray[np.uint16] | None = None) -> Log:
        """Run `count` sweeps. Return their draws, whose labels go to `labels` if given."""
        labels = np.empty((count, 0), np.uint16) if labels is None else labels
        self._make_room(4 * count)
        log = self.blank_log(labels, len(PATH_TRACES))
        states = self.state, self.state._replace(sizes=self.picks)
        work = self.network.size + self.occupied * len(self.network.exposure)
        stride = max(1, CALL_WORK // work)
        for first in range(0, count, stride):
            self.pause()
            part = log.rows(slice(first, first + stride))
            self._surprise = run_path_sweeps(self.network, *states, self.paths, self.motion, part)
        return log

    def settle(self, count: int) -> float:
        """Run `count` sweeps, and estimate the log posterior mass of the paths around these."""
        log = self.sweep(count, np.empty((count, 0), np.uint16))
        return float(log.traces[-1, 0]) + self._surprise

    @property
    def noise(self) -> float:
        """About how much that estimate varies from sweep to sweep."""
        return 2 + float(np.sqrt(self._surprise)) / 2

    def evidence(self) -> float:
        """Sweep once, and estimate the log posterior mass of the paths around these."""
        return self.settle(1)

    def relabel(self, units: NDArray[np.int64], labels: NDArray[np.uint16]) -> NDArray[np.float64]:
        """Give `units`, sorted by period, these labels. Return the log-likelihood gained by period.

        Call `recount` before the next sweep.
        """
        self.pause()
        gains = np.zeros(self.paths.n_periods)
        relabel(self.network, self.state, self.paths, units, labels, gains)
        return gains

    def recount(self) -> None:
        """Count the steps, leavers and picks afresh. A founder marks an original block."""
        labels, paths, room = self.labels, self.paths, len(self.state.sizes)
        after = np.flatnonzero(paths.follows)
        steps, leavers, arrivals = count_steps(paths, after, labels[after - 1], labels[after], room)
        self.picks = arrivals + np.bincount(labels[paths.start[:-1]], minlength=room)
        founders = np.bincount(labels[paths.founder], minlength=room)
        self._set_counts(steps, leavers, np.where(founders, founders, -np.sign(self.picks)))

    def free_block(self) -> int | None:
        """An empty block, unless the prior allows no further community."""
        self.state.prior["k"] = self.occupied
        self._make_room(1)
        free = np.flatnonzero(self.state.sizes == 0)
        return int(free[0]) if len(free) else None

    def _make_room(self, spare: int) -> None:
        """Let the counts follow the state to another number of blocks."""
        prior = self.state.prior[0]
        if min(prior["k"] + spare, prior["k_limit"]) > len(self.state.sizes):
            self.grow(spare)
        room = len(self.state.sizes)
        if room == len(self.picks):
            return
        self.picks, *counts = (
            np.pad(part, [(0, 0), (0, room)][-part.ndim :])[..., :room].copy()
            for part in (self.picks, self.motion.steps, self.motion.leavers, self.motion.founders)
        )
        self._set_counts(*counts)

    def _set_counts(
        self, steps: NDArray[np.float64], leavers: NDArray[np.float64], founders: NDArray[np.int64]
    ) -> None:
        chances, outflow, odds = np.zeros((3, *steps.shape))
        scratch = np.zeros(len(founders)), chances, outflow, odds.ravel(), np.zeros(len(steps))
        self.motion = Motion(self.pace, steps, leavers, founders, *scratch)


def count_steps(
    paths: Paths, after: NDArray[np.int64], old: Labels, new: Labels, room: int
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    """Count the steps into the units `after`, each from an `old` label to a `new` one.

    Return the steps and the leavers by period and old label, and the arrivals by new label.
    """
    cell, moved = paths.period[after].astype(np.int64) * room + old, old != new
    steps, leavers = (
        np.bincount(each, minlength=paths.n_periods * room).reshape(-1, room).astype(np.float64)
        for each in (cell, cell[moved])
    )
    return steps, leavers, np.bincount(new[moved], minlength=room)


def switched(labels: NDArray[np.integer], paths: Paths) -> NDArray[np.int64]:
    """The units whose label differs from that of their node's unit before."""
    return 1 + np.flatnonzero((labels[1:] != labels[:-1]) & paths.follows[1:])


def stays(labels: NDArray[np.integer], paths: Paths) -> NDArray[np.int32]:
    """Number the *stays*, the runs of one node's units in one community. Return each unit's."""
    opens = ~paths.follows
    opens[switched(labels, paths)] = True
    return np.cumsum(opens, dtype=np.int32) - np.int32(1)
