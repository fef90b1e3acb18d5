"""Refuse work whose result cannot fit in memory."""

import math
import sys

import psutil

from . import _container

_SMALL = 2**24
"""Fewer bytes than this are not worth the time that it takes to look up a process's limits."""


def require_memory(size: float, what: str, remedy: str) -> None:
    """Raise `ValueError` if `size` bytes are more than this process can still have."""
    free: float = psutil.virtual_memory().available
    if size > _SMALL:
        free = max(0, min(free, _container.free_memory(), _left_by_ulimit()))
    if size > free:
        raise ValueError(
            f"{what} would take {size / 2**30:,.1f} GiB of memory and "
            f"{free / 2**30:,.1f} GiB is free. {remedy}"
        )


def _left_by_ulimit() -> float:
    if sys.platform != "linux":
        return math.inf
    process = psutil.Process()
    used = process.memory_info()
    limits = process.rlimit(psutil.RLIMIT_AS)[0], process.rlimit(psutil.RLIMIT_DATA)[0]
    return min(
        math.inf if limit == psutil.RLIM_INFINITY else limit - taken
        for limit, taken in zip(limits, (used.vms, used.data), strict=True)
    )
