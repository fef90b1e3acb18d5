"""Members that move, beside igraph's Leiden on each snapshot alone."""

import random
import time
from functools import partial
from statistics import fmean, median

import nx_dynsbm

from .. import networks, series, workloads
from ..bench import needs_data, target


@needs_data
def greene(bench):
    for name in "greene_mergesplit", "greene_birthdeath":
        row = bench.call(name, _beside_leiden, partial(series.load, name), bench.runs)
        target("our time, over Leiden's", row["seconds"] / row["leiden"], most=30)


def many_groups(bench):
    source = partial(workloads.load, "drift", n=5000, K=500, degree=8, mixing=0.2)
    row = bench.call("5,000 nodes in 500 groups", _beside_leiden, source, min(bench.runs, 3))
    target("our time, over Leiden's", row["seconds"] / row["leiden"], most=30)


def long_series(bench):
    source = partial(workloads.load, "drift", n=200, degree=6, mixing=0.2)
    short, long = (
        bench.call(f"{T:,} snapshots", _beside_leiden, partial(source, T=T), min(bench.runs, 3))
        for T in (100, 1000)
    )
    target(
        "times the time for ten times the snapshots", long["seconds"] / short["seconds"], most=13
    )


def scored(bench, source, least):
    row = bench.call("nx_dynsbm", _beside_leiden, source, bench.runs)
    target("ARI", row["ari"], least=least)


def _beside_leiden(source, runs):
    """Both get the same igraph graphs. They take turns, so that a change in speed hits both."""
    import igraph

    data = source()
    graphs = data.form("networkx")
    graphs = graphs.values() if isinstance(graphs, dict) else graphs
    layers = [igraph.Graph.from_networkx(G) for G in graphs]
    weights = "weight" if layers[0].is_weighted() else None
    rows = []
    for seed in range(1 + runs):  # The first only loads the compiled code.
        random.seed(seed)  # igraph draws from Python's global generator.
        began = time.perf_counter()
        peer = [g.community_leiden("modularity", weights=weights) for g in layers]
        between, cpu = time.perf_counter(), time.process_time()
        found = nx_dynsbm.evolving_sbm_communities(layers, seed=seed, progress=False)
        times = time.perf_counter() - between, time.process_time() - cpu, between - began
        named = [dict(zip(p.graph.vs["_nx_name"], p.membership, strict=True)) for p in peer]
        rows.append((*times, data.score(found), data.score(named)))
    seconds, cpu, leiden, ours, theirs = zip(*rows[1:], strict=True)
    return {
        "seconds": median(seconds),
        "cpu": median(cpu),
        "leiden": median(leiden),
        "ari": fmean(ours),
        "note": f"Leiden: {median(leiden):.4f} s, ARI {fmean(theirs):.3f}",
    }


ROWS = {
    "greene": greene,
    "500-groups": many_groups,
    "long-series": long_series,
    "mls": needs_data(partial(scored, source=partial(series.load, "mls"), least=0.85)),
    "ants": needs_data(partial(scored, source=partial(series.load, "ants_1"), least=0.5)),
    "college-football": needs_data(partial(scored, source=networks.college_football, least=0.96)),
    "drift": partial(scored, source=partial(workloads.load, "drift"), least=0.93),
}
