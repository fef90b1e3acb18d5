"""Cluster points through their nearest-neighbour graph, and look at the levels."""

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

import nx_dynsbm
from nx_dynsbm.metrics import adjusted_rand_index

# Three clouds of unequal size, in four dimensions.
rng = np.random.default_rng(1)
cloud = np.repeat([0, 1, 2], [1200, 500, 300])
points = rng.normal(size=(len(cloud), 4)) + 4 * np.eye(4)[cloud]
truth = dict(enumerate(cloud.tolist()))

# The first neighbour of a point is the point itself.
_, neighbours = KDTree(points).query(points, k=1 + 12)
G = nx.Graph((point, other) for point, *others in neighbours.tolist() for other in others)

communities = nx_dynsbm.dynamic_sbm_communities(G, seed=1)
louvain = nx.community.louvain_communities(G, seed=1)
for name, partition in {"Louvain": louvain, "nx_dynsbm": communities}.items():
    print(f"{name}: {len(partition)} communities, ARI {adjusted_rand_index(partition, truth):.2f}")

# Finer levels cut the clouds into patches, and coarser ones join clouds.
print(f"\n{'communities':>12}{'mean confidence':>17}{'ARI':>7}")
for level in communities.levels:
    confidence = np.mean(list(level.confidence.values()))
    mark = "  <- returned" if level is communities else ""
    print(f"{len(level):12}{confidence:17.2f}{adjusted_rand_index(level, truth):7.2f}{mark}")

# For a given number of groups, say to pick one representative from each, cut the same tree.
patches = communities.levels[0].coarsen(10)
print(f"\nSizes of ten patches: {[len(patch) for patch in patches]}")
