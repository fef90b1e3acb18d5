"""Where chains run, how they report progress, and how they are stopped."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import (
    FIRST_EXCEPTION,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from functools import partial
from types import TracebackType
from typing import Any, Self

lazy from tqdm.std import TqdmDefaultWriteLock, tqdm

from .._jit import stop_compiling_on
from .._terminal import is_watched
from .threads import serial_blas, usable_cores

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

PROGRESS_DELAY = 3.0
"""Seconds before the default progress bar appears."""

THREADED_SIZE = 10_000
"""Below this many links, threads lose more to the GIL than they gain."""


class Monitor:
    """A running task's line to the caller. In another process it is a fresh, unheard one."""

    def __init__(self, stopped: threading.Event | None = None) -> None:
        self.sweeps = 0
        self.stopped = stopped or threading.Event()
        self.on_pause: Callable[[], object] | None = None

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
        self._stopped, self._threads = threading.Event(), None
        if size >= THREADED_SIZE and (helpers := usable_cores() - 1):
            attach = partial(stop_compiling_on, self._stopped)
            self._threads = ThreadPoolExecutor(helpers, "nx_dynsbm", attach)
        self._executor = executor
        self._monitors: list[Monitor] = []
        self._bar = _progress_bar(progress)

    def __enter__(self) -> Self:
        serial_blas.__enter__()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._stopped.set()
        try:
            if self._threads:
                self._threads.shutdown(cancel_futures=True)
        finally:
            serial_blas.__exit__()
        if self._bar is not None:
            self._bar.close()

    def map[T](self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """Map in this process, for short calls."""
        return self.run(lambda item, _: function(item), list(items))

    def run[T](
        self, function: Callable[[Any, Monitor], T], tasks: list[Any], sweeps: int = 0
    ) -> list[T]:
        """Call ``function(task, monitor)`` for each task, which takes `sweeps` sweeps.

        Tasks that take none are preparation, and stay in this process.
        """
        monitors = [Monitor(self._stopped) for _ in tasks]
        if self._bar is not None and sweeps:
            self._monitors += monitors
            self._bar.total += sweeps * len(tasks)
        calls = list(zip(tasks, monitors, strict=True))
        remote = self._executor if sweeps else None
        executor = remote or (self._threads if len(calls) > 1 else None)
        if executor is None:
            return [self._run_here(function, *call, []) for call in calls]
        futures: list[Future[T]] = []
        try:
            futures.extend(executor.submit(function, *call) for call in calls)
            for at, call in enumerate(calls):
                # The caller works too, on what no thread has begun. So a task may itself call
                # `run`, and no short job waits for a thread to wake.
                if not remote and futures[at].cancel():
                    futures[at] = Future()
                    futures[at].set_result(self._run_here(function, *call, futures))
            # `wait` never reports a future that was cancelled by its executor's shutdown.
            while waiting := self._unfinished(futures):
                wait(waiting, 0.1, FIRST_EXCEPTION)
                _credit(futures, monitors, sweeps)
            _credit(futures, monitors, sweeps)
            self._show_progress()
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def _run_here[T](
        self, function: Callable[[Any, Monitor], T], task: Any, monitor: Monitor, others: list
    ) -> T:
        monitor.on_pause = partial(self._unfinished, others)
        result = function(task, monitor)
        self._show_progress()
        return result

    def _unfinished[T](self, futures: list[Future[T]]) -> list[Future[T]]:
        """Show the progress, and raise if a task has failed or was cancelled."""
        self._show_progress()
        waiting = []
        for future in futures:
            if future.done():
                future.result()
            else:
                waiting.append(future)
        return waiting

    def _show_progress(self) -> None:
        if self._bar is not None:
            self._bar.update(sum(monitor.sweeps for monitor in self._monitors) - self._bar.n)


def _credit[T](futures: list[Future[T]], monitors: list[Monitor], sweeps: int) -> None:
    """Count the sweeps of finished tasks, since those in other processes report none."""
    for future, monitor in zip(futures, monitors, strict=True):
        if future.done():
            monitor.sweeps = sweeps


def _progress_bar(progress: bool | None) -> Any:
    if not (is_watched() if progress is None else progress):
        return None

    class Bar(tqdm):
        monitor_interval = 0  # or tqdm leaves a thread behind

    # The usual lock spans processes, and making it would fix multiprocessing's start method.
    Bar.set_lock(TqdmDefaultWriteLock.th_lock)
    delay = 0 if progress else PROGRESS_DELAY
    return Bar(
        total=0, desc="Sampling", unit="sweep", delay=delay, miniters=0, leave=bool(progress)
    )
