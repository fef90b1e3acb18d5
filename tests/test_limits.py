"""The limits that a container or a shell puts on a process."""

import subprocess
import sys

import pytest

from nx_dynsbm import _container
from nx_dynsbm._memory import require_memory
from nx_dynsbm.sampler.threads import usable_cores

MIB = 2**20
VERSION_2 = {
    "membership": "0::/pod/job",
    "pod/memory.max": 100 * MIB,
    "pod/memory.stat": f"anon {40 * MIB}\nfile {50 * MIB}",
    "pod/cpu.max": "50000 100000",
    "pod/job/memory.max": "max",
    "pod/job/cpu.max": "max 100000",
}
# Docker shows the group's name on the host, and mounts the group itself as the root.
VERSION_1 = {
    "membership": "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n1:name=systemd:/",
    "memory/memory.limit_in_bytes": 100 * MIB,
    "memory/memory.stat": f"total_cache {50 * MIB}\ntotal_rss {40 * MIB}",
    "cpu,cpuacct/cpu.cfs_quota_us": 50000,
    "cpu,cpuacct/cpu.cfs_period_us": 100000,
}


@pytest.fixture
def contain(tmp_path, monkeypatch):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(_container, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(_container, "HIERARCHY", tmp_path)
    _container.cpu_quota.cache_clear()
    yield write
    _container.cpu_quota.cache_clear()


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_containers_limits(contain, files):
    contain(files)
    assert usable_cores() == 1
    require_memory(59 * MIB, "This", "Ask for less.")
    with pytest.raises(ValueError, match="Ask for less"):
        require_memory(61 * MIB, "This", "Ask for less.")


@pytest.mark.parametrize(
    "files", [{}, {"membership": "1:cpu:/", "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 9}]
)
def test_no_limits(contain, files):
    contain(files)
    assert _container.cpu_quota() == _container.free_memory() == float("inf")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_draws_beyond_ulimit_are_refused():
    code = """
import resource, networkx, psutil
from nx_dynsbm import dynamic_sbm_communities
G = networkx.connected_caveman_graph(4, 100)
dynamic_sbm_communities(G, 4, seed=1)
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29, -1))
dynamic_sbm_communities(G, 4, seed=1, chains=2, draws=400_000)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("ValueError")
    assert "fewer `draws`" in done.stderr.splitlines()[-1]
