"""Sample until the chains agree or the budget is spent, and say so if something is amiss."""

import logging
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .arguments import Plan
from .layers import LayerStack
from .models import Model, PoissonModel
from .models.network import Network
from .models.strengths import MAX_VARIATION
from .posterior import Summary, summarise
from .sampler.driver import Leg, Target, run_legs
from .sampler.samples import Samples
from .sampler.start.weighting import tolerated_variation
from .sampler.workers import Workers

RETRY_WORK = 100_000_000
"""About how many links each chain may visit in one further try."""

THINS = (3, 10)
"""Each further try keeps one sweep in so many, as far as that work allows."""

STUCK, STUCK_PER_UNIT = 20.0, 0.5
"""A chain is stuck if its evidence trails the best by these nats, plus these for each disputed
unit. A smaller gap is as likely to come from a rugged posterior, whose modes all count."""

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


def damped_network(model: Model, stack: LayerStack, turnover: bool, workers: Workers) -> Network:
    """The model's view of the stack, with the weights damped as far as they need to be."""
    network = model.network(stack, turnover)
    if isinstance(model, PoissonModel) and model.weight_power is None:
        variation = tolerated_variation(network, model.full, workers.map)
        if variation < MAX_VARIATION:
            return model.network(stack, turnover, variation)
    return network


def sample(
    target: Target, plan: Plan, k_given: bool, seeds: list[np.random.SeedSequence], workers: Workers
) -> tuple[Samples, Summary]:
    """Run the chains. If they disagree and the length was left to us, try once or twice more."""
    legs = [Leg(chain, seed, plan.warmup, plan.draws) for chain, seed in enumerate(seeds)]
    affordable = RETRY_WORK // (target.size * plan.draws)
    attempt = 0
    while True:
        with stage("sweeps"):
            samples, endings = run_legs(target, legs, workers)
        with stage("summary"):
            summary = summarise(samples, plan.estimate, k_given)
        # A copy of the best chain agrees with it by construction, so each first searches alone.
        margin = STUCK + STUCK_PER_UNIT * (1 - summary.agreement) * target.units
        best = max(endings, key=lambda ending: ending.evidence)
        stuck = [attempt > 0 and best.evidence - own.evidence > margin for own in endings]
        worthwhile = attempt == 0 or (attempt == 1 and (affordable > 1 or any(stuck)))
        if summary.converged or not plan.may_extend or not worthwhile:
            return samples, summary
        del samples, summary
        thin = max(1, min(affordable, THINS[attempt]))
        legs = [
            leg._replace(
                seed=leg.seed.spawn(1)[0],
                warmup=plan.warmup * thin,
                thin=thin,
                resume=(best if trailing else own).labels,
            )
            for leg, own, trailing in zip(legs, endings, stuck, strict=True)
        ]
        attempt += 1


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
