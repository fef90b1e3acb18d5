"""Time and peak memory of a call. Standard library only, so graph-tool's Python can use it."""

import ctypes
import gc
import logging
import re
import time
from collections import Counter
from pathlib import Path
from statistics import median

# Stop repeating once this many seconds are spent.
PATIENCE = 10


def repeat(run, runs, *, compiled=False):
    """Call ``run(seed)`` up to `runs` times after a warm-up; return the figures and the answers.

    Times are medians. Memory is in MiB: ``peak`` for the process, input included, and ``added``
    for the rise during a call. A slow warm-up counts as the only run, unless it `compiled` code.
    """
    first = _once(run, 0)
    if first[0]["seconds"] > PATIENCE / 2 and not compiled:
        return first[0], [first[1]]
    del first
    figures, answers = [], []
    while len(figures) < runs and sum(each["seconds"] for each in figures) < PATIENCE:
        figure, answer = _once(run, len(figures))
        figures.append(figure)
        answers.append(answer)
    times = {key: median(each[key] for each in figures) for key in ("seconds", "cpu")}
    # Stages come from a middling run. Memory is the first's, before any answer was being held.
    stages = sorted(figures, key=lambda each: each["seconds"])[len(figures) // 2]["stages"]
    return figures[0] | times | {"stages": stages}, answers


class _Stages(logging.Handler):
    def __init__(self):
        super().__init__()
        self.seconds = Counter()

    def emit(self, record):
        if hasattr(record, "stage"):
            self.seconds[record.stage] += record.seconds


def _once(run, seed):
    logger, stages = logging.getLogger("nx_dynsbm"), _Stages()
    logger.setLevel(logging.DEBUG)
    logger.addHandler(stages)
    gc.collect()
    if seed == 0:
        ctypes.CDLL(None).malloc_trim(0)  # Or reuse of freed pages would hide what a call needs.
    Path("/proc/self/clear_refs").write_text("5")  # Forget this process's earlier peak.
    before = _peak()
    wall, cpu = time.perf_counter(), time.process_time()
    answer = run(seed)
    figures = {"seconds": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    logger.removeHandler(stages)
    return figures | {"peak": _peak(), "added": _peak() - before, "stages": stages.seconds}, answer


def _peak():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
