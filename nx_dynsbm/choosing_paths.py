"""Make the choices again with members that move, and find where their chains start.

A partition for all time misjudges the snapshots in which members have moved. So only the units,
the tails, the two modes and turnover are kept from it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .choosing import DENSE, REVISIONS, SIGNIFICANT, TOLERANCE, are_similarities
from .layers import LayerStack
from .layers.components import find_components
from .layers.pairs import pack
from .models import PoissonModel
from .models.choices import Choices
from .models.dispersion import network_dispersion
from .models.observe import Observed, Ties, Values
from .sampler.chain import Context
from .sampler.moving import snapshots
from .sampler.moving.chain import MovingMembers
from .sampler.moving.exposure import expected_activity, strength_network, trials_network
from .sampler.moving.pool import SHARED, PathPilot
from .sampler.moving.regroup import pooled, rescaled
from .sampler.moving.scales import Scales, rates_of, scaled_context, with_own_rates
from .sampler.moving.units import Layout, Paths, carried, lay_out, stay_numbers
from .sampler.start.search import Start
from .sampler.state import Labels
from .sampler.workers import Workers
lazy from .fitting import Request

Seeds = list[np.random.SeedSequence]


class SharedFit(NamedTuple):
    """What the fit of one partition for all snapshots has found."""

    choices: Choices
    labels: Labels
    starts: Callable[[Seeds, Workers], list[Start]]
    """Gives a start for each seed, from the user's `init` if there is one."""


def set_moving(
    stack: LayerStack,
    request: Request,
    prior: NDArray[np.void],
    shared: SharedFit,
    seeds: Seeds,
    workers: Workers,
) -> tuple[MovingMembers, list[Start], Choices]:
    """The posterior over paths, as many starts for each chain, and the choices."""
    choices, layout = shared.choices, lay_out(stack, shared.choices.turnover)
    paths, model = layout.paths, request.model
    guess = shared.labels[paths.node]
    if isinstance(model, PoissonModel):
        chooser = PathChooser(stack, layout, model, prior, choices, request.layer_weights)
        choices, context, pilot = chooser.choose(guess, workers)
    else:
        context = Context(trials_network(layout), prior)
        pilot = PathPilot(context, paths, [guess], workers)

    starts = _find_starts(request, shared, pilot, context, seeds[request.chains :], workers)
    return MovingMembers(context, paths), starts, choices


def _find_starts(
    request: Request,
    shared: SharedFit,
    pilot: PathPilot,
    context: Context,
    seeds: Seeds,
    workers: Workers,
) -> list[Start]:
    """Start from windows of time, unless there is an `init` or one partition served better."""
    automatic, node = isinstance(request.init, str) and request.init == "auto", pilot.paths.node
    if automatic and pilot.length != SHARED:
        return pilot.starts(context, None, request.chains, seeds, workers)
    partitions = shared.starts(seeds, workers)
    if not (automatic or request.warmup):
        ones = np.ones(len(node), np.float32)
        return [Start(each.labels[node], 0, ones, ones, np.zeros(0)) for each in partitions]
    distinct = {id(each): each.labels[node] for each in partitions}
    return pilot.starts(context, list(distinct.values()), request.chains, seeds, workers)


class PathChooser:
    """Chooses what each snapshot is worth under a Poisson model."""

    def __init__(
        self,
        stack: LayerStack,
        layout: Layout,
        model: PoissonModel,
        prior: NDArray[np.void],
        shared: Choices,
        layer_weights: Values | None,
    ) -> None:
        self.layout, self.paths, self.model, self.prior = layout, layout.paths, model, prior
        self.learns = layer_weights is None
        given = np.ones(len(stack)) if self.learns else shared.layer_weights
        self.first = shared._replace(layer_weights=given)
        sides = find_components(stack).sides if shared.two_modes else None
        self.sides = None if sides is None else sides[self.paths.node]
        units = np.where(given > 0, shared.layer_units, np.inf)
        observed = Observed(layout.stack, units, self.sides)
        due = None if shared.turnover else expected_activity(stack, layout)
        self.friends, *self.foes = (
            strength_network(
                layout, observed, ties, _pair_values(ties, self.paths, self.first), due
            )
            for ties in (observed.friends, observed.foes)
            if ties is not None
        )
        # Only the units of one period could be linked.
        sizes = np.diff(self.paths.period_start)
        share = float(sizes @ sizes / sizes.sum() ** 2)
        dense = len(observed.friends.sums) > DENSE * share * observed.friends.possible
        self.similar = dense and are_similarities(observed)
        both = np.sqrt(len(observed.friends.sums) * len(observed.foes.sums)) if observed.foes else 0
        self.overlap = 1 + min(2 * float(both) / (share * observed.friends.possible), 1)
        """How many times the two signs count the same evidence. In a full matrix, a pair that is
        not positive is negative."""
        self.spell = snapshots.find_spells(self.friends, self.paths)

    def choose(self, guess: Labels, workers: Workers) -> tuple[Choices, Context, PathPilot]:
        """The choices, the posterior that they give, and the last first fit."""
        ones, guesses = np.ones(self.spell[-1] + 1), [guess]
        dispersion = self.model.dispersion or network_dispersion(self.friends)
        scales = Scales.sharing_rates(ones / dispersion)
        for foes in self.foes:
            scales = scales._replace(negative_weights=ones / network_dispersion(foes))
        for _ in range(REVISIONS):
            pilot = PathPilot(self._context(scales), self.paths, guesses, workers)
            old, guesses = scales, [guess, pilot.best.labels]
            (scales,) = workers.run(lambda at, m: self._revise(at, m.pause), [pilot.best.labels])
            if old.stand_for(scales):
                break
        spell = self.spell[self.layout.period_of]
        weights = self.first.layer_weights * scales.weights[spell]
        choices = self.first._replace(
            layer_weights=(weights / weights.mean()).round(6),
            dispersion=float(np.float32(1 / weights.mean())),
            negative_weights=(self.first.layer_weights * scales.negative_weights[spell]).round(6),
            negative_resolution=scales.negative_resolution,
        )
        return choices, self._context(scales), pilot

    def _context(self, scales: Scales) -> Context:
        shared = Context(self.friends, self.prior)
        return scaled_context(shared, self.foes, self.paths, self.sides, self.spell, scales)

    def _revise(self, fitted: Labels, pause: Callable[[], None]) -> Scales:
        """Measure each spell under the labels of a first fit."""
        paths, spell, given = self.paths, self.spell, self.model.dispersion
        # Where the fit saw no division, the members may still keep to their former communities.
        undivided = snapshots.undivided(fitted, self.friends, paths, spell)
        former = carried(np.where(undivided[spell[paths.period]], -1, fitted.astype(int)), paths)
        labels = np.where(former >= 0, former, fitted)
        friends, *foes = measures = [
            snapshots.measure(each, paths, spell, labels, self.prior, self.similar, pause)
            for each in (self.friends, *self.foes)
        ]
        gain = sum(each.gain for each in measures) + 1e-9
        earned = (1 - snapshots.switching_cost(labels, paths, spell) / gain).clip(0)

        scales = self._by_contrast(friends, snapshots.link_worth(friends, earned), undivided)
        own = friends.dispersion if self.learns else friends.pooled_dispersion
        weights = scales.weights / (given or own)
        repeats = 1.0 if given else self.overlap * self._lasting(weights, fitted)
        scales = scales._replace(weights=weights / repeats)
        for each in foes:
            nats, resolution = self._weigh_foes(each, -snapshots.link_worth(each, earned))
            scales = scales._replace(
                negative_weights=nats / repeats, negative_resolution=resolution
            )
        return scales

    def _by_contrast(
        self, measures: snapshots.Measures, worth: Values, undivided: NDArray[np.bool_]
    ) -> Scales:
        """Weigh the spells as the main call does layers, and give faint ones their own rates."""
        contrast, matrix = measures.contrast, self.prior["matrix"][0]
        worth = np.abs(worth) if matrix else worth.clip(0)
        if not (self.learns and worth @ contrast.count > 0):
            return Scales.sharing_rates(np.ones(len(worth)))
        typical = np.average(worth, weights=worth * contrast.count)
        merged = snapshots.lasting_union(undivided & (measures.gain < SIGNIFICANT / 2), contrast)
        relative = np.where(merged, 1, np.minimum(worth / (TOLERANCE * typical), 1))
        if matrix or not relative[relative < 1].any():
            return Scales.sharing_rates(relative)
        return with_own_rates(relative, worth, typical, contrast, merged)

    def _weigh_foes(self, foes: snapshots.Measures, worth: Values) -> tuple[Values, float]:
        """The nats of a unit of negative weight in each spell, and the resolution."""
        mean = np.average(worth.clip(0), weights=foes.contrast.count + 1e-9) + 1e-9
        inside, between = rates_of(-mean, foes.contrast)
        alike = np.full(len(worth), mean / foes.pooled_dispersion)
        nats = worth.clip(0) / foes.dispersion if self.learns else alike
        return nats, float((between - inside) / mean)

    def _lasting(self, weights: Values, labels: Labels) -> float:
        """The further dispersion over whole stays, in which a lasting tie must not count anew."""
        if self.paths.n_periods == 1:
            return 1.0
        stays = stay_numbers(labels, self.paths)
        summed = pooled(rescaled(self.friends, self.paths, weights[self.spell]), stays)
        of_stay = labels[np.flatnonzero(np.diff(stays, prepend=-1))]
        return max(snapshots.fitted_dispersion(summed, of_stay, self.prior)[0], 1)


def _pair_values(ties: Ties, paths: Paths, choices: Choices) -> Values:
    """Damp the weights, and by the same power the number of periods in which a pair is linked.

    A power above 1 sharpens the weights alone.
    """
    values = ties.by_pair(choices, choices.layer_weights)
    if choices.weight_power >= 1:
        return values
    pairs = pack(paths.node[ties.source], paths.node[ties.target])
    _, pair, periods = np.unique(pairs, return_inverse=True, return_counts=True)
    return values * periods[pair] ** (choices.weight_power - 1.0)
