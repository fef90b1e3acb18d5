"""Synthetic draws and slow, obvious references for the tests of posteriors and results."""

from collections import Counter

import networkx as nx
import numpy as np

from nx_dynsbm import Communities, EvolvingCommunities, LayerStack, Posterior
from nx_dynsbm.posterior import summarise
from nx_dynsbm.posterior.strays import no_strays
from nx_dynsbm.results.record import Record
from nx_dynsbm.sampler.samples import Samples


def as_samples(labels, *, poisson=False, **given):
    labels = np.asarray(labels, np.int16)
    chains, draws, _ = labels.shape
    slots = int(labels.max(initial=0)) + 1
    counts = [[len(set(draw.tolist())) for draw in chain] for chain in labels]
    fields = {
        "inside": np.full((chains, draws, slots), 0.5, np.float32),
        "between": np.full((chains, draws, 1, 1), 0.1, np.float32),
        "shares": np.full((chains, draws, slots), 1 / slots, np.float32),
    }
    traces = {"n_communities": np.array(counts, float), **given.pop("traces", {})}
    return Samples(labels, traces=traces, poisson=poisson, **(fields | given))


def noisy_labels(truth, noise, *, chains=2, draws=30, spare=2, switching=0.2, seed=0):
    """Draws around `truth`, with stray slots and label switching."""
    rng = np.random.default_rng(seed)
    slots = max(truth) + 1 + spare
    labels = np.empty((chains, draws, len(truth)), np.int16)
    for chain in labels:
        names = rng.permutation(slots)
        for draw in chain:
            if rng.random() < switching:
                names = rng.permutation(slots)
            astray = rng.random(len(truth)) < noise
            draw[:] = names[np.where(astray, rng.integers(slots, size=len(truth)), truth)]
    return labels


def as_posterior(samples, graphs=None, estimate="auto", turnover=False):
    graphs = nx.empty_graph(samples.labels.shape[2]) if graphs is None else graphs
    stack = LayerStack.from_graphs(graphs)
    return Posterior(stack, samples, summarise(samples, estimate), turnover=turnover)


def as_evolving(*draws):
    """The result for these draws, each given as {time: {node: label}}."""
    stack = LayerStack.from_graphs({t: nx.path_graph(m) for t, m in draws[0].items()})
    labels = [[m[node] for m in draw.values() for node in sorted(m)] for draw in draws]
    shape = 1, 2 * len(draws)
    traces = {"stay_probability": np.ones(shape), "log_posterior": np.zeros(shape)}
    samples = as_samples([labels * 2], traces=traces)
    return EvolvingCommunities(stack, samples, summarise(samples))


def as_communities(samples, graphs=None):
    posterior = as_posterior(samples, graphs)
    stack, labels, ones = posterior.stack, posterior.summary.labels, [1.0] * len(posterior.stack)
    ids = sorted(set(labels.tolist()))
    settings = {"chosen": {"turnover": False, "layer_weights": ones, "layer_units": ones}}
    record = Record(stack, samples, no_strays(len(labels)), None, labels, ids, len(ids), settings)
    return Communities(record)


def greedy_match(draw, reference):
    overlaps = Counter(zip(draw.tolist(), reference.tolist(), strict=True))
    match = {}
    for slot, community in sorted(overlaps, key=lambda cell: (-overlaps[cell], cell)):
        if slot not in match and community not in match.values():
            match[slot] = community
    return match


def together(labels):
    return labels[..., :, None] == labels[..., None, :]
