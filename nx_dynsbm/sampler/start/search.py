"""Improve guesses by greedy merges and splits, judged by the model itself."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network
from ...models.prior import BERNOULLI, DOMINANT, PINNED, given_k
from ...models.variates import Stream
from ..chain import Chain, Labels, Position
from ..evidence import merge_gains
from .agglomerate import compact, contract, links_of
from .candidates import limit_communities

SPLIT_SCANS = 10
SETTLING_SWEEPS = 3
BENEFIT, BENEFIT_OFFSET = 0.2, 10.0
"""Communities that eigenvalues vouch for get this share of their entropy, less these many nats, as
the benefit of the doubt. The estimate of the evidence is a lower bound, and near the limit of
detection it is about that low. A few nats the exact moves can settle by themselves."""
HASTY_MERGES = 16
"""With this many merges to go before K is reached, second-best partners will do."""
GIANT = 8
"""A block with this many times the mean size may take several partners in one round."""
ALL_PAIRS = 40
"""Up to this many communities, every pair is considered for a merge."""


def new_stream(rng: np.random.Generator) -> Stream:
    return rng.integers(2**64, size=1, dtype=np.uint64)


def search(
    network: Network,
    prior: NDArray[np.void],
    guesses: Sequence[Labels],
    patience: int,
    rng: np.random.Generator,
    pause: Callable[[], None],
    vouched: int = 0,
) -> Labels:
    """The best partition that the guesses lead to. It has at most K communities if K is given.

    The search ends after `patience` rounds of splits that gain next to nothing. The first guess is
    taken to hold the `vouched` communities that the eigenvalues show.
    """
    k, relaxed = given_k(prior), relax(prior)
    if relaxed["full"][0]:
        guesses = [limit_communities(guess, full_model_limit(network, k)) for guess in guesses]

    def settled(index: int) -> tuple[bool, float, float, Chain]:
        chain = Chain(network, Position(compact(guesses[index]), relaxed, new_stream(rng)), pause)
        evidence = _settle(chain, k, vouched, rng)
        benefit = _benefit(chain, len(chain.labels)) * (
            index == 0 and 1 < vouched <= chain.occupied
        )
        # A given K rules out a coarser level of the hierarchy, however well that one fits.
        return 2 * chain.occupied > (k or 0), evidence + benefit, evidence, chain

    *_, evidence, best = max(map(settled, range(len(guesses))), key=lambda each: each[:2])
    labels = best.labels.copy()
    for _ in range(3 * patience):
        found = _settle(best, k, vouched, rng) if _split_each(best, 0.0, rng) else -np.inf
        patience -= found < evidence + 2 + len(labels) / 100
        if found > evidence:
            evidence, labels = found, best.labels.copy()
        elif patience:
            best.assign(labels)
        if not patience:
            break
    return compact(labels)


def relax(prior: NDArray[np.void]) -> NDArray[np.void]:
    """The prior to search under: any number of communities, of any sizes."""
    relaxed = prior.copy()
    relaxed["count_prior"], relaxed["k"] = PINNED, 0
    relaxed["alpha"] = relaxed["alpha_low"] = relaxed["alpha_high"] = 1
    if prior["family"][0] == DOMINANT:
        relaxed["family"], relaxed["full"] = BERNOULLI, 0
    return relaxed


def full_model_limit(network: Network, k: int | None) -> int:
    """The most communities to start from when each pair of them needs links to set its rate."""
    return max(k or 0, 64, int(np.sqrt(len(network.weights)) / 2))


def _settle(chain: Chain, k: int | None, vouched: int, rng: np.random.Generator) -> float:
    """Sweep and merge, reach `k` communities if given, and return the evidence."""
    chain.sweep(SETTLING_SWEEPS)
    if k is None:
        while _merge_gainers(chain, vouched, rng):
            chain.sweep(1)
    else:
        while chain.occupied < k:
            before = chain.occupied
            _split_each(chain, 0.0, rng)
            chain.sweep(1)
            if chain.occupied <= before:
                break
        for threshold in (-5.0, -20.0, *[-np.inf] * k.bit_length()):
            if chain.occupied < k:
                _split_each(chain, threshold, rng)
        while chain.occupied > k:
            _merge_cheapest(chain, (chain.occupied - k + 1) // 2, rng)
    chain.sweep(SETTLING_SWEEPS)
    return chain.evidence()


def _benefit(chain: Chain, nodes: Any) -> Any:
    return np.maximum(BENEFIT * chain.entropy * nodes / len(chain.labels) - BENEFIT_OFFSET, 0)


def _anchors(labels: Labels, rng: np.random.Generator) -> NDArray[np.int64]:
    """Two random members of each block: the same one twice if it has no other."""
    order = rng.permutation(len(labels))
    anchors = np.zeros((2, int(labels.max()) + 1), np.int64)
    anchors[0, labels[order]] = order
    anchors[1, labels[order[::-1]]] = order[::-1]
    return anchors


def _split_each(chain: Chain, threshold: float, rng: np.random.Generator) -> int:
    anchors = _anchors(chain.labels, rng)
    anchors = anchors[:, anchors[0] != anchors[1]]
    return chain.merge_or_split(anchors, np.full(anchors.shape[1], threshold), SPLIT_SCANS)


def _merge_gainers(chain: Chain, vouched: int, rng: np.random.Generator) -> int:
    pairs = _best_merges(chain, chain.occupied, 0.0, rng)
    if not pairs.size:
        return 0
    thresholds = _benefit(chain, chain.state.sizes[pairs].sum(axis=0))
    thresholds[: max(chain.occupied - vouched, 0)] = 0
    return chain.merge_or_split(_anchors(chain.labels, rng)[0][pairs], thresholds, 0)


def _merge_cheapest(chain: Chain, count: int, rng: np.random.Generator) -> None:
    pairs = _best_merges(chain, count, -np.inf, rng)
    renamed = np.arange(len(chain.state.sizes))
    renamed[pairs[1]] = pairs[0]
    chain.assign(renamed[chain.labels])


def _best_merges(
    chain: Chain, count: int, least: float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Pairs of blocks, the best of about `count` merges that gain more than `least`."""
    pairs, links = _merge_candidates(chain)
    gains = np.empty(len(links))
    merge_gains(chain.state, chain.network.directed, pairs, links, gains)
    # This noise ranks the merges as a draw by their posterior odds would, so chains start apart.
    gains += rng.gumbel(size=len(gains))
    order = np.argsort(-gains, kind="stable")[: min(8 * count - 7, (gains > least).sum())]
    taken: set[int] = set()
    chosen: list[int] = []
    # On noise one block swallows hundreds of others, which would take a round for each.
    sizes = chain.state.sizes
    swallowing = least > -np.inf and sizes.max() > GIANT * len(chain.labels) / chain.occupied
    giant = int(sizes.argmax()) if swallowing else -1
    for index, a, b in zip(order.tolist(), *pairs[:, order].tolist(), strict=True):
        if a not in taken and b not in taken and len(chosen) < count:
            chosen.append(index)
            taken.update((a, b))
        elif least > -np.inf or count < HASTY_MERGES:
            taken.update((a, b))  # Its best partner is taken, so it waits for the next round.
        taken.discard(giant)
    return pairs[:, chosen]


def _merge_candidates(chain: Chain) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Pairs of blocks that may be worth merging, and the links between each pair."""
    sizes = chain.state.sizes
    blocks, room = np.flatnonzero(sizes), len(sizes)
    between = contract(links_of(chain.network), chain.labels)
    rows = np.arange(len(between.indptr) - 1).repeat(np.diff(between.indptr))
    linked = rows * room + between.neighbours
    if len(blocks) <= ALL_PAIRS:
        one, other = np.repeat(blocks, len(blocks)), np.tile(blocks, len(blocks))
    elif chain.state.prior["full"][0]:
        # Blocks that should merge link to the same blocks, and need not link to each other.
        links = chain.state.cells["links"][np.ix_(blocks, blocks)].clip(0)
        links = links + links.T
        profile = np.sqrt(links / (links.sum(axis=1, keepdims=True) + 1e-9))
        nearest = np.argsort(-profile @ profile.T, axis=1, kind="stable")[:, :6]
        one, other = blocks.repeat(6), blocks[nearest].ravel()
    else:
        by_size = blocks[np.argsort(sizes[blocks], kind="stable")]
        one, other = np.r_[rows, by_size[1:]], np.r_[between.neighbours, by_size[:-1]]
    codes = np.sort((np.minimum(one, other) * room + np.maximum(one, other))[one != other])
    codes = codes[np.diff(codes, prepend=-1) > 0]
    found = np.searchsorted(codes, linked)
    wanted = np.append(codes, -1)[found] == linked
    links = np.bincount(found[wanted], between.weights[wanted], len(codes)).astype(np.float64)
    return np.array(np.divmod(codes, room)), links
