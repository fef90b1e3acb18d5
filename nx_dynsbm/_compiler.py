"""numba's compiler, less the work that kernels do not need. Its other users see no change."""

import operator
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core import cgutils, compiler, ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic

# These serve `with`, nested functions, `literally` and `inline="always"`, which no kernel uses.
_UNUSED_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
)


class Compiler(compiler.CompilerBase):
    """Compiles a kernel or, under the flag `no_compile`, a fragment to link into one."""

    def define_pipelines(self) -> list[Any]:
        state = self.state
        kind = _Fragment if state.flags.no_compile else _Library
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _UNUSED_PASSES]
        pipeline.add_pass_after(_InlineExtremes, untyped_passes.IRProcessing)
        pipeline.finalize()
        return [pipeline]


class _Library(JITCodeLibrary):
    """Code that is optimised once. numba takes three rounds, to remove reference counting.

    Should it rename these methods, it would do their work again: slower, but as correct.
    """

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout
        tidying = llvm.ModulePassManager()
        tidying.add_sroa_pass()
        tidying.add_simplify_cfg_pass()
        tidying.add_instruction_combine_pass()
        tidying.run(ll_module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        # The wrapper that unpacks Python's arguments is long, and spends its time in calls.
        for function in self._final_module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class _Fragment(_Library):
    """Code that is optimised and turned into machine code only within the kernels that call it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _extreme(beats: Any) -> Any:
    def define(typing: Any, *kinds: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0])
            return do_minmax(context, builder, kinds, values, beats)

        return typing.unify_types(*kinds)(types.StarArgTuple.from_types(kinds)), build

    return intrinsic(define)


_EXTREMES = {"min": _extreme(operator.lt), "max": _extreme(operator.gt)}


@register_pass(mutates_CFG=False, analysis_only=False)
class _InlineExtremes(FunctionPass):
    """Write out `min` and `max` of numbers. numba compiles a function for each mix of types."""

    _name = f"{__name__}.inline_extremes"

    def __init__(self) -> None:
        pass

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if isinstance(name := assignment.value, ir.Global):
                    name.value = _EXTREMES.get(name.name, name.value)
        return True
