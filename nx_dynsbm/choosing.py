"""Make the choices that the user left open, by first fits and what they predict."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .layers import LayerStack
from .layers.components import find_components
from .models import PoissonModel, held_out
from .models.choices import Choices
from .models.dispersion import bulk_width, network_dispersion
from .models.held_out import FirstFit
from .models.network import Network
from .models.observe import Observed, Values
from .models.prior import PLANTED
from .models.tails import POWERS, STEADY, scatter_in_proportion, tails, variation
from .sampler.chain import Context, block_pairs
from .sampler.start.pilot import Pilot
from .sampler.workers import Workers

DENSE = 0.25
"""Where this share of all pairs is linked, the weights say more than the links do."""

WEAK, UNPLACED = 0.1, 2.0
"""Held-out nats a node. Under `WEAK` a fit shows next to nothing. Under `UNPLACED` it misplaces so
many nodes that it can neither judge the weights nor stand for a fit to them."""

SIGNIFICANT, EVIDENCE_ERROR = 8.0, 0.05
"""A fit to another view of the data must gain `SIGNIFICANT` nats over one community, and at least
`EVIDENCE_ERROR` for each node, since the error of that estimate grows with the nodes."""

LUCKIER, SHUFFLES = 1.5, 2
"""Random weights seldom gain much over `LUCKIER` times what the best of `SHUFFLES` does. The search
misses a shuffle's luck too often for one to do."""

SINGLE_LAYERS, LEAST_DEGREE = 32, 3
"""So many layers may be fitted alone. Below this mean degree, one shows next to nothing."""

REVISIONS = 3
"""Layer weights seldom change again after the second fit."""

TOLERANCE = 0.7
"""A layer counts in full if its links are worth this share of the typical link."""

WIDER = 1.05
"""Noise whose spectrum reaches this much further than that of independent pairs is correlated."""

ABSENT, LEFT = 0.1, 0.1
"""Strengths are taken by snapshot if nodes are away, beyond chance, for the share `ABSENT` of their
expected weight, and if communities then still hold the share `LEFT` of the weight beyond chance."""


@dataclass
class Trial:
    """A first fit under some choices."""

    choices: Choices
    network: Network
    """Not tempered."""
    pilot: Pilot
    fit: FirstFit
    observed: Observed

    @cached_property
    def signal(self) -> float:
        """The held-out nats that it gains for each node."""
        return held_out.signals(self.observed, self.fit, [self.choices])[0].per_node


class Chooser:
    """Chooses for one stack under a Poisson model. What is None is left to the data."""

    def __init__(
        self,
        stack: LayerStack,
        model: PoissonModel,
        context_of: Callable[[Network], Context],
        turnover: bool | None,
        layer_weights: Values | None,
        workers: Workers,
    ) -> None:
        self.model, self.context_of, self.workers = model, context_of, workers
        self.turnover, self.layer_weights = turnover, layer_weights
        two_modes = model.rates == PLANTED and len(stack.indices)
        sides = find_components(stack).sides if two_modes else None
        given = np.ones(len(stack)) if layer_weights is None else layer_weights
        units = held_out.layer_units(stack) if layer_weights is None else np.ones(len(stack))
        self.observed = Observed(stack, np.where(given > 0, units, np.inf), sides)
        self.edges = np.diff(stack.indptr[stack.layer_start])
        self.learns_layers = layer_weights is None and int(np.count_nonzero(self.edges)) > 1
        self.first = Choices(
            units,
            self._mean_one(given),
            0 * given,
            bool(turnover),
            sides is not None,
            model.weight_power or 1.0,
        )
        ties = self.observed.friends
        self.dense = len(ties.sums) > DENSE * ties.possible
        foes = len(self.observed.foes.sums) if self.observed.foes else 0
        filled = len(ties.sums) + min(foes, len(ties.sums))
        self.similar = filled > DENSE * ties.possible and are_similarities(self.observed)
        self.weak = WEAK + SIGNIFICANT / ties.n
        self.tails: list[tuple[float, float]] = []
        """Other caps and powers of the weights. Empty unless the power is still to be chosen."""
        if model.weight_power is None and len(ties.sums):
            self._shape_weights()

    def choose(self) -> tuple[Choices, Network, Pilot]:
        """The choices, the tempered network that they give, and the last first fit."""
        trial = None
        if self.turnover is None and held_out.absence(self.observed.friends) > ABSENT:
            trial = self._try(self.first._replace(turnover=True))
            inside, expected, count = held_out.layer_contrast(
                self.observed, self.observed.friends, trial.fit
            )
            if (inside - expected) @ count > LEFT * (1 - expected) @ count + np.sqrt(count.sum()):
                self.first = trial.choices
        trial = trial if trial and self.first.turnover else self._try(self.first)
        labels = trial.fit.labels
        if self.observed.foes and self._dispersion(trial.network, trial.choices, labels)[0] > WIDER:
            # The negative part of a correlation matrix shares the noise of the positive part, so
            # it would bear out any partition.
            self.observed.foes = None
        more_to_see = self.tails or self.learns_layers or self.observed.foes
        if more_to_see and trial.signal < max(self.weak, UNPLACED * bool(self.tails)):
            trial = self._look_again(trial)
        choices = self._revise(trial, with_power=True)
        for _ in range(REVISIONS):
            if self._alike(choices, trial):
                break
            trial = self._try(choices)
            choices = self._revise(trial, with_power=self.dense)

        same = choices.as_settings() == trial.choices.as_settings()
        network = trial.network if same else self.observed.network(choices)
        width, dispersion = self._dispersion(network, choices, trial.fit.labels)
        network, pilot = network.tempered(dispersion), trial.pilot
        if width > WIDER:
            pilot = Pilot(self.context_of(network), self.workers)
        elif choices.weight_power != trial.choices.weight_power:
            pilot.carry_over(self.context_of(network))
        return choices._replace(dispersion=dispersion), network, pilot

    def _shape_weights(self) -> None:
        """Set the first fit's shape, and list the others to try."""
        ties = self.observed.friends
        shapes = tails(ties.sums, self.dense)
        relative = len(shapes) > 1 and not self._are_counts()
        if relative:
            shapes = tails(ties.relative, self.dense, steady=0)
        elif len(shapes) > 1:
            # Counts under a low cap would sort nodes by how busy they are. So would damped ones,
            # if those nodes are crowded.
            shapes = [shapes[0], (shapes[0][0], 1.0)] if self._crowded else shapes[:-2]
        (cap, power), *self.tails = shapes
        self.first = self.first._replace(
            weight_cap=cap, weight_power=power, relative_weights=relative
        )

    def _are_counts(self) -> bool:
        ties = self.observed.friends
        return (
            ties.weights is None
            or variation(ties.weights) <= STEADY
            or self._crowded
            or not scatter_in_proportion(ties.sums, ties.relative)
        )

    @cached_property
    def _crowded(self) -> bool:
        """Whether busy nodes are nearly all linked, so that their weights go on from the links."""
        links = self.first._replace(weight_power=0.0)
        weighted = self.observed.friends.weights is not None
        return weighted and bool(held_out.crowding(self.observed, links) > self.weak)

    def _try(self, choices: Choices, observed: Observed | None = None) -> Trial:
        observed = observed or self.observed
        network = observed.network(choices)
        dispersion = self.model.dispersion or network_dispersion(network) * observed.repeats(
            choices
        )
        pilot = Pilot(self.context_of(network.tempered(dispersion)), self.workers)
        margin = -np.log(pilot.best.rivals.astype(np.float64) + 1e-300)
        fit = FirstFit(pilot.best.labels, margin, pilot.best.link_nats / dispersion, choices)
        return Trial(choices, network, pilot, fit, observed)

    def _look_again(self, trial: Trial) -> Trial:
        """Try the weights, single layers and the signs, which the first fit did not see alone."""
        first, ties, weak = self.first, self.observed.friends, bool(trial.signal < self.weak)
        views = [first._replace(weight_cap=cap, weight_power=power) for cap, power in self.tails]
        singles = SINGLE_LAYERS * (weak and self.learns_layers)
        for layer in np.argsort(-self.edges, kind="stable")[:singles]:
            if 2 * self.edges[layer] >= LEAST_DEGREE * ties.n:
                alone = 1.0 * (np.arange(len(self.edges)) == layer)
                views.append(first._replace(layer_weights=alone))
        bar = max(trial.signal, self.weak)
        better = [each for each in map(self._try, views) if each.signal > bar]
        # Either measure alone is too noisy to rank faint fits, and a heavy tail inflates the gain.
        better.sort(key=lambda each: -each.signal * each.pilot.gain)
        best = next(filter(self._stands_out, better), trial)
        if best is trial and weak and self.observed.foes is not None:
            best = self._try_signs(trial)
        tailed = first.weight_power and first.relative_weights and self.tails
        doubtful = best is trial and (weak or trial.pilot.gain < 0)
        if tailed and doubtful and not self._stands_out(trial):
            cap, power = self.tails[-2]  # Under the low cap, no tail can pass for communities.
            best = self._try(first._replace(weight_cap=cap, weight_power=power))
        if self._reshaped(best.choices):
            self.tails = []  # A fit of its own is a better test than `_choose_power` has.
        return best

    def _stands_out(self, trial: Trial) -> bool:
        """Whether a fit is more than luck. Chains of links that are heavy by chance pass for
        communities, but they do so too when the weights are shuffled."""
        least = max(SIGNIFICANT, EVIDENCE_ERROR * self.observed.friends.n)
        choices, gain = trial.choices, trial.pilot.gain - least
        if gain <= 0:
            return False
        if not (choices.weight_power and self.tails):
            return True
        shuffles = (self._try(choices, self.observed.shuffled(seed)) for seed in range(SHUFFLES))
        return all(gain > LUCKIER * each.pilot.gain for each in shuffles)

    def _reshaped(self, choices: Choices) -> bool:
        first = self.first
        return (choices.weight_cap, choices.weight_power) != (first.weight_cap, first.weight_power)

    def _try_signs(self, trial: Trial) -> Trial:
        first, ties = self.first, self.observed.friends
        assert self.observed.foes is not None
        values = self.observed.foes.damped(first)
        nats = round(float(values.sum() / (values @ values)), 3)
        signed = self._try(first._replace(negative_weights=nats * first.layer_weights))
        chance = np.square(np.bincount(signed.fit.labels) / ties.n).sum()
        # The log of this partition's expected likelihood ratio, had those links fallen at random.
        luck = (nats * values * chance + np.log1p(chance * np.expm1(-nats * values))).sum()
        gain = signed.pilot.gain - trial.pilot.gain
        return signed if gain > SIGNIFICANT + self.observed.overlap * luck else trial

    def _revise(self, trial: Trial, with_power: bool) -> Choices:
        choices, observed = trial.choices, self.observed
        if trial.pilot.best.count == 1:
            return choices
        if self.learns_layers:
            contrast = held_out.layer_contrast(observed, observed.friends, trial.fit)
            worth = held_out.log_ratios(contrast)
            worth = worth.clip(0) if self.model.rates == PLANTED else np.abs(worth)
            if worth @ contrast.count > 0:
                typical = np.average(worth, weights=worth * contrast.count)
                weights = self._mean_one((worth / (TOLERANCE * typical)).clip(0, 1).round(2))
                choices = choices._replace(layer_weights=weights)
        if observed.foes is not None:
            choices = self._weigh_foes(trial, choices)
        if self.tails and with_power:
            choices = self._choose_power(trial, choices)
        return choices

    def _choose_power(self, trial: Trial, choices: Choices) -> Choices:
        options = [choices._replace(weight_power=power) for power in POWERS]
        signals = held_out.signals(self.observed, trial.fit, options)
        # A damped power is no choice if it sorts the nodes by strength as much as by community.
        scores = {
            at: signals[at].score
            for at, option in enumerate(options)
            if not (at and self._crowded)
            or signals[at].per_node > 2 * held_out.crowding(self.observed, option)
        }
        best = max(scores, key=scores.__getitem__)
        return options[best] if signals[best].per_node or self._crowded else choices

    def _weigh_foes(self, trial: Trial, choices: Choices) -> Choices:
        foes = self.observed.foes
        assert foes is not None
        contrast = held_out.layer_contrast(self.observed, foes, trial.fit)
        worth, count = (-held_out.log_ratios(contrast)).clip(0), contrast.count + 1e-9
        mean, chance = (
            np.average(each, weights=count) for each in (worth + 1e-9, contrast.expected)
        )
        if self.layer_weights is not None:
            worth = mean * choices.layer_weights
        # The logarithmic mean of the rates inside and between, as in Newman (2016).
        resolution = -np.expm1(-mean) / (1 + chance * np.expm1(-mean)) / mean
        values = foes.damped(choices)
        nats = worth * values.sum() / (values @ values) / self.observed.overlap
        return choices._replace(
            negative_weights=nats.round(3), negative_resolution=round(resolution, 3)
        )

    def _alike(self, choices: Choices, trial: Trial) -> bool:
        """Whether the trial's fit can stand for one under these choices."""
        new, old = (
            each.layer_weights / each.layer_weights.max() for each in (choices, trial.choices)
        )
        same_signs = choices.negative_weights.any() == trial.choices.negative_weights.any()
        shift = np.abs(new - old) @ self.edges
        return bool(same_signs and shift <= 0.25 * new @ self.edges)

    def _dispersion(
        self, network: Network, choices: Choices, labels: NDArray[np.integer]
    ) -> tuple[float, float]:
        """How much wider the noise's spectrum is than independent pairs', and the dispersion."""
        if self.model.dispersion:
            return 1.0, self.model.dispersion
        pairs = block_pairs(network, labels, self.context_of(network).prior)
        rates = pairs["links"] / np.maximum(pairs["exposure"], 1e-9)
        width = bulk_width(network, labels, rates) if self.similar else 1.0
        found = network_dispersion(network, labels, rates) * width**2
        return width, float(np.float32(found * self.observed.repeats(choices)))

    def _mean_one(self, weights: Values) -> Values:
        """Scale to mean 1. Layers without edges get the mean of the others."""
        filled = self.edges > 0
        if not weights[filled].any() or not np.ptp(weights[filled]):
            return np.ones(len(weights))
        return np.where(filled, weights / weights[filled].mean(), 1).round(6)


def are_similarities(observed: Observed) -> bool:
    """Whether weights that fill the matrix have no long tail, as correlations have none."""
    return observed.stack.weights is not None and 0 < variation(observed.friends.sums) < 1
