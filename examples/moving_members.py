"""Follow 90 people in three teams through a year in which one moves and two teams merge."""

from itertools import combinations
from random import Random

import networkx as nx

import nx_dynsbm

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def simulate_year():
    """Return a graph of who talked to whom for each month."""
    rng = Random(1)
    team = {f"{name}-{i}": name for name in ("sales", "support", "design") for i in range(30)}
    graphs = {}
    for month in MONTHS:
        if month == "Apr":
            team["design-7"] = "sales"
        if month == "Sep":
            team = {person: old.replace("support", "sales") for person, old in team.items()}
        graphs[month] = nx.Graph(
            (u, v)
            for u, v in combinations(team, 2)
            if rng.random() < (0.3 if team[u] == team[v] else 0.02)
        )
    return graphs


def main():
    graphs = simulate_year()
    communities = nx_dynsbm.evolving_sbm_communities(graphs, seed=1)
    print(communities)
    for partition in communities:
        sizes = {key: len(members) for key, members in zip(partition.ids, partition, strict=True)}
        print(f"{partition.time}: size by id {sizes}")

    print("\nThe first switches:")
    for node, month, old, new, probability in communities.switches()[:3]:
        print(f"{node} went from {old} to {new} in {month} (probability {probability:.2f})")

    print("\nThe events:")
    for month, kind, old, new, probability in communities.events():
        print(f"{kind} of {old} into {new} in {month} (probability {probability:.2f})")

    communities.annotate(graphs)
    print("\ndesign-7 in May:", graphs["May"].nodes["design-7"])


if __name__ == "__main__":
    main()
