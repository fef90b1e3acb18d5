"""One Markov chain: the Python face of the compiled moves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..models.dominant import feasible_rates
from ..models.network import Network
from ..models.prior import DOMINANT, GIVEN, relax
from ..models.variates import new_stream
from .iteration import TRACES, Log, iterate, place_all
from .moves.merge_split import draw_anchors, new_scratch
from .moves.sweep import new_schedule
from .state import Labels, one_community

CALL_WORK = 10_000_000
"""About how many links a compiled call may visit before Python gets a turn, for Ctrl-C."""

SPARE_BLOCKS = 24
"""Room for K to grow, so that the state seldom has to be rebuilt."""

LEAST_FREQUENCY, SMALL = 1 / 32, 200
"""The surest node is visited in this share of the sweeps, which is still twice in each run.
The share is higher where a sweep would read under `SMALL` entries, since that would save little."""

SCANS = 1
"""Restricted scans between a launch and the proposal. More cost more than they gain."""


class Context(NamedTuple):
    """What all chains on one posterior have in common."""

    network: Network
    prior: NDArray[np.void]
    fixed: NDArray[np.int64] | None = None
    """The known community of each node, or -1."""
    brief: bool = False
    """Whether to spare further starts, and the sweeps that faint communities call for."""


class Chain:
    """A chain at `labels`. Between compiled calls it calls `pause`, which may raise."""

    def __init__(
        self, context: Context, labels: Labels, rng: np.random.Generator, pause: Callable[[], None]
    ) -> None:
        self.network, self.rng, self.pause, self._fixed = context.network, rng, pause, context.fixed
        self.schedule, self.scratch = new_schedule(len(labels)), new_scratch(labels)
        self._least_frequency = min(max(LEAST_FREQUENCY, SMALL / self.network.size), 1.0)
        self._pace = 1.0
        self._build(labels, context.prior, 0)
        self.suit_prior()
        if context.prior["rates"][0] == DOMINANT:
            self.state.blocks["rate"] = feasible_rates(self.state.blocks, context.prior["delta"][0])

    @property
    def labels(self) -> NDArray[np.uint16]:
        """The present labels. They change in place."""
        return self.state.labels

    @property
    def occupied(self) -> int:
        """The number of non-empty communities."""
        return int(self.state.summary["occupied"][0])

    @property
    def entropy(self) -> float:
        """The labels' entropy, each given all others, from the last visits that adapted."""
        return float(np.log1p(self.schedule.rivals).sum(dtype=np.float64))

    @property
    def mixing(self) -> float:
        """The rate between communities, over that of the whole network."""
        inside = self.inside
        links = 1 - 2 * inside["links"].sum() / (self.network.strength.sum() or 1)
        exposure = 1 - 2 * inside["exposure"].sum() / (self.network.pairs or 1)
        return float(links / max(exposure, 1e-9))

    @property
    def inside(self) -> NDArray[np.void]:
        """Each block's pair with itself."""
        blocks = self.state.blocks
        return blocks.diagonal() if self.state.prior["matrix"][0] else blocks[:, 0]

    def advance(
        self, count: int, labels: NDArray[np.uint16] | None = None, moves: float = 0, thin: int = 1
    ) -> list[Log]:
        """Run `count` iterations of `thin` sweeps, with about `moves` merges or splits a sweep.

        Given `labels`, the draws go there, and are exact. Otherwise the schedule adapts.
        """
        least = self._least_frequency * (labels is None)
        labels = np.empty((count, 0), np.uint16) if labels is None else labels
        logs, done = [], 0
        while done < count:
            room, width = self.state.blocks.shape
            work = self.network.size + (len(self.labels) + 20 * room) * width
            rows = min(count - done, 1 + CALL_WORK // (work * thin))
            log = self.blank_log(labels[done : done + rows], len(TRACES))
            tries = int(moves * thin * rows + self.rng.random()) if moves else 0
            anchors = (
                draw_anchors(self.network, self.scratch.template, tries, self.rng)
                if tries
                else _NO_ANCHORS
            )
            filled, _ = self._call(
                anchors, -self.rng.standard_exponential(tries), SCANS, least, thin, log
            )
            logs += [log.rows(slice(filled))] * (filled > 0)
            done += filled
        return logs

    def set_pace(self, pace: float) -> None:
        """Scale the frequencies of the visits, now and as they adapt, within their bounds."""
        frequency, self._pace = self.schedule.frequency, float(pace)
        np.clip(frequency * pace, self._least_frequency, 1, out=frequency)

    def merge_or_split(
        self, anchors: NDArray[np.int64], thresholds: NDArray[np.float64], scans: int
    ) -> None:
        """Try these moves alone. Each is accepted if its log ratio is above its threshold."""
        cost = (scans + 3) * self.network.size // self.occupied + len(self.labels)
        stride, done = min(1 + CALL_WORK // cost, SPARE_BLOCKS // 2), 0
        log = self.blank_log(np.empty((0, 0), np.uint16), len(TRACES))
        while done < len(thresholds):
            part = slice(done, done + stride)
            done += self._call(anchors[part], thresholds[part], scans, 0.0, 1, log)[1]

    def assign(self, labels: Labels) -> None:
        """Move every node to its label."""
        prior, occupied = self.state.prior, self.occupied
        if labels.max() >= len(self.state.sizes):
            self._build(labels, prior, 0)
            return
        target = labels.astype(np.uint16)
        movers = np.flatnonzero(target != self.labels)
        stride = 1 + CALL_WORK // (self.network.size // len(target) + self.state.blocks.shape[1])
        for first in range(0, len(movers), stride):
            self.pause()
            place_all(self.network, self.state, movers[first : first + stride], target)
        if prior["count_prior"][0] != GIVEN:
            prior["k"] += self.occupied - occupied

    def suit_prior(self) -> None:
        """Start the learned settings near what the labels suggest, lest a sweep undo those."""
        prior, sizes = self.state.prior[0], self.state.sizes
        count, n = self.occupied, len(self.labels)
        spread = max(count * int(sizes @ sizes) / n**2 - 1, 1e-9) if count > 4 else 1
        prior["alpha"] = min(max(1 / spread, prior["alpha_low"]), prior["alpha_high"])
        if prior["learn_inside"]:
            inside, filled = self.inside, sizes > 0
            prior["inside_beta"] = (inside["exposure"] @ filled + 1) / (
                inside["links"] @ filled + 1
            )

    def blank_log(self, labels: NDArray[np.uint16], traces: int) -> Log:
        """A log with a row for each of `labels`, as wide as the present state."""
        shape = len(labels), *self.state.blocks.shape
        rates, shares = np.zeros(shape, np.float32), np.zeros(shape[:2], np.float32)
        return Log(labels, rates, shares, np.empty((len(labels), traces)))

    def grow(self, spare: int) -> None:
        """Rebuild the state with room for at least `spare` more blocks."""
        rates = self.state.blocks["rate"]
        self._build(self.labels, self.state.prior, len(rates) + spare)
        self.state.blocks["rate"][: len(rates), : rates.shape[1]] = rates

    def _call(
        self,
        anchors: NDArray[np.int64],
        thresholds: NDArray[np.float64],
        scans: int,
        least: float,
        thin: int,
        log: Log,
    ) -> tuple[int, int]:
        self.pause()
        parts = self.network, self.state, self.schedule, self.scratch
        rows, moves = iterate(*parts, anchors, thresholds, scans, least, self._pace, thin, log)
        if rows < len(log.traces) or moves < len(thresholds):
            self.grow(SPARE_BLOCKS)
        return rows, moves

    def _build(self, labels: Labels, prior: NDArray[np.void], room: int) -> None:
        sizes = np.bincount(labels)
        k = max(int(prior["k"][0]), int(np.count_nonzero(sizes)))
        room = max(min(max(k + SPARE_BLOCKS, room), int(prior["k_limit"][0])), len(sizes))
        self.state = one_community(self.network, prior, new_stream(self.rng), room)
        if self._fixed is not None:
            self.state.fixed[:] = self._fixed >= 0
        self.assign(labels)
        self.state.prior["k"] = k


def block_pairs(network: Network, labels: Labels, prior: NDArray[np.void]) -> NDArray[np.void]:
    """The links and exposure of each rate: a matrix, or those inside and then the one between."""
    context = Context(network, relax(prior, len(labels)))
    state = Chain(context, labels, np.random.default_rng(0), lambda: None).state
    fields = ["links", "exposure"]
    pairs = state.blocks[fields]
    return pairs if prior["matrix"][0] else np.append(pairs[:, 0], state.summary[fields])


_NO_ANCHORS = np.zeros((0, 2, 2), np.int64)
