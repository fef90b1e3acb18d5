"""A first fit, which tries each way to start. It depends on neither `seed` nor `init`."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ..chain import Context
from ..workers import Monitor, Workers
from .search import CRITICAL, FAINT, FREE, TIE, Pause, Search, Start
from .spectral import WIDEST, WIDTH, Embedding, embed

Method = Callable[[Search, np.random.Generator, Pause], Start]

LARGE, HUGE = 150_000, 1_000_000
"""Above `LARGE` size, communities that all stand clear in the spectrum are taken for the one mode.
Above `HUGE`, that is checked before anything else."""

MIXED = 0.7
"""From this mixing, greedy moves can freeze dense noise into fragments that are as sure as true
communities, or leave most groups in one remainder."""


class Pilot:
    """The `best` start of all methods, and the `method` that found it."""

    best: Start
    method: Method

    def __init__(self, context: Context, workers: Workers) -> None:
        self._search, self._workers = Search(context), workers
        network, k = context.network, self._search.k
        self._matrix = bool(self._search.context.prior["matrix"][0])
        # Cohorts have eigenvectors too, so under turnover K does not say how many are needed.
        self._rank = k if network.n_factors <= 4 else None
        self._found: dict[Method, Start] = {}
        self._count = 0
        """The communities for a guess from the spectrum, once they have been counted."""

        others = [partial(at_random, known=True)] * (context.fixed is not None)
        if self._matrix and network.directed:
            # Roles that show only in direction escape the other methods, which ignore it.
            others.append(partial(at_random))
        few = k is not None and k <= WIDEST
        self.rough = False
        """Whether `best` was left unfinished, since no other method could do better."""
        if k == 1 or not len(network.weights) or ((few or network.size > HUGE) and self._clear):
            self._try(self._from_spectrum, *others)
        elif few:
            self._try(self._from_spectrum, from_single_nodes, *others)
        else:
            self._try(from_single_nodes, *others)
            self.rough = self._many_and_real(self.best)
        if not (few or self.rough or self._from_spectrum in self._found):
            if self._clear:
                del self._found[from_single_nodes]  # It was left unfinished.
            elif not k:
                self._try(from_one_community)
            if self._clear or self._spectrum_may_win():
                self._try(self._from_spectrum)
        self._trust_the_spectrum()
        self._count = self.best.count
        faint = not k and self.best.slack > FAINT and self.best.count <= WIDEST
        self.one_mode = self.method == self._from_spectrum and (faint or self._clear)
        """Whether all runs may begin at `best`: it has no rival, or is so faint that runs mix."""

    @property
    def gain(self) -> float:
        """The evidence for `best` over one community, in nats."""
        return self.best.evidence - self._search.undivided

    def carry_over(self, context: Context) -> None:
        """Search on from the one mode in other weights of the same links, which may show more."""
        if self.one_mode:
            rng, pause = np.random.default_rng(0), Monitor().pause
            self.best = Search(context).improve(self.best.labels, rng, pause, patient=True)

    def _try(self, *methods: Method) -> None:
        starts = self._workers.run(self._attempt, list(methods))
        self._found.update(zip(methods, starts, strict=True))
        self.method, self.best = max(self._found.items(), key=lambda each: each[1].evidence)
        # Starts from single nodes are the most independent of each other, so they win a tie.
        greedy = self._found.get(from_single_nodes)
        if greedy and greedy.slack < FAINT and greedy.evidence > self.best.evidence - TIE:
            self.method = from_single_nodes

    def _attempt(self, method: Method, monitor: Monitor) -> Start:
        rng, search, pause = np.random.default_rng(0), self._search, monitor.pause
        if method is from_single_nodes:
            return from_single_nodes(search, rng, pause, self._needs_no_polish)
        start = method(search, rng, pause)
        if method != self._from_spectrum or not self._spectrum or search.k or search.context.brief:
            return start
        sure = start.slack <= FAINT and start.count > 1
        if self._clear or start.count > WIDEST or (sure and start.mixing < MIXED):
            return start
        # The evidence undervalues faint communities, and would trade them for one large remainder.
        # Expecting like sizes prevents that, and leaves no fragments either. Amid much mixing the
        # spectrum misses some sure communities too.
        even = Search(search.context, even=True)
        labels = even.recount(start.labels, self._spectrum.guess, rng, pause).labels
        recounted = search.improve(labels, rng, pause, (False,) * sure)
        return start if sure and start.evidence > recounted.evidence else recounted

    def _needs_no_polish(self, start: Start) -> bool:
        many = (self._search.k or WIDEST + 1) > WIDEST
        return many and (self._many_and_real(start) or self._clear)

    def _many_and_real(self, start: Start) -> bool:
        """Whether eigenvectors could not divide so many communities, nor noise feign them.

        If they are fragments, the search will join them.
        """
        if start.count <= WIDTH / 2 or start.mixing >= MIXED:
            return False
        sure = start.slack < CRITICAL * min(start.count / WIDEST, 1)
        return sure or (start.count > WIDEST and start.evidence > self._search.undivided)

    def _spectrum_may_win(self) -> bool:
        """Where there seem to be many communities, they may be fragments of fewer and fainter ones.
        The spectrum's guess is then ahead after its first sweeps."""
        few = self.best.count <= WIDEST
        if self._search.k or self._spectrum is None:
            return few
        if few and (self._matrix or not self._spectrum.crowded):
            return True
        rng, pause = np.random.default_rng(0), Monitor().pause
        guess = self._spectrum.guess(2 * self._spectrum.faint + 1, rng)
        return self._search.improve(guess, rng, pause, ()).evidence > self.best.evidence

    def _trust_the_spectrum(self) -> None:
        """Just above the threshold of detectability, communities gain less than the error of the
        evidence's estimate. The spectrum is the sharper test there."""
        spectrum = self._spectrum if self.best.count == 1 and not self._search.k else None
        if spectrum and spectrum.barely_shows:
            rng, pause = np.random.default_rng(0), Monitor().pause
            held = self._search.improve(spectrum.guess(spectrum.faint, rng), rng, pause, (), True)
            if held.slack < FREE:
                self.best, self.method = held, self._from_spectrum

    @cached_property
    def _spectrum(self) -> Embedding | None:
        spectrum = embed(self._search.network, self._rank, self._matrix, self._workers.map)
        if spectrum is None or self._search.k or self._matrix:
            return spectrum
        return spectrum if spectrum.shows_any else None

    @property
    def _clear(self) -> bool:
        spectrum = self._spectrum if self._search.network.size > LARGE else None
        return bool(spectrum and spectrum.shows_just(self._search.k))

    def _from_spectrum(self, search: Search, rng: np.random.Generator, pause: Pause) -> Start:
        if self._spectrum is None:
            return from_one_community(search, rng, pause)
        shown = self._spectrum.faint * (1 + self._matrix)
        count = self._rank or max(shown, self._count, search.k or 2)
        regroup = (False,) if self._clear and search.k else (False, True)
        return search.improve(self._spectrum.guess(count, rng), rng, pause, regroup, patient=True)


def from_single_nodes(
    search: Search,
    rng: np.random.Generator,
    pause: Pause,
    enough: Callable[[Start], bool] | None = None,
) -> Start:
    return search.improve(search.build(rng, pause), rng, pause, (True,), enough=enough)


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
