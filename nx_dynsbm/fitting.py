"""The driver: a first fit makes the choices, then the chains run."""

import logging
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .layers import LayerStack
from .models import Model, PoissonModel
from .models.choices import Choices
from .models.network import Network
from .models.strengths import MAX_VARIATION
from .posterior import Summary
from .sampler.driver import Leg, Target, require_room, run_legs
from .sampler.samples import Samples, no_samples
from .sampler.shared import Init, SharedPartition
from .sampler.start.weighting import tolerated_variation
from .sampler.workers import Workers

_logger = logging.getLogger("nx_dynsbm")


class ConvergenceWarning(UserWarning):
    """The chains of a fit disagree."""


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
    seed: int = 0
    progress: bool | None = False
    executor: Executor | None = None


def fit(stack: LayerStack, request: Request) -> tuple[Samples, Choices]:
    """Sample one label for each node or, if members move, for each appearance."""
    model, k, turnover, n = request.model, request.k, bool(request.turnover), len(stack.nodes)
    ones = np.ones(len(stack))
    choices = Choices(ones, ones, 0 * ones, turnover=turnover)
    if n == 0:
        return no_samples(request.chains, request.draws), choices
    prior = model.prior(stack, k)
    units = len(stack.present) if request.moving else n
    require_room(request.chains, request.draws, units, (k or 1) ** (1 + int(prior["full"][0])))
    seeds = np.random.SeedSequence(request.seed).spawn(request.chains)
    with Workers(request.executor, 2 * len(stack.indices), request.progress) as workers:
        with stage("start"):
            network = damped_network(model, stack, turnover, workers)
            target: Target
            target = shared = SharedPartition.prepare(
                network, prior, model.dispersion, request.init, seeds, workers
            )
            if request.moving:
                from .sampler.moving.target import MovingMembers
                from .sampler.moving.units import lay_out

                network, paths = lay_out(stack, network, shared.poisson, turnover)
                target = MovingMembers.prepare(
                    shared, network, paths, model.dispersion, request.warmup, seeds, workers
                )
        legs = [Leg(chain, seed, request.warmup, request.draws) for chain, seed in enumerate(seeds)]
        with stage("sweeps"):
            return run_legs(target, legs, workers)[0], choices


def damped_network(model: Model, stack: LayerStack, turnover: bool, workers: Workers) -> Network:
    """The model's view of the stack, with the weights damped as far as they need to be."""
    network = model.network(stack, turnover)
    if isinstance(model, PoissonModel) and model.weight_power is None:
        variation = tolerated_variation(network, model.full, workers.map)
        if variation < MAX_VARIATION:
            return model.network(stack, turnover, variation)
    return network


def warn_if_amiss(summary: Summary, k: int | None) -> None:
    """Warn the caller of an entry point about disagreement, and about unfilled communities."""
    if not summary.converged:
        warnings.warn(
            f"The chains disagree on {1 - summary.agreement:.0%} of the nodes, and `confidence` "
            "reflects that. Several partitions may fit about equally well: read them from the "
            "co-assignment probabilities, or sample more, with chains=8 and warmup=1000, say.",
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
