"""Compress checked edges into the arrays of the layer stack."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .pairs import major_of, merge, minor_of, pack

#: Small snapshots share each numpy call, and a batch of this many items stays in the cache.
_BATCH = 1 << 16


class Block(NamedTuple):
    """Consecutive layers, with edges as positions in `present`. Edges may repeat."""

    #: The number of appearances in each layer.
    sizes: list[int] | np.ndarray
    #: The node of each appearance, in any order within a layer.
    present: np.ndarray
    source: np.ndarray
    target: np.ndarray
    weights: np.ndarray | None


class Arrays(NamedTuple):
    """The doubly compressed rows that `LayerStack` describes."""

    layer_start: np.ndarray
    present: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray | None


def compress(blocks: Iterable[Block], directed: bool, weighted: bool) -> Arrays:
    """Sort the layers' nodes and edges, and add up repeated edges if `weighted`."""
    return from_counts([_compress(batch, directed, weighted) for batch in _batches(blocks)])


def from_counts(parts: list[tuple]) -> Arrays:
    """Join runs of sorted layers, each as in `Arrays` but with counts in place of offsets."""
    sizes, present, degrees, indices, weights = zip(*parts, strict=True)
    all_weights = _join_weights(weights, indices)
    if all_weights is not None:
        with np.errstate(over="ignore"):
            if not np.isfinite(2 * abs(all_weights).sum()):
                raise ValueError("The weights are too large to add up. Divide them by a constant.")
        if (all_weights == 1).all():
            all_weights = None
    return Arrays(
        _running_total(sizes),
        np.concatenate(present),
        _running_total(degrees),
        np.concatenate(indices),
        all_weights,
    )


def _batches(blocks: Iterable[Block]) -> Iterator[Block]:
    batch, items = [], 0
    for block in blocks:
        batch.append(block)
        items += len(block.present) + len(block.source)
        if items >= _BATCH:
            yield _join(batch)
            batch, items = [], 0
    if batch:
        yield _join(batch)


def _join(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    sizes, present, source, target, weights = zip(*blocks, strict=True)
    starts = np.cumsum([0, *map(len, present[:-1])])
    shift = starts.repeat(list(map(len, source)))
    return Block(
        np.concatenate(sizes),
        np.concatenate(present),
        np.concatenate(source) + shift,
        np.concatenate(target) + shift,
        _join_weights(weights, source),
    )


def _join_weights(weights: tuple, edges: tuple) -> np.ndarray | None:
    if all(part is None for part in weights):
        return None
    pairs = zip(weights, edges, strict=True)
    return np.concatenate([np.ones(len(ends)) if part is None else part for part, ends in pairs])


def _compress(block: Block, directed: bool, weighted: bool) -> tuple:
    sizes, present, source, target, weights = block
    appearances = pack(np.arange(len(sizes)).repeat(sizes), present)
    if not (appearances[1:] > appearances[:-1]).all():
        order = appearances.argsort()
        position = np.empty(len(order), np.int32)
        position[order] = np.arange(len(order))
        present, source, target = present[order], position[source], position[target]
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    keys, weights = merge(pack(source, target), weights if weighted else None)
    degrees = np.bincount(major_of(keys), minlength=len(present)).astype(np.int32)
    return sizes, present, degrees, present[minor_of(keys)], weights if weighted else None


def _running_total(parts: tuple) -> np.ndarray:
    total = np.concatenate([[0], *parts], dtype=np.int64)
    return np.cumsum(total, out=total)
