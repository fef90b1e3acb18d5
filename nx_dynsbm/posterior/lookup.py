"""From the user's nodes to positions in the draws."""

from collections.abc import Hashable, Iterable

import networkx as nx
import numpy as np
from numpy.typing import NDArray


class Positions(dict[Hashable, int]):
    """The position of each node. Asking for another raises `networkx.NodeNotFound`."""

    def __init__(self, nodes: list[Hashable], place: str) -> None:
        super().__init__(zip(nodes, range(len(nodes)), strict=True))
        self._place = place

    def __missing__(self, node: Hashable) -> int:
        raise nx.NodeNotFound(f"Node {node!r} is not in {self._place}.")

    def of(self, nodes: Iterable[Hashable]) -> NDArray[np.intp]:
        """Look up many nodes."""
        return np.fromiter(map(self.__getitem__, nodes), np.intp)
