"""From a guess to a typical draw of paths, with the communities that come and go in their place.

A sweep moves one node at a time, so it follows members but hardly founds or retires a community.
Partitions of windows of time propose such events, and the flows of members propose other dates for
them. Ids are not left to the likelihood, which would rename a community whose rate changes.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ...layers.pairs import major_of, minor_of, pack
from ...models.prior import GIVEN, given_k
from ..chain import Context
from ..start.search import SLACK, Search, Start
from ..state import Labels, compact
from .chain import PathChain
from .greedy import NEW
from .units import NOTABLE, Paths, flows, stay_numbers, switched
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
        for _ in range(ROUNDS):
            chain = self._chain(self.renamed(start.labels), rng, pause)
            entropy = -np.log1p(-start.rivals.clip(0, 0.99)).sum()
            slack, gain = min(entropy / _label_cost(start.labels, self.paths), SLACK), 0.0
            for each in windows:
                gain += chain.adopt(*_window_proposals(chain.labels, each, self.paths), slack)
            for side in range(2):
                after = switched(chain.labels, self.paths)
                group = flows(chain.labels, self.paths, after)[side]
                after, group = after[group >= 0], 2 * group[group >= 0]
                seeds, like = np.r_[after, after - 1], np.r_[after - 1, after]
                gain += chain.adopt(np.r_[group, group + 1], seeds, like, slack)
            if not gain:
                break
            found, noise = _swept(chain, SWEEPS), 2 + np.sqrt(entropy)
            # The moves judge one draw, and so are blind to a loss of entropy.
            if found.evidence < start.evidence - 3 * noise:
                break
            gain, start = found.evidence - start.evidence, found
            if gain < 2 * noise:
                break
        return start._replace(labels=self.renamed(start.labels))

    def renamed(self, labels: Labels, reference: Labels | None = None) -> Labels:
        """The same partition of each period, with ids that follow the members or the `reference`.

        Periods with few units can match by chance, which shows as more switches. When a community
        splits in half, either half may keep its id at almost no cost.
        """
        period = self.paths.period.astype(np.int64)
        windows = Windows(period, period * (int(labels.max()) + 1) + labels)
        if reference is None and max(map(np.max, self._flows(labels))) < 0:
            return labels
        renamed = stitch(windows, self.paths, self.limit, reference)
        old, new = (len(switched(each, self.paths)) for each in (labels, renamed))
        if reference is not None:
            old = (1 + NOTABLE) * max(old, len(switched(reference, self.paths)))
        return renamed if new < old else labels

    def _flows(self, labels: Labels) -> list[NDArray[np.int64]]:
        return [np.append(f, -1) for f in flows(labels, self.paths, switched(labels, self.paths))]

    def _chain(
        self, labels: Labels, rng: np.random.Generator, pause: Callable[[], None]
    ) -> PathChain:
        labels = self.shared.admit(labels, self.limit)
        return PathChain(self.context, self.paths, labels, rng, pause)


def _swept(chain: PathChain, sweeps: int) -> Start:
    evidence = chain.advance(sweeps)[-1].traces[-1, 0] + chain.entropy
    return Start(compact(chain.labels), evidence, chain.doubt, chain.frequency, np.zeros(0))


def _label_cost(labels: Labels, paths: Paths) -> float:
    """About the nats that it takes to say when the stays begin, and their labels."""
    stays, each = (
        stay_numbers(labels, paths)[-1] + 1,
        special.entr(np.bincount(labels) / len(labels)),
    )
    switches = stays - (len(paths.start) - 1)
    return float(1 + stays * each.sum() + switches * np.log(len(labels) / (switches + 1)))


def _window_proposals(labels: Labels, windows: Windows, paths: Paths) -> tuple[NDArray, ...]:
    """How the windows' communities differ from the labels, as groups, seeds and units to be like.

    A community that holds most of its commonest label's members takes in each other notable part.
    Any other wants a block of its own. A node's seed is its middle unit in the window.
    """
    first = np.flatnonzero(np.diff(stay_numbers(windows.window, paths), prepend=-1))
    seeds = (first + np.append(first[1:], len(labels))) // 2
    seeds = seeds[windows.community[seeds] >= 0]
    if not len(seeds):
        return seeds, seeds, seeds
    community = windows.community[seeds]
    block = windows.window[seeds] * (int(labels.max()) + 1) + labels[seeds]
    parts, sample, part, size = np.unique(
        pack(community, block), return_index=True, return_inverse=True, return_counts=True
    )
    of_community, of_block = major_of(parts), minor_of(parts)
    by_size = np.argsort(size, kind="stable")
    host, heir = np.zeros(community.max() + 1, np.int64), np.zeros(block.max() + 1, np.int64)
    host[of_community[by_size]], heir[of_block[by_size]] = by_size, by_size
    host = host[of_community]
    founds = heir[of_block[host]] != host
    least = np.minimum(np.bincount(community)[of_community], np.bincount(block)[of_block])
    joins = (size >= NOTABLE * least) & (size > 1) & (host != np.arange(len(parts)))
    chosen = (founds | joins)[part]
    group = np.where(founds, host, np.arange(len(parts)))[part]
    like = np.where(founds, NEW, seeds[sample[host]])[part]
    return group[chosen], seeds[chosen], like[chosen]
