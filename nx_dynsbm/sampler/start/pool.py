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

FAINT = 0.1
"""Communities are faint if entropy repays this share of the cost of their labels."""

TRAILING, SPREAD = 10.0, 4.0
"""A start has failed if it trails the best by `TRAILING` nats, plus `SPREAD` times the root of the
number of nodes on which they differ. Modes that differ in many places scatter by about that root."""


class Pilot:
    """A first fit that tries each method. It depends on neither `seed` nor `init`."""

    def __init__(self, context: Context, workers: Workers) -> None:
        search, network = Search(context), context.network
        k, matrix = search.k, bool(search.context.prior["matrix"][0])
        # Cohorts have eigenvectors too, so under turnover K does not say how many are needed.
        wanted = k if network.n_factors <= 4 else None
        spectrum = embed(network, wanted, matrix, workers.map)
        clear = bool(spectrum and network.size > LARGE and spectrum.shows_just(k))

        def spectral(search: Search, rng: np.random.Generator, pause: Callable[[], None]) -> Start:
            assert spectrum
            count = wanted or max(spectrum.faint * (1 + matrix), k or 2)
            regroup = (False,) if clear and k else (False, True)
            return search.improve(spectrum.guess(count, rng), rng, pause, regroup, patient=True)

        applies = {
            _from_single_nodes: k != 1 and len(network.weights) and not clear,
            spectral: spectrum and (k or matrix or (spectrum.shows_any and not spectrum.crowded)),
            partial(_at_random, known=context.fixed): context.fixed is not None,
        }
        methods: list[Method] = [method for method, yes in applies.items() if yes]
        methods += [_from_one_community] * (not (methods and (k or clear)))

        def attempt(method: Method, monitor: Monitor) -> Start:
            rng = np.random.default_rng(0)
            start = method(search, rng, monitor.pause)
            faint = method is spectral and not k and (start.slack > FAINT or start.count == 1)
            return (
                search.recount(start, spectrum.guess, rng, monitor.pause)
                if spectrum and faint
                else start
            )

        found = zip(workers.run(attempt, methods), methods, strict=True)
        self.best, self.method = max(found, key=lambda each: each[0].evidence)
        self.one_mode = self.method is spectral and (clear or (not k and self.best.slack > FAINT))
        """Whether all runs may begin at `best`: it has no rival, or is so faint that runs mix."""


def find_starts(
    context: Context,
    pilot: Pilot,
    init: Init,
    warmup: int,
    seeds: list[np.random.SeedSequence],
    workers: Workers,
) -> list[Start]:
    """A start for each seed. With no warm-up, a given or random `init` is taken as it is."""
    search, methods = Search(context), [pilot.method]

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
    return bool(gap > SPREAD * np.sqrt(len(best.labels) - min(shared)))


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
    return search.improve(np.where(known < 0, guessed, known), rng, pause, patient=True)


def _random_labels(search: Search, rng: np.random.Generator) -> Labels:
    return rng.integers(search.k or min(search.n, 10), size=search.n)
