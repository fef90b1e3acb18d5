"""One snapshot as every reader returns it, and the checks on its weights."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .attributes import Column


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
    attributes: Iterable[Column] = ()


class InputError(Exception):
    """A reader's complaint, which the caller raises as `kind` with the snapshot's name."""

    def __init__(self, problem: str, kind: type[Exception] = ValueError) -> None:
        super().__init__(problem)
        self.kind = kind


class BadWeight(InputError):
    """The weight of the snapshot's edge number `edge` is unusable."""

    def __init__(self, edge: int, problem: str, kind: type[Exception] = ValueError) -> None:
        super().__init__(problem, kind)
        self.edge = edge


def checked(snapshot: Snapshot) -> Snapshot:
    """Drop self-loops and edges of weight 0, and refuse weights that are not finite numbers."""
    try:
        return usable_edges(snapshot)
    except BadWeight as error:
        ends = snapshot.source[error.edge], snapshot.target[error.edge]
        edge = tuple(snapshot.nodes[end] for end in ends)
        raise InputError(f"edge {edge!r} {error}", error.kind) from None


def usable_edges(snapshot: Snapshot) -> Snapshot:
    """As `checked`, for a caller that names the place of a `BadWeight` in its own way."""
    nodes, source, target, weights = snapshot[:4]
    keep = source != target
    if weights is not None:
        weights = weights if isinstance(weights, np.ndarray) else _as_floats(weights, keep)
        if (weights == 1).all():
            weights = None
        elif not (weights.min() > 0 and weights.max() < np.inf):
            _refuse_bad(weights, keep)
            keep &= weights != 0
    if np.count_nonzero(keep) < len(keep):
        at = keep.nonzero()[0]
        source, target, weights = source[at], target[at], None if weights is None else weights[at]
    return Snapshot(nodes, source, target, weights, *snapshot[4:])


def _refuse_bad(weights: np.ndarray, matters: np.ndarray) -> None:
    bad = matters & ~np.isfinite(weights)
    if bad.any():
        at = int(bad.argmax())
        remedy = "Weights must be finite: replace it, with 0 for no edge"
        raise BadWeight(at, f"has weight {weights[at]:g}. {remedy}.")


def _as_floats(values: list[Any], matters: np.ndarray) -> np.ndarray:
    # Left to itself, numpy would parse text such as "2", and turn None into NaN.
    if all(map(is_number, set(map(type, values)))):
        with suppress(OverflowError):
            return np.fromiter(values, np.float64, len(values))
    weights = np.ones(len(values))
    for at in matters.nonzero()[0].tolist():
        value = values[at]
        if value is None:
            continue
        if not is_number(type(value)):
            raise BadWeight(
                at,
                f"has weight {value!r}, of type {type(value).__name__}. Convert the weights to "
                "float, or pass weight=None.",
                TypeError,
            )
        try:
            weights[at] = value
        except OverflowError:
            weights[at] = np.inf
    return weights


def is_number(kind: type) -> bool:
    # numpy counts a timedelta among the integers, whatever its unit.
    return issubclass(kind, (Real, Decimal, np.bool_)) and kind is not np.timedelta64
