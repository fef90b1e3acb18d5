"""Make the choices again with members that move, and find where their chains start.

A partition for all time misjudges the snapshots in which members have moved. So only the units,
the tails, the two modes and turnover are kept from it.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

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
from .sampler.moving.regroup import pooled, rescaled, with_penalties
from .sampler.moving.units import Layout, Paths, carried, lay_out, stay_numbers
from .sampler.start.search import Start
from .sampler.state import Labels
from .sampler.workers import Workers

if TYPE_CHECKING:
    from .fitting import Request

Seeds = list[np.random.SeedSequence]

ALIKE = 1.4
"""A fit stands for another if no snapshot's weight differs by more than this factor."""

SMALL_SERIES = 30_000
"""Above this size a chain has two starts, not four. They cost more than its sweeps do."""


class SharedFit(NamedTuple):
    """What the fit of one partition for all snapshots has found."""

    choices: Choices
    labels: Labels
    starts: Callable[[Seeds, Workers], list[Start]]
    """Gives a start for each seed, from the user's `init` if there is one."""


class Scales(NamedTuple):
    """What each spell is worth."""

    weights: Values
    """What its log-likelihood is multiplied by."""
    negative_weights: Values
    negative_resolution: float
    inside: Values
    """Its rates inside, as a multiple of those of the spells that count in full."""
    between: Values
    """Its rate between, in the same multiple. The least is the shared one; 0 leaves that open."""


def set_moving(
    stack: LayerStack,
    request: "Request",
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

    seeds = seeds[request.chains :]
    if context.network.size > SMALL_SERIES:
        seeds = seeds[: 2 * request.chains]
    automatic = isinstance(request.init, str) and request.init == "auto"
    if automatic and pilot.length != SHARED:
        return MovingMembers(context, paths), pilot.starts(context, None, seeds, workers), choices
    starts = [
        each._replace(labels=each.labels[paths.node]) for each in shared.starts(seeds, workers)
    ]
    if automatic or request.warmup:
        starts = pilot.starts(context, [each.labels for each in starts], seeds, workers)
    return MovingMembers(context, paths), starts, choices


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
            if ties is observed.friends or (ties is not None and len(ties.sums))
        )
        # Only the units of one period could be linked.
        sizes = np.diff(self.paths.period_start)
        share = float(sizes @ sizes / sizes.sum() ** 2)
        dense = len(observed.friends.sums) > DENSE * share * observed.friends.possible
        self.similar = dense and are_similarities(observed)
        self.overlap = 1 + min((observed.overlap - 1) / share, 1)
        self.spell = snapshots.find_spells(self.friends, self.paths)

    def choose(self, guess: Labels, workers: Workers) -> tuple[Choices, Context, PathPilot]:
        """The choices, the posterior that they give, and the last first fit."""
        ones, guesses = np.ones(self.spell[-1] + 1), [guess]
        negative = sum((ones / network_dispersion(foes) for foes in self.foes), 0 * ones)
        dispersion = self.model.dispersion or network_dispersion(self.friends)
        scales = Scales(ones / dispersion, negative, 1.0, ones, 0 * ones)
        for _ in range(REVISIONS):
            pilot = PathPilot(self._context(scales), self.paths, guesses, workers)
            old, guesses = scales, [guess, pilot.best.labels]
            (scales,) = workers.run(lambda at, m: self._revise(at, m.pause), guesses[1:])
            if _alike(old, scales):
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
        """A spell's own rate between differs from the shared one by a term like that of foes."""
        spell, prior = self.spell, self.prior.copy()
        network = rescaled(self.friends, self.paths, scales.weights[spell], scales.inside[spell])
        costs = scales.negative_weights[spell]
        parts = [(foes, costs, costs * scales.negative_resolution) for foes in self.foes]
        if np.ptp(scales.between):
            prior["known_between"] = shared = scales.between.min()
            between = scales.between[spell]
            parts.append((network, np.log(between / shared), between - shared))
        return Context(with_penalties(network, self.paths, self.sides, parts), prior)

    def _revise(self, fitted: Labels, pause: Callable[[], None]) -> Scales:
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
        own = self.learns and not given
        weights = scales.weights / (
            friends.dispersion if own else given or friends.pooled_dispersion
        )
        repeats = 1.0 if given else self.overlap * self._lasting(weights, fitted)
        scales = scales._replace(weights=weights / repeats)
        for each in foes:
            worth = (-snapshots.link_worth(each, earned)).clip(0)
            mean = np.average(worth, weights=each.contrast.count + 1e-9) + 1e-9
            nats = (
                worth / each.dispersion
                if self.learns
                else 0 * worth + mean / each.pooled_dispersion
            )
            inside, between = snapshots.rates_of(-mean, each.contrast)
            scales = scales._replace(
                negative_weights=nats / repeats,
                negative_resolution=float((between - inside) / mean),
            )
        return scales

    def _by_contrast(
        self, measures: snapshots.Measures, worth: Values, undivided: NDArray[np.bool_]
    ) -> Scales:
        """Give the faint spells their own rates, and little weight where those hardly differ."""
        contrast, matrix, ones = measures.contrast, self.prior["matrix"][0], np.ones(len(worth))
        scales = Scales(ones, 0 * ones, 1.0, ones, 0 * ones)
        worth = np.abs(worth) if matrix else worth.clip(0)
        if not (self.learns and worth @ contrast.count > 0):
            return scales
        typical = np.average(worth, weights=worth * contrast.count)
        union = snapshots.lasting_union(undivided & (measures.gain < SIGNIFICANT / 2), contrast)
        faint = (worth < TOLERANCE * typical) & ~union
        relative = np.where(faint, worth / (TOLERANCE * typical), 1)
        if matrix or not relative[faint].any():
            return scales._replace(weights=relative)
        inside, between = snapshots.rates_of(worth, contrast)
        inside = np.where(faint, inside / snapshots.rates_of(typical, contrast)[0], 1)
        count = contrast.count * ~(faint | union)
        shared = (count @ (1 - contrast.inside) + 1) / (count @ (1 - contrast.expected) + 1)
        between = np.maximum(faint * between / inside, shared)
        return scales._replace(weights=np.sqrt(relative), inside=inside, between=between)

    def _lasting(self, weights: Values, labels: Labels) -> float:
        """The further dispersion over whole stays, in which a lasting tie must not count anew."""
        if self.paths.n_periods == 1:
            return 1.0
        stays = stay_numbers(labels, self.paths)
        summed = pooled(rescaled(self.friends, self.paths, weights[self.spell]), stays)
        of_stay = labels[np.flatnonzero(np.diff(stays, prepend=-1))]
        return max(snapshots.fitted_dispersion(summed, of_stay, self.prior)[0], 1)


def _alike(old: Scales, new: Scales) -> bool:
    """Whether a fit under the old scales can stand for one under the new."""
    pairs = (old.weights, new.weights), (old.negative_weights, new.negative_weights)
    return all(
        (np.maximum(*pair) <= ALIKE * np.minimum(*pair) + 0.1 * np.median(pair[0])).all()
        for pair in (*pairs, (old.inside, new.inside))
    )


def _pair_values(ties: Ties, paths: Paths, choices: Choices) -> Values:
    """Damp the weights, and by the same power the number of periods in which a pair is linked."""
    values = ties.by_pair(choices, choices.layer_weights)
    if choices.weight_power == 1:
        return values
    pairs = pack(paths.node[ties.source], paths.node[ties.target])
    _, pair, periods = np.unique(pairs, return_inverse=True, return_counts=True)
    return values * periods[pair] ** (choices.weight_power - 1.0)
