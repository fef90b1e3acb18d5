"""Independent starts for the paths, which carry the doubt about events that no chain can undo."""

import numpy as np

from ..chain import Context
from ..start.pool import trails
from ..start.search import Start
from ..state import Labels
from ..workers import Monitor, Workers
from .search import PathSearch
from .units import Paths, switched
from .windows import Windows, window_lengths

SHARED = 0
"""In place of a length of window: one partition for all time."""


class PathPilot:
    """A first fit that tries each length of window. It depends on neither `seed` nor `init`."""

    def __init__(
        self, context: Context, paths: Paths, guesses: list[Labels], workers: Workers
    ) -> None:
        self.paths, search = paths, PathSearch(context, paths)
        lengths = window_lengths(context, paths)

        def attempt(guess: int | Labels, monitor: Monitor) -> tuple[Start, list[Windows]]:
            rng = np.random.default_rng(0)
            return search.settle(guess, rng, monitor.pause)

        found = workers.run(attempt, [*lengths, *guesses])
        evidence = [start.evidence for start, _ in found]
        at = int(np.argmax(evidence[: len(lengths) + 1]))
        self.length = [*lengths, SHARED][at]
        # Windows much longer than the best would only propose to undo what it has found.
        self.windows = [each for _, some in found[: at + 2] for each in some][::-1]

        def improve(start: Start, monitor: Monitor) -> Start:
            return search.improve(start, self.windows, np.random.default_rng(0), monitor.pause)

        (self.best,) = workers.run(improve, [found[int(np.argmax(evidence))][0]])

    def starts(
        self,
        context: Context,
        shared: list[Labels] | None,
        seeds: list[np.random.SeedSequence],
        workers: Workers,
    ) -> list[Start]:
        """A start for each seed, from its own windows or `shared` partition, under the same ids."""
        search = PathSearch(context, self.paths)

        def start(at: int, monitor: Monitor) -> Start:
            rng, pause = np.random.default_rng(seeds[at] if at >= 0 else 0), monitor.pause
            if at < 0:
                return search.resume(self.best.labels, rng, pause)
            found, windows = search.settle(shared[at] if shared else self.length, rng, pause)
            return search.improve(found, self.windows + windows, rng, pause)

        found = workers.run(start, [*range(len(seeds)), -1])
        best = max(found, key=lambda each: each.evidence)
        found = [
            each._replace(labels=search.renamed(each.labels, best.labels)) for each in found[:-1]
        ]
        sound = [each for each in found if not self._trails(each, best)] or [best]
        return [sound[at % len(sound)] for at in range(len(seeds))]

    def _trails(self, start: Start, best: Start) -> bool:
        """As `trails`, with a label for each stretch in which neither start switches."""
        opens = ~self.paths.follows
        for each in start, best:
            opens[switched(each.labels, self.paths)] = True
        return trails(*(each._replace(labels=each.labels[opens]) for each in (start, best)))
