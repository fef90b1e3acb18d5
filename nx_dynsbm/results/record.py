"""The plain data from which a `Communities` is built, and can be built again."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..posterior import Posterior, Summary, summarise
from ..posterior.strays import Strays
from ..sampler.samples import Samples


class Record(NamedTuple):
    """One fit. Every array but those of `samples` runs over all nodes of `stack`."""

    stack: LayerStack
    samples: Samples
    """The fit's draws, which cover the nodes that are no strays."""
    strays: Strays
    fixed: NDArray[np.int64] | None
    """The number of each node's fixed label, or -1."""
    labels: NDArray[np.int32]
    """The partition that the call returned."""
    ids: list[Hashable]
    """The id of each of its communities."""
    next_id: int
    """No number from this one up has been an id."""
    settings: dict[str, Any]
    level: NDArray[np.int32] | None = None
    """The partition of the level that this record stands for, if it is not the returned one."""

    def posterior(self, summary: Summary | None = None) -> Posterior:
        """Return the posterior of the returned partition. `summary` spares aligning the draws."""
        chosen = self.settings["chosen"]
        if summary is None:
            summary = summarise(self.samples, partition=self.labels[self.strays.sampled])
        return Posterior(
            self.stack,
            self.samples,
            summary,
            chosen["turnover"],
            layer_weights=chosen["layer_weights"],
            strays=self.strays,
            labels=self.labels,
        )
