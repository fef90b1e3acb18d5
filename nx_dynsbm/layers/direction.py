"""Turn a snapshot from directed to undirected and back."""

import numpy as np

from .pairs import major_of, merge, minor_of, pack
from .snapshot import Snapshot


def mirrored(snapshot: Snapshot) -> Snapshot:
    """An undirected snapshot with each edge running both ways."""
    return snapshot._replace(
        source=np.concatenate([snapshot.source, snapshot.target]),
        target=np.concatenate([snapshot.target, snapshot.source]),
        weights=None if snapshot.weights is None else np.tile(snapshot.weights, 2),
        directed=True,
    )


def folded(snapshot: Snapshot, rounding: float = 0.0) -> tuple[Snapshot, bool]:
    """One edge a pair, as heavy as its heavier direction; and whether the directions agreed.

    They agree if they differ by no more than the relative error `rounding` can explain.
    """
    source, target, weights = snapshot.source, snapshot.target, snapshot.weights
    halves = []
    for low, high in (source, target), (target, source):
        at = (low < high).nonzero()[0]
        halves.append(merge(pack(low[at], high[at]), None if weights is None else weights[at]))
    (keys, forward), (back_keys, backward) = halves

    if not np.array_equal(keys, back_keys):
        keys = merge(np.concatenate([keys, back_keys]), None)[0]
    elif forward is None and backward is None:
        return _undirected(snapshot, keys, None), True
    forward, backward = (_spread(*half, keys) for half in halves)
    weights, agreed = heavier(forward, backward, rounding)
    if not weights.all():
        keys, weights = keys[weights != 0], weights[weights != 0]
    return _undirected(snapshot, keys, weights), agreed


def heavier(forward: np.ndarray, backward: np.ndarray, rounding: float) -> tuple[np.ndarray, bool]:
    """Of each two weights the one further from 0, or 0 for opposites; and whether all agreed."""
    at = (forward != backward).nonzero()[0]
    if not len(at):
        return forward, True
    one, other, weights = forward[at], backward[at], forward.copy()
    size = np.maximum(abs(one), abs(other))
    weights[at] = size * np.sign(one + other)
    # The second term covers cancellation, which leaves a residue in place of an exact 0.
    tolerance = rounding * (1000 * size + abs(weights).max())
    return weights, bool((abs(one - other) <= tolerance).all())


def _spread(keys: np.ndarray, weights: np.ndarray | None, all_keys: np.ndarray) -> np.ndarray:
    spread = np.zeros(len(all_keys))
    at = slice(None) if len(keys) == len(all_keys) else all_keys.searchsorted(keys)
    spread[at] = 1 if weights is None else weights
    return spread


def _undirected(snapshot: Snapshot, keys: np.ndarray, weights: np.ndarray | None) -> Snapshot:
    source = major_of(keys).astype(np.int32)
    return snapshot._replace(source=source, target=minor_of(keys), weights=weights, directed=False)
