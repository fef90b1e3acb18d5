"""The edges of new nodes, as the fit would have counted them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..layers import LayerStack
from ..layers.pairs import major_of, minor_of, pack
from ..models import observe
from ..models.choices import Choices
from ..models.observe import require_unsigned
from ..posterior import Posterior


class Ties(NamedTuple):
    """All that joins a new node to a neighbour. Two new nodes have an entry each."""

    node: NDArray[np.int64]
    neighbour: NDArray[np.int32]
    """Entries are sorted by `node`, then by this."""
    kind: NDArray[np.intp]
    amounts: NDArray[np.float64]
    """For each kind, the links to the neighbour, those from it, and the nats of enmity."""

    def where(self, kept: NDArray[np.bool_]) -> Ties:
        return Ties(self.node[kept], self.neighbour[kept], self.kind[kept], self.amounts)

    def links(self) -> NDArray[np.float64]:
        return self.amounts[:, :2].sum(axis=1)[self.kind]


def find_ties(
    stack: LayerStack, new: NDArray[np.bool_], posterior: Posterior, chosen: dict[str, Any]
) -> Ties:
    """Sum the edges of the `new` nodes over the snapshots."""
    if posterior._samples.poisson:
        fitted = Choices.from_settings(chosen)
        choices = _choices_for(stack, posterior.stack, fitted)
        links, enmity = (_weighed(stack, choices, posterior, fitted, sign) for sign in (1, -1))
        # A dispersion below 1 comes of nodes that link to most of their community. A new node may
        # have one link, which is no surer than a Poisson count.
        links = links / max(choices.dispersion, 1)
    else:
        require_unsigned(stack)
        links, enmity = stack.summed(weighted=False), sparse.csr_array((len(new), len(new)))
        links = links if stack.directed else sparse.triu(links, format="csr")
    sides = [links, links.T] if stack.directed else [links + links.T, enmity * 0]
    parts = [matrix.tocsr()[new].tocoo() for matrix in (*sides, enmity + enmity.T)]
    keys = np.concatenate([pack(part.row, part.col) for part in parts])
    pairs, pair = np.unique(keys, return_inverse=True)
    amounts = np.zeros((len(pairs), 3))
    column = np.arange(3).repeat([part.nnz for part in parts])
    amounts[pair, column] = np.concatenate([part.data for part in parts])
    return Ties(np.flatnonzero(new)[major_of(pairs)], minor_of(pairs), *_kinds(amounts))


def _weighed(
    stack: LayerStack, choices: Choices, posterior: Posterior, fitted: Choices, sign: int
) -> sparse.csr_array:
    """The pairs of one sign, measured in the fit's median and not in their own."""
    n = len(stack.nodes)
    if not (stack.signed if sign < 0 else len(stack.indices)):
        return sparse.csr_array((n, n))
    ties = observe.counted_ties(stack, choices, sign)
    if not len(ties.sums):
        return sparse.csr_array((n, n))
    known = observe.counted_ties(posterior.stack, fitted, sign)
    ties.sums = ties.sums * ties.median / known.median
    if fitted.relative_weights and len(known.sums):
        position = np.array([posterior._positions.get(node, -1) for node in stack.nodes])
        ties.relative = _relative(ties, known, position)
    weights = choices.layer_weights if sign > 0 else choices.negative_weights
    return ties.matrix(ties.by_pair(choices, weights), symmetric=False)


def _relative(
    ties: observe.Ties, known: observe.Ties, position: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Fitted nodes keep their scales. A new one, at `position` -1, gets the scale that makes its
    weights typical of the fit."""
    scales, ends = np.c_[known.scales, [1, 1]][:, position], (ties.source, ties.target)
    weights = ties.sums / scales[0, ends[0]] / scales[1, ends[1]]
    excess = np.log(weights) - np.log(known.relative).mean()
    # Two new nodes answer for half each.
    excess /= np.where((position[ends[0]] < 0) & (position[ends[1]] < 0), 2, 1)
    mean = ties.strength(excess) / ties.strength(np.ones(len(excess))).clip(1) * (position < 0)
    return weights / np.exp(mean[ends[0]] + mean[ends[1]])


def _choices_for(stack: LayerStack, fitted_stack: LayerStack, fitted: Choices) -> Choices:
    """Let each layer count as its namesake in the fit did, or else as a typical layer."""
    alike = (stack.timed and fitted_stack.timed) or stack.times == fitted_stack.times
    layer_of = {time: layer for layer, time in enumerate(fitted_stack.times) if alike}
    layers = [layer_of.get(time, -1) for time in stack.times]

    def extended(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.append(values, np.median(values[values > 0]) if values.any() else 0)[layers]

    return fitted._replace(
        layer_units=extended(fitted.layer_units),
        layer_weights=extended(fitted.layer_weights),
        negative_weights=extended(fitted.negative_weights),
    )


def _kinds(amounts: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Number the distinct rows. `numpy.unique` along an axis is many times slower."""
    kind = np.zeros(len(amounts), np.intp)
    for column in amounts.T[amounts.any(axis=0)]:
        rank = np.unique(column, return_inverse=True)[1]
        kind = np.unique(pack(kind, rank), return_inverse=True)[1]
    distinct = np.empty((kind.max(initial=-1) + 1, 3))
    distinct[kind] = amounts
    return kind, distinct
