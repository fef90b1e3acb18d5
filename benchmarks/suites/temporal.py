"""Members that move, beside leidenalg's temporal method at the best of several couplings."""

from functools import partial

from .. import methods, networks, workloads
from ..bench import needs_data, target

# The best values for both workloads lie in this range.
COUPLINGS = (0.5, 1, 1.4, 2)


def drift(bench):
    ours, best = _compare(bench, partial(workloads.load, "drift"), "igraph")
    target("ARI", ours["ari"], least=0.93)
    target("times as fast as leidenalg at its best", best["seconds"] / ours["seconds"], least=20)


@needs_data
def college_football(bench):
    ours, _ = _compare(bench, networks.college_football, "networkx")
    target("ARI", ours["ari"], least=0.96)


def large(bench):
    ours = bench.ours(partial(workloads.load, "drift-50k"), form="scipy", evolving=True)
    target("seconds", ours["seconds"], most=60)
    target("GiB", ours["peak"] / 1024, most=2)


def _compare(bench, source, form):
    ours = bench.ours(source, form=form, evolving=True)
    peers = [
        bench.peer(source, f"leidenalg temporal, {each}", partial(methods.temporal, coupling=each))
        for each in COUPLINGS
    ]
    return ours, max(peers, key=lambda peer: peer["ari"] if peer["ari"] > -1 else -1)  # NaN last.


ROWS = {"drift": drift, "college-football": college_football, "drift-50k": large}
