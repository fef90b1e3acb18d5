"""The posterior over the paths of members that move."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..chain import Context
from ..run import Advance
from ..state import Labels, compact
from .chain import PathChain
from .sweep import PATH_TRACES
from .units import Paths


@dataclass(frozen=True)
class MovingMembers:
    """A `Target` whose draws label the stack's appearances."""

    context: Context
    paths: Paths
    traces = PATH_TRACES

    @property
    def units(self) -> int:
        return len(self.paths.shown)

    def begin(self, start: Labels, rng: np.random.Generator, pause: Callable[[], None]) -> Advance:
        chain = PathChain(self.context, self.paths, compact(start), rng, pause)
        return lambda count, labels: [
            chain.sweep(min(5, count - at), None if labels is None else labels[at : at + 5])
            for at in range(0, count, 5)
        ]
