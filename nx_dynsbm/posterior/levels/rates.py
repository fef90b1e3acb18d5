"""The rates at a level that was not sampled, drawn given its partition."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._memory import require_memory
from ...layers import LayerStack
from ...models.choices import Choices
from .links import Links, find_links


class Network(NamedTuple):
    """The data that rates are drawn from."""

    links: Links
    poisson: bool
    layers: int
    dispersion: float
    weight: NDArray[np.float32]
    """The positive weights, as a column."""
    sent: NDArray
    received: NDArray
    """Each node's positive weight out and in. An undirected link runs half each way."""


def read_network(stack: LayerStack, choices: Choices, poisson: bool) -> Network:
    """See the stack as did the fit that made these choices."""
    links = find_links(stack, choices, weighted=poisson)
    weight, n = links.weight.clip(0), len(stack.nodes)
    sent, received = np.bincount(links.source, weight, n), np.bincount(links.target, weight, n)
    strengths = (sent, received) if links.directed else ((sent + received) / 2,) * 2
    dispersion, column = max(choices.dispersion, 1), weight[:, None].astype(np.float32)
    return Network(links, poisson, len(stack), dispersion, column, *strengths)


def draw_rates(
    network: Network,
    labels: NDArray[np.integer],
    shape: tuple[int, int],
    one_rate_between: bool,
    rng: np.random.Generator,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the rates inside, with this ``(draws, slots)`` shape, and the rates between."""
    (draws, slots), links = shape, network.links
    sent, received, loops = _exposures(network, labels, slots)
    if one_rate_between:
        inside = links.contract(labels, network.weight).inside[:, 0]
        inside = np.pad(inside, (0, slots - len(inside)))
        counts: NDArray = np.append(inside, network.sent.sum() - inside.sum())
        trials = np.append(sent * received - loops, sent.sum() * received.sum() - sent @ received)
        rates = _conjugate(network, counts, trials, draws, rng)
        return rates[:, :-1], rates[:, -1:, None]

    what = f"The rates between {slots:,} communities"
    require_memory(32.0 * draws * slots**2, what, "Ask for fewer draws, or for a coarser level.")
    cell = labels[links.source].astype(np.intp) * slots + labels[links.target]
    counts = np.bincount(cell, network.weight[:, 0], slots**2).reshape(slots, slots)
    trials = np.outer(sent, received) - np.diag(loops)
    if links.directed:
        rates = _conjugate(network, counts, trials, draws, rng)
    else:
        folded = (np.triu(cells) + np.tril(cells, -1).T for cells in (counts, trials))
        rates = _conjugate(network, next(folded), next(folded), draws, rng)
        rates = np.triu(rates) + np.triu(rates, 1).swapaxes(1, 2)
    return rates.diagonal(axis1=1, axis2=2), rates


def _exposures(network: Network, labels: NDArray, slots: int) -> tuple[NDArray, NDArray, NDArray]:
    """The trials from slot to slot are the outer product of the first two, less the last."""
    if not network.poisson:
        sizes = np.bincount(labels, minlength=slots).astype(np.float64)
        repeated = sizes * network.layers / (1 if network.links.directed else 2)
        return repeated, sizes, repeated
    sent, received = (np.bincount(labels, end, slots) for end in (network.sent, network.received))
    return sent, received / (sent.sum() or 1), np.zeros(slots)


def _conjugate(
    network: Network, counts: NDArray, trials: NDArray, draws: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Draw under a standard exponential prior on a Poisson rate, or a uniform one on a chance."""
    counts, trials = counts.clip(0) / network.dispersion, trials.clip(0) / network.dispersion
    if network.poisson:
        return rng.standard_gamma(counts + 1, (draws, *counts.shape)) / (trials + 1)
    return rng.beta(counts + 1, (trials - counts).clip(0) + 1, (draws, *counts.shape))
