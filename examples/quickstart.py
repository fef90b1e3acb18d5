"""Find the two social circles among 18 women, from the 14 events that they attended.

The data are from Davis, Gardner and Gardner, *Deep South* (1941), as NetworkX ships them.
"""

import networkx as nx

import nx_dynsbm

attendance = nx.davis_southern_women_graph()
events = {event: nx.complete_graph(attendance[event]) for event in attendance.graph["bottom"]}

communities = nx_dynsbm.dynamic_sbm_communities(events, seed=1)

for index, circle in enumerate(communities):
    print(f"Circle {index}, with the probability that each belongs to it:")
    for woman in sorted(circle):
        print(f"  {communities.confidence[woman]:.2f}  {woman}")

together = communities.posterior.coassignment("Ruth DeSand", "Evelyn Jefferson")
print(f"Ruth DeSand and Evelyn Jefferson share a circle with probability {together:.2f}.")
