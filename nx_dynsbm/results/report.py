"""A fit in words, for a methods section."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..posterior import Diagnostics, Posterior
from .display import count, first_few
from .events import Event
from .record import Record

_SURE = 0.9
_MODELS = {
    "assortative": "a degree-corrected Poisson stochastic block model with a rate inside each "
    "community and one rate between them",
    "degree_corrected": "a degree-corrected Poisson stochastic block model with a rate for each "
    "pair of communities",
    "bernoulli": "a Bernoulli stochastic block model with a link probability for each pair of "
    "communities",
    "diagonally_dominant": "a Bernoulli stochastic block model in which each community is denser "
    "inside than towards any other",
}
_ESTIMATES = {
    "dahl": "is the draw nearest to the co-assignment matrix",
    "vi": "minimises the expected variation of information",
}
_STARTS = {"auto": "a search", "random": "random labels"}
_EVENTS = {"birth": "birth", "death": "death", "merge": "merger", "split": "split"}


def describe_communities(record: Record, posterior: Posterior) -> str:
    """Describe a fit in which each node has one community."""
    labels, confidence = posterior.summary.labels, posterior.summary.confidence
    sizes, counts = np.bincount(labels).tolist(), posterior.n_communities
    found = [f"It has {count(len(sizes), 'community', 'communities')}"]
    found[0] += f" (sizes: {first_few(f'{size:,}' for size in sizes)})." if sizes else "."
    if record.level is not None:
        fitted = count(len(record.ids), "community", "communities")
        found.append(f"This is another level of the hierarchy than the fit's {fitted}.")
    if left_out := len(labels) - len(record.strays.sampled):
        nodes = count(left_out, "node was", "nodes were")
        found.append(f"{nodes} alone or in small components, and left out of the fit.")
    if record.fixed is not None:
        known = count(int((record.fixed >= 0).sum()), "node", "nodes")
        found.append(f"The communities of {known} were given.")
    if record.settings["K"] is None and sizes:
        likeliest = max(counts, key=counts.__getitem__)
        found.append(
            f"The likeliest number of sampled communities is {likeliest:,}, with posterior "
            f"probability {counts[likeliest]:.2f}."
        )
    members = "Each node belongs to the same community in every snapshot."
    if record.settings["model"] == "assortative":
        members += " Any communities that only divided a continuum of neighbourhoods were joined."
    found += _certainty(confidence[record.strays.sampled], "sampled nodes", posterior.diagnostics)
    return _report(record.stack, record.settings, members, found)


def describe_evolving(result: Any, stack: LayerStack, confidence: NDArray) -> str:
    """Describe a fit in which members move."""
    counts, ids = list(map(len, result)), {c for snapshot in result for c in snapshot.ids}
    switches = [switch.probability for switch in result.switches()]
    found = [
        f"It has {count(len(ids), 'community', 'communities')} over all time, and "
        f"{_span(counts, ',')} in a snapshot.",
        f"A node keeps its community for one step with probability {result.stay_probability:.3f}.",
        f"It lists {count(len(switches), 'change', 'changes')} of community, "
        f"{sum(p > _SURE for p in switches):,} with a probability above {_SURE}.",
        _describe_events(result.events()),
        *_certainty(confidence, "nodes' appearances", result.diagnostics),
    ]
    members = "Each node's community follows a Markov chain over the snapshots."
    return _report(stack, result.settings, members, found)


def _describe_events(events: list[Event]) -> str:
    kinds = Counter(event.kind for event in events if event.probability > 0.5)
    listed = [count(kinds[kind], noun, f"{noun}s") for kind, noun in _EVENTS.items()]
    return f"Events with a probability above 0.5 are {', '.join(listed[:-1])} and {listed[-1]}."


def _report(stack: LayerStack, settings: dict[str, Any], members: str, found: list[str]) -> str:
    k, fields = settings["K"], settings["model_fields"].items()
    fixed = "".join(f", {name}={value:g}" for name, value in fields if value is not None)
    start = _STARTS.get(settings.get("init", ""), "a given partition")
    estimate = _ESTIMATES.get(settings["estimate"], "gives each node its most probable community")
    method = [
        f"Communities were inferred with nx-dynsbm {settings['version']} from {_data(stack)}.",
        f'The model was {_MODELS[settings["model"]]} ("{settings["model"]}"{fixed}).',
        members,
        f"The number of communities was {'inferred' if k is None else f'set to {k:,}'}.",
        *_observation(stack, settings),
        f"The posterior was sampled by MCMC, with {count(settings['chains'], 'chain', 'chains')} "
        f"of {count(settings['draws'], 'draw', 'draws')} after "
        f"{count(settings['warmup'], 'sweep', 'sweeps')} of warm-up, started from {start}, and "
        f"seed {settings['seed']}.",
    ]
    return f"{' '.join(method)}\n\nThe reported partition {estimate}. {' '.join(found)}"


def _data(stack: LayerStack) -> str:
    kind = "directed" if stack.directed else "undirected"
    kind += " signed" if stack.signed else " weighted" * (stack.weights is not None)
    return (
        f"{count(len(stack), 'snapshot', 'snapshots')} with "
        f"{count(len(stack.nodes), 'node', 'nodes')} and "
        f"{count(len(stack.indices), f'{kind} edge', f'{kind} edges')} in all"
    )


def _observation(stack: LayerStack, settings: dict[str, Any]) -> Iterable[str]:
    chosen = settings["chosen"]
    if len(stack) > 1:
        how = "as the data chose" if settings["turnover"] == "auto" else "as specified"
        meaning = "absent" if chosen["turnover"] else "present without links"
        yield f"A node that a snapshot does not list counted as {meaning}, {how}."
        weights = chosen["layer_weights"]
        if np.allclose(weights, 1, atol=0.005):
            yield "The snapshots counted equally."
        else:
            how = "learned" if settings["layer_weights"] == "auto" else "given"
            yield f"The snapshots had {how} weights of {_span(weights, '.2f')}."
    if chosen["two_modes"]:
        yield "The network was treated as bipartite."
    if "dispersion" in settings["model_fields"]:
        cap, power = chosen.get("weight_cap"), chosen["weight_power"]
        if chosen.get("relative_weights"):
            yield "Weights counted relative to the typical ones at their two nodes."
        if cap or power != 1:
            capped = f"capped at {cap:.3g} times the median and " if cap else ""
            yield f"A pair's summed weight was {capped}raised to the power {power:.2g}."
        yield f"The log-likelihood was divided by a dispersion of {chosen['dispersion']:.3g}."


def _certainty(confidence: NDArray, units: str, diagnostics: Diagnostics) -> Iterable[str]:
    if len(confidence):
        yield (
            f"Over the {units}, the mean posterior probability of the reported community is "
            f"{confidence.mean():.2f}, and {(confidence > _SURE).mean():.0%} are above {_SURE}."
        )
        verdict = "passed" if diagnostics.converged else "did not pass"
        yield f"The chains {verdict} the convergence check (agreement {diagnostics.agreement:.2f})."


def _span(values: Any, style: str) -> str:
    low, high = (format(end(values), style) for end in (min, max))
    return low if low == high else f"{low} to {high}"
