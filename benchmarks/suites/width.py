"""Every model, input form and result method, on inputs of unusual shapes."""

import time
from functools import partial

import networkx as nx
import numpy as np
from scipy import sparse

from .. import methods
from ..workloads import FORMS, Workload, load

MODELS = ("assortative", "degree_corrected", "bernoulli", "diagonally_dominant")
ORDINARY = partial(load, "easy-10k", n=5000)


class Named(Workload):
    """A workload whose nodes are strings. Matrices cannot carry those."""

    @property
    def nodes(self):
        return [f"user-{node}@example.org" for node in range(len(self.truth))]

    def form(self, name):
        snapshots, nodes = super().form(name), np.array(self.nodes, object)
        if name == "table":
            return snapshots.assign(source=nodes[snapshots.source], target=nodes[snapshots.target])
        if name == "networkx":
            return [nx.relabel_nodes(G, dict(enumerate(nodes))) for G in snapshots]
        for g in snapshots:
            g.vs["name"] = nodes.tolist()
        return snapshots

    def score(self, partition):
        return super().score([partition.membership[node] for node in self.nodes])


def strings():
    return Named(**vars(ORDINARY()))


def hubs():
    """Ten nodes link to a fifth of everyone in each snapshot."""

    def add(layer, rng):
        spokes = sparse.random_array((10, layer.shape[0]), density=0.2, rng=rng)
        spokes.resize(layer.shape)
        return (sparse.triu(layer + spokes, 1) > 0).astype(np.int32)

    return _altered(add)


def weighted():
    def weigh(layer, rng):
        return sparse.coo_array((rng.lognormal(0, 1.5, layer.nnz), layer.coords), layer.shape)

    return _altered(weigh)


def directed():
    def orient(layer, rng):
        ends = rng.permuted(layer.coords, axis=0)
        return sparse.coo_array((layer.data, tuple(ends)), layer.shape)

    return _altered(orient, directed=True)


def _altered(change, directed=False):
    data, rng = ORDINARY(), np.random.default_rng(0)
    layers = [change(sparse.triu(matrix), rng).tocsr() for matrix in data.matrices]
    return Workload([each if directed else each + each.T for each in layers], data.truth, directed)


def models(bench, source):
    for model in MODELS:
        for given in (True, False):
            bench.ours(source, model, model=model, given=given, form="igraph")


def forms(bench, source):
    for form in FORMS:
        if form != "scipy" or source is not strings:
            for given in (True, False):
                bench.ours(source, form, form=form, given=given)


def results(bench, source):
    for estimate in ("marginal", "dahl", "vi"):
        bench.ours(source, f"estimate {estimate}", estimate=estimate, form="igraph")
    bench.call("result methods", _result_methods, source)


def _result_methods(source):
    data = source()
    graphs, igraphs, nodes = data.form("networkx"), data.form("igraph"), list(data.nodes)
    pairs = [(nodes[u], nodes[v]) for u, v in zip(*data.matrices[0].nonzero(), strict=True)]
    calls = {
        "confidence": lambda fit: fit.confidence,
        "graph": lambda fit: fit.graph,
        "annotate": lambda fit: fit.annotate(graphs),
        "annotate igraph": lambda fit: fit.annotate(igraphs),
        "restrict": lambda fit: fit.restrict(graphs[0]),
        "to_igraph": lambda fit: fit.to_igraph(igraphs[0]),
        "to_pandas": lambda fit: fit.to_pandas(),
        "draws": lambda fit: fit.posterior.draws,
        "coassignment": lambda fit: fit.posterior.coassignment(*nodes[:2]),
        "coassignment_matrix": lambda fit: fit.posterior.coassignment_matrix(nodes[:2000]),
        "coassignment_graph": lambda fit: fit.posterior.coassignment_graph(0.99),
        "membership_probabilities": lambda fit: fit.posterior.membership_probabilities,
        "connectivity_interval": lambda fit: fit.posterior.connectivity_interval(0.9),
        "edge_probability": lambda fit: fit.posterior.edge_probability(pairs),
        "diagnostics": lambda fit: fit.posterior.diagnostics,
    }
    run, seconds = methods.ours(data, "igraph", given=True), {}
    # Results keep what they compute, so the second pass, which counts, gets a new one.
    for fit in map(run, range(2)):
        for name, call in calls.items():
            start = time.perf_counter()
            call(fit)
            seconds[name] = time.perf_counter() - start
    return {"note": "".join(f"\n    {name:36}  {each:9.4f} s" for name, each in seconds.items())}


INPUTS = {
    "ordinary": ORDINARY,
    "tiny": partial(ORDINARY, n=12, K=2, T=3, degree=4, mixing=0.2),
    "1000-snapshots": partial(ORDINARY, n=500, T=1000, degree=0.2),
    "hubs": hubs,
    "dense": partial(ORDINARY, n=600, K=4, T=4, degree=300, mixing=0.85),
    "strings": strings,
    "weighted": weighted,
    "directed": directed,
    "300-communities": partial(ORDINARY, n=9000, K=300, T=5, degree=3, mixing=0.3),
}
ROWS = {
    f"{name}/{part.__name__}": partial(part, source=source)
    for name, source in INPUTS.items()
    for part in (models, forms, results)
}
