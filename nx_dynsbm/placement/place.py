"""Send each new node to a stray's community, to a new one, or to belief propagation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..layers import LayerStack
from ..layers.pairs import major_of, minor_of, pack
from ..posterior import Posterior
from .evidence import bernoulli_evidence, poisson_evidence
from .propagation import propagate
from .ties import Ties, find_ties

NEW = -1


def place_new_nodes(
    posterior: Posterior,
    chosen: dict[str, Any],
    stack: LayerStack,
    labels: NDArray[np.intp],
    confidence: NDArray[np.float64],
) -> None:
    """Fill in `labels` and `confidence`, which run over `stack`, where the label is `NEW`.

    New communities are numbered after those of the fit.
    """
    fitted, sampled = posterior.summary.labels, np.array(posterior.sampled, np.intp)
    count = int(fitted.max(initial=-1)) + 1
    # The column of each community in the table of rates. Strays, new ones and `NEW` have none.
    column = np.full(count + len(labels) + 1, -1)
    column[sampled] = np.arange(len(sampled))
    ties = find_ties(stack, labels == NEW, posterior, chosen)

    each = np.arange(len(labels))
    best, share = _heaviest(ties, each, np.where(column[labels] < 0, labels, NEW))
    mostly = share > 0.5
    labels[mostly], confidence[mostly] = best[mostly], share[mostly]

    new, heard = labels == NEW, column[labels] >= 0
    ties = ties.where(new[ties.node])
    inner = ties.where(new[ties.neighbour])
    graph = sparse.coo_array((np.ones(len(inner.node)), inner[:2]), (len(new), len(new)))
    piece = connected_components(graph, directed=False)[1]
    placed = new & np.isin(piece, piece[ties.node[heard[ties.neighbour]]])
    if (loose := new & ~placed).any():
        # These hang on strays alone, or on nothing, and each piece stays together.
        home, share = _heaviest(ties.where(~new[ties.neighbour]), piece, labels)
        apart = np.unique(piece[loose & (home[piece] == NEW)])
        home[apart], share[apart] = count + np.arange(len(apart)), 1
        labels[loose], confidence[loose] = home[piece[loose]], share[piece[loose]]

    if placed.any():
        ties, known = (
            ties.where(placed[ties.node] & (heard | placed)[ties.neighbour]),
            column[labels],
        )
        if posterior._samples.poisson:
            evidence = poisson_evidence(posterior, column[fitted], int(placed.sum()))
        else:
            evidence = bernoulli_evidence(posterior, column[fitted], ties, stack, known, placed)
        best, confidence[placed] = propagate(ties, evidence, placed, known, confidence)
        labels[placed] = sampled[best]


def _heaviest(ties: Ties, group: NDArray, labels: NDArray) -> tuple[NDArray, NDArray]:
    """For each group of nodes, the label that takes most of its links, and the share it takes."""
    links, own, theirs = ties.links(), group[ties.node], labels[ties.neighbour]
    counted = (theirs != NEW) & (links > 0)
    cells, cell = np.unique(pack(own[counted], theirs[counted]), return_inverse=True)
    totals = np.bincount(cell, links[counted])
    order = np.argsort(-totals, kind="stable")
    groups, first = np.unique(major_of(cells)[order], return_index=True)
    best, share = np.full(len(group), NEW), np.zeros(len(group))
    best[groups] = minor_of(cells)[order[first]]
    share[groups] = totals[order[first]] / np.bincount(own, links)[groups]
    return best, share
