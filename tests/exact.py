"""Posteriors of tiny networks, by listing every partition and integrating numerically.

Nothing here calls the package. Its model objects are read for their settings alone.
"""

import itertools
import math
from functools import cache
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import special, stats

from nx_dynsbm import Bernoulli, DegreeCorrected, DiagonallyDominant

TOLERANCE = 0.012


class Pairs(NamedTuple):
    """Two n-by-n matrices. An undirected pair is held once, above the diagonal."""

    links: np.ndarray
    exposure: np.ndarray
    directed: bool
    foes: np.ndarray | float = 0.0
    """What the negative links add to the log-likelihood for each pair inside a community."""
    overall: float | None = None
    """The rate at which an assortative prior is cut, if it is not that of these pairs."""


class Law(NamedTuple):
    """A distribution over partitions, each a row of labels."""

    labels: np.ndarray
    chances: np.ndarray

    def figures(self):
        """Every co-assignment, then the chance of 0, 1, ..., n non-empty communities."""
        together = self.labels[:, :, None] == self.labels[:, None, :]
        occupied = 1 + np.count_nonzero(np.diff(np.sort(self.labels)), axis=1)
        counts = np.bincount(occupied, self.chances, self.labels.shape[1] + 1)
        return np.r_[np.tensordot(self.chances, together, 1).ravel(), counts]

    def given(self, holds):
        """The law among the partitions for which a condition `holds`."""
        return Law(self.labels[holds], self.chances[holds] / self.chances[holds].sum())


def figures_of(draws):
    """The figures of the empirical distribution of draws of labels."""
    labels = np.reshape(draws, (-1, np.shape(draws)[-1]))
    # Equal draws are found by a hash, which is far quicker than sorting rows.
    keys = labels @ np.random.default_rng(0).random(labels.shape[1])
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return Law(labels[first], counts / len(labels)).figures()


def assert_converges(batch, law, tolerance=TOLERANCE):
    """The mean of the figures ``batch(0), batch(1), ...`` must come close to those of the law.

    Noise shrinks as batches are added and a bias does not. So a tight tolerance holds for any
    random stream, and only the cases that mix slowly run for long.
    """
    assert law.chances.max() < 0.8, "a posterior this sharp would hide errors"
    expected, batches = law.figures(), []
    for count in (1, 2, 4, 8, 16, 32, 64):
        batches += [batch(number) for number in range(len(batches), count)]
        error = np.abs(np.mean(batches, axis=0) - expected).max()
        if error < tolerance:
            return
    raise AssertionError(f"A probability is off by {error:.3f}.")


def small_snapshots(directed, n=6):
    """Three snapshots of up to 8 nodes in faint groups. Two of them lack some nodes."""
    edges = [  # The digits are the source, the target and the weight.
        "011 121 202 341 231 543 452 103 671 561",
        "011 103 302 021 211 131",
        "341 531 453 431 762",
    ]
    return _snapshots(edges, directed, n)


def _snapshots(edges, directed, n):
    graphs = [nx.DiGraph() if directed else nx.Graph() for _ in edges]
    graphs[0].add_nodes_from(range(n))
    for graph, listed in zip(graphs, edges, strict=True):
        triples = (tuple(map(int, digits)) for digits in listed.split())
        graph.add_weighted_edges_from(edge for edge in triples if max(edge[:2]) < n)
    return graphs


def three_components(directed):
    """One snapshot of a triangle and two lone edges."""
    edges = [(0, 1), (1, 2), (2, 0), (3, 4), (5, 6)]
    return [nx.DiGraph(edges) if directed else nx.Graph(edges)]


def two_modes(directed, n=6):
    """Two snapshots in which the even nodes link only to the odd ones."""
    edges = ["012 102 031 211 232 341 452 541 561 652", "011 301 121 252 451 631"]
    return _snapshots(edges, directed, n)


def friends_and_foes(graphs):
    """The same snapshots, with a third of their links made negative."""
    for t, graph in enumerate(graphs):
        for u, v, data in graph.edges(data=True):
            data["weight"] *= -1 if (u + v + t) % 3 == 0 else 1
    return graphs


def pairs_of(graphs, model, turnover, chosen=None):
    """Each pair's links, and what multiplies its rate. Nodes must be 0 to n - 1.

    `chosen` holds what a fit records under that name in its settings.
    """
    n, directed = len(set().union(*graphs)), graphs[0].is_directed()
    layers, present = np.zeros((len(graphs), n, n)), np.zeros((len(graphs), n))
    for t, graph in enumerate(graphs):
        nodes = list(graph)
        layers[t][np.ix_(nodes, nodes)] = nx.to_numpy_array(graph, nodes)
        present[t, nodes] = 1
    counted = 1 - np.eye(n) if directed else np.triu(np.ones((n, n)), 1)
    if isinstance(model, Bernoulli):
        exposure = present.T @ present if turnover else np.full((n, n), len(graphs))
        return Pairs((layers > 0).sum(axis=0) * counted, exposure * counted, directed)

    chosen = {"weight_power": model.weight_power, "dispersion": model.dispersion} | (chosen or {})
    layers /= np.reshape(chosen.get("layer_units", 1), (-1, 1, 1))
    ways = [1]
    if chosen.get("two_modes"):
        odd = np.arange(n) % 2
        ways = [np.outer(odd, 1 - odd), np.outer(1 - odd, odd)]

    def expected(weights):
        parts = [weights * way for way in ways if (weights * way).any()]
        return sum(np.outer(w.sum(axis=1), w.sum(axis=0)) / w.sum() for w in parts)

    def prepared(layers, worth):
        raw = layers.sum(axis=0)
        capped = np.minimum(raw / np.median(raw[raw > 0]), chosen.get("weight_cap") or np.inf)
        shrinkage = capped ** chosen["weight_power"] / np.where(raw > 0, raw, 1)
        return layers * shrinkage * np.reshape(worth, (-1, 1, 1))

    friends, foes = prepared(layers.clip(0), chosen.get("layer_weights", 1)), 0.0
    links = friends.sum(axis=0)
    exposure = sum(map(expected, friends if turnover else [links]))
    if (layers < 0).any():
        nats = prepared((-layers).clip(0), chosen["negative_weights"]).sum(axis=0)
        nats = nats + nats.T if directed else nats
        foes = np.triu(chosen["negative_resolution"] * expected(nats) - nats, 1)
    counted = counted / chosen["dispersion"]
    return Pairs(links * counted, exposure * counted, directed, foes)


def block_sums(pairs, labels, blocks):
    """The links and the exposure from block to block, symmetric if undirected."""
    member = np.eye(blocks)[labels]
    sums = np.array([member.T @ matrix @ member for matrix in (pairs.links, pairs.exposure)])
    return sums if pairs.directed else sums + sums.transpose(0, 2, 1) * (1 - np.eye(blocks))


def posterior(graphs, model, k=None, turnover=False, empty=None, chosen=None):
    """The posterior over partitions, given the number of `empty` communities if that is set."""
    pairs = pairs_of(graphs, model, turnover, chosen)
    labels = partitions(len(pairs.links))
    mass = np.array(
        [
            partition_prior(tuple(sorted(np.bincount(z))), model, k, empty)
            * likelihood(pairs, z, model, len(graphs))
            for z in labels
        ]
    )
    return Law(labels, mass / mass.sum())


def respecting(law, fixed):
    """The law given that nodes are together just where their `fixed` labels are equal."""
    held, known = law.labels[:, list(fixed)], np.array(list(fixed.values()))
    return law.given(((held[..., None] == held[:, None]) == (known[:, None] == known)).all((1, 2)))


def partitions(n):
    """Every partition of n nodes, with labels in order of first appearance."""
    found = [[0]]
    for _ in range(n - 1):
        found = [[*z, label] for z in found for label in range(max(z) + 2)]
    return np.array(found)


@cache
def partition_prior(sizes, model, k, empty):
    """The prior chance of one partition with these sizes, up to a constant."""
    n, bernoulli = sum(sizes), isinstance(model, Bernoulli)
    if model.alpha:
        alpha = model.alpha
    elif bernoulli:
        alpha = 100 * k if k else 1
    else:
        least = 16 if k else 1
        alpha = least * (1000 / least) ** ((np.arange(200) + 0.5) / 200)  # log-uniform to 1000
    total = 0.0
    for count in [k] if k else range(1, n + 1):
        if empty is None or count == len(sizes) + empty:
            # Nodes pick labels one by one, from Polya's urn.
            chance = math.prod(alpha + earlier for size in sizes for earlier in range(size))
            chance = chance / math.prod(count * alpha + earlier for earlier in range(n))
            weight = stats.poisson.pmf(count, 1) if bernoulli else 1 / (count * (count + 1))
            total += weight * math.perm(count, len(sizes)) * np.mean(chance)
    return total


def likelihood(pairs, labels, model, snapshots):
    """The likelihood of a partition with no empty label, averaged over the prior on rates."""
    blocks, n = labels.max() + 1, len(labels)
    sums = block_sums(pairs, labels, blocks).round(9)
    choose = itertools.permutations if pairs.directed else itertools.combinations
    inside = [tuple(sums[:, a, a]) for a in range(blocks)]
    between = {(a, b): tuple(sums[:, a, b]) for a, b in choose(range(blocks), 2)}
    if isinstance(model, DiagonallyDominant):
        return _dominant(inside, between, model.delta or math.log(n) / (n * snapshots))
    if isinstance(model, Bernoulli):
        return math.prod(_mean_binomial(*cell, 1.0) for cell in [*inside, *between.values()])
    apart = list(between.values())
    signs = math.exp(np.sum(pairs.foes * (labels[:, None] == labels)))
    if isinstance(model, DegreeCorrected):
        return signs * _poisson(inside, model.inside_mean) * _poisson(apart, model.between_mean)
    overall = pairs.overall or pairs.links.sum() / pairs.exposure.sum()
    shared = sum(cell[0] for cell in apart), sum(cell[1] for cell in apart)
    below = _poisson([shared], model.between_mean, ceiling=overall)
    return signs * _poisson(inside, model.inside_mean, floor=overall) * below


def _mean_binomial(links, trials, ceiling):
    """The mean of q^links (1 - q)^(trials - links) for q uniform below the ceiling."""
    shape = links + 1, trials - links + 1
    return special.beta(*shape) * special.betainc(*shape, ceiling) / ceiling


_CUBE = stats.qmc.Sobol(8, seed=0).random(2**13).T


def _dominant(inside, between, delta):
    """Average over the inside probabilities, at quasi-random points."""
    value = 1.0
    for q, (links, trials) in zip(delta + (1 - delta) * _CUBE, inside, strict=False):
        value = value * q**links * (1 - q) ** (trials - links)
    for (a, b), cell in between.items():
        value = value * _dominated(*cell, min(a, b), max(a, b), delta)
    return value.mean()


@cache
def _dominated(links, trials, a, b, delta):
    return _mean_binomial(links, trials, (1 - delta) * np.minimum(_CUBE[a], _CUBE[b]))


# The trapezoid rule on a log scale, for integrals from zero to infinity.
_STEP = 0.1
_GRID = np.exp(np.arange(-20, 20, _STEP))
_WIDTH = _STEP * _GRID


def _poisson(cells, mean, floor=0, ceiling=np.inf):
    """Rates are the floor plus an exponential with this mean, and count only below the ceiling.

    If the mean is None, 1 / mean is Exponential(1).
    """
    value = math.prod(_poisson_cell(*cell, mean, floor, ceiling) for cell in cells)
    return value if mean else (value * np.exp(-_GRID) * _WIDTH).sum()


@cache
def _poisson_cell(links, exposure, mean, floor, ceiling):
    squeeze = 1 / (1 + _GRID / ceiling)
    rates = floor + _GRID * squeeze
    weights = np.exp(links * np.log(rates) - exposure * rates) * _WIDTH * squeeze**2
    return _exponential(mean, ceiling) @ weights


@cache
def _exponential(mean, ceiling):
    decay = 1 / mean if mean else _GRID[:, None]
    return decay * np.exp(-decay * _GRID / (1 + _GRID / ceiling))
