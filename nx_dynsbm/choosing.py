"""Make the choices that the user left open, by first fits and what they predict."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .layers import LayerStack
from .layers.components import find_components
from .models import PoissonModel, held_out
from .models.choices import Choices
from .models.dispersion import evenly, network_dispersion
from .models.held_out import POWERS, FirstFit
from .models.network import Network
from .models.observe import Observed, Values
from .models.prior import PLANTED, relax
from .sampler.chain import Chain, Context
from .sampler.start.pool import Pilot
from .sampler.workers import Monitor, Workers

OUTLIER = 3.0
"""Weights are capped at this multiple of their 99th percentile, so that no one pair decides."""

VARIATION = 0.75
"""The first fit damps weights to this coefficient of variation, at which both the links and their
weights can show."""

REVISIONS = 3
"""Choices seldom change again after the second fit."""

SINGLE_LAYERS = 8
"""If their sum shows nothing, up to this many layers are fitted one at a time."""

TOLERANCE = 0.7
"""A layer counts in full if its links are worth this share of the typical link."""

COHORTS = 1.25
"""Strengths are taken by snapshot if that raises the weight expected inside by this factor."""


class Trial(NamedTuple):
    """A first fit under some choices."""

    choices: Choices
    network: Network
    """Not tempered."""
    pilot: Pilot
    fit: FirstFit


class Chooser:
    """Chooses for one stack under a Poisson model. What is None is left to the data."""

    def __init__(
        self,
        stack: LayerStack,
        model: PoissonModel,
        prior: NDArray[np.void],
        fixed: NDArray[np.int64] | None,
        turnover: bool | None,
        layer_weights: Values | None,
        workers: Workers,
    ) -> None:
        self.model, self.prior, self.fixed, self.workers = model, prior, fixed, workers
        self.turnover, self.layer_weights = turnover, layer_weights
        sides = (
            find_components(stack).sides if model.rates == PLANTED and len(stack.indices) else None
        )
        given = np.ones(len(stack)) if layer_weights is None else layer_weights
        units = held_out.layer_units(stack) if layer_weights is None else np.ones(len(stack))
        self.observed = Observed(stack, np.where(given > 0, units, np.inf), sides)
        self.filled = np.diff(stack.indptr[stack.layer_start]) > 0
        self.learns_layers = layer_weights is None and self.filled.sum() > 1
        given = self._mean_one(given)
        negative = given * (self.observed.foes is not None)
        self.first = Choices(units, given, negative, bool(turnover), sides is not None)
        self.first = self.first._replace(weight_power=model.weight_power or 1.0)
        sums = self.observed.friends.sums
        self.learns_power = model.weight_power is None and len(sums) > 0 and np.ptp(sums) > 0
        if self.learns_power:
            sample = np.sort(sums[evenly(len(sums))])
            cap = OUTLIER * max(sample[max(min(int(0.99 * len(sample)), len(sample) - 2), 0)], 1)
            damped = (np.minimum(sample, cap) ** power for power in POWERS)
            power = next(
                p for p, w in zip(POWERS, damped, strict=True) if w.std() <= VARIATION * w.mean()
            )
            self.first = self.first._replace(weight_power=power, weight_cap=float(cap))

    def choose(self) -> tuple[Choices, Network, Pilot]:
        """The choices, the tempered network that they give, and the last first fit."""
        trial = self._try(self.first)
        if not self._signal(trial, trial.choices):
            others = [self._try(choices) for choices in self._alternatives()]
            trial = max([trial, *others], key=lambda each: self._signal(each, each.choices))
        choices = trial.choices
        for _ in range(REVISIONS):
            choices = self._revise(trial)
            if self._alike(choices, trial.choices):
                break
            trial = self._try(choices)
        if self.turnover is None and self._has_cohorts(trial):
            by_snapshot = self._try(choices._replace(turnover=True))
            if by_snapshot.pilot.best.count > 1:
                trial, choices = by_snapshot, by_snapshot.choices
        same = all(map(np.array_equal, choices, trial.choices))
        network = trial.network if same else self.observed.network(choices)
        dispersion = self.model.dispersion or self._dispersion(network, trial.fit.labels)
        return choices._replace(dispersion=dispersion), network.tempered(dispersion), trial.pilot

    def _try(self, choices: Choices) -> Trial:
        network = self.observed.network(choices)
        dispersion = self.model.dispersion or network_dispersion(network)
        pilot = Pilot(Context(network.tempered(dispersion), self.prior, self.fixed), self.workers)
        best = pilot.best
        margin = -np.log(best.rivals.astype(np.float64) + 1e-300)
        return Trial(
            choices, network, pilot, FirstFit(best.labels, margin, best.link_nats / dispersion)
        )

    def _signal(self, trial: Trial, choices: Choices) -> float:
        return held_out.signal(self.observed, choices, trial.choices, trial.fit)

    def _alternatives(self) -> list[Choices]:
        """Other ways to look at data whose noise may have drowned the communities."""
        found = []
        if self.learns_power and self.first.weight_power:
            found.append(self.first._replace(weight_power=0.0))
        if self.learns_layers and self.filled.sum() <= SINGLE_LAYERS:
            for alone in np.eye(len(self.filled))[self.filled]:
                negative = self.first.negative_weights * alone
                found.append(self.first._replace(layer_weights=alone, negative_weights=negative))
        return found

    def _revise(self, trial: Trial) -> Choices:
        choices, observed = trial.choices, self.observed
        if self.learns_layers:
            contrast = held_out.layer_contrast(observed, observed.friends, choices, trial.fit)
            worth = held_out.log_ratios(contrast)
            worth = np.abs(worth) if self.prior["matrix"][0] else worth.clip(0)
            if worth.max() > 0:
                typical = np.average(worth, weights=worth * contrast.count + 1e-9)
                worth = (worth / (TOLERANCE * typical)).clip(0, 1)
            choices = choices._replace(
                layer_weights=self._mean_one(worth if worth.any() else worth + 1)
            )
        if observed.foes is not None and len(observed.foes.sums):
            contrast = held_out.layer_contrast(observed, observed.foes, choices, trial.fit)
            worth = (-held_out.log_ratios(contrast)).clip(0)
            values = observed.foes.damped(choices)
            chance = np.average(contrast.expected, weights=contrast.count + 1e-9)
            mean = np.average(worth, weights=contrast.count + 1e-9) + 1e-9
            resolution = -np.expm1(-mean) / (1 + chance * np.expm1(-mean)) / mean
            nats = worth * values.sum() / (values @ values)
            choices = choices._replace(
                negative_weights=nats.round(3), negative_resolution=round(float(resolution), 3)
            )
        if self.learns_power:
            options = [choices._replace(weight_power=power) for power in POWERS]
            signals = [self._signal(trial, each) for each in options]
            if max(signals) > 0:
                choices = options[int(np.argmax(signals))]
        return choices

    def _alike(self, new: Choices, old: Choices) -> bool:
        """Whether a fit under the old choices can stand for one under the new."""
        relative = [each.layer_weights / each.layer_weights.max() for each in (new, old)]
        return (
            bool(
                np.abs(relative[0] - relative[1])[self.filled].mean() < 0.1
                and np.array_equal(new.negative_weights > 0, old.negative_weights > 0)
                and abs(new.weight_power - old.weight_power) <= 0.5
            )
            if self.filled.any()
            else True
        )

    def _has_cohorts(self, trial: Trial) -> bool:
        """Whether being active together explains much of the first fit's communities."""
        if self.filled.sum() < 2 or trial.pilot.best.count < 2:
            return False
        observed = self.observed
        contrast = held_out.layer_contrast(observed, observed.friends, trial.choices, trial.fit)
        if not contrast.count.any():
            return False
        by_snapshot = np.average(contrast.expected, weights=contrast.count)
        shares = np.bincount(trial.fit.labels, trial.network.strength)
        return bool(by_snapshot > COHORTS * shares @ shares / shares.sum() ** 2)

    def _dispersion(self, network: Network, labels: NDArray[np.integer]) -> float:
        context = Context(network, relax(self.prior, len(labels)))
        state = Chain(context, labels, np.random.default_rng(0), Monitor().pause).state
        pairs = state.blocks if self.prior["matrix"][0] else state.blocks[:, 0]
        rates = pairs["links"] / np.maximum(pairs["exposure"], 1e-9)
        if rates.ndim == 1:
            rates = np.append(
                rates, state.summary["links"] / np.maximum(state.summary["exposure"], 1e-9)
            )
        return network_dispersion(network, labels, rates)

    def _mean_one(self, weights: Values) -> Values:
        return (weights / weights.mean()).round(6) if np.ptp(weights) else np.ones(len(weights))
