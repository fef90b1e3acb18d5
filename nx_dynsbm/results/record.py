"""The plain data from which a `Communities` is built, and can be built again."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..posterior import Posterior, Summary, summarise
from ..posterior.strays import Strays
from ..sampler.samples import Samples
from .ids import Named, inherit_ids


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

    def level_ids(self) -> tuple[list[Hashable], int]:
        """Return the ids of this record's level, and their counter.

        Another level inherits the returned partition's ids, unless those are only its indices.
        """
        if self.level is None:
            return list(self.ids), self.next_id
        if self.fixed is None and self.ids == list(range(self.next_id)):
            return inherit_ids(self.level, [])
        sources = [Named(self.labels, self.ids)]
        if self.fixed is not None:
            sources.insert(0, Named(np.where(self.fixed < 0, -1, self.labels), self.ids))
        return inherit_ids(self.level, sources, self.next_id)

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
