"""Vector arithmetic and prefetching that numba does not reach by itself. Nothing checks bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ._jit import built_by, inlined

LANES = 16
"""The single-precision numbers in one cache line."""


@inlined
def cheap_exp(x: float) -> float:
    """exp(x) from -200 to 50, by a series and squaring, which vectorise."""
    x *= 2.0**-10
    y = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))
    y = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * y)))
    for _ in range(10):
        y *= y
    return y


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
