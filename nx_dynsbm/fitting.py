"""The driver: a first fit makes the choices, then the chains run."""

import logging
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .choosing import Chooser
from .layers import LayerStack
from .models import Model, PoissonModel
from .models.choices import Choices
from .models.observe import trials_network
from .posterior import Summary
from .sampler.chain import Context
from .sampler.run import SharedPartition, Target, require_room, run_chains
from .sampler.samples import Samples, no_samples
from .sampler.start.pilot import Pilot
from .sampler.start.pool import RUNS, Init, find_starts
from .sampler.workers import Monitor, Workers
lazy from .choosing_paths import SharedFit, set_moving

_logger = logging.getLogger("nx_dynsbm")


class ConvergenceWarning(UserWarning):
    """More chains would change the answer of a fit."""


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Log how long a stage of the call takes, at the DEBUG level."""
    began = time.perf_counter()
    yield
    seconds = time.perf_counter() - began
    _logger.debug("%s took %.3f s", name, seconds, extra={"stage": name, "seconds": seconds})


class Request(NamedTuple):
    """Which posterior to sample, for how long, and where."""

    model: Model
    k: int | None = None
    turnover: bool | None = None
    """None lets the data choose."""
    layer_weights: NDArray[np.float64] | None = None
    """One for each layer, none negative. None lets the data choose."""
    fixed: NDArray[np.int64] | None = None
    """For each node a number from 0 up, without gaps, or -1 where its community is unknown."""
    init: Init = "auto"
    moving: bool = False
    chains: int = 2
    warmup: int = 40
    draws: int = 200
    brief: bool = False
    """As in `Context`."""
    seed: int = 0
    progress: bool | None = False
    executor: Executor | None = None


def fit(stack: LayerStack, request: Request) -> tuple[Samples, Choices]:
    """Sample one label for each node or, if members move, for each appearance."""
    model, k, fixed, chains = request.model, request.k, request.fixed, request.chains
    ones = np.ones(len(stack))
    choices = Choices(ones, ones, 0 * ones, turnover=bool(request.turnover))
    if not stack.nodes:
        return no_samples(chains, request.draws), choices
    prior = model.prior(stack, k)
    units = len(stack.present if request.moving else stack.nodes)
    require_room(chains, request.draws, units, (k or 1) ** (1 + int(prior["matrix"][0])))
    seeds = np.random.SeedSequence(request.seed).spawn(chains * (1 + min(RUNS, request.draws)))
    context_of = partial(Context, prior=prior, fixed=fixed, brief=request.brief)
    size = 2 * len(stack.indices) + 4 * units  # A node is as much work as a few links.
    with Workers(request.executor, size, request.progress) as workers:
        with stage("choices"):
            if isinstance(model, PoissonModel):
                given = request.turnover, request.layer_weights
                chooser = Chooser(stack, model, context_of, *given, workers)
                chooser.learns_layers &= not request.moving  # Paths weigh the snapshots anew.
                choices, network, pilot = chooser.choose()
            else:
                network = trials_network(stack, choices.turnover)
                pilot = Pilot(context_of(network), workers)
        shared = SharedPartition(context_of(network))
        target: Target
        find = partial(find_starts, shared.context, pilot, request.init, request.warmup, chains)
        with stage("start"):
            if request.moving:
                first = SharedFit(choices, pilot.best.labels, find)
                target, starts, choices = set_moving(stack, request, prior, first, seeds, workers)
            else:
                starts = find(seeds[chains:], workers)
                target = shared.suited_to(starts, Monitor().pause)
        with stage("sweeps"):
            lengths = request.warmup, request.draws
            return run_chains(target, starts, seeds[:chains], *lengths, workers), choices


def warn_if_amiss(summary: Summary, k: int | None) -> None:
    """Warn the caller of an entry point about disagreement, and about unfilled communities."""
    if not summary.converged:
        warnings.warn(
            f"The chains disagree on {1 - summary.agreement:.0%} of the labels, and "
            "each half of the draws bears out the other's communities less than "
            f"`confidence` says, by {summary.optimism:.2f} on average. More independent runs would "
            "steady the answer. Pass chains=8, or four times as many as now.",
            ConvergenceWarning,
            stacklevel=3,
        )
    found = int(summary.labels.max(initial=-1)) + 1
    if k is not None and 0 < found < k:
        warnings.warn(
            f"K is {k}, but the data fill only {found} of the communities. "
            "Pass K=None to infer their number.",
            stacklevel=3,
        )
