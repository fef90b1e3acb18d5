"""What BLAS must do differently while chains run on threads."""

import threading

import numpy  # noqa: F401 (loads the BLAS that is looked up below)
from threadpoolctl import ThreadpoolController


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs.

    Its own threads spin while they wait, which takes the cores from the chains. The limit is
    global, so it is counted: fits that overlap must not restore each other's.
    """

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._libraries.limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()
