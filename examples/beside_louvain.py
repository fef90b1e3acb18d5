"""Run Louvain and the block model on the same sparse snapshots, whose communities are known."""

from collections import Counter

import networkx as nx

import nx_dynsbm
from nx_dynsbm.generators import mixing_partition_snapshots
from nx_dynsbm.metrics import adjusted_rand_index

graphs, truth = mixing_partition_snapshots(n=1000, K=5, degree=2, mixing=0.6, T=8, seed=1)

# Louvain takes one graph, so it gets the sum of the snapshots.
summed = nx.empty_graph(graphs[0])
times_linked = Counter(edge for G in graphs for edge in G.edges)
summed.add_weighted_edges_from((u, v, count) for (u, v), count in times_linked.items())

louvain = nx.community.louvain_communities(summed, seed=1)
communities = nx_dynsbm.dynamic_sbm_communities(graphs, seed=1)

# Both results are lists of sets, and go to the same functions.
print(f"{'':12}{'communities':>12}{'modularity':>12}{'ARI':>8}")
for name, partition in {"truth": truth, "Louvain": louvain, "nx_dynsbm": communities}.items():
    modularity = nx.community.modularity(summed, partition)
    ari = adjusted_rand_index(partition, truth)
    print(f"{name:12}{len(partition):12}{modularity:12.3f}{ari:8.3f}")

# Only the block model says which nodes to trust.
sure = {node for node, confidence in communities.confidence.items() if confidence >= 0.95}
sure_ari = adjusted_rand_index(
    [community & sure for community in communities], [community & sure for community in truth]
)
print(f"ARI on the {len(sure)} nodes with a confidence of at least 0.95: {sure_ari:.3f}")
