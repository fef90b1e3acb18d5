"""Checks of arguments that several parts of the package take."""

from numbers import Integral
from typing import Any


def whole_number(name: str, value: Any, least: int) -> int:
    """Return `value` as an `int`, unless it is no integer or is below `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer or None, not {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    return int(value)
