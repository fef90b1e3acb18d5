"""How this package compiles with numba.

Compiled code never allocates: callers pass in outputs and scratch space. That lets numba drop
reference counting, which would otherwise slow every call that takes a tuple of arrays.

Python calls a `kernel`, and kernels call a `step` or an `inlined` function. Under plain `njit` each
of those would be optimised and turned into machine code by itself, once for each mix of integer
types, and then again within each of its callers. Here that happens only within the kernels.
"""

import gc
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import compiler, event
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

F = TypeVar("F", bound=Callable[..., Any])

wide = cast(Callable[[Any], int], np.int64)
"""Widen a narrow integer, so that a variable has one type."""

# Sums may be reordered, so that loops vectorise. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


def kernel(function: F) -> F:
    """Compile, on first use, a function that Python calls. It releases the GIL."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return cast(F, numba.njit(nogil=True, **_OPTIONS)(function))


def step(function: F, forceinline: bool = False) -> F:
    """Let compiled code call a function, with positional arguments."""

    @cache
    def fragment(arguments: tuple[Any, ...]) -> Any:
        options = _OPTIONS | {"nopython": True, "no_cpython_wrapper": True}
        flags = cpu_target.options.parse_as_flags(compiler.Flags(), options)
        flags.no_compile, flags.forceinline = True, forceinline
        contexts = cpu_target.typing_context, cpu_target.target_context
        library = _Fragment(cpu_target.target_context.codegen(), function.__qualname__)
        return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)

    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
            return fragment(tuple(map(_widest, arguments))).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = fragment(signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)

    infer_global(function, types.Function(Call))
    return function


def inlined(function: F) -> F:
    """As `step`, for a small function that inner loops call."""
    return step(function, forceinline=True)


class _Fragment(JITCodeLibrary):
    """Code that is only ever linked into a kernel.

    Should numba rename these two methods, it would do their work again: slower, but as correct.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CollectorPause(event.Listener):
    """Holds Python's garbage collector while a kernel compiles.

    The compiler keeps millions of objects alive, which the collector would scan again and again.
    """

    def __init__(self) -> None:
        self._were_enabled: list[bool] = []

    def on_start(self, compilation: event.Event) -> None:
        self._were_enabled.append(gc.isenabled())
        if str(compilation.data["dispatcher"].py_func.__module__).startswith("nx_dynsbm."):
            gc.disable()

    def on_end(self, _: event.Event) -> None:
        if self._were_enabled and self._were_enabled.pop():
            gc.enable()


event.register("numba:compile", _CollectorPause())


def _widest(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind != types.uint64 else kind
