"""How much each node is exposed to links in each period, under the Poisson models."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...layers import LayerStack

LEAST_POOLING = 0.25
"""Without turnover, the least weight of the pooled strength. With none, a snapshot that is one
clique would explain itself, and being active together would be no evidence."""

LEAST_SPREAD = 0.5
"""Activity is taken to vary at least this much. Where a node has enough links to tell, its label
then follows where they go, and it does not flee its community for having few in one period."""


def strength_exposure(
    stack: LayerStack,
    links: sparse.csr_array,
    owner: NDArray[np.int64],
    linked: NDArray[np.bool_],
    cells: tuple[NDArray[np.int64], NDArray[np.int64]],
    turnover: bool,
) -> list[NDArray[np.float64]]:
    """The exposure of each of `cells`, a node and a period: to send and, if directed, to receive.

    `owner` is the unit that stands for each cell, and `linked` says whether its links lie there.
    Without turnover the cells must be all that there are, by node and then by period.
    """
    noise = (links.data**2).sum() / links.data.sum() if links.nnz else 1.0
    if turnover:
        due, least = np.ones(len(linked), np.float32), 0.0
    else:
        due, least = _due(stack, linked.reshape(len(stack.nodes), -1)).ravel(), LEAST_POOLING
    strengths = (linked * links.sum(axis=axis)[owner] for axis in (1, 0)[: 1 + stack.directed])
    return [_shrunk(strength, *cells, due, noise, least) for strength in strengths]


def _due(stack: LayerStack, active: NDArray[np.bool_]) -> NDArray[np.float32]:
    """How far each node is expected to have links in each period, from 0 to 1.

    A node that is idle while half of its partners are active is simply away. Only idleness that
    it shares with them says anything about communities.
    """
    idle = np.flatnonzero(~active.all(axis=1))
    ties = stack.summed(weighted=False).astype(np.float32)
    ties = (ties + ties.T if stack.directed else ties)[idle]
    busy = ties @ active.astype(np.float32) / np.maximum(ties.sum(axis=1), 1)[:, None]
    due = np.ones(active.shape, np.float32)
    due[idle] = np.maximum(active[idle], 1 - 2 * busy)
    return due


def _shrunk(
    strength: NDArray[np.float64],
    node: NDArray[np.int64],
    period: NDArray[np.int64],
    due: NDArray[np.floating],
    noise: float,
    least_pooling: float,
) -> NDArray[np.float64]:
    """Exposures from each node's strength in each period, shrunk towards its pooled strength.

    A strength scatters around its pooled expectation e with variance ``noise * e + spread * e^2``.
    The first part is chance and the second a real change in activity, which alone is kept.
    """
    volume = np.bincount(period, strength)[period]
    level = due * volume / np.maximum(np.bincount(period, due), 1e-300)[period]
    usual = np.bincount(node, strength) / np.maximum(np.bincount(node, level), 1e-300)
    expected = usual[node] * level
    excess = ((strength - expected) ** 2).sum() - noise * expected.sum()
    spread = max(excess / ((expected**2).sum() or 1), LEAST_SPREAD)
    pooling = np.maximum(noise / (noise + spread * expected), least_pooling)
    shrunk = strength + pooling * (expected - strength)
    return shrunk * np.sqrt(volume) / np.maximum(np.bincount(period, shrunk), 1e-300)[period]
