"""Run chains from their start to their kept draws."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .samples import Samples
from .sweep import Log
from .workers import Monitor, Workers

BATCH = 10
"""Sweeps between bursts of merge and split moves."""


class Walker(Protocol):
    """A running chain, as the driver sees it."""

    def advance(self, sweeps: int, labels: NDArray[np.uint16] | None = None) -> Log:
        """Make a burst of larger moves, then sweep. The labels go to `labels` if given."""

    def evidence(self) -> float:
        """Estimate the log posterior mass around the present state."""

    def position(self) -> Any:
        """What `Target.walker` needs in order to go on from here."""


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
    position: Any = None
    """Where an earlier leg ended, if this is another try."""


class Ending(NamedTuple):
    """Where a leg ended."""

    position: Any
    evidence: float


def run_legs(target: Target, legs: list[Leg], workers: Workers) -> tuple[Samples, list[Ending]]:
    """Run one leg for each chain."""
    first = legs[0]
    sweeps = first.warmup + first.draws * first.thin
    logs, endings = map(list, zip(*workers.run(_run_leg, [(target, leg) for leg in legs], sweeps)))
    logs = [batch for batches in logs for batch in batches]
    log = _join(logs)
    by_chain = Log(*(part.reshape(len(legs), first.draws, *part.shape[1:]) for part in log))
    traces = dict(zip(target.trace_names, np.moveaxis(by_chain.traces, 2, 0), strict=True))
    if by_chain.rates.shape[3] > 1:
        inside, between = by_chain.rates.diagonal(axis1=2, axis2=3), by_chain.rates
    else:
        inside = by_chain.rates[..., 0]
        between = by_chain.traces[..., 3, None, None].astype(np.float32)
    named = {name: trace for name, trace in traces.items() if name}
    labels = by_chain.labels.view(np.int16)
    return Samples(labels, inside, between, by_chain.shares, named, target.poisson), endings


def _run_leg(task: tuple[Target, Leg], monitor: Monitor) -> tuple[list[Log], Ending]:
    """A pure function of its task, so that an executor may run it anywhere, or twice."""
    target, leg = task
    walker = target.walker(leg, monitor)
    for done in range(0, leg.warmup, BATCH):
        monitor.sweeps += len(walker.advance(min(BATCH, leg.warmup - done)).traces)
    logs, stride = [], max(1, BATCH // leg.thin)
    for first in range(0, leg.draws, stride):
        kept = np.empty((min(stride, leg.draws - first), target.units), np.uint16)
        if leg.thin == 1:
            log = walker.advance(len(kept), kept)
        else:
            log = walker.advance(len(kept) * leg.thin)
            log = Log(*(part[leg.thin - 1 :: leg.thin] for part in log))
            kept[:] = log.labels
        logs.append(_trimmed(log)._replace(labels=kept))
        monitor.sweeps += len(kept) * leg.thin
    evidence = walker.evidence()
    return logs, Ending(walker.position(), evidence)


def _trimmed(log: Log) -> Log:
    """A copy of the log's parameters, without the spare blocks."""
    top = int(log.shares.nonzero()[1].max()) + 1
    parts = log.labels[:, :0], log.rates[:, :top, :top], log.shares[:, :top], log.traces
    return Log(*(part.copy() for part in parts))


def _join(logs: list[Log]) -> Log:
    """Concatenate logs, padding with zeros. The list is emptied, to free memory on the way."""
    rows = sum(len(log.traces) for log in logs)
    joined = Log(
        *(
            np.zeros((rows, *map(max, zip(*(part.shape[1:] for part in parts)))), parts[0].dtype)
            for parts in zip(*logs)
        )
    )
    while logs:
        log = logs.pop()
        rows -= len(log.traces)
        for whole, part in zip(joined, log, strict=True):
            whole[rows:][tuple(map(slice, part.shape))] = part
    return joined
