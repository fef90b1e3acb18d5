"""Read a table with a row for each contact."""

import re
from collections.abc import Hashable, Iterable
from itertools import repeat
from typing import Any

import narwhals as nw
import numpy as np

from .columns import Table, factorize_numbers, fits_numpy
from .compress import Arrays, Block, compress
from .nodes import (
    NodeIds,
    as_list,
    canonical_order,
    is_missing,
    is_pandas_na,
    lookalikes,
    refuse_lookalikes,
)
from .snapshot import BadWeight, Snapshot, usable_edges
from .timeline import assign_layers


def read_table(
    native: Any,
    columns: dict[str, Any],
    every: Any,
    count: bool,
    extra_nodes: Iterable[Hashable] | None,
    directed: bool,
    bipartite: bool,
) -> tuple[list[Hashable], list[Hashable], Arrays]:
    """The nodes, times and arrays of a table, whose `columns` are named by their role."""
    if count and "weight" in columns:
        raise ValueError("Pass weight to add up a column or count=True to count rows, not both.")
    if every is not None and "time" not in columns:
        raise ValueError("every cuts time into snapshots, and time is None. Name a time column.")
    table = Table(native, columns)
    end_columns = columns["source"], columns["target"]
    nodes, source, target = _read_nodes(table, end_columns, extra_nodes, bipartite)
    if "time" in columns:
        times, layer = assign_layers(table, columns["time"], every)
    else:
        times, layer = [0], np.zeros(len(source), np.int32)

    first_slot = layer.astype(np.int64) * len(nodes)
    slots, ends = factorize_numbers(np.concatenate([first_slot + source, first_slot + target]))
    layer_of_slot, present = np.divmod(slots, len(nodes))
    present = present.astype(np.int32)

    weights = _read_weights(table, columns["weight"]) if "weight" in columns else None
    try:
        edges = usable_edges(
            Snapshot((), ends[: len(layer)], ends[len(layer) :], weights, directed)
        )
    except BadWeight as error:
        raise error.kind(f"{table.cell(columns['weight'], error.edge)} {error}") from None
    sizes = np.bincount(layer_of_slot, minlength=len(times))
    block = Block(sizes, present, edges.source, edges.target, edges.weights)
    return nodes, times, compress([block], directed, count or weights is not None)


def _read_nodes(
    table: Table, names: tuple[Any, Any], extra_nodes: Iterable[Hashable] | None, bipartite: bool
) -> tuple[list[Hashable], np.ndarray, np.ndarray]:
    """All nodes in canonical order, and the position among them of each row's two ends."""
    ids = NodeIds()
    ends, origins = [], {}
    for name in names:
        values, codes = _read_ids(table, name)
        if bipartite:
            _check_spelling(values, {f"column {name!r}": values})
            # Sorting each side now is far quicker than sorting the pairs later.
            values, rank = canonical_order(values)
            values, codes = list(zip(repeat(name), values)), rank[codes]
        origins[f"column {name!r}"] = values
        ends.append(ids.add(values, distinct=True)[codes])
    if extra_nodes is not None:
        origins["nodes"] = extra = _read_extra(extra_nodes, names if bipartite else ())
        ids.add(extra, distinct=True)
    nodes, rank = canonical_order(ids.nodes)
    _check_spelling(nodes, origins)
    return nodes, rank[ends[0]], rank[ends[1]]


def _read_extra(nodes: Iterable[Hashable], sides: tuple) -> list[Hashable]:
    extra = list(dict.fromkeys(as_list(nodes)))
    for node in extra:
        if node is None or is_missing(node):
            raise ValueError("nodes holds a missing value. Drop it, as with .dropna().")
        if sides and not (isinstance(node, tuple) and len(node) == 2 and node[0] in sides):
            raise ValueError(
                f"nodes holds {node!r}, and with bipartite=True a node is a pair of column name "
                f"and id. Write {(sides[0], node)!r} or {(sides[1], node)!r}."
            )
    return extra


def _check_spelling(nodes: list[Hashable], origins: dict[str, list[Hashable]]) -> None:
    if twins := [nodes[at] for at in lookalikes(nodes)]:
        places = [next(key for key in origins if node in set(origins[key])) for node in twins]
        refuse_lookalikes(twins, places)


def _read_ids(table: Table, name: Any) -> tuple[list[Hashable], np.ndarray]:
    column = table.complete_column(name)
    values, codes = table.factors(name)
    if column.dtype.is_float() and all(value.is_integer() for value in values):
        # An empty row, skipped by now, is enough to make pandas read whole numbers as floats.
        floats = column.to_numpy()
        rounded = np.spacing(abs(floats)) > 1
        if rounded.any():
            raise ValueError(
                f"{table.cell(name, int(rounded.argmax()))} holds an id that is too long for a "
                "float and may have lost digits. Read the column as text or as dtype='Int64'."
            )
        values = list(map(int, values))
    return values, codes


def _read_weights(table: Table, name: Any) -> Any:
    column = table.column(name)
    if fits_numpy(column) and not column.null_count():
        return column.to_numpy().astype(np.float64, copy=False)
    if column.dtype == nw.String:
        # One such cell makes a reader take the whole column for text.
        for at, text in enumerate(column.to_list()):
            if isinstance(text, str) and not re.fullmatch(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?", text):
                raise TypeError(
                    f"{table.cell(name, at)} has weight {text!r}, which is no number. Correct it, "
                    "or tell the file's reader how numbers are written, as with decimal=','."
                )
    # A null is a missing weight, while NaN is refused, and only the objects tell them apart.
    return [None if is_pandas_na(value) else value for value in column.to_list()]
