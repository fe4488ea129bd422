"""Numba pipelines that shorten the first run's wait.

Numba optimizes each helper twice and makes machine code of it, and does all that again in every caller. Here a helper
stays plain LLVM code, and a kernel is optimized once, with its helpers in it.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from kentron.engine.vectors.cpu import FEATURES


class _KernelLibrary(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        # Numba's own target lacks the features that LLVM does not report, and LLVM aborts at their instructions.
        for function in module.functions:
            if not function.is_declaration:
                set.add(function.attributes, f'"target-features"="{FEATURES}"')  # llvmlite's `add` knows no such name.
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # Kernels spell their vectors out, so LLVM need not look for more.
        passes, builder = self._codegen._module_pass_manager(loop_vectorize=False, slp_vectorize=False)
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Keeps the copy that callers get.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # No machine code is made of such a function.
        super()._finalize_specific()


class KernelPipeline(Compiler):
    library_class = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class HelperPipeline(KernelPipeline):
    library_class = _HelperLibrary
