"""Independent starts, for posteriors with more modes than any chain can tour."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ..chain import Context
from ..state import Labels
from ..workers import Monitor, Workers
from .search import Search, Start
from .spectral import embed

Init = Literal["auto", "random"] | Labels
Guess = Callable[[np.random.Generator, Callable[[], None]], Labels]

RUNS = 4
"""Starts for each chain. Eight in all hold the mean confidence within a few points of its limit."""

LARGE = 150_000
"""Above this size, communities that all stand clear in the spectrum are taken for the one mode."""

TRAILING, TRAILING_PER_NODE = 10.0, 0.5
"""A start has failed if it trails the best by these nats, plus these for each node on which they
differ. The modes of a rugged posterior differ in many places, and each of those costs far less."""


class Pilot:
    """A first fit that tries each kind of guess. It depends on neither `seed` nor `init`."""

    def __init__(self, context: Context, workers: Workers) -> None:
        self.search = search = Search(context)
        network, k, fixed = context.network, search.k, context.fixed
        matrix = bool(search.context.prior["matrix"][0])
        spectrum = embed(network, k, matrix, workers.map)
        self.clear = bool(
            spectrum
            and network.size > LARGE
            and (spectrum.clear >= k if k else 1 < spectrum.clear == spectrum.faint)
            and spectrum.faint <= (k or spectrum.faint - spectrum.crowded)
        )
        guesses: dict[str, Guess] = {}
        if k != 1 and len(network.weights) and not self.clear:
            guesses["multilevel"] = search.build
        if spectrum and (k or matrix or not spectrum.crowded):
            rank = k or max(spectrum.faint, 2)
            # Faint communities hide in the bulk, and spare blocks are easier to merge than to find.
            count = k or rank * (1 if self.clear else 2)
            guesses["spectral"] = lambda rng, _: spectrum.guess(k or count, count, rng)
        if fixed is not None:
            guesses["fixed"] = lambda rng, _: np.where(
                fixed < 0, rng.integers(k or fixed.max() + 1, size=len(fixed)), fixed
            )
        if not k or not guesses:
            guesses["none"] = lambda rng, _: np.zeros(search.n, np.uint32)

        def attempt(name: str, monitor: Monitor) -> Start:
            rng = np.random.default_rng(0)
            rounds = 0 if name == "none" or (self.clear and k) else 1 if self.clear else ROUNDS
            return search.improve(guesses[name](rng, monitor.pause), rounds, rng, monitor.pause)

        starts = workers.run(attempt, list(guesses))
        self.best = max(starts, key=lambda start: start.evidence)
        sound = [not trails(start, self.best) for start in starts]
        self.guesses = [guess for guess, ok in zip(guesses.values(), sound, strict=True) if ok]


ROUNDS = 1


def trails(start: Start, best: Start) -> bool:
    """Whether a start is a failure of the search, rather than another mode."""
    gap = best.evidence - start.evidence - TRAILING
    if gap <= 0:
        return False
    cells, overlap = np.unique(
        start.labels.astype(np.int64) << 16 | best.labels, return_counts=True
    )
    shared = []
    for side in cells >> 16, cells & 0xFFFF:
        largest = np.zeros(side.max() + 1, np.int64)
        np.maximum.at(largest, side, overlap)
        shared.append(largest.sum())
    return bool(gap > TRAILING_PER_NODE * (len(best.labels) - min(shared)))


def find_starts(
    context: Context,
    pilot: Pilot,
    init: Init,
    warmup: int,
    seeds: list[np.random.SeedSequence],
    workers: Workers,
) -> list[Start]:
    """A start for each seed. With no warm-up, a given `init` is taken as it is."""
    search = Search(context)

    def start(index: int, monitor: Monitor) -> Start:
        rng, pause = np.random.default_rng(seeds[index]), monitor.pause
        if isinstance(init, str) and init == "auto":
            labels = pilot.guesses[index % len(pilot.guesses)](rng, pause)
        elif isinstance(init, str):
            labels = rng.integers(search.k or min(search.n, 10), size=search.n)
        else:
            labels = init
        if warmup or (isinstance(init, str) and init == "auto"):
            return search.improve(labels, ROUNDS, rng, pause)
        labels, ones = search.admit(labels, search.k or search.limit), np.ones(search.n, np.float32)
        return Start(labels, 0.0, ones, ones, ones)

    if pilot.clear and isinstance(init, str) and init == "auto":
        return [pilot.best] * len(seeds)
    starts = workers.run(start, list(range(len(seeds))))
    if not warmup and not (isinstance(init, str) and init == "auto"):
        return starts
    reference = search.improve(pilot.best.labels, 0, np.random.default_rng(0), Monitor().pause)
    best = max(*starts, reference, key=lambda each: each.evidence)
    sound = [not trails(each, best) for each in starts]
    kept = [each for each, ok in zip(starts, sound, strict=True) if ok] or [best]
    return [
        each if ok else kept[at % len(kept)] for at, (each, ok) in enumerate(zip(starts, sound))
    ]
