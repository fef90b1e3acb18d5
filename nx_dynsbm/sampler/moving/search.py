"""From a guess to a typical draw of paths, with the communities that come and go in their place.

A sweep moves one node at a time, so it follows members but hardly founds or retires a community.
Partitions of windows of time propose such events, and the flows of members propose other dates for
them. Ids are not left to the likelihood, which would rename a community whose rate changes.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from ...models.prior import GIVEN, given_k
from ..chain import Context
from ..start.search import SLACK, Search, Start
from ..state import Labels, compact
from .chain import PathChain
from .proposals import flow_proposals, window_proposals
from .units import NOTABLE, Paths, stay_numbers, switched, switched_together
from .windows import Windows, partition_windows, stitch

SWEEPS = 4
"""Sweeps after each change. By then the paths that it disturbed have settled."""

ROUNDS = 6
"""Each round of proposals starts from what the last found. The third seldom finds anything."""

BRISK = 0.05
"""A guess's first sweep has at least this chance of drift, to let the first movers show."""

TABLE = 2_000_000
"""A guess may have as many communities as keep a table of them by period within this size, or
within that of the network."""


class PathSearch:
    """Improves guesses at the paths. Threads may share it."""

    def __init__(self, context: Context, paths: Paths) -> None:
        self.paths, self.k, self.shared = paths, given_k(context.prior), Search(context)
        self.context, n = self.shared.context, len(paths.start) - 1
        most = max(TABLE, context.network.size) // paths.n_periods
        self.limit = self.k or min(self.shared.limit, n, most + 1)
        prior = self.context.prior
        prior["k_limit"] = self.k or min(n, prior["k_limit"][0])
        if self.k:
            prior["count_prior"], prior["k"] = GIVEN, self.k

    def settle(
        self, guess: int | Labels, rng: np.random.Generator, pause: Callable[[], None]
    ) -> tuple[Start, list[Windows]]:
        """Let the members move from some labels, or from new windows of some length."""
        windows = []
        if isinstance(guess, int):
            windows.append(partition_windows(self.context, self.paths, guess, rng, pause))
            guess = stitch(windows[0], self.paths, self.limit)
        chain = self._chain(guess, rng, pause)
        tally = chain.motion.tally
        tally["drift_chance"] = max(tally["drift_chance"][0], BRISK)
        return _swept(chain, 2 * SWEEPS), windows

    def resume(self, labels: Labels, rng: np.random.Generator, pause: Callable[[], None]) -> Start:
        """Weigh labels that were found under other choices."""
        return _swept(self._chain(labels, rng, pause), SWEEPS)

    def improve(
        self,
        start: Start,
        windows: list[Windows],
        rng: np.random.Generator,
        pause: Callable[[], None],
    ) -> Start:
        """Adopt what the flows and the windows propose, until a round gains no more than noise."""
        disturbed = np.ones(len(start.labels), np.bool_)
        for _ in range(ROUNDS):
            chain = self._chain(self.renamed(start.labels), rng, pause)
            chain.take_schedule(start)
            entropy, before = chain.entropy, chain.labels.copy()
            slack = min(entropy / _label_cost(start.labels, self.paths), SLACK)
            for each in windows:
                # What the last round refused, it would refuse again, unless something has changed.
                chain.adopt(window_proposals(chain.labels, each, self.paths).near(disturbed), slack)
            for side in range(2):
                chain.adopt(flow_proposals(chain.labels, self.paths, side), slack)
            disturbed, network = chain.labels != before, chain.network
            if not disturbed.any():
                break
            disturbed[network.neighbours[disturbed.repeat(np.diff(network.indptr))]] = True
            chain.schedule.frequency[disturbed] = 1
            found, noise = _swept(chain, SWEEPS), 2 + np.sqrt(entropy)
            # The moves judge one draw, and so are blind to a loss of entropy. The two estimates
            # differ by about `noise` by chance alone.
            if found.evidence < start.evidence - 3 * noise:
                break
            gain, start = found.evidence - start.evidence, found
            if gain < 2 * noise:
                break
        return start._replace(labels=self.renamed(start.labels))

    def renamed(self, labels: Labels, reference: Labels | None = None) -> Labels:
        """The same partition of each period, with ids that follow the members or the `reference`.

        Ids can go astray only in the periods in which a notable group switches. Those with few
        units can match by chance, which shows as more switches. When a community splits in half,
        either half may keep its id at almost no cost.
        """
        paths, cuts = self.paths, np.zeros(self.paths.n_periods, np.bool_)
        for each in [labels] if reference is None else [labels, reference]:
            cuts[paths.period[switched_together(each, paths)]] = True
        if reference is None and not cuts.any():
            return labels
        window = cuts.cumsum()[paths.period]
        windows = Windows(window, window * (int(labels.max()) + 1) + labels)
        renamed = stitch(windows, paths, self.limit, reference)
        allowed = float(len(switched(labels, paths)))
        if reference is not None:
            if renamed.max() > max(labels.max(), reference.max()):
                return labels  # They differ in more than names, and a community broke in two.
            allowed = (1 + NOTABLE) * max(allowed, len(switched(reference, paths)))
        return renamed if len(switched(renamed, paths)) < allowed else labels

    def _chain(
        self, labels: Labels, rng: np.random.Generator, pause: Callable[[], None]
    ) -> PathChain:
        labels = self.shared.admit(labels, self.limit)
        return PathChain(self.context, self.paths, labels, rng, pause)


def _swept(chain: PathChain, sweeps: int) -> Start:
    evidence = chain.advance(sweeps)[-1].traces[-1, 0] + chain.entropy
    schedule = chain.schedule.rivals, chain.schedule.frequency
    return Start(compact(chain.labels), evidence, *schedule, np.zeros(0))


def _label_cost(labels: Labels, paths: Paths) -> float:
    """About the nats that it takes to say when the stays begin, and their labels."""
    stays = stay_numbers(labels, paths)[-1] + 1
    each = special.entr(np.bincount(labels) / len(labels)).sum()
    switches = stays - (len(paths.start) - 1)
    return float(1 + stays * each + switches * np.log(len(labels) / (switches + 1)))
