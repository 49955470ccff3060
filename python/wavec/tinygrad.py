"""Makes tinygrad compile its AMD kernels with wavec: `wavec.tinygrad.install()`."""

from __future__ import annotations

import threading
import warnings
from typing import Any

from tinygrad.device import Compiled, CompileError, Compiler
from tinygrad.helpers import Target
from tinygrad.renderer import Renderer, llvmir
from tinygrad.runtime.support import compiler_llvm

import wavec

_llvm_compiler = compiler_llvm.AMDLLVMCompiler
_select_renderer = Compiled._select_renderer
_swap_lock = threading.Lock()


class WavecCompiler(Compiler):
    """Turns tinygrad's IR into the relocatable object that its AMD runtime loads.

    It uses no disk cache: compiling costs about as much as looking up, and cannot be stale.
    """

    def __init__(self, arch: str, fallback: bool = False) -> None:
        super().__init__()
        self.arch, self.fallback = arch, fallback

    def compile(self, src: str) -> bytes:
        try:
            # The runtime always runs groups in CU mode, and knows no relocation of a line table.
            return wavec.compile(src, self.arch, filetype="obj", mattr="+cumode", line_table=False)
        except wavec.CompileError as error:
            if not self.fallback:
                raise CompileError(str(error)) from error
            warnings.warn(f"using LLVM, as wavec refused: {error}", wavec.FallbackWarning, 2)
        return _llvm_compiler(self.arch).compile(src)

    def disassemble(self, lib: bytes) -> None:
        print(wavec.disassemble(lib))


class AMDLLVMRenderer(llvmir.AMDLLVMRenderer):
    """tinygrad's renderer with wavec behind it. `DEV=AMD:LLVM` finds it by this name."""

    fallback = False

    def __init__(self, target: Target) -> None:
        # The base class makes its compiler by this name, and the real one would load LLVM.
        module: Any = compiler_llvm
        with _swap_lock:
            module.AMDLLVMCompiler = lambda arch: WavecCompiler(arch, self.fallback)
            try:
                super().__init__(target)
            finally:
                module.AMDLLVMCompiler = _llvm_compiler


class FallbackRenderer(AMDLLVMRenderer):
    """Worker processes rebuild a renderer from its class, so this choice has a class of its own."""

    fallback = True


FallbackRenderer.__name__ = AMDLLVMRenderer.__name__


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


def install(*, fallback: bool = False) -> None:
    """From now on AMD devices compile with wavec, unless `DEV` names a renderer other than LLVM.

    With `fallback`, a kernel that wavec refuses goes to LLVM, with a `wavec.FallbackWarning`.
    """
    _use(FallbackRenderer if fallback else AMDLLVMRenderer)


def uninstall() -> None:
    """Undoes `install`."""
    _use(None)
