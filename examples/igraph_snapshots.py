"""Fit igraph snapshots and take the result back to igraph. Needs the igraph extra.

Vertices are matched by name, so each week can list other people, in another order.
"""

import random
from itertools import combinations

import igraph as ig

import nx_dynsbm

random.seed(1)
teams = [team for team in ("design", "sales", "support") for _ in range(20)]
names = [f"{team}-{i}" for i, team in enumerate(teams)]

weeks = []
for _ in range(6):
    present = random.sample(range(len(names)), 50)
    g = ig.Graph(len(present))
    g.vs["name"] = [names[i] for i in present]
    g.vs["team"] = [teams[i] for i in present]
    g.add_edges(
        (u, v)
        for u, v in combinations(g.vs, 2)
        if random.random() < (0.25 if u["team"] == v["team"] else 0.04)
    )
    weeks.append(g)

communities = nx_dynsbm.dynamic_sbm_communities(weeks, seed=1)
print(communities)

last = weeks[-1]
clustering = communities.to_igraph(last)
agreement = ig.compare_communities(
    clustering, ig.VertexClustering.FromAttribute(last, "team"), method="adjusted_rand"
)
print(f"Last week: modularity {clustering.modularity:.2f}, ARI against the teams {agreement:.2f}")

communities.annotate(weeks)
print(last.vs[0].attributes())
