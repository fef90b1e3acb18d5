"""The stand-ins for library functions agree with them."""

import numba
import numpy as np
import pytest
from scipy.special import gammaln

from nx_dynsbm import _simd


def test_cheap_exp_has_eleven_digits_and_levels_off():
    cheap_exp = numba.njit(lambda x: _simd.cheap_exp(x))
    points = np.r_[np.linspace(-700, 700, 2001), np.linspace(-1, 1, 201)]
    assert list(map(cheap_exp, points)) == pytest.approx(np.exp(points), rel=1e-11, abs=0)
    assert cheap_exp(-np.inf) == cheap_exp(-700.0)
    assert cheap_exp(1e300) == cheap_exp(700.0)


def test_cheap_log_is_log():
    cheap_log = numba.njit(lambda x: _simd.cheap_log(x))
    points = np.r_[np.geomspace(1e-300, 1e300, 2001), np.linspace(0.5, 2, 301)]
    assert list(map(cheap_log, points)) == pytest.approx(np.log(points), rel=0, abs=1e-12)


def test_cheap_lgamma_is_the_log_of_gamma():
    cheap_lgamma = numba.njit(lambda x: _simd.cheap_lgamma(x))
    points = np.r_[np.geomspace(1e-30, 1e30, 601), np.linspace(0.01, 20, 2000)]
    assert list(map(cheap_lgamma, points)) == pytest.approx(gammaln(points), rel=1e-12, abs=2e-11)


@pytest.mark.parametrize("bits", [[], [0], [63], [1, 31, 32, 62], list(range(64))])
def test_the_bits_of_a_word_are_listed_in_order(bits):
    list_bits = numba.njit(lambda word, first, out, count: _simd.list_bits(word, first, out, count))
    word, out = np.uint64(sum(1 << bit for bit in bits)), np.zeros(66, np.uint32)
    count = list_bits(word, np.uint64(128), out, np.uint64(2))
    assert out[2:count].tolist() == [128 + bit for bit in bits]


def test_an_indicator_is_one_or_zero():
    weighed = numba.njit(lambda x, a, b: x * _simd.indicator(a < b))
    assert [weighed(2.5, a, 1) for a in (0, 1, 2)] == [2.5, 0, 0]
