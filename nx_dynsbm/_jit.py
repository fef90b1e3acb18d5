"""How this package compiles with numba.

Compiled code never allocates: callers pass in outputs and scratch space. That lets numba drop
reference counting, which would otherwise dominate both the compile time and every call that
takes a tuple of arrays.

Only a `kernel` may be called from Python. The other two kinds are compiled without the wrapper
that would allow it, and crash the process if called. A test reaches one through `numba.njit`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

wide = cast(Callable[[Any], int], np.int64)
"""Widen a narrow integer or a constant, so that a function that takes it is compiled only once."""

# Sums may be reordered, so that loops vectorise. Infinities keep their meaning.
_njit: Any = numba.njit
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile, on first use, a function that Python calls. It releases the GIL."""
    try:
        return cast(F, _njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return cast(F, _njit(nogil=True, **_OPTIONS)(function))


def step(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return cast(F, _njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """Compile a small function that only compiled code calls, from inner loops."""
    return cast(F, _njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
