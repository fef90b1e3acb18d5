"""The stages of `dynamic_sbm_communities` on either side of the sampler."""

import numpy as np
from numpy.typing import NDArray

from .arguments import Call
from .fitting import Request, fit, stage
from .layers import LayerStack
from .layers.components import find_components
from .models import Assortative, PoissonModel
from .models.choices import Choices
from .posterior import summarise
from .posterior.levels.closure import Closure
from .posterior.levels.continuum import Continuum, excess_closure
from .posterior.levels.joining import join_draws, pinned_nodes
from .posterior.levels.rates import read_network
from .posterior.runs import flatten
from .posterior.separation import separate, tie_components
from .posterior.strays import find_strays, no_strays
from .posterior.summary import largest_first
from .results import Communities
from .results.ids import inherit_ids
from .results.record import Record
from .sampler.samples import Samples
from .sampler.start.pool import RUNS
from .settings import record_settings


def fit_communities(call: Call) -> Communities:
    """Set the strays aside, sample the rest, sum up the draws and name the communities."""
    stack, request = call.stack, call.request
    k, assortative = request.k, isinstance(request.model, Assortative)
    strays = no_strays(len(stack.nodes))
    if isinstance(request.model, PoissonModel):
        components = find_components(stack).labels
        # A full matrix of rates finds roles that recur in many small components.
        strays = find_strays(components, k, request.fixed, least=k or int(not assortative))
    sampled = strays.sampled
    request = _narrowed(request, sampled)
    rest = strays.rest_of(stack)
    if assortative and rest.nodes:
        tied = tie_components(components[sampled], request.fixed)
        samples, choices = _fit_whole_communities(rest, request, tied)
    else:
        samples, choices = fit(rest, request)

    with stage("summary"):
        summary = summarise(samples, call.estimate, k is not None)
        labels = largest_first(strays.place(summary.labels))
        ids, next_id = inherit_ids(labels, call.named, call.next_id)
        settings = record_settings(call, choices)
        record = Record(stack, samples, strays, call.request.fixed, labels, ids, next_id, settings)
        return Communities(record, record.posterior(summary))


def _fit_whole_communities(
    stack: LayerStack, request: Request, components: NDArray[np.int64]
) -> tuple[Samples, Choices]:
    """Sample communities that neither span components nor cut a continuum, as far as K allows."""
    samples, choices = fit(stack, request)
    if request.k is None:
        with stage("level"):
            samples = separate(samples, components)
            return _joined(stack, request, samples, choices) or samples, choices
    with stage("level"):
        suspect = request.k > 1 and _closure(stack, samples, choices) is not None
    if suspect:
        # K patches would be as large as each other, wherever the boundaries are.
        patches, free_choices = fit(stack, request._replace(k=None))
        with stage("level"):
            joined = _joined(stack, request, separate(patches, components), free_choices)
        if joined is not None:
            return joined, free_choices
    return samples, choices


def _closure(stack: LayerStack, samples: Samples, choices: Choices) -> Closure | None:
    sides = find_components(stack).sides if choices.two_modes else None
    return excess_closure(stack, samples.labels[0, -1], sides)


def _joined(
    stack: LayerStack, request: Request, samples: Samples, choices: Choices
) -> Samples | None:
    """Return the draws with patches joined, or None if there are none, or fewer than K."""
    fewest = samples.traces["n_communities"].min()
    if fewest < (request.k or 0) or (closure := _closure(stack, samples, choices)) is None:
        return None
    network = read_network(stack, choices.as_settings(), poisson=True)
    pinned = pinned_nodes(request.fixed)
    continuum = Continuum(network.links, closure, choices.two_modes, pinned)
    draws = flatten(samples.labels)
    runs = request.chains * min(RUNS, request.draws)
    patches = map(largest_first, draws[np.arange(1, runs + 1) * len(draws) // runs - 1])
    groups, changed = [], False
    for labels in patches:
        groups.append(continuum.join_patches(labels, request.k))
        changed |= groups[-1].max() < labels.max()
    return join_draws(samples, groups, network, pinned) if changed else None


def _narrowed(request: Request, nodes: NDArray[np.intp]) -> Request:
    """The same request for some of the nodes, which include all that are fixed."""
    if request.fixed is not None:
        request = request._replace(fixed=request.fixed[nodes])
    if isinstance(request.init, str):
        return request
    return request._replace(init=np.unique(request.init[nodes], return_inverse=True)[1])
