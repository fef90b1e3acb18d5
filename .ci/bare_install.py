"""In an install without extras, each use of one must name what to install."""

import networkx as nx

import nx_dynsbm

graph = nx.karate_club_graph()
communities = nx_dynsbm.dynamic_sbm_communities(graph, seed=1)
USES = {
    "arviz": communities.posterior.to_arviz,
    "igraph": lambda: communities.to_igraph(None),
    "matplotlib": lambda: nx_dynsbm.plot.draw_coassignment(communities),
    "pandas": communities.to_pandas,
}

for extra, use in USES.items():
    try:
        use()
    except ImportError as error:
        message = str(error)
    else:
        message = f"{extra} is installed, so this install is not bare."
    assert f"[{extra}]" in message, message
    print(message)
print(communities.posterior.diagnostics.rhat)
