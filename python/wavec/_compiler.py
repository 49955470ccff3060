"""The compiler, the assembler and the disassembler."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, overload

from . import _native

if TYPE_CHECKING:
    from typing_extensions import Unpack

Source: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str]
"""Contents, or the path of a file. A `str` is always contents."""


class FallbackWarning(UserWarning):
    """A plug-in handed a kernel that wavec refused to LLVM."""


class Options(TypedDict, total=False):
    """The further keyword arguments of `compile` and `report`."""

    mattr: str
    """Features, such as `+cumode`. They override the IR's `target-features`."""
    libraries: Sequence[Source]
    """Device libraries, of which only what is used is linked."""
    optimize: bool
    """False skips the passes that only improve the code."""
    fuse_freely: bool
    """Fuses multiplications and additions whatever their flags say."""
    code_object_version: int | None
    """5 or 6. By default the module's own, or else 6."""
    max_vgprs: int | None
    max_sgprs: int | None
    line_table: bool
    """False leaves out the DWARF line table of IR that has `!dbg`."""
    verify: bool
    """Checks the machine code between passes."""
    threads: int
    """The most threads that compile functions. The bytes are the same for any number."""


_DEFAULTS: Options = {
    "mattr": "",
    "libraries": (),
    "optimize": True,
    "fuse_freely": False,
    "code_object_version": None,
    "max_vgprs": None,
    "max_sgprs": None,
    "line_table": True,
    "verify": False,
    "threads": 1,
}


def _read(source: Source) -> tuple[str, bytes]:
    """A name for messages, and the contents."""
    if isinstance(source, os.PathLike):
        return os.fsencode(source).decode(errors="replace"), Path(source).read_bytes()
    if isinstance(source, str):
        return "<input>", source.encode(errors="surrogateescape")
    if isinstance(source, (bytes, bytearray, memoryview)):
        return "<input>", bytes(source)
    raise TypeError(f"expected text, bytes or a path, not {type(source).__name__}")


def _read_all(sources: Source | Sequence[Source]) -> list[tuple[str, bytes]]:
    if isinstance(sources, (str, bytes, bytearray, memoryview, os.PathLike)):
        return [_read(sources)]
    return [_read(source) for source in sources]


def _compile(
    ir: Source | Sequence[Source], mcpu: str | None, filetype: str, options: Options
) -> bytes:
    if unknown := options.keys() - _DEFAULTS.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    settings = {**_DEFAULTS, **options, "mcpu": mcpu or "", "filetype": filetype}
    libraries = _read_all(options.get("libraries", ()))
    output, messages = _native.compile(_read_all(ir), libraries, settings)
    for message in messages:
        warnings.warn(message, stacklevel=3)
    return output


@overload
def compile(
    ir: Source | Sequence[Source],
    mcpu: str | None = None,
    *,
    filetype: Literal["hsaco", "obj"] = "hsaco",
    **options: Unpack[Options],
) -> bytes: ...
@overload
def compile(
    ir: Source | Sequence[Source],
    mcpu: str | None = None,
    *,
    filetype: Literal["asm"],
    **options: Unpack[Options],
) -> str: ...
def compile(
    ir: Source | Sequence[Source],
    mcpu: str | None = None,
    *,
    filetype: str = "hsaco",
    **options: Unpack[Options],
) -> bytes | str:
    """Compiles a module of text IR or bitcode, or links and compiles several.

    The result is a loadable code object (`hsaco`), a relocatable one (`obj`), or assembly (`asm`).
    Without `mcpu`, the IR's `target-cpu` serves, or else gfx1100. Raises `CompileError`.
    """
    output = _compile(ir, mcpu, filetype, options)
    return output.decode() if filetype == "asm" else output


def report(
    ir: Source | Sequence[Source], mcpu: str | None = None, **options: Unpack[Options]
) -> dict[str, Any]:
    """Each kernel's registers, memory, occupancy, peak pressure and spills.

    It is what `wavec-llc -report=json` prints.
    """
    facts: dict[str, Any] = json.loads(_compile(ir, mcpu, "report", options))
    return facts


def assemble(
    text: Source, mcpu: str, *, mattr: str = "", filetype: Literal["hsaco", "obj"] = "hsaco"
) -> bytes:
    """Makes a code object from assembly in LLVM's syntax. Raises `CompileError`."""
    if filetype not in ("hsaco", "obj"):
        raise ValueError(f"the assembler cannot make {filetype!r}")
    return _native.assemble(_read(text)[1], mcpu, mattr, filetype == "hsaco")


def disassemble(code: Source) -> str:
    """The functions of a code object, and what each kernel uses. Raises `CompileError`."""
    return _native.disassemble(_read(code)[1])
