"""Assign the rows of a table to snapshots."""

import datetime as dt
import re
from collections.abc import Callable
from typing import Any

import narwhals as nw
import numpy as np

from .columns import factorize, factorize_numbers
from .forms import in_time_order
from .widths import in_months, parse_width

#: The bin of each row, and a function from bins to their starts.
_Bins = tuple[np.ndarray, Callable[[np.ndarray], list[Any]]]

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01", "us")
_A_MONDAY = np.datetime64("1970-01-05", "us")


def assign_layers(time: nw.Series, every: Any) -> tuple[list[Any], np.ndarray]:
    """The snapshots' times in order, and the snapshot of each row."""
    if every is None:
        return _distinct_times(time)
    bins, starts = _bin(time, every)
    first, last = int(bins.min()), int(bins.max())
    _refuse_mostly_empty(bins, last - first + 1, starts, every)
    return starts(np.arange(first, last + 1)), (bins - first).astype(np.int32)


def _distinct_times(time: nw.Series) -> tuple[list[Any], np.ndarray]:
    if time.dtype in (nw.Datetime, nw.Duration):
        distinct, layer = factorize_numbers(_instants(time).view(np.int64))
        a_row = np.empty(len(distinct), np.intp)
        a_row[layer] = np.arange(len(layer))
        return _unambiguous(time[a_row].to_list()), layer
    values, codes = factorize(time)
    if time.dtype.is_numeric() and time.dtype != nw.Decimal:
        return values, codes
    if nw.is_ordered_categorical(time):
        times = time.unique().sort().to_list()
    else:
        times = in_time_order(sorted(values, key=_natural_key))
    layer_of = {value: layer for layer, value in enumerate(times)}
    return times, np.array([layer_of[value] for value in values], np.int32)[codes]


def _natural_key(name: object) -> tuple[list[Any], str]:
    """Puts "week 2" before "week 10"."""
    parts = re.split(r"(\d+)", str(name))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], str(name)


def _bin(time: nw.Series, every: Any) -> _Bins:
    width = parse_width(every)
    if time.dtype in (nw.Object, nw.Categorical, nw.Enum):  # These hide their values' type.
        time = nw.new_series(time.name, time.to_list(), backend=time.implementation)
    if time.dtype.is_numeric():
        if isinstance(width, np.timedelta64):
            seconds = width.astype("m8[us]").astype(np.int64) / 1e6
            raise TypeError(
                f"Column {time.name!r} holds numbers, so every={every!r} must be a number in the "
                f"same unit: every={seconds:.12g} if that is seconds. Or convert it to datetimes."
            )
        values: Any = time.to_numpy().astype(np.int64 if time.dtype.is_integer() else np.float64)
        return values // width, lambda bins: [int(bin_) * width for bin_ in bins.tolist()]

    are_dates = time.dtype in (nw.Date, nw.Object) and type(time[0]) is dt.date
    if not (are_dates or time.dtype in (nw.Datetime, nw.Duration)):
        raise TypeError(
            f"Column {time.name!r} holds values such as {time[0]!r}, and every needs numbers or "
            "dates. Parse the column first, as with pandas.to_datetime or polars' "
            "str.to_datetime, or leave out every to make each value a snapshot."
        )
    if not isinstance(width, np.timedelta64):
        raise TypeError(
            f"Column {time.name!r} holds dates or durations, so every={every!r} needs a unit, "
            "as in '1h' or '7d'."
        )
    if are_dates:
        return _bin_dates(time, width)
    return _bin_durations(time, width) if time.dtype == nw.Duration else _bin_datetimes(time, width)


def _bin_dates(time: nw.Series, width: np.timedelta64) -> _Bins:
    if not _in_whole_days(width):
        raise ValueError(f"Column {time.name!r} holds dates, so every must be whole days.")
    if time.dtype == nw.Date:
        days = time.to_numpy()
    else:
        values, codes = factorize(time)
        days = np.array(values, "M8[D]")[codes]
    bins, starts = _bin_clock(days, width)
    return bins, lambda bins: [start.date() for start in starts(bins)]


def _bin_durations(time: nw.Series, width: np.timedelta64) -> _Bins:
    if in_months(width):
        raise ValueError(f"Column {time.name!r} holds durations, so every must be days or less.")
    return _instants(time).astype("m8[us]") // width, lambda bins: (bins * width).tolist()


def _bin_datetimes(time: nw.Series, width: np.timedelta64) -> _Bins:
    instants = _instants(time)
    earliest = time[int(instants.argmin())]
    zone = earliest.tzinfo
    if zone is None:
        return _bin_clock(instants, width)
    if _in_whole_days(width):
        # Days run from midnight to midnight, even those that last 23 or 25 hours.
        bins, starts = _bin_clock(time.dt.replace_time_zone(None).to_numpy(), width)
        return bins, lambda bins: [_localize(start, zone) for start in starts(bins)]
    # Shorter snapshots all last equally long, so they follow a clock that is never changed.
    offset = earliest.utcoffset()
    bins, starts = _bin_clock(instants + np.timedelta64(offset), width)
    fixed = dt.timezone(offset)
    return bins, lambda bins: _unambiguous(
        [start.replace(tzinfo=fixed).astimezone(zone) for start in starts(bins)]
    )


def _bin_clock(clock: np.ndarray, width: np.timedelta64) -> _Bins:
    """Bin datetimes that have no zone."""
    if in_months(width):
        origin = _EPOCH.astype("M8[M]")
    else:
        origin = _EPOCH if width % (7 * _DAY) else _A_MONDAY
    bins = (clock.astype(origin.dtype) - origin) // width
    return bins, lambda bins: (origin + bins * width).astype("M8[us]").tolist()


def _in_whole_days(width: np.timedelta64) -> bool:
    return in_months(width) or not width % _DAY


def _instants(time: nw.Series) -> np.ndarray:
    if getattr(time.dtype, "time_zone", None):
        time = time.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return time.to_numpy()


def _localize(clock: dt.datetime, zone: Any) -> dt.datetime:
    # pandas 2 uses pytz, whose zones keep a single offset unless asked to localize.
    return zone.localize(clock) if hasattr(zone, "localize") else clock.replace(tzinfo=zone)


def _unambiguous(times: list[Any]) -> list[Any]:
    """When clocks go back, an hour comes twice, and Python takes the two for equal keys."""
    if any(getattr(time, "fold", 0) for time in times):
        return [time.astimezone(dt.timezone(time.utcoffset())) for time in times]
    return times


def _refuse_mostly_empty(bins: np.ndarray, count: int, starts: Callable, every: Any) -> None:
    if count <= 100_000:
        return
    filled = np.unique(bins)
    if count - len(filled) > min(max(100_000, 100 * len(filled)), 10_000_000):
        first, last = starts(filled[[0, -1]])
        raise ValueError(
            f"every={every!r} cuts the time from {first} to {last} into {count:,} snapshots, of "
            f"which only {len(filled):,} have rows. Check the unit of every and look for stray "
            "times, or leave out every to make each distinct time a snapshot."
        )
