"""What a link, and the lack of one, says of a new node under the fit's mean rates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._memory import require_memory
from ..layers import LayerStack
from ..posterior import Posterior
from .ties import Ties

_TINY = 1e-9
"""Rates and shares are kept this far from 0, and probabilities from 1, for their logarithms."""


class Evidence(NamedTuple):
    """Log-likelihoods, with a column for each sampled community."""

    sent: NDArray[np.float64]
    """In row ``z``, that of a link to community ``z``, less that of a link to anywhere."""
    received: NDArray[np.float64]
    shares: NDArray[np.float64]
    field: NDArray[np.float64]
    """For each new node, the prior and all else that does not depend on who its neighbours are."""


def poisson_evidence(posterior: Posterior, fitted: NDArray[np.intp], nodes: int) -> Evidence:
    """Given a node's strength, the rates only say where its links go.

    `fitted` has the column of each fitted node, or -1.
    """
    stack, rates = posterior.stack, posterior.connectivity.clip(_TINY)
    sent = 1 + _totals(fitted[stack.present], len(rates), np.diff(stack.indptr))
    received = 1 + _totals(fitted, len(rates), np.bincount(stack.indices, minlength=len(fitted)))
    if not stack.directed:
        sent = received = sent + received
    outwards, inwards = _contrast(rates, received)[0], _contrast(rates.T, sent)[0]
    return Evidence(outwards, inwards, *_prior(posterior, nodes))


def bernoulli_evidence(
    posterior: Posterior,
    fitted: NDArray[np.intp],
    ties: Ties,
    stack: LayerStack,
    column: NDArray[np.intp],
    placed: NDArray[np.bool_],
) -> Evidence:
    """Every trial counts as a failure, and a link then multiplies in its odds.

    `column` and `placed` run over the nodes of `stack`.
    """
    rates = posterior.connectivity.clip(_TINY, 1 - _TINY)
    shares, field = _prior(posterior, int(placed.sum()))
    contrasts = [_contrast(matrix / (1 - matrix), shares) for matrix in (rates, rates.T)]
    for links, (_, anywhere) in zip(ties.amounts[ties.kind, :2].T, contrasts, strict=True):
        field += np.outer(np.bincount(ties.node, links, len(placed))[placed], anywhere)
    failure = np.log1p(-rates) + stack.directed * np.log1p(-rates.T)
    if posterior._turnover:
        listed = np.ones(len(stack.present)), stack.present, stack.layer_start
        presence = sparse.csr_array(listed, (len(stack), len(placed)))
        trials = [
            _totals(column[nodes], len(shares)) + shares * (placed[nodes].sum() - 1)
            for nodes in np.split(stack.present, stack.layer_start[1:-1])
        ]
        field += presence.T.tocsr()[placed] @ (trials @ failure.T)
    else:
        field += len(stack) * failure @ (_totals(fitted, len(shares)) + shares * (len(field) - 1))
    return Evidence(contrasts[0][0], contrasts[1][0], shares, field)


def _prior(posterior: Posterior, nodes: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    shares = posterior.proportions.clip(_TINY)
    require_memory(
        32.0 * nodes * len(shares),
        f"Placing {nodes:,} nodes among {len(shares):,} communities",
        "Assign fewer at a time.",
    )
    return shares, np.tile(np.log(shares), (nodes, 1))


def _contrast(odds: NDArray, volume: NDArray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    anywhere = np.log(odds @ volume / volume.sum())
    return np.log(odds).T - anywhere, anywhere


def _totals(column: NDArray, columns: int, amounts: NDArray | None = None) -> NDArray:
    return np.bincount(column + 1, amounts, columns + 1)[1:]
