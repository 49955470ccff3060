"""Makes tinygrad compile its AMD kernels with wavec: `wavec.tinygrad.install()`."""

from __future__ import annotations

import threading
import warnings
from functools import cached_property
from typing import Any

from tinygrad.device import Compiled, CompileError, Compiler
from tinygrad.helpers import Target
from tinygrad.renderer import Renderer, llvmir
from tinygrad.runtime.support import compiler_llvm

import wavec

from . import _comparison

_llvm_compiler = compiler_llvm.AMDLLVMCompiler
_select_renderer = Compiled._select_renderer
_swap_lock = threading.Lock()


class WavecCompiler(Compiler):
    """Turns tinygrad's IR into the relocatable object that its AMD runtime loads.

    It uses no disk cache: compiling costs about as much as looking up, and cannot be stale.
    """

    def __init__(self, arch: str, fallback: bool = False, compare: bool = False) -> None:
        super().__init__()
        self.arch, self.fallback, self.compare = arch, fallback, compare

    def _with_wavec(self, src: str) -> bytes:
        # The runtime always runs groups in CU mode, and knows no relocation of a line table.
        return wavec.compile(src, self.arch, filetype="obj", mattr="+cumode", line_table=False)

    @cached_property
    def _llvm(self) -> Compiler:
        return _llvm_compiler(self.arch)

    def compile(self, src: str) -> bytes:
        try:
            code = self._with_wavec(src)
        except wavec.CompileError as error:
            if not self.fallback:
                raise CompileError(str(error)) from error
            warnings.warn(f"using LLVM, as wavec refused: {error}", wavec.FallbackWarning, 2)
            return self._llvm.compile(src)
        if self.compare:
            _comparison.show(lambda: self._with_wavec(src), lambda: self._llvm.compile(src))
        return code

    def disassemble(self, lib: bytes) -> None:
        print(wavec.disassemble(lib))


class AMDLLVMRenderer(llvmir.AMDLLVMRenderer):
    """tinygrad's renderer with wavec behind it. `DEV=AMD:LLVM` finds it by this name."""

    fallback = False
    compare = False

    def __init__(self, target: Target) -> None:
        # The base class makes its compiler by this name, and the real one would load LLVM.
        module: Any = compiler_llvm
        with _swap_lock:
            module.AMDLLVMCompiler = lambda arch: WavecCompiler(arch, self.fallback, self.compare)
            try:
                super().__init__(target)
            finally:
                module.AMDLLVMCompiler = _llvm_compiler


# Worker processes rebuild a renderer from its class, so each choice has a class of its own.
class FallbackRenderer(AMDLLVMRenderer):
    fallback = True


class ComparingRenderer(AMDLLVMRenderer):
    compare = True


class ComparingFallbackRenderer(FallbackRenderer):
    compare = True


_RENDERERS = {
    (renderer.fallback, renderer.compare): renderer
    for renderer in (
        AMDLLVMRenderer,
        FallbackRenderer,
        ComparingRenderer,
        ComparingFallbackRenderer,
    )
}
for _renderer in _RENDERERS.values():
    _renderer.__name__ = AMDLLVMRenderer.__name__


def _use(renderer: type[llvmir.AMDLLVMRenderer] | None) -> None:
    def select(device: Compiled) -> Renderer:
        own = device.renderers
        if renderer is None or llvmir.AMDLLVMRenderer not in own:
            return _select_renderer(device)
        others = [other for other in own if other is not llvmir.AMDLLVMRenderer]
        # The first is the default. Other devices list AMD's renderer only to imitate it on request.
        is_amd = device.device.split(":")[0] == "AMD"
        device.renderers = [renderer, *others] if is_amd else [*others, renderer]
        try:
            return _select_renderer(device)
        finally:
            device.renderers = own

    device_class: Any = Compiled
    device_class._select_renderer = select


def install(*, fallback: bool = False, compare: bool = False) -> None:
    """From now on AMD devices compile with wavec, unless `DEV` names a renderer other than LLVM.

    With `fallback`, a kernel that wavec refuses goes to LLVM, with a `wavec.FallbackWarning`.
    With `compare`, LLVM compiles each kernel too, and a table of both goes to standard error.
    """
    _use(_RENDERERS[bool(fallback), bool(compare)])


def uninstall() -> None:
    """Undoes `install`."""
    _use(None)
