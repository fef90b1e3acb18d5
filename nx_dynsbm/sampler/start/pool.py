"""Independent starts, for posteriors with more modes than any chain can tour."""

from typing import Literal

import numpy as np

from ..chain import Context
from ..state import Labels
from ..workers import Monitor, Workers
from .pilot import Method, Pilot, at_random
from .search import CRITICAL, Pause, Search, Start
from .spectral import WIDEST

Init = Literal["auto", "random"] | Labels

RUNS = 3
"""Starts for each chain. Six in all hold the mean confidence within a few points of its limit.
Faint communities need one fewer, since each run then holds much of the doubt by itself."""

DISPUTED = 0.01, 0.05
"""Three searches are enough if they differ on the first share of the nodes, and four if on the
second. Two more would then lower the mean confidence by under a point."""

COARSER = 1.5
"""A given partition with this many times fewer communities than the pilot's is a coarser level."""

TRAILING, SPREAD, REGIONS = 10.0, 10.0, 30
"""A start has failed if it trails the best by `TRAILING` nats, plus `SPREAD` times the root of the
number of nodes on which they differ. The modes of real networks scatter by up to half of that,
as they differ in many places at once. With under `REGIONS` communities they scatter less."""

LEAST_LOSS = 0.25
"""Among many communities, a searched start must also lose this many nats for each such node. One
that stopped a round sooner than the best does not."""


def find_starts(
    context: Context,
    pilot: Pilot,
    init: Init,
    warmup: int,
    chains: int,
    seeds: list[np.random.SeedSequence],
    workers: Workers,
) -> list[Start]:
    """A start for each seed. With no warm-up, a given or random `init` is taken as it is."""
    search, rngs = Search(context), list(map(np.random.default_rng, seeds))

    def attempt(task: tuple[Method, np.random.Generator], monitor: Monitor) -> Start:
        return task[0](search, task[1], monitor.pause)

    def given(search: Search, rng: np.random.Generator, pause: Pause) -> Start:
        if not warmup:
            labels = search.random_labels(rng) if isinstance(init, str) else init
            ones = np.ones(search.n, np.float32)
            return Start(search.admit(labels, search.k), 0, ones, ones, np.ones(search.n))
        if isinstance(init, str):
            return at_random(search, rng, pause)
        labels = init
        if pilot.rough and pilot.best.count > COARSER * (init.max() + 1):
            # Merging pieces of its communities is far quicker than splitting them.
            labels = np.unique(
                init.astype(np.int64) << 16 | pilot.best.labels, return_inverse=True
            )[1]
        return search.improve(labels, rng, pause, (False, True) if pilot.one_mode else (True,))

    def rival(search: Search, rng: np.random.Generator, pause: Pause) -> Start:
        return search.improve(pilot.best.labels, rng, pause, (), pilot.one_mode)

    def holds(start: Start, automatic: Start) -> bool:
        if pilot.one_mode and start.count < automatic.count:
            # Faint communities gain so little that a start without them would not trail.
            return start.count > 1 and start.evidence > automatic.evidence
        return not trails(start, automatic)

    spare = rngs[-1].spawn(1)[0]
    starts: list[Start] = []
    if not (isinstance(init, str) and init == "auto"):
        # One run for each chain is enough if it holds its own against the pilot's partition.
        tasks = [(given, rng) for rng in rngs[:chains]] + [(rival, spare)] * (warmup > 0)
        starts = workers.run(attempt, tasks)
        starts = [each for each in starts[:chains] if not warmup or holds(each, starts[-1])]
    if not starts and (pilot.one_mode or (context.brief and not pilot.rough)):
        starts = [pilot.best]
    if not starts:
        runs = RUNS - 1 if pilot.best.slack > CRITICAL else RUNS
        batch, rngs = chains, rngs[: runs * chains]
        while due := rngs[len(starts) :][:batch]:
            starts += workers.run(attempt, [(pilot.method, rng) for rng in due])
            if 1 < len(starts) < len(rngs):
                # If three searches found one partition, further ones would too.
                first, *others = starts
                share = max(_share_apart(first, each) for each in others)
                if share > DISPUTED[1]:
                    batch = len(rngs)  # All are needed now, so no thread has to wait for another.
                elif share <= DISPUTED[len(starts) > 3] and (
                    len(starts) > 2 or same_mode(first, pilot.best)
                ):
                    break
        best = max(starts, key=lambda start: start.evidence)
        if not (pilot.rough or same_mode(best, pilot.best)):
            # The pilot may have had luck, or a recount, that these starts lacked.
            best = max(best, attempt((rival, spare), Monitor()), key=lambda start: start.evidence)
        least_loss = LEAST_LOSS * (best.count > WIDEST)
        starts = [start for start in starts if not trails(start, best, least_loss)] or [best]
    return [starts[at * len(starts) // len(seeds)] for at in range(len(seeds))]


def trails(start: Start, best: Start, least_loss: float = 0) -> bool:
    """Whether a start is a failure of the search, rather than another mode."""
    gap = (best.evidence - start.evidence - TRAILING) / min(best.count / REGIONS, 1)
    disputed = _disputed(start.labels, best.labels) if gap > 0 else 0
    return bool(gap > max(SPREAD * np.sqrt(disputed), least_loss * disputed))


def same_mode(one: Start, other: Start) -> bool:
    """Whether they differ by hardly more than two draws from one mode would."""
    return _share_apart(one, other) <= DISPUTED[0]


def _share_apart(one: Start, other: Start) -> float:
    """The share of the nodes on which they differ, beyond their own doubt."""
    doubt = sum((each.rivals / (1 + each.rivals)).sum() for each in (one, other))
    return float(_disputed(one.labels, other.labels) - doubt) / len(one.labels)


def _disputed(one: Labels, other: Labels) -> int:
    """About how many nodes must move to turn one partition into the other."""
    pairs, overlap = np.unique(one.astype(np.uint32) << 16 | other, return_counts=True)
    shared = []
    for side in pairs >> 16, pairs & 0xFFFF:
        largest = np.zeros(side.max() + 1, np.int64)
        np.maximum.at(largest, side, overlap)
        shared.append(largest.sum())
    return len(one) - int(min(shared))
