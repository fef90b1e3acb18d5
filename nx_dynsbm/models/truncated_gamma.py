"""One side of a Gamma(shape, 1) distribution, for a shape of at least 1."""

import math

from .._jit import inlined, step
from .variates import Stream, gamma, uniform

PRECISION = 1e-10


@step
def log_integral(shape: float, edge: float, above: bool) -> float:
    """The log of the integral of ``t^(shape - 1) exp(-t)`` above `edge`, or from 0 up to it."""
    whole, scale = math.lgamma(shape), shape * math.log(edge) - edge
    thin_above = edge > shape + 1.0
    if above != thin_above and scale - whole < -30.0:
        return whole
    thin = scale + math.log(_fraction(shape, edge) if thin_above else _series(shape, edge))
    return thin if above == thin_above else whole + math.log1p(-math.exp(thin - whole))


@inlined
def _series(shape: float, edge: float) -> float:
    """The integral below `edge`, over ``edge^shape exp(-edge)``."""
    term = total = 1.0 / shape
    while term > PRECISION * total:
        shape += 1.0
        term *= edge / shape
        total += term
    return total


@inlined
def _fraction(shape: float, edge: float) -> float:
    """The same above `edge`: Legendre's continued fraction, as a sum of its convergents' steps."""
    denominator, depth = edge + 1.0 - shape, 0.0
    ratio = term = total = 1.0 / denominator
    while abs(term) > PRECISION * total:
        depth += 1.0
        denominator += 2.0
        ratio = 1.0 / (denominator + depth * (shape - depth) * ratio)
        term *= denominator * ratio - 1.0
        total += term
    return total


@step
def draw(stream: Stream, shape: float, edge: float, above: bool) -> float:
    """A draw above `edge`, or below it."""
    outward = 1.0 if above else -1.0
    if outward * (edge - shape + 1.0) < 0.5 * math.sqrt(shape) and (above or edge > 1.0):
        while True:
            value = gamma(stream, shape)
            if (value > edge) == above:
                return value
    # The side is thin. The log density is concave, so its tangent at the edge is an envelope.
    slope = outward * (1.0 - (shape - 1.0) / edge) or 1e-100
    mass = 1.0 if above else -math.expm1(-slope * edge)
    while True:
        shift = -outward * math.log1p(-mass * uniform(stream)) / (slope * edge)
        if math.log(uniform(stream)) < (shape - 1.0) * (math.log1p(shift) - shift):
            return edge * (1.0 + shift)
