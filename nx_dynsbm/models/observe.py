"""From a stack and one record of choices to the links and exposures that a model sees."""

import math
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..layers import LayerStack
from ..layers.pairs import major_of, merge, minor_of, offsets, pack
from .choices import Choices
from .network import Network, build_network, pooled_exposure, with_foes
from .tails import node_scales

Values = NDArray[np.float64]

RANGE = 1e12
"""Weights are kept within this ratio of their median, so that single precision holds them."""


class Ties:
    """The stack's edges of one sign, and the pairs of nodes that they join.

    Each layer is in its own `units`, and one whose unit is infinite is left out.
    """

    def __init__(self, stack: LayerStack, units: Values, sign: int = 1) -> None:
        self.n, self.directed, self.layers = len(stack.nodes), stack.directed, len(stack)
        layer, source, target, weights = stack.edges()
        self.edges: slice | NDArray[np.intp] = slice(None)
        """Which of the stack's edges these are."""
        if sign < 0 or (units != 1).any() or weights is not None:
            weights = sign * (1 if weights is None else weights) / units[layer]
            if not (weights > 0).all():
                self.edges = np.flatnonzero(weights > 0)
            weights = weights[self.edges]
        self.layer, self.weights = layer[self.edges], weights
        self.ends = source[self.edges], target[self.edges]
        keys, sums = merge(pack(*self.ends), weights)
        self.source, self.target = major_of(keys).astype(np.int32), minor_of(keys)
        self.median = 1.0 if sums is None or not len(sums) else float(np.median(sums))
        self.sums = np.ones(len(keys)) if sums is None else _rounded(sums / self.median)
        """Each pair's weight over all layers, in medians."""
        self.possible = self.n**2 / (1 if stack.directed else 2)
        self._mix: tuple[NDArray, NDArray] = np.empty(0), np.empty(0)
        """The last layer weights asked for, and each pair's mean of them."""
        self.dealt: slice | NDArray[np.intp] = slice(None)
        """After a shuffle, the pair whose weight each one holds."""

    @cached_property
    def pair_of_edge(self) -> NDArray[np.intp]:
        return self.find(slice(None))

    @cached_property
    def scales(self) -> Values:
        return node_scales(self.source, self.target, self.sums, self.n, self.directed)

    @cached_property
    def relative(self) -> Values:
        """The `sums` over the `scales` of their two nodes."""
        return _rounded(self.sums / self.scales[0, self.source] / self.scales[1, self.target])

    def find(self, edges: slice | NDArray[np.intp]) -> NDArray[np.intp]:
        """The pair of each of these edges."""
        keys = pack(self.ends[0][edges], self.ends[1][edges])
        return np.searchsorted(pack(self.source, self.target), keys)

    def damped(self, choices: Choices) -> Values:
        """Each pair's weight with its tail shortened, before layers are weighed."""
        values = self.relative if choices.relative_weights else self.sums
        values = np.minimum(values, choices.weight_cap or RANGE)
        return values if choices.weight_power == 1 else _rounded(values**choices.weight_power)

    def strength(self, values: Values) -> Values:
        """Each node's sum of these values of its pairs."""
        sent, received = (np.bincount(end, values, self.n) for end in (self.source, self.target))
        return np.add(sent, received, dtype=np.float64)

    def by_edge(self, choices: Choices, layer_weights: Values) -> Values:
        """Each edge's share of its pair's damped weight, times its layer's weight."""
        weights = np.ones(len(self.layer)) if self.weights is None else self.weights
        shrinkage = self.damped(choices) / np.bincount(self.pair_of_edge, weights)
        return _rounded(weights * shrinkage[self.pair_of_edge]) * layer_weights[self.layer]

    def by_pair(self, choices: Choices, layer_weights: Values) -> Values:
        """The sum of `by_edge` for each pair."""
        if np.ptp(layer_weights) == 0:
            return self.damped(choices) * layer_weights[0]
        if not np.array_equal(layer_weights, self._mix[0]):
            weights = np.ones(len(self.layer)) if self.weights is None else self.weights
            weighed = np.bincount(self.pair_of_edge, weights * layer_weights[self.layer])
            mix = weighed / np.bincount(self.pair_of_edge, weights)
            self._mix = layer_weights.copy(), mix.astype(np.float32)
        return self.damped(choices) * self._mix[1][self.dealt]

    def matrix(self, values: Values, symmetric: bool) -> sparse.csr_array:
        """The pairs' values as an adjacency matrix."""
        start = offsets(self.source, self.n).astype(np.int32)
        matrix = sparse.csr_array((values, self.target, start), (self.n, self.n), copy=True)
        matrix.eliminate_zeros()
        return matrix + matrix.T if symmetric else matrix


def counted_ties(stack: LayerStack, choices: Choices, sign: int = 1) -> Ties:
    """The ties in the layers that count under these choices."""
    counts = choices.layer_weights + choices.negative_weights > 0
    return Ties(stack, np.where(counts, choices.layer_units, np.inf), sign)


class Observed:
    """A stack as the Poisson models read it. `sides` are those of a bipartite network."""

    def __init__(self, stack: LayerStack, units: Values, sides: NDArray[np.bool_] | None) -> None:
        self.stack, self.sides = stack, sides
        self.friends = Ties(stack, units)
        foes = Ties(stack, units, -1) if stack.signed else None
        self.foes = foes if foes and len(foes.sums) else None
        self.oriented = stack.directed or sides is not None

    @cached_property
    def overlap(self) -> float:
        """How many times the two signs count the same evidence. In a full layer, a pair that is not
        positive is negative."""
        if self.foes is None:
            return 1.0
        pairs = np.diff(self.stack.layer_start).clip(1) ** 2.0 / (2 - self.stack.directed)
        pairs /= 1 + (self.sides is not None)
        f, g = (np.bincount(each.layer, minlength=len(pairs)) for each in (self.friends, self.foes))
        return 1 + float(np.average((2 * np.sqrt(f * g) / pairs).clip(0, 1), weights=f + g))

    def repeats(self, choices: Choices) -> float:
        """The `overlap`, if these choices count the negative links. With two modes it always holds,
        since no triangles show whether the two signs share their noise."""
        return self.overlap if choices.negative_weights.any() or self.sides is not None else 1.0

    def shuffled(self, seed: int) -> Observed:
        """The same links, with their positive weights dealt out at random.

        A pair's layers go together, and so do the two ways of a returned tie.
        """
        other = copy(self)
        other.friends = ties = copy(self.friends)
        keys = pack(np.minimum(ties.source, ties.target), np.maximum(ties.source, ties.target))
        _, pair, ways = np.unique(keys, return_inverse=True, return_counts=True)
        kind = (ways[pair] > 1) * (1 + (ties.source > ties.target))
        place, order = np.random.default_rng(seed).permutation(len(ways))[pair], np.empty_like(pair)
        order[np.lexsort((pair, kind))] = np.lexsort((place, kind))
        ties.relative, ties.sums, ties.dealt = ties.relative[order], ties.sums[order], order
        return other

    def network(self, choices: Choices) -> Network:
        """Links, exposed in proportion to the product of the two strengths. It is not tempered."""
        ties, n = self.friends, self.friends.n
        values = ties.by_pair(choices, choices.layer_weights)
        links = ties.matrix(values, not self.oriented)
        if choices.turnover:
            by_edge = ties.by_edge(choices, choices.layer_weights)
            # Ordering the factors by their content keeps the order of the snapshots out of it.
            content = np.bincount(ties.layer, ties.ends[0] * float(n) + ties.ends[1], ties.layers)
            period = np.argsort(np.argsort(content, kind="stable"))[ties.layer]
            exposure = self.exposure(period, *ties.ends, by_edge)
        elif self.sides is not None:
            exposure = self.exposure(0 * ties.source, ties.source, ties.target, values)
        else:
            sums = [links.sum(axis=axis) for axis in (1, 0)[: 1 + self.oriented]]
            exposure = pooled_exposure(np.column_stack(sums) / np.sqrt(sums[0].sum() or 1))
        network = build_network(links, exposure, self.oriented)
        if self.sides is not None:
            network = network._replace(sides=self.sides)
        if self.foes is None:
            return network
        foes = self.foes.matrix(self.foes.by_pair(choices, choices.negative_weights), True)
        factor = np.zeros(n, np.int64) if self.sides is None else self.sides.astype(np.int64)
        return with_foes(network, foes, choices.negative_resolution, factor, self.sides is not None)

    def orient(
        self, period: NDArray[np.integer], source: NDArray[np.integer], target: NDArray[np.integer]
    ) -> tuple[NDArray[np.integer], ...]:
        """Let the edges of each period run from one side of a bipartite network to the other."""
        if self.sides is None:
            return period, source, target
        back = self.sides[source]
        if self.stack.directed:
            return 2 * period + back, source, target
        return period, np.where(back, target, source), np.where(back, source, target)

    def exposure(
        self,
        period: NDArray[np.integer],
        source: NDArray[np.integer],
        target: NDArray[np.integer],
        weights: Values,
    ) -> sparse.csr_array:
        """Nodes by factors: the strengths in each period, over the root of its volume."""
        kept = weights > 0
        period, source, target = self.orient(period[kept], source[kept], target[kept])
        period = (np.cumsum(np.bincount(period) > 0) - 1)[period]
        sides, weights = 1 + self.oriented, weights[kept]
        volume = np.bincount(period, weights, 1) * (2 / sides)
        share = np.tile(weights / np.sqrt(volume[period]), 2)
        ends = np.r_[source, target], np.r_[sides * period, sides * period + self.oriented]
        return sparse.csr_array((share, ends), shape=(self.friends.n, sides * len(volume)))


def require_unsigned(stack: LayerStack) -> None:
    """Refuse negative weights on behalf of the Bernoulli models."""
    if stack.weights is not None and (stack.weights < 0).any():
        layer, source, target, _ = stack.edges()
        at = int(np.argmax(stack.weights < 0))
        raise ValueError(
            f"In snapshot {stack.times[layer[at]]!r}, the edge "
            f"{(stack.nodes[source[at]], stack.nodes[target[at]])!r} has a negative weight, which "
            "the Bernoulli models cannot use. Choose model='assortative' or 'degree_corrected', "
            "or clip the weights at 0."
        )


def trials_network(stack: LayerStack, turnover: bool) -> Network:
    """A stack as the Bernoulli models read it: links, and exposures that count trials."""
    require_unsigned(stack)
    n, sides = len(stack.nodes), 1 + stack.directed
    if turnover:
        listed = np.ones(len(stack.present)), stack.present, stack.layer_start
        by_snapshot = sparse.csc_array(listed, shape=(n, len(stack)))
        trials = by_snapshot[:, np.arange(len(stack)).repeat(sides)].tocsr()
    else:
        trials = pooled_exposure(np.full((n, sides), math.sqrt(len(stack))))
    return build_network(stack.summed(weighted=False), trials, stack.directed)


def _rounded(weights: Values) -> Values:
    """In single precision, so that neither the unit nor the order of a sum leaves a trace."""
    return weights.clip(1 / RANGE, RANGE).astype(np.float32).astype(np.float64)
