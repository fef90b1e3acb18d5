"""Which snapshots an alluvial plot shows, and the order of its lanes."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ..layers import LayerStack


def choose_snapshots(stack: LayerStack, eventful: list[int], most: int) -> list[int]:
    """Keep both ends, then both sides of events, then busy snapshots far from those kept."""
    filled = np.flatnonzero(np.diff(stack.layer_start))
    if len(filled) <= most:
        return filled.tolist()
    sides = [t for after in np.searchsorted(filled, eventful).tolist() for t in (after, after - 1)]
    kept = list(dict.fromkeys([0, len(filled) - 1, *sides[: 2 * (most // 3)]]))[:most]
    edges, place = np.diff(stack.indptr[stack.layer_start])[filled], np.arange(len(filled))
    distance = np.abs(np.subtract.outer(kept, place)).min(axis=0)
    while len(kept) < most:
        kept.append(int(np.argmax(distance * (edges + 1))))
        distance = np.minimum(distance, abs(place - kept[-1]))
    return filled[sorted(kept)].tolist()


def order_lanes(ids: list[int], flows: Iterable[tuple[int, int, int]]) -> list[int]:
    """Join rows of lanes end to end, largest exchange of members first, so few ribbons cross."""
    exchanged: Counter[tuple[int, int]] = Counter()
    for a, b, members in flows:
        exchanged[min(a, b), max(a, b)] += members
    row_of = {c: [c] for c in ids}
    for a, b in sorted(exchanged, key=lambda pair: (-exchanged[pair], pair)):
        upper, lower = row_of[a], row_of[b]
        if upper is not lower:
            upper = upper[::-1] if 2 * upper.index(a) < len(upper) - 1 else upper
            lower = lower[::-1] if 2 * lower.index(b) > len(lower) - 1 else lower
            row_of.update(dict.fromkeys(joined := upper + lower, joined))
    return list(dict.fromkeys(c for first in sorted(ids) for c in row_of[first]))
