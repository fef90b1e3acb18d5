"""Turn the columns of a table into checked arrays."""

from collections import defaultdict
from itertools import count
from typing import Any

import narwhals as nw
import numpy as np

from .nodes import is_blank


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
        self._factors: dict[Any, tuple[list[Any], np.ndarray]] = {}
        blank = self._blanks(required["source"])
        if blank.any():
            self._rows = empty = self._rows[blank]
            for name in frame.columns:
                self._rows = empty = empty[_are_blank(self.column(name))]
            self._rows = np.delete(np.arange(len(frame)), empty)
            self._factors.clear()
        if not len(self._rows):
            raise ValueError("The table has no rows, so there are no snapshots.")

    def column(self, name: Any) -> nw.Series:
        column = self._frame.get_column(name)
        if "string_view" in str(_native_type(column)):
            # Arrow can do little with its views of strings.
            column = nw.new_series(name, column.to_list(), backend=column.implementation)
        return column if len(self._rows) == len(column) else column[self._rows]

    def complete_column(self, name: Any) -> nw.Series:
        """A column that has a value in every row."""
        blank = self._blanks(name)
        if blank.any():
            raise ValueError(
                f"{self.cell(name, int(blank.argmax()))} is blank or not finite. "
                "Fill it in, or drop the row."
            )
        return self.column(name)

    def factors(self, name: Any) -> tuple[list[Any], np.ndarray]:
        """The result of `factorize` for a column."""
        if name not in self._factors:
            try:
                self._factors[name] = factorize(self.column(name))
            except TypeError as error:
                raise TypeError(
                    f"Column {name!r} holds a value of an {error}. Give each row one id and one "
                    "time, as with the table's explode method."
                ) from None
        return self._factors[name]

    def cell(self, name: Any, at: int) -> str:
        """How to point the user to a cell."""
        return f"Column {name!r}, row {self._rows[at]} (counting from 0),"

    def _blanks(self, name: Any) -> np.ndarray:
        column = self.column(name)
        if column.dtype.is_float():
            return ~np.isfinite(column.to_numpy())
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            return column.is_null().to_numpy()
        values, codes = self.factors(name)
        if set(map(type, values)) == {str} and all(map(str.strip, values)):
            return np.zeros(len(codes), bool)
        return np.fromiter(map(is_blank, values), bool, len(values))[codes]


def fits_numpy(column: nw.Series) -> bool:
    """Whether the column holds numbers of a type that numpy has."""
    wide = column.dtype in (nw.Int128, nw.UInt128)
    return (column.dtype.is_integer() or column.dtype.is_float()) and not wide


def factorize(column: nw.Series) -> tuple[list[Any], np.ndarray]:
    """The distinct values as Python objects, and the position among them of each row's value."""
    if fits_numpy(column):
        distinct, codes = factorize_numbers(column.to_numpy())
        return distinct.tolist(), codes
    if column.implementation.is_pandas_like():
        codes, distinct = column.to_native().factorize(use_na_sentinel=False)
        return distinct.tolist(), codes
    if column.dtype == nw.String and len(column) > column.null_count() == 0:
        values = column.unique().to_list()
        numbers = column.replace_strict(values, range(len(values)), return_dtype=nw.Int32)
        return values, numbers.to_numpy()
    number: defaultdict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(number.__getitem__, column.to_list()), np.int32, len(column))
    return list(number), codes


def factorize_numbers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in ascending order, and the position among them of each value."""
    if np.can_cast(values.dtype, np.int64) and len(values):
        least, most = int(values.min()), int(values.max())
        if most - least < 4 * len(values):  # A table with a slot for each value saves the sort.
            slots = values - np.int64(least)
            seen = np.zeros(most - least + 1, bool)
            seen[slots] = True
            return seen.nonzero()[0] + least, (seen.cumsum(dtype=np.int32) - 1)[slots]
    return np.unique(values, return_inverse=True)


def _are_blank(column: nw.Series) -> np.ndarray:
    return np.fromiter(map(is_blank, column.to_list()), bool, len(column))


def _native_type(column: nw.Series) -> object:
    native = column.to_native()
    return native.type if column.implementation.is_pyarrow() else native.dtype
