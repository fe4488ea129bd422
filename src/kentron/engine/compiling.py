"""How kernels are compiled and cached. tests/engine/test_compiling.py watches each hook into Numba's private parts."""

import hashlib
import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import config, njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.serialize import dumps
from numba.core.types import unliteral

from kentron.engine.vectors.cpu import FEATURES, TARGET
from kentron.errors import InputError

if config.DISABLE_JIT:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but Kentron's kernels are vector code that runs only when compiled."
        " Unset the variable, or set it to 0."
    )

# Kernels allocate nothing, so they need no reference counts, which would cost more than their inner loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "no_rewrites": True}
_ENGINE = Path(__file__).parent
_listeners: list[Callable[[], None]] = []


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk."""
    compiled = njit(pipeline_class=_Compiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled._cache = _KernelCache(function)
    return compiled


def helper(function: Callable[..., Any], forceinline: bool = False) -> Any:
    """Compile a function that only kernels call, and only once: Numba would for each constant that it is given."""
    compiled = njit(pipeline_class=_Compiler, no_cpython_wrapper=True, forceinline=forceinline, **_OPTIONS)(function)
    template_for = compiled.get_call_template
    compiled.get_call_template = lambda arguments, keywords: template_for(tuple(map(unliteral, arguments)), keywords)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that becomes part of its caller, so that its vectors stay in registers."""
    return helper(function, forceinline=True)


class _Library(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        # Numba's own target lacks the features that LLVM does not report, and LLVM aborts at their instructions.
        for function in module.functions:
            if not function.is_declaration:
                set.add(function.attributes, f'"target-features"="{FEATURES}"')  # llvmlite's `add` knows no such name.
        super().add_ir_module(module)


class _Compiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


@contextmanager
def on_compiling(listener: Callable[[], None]) -> Iterator[None]:
    """Call `listener` before each kernel that has to be compiled."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@cache
def _fingerprint(layer: Path) -> str:
    digest = hashlib.sha256(TARGET.encode())
    for path in sorted({*_ENGINE.rglob("*.py"), *layer.rglob("*.py")}):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _FingerprintedFiles(CompileResultCacheImpl):
    """Numba watches only a kernel's own file, and would run old code after a change to a helper in another."""

    def __init__(self, function: Callable[..., Any]) -> None:
        folders = Path(function.__code__.co_filename).parents
        self._fingerprint = _fingerprint(next((each for each in folders if each.parent == _ENGINE.parent), folders[0]))
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{super().get_filename_base(fullname, abiflags)}.{self._fingerprint}"

    def reduce(self, compiled: Any) -> bytes:
        """At level 0 zlib only adds a checksum, without which damaged machine code would be run."""
        return zlib.compress(dumps(super().reduce(compiled)), 0)

    def rebuild(self, context: Any, payload: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(payload)))


class _KernelCache(FunctionCache):
    _impl_class = _FingerprintedFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, and SciPy with it, which cached kernels do not need.
        try:
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        except Exception:  # A damaged pickle can raise anything. An empty index lets the kernel be saved afresh.
            with suppress(OSError):
                self.flush()
        for listener in _listeners:
            listener()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full disk or a damaged index costs the cache, not the result.
            super().save_overload(signature, compiled)
