"""Place the nodes of further graphs, given a fit."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..placement import NEW, place_new_nodes
from ..posterior import Posterior
from .partition import Partition


class AssignedCommunities(Partition):
    """A list of sets over the nodes of the graphs given to `Communities.assign`, largest first.

    Attributes
    ----------
    ids : list
        Runs parallel to the list. They are the fit's ids, and new ones.
    community_id : dict
        The id of each node's community.
    membership : dict
        The index of each node's community in this list, which is not its index in the fit.
    confidence : dict
        The probability of each node's community, given the fit.
    """

    def __init__(
        self, nodes: list[Hashable], labels: NDArray, confidence: NDArray, ids: Sequence[Hashable]
    ) -> None:
        super().__init__(nodes, labels, "the assigned graphs")
        self._confidence = confidence
        self.ids = [ids[label] for label in self._ids.tolist()]


def assign(
    posterior: Posterior, ids: list[Any], next_id: int, settings: dict[str, Any], graphs: Any
) -> AssignedCommunities:
    """Keep the fitted nodes where they are, and place the others."""
    stack, fit = _read(graphs, posterior.stack, settings["weight"]), posterior.summary
    index = posterior._positions.get
    position = np.fromiter((index(node, NEW) for node in stack.nodes), np.intp, len(stack.nodes))
    labels, confidence = (
        np.append(fit.labels, NEW)[position],
        np.append(fit.confidence, 1)[position],
    )
    if (labels == NEW).any():
        place_new_nodes(posterior, settings["chosen"], stack, labels, confidence)
    fresh = range(next_id, next_id + int(labels.max(initial=0)) + 1 - len(ids))
    return AssignedCommunities(stack.nodes, labels, confidence, [*ids, *fresh])


def _read(graphs: Any, fitted: LayerStack, weight: Hashable | None) -> LayerStack:
    if not isinstance(graphs, LayerStack):
        options: dict[str, Any] = {"node_key": fitted.node_key, "directed": fitted.directed}
        return LayerStack.from_graphs(graphs, weight=weight, **options)
    if graphs.directed != fitted.directed:
        raise ValueError(f"Build the stack with directed={fitted.directed}, like the fitted one.")
    return LayerStack.from_graphs(graphs, weight=weight)
