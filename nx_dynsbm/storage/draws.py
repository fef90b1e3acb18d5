"""The draws in a stored result. Labels are stored only where they differ from the draw before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._memory import require_memory
from ..posterior.runs import flatten
from ..sampler.samples import Samples
from .archive import Archive, require
from .stacks import decode_names

MOST_SLOTS = 2**15 - 1


def store_draws(samples: Samples, prefix: str = "") -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Return the draws' part of the header, and their arrays, with `prefix` before each name."""
    chains, draws, units = samples.labels.shape
    changed, labels = [], []
    previous = np.zeros(units, np.int16)
    for draw in flatten(samples.labels):
        differs = draw != previous
        changed.append(np.packbits(differs))
        labels.append(draw.compress(differs))
        previous = draw
    header = {"traces": list(samples.traces), "relative_rates": bool(samples.poisson)}
    arrays = {
        "draw_changed": np.reshape(changed, (chains, draws, len(changed[0]))),
        "draw_label": np.concatenate(labels),
        "rate_inside": samples.inside.astype(np.float32, copy=False),
        "rate_between": samples.between.astype(np.float32, copy=False),
        "share": samples.shares.astype(np.float32, copy=False),
        "trace": np.array(list(samples.traces.values()), np.float64),
    }
    return _prefixed(prefix, header), _prefixed(prefix, arrays)


def _prefixed(prefix: str, named: dict[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in named.items()}


def restore_draws(archive: Archive, units: int, prefix: str = "") -> Samples:
    """Read draws of so many units. Every label is then a valid slot."""
    shares = archive.array(f"{prefix}share", np.float32, (None, None, None))
    chains, draws, slots = shares.shape
    require(shares.size and slots <= MOST_SLOTS, "it has no draws, or too many slots")
    inside = archive.array(f"{prefix}rate_inside", np.float32, shares.shape)
    between = archive.array(f"{prefix}rate_between", np.float32, (chains, draws, None, None))
    require(between.shape[2:] in ((1, 1), (slots, slots)), "its rates do not fit its slots")
    names = decode_names(archive, f"{prefix}traces")
    require("n_communities" in names and {str} == set(map(type, names)), "its traces are misnamed")
    traces = archive.array(f"{prefix}trace", np.float64, (len(names), chains, draws))
    counts = traces[names.index("n_communities")]
    require(((counts >= 0) & (counts <= units)).all(), "it counts more communities than nodes")

    require_memory(2.0 * chains * draws * units, "its draws", "Use a larger machine")
    changed = archive.array(f"{prefix}draw_changed", np.uint8, (chains, draws, -(-units // 8)))
    changes = int(np.bitwise_count(changed).sum())
    new = archive.integers(f"{prefix}draw_label", np.int16, (changes,), 0, slots)
    labels = np.empty((chains, draws, units), np.int16)
    previous, end = np.zeros(units, np.int16), 0
    for draw, bits in zip(flatten(labels), flatten(changed), strict=True):
        movers = np.flatnonzero(np.unpackbits(bits, count=units).view(bool))
        start, end = end, end + len(movers)
        previous[movers] = new[start:end]
        draw[:] = previous
    require(end == changes, "it changes the labels of units that it lacks")
    by_name = dict(zip(map(str, names), traces, strict=True))
    return Samples(
        labels, inside, between, shares, by_name, archive.field(f"{prefix}relative_rates", bool)
    )
