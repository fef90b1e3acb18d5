"""Positions that keep each community together. A point is a complex number."""

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_SPRUNG_NODES = 300
_DISCS = 500
"""Further communities, which are mostly lone nodes, share the last disc."""
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_PULL_BETWEEN = 0.15


def community_layout(community: NDArray[np.intp], edges: sparse.coo_array) -> NDArray:
    """Place nodes that are sorted by community. The result involves no chance."""
    _, first, block, sizes = np.unique(
        community, return_index=True, return_inverse=True, return_counts=True
    )
    if len(sizes) > _DISCS:
        return community_layout(np.minimum(block, _DISCS - 1), edges)
    rank = np.arange(len(community)) - first[block]
    points = _pack(1.12 * np.sqrt(sizes) + 1)[block] + _sunflower(rank)
    return _relax(points, block, edges) if len(points) <= _SPRUNG_NODES else points


def _sunflower(rank: NDArray) -> NDArray:
    """Fill a disc evenly from its centre, so that m points reach the radius sqrt(m)."""
    return np.sqrt(rank + 0.5) * np.exp(1j * _GOLDEN_ANGLE * rank)


def _pack(radii: NDArray) -> NDArray:
    """Put each disc at the free site nearest to the origin."""
    sites = _sunflower(np.arange(5000 + 20 * len(radii)))
    sites *= 2 * np.linalg.norm(radii) / abs(sites[-1])
    room = np.full(len(sites), np.inf)
    centres = np.empty(len(radii), complex)
    for disc in np.argsort(-radii, kind="stable"):
        centres[disc] = sites[np.argmax(np.minimum(room, radii[disc]))]
        room = np.minimum(room, abs(sites - centres[disc]) - radii[disc])
    return centres


def _relax(points: NDArray, block: NDArray, edges: sparse.coo_array) -> NDArray:
    """Run springs along the edges, weaker between communities."""
    n, together = len(points), block[:, None] == block
    pull = np.sqrt(edges.toarray()) * np.where(together, 1, _PULL_BETWEEN)
    pull = pull + pull.T
    pull *= n / max(pull.sum(), 1)
    # Faint springs between all pairs keep loose nodes and components from flying off.
    pull += 0.5 * together / together.sum(axis=1) + 0.15 / n
    start = dict(enumerate(np.column_stack([points.real, points.imag]) / abs(points).max()))
    placed = nx.spring_layout(nx.from_numpy_array(pull), pos=start, iterations=100, seed=0)
    return np.array([complex(*placed[node]) for node in range(n)])
