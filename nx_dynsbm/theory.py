"""How much data it takes to recover two communities.

The results are from section 4.2 of K. Alaluusua, *Consistent Bayesian community detection*
(master's thesis, Aalto University, 2021). They assume two communities, independent undirected
snapshots, known link probabilities, and a uniform prior on assignments up to swapping the labels.

The *bounds* hold at every size. The *thresholds* and *margins* are asymptotic, and guarantee
nothing at a given size. All functions broadcast over arrays, and give floats for scalars.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import lambertw

__all__ = [
    "affinity",
    "almost_exact_recovery_bound",
    "almost_exact_recovery_margin",
    "almost_exact_recovery_threshold",
    "exact_recovery_bound",
    "exact_recovery_margin",
    "exact_recovery_threshold",
    "renyi_divergence",
    "sharp_recovery_threshold",
    "snapshots_needed",
]

type Floats = NDArray[np.float64]

_DOMAINS = {
    "n": ("at least 2", lambda n: n >= 2),
    "T": ("positive", lambda T: T > 0),
    "p": ("from 0 to 1", lambda p: (p >= 0) & (p <= 1)),
    "q": ("from 0 to 1", lambda q: (q >= 0) & (q <= 1)),
    "error": ("strictly between 0 and 0.5", lambda error: (error > 0) & (error < 0.5)),
    "confidence": ("strictly between 0 and 1", lambda level: (level > 0) & (level < 1)),
}


def affinity(p: ArrayLike, q: ArrayLike) -> Any:
    """Return ``rho = sqrt(p q) + sqrt((1 - p) (1 - q))``, the overlap of two link probabilities.

    Parameters
    ----------
    p, q : array_like
        The probabilities of a link in one snapshot, inside a community and between the two.

    Returns
    -------
    float or ndarray
        From 0 to 1, which means that links say nothing. For sparse graphs it rounds to 1, and
        `renyi_divergence` keeps the digits.

    Examples
    --------
    >>> round(affinity(0.3, 0.2), 4)
    0.9933
    """
    p, q = _checked(p=p, q=q)
    return _plain(np.minimum(np.sqrt(p) * np.sqrt(q) + np.sqrt((1 - p) * (1 - q)), 1))


@np.errstate(divide="ignore", invalid="ignore")
def renyi_divergence(p: ArrayLike, q: ArrayLike) -> Any:
    """Return ``R = -2 log(rho)``, the evidence that one pair gives in one snapshot.

    This is the Rényi divergence of order 1/2. For sparse graphs it is near
    ``(sqrt(p) - sqrt(q))**2``.

    Parameters
    ----------
    p, q : array_like
        As in `affinity`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> round(renyi_divergence(0.3, 0.2), 4)
    0.0135
    """
    p, q = _checked(p=p, q=q)
    rho = affinity(p, q)
    # 1 - rho as a sum of squares, which does not cancel when rho is near 1.
    gap = (_root_gap(p - q, p, q) + _root_gap(p - q, 1 - p, 1 - q)) / 2
    return _plain(-2 * np.where(rho > 0.5, np.log1p(-gap), np.log(rho)))


@np.errstate(over="ignore")
def exact_recovery_bound(n: ArrayLike, T: ArrayLike, p: ArrayLike, q: ArrayLike) -> Any:
    """Return a lower bound on the expected posterior probability of the true partition.

    It is ``1 - (n / 2) x exp(n x)`` with ``x = rho**(T n / 2)`` (Theorem 4.2).

    Parameters
    ----------
    n, T : array_like
        The numbers of nodes, in both communities together, and of snapshots.
    p, q : array_like
        As in `affinity`.

    Returns
    -------
    float or ndarray
        0 where the bound says nothing.

    Examples
    --------
    >>> exact_recovery_bound(100, [7, 14, 21], 0.3, 0.2).round(2)
    array([0.  , 0.  , 0.95])
    """
    n, T = _checked(n=n, T=T)
    nx = n * np.exp(_log_x(n, T, p, q))
    return _plain(np.maximum(1 - nx * np.exp(nx) / 2, 0))


@np.errstate(divide="ignore")
def almost_exact_recovery_bound(
    n: ArrayLike, T: ArrayLike, p: ArrayLike, q: ArrayLike, error: ArrayLike
) -> Any:
    """Return a lower bound on the expected posterior probability of a nearly true partition.

    It is ``1 - y**(error n) / (2 (1 - y))`` with ``y = e rho**(T n / 2) / error`` (Theorem 4.4).

    Parameters
    ----------
    n, T, p, q : array_like
        As in `exact_recovery_bound`.
    error : array_like
        The share of nodes that may be misplaced, strictly between 0 and 0.5.

    Returns
    -------
    float or ndarray
        0 where the bound says nothing, as it does whenever ``y >= 1``.

    Examples
    --------
    >>> round(almost_exact_recovery_bound(100, 11, 0.3, 0.2, error=0.1), 2)
    0.97
    """
    n, T, error = _checked(n=n, T=T, error=error)
    log_y = np.minimum(1 + _log_x(n, T, p, q) - np.log(error), 0)
    return _plain(np.maximum(1 - np.exp(error * n * log_y) / np.abs(2 * np.expm1(log_y)), 0))


def exact_recovery_threshold(n: ArrayLike, T: ArrayLike) -> Any:
    """Return ``4.04 log(n) / (T n)``, a divergence enough for exact recovery as n grows.

    Compare it with `renyi_divergence` (Corollary 4.2.1).

    Parameters
    ----------
    n, T : array_like
        As in `exact_recovery_bound`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> exact_recovery_threshold(100, [1, 3, 5, 7]).round(3)
    array([0.186, 0.062, 0.037, 0.027])
    """
    n, T = _checked(n=n, T=T)
    return _plain(4.04 * np.log(n) / (T * n))


def almost_exact_recovery_threshold(n: ArrayLike, T: ArrayLike, error: ArrayLike) -> Any:
    """Return ``4.04 log(1 / error) / (T n)``, a divergence enough for almost exact recovery.

    It holds for sparse graphs, as n grows and `error` shrinks (Corollary 4.4.2).

    Parameters
    ----------
    n, T, error : array_like
        As in `almost_exact_recovery_bound`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> round(almost_exact_recovery_threshold(100, 5, error=0.1), 4)
    0.0186
    """
    n, T, error = _checked(n=n, T=T, error=error)
    return _plain(-4.04 * np.log(error) / (T * n))


def sharp_recovery_threshold(n: ArrayLike, T: ArrayLike) -> Any:
    """Return ``2 log(n) / (T n)``, the divergence at which exact recovery becomes possible.

    This is the limit of Abbe, Bandeira and Hall for two communities of equal size, as n grows.
    Below it no method recovers them exactly.

    Parameters
    ----------
    n, T : array_like
        As in `exact_recovery_bound`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> round(sharp_recovery_threshold(100, 7), 4)
    0.0132
    """
    n, T = _checked(n=n, T=T)
    return _plain(2 * np.log(n) / (T * n))


def exact_recovery_margin(n: ArrayLike, T: ArrayLike, p: ArrayLike, q: ArrayLike) -> Any:
    """Return ``T n (sqrt(p) - sqrt(q))**2 / 4 - T n p q / 8 - log(n)``.

    Recovery is exact if this grows without bound with n (Corollaries 4.2.2 and 4.4.3).

    Parameters
    ----------
    n, T, p, q : array_like
        As in `exact_recovery_bound`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> round(exact_recovery_margin(10_000, 10, 0.002, 0.0005), 2)
    3.28
    """
    n, T, p, q = _checked(n=n, T=T, p=p, q=q)
    return _plain(_sparse_evidence(n, T, p, q) - np.log(n))


def almost_exact_recovery_margin(
    n: ArrayLike, T: ArrayLike, p: ArrayLike, q: ArrayLike, error: ArrayLike
) -> Any:
    """Return ``error n (log(error) - 1 + T n (sqrt(p) - sqrt(q))**2 / 4 - T n p q / 8)``.

    Recovery is almost exact if this grows without bound with n (Corollaries 4.4.1 and 4.4.4).
    The thesis states it without the -1, which its proof carries.

    Parameters
    ----------
    n, T, p, q, error : array_like
        As in `almost_exact_recovery_bound`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> round(almost_exact_recovery_margin(10_000, 5, 0.002, 0.0005, error=0.01), 1)
    63.9
    """
    n, T, p, q, error = _checked(n=n, T=T, p=p, q=q, error=error)
    return _plain(error * n * (np.log(error) - 1 + _sparse_evidence(n, T, p, q)))


@np.errstate(divide="ignore", over="ignore")
def snapshots_needed(
    n: ArrayLike, p: ArrayLike, q: ArrayLike, confidence: ArrayLike = 0.95, *, sharp: bool = False
) -> Any:
    """Return the least number of snapshots at which `exact_recovery_bound` reaches `confidence`.

    Parameters
    ----------
    n, p, q : array_like
        As in `exact_recovery_bound`.
    confidence : array_like, default 0.95
        Strictly between 0 and 1.
    sharp : bool, default False
        Instead return the least number that reaches `sharp_recovery_threshold`. It is nearer to
        what works in practice, but is no guarantee and does not depend on `confidence`.

    Returns
    -------
    int or ndarray
        Infinity where ``p == q``. To allow for that, arrays hold floats.

    Examples
    --------
    >>> snapshots_needed(100, 0.3, 0.2)
    21
    >>> snapshots_needed(100, 0.3, 0.2, sharp=True)
    7
    """
    n, p, q, confidence = np.broadcast_arrays(*_checked(n=n, p=p, q=q, confidence=confidence))
    divergence = np.asarray(renyi_divergence(p, q))
    if sharp:
        T = np.maximum(np.ceil(sharp_recovery_threshold(n, 1) / divergence), 1)
    else:
        # The bound equals the confidence where n x exp(n x) = 2 (1 - confidence).
        crossing = 4 * np.log(n / lambertw(2 * (1 - confidence)).real) / (n * divergence)
        # Rounding may put the crossing just to either side of an integer, so the bound decides.
        nearest = np.maximum(np.rint(crossing), 1)
        reached = exact_recovery_bound(n, np.nan_to_num(nearest), p, q) >= confidence
        T = np.where(reached, nearest, nearest + 1)
    return int(T) if T.ndim == 0 and np.isfinite(T) else _plain(T)


def _log_x(n: Floats, T: Floats, p: ArrayLike, q: ArrayLike) -> Floats:
    return -renyi_divergence(p, q) * n * T / 4


def _sparse_evidence(n: Floats, T: Floats, p: Floats, q: Floats) -> Floats:
    return T * n * (_root_gap(p - q, p, q) / 4 - p * q / 8)


def _root_gap(difference: Floats, a: Floats, b: Floats) -> Floats:
    """Return ``(sqrt(a) - sqrt(b))**2`` from ``a - b``, which keeps its digits when a is near b."""
    return (difference / np.where(difference == 0, 1, np.sqrt(a) + np.sqrt(b))) ** 2


def _checked(**arguments: ArrayLike) -> list[Floats]:
    arrays = [np.asarray(value, dtype=float) for value in arguments.values()]
    for name, values in zip(arguments, arrays, strict=True):
        wording, allowed = _DOMAINS[name]
        wrong = values[~(np.isfinite(values) & allowed(values))]
        if wrong.size:
            raise ValueError(f"{name} must be a finite number, {wording}, not {wrong[0]:g}.")
    return arrays


def _plain(values: Floats) -> float | Floats:
    return values if values.ndim else float(values)
