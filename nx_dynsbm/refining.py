"""Fit again inside each community, for the levels that are finer than a fit."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._seed import seed_sequence
from .fitting import Request, fit
from .layers import LayerStack
from .layers.induced import induced_stacks
from .models import Assortative, PoissonModel, as_model
from .models.choices import Choices
from .models.prior import MAX_COMMUNITIES
from .posterior import summarise
from .posterior.alignment import relabel
from .posterior.levels.links import find_links
from .posterior.levels.promise import promise
from .posterior.runs import flatten
from .posterior.summary import largest_first

# One short chain, since a fit has a fixed cost that a small community does not repay.
_WARMUP, _DRAWS = 20, 100
# That fixed cost also bounds how many communities are fitted: a few, and more in a larger network.
_FITS, _EDGES_PER_FIT = 8, 1500
# Two triangles are the least that could be two communities.
_FEWEST_NODES = 6
# Faint parts barely stand out of the spectrum's bulk, and the estimate is from below.
_PROMISING = 0.97


class _Parts(NamedTuple):
    community: int
    members: NDArray[np.intp]
    draws: NDArray[np.int16]
    """``(draws, members)``. The largest part is 0."""


class Refinement(NamedTuple):
    """The parts of each community."""

    labels: NDArray[np.int32]
    """The finest partition."""
    widths: NDArray[np.int64]
    """How many slots the draws inside each community use."""
    parts: list[_Parts]

    def divide(self, draws: NDArray[np.int16]) -> NDArray[np.int16]:
        """Divide draws whose labels are the communities' own.

        A node that a draw moves to another community joins that one's largest part, so the doubt
        at the coarser level carries over.
        """
        first = (self.widths.cumsum() - self.widths).astype(np.int16)
        coarse = flatten(draws)
        fine = first[coarse]
        for community, members, inside in self.parts:
            rows = np.arange(len(coarse)) * len(inside) // len(coarse)
            fine[:, members] += inside[rows] * (coarse[:, members] == community)
        return fine.reshape(draws.shape)


def refine(
    stack: LayerStack,
    labels: NDArray[np.int32],
    fixed: NDArray[np.int64] | None,
    settings: dict[str, Any],
) -> Refinement:
    """Divide the communities of `labels`, which a fit with these `settings` found."""
    request = _request(settings)
    chosen = _worth_fitting(stack, labels, request, Choices.from_settings(settings["chosen"]))
    place = np.full(int(labels.max()) + 1, -1)
    place[chosen] = np.arange(len(chosen))
    seeds = seed_sequence(settings["seed"]).generate_state(len(chosen)).tolist()
    widths, parts, part_of_node = np.ones(len(place), np.int64), [], np.zeros_like(labels)
    inner = induced_stacks(stack, place[labels])
    for community, seed, (members, among) in zip(chosen.tolist(), seeds, inner, strict=False):
        known = None
        if fixed is not None and fixed[members].max() >= 0:
            known = np.unique(np.append(fixed[members], -1), return_inverse=True)[1][:-1] - 1
        samples, _ = fit(among, request._replace(seed=seed, fixed=known))
        summary = summarise(samples)
        draws = flatten(relabel(samples.labels, summary.alignment))
        if summary.labels.any() and widths.sum() + draws.max() <= MAX_COMMUNITIES:
            widths[community] = max(int(draws.max()), int(summary.labels.max())) + 1
            part_of_node[members] = summary.labels
            parts.append(_Parts(community, members, draws.astype(np.int16)))
    return Refinement(
        largest_first((widths.cumsum() - widths)[labels] + part_of_node), widths, parts
    )


def _request(settings: dict[str, Any]) -> Request:
    """Ask as the user did, but for any number of communities, and more briefly."""
    model = replace(as_model(settings["model"]), **settings["model_fields"])
    chosen = settings["chosen"]
    # A layer that says nothing about the communities may still divide them.
    learned = settings["layer_weights"] == "auto" and isinstance(model, PoissonModel)
    return Request(
        model,
        turnover=chosen["turnover"],
        layer_weights=None if learned else np.array(chosen["layer_weights"], np.float64),
        chains=1,
        warmup=_WARMUP,
        draws=_DRAWS,
        brief=True,
    )


def _worth_fitting(
    stack: LayerStack, labels: NDArray[np.int32], request: Request, choices: Choices
) -> NDArray[np.intp]:
    """Return the largest of the communities that may have parts."""
    fits = _FITS + len(stack.indices) // _EDGES_PER_FIT
    # Dividing a few of very many like communities would hardly make a level.
    hopeful = np.bincount(labels) >= max(_FEWEST_NODES, len(labels) / (2 * fits))
    if isinstance(request.model, Assortative):
        views, weights = [choices], choices.layer_weights
        if request.layer_weights is None and np.ptp(weights):
            views.append(choices._replace(layer_weights=weights.max() - weights))
        promises = [promise(find_links(stack, view), labels) for view in views]
        hopeful &= np.max(promises, axis=0) > _PROMISING
    return np.flatnonzero(hopeful)[:fits]
