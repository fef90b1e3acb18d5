"""Look for communities that are too faint for the greedy search, and count them by beliefs."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network
from ..chain import Chain, Labels, Position
from ..state import one_community
from .agglomerate import compact
from .beliefs import Beliefs, link_rows, new_tally, propagate
from .directions import cluster_directions
from .spectrum import Spectrum

STRONG = 1.15
"""Communities with an eigenvalue this far above the noise are within the greedy search's reach."""

MOST_MESSAGES = 100_000_000
"""The network's entries times the blocks. Each takes two bytes."""

DENSEST, CROWDING = 0.05, 50.0
"""Beliefs ignore short cycles, and so overrate the evidence as the share of linked pairs grows.
They are not used above this share, and below it each block is charged this many nats times it."""

GROWTH = 1.6
"""Each try has this many times the blocks of the one before."""

ROUNDS, TIED_ROUNDS = 30, 6
"""In its first rounds a try gives all blocks one rate, so that none fades before it has formed."""

TWINS = 0.05
"""Blocks whose beliefs correlate this much probably share one community."""


class _Fit(NamedTuple):
    evidence: float
    beliefs: Beliefs


def in_doubt(spectrum: Spectrum, found: int, vouched: int) -> bool:
    """Whether weak eigenvalues hint at another number of communities than the search `found`."""
    values = np.sort(spectrum.values)[::-1]
    following = values[min(found, len(values) - 1)]
    hinted = following > 1 or found > max(vouched, 1)
    return bool(hinted and following < STRONG and found < 1.5 * len(values))


def seek_faint(
    network: Network,
    prior: NDArray[np.void],
    labels: Labels,
    spectrum: Spectrum,
    rng: np.random.Generator,
    pause: Callable[[], None],
) -> Labels:
    """A partition with more evidence than `labels` if there is one, else `labels`.

    Each try starts from the eigenvectors, with more blocks than the last, until some are spare.
    """
    found = int(labels.max()) + 1
    most = min(MOST_MESSAGES // len(network.weights), len(labels) // 4)
    if found >= most or _density(network) > DENSEST:
        return labels
    fitter = _Fitter(network, prior, pause)
    best = given = fitter.from_labels(labels, 0)
    vectors = spectrum.vectors[:, spectrum.values > 0]
    k, last = max(found, int((spectrum.values > 1).sum())), -math.inf
    while k < most:
        k = min(math.ceil(GROWTH * k), most)
        guess = compact(cluster_directions(vectors[:, :k], k, rng))
        fit = fitter.pruned(fitter.from_labels(guess, TIED_ROUNDS))
        best = max(best, fit, key=lambda each: each.evidence)
        if fit.beliefs.nodes.shape[1] < 0.9 * k or fit.evidence < last + 1:
            break
        last = fit.evidence
    return (
        compact(best.beliefs.nodes.argmax(axis=1)) if best.evidence > given.evidence + 1 else labels
    )


def _density(network: Network) -> float:
    return len(network.weights) / len(network.strength) ** 2


class _Fitter:
    """Runs beliefs to rest on one network."""

    def __init__(
        self, network: Network, prior: NDArray[np.void], pause: Callable[[], None]
    ) -> None:
        self.network, self.pause = network, pause
        whole = one_community(network, prior, np.zeros(1, np.uint64), 1)
        self.prior, self.whole = whole.prior, whole.cells[["links", "pairs"]][0, 0].item()
        self.rows, self.later = link_rows(network)

    def from_labels(self, labels: Labels, tied_rounds: int) -> _Fit:
        position = Position(labels, self.prior, np.zeros(1, np.uint64))
        state, k = Chain(self.network, position, self.pause).state, int(labels.max()) + 1
        links, pairs = (
            np.r_[state.cells[name][:k, 0], state.summary[name]] for name in ("links", "pairs")
        )
        nodes = np.eye(k, dtype=np.float32)[labels]
        return self._settle(
            Beliefs(nodes, nodes[self.later], (links + 1) / (pairs + 2)), tied_rounds
        )

    def pruned(self, fit: _Fit) -> _Fit:
        """Merge the blocks that are most alike, for as long as that gains."""
        batch = len(fit.beliefs.rates)
        while batch and fit.beliefs.nodes.shape[1] > 2:
            pairs = _alike(fit.beliefs.nodes)[:batch]
            into = np.eye(fit.beliefs.nodes.shape[1], dtype=np.float32)
            into[pairs[:, 1], pairs[:, 0]] = 1
            trial = self._settle(_kept(fit.beliefs, into, pairs[:, 1]), 0)
            if trial.evidence > fit.evidence:
                fit = trial
            else:
                batch = len(pairs) // 2
        return fit

    def _settle(self, beliefs: Beliefs, tied_rounds: int) -> _Fit:
        prior, trace = self.prior.copy(), [-math.inf] * 2
        for done in range(ROUNDS):
            self.pause()
            if done < tied_rounds:
                beliefs.rates[:-1] = np.median(beliefs.rates[:-1])
            k = beliefs.nodes.shape[1]
            tally = new_tally(self.network, k)
            trace.append(propagate(self.network, prior, self.rows, beliefs, tally, *self.whole))
            if tally.sizes.min() < 0.5:
                beliefs = _kept(beliefs, np.eye(k, dtype=np.float32), tally.sizes < 0.5)
            elif done > tied_rounds and np.ptp(trace[-3:]) < 0.2 + 1e-3 * len(beliefs.nodes):
                break
        # Only blocks that can be told apart make other posterior modes by trading labels.
        nodes = beliefs.nodes
        distinct = np.count_nonzero(2 * np.square(nodes).sum(axis=0) > nodes.sum(axis=0))
        charge = CROWDING * _density(self.network) * nodes.shape[1]
        return _Fit(trace[-1] + math.lgamma(distinct + 1) - charge, beliefs)


def _kept(beliefs: Beliefs, into: NDArray[np.float32], dropped: NDArray[Any]) -> Beliefs:
    """Pass each block's belief on as the rows of `into` say, and drop some of its columns."""
    into = np.delete(into, dropped, axis=1)
    rates = np.append(np.delete(beliefs.rates[:-1], dropped), beliefs.rates[-1])
    return Beliefs(beliefs.nodes @ into, beliefs.messages @ into, rates)


def _alike(nodes: NDArray[np.float32]) -> NDArray[np.int64]:
    """Disjoint pairs of blocks, the most alike first: all twins, and at least one pair."""
    centred = nodes - nodes.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + np.float32(1e-20)
    likeness = centred.T @ centred
    np.fill_diagonal(likeness, -2)
    pairs: list[tuple[int, int]] = []
    while not pairs or likeness.max() > TWINS:
        pairs.append(pair := divmod(int(likeness.argmax()), len(likeness)))
        likeness[pair, :] = likeness[:, pair] = -2
    return np.array(pairs)
