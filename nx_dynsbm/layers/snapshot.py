"""One snapshot as every reader returns it, and the checks on its weights."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Snapshot(NamedTuple):
    """Nodes, and edges as positions among those nodes. Edges may repeat."""

    nodes: Sequence[Hashable]
    source: np.ndarray
    target: np.ndarray
    #: None if all are 1. Readers may leave a list of the user's values for `checked`.
    weights: Any
    #: None for a symmetric matrix, which fits in a directed stack and in an undirected one.
    directed: bool | None
    #: Whether the nodes are mere row numbers.
    numbered: bool = False
    #: Each node attribute's name with its (node, value) pairs.
    attributes: Iterable[tuple[Hashable, Iterable[tuple[Hashable, Any]]]] = ()


class InputError(Exception):
    """A reader's complaint, which the caller raises as `kind` with the snapshot's name."""

    def __init__(self, problem: str, kind: type[Exception] = ValueError) -> None:
        super().__init__(problem)
        self.kind = kind


def checked(snapshot: Snapshot) -> Snapshot:
    """Drop self-loops and edges of weight 0, and refuse weights that are no strengths."""
    if snapshot.weights is not None and not isinstance(snapshot.weights, np.ndarray):
        snapshot = snapshot._replace(weights=_as_floats(snapshot))
    snapshot = select(snapshot, snapshot.source != snapshot.target)
    weights = snapshot.weights
    if weights is None or not len(weights):
        return snapshot._replace(weights=None)
    least, most = weights.min(), weights.max()
    if least == most == 1:
        return snapshot._replace(weights=None)
    if not (least >= 0 and most < np.inf):
        at, problem = bad_weight(weights)
        raise InputError(f"{_edge_name(snapshot, at)} {problem}")
    return snapshot if least > 0 else select(snapshot, weights > 0)


def bad_weight(weights: np.ndarray) -> tuple[int, str]:
    """The position of the first unusable weight, and what to say about it."""
    at = int(np.argmin((weights >= 0) & (weights < np.inf)))
    if np.isfinite(weights[at]):
        remedy = "Weights cannot be negative: clip them at 0, as with max(w, 0) or .clip(0)"
    else:
        remedy = "Weights must be finite: replace it, with 0 for no edge"
    return at, f"has weight {weights[at]:g}. {remedy}."


def select(snapshot: Snapshot, keep: np.ndarray) -> Snapshot:
    """The snapshot with only the edges where `keep` is true."""
    if np.count_nonzero(keep) == len(keep):
        return snapshot
    at = keep.nonzero()[0]
    return snapshot._replace(
        source=snapshot.source[at],
        target=snapshot.target[at],
        weights=None if snapshot.weights is None else snapshot.weights[at],
    )


def _as_floats(snapshot: Snapshot) -> np.ndarray:
    try:
        # numpy would parse text such as "2", and turn None into NaN.
        return np.frombuffer(array("d", snapshot.weights))
    except (TypeError, ValueError, OverflowError):
        pass
    weights = array("d", [1]) * len(snapshot.weights)
    for at, value in enumerate(snapshot.weights):
        if value is None or snapshot.source[at] == snapshot.target[at]:
            continue
        try:
            weights[at] = value
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"{_edge_name(snapshot, at)} has weight {value!r}, of type "
                f"{type(value).__name__}. Convert the weights to float, or pass weight=None.",
                TypeError,
            ) from None
    return np.frombuffer(weights)


def _edge_name(snapshot: Snapshot, at: int) -> str:
    return f"edge {snapshot.nodes[snapshot.source[at]], snapshot.nodes[snapshot.target[at]]!r}"
