"""The stages of `dynamic_sbm_communities` on either side of the sampler."""

import numpy as np
from numpy.typing import NDArray

from .arguments import Call
from .fitting import Request, fit, stage
from .layers.components import find_components
from .models import Assortative, PoissonModel
from .posterior import summarise
from .posterior.separation import tie_components
from .posterior.strays import find_strays, no_strays
from .posterior.summary import largest_first
from .results import Communities
from .results.ids import inherit_ids
from .results.record import Record
from .settings import record_settings
from .whole import fit_whole_communities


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
        samples, choices = fit_whole_communities(rest, request, tied)
    else:
        samples, choices = fit(rest, request)

    with stage("summary"):
        summary = summarise(samples, call.estimate, k is not None)
        labels = largest_first(strays.place(summary.labels))
        ids, next_id = inherit_ids(labels, call.named, call.next_id)
        settings = record_settings(call, choices)
        record = Record(stack, samples, strays, call.request.fixed, labels, ids, next_id, settings)
        return Communities(record, record.posterior(summary))


def _narrowed(request: Request, nodes: NDArray[np.intp]) -> Request:
    """The same request for some of the nodes, which include all that are fixed."""
    if request.fixed is not None:
        request = request._replace(fixed=request.fixed[nodes])
    if isinstance(request.init, str):
        return request
    return request._replace(init=np.unique(request.init[nodes], return_inverse=True)[1])
