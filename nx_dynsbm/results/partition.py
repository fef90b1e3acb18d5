"""A list of sets that knows how sure it is of each node."""

from collections.abc import Hashable
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..posterior.lookup import Positions
from . import display


class Partition(list[set[Any]]):
    """The communities of some nodes, largest first. Subclasses say how sure they are."""

    ids: list[Any]
    _confidence: NDArray[np.float64]

    def __init__(self, nodes: list[Hashable], labels: NDArray[np.int32], place: str) -> None:
        self._nodes, self._labels, self._place = nodes, labels, place
        sizes = np.bincount(self._labels)
        order = np.argsort(-sizes, kind="stable")
        self._ids = order[: np.count_nonzero(sizes)]
        narrow = np.int16 if len(order) <= 2**15 else np.int32  # int16 sorts in linear time.
        self._index = np.argsort(order).astype(narrow)[self._labels]
        members = map(nodes.__getitem__, np.argsort(self._index, kind="stable").tolist())
        super().__init__(set(islice(members, size)) for size in sizes[self._ids].tolist())

    @cached_property
    def membership(self) -> dict[Any, int]:
        """The index of each node's community in this list."""
        return dict(zip(self._nodes, self._index.tolist(), strict=True))

    @cached_property
    def confidence(self) -> dict[Any, float]:
        """The posterior probability of each node's community."""
        return dict(zip(self._nodes, self._confidence.tolist(), strict=True))

    @cached_property
    def community_id(self) -> dict[Any, Any]:
        """The id of each node's community, which lasts where an index into the list does not."""
        return dict(zip(self._nodes, map(self.ids.__getitem__, self._index.tolist()), strict=True))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._headline()}>"

    def _repr_html_(self) -> str:
        rows = []
        for index, label in enumerate(self.ids[: display.ROWS]):
            members = np.flatnonzero(self._index == index)
            names = map(self._nodes.__getitem__, members)
            confidence = f"{self._confidence[members].mean():.2f}"
            rows.append((label, len(members), confidence, display.first_few(names)))
        columns = "community", "size", "mean confidence", "members"
        return display.table(self._headline(), columns, rows, len(self._ids))

    def _headline(self) -> str:
        if not self._nodes:
            return "no nodes"
        return (
            f"{display.count(len(self._nodes), 'node', 'nodes')} in "
            f"{display.count(len(self), 'community', 'communities')} "
            f"({display.first_few(map(len, self))}), mean confidence {self._confidence.mean():.2f}"
        )

    @cached_property
    def _positions(self) -> Positions:
        return Positions(self._nodes, self._place)
