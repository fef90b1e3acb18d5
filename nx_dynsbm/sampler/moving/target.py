"""The posterior over the paths of members that move."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...models.dispersion import temper
from ...models.network import Network
from ...models.sizes import suit_alpha
from ..chain import Labels, Position
from ..driver import Leg
from ..shared import SharedPartition
from ..start.agglomerate import compact
from ..start.search import new_stream, relax
from ..workers import Monitor, Workers
from .chain import PathChain
from .dispersion import path_dispersion
from .ids import rename_like
from .search import search_paths
from .sweep import PATH_TRACES, STAY
from .units import Paths

SAME_DISPERSION = 1.25
"""A search is repeated if it changes the dispersion by more than this factor."""


@dataclass(frozen=True)
class MovingMembers:
    """A `Target` whose draws label the stack's appearances."""

    network: Network
    paths: Paths
    prior: NDArray[np.void]
    starts: list[Labels]
    """For each chain."""
    poisson: bool
    trace_names: tuple[str | None, ...]

    @classmethod
    def prepare(
        cls,
        shared: SharedPartition,
        network: Network,
        paths: Paths,
        dispersion: float | None,
        warmup: int,
        seeds: list[np.random.SeedSequence],
        workers: Workers,
    ) -> "MovingMembers":
        """Search for each chain's start from its shared partition, and temper the network.

        A dispersion of None is estimated from a first search, which ignores the seed and `init`.
        """
        prior, automatic = shared.prior, replace(shared, init="auto")
        rngs = [np.random.default_rng(seed.spawn(1)[0]) for seed in seeds]
        rngs[0] = np.random.default_rng(0)
        chains = list(range(len(seeds)))

        def shared_starts(source: SharedPartition, warmup: int) -> list[Labels]:
            def start(chain: int, monitor: Monitor) -> Labels:
                leg = Leg(chain, seeds[chain], warmup, 0)
                return source.start(leg, rngs[chain], monitor)[paths.node]

            return workers.run(start, chains)

        def searched(starts: list[Labels], dispersion: float) -> list[tuple[Labels, float]]:
            tempered = temper(network, dispersion)

            def improve(chain: int, monitor: Monitor) -> tuple[Labels, float]:
                return search_paths(
                    tempered, paths, prior, starts[chain], rngs[chain], monitor.pause
                )

            return workers.run(improve, chains)

        def dispersion_of(labels: Labels) -> float:
            position = Position(labels, relax(prior), np.zeros(1, np.uint64))
            return path_dispersion(network, PathChain(network, paths, position, Monitor().pause))

        starts, found = [], []
        if dispersion is None:
            starts = shared_starts(automatic, 1)
            first = dispersion_of(starts[0])
            found = searched(starts, first)
            starts = [labels for labels, _ in found]
            dispersion = dispersion_of(starts[0])
            if not 1 / SAME_DISPERSION < dispersion / first < SAME_DISPERSION:
                found = []
        if not (starts and warmup and isinstance(shared.init, str) and shared.init == "auto"):
            starts, found = shared_starts(shared, warmup), []
        if warmup:
            found = found or searched(starts, dispersion)
            best = max(found, key=lambda each: each[1])[0]
            starts = [rename_like(labels, best, paths) for labels, _ in found]
        names = *shared.trace_names, PATH_TRACES[STAY]
        return cls(temper(network, dispersion), paths, prior, starts, shared.poisson, names)

    @property
    def units(self) -> int:
        return len(self.paths.shown)

    @property
    def size(self) -> int:
        return self.network.size + int(self.starts[0].max()) * len(self.network.exposure)

    def walker(self, leg: Leg, monitor: Monitor) -> PathChain:
        rng = np.random.default_rng(leg.seed)
        labels = self.starts[leg.chain] if leg.resume is None else leg.resume
        labels = compact(labels)
        position = Position(labels, suit_alpha(self.prior, labels), new_stream(rng))
        return PathChain(self.network, self.paths, position, monitor.pause)
