"""This package and its peers, each as ``prepare(data) -> run(seed) -> partition``.

Only ``run`` is timed. Peers infer K and use one core. Those that take one graph get the sum of
the snapshots, with counts as weights.
"""

import random
from functools import partial
from inspect import signature

import networkx as nx

import nx_dynsbm

from .workloads import convert


def ours(data, form="networkx", given=False, evolving=False, **options):
    from nx_dynsbm.fitting import stage  # Here, so that numba adds nothing to a peer's memory.

    snapshots = data.form(form)
    fit = nx_dynsbm.evolving_sbm_communities if evolving else nx_dynsbm.dynamic_sbm_communities
    K = data.K if given else None

    def read():
        if form == "table":
            weight = "weight" if "weight" in snapshots else None
            with stage("reading"):
                return nx_dynsbm.LayerStack.from_edgelist(
                    snapshots, weight=weight, nodes=data.nodes, directed=data.directed
                )
        return iter(snapshots) if form == "scipy" else snapshots

    return lambda seed: fit(read(), K, seed=seed, progress=False, **options)


def _networkx(function, data, **options):
    G = nx.relabel_nodes(_summed(data, "networkx"), dict(enumerate(data.nodes)))
    return lambda seed: function(G, seed=seed, **options)


def _igraph(method, weights_argument, data, **options):
    g = _summed(data, "igraph")
    options[weights_argument] = _weights(g)

    def run(seed):
        random.seed(seed)  # igraph draws from Python's global generator.
        return named(data, getattr(g, method)(**options).membership)

    return run


def _networkit(data):
    import networkit

    networkit.setNumberOfThreads(1)
    G = networkit.nxadapter.nx2nk(_summed(data, "networkx"), weightAttr="weight")

    def run(seed):
        networkit.setSeed(seed, False)
        return named(data, networkit.community.PLM(G).run().getPartition().getVector())

    return run


def _multiplex(data):
    import leidenalg

    layers = convert(data.matrices, "igraph")
    quality = leidenalg.ModularityVertexPartition
    find = partial(leidenalg.find_partition_multiplex, layers, quality, weights=_weights(layers[0]))
    return lambda seed: named(data, find(seed=seed)[0])


def temporal(data, coupling):
    import igraph
    import leidenalg

    graphs = data.form("networkx")
    graphs = graphs.values() if isinstance(graphs, dict) else graphs
    layers = [igraph.Graph.from_networkx(G, vertex_attr_hashable="id") for G in graphs]
    # Unlike ModularityVertexPartition, this counts in edges, the unit of the coupling.
    quality = leidenalg.RBConfigurationVertexPartition

    def run(seed):
        found, _ = leidenalg.find_partition_temporal(layers, quality, coupling, seed=seed)
        return [dict(zip(g.vs["id"], z, strict=True)) for g, z in zip(layers, found, strict=True)]

    return run


def _summed(data, form):
    return convert([sum(data.matrices)], form, weighted=True)[0]


def _weights(g):
    return "weight" if g.is_weighted() else None


def named(data, labels):
    return dict(zip(data.nodes, labels, strict=True))


_leiden = partial(_igraph, "community_leiden", "weights", objective_function="modularity")
PEERS = {
    "NetworkX Louvain": partial(_networkx, nx.community.louvain_communities),
    "igraph Leiden": _leiden,  # With its default of two iterations.
    "igraph Leiden, converged": partial(_leiden, n_iterations=-1),
    "igraph Infomap": partial(_igraph, "community_infomap", "edge_weights"),
    "NetworKit PLM": _networkit,
    "leidenalg multiplex": _multiplex,
}
# Earlier versions of NetworkX have either no Leiden or only its name, for backends to fill.
if "metric" in signature(getattr(nx.community, "leiden_communities", lambda: None)).parameters:
    PEERS["NetworkX Leiden"] = partial(
        _networkx, nx.community.leiden_communities, metric="modularity"
    )
