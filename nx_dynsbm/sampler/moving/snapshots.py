"""Measure each snapshot's own contrast and dispersion, from a first fit in which members move.

A *spell* is a period, or a run of those that have too few links to be measured alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from ...models.dispersion import FLOOR, bulk_width, network_dispersion
from ...models.held_out import Contrast, log_ratios, shrink
from ...models.network import Network, row_sums
from ...models.observe import Values
from ..chain import block_pairs
from ..state import Labels, compact
from .regroup import cut
from .scales import chance_inside
from .units import Paths

FEWEST_LINKS, MOST_SPELLS = 30, 1000
"""Fewer links cannot show a contrast of their own, and more spells would cost more than the fit."""

UNDIVIDED = 0.95
"""A community with this share of a spell's links is all that the fit has found there."""


class Measures(NamedTuple):
    """Of each spell."""

    dispersion: Values
    contrast: Contrast
    """Its count is the weight over the dispersion."""

    @property
    def pooled_dispersion(self) -> float:
        """One dispersion for all spells."""
        return float(
            np.average(self.dispersion, weights=self.dispersion * self.contrast.count + 1e-9)
        )

    @property
    def gain(self) -> Values:
        """The nats by which the communities explain the links better than strengths alone."""
        inside, expected, count = self.contrast
        expected = expected.clip(1e-9, 1 - 1e-9)
        return count * (
            special.rel_entr(inside, expected) + special.rel_entr(1 - inside, 1 - expected)
        )


def find_spells(network: Network, paths: Paths) -> NDArray[np.int64]:
    """The spell of each period."""
    links = np.bincount(paths.period, np.diff(network.indptr), paths.n_periods) / 2
    least = max(FEWEST_LINKS, links.sum() / MOST_SPELLS)
    return compact(((links.cumsum() - links / 2) // least).astype(np.int64)).astype(np.int64)


def fitted_dispersion(
    network: Network, labels: Labels, prior: NDArray[np.void], similar: bool = False
) -> tuple[float, float, float]:
    """The dispersion given the labels, and the shares of weight and exposure that lie inside.

    The noise of `similar` weights, such as correlations, is measured by its spectrum too.
    """
    if not len(network.weights):
        return 1.0, 0.0, 0.0
    labels = compact(labels)
    pairs = block_pairs(network, labels, prior)
    inside = pairs.diagonal() if pairs.ndim == 2 else pairs[:-1]
    rates = pairs["links"] / np.maximum(pairs["exposure"], 1e-9)
    width = bulk_width(network, labels, rates) if similar else 1.0
    return (
        network_dispersion(network, labels, rates) * width**2,
        np.clip(2 * inside["links"].sum() / network.strength.sum(), 0, 1),
        np.clip(2 * inside["exposure"].sum() / max(network.pairs, 1e-300), 0, 1),
    )


def node_dispersion(network: Network, labels: Labels) -> float:
    """How much more than a binomial count a node's weight inside its community scatters.

    A label rests on that sum. Its terms may err together, as one series' correlations do.
    """
    strength, own = network.strength, labels.repeat(np.diff(network.indptr))
    inside = row_sums(network.indptr, network.weights * (labels[network.neighbours] == own))
    share = (np.bincount(labels, inside) / (np.bincount(labels, strength) + 1e-300))[labels]
    binomial = strength @ (share * (1 - share)).clip(0)
    return float(
        np.square(inside - share * strength).sum() / (binomial + 1e-6 * strength.sum() + 1e-300)
    )


def measure(
    network: Network,
    paths: Paths,
    spell: NDArray[np.int64],
    labels: Labels,
    prior: NDArray[np.void],
    similar: bool,
    pause: Callable[[], None],
) -> Measures:
    """Fit each spell's own rates. Dispersions are shrunk towards each other, as contrasts are."""
    bounds, rows = np.searchsorted(spell, np.arange(spell[-1] + 2)), []
    for units, part in cut(network, paths, bounds):
        pause()
        rows.append(_measure_spell(part, labels[units], prior, similar))
    dispersion, inside, expected, weight, variance = np.transpose(rows)
    if weight.any():
        dispersion = np.maximum(dispersion, FLOOR * np.median(dispersion[weight > 0]))
        dispersion = np.exp(shrink(np.log(dispersion), variance))
    return Measures(dispersion, Contrast(inside, expected, weight / dispersion))


def _measure_spell(
    network: Network, labels: Labels, prior: NDArray[np.void], similar: bool
) -> tuple[float, ...]:
    """The dispersion, the two shares inside, the weight, and the log dispersion's variance."""
    weights = network.weights.astype(np.float64)
    of_pairs, *shares = fitted_dispersion(network, labels, prior, similar)
    if not len(weights):
        return of_pairs, *shares, 0.0, np.inf
    # A dispersion is about a mean square, which has the variance of a sum of fourth powers.
    variance = float(4 * (weights**4).sum() / (weights @ weights) ** 2)
    of_nodes = node_dispersion(network, labels)
    variance += 2 / len(labels) * (of_nodes > of_pairs)
    return max(of_pairs, of_nodes), *shares, weights.sum() / 2, variance


def switching_cost(labels: Labels, paths: Paths, spell: NDArray[np.int64]) -> Values:
    """The nats that it takes to describe each spell's labels, given those next to them in time."""
    after, room = np.flatnonzero(paths.follows), int(labels.max()) + 1
    source = paths.period[after] * np.int64(room) + labels[after - 1]
    _, flow, size = np.unique(
        source * room + labels[after], return_inverse=True, return_counts=True
    )
    nats = np.zeros(len(labels) + 1)
    nats[after] = np.log(np.bincount(source)[source] / size[flow])
    steps = paths.follows.astype(int) + np.append(paths.follows[1:], False)
    shared = (nats[:-1] + nats[1:]) / steps.clip(1)
    return np.bincount(spell[paths.period], shared, spell[-1] + 1).astype(np.float64)


def link_worth(measures: Measures, earned: Values) -> Values:
    """Each spell's log of the rate inside over that between, if only this share of its gain is
    real. Labels that were fitted to noise gain no more than they cost to describe."""
    contrast = measures.contrast
    excess = (contrast.inside - contrast.expected) * np.sqrt(earned)
    return log_ratios(contrast._replace(inside=contrast.expected + excess))


def undivided(
    labels: Labels, network: Network, paths: Paths, spell: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Whether one community has nearly all of each spell's links, as after a fit to noise."""
    table = sparse.csr_array(
        (network.strength, (spell[paths.period], labels)), (spell[-1] + 1, labels.max() + 1)
    )
    return table.max(axis=1).toarray().ravel() >= UNDIVIDED * table.sum(axis=1)


def lasting_union(blank: NDArray[np.bool_], contrast: Contrast) -> NDArray[np.bool_]:
    """The `blank` spells at either end of the series, if they are as many as the communities.

    Communities that blur and come back have met with noise. If they do not, they may have merged,
    and the more there are, the longer it takes to believe that.
    """
    least = max(round(1 / max(chance_inside(contrast), 1e-9)), 2)
    runs = np.minimum.accumulate(blank), np.minimum.accumulate(blank[::-1])[::-1]
    return np.logical_or(*(run & (run.sum() >= least) for run in runs))
