"""One Markov chain: the Python face of the compiled moves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..models.diagonally_dominant import feasible_rates
from ..models.network import Network
from ..models.prior import DOMINANT, GIVEN
from ..models.sizes import COUNT_STEPS
from ..models.variates import Stream
from .components import Components, move_components
from .merge_split import PLACE, merge_or_split, new_scratch, scan
from .screen import open_screen, rebase
from .state import one_community
from .sweep import TRACES, Log, run_sweeps

Labels = NDArray[np.integer]

CALL_WORK = 10_000_000
"""About how many links a compiled call may visit before Python gets a turn."""

SPARE_BLOCKS = 96
"""Room for K to grow in a batch of sweeps, so that the state seldom has to be rebuilt."""

REBASE_OVERHEAD = 1000
"""The fixed cost of renewing the screen, in node updates."""

ENTROPY_CREDIT = 0.93
"""Where nothing can be detected, one community and a hundred vague ones have about the same
evidence. Counting a little less than all the entropy settles that for the simpler state."""


class Position(NamedTuple):
    """All that a chain needs in order to go on."""

    labels: Labels
    prior: NDArray[np.void]
    stream: Stream
    rates: NDArray[np.float64] | None = None
    """Only the diagonally dominant model carries its rates from sweep to sweep."""


class Chain:
    """A chain at `position`. Between compiled calls it calls `pause`, which may raise."""

    def __init__(self, network: Network, position: Position, pause: Callable[[], None]) -> None:
        self.network, self.pause = network, pause
        self.entropy = 0.0
        """An estimate of the labels' entropy, from a recent sweep."""
        self._scratch = new_scratch(len(position.labels))
        self._rebuild(position, 0)

    @property
    def labels(self) -> NDArray[np.uint16]:
        """The present labels. They change in place."""
        return self.state.labels

    @property
    def occupied(self) -> int:
        """The number of non-empty communities."""
        return int(self.state.summary["occupied"][0])

    def position(self) -> Position:
        """A copy of where the chain is."""
        state = self.state
        rates = state.cells["rate"].copy() if state.prior["family"][0] == DOMINANT else None
        return Position(state.labels.copy(), state.prior.copy(), state.stream.copy(), rates)

    def sweep(self, count: int, labels: NDArray[np.uint16] | None = None) -> Log:
        """Run `count` Gibbs sweeps. Return their draws, whose labels go to `labels` if given."""
        log = self._blank_log(count, labels, len(self.labels), len(TRACES))
        n, width = len(self.labels), self.state.cells.shape[1]
        top = int(self.state.summary["top"][0])
        stride = max(1, CALL_WORK // (self.network.size + (n + 20 * top) * min(top, width)))
        for first in range(0, count, stride):
            self.pause()
            part = log.rows(slice(first, first + stride))
            updated = run_sweeps(self.network, self.state, self.screen, part)
            self._tend_screen(updated, len(part.traces))
        return log

    def evidence(self) -> float:
        """Sweep once, and estimate the log posterior mass of the partitions around this one.

        The log posterior of one draw would favour frozen partitions over uncertain ones, so the
        labels' entropy is added.
        """
        log_posterior = float(self.sweep(1).traces[0, 0])
        self._rebase()
        return log_posterior + ENTROPY_CREDIT * self.entropy

    def merge_or_split(
        self, anchors: NDArray[np.int64], thresholds: NDArray[np.float64], scans: int
    ) -> int:
        """Try a move for each column of `anchors`, and return the number accepted."""
        cost = 2 * (scans + 2) * self.network.size // self.occupied + len(self.labels)
        stride, accepted = min(64, max(1, CALL_WORK // cost)), 0
        for first in range(0, len(thresholds), stride):
            self.pause()
            part = slice(first, first + stride)
            self._make_room(len(thresholds[part]))
            chosen = np.ascontiguousarray(anchors[:, part]), thresholds[part]
            parts = self.network, self.state, self.screen, self._scratch
            accepted += merge_or_split(*parts, *chosen, scans)
        return accepted

    def move_components(self, components: Components) -> None:
        """Offer each component another community. This must follow a sweep."""
        self.pause()
        move_components(self.network, self.state, self.screen, components, self._scratch.target)

    def assign(self, labels: Labels) -> None:
        """Move every node to its label, which must be below the number of blocks."""
        target, occupied = labels.astype(np.uint16), self.occupied
        movers = np.flatnonzero(target != self.labels).astype(np.uint32)
        stride = max(1, CALL_WORK * len(target) // self.network.size)
        for first in range(0, len(movers), stride):
            self.pause()
            part = movers[first : first + stride]
            scan(self.network, self.state, self.screen, part, target, 0, 0, PLACE)
        if self.state.prior["count_prior"][0] != GIVEN:
            self.state.prior["k"] += self.occupied - occupied

    def _blank_log(
        self, count: int, labels: NDArray[np.uint16] | None, units: int, traces: int
    ) -> Log:
        """Make room for `count` sweeps, in the state and in a log."""
        self._make_room(COUNT_STEPS * count)
        room, width = self.state.cells.shape
        return Log(
            np.empty((count, units), np.uint16) if labels is None else labels,
            np.zeros((count, room, width), np.float32),
            np.zeros((count, room), np.float32),
            np.empty((count, traces)),
        )

    def _rebuild(self, position: Position, spare: int) -> None:
        """Build the state, with room for at least `spare` more communities."""
        prior = position.prior[0]
        k = max(int(prior["k"]), int(np.count_nonzero(np.bincount(position.labels))))
        room = (
            k
            if prior["count_prior"] == GIVEN
            else min(k + spare + SPARE_BLOCKS, int(prior["k_limit"]))
        )
        room = max(room, int(position.labels.max()) + 1)
        self.state = one_community(self.network, position.prior, position.stream, room)
        self.screen = open_screen(self.network, self.state)
        self._waste = np.inf
        self._fresh: float | None = None
        self.assign(position.labels)
        self.state.prior["k"] = k
        if prior["family"] == DOMINANT:
            rates = position.rates
            if rates is None:
                rates = feasible_rates(self.state.cells, prior["delta"])
            self.state.cells["rate"][: len(rates), : len(rates)] = rates[:room, :room]

    def _make_room(self, spare: int) -> None:
        prior = self.state.prior[0]
        needed = min(prior["k"] + spare, prior["k_limit"])
        if prior["count_prior"] != GIVEN and needed > len(self.state.sizes):
            self._rebuild(self.position(), spare + prior["k"] // 4)

    def _tend_screen(self, updated: int, sweeps: int) -> None:
        """Renew the screen's reference once its age has cost as much as a renewal does."""
        if self._fresh is None and sweeps > 1:
            self._fresh = updated / sweeps
        self._waste += updated - 0.9 * sweeps * (self._fresh or 0)
        if self._waste > 2 * len(self.labels) + REBASE_OVERHEAD:
            self._rebase()

    def _rebase(self) -> None:
        self._waste, self._fresh = 0.0, None
        self.entropy = rebase(self.network, self.state, self.screen)
