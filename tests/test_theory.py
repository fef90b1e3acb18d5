import itertools
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binom

from nx_dynsbm import theory

pytestmark = pytest.mark.filterwarnings("error")


def expected_mass_by_errors(n, smaller, T, p, q, replicates=None):
    """Average the exact posterior over all data sets, or over random ones."""
    labellings = np.array([(0, *rest) for rest in itertools.product((0, 1), repeat=n - 1)])
    truth = np.arange(n) >= n - smaller
    u, v = np.triu_indices(n, 1)
    rates = np.where(labellings[:, u] == labellings[:, v], p, q)
    true_rates = np.where(truth[u] == truth[v], p, q)
    if replicates:
        links = np.random.default_rng(0).binomial(T, true_rates, (replicates, len(u)))
        chances = np.full(replicates, 1 / replicates)
    else:
        links = np.indices([T + 1] * len(u)).reshape(len(u), -1).T
        chances = binom.pmf(links, T, true_rates).prod(axis=1)
    posterior = softmax(links @ np.log(rates).T + (T - links) @ np.log1p(-rates).T, axis=1)
    differing = (labellings != truth).sum(axis=1)
    return np.bincount(np.minimum(differing, n - differing), chances @ posterior)


CASES = [
    (4, 2, 3, 0.9, 0.1, None),
    (4, 1, 5, 0.8, 0.15, None),
    (4, 0, 4, 0.1, 0.8, None),
    (5, 2, 2, 0.9, 0.15, None),
    (8, 4, 6, 0.7, 0.2, 3000),
    (10, 3, 9, 0.5, 0.15, 3000),
]


@pytest.mark.parametrize(("n", "smaller", "T", "p", "q", "replicates"), CASES)
def test_both_theorems_bound_the_exact_posterior(n, smaller, T, p, q, replicates):
    mass = expected_mass_by_errors(n, smaller, T, p, q, replicates)
    assert 0 < theory.exact_recovery_bound(n, T, p, q) <= mass[0] < 1
    errors = np.array([0.1, 0.2, 0.3, 0.4, 0.49])
    bounds = theory.almost_exact_recovery_bound(n, T, p, q, errors)
    assert bounds[-1] > 0
    assert np.all(bounds <= mass.cumsum()[(errors * n).astype(int)])


def test_formulas_match_their_plain_statements():
    n, T, p, q, error = 100, 22, 0.3, 0.2, 0.02
    rho = (p * q) ** 0.5 + ((1 - p) * (1 - q)) ** 0.5
    x = rho ** (T * n / 2)
    y = np.e * x / error
    evidence = T * n * (p**0.5 - q**0.5) ** 2 / 4 - T * n * p * q / 8
    assert theory.affinity(p, q) == pytest.approx(rho)
    assert theory.exact_recovery_bound(n, T, p, q) == pytest.approx(1 - n / 2 * x * np.exp(n * x))
    assert theory.almost_exact_recovery_bound(n, T, p, q, error) == pytest.approx(
        1 - y ** (error * n) / (2 * (1 - y))
    )
    assert theory.exact_recovery_margin(n, T, p, q) == pytest.approx(evidence - np.log(n))
    assert theory.almost_exact_recovery_margin(n, T, p, q, error) == pytest.approx(
        error * n * (np.log(error) - 1 + evidence)
    )


@pytest.mark.parametrize(
    ("p", "q"), [(2e-9, 1e-9), (1.000001e-9, 1e-9), (0.5, 0.5 + 1e-10), (1, 1e-40), (1e-9, 0)]
)
def test_divergence_keeps_its_digits(p, q):
    with localcontext(prec=80):
        a, b = Decimal(p), Decimal(q)
        exact = float(-2 * ((a * b).sqrt() + ((1 - a) * (1 - b)).sqrt()).ln())
    assert theory.renyi_divergence(p, q) == pytest.approx(exact, rel=1e-12, abs=0)


@pytest.mark.parametrize(("p", "q"), [(0, 0), (1, 1), (0.3, 0.3)])
def test_equal_probabilities_say_nothing(p, q):
    assert theory.exact_recovery_bound(10**12, 10**9, p, q) == 0
    assert theory.almost_exact_recovery_bound(10**12, 10**9, p, q, 0.1) == 0
    assert theory.snapshots_needed(100, p, q) == np.inf
    assert theory.snapshots_needed(100, p, q, sharp=True) == np.inf


def test_certain_links_need_one_snapshot():
    assert theory.exact_recovery_bound(10, 1, 1, 0) == 1
    assert theory.almost_exact_recovery_bound(10, 1, 1, 0, 0.1) == 1
    assert theory.snapshots_needed(10, 1, 0) == theory.snapshots_needed(10, 1, 0, sharp=True) == 1


def test_snapshots_needed_is_the_least_that_reaches_the_confidence():
    n = np.array([10, 1000, 10**9])[:, None, None]
    p = np.array([2e-9, 1e-4, 0.01])[:, None]
    confidence = np.array([0.01, 0.95, 0.999])
    T = theory.snapshots_needed(n, p, 1e-9, confidence)
    assert T.shape == (3, 3, 3)
    assert np.all(theory.exact_recovery_bound(n, T, p, 1e-9) >= confidence)
    fewer = theory.exact_recovery_bound(n, np.maximum(T - 1, 1), p, 1e-9)
    assert np.all((fewer < confidence) | (T == 1))


def test_snapshots_needed_inverts_the_bound_at_integers():
    T = np.arange(15, 60)
    reached = theory.exact_recovery_bound(100, T, 0.3, 0.2)
    assert np.array_equal(theory.snapshots_needed(100, 0.3, 0.2, reached), T)


@pytest.mark.parametrize(
    ("name", "value"), [("n", 1), ("T", 0), ("p", [0.1, 1.1]), ("q", np.nan), ("error", 0.5)]
)
def test_an_argument_out_of_range_is_named(name, value):
    arguments = {"n": 100, "T": 5, "p": 0.3, "q": 0.2, "error": 0.1, name: value}
    with pytest.raises(ValueError, match=f"^{name} must be"):
        theory.almost_exact_recovery_bound(**arguments)
