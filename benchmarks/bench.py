"""Run each measurement in a process of its own, and print it.

A *source* is a picklable call that gives a workload or a network. A measurement is a dictionary
of figures; one that was skipped, failed or ran out of time gives NaN for every figure.
"""

import json
import math
import os
import pickle
import platform
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import sparse

from . import meter, methods, networks

GRAPH_TOOL = {
    "graph-tool planted partition": "planted",
    "graph-tool degree-corrected": "degree_corrected",
    "graph-tool mcmc_sweep": "sweep",
}
_WORKER = "import json, pickle, sys; print(json.dumps(pickle.load(sys.stdin.buffer)()))"


@dataclass
class Bench:
    peers: bool
    runs: int
    limit: float
    failed: bool = False

    def ours(self, source, label="nx_dynsbm", runs=None, **options):
        """Measure this package, with the options of `methods.ours`."""
        given = "given" if options.get("given") else "inferred"
        label = f"{label}, K {given}"
        prepare = partial(methods.ours, **options)
        return self.call(label, _measure, source, prepare, runs or self.runs, True)

    def peer(self, source, name, prepare=None, runs=None):
        """Measure one of `methods.PEERS` or `GRAPH_TOOL`, or another method under that name."""
        if not self.peers:
            return _missing()
        if name in GRAPH_TOOL:
            return _show(name, self._graph_tool(source, name))
        prepare = prepare or methods.PEERS[name]
        return self.call(name, _measure, source, prepare, runs or self.runs, False)

    def call(self, label, function, *arguments):
        """Print the figures that ``function(*arguments)`` returns in a new process."""
        task = pickle.dumps(partial(function, *arguments))
        return _show(label, self._process([sys.executable, "-c", _WORKER], task))

    def _process(self, command, task=b""):
        root = Path(__file__).parent.parent
        try:
            done = subprocess.run(
                command, input=task, capture_output=True, timeout=self.limit, cwd=root
            )
        except subprocess.TimeoutExpired:
            return _missing(f"stopped after {self.limit:g} s")
        if done.returncode:
            self.failed = True
            print(done.stderr.decode(), file=sys.stderr)
            return _missing(f"failed with exit status {done.returncode}")
        return json.loads(done.stdout.splitlines()[-1])

    def _graph_tool(self, source, name):
        python = os.environ.get("GRAPH_TOOL_PYTHON")
        if not python:
            return _missing("skipped: GRAPH_TOOL_PYTHON is not set")
        data = source()
        summed = sparse.triu(sum(data.matrices))
        # Its planted partition takes no weights, so counts become parallel edges.
        edges = np.repeat(np.transpose(summed.coords), summed.data.astype(int), axis=0)
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/graph.npz"
            np.savez(path, n=len(data.nodes), edges=edges, truth=getattr(data, "truth", []))
            arguments = [path, GRAPH_TOOL[name], str(self.runs)]
            figures = self._process([python, "-m", "benchmarks.graph_tool_peer", *arguments])
        if "labels" in figures:
            found = (methods.named(data, labels) for labels in figures.pop("labels"))
            figures["ari"] = fmean(map(data.score, found))
        return figures


def target(label, value, *, least=-math.inf, most=math.inf):
    """Print a figure against its target."""
    goal = f"at least {least:g}" if most == math.inf else f"at most {most:g}"
    verdict = f"{value:.4g}, {'met' if least <= value <= most else 'MISSED'}"
    print(f"  => {label} ({goal}): {'not measured' if math.isnan(value) else verdict}")


def needs_data(row):
    """Make a row say that it is skipped when the public networks are not at hand."""
    if networks.available():
        return row
    return lambda bench, **_: print("  skipped: NX_DYNSBM_DATA is not set")


def describe_machine():
    wanted = {"nx-dynsbm", "networkx", "numba", "igraph", "leidenalg", "networkit"}
    versions = {f"{each.name} {each.version}" for each in distributions() if each.name in wanted}
    info = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.split(": ")[1] for line in info if "model name" in line), platform.machine())
    print(f"{cpu}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}")
    print(*sorted(versions), sep=", ")
    print("Median wall time once warm; peak memory of the process (rise in the call); mean ARI.")


def _measure(source, prepare, runs, compiled):
    data = source()
    figures, partitions = meter.repeat(prepare(data), runs, compiled=compiled)
    return figures | {"ari": fmean(map(data.score, partitions))}


def _missing(note=""):
    return defaultdict(lambda: math.nan, note=note)


def _show(label, figures):
    columns = {
        "seconds": "{seconds:9.4f} s",
        "cpu": "CPU {cpu:9.4f} s",
        "peak": "{peak:5.0f} MiB (+{added:4.0f})",
        "ari": "ARI {ari:6.3f}",
        "note": "{note}",
    }
    cells = [text.format_map(figures) for key, text in columns.items() if key in figures]
    cells += [f"{stage} {seconds:.4f}" for stage, seconds in figures.get("stages", {}).items()]
    print(f"  {label:38}", *cells, sep="  ")
    return figures
