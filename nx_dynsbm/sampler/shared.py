"""The posterior over one partition that all snapshots share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..models.dispersion import estimate_dispersion, temper
from ..models.network import Network
from ..models.prior import GIVEN, MAX_COMMUNITIES, POISSON, given_k
from ..models.sizes import suit_alpha
from .chain import Chain, Labels, Position
from .components import Components, small_components
from .driver import Leg
from .start.agglomerate import compact
from .start.candidates import LARGE, guess_partitions, limit_communities, spectrum_for, vouched_for
from .start.faint import in_doubt, seek_faint
from .start.search import full_model_limit, new_stream, relax, search
from .start.spectrum import Spectrum
from .sweep import TRACES, Log
from .workers import Monitor, Workers

Init = Literal["auto", "random"] | Labels

SCANS = 2
"""Restricted scans between a launch and the proposal."""

COMPONENT_OFFERS = 6
"""Offers to each small component after a batch of sweeps."""


@dataclass(frozen=True)
class SharedPartition:
    """A `Target` whose units are nodes."""

    network: Network
    prior: NDArray[np.void]
    guesses: list[list[Labels]]
    """For each chain."""
    spectrum: Spectrum | None
    """Kept only while it may yet show faint communities."""
    vouched: int
    """The number of communities that the eigenvalues show."""
    settled: bool
    """Whether the guesses of a large network leave no doubt that is worth a round of splits."""
    init: Init
    components: Components

    @classmethod
    def prepare(
        cls,
        network: Network,
        prior: NDArray[np.void],
        dispersion: float | None,
        init: Init,
        seeds: list[np.random.SeedSequence],
        workers: Workers,
    ) -> "SharedPartition":
        """Guess partitions for each seed's chain, and temper the network.

        A dispersion of None is estimated from the first chain's guesses. Those ignore the seed and
        `init`, so that neither changes the posterior.
        """
        k, full = given_k(prior), bool(prior["full"][0])
        spectrum = spectrum_for(network, k, full, workers.map)

        def guess(seed: np.random.SeedSequence | int, monitor: Monitor) -> list[Labels]:
            rng = np.random.default_rng(seed)
            return guess_partitions(network, spectrum, k, full, rng, monitor.pause)

        guesses = workers.run(guess, [0, *(seed.spawn(1)[0] for seed in seeds[1:])])
        if dispersion is None:
            pilots = guesses[0]
            if full:
                pilots = [limit_communities(p, full_model_limit(network, k)) for p in pilots]
            dispersion = estimate_dispersion(network, pilots, full)
        vouched = vouched_for(spectrum, k, full)
        settled = k is not None and len(guesses[0]) == 1 and network.size > LARGE
        components = small_components(network, network.size // 8 + 2000)
        spectrum = None if k or relax(prior)["full"][0] else spectrum
        return cls(
            temper(network, dispersion),
            prior,
            guesses,
            spectrum,
            vouched,
            settled,
            init,
            components,
        )

    @property
    def units(self) -> int:
        return len(self.network.strength)

    @property
    def size(self) -> int:
        if not self.prior["full"][0]:
            return self.network.size
        most = max(int(guess.max()) + 1 for guess in self.guesses[0])
        k = given_k(self.prior) or min(most, full_model_limit(self.network, None))
        return self.network.size + k * (2 * len(self.network.exposure) + 20 * k)

    @property
    def poisson(self) -> bool:
        return bool(self.prior["family"][0] == POISSON)

    @property
    def trace_names(self) -> tuple[str | None, ...]:
        prior = self.prior[0]
        applies = True, True, prior["alpha_low"] < prior["alpha_high"], not prior["full"]
        return tuple(name if yes else None for name, yes in zip(TRACES, applies, strict=True))

    def walker(self, leg: Leg, monitor: Monitor) -> "ScheduledChain":
        rng = np.random.default_rng(leg.seed)
        labels = self.start(leg, rng, monitor)
        position = Position(labels, suit_alpha(self.prior, labels), new_stream(rng))
        return ScheduledChain(self, position, monitor, rng)

    def start(self, leg: Leg, rng: np.random.Generator, monitor: Monitor) -> Labels:
        """The labels that a leg starts from. With no warm-up, a given `init` is not improved."""
        network, k, guesses = self.network, given_k(self.prior), self.guesses[leg.chain]
        patience = 1 if self.size > 100_000 else 2
        if leg.resume is not None:
            guesses, patience = [leg.resume], 2 * patience**2
        elif not isinstance(self.init, str):
            if not leg.warmup:
                return limit_communities(compact(self.init), k or self.prior["k_limit"][0])
            guesses = [*guesses, limit_communities(self.init, MAX_COMMUNITIES // 2)]
        elif self.init == "random":
            labels = compact(rng.integers(k or min(self.units, 10), size=self.units))
            if not leg.warmup:
                return labels
            chain = Chain(network, Position(labels, self.prior, new_stream(rng)), monitor.pause)
            for _ in range(min(leg.warmup, 50)):
                chain.sweep(1)
            guesses = [chain.labels]
        elif self.settled:
            patience = 0
        found = search(network, self.prior, guesses, patience, rng, monitor.pause, self.vouched)
        if self.spectrum and in_doubt(self.spectrum, int(found.max()) + 1, self.vouched):
            return seek_faint(network, relax(self.prior), found, self.spectrum, rng, monitor.pause)
        return found


class ScheduledChain(Chain):
    """A chain with a schedule of moves, fixed at its start so that it cannot bias the draws."""

    def __init__(
        self,
        target: SharedPartition,
        position: Position,
        monitor: Monitor,
        rng: np.random.Generator,
    ) -> None:
        network, self._components = target.network, target.components
        super().__init__(network, position, monitor.pause)
        self._rng, self._credit = rng, 0.0
        shares = self.state.sizes / len(self.labels)
        cost = 2 * (SCANS + 2) * network.size * (shares**2).sum() + len(self.labels) / 20
        self._moves_per_sweep = (0.02 * network.size + 2000) / (cost + 500)
        if self.state.prior["count_prior"][0] == GIVEN:
            self._moves_per_sweep /= 4

    def advance(self, sweeps: int, labels: NDArray[np.uint16] | None = None) -> Log:
        self._credit += sweeps * self._moves_per_sweep
        count = int(self._credit)
        if count:
            self._credit -= count
            anchors = draw_anchors(self.network, count, self._rng)
            thresholds = -self._rng.standard_exponential(len(anchors[0]))
            self.merge_or_split(anchors, thresholds, SCANS)
        log = self.sweep(sweeps, labels)
        if len(self._components.members):
            for _ in range(COMPONENT_OFFERS):
                self.move_components(self._components)
        return log


def draw_anchors(network: Network, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Up to `count` pairs of distinct nodes: half at random, half the two ends of a link.

    They do not depend on the labels, so a merge is proposed as often as the split that undoes it.
    """
    anchors = rng.integers(len(network.strength), size=(2, count))
    first, last = network.indptr[anchors[0]], network.indptr[anchors[0] + 1]
    along, where = rng.random((2, count))
    along = (along < 0.5) & (last > first)
    anchors[1, along] = network.neighbours[(first + where * (last - first))[along].astype(np.int64)]
    return anchors[:, anchors[0] != anchors[1]]
