"""Pause Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that keeps millions of objects alive, which would be scanned again and again."""
    collecting = gc.isenabled()
    try:
        if collecting:
            gc.disable()
        yield
    finally:
        if collecting:
            gc.enable()
