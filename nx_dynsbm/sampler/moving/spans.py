"""Adopt a proposed relabelling over the span of time in which it gains most.

These moves are greedy. They serve the search for a start, and never run between kept draws.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln

from .chain import FIRST_SHAPE, PathChain

LEAST_GAIN = 1.0
"""In nats. Smaller gains are left to the sweeps."""


def adopt_best_span(chain: PathChain, units: NDArray[np.int64], labels: NDArray[np.uint16]) -> bool:
    """Give `units` these other labels over the best span of periods, if any span gains."""
    if not len(units):
        return False
    period = chain.paths.period[units]
    order = np.argsort(period.astype(np.min_scalar_type(chain.paths.n_periods)), kind="stable")
    units, labels, period = units[order], labels[order], period[order]
    before, prior = chain.labels[units], _log_prior(chain)
    opening, inside, closing = _switch_gains(chain, units, labels)
    gains = chain.relabel(units, labels)
    whole = gains.sum() + _log_prior(chain) - prior

    # A span from period s up to e gains entry[s] + leave[e].
    running = np.append(0, np.cumsum(gains + inside))
    entry, leave = opening - inside - running[:-1], running[1:] + np.append(closing[1:], 0)
    last = int(np.argmax(np.maximum.accumulate(entry) + leave))
    outside = (period < np.argmax(entry[: last + 1])) | (period > last)
    # That sum is approximate, since the rates and shares change too. The model has the last word.
    part = gains.sum() + chain.relabel(units[outside], before[outside]).sum()
    part += _log_prior(chain) - prior
    adopted = bool(max(whole, part) > LEAST_GAIN)
    if not adopted:
        chain.relabel(units[~outside], before[~outside])
    elif whole > part:
        chain.relabel(units[outside], labels[outside])
    _log_prior(chain)
    return adopted


def _log_prior(chain: PathChain) -> float:
    chain.state.prior["k"] = chain.occupied
    return chain.redraw_at_switches()


def _switch_gains(
    chain: PathChain, units: NDArray[np.int64], labels: NDArray[np.uint16]
) -> list[NDArray[np.float64]]:
    """What the prior gains at each period, if a span opens there, runs through, or has closed."""
    paths, periods, old = chain.paths, chain.motion.periods, chain.labels
    new = old.copy()
    new[units] = labels
    touched = np.zeros(len(old) + 1, np.bool_)
    touched[units] = touched[units + 1] = True
    after = np.flatnonzero(touched[:-1] & paths.follows)
    period, was = paths.period[after], old[after - 1] != old[after]
    a, b = FIRST_SHAPE

    def log_prior(redraws: NDArray[np.float64]) -> NDArray[np.float64]:
        choice = np.log(max(chain.occupied, 2))
        return betaln(a + redraws, b + periods["steps"] - redraws) - choice * redraws

    redraws = periods["redraws"]
    others = redraws - np.bincount(period, was, len(periods))
    return [
        log_prior(others + np.bincount(period, left[after - 1] != right[after], len(periods)))
        - log_prior(redraws)
        for left, right in ((old, new), (new, new), (new, old))
    ]
