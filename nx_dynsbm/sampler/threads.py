"""What BLAS and the compiler must do differently while chains run on threads."""

import threading

import numpy  # noqa: F401 (loads the BLAS that is looked up below)
from numba.core import event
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


class _CompilerBrake(event.Listener):
    """Ends a worker thread's compilation between two of numba's passes, once the caller has left.

    Ctrl-C reaches only the calling thread, which would wait for a whole kernel to compile.
    """

    def __init__(self) -> None:
        self._thread = threading.local()
        event.register("numba:run_pass", self)

    def attach(self, stopped: threading.Event) -> None:
        """Make the present thread heed `stopped`."""
        self._thread.stopped = stopped

    def on_start(self, _: event.Event) -> None:
        stopped = getattr(self._thread, "stopped", None)
        if stopped and stopped.is_set():
            # numba would catch an `Exception` and try another way to compile.
            raise KeyboardInterrupt

    def on_end(self, _: event.Event) -> None:
        pass


compiler_brake = _CompilerBrake()
