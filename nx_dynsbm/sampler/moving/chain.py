"""One Markov chain over paths, and the posterior that it samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...models.paths import DRIFT, EVENT, FIRST, STAY, TALLY
from ..chain import CALL_WORK, SPARE_BLOCKS, Chain, Context
from ..iteration import Log
from ..run import MOVE_FLOOR, MOVE_SHARE, Advance
from ..start.search import Start
from ..state import Labels, private
from .greedy import adopt
from .iteration import PATH_TRACES, iterate
from .merge_split import UNDEALT, Halves
from .motion import CHANGE, Motion, count_steps
from .proposals import Proposals
from .sweep import CANDIDATES, Sweeper
from .units import Paths, switched, switched_together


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
        self.paths = paths
        kinds = np.append(np.where(paths.follows, STAY, FIRST), FIRST).astype(np.uint8)
        kinds[switched(labels, paths)] = DRIFT
        kinds[switched_together(labels, paths)] = EVENT
        tally = private(1, TALLY)
        tally["drift_chance"] = ((kinds == DRIFT).sum() + 1) / (len(labels) + 2)
        tally["event_chance"] = 1 / (paths.n_periods + self.occupied)
        self._count(kinds, tally)

    def advance(
        self, count: int, labels: NDArray[np.uint16] | None = None, moves: float = 0, thin: int = 1
    ) -> list[Log]:
        """As `Chain.advance`, with one sweep to an iteration."""
        assert thin == 1
        least = self._least_frequency * (labels is None)
        labels = np.empty((count, 0), np.uint16) if labels is None else labels
        logs, done = [], 0
        while done < count:
            room, width = self.state.blocks.shape
            work = self.network.size + (CANDIDATES + width) * (len(self.labels) + 20 * room)
            log = self.blank_log(labels[done:][: 1 + CALL_WORK // work], len(PATH_TRACES))
            self.pause()
            by_pick = self.state._replace(sizes=self.motion.picks)
            parts = self.network, self.state, by_pick, self.paths, self.motion, self._sweeper
            filled = iterate(*parts, self._halves, float(moves), self.rng.random(), least, log)
            if filled < len(log.traces):
                self.grow(SPARE_BLOCKS)
            logs += [log.rows(slice(filled))] * (filled > 0)
            done += filled
        return logs

    def take_schedule(self, start: Start) -> None:
        """Go on from what earlier sweeps found of these labels."""
        self.schedule.frequency[:], self.schedule.rivals[:] = start.frequency, start.rivals
        self.schedule.frequency[switched(self.labels, self.paths)] = 1  # Their kinds are guesses.

    def adopt(self, proposals: Proposals, slack: float) -> float:
        """Put each proposal to `greedy.adopt`, and return the gain."""
        groups, seeds, like = proposals
        order = np.argsort(groups, kind="stable")
        bounds = np.append(np.flatnonzero(np.diff(groups[order], prepend=-1)), len(order))
        seeds, like = seeds[order], like[order]
        cursors, gain = np.empty((len(self.paths.start), 4), np.int64), 0.0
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
        members, leavers, arrivals = private((3, periods, room), np.int32)
        counts = private(room, np.int64), members, leavers, arrivals, private(periods, np.int32)
        self.motion = Motion(
            kinds, tally, *counts, np.empty(units, CHANGE), private(room, np.bool_)
        )
        count_steps(self.state, self.paths, self.motion)
        rows = int(np.diff(self.paths.start).max()) + 1
        by_unit = private((2, rows), np.uint16), private((2, rows)), private(rows)
        scratch = private(rows * room), private(room), *by_unit
        self._sweeper = Sweeper(
            self.schedule.frequency, self.schedule.rivals, self.candidates, *scratch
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
        chain.take_schedule(start)
        size, units = self.context.network.size, len(start.labels)
        # A move reads two blocks about five times, over a third of the time on average. It also
        # looks through the units of its span. All this is counted in links.
        work = 5 * size * min(2 * np.square(chain.state.sizes / units).sum(), 1) / 3
        moves = (MOVE_SHARE * size + MOVE_FLOOR) / (work + units / 8 + 50 * chain.occupied + 500)
        # A matrix of rates can halve a community at little cost. These moves would then hand it
        # over to a new id wherever its rates change, and all its members would seem to move.
        moves *= not self.context.prior["matrix"][0]
        return lambda count, labels: chain.advance(count, labels, moves)
