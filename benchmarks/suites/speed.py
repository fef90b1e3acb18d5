"""The whole default call, from the user's graph objects to the result, beside the peers."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from .. import workloads
from ..bench import target
from ..methods import PEERS
from ..sweep import reading_seconds, sweep_seconds

EASY = partial(workloads.load, "easy-10k")
HARD = partial(workloads.load, "hard-100k")


def from_networkx(bench):
    ours = bench.ours(EASY, given=True)
    peers = {name: bench.peer(EASY, name) for name in PEERS if name.startswith("NetworkX")}
    _faster(ours, peers, "NetworkX Louvain", 10)


def from_igraph(bench):
    ours = bench.ours(EASY, form="igraph", given=True)
    bench.ours(EASY, form="igraph")
    names = [name for name in PEERS if not name.startswith("NetworkX")]
    peers = {name: bench.peer(EASY, name) for name in [*names, "graph-tool planted partition"]}
    _faster(ours, peers, "leidenalg multiplex", 20)
    _faster(ours, peers, "graph-tool planted partition", 50)


def hard(bench):
    given, inferred = (bench.ours(HARD, form="igraph", given=given) for given in (True, False))
    names = ("igraph Leiden", "igraph Leiden, converged", "NetworKit PLM")
    peers = {name: bench.peer(HARD, name) for name in names}
    _faster(given, peers, "igraph Leiden", 2, ", K given")
    _faster(inferred, peers, "igraph Leiden", 2, ", K inferred")


def sweep(bench):
    ours = bench.call("nx_dynsbm, one sweep", sweep_seconds, HARD, bench.runs)
    reading = bench.call("reading every neighbour's label", reading_seconds, HARD, bench.runs)
    target("times the cost of reading", ours["seconds"] / reading["seconds"], most=3)
    name = "graph-tool mcmc_sweep"
    _faster(ours, {name: bench.peer(HARD, name)}, name, 40)


def thesis(bench):
    runs = 10 * bench.runs
    given, inferred = (bench.ours(workloads.thesis, runs=runs, given=g) for g in (True, False))
    peers = {"NetworkX Louvain": bench.peer(workloads.thesis, "NetworkX Louvain", runs=runs)}
    _faster(given, peers, "NetworkX Louvain", 1, ", K given")
    _faster(inferred, peers, "NetworkX Louvain", 1, ", K inferred")


def million(bench):
    ours = bench.ours(partial(workloads.load, "million"), form="scipy", given=True)
    target("seconds", ours["seconds"], most=60)
    target("GiB", ours["peak"] / 1024, most=3)


def tenfold(bench, field, small):
    before, after = (
        bench.ours(partial(EASY, **{field: size}), f"{field} = {size}", form="scipy", given=True)
        for size in (small, 10 * small)
    )
    target("growth in time", after["seconds"] / before["seconds"], most=15)
    target("growth in the call's memory", after["added"] / before["added"], most=12)


def first_call(bench):
    for K in (2, None):
        with tempfile.TemporaryDirectory() as cache:
            for label, most in [("first call ever", 12), ("first call of a later process", 1.2)]:
                figures = bench.call(f"{label}, K={K}", _new_process, K, cache)
                target("seconds", figures["seconds"], most=most)


def _faster(ours, peers, name, least, case=""):
    target(f"times as fast as {name}{case}", peers[name]["seconds"] / ours["seconds"], least=least)


def _new_process(K, cache):
    """Time the imports and the call, without the interpreter's own start and exit."""
    code = (
        "import time\n"
        "start = time.perf_counter()\n"
        "import networkx as nx, nx_dynsbm\n"
        f"nx_dynsbm.dynamic_sbm_communities(nx.karate_club_graph(), {K}, seed=0)\n"
        "print(time.perf_counter() - start)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return {
        "seconds": float(subprocess.check_output([sys.executable, "-c", code], env=environment))
    }


ROWS = {
    "easy-10k-networkx": from_networkx,
    "easy-10k-igraph": from_igraph,
    "hard-100k": hard,
    "sweep": sweep,
    "thesis": thesis,
    "million": million,
    "tenfold-nodes": partial(tenfold, field="n", small=10_000),
    "tenfold-snapshots": partial(tenfold, field="T", small=10),
    "first-call": first_call,
}
