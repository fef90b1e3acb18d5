"""The weekly job: load last week's fit, add a snapshot, refit, list who changed community, save."""

from itertools import combinations
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import networkx as nx

import nx_dynsbm

WINDOW = 3
"""Weeks that a fit looks back. Over all weeks, a move would have to outweigh a whole history."""


def weekly_job(path, week, graph):
    """Bring the fit at `path` up to date, and return it with who changed community."""
    stack = nx_dynsbm.LayerStack.from_graphs({week: graph})
    if not path.exists():
        fit, changes = nx_dynsbm.dynamic_sbm_communities(stack, seed=1), {}
    else:
        last = nx_dynsbm.load(path)
        recent = (last.posterior.stack + stack)[-WINDOW:]
        fit = nx_dynsbm.dynamic_sbm_communities(recent, init=last, seed=1)
        changes = {
            node: (old, fit.community_id[node])
            for node, old in last.community_id.items()
            if fit.community_id.get(node, old) != old
        }
    fit.save(path)
    return fit, changes


def simulate_weeks():
    """Yield who talked to whom. Design hires until it is the largest team, and one person moves."""
    rng = Random(1)
    sizes = {"sales": 40, "support": 32, "design": 25}
    team = {f"{name}-{i}": name for name, size in sizes.items() for i in range(size)}
    for week in range(1, 9):
        team |= {f"hire-{week}-{i}": "design" for i in range(3)}
        if week == 4:
            team["sales-7"] = "support"
        pairs = combinations(team, 2)
        chosen = (p for p in pairs if rng.random() < (0.4 if team[p[0]] == team[p[1]] else 0.02))
        yield week, nx.Graph(chosen)


def main():
    with TemporaryDirectory() as folder:
        for week, graph in simulate_weeks():
            fit, changes = weekly_job(Path(folder, "teams.npz"), week, graph)
            print(f"Week {week}: size by id {dict(zip(fit.ids, map(len, fit), strict=True))}")
            for node, (old, new) in changes.items():
                print(f"  {node} went from {old} to {new} (confidence {fit.confidence[node]:.2f})")

    newcomer = fit.assign(nx.Graph([("intern", "design-1"), ("intern", "design-2")]))
    print(f"\nThe intern is in community {newcomer.community_id['intern']}.\n\n{fit.summary()}")


if __name__ == "__main__":
    main()
