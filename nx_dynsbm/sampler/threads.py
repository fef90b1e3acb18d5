"""How many threads a fit may use, and keeping BLAS from adding its own."""

import math
import os
import threading

import numpy  # noqa: F401 (loads the BLAS that is looked up below)
from threadpoolctl import ThreadpoolController

from .._container import cpu_quota


def usable_cores() -> int:
    """The processors that this process may run on, or as many as its container pays for."""
    return math.ceil(min(os.process_cpu_count() or 1, cpu_quota()))


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs.

    Its own threads spin while they wait, which takes the cores from the chains. The limit is the
    whole process's in some libraries and the calling thread's in others. So every thread that
    leaves restores it, and a passing thread sets it again for the fits that still run.
    """

    def __init__(self) -> None:
        self._controller = ThreadpoolController().select(user_api="blas")
        self._libraries = self._controller.lib_controllers
        self._lock = threading.Lock()
        self._users: list[int] = []
        self._original: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._original = [library.num_threads for library in self._libraries]
            if threading.get_ident() not in self._users:
                self._set([1] * len(self._libraries))
            self._users.append(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users.remove(threading.get_ident())
            if threading.get_ident() in self._users:
                return
            self._set(self._original)
            if self._users:
                passing = threading.Thread(target=self._set, args=[[1] * len(self._libraries)])
                passing.start()
                passing.join()

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(self._libraries, counts, strict=True):
            library.set_num_threads(count)
        # threadpoolctl ignores all other threads until this one has left a `with` block.
        with self._controller.limit():
            pass


serial_blas = _SerialBlas()
