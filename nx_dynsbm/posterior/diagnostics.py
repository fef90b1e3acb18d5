"""Whether the chains can be trusted."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
lazy from arviz_stats.base import array_stats

from .summary import Summary

_FEWEST_DRAWS = 4


class Diagnostics:
    """Convergence checks of one fit.

    Attributes
    ----------
    agreement : float
        The share of nodes that no two chains hold in different communities. A node counts
        against it only if the difference lasts through both halves of both chains, so nodes that
        are merely uncertain do not. The two halves of a lone chain stand in for two chains.
    converged : bool
        Whether more work would leave the answer much as it is: each half of the draws bears out the
        other's estimate to within 0.07 of the mean confidence, and `agreement` is above 0.9. Doubt
        alone does not count.
    """

    def __init__(self, traces: dict[str, NDArray[np.float64]], summary: Summary) -> None:
        self._traces = traces
        self.agreement = summary.agreement
        self.converged = summary.converged

    @cached_property
    def rhat(self) -> dict[str, float]:
        """Rank-normalised split R-hat of each trace.

        It is 1 for a constant trace, infinite for chains that stand still at different values,
        and NaN for a varying trace of under four draws a chain.
        """
        return self._of_each_trace(_rhat, lambda trace: 1.0)

    @cached_property
    def ess(self) -> dict[str, float]:
        """Bulk effective sample size of each trace.

        It is the number of draws for a constant trace, and NaN for a varying trace of under four
        draws a chain.
        """
        return self._of_each_trace(array_stats.ess, np.size)

    def __repr__(self) -> str:
        return f"Diagnostics(converged={self.converged}, agreement={self.agreement:.3f})"

    def _of_each_trace(self, statistic: Callable, if_constant: Callable) -> dict[str, float]:
        def evaluate(trace: NDArray[np.float64]) -> float:
            if (trace == trace.flat[0]).all():
                return if_constant(trace)
            return statistic(trace) if trace.shape[1] >= _FEWEST_DRAWS else np.nan

        with np.errstate(divide="ignore", invalid="ignore"):
            return {name: float(evaluate(trace)) for name, trace in self._traces.items()}


def _rhat(trace: NDArray[np.float64]) -> float:
    # Splitting here, not in ArviZ, lets a lone chain through.
    half = trace.shape[1] // 2
    if len(trace) == 1:
        if half < _FEWEST_DRAWS:
            return np.nan
        trace = np.concatenate([trace[:, :half], trace[:, -half:]])
    if not np.ptp(trace, axis=1).any():
        return np.inf
    # The bulk or the tails may be constant, and then have no R-hat of their own.
    parts = [array_stats.rhat(trace, method=method) for method in ("z_scale", "folded")]
    return float(np.fmax(np.fmax(*parts), 0 if np.isfinite(parts).any() else 1))
