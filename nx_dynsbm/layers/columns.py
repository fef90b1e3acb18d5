"""Turn the columns of a table into checked arrays."""

from typing import Any

import narwhals as nw
import numpy as np


class Table:
    """A pandas or polars table without its wholly empty rows."""

    def __init__(self, native: Any, required: dict[str, Any]) -> None:
        frame = nw.from_native(native, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        if not isinstance(frame, nw.DataFrame):
            raise TypeError(
                f"table must be a pandas or polars DataFrame, not {type(native).__name__}. "
                "Read a file with pandas.read_csv or polars.read_csv first."
            )
        for argument, name in required.items():
            if name not in frame.columns:
                raise ValueError(
                    f"{argument}={name!r} is not a column. The columns are {frame.columns}."
                )
        self._frame, self._rows = frame, np.arange(len(frame))
        blank = _blanks(frame.get_column(required["source"]))
        if blank.any():
            for name in frame.columns:
                blank = blank & _blanks(frame.get_column(name))
            self._rows = self._rows[~blank]
            self._frame = frame[self._rows]
        if not len(self._frame):
            raise ValueError("The table has no rows, so there are no snapshots.")

    def column(self, name: Any) -> nw.Series:
        return self._frame.get_column(name)

    def complete_column(self, name: Any) -> nw.Series:
        """A column that has a value in every row."""
        column = self.column(name)
        blank = _blanks(column)
        if blank.any():
            raise ValueError(
                f"{self.cell(name, int(blank.argmax()))} is blank or not finite. "
                "Fill it in, or drop the row."
            )
        return column

    def cell(self, name: Any, at: int) -> str:
        """How to point the user to a cell."""
        return f"Column {name!r}, row {self._rows[at]} (counting from 0),"


def factorize(column: nw.Series) -> tuple[list[Any], np.ndarray]:
    """The distinct values as Python objects, and the position among them of each row's value."""
    if column.dtype.is_integer() or column.dtype.is_float():
        distinct, codes = factorize_numbers(column.to_numpy())
        return distinct.tolist(), codes
    if column.implementation.is_pandas_like():
        codes, distinct = column.to_native().factorize()
        return distinct.tolist(), codes
    values = column.unique().to_list()
    return values, column.replace_strict(
        values, range(len(values)), return_dtype=nw.Int32
    ).to_numpy()


def factorize_numbers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in ascending order, and the position among them of each value."""
    if np.can_cast(values.dtype, np.int64):
        least, most = int(values.min()), int(values.max())
        if most - least < 4 * len(values):  # A table with a slot for each value saves the sort.
            slots = values - np.int64(least)
            seen = np.zeros(most - least + 1, bool)
            seen[slots] = True
            return seen.nonzero()[0] + least, (seen.cumsum(dtype=np.int32) - 1)[slots]
    return np.unique(values, return_inverse=True)


def _blanks(column: nw.Series) -> np.ndarray:
    if column.dtype.is_float():
        return ~np.isfinite(column.to_numpy())
    blank = column.is_null().to_numpy()
    if column.dtype in (nw.String, nw.Categorical, nw.Object):
        blank = blank | column.is_in([""]).fill_null(False).to_numpy()
    return blank
