"""The communities of new nodes, by belief propagation from nodes whose communities are known.

A message says "this community with such a weight, or else anywhere", which is also all that a
fitted node's confidence says. So memory grows with links plus nodes times communities.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logsumexp

from ..layers.pairs import pack
from ..posterior.parameters import blocks
from .evidence import Evidence
from .ties import Ties

_GRADES = 256
"""Weights are rounded to so many steps, so that most messages repeat and are computed once."""
_TOLERANCE = 5
_REVISIONS = 8
"""Further rounds only carry news to the nodes that have had none."""


def propagate(
    ties: Ties, evidence: Evidence, placed: NDArray[np.bool_], labels: NDArray, confidence: NDArray
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the likeliest community of each node that is to be `placed`, and its probability.

    `labels` and `confidence` hold those of the other nodes.
    """
    field, communities, rank = evidence.field.copy(), len(evidence.shares), placed.cumsum() - 1
    ties = ties._replace(node=rank[ties.node])
    outer = np.flatnonzero(~placed[ties.neighbour])
    known = ties.neighbour[outer]
    said = np.zeros((len(ties.node), 2), np.intp)
    said[outer] = np.column_stack([labels[known], _grade(confidence[known], communities)])
    _hear(field, ties, evidence, outer, said[outer], 1)

    inner = np.flatnonzero(placed[ties.neighbour])
    node, neighbour = ties.node[inner], rank[ties.neighbour[inner]]
    reverse = inner[np.searchsorted(pack(node, neighbour), pack(neighbour, node))]
    active, rounds = np.arange(len(inner)), 0
    while len(active):
        news = np.empty((len(active), 2), np.intp)
        for block in blocks(len(active), communities):
            back = reverse[active[block]]
            rows, row = _messages(ties, evidence, back, said[back])
            # What the neighbour believes without this node's own word, or it would hear an echo.
            label, probability = _likeliest(field[neighbour[active[block]]] - rows[row])
            news[block] = np.column_stack([label, _grade(probability, communities)])
        old = said[inner[active]]
        gap = np.where(news[:, 0] == old[:, 0], abs(news - old)[:, 1], news[:, 1] + old[:, 1])
        changed = (gap > _TOLERANCE) & ((rounds < _REVISIONS) | (old[:, 1] == 0))
        entries = inner[active[changed]]
        _hear(field, ties, evidence, entries, old[changed], -1)
        _hear(field, ties, evidence, entries, news[changed], 1)
        said[entries] = news[changed]
        active, rounds = (
            np.flatnonzero(np.isin(neighbour, ties.node[entries], kind="table")),
            rounds + 1,
        )
    return _likeliest(field)


def _grade(probability: NDArray, communities: int) -> NDArray[np.intp]:
    """How far a probability is above chance."""
    above = (probability * communities - 1) / max(communities - 1, 1)
    return np.rint(_GRADES * above.clip(0, 1)).astype(np.intp)


def _likeliest(field: NDArray) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    label = field.argmax(axis=1)
    top = np.take_along_axis(field, label[:, None], 1)
    return label, 1 / np.exp(field - top).sum(axis=1)


def _hear(
    field: NDArray, ties: Ties, evidence: Evidence, entries: NDArray, said: NDArray, sign: int
) -> None:
    """Add what neighbours say to their nodes' fields, or take it back."""
    for block in blocks(len(entries), field.shape[1]):
        rows, row = _messages(ties, evidence, entries[block], said[block])
        nodes, start = np.unique(ties.node[entries[block]], return_index=True)
        heard = np.full(len(row), float(sign)), row, np.append(start, len(row))
        field[nodes] += sparse.csr_array(heard, (len(nodes), len(rows))) @ rows


def _messages(
    ties: Ties, evidence: Evidence, entries: NDArray, said: NDArray
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the distinct messages along these entries, and which one each entry carries."""
    shape = len(ties.amounts), len(evidence.shares), _GRADES + 1
    keys, row = np.unique(np.ravel_multi_index((ties.kind[entries], *said.T), shape), False, True)
    kind, label, grade = np.unravel_index(keys, shape)
    sent, received, enmity = ties.amounts[kind].T
    sure = sent[:, None] * evidence.sent[label] + received[:, None] * evidence.received[label]
    sure[np.arange(len(keys)), label] -= enmity
    # With a mean of 1, no tie is heavy enough to make its node surer than the neighbour.
    sure -= logsumexp(sure, axis=1, b=evidence.shares, keepdims=True)
    weight = grade[:, None] / _GRADES
    with np.errstate(divide="ignore"):
        return np.logaddexp(np.log(weight) + sure, np.log1p(-weight)), row
