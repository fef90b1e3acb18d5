"""How this package compiles with numba.

Compiled code never allocates: callers pass in outputs and scratch space. That lets numba drop
reference counting, which would otherwise slow every call that takes a tuple of arrays.

Python calls a `kernel`, and kernels call a `step`, which may be `inlined`. Under plain `njit` each
of those would be optimised and turned into machine code by itself, once for each mix of integer
types, and then again within each of its callers. Here that happens only within the kernels.
"""

import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba import types
from numba.core import compiler, event, serialize
from numba.core.caching import FunctionCache, NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys
from numba.core.typing.templates import AbstractTemplate
from numba.extending import intrinsic, lower_builtin

from ._cache import Store, source_digest
from ._collector import collector_paused
from ._compiler import Compiler
from ._terminal import is_watched
lazy from ._interpreted import allow_infinities, interpreted

wide = cast(Callable[[Any], int], np.int64)
"""Widen a narrow integer, so that a variable has one type."""

# Sums may be reordered, so that loops vectorise. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}

_SETTINGS: Any = numba.config
_PACKAGE = Path(__file__).parent
_IMPORTED_SOURCE = source_digest(_PACKAGE)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile, on first use, a function that Python calls. It releases the GIL."""
    if _SETTINGS.DISABLE_JIT:
        return cast(F, interpreted(function))
    return cast(F, _Kernel(function, {}, _OPTIONS | {"nogil": True}, Compiler))


def step[F: Callable[..., Any]](function: F, forceinline: bool = False, small: bool = False) -> F:
    """Let compiled code call a function, with positional arguments."""
    if _SETTINGS.DISABLE_JIT:
        allow_infinities(function)
        return function

    @cache
    def fragment(arguments: tuple[Any, ...]) -> Any:
        options = _OPTIONS | {"no_cpython_wrapper": True}
        flags = cpu_target.options.parse_as_flags(compiler.Flags(), options)
        flags.no_compile, flags.forceinline = True, forceinline
        contexts = cpu_target.typing_context, cpu_target.target_context
        compiled = Compiler(*contexts, None, arguments, None, flags, {}).compile_extra(function)
        if small:
            code = compiled.library.get_function(compiled.fndesc.mangled_name)
            code.add_function_attribute("optsize")

        @lower_builtin(function, *arguments)
        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            callee = fragment(signature.args)
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, values)

        return compiled

    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
            return fragment(tuple(map(_widest, arguments))).signature

    vars(function)["_numba_type_"] = types.Function(Call)
    return function


def inlined[F: Callable[..., Any]](function: F) -> F:
    """As `step`, for a small function that inner loops call."""
    return step(function, forceinline=True)


def compactly[F: Callable[..., Any]](function: F) -> F:
    """As `step`, with loops neither unrolled nor vectorised. That compiles sooner, and it runs
    sooner too where they are as short and uneven as those over a node's links."""
    return step(function, small=True)


def built_by[F: Callable[..., Any]](definition: Callable[..., Any]) -> Callable[[F], F]:
    """Replace a function by the numba intrinsic `definition`, unless compilation is turned off."""

    def replace(function: F) -> F:
        return function if _SETTINGS.DISABLE_JIT else cast(F, intrinsic(definition))

    return replace


def stop_compiling_on(stopped: threading.Event) -> None:
    """Make the present thread abandon any compilation once `stopped` is set."""
    _Brake.thread.stopped = stopped


class _Kernel(CPUDispatcher):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # The package's source says nothing about other code, or about the values in a closure.
        if self.py_func.__module__.startswith(f"{__package__}.") and not self.py_func.__closure__:
            self._cache = _KernelCache(f"{self.py_func.__module__}.{self.py_func.__qualname__}")

    def compile(self, sig: Any) -> Any:
        brake = event.install_listener("numba:run_pass", _Brake())
        with global_compiler_lock, collector_paused(), brake:
            return super().compile(sig)


class _KernelCache(NullCache):
    """Whatever goes wrong with it costs a compilation, and no more."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):
            if data := _store().read(self._key(sig)):
                # numba's own cache would also load the whole compiler, which takes far longer.
                rtsys.initialize(target_context)
                compiled = compiler.CompileResult._rebuild(target_context, *pickle.loads(data))
                if compiled.signature.args == tuple(sig):
                    return compiled
        _announce_compilation()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(Exception):
            # After an upgrade under a running program, its modules may be of both versions.
            if source_digest(_PACKAGE) == _IMPORTED_SOURCE and not cres.library.has_dynamic_globals:
                _store().write(self._key(sig), serialize.dumps(cres._reduce()))

    def _key(self, sig: Any) -> str:
        processor = cpu_target.target_context.codegen().magic_tuple()
        return repr((self._name, list(map(str, sig)), processor, _SETTINGS.BOUNDSCHECK))


@cache
def _store() -> Store:
    """The store where numba would cache this module. It raises if nowhere is writable."""
    return Store(Path(FunctionCache(kernel).cache_path), _IMPORTED_SOURCE + numba.__version__)


@cache
def _announce_compilation() -> None:
    if is_watched():
        print("nx_dynsbm is compiling its code, which later runs will reuse.", file=sys.stderr)


class _Brake(event.Listener):
    """Ends a worker thread's compilation between two of numba's passes, once the caller has left.

    Ctrl-C reaches only the calling thread, which would wait for a whole kernel to compile.
    """

    thread = threading.local()

    def on_start(self, _: event.Event) -> None:
        stopped = getattr(self.thread, "stopped", None)
        if stopped and stopped.is_set():
            # numba would catch an `Exception` and try another way to compile.
            raise KeyboardInterrupt

    def on_end(self, _: event.Event) -> None:
        pass


def _widest(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind != types.uint64 else kind
