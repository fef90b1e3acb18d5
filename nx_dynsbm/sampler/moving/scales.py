"""From each spell's contrast and dispersion to the likelihood that the sampler sees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.held_out import Contrast
from ...models.network import Network
from ...models.observe import Values
from ..chain import Context
from .regroup import rescaled, with_penalties
from .units import Paths

ALIKE, NEGLIGIBLE = 1.4, 0.1
"""A fit stands for another if no spell's scale differs by more than this factor, give or take this
share of the median. Fitting again after smaller changes moves no label."""


class Scales(NamedTuple):
    """What each spell is worth."""

    weights: Values
    """What its log-likelihood is multiplied by."""
    inside: Values
    """Its rates inside, as a multiple of those of the spells that count in full."""
    between: Values
    """Its rate between, in the same multiple. The least is the shared one; 0 leaves that open."""
    negative_weights: Values
    negative_resolution: float = 1.0

    @classmethod
    def sharing_rates(cls, weights: Values) -> Scales:
        """Spells that differ only in their weights."""
        return cls(weights, np.ones(len(weights)), 0 * weights, 0 * weights)

    def stand_for(self, other: Scales) -> bool:
        """Whether a fit under these would do under the other."""
        return all(
            (np.maximum(*pair) <= ALIKE * np.minimum(*pair) + NEGLIGIBLE * np.median(pair[0])).all()
            for pair in (
                (self.weights, other.weights),
                (self.inside, other.inside),
                (self.negative_weights, other.negative_weights),
            )
        )


def with_own_rates(
    relative: Values, worth: Values, typical: float, contrast: Contrast, merged: NDArray[np.bool_]
) -> Scales:
    """Give the faint spells, whose `relative` worth is below 1, the rates that they show.

    Under the shared rates their many links between communities would argue for mergers. The spells
    in which the communities have `merged` say nothing about the rate between.
    """
    faint = relative < 1
    inside, between = rates_of(worth, contrast)
    inside = np.where(faint, inside / rates_of(typical, contrast)[0], 1)
    count = contrast.count * ~(faint | merged)
    shared = (count @ (1 - contrast.inside) + 1) / (count @ (1 - contrast.expected) + 1)
    between = np.maximum(faint * between / inside, shared)
    # The rates already say that such links are worth little, so the weight falls more slowly.
    return Scales(np.sqrt(relative), inside, between, 0 * worth)


def rates_of(worth: Values | float, contrast: Contrast) -> tuple[Values, Values]:
    """The rates inside and between whose ratio has this log, and whose mean is 1."""
    between = 1 / (1 + chance_inside(contrast) * np.expm1(worth))
    return between * np.exp(worth), between


def chance_inside(contrast: Contrast) -> float:
    """The share of all links that would lie inside communities by chance."""
    return float(np.average(contrast.expected, weights=contrast.count + 1e-9))


def scaled_context(
    shared: Context,
    foes: list[Network],
    paths: Paths,
    sides: NDArray[np.bool_] | None,
    spell: NDArray[np.int64],
    scales: Scales,
) -> Context:
    """A spell's own rate between differs from the shared one by a term like that of foes."""
    network = rescaled(shared.network, paths, scales.weights[spell], scales.inside[spell])
    prior, costs = shared.prior.copy(), scales.negative_weights[spell]
    parts = [(each, costs, costs * scales.negative_resolution) for each in foes]
    if np.ptp(scales.between):
        prior["known_between"] = least = scales.between.min()
        between = scales.between[spell]
        parts.append((network, np.log(between / least), between - least))
    return Context(with_penalties(network, paths, sides, parts), prior)
