"""A first fit, which tries each way to start. It depends on neither `seed` nor `init`."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ..chain import Context
from ..workers import Monitor, Workers
from .search import Pause, Search, Start
from .spectral import WIDEST, Embedding, embed

Method = Callable[[Search, np.random.Generator, Pause], Start]

LARGE = 150_000
"""Above this size, communities that all stand clear in the spectrum are taken for the one mode."""

FAINT, FREE = 0.05, 0.5
"""Communities are faint if entropy repays this share of the cost of their labels. If it repays as
much as `FREE`, nothing holds the labels in place."""


class Pilot:
    """The `best` start of all methods, and the `method` that found it."""

    def __init__(self, context: Context, workers: Workers) -> None:
        self._search = search = Search(context)
        network, k = context.network, search.k
        self._matrix = bool(search.context.prior["matrix"][0])
        # Cohorts have eigenvectors too, so under turnover K does not say how many are needed.
        self._rank = k if network.n_factors <= 4 else None
        self._map = workers.map
        self._clear = bool(network.size > LARGE and self._spectrum and self._spectrum.shows_just(k))

        found: dict[Method, Start] = {}

        def attempt(*methods: Method) -> None:
            found.update(zip(methods, workers.run(self._attempt, list(methods)), strict=True))
            self.method = max(found, key=lambda method: found[method].evidence)
            self.best = found[self.method]

        others = [partial(at_random, known=True)] * (context.fixed is not None)
        if self._matrix and network.directed:
            # Roles that show only in direction escape the other methods, which ignore it.
            others.append(at_random)
        if self._clear or k == 1 or not len(network.weights):
            attempt(self._from_spectrum, *others)
        elif k and k <= WIDEST:
            attempt(self._from_spectrum, from_single_nodes, *others)
        else:
            attempt(from_single_nodes, *[from_one_community] * (not k), *others)
            # Eigenvectors cannot show so many communities.
            if self.best.count <= WIDEST:
                attempt(self._from_spectrum)
            # Just above the threshold of detectability, communities gain less than the error of
            # the evidence's estimate. The spectrum is the sharper test there.
            if self.best.count == 1 and self._spectrum and self._spectrum.certain > 1:
                held = self._held(np.random.default_rng(0), Monitor().pause)
                if held.slack < FREE:
                    self.best, self.method = held, self._from_spectrum
        faint = not k and self.best.slack > FAINT and self.best.count <= WIDEST
        self.one_mode = self.method == self._from_spectrum and (self._clear or faint)
        """Whether all runs may begin at `best`: it has no rival, or is so faint that runs mix."""

    @cached_property
    def _spectrum(self) -> Embedding | None:
        spectrum = embed(self._search.network, self._rank, self._matrix, self._map)
        if spectrum is None or self._search.k or self._matrix:
            return spectrum
        return spectrum if spectrum.shows_any and not spectrum.crowded else None

    def _held(self, rng: np.random.Generator, pause: Pause) -> Start:
        """The communities that the spectrum shows, with no merges."""
        assert self._spectrum is not None
        labels = self._spectrum.guess(self._spectrum.faint, rng)
        return self._search.improve(labels, rng, pause, (), patient=True)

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
        if (start.slack > FAINT and start.count <= WIDEST) or start.count == 1:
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
