"""One criterion for the choices: how well a first fit predicts links that it has not seen.

Refitting without each link is not needed. A link moved the fit only through its two ends, so it
counts as held out if both would have kept their labels without it. Links that decided a label are
left out, and a partition that was fitted to noise then predicts nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from ..layers import LayerStack
from .choices import Choices
from .dispersion import FLOOR, SAMPLE, dispersion, evenly
from .observe import Observed, Ties, Values

NATS_TO_PLACE = 12.0
"""The mean evidence for a node from which hardly any is misplaced. It is this high because evidence
is uneven among nodes, and the more so under heavy weights."""


class FirstFit(NamedTuple):
    """A partition, and what its nodes' labels rest on."""

    labels: NDArray[np.integer]
    margin: Values
    """The log-odds of each node's label."""
    link_nats: Values
    """What a unit of positive weight inside it added to those."""
    choices: Choices


class Contrast(NamedTuple):
    """Of the held-out weight in each layer."""

    inside: Values
    """The share that lies inside communities."""
    expected: Values
    """The share that the layer's own strengths predict."""
    count: Values  # type: ignore[assignment]
    """The number of equal, independent links that it is worth."""


class Signal(NamedTuple):
    """The log-likelihood that a partition gains over one community."""

    per_weight: float
    per_node: float
    """Tempered by the dispersion."""

    @property
    def score(self) -> tuple[float, float]:
        """First enough evidence to place the nodes, and then the gain on a unit of new weight.

        Heavy links may be the best guide, but the fewer carry the evidence, the less there is.
        """
        return min(self.per_node, NATS_TO_PLACE), self.per_weight


def shrink(values: Values, variances: Values) -> Values:
    """Move noisy estimates towards their mean, by as much as their spread is sampling error.

    The true spread is DerSimonian and Laird's (1986) estimate.
    """
    precision = 1 / variances
    total = precision.sum()
    if np.count_nonzero(precision) < 2:
        return np.full(len(values), precision @ values / (total or 1))
    scatter = precision @ (values - precision @ values / total) ** 2
    # Chance alone scatters them by their number, give or take the root of twice that.
    chance = np.count_nonzero(precision) - 1
    excess = scatter - chance - 3 * np.sqrt(2 * chance)
    spread = max(excess, 0) / (total - precision @ precision / total)
    mean = np.average(values, weights=1 / (variances + spread))
    return mean + (values - mean) * spread / (spread + variances)


def layer_units(stack: LayerStack) -> Values:
    """The typical size of a weight in each layer, relative to the others'."""
    layer, _, _, weights = stack.edges()
    if weights is None or not len(weights) or len(stack) == 1:
        return np.ones(len(stack))
    logs, counts = np.log(np.abs(weights)), np.bincount(layer, minlength=len(stack))
    means = np.bincount(layer, logs, len(stack)) / np.maximum(counts, 1)
    # Layers of one edge cannot show their own scatter, so some is always assumed.
    scatter = (np.square(logs - means[layer]).sum() + 1) / (
        len(logs) - np.count_nonzero(counts) + 1
    )
    if np.median(counts[counts > 0]) < 2:
        return np.ones(len(stack))
    with np.errstate(divide="ignore"):
        means = shrink(means, scatter / counts)
    return np.exp((means - means[counts > 0].min()).round(3))


def absence(ties: Ties) -> float:
    """The share of nodes' expected links that falls in snapshots without any, less chance."""
    volume = np.bincount(ties.layer, minlength=ties.layers) / max(len(ties.layer), 1)
    if np.count_nonzero(volume) < 2:
        return 0.0
    stride = 1 + ties.n * ties.layers // (10 * SAMPLE)
    degrees = np.zeros((-(-ties.n // stride), ties.layers))
    for end in ties.ends:
        edges = np.flatnonzero(end % stride == 0)
        cells = end[edges] // stride * ties.layers + ties.layer[edges]
        degrees += np.bincount(cells, minlength=degrees.size).reshape(degrees.shape)
    expected = np.outer(degrees.sum(axis=1), volume)
    return float((expected * ((degrees == 0) - np.exp(-expected))).sum() / max(degrees.sum(), 1))


def layer_contrast(observed: Observed, ties: Ties, fit: FirstFit) -> Contrast:
    """Hold out a sample of each layer's edges."""
    counts = np.bincount(ties.layer, minlength=ties.layers)
    taken = np.minimum(counts, max(2 * SAMPLE // max(int(np.count_nonzero(counts)), 1), 200))
    layer = np.arange(ties.layers).repeat(taken)
    rank = np.arange(len(layer)) - (taken.cumsum() - taken)[layer]
    edges = (counts.cumsum() - counts)[layer] + rank * counts[layer] // taken[layer]
    kept, source, target = _held_out(observed, ties, fit, ties.find(edges))
    layer, a, b = layer[kept], fit.labels[source[kept]], fit.labels[target[kept]]

    count = np.bincount(layer, minlength=ties.layers).astype(np.float64)
    inside = np.bincount(layer, a == b, ties.layers)
    shape, ones = (ties.layers, int(fit.labels.max()) + 1), np.ones(len(layer))
    sent, received = (sparse.csr_array((ones, (layer, end)), shape) for end in (a, b))
    if not observed.oriented:
        sent = received = (sent + received) / 2
    # Chance joins the ends of two different edges, so each edge's match with itself is taken out.
    itself = inside if observed.oriented else (count + inside) / 2
    matches = sent.multiply(received).sum(axis=1) - itself
    pairings = np.maximum(count * (count - 1), 1)
    return Contrast(inside / np.maximum(count, 1), matches / pairings, count * (count > 1))


def log_ratios(contrast: Contrast) -> Values:
    """Each layer's log of the rate inside over the rate between, which is what a link is worth.

    Layers are shrunk towards each other, and each gives up one standard error, so that one of
    noise counts for nothing.
    """
    inside, expected, count = contrast
    if not count.any():
        return np.zeros(len(count))
    chance, share = (
        np.average(each, weights=count).clip(1e-6, 0.999) for each in (expected, inside)
    )
    with np.errstate(divide="ignore"):
        variance = max(share * (1 - share), 1 / count.sum()) / (count * (1 - chance) ** 2)
    excess = shrink((inside - expected) / (1 - chance), variance)
    error = np.sqrt(chance / (1 - chance) / (count if np.ptp(excess) else count.sum()).clip(1))
    excess = np.sign(excess) * np.maximum(np.abs(excess) - error, 0)
    share = (chance + excess * (1 - chance)).clip(0.02 * chance, 1 - 0.02 * (1 - chance))
    return special.logit(share) - special.logit(chance)


def signals(observed: Observed, fit: FirstFit, options: list[Choices]) -> list[Signal]:
    """What `fit` gains on held-out weight, with that weight prepared in each of these ways."""
    ties, found = observed.friends, []
    sample = evenly(len(ties.sums))
    kept, source, target = _held_out(observed, ties, fit, sample)
    a, b = fit.labels[source], fit.labels[target]
    for choices in options:
        values = ties.by_pair(choices, choices.layer_weights)
        weights = values[sample]
        held = weights * kept
        inside, expected = held @ (a == b) / (held.sum() or 1), _chance(observed, a, b, held)
        if not 0 < expected < 1 - 1e-9 or (inside <= expected and not fit.link_nats.min() < 0):
            found.append(Signal(0, 0))
            continue
        rates = np.where(a == b, inside / expected, (1 - inside) / (1 - expected))
        strength = ties.strength(values)
        null = (
            strength[source]
            * strength[target]
            / strength.sum()
            * (1 + (observed.sides is not None))
        )
        gain = special.rel_entr([inside, max(1 - inside, 0)], [expected, 1 - expected]).sum()
        volume = held.mean() * len(values)
        # Links alone have next to no dispersion in a complete graph, and yet they show nothing.
        scatter = max(dispersion(weights, null * rates, null), FLOOR * (not choices.weight_power))
        found.append(Signal(gain, gain * volume / scatter / ties.n))
    return found


def crowding(observed: Observed, choices: Choices) -> float:
    """The nats a node by which weights of this shape sort nodes by their scales.

    Without weights it is high for counts, where the pairs of two busy nodes are all linked and
    their weights take up the rest. A shape that evens those out turns busy nodes into communities.
    """
    scale, n = observed.friends.scales.prod(axis=0), observed.friends.n
    quartile = np.searchsorted(np.quantile(scale, [0.25, 0.5, 0.75]), scale)
    fit = FirstFit(quartile, np.full(n, np.inf), np.full(n, -1.0), choices)
    signal = signals(observed, fit, [choices])[0]
    # A complete graph has next to no dispersion, and its lack of self-loops must not count.
    return min(signal.per_node, signal.per_weight * len(observed.friends.sums) / n / FLOOR)


def _chance(observed: Observed, a: NDArray, b: NDArray, weights: Values) -> float:
    """The chance that the start of one link and the end of another share a community."""
    k = int(max(a.max(initial=0), b.max(initial=0))) + 1
    sent, received = (np.bincount(end, weights, k) / (weights.sum() or 1) for end in (a, b))
    return float(sent @ received if observed.oriented else np.square((sent + received) / 2).sum())


def _held_out(
    observed: Observed, ties: Ties, fit: FirstFit, pairs: NDArray[np.intp]
) -> tuple[NDArray, NDArray, NDArray]:
    """Which of these pairs are held out, and the two ends of each."""
    _, source, target = observed.orient(pairs, ties.source[pairs], ties.target[pairs])
    choices = fit.choices
    if ties is not observed.friends:
        nats = -ties.by_pair(choices, choices.negative_weights)[pairs]
    else:
        nats = ties.by_pair(choices, choices.layer_weights)[pairs] * fit.link_nats[source]
    support = np.maximum(np.where(fit.labels[source] == fit.labels[target], nats, -nats), 0)
    firm = np.minimum(fit.margin[source], fit.margin[target]) > support
    return firm | (nats == 0), source, target
