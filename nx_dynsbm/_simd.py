"""Vector arithmetic and prefetching that numba does not reach by itself. Nothing checks bounds."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ._jit import built_by, inlined

LANES = 16
"""The single-precision numbers in one cache line."""

WORD = np.uint64(64)
"""Tests of so many items, gathered as the bits of one word, vectorise. Listing them does not."""

_ROOT_HALF = int(np.sqrt(0.5).view(np.int64))


@inlined
def cheap_exp(x: float) -> float:
    """exp(x) to eleven digits, with no call or branch. Beyond 700 either way it stays level."""
    x = min(max(x, -700.0), 700.0)
    power = np.rint(x * (1 / math.log(2.0)))
    x -= power * math.log(2.0)
    square = x * x
    tail = 1 / 720 + x * (1 / 5040) + square * (1 / 40320 + x * (1 / 362880))
    tail = 1 / 24 + x * (1 / 120) + square * tail
    series = 1.0 + x + square * (1 / 2 + x * (1 / 6)) + square * square * tail
    return series * np.int64(np.int64(np.int32(power)) + 1023 << 52).view(np.float64)


@inlined
def cheap_log(x: float) -> float:
    """log(x) to within 1e-12, with no call or branch. x must be positive and finite."""
    bits = np.float64(x).view(np.int64)
    power = bits - _ROOT_HALF >> 52
    near_one = np.int64(bits - (power << 52)).view(np.float64)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    square = ratio * ratio
    fourth = square * square
    tail = 2 / 9 + square * (2 / 11) + fourth * (2 / 13)
    series = 2.0 + square * (2 / 3) + fourth * (2 / 5 + square * (2 / 7) + fourth * tail)
    return np.int32(power) * math.log(2.0) + ratio * series


@inlined
def cheap_lgamma(x: float) -> float:
    """log Gamma(x) to eleven digits, with no call or branch: Stirling's series at x + 6."""
    pairs, z = x * (x + 5.0), x + 6.0
    inverse = 1.0 / z
    square = inverse * inverse
    tail = 1 / 1260 - square * (1 / 1680 - square * (1 / 1188))
    series = 0.5 * math.log(2 * math.pi) + inverse * (1 / 12 - square * (1 / 360 - square * tail))
    return (z - 0.5) * cheap_log(z) - z + series - cheap_log(pairs * (pairs + 4.0) * (pairs + 6.0))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    """The address of a row or element, given as an array followed by an index."""
    array = context.make_array(signature.args[position])(context, builder, arguments[position])
    stride = builder.extract_value(array.strides, 0)
    return cgutils.pointer_add(builder, array.data, builder.mul(arguments[position + 1], stride))


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, signature, arguments, 0), pointer)
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.intp), build


@built_by(_prefetch)
def prefetch(array: Any, index: Any) -> None:
    """Ask for ``array[index]`` to be cached, which changes no result. Any index is safe."""


def _conceal(_: Any, condition: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        nothing = ir.InlineAsm(ir.FunctionType(word, [word]), "", "=r,0")
        return builder.call(nothing, [builder.zext(arguments[0], word)], attrs=["readnone"])

    return types.int64(types.boolean), build


@built_by(_conceal)
def indicator(condition: Any) -> int:
    """1 or 0. The compiler turns a product with a plain boolean back into a branch, which the
    processor mispredicts if the condition is as good as random."""
    return int(condition)


def _trailing_zeros(_: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.uint64(types.uint64), build


@built_by(_trailing_zeros)
def _lowest_bit(word: Any) -> Any:
    """The position of the lowest bit that is set. There must be one."""
    return np.uint64((int(word) & -int(word)).bit_length() - 1)


@inlined
def list_bits(word: np.uint64, first: int | np.uint64, out: Any, count: np.uint64) -> np.uint64:
    """After the `count` entries of `out`, list `first` plus each set bit. Return the new count."""
    while word:
        out[count] = first + _lowest_bit(word)
        count += np.uint64(1)
        word &= word - np.uint64(1)
    return count


def _add_row(_: Any, target: Any, i: Any, source: Any, j: Any, factor: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.FloatType(), LANES)
        to, of = (
            builder.bitcast(_address(context, builder, signature, arguments, at), row.as_pointer())
            for at in (0, 2)
        )
        factors = builder.insert_element(row(None), arguments[4], cgutils.int32_t(0))
        first_lane = ir.VectorType(cgutils.int32_t, LANES)(None)
        factors = builder.shuffle_vector(factors, factors, first_lane)
        scaled = builder.fmul(builder.load(of, align=4), factors)
        builder.store(builder.fadd(builder.load(to, align=4), scaled), to, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), build


@built_by(_add_row)
def add_row(target: Any, i: Any, source: Any, j: Any, factor: Any) -> None:
    """Add a multiple of one contiguous row of `LANES` float32 to another."""
    target[i] += source[j] * factor
