"""Random numbers for compiled code.

A stream is one 64-bit word that the caller owns (SplitMix64; Steele, Lea and Flood 2014), so a
chain can stop, move to another process and go on as if it had not.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, step

Stream = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@inlined
def uniform(stream: Stream) -> float:
    """A draw strictly between 0 and 1."""
    return uniform_at(reserve(stream, 1), 0)


@inlined
def reserve(stream: Stream, count: int) -> np.uint64:
    """Set the next `count` draws aside. Return the key by which to read them, in any order."""
    key = stream[0]
    stream[0] = key + np.uint64(count) * _STRIDE
    return key


@inlined
def uniform_at(key: np.uint64, index: int) -> float:
    """One of the reserved draws."""
    word = key + np.uint64(index + 1) * _STRIDE
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    word ^= word >> np.uint64(31)
    return (np.int64(word >> np.uint64(12)) + 0.5) * 2.0**-52


@step
def gamma(stream: Stream, shape: float) -> float:
    """A positive draw from Gamma(shape, 1), by the method of Marsaglia and Tsang (2000)."""
    if shape == 1.0:  # as for most pairs of blocks in a large matrix
        return -math.log(uniform(stream))
    scale = 1.0
    if shape < 1.0:
        scale = math.exp(math.log(uniform(stream)) / shape)
        shape += 1.0
    centre = shape - 1.0 / 3.0
    while True:
        normal = _normal(stream)
        root = 1.0 + normal / math.sqrt(9.0 * centre)
        if root > 0.0:
            cube, square, point = root * root * root, normal * normal, uniform(stream)
            # The remainder of the logarithm's series bounds the chance of a rejection.
            squeezed = (1.0 - point) * 108.0 * centre * min(root, 1.0) > square * square
            if squeezed or math.log(point) < 0.5 * square + centre * (1.0 - cube + math.log(cube)):
                return scale * centre * cube + 1e-300


@inlined
def _normal(stream: Stream) -> float:
    """A ratio of uniforms. Leva's (1992) two ellipses settle all but 1% without a logarithm."""
    while True:
        u, v = uniform(stream), 1.7156 * (uniform(stream) - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        ellipse = x * x + y * (0.196 * y - 0.25472 * x)
        if ellipse < 0.27597 or (ellipse <= 0.27846 and v * v <= -4.0 * u * u * math.log(u)):
            return v / u


@inlined
def beta(stream: Stream, a: float, b: float) -> float:
    """A draw from Beta(a, b)."""
    if a == 1.0:
        return -math.expm1(math.log(uniform(stream)) / b)
    first = gamma(stream, a)
    return first / (first + gamma(stream, b))


def new_stream(rng: np.random.Generator) -> Stream:
    """A stream that is seeded from `rng`."""
    return rng.bit_generator.random_raw(1)
