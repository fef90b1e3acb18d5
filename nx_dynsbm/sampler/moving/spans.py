"""Adopt a proposed relabelling over the span of time in which it gains most.

These moves are greedy. They serve the search for a start, and never run between kept draws.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from .chain import PathChain, count_steps
from .scores import log_prior_by_period, log_prior_of_picks

LEAST_GAIN = 1.0
"""In nats. Smaller gains are left to the sweeps."""


class _Counts(NamedTuple):
    """All that the prior on paths depends on."""

    steps: NDArray[np.float64]
    leavers: NDArray[np.float64]
    picks: NDArray[np.int64]
    founders: NDArray[np.int64]


def adopt_best_span(
    chain: PathChain, units: NDArray[np.int64], labels: NDArray[np.uint16]
) -> float:
    """Give `units` these other labels over the best span of periods, and return the gain, or 0.

    The chain must have been recounted since its last sweep.
    """
    if not len(units):
        return 0.0
    paths, old, new = chain.paths, chain.labels.copy(), chain.labels.copy()
    new[units] = labels
    tally = _Tally(chain, units, old)
    period = paths.period[units].astype(np.min_scalar_type(paths.n_periods))
    units = units[np.argsort(period, kind="stable")]
    gains = chain.relabel(units, new[units])

    # A span from period s up to e gains about entry[s] + leave[e].
    base, opening, inside, closing = (
        tally.by_period(tally.counts(*sides))
        for sides in ((old, old), (old, new), (new, new), (new, old))
    )
    running = np.append(0, np.cumsum(gains + inside - base))
    entry, leave = opening - inside - running[:-1], running[1:] + np.append((closing - base)[1:], 0)
    last = int(np.argmax(np.maximum.accumulate(entry) + leave))
    period = paths.period[units]
    outside = (period < np.argmax(entry[: last + 1])) | (period > last)

    # The rates and shares change too, so the model has the last word.
    before, whole = tally.log_prior(old), gains.sum() + tally.log_prior(new)
    part = gains.sum() + chain.relabel(units[outside], old[units[outside]]).sum()
    part += tally.log_prior(chain.labels)
    if max(whole, part) < before + LEAST_GAIN:
        chain.relabel(units[~outside], old[units[~outside]])
        return 0.0
    if whole > part:
        chain.relabel(units[outside], new[units[outside]])
    chain.recount()
    return float(max(whole, part) - before)


class _Tally:
    """The prior of labellings that differ from the chain's `present` one only at some units."""

    def __init__(self, chain: PathChain, units: NDArray[np.int64], present: NDArray[np.uint16]):
        self.paths, self.pace, self.room = chain.paths, chain.pace, len(chain.picks)
        self.prior = chain.state.prior.copy()
        touched = np.zeros(len(present) + 1, np.bool_)
        touched[units] = touched[units + 1] = True
        self.after = np.flatnonzero(touched[:-1] & self.paths.follows)
        self.firsts = units[~self.paths.follows[units]]
        motion = chain.motion
        everything = motion.steps, motion.leavers, chain.picks, motion.founders.clip(0)
        self.rest = _Counts(*map(np.subtract, everything, self._touched(present, present)))

    def counts(self, earlier: NDArray[np.uint16], later: NDArray[np.uint16]) -> _Counts:
        """The counts if each step went from its `earlier` label to its `later` one."""
        return _Counts(*map(np.add, self.rest, self._touched(earlier, later)))

    def by_period(self, counts: _Counts) -> NDArray[np.float64]:
        """The log prior of each period's steps, if all communities were equally large."""
        choices = max(int(np.count_nonzero(counts.picks)) - 1, 1)
        log_prior = self._leaving(counts) - np.log(choices) * counts.leavers.sum(axis=1)
        log_prior[0] = xlogy(counts.founders, counts.founders / len(self.paths.start)).sum()
        return log_prior

    def log_prior(self, labels: NDArray[np.uint16]) -> float:
        """The log prior with no community empty, and the shares' means in its denominators."""
        counts = self.counts(labels, labels)
        picks = counts.picks
        self.prior["k"] = np.count_nonzero(picks)
        shares = log_prior_of_picks(self.prior, picks)
        rejected = counts.leavers.sum(axis=0) @ np.log1p(-picks / (picks.sum() + 1))
        rejected += xlogy(counts.founders.sum(), picks[counts.founders > 0].sum() / picks.sum())
        return float(self._leaving(counts).sum() + shares - rejected)

    def _leaving(self, counts: _Counts) -> NDArray[np.float64]:
        out = np.zeros(self.paths.n_periods)
        log_prior_by_period(self.pace, counts.steps, counts.leavers, out)
        return out

    def _touched(self, earlier: NDArray[np.uint16], later: NDArray[np.uint16]) -> _Counts:
        after = self.after
        steps, leavers, picks = count_steps(
            self.paths, after, earlier[after - 1], later[after], self.room
        )
        firsts, founders = (
            np.bincount(later[each], minlength=self.room)
            for each in (self.firsts, self.firsts[self.paths.founder[self.firsts]])
        )
        return _Counts(steps, leavers, picks + firsts, founders)
