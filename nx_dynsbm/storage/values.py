"""Nodes, times, ids and attributes as JSON that keeps their types.

What JSON can hold stands for itself. Anything else is a list: its type's name, then parts.
"""

import datetime as dt
import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from .._extras import import_extra

STORABLE = "numbers, strings, dates, durations and tuples of these"

_PLAIN = {str, int, bool, type(None)}
_NUMPY = re.compile(
    r"bool|u?int\d+|float(16|32|64)|complex(64|128)|(datetime|timedelta)64(\[\w+])?"
)


class UnstorableError(TypeError):
    """A value would not come back equal and of the same type."""


def encode_all(values: Sequence[Any]) -> list[Any]:
    return list(values) if _PLAIN.issuperset(map(type, values)) else list(map(encode, values))


def decode_all(items: Any) -> list[Any]:
    if not isinstance(items, list):
        raise ValueError(f"a list is expected, not {items!r:.40}")
    return items if _PLAIN.issuperset(map(type, items)) else list(map(decode, items))


def encode(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN or (kind is float and math.isfinite(value)):
        return value
    if kind.__module__ == "numpy" and isinstance(value, np.generic):
        if kind is np.str_:
            return ["numpy.str", str(value)]
        if _NUMPY.fullmatch(value.dtype.name):
            number = value.astype(np.int64) if value.dtype.kind in "mM" else value
            return ["numpy", value.dtype.name, encode(number.item())]
    elif (name := _name_of(kind)) in _PARTS:
        return [name, *encode_all(_PARTS[name](value))]
    raise UnstorableError(f"{value!r:.60} is of type {kind.__qualname__}")


def decode(item: Any) -> Any:
    if isinstance(item, dict):
        raise ValueError(f"{item!r:.40} is no value")
    if not isinstance(item, list):
        return item
    return _BUILDERS[item[0]](*decode_all(item[1:]))


def _name_of(kind: type) -> str:
    """Subclasses get other names, and pandas need not be imported to know its types."""
    return f"{kind.__module__.partition('.')[0]}.{kind.__qualname__}".removeprefix("builtins.")


def _zone_of(moment: dt.datetime) -> str | dt.timedelta | None:
    """The name of the zone, as zoneinfo or pytz has it, or else its offset."""
    name = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return name or moment.utcoffset()


def _zone(zone: str | dt.timedelta | None) -> dt.tzinfo | None:
    if zone is None:
        return None
    return ZoneInfo(zone) if isinstance(zone, str) else dt.timezone(zone)


def _datetime(text: str, zone: str | dt.timedelta | None) -> dt.datetime:
    moment = dt.datetime.fromisoformat(text)
    # Where the clocks repeat an hour, the offset says which of the two is meant.
    first = moment.replace(tzinfo=_zone(zone))
    return first if first.utcoffset() == moment.utcoffset() else first.replace(fold=1)


def _timestamp(utc: np.datetime64, zone: str | dt.timedelta | None) -> Any:
    moment = import_extra("pandas").Timestamp(utc)
    return moment if zone is None else moment.tz_localize("UTC").tz_convert(_zone(zone))


def _numpy(name: str, number: Any) -> Any:
    if not _NUMPY.fullmatch(name) or not isinstance(number, int | float | complex):
        raise ValueError(f"{number!r:.40} is no number of type {name!r:.40}")
    return np.array(number, name)[()]


_PARTS: dict[str, Callable[[Any], Sequence[Any]]] = {
    "tuple": lambda items: items,
    "float": lambda number: [repr(number)],
    "complex": lambda number: [number.real, number.imag],
    "decimal.Decimal": lambda number: [str(number)],
    "fractions.Fraction": Fraction.as_integer_ratio,
    "datetime.date": lambda day: [day.isoformat()],
    "datetime.datetime": lambda moment: [moment.isoformat(), _zone_of(moment)],
    "datetime.timedelta": lambda span: [span.days, span.seconds, span.microseconds],
    "pandas.Timestamp": lambda moment: [moment.asm8, _zone_of(moment)],
    "pandas.Timedelta": lambda span: [span.asm8],
    "pandas.Period": lambda period: [period.ordinal, period.freqstr],
}
_BUILDERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *items: items,
    "float": float,
    "complex": complex,
    "decimal.Decimal": Decimal,
    "fractions.Fraction": lambda above, below: Fraction(above, int(below)),
    "datetime.date": dt.date.fromisoformat,
    "datetime.datetime": _datetime,
    "datetime.timedelta": dt.timedelta,
    "pandas.Timestamp": _timestamp,
    "pandas.Timedelta": lambda span: import_extra("pandas").Timedelta(span),
    "pandas.Period": lambda at, freq: import_extra("pandas").Period(ordinal=at, freq=freq),
    "numpy": _numpy,
    "numpy.str": lambda text: np.str_(str(text)),
}
