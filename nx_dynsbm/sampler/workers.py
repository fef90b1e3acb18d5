"""Where chains run, how they report progress, and how they are stopped."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Executor, ThreadPoolExecutor, wait
from functools import partial
from types import TracebackType
from typing import Any, Self, TypeVar

from .._jit import stop_compiling_on
from .._terminal import is_watched
from .threads import serial_blas

T = TypeVar("T")

PROGRESS_DELAY = 3.0
"""Seconds before the default progress bar appears."""

THREADED_SIZE = 20_000
"""Below this many links, threads lose more to the GIL than they gain."""


class Monitor:
    """A running task's line to the caller. In another process it is a fresh, unheard one."""

    def __init__(self, stopped: threading.Event | None = None) -> None:
        self.sweeps = 0
        self.stopped = stopped or threading.Event()
        self.on_pause: Callable[[], None] | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Monitor, ()

    def pause(self) -> None:
        """Call this between compiled calls. It raises if the caller has given up."""
        if self.stopped.is_set():
            raise CancelledError
        if self.on_pause:
            self.on_pause()


class Workers:
    """Runs tasks on the user's executor or on threads. On exit none of its threads is left."""

    def __init__(self, executor: Executor | None, size: int, progress: bool | None) -> None:
        if executor is not None and not isinstance(executor, Executor):
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}. "
                "For Dask, pass client.get_executor()."
            )
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._stopped, self._threads = threading.Event(), None
        if cores > 1 and size >= THREADED_SIZE:
            attach = partial(stop_compiling_on, self._stopped)
            self._threads = ThreadPoolExecutor(cores, "nx_dynsbm", attach)
        self._executor = executor
        self._monitors: list[Monitor] = []
        self._bar = _progress_bar(progress)

    def __enter__(self) -> Self:
        serial_blas.__enter__()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        serial_blas.__exit__()
        self._stopped.set()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        if self._bar is not None:
            self._bar.close()

    def map(self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """Map in this process, for short calls."""
        return list((self._threads.map if self._threads else map)(function, items))

    def run(
        self, function: Callable[[Any, Monitor], T], tasks: list[Any], sweeps: int = 0
    ) -> list[T]:
        """Call ``function(task, monitor)`` for each task, which takes `sweeps` sweeps.

        Tasks that take none are preparation, and stay in this process.
        """
        monitors = [Monitor(self._stopped) for _ in tasks]
        self._monitors += monitors
        if self._bar is not None:
            self._bar.total += sweeps * len(tasks)
        executor = self._executor if sweeps and self._executor else self._threads
        if executor is None:
            for monitor in monitors:
                monitor.on_pause = self._show_progress
            return list(map(function, tasks, monitors))
        futures = [executor.submit(function, *call) for call in zip(tasks, monitors, strict=True)]
        try:
            waiting = set(futures)
            while waiting:
                done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                    monitors[futures.index(future)].sweeps = sweeps
                self._show_progress()
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def _show_progress(self) -> None:
        if self._bar is not None:
            self._bar.update(sum(monitor.sweeps for monitor in self._monitors) - self._bar.n)


def _progress_bar(progress: bool | None) -> Any:
    if not (is_watched() if progress is None else progress):
        return None
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # or tqdm leaves a thread behind

    delay = 0 if progress else PROGRESS_DELAY
    return Bar(
        total=0, desc="Sampling", unit="sweep", delay=delay, miniters=0, leave=bool(progress)
    )
