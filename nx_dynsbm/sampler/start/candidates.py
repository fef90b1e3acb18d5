"""Cheap guesses at the partition, of kinds that fail on different networks.

Eigenvectors find a few large communities in noise that defeats greedy methods, and bipartite
patterns too. Agglomeration finds many small communities, and copes with many components.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...models.network import Network
from ...models.prior import MAX_COMMUNITIES
from ..chain import Labels
from .agglomerate import agglomerate, compact
from .directions import cluster_directions
from .spectrum import Map, Spectrum, leading_spectrum

FAINT, CLEAR = 1.002, 1.02
"""An eigenvalue this far above the noise may be a community, and this far surely is."""

LARGE = 50_000
"""Above this many entries, agglomeration runs only if the spectrum leaves a doubt."""


def spectrum_for(network: Network, k: int | None, full: bool, parallel_map: Map) -> Spectrum | None:
    """The spectrum that all chains share, or None where it cannot help."""
    if not len(network.weights) or (k is not None and not 1 < k <= 128):
        return None
    width = 32 if k is None else min(64, k + 3)
    return leading_spectrum(network, width, full, parallel_map, k if k and k <= width else None)


def vouched_for(spectrum: Spectrum | None, k: int | None, full: bool) -> int:
    """How many communities stand out of the noise by more than chance would allow."""
    if spectrum is None or _crowded(spectrum, full):
        return 0
    # The edge of a random spectrum wanders by about n^(-2/3). A given K needs less proof.
    chance = 1.5 * len(spectrum.vectors) ** (-2 / 3)
    return _outliers(spectrum, full, (FAINT if k else CLEAR) + chance)


def _outliers(spectrum: Spectrum, signed: bool, least: float) -> int:
    return int(((np.abs(spectrum.values) if signed else spectrum.values) > least).sum())


def _crowded(spectrum: Spectrum, signed: bool) -> bool:
    """Whether nearly all the eigenvalues found are outliers, so that there may be more."""
    return _outliers(spectrum, signed, FAINT) >= len(spectrum.values) - 2


def guess_partitions(
    network: Network,
    spectrum: Spectrum | None,
    k: int | None,
    full: bool,
    rng: np.random.Generator,
    pause: Callable[[], None],
) -> list[Labels]:
    """One or more partitions, those from the spectrum first. They need not have `k` sets."""
    if not len(network.weights) or k == 1:
        return [np.zeros(len(network.strength), np.uint32)]
    guesses: list[Labels] = []
    doubt = True
    if spectrum is not None:
        usable = np.flatnonzero(full | (spectrum.values > 0))
        # Eigenvalues that nearly tie stand for equally good answers, so each chain draws its own.
        excess = (np.abs(spectrum.values[usable]) - 1) * rng.normal(1, 0.02, len(usable))
        usable = usable[np.argsort(-excess, kind="stable")]
        faint, clear = (_outliers(spectrum, full, least) for least in (FAINT, CLEAR))
        crowded = _crowded(spectrum, full)
        doubt = crowded or clear < (k or max(faint, 2))
        doubt |= len(network.weights) < LARGE and faint != k
        for rank in [k] if k else sorted({max(clear, 2), max(faint, 2)}):
            count = k or min(rank * (1 + (crowded or full)), len(network.strength))
            guesses.append(
                compact(cluster_directions(spectrum.vectors[:, usable[:rank]], count, rng))
            )
    if doubt:
        resolution = 1.0
        for _ in range(3):
            labels, fitted = agglomerate(network, resolution, rng, pause)
            guesses.append(limit_communities(labels, MAX_COMMUNITIES // 2))
            if abs(np.log(fitted / resolution)) < 0.3 or (k and labels.max() + 1 >= k):
                break
            resolution = fitted
    return guesses


def limit_communities(labels: NDArray[np.integer], limit: int) -> Labels:
    """Keep the largest communities, and pool the others into one so that `limit` are left."""
    rank = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return np.minimum(rank, limit - 1).astype(np.uint32)[labels]
