"""Write a result in the stored format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..sampler.samples import Samples
from ..storage.archive import FilePath, write_archive
from ..storage.draws import store_draws
from ..storage.stacks import encode_names, store_stack
from .record import Record


def save_communities(path: FilePath, record: Record, samples: Samples) -> None:
    """Write the fit and, if the record stands for another level, that level's `samples`."""
    header: dict[str, Any] = {
        "kind": "communities",
        "settings": record.settings,
        "ids": encode_names(record.ids, "ids"),
        "next_id": int(record.next_id),
        "strays_float": bool(record.strays.floating),
    }
    arrays = {
        "community": record.labels,
        "stray_piece": record.strays.piece,
        "fixed_label": record.fixed,
        "level_community": record.level,
    }
    given = {name: array for name, array in arrays.items() if array is not None}
    if record.level is not None:
        # A finer level's draws come of further fits, which another release would not repeat.
        fields, members = store_draws(samples, "level_")
        header, given = header | fields, given | members
    _save(path, record.stack, record.samples, header, given)


def save_evolving(
    path: FilePath,
    stack: LayerStack,
    samples: Samples,
    labels: NDArray[np.int32],
    header: dict[str, Any],
) -> None:
    _save(path, stack, samples, {"kind": "evolving", **header}, {"community": labels})


def _save(
    path: FilePath, stack: LayerStack, samples: Samples, header: dict, arrays: dict[str, NDArray]
) -> None:
    for fields, members in store_stack(stack), store_draws(samples):
        header, arrays = header | fields, arrays | members
    write_archive(path, header, arrays)
