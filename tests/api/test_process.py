"""A fit as one part of a running program: what it prints, what it leaves, and how it stops."""

import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import networkx as nx
import numpy as np
import pytest
from fit_helpers import assert_finds, clear_groups, faint_groups, outcome
from threadpoolctl import threadpool_info, threadpool_limits

from nx_dynsbm.generators import mixing_partition_snapshots
from nx_dynsbm.sampler import workers
from nx_dynsbm.sampler.workers import Workers

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


@pytest.fixture(params=["serial", "threaded"])
def threads(request, monkeypatch):
    """Run small networks as they are run, and as large ones are."""
    if request.param == "threaded":
        monkeypatch.setattr(workers, "THREADED_SIZE", 0)


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C unless told otherwise."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@posix
@pytest.mark.parametrize(
    ("n", "model"),
    [(200, "diagonally_dominant"), (3000, "assortative")],
    ids=["serial", "threaded"],
)
def test_ctrl_c(entry, n, model, interruptible):
    (graphs, truth), fit = clear_groups(), partial(entry, model=model)
    large, _ = mixing_partition_snapshots(n, 4, 6, 0.4, 3, matrices=True, seed=1)
    fit(large, warmup=1, draws=20, chains=1)  # Compile, which is tested below.
    before = set(threading.enumerate())
    timer = threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        fit(large, warmup=10**8)
    timer.join()
    assert set(threading.enumerate()) <= before
    assert_finds(fit(graphs), truth)


@posix
def test_ctrl_c_while_the_first_call_compiles(tmp_path):
    code = """
import os, signal, threading
from numba.core import event
from nx_dynsbm import dynamic_sbm_communities, generators

class PressOnce(event.Listener):
    kernel = None
    def on_start(self, happening):
        if happening.data["dispatcher"].py_func.__name__ == "iterate" and not self.kernel:
            self.kernel = happening.data["dispatcher"]
            os.kill(os.getpid(), signal.SIGINT)
    def on_end(self, happening):
        pass

signal.signal(signal.SIGINT, signal.default_int_handler)
event.register("numba:compile", press := PressOnce())
graphs, _ = generators.mixing_partition_snapshots(5000, 4, 6, 0.4, 3, matrices=True, seed=1)
try:
    dynamic_sbm_communities(graphs, seed=1)
except KeyboardInterrupt:
    print(len(press.kernel.signatures), threading.active_count())
"""
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, alive = subprocess.check_output([sys.executable, "-c", code], env=cold).split()
    assert int(compiled) == 0
    assert int(alive) == 1


def seeded_outcome(fit, seed):
    return outcome(fit(faint_groups(), seed=seed, warmup=5, draws=15))


@pytest.mark.filterwarnings("ignore:The chains disagree")
def test_calls_from_several_threads(fit, threads):
    call, limits = partial(seeded_outcome, fit), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(4))) == list(map(call, range(4)))
    assert all(library in threadpool_info() for library in limits)


@posix
@pytest.mark.filterwarnings("ignore:The chains disagree", "ignore:.*fork:DeprecationWarning")
def test_a_call_after_a_fork(entry, threads):
    alone = seeded_outcome(entry, 1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(seeded_outcome, entry, 1).result(60) == alone


@pytest.mark.parametrize("seed", [1, None])
def test_inputs_and_global_state_are_untouched(fit, seed):
    graphs, truth = clear_groups()
    graphs[0].add_edge(0, 0, weight=2)
    matrices = [nx.to_scipy_sparse_array(G, format="coo") for G in graphs]

    def state():
        data = [(G.graph, dict(G.nodes), nx.to_dict_of_dicts(G)) for G in graphs]
        generators = random.getstate(), np.random.get_state()  # noqa: NPY002
        return pickle.dumps((data, matrices, truth, generators, np.geterr()))

    before = state()
    fit(graphs, seed=seed, init=truth)
    fit(matrices, seed=seed)
    assert state() == before


@pytest.mark.filterwarnings("error")
def test_a_clean_fit_is_silent(fit, threads, capfd, monkeypatch):
    monkeypatch.setattr(workers, "PROGRESS_DELAY", 0)
    before = set(threading.enumerate())
    fit(clear_groups()[0])
    assert capfd.readouterr() == ("", "")
    assert set(threading.enumerate()) <= before


def test_the_progress_bar_counts_every_sweep(entry, threads, capsys):
    before = set(threading.enumerate())
    entry(clear_groups()[0], chains=3, warmup=15, draws=25, progress=True)
    printed = capsys.readouterr()
    assert "120/120" in printed.err
    assert not printed.out
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("delay", "progress", "shown"), [(0, None, True), (1000, None, False), (0, False, False)]
)
def test_a_terminal_gets_a_bar_once_the_fit_has_lasted(
    entry, capsys, monkeypatch, delay, progress, shown
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(workers, "PROGRESS_DELAY", delay)
    entry(clear_groups()[0], progress=progress)
    assert ("Sampling" in capsys.readouterr().err) == shown


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]]


def test_a_fit_that_outlasts_one_on_the_main_thread_restores_blas():
    with threadpool_limits(2):
        limited = blas_threads()
    before, second = blas_threads(), Workers(None, 0, False)
    with ThreadPoolExecutor(1) as other:
        with Workers(None, 0, False):
            other.submit(second.__enter__).result()
        assert other.submit(blas_threads).result() == [1] * len(before)
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == before
        with threadpool_limits(2):
            assert blas_threads() == limited


def test_an_executor_that_is_shut_down_ends_the_fit(entry):
    class Closing(ThreadPoolExecutor):
        """Its one thread is busy, and it shuts down once it holds the last chain."""

        tasks = 0

        def submit(self, *call):
            future = super().submit(*call)
            self.tasks += 1
            if self.tasks == 3:
                self.shutdown(wait=False, cancel_futures=True)
                released.set()
            return future

    released = threading.Event()
    with Closing(1) as pool:
        pool.submit(released.wait, 60)
        with pytest.raises(CancelledError):
            entry(clear_groups()[0], chains=2, executor=pool)


def test_a_task_may_map_in_its_turn(threads):
    with Workers(None, 0, False) as pool:
        sums = pool.map(lambda n: sum(pool.map(abs, range(-n, 0))), range(40))
    assert sums == [n * (n + 1) // 2 for n in range(40)]


def test_a_failure_on_a_thread_stops_the_callers_task(monkeypatch):
    def task(_, monitor):
        both_run.wait(60)
        while threading.current_thread() is threading.main_thread():
            monitor.pause()
        raise ArithmeticError

    both_run = threading.Barrier(2)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    with pytest.raises(ArithmeticError), Workers(None, workers.THREADED_SIZE, False) as pool:
        pool.run(task, [0, 1])


def printed_by(code, **variables):
    options = {"env": os.environ | variables, "text": True}
    return subprocess.check_output([sys.executable, "-c", code], **options).strip()


def test_a_progress_bar_leaves_the_start_method_open():
    code = """
import multiprocessing
from nx_dynsbm.sampler.workers import Workers
with Workers(None, 0, True):
    print(multiprocessing.get_start_method(allow_none=True))
"""
    assert printed_by(code) == "None"


@pytest.mark.parametrize(
    ("first", "switch"),
    [
        ("networkx", "EAGER_IMPORT"),
        ("nx_dynsbm", "EAGER_IMPORT"),
        ("networkx", "NUMBA_DISABLE_JIT"),
    ],
)
def test_debugging_switches(first, switch):
    code = f"""
import {first}
import networkx as nx
from nx_dynsbm import *
G = nx.barbell_graph(8, 0)
found = dynamic_sbm_communities(G, 2, seed=1, warmup=5, draws=10)
print(*map(len, found), "dynsbm" in nx.utils.backends.backends)
"""
    assert printed_by(code, **{switch: "1"}) == "8 8 True"
