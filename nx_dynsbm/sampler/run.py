"""Run chains from their starts to their kept draws. A chain is a few runs, end to end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._memory import require_memory
from ..models.prior import POISSON, given_k
from .chain import Chain, Context
from .iteration import TRACES, Log
from .samples import Samples
from .start.search import CRITICAL, FREE, PATIENT_WORK, Start, slowness
from .start.spectral import WIDEST
from .workers import Monitor, Workers

BATCH = 100
"""Iterations between two reports of progress."""

MOVE_SHARE, MOVE_FLOOR = 0.02, 1000
"""Merges and splits get the work of this share of a full sweep in each iteration, plus this many
links. They are seldom accepted in a large network, and are all but free in a small one."""

TINY, EFFORT, PROBE = 2500, 7, 100_000
"""Up to this size a chain can tour the modes. If K changes among the starts, or in sweeps over
`PROBE` links, a chain sweeps `EFFORT` times for each draw and moves that much more. That gives the
chance of each K to about 0.04."""

POOLED_PACE = 1 / 3
"""Where there are many modes, those differ by far more than the draws from one do. A third as
many visits then cost under 0.01 in ARI, and leave the mean confidence as it is."""

Advance = Callable[[int, NDArray[np.uint16] | None], list[Log]]
"""Runs so many iterations. Given an array, they are kept, and their labels go there."""


class Target(Protocol):
    """A posterior. It is sent to each chain once, and never changed."""

    @property
    def context(self) -> Context: ...

    @property
    def units(self) -> int:
        """The number of labels in a draw."""

    @property
    def traces(self) -> tuple[str, ...]:
        """The name of each column of `Log.traces`."""

    def begin(self, start: Any, rng: np.random.Generator, pause: Callable[[], None]) -> Advance:
        """A run that is ready to warm up."""


@dataclass(frozen=True)
class SharedPartition:
    """The `Target` in which all snapshots share one partition of the nodes."""

    context: Context
    effort: int = 1
    pace: float = 1.0
    traces = TRACES

    @property
    def units(self) -> int:
        return len(self.context.network.strength)

    def suited_to(self, starts: list[Start], pause: Callable[[], None]) -> SharedPartition:
        """The target with as much effort as the kind of doubt calls for."""
        if self.context.brief:
            return self
        slack, size = starts[0].slack, self.context.network.size
        if size > TINY and CRITICAL < slack < FREE and starts[0].count <= WIDEST:
            # Labels that are sure given their neighbours' drift together, and average out slowly.
            pace = max(slowness(slack, self.units), 1)
            effort = min(pace / 2, EFFORT, PATIENT_WORK / size / BATCH)
            return replace(self, effort=max(int(effort), 1), pace=pace)
        if size > TINY:
            many_modes = len(set(map(id, starts))) > 2 or starts[0].count > WIDEST
            return replace(self, pace=POOLED_PACE) if many_modes else self
        if given_k(self.context.prior):
            return self
        chain = Chain(self.context, starts[0].labels, np.random.default_rng(0), pause)
        logs = chain.advance(PROBE // max(size, 200), None, self._moves(chain, EFFORT))
        counts = np.concatenate([*(log.traces[:, 1] for log in logs), [s.count for s in starts]])
        return replace(self, effort=EFFORT) if (counts != np.median(counts)).sum() > 1 else self

    def begin(self, start: Start, rng: np.random.Generator, pause: Callable[[], None]) -> Advance:
        chain = Chain(self.context, start.labels, rng, pause)
        chain.schedule.frequency[:] = start.frequency
        chain.set_pace(self.pace)
        moves = self._moves(chain, self.effort)  # This is fixed now, so it biases no draw.
        return partial(chain.advance, moves=moves, thin=self.effort)

    def _moves(self, chain: Chain, effort: int) -> float:
        """How many moves a sweep can afford. Each reads two blocks about four times."""
        size, shares = self.context.network.size, chain.state.sizes / self.units
        width = chain.occupied * self.context.prior["matrix"][0]  # the blocks that a link scores
        work = (4 + width / 2) * size * min(2 * shares @ shares, 1) + self.units / 4 + 500
        return (MOVE_SHARE * size + MOVE_FLOOR * effort) / work


class _Task(NamedTuple):
    target: Target
    starts: Sequence[Any]
    seed: np.random.SeedSequence
    chains: int
    warmup: int
    draws: int


def require_room(chains: int, draws: int, units: int, rates: int) -> None:
    """Refuse draws that cannot fit. Joining the chains needs one of them twice."""
    size = (chains + 1) * draws * (2 * units + 4 * rates + 100)
    if size > 2**24:
        what = f"{chains:,} chains of {draws:,} draws"
        require_memory(size, what, "Ask for fewer `draws` or `chains`.")


def run_chains(
    target: Target,
    starts: Sequence[Any],
    seeds: list[np.random.SeedSequence],
    warmup: int,
    draws: int,
    workers: Workers,
) -> Samples:
    """Run a chain for each seed. They share out the starts, and each its sweeps among its runs."""
    chains, runs = len(seeds), len(starts) // len(seeds)
    tasks = [
        _Task(target, _distinct(starts[runs * at : runs * at + runs]), seed, chains, warmup, draws)
        for at, seed in enumerate(seeds)
    ]
    logs = [log for chain in workers.run(_run_chain, tasks, warmup + draws) for log in chain]
    parts: Sequence[NDArray[Any]] = _join(logs)
    labels, rates, shares, traces = (part.reshape(chains, draws, *part.shape[1:]) for part in parts)
    named, prior = (
        dict(zip(target.traces, np.moveaxis(traces, 2, 0), strict=True)),
        target.context.prior[0],
    )
    if prior["alpha_low"] == prior["alpha_high"]:
        del named["alpha"]
    if prior["matrix"]:
        inside, between = rates.diagonal(axis1=2, axis2=3), rates
        del named["between_rate"]
    else:
        inside, between = rates[..., 0], named["between_rate"][..., None, None].astype(np.float32)
    poisson = bool(prior["likelihood"] == POISSON)
    return Samples(labels.view(np.int16), inside, between, shares, named, poisson)


def _distinct(starts: Sequence[Any]) -> list[Any]:
    """One long run says more than several from the same start."""
    return list({id(start): start for start in starts}.values())


def _run_chain(task: _Task, monitor: Monitor) -> list[Log]:
    """A pure function of its task, so that an executor may run it anywhere, or twice."""
    rng, runs = np.random.default_rng(task.seed), len(task.starts)
    logs: list[Log] = []
    for run, start in enumerate(task.starts):
        advance = task.target.begin(start, rng, monitor.pause)
        for total, kept in (task.warmup, False), (task.draws, True):
            length = (total + run) // runs
            for done in range(0, length, BATCH):
                count = min(BATCH, length - done)
                if kept:
                    labels = np.empty((count, task.target.units), np.uint16)
                    logs += map(_trimmed, advance(count, labels))
                else:
                    advance(count, None)
                if kept and not run and not done:
                    # If K is inferred, only a running chain shows how many rates a draw holds.
                    require_room(task.chains, task.draws, task.target.units, logs[0].rates[0].size)
                monitor.sweeps += count
    return logs


def _trimmed(log: Log) -> Log:
    """The log with a copy of its parameters that lacks the spare blocks."""
    top = int(np.flatnonzero(log.shares.any(axis=0))[-1]) + 1
    return log._replace(rates=log.rates[:, :top, :top].copy(), shares=log.shares[:, :top].copy())


def _join(logs: list[Log]) -> Log:
    """Concatenate logs, padding with zeros. The list is emptied, to free memory on the way."""
    rows = sum(len(log.traces) for log in logs)
    joined = [
        np.zeros((rows, *np.max([part.shape[1:] for part in parts], axis=0)), parts[0].dtype)
        for parts in zip(*logs, strict=True)
    ]
    while logs:
        parts: Sequence[NDArray[Any]] = logs.pop()
        rows -= len(parts[0])
        for whole, part in zip(joined, parts, strict=True):
            whole[rows:][tuple(map(slice, part.shape))] = part
    return Log(*joined)
