"""Independent starts, for posteriors with more modes than any chain can tour."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from ..chain import Context
from ..state import Labels
from ..workers import Monitor, Workers
from .search import Search, Start
from .spectral import embed

Init = Literal["auto", "random"] | Labels

Method = Callable[[Search, np.random.Generator, Callable[[], None]], Start]
"""One way to find a start."""

RUNS = 4
"""Starts for each chain. Eight in all hold the mean confidence within a few points of its limit."""

LARGE = 150_000
"""Above this size, communities that all stand clear in the spectrum are taken for the one mode."""

TRAILING, TRAILING_PER_NODE = 10.0, 0.5
"""A start has failed if it trails the best by these nats, plus these for each node on which they
differ. The modes of a rugged posterior differ in many places, and each of those costs far less."""


class Pilot:
    """A first fit that tries each method. It depends on neither `seed` nor `init`."""

    def __init__(self, context: Context, workers: Workers) -> None:
        search, network = Search(context), context.network
        k, matrix = search.k, bool(search.context.prior["matrix"][0])
        spectrum = embed(network, k, matrix, workers.map)
        self.one_mode = bool(spectrum and network.size > LARGE and spectrum.shows_just(k))
        methods: list[Method] = []
        if k != 1 and len(network.weights) and not self.one_mode:
            methods.append(_from_single_nodes)
        if spectrum and (k or matrix or not spectrum.crowded):
            # Faint communities hide in the bulk, and spare blocks are easier to merge than to find.
            count = k or max(spectrum.faint, 2) * (1 if self.one_mode else 2)
            regroup = (False,) if self.one_mode and k else (False, True)
            methods.append(
                lambda search, rng, pause: search.improve(
                    spectrum.guess(count, rng), rng, pause, regroup
                )
            )
        if context.fixed is not None:
            methods.append(partial(_at_random, known=context.fixed))
        if not (methods and (k or self.one_mode)):
            methods.append(_from_one_community)

        def attempt(method: Method, monitor: Monitor) -> Start:
            return method(search, np.random.default_rng(0), monitor.pause)

        starts = workers.run(attempt, methods)
        self.best = max(starts, key=lambda start: start.evidence)
        self.methods = [m for m, s in zip(methods, starts, strict=True) if not trails(s, self.best)]


def find_starts(
    context: Context,
    pilot: Pilot,
    init: Init,
    warmup: int,
    seeds: list[np.random.SeedSequence],
    workers: Workers,
) -> list[Start]:
    """A start for each seed. With no warm-up, a given or random `init` is taken as it is."""
    search, methods = Search(context), pilot.methods

    def attempt(index: int, monitor: Monitor) -> Start:
        rng = np.random.default_rng(seeds[index])
        return methods[index % len(methods)](search, rng, monitor.pause)

    if isinstance(init, str) and init == "auto":
        if pilot.one_mode:
            return [pilot.best] * len(seeds)
        return repaired(workers.run(attempt, list(range(len(seeds)))))
    if not warmup:
        rngs = map(np.random.default_rng, seeds)
        guesses = (_random_labels(search, rng) if isinstance(init, str) else init for rng in rngs)
        ones = np.ones(search.n, np.float32)
        return [Start(search.admit(each, search.k), 0, ones, ones, ones) for each in guesses]
    # The pilot's partition competes with the given one, so that a wrong one does no harm.
    methods = [
        lambda search, rng, pause: search.improve(pilot.best.labels, rng, pause, (False,)),
        _at_random
        if isinstance(init, str)
        else lambda search, rng, pause: search.improve(init, rng, pause),
    ]
    automatic, given = workers.run(attempt, [0, 1])
    if trails(given, automatic):
        return find_starts(context, pilot, "auto", warmup, seeds, workers)
    return [given] * len(seeds)


def repaired(starts: list[Start]) -> list[Start]:
    """The starts, with copies of sound ones in place of those that failed."""
    best = max(starts, key=lambda start: start.evidence)
    sound = [start for start in starts if not trails(start, best)]
    return [sound[at % len(sound)] for at in range(len(starts))]


def trails(start: Start, best: Start) -> bool:
    """Whether a start is a failure of the search, rather than another mode."""
    gap = best.evidence - start.evidence - TRAILING
    if gap <= 0:
        return False
    pairs = start.labels.astype(np.int64) << 16 | best.labels
    pairs, overlap = np.unique(pairs, return_counts=True)
    shared = []
    for side in pairs >> 16, pairs & 0xFFFF:
        largest = np.zeros(side.max() + 1, np.int64)
        np.maximum.at(largest, side, overlap)
        shared.append(largest.sum())
    return bool(gap > TRAILING_PER_NODE * (len(best.labels) - min(shared)))


def _from_single_nodes(
    search: Search, rng: np.random.Generator, pause: Callable[[], None]
) -> Start:
    return search.improve(search.build(rng, pause), rng, pause, (True,))


def _from_one_community(
    search: Search, rng: np.random.Generator, pause: Callable[[], None]
) -> Start:
    return search.improve(np.zeros(search.n, np.uint32), rng, pause, (False,))


def _at_random(
    search: Search, rng: np.random.Generator, pause: Callable[[], None], known: Labels | None = None
) -> Start:
    """The thesis's start. The sweeps spread any `known` labels to the other nodes."""
    if known is None:
        return search.improve(_random_labels(search, rng), rng, pause)
    guessed = rng.integers(search.k or known.max() + 1, size=search.n)
    return search.improve(np.where(known < 0, guessed, known), rng, pause)


def _random_labels(search: Search, rng: np.random.Generator) -> Labels:
    return rng.integers(search.k or min(search.n, 10), size=search.n)
