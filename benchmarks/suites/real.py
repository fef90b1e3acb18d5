"""The default call on the varied networks: its time beside the peers', its accuracy, its doubt."""

import time
import warnings
from functools import partial
from itertools import pairwise
from statistics import fmean, geometric_mean, median

from nx_dynsbm.metrics import classification_error

from .. import methods, networks, workloads
from ..bench import needs_data, target

LARGE = 2000


@needs_data
def varied(bench):
    rows = [bench.call(name, _measure, name, max(bench.runs, 2)) for name in networks.VARIED]
    large = [row for row in rows if row["nodes"] >= LARGE]
    small = [row for row in rows if row["nodes"] < LARGE]

    def ratio(rows, above, below):
        return geometric_mean(row[above] / row[below] for row in rows)

    target("large: our time from igraph, over Leiden's", ratio(large, "igraph", "leiden"), most=8)
    target("large: Louvain's time, over ours", ratio(large, "louvain", "networkx"), least=4)
    target("small: Louvain's time, over ours", ratio(small, "louvain", "networkx"), least=1)
    target("worst excess of confidence", max(row["excess"] for row in rows), most=0.05)
    target("share of fits that warn", fmean(row["warned"] for row in rows), most=0.1)
    target("mean ARI", fmean(row["ari"] for row in rows), least=0.545)
    target("mean ARI of the best level", fmean(row["best"] for row in rows), least=0.58)
    print(f"  Leiden's mean ARI: {fmean(row['leiden_ari'] for row in rows):.3f}")


def sparse(bench, source):
    """Hundreds of faint groups, at a mean degree near 4."""
    row = bench.call("nx_dynsbm and Leiden", _measure_sparse, source, bench.runs)
    target("our time, over Leiden's", row["igraph"] / row["leiden"], most=8)
    target("ARI, less Leiden's", row["ari"] - row["leiden_ari"], least=0)


@needs_data
def afterwards(bench):
    rows = [bench.call(name, _measure_afterwards, name, bench.runs) for name in networks.VARIED]
    warm = geometric_mean(row["warm"] for row in rows if row["nodes"] >= LARGE)
    target("large: a warm start's time, over a cold one's", warm, most=0.5)
    target("`levels`, in fits", geometric_mean(row["levels"] for row in rows), most=2)


def _measure_afterwards(name, runs):
    data, warm, levels = networks.load(name), [], []
    warnings.simplefilter("ignore")
    for seed in range(1 + runs):
        cold, found = _timed(methods.ours(data), seed)
        warm.append(_timed(methods.ours(data, init=found), seed)[0] / cold)
        levels.append(_timed(getattr, found, "levels")[0] / cold)
    row = {"nodes": len(data.nodes), "warm": median(warm[1:]), "levels": median(levels[1:])}
    return row | {
        "note": "in cold fits: warm start {warm:.2f}  levels {levels:.2f}".format_map(row)
    }


def _timed(call, *arguments):
    began = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - began, result


def _take_turns(data, calls, runs):
    """The median times and mean ARIs, and our first call's results. Leiden is added to the calls.

    The methods take turns, so that a change in the machine's speed hits them all.
    """
    calls = calls | {"leiden": methods.PEERS["igraph Leiden"](data)}
    warnings.simplefilter("ignore")
    seconds, found = {key: [] for key in calls}, {key: [] for key in calls}
    for seed in range(1 + runs):
        for key, run in calls.items():
            elapsed, partition = _timed(run, seed)
            if seed:
                seconds[key].append(elapsed)
                found[key].append(partition)
    fits = next(iter(found.values()))
    return fits, {key: median(times) for key, times in seconds.items()} | {
        "ari": fmean(map(data.score, fits)),
        "leiden_ari": fmean(map(data.score, found["leiden"])),
    }


def _measure_sparse(source, runs):
    data = source()
    _, row = _take_turns(data, {"igraph": methods.ours(data, "igraph")}, runs)
    note = "Leiden's {leiden_ari:.3f}  from igraph {igraph:.4f} s  Leiden {leiden:.4f}"
    return row | {"note": note.format_map(row)}


def _measure(name, runs):
    data = networks.load(name)
    calls = {
        "networkx": methods.ours(data, "networkx"),
        "igraph": methods.ours(data, "igraph"),
        "louvain": methods.PEERS["NetworkX Louvain"](data),
    }
    fits, row = _take_turns(data, calls, runs)
    same = fmean(1 - classification_error(*pair) for pair in pairwise(fits))
    row |= {
        "nodes": len(data.nodes),
        "best": fmean(max(map(data.score, fit.levels)) for fit in fits),
        "excess": fmean(fmean(fit.confidence.values()) for fit in fits) - same,
        "warned": fmean(not fit.posterior.diagnostics.converged for fit in fits),
    }
    note = (
        "best level {best:.3f}  Leiden's {leiden_ari:.3f}  {nodes:6} nodes  "
        "from NetworkX {networkx:.4f} s, igraph {igraph:.4f}  Louvain {louvain:.4f}  "
        "Leiden {leiden:.4f}  excess of confidence {excess:6.3f}  warned {warned:.0%}"
    )
    return row | {"note": note.format_map(row)}


ROWS = {
    "varied": varied,
    "lfr-10k": needs_data(partial(sparse, source=partial(networks.load, "lfr_10k_mu3"))),
    "sparse-100k": partial(sparse, source=partial(workloads.load, "sparse-100k")),
    "afterwards": afterwards,
}
