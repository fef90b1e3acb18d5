"""Understand `every`, the width of a snapshot."""

import datetime
import math
import re
from numbers import Real
from typing import Any

import numpy as np

_UNITS = {
    "ns": (1, "ns"),
    "us": (1, "us"),
    "ms": (1, "ms"),
    **dict.fromkeys(["s", "S", "sec", "second"], (1, "s")),
    **dict.fromkeys(["m", "min", "minute"], (1, "m")),
    **dict.fromkeys(["h", "H", "hour"], (1, "h")),
    **dict.fromkeys(["d", "D", "day"], (1, "D")),
    **dict.fromkeys(["w", "W", "week"], (7, "D")),
    **dict.fromkeys(["mo", "month"], (1, "M")),
    **dict.fromkeys(["q", "Q", "quarter"], (3, "M")),
    **dict.fromkeys(["y", "Y", "year"], (12, "M")),
}


def parse_width(every: Any) -> int | float | np.timedelta64:
    """A positive number, or timedelta in months, microseconds or, if need be, nanoseconds."""
    width: Any = _parse_text(every) if isinstance(every, str) else every
    if isinstance(width, datetime.timedelta | np.timedelta64):
        width = width.to_numpy() if hasattr(width, "to_numpy") else np.timedelta64(width)
        if np.datetime_data(width.dtype)[0] in "MY":
            width = width.astype("m8[M]")
        else:
            width = width.astype("m8[ns]" if has_nanoseconds(width) else "m8[us]")
        size = width.astype(np.int64)
    elif isinstance(width, Real) and not isinstance(width, bool):
        size = width = int(every) if float(every).is_integer() else float(every)
    else:
        raise TypeError(f"every must be a number, a timedelta or text such as '1h', not {every!r}.")
    if not 0 < size < math.inf:
        raise ValueError(f"every must be positive and finite, not {every!r}.")
    return width


def has_nanoseconds(times: Any) -> bool:
    """Whether numpy datetimes or timedeltas are finer than Python's can be."""
    return np.datetime_data(times.dtype)[0] == "ns" and bool((times.view(np.int64) % 1000).any())


def in_months(width: np.timedelta64) -> bool:
    return width.dtype == "m8[M]"


def _parse_text(text: str) -> np.timedelta64:
    if match := re.fullmatch(r"\s*(\d*)\s*([A-Za-z]+)\s*", text):
        number, unit = match.groups()
        if len(unit) > 3:
            unit = unit.lower().removesuffix("s")
        if unit in _UNITS:
            factor, code = _UNITS[unit]
            return np.timedelta64(int(number or 1) * factor, code)  # type: ignore[call-overload]
    raise ValueError(
        f"every={text!r} is not a width. Write a whole number and one of the units ns, us, ms, "
        "s, min, h, d, w, mo, q and y, such as '90min'; or pass a timedelta, or a number."
    )
