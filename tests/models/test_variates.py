"""The compiled random numbers and integrals, against scipy."""

import numba
import numpy as np
import pytest
from scipy import integrate, special, stats

from nx_dynsbm.models import truncated_gamma, variates

# Only compiled code can call these.
log_integral = numba.njit(
    lambda shape, edge, above: truncated_gamma.log_integral(shape, edge, above)
)


@numba.njit
def gammas(stream, shape, count):
    return np.array([variates.gamma(stream, shape) for _ in range(count)])


@numba.njit
def one_sided(stream, shape, edge, above, count):
    return np.array([truncated_gamma.draw(stream, shape, edge, above) for _ in range(count)])


@pytest.mark.parametrize("shape", [0.1, 1, 2.5, 1000])
def test_gamma_variates(shape):
    stream = np.array([1], np.uint64)
    draws = gammas(stream, float(shape), 50_000)
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 1e-4


@pytest.mark.parametrize("shape", [1.01, 4, 1e6])
def test_gamma_variates_far_into_both_tails(shape):
    draws = gammas(np.array([2], np.uint64), float(shape), 4_000_000)
    levels = stats.norm.cdf(np.linspace(-4.2, 4.2, 85))
    counts = np.bincount(stats.gamma(shape).ppf(levels).searchsorted(draws))
    assert stats.chisquare(counts, np.diff([0, *levels, 1]) * len(draws)).pvalue > 1e-4


@pytest.mark.parametrize("above", [False, True], ids=["below", "above"])
@pytest.mark.parametrize("deviations", [-60, -7, -1.5, -0.4, 0, 0.4, 1.5, 7, 60])
@pytest.mark.parametrize("shape", [1.0, 1.5, 2.0, 4.0, 30.0, 1e6])
def test_one_side_of_a_gamma_distribution(shape, deviations, above):
    edge = shape * np.exp(deviations / np.sqrt(shape + 20))
    peak = max(edge, shape - 1) if above else min(edge, shape - 1)
    height = special.xlogy(shape - 1, peak) - peak
    slope = abs(1 - (shape - 1) / edge) * (peak == edge)
    reach = 60 / (slope + shape**-0.5)
    low, high = (edge, np.inf) if above else (0, edge)
    grid = np.linspace(max(low, peak - reach), min(high, peak + reach), 100_001)
    density = np.exp(special.xlogy(shape - 1, grid) - grid - height)
    mass = integrate.cumulative_trapezoid(density, grid, initial=0)
    assert log_integral(shape, edge, above) == pytest.approx(height + np.log(mass[-1]), abs=1e-5)

    stream = np.array([1], np.uint64)
    draws = one_sided(stream, shape, edge, above, 10_000)
    assert low <= draws.min() <= draws.max() <= high
    assert stats.kstest(draws, lambda x: np.interp(x, grid, mass / mass[-1])).pvalue > 1e-4
