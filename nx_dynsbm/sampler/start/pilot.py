"""A first fit, which tries each way to start. It depends on neither `seed` nor `init`."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ..chain import Context
from ..workers import Monitor, Workers
from .search import Pause, Search, Start
from .spectral import Embedding, embed
from .spectrum import Map

Method = Callable[[Search, np.random.Generator, Pause], Start]

LARGE = 150_000
"""Above this size, communities that all stand clear in the spectrum are taken for the one mode."""

FAINT = 0.1
"""Communities are faint if entropy repays this share of the cost of their labels."""


class Pilot:
    """The `best` start of all methods, and the `method` that found it."""

    def __init__(self, context: Context, workers: Workers) -> None:
        self._search = search = Search(context)
        network, k = context.network, search.k
        self._matrix = bool(search.context.prior["matrix"][0])
        # Cohorts have eigenvectors too, so under turnover K does not say how many are needed.
        self._rank = k if network.n_factors <= 4 else None
        # A small network's spectrum is computed beside the other methods, on one thread.
        self._map: Map = workers.map if network.size > LARGE else map
        self._clear = bool(network.size > LARGE and self._spectrum and self._spectrum.shows_just(k))

        methods: list[Method] = [self._from_spectrum]
        if k != 1 and len(network.weights) and not self._clear:
            methods.append(from_single_nodes)
        if context.fixed is not None:
            methods.append(partial(at_random, known=True))
        if not (k or self._clear):
            methods.append(from_one_community)
        found = zip(workers.run(self._attempt, methods), methods, strict=True)
        self.best, self.method = max(found, key=lambda each: each[0].evidence)
        faint = not k and self.best.slack > FAINT
        self.one_mode = self.method is methods[0] and (self._clear or faint)
        """Whether all runs may begin at `best`: it has no rival, or is so faint that runs mix."""

    @cached_property
    def _spectrum(self) -> Embedding | None:
        spectrum = embed(self._search.network, self._rank, self._matrix, self._map)
        if spectrum is None or self._search.k or self._matrix:
            return spectrum
        return spectrum if spectrum.shows_any and not spectrum.crowded else None

    def _from_spectrum(self, search: Search, rng: np.random.Generator, pause: Pause) -> Start:
        if self._spectrum is None:
            return from_one_community(search, rng, pause)
        count = self._rank or max(self._spectrum.faint * (1 + self._matrix), search.k or 2)
        regroup = (False,) if self._clear and search.k else (False, True)
        return search.improve(self._spectrum.guess(count, rng), rng, pause, regroup, patient=True)

    def _attempt(self, method: Method, monitor: Monitor) -> Start:
        rng, search = np.random.default_rng(0), self._search
        start = method(search, rng, monitor.pause)
        if method != self._from_spectrum or self._spectrum is None or search.k:
            return start
        if start.slack > FAINT or start.count == 1:
            return search.recount(start, self._spectrum.guess, rng, monitor.pause)
        return start


def from_single_nodes(search: Search, rng: np.random.Generator, pause: Pause) -> Start:
    return search.improve(search.build(rng, pause), rng, pause, (True,))


def from_one_community(search: Search, rng: np.random.Generator, pause: Pause) -> Start:
    return search.improve(np.zeros(search.n, np.uint32), rng, pause, (False,))


def at_random(search: Search, rng: np.random.Generator, pause: Pause, known: bool = False) -> Start:
    """The thesis's start. The sweeps spread any `known` labels to the other nodes."""
    labels, fixed = search.random_labels(rng), search.context.fixed
    if known and fixed is not None:
        labels = np.where(
            fixed < 0, rng.integers(search.k or fixed.max() + 1, size=search.n), fixed
        )
    return search.improve(labels, rng, pause, patient=True)
