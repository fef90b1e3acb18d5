"""The links between units, and how much each unit is exposed to links in each period."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...layers import LayerStack
from ...layers.pairs import offsets
from ...models.network import Network, build_network
from ...models.observe import Observed, Ties, Values
from .units import Layout

LEAST_POOLING = 0.25
"""Without turnover, the least weight of the pooled strength. With none, a snapshot that is one
clique would explain itself, and being active together would be no evidence."""

LEAST_SPREAD = 0.5
"""Activity is taken to vary at least this much. Where a node has enough links to tell, its label
then follows where they go, and it does not flee its community for having few in one period."""

SILENCE = 3.0
"""A node that misses more active periods in a row than this, as it would by chance once in twenty
times, is away. Counting all of its silence would drive it into a community of its own."""


def trials_network(layout: Layout) -> Network:
    """The units under the Bernoulli models: a pair has one trial in each snapshot."""
    stack, trials = layout.stack, np.sqrt(np.bincount(layout.period_of))[layout.exposed[1]]
    exposure = _by_factor(layout, [trials] * (1 + stack.directed))
    return build_network(stack.summed(weighted=False), exposure, stack.directed)


def strength_network(
    layout: Layout, observed: Observed, ties: Ties, values: Values, due: Values | None
) -> Network:
    """The units under the Poisson models, with these `values` for the pairs of `ties`.

    `due` is `expected_activity`, or None under turnover.
    """
    node, period = layout.exposed
    noise = float(values @ values / values.sum()) if values.any() else 1.0
    linked = layout.paths.period[layout.owner] == period
    way, source, target = observed.orient(0 * ties.source, ties.source, ties.target)
    strengths = [
        np.bincount(end, values * (way == each), ties.n)[layout.owner] * linked
        for each in range(1 + (observed.sides is not None and ties.directed))
        for end in (source, target)
    ]
    strengths = strengths if observed.oriented else [strengths[0] + strengths[1]]
    due, least = (np.ones(len(node)), 0.0) if due is None else (due, LEAST_POOLING)
    columns = [_shrunk(strength, node, period, noise, due, least) for strength in strengths]
    links = ties.matrix(values, not observed.oriented)
    return build_network(links, _by_factor(layout, columns), observed.oriented)


def _by_factor(layout: Layout, columns: list[Values]) -> sparse.csr_array:
    """Units by factors, from each of a period's factors' column of exposures."""
    width, units = len(columns), len(layout.paths.node)
    factors = (width * layout.exposed[1][:, None] + np.arange(width)).ravel()
    entries = np.column_stack(columns).ravel(), factors, width * offsets(layout.owner, units)
    exposure = sparse.csr_array(entries, shape=(units, width * layout.paths.n_periods))
    exposure.eliminate_zeros()
    return exposure


def expected_activity(stack: LayerStack, layout: Layout) -> Values:
    """How far each node is expected to have links in each period, from 0 to 1.

    A node that is idle while half of its partners are active is simply away, as is one that is
    silent for long while they go on. Only idleness that it shares with them says anything about
    communities.
    """
    active = (layout.paths.period[layout.owner] == layout.exposed[1]).reshape(len(stack.nodes), -1)
    idle = np.flatnonzero(~active.all(axis=1))
    due = np.ones(active.shape)
    if not len(idle):
        return due.ravel()
    ties = stack.summed(weighted=False).astype(np.float32)
    ties = (ties + ties.T if stack.directed else ties)[idle]
    busy = ties @ active.astype(np.float32) / np.maximum(ties.sum(axis=1), 1)[:, None]
    seen = active[idle]
    pace = seen.sum(axis=1) / np.maximum(busy.sum(axis=1), 1e-9)
    silence = (seen | (np.arange(seen.shape[1]) == 0)).cumsum()
    missed = np.bincount(silence, (pace[:, None] * busy * ~seen).ravel())[silence]
    present = SILENCE / missed.reshape(seen.shape).clip(SILENCE)
    due[idle] = np.maximum(seen, (1 - 2 * busy) * present)
    return due.ravel()


def _shrunk(
    strength: Values,
    node: NDArray[np.int64],
    period: NDArray[np.int64],
    noise: float,
    due: Values,
    least_pooling: float,
) -> Values:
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
