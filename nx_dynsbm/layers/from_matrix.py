"""Read an adjacency matrix."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .direction import folded
from .forms import is_instance
from .nodes import check_names, is_pandas_na
from .snapshot import InputError, Snapshot, checked

_EDGE_TABLE = "If it is a table of edges, read it with LayerStack.from_edgelist."


def read_matrix(matrix: Any, weighted: bool, names: Sequence[Hashable] | None) -> Snapshot:
    """The checked entries of a matrix: one triangle if it is symmetric, and otherwise all."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix has shape {matrix.shape} and must be square. {_EDGE_TABLE}")
    size = matrix.shape[0]
    if is_instance(matrix, "pandas", "DataFrame"):
        names, matrix = _by_label(matrix)
    elif names is not None and len(names) != size:
        raise InputError(f"the matrix has {size} rows and nodes has {len(names)}. Name each row.")
    elif is_instance(matrix, "polars", "DataFrame"):
        names, matrix = names or matrix.columns, matrix.to_numpy()

    source, target, values = _entries(matrix, weighted)
    nodes = range(size) if names is None else names
    snapshot = Snapshot(nodes, source, target, _weights(values, weighted), True, names is None)
    snapshot = checked(snapshot)
    coarsest = np.float32 if values.dtype in (np.float16, np.float32) else np.float64
    half, symmetric = folded(snapshot, float(np.finfo(coarsest).eps))
    if symmetric:
        return half._replace(directed=None)
    # These may be the matrix's own arrays, which a generator is free to fill anew.
    source, target, weights = map(copy.copy, (snapshot.source, snapshot.target, snapshot.weights))
    return snapshot._replace(source=source, target=target, weights=weights)


def _by_label(frame: Any) -> tuple[list[Hashable], np.ndarray]:
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    check_names(rows)
    if rows != columns:
        position = {label: at for at, label in enumerate(columns)}
        for label in rows:
            if label not in position:
                raise InputError(
                    f"the DataFrame has a row {label!r} and no such column: its columns start "
                    f"with {columns[:3]}. Give both the same labels, of one type. {_EDGE_TABLE}"
                )
        frame = frame.iloc[:, [position[label] for label in rows]]
    return rows, frame.to_numpy()


def _entries(matrix: Any, weighted: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if sparse.issparse(matrix):
        entries = matrix.tocoo(copy=False)
        if (matrix.dtype == bool or not weighted) and not entries.has_canonical_format:
            entries = entries.tocsr().tocoo()  # Repeated entries are one link, not a weight of 2.
        return entries.row, entries.col, entries.data
    dense = np.asarray(np.ma.filled(matrix, 0))
    # An object such as None is falsy, and must not pass for a zero.
    rows, columns = (np.ones(dense.shape) if dense.dtype == object else dense).nonzero()
    return rows, columns, dense[rows, columns]


def _weights(values: np.ndarray, weighted: bool) -> Any:
    if values.dtype == object:
        values = np.array([np.nan if v is None or is_pandas_na(v) else v for v in values])
    if values.dtype.kind not in "biuf":
        raise InputError(
            f"the matrix holds {values.dtype} values. Convert it to real numbers.", TypeError
        )
    if not weighted:
        values = abs(np.sign(values.astype(np.float64)))  # NaN stays, to be refused.
    return values.astype(np.float64, copy=False)
