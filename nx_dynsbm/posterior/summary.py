"""One partition for the whole posterior, with how sure it is and whether the chains agree."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..sampler.samples import Samples
from ..sampler.workers import Map, Workers
from . import losses
from .alignment import UNMATCHED, Alignment, align, fusions
from .runs import Runs, find_runs, flatten
from .votes import Votes, count_votes

ESTIMATES = ("auto", "dahl", "marginal", "vi")

_TOLERATED_OPTIMISM = 0.07
"""Half of a pool is about twice as optimistic as the whole, so this is about three points."""
_LEAST_AGREEMENT = 0.9
"""Chains that pool their runs hold a few percent of the units in different places by chance."""
_REALIGNMENTS = 2
_PIVOT_CANDIDATES = 16
_PIVOT_UNITS = 64
_FUSED_OFTEN = 0.25
_FILLED = 1.0
"""How many of its members a draw must keep in a community, on average, to fill it."""


class Summary(NamedTuple):
    """A point estimate, and the draws aligned to it."""

    labels: NDArray[np.int32]
    """The community of each unit. 0 is the largest."""
    confidence: NDArray[np.float64]
    """The posterior probability of each unit's community."""
    agreement: float
    """The share of units that no two chains hold in different places."""
    runs: Runs
    alignment: Alignment
    optimism: float = 0.0
    """How far the mean confidence falls if each half of the draws judges the other's estimate."""

    @property
    def converged(self) -> bool:
        """Whether more work would leave the answer much as it is."""
        return self.optimism < _TOLERATED_OPTIMISM and self.agreement > _LEAST_AGREEMENT


class _Poll(NamedTuple):
    labels: NDArray[np.int32]
    alignment: Alignment
    votes: Votes


def check_estimate(estimate: str) -> None:
    """Refuse the name of an unknown point estimate."""
    if estimate not in ESTIMATES:
        raise ValueError(f"estimate must be one of {ESTIMATES}, not {estimate!r}.")


def summarise(
    samples: Samples,
    estimate: str = "auto",
    k_given: bool = False,
    partition: NDArray[np.integer] | None = None,
) -> Summary:
    """Choose a partition of the units, and align every draw to it.

    Parameters
    ----------
    samples : Samples
    estimate : {"auto", "dahl", "marginal", "vi"}
        "marginal", which "auto" stands for, gives each unit its most probable community. "dahl"
        is the draw nearest to the co-assignment matrix. "vi" seeks the least expected variation
        of information.
    k_given : bool
        Whether the user asked for this many communities. The marginal estimate then keeps one that
        the draws fill, even if it is the most probable community of no unit.
    partition : array, optional
        Labels to take in place of the marginal estimate.
    """
    check_estimate(estimate)
    runs, draws = find_runs(samples.labels), flatten(samples.labels)
    units = draws.shape[1]
    size = len(runs.mover) // 2  # as links, each of which a fit reads far more often
    with Workers(None, size, False) as workers:
        poll_of = partial(_poll, samples, runs, workers.map)
        if partition is not None:
            poll = poll_of(partition)
        elif estimate == "dahl":
            poll = poll_of(losses.central_draw(runs, draws, losses.squares(units)))
        else:
            poll = _marginal(samples, poll_of, k_given)
        if estimate == "vi":
            poll = _least_vi(samples, runs, poll_of, poll)

    communities = poll.alignment.host.shape[1]
    confidence = (poll.votes.own + poll.votes.unmatched / communities) / len(draws)
    agreement = 1 - int(poll.votes.disputed.sum()) / max(units, 1)
    optimism = int((poll.votes.most - poll.votes.confirmed).sum()) / max(draws.size, 1)
    return Summary(poll.labels, confidence, agreement, runs, poll.alignment, optimism)


def _marginal(samples: Samples, poll_of: Callable[..., _Poll], k_given: bool) -> _Poll:
    poll = poll_of(_pivot(samples))
    # Where the pivot fuses two communities that most draws keep apart, the members of one are
    # mostly unmatched. They get a community of their own, which the next poll may dissolve.
    draws, communities = poll.alignment.host.shape
    homeless = 2 * poll.votes.unmatched > draws
    labels = np.where(homeless, poll.labels + communities, poll.votes.favourite)
    for _ in range(_REALIGNMENTS):
        labels = _keep_filled(poll, labels) if k_given else labels
        if np.array_equal(labels, poll.labels):
            break
        poll = poll_of(labels, poll)
        labels = poll.votes.favourite
    return poll


def _keep_filled(poll: _Poll, labels: NDArray[np.int32]) -> NDArray[np.int32]:
    """Leave the firmer half of its members in a well-filled community that `labels` empties."""
    draws, communities = poll.alignment.host.shape
    support = np.bincount(poll.labels, poll.votes.own)
    emptied = np.bincount(labels, minlength=communities)[:communities] == 0
    firm = poll.votes.own >= (support / np.bincount(poll.labels))[poll.labels]
    return np.where(
        (emptied & (support >= _FILLED * draws))[poll.labels] & firm, poll.labels, labels
    )


def _least_vi(
    samples: Samples, runs: Runs, poll_of: Callable[..., _Poll], marginal: _Poll
) -> _Poll:
    """Start from the best draw or the marginal estimate, and keep the merges that gain."""
    f = losses.entropies(len(marginal.labels))
    loss = partial(losses.expected_loss, runs, f=f)
    draw = losses.central_draw(runs, flatten(samples.labels), f)
    poll = marginal if loss(marginal.labels) <= loss(draw) else poll_of(draw)

    fused = sparse.triu(fusions(poll.alignment), 1)
    name = np.arange(fused.shape[0])
    least = loss(poll.labels)
    for pair in np.argsort(-fused.data, kind="stable"):
        if fused.data[pair] < _FUSED_OFTEN:
            break
        merged = np.where(name == name[fused.col[pair]], name[fused.row[pair]], name)
        if (trial := loss(merged[poll.labels])) < least:
            name, least = merged, trial
    return poll_of(name[poll.labels], poll)


def _pivot(samples: Samples) -> NDArray[np.int16]:
    """Pick a central draw among those with the median number of communities."""
    draws, counts = flatten(samples.labels), samples.traces["n_communities"].ravel()
    typical = np.flatnonzero(counts == np.sort(counts)[(len(counts) - 1) // 2])
    candidates = typical[:: 1 + len(typical) // _PIVOT_CANDIDATES]
    # Dahl's criterion on a few units is enough, since realignment repairs the rest.
    few = draws[candidates, :: 1 + draws.shape[1] // _PIVOT_UNITS]
    together = (few[:, :, None] == few[:, None, :]).astype(np.float32)
    distance = np.square(together - together.mean(axis=0)).sum(axis=(1, 2))
    return draws[candidates[np.argmin(distance)]]


def _poll(
    samples: Samples,
    runs: Runs,
    parallel_map: Map,
    partition: NDArray[np.integer],
    previous: _Poll | None = None,
) -> _Poll:
    labels = largest_first(partition)
    alignment = align(runs, labels, samples.shares.shape[2], len(samples.labels), parallel_map)
    if previous is not None and _only_renamed(previous, labels, alignment):
        votes = previous.votes._replace(favourite=labels, own=previous.votes.most)
    else:
        votes = count_votes(runs, alignment, labels, len(samples.labels), parallel_map)
    return _Poll(labels, alignment, votes)


def _only_renamed(previous: _Poll, labels: NDArray[np.int32], alignment: Alignment) -> bool:
    """Whether units took their favourites and all matches held, so that the votes still stand."""
    name = np.full(previous.alignment.host.shape[1] + 1, UNMATCHED, np.int16)
    name[previous.votes.favourite] = labels
    return (
        previous.alignment.host.shape == alignment.host.shape
        and np.array_equal(name[previous.votes.favourite], labels)
        and np.array_equal(name[previous.alignment.community], alignment.community)
    )


def largest_first(labels: NDArray[np.integer]) -> NDArray[np.int32]:
    """Number the communities by falling size, and equal ones by their first unit."""
    labels = labels.astype(np.intp)
    sizes = np.bincount(labels)
    first_unit = np.full(len(sizes), len(labels))
    np.minimum.at(first_unit, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((first_unit, -sizes))).astype(np.int32)[labels]
