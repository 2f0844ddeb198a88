"""Numba's compiler, less the work that kortti's own functions do not need.

A user's function goes through all of Numba's, since it may print or use any other feature.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler, event, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager

_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Passes(PassManager):  # type: ignore[misc]
    def _runPass(self, index: int, step: Any, state: Any) -> None:
        """Without a description of each pass, which for records takes longer than most passes."""
        step.analysis = self._analysis
        with event.trigger_event("numba:run_pass"):
            step.run_pass(state)


class _Kernel(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Optimised once, as a whole. Numba's earlier rounds serve its reference counts."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _WithoutSymbols:
    """A code generator for a library that it has never been given."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, name: str, environment: Any) -> None:
        """Only `print` and object mode read a function's environment."""


class _Inlined(_Kernel):
    """Numba would optimise it and make machine code of it, again at each level of the calls above
    it, though only the kernel's own pass counts."""

    @property
    def codegen(self) -> Any:
        return _WithoutSymbols(self._codegen)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class Lean(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[PassManager]:
        state, passes = self.state, _Passes("nopython")
        library = _Inlined if state.flags.no_cpython_wrapper else _Kernel
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        for step in _PASSES:
            passes.add_pass(step)
        passes.finalize()
        return [passes]


@contextmanager
def without_collections() -> Iterator[None]:
    """Compiling makes millions of objects that stay, and each collection would read them all."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
