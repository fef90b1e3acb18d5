"""From a guess to a typical draw of a good mode, judged by the model itself."""

import math
from collections.abc import Callable
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special
lazy from scipy.optimize import linear_sum_assignment

from ...models.prior import MAX_COMMUNITIES, given_k, relax, with_one_rate_between
from ..chain import Chain, Context
from ..state import Labels, compact
from . import resize
from .multilevel import Level, first_level, multilevel
from .spectral import WIDEST

Pause = Callable[[], None]

FAINT, CRITICAL, FREE = 0.05, 0.1, 0.5
"""The slack from which communities are faint, are near the threshold of detectability, and are
held in place by nothing."""

SWEEPS, PATIENCE, PATIENT_WORK = 5, 40, 20_000_000
"""Sweeps after each change, by when the nodes that it disturbed have settled. A patient search adds
`PATIENCE` times their `slowness`, as far as that many links of work allow."""

TIE = 3.0
"""Two estimates of one sure mode's evidence differ by up to about this many nats."""

PROGRESS = 0.1
"""A round makes progress if it adds this share to what the partition gains over one community. The
rounds after the first that does not would add about as much again between them."""

GROWTH = 1.4
"""Each step up in K is this large, so that its gain shows above the noise."""

ALLOWANCE = 10.0
"""Near the threshold of detectability the estimate of the evidence finds no gain in a true
community, and a loss of about twice this many nats in a false one, among 1,000 nodes or more."""

SLACK = 0.2
"""A merge is taken to save at least this share of the labels' cost, however free they are. Greedy
moves on paths count at most this share as repaid by entropy, or they would leave fragments."""


class Start(NamedTuple):
    """Where a run can begin."""

    labels: Labels
    evidence: float
    """An estimate of the log posterior mass of the mode."""
    rivals: NDArray[np.float32]
    """The odds against each label."""
    frequency: NDArray[np.float32]
    """A schedule that suits the mode."""
    link_nats: NDArray[np.float64]
    """What a link inside its community is worth to each node, against one outside."""
    slack: float = 0.0
    """The share of the labels' cost that their entropy repays. It is high if they are faint."""
    mixing: float = 0.0
    """The rate between communities, over that of the whole network."""

    @property
    def count(self) -> int:  # type: ignore[override]
        return int(self.labels.max()) + 1


class Search:
    """Improves guesses at one posterior. Threads may share it."""

    def __init__(self, context: Context, even: bool = False) -> None:
        self.network, self.k = context.network, given_k(context.prior)
        self.n = len(self.network.strength)
        self.context = context._replace(prior=relax(context.prior, self.n, even))
        self.limit = MAX_COMMUNITIES - 100
        if self.context.prior["matrix"][0]:
            # With more, drawing their rates would cost far more than a sweep over the links.
            self.limit = max(self.k or 0, 64, int(2 * np.sqrt(len(self.network.weights))))

    @cached_property
    def level(self) -> Level:
        return first_level(self.network)

    @cached_property
    def undivided(self) -> float:
        """The evidence for one community."""
        context, labels = self.context._replace(fixed=None), np.zeros(self.n, np.uint16)
        chain = Chain(context, labels, np.random.default_rng(0), lambda: None)
        chain.schedule.frequency[:] = 0
        return _evidence(chain, SWEEPS)[0]

    def build(self, rng: np.random.Generator, pause: Pause) -> Labels:
        """A guess from single nodes up."""
        labels, prior = multilevel(self.network, self.level, None, rng, pause), self.context.prior
        if prior["matrix"][0] and labels.max() >= WIDEST:
            # One rate between communities joins fragments far sooner than a matrix of them does.
            planted = Search(self.context._replace(prior=with_one_rate_between(prior)))
            return planted.improve(labels, rng, pause, (True,)).labels
        return labels

    def random_labels(self, rng: np.random.Generator) -> Labels:
        """K communities at random, or ten if K is inferred."""
        return rng.integers(self.k or min(self.n, 10), size=self.n)

    def admit(self, labels: Labels, limit: int | None = None) -> Labels:
        """Pool the smallest sets down to `limit`, and put fixed nodes where they fit best."""
        rank = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        labels, fixed = np.minimum(rank, (limit or self.limit) - 1).take(labels), self.context.fixed
        if fixed is None:
            return labels
        known = np.flatnonzero(fixed >= 0)
        overlap = np.zeros((fixed.max() + 1, max(labels.max(), fixed.max()) + 1))
        np.add.at(overlap, (fixed[known], labels[known]), 1)
        labels[known] = linear_sum_assignment(-overlap)[1][fixed[known]]
        return compact(labels)

    def improve(
        self,
        labels: Labels,
        rng: np.random.Generator,
        pause: Pause,
        regroup: tuple[bool, ...] = (False, True),
        patient: bool = False,
        enough: Callable[[Start], bool] | None = None,
    ) -> Start:
        """The best end of some rounds. Each sweeps, may `regroup`, and merges what is better one.

        Regrouping is greedy and can undo faint communities, so by default one round goes without.
        The last round repeats for as long as it makes progress, unless a start is good `enough`.
        """
        chain, ends = Chain(self.context, self.admit(labels), rng, pause), []
        start, rounds = self._settle(chain, patient), list(regroup)
        while rounds and not (enough and enough(start)):
            greedy, before = rounds.pop(0), start
            ends.append(start := self._round(chain, start, greedy, patient))
            if not rounds and self._progressed(before, start):
                rounds.append(greedy)
        return max(ends, key=lambda each: each.evidence, default=start)

    def _round(self, chain: Chain, start: Start, greedy: bool, patient: bool) -> Start:
        if greedy and (self.network.signed or self.context.prior["matrix"][0]):
            # The multilevel moves do not see these parts of a model. A single offer often misses a
            # clear split.
            for _ in range(2):
                resize.split(chain)
        elif greedy:
            found = multilevel(self.network, self.level, chain, chain.rng, chain.pause)
            # Most nodes keep their labels, and need no move, unless those are ranked anew.
            free = self.context.fixed is None and found.max() < self.limit
            chain.assign(found if free else self.admit(found))
        if greedy and start.slack > CRITICAL:
            # Greedy moves freeze faint labels, which would then seem too sure to merge.
            start, greedy = self._settle(chain, patient), False
        count = chain.occupied
        if self.k:
            resize.resize(chain, start.slack, self.k)
        else:
            resize.merge(chain, start.slack)
        changed = greedy or chain.occupied != count
        return self._settle(chain, patient, bool(self.k)) if changed else start

    def _progressed(self, before: Start, after: Start) -> bool:
        noise = TIE + math.sqrt(np.log1p(after.rivals).sum())
        gain = after.evidence - before.evidence - noise
        return (
            gain > 0 and after.count > 1 and gain > PROGRESS * abs(after.evidence - self.undivided)
        )

    def recount(
        self,
        labels: Labels,
        guess: Callable[[int, np.random.Generator], Labels],
        rng: np.random.Generator,
        pause: Pause,
    ) -> Start:
        """Walk up in K by fresh guesses, then down by merges, for as long as the evidence rises.

        Faint communities are fused and divided in ways that no single draw tells from noise. Only
        the evidence of a settled chain does.
        """
        trial = start = self.improve(labels, rng, pause, (), True)
        while start.count < WIDEST:
            trial = self.improve(guess(int(GROWTH * start.count) + 1, rng), rng, pause, (), True)
            if trial.count <= start.count or _merit(trial) < _merit(start):
                break
            start = trial
        trial = trial if trial.count > start.count else start
        step = 1 + trial.count // 16
        while step and trial.count > 1:
            chain = Chain(self.context, trial.labels, rng, pause)
            resize.resize(chain, trial.slack, max(trial.count - step, 1))
            if chain.occupied == trial.count:
                break
            trial = self._settle(chain, patient=True)
            if _merit(trial) > _merit(start):
                start = trial
            elif trial.count < start.count:
                trial, step = start, step // 2
        # A merge leaves together what the guess had joined by mistake. Regrouping parts it.
        return max(start, self.improve(start.labels, rng, pause, (True, True), True), key=_merit)

    def _settle(self, chain: Chain, patient: bool, afresh: bool = True) -> Start:
        chain.suit_prior()
        chain.schedule.frequency[:] = (
            1 if afresh else np.maximum(chain.schedule.frequency, 1 / SWEEPS)
        )
        evidence, slack = _evidence(chain, SWEEPS)
        if patient and not self.context.brief:
            most = max(100, PATIENT_WORK // self.network.size)
            sweeps = min(int(PATIENCE * slowness(slack, self.n)), most)
            if sweeps >= 8:
                found = [_evidence(chain, sweeps // 8) for _ in range(8)]
                evidence, slack = fmean(each[0] for each in found[4:]), found[-1][1]
        schedule = chain.schedule.rivals.copy(), chain.schedule.frequency.copy()
        natural = chain.state.natural[0]
        if chain.state.prior["matrix"][0]:
            natural = natural.diagonal() - chain.state.shares[0] @ natural
        worth = natural.take(chain.labels)
        # Free labels trade places, so their entropy counts what the prior has counted already.
        evidence -= math.lgamma(chain.occupied + 1) * (slack >= FREE)
        return Start(
            compact(chain.labels, chain.state.sizes),
            evidence,
            *schedule,
            worth,
            slack,
            chain.mixing,
        )


def slowness(slack: float, n: int) -> float:
    """About how many times longer communities take to form and to mix than at `CRITICAL` slack
    among 2,000 nodes or more."""
    return min(slack / CRITICAL, 2) ** 4 * min(n / 2000, 1)


def _merit(start: Start) -> float:
    held = start.count * (start.slack < FREE)
    return start.evidence + ALLOWANCE * min(len(start.labels) / 1000, 1) * held


def _evidence(chain: Chain, sweeps: int) -> tuple[float, float]:
    """Sweep, and estimate the log mass of the mode and its slack."""
    log_posterior = chain.advance(sweeps)[-1].traces[-1, 0]
    n, given = len(chain.labels), chain.entropy
    cost = 1 + n * float(special.entr(chain.state.sizes / n).sum())
    # Without the mode's entropy, a frozen partition would beat an uncertain one. It exceeds the
    # labels' entropy given all others, except where they are sure or free, and on a tree by up to
    # a half. Taking less keeps fragments of a community, whose labels are free, from gaining.
    entropy = given * (1 + 0.3 * max(1 - given / cost, 0))
    # Giving up the estimate's noise settles a tie for the surer, simpler mode. The slack is capped
    # since two halves of one community must merge, though all their cost is repaid.
    return float(log_posterior) + entropy - math.sqrt(given) / 2, min(entropy / cost, 1 - SLACK)
