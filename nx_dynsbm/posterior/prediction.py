"""The chance of a link in one further snapshot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..layers import LayerStack
from ..sampler.samples import Samples
from .parameters import blocks, rates_between, shares_one_rate
from .runs import flatten

_DRAWS_FOR_COUNTS = 40
_PRIOR_LINKS = 0.5


def from_rates(samples: Samples, source: NDArray, target: NDArray) -> NDArray[np.float64]:
    """Return the posterior mean rate of each pair, where rates are link probabilities."""
    draws = flatten(samples.labels)
    probability = np.empty(len(source))
    for block in blocks(len(source), len(draws)):
        rates = rates_between(samples, draws[:, source[block]], draws[:, target[block]])
        probability[block] = rates.mean(axis=0)
    return probability


class FromCounts:
    """Predicts from the snapshots in which pairs are linked, given evenly spaced draws.

    The Poisson models' own rates refer to damped and rescaled weights, so they cannot serve. If a
    block of a draw has density p, and a pair is r times as active as the block's average pair,
    the pair's chance is ``1 - (1 - p)**r``: about ``r p`` when sparse, and below 1 when dense.

    Building it goes over the network, and a call costs only its pairs.
    """

    def __init__(self, samples: Samples, stack: LayerStack, turnover: bool) -> None:
        self._counts = _Counts(stack, turnover, shares_one_rate(samples))
        draws = flatten(samples.labels)
        self._draws = draws[:: 1 + (len(draws) - 1) // _DRAWS_FOR_COUNTS]
        self._fits = [self._counts.fit(draw.astype(np.intp)) for draw in self._draws]

    def __call__(self, source: NDArray, target: NDArray) -> NDArray[np.float64]:
        probability = np.zeros(len(source))
        for draw, fit in zip(self._draws, self._fits, strict=True):
            probability += self._counts.predict(draw, fit, source, target)
        return probability / len(self._draws)


class _Activity(NamedTuple):
    """A gamma prior on each node's links per trial, with its community's rate as the mean."""

    degree: NDArray
    exposure: NDArray
    rate: NDArray[np.float64]
    variance: float

    def of(self, labels: NDArray, nodes: NDArray | slice) -> NDArray[np.float64]:
        """The posterior mean for these nodes."""
        rate, variance = self.rate[labels[nodes]], self.variance
        expected = rate * self.exposure[nodes]
        return rate * (1 + variance * self.degree[nodes]) / (1 + variance * expected)


class _Fit(NamedTuple):
    """What one partition says of the nodes and of each block."""

    sending: _Activity
    receiving: _Activity
    density: NDArray[np.float64]
    typical: NDArray[np.float64]
    """The mean activity of a block's pairs."""


class _Counts:
    """Links and trials, over ordered pairs: an undirected pair counts once in each direction."""

    def __init__(self, stack: LayerStack, turnover: bool, one_rate_between: bool) -> None:
        n = len(stack.nodes)
        self.links = stack.summed(weighted=False).tocoo()
        self.out_degree, self.in_degree = self.links.sum(axis=1), self.links.sum(axis=0)
        self.copies = 1 if stack.directed else 2
        self.one_rate_between = one_rate_between
        # Without turnover all snapshots have the same trials, so one stands for all.
        present, start = (stack.present, stack.layer_start) if turnover else (np.arange(n), [0, n])
        self.repeats = 1 if turnover else len(stack)
        self.presence = sparse.csr_array(
            (np.ones(len(present)), present, start), (len(start) - 1, n)
        )
        self.appearances = self.presence.sum(axis=0)
        self.exposure = self.repeats * (self.presence.T @ (np.diff(start) - 1))

    def fit(self, labels: NDArray) -> _Fit:
        """Estimate the activities and densities, given one partition."""
        slots = int(labels.max()) + 1
        sending = self._activity(labels, self.out_degree)
        receiving = sending if self.copies == 2 else self._activity(labels, self.in_degree)
        ones = np.ones(len(labels))
        trials = self._sum_over_trials(labels, slots, ones, ones)
        activity = self._sum_over_trials(
            labels, slots, sending.of(labels, slice(None)), receiving.of(labels, slice(None))
        )
        block_of_link = self._block(labels[self.links.row], labels[self.links.col], slots)
        links = np.bincount(block_of_link, self.links.data, len(trials))

        prior = _PRIOR_LINKS * self.copies
        # A block with few trials leans on the density of the whole network.
        overall = (links.sum() + prior) / (trials.sum() + 2 * prior)
        density = (links + prior) / (trials + prior / overall)
        typical = np.divide(activity, trials, out=np.zeros(len(trials)), where=trials > 0)
        return _Fit(sending, receiving, density, typical)

    def predict(self, labels: NDArray, fit: _Fit, source: NDArray, target: NDArray) -> NDArray:
        """Return the chance of each pair, given one partition and its fit."""
        ends = labels[source].astype(np.intp), labels[target].astype(np.intp)
        block = self._block(*ends, len(fit.sending.rate))
        relative = np.divide(
            fit.sending.of(labels, source) * fit.receiving.of(labels, target),
            fit.typical[block],
            out=np.ones(len(block)),
            where=fit.typical[block] > 0,
        )
        return -np.expm1(relative * np.log1p(-fit.density[block]))

    def _block(self, source: NDArray, target: NDArray, slots: int) -> NDArray[np.intp]:
        if self.one_rate_between:
            return np.where(source == target, source, slots)
        return source * slots + target

    def _sum_over_trials(
        self, labels: NDArray, slots: int, sending: NDArray, receiving: NDArray
    ) -> NDArray[np.float64]:
        """Sum ``sending[i] * receiving[j]`` over the trials of each block."""
        members = labels, np.arange(len(labels) + 1)
        sent, received = (
            (self.presence @ sparse.csr_array((side, *members), (len(labels), slots))).toarray()
            for side in (sending, receiving)
        )
        loops = np.bincount(labels, sending * receiving * self.appearances, slots)
        if self.one_rate_between:
            inside = (sent * received).sum(axis=0)
            between = sent.sum(axis=1) @ received.sum(axis=1) - inside.sum()
            return self.repeats * np.append(inside - loops, between)
        return self.repeats * (sent.T @ received - np.diag(loops)).ravel()

    def _activity(self, labels: NDArray, degree: NDArray) -> _Activity:
        """Give the prior the variance that degrees show beyond chance."""
        rate = (np.bincount(labels, degree) + _PRIOR_LINKS) / (
            np.bincount(labels, self.exposure) + 1
        )
        expected = rate[labels] * self.exposure
        excess = np.sum((degree - expected) ** 2 - expected * (1 - rate[labels]))
        variance = excess / np.sum(expected**2) if excess > 0 else 0
        return _Activity(degree, self.exposure, rate, variance)
