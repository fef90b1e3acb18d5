"""One Markov chain over paths, and the posterior that it samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...models.paths import DRIFT, EVENT, FIRST, STAY, TALLY
from ...models.prior import DOMINANT
from ..chain import CALL_WORK, LEAST_FREQUENCY, SMALL, SPARE_BLOCKS, Chain, Context
from ..iteration import Log
from ..run import MOVE_FLOOR, MOVE_SHARE, Advance
from ..start.search import Start
from ..state import Labels, private
from .greedy import adopt
from .iteration import PATH_TRACES, iterate
from .merge_split import UNDEALT, Halves
from .motion import CHANGE, Motion, count_steps
from .sweep import CANDIDATES, Sweeper
from .units import Paths, flows, switched


class PathChain(Chain):
    """A chain whose sweeps draw paths. It labels units, and its logs label appearances."""

    candidates = CANDIDATES

    def __init__(
        self,
        context: Context,
        paths: Paths,
        labels: Labels,
        rng: np.random.Generator,
        pause: Callable[[], None],
    ) -> None:
        super().__init__(context, labels, rng, pause)
        self.paths, n = paths, len(paths.start) - 1
        self.frequency, self.doubt = np.ones(n, np.float32), private(n, np.float32)
        self._entropy = private(n)
        kinds = np.append(np.where(paths.follows, STAY, FIRST), FIRST).astype(np.uint8)
        after = switched(labels, paths)
        kinds[after] = np.where(np.maximum(*flows(labels, paths, after)) >= 0, EVENT, DRIFT)
        tally = private(1, TALLY)
        tally["drift_chance"] = ((kinds == DRIFT).sum() + 1) / (len(labels) + 2)
        tally["event_chance"] = 1 / (paths.n_periods + self.occupied)
        self._count(kinds, tally)

    @property
    def entropy(self) -> float:
        """The paths' entropy, each given all others, from their last visits."""
        return float(self._entropy.sum())

    def advance(
        self, count: int, labels: NDArray[np.uint16] | None = None, moves: float = 0
    ) -> list[Log]:
        """As `Chain.advance`, but the frequencies change only in `adapt`."""
        labels = np.empty((count, 0), np.uint16) if labels is None else labels
        logs, done = [], 0
        while done < count:
            room, width = self.state.blocks.shape
            work = self.network.size + (CANDIDATES + width) * (len(self.labels) + 20 * room)
            log = self.blank_log(labels[done:][: 1 + CALL_WORK // work], len(PATH_TRACES))
            self.pause()
            states = self.state, self.state._replace(sizes=self.motion.picks)
            parts = self.paths, self.motion, self._sweeper, self._halves
            filled = iterate(self.network, *states, *parts, float(moves), self.rng.random(), log)
            if filled < len(log.traces):
                self.grow(SPARE_BLOCKS)
            logs += [log.rows(slice(filled))] * (filled > 0)
            done += filled
        return logs

    def adapt(self, count: int, moves: float) -> list[Log]:
        """Run, and set each node's frequency by the doubt about its path, as in `moves.sweep`."""
        logs, doubt = [], np.zeros_like(self.doubt)
        for _ in range(count):
            logs += self.advance(1, None, moves)
            doubt += self.doubt
            least = np.maximum(self.frequency / 2, max(LEAST_FREQUENCY, SMALL / self.network.size))
            self.frequency[:] = np.maximum(4 * doubt / len(logs), least).clip(0, 1)
        return logs

    def adopt(
        self, groups: Labels, seeds: NDArray[np.int64], like: NDArray[np.int64], slack: float
    ) -> float:
        """Try each group of `seeds` as a proposal to `greedy.adopt`, and return the gain."""
        order = np.argsort(groups, kind="stable")
        bounds = np.append(np.flatnonzero(np.diff(groups[order], prepend=-1)), len(order))
        seeds, like = seeds[order], like[order]
        cursors, gain = np.empty((len(self.doubt), 4), np.int64), 0.0
        for first in range(0, len(bounds) - 1, SPARE_BLOCKS // 2):
            room = min(self.occupied + SPARE_BLOCKS // 2, self.state.prior["k_limit"][0])
            if room > len(self.state.sizes):
                self.grow(max(SPARE_BLOCKS, self.occupied // 4))
            self.pause()
            parts = self.network, self.state, self.paths, self.motion
            some = bounds[first : first + SPARE_BLOCKS // 2 + 1]
            gain += adopt(*parts, some, seeds, like, 1.0 - slack, cursors)
        return gain

    def grow(self, spare: int) -> None:
        super().grow(spare)
        self._count(self.motion.kinds, self.motion.tally)

    def _count(self, kinds: NDArray[np.uint8], tally: NDArray[np.void]) -> None:
        """Build the counts and the scratch space for the state's number of blocks."""
        units, room, periods = len(self.labels), len(self.state.sizes), self.paths.n_periods
        tally["drifts"] = tally["switches"] = 0
        tables = (*private((3, periods, room), np.int32), private(periods, np.int32))
        self.motion = Motion(
            kinds, tally, private(room, np.int64), *tables, np.empty(units, CHANGE)
        )
        count_steps(self.state, self.paths, self.motion)
        rows = int(np.diff(self.paths.start).max()) + 1
        scratch = private(rows * room), private(room), private((2, rows), np.uint16)
        self._sweeper = Sweeper(
            self.frequency, self.doubt, self._entropy, self.candidates, *scratch
        )
        totals = private((UNDEALT + 1, self.network.n_factors))
        self._halves = Halves(private(units, np.uint8), totals, np.empty((units, 3), np.int64))


@dataclass(frozen=True)
class MovingMembers:
    """The `Target` whose draws label the stack's appearances."""

    context: Context
    paths: Paths
    traces = PATH_TRACES

    @property
    def units(self) -> int:
        return len(self.paths.shown)

    def begin(self, start: Start, rng: np.random.Generator, pause: Callable[[], None]) -> Advance:
        chain = PathChain(self.context, self.paths, start.labels, rng, pause)
        size, units = self.context.network.size, len(start.labels)
        # A move reads two blocks about five times, over a third of the time on average.
        work = 5 * size * min(2 * np.square(chain.state.sizes / units).sum(), 1) / 3
        moves = (MOVE_SHARE * size + MOVE_FLOOR) / (work + units / 8 + 50 * chain.occupied + 500)
        # Rates under a dominant diagonal cannot be integrated out, as these moves need.
        moves *= self.context.prior["rates"][0] != DOMINANT
        return lambda count, labels: (
            chain.adapt(count, moves) if labels is None else chain.advance(count, labels, moves)
        )
