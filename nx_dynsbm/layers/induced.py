"""Some of the snapshots, or the snapshots among some of the nodes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .compress import Arrays
from .pairs import offsets
from .splice import take_layers
from .stack import LayerStack


def layers_of(stack: LayerStack, layers: NDArray[np.intp]) -> LayerStack:
    """These layers, over all the nodes. Node attributes are dropped."""
    arrays = Arrays(stack.layer_start, stack.present, stack.indptr, stack.indices, stack.weights)
    times = [stack.times[layer] for layer in layers]
    return LayerStack(stack.nodes, times, take_layers(arrays, layers), stack.directed)


def induced_stacks(
    stack: LayerStack, groups: NDArray[np.integer]
) -> Iterator[tuple[NDArray[np.intp], LayerStack]]:
    """Yield the nodes of each group from 0 up, and the stack of the edges among them.

    Nodes of group -1 are in none. Every stack keeps all times, and drops node attributes.
    """
    # Shifting makes the nodes of no group a first group, which is skipped.
    groups = (groups + 1).astype(np.min_scalar_type(int(groups.max(initial=0)) + 1))
    count = int(groups.max(initial=1)) + 1
    nodes, node_start = np.argsort(groups, kind="stable"), offsets(groups, count)
    position = np.empty(len(groups), np.int32)
    position[nodes] = np.arange(len(groups)) - node_start[groups[nodes]]

    group_of_row = groups[stack.present]
    group_of_edge = group_of_row.repeat(np.diff(stack.indptr))
    inside = group_of_edge == groups[stack.indices]
    degrees = np.diff(np.concatenate([[0], inside.cumsum()])[stack.indptr])
    layer_of_row = np.arange(len(stack)).repeat(np.diff(stack.layer_start))
    group_of_edge *= inside
    all_rows, row_start = np.argsort(group_of_row, kind="stable"), offsets(group_of_row, count)
    all_edges, edge_start = np.argsort(group_of_edge, kind="stable"), offsets(group_of_edge, count)

    for group, end in pairwise(range(1, count + 1)):
        members = nodes[node_start[group] : node_start[end]]
        rows = all_rows[row_start[group] : row_start[end]]
        edges = all_edges[edge_start[group] : edge_start[end]]
        arrays = Arrays(
            offsets(layer_of_row[rows], len(stack)),
            position[stack.present[rows]],
            np.concatenate([[0], degrees[rows].cumsum()]),
            position[stack.indices[edges]],
            None if stack.weights is None else stack.weights[edges],
        )
        names = list(map(stack.nodes.__getitem__, members.tolist()))
        yield members, LayerStack(names, stack.times, arrays, stack.directed)
