"""Assign the rows of a table to snapshots."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np

from .columns import Table, factorize, factorize_numbers, fits_numpy
from .forms import in_time_order
from .nodes import lookalikes, refuse_lookalikes
from .text_times import in_text_order, natural_key
from .widths import has_nanoseconds, in_months, parse_width

#: The bin of each row, and a function from bins to their starts.
_Bins = tuple[np.ndarray, Callable[[np.ndarray], list[Any]]]

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01", "us")
_A_MONDAY = np.datetime64("1970-01-05", "us")


def assign_layers(table: Table, name: Any, every: Any) -> tuple[list[Any], np.ndarray]:
    """The snapshots' times in order, and the snapshot of each row."""
    time = table.complete_column(name)
    if every is None:
        are_instants = time.dtype in (nw.Datetime, nw.Duration)
        return _distinct_instants(time) if are_instants else _distinct(time, *table.factors(name))
    try:
        bins, starts = _bin(time, every)
    except OverflowError:
        raise ValueError(
            f"Column {name!r} holds times too far out to count in the unit of every={every!r}. "
            "Choose a coarser unit."
        ) from None
    first, last = int(bins.min()), int(bins.max())
    _refuse_mostly_empty(bins, last - first + 1, starts, every)
    every_bin = np.arange(first, last + 1, dtype=np.int64 if abs(last) < 2**62 else object)
    return starts(every_bin), (bins - first).astype(np.int32)


def _distinct_instants(time: nw.Series) -> tuple[list[Any], np.ndarray]:
    instants = _instants(time)
    distinct, layer = factorize_numbers(instants.view(np.int64))
    a_row = np.empty(len(distinct), np.intp)
    a_row[layer] = np.arange(len(layer))
    if has_nanoseconds(instants[a_row]) and not time.implementation.is_pandas_like():
        return list(instants[a_row]), layer
    return _unambiguous(time[a_row].to_list()), layer


def _distinct(time: nw.Series, values: list, codes: np.ndarray) -> tuple[list[Any], np.ndarray]:
    if fits_numpy(time):
        return values, codes
    if twins := [values[at] for at in lookalikes(values)]:
        refuse_lookalikes(twins, [f"column {time.name!r}"] * 2)
    if nw.is_ordered_categorical(time):
        times = time.unique().sort().to_list()
    elif all(isinstance(value, str) for value in values):
        times = in_text_order(values, time.name)
    elif len({isinstance(value, str) for value in values if not isinstance(value, Real)}) > 1:
        raise TypeError(
            f"Column {time.name!r} mixes text with dates, as a spreadsheet does where it could "
            "not read some. Parse the column first, as with pandas.to_datetime."
        )
    else:
        times = in_time_order(sorted(values, key=natural_key))
    layer_of = {value: layer for layer, value in enumerate(times)}
    return times, np.array([layer_of[value] for value in values], np.int32)[codes]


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
        return _bin_numbers(time, width)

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


def _bin_numbers(time: nw.Series, width: Any) -> _Bins:
    values = time.to_numpy() if fits_numpy(time) else np.array(time.to_list(), object)
    if isinstance(width, int) and time.dtype.is_integer():
        exact = values.astype(np.int64 if values.max() < 2**63 and fits_numpy(time) else object)
        return exact // width, lambda bins: [int(bin_) * width for bin_ in bins.tolist()]
    ratio = values.astype(np.float64) / width
    if isinstance(width, int):
        return np.floor(ratio), lambda bins: [int(bin_) * width for bin_ in bins.tolist()]
    # A time on a boundary starts a snapshot, although 0.3 / 0.1 falls just short of 3.
    on_boundary = abs(ratio - np.rint(ratio)) <= 2 * np.spacing(abs(ratio))
    bins, step = np.where(on_boundary, np.rint(ratio), np.floor(ratio)), Decimal(repr(width))
    return bins, lambda bins: [float(int(bin_) * step) for bin_ in bins.tolist()]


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
    return _instants(time).astype(width.dtype) // width, lambda bins: _as_keys(bins * width)


def _bin_datetimes(time: nw.Series, width: np.timedelta64) -> _Bins:
    instants = _instants(time)
    earliest = time[int(instants.argmin())]
    zone = earliest.tzinfo
    if zone is None or has_nanoseconds(width):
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
        origin = (_EPOCH if width % (7 * _DAY) else _A_MONDAY) + 0 * width  # In the width's unit.
    bins = (clock.astype(origin.dtype) - origin) // width
    return bins, lambda bins: _as_keys(origin + bins * width)


def _as_keys(times: np.ndarray) -> list[Any]:
    """Python's own objects, unless they would lose digits."""
    if has_nanoseconds(times):
        return list(times)
    return times.astype(f"{times.dtype.kind}8[us]").tolist()


def _in_whole_days(width: np.timedelta64) -> bool:
    return in_months(width) or not width % _DAY


def _instants(time: nw.Series) -> np.ndarray:
    if getattr(time.dtype, "time_zone", None):
        time = time.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return time.to_numpy()


def _localize(clock: dt.datetime, zone: Any) -> dt.datetime:
    # The zones of pytz keep a single offset unless asked to localize.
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
