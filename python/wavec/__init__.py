"""Compiles LLVM IR to AMD GPU code objects, without LLVM, and runs them on the CPU.

Every function releases the interpreter's lock while it works. `wavec.tinygrad` and `wavec.triton`
are the plug-ins; each imports its framework when it is first named.
"""

import importlib
from types import ModuleType

from ._compiler import FallbackWarning, Options, Source, assemble, compile, disassemble, report
from ._native import VERSION, CompileError, Error, SimulationError, processors
from ._simulator import Local, Statistics, run

__version__ = VERSION
__all__ = [
    "CompileError",
    "Error",
    "FallbackWarning",
    "Local",
    "Options",
    "SimulationError",
    "Source",
    "Statistics",
    "assemble",
    "compile",
    "disassemble",
    "processors",
    "report",
    "run",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("tinygrad", "triton"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
