"""Write small files in the current version of the stored format. It replaces none."""

import datetime as dt
from pathlib import Path

import networkx as nx

import nx_dynsbm
from nx_dynsbm.storage.archive import VERSION

FOLDER = Path(__file__).with_name("files")
TEAMS = [list("abcdefghij"), list(range(8)), [("guest", i) for i in range(6)]]
DAYS = [dt.date(2024, 1, day) for day in (1, 8, 15, 22)]


def snapshot(teams):
    """Cliques, a heavier edge between two of them, and a lone node."""
    G = nx.compose_all(map(nx.complete_graph, teams))
    G.add_edge("a", 0, weight=2.5)
    G.add_edge(1, ("guest", 0))
    G.add_node(0.5, joined=dt.datetime(2023, 5, 6, 7, 8), tenure=dt.timedelta(days=3))
    return G


def results():
    options = {"seed": 1, "draws": 10}
    steady = dict.fromkeys(DAYS, snapshot(TEAMS))
    fit = nx_dynsbm.dynamic_sbm_communities(steady, fixed={"a": "letters"}, **options)
    merged = snapshot([TEAMS[0], TEAMS[1] + TEAMS[2]])
    arrows = [nx.complete_bipartite_graph(5, 4).to_directed()] * 3
    return {
        "communities": fit,
        "level": fit.coarsen(3),
        "bernoulli": nx_dynsbm.dynamic_sbm_communities(arrows, 2, model="bernoulli", **options),
        "evolving": nx_dynsbm.evolving_sbm_communities(
            steady | dict.fromkeys(DAYS[2:], merged), **options
        ),
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, result in results().items():
        if not (path := FOLDER / f"{name}-{VERSION}.npz").exists():
            result.save(path)
