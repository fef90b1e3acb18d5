"""The backend's graph."""

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from ..layers.from_networkx import NetworkXReader
from ..layers.pairs import offsets

#: Types whose arithmetic float64 reproduces, unlike that of fractions or of narrower numbers.
_PLAIN_NUMBERS = {bool, int, float, np.int64, np.float64}


class BackendGraph:
    """A NetworkX graph that is read into one CSR layer on each use, so it is never stale."""

    __networkx_backend__ = "dynsbm"

    def __init__(self, original: nx.Graph) -> None:
        self.original = original

    def layer(self, weight: Hashable | None) -> sparse.csr_array | None:
        """Each edge once, with nodes in the graph's order; None if that would alter a result.

        Unlike a layer that is fitted, it keeps self-loops, parallel edges and any weight.
        """
        # An undirected view may show an edge differently from its two ends, or from only one.
        if hasattr(self.original, "_graph") and not self.original.is_directed():
            return None
        nodes, source, target, weights, *_ = NetworkXReader(weight).read(self.original)
        data = np.ones(len(source)) if weights is None else _exact_floats(weights)
        if data is None:
            return None
        return sparse.csr_array((data, target, offsets(source, len(nodes))), (len(nodes),) * 2)


def _exact_floats(weights: list[Any]) -> np.ndarray | None:
    if not _PLAIN_NUMBERS.issuperset(map(type, weights)):
        return None
    try:
        data = np.array(weights, np.float64)
    except OverflowError:
        return None
    return data if (abs(data) < 2**53).all() else None
