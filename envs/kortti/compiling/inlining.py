"""Compiling a function that is only ever inlined into kernels.

Numba would optimise it and make machine code of it, again at each level of the calls above it.
That is half of the time that a game takes to compile, and only the kernel's own pass counts.
"""

from typing import Any

from numba.core import codegen, compiler


class _WithoutSymbols:
    """A code generator for a library that it has never been given."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, name: str, environment: Any) -> None:
        """Only `print` and object mode read a function's environment."""


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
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


class OnlyInlined(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unoptimised(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
