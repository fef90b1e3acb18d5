"""What the sampler hands on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Samples(NamedTuple):
    """The kept draws of all chains.

    A unit is a node, or one appearance of a node when members move. Labels are slots in
    ``range(slots)``. They are not aligned between draws or chains, and may leave gaps, but a
    community tends to keep its slot from one draw to the next.

    Rates are link probabilities per snapshot under the Bernoulli models, and multiples of what
    the strengths alone predict under the Poisson models. Rates of empty slots mean nothing.
    """

    labels: NDArray[np.int16]
    """Shape ``(chains, draws, units)``."""
    inside: NDArray[np.float32]
    """The rate within each slot, ``(chains, draws, slots)``."""
    between: NDArray[np.float32]
    """The rate from slot to slot, ``(chains, draws, slots, slots)``, or ``(chains, draws, 1, 1)``
    where all communities share one. The diagonal means nothing."""
    shares: NDArray[np.float32]
    """The mixture weights w, ``(chains, draws, slots)``. An empty slot may hold some."""
    traces: dict[str, NDArray[np.float64]]
    """Quantities that do not depend on labels, each ``(chains, draws)``: ``log_posterior``,
    ``n_communities`` (non-empty ones) and whatever else the model learns."""
    poisson: bool
    """Whether rates are relative to strengths."""


def no_samples(chains: int, draws: int) -> Samples:
    """The draws for a network with no nodes."""
    slots = np.zeros((chains, draws, 1), np.float32)
    names = "log_posterior", "n_communities", "stay_probability"
    traces = {name: np.zeros((chains, draws)) for name in names}
    return Samples(
        np.zeros((chains, draws, 0), np.int16), slots, slots[..., None], slots, traces, True
    )
