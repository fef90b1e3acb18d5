"""Let Python run kernels as numba would, for debugging under NUMBA_DISABLE_JIT=1."""

import math
from collections.abc import Callable
from functools import wraps
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import gammaln

_AS_IN_C: dict[str, Any] = {
    name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "sqrt")
}
_MATH = SimpleNamespace(**vars(math) | _AS_IN_C | {"lgamma": gammaln})


def allow_infinities(function: Callable[..., Any]) -> None:
    """Make `math` return infinities in the function's module, where Python's own would raise."""
    if function.__globals__.get("math") is math:
        function.__globals__["math"] = _MATH


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Run a kernel as numba would: with records, widened integers and silent overflow."""

    allow_infinities(function)

    @wraps(function)
    def run(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_as_numba_sees, arguments), **named)

    return run


class _Widening(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return np.int64(item) if isinstance(item, np.integer) else item


def _as_numba_sees(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.names:
        return value.view((np.record, value.dtype))
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8:
        return value.view(_Widening)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_numba_sees, value))
    return value
