"""Compare models by how well they predict pairs of nodes that they were not shown."""

import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._seed import Seed, seed_sequence
from .api import dynamic_sbm_communities
from .layers import LayerStack
from .layers.compress import Arrays
from .layers.pairs import major_of, minor_of, pack
from .models import Model, as_model
from .posterior import Posterior

MODELS = "assortative", "degree_corrected", "bernoulli", "diagonally_dominant"

_FOLDS = 10
_ENOUGH_LINKED_PAIRS = 2000
_SAMPLED_PAIRS = 1_000_000
_SLIP = 1e-3
"""The share of each prediction that is the overall density, so that no outcome is impossible."""


class ModelScore(NamedTuple):
    """How well one model predicts the held-out pairs."""

    model: str | Model
    score: float
    """The log predictive probability, summed over pairs and snapshots. Higher is better."""
    standard_error: float


class Fold(NamedTuple):
    """A stack, and pairs whose edges it lacks in every snapshot and both directions."""

    training: LayerStack
    pairs: NDArray[np.int64]
    """Packed, with the lower node first. Those that have edges come first."""
    links: NDArray[np.float64]
    """The snapshots in which each pair is linked, ``(directions, pairs)``."""
    linked: int
    stands_for: float
    """How many pairs without edges each listed one stands for."""


def compare_models(
    graphs: Any,
    models: Iterable[str | Model] | None = None,
    *,
    K: int | None = None,
    seed: Seed = None,
) -> list[ModelScore]:
    """Rank models by how well they predict whether held-out pairs of nodes are linked.

    A tenth of all pairs is held out from every snapshot at once, so a lasting tie cannot predict
    itself. Each model is fitted to the rest, and scored on the same pairs. On a small network this
    is repeated with other tenths, until 2,000 linked pairs or all of them have been held out.

    Parameters
    ----------
    graphs : iterable, mapping, graph or LayerStack
        As in `dynamic_sbm_communities`.
    models : iterable of str or model object, optional
        By default the four named models, or the two Poisson ones if any weight is negative.
    K : int, optional
        The number of communities. By default each model infers its own.
    seed : int, random state or Generator, optional

    Returns
    -------
    list of named tuples
        ``model`` as passed, ``score`` and ``standard_error``, best first. The score is the log
        predictive probability, summed over the held-out pairs and the snapshots. All models meet
        the same pairs, so a difference of scores is usually surer than their errors suggest.

    Raises
    ------
    ValueError
        If there is no model, or fewer than ten pairs are linked.

    Examples
    --------
    >>> from nx_dynsbm import generators
    >>> graphs, _ = generators.planted_partition_snapshots(2, 30, 0.05, 0.4, T=3, seed=1)
    >>> compare_models(graphs, ["assortative", "degree_corrected"], seed=1)[0].model
    'degree_corrected'
    """
    if isinstance(models, str | Model):
        raise TypeError(f"models must be a list of models, such as [{models!r}, 'bernoulli'].")
    stack, rng = LayerStack.from_graphs(graphs), np.random.default_rng(seed_sequence(seed))
    candidates = list(MODELS[: 2 if stack.signed else 4] if models is None else models)
    if not (objects := list(map(as_model, candidates))):
        raise ValueError("There are no models to compare. Leave models out for all four.")
    totals = np.zeros((len(objects), 2))
    for fold in hold_out(stack, rng):
        number = int(rng.integers(2**32))
        for total, model in zip(totals, objects, strict=True):
            # The score answers for whatever such a fit would warn of.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                # With turnover, a prediction would suppose that both nodes are present.
                fitted = dynamic_sbm_communities(
                    fold.training, K, model=model, turnover=False, seed=number
                )
            total += _score(fitted.posterior, fold)
    scores = map(
        ModelScore, candidates, totals[:, 0].tolist(), np.sqrt(totals[:, 1]).tolist(), strict=True
    )
    return sorted(scores, key=lambda row: -row.score)


def hold_out(stack: LayerStack, rng: np.random.Generator) -> Iterator[Fold]:
    """Deal the pairs into folds. Of those without edges a large network lists only a sample."""
    n, (_, source, target, weights) = len(stack.nodes), stack.edges()
    ends = np.minimum(source, target), np.maximum(source, target)
    linked, pair = np.unique(pack(*ends), return_inverse=True)
    if len(linked) < _FOLDS:
        raise ValueError(
            f"Comparing models takes {_FOLDS} linked pairs or more, not {len(linked)}."
        )
    links = np.zeros((1 + stack.directed, len(linked)))
    np.add.at(links, ((source > target).astype(int), pair), 1 if weights is None else weights > 0)
    fold_of = rng.permutation(len(linked)) % _FOLDS

    sampled = min(n * n, _SAMPLED_PAIRS)
    first, second = np.divmod(rng.choice(n * n, sampled, replace=False), n)
    unlinked = pack(first, second)[first < second]
    unlinked = unlinked[~np.isin(unlinked, linked, assume_unique=True)]
    for fold in range(min(_FOLDS, math.ceil(_FOLDS * _ENOUGH_LINKED_PAIRS / len(linked)))):
        held, others = fold_of == fold, unlinked[fold::_FOLDS]
        yield Fold(
            _keep_edges(stack, ~held[pair]),
            np.concatenate([linked[held], others]),
            np.pad(links[:, held], ((0, 0), (0, len(others)))),
            int(held.sum()),
            n * n / sampled,
        )


def _keep_edges(stack: LayerStack, kept: NDArray[np.bool_]) -> LayerStack:
    indptr = np.append(0, np.cumsum(kept))[stack.indptr]
    weights = None if stack.weights is None else stack.weights[kept]
    arrays = Arrays(stack.layer_start, stack.present, indptr, stack.indices[kept], weights)
    return LayerStack(stack.nodes, stack.times, arrays, stack.directed)


def _score(posterior: Posterior, fold: Fold) -> tuple[float, float]:
    """Return the log probability of the held-out pairs, and its variance between such folds."""
    stack, trials = fold.training, len(fold.training)
    ends = np.column_stack([major_of(fold.pairs), minor_of(fold.pairs)])
    ends = np.concatenate([ends, ends[:, ::-1]][: len(fold.links)])
    seen = posterior.edge_probability((stack.nodes[u], stack.nodes[v]) for u, v in ends.tolist())
    # The fit took the held-out pairs for unlinked, so it saw every rate a tenth too low. Near 1 it
    # cannot tell missing links from held-out ones, and a part of its doubt must remain.
    chance = np.minimum(seen / (1 - 1 / _FOLDS), 1 - (1 - seen) / _FOLDS)
    density = len(stack.indices) / (trials * len(fold.links) * math.comb(len(stack.nodes), 2) + 1)
    chance = (chance + _SLIP * (density - chance)).reshape(fold.links.shape)
    terms = (fold.links * np.log(chance) + (trials - fold.links) * np.log1p(-chance)).sum(axis=0)
    strata = terms[: fold.linked], fold.stands_for * terms[fold.linked :]
    return sum(map(np.sum, strata)), sum(len(part) * part.var() for part in strata if len(part))
