"""Shows what wavec and a framework's LLVM make of one kernel, side by side."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from ._compiler import disassemble

# The disassembler's summary comes from the descriptor, so it is the same measure for both.
_SUMMARY = re.compile(
    r"^; kernel (?P<name>.*): wave\d+, (?P<code>\d+) bytes of code.*\n"
    r";\s+allocates (?P<vgprs>\d+) VGPRs and (?P<sgprs>\d+) SGPRs, which allow (?P<waves>\d+) .*\n"
    r";.* (?P<scratch>\d+) bytes of scratch",
    re.MULTILINE,
)
_COLUMNS = {
    "vgprs": "VGPRs",
    "sgprs": "SGPRs",
    "scratch": "scratch",
    "waves": "waves",
    "code": "bytes",
}


class Build(NamedTuple):
    code: bytes
    seconds: float


def timed(build: Callable[[], bytes]) -> Build:
    start = time.perf_counter()
    return Build(build(), time.perf_counter() - start)


def _row(label: str, cells: list[str]) -> str:
    return f"  {label:6}" + "".join(f"{cell:>9}" for cell in cells)


def show(ours: Callable[[], bytes], llvm: Callable[[], bytes]) -> None:
    """Compiles with both, and prints a table for each kernel to standard error."""
    builds, lines = {"wavec": timed(ours)}, []
    try:
        builds["LLVM"] = timed(llvm)
    except Exception as error:  # noqa: BLE001 - a comparison must not stop a program that works.
        lines.append(f"LLVM could not compile the next kernel: {error}")
    rows: dict[str, list[str]] = {}
    for compiler, build in builds.items():
        for facts in _SUMMARY.finditer(disassemble(build.code)):
            cells = [*(facts[key] for key in _COLUMNS), f"{build.seconds * 1000:.1f}"]
            rows.setdefault(facts["name"], []).append(_row(compiler, cells))
    for name, own_rows in rows.items():
        lines += [name, _row("", [*_COLUMNS.values(), "ms"]), *own_rows]
    # One write keeps the tables of parallel compiles apart.
    sys.stderr.write("".join(f"{line}\n" for line in lines))
