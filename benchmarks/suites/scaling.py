"""Time and accuracy against size. A run with the peers redraws the picture in the manual."""

import math
from functools import partial

from .. import workloads

SIZES = (300, 1000, 3000, 10_000, 30_000, 100_000, 300_000)
PEERS = (
    "NetworkX Louvain",
    "igraph Leiden",
    "NetworKit PLM",
    "leidenalg multiplex",
    "graph-tool planted partition",
)
IMAGE = "scaling.png"


def nodes(bench):
    methods = {
        "nx_dynsbm, K given": partial(bench.ours, form="igraph", given=True),
        "nx_dynsbm, K inferred": partial(bench.ours, form="igraph"),
    } | {peer: partial(bench.peer, name=peer) for peer in PEERS}
    curves = {name: {} for name in methods}
    for n in SIZES:
        print(f" n = {n}")
        for name, measure in list(methods.items()):
            figures = curves[name][n] = measure(partial(workloads.load, "easy-10k", n=n))
            # The next size is about three times this one, and would only run out of time.
            if math.isnan(figures["seconds"]) or 4 * figures["seconds"] > bench.limit:
                del methods[name]
    if bench.peers:
        _draw(curves)


def _draw(curves):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.4), layout="constrained")
    times, scores = figure.subplots(1, 2, sharex=True)
    for name, points in curves.items():
        style = {"marker": "s", "lw": 1, "ms": 3} if name in PEERS else {"marker": "o", "lw": 2.5}
        seconds = [each["seconds"] for each in points.values()]
        if not all(map(math.isnan, seconds)):
            times.loglog(list(points), seconds, label=name, **style)
            scores.plot(list(points), [each["ari"] for each in points.values()], **style)
    times.set(xlabel="Nodes", ylabel="Seconds")
    scores.set(xlabel="Nodes", ylabel="Adjusted Rand index", ylim=(-0.03, 1.03))
    for axes in (times, scores):
        axes.grid(alpha=0.3)
    figure.suptitle("10 communities, 10 snapshots of mean degree 2, mixing 0.5")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(IMAGE, dpi=130)
    print(f"Wrote {IMAGE}")


ROWS = {"nodes": nodes}
