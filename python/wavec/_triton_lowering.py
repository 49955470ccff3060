"""Runs Triton's `llir` stage without LLVM's optimiser, for which Triton has no switch of its own."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from triton import knobs
from triton._C.libtriton import ir, llvm

# Other threads may be compiling for other targets, or for LLVM.
_is_skipped = ContextVar("is_skipped", default=False)
_optimize_module = llvm.optimize_module


def _optimize_unless_skipped(*args: Any, **named: Any) -> None:
    # The sanitiser and pass plug-ins run inside the optimiser, and change what a kernel does.
    is_needed = knobs.compilation.enable_asan or os.environ.get("LLVM_PASS_PLUGIN_PATH")
    if is_needed or not _is_skipped.get():
        _optimize_module(*args, **named)


llvm.optimize_module = _optimize_unless_skipped


class Lowering:
    """The `llir` stage of one kernel. If `is_repeatable`, it keeps its input to run again."""

    def __init__(self, stage: Callable[..., str], optimizes: bool, is_repeatable: bool) -> None:
        self.stage, self.optimizes, self.is_repeatable = stage, optimizes, is_repeatable
        self.result: str | None = None

    def __call__(self, module: Any, metadata: dict[str, Any]) -> str:
        # The stage rewrites the module in place.
        if self.is_repeatable:
            self.source, self.context, self.metadata = module.str(), module.context, dict(metadata)
        self.result = self._run(module, metadata, self.optimizes)
        return self.result

    def repeated(self, text: str) -> str:
        """Makes `text` again, so that the time it takes can be measured."""
        return self._run_again(text, self.optimizes)

    def optimized(self, text: str) -> str:
        """What LLVM's back end would have got in place of `text`."""
        return self._run_again(text, True)

    def _run(self, module: Any, metadata: dict[str, Any], optimizes: bool) -> str:
        token = _is_skipped.set(not optimizes)
        try:
            return self.stage(module, metadata)
        finally:
            _is_skipped.reset(token)

    def _run_again(self, text: str, optimizes: bool) -> str:
        # IR that the user gave, or overrode, did not come from this stage.
        if text != self.result:
            return text
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "kernel.ttgir")
            path.write_text(self.source, encoding="utf-8")
            module = ir.parse_mlir_module(str(path), self.context)
        module.context = self.context
        return self._run(module, dict(self.metadata), optimizes)
