"""The default call on the varied networks: its time beside the peers', its accuracy, its doubt."""

import time
import warnings
from itertools import pairwise
from statistics import fmean, geometric_mean, median

from nx_dynsbm.metrics import classification_error

from .. import methods, networks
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


def _measure(name, runs):
    """The methods take turns, so that a change in the machine's speed hits them all."""
    data = networks.load(name)
    calls = {
        "networkx": methods.ours(data, "networkx"),
        "igraph": methods.ours(data, "igraph"),
        "leiden": methods.PEERS["igraph Leiden"](data),
        "louvain": methods.PEERS["NetworkX Louvain"](data),
    }
    warnings.simplefilter("ignore")
    seconds, found = {key: [] for key in calls}, {key: [] for key in calls}
    for seed in range(1 + runs):
        for key, run in calls.items():
            began = time.perf_counter()
            partition = run(seed)
            if seed:
                seconds[key].append(time.perf_counter() - began)
                found[key].append(partition)
    fits = found["networkx"]
    same = fmean(1 - classification_error(*pair) for pair in pairwise(fits))
    row = {key: median(times) for key, times in seconds.items()} | {
        "nodes": len(data.nodes),
        "ari": fmean(map(data.score, fits)),
        "best": fmean(max(map(data.score, fit.levels)) for fit in fits),
        "leiden_ari": fmean(map(data.score, found["leiden"])),
        "excess": fmean(fmean(fit.confidence.values()) for fit in fits) - same,
        "warned": fmean(not fit.posterior.diagnostics.converged for fit in fits),
    }
    note = (
        "best level {best:.3f}  Leiden's {leiden_ari:.3f}  {nodes:6} nodes  "
        "from NetworkX {networkx:.4f} s, igraph {igraph:.4f}  Louvain {louvain:.4f}  "
        "Leiden {leiden:.4f}  excess of confidence {excess:6.3f}  warned {warned:.0%}"
    )
    return row | {"note": note.format_map(row)}


ROWS = {"varied": varied}
