"""Independent starts for the paths, which carry the doubt about events that no chain can undo."""

import numpy as np

from ..chain import Context
from ..start.pool import TRAILING, same_mode
from ..start.search import Start
from ..state import Labels
from ..workers import Monitor, Workers
from .search import PathSearch
from .units import Paths
from .windows import Windows, window_lengths

SHARED = 0
"""In place of a length of window: one partition for all time."""

UNSETTLED = 0.1
"""A fresh start trails one that has had more sweeps by up to this share of their entropy."""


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
        chains: int,
        seeds: list[np.random.SeedSequence],
        workers: Workers,
    ) -> list[Start]:
        """Starts from their own windows or `shared` partitions, all under the same ids.

        There is one for each chain if those agree with the pilot, and else one for each seed.
        """
        search = PathSearch(context, self.paths)

        def start(at: int, monitor: Monitor) -> Start:
            rng, pause = np.random.default_rng(seeds[at] if at >= 0 else 0), monitor.pause
            if at < 0:
                return search.resume(self.best.labels, rng, pause)
            found, windows = search.settle(
                shared[at % len(shared)] if shared else self.length, rng, pause
            )
            return search.improve(found, self.windows + windows, rng, pause)

        def name(each: Start) -> Start:
            return each._replace(labels=search.renamed(each.labels, pilot.labels))

        *found, pilot = workers.run(start, [*range(chains), -1])
        found = workers.map(name, found)
        if not all(same_mode(each, pilot) and not _trails(each, pilot) for each in found):
            found += workers.map(name, workers.run(start, [*range(chains, len(seeds))]))
        best = max([*found, pilot], key=lambda each: each.evidence)
        sound = [each for each in found if not _trails(each, best)] or [best]
        return [sound[at % len(sound)] for at in range(len(found))]


def _trails(start: Start, best: Start) -> bool:
    """Whether a start is worse by more than the noise in their evidence.

    The members of an event switch as one, so the number on which two starts differ is no guide.
    """
    entropy = np.log1p(start.rivals).sum() / 2 + np.log1p(best.rivals).sum() / 2
    noise = 3 * np.sqrt(entropy) + UNSETTLED * entropy
    return bool(best.evidence - start.evidence > TRAILING + noise)
