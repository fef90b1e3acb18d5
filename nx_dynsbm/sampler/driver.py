"""Run chains from their start to their kept draws."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._memory import require_memory
from .samples import Samples
from .sweep import TRACES, Log
from .workers import Monitor, Workers

BATCH = 20
"""Sweeps between bursts of merge and split moves."""


class Walker(Protocol):
    """A running chain, as the driver sees it."""

    def advance(self, sweeps: int, labels: NDArray[np.uint16] | None = None) -> Log:
        """Make a burst of larger moves, then sweep. The labels go to `labels` if given."""

    def evidence(self) -> float:
        """Estimate the log posterior mass around the present state."""

    @property
    def labels(self) -> NDArray[np.uint16]:
        """The present labels, from which another try can start."""


class Target(Protocol):
    """A posterior and a way to start on it. It is sent to each chain once, and never changed."""

    @property
    def units(self) -> int:
        """The number of labels in a draw."""

    @property
    def size(self) -> int:
        """About how many steps a sweep takes."""

    @property
    def poisson(self) -> bool:
        """Whether rates are relative to strengths."""

    @property
    def trace_names(self) -> tuple[str | None, ...]:
        """The name of each column of `Log.traces`, or None for one that does not apply."""

    def walker(self, leg: "Leg", monitor: Monitor) -> Walker:
        """A chain that is ready to warm up."""


class Leg(NamedTuple):
    """One chain's orders."""

    chain: int
    seed: np.random.SeedSequence
    warmup: int
    draws: int
    thin: int = 1
    resume: NDArray[np.uint16] | None = None
    """The labels at which an earlier leg ended, if this is another try."""


class Ending(NamedTuple):
    """Where a leg ended."""

    labels: NDArray[np.uint16]
    evidence: float


def require_room(chains: int, draws: int, units: int, rates: int) -> None:
    """Refuse draws that cannot fit. Joining the chains needs one of them twice."""
    size = (chains + 1) * draws * (2 * units + 4 * rates + 100)
    if size > 2**24:
        what = f"{chains:,} chains of {draws:,} draws"
        require_memory(size, what, "Ask for fewer `draws` or `chains`.")


def run_legs(target: Target, legs: list[Leg], workers: Workers) -> tuple[Samples, list[Ending]]:
    """Run one leg for each chain."""
    first = legs[0]
    sweeps = first.warmup + first.draws * first.thin
    results = workers.run(_run_leg, [(target, leg, len(legs)) for leg in legs], sweeps)
    logs = [log for batches, _ in results for log in batches]
    endings = [ending for _, ending in results]
    del results
    parts: Sequence[NDArray[Any]] = _join(logs)
    labels, rates, shares, traces = (
        np.reshape(part, (len(legs), first.draws, *np.shape(part)[1:])) for part in parts
    )
    if rates.shape[3] > 1:
        inside, between = rates.diagonal(axis1=2, axis2=3), rates
    else:
        inside = rates[..., 0]
        between = traces[..., TRACES.index("between_rate"), None, None].astype(np.float32)
    named = {name: traces[..., at] for at, name in enumerate(target.trace_names) if name}
    return Samples(labels.view(np.int16), inside, between, shares, named, target.poisson), endings


def _run_leg(task: tuple[Target, Leg, int], monitor: Monitor) -> tuple[list[Log], Ending]:
    """A pure function of its task, so that an executor may run it anywhere, or twice."""
    target, leg, chains = task
    walker = target.walker(leg, monitor)
    for done in range(0, leg.warmup, BATCH):
        monitor.sweeps += len(walker.advance(min(BATCH, leg.warmup - done)).traces)
    logs, stride = [], max(1, BATCH // leg.thin)
    for first in range(0, leg.draws, stride):
        kept = np.empty((min(stride, leg.draws - first), target.units), np.uint16)
        if leg.thin == 1:
            log = walker.advance(len(kept), kept)
        else:
            log = walker.advance(len(kept) * leg.thin).rows(slice(leg.thin - 1, None, leg.thin))
            kept[:] = log.labels
        logs.append(_trimmed(log)._replace(labels=kept))
        if not first and not leg.chain:
            # If K is inferred, only a running chain shows how many rates a draw holds.
            require_room(chains, leg.draws, target.units, logs[0].rates[0].size)
        monitor.sweeps += len(kept) * leg.thin
    evidence = walker.evidence()
    return logs, Ending(walker.labels, evidence)


def _trimmed(log: Log) -> Log:
    """A copy of the log's parameters, without the spare blocks."""
    top = int(log.shares.nonzero()[1].max()) + 1
    rates, shares = log.rates[:, :top, :top].copy(), log.shares[:, :top].copy()
    return Log(log.labels[:, :0].copy(), rates, shares, log.traces)


def _blank(rows: int, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Zeros with these many rows, as wide as the widest part."""
    widths = map(max, zip(*(part.shape[1:] for part in parts), strict=True))
    return np.zeros((rows, *widths), parts[0].dtype)


def _join(logs: list[Log]) -> Log:
    """Concatenate logs, padding with zeros. The list is emptied, to free memory on the way."""
    rows = sum(len(log.traces) for log in logs)
    joined = [_blank(rows, parts) for parts in zip(*logs, strict=True)]
    while logs:
        parts: Sequence[NDArray[Any]] = logs.pop()
        rows -= len(parts[0])
        for whole, part in zip(joined, parts, strict=True):
            whole[rows:][tuple(map(slice, part.shape))] = part
    return Log(*joined)
