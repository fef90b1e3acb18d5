"""Sample assortative communities that neither span components nor cut through a continuum."""

import numpy as np
from numpy.typing import NDArray

from .fitting import Request, fit, stage
from .layers import LayerStack
from .layers.components import find_components
from .layers.induced import layers_of
from .models.choices import Choices
from .posterior.levels.continuum import Continuum, excess_closure
from .posterior.levels.joining import join_draws, pinned_nodes
from .posterior.levels.rates import Network, read_network
from .posterior.runs import flatten
from .posterior.separation import separate
from .posterior.summary import largest_first
from .sampler.samples import Samples
from .sampler.start.pool import RUNS
from .sampler.workers import Workers

# Joined patches replace the model's own K communities only if they lose far less across borders.
_CLEANER = 0.5
# Layers with less than this share of the mean weight are mostly noise.
_COUNTED = 0.25


def fit_whole_communities(
    stack: LayerStack, request: Request, components: NDArray[np.int64]
) -> tuple[Samples, Choices]:
    """Return the draws at the level to report. With K given, communities may span components."""
    samples, choices = fit(stack, request)
    if request.k is not None:
        return _recut(stack, request, components, samples, choices) or (samples, choices)
    with stage("level"), Workers(None, len(stack.indices), False) as workers:
        samples = separate(samples, components, workers.map)
        if (found := _find_continuum(stack, request, samples, choices)) is None:
            return samples, choices
        network, continuum = found
        draws, runs = flatten(samples.labels), request.chains * min(RUNS, request.draws)
        patches = list(map(largest_first, draws[np.arange(1, runs + 1) * len(draws) // runs - 1]))
        groups = workers.map(continuum.join_patches, patches)
        if any(group.max() < patch.max() for group, patch in zip(groups, patches, strict=True)):
            samples = join_draws(samples, groups, network, pinned_nodes(request.fixed), workers.map)
        return samples, choices


def _recut(
    stack: LayerStack,
    request: Request,
    components: NDArray[np.int64],
    samples: Samples,
    choices: Choices,
) -> tuple[Samples, Choices] | None:
    """Build K communities from the patches of a second fit, if the first's cut a continuum.

    The model would sooner halve a large cloud of points than part two small ones.
    """
    k, direct = request.k or 1, samples.labels[0, -1]
    with stage("level"):
        found = _find_continuum(stack, request, samples, choices) if k > 1 else None
        if found is None or not found[1].may_be_cut_by(direct):
            return None
    samples, choices = fit(stack, request._replace(k=None))
    with stage("level"):
        samples = separate(samples, components)
        if (found := _find_continuum(stack, request, samples, choices)) is None:
            return None
        network, continuum = found
        groups = continuum.join_to(largest_first(samples.labels[0, -1]), k)
        loss, pinned = network.links.normalised_cut, pinned_nodes(request.fixed)
        apart = pinned is None or len(set(groups[pinned].tolist())) == len(pinned)
        if groups.max() + 1 < k or not apart or loss(groups) >= _CLEANER * loss(direct):
            return None
        return join_draws(samples, [groups], network, pinned), choices


def _find_continuum(
    stack: LayerStack, request: Request, samples: Samples, choices: Choices
) -> tuple[Network, Continuum] | None:
    """Measure the links, unless the block model accounts for the triangles in a draw."""
    sides = find_components(stack).sides if choices.two_modes else None
    # A layer of noise would hide the triangles of the others.
    counted = layers_of(stack, np.flatnonzero(choices.layer_weights > _COUNTED))
    if (closure := excess_closure(counted, samples.labels[0, -1], sides)) is None:
        return None
    network = read_network(stack, choices, poisson=True)
    pinned = pinned_nodes(request.fixed)
    return network, Continuum(network.links, closure, sides is not None, pinned)
