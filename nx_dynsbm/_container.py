"""What a Linux container's control groups allow this process."""

import math
from contextlib import suppress
from functools import cache
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
HIERARCHY = Path("/sys/fs/cgroup")

# The files of both versions of control groups. A missing one, "max" and -1 all mean no limit.
_MEMORY = {"memory.max": "anon", "memory.limit_in_bytes": "total_rss"}
_CPU = [["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]]


def free_memory() -> float:
    """The bytes left below the tightest limit. Cached files give way, so they do not count."""
    free = math.inf
    for group in _groups("memory"):
        for file, in_use in _MEMORY.items():
            with suppress(OSError, ValueError):
                limit, words = int(_words(group / file)[0]), _words(group / "memory.stat")
                free = min(free, limit - int(words[words.index(in_use) + 1]))
    return free


@cache
def cpu_quota() -> float:
    """How many processors' worth of time the tightest limit grants."""
    processors = math.inf
    for group in _groups("cpu"):
        for files in _CPU:
            with suppress(OSError, ValueError):
                quota, period = (int(word) for file in files for word in _words(group / file))
                processors = min(processors, quota / period if quota > 0 else math.inf)
    return processors


def _groups(controller: str) -> list[Path]:
    """The folders of this process's group and of those above it, whose limits all apply."""
    groups = []
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(name.lstrip("/"))
                groups += [HIERARCHY / controllers / group for group in (own, *own.parents)]
    return groups


def _words(file: Path) -> list[str]:
    return file.read_text().split()
