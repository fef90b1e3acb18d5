"""Names for communities that last from one fit to the next."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layers.pairs import major_of, minor_of, pack


class Named(NamedTuple):
    """Groups of nodes that already have ids."""

    labels: NDArray[np.integer]
    """For each node an index into `ids`, or -1."""
    ids: Sequence[Hashable]


def inherit_ids(
    labels: NDArray[np.integer], sources: Sequence[Named], next_id: int = 0
) -> tuple[list[Hashable], int]:
    """Return an id for each community, and the counter from which later ones are to come.

    Each source in turn passes its ids on, one to one, by largest overlap. The communities that
    remain take numbers from `next_id` up, above every whole number among the sources' ids.
    """
    count = int(labels.max(initial=-1)) + 1
    ids: dict[int, Hashable] = {}
    spent: set[Hashable] = set()
    for source in sources:
        known = source.labels >= 0
        cells, overlaps = np.unique(pack(labels[known], source.labels[known]), return_counts=True)
        cells = cells[np.argsort(-overlaps, kind="stable")]
        for new, old in zip(major_of(cells).tolist(), minor_of(cells).tolist(), strict=True):
            if new not in ids and source.ids[old] not in spent:
                ids[new] = source.ids[old]
                spent.add(ids[new])
        next_id = max([next_id, *(int(name) + 1 for name in source.ids if _is_whole(name))])  # type: ignore[call-overload]
    end = next_id + count - len(ids)
    fresh = iter(range(next_id, end))
    return [ids[label] if label in ids else next(fresh) for label in range(count)], end


def _is_whole(name: Hashable) -> bool:
    return isinstance(name, Integral) or (isinstance(name, float) and name.is_integer())
