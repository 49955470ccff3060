"""Makes Triton compile its AMD kernels with wavec: `wavec.triton.install()`."""

from __future__ import annotations

import hashlib
import re
import warnings
from pathlib import Path
from typing import Any

from triton import knobs

import wavec

from . import _comparison, _native
from ._triton_lowering import Lowering


class _Hook:
    """Replaces the last three stages, after whatever hook was there before."""

    def __init__(self, fallback: bool, compare: bool, llvm_optimizer: bool, earlier: Any) -> None:
        self.fallback, self.compare, self.llvm_optimizer = fallback, compare, llvm_optimizer
        self.earlier = earlier
        # Triton's cache must not hand one build of wavec the kernels of another, or LLVM's.
        build = hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()
        self.key = f"wavec-{build}-{fallback}-{compare}-{llvm_optimizer}"

    def __call__(self, *args: Any, **named: Any) -> tuple[str, str] | None:
        earlier = self.earlier(*args, **named) if self.earlier else ("", "")
        if not args and not named:
            return earlier[0] + self.key, f"{earlier[1]}{self.key}"
        _backend, stages, options, *_ = args
        if "amdgcn" in stages:
            self.replace(stages, options)
        return None

    def replace(self, stages: dict[str, Any], options: Any) -> None:
        llvm_amdgcn, llvm_hsaco = stages["amdgcn"], stages["hsaco"]
        lowering = Lowering(stages["llir"], self.llvm_optimizer, self.fallback or self.compare)
        mattr = f"+wavefrontsize{options.warp_size}"
        if knobs.compilation.enable_asan:
            mattr += ",+xnack"

        def assembly(ir: str) -> str:
            fuse = options.enable_fp_fusion
            return wavec.compile(ir, options.arch, filetype="asm", mattr=mattr, fuse_freely=fuse)

        def with_llvm(ir: str, metadata: dict[str, Any]) -> Any:
            return llvm_hsaco(llvm_amdgcn(ir, metadata), metadata)

        def amdgcn(ir: str, metadata: dict[str, Any]) -> Any:
            try:
                text = assembly(ir)
            except wavec.CompileError as error:
                if not self.fallback:
                    raise
                warnings.warn(f"using LLVM, as wavec refused: {error}", wavec.FallbackWarning, 2)
                metadata["backend_compiler"] = "llvm"
                return llvm_amdgcn(lowering.optimized(ir), metadata)
            (metadata["name"],) = re.findall(r'^\t\.amdhsa_kernel "?(.*?)"?$', text, re.MULTILINE)
            metadata["backend_compiler"] = "wavec"
            if knobs.amd.dump_amdgcn:
                print(text)
            if self.compare:
                _comparison.show(
                    lambda: hsaco(assembly(lowering.repeated(ir)), metadata),
                    lambda: with_llvm(lowering.optimized(ir), dict(metadata)),
                )
            return text

        # The object is made from the assembly, since Triton lets users override that stage.
        def hsaco(text: str, metadata: dict[str, Any]) -> Any:
            if metadata.get("backend_compiler") == "llvm":
                return llvm_hsaco(text, metadata)
            return wavec.assemble(text, options.arch, mattr=mattr)

        stages.update(llir=lowering, amdgcn=amdgcn, hsaco=hsaco)


def install(*, fallback: bool = False, compare: bool = False, llvm_optimizer: bool = False) -> None:
    """From now on Triton's kernels for AMD GPUs get their machine code from wavec.

    With `fallback`, a kernel that wavec refuses goes to LLVM, with a `wavec.FallbackWarning`.
    With `compare`, LLVM compiles each kernel too, and a table of both goes to standard error.
    With `llvm_optimizer`, LLVM's `-O3` runs on the IR before wavec reads it.
    """
    uninstall()
    earlier = knobs.runtime.add_stages_inspection_hook
    knobs.runtime.add_stages_inspection_hook = _Hook(fallback, compare, llvm_optimizer, earlier)


def uninstall() -> None:
    """Undoes `install`."""
    hook = knobs.runtime.add_stages_inspection_hook
    if isinstance(hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.earlier
