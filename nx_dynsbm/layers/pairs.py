"""Sort and merge pairs of integers, each packed into one int64 key.

Sorting plain keys is several times quicker than `lexsort`, or than scipy's conversions.
"""

import numpy as np


def pack(major: np.ndarray, minor: np.ndarray) -> np.ndarray:
    """Keys that sort as the pairs do."""
    keys = major.astype(np.int64)
    keys <<= 32
    keys |= minor
    return keys


def major_of(keys: np.ndarray) -> np.ndarray:
    return keys >> 32


def minor_of(keys: np.ndarray) -> np.ndarray:
    return keys.astype(np.int32)


def offsets(rows: np.ndarray, count: int) -> np.ndarray:
    """Where each of `count` rows starts and the last one ends, once `rows` is sorted."""
    starts = np.zeros(count + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=count), out=starts[1:])
    return starts


def merge(keys: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """The distinct keys in ascending order, with their total weights. It may overwrite `keys`.

    Weights of None stand for all 1, on the way in and on the way out. Keys whose weights cancel
    are left out.
    """
    if (keys[1:] > keys[:-1]).all():
        return keys, weights
    if weights is None:
        keys.sort()
    else:
        order = keys.argsort()
        keys, weights = keys[order], weights[order]
    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:-1])
    if is_first.all():
        return keys, weights
    bounds = is_first.nonzero()[0]
    counts = bounds[1:] - bounds[:-1]
    if weights is None:
        return keys[bounds[:-1]], counts.astype(np.float64)
    # A sum of three floats depends on their order, and the order of the input must not matter.
    if counts.max() > 2 and (weights != np.rint(weights)).any():
        crowded = np.repeat(counts > 2, counts).nonzero()[0]
        terms = weights[crowded]
        weights[crowded] = terms[np.lexsort((terms, keys[crowded]))]
    keys, totals = keys[bounds[:-1]], np.add.reduceat(weights, bounds[:-1])
    if weights.min() > 0:
        return keys, totals
    # Rounding leaves a residue of 0.1 + 0.2 - 0.3.
    residue = np.add.reduceat(abs(weights) * np.finfo(np.float64).eps, bounds[:-1])
    kept = abs(totals) > residue
    return keys[kept], totals[kept]
