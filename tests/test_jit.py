"""The compile cache, tried on a copy of the package with one small kernel added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nx_dynsbm

CALLEE = """
from ._jit import inlined

@inlined
def scaled(x):
    return {factor} * x
"""
KERNEL = """
from ._jit import kernel
from .callee import scaled

@kernel
def answer(x):
    return scaled(x)
"""
CALL = """
from nx_dynsbm.probe import answer
{before}
print(answer(7), "compiled" if answer.stats.cache_misses else "loaded")
"""


class Installation:
    def __init__(self, root):
        self.root, self.package, self.cache = root, root / "nx_dynsbm", root / "cache"
        source = Path(nx_dynsbm.__file__).parent
        shutil.copytree(source, self.package, ignore=shutil.ignore_patterns("__pycache__"))
        (self.package / "probe.py").write_text(KERNEL)
        self.set_factor(2)

    def set_factor(self, factor):
        (self.package / "callee.py").write_text(CALLEE.format(factor=factor))

    def run(self, code, **variables):
        variables |= {"NUMBA_CACHE_DIR": str(self.cache), "PYTHONPATH": str(self.root)}
        options = {"env": os.environ | variables, "cwd": self.root, "text": True}
        done = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done

    def call(self, before=""):
        done = self.run(CALL.format(before=before))
        assert not done.stderr
        return done.stdout.strip()

    def entries(self):
        return list(self.cache.rglob("*.nbc"))


@pytest.fixture
def installed(tmp_path):
    return Installation(tmp_path)


def test_a_change_to_a_callee_replaces_the_entry(installed):
    assert [installed.call(), installed.call()] == ["14 compiled", "14 loaded"]
    installed.set_factor(3)
    assert installed.call() == "21 compiled"
    assert len(installed.entries()) == 1


def test_an_upgrade_under_a_running_program_stores_nothing(installed):
    upgrade = f"open('nx_dynsbm/callee.py', 'w').write({CALLEE.format(factor=3)!r})"
    assert installed.call(upgrade) == "14 compiled"
    assert not installed.entries()


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:100], lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:]],
    ids=["truncated", "one bit"],
)
def test_a_damaged_entry_is_compiled_again(installed, damage):
    installed.call()
    (entry,) = installed.entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [installed.call(), installed.call()] == ["14 compiled", "14 loaded"]


def test_an_entry_that_can_be_neither_read_nor_written(installed):
    installed.call()
    (entry,) = installed.entries()
    entry.unlink()
    entry.mkdir()
    assert installed.call() == "14 compiled"
    assert list(entry.parent.iterdir()) == [entry]


def test_a_terminal_is_told_once_and_only_when_compiling(installed):
    code = CALL.format(before="import sys; sys.stderr.isatty = lambda: True; answer(0.5)")
    assert installed.run(code).stderr.count("compiling") == 1
    assert not installed.run(code).stderr


def test_numba_is_left_without_listeners(installed):
    code = CALL.format(before="") + "from numba.core import event\n"
    code += "print(sum(map(len, event._registered.values())))"
    assert installed.run(code).stdout.split() == ["14", "compiled", "0"]


def test_with_compilation_turned_off(installed):
    code = """
import math
import numpy as np
from nx_dynsbm._jit import kernel
from nx_dynsbm._simd import LANES, add_row, prefetch

@kernel
def run(rows, word, narrow):
    prefetch(rows, 99)
    add_row(rows, 0, rows, 1, 2.0)
    return word * word, math.log(0.0), narrow[0] << 8

rows = np.ones((2, LANES), np.float32)
print(*run(rows, np.uint64(2**63), np.ones(1, np.int8)), *rows[:, -1])
"""
    done = installed.run(code, NUMBA_DISABLE_JIT="1")
    assert (done.stdout.split(), done.stderr) == (["0", "-inf", "256", "3.0", "1.0"], "")
