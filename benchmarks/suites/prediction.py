"""Predict a held-out snapshot of a contact network from all the others.

Each score ranks the pairs of nodes that appear both in the held-out snapshot and in another. The
AUC is given for all those pairs, and for the new ones, which no other snapshot links.
"""

from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np

import nx_dynsbm

from .. import networks
from ..bench import needs_data


def _posterior(graphs, pairs, model):
    fit = nx_dynsbm.dynamic_sbm_communities(graphs, model=model, seed=0, progress=False)
    return fit.posterior.edge_probability(pairs)


def _adamic_adar(graphs, pairs):
    return [score for _, _, score in nx.adamic_adar_index(nx.compose_all(graphs), pairs)]


def _count(graphs, pairs):
    return [sum(G.has_edge(*pair) for G in graphs) for pair in pairs]


OURS = {
    f"nx_dynsbm, {model}": partial(_posterior, model=model)
    for model in ("assortative", "degree_corrected", "bernoulli")
}
PEERS = {"NetworkX Adamic-Adar": _adamic_adar, "snapshots that link the pair": _count}


@needs_data
def held_out(bench, name):
    for label, predict in (OURS | PEERS if bench.peers else OURS).items():
        bench.call(label, _evaluate, name, predict, bench.runs)


def _evaluate(name, predict, folds):
    graphs, areas = list(networks.load(name).graphs.values()), []
    for part in np.array_split(range(len(graphs)), min(folds, len(graphs))):
        held = graphs[part[len(part) // 2]]
        rest = [G for G in graphs if G is not held]
        pairs = list(combinations(sorted(set(held) & set().union(*rest)), 2))
        scores = np.asarray(predict(rest, pairs))
        linked, new = np.equal(_count([held], pairs), 1), np.equal(_count(rest, pairs), 0)
        areas.append([_auc(scores, linked), _auc(scores[new], linked[new])])
    return {"note": "AUC {:.3f}, on new pairs {:.3f}".format(*np.nanmean(areas, axis=0))}


def _auc(scores, linked):
    from scipy.stats import mannwhitneyu

    wins = mannwhitneyu(scores[linked], scores[~linked]).statistic
    return wins / (linked.sum() * (~linked).sum())


ROWS = {name: partial(held_out, name=name) for name in networks.CONTACTS}
