"""Tell the forms of input apart, without importing the libraries that they come from."""

import datetime
import itertools
import os
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

_INSTANTS = (Real, datetime.date, datetime.timedelta, np.datetime64)


def snapshots_of(graphs: Any) -> Iterator[tuple[Hashable, Any]]:
    """Iterate lazily over the ``(time, snapshot)`` pairs of one graph, a mapping or an iterable.

    A mapping's keys are its times. Numbers and dates come in ascending order, and other keys
    in the mapping's own order. Without a mapping, the times are 0, 1, 2 and so on.

    Examples
    --------
    >>> import networkx as nx
    >>> [time for time, G in snapshots_of({2021: nx.Graph(), 2020: nx.Graph()})]
    [2020, 2021]
    """
    if isinstance(graphs, nx.Graph) or is_igraph(graphs) or _is_one_matrix(graphs):
        return enumerate([graphs])
    if isinstance(graphs, Mapping):
        return ((time, graphs[time]) for time in in_time_order(list(graphs)))
    if is_instance(graphs, "pandas", "Series"):
        if not graphs.index.is_unique:
            raise ValueError("The Series of snapshots repeats a time. Give it a unique index.")
        return snapshots_of(dict(graphs.items()))
    if isinstance(graphs, str | bytes | os.PathLike) or not isinstance(graphs, Iterable):
        raise TypeError(
            "graphs must be a graph, an iterable of graphs or a mapping from time to graph, not "
            f"{type(graphs).__name__}. Read files with NetworkX, igraph or pandas first."
        )
    # enumerate would hold on to each graph until the next one has been built.
    return map(lambda time, graph: (time, graph), itertools.count(), graphs)


def are_timed(graphs: Any) -> bool:
    """Whether the snapshots come with times, and not just in an order."""
    return isinstance(graphs, Mapping) or is_instance(graphs, "pandas", "Series")


def refuse_time_last(graphs: Any) -> None:
    """Refuse an array of shape ``(n, n, T)``."""
    shape: Any = graphs.shape if isinstance(graphs, np.ndarray) else ()
    if len(shape) == 3 and shape[0] == shape[1] != shape[2]:
        raise ValueError(
            f"The array has shape {shape}, and snapshots must lie along the first axis. Move the "
            "last axis there, with np.moveaxis(array, -1, 0)."
        )


def is_instance(value: object, module: str, name: str) -> bool:
    """Whether `value` is a `module.name`, which it cannot be if nobody has imported `module`."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_igraph(value: object) -> bool:
    return is_instance(value, "igraph", "Graph")


def is_matrix(value: object) -> bool:
    return (
        isinstance(value, np.ndarray)
        or sparse.issparse(value)
        or is_instance(value, "pandas", "DataFrame")
        or is_instance(value, "polars", "DataFrame")
    )


def _is_one_matrix(value: Any) -> bool:
    return is_matrix(value) and len(value.shape) == 2


def in_time_order(times: list[Any]) -> list[Any]:
    """Numbers and dates in ascending order. Anything else is left as it is."""
    if not all(isinstance(t, _INSTANTS) or is_instance(t, "pandas", "Period") for t in times):
        return times
    try:
        return sorted(times)
    except TypeError as error:
        raise TypeError(
            f"The snapshots' times cannot be put in order: {error}. Use keys of one type."
        ) from None
