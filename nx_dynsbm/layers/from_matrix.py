"""Read an adjacency matrix."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from .._memory import require_memory
from .direction import folded, heavier
from .forms import is_instance
from .nodes import check_names, is_pandas_na
from .snapshot import InputError, Snapshot, checked, is_number

_Entries = tuple[np.ndarray, np.ndarray, np.ndarray]

_OTHER_FORMS = (
    "Read a table of edges with LayerStack.from_edgelist, and a matrix whose rows and columns "
    "are different nodes with LayerStack.from_biadjacency."
)

#: The peak memory of reading an entry that is not 0, as measured.
_BYTES_PER_ENTRY = 56


def read_matrix(matrix: Any, weighted: bool, names: Sequence[Hashable] | None) -> Snapshot:
    """The checked entries of a matrix: one triangle if it is symmetric, and otherwise all."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix has shape {matrix.shape} and must be square. {_OTHER_FORMS}")
    size = matrix.shape[0]
    if is_instance(matrix, "pandas", "DataFrame"):
        names, matrix = _by_label(matrix)
    elif names is not None and len(names) != size:
        raise InputError(f"the matrix has {size} rows and nodes has {len(names)}. Name each row.")
    elif is_instance(matrix, "polars", "DataFrame"):
        names = names or matrix.columns
    nodes, numbered = range(size) if names is None else names, names is None

    matrix = matrix if sparse.issparse(matrix) else _dense(matrix)
    coarsest = np.float32 if matrix.dtype in (np.float16, np.float32) else np.float64
    rounding = float(np.finfo(coarsest).eps)
    if sparse.issparse(matrix):
        snapshot = checked(Snapshot(nodes, *read_entries(matrix, weighted), True, numbered))
        half, symmetric = folded(snapshot, rounding)
        if symmetric:
            return half._replace(directed=None)
        # These may be the matrix's own arrays, which a generator is free to fill anew.
        source, target, weights = map(copy.copy, snapshot[1:4])
        return Snapshot(nodes, source, target, weights, True, numbered)
    if triangle := _symmetric_triangle(matrix, weighted, rounding):
        return checked(Snapshot(nodes, *triangle, None, numbered))
    return checked(Snapshot(nodes, *_dense_entries(matrix, weighted), True, numbered))


def read_entries(matrix: Any, weighted: bool) -> _Entries:
    """The row, column and weight of the entries. They may repeat, be 0 or not be finite."""
    if not sparse.issparse(matrix):
        return _dense_entries(_dense(matrix), weighted)
    entries = matrix.tocoo(copy=False)
    if (matrix.dtype == bool or not weighted) and not entries.has_canonical_format:
        entries = entries.tocsr().tocoo()  # Repeated entries are one link, not a weight of 2.
    return entries.row, entries.col, _weights(entries.data, weighted)


def _by_label(frame: Any) -> tuple[list[Hashable], Any]:
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    check_names(rows)
    if rows != columns:
        position = {label: at for at, label in enumerate(columns)}
        for label in rows:
            if label not in position:
                raise InputError(
                    f"the DataFrame has a row {label!r} and no such column: its columns start "
                    f"with {columns[:3]}. Give both the same labels, of one type. {_OTHER_FORMS}"
                )
        frame = frame.iloc[:, [position[label] for label in rows]]
    return rows, frame


def _dense(matrix: Any) -> np.ndarray:
    """An array of real numbers, if there is room to read its entries."""
    rows, columns = matrix.shape
    what = f"Reading a dense {rows:,} by {columns:,} matrix"
    remedy = "Keep only its strongest entries, in a scipy.sparse matrix."
    is_array = isinstance(matrix, np.ndarray)
    require_memory((3 if is_array else 11) * rows * columns, what, remedy)
    dense = np.asarray(np.ma.filled(matrix, 0)) if is_array else matrix.to_numpy()
    if dense.dtype == object:
        # An object such as None is falsy, and must not pass for a zero.
        values = [np.nan if v is None or is_pandas_na(v) else v for v in dense.flat]
        if not all(map(is_number, set(map(type, values)))):
            _refuse_values("text or other")
        dense = np.array(values, np.float64).reshape(dense.shape)
    if dense.dtype.kind not in "biuf":
        _refuse_values(dense.dtype)
    require_memory(_BYTES_PER_ENTRY * int(np.count_nonzero(dense != 0)), what, remedy)
    return dense


def _dense_entries(dense: np.ndarray, weighted: bool) -> _Entries:
    linked = dense != 0
    return *_places(linked), _weights(dense[linked], weighted)


def _symmetric_triangle(dense: np.ndarray, weighted: bool, rounding: float) -> _Entries | None:
    """The entries above the diagonal, if they are finite and mirror those below."""
    linked = dense != 0
    rows, columns = _places(np.triu(linked | linked.T, 1))
    forward = _weights(dense[rows, columns], weighted)
    backward = _weights(dense[columns, rows], weighted)
    if not (np.isfinite(forward).all() and np.isfinite(backward).all()):
        return None
    weights, agreed = heavier(forward, backward, rounding)
    return (rows, columns, weights) if agreed else None


def _places(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As ``mask.nonzero()``, which is far slower in two dimensions."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return rows.astype(np.int32), columns.astype(np.int32)


def _weights(values: np.ndarray, weighted: bool) -> np.ndarray:
    if values.dtype.kind not in "biuf":
        _refuse_values(values.dtype)
    values = values.astype(np.float64, copy=False)
    return values if weighted else abs(np.sign(values))  # NaN stays, to be refused.


def _refuse_values(kind: object) -> NoReturn:
    raise InputError(
        f"the matrix holds {kind} values. Convert it to real numbers, and keep any names apart "
        "from them, as with index_col=0 in pandas.read_csv.",
        TypeError,
    )
